/* A loop over a sparse field, as a loop over its list's tiles and the cells in each. */
#include "sfg/lower/sparse/sparse.h"
#include "sfg/offload/sparse.h"

/* A tile with more cells may be shared between threads, along its first axis. */
enum { LARGE_TILE = 4096 };

static int64_t cells_in_node_cell(const tile *own, int axis) {
  return own->size[axis] / ir_node_of(own->layout)->tile[ir_tree_axis(own->layout, axis)];
}

void study_tiles(lowering *self) {
  tile *own = self->tile = NEW(self->facts.arena, tile);
  const ir_layout *layout = own->layout = ir_sparse_layout(self->task, self->loop->param);
  const ir_node *node = ir_node_of(layout);
  int64_t shape[TW_MAX_AXES], cells = 1;
  ir_block_shape(layout, shape);
  for (int k = 0; k < layout->axes; k++) {
    cells *= own->size[k] = node->tile[ir_tree_axis(layout, k)] * shape[ir_tree_axis(layout, k)];
    own->count[k] = (layout->axis[k].extent - 1) / own->size[k] + 1;
  }
  self->interface->axes = 1 + (cells > LARGE_TILE);
  self->interface->cells = cells > LARGE_TILE ? cells / own->size[0] : cells;
}

bool shares_blocks(const lowering *self, const ir_inst *inst) {
  if (!ir_is_field_access(inst) || !in_one_tree(self->task, inst->param, self->loop->param)) return false;
  const ir_layout *layout = ir_sparse_layout(self->task, inst->param), *listed = self->tile->layout;
  const ir_node *node = ir_node_of(listed);
  return node->axis < 0 && !node->snapshot.count && layout->node == listed->node && ir_same_indices(layout, listed);
}

void emit_tile_range(lowering *self, ir_inst **bounds) {
  tables own = tables_for(self, self->loop->param);
  bounds[0] = bounds[2] = emit_i32(own.builder, 0);
  bounds[1] = emit_load(&own, header_word(ir_node_of(self->tile->layout), IR_HEADER_LISTED));
  bounds[3] = emit_i32(own.builder, self->tile->size[0]);
}

static void read_item(lowering *self, ir_inst *item) {
  tile *own = self->tile;
  const ir_node *node = ir_node_of(own->layout);
  tables list = tables_for(self, self->loop->param);
  list.is_shared = false;
  element word = {node->list, item, .scale = ir_item_words(node)};
  for (int k = 0; k < own->layout->axes; k++) {
    own->number[k] = own->count[k] > 1 ? emit_load(&list, word) : emit_i32(list.builder, 0);
    word.plus += node->axis_set >> ir_tree_axis(own->layout, k) & 1;
  }
  own->last_word = emit_load(&list, word);
}

static void bound_axis(lowering *self, int axis, ir_inst *bounds[2]) {
  const tile *own = self->tile;
  ir_builder *builder = &self->copier.builder;
  bool is_cut = axis == 0 && self->interface->axes > 1;
  bounds[0] = is_cut ? emit_chunk_bound(self, 2, IR_I32) : emit_i32(builder, 0);
  bounds[1] = is_cut ? emit_chunk_bound(self, 3, IR_I32) : emit_i32(builder, own->size[axis]);
  if (ir_tree_axis(own->layout, axis) != ir_node_of(own->layout)->axis) return;
  ir_inst *end = emit_with(builder, IR_MUL, own->last_word, cells_in_node_cell(own, axis));
  bounds[1] = ir_binary(builder, IR_MAX, bounds[0], ir_binary(builder, IR_MIN, bounds[1], end));
}

static void enter_listed_cell(lowering *self) {
  const tile *own = self->tile;
  const ir_node *node = ir_node_of(own->layout);
  tables list = tables_for(self, self->loop->param);
  list.is_shared = false;
  node_cell cell = {node, emit_i32(list.builder, 0)};
  for (int k = 0; k < own->layout->axes; k++)
    if (own->size[k] > cells_in_node_cell(own, k))
      cell.digits[ir_tree_axis(own->layout, k)] =
          emit_quotient(list.builder, own->inside[k], cells_in_node_cell(own, k));
  ir_inst *entry = ir_binary(list.builder, IR_ADD, own->last_word, emit_entry(&list, &cell));
  enter_if(list.builder, emit_with(list.builder, IR_NE, emit_load(&list, (element){node->snapshot, entry}), 0));
}

static void set_index(lowering *self, int axis, ir_inst *inside) {
  tile *own = self->tile;
  ir_builder *builder = &self->copier.builder;
  own->inside[axis] = inside;
  ir_inst *first = emit_with(builder, IR_ADD, emit_scaled(builder, own->number[axis], own->size[axis], NULL),
                             own->layout->axis[axis].begin);
  self->indices[axis] =
      emit_index_cast(builder, self->loop->args[2 * axis]->type, ir_binary(builder, IR_ADD, first, inside));
}

/* A row is its own interior: the look-ups at the tile's start stand in for most range checks. */
void lower_tile_loop(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  int last = self->tile->layout->axes - 1;
  ir_inst *item, *inside, *bounds[4];
  ir_inst *begin = emit_chunk_bound(self, 0, IR_I32), *end = emit_chunk_bound(self, 1, IR_I32);
  enter_for(builder, begin, end, &item);
  read_item(self, item);
  ir_inst *ahead = look_ahead(self, item, end);
  start_reaches(self);
  start_neighbours(self);
  builder->position = self->loop->position;
  for (int axis = 0; bound_axis(self, axis, bounds), axis < last; axis++) {
    enter_for(builder, bounds[0], bounds[1], &inside);
    set_index(self, axis, inside);
  }
  if (ahead) prefetch_row(self, ahead);
  ir_inst *sweep = ir_emit(builder, IR_SWEEP, IR_VOID, 4, (ir_inst *[]){bounds[0], bounds[1], bounds[0], bounds[1]});
  for (int side = 0; side < 2; side++) {
    ir_enter(builder, side ? &sweep->other : &sweep->body);
    set_index(self, last, ir_index(builder, sweep, 0));
    if (ir_node_of(self->tile->layout)->snapshot.count) enter_listed_cell(self);
    ir_rewrite_block(&self->copier, &self->loop->body);
  }
}

static int64_t cells_in_tile(const tile *own) {
  int64_t cells = 1;
  for (int axis = 0; axis < own->layout->axes; axis++) cells *= own->size[axis];
  return cells;
}

ir_inst *emit_tile_cells(lowering *self) {
  tables list = tables_for(self, self->loop->param);
  list.is_shared = false;
  ir_inst *items = emit_load(&list, header_word(ir_node_of(self->tile->layout), IR_HEADER_LISTED));
  return emit_with(list.builder, IR_MUL, ir_cast(list.builder, IR_I64, items), cells_in_tile(self->tile));
}

void enter_tile_iteration(lowering *self) {
  const tile *own = self->tile;
  const ir_node *node = ir_node_of(own->layout);
  ir_builder *builder = &self->copier.builder;
  int64_t cells = cells_in_tile(own), most_items = node->list.count / ir_item_words(node);
  ir_inst *number = enter_sweep(self, emit_tile_cells(self), (double)most_items * (double)cells);
  read_item(self, ir_cast(builder, IR_I32, emit_quotient(builder, number, cells)));
  for (int axis = own->layout->axes - 1; axis >= 0; axis--) {
    set_index(self, axis, ir_cast(builder, IR_I32, emit_remainder(builder, number, own->size[axis])));
    number = emit_quotient(builder, number, own->size[axis]);
    if (ir_tree_axis(own->layout, axis) != node->axis) continue;
    ir_inst *end = emit_with(builder, IR_MUL, own->last_word, cells_in_node_cell(own, axis));
    enter_if(builder, ir_binary(builder, IR_LT, own->inside[axis], end));
  }
  if (node->snapshot.count) enter_listed_cell(self);
  start_reaches(self);
  builder->position = self->loop->position;
}
