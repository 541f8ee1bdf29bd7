/* Flushed batches, from waiting for their code to their end. A static function is called with the queue's lock. */
#include "backends/common/thread.h"
#include "runtime/context.h"

#include <stdlib.h>

/* A program that is cancelled still has to finish its own. */
enum { BATCHES_IN_FLIGHT = 32, BATCHES_OF_A_PROGRAM = 3 };

void queue_init(queue *queue) {
  queue->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  queue->changed = queue->bell = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static const backend_task *first_unbuilt(plan *plan) {
  for (int k = 0; k < plan->codes.count && !plan->is_built; k++)
    if (!plan->codes.items[k]->task->is_built) return plan->codes.items[k]->task;
  plan->is_built = true;
  return NULL;
}

/* ---- The compile thread ---- */

static void compile_pending(tw_context *context) {
  queue *queue = &context->queue;
  size_t most = 1;
  for (const batch *each = queue->pending.first; each; each = each->next) most += (size_t)each->plan->codes.count;
  backend_task **tasks = calloc(most, sizeof *tasks);
  int count = 0;
  queue->round++;
  for (batch *each = queue->pending.first; each; each = each->next) {
    for (int k = 0; tasks && !each->was_compiled && k < each->plan->codes.count; k++) {
      code *code = each->plan->codes.items[k];
      if (!code->task->is_built && code->round != queue->round) tasks[count++] = code->task;
      code->round = queue->round;
    }
    each->was_compiled = true;
  }
  queue_unlock(queue);
  int64_t begin = count ? trace_begin(&context->timing) : 0;
  if (count) context->backend->table->compile(context->backend, tasks, count);
  if (begin) trace_end(&context->timing, begin, "compile", "compile or load %d task%s", count, count == 1 ? "" : "s");
  free(tasks);
  queue_lock(queue);
}

/* Takes the first pending batch one step on. It stays pending while it is submitted, so that nothing overtakes it. */
static void advance(tw_context *context) {
  queue *queue = &context->queue;
  batch *first = queue->pending.first;
  if (!first->is_unsound && !first_unbuilt(first->plan)) {
    queue_unlock(queue);
    context->backend->table->submit(context->backend, &first->run, false);
    queue_lock(queue);
    batches_append(&queue->submitted, batches_pop(&queue->pending));
  } else if (first->is_unsound || first->was_compiled) {
    queue->is_stalled = true;
  } else {
    compile_pending(context);
    return;
  }
  pthread_cond_broadcast(&queue->changed);
}

static void *run_thread(void *data) {
  tw_context *context = data;
  queue *queue = &context->queue;
  queue_lock(queue);
  while (!queue->is_closing) {
    if (queue->pending.first && !queue->is_stalled)
      advance(context);
    else
      pthread_cond_wait(&queue->bell, &queue->lock);
  }
  queue_unlock(queue);
  return NULL;
}

int queue_start_thread(tw_context *context) {
  queue *queue = &context->queue;
  int error = queue->has_thread ? 0 : thread_start(&queue->thread, "thalweg compile", run_thread, context);
  queue->has_thread = !error;
  return error;
}

/* Where no thread can be had, the caller compiles. */
static void rouse(tw_context *context) {
  queue *queue = &context->queue;
  queue_start_thread(context);
  pthread_cond_signal(&queue->bell);
  pthread_cond_broadcast(&queue->changed);
  while (!queue->has_thread && queue->pending.first && !queue->is_stalled) advance(context);
}

/* ---- The host's side ---- */

static void give_up(tw_context *context, const batch *batch) {
  const launch *launch = batch->span.launches;
  const char *reason = first_unbuilt(batch->plan)->message;
  report_failure(&context->reports, TW_ERROR_COMPILE, "kernel %s did not run, as it could not be compiled: %s",
                 launch->variant->kernel->name, reason ? reason : "out of memory");
  context->queue.losses++;
  if (batch->owner)
    batch->owner->has_lost_launch = true;
  else if (launch->future)
    launch->future->outcome = TW_ERROR_COMPILE;
  for (struct batch *later = context->queue.pending.first; later; later = later->next)
    later->is_unsound = later->plan->counts.list_tasks_removed;
  for (const hold *held = context->holds.newest; held; held = held->older)
    for (struct batch *later = held->batches.first; later; later = later->next)
      later->is_unsound = later->plan->counts.list_tasks_removed;
  for (tw_field *field = context->fields; field; field = field->next) field->whole->valid_lists = 0;
}

/* An optimised batch becomes its launches again, so that no store that a pass removed is lost with it. */
static tw_status get_past_stall(tw_context *context) {
  queue *queue = &context->queue;
  batch *stuck = queue->pending.first;
  batch_list instead = {0};
  if (!stuck->plan->is_plain) {
    tw_status status = batches_create(context, stuck->span, stuck->first_ticket, NULL, &instead);
    if (status != TW_OK) return status;
    for (batch *each = instead.first; each; each = each->next) each->owner = stuck->owner;
    stuck->plan->is_broken |= !stuck->is_unsound;
  }
  batches_pop(&queue->pending);
  batches_append(&instead, queue->pending);
  queue->pending = instead;
  batch_uncount(context, stuck);
  if (stuck->plan->is_plain) {
    give_up(context, stuck);
    batch_discard(context, stuck);
  } else {
    batch_free(context, stuck);
  }
  queue->is_stalled = false;
  rouse(context);
  return TW_OK;
}

static batch *first_own(const tw_context *context, batch *from) {
  while (from && from->owner != context->turns.runner) from = from->next;
  return from;
}

/* A hold's claims refer to fields that only its batches hold, so it goes before them. */
static tw_status tend(tw_context *context) {
  queue *queue = &context->queue;
  backend *backend = context->backend;
  if (context->holds.done && !context->turns.runner) holds_reap(context, false);
  for (batch *oldest; (oldest = first_own(context, queue->submitted.first)) && !oldest->watchers &&
                      backend->table->is_reached(backend, (goal){&oldest->run});) {
    batches_remove(&queue->submitted, oldest);
    if (oldest->owner)
      repeats_keep(&oldest->owner->repeats, context, oldest);
    else
      batch_discard(context, oldest);
  }
  tw_status status = TW_OK;
  while (status == TW_OK && queue->is_stalled) status = get_past_stall(context);
  return status;
}

tw_status queue_wait_until(tw_context *context, bool (*is_met)(tw_context *context, const void *data), const void *data,
                           int wake_below, bool helps) {
  queue *queue = &context->queue;
  backend *backend = context->backend;
  queue_lock(queue);
  tw_status status;
  while ((status = tend(context)) == TW_OK && !is_met(context, data)) {
    const batch *oldest = helps ? first_own(context, queue->submitted.first) : NULL;
    if (oldest && !(oldest->watchers && backend->table->is_reached(backend, (goal){&oldest->run}))) {
      queue_unlock(queue);
      status = wait_for_goal(context, (goal){&oldest->run});
      queue_lock(queue);
    } else {
      if (wake_below) context->holds.wake_below = wake_below;
      status = wait_for_signal(context, &queue->changed, &queue->lock);
      if (wake_below) context->holds.wake_below = 0;
    }
    if (status != TW_OK) break;
  }
  queue_unlock(queue);
  return status;
}

static int own_count(const tw_context *context, const batch_list *list) {
  if (!context->turns.are_taken) return list->count;
  int count = 0;
  for (const batch *each = list->first; each; each = each->next) count += each->owner == context->turns.runner;
  return count;
}

static bool is_short(tw_context *context, const void *most) {
  return own_count(context, &context->queue.pending) + own_count(context, &context->queue.submitted) <=
         *(const int *)most;
}

static tw_status shorten(tw_context *context, int most) { return queue_wait_until(context, is_short, &most, 0, true); }

static bool is_idle(tw_context *context, const void *unused) {
  (void)unused;
  return !context->holds.live && is_short(context, &(int){0});
}

tw_status queue_tend(tw_context *context) { return shorten(context, INT32_MAX); }
tw_status queue_make_room(tw_context *context) {
  return shorten(context, (context->turns.runner ? BATCHES_OF_A_PROGRAM : BATCHES_IN_FLIGHT) - 1);
}
tw_status queue_drain(tw_context *context, bool with_holds) {
  return with_holds ? queue_wait_until(context, is_idle, NULL, 1, true) : shorten(context, 0);
}

void queue_disown(tw_context *context) {
  queue *queue = &context->queue;
  queue_lock(queue);
  for (batch *each;
       (each = first_own(context, queue->pending.first)) || (each = first_own(context, queue->submitted.first));) {
    each->owner = NULL;
    each->first_ticket = 0;
  }
  queue_unlock(queue);
}

void queue_admit(tw_context *context, batch_list batches, bool then_waits) {
  queue *queue = &context->queue;
  while (batches.first && !queue->pending.first && !batches.first->is_unsound && !first_unbuilt(batches.first->plan)) {
    context->backend->table->submit(context->backend, &batches.first->run, then_waits);
    batches_append(&queue->submitted, batches_pop(&batches));
  }
  batches_append(&queue->pending, batches);
  if (batches.first) rouse(context);
}

void queue_add(tw_context *context, batch_list batches, bool then_waits) {
  queue_lock(&context->queue);
  queue_admit(context, batches, then_waits);
  queue_unlock(&context->queue);
}

/* What was held comes after later launches. */
static bool has_submitted(tw_context *context, const void *ticket) {
  const batch *each = context->queue.pending.first;
  while (each && (each->owner != context->turns.runner || each->first_ticket > *(const uint64_t *)ticket))
    each = each->next;
  return !each;
}

bool queue_has_submitted(tw_context *context, uint64_t ticket) {
  queue_lock(&context->queue);
  bool result = has_submitted(context, &ticket);
  queue_unlock(&context->queue);
  return result;
}

tw_status queue_await(tw_context *context, uint64_t ticket) {
  return queue_wait_until(context, has_submitted, &ticket, 0, false);
}

bool queue_conflicts(tw_context *context, const claim *asked) {
  queue *queue = &context->queue;
  backend *backend = context->backend;
  bool conflicts = false;
  queue_lock(queue);
  for (const batch *each = queue->pending.first; each && !conflicts; each = each->next)
    conflicts = span_conflicts(context, each->span, asked);
  for (const batch *each = queue->submitted.first; each && !conflicts; each = each->next)
    conflicts = !backend->table->is_reached(backend, (goal){&each->run}) && span_conflicts(context, each->span, asked);
  queue_unlock(queue);
  return conflicts;
}

void queue_close(tw_context *context) {
  queue *queue = &context->queue;
  queue_lock(queue);
  queue->is_closing = true;
  pthread_cond_signal(&queue->bell);
  pthread_cond_broadcast(&queue->changed);
  queue_unlock(queue);
  crew_close(context);
  if (queue->has_thread) pthread_join(queue->thread, NULL);
  context->turns.are_taken = false;
  holds_reap(context, true);
  queue->is_stalled = false;
  while (queue->pending.first) batch_discard(context, batches_pop(&queue->pending).first);
  queue_drain(context, false);
}
