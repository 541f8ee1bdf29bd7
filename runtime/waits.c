/* The host's flushes and waits. */
#include "runtime/context.h"

tw_status finish_all(tw_context *context) {
  uint64_t ticket = window_last_ticket(&context->window);
  if (ticket == context->finished_ticket) return TW_OK;
  context->stats.host_waits++;
  tw_status flushed = window_flush(context, true), drained = queue_drain(context);
  if (flushed != TW_OK || drained != TW_OK) return flushed != TW_OK ? flushed : drained;
  context->finished_ticket = ticket;
  return TW_OK;
}

tw_status finish_with_field(tw_field *field, bool writes) {
  tw_context *context = field->context;
  uint64_t ticket = writes ? field->used_at : field->written_at;
  if (ticket <= context->finished_ticket) return TW_OK;
  context->stats.host_waits++;
  tw_status status = ticket > context->window.flushed_ticket ? window_flush(context, false) : TW_OK;
  if (status == TW_OK) status = queue_await(context, ticket);
  if (status != TW_OK) return status;
  backend *backend = context->backend;
  goal goal = {NULL, &field->buffer, writes};
  if (!backend->table->is_reached(backend, goal)) backend->table->wait(backend, goal);
  field->written_at = 0;
  if (writes) field->used_at = 0;
  return TW_OK;
}

tw_status end_wait(tw_context *context, tw_status status) {
  if (status == TW_OK) status = take_fault(&context->reports);
  context_unlock(context);
  return status;
}

tw_status tw_flush(tw_context *context) {
  REFUSE_NULL(context);
  context_lock(context);
  tw_status status = context->window.count ? window_flush(context, false) : queue_tend(context);
  context_unlock(context);
  return status;
}

tw_status tw_sync(tw_context *context) {
  REFUSE_NULL(context);
  context_lock(context);
  return end_wait(context, finish_all(context));
}
