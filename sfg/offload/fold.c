/* Exact rules for one pure instruction. */
#include "sfg/ir/evaluate.h"
#include "sfg/offload/simplify.h"

static bool is_constant(const ir_inst *inst, ir_word bits) {
  return inst->op == IR_CONST && inst->bits == ir_wrap(inst->type, bits);
}

static ir_inst *become_constant(ir_inst *inst, ir_word bits) {
  *inst = (ir_inst){.op = IR_CONST, .type = inst->type, .bits = bits, .position = inst->position};
  return NULL;
}

/* Library functions stay, so that a value is the same whether or not forwarding made its operand a constant. */
static bool can_evaluate(const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++)
    if (inst->args[k]->op != IR_CONST) return false;
  if (ir_is_division(inst)) return inst->args[1]->bits != 0;
  return inst->arg_count && !(ir_has(inst, IR_LIBRARY) && ir_is_float(inst->type));
}

static bool commutes(ir_op op) {
  return op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_MIN || op == IR_MAX ||
         op == IR_EQ || op == IR_NE;
}

static ir_inst *fold_division(ir_inst *inst, interval a, bool *new_operand, ir_word *operand) {
  const ir_inst *divisor = inst->args[1];
  if (divisor->op != IR_CONST || (int64_t)divisor->bits <= 0) return NULL;
  if (inst->op == IR_MOD && a.low >= 0 && a.high < (int64_t)divisor->bits) return inst->args[0];
  if (divisor->bits & (divisor->bits - 1)) return NULL;
  /* Flooring makes these right for negative dividends too. */
  *new_operand = true;
  *operand = inst->op == IR_MOD ? divisor->bits - 1 : (ir_word)__builtin_ctzll(divisor->bits);
  inst->op = inst->op == IR_MOD ? IR_AND : IR_SHR;
  inst->proved = false;
  return NULL;
}

static ir_inst *fold_integers(const facts *facts, ir_inst *inst, bool *new_operand, ir_word *operand) {
  if (commutes(inst->op) && inst->args[0]->op == IR_CONST) {
    ir_inst *constant = inst->args[0];
    inst->args[0] = inst->args[1];
    inst->args[1] = constant;
  }
  ir_inst *a = inst->args[0], *b = inst->args[1];
  interval left = fact_of(facts, a)->range, right = fact_of(facts, b)->range;
  bool ordered = a->type != IR_U64 || (left.low >= 0 && right.low >= 0);
  switch (inst->op) {
  case IR_ADD:
  case IR_SUB:
  case IR_XOR:
  case IR_SHL:
  case IR_SHR: return is_constant(b, 0) ? a : NULL;
  case IR_MUL: return is_constant(b, 1) ? a : NULL;
  case IR_AND: return a == b || is_constant(b, UINT64_MAX) ? a : NULL;
  case IR_OR: return a == b || is_constant(b, 0) ? a : is_constant(b, UINT64_MAX) ? b : NULL;
  case IR_MIN: return !ordered ? NULL : left.high <= right.low ? a : right.high <= left.low ? b : NULL;
  case IR_MAX: return !ordered ? NULL : left.low >= right.high ? a : right.low >= left.high ? b : NULL;
  case IR_FLOORDIV:
  case IR_MOD: return fold_division(inst, left, new_operand, operand);
  default: return NULL;
  }
}

static linear exact_form(const facts *facts, const ir_inst *value) {
  const fact *known = fact_of(facts, value);
  return known->exact ? known->form : (linear){0, 1, {{value, 1}}};
}

/* Whether a comparison is `a < b` or `a <= b`, with something added to both sides. */
static bool is_order_of(const facts *facts, const ir_inst *test, const ir_inst *a, const ir_inst *b) {
  linear forms[] = {exact_form(facts, test->args[0]), exact_form(facts, test->args[1]), exact_form(facts, a),
                    exact_form(facts, b)};
  linear tested, wanted, rest;
  if (!linear_combine(&tested, &forms[0], -1, &forms[1]) || !linear_combine(&wanted, &forms[2], -1, &forms[3]) ||
      !linear_combine(&rest, &wanted, -1, &tested))
    return false;
  return !rest.count && (rest.constant == 0 || rest.constant == (test->op == IR_LT ? 1 : -1));
}

static ir_inst *fold_select(const facts *facts, ir_inst *inst) {
  const ir_inst *test = inst->args[0];
  ir_inst *a = inst->args[1], *b = inst->args[2];
  if (test->op == IR_CONST) return test->bits ? a : b;
  if (a == b) return a;
  /* Lowering has chosen its selects for the back end. */
  if (facts->function->lowered || (test->op != IR_LT && test->op != IR_LE)) return NULL;
  if (!ir_is_signed(inst->type) || !ir_is_signed(test->args[0]->type)) return NULL;
  bool is_min = is_order_of(facts, test, a, b);
  if (!is_min && !is_order_of(facts, test, b, a)) return NULL;
  inst->op = is_min ? IR_MIN : IR_MAX;
  inst->args++;
  inst->arg_count--;
  return NULL;
}

ir_inst *fold(const facts *facts, ir_inst *inst, bool *new_operand, ir_word *operand) {
  if (can_evaluate(inst)) {
    ir_word words[3];
    for (int k = 0; k < inst->arg_count; k++) words[k] = inst->args[k]->bits;
    return become_constant(inst, ir_evaluate(inst->op, inst->type, inst->args[0]->type, words));
  }
  if (inst->op == IR_SELECT) {
    ir_inst *same = fold_select(facts, inst);
    if (same) return same;
  }
  if ((inst->op == IR_NOT || inst->op == IR_NEG) && inst->args[0]->op == inst->op) return inst->args[0]->args[0];
  if (inst->arg_count == 2 && !ir_is_float(inst->args[0]->type))
    return fold_integers(facts, inst, new_operand, operand);
  return NULL;
}
