/* A context, and the host's waits. One lock covers every call on it, waits included; a program's thread does
 * without it, and takes turns. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "backends/common/float_mode.h"
#include "runtime/errors.h"
#include "runtime/holds/crew.h"
#include "runtime/inspect/timing.h"
#include "runtime/mapping/table.h"
#include "runtime/plan_cache.h"
#include "runtime/programs/turns.h"
#include "runtime/queue.h"
#include "runtime/reports.h"
#include "runtime/sharing.h"
#include "runtime/window.h"

struct tw_context {
  pthread_mutex_t lock;
  backend *backend;
  unsigned forks;     /* the process's, when it was created */
  tw_options options; /* with defaults and the environment applied; its strings are not kept */
  tw_stats stats;
  uint64_t stamp;           /* counts up, to give marks that nothing has yet */
  uint64_t finished_ticket; /* the host has waited for all launches up to this one */
  int64_t doomed_bytes;     /* of the fields destroyed since then while launches had them */
  int64_t deadline;         /* of the call that holds the lock, once it has had to wait */
  uint64_t float_mode;      /* that call's own */
  window window;
  plan_cache plan_cache;
  bool has_lost_patience; /* in a transfer, which will probably be tried again */
  int lent_count;         /* of fields that are a device's copies of the user's memory */
  plan *host_plans[3];    /* plain ones: for a write to a dense field, for one to a sparse field, and for a copy */
  tw_field *fields;
  tw_module *modules;
  map_table maps;
  VECTOR(tw_field *) shared;
  uint64_t shared_ticket; /* their other users have had them back after this one */
  bool has_used_shared;   /* in this call */
  _Atomic uint64_t cancellations;
  turns turns;
  holds holds;
  queue queue;
  crew crew;
  reports reports;
  timing timing;
};

static inline void context_lock(tw_context *context) {
  pthread_mutex_lock(&context->lock);
  if (context->turns.are_taken) turn_take(context, NULL);
  context->deadline = 0;
  context->float_mode = enter_default_float_mode();
}

static inline bool is_own_task(const tw_context *context) {
  return atomic_load_explicit(&context->crew.has_started, memory_order_relaxed) && is_in_crew(context);
}

/* Counts up in the child of each fork, which has none of a context's threads, and perhaps its locks in mid-use. */
extern unsigned process_forks;
static inline bool is_inherited(const tw_context *context) { return context->forks != process_forks; }

#define REFUSE_CALLER(context)                                                                                         \
  if (is_inherited(context) || is_own_task(context)) return refuse_caller(context)
tw_status refuse_caller(const tw_context *context);

/* How a public call takes the lock. */
#define ENTER(context)                                                                                                 \
  do {                                                                                                                 \
    REFUSE_CALLER(context);                                                                                            \
    context_lock(context);                                                                                             \
  } while (0)

static inline void context_unlock(tw_context *context) {
  if (context->has_used_shared) share_after(context);
  restore_float_mode(context->float_mode);
  if (context->turns.are_taken) turns_leave(context);
  pthread_mutex_unlock(&context->lock);
}

static inline bool is_on_device(const tw_context *context) { return context->backend->table->is_device; }

/* Notes that the work with this ticket uses a field's whole. */
static inline void note_use(tw_field *whole, uint64_t ticket, bool writes) {
  whole->used_at = ticket;
  if (writes) whole->written_at = ticket;
  if (whole->sharers) share_before(whole->context);
}

/* Likewise for a field that may be a device's copy. */
static inline void note_loan(tw_field *field, bool writes) {
  if (field->loan) field->loan = writes ? LOAN_CHANGED : max64(field->loan, LOAN_AWAY);
}

/* The rest of the call takes as long as it takes. */
static inline void drop_deadline(tw_context *context) { context->deadline = INT64_MAX / 2; }

/* A struct that carries its size must reach at least to the end of the member that was last in the first release. */
#define REFUSE_SIZE(pointer, type, last)                                                                               \
  if ((pointer)->size < offsetof(type, last) + sizeof(pointer)->last)                                                  \
  return refuse(TW_ERROR_ARGUMENT, "%s: %s->size is %zu; set it to sizeof(%s)", __func__, #pointer, (pointer)->size,   \
                #type)

/* Copies as much of such a struct as both sides have. The target keeps its size. */
void copy_sized(void *target, const void *source, size_t most);

/* options.c: applies the defaults and the environment, and finds the back end. */
tw_status settle_options(tw_options *options, const backend_table **table);
tile_limits tile_limits_of(const tw_context *context);

/* Counts a launch, and gives its words their seed. */
static inline void count_launch(tw_context *context, const variant *variant, ir_word *words, bool is_counted) {
  if (variant->kernel->seed_word >= 0)
    words[variant->kernel->seed_word] = window_next_seed(&context->window);
  else
    context->window.draws += is_counted;
  context->stats.launches += is_counted;
  context->stats.tasks_offloaded += is_counted ? (uint64_t)variant->offloaded_count : 0;
}

/* launch.c. The first queues a launch whose words are the window's next; `step` is as a launch has it. The second
 * queues a kernel of the library's own, which is not counted. */
void push_launch(tw_context *context, variant *variant, tw_field *future, int step, bool is_counted);
tw_status queue_own_kernel(tw_kernel *kernel, const tw_arg *args);

/* waits.c. These fail only for want of memory, of patience or of a device, and leave faults to end_wait. */
tw_status wait_for_goal(tw_context *context, goal goal);
tw_status wait_for_signal(tw_context *context, pthread_cond_t *condition, pthread_mutex_t *lock);
/* `status`, or an error if the device has broken down. */
tw_status unless_broken(const tw_context *context, tw_status status);
tw_status finish_all(tw_context *context);
/* The same but for host tasks, and for what waits for one. */
tw_status finish_unheld(tw_context *context);
/* Waits for the work that writes the field, or with `writes` for all that uses it. A host task, and what waits for one,
 * counts only if it meets `cells`, which is NULL for all. */
tw_status finish_with_cells(tw_field *field, const box *cells, bool writes);
static inline tw_status finish_with_field(tw_field *field, bool writes) {
  return finish_with_cells(field, NULL, writes);
}
/* The same, after which the host may use the field's view. */
tw_status finish_for_host(tw_field *field, const box *cells, bool writes);
/* Only the part of that which waits for host tasks. */
tw_status finish_held(tw_field *field, const box *cells, bool writes);
/* Whether any work that is not known to be finished conflicts with the cells. */
bool is_in_use(tw_field *field, const box *cells, bool writes);
/* Unlocks, and then hands the user what kernels have printed, and their warnings. */
void unlock_and_tell(tw_context *context);
/* Does that, and returns `status` or else the fault that is held. */
tw_status end_wait(tw_context *context, tw_status status);

#endif
