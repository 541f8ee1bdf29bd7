/* Accesses to any cell of a sparse field, each with a look-up of its own. */
#include "sfg/lower/sparse/sparse.h"
#include "sfg/lower/sparse/upkeep.h"
#include "sfg/offload/simplify.h"
#include "sfg/offload/sparse.h"

/* ---- Trees ---- */

void study_trees(lowering *self) {
  const ir_function *task = self->task;
  arena *scratch = self->facts.arena;
  self->trees = NEW_ARRAY(scratch, struct tree_use, task->params.count);
  for (int param = 0, next_view = task->params.count; param < task->params.count; param++) {
    if (!ir_sparse_layout(task, param)) continue;
    int first = 0;
    while (!in_one_tree(task, first, param)) first++;
    if (first < param) {
      self->trees[param] = self->trees[first];
      continue;
    }
    self->trees[param] = (struct tree_use){
        next_view, has_op_on_tree(scratch, task, IR_ACTIVATE, param) || has_op_on_tree(scratch, task, IR_APPEND, param),
        has_op_on_tree(scratch, task, IR_DEACTIVATE, param)};
    next_view += TREE_VIEWS;
  }
}

void add_tree_views(const lowering *self, ir_function *function) {
  for (int param = 0; param < self->task->params.count; param++) {
    if (self->trees[param].first_view != function->params.count) continue;
    for (int view = 0; view < TREE_VIEWS; view++)
      PUSH(self->facts.arena, function->params,
           (ir_param){"tree", IR_ROLE_TREE, true, view_type(1 << view), 1, 1, .tree = param});
  }
}

tables tables_for(lowering *self, int param) {
  const struct tree_use *use = &self->trees[param];
  return (tables){&self->copier.builder, ir_sparse_layout(self->task, param)->structure, use->first_view,
                  use->activates || use->deactivates, self->is_for_device};
}

/* ---- Routines ---- */

static int routine_for(lowering *self, const ir_inst *inst) {
  tables own = tables_for(self, inst->param);
  const ir_layout *layout = ir_sparse_layout(self->task, inst->param);
  for (int k = 0; k < self->routine_users.count; k++) {
    const ir_inst *user = self->routine_users.items[k];
    if (user->op == inst->op && in_one_tree(self->task, user->param, inst->param) &&
        ir_sparse_layout(self->task, user->param)->node == layout->node)
      return k;
  }
  arena *scratch = self->facts.arena;
  ir_builder builder = ir_start_copy(scratch, self->copier.builder.function, NULL).builder;
  builder.position = inst->position;
  own.builder = &builder;
  emit_routine(&own, ir_node_of(layout), inst->op);
  PUSH(scratch, self->result->routines, simplify(scratch, builder.function));
  PUSH(scratch, self->routine_users, inst);
  return self->routine_users.count - 1;
}

static ir_inst *emit_call(lowering *self, const ir_inst *inst, const point *where) {
  ir_builder *builder = &self->copier.builder;
  const ir_node *node = ir_node_of(ir_sparse_layout(self->task, inst->param));
  ir_inst *coordinates[TW_MAX_AXES];
  int count = 0;
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    if (node->axis_set >> axis & 1)
      coordinates[count++] = emit_quotient(builder, where->at[axis], where->extent[axis] / node->extent[axis]);
  ir_inst *call = ir_emit(builder, IR_CALL, IR_I32, count, coordinates);
  call->part = routine_for(self, inst);
  return call;
}

static void report_full(lowering *self, const ir_inst *inst, bool is_list, ir_inst *holds, ir_inst *limit) {
  ir_builder *builder = &self->copier.builder;
  ir_block *before = enter_unless(builder, holds);
  site full = full_site(self->arena, inst->position, self->task->params.items[inst->param].name, is_list);
  full.param = inst->param;
  emit_site(self, full, 1, &limit);
  ir_enter(builder, before);
}

static void report_full_pool(lowering *self, const ir_inst *inst, ir_inst *outcome) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *least = emit_i32(builder, OUTCOME_LIST_FULL);
  report_full(self, inst, false, ir_binary(builder, IR_LE, least, outcome), ir_binary(builder, IR_SUB, least, outcome));
}

void emit_activation(lowering *self, const ir_inst *inst, const point *where) {
  tables own = tables_for(self, inst->param);
  node_cell cell = find_cell(&own, ir_node_of(ir_sparse_layout(self->task, inst->param)), where);
  ir_block *before = enter_unless(own.builder, emit_is_ready(&own, &cell));
  report_full_pool(self, inst, emit_call(self, inst, where));
  ir_enter(own.builder, before);
}

static ir_inst *emit_append(lowering *self, const ir_inst *inst, const point *where) {
  ir_builder *builder = &self->copier.builder;
  const ir_axis *axis = &ir_sparse_layout(self->task, inst->param)->axis[inst->arg_count - 1];
  ir_inst *outcome = emit_call(self, inst, where), *size = emit_i32(builder, axis->extent);
  report_full_pool(self, inst, outcome);
  report_full(self, inst, true, emit_with(builder, IR_NE, outcome, OUTCOME_LIST_FULL), size);
  return emit_with(builder, IR_ADD, ir_select(builder, emit_with(builder, IR_LT, outcome, 0), size, outcome),
                   axis->begin);
}

/* ---- Values ---- */

ir_inst *emit_guarded(lowering *self, const ir_inst *access, ir_inst *offset, ir_inst *anchor) {
  ir_builder *builder = &self->copier.builder;
  const ir_layout *layout = ir_sparse_layout(self->task, access->param);
  ir_block *before = builder->block;
  ir_inst *result = NULL;
  if (ir_writes(access) && access->bits != IR_VISITED) {
    int64_t shape[TW_MAX_AXES];
    ir_block_shape(layout, shape);
    if (access->type != IR_VOID) result = ir_local(builder, access->type, 0, access->text);
    ir_inst *blanks = ir_constant(builder, anchor->type, (ir_word)(ir_node_of(layout)->blanks * ir_cells_in(shape)));
    ir_inst *is_real = ir_binary(builder, IR_LE, blanks, anchor);
    is_real->proved = true;
    enter_if(builder, is_real);
  }
  ir_inst *value = ir_writes(access) ? ir_mapped(&self->copier, ir_written(access)) : NULL;
  ir_inst *inst = ir_access(builder, access->op, access->param, access->part, 1, &offset, value);
  inst->combine = access->combine;
  inst->text = access->text;
  inst->bits = scatter_bits(self, access);
  if (result) ir_set(builder, result, NULL, inst);
  ir_enter(builder, before);
  return result ? ir_get(builder, result, NULL) : inst;
}

/* A cell that may be out of range gives way to one in range, which is safe to look up. */
static point point_of(lowering *self, const ir_inst *inst, bool may_miss) {
  ir_builder *builder = &self->copier.builder;
  const ir_layout *layout = ir_sparse_layout(self->task, inst->param);
  point where = {0};
  for (int k = 0; k < layout->axes; k++) {
    ir_inst *index = ir_cast(builder, IR_I32, ir_mapped(&self->copier, inst->args[k]));
    index = emit_with(builder, IR_SUB, index, layout->axis[k].begin);
    if (may_miss && !index_in_range(&self->facts, inst, k))
      index = ir_cast(builder, IR_I32,
                      emit_with(builder, IR_MIN, ir_cast(builder, IR_U32, index), layout->axis[k].extent - 1));
    where.at[ir_tree_axis(layout, k)] = index;
    where.extent[ir_tree_axis(layout, k)] = layout->axis[k].extent;
  }
  return where;
}

static ir_inst *offset_in_block(lowering *self, const ir_layout *layout, ir_inst *position, const point *where) {
  ir_builder *builder = &self->copier.builder;
  int64_t shape[TW_MAX_AXES];
  ir_block_shape(layout, shape);
  ir_inst *offset = emit_index_cast(builder, offset_type(layout), position);
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    if (shape[axis] > 1)
      offset = emit_scaled(builder, offset, shape[axis], emit_remainder(builder, where->at[axis], shape[axis]));
  return offset;
}

/* No branch surrounds the look-up, so accesses to one cell, or to its neighbours, share what they can of it. */
static ir_inst *find_anywhere(lowering *self, const ir_inst *access) {
  tables own = tables_for(self, access->param);
  const ir_layout *layout = ir_sparse_layout(self->task, access->param);
  ir_inst *is_inside = emit_range_check(self, access);
  if (is_inside) {
    ir_block *before = enter_unless(own.builder, is_inside);
    emit_report(self, access);
    ir_enter(own.builder, before);
  }
  point where = point_of(self, access, is_inside);
  ir_inst *position = find_position(&own, ir_node_of(layout), &where);
  if (is_inside) position = ir_select(own.builder, is_inside, position, emit_i32(own.builder, 0));
  return offset_in_block(self, layout, position, &where);
}

static ir_inst *find_near_first(lowering *self, const ir_inst *access) {
  ir_builder *builder = &self->copier.builder;
  const ir_layout *layout = ir_sparse_layout(self->task, access->param);
  point where = point_of(self, access, false);
  ir_inst *is_near, *position = choose_neighbour(self, &where, &is_near);
  ir_inst *offset = ir_local(builder, offset_type(layout), 0, "offset");
  ir_set(builder, offset, NULL, offset_in_block(self, layout, position, &where));
  ir_block *before = enter_unless(builder, is_near);
  ir_set(builder, offset, NULL, find_anywhere(self, access));
  ir_enter(builder, before);
  return ir_get(builder, offset, NULL);
}

ir_inst *lower_sparse_value(lowering *self, const ir_inst *access) {
  ir_inst *offset = (is_likely_near(self, access) ? find_near_first : find_anywhere)(self, access);
  int64_t plane = access->part * ir_sparse_layout(self->task, access->param)->component_stride;
  return emit_guarded(self, access, emit_with(&self->copier.builder, IR_ADD, offset, plane), offset);
}

ir_inst *lower_cell(lowering *self, const ir_inst *inst) {
  const ir_layout *layout = ir_sparse_layout(self->task, inst->param);
  if (!layout) return inst->op == IR_ACTIVE ? ir_constant(&self->copier.builder, IR_BOOL, 1) : NULL;
  point where = point_of(self, inst, false);
  if (inst->op == IR_APPEND) return emit_append(self, inst, &where);
  if (inst->op == IR_ACTIVATE) emit_activation(self, inst, &where);
  if (inst->op == IR_DEACTIVATE) emit_call(self, inst, &where);
  if (inst->type == IR_VOID) return NULL;
  tables own = tables_for(self, inst->param);
  node_cell cell = find_cell(&own, ir_node_of(layout), &where);
  return inst->op == IR_ACTIVE ? emit_is_active(&own, &cell) : emit_length(&own, &cell);
}

void lower_upkeep(lowering *self, const ir_inst *inst) {
  tables own = tables_for(self, inst->param);
  const ir_node *node = ir_node_of(ir_sparse_layout(self->task, inst->param));
  if (inst->op == IR_COLLECT) {
    emit_collection(&own, node);
    return;
  }
  ir_block *before = own.builder->block;
  emit_list_building(&own, node);
  emit_site(self, (site){TW_OK, .param = -1}, 0, NULL);
  ir_enter(own.builder, before);
}
