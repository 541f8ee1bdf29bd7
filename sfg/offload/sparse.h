/* What offloading does for sparse fields. */
#ifndef SFG_OFFLOAD_SPARSE_H
#define SFG_OFFLOAD_SPARSE_H

#include "sfg/ir/build.h"
#include "sfg/ir/structure.h"

/* Copies an instruction into a function whose fields have their layouts. A write to a sparse field becomes an ACTIVATE
 * and the write. Fails with TW_ERROR_ARGUMENT where the field's layout does not allow the instruction. */
ir_inst *specialise_structure(ir_copier *copier, const ir_inst *inst);

/* Removes, in place, the activation of the cells that a task's own loop visits, and marks the writes to them. */
void demote_visited(arena *arena, ir_function *task);

/* Tasks with the parameters of `task`, or NULL where it needs none. One builds the list that its loop runs over, and
 * the other collects what it deactivates. */
ir_function *list_task_for(arena *arena, const ir_function *task);
ir_function *collection_task_for(arena *arena, const ir_function *task);

/* Whether a function has the op on any field of the tree that `param` is in. */
bool has_op_on_tree(arena *arena, const ir_function *function, ir_op op, int param);

/* Whether two parameters are sparse fields of one tree. */
static inline bool in_one_tree(const ir_function *function, int a, int b) {
  return ir_sparse_layout(function, a) && ir_sparse_layout(function, b) &&
         function->params.items[a].tree == function->params.items[b].tree;
}

#endif
