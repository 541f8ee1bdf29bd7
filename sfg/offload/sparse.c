/* What offloading does for sparse fields. */
#include "sfg/offload/sparse.h"

#include "sfg/offload/facts.h"

/* ---- Specialising ---- */

static _Noreturn void refuse_use(const ir_copier *copier, const ir_inst *inst, const char *problem) {
  ir_refuse(copier->builder.arena, TW_ERROR_ARGUMENT, inst->position, "%s %s",
            copier->builder.function->params.items[inst->param].name, problem);
}

static bool is_list(const ir_layout *layout) {
  if (!layout) return false;
  const ir_node *node = ir_node_of(layout);
  return node->axis >= 0 && node->axis == ir_tree_axis(layout, layout->axes - 1) &&
         node->size[node->axis] == layout->axis[layout->axes - 1].extent;
}

static ir_inst *emit_on_same_cell(ir_copier *copier, const ir_inst *access, ir_op op, ir_type type) {
  ir_inst like = *access;
  like.op = op;
  like.type = type;
  like.arg_count = ir_index_count(access);
  like.part = 0;
  return ir_copy_header(copier, &like);
}

ir_inst *specialise_structure(ir_copier *copier, const ir_inst *inst) {
  if (!ir_names_cell(inst) && !ir_is_loop_over_field(inst)) return ir_copy(copier, inst);
  const ir_layout *layout = ir_sparse_layout(copier->builder.function, inst->param);
  if (ir_is_loop_over_field(inst)) {
    if (layout && inst->op == IR_FOR)
      refuse_use(copier, inst,
                 "is sparse, so a loop over it must be parallel, and outside any other loop or branch; here, loop over "
                 "a range and ask is_active");
    if (layout && ir_is_in_blocks(inst))
      refuse_use(copier, inst, "is sparse, so a loop over it cannot be in blocks; loop over a range and ask is_active");
    ir_inst *loop = ir_copy(copier, inst);
    if (!layout) loop->part = loop->param = 0;
    return loop;
  }
  if (inst->op == IR_DEACTIVATE && !layout) refuse_use(copier, inst, "is dense, so it cannot be deactivated");
  if (!ir_is_field_access(inst) && inst->part && !is_list(layout))
    refuse_use(copier, inst, "is no list: its last axis must belong to a dynamic node alone, its lowest sparse one");
  if (!layout || !ir_is_field_access(inst)) return ir_copy(copier, inst);
  if (layout->is_node && ir_writes(inst))
    refuse_use(copier, inst, "is a node, with no values; activate or deactivate it");
  if (layout->is_node)
    return ir_cast(&copier->builder, inst->type, emit_on_same_cell(copier, inst, IR_ACTIVE, IR_BOOL));
  if (ir_writes(inst)) emit_on_same_cell(copier, inst, IR_ACTIVATE, IR_VOID);
  return ir_copy(copier, inst);
}

/* ---- Cells that the loop visits ---- */

bool has_op_on_tree(arena *arena, const ir_function *function, ir_op op, int param) {
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all)
    if ((*inst)->op == op && in_one_tree(function, (*inst)->param, param)) return true;
  return false;
}

/* A list's cell may be active and have no chunk yet, so it is never taken as ready for a write. */
static bool is_visited(const facts *facts, const ir_inst *loop, const ir_inst *inst) {
  const ir_function *task = facts->function;
  if (!in_one_tree(task, inst->param, loop->param)) return false;
  const ir_layout *own = ir_sparse_layout(task, inst->param), *visited = ir_sparse_layout(task, loop->param);
  if (!ir_same_indices(own, visited) || !ir_is_under(own->structure, visited->node, own->node)) return false;
  if (ir_node_of(own)->kind == IR_SNODE_DYNAMIC) return false;
  for (int axis = 0; axis < own->axes; axis++) {
    const fact *index = fact_of(facts, inst->args[axis]);
    bool follows =
        index->exact && index->form.count == 1 && !index->form.constant && linear_factor(&index->form, loop, axis) == 1;
    bool is_only = own->axis[axis].extent == 1 && is_point(index->range) && index->range.low == own->axis[axis].begin;
    if (!follows && !is_only) return false;
  }
  return true;
}

static void demote_in(const facts *facts, const ir_inst *loop, ir_block *block) {
  int kept = 0;
  EACH (each, *block) {
    ir_inst *inst = *each;
    demote_in(facts, loop, &inst->body);
    demote_in(facts, loop, &inst->other);
    bool is_ready =
        (inst->op == IR_ACTIVATE || (ir_is_field_access(inst) && ir_writes(inst))) && is_visited(facts, loop, inst);
    if (is_ready) inst->bits = IR_VISITED;
    if (!is_ready || inst->op != IR_ACTIVATE) block->items[kept++] = inst;
  }
  block->count = kept;
}

void demote_visited(arena *arena, ir_function *task) {
  ir_inst *loop = ir_task_loop(task);
  if (!loop || !ir_is_loop_over_field(loop) || has_op_on_tree(arena, task, IR_DEACTIVATE, loop->param)) return;
  facts facts = facts_of(arena, task, NULL);
  demote_in(&facts, loop, &loop->body);
}

/* ---- Upkeep ---- */

ir_function *list_task_for(arena *arena, const ir_function *task) {
  const ir_inst *loop = ir_task_loop(task);
  if (!loop || !ir_is_loop_over_field(loop)) return NULL;
  ir_builder builder = ir_start_copy(arena, task, NULL).builder;
  builder.position = loop->position;
  ir_emit(&builder, IR_LIST, IR_VOID, 0, NULL)->param = loop->param;
  return builder.function;
}

ir_function *collection_task_for(arena *arena, const ir_function *task) {
  ir_builder builder = ir_start_copy(arena, task, NULL).builder;
  ir_block all = ir_flatten(arena, &task->body);
  EACH (each, all) {
    if ((*each)->op != IR_DEACTIVATE) continue;
    const ir_layout *layout = ir_sparse_layout(task, (*each)->param);
    bool is_needed = false;
    for (int64_t node = layout->node; node < layout->structure->node_count; node++)
      is_needed |= ir_has_pool(&layout->structure->nodes[node]) && ir_is_under(layout->structure, node, layout->node);
    EACH (earlier, builder.function->body)
      is_needed &= !in_one_tree(task, (*earlier)->param, (*each)->param) ||
                   !ir_is_under(layout->structure, layout->node, ir_sparse_layout(task, (*earlier)->param)->node);
    builder.position = (*each)->position;
    if (is_needed) ir_emit(&builder, IR_COLLECT, IR_VOID, 0, NULL)->param = (*each)->param;
  }
  return builder.function->body.count ? builder.function : NULL;
}
