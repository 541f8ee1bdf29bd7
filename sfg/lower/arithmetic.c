/* The language's defined arithmetic, in terms of operations that are defined on every device. */
#include "sfg/lower/lowering.h"

#include <math.h>

static ir_inst *divide_unsigned(ir_builder *builder, ir_inst *a, ir_inst *b) {
  ir_type type = unsigned_type(a->type);
  ir_inst *quotient = ir_binary(builder, IR_FLOORDIV, ir_cast(builder, type, a), ir_cast(builder, type, b));
  quotient->proved = true;
  return ir_cast(builder, a->type, quotient);
}

/* For a negative a, a // b is ~(~a / b). */
static ir_inst *divide_by_positive(ir_builder *builder, ir_inst *a, ir_inst *b) {
  ir_inst *sign = ir_with_constant(builder, IR_SHR, a, 8 * (ir_word)ir_type_size(a->type) - 1);
  return ir_binary(builder, IR_XOR, divide_unsigned(builder, ir_binary(builder, IR_XOR, a, sign), b), sign);
}

ir_inst *emit_floor_quotient(ir_builder *builder, ir_inst *a, int64_t positive) {
  return positive == 1 ? a : divide_by_positive(builder, a, ir_constant(builder, a->type, (ir_word)positive));
}

static ir_inst *divide_signed(ir_builder *builder, ir_inst *a, ir_inst *b) {
  ir_inst *top = ir_unary(builder, IR_ABS, a), *bottom = ir_unary(builder, IR_ABS, b);
  ir_inst *quotient = divide_unsigned(builder, top, bottom);
  ir_inst *is_exact = ir_binary(builder, IR_EQ, ir_binary(builder, IR_MUL, quotient, bottom), top);
  ir_inst *below =
      ir_select(builder, is_exact, ir_unary(builder, IR_NEG, quotient), ir_unary(builder, IR_NOT, quotient));
  return ir_select(builder, ir_with_constant(builder, IR_LT, ir_binary(builder, IR_XOR, a, b), 0), below, quotient);
}

static ir_inst *lower_division(lowering *self, const ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *a = ir_mapped(&self->copier, inst->args[0]), *b = ir_mapped(&self->copier, inst->args[1]), *is_sound = NULL;
  if (!cannot_fault(&self->facts, inst)) {
    is_sound = ir_with_constant(builder, IR_NE, b, 0);
    is_sound->proved = true;
    ir_block *before = ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &is_sound)->other);
    emit_report(self, inst);
    ir_enter(builder, before);
    b = ir_select(builder, is_sound, b, ir_constant(builder, b->type, 1));
  }
  interval top = fact_of(&self->facts, inst->args[0])->range, bottom = fact_of(&self->facts, inst->args[1])->range;
  ir_inst *result = !ir_is_signed(a->type) || (top.low >= 0 && bottom.low >= 0) ? divide_unsigned(builder, a, b)
                    : bottom.low >= 0                                           ? divide_by_positive(builder, a, b)
                                                                                : divide_signed(builder, a, b);
  if (inst->op == IR_MOD) result = ir_binary(builder, IR_SUB, a, ir_binary(builder, IR_MUL, result, b));
  return is_sound ? ir_select(builder, is_sound, result, ir_constant(builder, a->type, 0)) : result;
}

static ir_inst *saturate(ir_builder *builder, ir_type type, ir_inst *value) {
  double above = ldexp(1, 8 * ir_type_size(type) - ir_is_signed(type));
  ir_inst *high = ir_constant(builder, value->type, ir_from_double(value->type, above));
  ir_inst *low = ir_constant(builder, value->type, ir_from_double(value->type, ir_is_signed(type) ? -above : 0));
  ir_inst *fits =
      ir_binary(builder, IR_AND, ir_binary(builder, IR_LT, low, value), ir_binary(builder, IR_LT, value, high));
  ir_inst *result = ir_cast(builder, type, ir_select(builder, fits, value, ir_constant(builder, value->type, 0)));
  result =
      ir_select(builder, ir_binary(builder, IR_LE, value, low), ir_constant(builder, type, ir_least(type)), result);
  return ir_select(builder, ir_binary(builder, IR_LE, high, value), ir_constant(builder, type, ir_greatest(type)),
                   result);
}

ir_inst *lower_arithmetic(lowering *self, const ir_inst *inst) {
  ir_copier *copier = &self->copier;
  ir_builder *builder = &copier->builder;
  if (ir_is_division(inst)) return lower_division(self, inst);
  if (inst->op == IR_CAST && ir_is_float(inst->args[0]->type) && ir_is_integer(inst->type))
    return saturate(builder, inst->type, ir_mapped(copier, inst->args[0]));
  if (inst->op != IR_SHL && inst->op != IR_SHR) return ir_copy(copier, inst);
  ir_word mask = 8 * (ir_word)ir_type_size(inst->type) - 1;
  return ir_binary(builder, inst->op, ir_mapped(copier, inst->args[0]),
                   ir_with_constant(builder, IR_AND, ir_mapped(copier, inst->args[1]), mask));
}
