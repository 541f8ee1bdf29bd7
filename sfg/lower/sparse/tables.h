/* Plain IR over the tables of one sparse tree, whose format sfg/ir/structure.h gives. Every number here is an i32. */
#ifndef SFG_LOWER_SPARSE_TABLES_H
#define SFG_LOWER_SPARSE_TABLES_H

#include "sfg/ir/build.h"
#include "sfg/ir/structure.h"

enum { TREE_VIEWS = 4 };

typedef struct tables {
  ir_builder *builder;
  const ir_structure *tree;
  int first_view; /* of the parameters that show its memory as elements of 1, 2, 4 and 8 bytes */
  bool is_shared; /* other threads may be changing them */
  bool is_for_device;
} tables;

/* A cell in a grid over the tree, by the tree's axes. NULL stands for 0. */
typedef struct point {
  ir_inst *at[TW_MAX_AXES];
  int64_t extent[TW_MAX_AXES];
} point;

/* A cell of one node. */
typedef struct node_cell {
  const ir_node *node;
  ir_inst *container, *digits[TW_MAX_AXES]; /* NULL for 0 */
} node_cell;

ir_type view_type(int64_t size);

/* ---- Arithmetic on numbers that are not negative, and control ---- */

static inline ir_inst *emit_i32(ir_builder *builder, int64_t value) {
  return ir_constant(builder, IR_I32, (ir_word)value);
}
static inline ir_inst *emit_with(ir_builder *builder, ir_op op, ir_inst *a, int64_t b) {
  return ir_with_constant(builder, op, a, (ir_word)b);
}
ir_inst *emit_quotient(ir_builder *builder, ir_inst *a, int64_t b);
ir_inst *emit_remainder(ir_builder *builder, ir_inst *a, int64_t b);
/* a * factor + b, in a's type. `b` may be NULL. */
ir_inst *emit_scaled(ir_builder *builder, ir_inst *a, int64_t factor, ir_inst *b);

/* These go into a new block, and return the one to come back to. */
ir_block *enter_if(ir_builder *builder, ir_inst *condition);
/* For a condition that all but surely holds: the block for when it does not. */
ir_block *enter_unless(ir_builder *builder, ir_inst *condition);
ir_block *enter_for(ir_builder *builder, ir_inst *begin, ir_inst *end, ir_inst **index);

/* ---- Memory ---- */

/* `at * scale + plus` in a region. `at` may be NULL for 0. */
typedef struct element {
  ir_region region;
  ir_inst *at;
  int64_t plus, scale; /* a scale of 0 is 1 */
} element;

static inline element header_word(const ir_node *node, int word) { return (element){node->header, NULL, word}; }

/* Values go in and out as i32s. */
ir_inst *emit_load(const tables *self, element where);
void emit_store(const tables *self, element where, ir_inst *value);
ir_inst *emit_atomic(const tables *self, element where, ir_op combine, ir_inst *value);

/* ---- Looking up ---- */

static inline const ir_node *parent_of(const tables *self, const ir_node *node) {
  return node->parent < 0 ? NULL : &self->tree->nodes[node->parent];
}

/* The cell of `node` that holds a point, in a container that is given, or else looked up. */
node_cell cell_in(const tables *self, const ir_node *node, ir_inst *container, const point *where);
node_cell find_cell(const tables *self, const ir_node *node, const point *where);
/* A NULL node is the root. */
ir_inst *find_position(const tables *self, const ir_node *node, const point *where);

/* The number of a cell's list, for a dynamic node; or else of its entry. */
ir_inst *emit_unit(const tables *self, const node_cell *cell);
ir_inst *emit_entry(const tables *self, const node_cell *cell);
/* `slot` is the one in the cell's entry, where the node has a pool. */
ir_inst *position_in(const tables *self, const node_cell *cell, ir_inst *slot);
ir_inst *emit_position(const tables *self, const node_cell *cell);
ir_inst *emit_length(const tables *self, const node_cell *cell);
ir_inst *emit_is_active(const tables *self, const node_cell *cell);
/* Whether it is active and has memory. */
ir_inst *emit_is_ready(const tables *self, const node_cell *cell);

#endif
