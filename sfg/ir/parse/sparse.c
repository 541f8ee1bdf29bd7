/* The builtins that ask about a sparse field's structure, or change it. */
#include "sfg/ir/parse/translator.h"

static const binding *field_argument(translator *self, const expression *call, int number) {
  return scope_find_field(self, call->operands.items[number], call->token.name->name);
}

/* Takes indices from argument `*next` on, until it has `wanted`, and returns how many it has then. */
static int take_indices(translator *self, const expression *call, int *next, int wanted, ir_inst **indices) {
  int count = 0;
  while (*next < call->operands.count && count < wanted) {
    const expression *operand = call->operands.items[(*next)++];
    value index = value_index(self, operand->at, translate_expression(self, operand));
    for (int part = 0; part < component_count(index.type); part++, count++)
      if (count < TW_MAX_AXES) indices[count] = value_emit(self, index, part);
  }
  return count;
}

static _Noreturn void refuse_indices(const translator *self, const expression *call, const binding *field, int wanted) {
  if (wanted < 0) REFUSE(self, call->at, "%s has no axes, so it is no list", field->name->name);
  REFUSE(self, call->at, "%s has %s, so %s takes %s after it", field->name->name,
         source_counted(self->file, field->axes, "axis", "axes"), call->token.name->name,
         source_counted(self->file, wanted, "index", "indices"));
}

static ir_inst *emit_on_cell(translator *self, ir_op op, const binding *field, ir_inst *const *indices) {
  ir_type type = op == IR_ACTIVE ? IR_BOOL : op == IR_LENGTH || op == IR_APPEND ? IR_I32 : IR_VOID;
  ir_inst *inst = ir_emit(&self->builder, op, type, field->axes, indices);
  inst->param = field->param;
  return inst;
}

static void store_appended(translator *self, const expression *call, place to, value appended) {
  ir_builder *builder = &self->builder;
  int last = to.whole.axes - 1;
  ir_inst *fits = ir_binary(builder, IR_LT, to.indices[last], ir_bound(builder, IR_END, IR_I32, to.whole.param, last));
  ir_block *outer = ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &fits)->body);
  to.at = call->at;
  place_assign(self, &to, TOKEN_ASSIGN, appended);
  ir_enter(builder, outer);
}

value translate_cell_builtin(translator *self, const expression *call, int op) {
  const binding *field = field_argument(self, call, 0);
  place cell = {.whole = *field, .type = field->value.type};
  bool takes_list = op == IR_LENGTH || op == IR_APPEND;
  int next = 1, wanted = field->axes - takes_list, count = take_indices(self, call, &next, wanted, cell.indices);
  bool is_list = count == field->axes - 1 && (takes_list || op == IR_DEACTIVATE);
  if ((count != wanted && !is_list) || next + (op == IR_APPEND) < call->operands.count)
    refuse_indices(self, call, field, wanted);
  value appended = next < call->operands.count ? translate_expression(self, call->operands.items[next]) : (value){0};
  translator_locate(self, call->at);
  if (is_list) cell.indices[count] = ir_bound(&self->builder, IR_BEGIN, IR_I32, field->param, count);
  ir_inst *inst = emit_on_cell(self, (ir_op)op, field, cell.indices);
  inst->part = is_list;
  if (appended.parts) {
    cell.indices[count] = inst;
    store_appended(self, call, cell, appended);
  }
  return inst->type == IR_VOID ? (value){0} : value_of(self, call->at, inst);
}

value translate_deactivate_all(translator *self, const expression *call, int op) {
  const binding *field = field_argument(self, call, 0);
  ir_builder *builder = &self->builder;
  ir_block *outer = builder->block;
  ir_inst *bounds[2 * TW_MAX_AXES], *indices[TW_MAX_AXES];
  translator_locate(self, call->at);
  for (int k = 0; k < 2 * field->axes; k++)
    bounds[k] = ir_bound(builder, k % 2 ? IR_END : IR_BEGIN, IR_I32, field->param, k / 2);
  if (field->axes) {
    ir_inst *loop = ir_emit(builder, IR_PARALLEL, IR_VOID, 2 * field->axes, bounds);
    ir_loop_over(loop, field->param);
    ir_enter(builder, &loop->body);
    for (int axis = 0; axis < field->axes; axis++) indices[axis] = ir_index(builder, loop, axis);
  }
  emit_on_cell(self, (ir_op)op, field, indices);
  ir_enter(builder, outer);
  return (value){0};
}

static ir_inst *extent_of(ir_builder *builder, const binding *field, int axis) {
  ir_inst *extent = ir_binary(builder, IR_SUB, ir_bound(builder, IR_END, IR_I32, field->param, axis),
                              ir_bound(builder, IR_BEGIN, IR_I32, field->param, axis));
  return ir_with_constant(builder, IR_MAX, extent, 1);
}

static ir_inst *ratio(ir_builder *builder, ir_inst *a, ir_inst *b) {
  return ir_with_constant(builder, IR_MAX, ir_binary(builder, IR_FLOORDIV, a, b), 1);
}

value translate_rescale_index(translator *self, const expression *call, int unused) {
  (void)unused;
  const binding *from = field_argument(self, call, 0), *to = field_argument(self, call, 1);
  ir_inst *indices[TW_MAX_AXES];
  int next = 2, count = take_indices(self, call, &next, from->axes, indices);
  if (count != from->axes || next < call->operands.count) refuse_indices(self, call, from, from->axes);
  if (!to->axes || to->axes > from->axes)
    REFUSE(self, call->at, "%s needs at least one axis, and no more than %s has", to->name->name, from->name->name);
  ir_builder *builder = &self->builder;
  translator_locate(self, call->at);
  value result = value_create(self, call->at, (value_type){IR_I32, to->axes > 1 ? to->axes : 0});
  for (int axis = 0; axis < to->axes; axis++) {
    ir_inst *a = extent_of(builder, from, axis), *b = extent_of(builder, to, axis);
    ir_inst *index = ir_cast(builder, IR_I32, indices[axis]);
    index = ir_binary(builder, IR_SUB, index, ir_bound(builder, IR_BEGIN, IR_I32, from->param, axis));
    index = ir_binary(builder, IR_FLOORDIV, index, ratio(builder, a, b));
    index = ir_binary(builder, IR_MUL, index, ratio(builder, b, a));
    result.parts[axis].inst = ir_binary(builder, IR_ADD, index, ir_bound(builder, IR_BEGIN, IR_I32, to->param, axis));
  }
  return result;
}
