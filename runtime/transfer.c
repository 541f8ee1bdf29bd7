/* The host's reads and writes of fields. */
#include "backends/common/host.h"
#include "runtime/context.h"
#include "runtime/sparse_transfer.h"
#include "runtime/staging.h"

#include <inttypes.h>
#include <string.h>

static void copy_bytes(char *own, char *data, size_t bytes, bool inwards) {
  memcpy(inwards ? own : data, inwards ? data : own, bytes);
}

/* Copies `count` cells that are `stride` elements apart, from the one at `index` on. */
static void copy_cells(const tw_field *field, const int64_t *index, int64_t count, int64_t stride, char *data,
                       bool inwards) {
  const ir_layout *layout = &field->layout;
  int64_t size = ir_type_size(layout->type);
  char *cell = (char *)field->buffer.view + ir_layout_offset(layout, index, 0) * size;
  for (int64_t k = 0; k < count; k++)
    for (int component = 0; component < layout->components; component++, data += size)
      copy_bytes(cell + (k * stride + component * layout->component_stride) * size, data, (size_t)size, inwards);
}

static void copy_whole(const tw_field *field, char *data, size_t bytes, bool inwards) {
  const ir_layout *layout = &field->layout;
  if (ir_is_row_major(layout)) {
    copy_bytes(field->buffer.view, data, bytes, inwards);
    return;
  }
  int64_t index[TW_MAX_AXES] = {0}, run = 1, stride = 0;
  for (int axis = 0; axis < layout->axes; axis++) index[axis] = layout->axis[axis].begin;
  const ir_axis *last = &layout->axis[max64(layout->axes - 1, 0)];
  if (last->digit_count) {
    run = last->digits[last->digit_count - 1].size;
    stride = last->digits[last->digit_count - 1].stride;
  }
  for (const char *end = data + bytes; data < end; data += (size_t)run * ir_cell_bytes(layout)) {
    copy_cells(field, index, run, stride, data, inwards);
    for (int axis = layout->axes - 1; axis >= 0; axis--) {
      index[axis] += axis == layout->axes - 1 ? run : 1;
      if (index[axis] < layout->axis[axis].begin + layout->axis[axis].extent) break;
      index[axis] = layout->axis[axis].begin;
    }
  }
}

static tw_status refuse_node(const tw_field *field) {
  return refuse(TW_ERROR_ARGUMENT, "%s is a node, with no values to write", field_name(field));
}

static tw_status transfer(tw_field *field, void *data, size_t bytes, bool inwards) {
  if (inwards && field->layout.is_node) return refuse_node(field);
  if (bytes != ir_dense_bytes(&field->layout))
    return refuse(TW_ERROR_ARGUMENT, "%s holds %zu bytes, but the buffer has %zu", field_name(field),
                  ir_dense_bytes(&field->layout), bytes);
  tw_context *context = field->context;
  context_lock(context);
  if (!field->buffer.view) return end_wait(context, stage_whole(field, data, inwards));
  tw_status status = finish_for_host(field, inwards);
  if (status == TW_OK && field->layout.structure)
    (inwards ? write_sparse : read_sparse)(field, data, bytes);
  else if (status == TW_OK && bytes)
    copy_whole(field, data, bytes, inwards);
  return end_wait(context, status);
}

tw_status tw_field_read(tw_field *field, void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, data, bytes, false);
}

tw_status tw_field_write(tw_field *field, const void *data, size_t bytes) {
  REFUSE_NULL(field);
  if (bytes) REFUSE_NULL(data);
  return transfer(field, (void *)data, bytes, true);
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
  context_lock(field->context);
  if (!field->buffer.view) return end_wait(field->context, stage_cell(field, index, value, false));
  status = finish_for_host(field, false);
  if (status == TW_OK && field->layout.structure)
    read_sparse_cell(field, index, value);
  else if (status == TW_OK)
    copy_cells(field, index, 1, 0, value, false);
  return end_wait(field->context, status);
}

tw_status tw_field_is_active(tw_field *field, const int64_t *index, bool *active) {
  REFUSE_NULL(field);
  REFUSE_NULL(active);
  if (field->layout.axes) REFUSE_NULL(index);
  tw_status status = check_cell(field, index, ir_cell_bytes(&field->layout));
  if (status != TW_OK) return status;
  context_lock(field->context);
  if (!field->buffer.view && field->layout.structure) return end_wait(field->context, stage_mask(field, index, active));
  status = finish_with_field(field, false);
  if (status == TW_OK) *active = !field->layout.structure || sparse_is_active(sparse_view(field), index);
  return end_wait(field->context, status);
}

tw_status tw_field_deactivate_all(tw_field *field) {
  REFUSE_NULL(field);
  if (!field->layout.structure)
    return refuse(TW_ERROR_ARGUMENT, "%s is dense, so it cannot be deactivated", field_name(field));
  context_lock(field->context);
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
  spell_write(&field->layout, index, value, words);
  host_store(&field->context->reports.listener, &field->buffer, (int64_t)words[0], words + 1);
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
  context_lock(field->context);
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
