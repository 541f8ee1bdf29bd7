/* Transfers through staging fields. Bytes that lie in order are copied, and anything else takes a kernel. */
#include "runtime/staging.h"

#include "runtime/cells.h"
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

/* ---- Single launches ---- */

tw_status staging_for_bytes(tw_context *context, size_t bytes, tw_field **staging) {
  tw_field_info info = {sizeof info, TW_U8, .axes = 1, .array = true, .shape = {(int64_t)bytes}};
  return field_create(context, "staging", &info, (home){.is_staging = true}, staging);
}

static tw_status create_staging(tw_field *field, const box *cells, ir_type type, int components, tw_field **staging) {
  tw_field_info info = {sizeof info, (tw_type)type, components, cells->axes, .array = cells->axes};
  for (int axis = 0; axis < cells->axes; axis++) info.shape[axis] = cells->axis[axis].end - cells->axis[axis].begin;
  tw_status status = field_create(field->context, "staging", &info, (home){.is_staging = true}, staging);
  if (status == TW_OK) (*staging)->stands_for = *cells;
  return status;
}

tw_status staging_for_box(tw_field *field, const box *cells, tw_field **staging) {
  return create_staging(field, cells, field->layout.type, field->layout.components, staging);
}

tw_status queue_copy(tw_field *field, size_t offset, tw_field *staging, size_t staged_at, size_t bytes, bool inwards) {
  tw_context *context = field->context;
  tw_status status = window_reserve(context, 1, copy_form.word_count);
  if (status != TW_OK) return status;
  ir_word *words = window_next_words(&context->window);
  words[!inwards] = (uintptr_t)field;
  words[inwards] = (uintptr_t)staging;
  words[2 + !inwards] = offset;
  words[2 + inwards] = staged_at;
  words[4] = bytes;
  window_push(context, (launch){&copy_form});
  return TW_OK;
}

/* A cell whose components lie apart takes a copy for each, which needs no compile. */
static tw_status queue_copies(tw_field *field, tw_field *staging, bool inwards) {
  const ir_layout *layout = &field->layout;
  size_t offset = offset_of_box(layout, &staging->stands_for), size = (size_t)ir_type_size(layout->type);
  if (is_contiguous(layout, &staging->stands_for))
    return queue_copy(field, offset, staging, 0, ir_dense_bytes(&staging->layout), inwards);
  tw_status status = TW_OK;
  for (size_t k = 0; k < (size_t)layout->components && status == TW_OK; k++)
    status = queue_copy(field, offset + k * (size_t)layout->component_stride * size, staging, k * size, size, inwards);
  return status;
}

static tw_status queue_transfer(tw_field *field, tw_field *staging, host_kernel kernel) {
  const ir_layout *layout = &field->layout;
  const box *cells = &staging->stands_for;
  if (kernel == HOST_MERGE && !layout->structure) kernel = HOST_WRITE;
  bool copies =
      kernel <= HOST_WRITE && !layout->structure && (is_contiguous(layout, cells) || box_cells(cells, 0) == 1);
  return copies ? queue_copies(field, staging, kernel == HOST_WRITE) : queue_host_kernel(kernel, field, staging);
}

static bool goes_inwards(host_kernel kernel) { return kernel != HOST_READ && kernel != HOST_ASK; }

static void count_bytes(tw_context *context, size_t bytes, bool inwards) {
  if (is_on_device(context)) *(inwards ? &context->stats.bytes_to_device : &context->stats.bytes_to_host) += bytes;
}

tw_status queue_box(tw_field *field, tw_field *staging, host_kernel kernel) {
  tw_status status = queue_transfer(field, staging, kernel);
  if (status != TW_OK) return status;
  count_bytes(field->context, ir_dense_bytes(&staging->layout), goes_inwards(kernel));
  note_loan(field, goes_inwards(kernel));
  return TW_OK;
}

/* ---- The host's transfers ---- */

typedef struct transfer {
  tw_field *field;
  host_kernel kernel;
  char *data; /* of the next piece */
  bool waits;
} transfer;

/* A read that runs out of patience is tried again, and queues its launch again. If that launch alone took too long,
 * it would never end. So the second try waits for what was there before, and then for as long as it takes. */
static tw_status await_earlier(const transfer *self, const box *cells) {
  tw_context *context = self->field->context;
  tw_status status = finish_held(self->field, cells, goes_inwards(self->kernel));
  if (status != TW_OK || !context->has_lost_patience) return status;
  status = finish_unheld(context);
  if (status != TW_OK) return status;
  context->has_lost_patience = false;
  drop_deadline(context);
  return TW_OK;
}

static tw_status move_piece(transfer *self, const box *cells) {
  tw_context *context = self->field->context;
  tw_field *staging;
  tw_status status = self->kernel == HOST_ASK ? create_staging(self->field, cells, IR_I32, 1, &staging)
                                              : staging_for_box(self->field, cells, &staging);
  if (status != TW_OK) return status;
  size_t bytes = ir_dense_bytes(&staging->layout);
  bool inwards = goes_inwards(self->kernel);
  if (inwards) memcpy(staging->buffer.view, self->data, bytes);
  status = queue_transfer(self->field, staging, self->kernel);
  if (status == TW_OK && self->waits) status = finish_with_field(staging, true);
  if (status == TW_OK) count_bytes(context, bytes, inwards);
  if (status == TW_OK && !inwards) memcpy(self->data, staging->buffer.view, bytes);
  field_abandon(staging);
  context->has_lost_patience |= status == TW_ERROR_TIMEOUT;
  self->data += bytes;
  if (status == TW_OK) drop_deadline(context);
  return status;
}

/* The axes before `axis` have one index each. */
static tw_status move_pieces(transfer *self, box cells, int axis) {
  if (axis == cells.axes) return move_piece(self, &cells);
  int64_t end = cells.axis[axis].end;
  int64_t rows = (int64_t)(PIECE_BYTES / (box_cells(&cells, axis + 1) * (double)ir_cell_bytes(&self->field->layout)));
  tw_status status = TW_OK;
  for (; cells.axis[axis].begin < end && status == TW_OK; cells.axis[axis].begin = cells.axis[axis].end) {
    cells.axis[axis].end = min64(cells.axis[axis].begin + max64(rows, 1), end);
    status = rows ? move_piece(self, &cells) : move_pieces(self, cells, axis + 1);
  }
  return status;
}

static tw_status move(transfer self, const box *cells) {
  if (box_is_empty(cells)) return TW_OK;
  tw_status status = self.waits ? await_earlier(&self, cells) : TW_OK;
  return status == TW_OK ? move_pieces(&self, *cells, 0) : status;
}

tw_status stage_box(tw_field *field, const box *cells, void *data, bool inwards) {
  return move((transfer){field, inwards ? HOST_MERGE : HOST_READ, data, !inwards || field->layout.structure}, cells);
}

tw_status stage_cell(tw_field *field, const int64_t *index, void *value, bool inwards) {
  box cell = box_of_cell(&field->layout, index);
  return move((transfer){field, inwards ? HOST_WRITE : HOST_READ, value, !inwards}, &cell);
}

tw_status stage_mask(tw_field *field, const int64_t *index, bool *active) {
  box cell = box_of_cell(&field->layout, index);
  int32_t answer = 0;
  tw_status status = move((transfer){field, HOST_ASK, (char *)&answer, true}, &cell);
  if (status == TW_OK) *active = answer;
  return status;
}

tw_status queue_deactivation(tw_field *field) { return queue_host_kernel(HOST_EMPTY, field, NULL); }

/* ---- Wrapped memory ---- */

/* Strided memory goes by way of a packed copy. */
static tw_status stage_home(tw_field *field, bool inwards) {
  box all = box_of_layout(&field->layout);
  if (!field->home_layout || box_is_empty(&all)) return stage_box(field, &all, field->buffer.view, inwards);
  char *packed = malloc(ir_dense_bytes(&field->layout));
  if (!packed) return out_of_memory();
  if (inwards) copy_box(field, &all, packed, false);
  tw_status status = stage_box(field, &all, packed, inwards);
  if (status == TW_OK && !inwards) copy_box(field, &all, packed, true);
  free(packed);
  return status;
}

tw_status lend(tw_field *field) { return field->loan == LOAN_AT_HOME ? stage_home(field, true) : TW_OK; }

tw_status take_back(tw_field *field) {
  tw_status status = field->loan == LOAN_CHANGED ? stage_home(field, false) : finish_with_field(field, true);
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
