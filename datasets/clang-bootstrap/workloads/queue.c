/* Test workload: a ring buffer with atomics and a lock. */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct job { void (*run)(void *); void *argument; struct timespec queued; };
struct queue {
  pthread_mutex_t lock;
  atomic_uint head, tail;
  struct job jobs[64];
};

int submit(struct queue *queue, void (*run)(void *), void *argument) {
  pthread_mutex_lock(&queue->lock);
  unsigned tail = atomic_load_explicit(&queue->tail, memory_order_relaxed);
  int room = tail - atomic_load(&queue->head) < 64;
  if (room) {
    struct job *job = &queue->jobs[tail % 64];
    *job = (struct job){.run = run, .argument = argument};
    clock_gettime(CLOCK_MONOTONIC, &job->queued);
    atomic_store_explicit(&queue->tail, tail + 1, memory_order_release);
  }
  pthread_mutex_unlock(&queue->lock);
  return room;
}

double drain(struct queue *queue, struct timespec now) {
  double waited = 0;
  unsigned head = atomic_load(&queue->head);
  while (head != atomic_load(&queue->tail)) {
    struct job job = queue->jobs[head % 64];
    if (!atomic_compare_exchange_weak(&queue->head, &head, head + 1)) continue;
    waited += (double)(now.tv_sec - job.queued.tv_sec) + (now.tv_nsec - job.queued.tv_nsec) / 1e9;
    job.run(job.argument);
    head++;
  }
  return waited;
}
