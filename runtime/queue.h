/* Flushed batches, from waiting for their code to their end. They reach the back end in order.
 *
 * A thread of the queue's compiles for the batches that are pending, and submits them. It never takes the context's
 * lock, so where a compile fails it stops, and the host's next call takes the batch apart. */
#ifndef RUNTIME_QUEUE_H
#define RUNTIME_QUEUE_H

#include "runtime/batch.h"

#include <pthread.h>

typedef struct queue {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  batch_list pending, submitted;
  bool is_stalled; /* the first pending batch lacks code that failed to compile, or is unsound */
  bool is_closing, has_thread;
  pthread_t thread;
  uint64_t round;
} queue;

/* Start from zeros. */
void queue_init(queue *queue);
/* Stops the thread. What could not be finished is dropped. */
void queue_close(tw_context *context);

/* Frees what has finished and gets past a failed compile, without waiting. */
tw_status queue_tend(tw_context *context);

/* Tends the queue, and waits while too much is in flight. */
tw_status queue_make_room(tw_context *context);

/* With `then_waits`, queue_drain comes next. */
void queue_add(tw_context *context, batch_list batches, bool then_waits);

/* Whether the back end has all flushed launches up to `ticket`; and waiting for that. */
bool queue_has_submitted(queue *queue, uint64_t ticket);
tw_status queue_await(tw_context *context, uint64_t ticket);

/* Waits for everything. */
tw_status queue_drain(tw_context *context);

#endif
