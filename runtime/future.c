/* Futures. */
#include "runtime/future.h"

#include "runtime/context.h"

#include <string.h>

/* A cell's span is 0 where there is no result. */
static size_t result_bytes(const ir_layout *layout) {
  return (size_t)layout->span * (size_t)ir_type_size(layout->type);
}

tw_status future_create(const tw_kernel *kernel, tw_field **cell) {
  static const ir_snode place = {IR_SNODE_PLACE, .name = "result"};
  ir_placement placement = {&place, {IR_U8, 1, .component_stride = 1}};
  if (kernel->info.result_components) {
    placement.layout.type = (ir_type)kernel->info.result_type;
    placement.layout.span = placement.layout.components = kernel->info.result_components;
  }
  ir_tree tree = {(int64_t)result_bytes(&placement.layout), {&placement, 1, 1}};
  return fields_create(kernel->module->context, &tree, (home){.is_staging = true}, cell);
}

tw_status tw_future_get(tw_future *future, void *result, size_t bytes) {
  REFUSE_NULL(future);
  tw_field *cell = &future->cell;
  if (bytes != result_bytes(&cell->layout))
    return refuse(TW_ERROR_ARGUMENT, "the launch's result has %zu bytes, but the buffer has %zu",
                  result_bytes(&cell->layout), bytes);
  if (bytes) REFUSE_NULL(result);
  ENTER(cell->context);
  tw_status status = finish_with_field(cell, false);
  tw_status outcome = status == TW_OK ? cell->outcome : TW_OK;
  if (status == TW_OK && bytes) memcpy(result, cell->buffer.view, bytes);
  status = end_wait(cell->context, status);
  if (status != TW_OK || outcome == TW_OK) return status;
  return refuse(outcome, outcome == TW_ERROR_COMPILE ? "the launch did not run, as it could not be compiled"
                         : outcome == TW_ERROR_CANCELLED
                             ? "the program was cancelled"
                             : "the program stopped at a fault, which an earlier wait has reported");
}

tw_status tw_future_poll(tw_future *future, bool *ready) {
  REFUSE_NULL(future);
  REFUSE_NULL(ready);
  tw_field *cell = &future->cell;
  tw_context *context = cell->context;
  tw_status status = tw_flush(context);
  if (status != TW_OK) return status;
  ENTER(context);
  claim result;
  claim_set(&result, cell, NULL, false);
  *ready = !holds_conflict(&result) && queue_has_submitted(context, cell->written_at) &&
           context->backend->table->is_reached(context->backend, (goal){NULL, &cell->buffer, false});
  context_unlock(context);
  return TW_OK;
}

void tw_future_cancel(tw_future *future) {
  if (future) future->cell.is_cancelled = true;
}

void tw_future_destroy(tw_future *future) {
  if (future) tw_field_destroy(&future->cell);
}
