/* Building a node's list, and collecting its slots. Both are serial, and have the tree's node to themselves. A list is
 * in the order of the indices, level by level, so it does not depend on who activated what. */
#include "sfg/lower/sparse/upkeep.h"

typedef struct lister {
  const tables *tables;
  ir_builder *builder;
  const ir_node *listed;
  ir_inst *count; /* a local */
} lister;

/* Goes into loops over the cells of a container, or in steps of tiles. A dynamic node's own axis comes last, and ends
 * where the list does. */
static void enter_cells(const lister *self, node_cell *cell, bool by_tiles) {
  ir_builder *builder = self->builder;
  const ir_node *node = cell->node;
  for (int turn = 0; turn < TW_MAX_AXES + (node->axis >= 0); turn++) {
    int axis = turn < TW_MAX_AXES ? turn : (int)node->axis;
    int64_t step = by_tiles ? node->tile[axis] : 1;
    if (turn == node->axis || (turn < TW_MAX_AXES && node->size[axis] == step)) continue;
    ir_inst *end = axis == node->axis ? emit_length(self->tables, cell) : emit_i32(builder, node->size[axis]), *index;
    enter_for(builder, emit_i32(builder, 0), emit_quotient(builder, emit_with(builder, IR_ADD, end, step - 1), step),
              &index);
    cell->digits[axis] = emit_scaled(builder, index, step, NULL);
  }
}

/* Gives whether any cell of the tile is active. */
static ir_inst *copy_tile(const tables *tables, const node_cell *first) {
  ir_builder *builder = tables->builder;
  const ir_node *node = first->node;
  ir_inst *any = ir_local(builder, IR_I32, 0, "any"), *index;
  ir_block *after = builder->block;
  node_cell cell = *first;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    if (node->tile[axis] == 1) continue;
    enter_for(builder, emit_i32(builder, 0), emit_i32(builder, node->tile[axis]), &index);
    cell.digits[axis] = emit_scaled(builder, index, 1, first->digits[axis]);
  }
  ir_inst *entry = emit_entry(tables, &cell), *mask = emit_load(tables, (element){node->table, entry});
  emit_store(tables, (element){node->snapshot, entry}, mask);
  ir_set(builder, any, NULL, ir_binary(builder, IR_OR, ir_get(builder, any, NULL), mask));
  ir_enter(builder, after);
  return emit_with(builder, IR_NE, ir_get(builder, any, NULL), 0);
}

ir_inst *emit_is_listed(const tables *tables, const node_cell *first) {
  return first->node->snapshot.count ? copy_tile(tables, first) : emit_is_active(tables, first);
}

void emit_item(const tables *tables, ir_inst *item, const node_cell *first, ir_inst *const *coordinates) {
  ir_builder *builder = tables->builder;
  const ir_node *node = first->node;
  element word = {node->list, item, .scale = ir_item_words(node)};
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    if (!(node->axis_set >> axis & 1)) continue;
    emit_store(tables, word, emit_quotient(builder, coordinates[axis], node->tile[axis]));
    word.plus++;
  }
  ir_inst *left =
      node->axis < 0 ? NULL : ir_binary(builder, IR_SUB, emit_length(tables, first), first->digits[node->axis]);
  emit_store(tables, word, left ? emit_with(builder, IR_MIN, left, ir_chunk_of(node)) : emit_position(tables, first));
}

/* Goes into loops over the active cells of `node`, or its tiles if it is the one listed. Sets their coordinates. */
static node_cell enter_active(const lister *self, const ir_node *node, ir_inst **coordinates) {
  ir_builder *builder = self->builder;
  const ir_node *parent = parent_of(self->tables, node);
  node_cell above = parent ? enter_active(self, parent, coordinates) : (node_cell){0};
  node_cell cell = {node, parent ? emit_position(self->tables, &above) : emit_i32(builder, IR_ROOT_POSITION)};
  enter_cells(self, &cell, node == self->listed);
  if (node->axis < 0) enter_if(builder, (node == self->listed ? emit_is_listed : emit_is_active)(self->tables, &cell));
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    coordinates[axis] = emit_scaled(builder, coordinates[axis], node->size[axis], cell.digits[axis]);
  return cell;
}

void emit_list_building(const tables *tables, const ir_node *node) {
  ir_builder *builder = tables->builder;
  enter_unless(builder, emit_with(builder, IR_EQ, emit_load(tables, header_word(node, IR_HEADER_STALE)), 0));
  ir_block *stale = builder->block;
  lister self = {tables, builder, node, ir_local(builder, IR_I32, 0, "count")};
  ir_inst *coordinates[TW_MAX_AXES];
  for (int axis = 0; axis < TW_MAX_AXES; axis++) coordinates[axis] = emit_i32(builder, 0);
  node_cell cell = enter_active(&self, node, coordinates);
  ir_inst *item = ir_get(builder, self.count, NULL);
  emit_item(tables, item, &cell, coordinates);
  ir_set(builder, self.count, NULL, emit_with(builder, IR_ADD, item, 1));
  ir_enter(builder, stale);
  emit_store(tables, header_word(node, IR_HEADER_LISTED), ir_get(builder, self.count, NULL));
  emit_store(tables, header_word(node, IR_HEADER_STALE), emit_i32(builder, 0));
}

/* Moving the cursor back makes the lowest free slots the next to be taken, which keeps the pool compact. */
slots start_collecting(const tables *tables, const ir_node *node) {
  ir_builder *builder = tables->builder;
  element low = header_word(node, IR_HEADER_PARKED_LOW), high = header_word(node, IR_HEADER_PARKED_HIGH);
  element cursor = header_word(node, IR_HEADER_CURSOR);
  slots parked = {ir_binary(builder, IR_SUB, emit_i32(builder, node->capacity + 1), emit_load(tables, low)),
                  emit_with(builder, IR_ADD, emit_load(tables, high), 1)};
  emit_store(tables, low, emit_i32(builder, 0));
  emit_store(tables, high, emit_i32(builder, 0));
  emit_store(tables, cursor,
             ir_binary(builder, IR_MIN, emit_load(tables, cursor), emit_with(builder, IR_SUB, parked.begin, 1)));
  return parked;
}

void collect_slot(const tables *tables, const ir_node *node, ir_inst *slot) {
  ir_builder *builder = tables->builder;
  ir_inst *owner = emit_load(tables, (element){node->owners, slot}), *zero = emit_i32(builder, 0);
  ir_block *after = enter_if(builder, emit_with(builder, IR_NE, owner, 0));
  enter_if(builder, emit_with(builder, IR_LT, emit_load(tables, (element){node->table, owner, -1}), 0));
  emit_store(tables, (element){node->table, owner, -1}, zero);
  emit_store(tables, (element){node->owners, slot}, zero);
  ir_enter(builder, after);
}

const ir_node *next_pool(const ir_structure *tree, const ir_node *top, const ir_node *previous) {
  for (const ir_node *below = previous ? previous + 1 : top; below < tree->nodes + tree->node_count; below++)
    if (ir_has_pool(below) && ir_is_under(tree, below - tree->nodes, top - tree->nodes)) return below;
  return NULL;
}

void emit_collection(const tables *tables, const ir_node *node) {
  for (const ir_node *below = NULL; (below = next_pool(tables->tree, node, below));) {
    slots parked = start_collecting(tables, below);
    ir_inst *slot;
    ir_block *after = enter_for(tables->builder, parked.begin, parked.end, &slot);
    collect_slot(tables, below, slot);
    ir_enter(tables->builder, after);
  }
}
