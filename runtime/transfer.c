/* The host's reads and writes of fields. */
#include "backends/common/host.h"
#include "runtime/cells.h"
#include "runtime/context.h"
#include "runtime/sparse_transfer.h"
#include "runtime/staging.h"

#include <inttypes.h>
#include <string.h>

static tw_status transfer_in_view(tw_field *field, const box *cells, bool is_part, void *data, size_t bytes,
                                  bool inwards) {
  bool waits = !is_part || field->loan || is_in_use(field, cells, inwards);
  tw_status status = waits ? finish_for_host(field, is_part ? cells : NULL, inwards) : TW_OK;
  if (status == TW_OK && field->layout.structure)
    (inwards ? write_sparse : read_sparse)(field, data, bytes);
  else if (status == TW_OK && bytes)
    copy_box(field, cells, data, inwards);
  return status;
}

static tw_status transfer(tw_field *field, const tw_box *region, void *data, size_t bytes, bool inwards) {
  box cells;
  size_t own_bytes;
  tw_status status = cells_of_region(field, region, inwards, &cells, &own_bytes);
  if (status != TW_OK) return status;
  if (bytes != own_bytes)
    return refuse(TW_ERROR_ARGUMENT, "%s%s holds %zu bytes, but the buffer has %zu", region ? "the region of " : "",
                  field_name(field), own_bytes, bytes);
  tw_context *context = field->context;
  ENTER(context);
  if (region && !bytes) return end_wait(context, TW_OK);
  int64_t begin = trace_begin(&context->timing);
  if (!field->buffer.view || (region && (field->layout.structure || field->loan > LOAN_AT_HOME))) {
    status = stage_box(field, &cells, data, inwards);
    if (field->loan && inwards && status == TW_OK) field->loan = LOAN_CHANGED;
  } else {
    status = transfer_in_view(field, &cells, region, data, bytes, inwards);
  }
  if (begin) trace_end(&context->timing, begin, "copy", "%s %s", inwards ? "write" : "read", field_name(field));
  return end_wait(context, status);
}

tw_status tw_field_read(tw_field *field, void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, NULL, data, bytes, false);
}

tw_status tw_field_write(tw_field *field, const void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, NULL, (void *)data, bytes, true);
}

tw_status tw_field_read_region(tw_field *field, const tw_box *box, void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, box, data, bytes, false);
}

tw_status tw_field_write_region(tw_field *field, const tw_box *box, const void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, box, (void *)data, bytes, true);
}

/* ---- One cell ---- */

static tw_status check_cell(const tw_field *field, const int64_t *index, size_t bytes) {
  const ir_layout *layout = &field->layout;
  if (bytes != ir_cell_bytes(layout))
    return refuse(TW_ERROR_ARGUMENT, "a cell of %s holds %zu bytes, but the value has %zu", field_name(field),
                  ir_cell_bytes(layout), bytes);
  for (int k = 0; k < layout->axes; k++) {
    int64_t begin = layout->axis[k].begin, end = begin + layout->axis[k].extent;
    if (index[k] < begin || index[k] >= end)
      return refuse(TW_ERROR_ARGUMENT, "index %" PRId64 " is out of range: axis %d of %s has %" PRId64 "..%" PRId64,
                    index[k], k, field_name(field), begin, end);
  }
  return TW_OK;
}

tw_status tw_field_get(tw_field *field, const int64_t *index, void *value, size_t bytes) {
  REFUSE_NULL(field);
  REFUSE_NULL(value);
  if (field->layout.axes) REFUSE_NULL(index);
  tw_status status = check_cell(field, index, bytes);
  if (status != TW_OK) return status;
  ENTER(field->context);
  if (!field->buffer.view || (field->loan > LOAN_AT_HOME && field->claims))
    return end_wait(field->context, stage_cell(field, index, value, false));
  box cell = box_of_cell(&field->layout, index);
  status = finish_for_host(field, &cell, false);
  if (status == TW_OK && field->layout.structure)
    read_sparse_cell(field, index, value);
  else if (status == TW_OK)
    copy_box(field, &cell, value, false);
  return end_wait(field->context, status);
}

tw_status tw_field_is_active(tw_field *field, const int64_t *index, bool *active) {
  REFUSE_NULL(field);
  REFUSE_NULL(active);
  if (field->layout.axes) REFUSE_NULL(index);
  tw_status status = check_cell(field, index, ir_cell_bytes(&field->layout));
  if (status != TW_OK) return status;
  ENTER(field->context);
  if (!field->buffer.view && field->layout.structure) return end_wait(field->context, stage_mask(field, index, active));
  box cell = box_of_cell(&field->layout, index);
  status = finish_with_cells(field, &cell, false);
  if (status == TW_OK) *active = !field->layout.structure || sparse_is_active(sparse_view(field), index);
  return end_wait(field->context, status);
}

tw_status tw_field_deactivate_all(tw_field *field) {
  REFUSE_NULL(field);
  if (!field->layout.structure)
    return refuse(TW_ERROR_ARGUMENT, "%s is dense, so it cannot be deactivated", field_name(field));
  ENTER(field->context);
  if (!field->buffer.view) return end_wait(field->context, queue_deactivation(field));
  tw_status status = finish_with_field(field, true);
  if (status == TW_OK) {
    sparse_deactivate_all(sparse_view(field));
    sparse_collect(sparse_view(field));
    field->whole->valid_lists = 0;
  }
  return end_wait(field->context, status);
}

/* The words of a host's write, after the field's own. */
static void spell_write(const ir_layout *layout, const int64_t *index, const char *value, ir_word *words) {
  words[0] = (ir_word)(layout->structure ? row_major_number(layout, index) : ir_layout_offset(layout, index, 0));
  for (int k = 0; k < layout->components; k++)
    words[1 + k] = ir_read(layout->type, value + k * ir_type_size(layout->type));
}

static void store_cell(tw_field *field, const int64_t *index, const char *value) {
  ir_word words[1 + field->layout.components];
  buffer seen = {.layout = view_layout(field), field->buffer.name, field->buffer.tree, .view = field->buffer.view};
  spell_write(seen.layout, index, value, words);
  host_store(&field->context->reports.listener, &seen, (int64_t)words[0], words + 1);
  field->whole->valid_lists = 0;
}

static tw_status queue_cell(tw_field *field, const int64_t *index, const char *value) {
  tw_context *context = field->context;
  tw_status status = window_reserve(context, 1, field->write_form.word_count);
  if (status != TW_OK) return status;
  ir_word *words = window_next_words(&context->window);
  words[0] = (uintptr_t)field;
  spell_write(&field->layout, index, value, words + 1);
  window_push(context, (launch){&field->write_form});
  if (is_on_device(context)) context->stats.bytes_to_device += ir_cell_bytes(&field->layout);
  window_flush_if_full(context);
  return TW_OK;
}

tw_status tw_field_set(tw_field *field, const int64_t *index, const void *value, size_t bytes) {
  REFUSE_NULL(field);
  REFUSE_NULL(value);
  if (field->layout.axes) REFUSE_NULL(index);
  tw_status status = check_cell(field, index, bytes);
  if (status != TW_OK) return status;
  if (field->layout.is_node) return refuse_node(field);
  ENTER(field->context);
  if (!field->buffer.view && field->layout.structure)
    status = stage_cell(field, index, (void *)value, true);
  else if (!field->buffer.view || field->loan > LOAN_AT_HOME ||
           (!field->loan && field->whole->used_at > field->context->finished_ticket))
    status = queue_cell(field, index, value);
  else
    store_cell(field, index, value);
  context_unlock(field->context);
  return status;
}
