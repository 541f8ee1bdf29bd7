/* Plain IR over the tables of one sparse tree. */
#include "sfg/lower/sparse/tables.h"

#include "sfg/lower/lowering.h"

ir_type view_type(int64_t size) { return size == 1 ? IR_U8 : size == 2 ? IR_U16 : size == 4 ? IR_I32 : IR_I64; }

static bool is_power_of_two(int64_t number) { return !(number & (number - 1)); }

ir_inst *emit_quotient(ir_builder *builder, ir_inst *a, int64_t b) {
  if (b == 1) return a;
  if (is_power_of_two(b)) return emit_with(builder, IR_SHR, a, __builtin_ctzll((uint64_t)b));
  ir_inst *quotient = emit_with(builder, IR_FLOORDIV, ir_cast(builder, unsigned_type(a->type), a), b);
  quotient->proved = true;
  return ir_cast(builder, a->type, quotient);
}

ir_inst *emit_remainder(ir_builder *builder, ir_inst *a, int64_t b) {
  if (is_power_of_two(b)) return emit_with(builder, IR_AND, a, b - 1);
  return ir_binary(builder, IR_SUB, a, emit_with(builder, IR_MUL, emit_quotient(builder, a, b), b));
}

ir_inst *emit_scaled(ir_builder *builder, ir_inst *a, int64_t factor, ir_inst *b) {
  if (factor != 1) a = emit_with(builder, IR_MUL, a, factor);
  return b ? ir_binary(builder, IR_ADD, a, emit_index_cast(builder, a->type, b)) : a;
}

ir_block *enter_if(ir_builder *builder, ir_inst *condition) {
  return ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &condition)->body);
}

ir_block *enter_unless(ir_builder *builder, ir_inst *condition) {
  condition->proved = true;
  return ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &condition)->other);
}

ir_block *enter_for(ir_builder *builder, ir_inst *begin, ir_inst *end, ir_inst **index) {
  ir_inst *loop = ir_emit(builder, IR_FOR, IR_VOID, 2, (ir_inst *[]){begin, end});
  ir_block *before = ir_enter(builder, &loop->body);
  *index = ir_index(builder, loop, 0);
  return before;
}

/* ---- Memory ---- */

static ir_inst *emit_access(const tables *self, ir_op op, element where, ir_inst *value) {
  ir_builder *builder = self->builder;
  ir_type type = where.region.start + where.region.count < NARROW_SPAN ? IR_I32 : IR_I64;
  ir_inst *offset = ir_constant(builder, type, (ir_word)(where.region.start + where.plus));
  if (where.at) offset = emit_scaled(builder, emit_index_cast(builder, type, where.at), max64(where.scale, 1), offset);
  if (value) value = ir_cast(builder, view_type(where.region.size), value);
  int view = self->first_view + __builtin_ctzll((uint64_t)where.region.size);
  ir_inst *inst = ir_access(builder, op, view, 0, 1, &offset, value);
  if (self->is_shared && op != IR_STORE) inst->bits = IR_ORDERED;
  return inst;
}

ir_inst *emit_load(const tables *self, element where) {
  return ir_cast(self->builder, IR_I32, emit_access(self, IR_LOAD, where, NULL));
}

void emit_store(const tables *self, element where, ir_inst *value) { emit_access(self, IR_STORE, where, value); }

ir_inst *emit_atomic(const tables *self, element where, ir_op combine, ir_inst *value) {
  ir_inst *old = emit_access(self, IR_ATOMIC, where, value);
  old->combine = combine;
  return ir_cast(self->builder, IR_I32, old);
}

/* ---- Looking up ---- */

node_cell cell_in(const tables *self, const ir_node *node, ir_inst *container, const point *where) {
  node_cell cell = {node, container};
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    if (!where->at[axis] || node->size[axis] == 1) continue;
    cell.digits[axis] = emit_quotient(self->builder, where->at[axis], where->extent[axis] / node->extent[axis]);
    if (node->size[axis] < node->extent[axis])
      cell.digits[axis] = emit_remainder(self->builder, cell.digits[axis], node->size[axis]);
  }
  if (node->axis >= 0 && !cell.digits[node->axis]) cell.digits[node->axis] = emit_i32(self->builder, 0);
  return cell;
}

node_cell find_cell(const tables *self, const ir_node *node, const point *where) {
  return cell_in(self, node, find_position(self, parent_of(self, node), where), where);
}

ir_inst *find_position(const tables *self, const ir_node *node, const point *where) {
  if (!node) return emit_i32(self->builder, IR_ROOT_POSITION);
  node_cell cell = find_cell(self, node, where);
  return emit_position(self, &cell);
}

ir_inst *emit_unit(const tables *self, const node_cell *cell) {
  ir_inst *unit = cell->container;
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    if (axis != cell->node->axis) unit = emit_scaled(self->builder, unit, cell->node->size[axis], cell->digits[axis]);
  return unit;
}

ir_inst *emit_entry(const tables *self, const node_cell *cell) {
  const ir_node *node = cell->node;
  ir_inst *unit = emit_unit(self, cell);
  if (node->axis < 0) return unit;
  return emit_scaled(self->builder, unit, node->entries / node->lists,
                     emit_quotient(self->builder, cell->digits[node->axis], ir_chunk_of(node)));
}

static ir_inst *load_entry(const tables *self, const node_cell *cell) {
  return emit_load(self, (element){cell->node->table, emit_entry(self, cell)});
}

ir_inst *position_in(const tables *self, const node_cell *cell, ir_inst *slot) {
  const ir_node *node = cell->node;
  if (!ir_has_pool(node)) return emit_entry(self, cell);
  if (node->axis < 0) return slot;
  return emit_scaled(self->builder, slot, ir_chunk_of(node),
                     emit_remainder(self->builder, cell->digits[node->axis], ir_chunk_of(node)));
}

ir_inst *emit_position(const tables *self, const node_cell *cell) {
  return position_in(self, cell,
                     ir_has_pool(cell->node) ? emit_with(self->builder, IR_MAX, load_entry(self, cell), 0) : NULL);
}

/* An append to a full list takes its step back a moment later. */
ir_inst *emit_length(const tables *self, const node_cell *cell) {
  ir_inst *length = emit_load(self, (element){cell->node->lengths, emit_unit(self, cell)});
  return emit_with(self->builder, IR_MIN, length, cell->node->size[cell->node->axis]);
}

static ir_inst *has_entry(const tables *self, const node_cell *cell) {
  return ir_binary(self->builder, IR_LT, emit_i32(self->builder, 0), load_entry(self, cell));
}

ir_inst *emit_is_active(const tables *self, const node_cell *cell) {
  if (cell->node->axis < 0) return has_entry(self, cell);
  return ir_binary(self->builder, IR_LT, cell->digits[cell->node->axis], emit_length(self, cell));
}

ir_inst *emit_is_ready(const tables *self, const node_cell *cell) {
  ir_inst *active = emit_is_active(self, cell);
  return cell->node->axis < 0 ? active : ir_binary(self->builder, IR_AND, active, has_entry(self, cell));
}
