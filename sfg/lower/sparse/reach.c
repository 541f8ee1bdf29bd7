/* Accesses whose indices follow a sparse loop's. Over one tile, each stays within two blocks on an axis, so it picks
 * among a few look-ups that are made once. A block that is out of range is taken as the blank one. */
#include "sfg/lower/sparse/sparse.h"

enum { MOST_BLOCKS = 16, MOST_FACTOR = 1 << 10 };

/* On one axis of the field, counted from its first index, the access is at
 *   step * tile's number + start + (scale * cell in the tile + bias) // divisor. */
typedef struct course_in_tile {
  int loop_axis; /* -1 if it follows none */
  int64_t step, start, scale, bias, divisor;
  int64_t side, blocks; /* cells in a block, and blocks in the field */
  bool is_split;        /* it may reach into a second block */
} course_in_tile;

typedef struct reach {
  const ir_layout *layout;
  bool by_containers; /* a block is a container of a bitmasked node, not what lies in one cell of a node */
  course_in_tile axis[TW_MAX_AXES];
  int splits;
  bool is_hoisted;
  /* For a block, chosen by a bit for each split axis: its first offset, less the cells before it on those axes. */
  ir_inst *bases[MOST_BLOCKS];
  ir_inst *is_inside; /* all of them are in range; NULL if they surely are */
} reach;

static int64_t floor_quotient(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }
static int64_t floor_remainder(int64_t a, int64_t positive) { return a - floor_quotient(a, positive) * positive; }
static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }
static bool is_modest(int64_t number) { return number > -NARROW_SPAN && number < NARROW_SPAN; }

/* ---- Finding reaches ---- */

static const linear *small_form(const lowering *self, const ir_inst *value) {
  const fact *known = fact_of(&self->facts, value);
  return known->exact && known->form.count <= 1 && is_modest(known->form.constant) ? &known->form : NULL;
}

static int64_t divisor_of(const ir_inst *atom) {
  if ((atom->op != IR_SHR && atom->op != IR_FLOORDIV) || atom->args[1]->op != IR_CONST || !ir_is_signed(atom->type))
    return 0;
  ir_word operand = atom->args[1]->bits;
  if (atom->op == IR_SHR) operand = operand < 16 ? (ir_word)1 << operand : 0;
  return operand <= MOST_FACTOR ? (int64_t)operand : 0;
}

static bool find_course(const lowering *self, const ir_inst *index, int64_t begin, course_in_tile *found) {
  const tile *tile = self->tile;
  const linear *form = small_form(self, index);
  if (!form) return false;
  *found = (course_in_tile){-1, .start = form->constant - begin, .divisor = 1};
  if (!form->count) return is_modest(found->start);
  int64_t inner_constant = 0;
  if (form->terms[0].factor == 1 && divisor_of(form->terms[0].atom)) {
    found->divisor = divisor_of(form->terms[0].atom);
    form = small_form(self, form->terms[0].atom->args[0]);
    if (!form || !form->count) return false;
    inner_constant = form->constant;
  }
  const ir_inst *atom = form->terms[0].atom;
  found->scale = form->terms[0].factor;
  if (atom->op != IR_INDEX || atom->target != self->loop || found->scale < 1 || found->scale > MOST_FACTOR)
    return false;
  int axis = found->loop_axis = atom->part;
  int64_t first = found->scale * tile->layout->axis[axis].begin + inner_constant,
          width = found->scale * tile->size[axis];
  if (tile->count[axis] > 1 && width % found->divisor) return false;
  found->step = tile->count[axis] > 1 ? width / found->divisor : 0;
  found->start += floor_quotient(first, found->divisor);
  found->bias = floor_remainder(first, found->divisor);
  return is_modest(found->start) && is_modest(2 * width * tile->count[axis]);
}

/* How many blocks past its first the access may get to. */
static int64_t blocks_crossed(const tile *tile, const course_in_tile *along) {
  if (along->loop_axis < 0) return 0;
  int64_t period = common_divisor(along->side, along->step);
  int64_t deepest = along->side - period + floor_remainder(along->start, period);
  return (deepest + (along->scale * (tile->size[along->loop_axis] - 1) + along->bias) / along->divisor) / along->side;
}

static reach *find_reach(const lowering *self, const ir_inst *inst) {
  const ir_layout *layout = ir_sparse_layout(self->task, inst->param);
  const ir_node *node = ir_node_of(layout);
  int64_t shape[TW_MAX_AXES];
  ir_block_shape(layout, shape);
  reach found = {layout, node->kind == IR_SNODE_BITMASKED && ir_cells_in(shape) == 1};
  if (found.by_containers && inst->op == IR_ACTIVATE) return NULL;
  for (int k = 0; k < layout->axes; k++) {
    course_in_tile *along = &found.axis[k];
    if (!find_course(self, inst->args[k], layout->axis[k].begin, along)) return NULL;
    along->side = (found.by_containers ? node->size : shape)[ir_tree_axis(layout, k)];
    along->blocks = layout->axis[k].extent / along->side;
    int64_t crossed = blocks_crossed(self->tile, along);
    if (crossed > 1 || !is_modest(2 * along->side)) return NULL;
    along->is_split = crossed;
    found.splits += along->is_split;
  }
  return 1 << found.splits <= MOST_BLOCKS ? COPY_ARRAY(self->facts.arena, reach, &found, 1) : NULL;
}

/* ---- Looking blocks up ---- */

/* Where the tile's first cell falls, counted from the start of the block that it falls in for tile 0. */
static ir_inst *emit_start(lowering *self, const course_in_tile *along) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *start = emit_i32(builder, floor_remainder(along->start, along->side));
  return along->step ? emit_scaled(builder, self->tile->number[along->loop_axis], along->step, start) : start;
}

/* Sets the coordinates of one of the reach's blocks, and returns whether it is in range, or NULL if it surely is. */
static ir_inst *locate_block(lowering *self, const reach *own, int choice, point *where) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *is_inside = NULL;
  for (int k = 0; k < own->layout->axes; k++) {
    const course_in_tile *along = &own->axis[k];
    int64_t first = floor_quotient(along->start, along->side) + (along->is_split ? choice & 1 : 0);
    choice >>= along->is_split;
    int64_t travel = along->step ? along->step * (self->tile->count[along->loop_axis] - 1) : 0;
    ir_inst *block = !along->step ? emit_i32(builder, 0)
                     : along->step % along->side
                         ? emit_quotient(builder, emit_start(self, along), along->side)
                         : emit_scaled(builder, self->tile->number[along->loop_axis], along->step / along->side, NULL);
    block = emit_with(builder, IR_ADD, block, first);
    if (first < 0 || first + (travel + floor_remainder(along->start, along->side)) / along->side >= along->blocks) {
      ir_inst *fits = emit_with(builder, IR_LT, ir_cast(builder, IR_U32, block), along->blocks);
      is_inside = is_inside ? ir_binary(builder, IR_AND, is_inside, fits) : fits;
      block = ir_select(builder, fits, block, emit_i32(builder, 0));
    }
    where->at[ir_tree_axis(own->layout, k)] = block;
    where->extent[ir_tree_axis(own->layout, k)] = along->blocks;
  }
  return is_inside;
}

/* Whether the one block is the tile's own cell of its node, whose position the list has. */
static bool is_tile_itself(const lowering *self, const ir_inst *inst, const reach *own) {
  const ir_layout *listed = self->tile->layout;
  const ir_node *node = ir_node_of(listed);
  const struct tree_use *tree = &self->trees[inst->param];
  if (tree->first_view != self->trees[self->loop->param].first_view || tree->deactivates) return false;
  if (own->layout->node != listed->node || node->axis >= 0 || node->snapshot.count || own->by_containers || own->splits)
    return false;
  for (int k = 0; k < own->layout->axes; k++) {
    const course_in_tile *along = &own->axis[k];
    bool follows = along->step == along->side && ir_tree_axis(listed, along->loop_axis) == ir_tree_axis(own->layout, k);
    if (floor_quotient(along->start, along->side) || !(follows || (!along->step && along->blocks == 1))) return false;
  }
  return true;
}

static int64_t stride_of(const reach *own, int axis) {
  int64_t stride = 1;
  for (int k = axis + 1; k < own->layout->axes; k++) stride *= own->axis[k].side;
  return stride;
}

static void look_up(lowering *self, const ir_inst *inst, reach *own) {
  tables tree = tables_for(self, inst->param);
  ir_builder *builder = tree.builder;
  const ir_node *node = ir_node_of(own->layout);
  own->is_inside = NULL;
  for (int choice = 0; choice < 1 << own->splits; choice++) {
    point where = {0};
    ir_inst *fits = locate_block(self, own, choice, &where);
    ir_inst *position = is_tile_itself(self, inst, own)
                            ? self->tile->last_word
                            : find_position(&tree, own->by_containers ? parent_of(&tree, node) : node, &where);
    if (fits) position = ir_select(builder, fits, position, emit_i32(builder, 0));
    if (fits) own->is_inside = own->is_inside ? ir_binary(builder, IR_AND, own->is_inside, fits) : fits;
    int64_t before = 0;
    for (int k = 0, rest = choice; k < own->layout->axes; rest >>= own->axis[k++].is_split)
      if (own->axis[k].is_split && rest & 1) before += stride_of(own, k - 1);
    ir_inst *base =
        emit_scaled(builder, ir_cast(builder, offset_type(own->layout), position), stride_of(own, -1), NULL);
    own->bases[choice] = emit_with(builder, IR_SUB, base, before);
  }
}

/* A block that was inactive at the tile's start reads as zeros until the task itself writes the field there. */
static bool stays_put(const lowering *self, const ir_inst *inst) {
  if (self->trees[inst->param].deactivates || inst->op == IR_ACTIVATE) return false;
  if (!self->trees[inst->param].activates) return true;
  EACH (each, self->iteration)
    if (ir_is_field_access(*each) && (*each)->param == inst->param && ir_writes(*each) && (*each)->bits != IR_VISITED)
      return false;
  return true;
}

void start_reaches(lowering *self) {
  self->tile->reaches = NEW_ARRAY(self->facts.arena, reach *, self->task->id_count);
  EACH (each, self->iteration) {
    const ir_inst *inst = *each;
    if ((!ir_is_field_access(inst) && inst->op != IR_ACTIVATE) || !ir_sparse_layout(self->task, inst->param)) continue;
    reach *own = find_reach(self, inst);
    if (!own || (own->splits && self->is_for_device)) continue;
    own->is_hoisted = stays_put(self, inst);
    self->copier.builder.position = inst->position;
    if (own->is_hoisted) look_up(self, inst, own);
    /* Otherwise one look-up still serves a row. */
    if (own->is_hoisted || !own->splits) self->tile->reaches[inst->id] = own;
  }
}

/* ---- Accesses ---- */

/* Counted from the first cell of the reach's first block. */
static ir_inst *emit_distance(lowering *self, const course_in_tile *along) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *start = along->step % along->side ? emit_remainder(builder, emit_start(self, along), along->side)
                                             : emit_i32(builder, floor_remainder(along->start, along->side));
  if (along->loop_axis < 0) return start;
  ir_inst *scaled =
      emit_scaled(builder, self->tile->inside[along->loop_axis], along->scale, emit_i32(builder, along->bias));
  return ir_binary(builder, IR_ADD, emit_quotient(builder, scaled, along->divisor), start);
}

/* The choice along a row comes last, so that a vector's offsets are a choice between two runs. */
static ir_inst *emit_offset_in_tile(lowering *self, const reach *own, int64_t plane) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *within = ir_constant(builder, offset_type(own->layout), 0), *is_second[TW_MAX_AXES], *choices[MOST_BLOCKS];
  int splits = 0, along_row = -1;
  for (int k = 0; k < own->layout->axes; k++) {
    const course_in_tile *along = &own->axis[k];
    ir_inst *distance = emit_distance(self, along);
    within = emit_scaled(builder, within, along->side, distance);
    if (along->is_split && along->loop_axis == self->tile->layout->axes - 1) along_row = splits;
    if (along->is_split) is_second[splits++] = ir_binary(builder, IR_LE, emit_i32(builder, along->side), distance);
  }
  for (int choice = 0; choice < 1 << splits; choice++) choices[choice] = own->bases[choice];
  for (int split = 0; split < splits; split++)
    for (int choice = 0; choice < 1 << splits && split != along_row; choice++)
      if (!(choice >> split & 1))
        choices[choice] = ir_select(builder, is_second[split], choices[choice | 1 << split], choices[choice]);
  within = emit_with(builder, IR_ADD, within, plane);
  ir_inst *first = ir_binary(builder, IR_ADD, choices[0], within);
  if (along_row < 0) return first;
  return ir_select(builder, is_second[along_row], ir_binary(builder, IR_ADD, choices[1 << along_row], within), first);
}

static void report_miss(lowering *self, const ir_inst *inst, ir_inst *is_inside) {
  ir_builder *builder = &self->copier.builder;
  if (!is_inside || inst->proved) return;
  ir_block *before = enter_unless(builder, is_inside);
  ir_inst *is_in_range = emit_range_check(self, inst);
  if (is_in_range) {
    enter_unless(builder, is_in_range);
    emit_report(self, inst);
  }
  ir_enter(builder, before);
}

ir_inst *lower_reach(lowering *self, const ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  reach *own = self->tile->reaches[inst->id];
  if (inst->op == IR_ACTIVATE) {
    point where = {0};
    ir_inst *is_inside = locate_block(self, own, 0, &where);
    report_miss(self, inst, is_inside);
    ir_block *before = is_inside ? enter_if(builder, is_inside) : builder->block;
    emit_activation(self, inst, &where);
    ir_enter(builder, before);
    return NULL;
  }
  if (!own->is_hoisted) look_up(self, inst, own);
  report_miss(self, inst, own->is_inside);
  ir_inst *offset = emit_offset_in_tile(self, own, inst->part * own->layout->component_stride);
  return emit_guarded(self, inst, offset, own->splits ? emit_offset_in_tile(self, own, 0) : own->bases[0]);
}

ir_inst *emit_row_across(lowering *self, const ir_inst *inst) {
  const reach *own = self->tile->reaches[inst->id];
  int last = self->tile->layout->axes - 1;
  if (!own || !own->splits) return NULL;
  for (int k = 0; k < own->layout->axes; k++)
    if (own->axis[k].is_split && own->axis[k].loop_axis == last) return NULL;
  self->tile->inside[last] = emit_i32(&self->copier.builder, 0);
  return emit_offset_in_tile(self, own, inst->part * own->layout->component_stride);
}
