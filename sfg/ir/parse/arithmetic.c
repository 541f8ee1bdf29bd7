/* Operators and maths on values: exact on untyped numbers, folded on constants, and otherwise emitted. */
#include "sfg/ir/evaluate.h"
#include "sfg/ir/parse/translator.h"

enum { MAX_OPERANDS = 3, MAX_PRODUCT_EXPONENT = 16, EXACT_BITS = 126 };

/* ---- Untyped numbers ----
 * Integers stay within EXACT_BITS bits and a sign, so that a sum or a negation cannot overflow. */

static _Noreturn void refuse_size(const translator *self, source_place at) {
  REFUSE(self, at, "this integer is too large for any type; compute it with floats");
}

static exact_integer magnitude(exact_integer whole) { return whole < 0 ? -whole : whole; }

static exact_integer exact_product(const translator *self, source_place at, exact_integer a, exact_integer b) {
  if (a && magnitude(b) > ((exact_integer)1 << EXACT_BITS) / magnitude(a)) refuse_size(self, at);
  return a * b;
}

static exact_integer exact_power(const translator *self, source_place at, exact_integer base, exact_integer exponent) {
  if (magnitude(base) == 1 || !exponent) return exponent & 1 ? base : 1;
  if (!base || exponent < 0) return 0;
  exact_integer result = 1;
  for (; exponent; exponent--) result = exact_product(self, at, result, base);
  return result;
}

static exact_integer exact_quotient(const translator *self, source_place at, exact_integer a, exact_integer b) {
  if (!b) REFUSE(self, at, "this divides by zero");
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static exact_integer exact_result(const translator *self, source_place at, ir_op op, exact_integer a, exact_integer b) {
  if ((op == IR_SHL || op == IR_SHR) && b < 0) REFUSE(self, at, "this shifts by a negative count");
  switch (op) {
  case IR_NEG: return -a;
  case IR_NOT: return ~a;
  case IR_ABS: return magnitude(a);
  case IR_POW: return exact_power(self, at, a, b);
  case IR_ADD: return a + b;
  case IR_SUB: return a - b;
  case IR_MUL: return exact_product(self, at, a, b);
  case IR_FLOORDIV: return exact_quotient(self, at, a, b);
  case IR_MOD: return a - b * exact_quotient(self, at, a, b);
  case IR_MIN: return a < b ? a : b;
  case IR_MAX: return a > b ? a : b;
  case IR_AND: return a & b;
  case IR_OR: return a | b;
  case IR_XOR: return a ^ b;
  case IR_SHL: return exact_product(self, at, a, exact_power(self, at, 2, b));
  case IR_SHR: return a >> (b > EXACT_BITS ? EXACT_BITS : b);
  case IR_EQ: return a == b;
  case IR_NE: return a != b;
  case IR_LT: return a < b;
  default: return a <= b;
  }
}

static scalar fold_untyped(const translator *self, source_place at, ir_op op, bool as_floats, const scalar *parts) {
  bool compares = ir_ops[op].flags & IR_COMPARES;
  if (as_floats) {
    ir_word words[MAX_OPERANDS];
    for (int k = 0; k < MAX_OPERANDS; k++)
      words[k] = ir_from_double(IR_F64, parts[k].kind == SCALAR_REAL ? parts[k].real : (double)parts[k].whole);
    ir_word bits = ir_evaluate(op, compares ? IR_BOOL : IR_F64, IR_F64, words);
    return compares ? (scalar){SCALAR_CONSTANT, .bits = bits}
                    : (scalar){SCALAR_REAL, .real = ir_to_double(IR_F64, bits)};
  }
  exact_integer whole = self->untaken_depth ? 0 : exact_result(self, at, op, parts[0].whole, parts[1].whole);
  if (magnitude(whole) >> EXACT_BITS) refuse_size(self, at);
  return compares ? (scalar){SCALAR_CONSTANT, .bits = (ir_word)whole} : (scalar){SCALAR_WHOLE, .whole = whole};
}

/* ---- Any values ---- */

static scalar compute(translator *self, source_place at, ir_op op, ir_type result_type, int count,
                      const value *operands, int component) {
  ir_word words[MAX_OPERANDS] = {0};
  bool folds = true;
  for (int k = 0; k < count && folds; k++) {
    folds = value_part(operands[k], component).kind == SCALAR_CONSTANT;
    words[k] = value_part(operands[k], component).bits;
  }
  if (op == IR_FLOORDIV || op == IR_MOD) {
    bool faults = folds && !words[1] && !self->untaken_depth;
    if (faults && self->wants_constant) REFUSE(self, at, "this divides by zero");
    folds &= !faults;
    if (!folds) translator_locate(self, at);
  }
  if (folds) return (scalar){SCALAR_CONSTANT, .bits = ir_evaluate(op, result_type, operands[0].type.scalar, words)};
  ir_inst *args[MAX_OPERANDS];
  for (int k = 0; k < count; k++) args[k] = value_emit(self, operands[k], component);
  return (scalar){SCALAR_COMPUTED, .inst = ir_emit(&self->builder, op, result_type, count, args)};
}

static void require_operand(const translator *self, source_place at, ir_op op, const char *user, value common) {
  ir_type type = common.type.scalar;
  unsigned flags = ir_ops[op].flags;
  if (flags & (ir_is_integer(type) ? IR_ON_INTEGERS : ir_is_float(type) ? IR_ON_FLOATS : IR_ON_BOOLS)) return;
  const char *wanted = !(flags & IR_ON_FLOATS) ? "integers" : flags & IR_ON_INTEGERS ? "numbers" : "floats";
  const char *advice = op == IR_DIV && type != IR_BOOL ? "write `//`, or convert with f32(...)"
                       : op == IR_XOR                  ? "a power is written `**`"
                       : flags & IR_ON_INTEGERS        ? "convert with i32(...)"
                                                       : "convert with f32(...)";
  REFUSE(self, at, "`%s` takes %s, not %s; %s", user, wanted, value_description(self, common), advice);
}

value arithmetic_apply(translator *self, source_place at, ir_op op, const char *user, int count,
                       const value *operands) {
  bool compares = ir_ops[op].flags & IR_COMPARES;
  value common = value_common(self, at, user, count, operands), typed[MAX_OPERANDS] = {0};
  if (common.is_untyped && !(ir_ops[op].flags & IR_ON_INTEGERS)) common.type.scalar = IR_F32;
  require_operand(self, at, op, user, common);

  /* Counting bits needs a width, and a choice needs instructions. */
  bool is_exact = common.is_untyped && op != IR_POPCOUNT && op != IR_CLZ;
  for (int k = 0; k < count; k++) is_exact = is_exact && value_is_constant(operands[k]);
  for (int k = 0; k < count && !is_exact; k++) typed[k] = value_adopt(self, at, operands[k], common.type.scalar);

  value result = value_create(self, at, (value_type){compares ? IR_BOOL : common.type.scalar, common.type.length});
  result.is_untyped = is_exact && !compares;
  for (int component = 0; component < component_count(result.type); component++) {
    scalar parts[MAX_OPERANDS] = {0};
    for (int k = 0; k < count; k++) parts[k] = value_part(operands[k], component);
    result.parts[component] = is_exact ? fold_untyped(self, at, op, ir_is_float(common.type.scalar), parts)
                                       : compute(self, at, op, result.type.scalar, count, typed, component);
  }
  return result;
}

value arithmetic_pair(translator *self, source_place at, ir_op op, const char *user, value a, value b) {
  return arithmetic_apply(self, at, op, user, 2, (value[]){a, b});
}

/* ---- Operators ---- */

/* The exponent, if it is a constant that products stand for; or else -1. */
static int small_exponent(value exponent) {
  if (exponent.type.length || exponent.parts[0].kind != SCALAR_CONSTANT) return -1;
  ir_type type = exponent.type.scalar;
  ir_word bits = exponent.parts[0].bits;
  double number = ir_is_float(type) ? ir_to_double(type, bits) : (double)bits;
  return number >= 0 && number <= MAX_PRODUCT_EXPONENT && number == (int)number ? (int)number : -1;
}

static value power(translator *self, source_place at, value base, value exponent) {
  value common = value_common(self, at, "**", 2, (value[]){base, exponent});
  require_operand(self, at, IR_POW, "**", common);
  if (!common.is_untyped) {
    base = value_adopt(self, at, base, common.type.scalar);
    exponent = value_adopt(self, at, exponent, common.type.scalar);
  }
  int times = small_exponent(exponent);
  if (times < 0) return arithmetic_pair(self, at, IR_POW, "**", base, exponent);
  if (!times)
    return value_convert(self, at, value_untyped(self, at, (scalar){SCALAR_WHOLE, .whole = 1}), base.type, "`**`");
  value result = base;
  for (int bit = 30 - __builtin_clz((unsigned)times); bit >= 0; bit--) {
    result = arithmetic_pair(self, at, IR_MUL, "**", result, result);
    if (times >> bit & 1) result = arithmetic_pair(self, at, IR_MUL, "**", result, base);
  }
  return result;
}

static value divide_down(translator *self, source_place at, ir_op op, const char *user, value a, value b) {
  if (!ir_is_float(value_common(self, at, user, 2, (value[]){a, b}).type.scalar))
    return arithmetic_pair(self, at, op, user, a, b);
  value quotient = arithmetic_pair(self, at, IR_DIV, user, a, b);
  quotient = arithmetic_apply(self, at, IR_FLOOR, user, 1, &quotient);
  if (op == IR_FLOORDIV) return quotient;
  return arithmetic_pair(self, at, IR_SUB, user, a, arithmetic_pair(self, at, IR_MUL, user, b, quotient));
}

static value shift(translator *self, source_place at, ir_op op, const char *user, value a, value count) {
  require_operand(self, at, op, user, a);
  require_operand(self, at, op, user, count);
  return arithmetic_pair(self, at, op, user, a, a.is_untyped ? count : value_cast(self, at, count, a.type.scalar));
}

value arithmetic_operator(translator *self, source_place at, token_kind operation, value a, value b) {
  static const ir_op plain[TOKEN_KIND_COUNT] = {
      [TOKEN_PLUS] = IR_ADD,      [TOKEN_MINUS] = IR_SUB, [TOKEN_STAR] = IR_MUL,  [TOKEN_SLASH] = IR_DIV,
      [TOKEN_AMPERSAND] = IR_AND, [TOKEN_BAR] = IR_OR,    [TOKEN_CARET] = IR_XOR, [TOKEN_EQUAL] = IR_EQ,
      [TOKEN_UNEQUAL] = IR_NE,    [TOKEN_LESS] = IR_LT,   [TOKEN_AT_MOST] = IR_LE};
  const char *user = token_spelling(operation);
  switch (operation) {
  case TOKEN_POWER: return power(self, at, a, b);
  case TOKEN_SLASHES: return divide_down(self, at, IR_FLOORDIV, user, a, b);
  case TOKEN_PERCENT: return divide_down(self, at, IR_MOD, user, a, b);
  case TOKEN_SHIFT_LEFT: return shift(self, at, IR_SHL, user, a, b);
  case TOKEN_SHIFT_RIGHT: return shift(self, at, IR_SHR, user, a, b);
  case TOKEN_GREATER: return arithmetic_pair(self, at, IR_LT, user, b, a);
  case TOKEN_AT_LEAST: return arithmetic_pair(self, at, IR_LE, user, b, a);
  default: return arithmetic_pair(self, at, plain[operation], user, a, b);
  }
}

/* ---- Selection ---- */

static bool is_truth(value side, bool truth) {
  return side.type.scalar == IR_BOOL && side.parts[0].kind == SCALAR_CONSTANT && side.parts[0].bits == truth;
}

static scalar select_scalar(translator *self, scalar condition, value a, value b) {
  if (condition.kind == SCALAR_CONSTANT) return condition.bits ? a.parts[0] : b.parts[0];
  if (a.is_untyped) {
    choice made = {condition.inst, {a.parts[0], b.parts[0]}};
    return (scalar){SCALAR_CHOICE, .choice = COPY_ARRAY(self->scratch, choice, &made, 1)};
  }
  ir_inst *chosen;
  if (is_truth(b, false)) {
    chosen = ir_binary(&self->builder, IR_AND, condition.inst, value_emit(self, a, 0));
  } else if (is_truth(a, true)) {
    chosen = ir_binary(&self->builder, IR_OR, condition.inst, value_emit(self, b, 0));
  } else {
    ir_inst *first = value_emit(self, a, 0);
    chosen = ir_select(&self->builder, condition.inst, first, value_emit(self, b, 0));
  }
  return (scalar){SCALAR_COMPUTED, .inst = chosen};
}

value arithmetic_select(translator *self, source_place at, const char *user, value condition, value a, value b) {
  value common = value_common(self, at, user, 2, (value[]){a, b});
  if (condition.type.length && common.type.length && condition.type.length != common.type.length)
    REFUSE(self, at, "`%s` has vectors of %d and %d components", user, condition.type.length, common.type.length);
  if (condition.type.length) common.type.length = condition.type.length;
  if (!common.is_untyped) {
    a = value_adopt(self, at, a, common.type.scalar);
    b = value_adopt(self, at, b, common.type.scalar);
  }
  value result = value_create(self, at, common.type);
  result.is_untyped = common.is_untyped;
  for (int k = 0; k < component_count(result.type); k++)
    result.parts[k] = select_scalar(self, value_part(condition, k), value_component(a, k), value_component(b, k));
  return result;
}
