/* Holds: host tasks, programs, and the flushed launches that must wait for one. They form a graph by their claims,
 * above the back end, which therefore never has work that a blocked host task holds up.
 *
 * The host makes and frees them under the context's lock. What the tasks' threads touch is under the queue's. */
#ifndef RUNTIME_HOLDS_HOLDS_H
#define RUNTIME_HOLDS_HOLDS_H

#include "runtime/batch.h"
#include "runtime/holds/claims.h"

#include <stdatomic.h>

typedef struct hold {
  /* The queue's: */
  int blockers;
  atomic_bool is_done; /* a host task has ended, or batches have gone to the queue */
  bool is_void;        /* it is done with, and never runs */
  struct hold_edge *successors;
  struct hold *next; /* that is ready, or done */
  batch_list batches;
  /* Fixed: */
  const struct hold *follows; /* the host task whose results these batches copy; they are void if it fails */
  struct errand *errand;      /* NULL for batches */
  uint64_t ticket;
  bool follows_all; /* it comes after all earlier work, whatever its claims */
  int64_t staged_bytes;
  claim *claims;
  int claim_count;
  /* The host's: */
  uint64_t stamp;
  struct hold *older, *newer;
} hold;

typedef struct holds {
  /* The host's: */
  hold *newest;
  int count;
  int64_t staged_bytes;
  const hold *copying_for; /* while its copies are flushed */
  /* Of the hold that is being made: */
  claim_list claims;
  VECTOR(hold *) blockers;
  /* The queue's: */
  _Alignas(64) hold *done;
  int live;       /* not done */
  int wake_below; /* the host wants to hear of each end that leaves fewer alive than this */
} holds;

/* Whether there are too many, or they have too much staging memory; and waiting while that is so. */
bool holds_are_crowded(const holds *self);
tw_status holds_make_room(tw_context *context);

/* Before a task is made: flushes, and makes sure of a thread and of room. The rest of the call has no deadline. */
tw_status make_way_for_task(tw_context *context);

/* A hold is made in three steps. First its claims and its blockers are gathered: for a host task, from the claims that
 * the caller has set; or for as many of a span's first launches as wait for the same things, which may be nothing. */
tw_status holds_gather_blockers(tw_context *context, bool follows_all);
tw_status holds_gather_launches(tw_context *context, span span, int *count);
/* Then it is allocated, with `extra` bytes at `errand`. NULL if out of memory; it may be freed with free(). */
hold *hold_allocate(const holds *self, size_t extra);
/* A task then takes the next ticket. */
void hold_take_ticket(tw_context *context, hold *task, bool follows_all);
/* Then it joins the graph. With `is_gated` it also waits for hold_open. */
void hold_add(tw_context *context, hold *added, bool is_gated);
void hold_open(tw_context *context, hold *gated, bool is_void);

bool holds_conflict(const claim *asked);
/* Waits until none conflicts with the claim; or with NULL, until all are done. */
tw_status holds_await(tw_context *context, const claim *asked);

/* ---- These have the queue's lock ---- */

/* Ends a host task, on its thread. */
void hold_finish(tw_context *context, hold *ended, bool has_failed);
/* Frees those that are done; or with `all`, once no thread is left, every one. */
void holds_reap(tw_context *context, bool all);

#endif
