/* Transfers through staging fields. Bytes that lie in order are copied, and anything else takes a kernel. */
#include "runtime/staging.h"

#include "runtime/context.h"
#include "runtime/host_kernels.h"

#include <string.h>

/* A larger transfer goes in pieces, so that staging takes little memory. */
enum { PIECE_BYTES = 32 << 20 };

typedef struct transfer {
  tw_field *field;
  char *data; /* of the next piece */
  bool inwards, waits;
} transfer;

/* A read that runs out of patience is tried again, and queues its launch again. If that launch alone took too long,
 * it would never end. So the second try waits for what was there before, and then for as long as it takes. */
static tw_status start_piece(transfer *self, const tw_field_info *info, tw_field **staging) {
  tw_context *context = self->field->context;
  if (context->has_lost_patience && self->waits) {
    tw_status status = finish_all(context);
    if (status != TW_OK) return status;
    context->has_lost_patience = false;
    drop_deadline(context);
  }
  tw_status status = field_create(context, "staging", info, (home){.is_staging = true}, staging);
  if (status == TW_OK && self->inwards)
    memcpy((*staging)->buffer.view, self->data, ir_dense_bytes(&(*staging)->layout));
  return status;
}

/* `status` is that of queueing the piece's launch. */
static tw_status end_piece(transfer *self, tw_field *staging, tw_status status) {
  tw_context *context = self->field->context;
  size_t bytes = ir_dense_bytes(&staging->layout);
  if (status == TW_OK && self->waits) status = finish_with_field(staging, true);
  if (status == TW_OK) *(self->inwards ? &context->stats.bytes_to_device : &context->stats.bytes_to_host) += bytes;
  if (status == TW_OK && !self->inwards) memcpy(self->data, staging->buffer.view, bytes);
  field_abandon(staging);
  context->has_lost_patience |= status == TW_ERROR_TIMEOUT;
  self->data += bytes;
  if (status == TW_OK) drop_deadline(context);
  return status;
}

/* ---- By copies ---- */

static tw_status queue_copy(const transfer *self, tw_field *staging, size_t offset, size_t staged_at, size_t bytes) {
  tw_context *context = self->field->context;
  tw_status status = window_reserve(context, 1, copy_form.word_count);
  if (status != TW_OK) return status;
  ir_word *words = window_next_words(&context->window);
  words[!self->inwards] = (uintptr_t)self->field;
  words[self->inwards] = (uintptr_t)staging;
  words[2 + !self->inwards] = offset;
  words[2 + self->inwards] = staged_at;
  words[4] = bytes;
  window_push(context, (launch){&copy_form});
  return TW_OK;
}

/* One piece of `runs` runs, each `stride` bytes after the last in the field. */
static tw_status copy_runs(transfer *self, size_t offset, size_t bytes, size_t runs, size_t stride) {
  tw_field *staging;
  tw_field_info info = {sizeof info, TW_U8, .axes = 1, .array = true, .shape = {(int64_t)(runs * bytes)}};
  tw_status status = start_piece(self, &info, &staging);
  if (status != TW_OK) return status;
  for (size_t k = 0; k < runs && status == TW_OK; k++)
    status = queue_copy(self, staging, offset + k * stride, k * bytes, bytes);
  return end_piece(self, staging, status);
}

static tw_status copy_bytes(transfer self, size_t bytes) {
  tw_status status = TW_OK;
  for (size_t done = 0; done < bytes && status == TW_OK; done += PIECE_BYTES)
    status = copy_runs(&self, done, (size_t)min64((int64_t)(bytes - done), PIECE_BYTES), 1, 0);
  return status;
}

static tw_status copy_cell(transfer self, const int64_t *index) {
  const ir_layout *layout = &self.field->layout;
  size_t size = (size_t)ir_type_size(layout->type), offset = (size_t)ir_layout_offset(layout, index, 0) * size;
  if (layout->component_stride == 1) return copy_runs(&self, offset, ir_cell_bytes(layout), 1, 0);
  return copy_runs(&self, offset, size, (size_t)layout->components, (size_t)layout->component_stride * size);
}

/* ---- By kernels ---- */

/* One piece: a box of cells, whose shape is in `info`. */
static tw_status move_box(transfer *self, host_kernel kernel, const tw_field_info *info, const int64_t *first) {
  tw_field *staging;
  tw_status status = start_piece(self, info, &staging);
  return status == TW_OK ? end_piece(self, staging, queue_host_kernel(kernel, self->field, staging, first)) : status;
}

static tw_field_info one_cell_like(const ir_layout *layout) {
  tw_field_info info = {sizeof info, (tw_type)layout->type, layout->components, layout->axes, .array = true};
  for (int axis = 0; axis < layout->axes; axis++) info.shape[axis] = 1;
  return info;
}

static tw_status move_rows(transfer self, size_t bytes) {
  const ir_layout *layout = &self.field->layout;
  tw_field_info info = one_cell_like(layout);
  int64_t first[TW_MAX_AXES] = {0}, end = layout->axis[0].begin + layout->axis[0].extent;
  for (int axis = 0; axis < layout->axes; axis++) {
    first[axis] = layout->axis[axis].begin;
    info.shape[axis] = layout->axis[axis].extent;
  }
  int64_t rows = max64(PIECE_BYTES / ((int64_t)bytes / layout->axis[0].extent), 1);
  tw_status status = TW_OK;
  for (; first[0] < end && status == TW_OK; first[0] += rows) {
    info.shape[0] = min64(rows, end - first[0]);
    status = move_box(&self, !self.inwards ? HOST_READ : layout->structure ? HOST_MERGE : HOST_WRITE, &info, first);
  }
  return status;
}

tw_status stage_whole(tw_field *field, void *data, bool inwards) {
  transfer self = {field, data, inwards, !inwards || field->layout.structure};
  size_t bytes = ir_dense_bytes(&field->layout);
  if (!bytes || ir_is_row_major(&field->layout)) return copy_bytes(self, bytes);
  return field->layout.axes ? move_rows(self, bytes) : copy_cell(self, NULL);
}

tw_status stage_cell(tw_field *field, const int64_t *index, void *value, bool inwards) {
  transfer self = {field, value, inwards, !inwards};
  tw_field_info info = one_cell_like(&field->layout);
  return field->layout.structure ? move_box(&self, inwards ? HOST_WRITE : HOST_READ, &info, index)
                                 : copy_cell(self, index);
}

tw_status stage_mask(tw_field *field, const int64_t *index, bool *active) {
  tw_field_info info = one_cell_like(&field->layout);
  info.type = TW_I32;
  info.components = 1;
  int32_t answer = 0;
  tw_status status = move_box(&(transfer){field, (char *)&answer, .waits = true}, HOST_ASK, &info, index);
  if (status == TW_OK) *active = answer;
  return status;
}

tw_status queue_deactivation(tw_field *field) { return queue_host_kernel(HOST_EMPTY, field, NULL, NULL); }

/* ---- Wrapped memory ---- */

tw_status lend(tw_field *field) {
  return field->loan == LOAN_AT_HOME ? stage_whole(field, field->buffer.view, true) : TW_OK;
}

tw_status take_back(tw_field *field) {
  tw_status status =
      field->loan == LOAN_CHANGED ? stage_whole(field, field->buffer.view, false) : finish_with_field(field, true);
  if (status == TW_OK) field->loan = LOAN_AT_HOME;
  return status;
}

/* Waiting frees fields, so the search starts again after each. */
tw_status take_all_back(tw_context *context) {
  tw_status status = TW_OK;
  for (tw_field *field = context->fields; field && status == TW_OK;) {
    if (field->loan <= LOAN_AT_HOME) {
      field = field->next;
      continue;
    }
    field->holders++;
    status = take_back(field);
    field_release(field);
    field = context->fields;
  }
  return status == TW_OK ? finish_all(context) : status;
}
