/* Building a list and collecting, with a thread for each tile or slot. Such a list is in no particular order. */
#include "sfg/lower/sparse/sparse.h"
#include "sfg/lower/sparse/upkeep.h"

static const ir_node *node_of(const lowering *self, const ir_inst *inst) {
  return ir_node_of(ir_sparse_layout(self->task, inst->param));
}

/* ---- Lists ---- */

static int64_t steps_along(const ir_node *node, int axis, bool by_tiles) {
  return (node->size[axis] - 1) / (by_tiles || axis == node->axis ? node->tile[axis] : 1) + 1;
}

/* Takes apart a number that counts cells, or tiles, as entries do: a dynamic node's chunks go last. */
static node_cell cell_numbered(ir_builder *builder, const ir_node *node, ir_inst *number, bool by_tiles) {
  node_cell cell = {node};
  for (int turn = TW_MAX_AXES - (node->axis < 0); turn >= 0; turn--) {
    int axis = turn < TW_MAX_AXES ? turn : (int)node->axis;
    if (turn == node->axis) continue;
    int64_t steps = steps_along(node, axis, by_tiles), step = by_tiles || axis == node->axis ? node->tile[axis] : 1;
    cell.digits[axis] = emit_scaled(builder, emit_remainder(builder, number, steps), step, NULL);
    number = emit_quotient(builder, number, steps);
  }
  cell.container = number;
  return cell;
}

/* Of an active cell, from the bottom up. */
static void find_coordinates(const tables *tree, const node_cell *cell, ir_inst **coordinates) {
  ir_builder *builder = tree->builder;
  const ir_node *parent = parent_of(tree, cell->node);
  if (parent) {
    ir_inst *entry = cell->container;
    if (ir_has_pool(parent)) {
      ir_inst *slot = emit_quotient(builder, cell->container, ir_chunk_of(parent));
      entry = emit_with(builder, IR_SUB, emit_load(tree, (element){parent->owners, slot}), 1);
    }
    node_cell above = cell_numbered(builder, parent, entry, false);
    if (parent->axis >= 0)
      above.digits[parent->axis] = ir_binary(builder, IR_ADD, above.digits[parent->axis],
                                             emit_remainder(builder, cell->container, ir_chunk_of(parent)));
    find_coordinates(tree, &above, coordinates);
  }
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    coordinates[axis] = parent ? emit_scaled(builder, coordinates[axis], cell->node->size[axis], cell->digits[axis])
                               : cell->digits[axis];
}

static ir_inst *start_list(lowering *self, const ir_inst *inst) {
  tables tree = tables_for(self, inst->param);
  ir_builder *builder = tree.builder;
  const ir_node *node = node_of(self, inst), *parent = parent_of(&tree, node);
  int64_t tiles = parent ? parent->positions : IR_ROOT_POSITION + 1;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) tiles *= steps_along(node, axis, true);
  ir_inst *is_stale = emit_with(builder, IR_NE, emit_load(&tree, header_word(node, IR_HEADER_STALE)), 0);
  ir_block *after = enter_if(builder, is_stale);
  emit_store(&tree, header_word(node, IR_HEADER_LISTED), emit_i32(builder, 0));
  emit_store(&tree, header_word(node, IR_HEADER_STALE), emit_i32(builder, 0));
  emit_site(self, (site){TW_OK, .param = -1}, 0, NULL);
  ir_enter(builder, after);
  return ir_select(builder, is_stale, ir_constant(builder, IR_I64, (ir_word)tiles), ir_constant(builder, IR_I64, 0));
}

static void list_tile(lowering *self, const ir_inst *inst, ir_inst *number) {
  tables tree = tables_for(self, inst->param);
  node_cell first = cell_numbered(tree.builder, node_of(self, inst), number, true);
  enter_if(tree.builder, emit_is_listed(&tree, &first));
  ir_inst *coordinates[TW_MAX_AXES];
  find_coordinates(&tree, &first, coordinates);
  ir_inst *item = emit_atomic(&tree, header_word(first.node, IR_HEADER_LISTED), IR_ADD, emit_i32(tree.builder, 1));
  emit_item(&tree, item, &first, coordinates);
}

/* ---- Collecting. The box has the begin and end of each pool's parked slots ---- */

static void add_to_box(lowering *self, ir_inst *value) {
  value = ir_cast(&self->copier.builder, IR_I64, value);
  ir_emit(&self->copier.builder, IR_OUTPUT, IR_VOID, 1, &value)->part = self->interface->box_words++;
}

static ir_inst *start_collection(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *most = emit_i32(builder, 0);
  EACH (inst, self->task->body) {
    tables tree = tables_for(self, (*inst)->param);
    for (const ir_node *node = NULL; (node = next_pool(tree.tree, node_of(self, *inst), node));) {
      slots parked = start_collecting(&tree, node);
      add_to_box(self, parked.begin);
      add_to_box(self, parked.end);
      most = ir_binary(builder, IR_MAX, most, ir_binary(builder, IR_SUB, parked.end, parked.begin));
    }
  }
  return ir_cast(builder, IR_I64, most);
}

static void collect_slots(lowering *self, ir_inst *number) {
  ir_builder *builder = &self->copier.builder;
  int word = 1;
  EACH (inst, self->task->body) {
    tables tree = tables_for(self, (*inst)->param);
    for (const ir_node *node = NULL; (node = next_pool(tree.tree, node_of(self, *inst), node)); word += 2) {
      ir_inst *begin = emit_chunk_bound(self, word, IR_I32), *end = emit_chunk_bound(self, word + 1, IR_I32);
      ir_block *after = enter_if(builder, ir_binary(builder, IR_LT, number, ir_binary(builder, IR_SUB, end, begin)));
      collect_slot(&tree, node, ir_binary(builder, IR_ADD, begin, number));
      ir_enter(builder, after);
    }
  }
}

/* ---- Either ---- */

ir_inst *start_upkeep(lowering *self) {
  const ir_inst *first = self->task->body.items[0];
  return first->op == IR_LIST ? start_list(self, first) : start_collection(self);
}

void sweep_upkeep(lowering *self) {
  const ir_inst *first = self->task->body.items[0];
  self->copier.builder.position = first->position;
  ir_inst *number = enter_sweep(self, emit_chunk_bound(self, 0, IR_I64), INT32_MAX);
  if (first->op == IR_LIST)
    list_tile(self, first, number);
  else
    collect_slots(self, number);
}
