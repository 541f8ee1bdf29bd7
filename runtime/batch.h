/* A batch: flushed launches, and one run of their plan. */
#ifndef RUNTIME_BATCH_H
#define RUNTIME_BATCH_H

#include "runtime/plan.h"

typedef struct batch {
  run run;
  plan *plan;
  span span;
  uint64_t first_ticket;
  struct runner *owner; /* the program that launched it, which alone frees it; or NULL for the host */
  uint64_t stamp;       /* the context's, when it was made */
  bool was_compiled;    /* the compile thread has tried its code */
  bool is_unsound;      /* it may count on a list that a launch which did not run was to build */
  bool has_run_again;   /* so it is known that it may */
  int watchers;         /* host tasks that wait for its run, which must stay meanwhile */
  struct batch *next;
} batch;

typedef struct batch_list {
  batch *first, *last;
  int count;
} batch_list;

/* Copies the span into one batch of `plan`, or with no plan into an unoptimised batch for each launch; or fails, having
 * done nothing. The batches take over what the span's launches hold. */
tw_status batches_create(tw_context *context, span span, uint64_t first_ticket, plan *plan, batch_list *created);

/* Readies one that has finished, and not on a device, for another run with the words that it has now. */
void batch_rewind(tw_context *context, batch *batch, uint64_t first_ticket);

/* Takes a batch's tasks out of the statistics again. */
void batch_uncount(tw_context *context, const batch *batch);

/* Frees the batch, but not what its launches hold. */
void batch_free(tw_context *context, batch *batch);
/* Frees both. */
void batch_discard(tw_context *context, batch *batch);

/* Moves `rest` to the end of `list`. */
void batches_append(batch_list *list, batch_list rest);
/* Takes one out, from anywhere. */
batch *batches_remove(batch_list *list, batch *member);
/* Takes off the first, as a list of one. */
batch_list batches_pop(batch_list *list);

#endif
