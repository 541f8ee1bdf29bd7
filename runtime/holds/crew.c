/* The threads that run host tasks. */
#include "backends/common/thread.h"
#include "runtime/context.h"
#include "runtime/programs/performance.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* An idle thread looks this often, and this many times, before it sleeps. Each look takes a cache line from a host that
 * is adding tasks, so they are not made without a pause. */
enum { PAUSE_NANOSECONDS = 2000, LOOKS = 16 };

static _Thread_local const tw_context *served;

bool is_in_crew(const tw_context *context) { return served == context; }

/* ---- A task's start ---- */

static bool touches_claim(const batch *batch, const claim *own) {
  const itinerary *itinerary = batch->run.itinerary;
  for (int k = 0; k < itinerary->buffer_count; k++) {
    if (batch->run.buffers[k] != &own->owner->buffer) continue;
    EACH (touch, itinerary->touches[k])
      if (touch->writes || own->writes) return true;
  }
  return false;
}

static bool comes_first(const batch *batch, const hold *task) {
  if (batch->owner || batch->first_ticket > task->ticket) return false;
  for (int k = 0; k < task->claim_count; k++)
    if (touches_claim(batch, &task->claims[k])) return true;
  return task->follows_all;
}

/* Waits for one of the earlier batches that use the task's fields, and says whether there was any. */
static bool await_batch(tw_context *context, const hold *task) {
  queue *queue = &context->queue;
  backend *backend = context->backend;
  for (batch *each = queue->submitted.first; each; each = each->next) {
    if (!comes_first(each, task) || backend->table->is_reached(backend, (goal){&each->run})) continue;
    each->watchers++;
    queue_unlock(queue);
    backend->table->wait(backend, (goal){&each->run, .is_watched = true});
    queue_lock(queue);
    each->watchers--;
    pthread_cond_broadcast(&queue->changed);
    return true;
  }
  for (const batch *each = queue->pending.first; each; each = each->next) {
    if (!comes_first(each, task)) continue;
    pthread_cond_wait(&queue->changed, &queue->lock);
    return true;
  }
  return false;
}

bool call_host(tw_context *context, const char *name, tw_host_function *function, void *user, const tw_view *views) {
  int64_t begin = trace_begin(&context->timing);
  const char *failure = function(user, views);
  if (begin) trace_end(&context->timing, begin, "host task", "%s", name);
  enter_default_float_mode(); /* as this thread may go on to run tiny kernels */
  if (failure) report_failure(&context->reports, TW_ERROR_HOST_TASK, "host task %s failed: %s", name, failure);
  return !failure;
}

static bool perform(tw_context *context, const errand *own) {
  if (own->program) perform_program(own->program);
  return own->program || call_host(context, own->name, own->function, own->user, own->views);
}

static void take_task(tw_context *context) {
  crew *self = &context->crew;
  queue *queue = &context->queue;
  hold *task = self->first_ready;
  self->first_ready = task->next;
  atomic_store_explicit(&self->ready_count, self->ready_count - 1, memory_order_relaxed);
  self->busy++;
  while (!queue->is_closing && await_batch(context, task)) continue;
  bool is_well = !queue->is_closing && !task->is_void && !context->backend->breakdown;
  queue_unlock(queue);
  is_well = is_well && perform(context, task->errand);
  queue_lock(queue);
  self->busy--;
  hold_finish(context, task, !is_well);
}

/* ---- Threads ---- */

static void spin(crew *self, queue *queue) {
  self->has_spinner = true;
  queue_unlock(queue);
  for (int look = 0; look < LOOKS; look++) {
    for (int64_t end = clock_nanoseconds() + PAUSE_NANOSECONDS; clock_nanoseconds() < end;) continue;
    if (atomic_load_explicit(&self->ready_count, memory_order_relaxed)) break;
  }
  queue_lock(queue);
  self->has_spinner = false;
}

static void *run_thread(void *data) {
  tw_context *context = data;
  crew *self = &context->crew;
  queue *queue = &context->queue;
  served = context;
  pthread_sigmask(SIG_SETMASK, &self->signals, NULL);
  queue_lock(queue);
  while (!queue->is_closing) {
    if (!self->first_ready && !self->has_spinner) spin(self, queue);
    if (self->first_ready) {
      take_task(context);
      continue;
    }
    self->asleep++;
    while (!self->wakes && !queue->is_closing) pthread_cond_wait(&self->bell, &queue->lock);
    self->wakes--;
  }
  queue_unlock(queue);
  return NULL;
}

static int add_thread(tw_context *context) {
  crew *self = &context->crew;
  if (!RESERVE(self->threads, 1)) return ENOMEM;
  int error = thread_start(&self->threads.items[self->threads.count], "thalweg host", run_thread, context);
  self->threads.count += !error;
  return error;
}

/* Where no more threads can be had, the task waits for one that there is. */
void crew_offer(tw_context *context, hold *ready) {
  crew *self = &context->crew;
  ready->next = NULL;
  *(self->first_ready ? &self->last_ready->next : &self->first_ready) = ready;
  self->last_ready = ready;
  atomic_store_explicit(&self->ready_count, self->ready_count + 1, memory_order_relaxed);
  if (self->ready_count <= self->threads.count - self->busy - self->asleep || context->queue.is_closing) return;
  if (!self->asleep) {
    add_thread(context);
    return;
  }
  self->asleep--;
  self->wakes++;
  pthread_cond_signal(&self->bell);
}

tw_status crew_start(tw_context *context) {
  crew *self = &context->crew;
  if (atomic_load_explicit(&self->has_started, memory_order_relaxed)) return TW_OK;
  self->bell = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  pthread_sigmask(SIG_SETMASK, NULL, &self->signals);
  queue_lock(&context->queue);
  int error = queue_start_thread(context);
  if (!error) error = add_thread(context);
  self->has_started = !error;
  queue_unlock(&context->queue);
  return error ? refuse(TW_ERROR_BACKEND, "cannot start a thread for host tasks: %s", strerror(error)) : TW_OK;
}

void crew_close(tw_context *context) {
  crew *self = &context->crew;
  if (self->has_started) pthread_cond_broadcast(&self->bell);
  EACH (thread, self->threads) pthread_join(*thread, NULL);
  free(self->threads.items);
}

/* ---- What host tasks destroy ---- */

/* With no memory for the note, it goes with the context. */
void crew_defer(tw_context *context, farewell what) {
  farewell *added = malloc(sizeof *added);
  if (!added) return;
  *added = what;
  while (!atomic_compare_exchange_weak(&context->crew.farewells, &added->next, added)) continue;
}

void crew_destroy_deferred(tw_context *context) {
  if (!atomic_load_explicit(&context->crew.farewells, memory_order_relaxed)) return;
  for (farewell *each = atomic_exchange(&context->crew.farewells, NULL), *next; each; each = next) {
    next = each->next;
    tw_field_destroy(each->field);
    tw_module_destroy(each->module);
    tw_field_unshare(each->shared);
    free(each);
  }
}
