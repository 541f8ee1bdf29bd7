/* The host's copies of sparse fields, as row-major cells. The host has waited for the field. */
#ifndef RUNTIME_SPARSE_TRANSFER_H
#define RUNTIME_SPARSE_TRANSFER_H

#include "backends/common/sparse.h"
#include "runtime/field.h"

static inline sparse_field sparse_view(const tw_field *field) {
  return (sparse_field){&field->layout, field->buffer.tree};
}

int64_t row_major_number(const ir_layout *layout, const int64_t *index);

void read_sparse_cell(const tw_field *field, const int64_t *index, char *value);
void read_sparse(tw_field *field, char *data, size_t bytes);
/* A cell that is inactive and gets zeros stays inactive. A full pool is reported as a fault. */
void write_sparse(tw_field *field, char *data, size_t bytes);

#endif
