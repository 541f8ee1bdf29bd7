/* Flushed batches, from waiting for their code to their end. A static function is called with the queue's lock. */
#include "backends/common/thread.h"
#include "runtime/context.h"

#include <stdlib.h>

enum { BATCHES_IN_FLIGHT = 32 };

static void lock(queue *queue) { pthread_mutex_lock(&queue->lock); }
static void unlock(queue *queue) { pthread_mutex_unlock(&queue->lock); }

void queue_init(queue *queue) {
  queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  queue->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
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
  unlock(queue);
  if (count) context->backend->table->compile(context->backend, tasks, count);
  free(tasks);
  lock(queue);
}

/* Takes the first pending batch one step on. It stays pending while it is submitted, so that nothing overtakes it. */
static void advance(tw_context *context) {
  queue *queue = &context->queue;
  batch *first = queue->pending.first;
  if (!first->is_unsound && !first_unbuilt(first->plan)) {
    unlock(queue);
    context->backend->table->submit(context->backend, &first->run, false);
    lock(queue);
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
  lock(queue);
  while (!queue->is_closing) {
    if (queue->pending.first && !queue->is_stalled)
      advance(context);
    else
      pthread_cond_wait(&queue->changed, &queue->lock);
  }
  unlock(queue);
  return NULL;
}

/* Where no thread can be had, the caller compiles. */
static void rouse(tw_context *context) {
  queue *queue = &context->queue;
  if (!queue->has_thread) queue->has_thread = thread_start(&queue->thread, "thalweg compile", run_thread, context) == 0;
  pthread_cond_broadcast(&queue->changed);
  while (!queue->has_thread && queue->pending.first && !queue->is_stalled) advance(context);
}

/* ---- The host's side ---- */

static void discard(tw_context *context, batch *batch) {
  /* An interpreted plan refers to its kernel, so it goes first. */
  batch_drop_plan(context, batch);
  span_release(batch->span);
  free(batch);
}

static void give_up(tw_context *context, const batch *batch) {
  const launch *launch = batch->span.launches;
  const char *reason = first_unbuilt(batch->plan)->message;
  report_failure(&context->reports, TW_ERROR_COMPILE, "kernel %s did not run, as it could not be compiled: %s",
                 launch->variant->kernel->name, reason ? reason : "out of memory");
  if (launch->future) launch->future->is_void = true;
  for (struct batch *later = context->queue.pending.first; later; later = later->next)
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
    stuck->plan->is_broken |= !stuck->is_unsound;
  }
  batches_pop(&queue->pending);
  batches_append(&instead, queue->pending);
  queue->pending = instead;
  batch_uncount(context, stuck);
  if (stuck->plan->is_plain) {
    give_up(context, stuck);
    discard(context, stuck);
  } else {
    batch_free(context, stuck);
  }
  queue->is_stalled = false;
  rouse(context);
  return TW_OK;
}

static tw_status tend(tw_context *context) {
  queue *queue = &context->queue;
  backend *backend = context->backend;
  while (queue->submitted.first && backend->table->is_reached(backend, (goal){&queue->submitted.first->run}))
    discard(context, batches_pop(&queue->submitted).first);
  tw_status status = TW_OK;
  while (status == TW_OK && queue->is_stalled) status = get_past_stall(context);
  return status;
}

/* Waits until at most `most` batches are left. */
static tw_status shorten(tw_context *context, int most) {
  queue *queue = &context->queue;
  lock(queue);
  tw_status status;
  while ((status = tend(context)) == TW_OK && queue->pending.count + queue->submitted.count > most) {
    const batch *oldest = queue->submitted.first;
    if (oldest) {
      unlock(queue);
      status = wait_for_goal(context, (goal){&oldest->run});
      lock(queue);
    } else {
      status = wait_for_signal(context, &queue->changed, &queue->lock);
    }
    if (status != TW_OK) break;
  }
  unlock(queue);
  return status;
}

tw_status queue_tend(tw_context *context) { return shorten(context, INT32_MAX); }
tw_status queue_make_room(tw_context *context) { return shorten(context, BATCHES_IN_FLIGHT - 1); }
tw_status queue_drain(tw_context *context) { return shorten(context, 0); }

void queue_add(tw_context *context, batch_list batches, bool then_waits) {
  queue *queue = &context->queue;
  lock(queue);
  while (batches.first && !queue->pending.first && !first_unbuilt(batches.first->plan)) {
    context->backend->table->submit(context->backend, &batches.first->run, then_waits);
    batches_append(&queue->submitted, batches_pop(&batches));
  }
  batches_append(&queue->pending, batches);
  if (batches.first) rouse(context);
  unlock(queue);
}

static bool has_submitted(const queue *queue, uint64_t ticket) {
  return !queue->pending.first || queue->pending.first->first_ticket > ticket;
}

bool queue_has_submitted(queue *queue, uint64_t ticket) {
  lock(queue);
  bool result = has_submitted(queue, ticket);
  unlock(queue);
  return result;
}

tw_status queue_await(tw_context *context, uint64_t ticket) {
  queue *queue = &context->queue;
  lock(queue);
  tw_status status;
  while ((status = tend(context)) == TW_OK && !has_submitted(queue, ticket)) {
    status = wait_for_signal(context, &queue->changed, &queue->lock);
    if (status != TW_OK) break;
  }
  unlock(queue);
  return status;
}

void queue_close(tw_context *context) {
  queue *queue = &context->queue;
  lock(queue);
  queue->is_closing = true;
  pthread_cond_broadcast(&queue->changed);
  unlock(queue);
  if (queue->has_thread) pthread_join(queue->thread, NULL);
  queue->is_stalled = false;
  while (queue->pending.first) discard(context, batches_pop(&queue->pending).first);
  queue_drain(context);
}
