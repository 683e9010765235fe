/* Faults on some paths only, for the static analyzer to find. */
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; char *label; int weight; };

struct node *prepend(struct node *head, const char *label) {
  struct node *node = malloc(sizeof *node);
  if (!node) return head;
  node->label = malloc(strlen(label) + 1);
  if (!node->label) return head;
  strcpy(node->label, label);
  node->next = head;
  return node;
}

int mean_weight(const struct node *head) {
  int total = 0, count = 0;
  for (; head; head = head->next, count++) total += head->weight;
  return total / count;
}

void release(struct node *head) {
  for (; head; head = head->next) {
    free(head->label);
    free(head);
  }
}
