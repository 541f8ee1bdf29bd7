/* Making instructions, and making a function as a changed copy of another. */
#include "sfg/ir/build.h"

ir_builder ir_start_function(arena *arena, const char *name, const ir_position *position) {
  ir_function *function = NEW(arena, ir_function);
  function->name = name;
  function->position = position;
  return (ir_builder){arena, function, &function->body, position};
}

ir_inst *ir_emit(ir_builder *builder, ir_op op, ir_type type, int arg_count, ir_inst *const *args) {
  ir_inst *inst = NEW(builder->arena, ir_inst);
  inst->op = op;
  inst->type = type;
  inst->id = builder->function->id_count++;
  inst->arg_count = arg_count;
  if (arg_count) inst->args = COPY_ARRAY(builder->arena, ir_inst *, args, arg_count);
  inst->position = builder->position;
  PUSH(builder->arena, *builder->block, inst);
  return inst;
}

ir_inst *ir_constant(ir_builder *builder, ir_type type, ir_word bits) {
  ir_inst *inst = ir_emit(builder, IR_CONST, type, 0, NULL);
  inst->bits = ir_wrap(type, bits);
  return inst;
}

ir_inst *ir_unary(ir_builder *builder, ir_op op, ir_inst *a) { return ir_emit(builder, op, a->type, 1, &a); }

ir_inst *ir_binary(ir_builder *builder, ir_op op, ir_inst *a, ir_inst *b) {
  return ir_emit(builder, op, ir_ops[op].flags & IR_COMPARES ? IR_BOOL : a->type, 2, (ir_inst *[]){a, b});
}

ir_inst *ir_with_constant(ir_builder *builder, ir_op op, ir_inst *a, ir_word bits) {
  return ir_binary(builder, op, a, ir_constant(builder, a->type, bits));
}

ir_inst *ir_select(ir_builder *builder, ir_inst *condition, ir_inst *a, ir_inst *b) {
  return ir_emit(builder, IR_SELECT, a->type, 3, (ir_inst *[]){condition, a, b});
}

ir_inst *ir_cast(ir_builder *builder, ir_type type, ir_inst *a) {
  return a->type == type ? a : ir_emit(builder, IR_CAST, type, 1, &a);
}

ir_inst *ir_bound(ir_builder *builder, ir_op begin_or_end, ir_type type, int param, int axis) {
  ir_inst *inst = ir_emit(builder, begin_or_end, type, 0, NULL);
  inst->param = param;
  inst->part = axis;
  return inst;
}

ir_inst *ir_index(ir_builder *builder, ir_inst *loop, int axis) {
  ir_inst *inst = ir_emit(builder, IR_INDEX, loop->args[2 * axis]->type, 0, NULL);
  inst->target = loop;
  inst->part = axis;
  return inst;
}

ir_inst *ir_block_counter(ir_builder *builder, ir_op op, ir_inst *loop, int axis) {
  ir_inst *inst = ir_index(builder, loop, axis);
  inst->op = op;
  if (op == IR_GROUP) return inst;
  inst->type = IR_I32;
  inst->param = 1;
  inst->bits = (ir_word)ir_threads_on(loop, axis);
  return inst;
}

ir_inst *ir_local(ir_builder *builder, ir_type type, int length, const char *name) {
  ir_inst *inst = ir_emit(builder, IR_LOCAL, type, 0, NULL);
  inst->part = length;
  inst->text = name;
  return inst;
}

ir_inst *ir_get(ir_builder *builder, ir_inst *local, ir_inst *index) {
  ir_inst *inst = ir_emit(builder, IR_GET, local->type, index != NULL, &index);
  inst->target = local;
  return inst;
}

ir_inst *ir_set(ir_builder *builder, ir_inst *local, ir_inst *index, ir_inst *value) {
  ir_inst *inst = ir_emit(builder, IR_SET, IR_VOID, index ? 2 : 1, (ir_inst *[]){index ? index : value, value});
  inst->target = local;
  return inst;
}

ir_inst *ir_access(ir_builder *builder, ir_op op, int param, int component, int index_count, ir_inst *const *indices,
                   ir_inst *value) {
  ir_inst *args[TW_MAX_AXES + 1];
  for (int axis = 0; axis < index_count; axis++) args[axis] = indices[axis];
  args[index_count] = value;
  ir_type type = op == IR_STORE ? IR_VOID : builder->function->params.items[param].type;
  ir_inst *inst = ir_emit(builder, op, type, index_count + (value != NULL), args);
  inst->param = param;
  inst->part = component;
  return inst;
}

ir_copier ir_start_copy(arena *arena, const ir_function *source, ir_inst *(*rewrite)(ir_copier *, const ir_inst *)) {
  ir_builder builder = ir_start_function(arena, source->name, source->position);
  ir_function *copy = builder.function;
  copy->params.items = COPY_ARRAY(arena, ir_param, source->params.items, source->params.count);
  copy->params.count = copy->params.capacity = source->params.count;
  copy->result_type = source->result_type;
  copy->result_count = source->result_count;
  copy->lowered = source->lowered;
  return (ir_copier){builder, NEW_ARRAY(arena, ir_inst *, source->id_count), NULL, rewrite};
}

ir_inst *ir_copy_header(ir_copier *copier, const ir_inst *inst) {
  ir_inst *copy = ir_emit(&copier->builder, inst->op, inst->type, inst->arg_count, inst->args);
  for (int k = 0; k < inst->arg_count; k++) copy->args[k] = ir_mapped(copier, inst->args[k]);
  copy->bits = inst->bits;
  copy->param = copier->param_map && ir_names_param(inst) ? copier->param_map[inst->param] : inst->param;
  copy->part = inst->part;
  copy->combine = inst->combine;
  copy->proved = inst->proved;
  copy->target = inst->target ? ir_mapped(copier, inst->target) : NULL;
  copy->text = inst->text;
  copy->position = inst->position;
  copier->map[inst->id] = copy;
  return copy;
}

ir_inst *ir_copy(ir_copier *copier, const ir_inst *inst) {
  ir_inst *copy = ir_copy_header(copier, inst);
  if (ir_has(inst, IR_NESTS)) {
    ir_rewrite_into(copier, &inst->body, &copy->body);
    ir_rewrite_into(copier, &inst->other, &copy->other);
  }
  return copy;
}

void ir_rewrite(ir_copier *copier, const ir_inst *inst) {
  copier->builder.position = inst->position;
  ir_inst *result = copier->rewrite ? copier->rewrite(copier, inst) : ir_copy(copier, inst);
  copier->map[inst->id] = result;
}

void ir_rewrite_block(ir_copier *copier, const ir_block *block) {
  EACH (inst, *block) ir_rewrite(copier, *inst);
}

void ir_rewrite_into(ir_copier *copier, const ir_block *block, ir_block *into) {
  ir_block *before = ir_enter(&copier->builder, into);
  ir_rewrite_block(copier, block);
  ir_enter(&copier->builder, before);
}
