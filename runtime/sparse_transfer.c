/* The host's copies of sparse fields. */
#include "runtime/sparse_transfer.h"

#include "backends/common/host.h"
#include "runtime/context.h"

#include <string.h>

typedef struct copy {
  const tw_field *field;
  char *data;
  bool inwards;
} copy;

int64_t row_major_number(const ir_layout *layout, const int64_t *index) {
  int64_t number = 0;
  for (int k = 0; k < layout->axes; k++) number = number * layout->axis[k].extent + index[k] - layout->axis[k].begin;
  return number;
}

static void copy_run(const copy *self, char *data, int64_t offset, int64_t cells) {
  const ir_layout *layout = &self->field->layout;
  int64_t size = ir_type_size(layout->type), run = layout->components == 1 ? cells : 1;
  for (int64_t cell = 0; cell < cells; cell += run) {
    for (int k = 0; k < layout->components; k++, data += run * size) {
      char *own = (char *)self->field->buffer.base + (offset + cell + k * layout->component_stride) * size;
      memcpy(self->inwards ? own : data, self->inwards ? data : own, (size_t)(run * size));
    }
  }
}

static void copy_row(void *user, const int64_t *index, int64_t offset, int64_t cells) {
  const copy *self = user;
  const ir_layout *layout = &self->field->layout;
  char *data = self->data + row_major_number(layout, index) * layout->components * ir_type_size(layout->type);
  if (layout->is_node)
    memset(data, 1, (size_t)cells);
  else
    copy_run(self, data, offset, cells);
}

void read_sparse_cell(const tw_field *field, const int64_t *index, char *value) {
  if (field->layout.is_node)
    *value = (char)sparse_is_active(sparse_view(field), index);
  else
    copy_run(&(copy){field}, value, sparse_offset(sparse_view(field), index), 1);
}

void read_sparse(tw_field *field, char *data, size_t bytes) {
  memset(data, 0, bytes);
  sparse_visit(sparse_view(field), copy_row, &(copy){field, data});
}

void write_sparse(tw_field *field, char *data, size_t bytes) {
  const ir_layout *layout = &field->layout;
  int size = ir_type_size(layout->type);
  ir_word words[layout->components];
  const char *next = data;
  for (int64_t number = 0; next < data + bytes; number++) {
    ir_word any = 0;
    for (int k = 0; k < layout->components; k++, next += size) any |= words[k] = ir_read(layout->type, next);
    if (any) host_store(&field->context->reports.listener, &field->buffer, number, words);
  }
  sparse_visit(sparse_view(field), copy_row, &(copy){field, data, true});
  field->whole->valid_lists = 0;
}
