/* What each arithmetic op means. */
#include "sfg/ir/evaluate.h"

#include <math.h>

static ir_word saturate(ir_type type, double value) {
  if (isnan(value)) return 0;
  double above = ldexp(1, 8 * ir_type_size(type) - ir_is_signed(type));
  if (value >= above) return ir_greatest(type);
  if (value <= (ir_is_signed(type) ? -above : 0)) return ir_least(type);
  return ir_is_signed(type) ? (ir_word)(int64_t)value : (ir_word)value;
}

static ir_word cast(ir_type to, ir_type from, ir_word word) {
  if (ir_is_float(from)) {
    double value = ir_to_double(from, word);
    if (to == IR_BOOL) return value != 0;
    return ir_is_float(to) ? ir_from_double(to, value) : saturate(to, value);
  }
  if (to == IR_BOOL) return word != 0;
  /* Straight to float: by way of double, a 64-bit integer would round twice. */
  if (to == IR_F32) return ir_from_double(to, ir_is_signed(from) ? (float)(int64_t)word : (float)word);
  if (to == IR_F64) return ir_from_double(to, ir_is_signed(from) ? (double)(int64_t)word : (double)word);
  return ir_wrap(to, word);
}

static uint64_t power(bool is_signed, uint64_t base, uint64_t exponent) {
  if (is_signed && (int64_t)exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) result *= base;
  return result;
}

static uint64_t floor_divide(bool is_signed, uint64_t a, uint64_t b) {
  if (!is_signed) return a / b;
  if (b == UINT64_MAX) return -a;
  int64_t remainder = (int64_t)a % (int64_t)b;
  return (uint64_t)((int64_t)a / (int64_t)b - (remainder != 0 && (remainder < 0) != ((int64_t)b < 0)));
}

static uint64_t on_integers(ir_op op, ir_type type, uint64_t a, uint64_t b) {
  bool is_signed = ir_is_signed(type), less = is_signed ? (int64_t)a < (int64_t)b : a < b;
  int width = 8 * ir_type_size(type), shift = (int)(b & (uint64_t)(width - 1));
  uint64_t own_bits = a & UINT64_MAX >> (64 - width);
  switch (op) {
  case IR_NEG: return -a;
  case IR_NOT: return ~a;
  case IR_ABS: return is_signed && (int64_t)a < 0 ? -a : a;
  case IR_POPCOUNT: return (uint64_t)__builtin_popcountll(own_bits);
  case IR_CLZ: return (uint64_t)(own_bits ? __builtin_clzll(own_bits) - (64 - width) : width);
  case IR_POW: return power(is_signed, a, b);
  case IR_ADD: return a + b;
  case IR_SUB: return a - b;
  case IR_MUL: return a * b;
  case IR_FLOORDIV: return b ? floor_divide(is_signed, a, b) : 0;
  case IR_MOD: return b ? a - floor_divide(is_signed, a, b) * b : 0;
  case IR_MIN: return less ? a : b;
  case IR_MAX: return less ? b : a;
  case IR_AND: return a & b;
  case IR_OR: return a | b;
  case IR_XOR: return a ^ b;
  case IR_SHL: return a << shift;
  case IR_SHR: return is_signed ? (uint64_t)((int64_t)a >> shift) : a >> shift;
  case IR_EQ: return a == b;
  case IR_NE: return a != b;
  case IR_LT: return less;
  default: return less || a == b;
  }
}

/* An f32 sum, product, quotient or root that is computed in double and rounded again is still correctly rounded. */
static double on_floats(ir_op op, bool narrow, double a, double b, double c) {
#define BY_TYPE(name) (narrow ? name##f((float)a) : name(a))
  switch (op) {
  case IR_SQRT: return sqrt(a);
  case IR_FLOOR: return floor(a);
  case IR_CEIL: return ceil(a);
  case IR_ROUND: return round(a);
  case IR_SIN: return BY_TYPE(sin);
  case IR_COS: return BY_TYPE(cos);
  case IR_TAN: return BY_TYPE(tan);
  case IR_ASIN: return BY_TYPE(asin);
  case IR_ACOS: return BY_TYPE(acos);
  case IR_ATAN: return BY_TYPE(atan);
  case IR_TANH: return BY_TYPE(tanh);
  case IR_EXP: return BY_TYPE(exp);
  case IR_LOG: return BY_TYPE(log);
  case IR_ATAN2: return narrow ? atan2f((float)a, (float)b) : atan2(a, b);
  case IR_POW: return narrow ? powf((float)a, (float)b) : pow(a, b);
  case IR_ADD: return a + b;
  case IR_SUB: return a - b;
  case IR_MUL: return a * b;
  case IR_DIV: return a / b;
  default: return narrow ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
  }
#undef BY_TYPE
}

ir_word ir_evaluate(ir_op op, ir_type result_type, ir_type operand_type, const ir_word *operands) {
  if (op == IR_CAST) return cast(result_type, operand_type, operands[0]);
  if (op == IR_BITCAST) return ir_wrap(result_type, operands[0]);
  if (op == IR_SELECT) return operands[0] ? operands[1] : operands[2];
  int count = ir_ops[op].operands;
  ir_word first = operands[0], second = count > 1 ? operands[1] : 0;
  if (!ir_is_float(operand_type)) return ir_wrap(result_type, on_integers(op, operand_type, first, second));

  double a = ir_to_double(operand_type, first), b = ir_to_double(operand_type, second);
  ir_word sign = ir_from_double(operand_type, -0.0);
  switch (op) {
  case IR_NEG: return first ^ sign;
  case IR_ABS: return first & ~sign;
  case IR_MIN: return b < a || isnan(a) ? second : first;
  case IR_MAX: return b > a || isnan(a) ? second : first;
  case IR_EQ: return a == b;
  case IR_NE: return a != b;
  case IR_LT: return a < b;
  case IR_LE: return a <= b;
  default: break;
  }
  double c = count > 2 ? ir_to_double(operand_type, operands[2]) : 0;
  return ir_from_double(result_type, on_floats(op, operand_type == IR_F32, a, b, c));
}
