/* Flushed batches, from waiting for their code to their end. They reach the back end in order.
 *
 * A thread of the queue's compiles for the batches that are pending, and submits them. It never takes the context's
 * lock, so where a compile fails it stops, and the host's next call takes the batch apart. */
#ifndef RUNTIME_QUEUE_H
#define RUNTIME_QUEUE_H

#include "runtime/batch.h"
#include "runtime/holds/claims.h"

#include <pthread.h>

typedef struct queue {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_cond_t bell; /* for the thread, which most changes do not concern */
  batch_list pending, submitted;
  bool is_stalled; /* the first pending batch lacks code that failed to compile, or is unsound */
  bool is_closing, has_thread;
  pthread_t thread;
  uint64_t round;
  uint64_t losses; /* launches that could not be compiled */
} queue;

static inline void queue_lock(queue *queue) { pthread_mutex_lock(&queue->lock); }
static inline void queue_unlock(queue *queue) { pthread_mutex_unlock(&queue->lock); }

/* Start from zeros. */
void queue_init(queue *queue);
/* Stops the thread, and those of host tasks. What could not be finished is dropped. */
void queue_close(tw_context *context);

/* Unless it runs. The caller has the queue's lock. Returns 0 or an errno value. */
int queue_start_thread(tw_context *context);

/* What follows is of the batches of whoever has the turn: the host, or a program. */

/* Frees what has finished and gets past a failed compile, without waiting. */
tw_status queue_tend(tw_context *context);

/* Tends the queue, and waits while too much is in flight. */
tw_status queue_make_room(tw_context *context);

/* With `then_waits`, queue_drain comes next. */
void queue_add(tw_context *context, batch_list batches, bool then_waits);
/* The same for a caller that has the queue's lock. */
void queue_admit(tw_context *context, batch_list batches, bool then_waits);

/* Whether the back end has all flushed launches up to `ticket` that are not held; and waiting for that. */
bool queue_has_submitted(tw_context *context, uint64_t ticket);
tw_status queue_await(tw_context *context, uint64_t ticket);

/* Whether a launch in a batch that has not finished conflicts with the claim. */
bool queue_conflicts(tw_context *context, const claim *asked);

/* Waits for all batches, and `with_holds` for everything. */
tw_status queue_drain(tw_context *context, bool with_holds);

/* Leaves to the host those that a program could not finish. */
void queue_disown(tw_context *context);

/* Tends the queue until `is_met`, which has its lock. `wake_below` is as the holds have it. A host that `helps` works
 * on the oldest batch meanwhile, and so sees only after that whether it may go on. */
tw_status queue_wait_until(tw_context *context, bool (*is_met)(tw_context *context, const void *data), const void *data,
                           int wake_below, bool helps);

#endif
