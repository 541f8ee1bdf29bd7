/* Sparse trees in the host's memory, for one thread at a time. Generated code shares only the format with this. */
#ifndef BACKENDS_COMMON_SPARSE_H
#define BACKENDS_COMMON_SPARSE_H

#include "sfg/ir/structure.h"

/* A sparse field's layout, and its tree's memory. Every index is in range. */
typedef struct sparse_field {
  const ir_layout *layout;
  void *tree;
} sparse_field;

/* The element offset of a cell's first component. An inactive cell's holds zero, and must not be written. */
int64_t sparse_offset(sparse_field field, const int64_t *index);
bool sparse_is_active(sparse_field field, const int64_t *index);
/* Returns 0, or the capacity of a pool that is full. */
int64_t sparse_activate(sparse_field field, const int64_t *index);

/* These take the cell of the field's lowest sparse node, or the whole list if that is dynamic. */
void sparse_deactivate(sparse_field field, const int64_t *index);
void sparse_deactivate_all(sparse_field field);
/* Frees the slots of all that was deactivated. */
void sparse_collect(sparse_field field);

int64_t sparse_length(sparse_field field, const int64_t *index);
/* Lengthens a list by one cell, unless it is full, and sets `*before` to its length before. Fails as activating does.
 */
int64_t sparse_append(sparse_field field, const int64_t *index, int64_t *before);

/* Calls `visit` with the first index and the offset of each row of active cells that lie side by side in memory. */
typedef void sparse_visitor(void *user, const int64_t *index, int64_t offset, int64_t cells);
void sparse_visit(sparse_field field, sparse_visitor *visit, void *user);

#endif
