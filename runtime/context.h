/* A context, and the host's waits. One lock covers every call on it, waits included. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "backends/common/float_mode.h"
#include "runtime/errors.h"
#include "runtime/plan_cache.h"
#include "runtime/queue.h"
#include "runtime/reports.h"
#include "runtime/window.h"

struct tw_context {
  pthread_mutex_t lock;
  backend *backend;
  tw_options options; /* with defaults and the environment applied; its strings are not kept */
  tw_stats stats;
  uint64_t stamp;           /* counts up, to give marks that nothing has yet */
  uint64_t finished_ticket; /* the host has waited for all launches up to this one */
  int64_t doomed_bytes;     /* of the fields destroyed since then while launches had them */
  int64_t deadline;         /* of the call that holds the lock, once it has had to wait */
  uint64_t float_mode;      /* that call's own */
  window window;
  plan_cache plan_cache;
  plan *host_write_plan;
  tw_field *fields;
  tw_module *modules;
  queue queue;
  reports reports;
};

static inline void context_lock(tw_context *context) {
  pthread_mutex_lock(&context->lock);
  context->deadline = 0;
  context->float_mode = enter_default_float_mode();
}

static inline void context_unlock(tw_context *context) {
  restore_float_mode(context->float_mode);
  pthread_mutex_unlock(&context->lock);
}

/* A struct that carries its size must reach at least to the end of the member that was last in the first release. */
#define REFUSE_SIZE(pointer, type, last)                                                                               \
  if ((pointer)->size < offsetof(type, last) + sizeof(pointer)->last)                                                  \
  return refuse(TW_ERROR_ARGUMENT, "%s: %s->size is %zu; set it to sizeof(%s)", __func__, #pointer, (pointer)->size,   \
                #type)

/* options.c: applies the defaults and the environment, and finds the back end. */
tw_status settle_options(tw_options *options, const backend_table **table);
tile_limits tile_limits_of(const tw_context *context);

/* waits.c. These fail only for want of memory or of patience, and leave faults to end_wait. */
tw_status wait_for_goal(tw_context *context, goal goal);
tw_status wait_for_signal(tw_context *context, pthread_cond_t *condition, pthread_mutex_t *lock);
tw_status finish_all(tw_context *context);
/* Waits until the host may read the field, or with `writes` write it. */
tw_status finish_with_field(tw_field *field, bool writes);
/* Unlocks, and then hands the user what kernels have printed, and their warnings. */
void unlock_and_tell(tw_context *context);
/* Does that, and returns `status` or else the fault that is held. */
tw_status end_wait(tw_context *context, tw_status status);

#endif
