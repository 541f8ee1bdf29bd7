/* A load whose indices are computed from the loop's, as in advection, mostly falls in the tile or a block next to it.
 * Those are looked up once for the tile, and the load selects among them. */
#include "sfg/lower/sparse/sparse.h"

enum { MOST_AXES = 3, MOST_BLOCKS = 27, FEWEST_CELLS = 64 };

typedef struct neighbours {
  ir_inst *positions[MOST_BLOCKS]; /* in row-major order, three on an axis */
  /* On each axis, the tile's first cell; and the first and the number of the cells that are near and in range. */
  ir_inst *start[MOST_AXES], *low[MOST_AXES], *width[MOST_AXES];
  bool *is_user; /* by the task's ids */
} neighbours;

/* Marks what is computed from the loop's index on one axis, with no memory between. */
static const bool *followers_of(const lowering *self, int axis) {
  bool *follows = NEW_ARRAY(self->facts.arena, bool, self->task->id_count);
  EACH (each, self->iteration) {
    const ir_inst *inst = *each;
    follows[inst->id] = inst->op == IR_INDEX && inst->target == self->loop && inst->part == axis;
    for (int k = 0; ir_has(inst, IR_PURE) && k < inst->arg_count; k++) follows[inst->id] |= follows[inst->args[k]->id];
    if (inst->op == IR_SET) follows[inst->target->id] |= follows[ir_written(inst)->id];
    if (inst->op == IR_GET) follows[inst->id] = follows[inst->target->id];
  }
  return follows;
}

static bool *find_users(const lowering *self) {
  const struct tree_use *tree = &self->trees[self->loop->param];
  int axes = self->tile->layout->axes;
  if (axes > MOST_AXES || self->interface->cells < FEWEST_CELLS || tree->activates || tree->deactivates) return NULL;
  bool *is_user = NEW_ARRAY(self->facts.arena, bool, self->task->id_count), any = false;
  const bool *follows[MOST_AXES];
  for (int axis = 0; axis < axes; axis++) follows[axis] = followers_of(self, axis);
  EACH (each, self->iteration) {
    const ir_inst *inst = *each;
    bool uses = inst->op == IR_LOAD && shares_blocks(self, inst) && !self->tile->reaches[inst->id];
    for (int axis = 0; axis < axes; axis++)
      uses = uses && inst->args[axis]->type == IR_I32 && follows[axis][inst->args[axis]->id];
    any |= is_user[inst->id] = uses;
  }
  return any ? is_user : NULL;
}

static int count_blocks(const tile *tile) {
  int count = 1;
  for (int axis = 0; axis < tile->layout->axes; axis++) count *= 3;
  return count;
}

void start_neighbours(lowering *self) {
  tile *tile = self->tile;
  bool *is_user = find_users(self);
  if (!is_user) return;
  neighbours *own = tile->neighbours = NEW(self->facts.arena, neighbours);
  own->is_user = is_user;
  tables tree = tables_for(self, self->loop->param);
  ir_builder *builder = tree.builder;
  ir_inst *numbers[MOST_AXES][3] = {0};
  for (int axis = 0; axis < tile->layout->axes; axis++) {
    ir_inst *middle = numbers[axis][1] = tile->number[axis];
    numbers[axis][0] = emit_with(builder, IR_MAX, emit_with(builder, IR_SUB, middle, 1), 0);
    numbers[axis][2] = emit_with(builder, IR_MIN, emit_with(builder, IR_ADD, middle, 1), tile->count[axis] - 1);
    own->start[axis] = emit_scaled(builder, middle, tile->size[axis], NULL);
    own->low[axis] = emit_scaled(builder, numbers[axis][0], tile->size[axis], NULL);
    own->width[axis] = emit_scaled(builder, ir_binary(builder, IR_SUB, numbers[axis][2], numbers[axis][0]),
                                   tile->size[axis], emit_i32(builder, tile->size[axis]));
  }
  for (int block = 0; block < count_blocks(tile); block++) {
    point where = {0};
    for (int axis = tile->layout->axes - 1, rest = block; axis >= 0; axis--, rest /= 3) {
      where.at[ir_tree_axis(tile->layout, axis)] = numbers[axis][rest % 3];
      where.extent[ir_tree_axis(tile->layout, axis)] = tile->count[axis];
    }
    own->positions[block] = find_position(&tree, ir_node_of(tile->layout), &where);
  }
}

bool is_likely_near(const lowering *self, const ir_inst *inst) {
  return self->tile && self->tile->neighbours && self->tile->neighbours->is_user[inst->id];
}

ir_inst *choose_neighbour(lowering *self, const point *where, ir_inst **is_near) {
  const tile *tile = self->tile;
  ir_builder *builder = &self->copier.builder;
  neighbours own = *tile->neighbours;
  *is_near = NULL;
  for (int axis = 0, left = count_blocks(tile) / 3; axis < tile->layout->axes; axis++, left /= 3) {
    ir_inst *at = where->at[ir_tree_axis(tile->layout, axis)];
    ir_inst *fits = ir_binary(builder, IR_LT, ir_cast(builder, IR_U32, ir_binary(builder, IR_SUB, at, own.low[axis])),
                              ir_cast(builder, IR_U32, own.width[axis]));
    *is_near = *is_near ? ir_binary(builder, IR_AND, *is_near, fits) : fits;
    ir_inst *is_before = ir_binary(builder, IR_LT, at, own.start[axis]);
    ir_inst *is_after =
        ir_binary(builder, IR_LT, emit_with(builder, IR_ADD, own.start[axis], tile->size[axis] - 1), at);
    for (int k = 0; k < left; k++)
      own.positions[k] = ir_select(builder, is_before, own.positions[k],
                                   ir_select(builder, is_after, own.positions[2 * left + k], own.positions[left + k]));
  }
  return own.positions[0];
}
