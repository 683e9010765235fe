/* Runs the SQL on standard input against a database. The packaged sources have no shell. */
#include <stdio.h>

#include "sqlite3.h"

static int print_row(void *unused, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++)
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < columns ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  char *script = NULL;
  size_t capacity = 0;
  if (getdelim(&script, &capacity, '\0', stdin) < 0) {
    puts(sqlite3_libversion());
    return 0;
  }
  sqlite3 *database;
  int failed = sqlite3_open(argc > 1 ? argv[1] : ":memory:", &database) != SQLITE_OK ||
               sqlite3_exec(database, script, print_row, NULL, NULL) != SQLITE_OK;
  if (failed) fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  sqlite3_close(database);
  return failed;
}
