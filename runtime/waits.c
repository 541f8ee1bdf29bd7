/* The host's flushes and waits. */
#include "runtime/context.h"
#include "runtime/staging.h"

#include <stdlib.h>

static int64_t deadline_of(tw_context *context) {
  if (context->turns.runner) return 0;
  if (context->options.patience_ms && !context->deadline)
    context->deadline = clock_nanoseconds() + (int64_t)context->options.patience_ms * 1000000;
  return context->deadline;
}

static tw_status in_time(const tw_context *context, bool was_in_time) {
  return was_in_time ? TW_OK
                     : refuse(TW_ERROR_TIMEOUT, "work is still running after %d ms", context->options.patience_ms);
}

/* The back end lets one thread at a time work while it waits. */
static bool wait_out_of_turn(tw_context *context, goal goal) {
  goal.is_watched = context->turns.has_helper;
  context->turns.has_helper = true;
  runner *own = turn_give(context);
  bool is_reached = context->backend->table->wait(context->backend, goal);
  turn_take(context, own);
  if (!goal.is_watched) context->turns.has_helper = false;
  return is_reached;
}

tw_status wait_for_goal(tw_context *context, goal goal) {
  backend *backend = context->backend;
  if (backend->table->is_reached(backend, goal)) return TW_OK;
  goal.deadline = deadline_of(context);
  int64_t begin = trace_begin(&context->timing);
  bool is_reached = context->turns.are_taken ? wait_out_of_turn(context, goal) : backend->table->wait(backend, goal);
  if (begin)
    trace_end(&context->timing, begin, "wait", "wait for %s",
              goal.run            ? "a window"
              : goal.buffer->name ? goal.buffer->name
                                  : "a field");
  return in_time(context, is_reached);
}

tw_status unless_broken(const tw_context *context, tw_status status) {
  const char *breakdown = context->backend->breakdown;
  return breakdown ? refuse(TW_ERROR_BACKEND, "%s", breakdown) : status;
}

tw_status wait_for_signal(tw_context *context, pthread_cond_t *condition, pthread_mutex_t *lock) {
  int64_t deadline = deadline_of(context), begin = trace_begin(&context->timing);
  bool takes_turns = context->turns.are_taken;
  runner *own = takes_turns ? turn_give(context) : NULL;
  bool was_in_time = wait_until(condition, lock, deadline);
  if (takes_turns) {
    pthread_mutex_unlock(lock);
    turn_take(context, own);
    pthread_mutex_lock(lock);
  }
  if (begin) trace_end(&context->timing, begin, "wait", "wait for a compile, a host task or a program");
  return in_time(context, was_in_time);
}

tw_status finish_all(tw_context *context) {
  uint64_t ticket = window_last_ticket(&context->window);
  if (ticket == context->finished_ticket) return TW_OK;
  tw_status flushed = window_flush(context, true), drained = queue_drain(context, true);
  if (flushed != TW_OK || drained != TW_OK) return flushed != TW_OK ? flushed : drained;
  context->stats.host_waits++;
  context->finished_ticket = ticket;
  context->doomed_bytes = 0;
  return TW_OK;
}

tw_status finish_unheld(tw_context *context) {
  if (!context->holds.count) return finish_all(context);
  tw_status status = window_flush(context, false);
  if (status == TW_OK) status = queue_drain(context, false);
  if (status == TW_OK) context->doomed_bytes = 0;
  return status;
}

/* The ticket of the last work that may conflict. */
static uint64_t last_conflict(const tw_field *field, bool writes) {
  return writes ? field->whole->used_at : field->whole->written_at;
}

static tw_status flush_up_to(tw_context *context, uint64_t ticket) {
  return ticket > context->window.flushed_ticket ? window_flush(context, false) : TW_OK;
}

tw_status finish_held(tw_field *field, const box *cells, bool writes) {
  tw_context *context = field->context;
  if (!context->holds.count) return TW_OK;
  claim own;
  claim_set(&own, field, cells, writes);
  tw_status status = flush_up_to(context, last_conflict(field, writes));
  return status == TW_OK ? holds_await(context, &own) : status;
}

tw_status finish_with_cells(tw_field *field, const box *cells, bool writes) {
  tw_context *context = field->context;
  tw_field *whole = field->whole;
  uint64_t ticket = last_conflict(field, writes);
  if (ticket <= context->finished_ticket) return unless_broken(context, TW_OK);
  tw_status status = flush_up_to(context, ticket);
  if (status == TW_OK) status = finish_held(field, cells, writes);
  bool is_all = !cells || !whole->claims;
  if (status == TW_OK) status = queue_await(context, ticket);
  if (status == TW_OK) status = wait_for_goal(context, (goal){NULL, &whole->buffer, writes});
  status = unless_broken(context, status);
  if (status != TW_OK) return status;
  context->stats.host_waits++;
  if (is_all) whole->written_at = 0;
  if (is_all && writes) whole->used_at = 0;
  return TW_OK;
}

tw_status finish_for_host(tw_field *field, const box *cells, bool writes) {
  return field->loan > LOAN_AT_HOME ? take_back(field) : finish_with_cells(field, cells, writes);
}

/* In the order in which work moves on. */
bool is_in_use(tw_field *field, const box *cells, bool writes) {
  tw_context *context = field->context;
  if (last_conflict(field, writes) <= context->finished_ticket) return false;
  claim own;
  claim_set(&own, field, cells, writes);
  return span_conflicts(context, window_span(&context->window), &own) || holds_conflict(&own) ||
         queue_conflicts(context, &own);
}

void unlock_and_tell(tw_context *context) {
  const tw_options *options = &context->options;
  news news = take_news(&context->reports);
  context_unlock(context);
  if (news.length && options->print) {
    options->print(options->print_user, news.printed, news.length);
  } else if (news.length) {
    fwrite(news.printed, 1, news.length, stdout);
    fflush(stdout);
  }
  free(news.printed);
  for (const warning *each = news.first_warning; each; each = each == news.last_warning ? NULL : each->next)
    options->warn(options->print_user, each->file, each->line, each->message);
  crew_destroy_deferred(context);
}

tw_status end_wait(tw_context *context, tw_status status) {
  timing_write(context);
  if (status == TW_OK) status = unless_broken(context, status);
  if (status == TW_OK) status = take_fault(&context->reports);
  unlock_and_tell(context);
  return status;
}

tw_status tw_flush(tw_context *context) {
  REFUSE_NULL(context);
  ENTER(context);
  tw_status status = context->window.count ? window_flush(context, false) : queue_tend(context);
  if (status == TW_OK && context->has_used_shared) status = share_after(context);
  context_unlock(context);
  return status;
}

tw_status tw_sync(tw_context *context) {
  REFUSE_NULL(context);
  ENTER(context);
  tw_status status = finish_all(context);
  if (status == TW_OK && context->lent_count) status = take_all_back(context);
  return end_wait(context, status);
}

tw_status tw_field_wait(tw_field *field) {
  REFUSE_NULL(field);
  ENTER(field->context);
  return end_wait(field->context, finish_for_host(field, NULL, true));
}
