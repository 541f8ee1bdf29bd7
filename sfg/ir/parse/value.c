/* Values, and the ways in which they get or change a type. */
#include "sfg/ir/evaluate.h"
#include "sfg/ir/parse/translator.h"

#include <inttypes.h>
#include <math.h>

value value_create(translator *self, source_place at, value_type type) {
  translator_spend(self, at, component_count(type));
  return (value){type, false, NEW_ARRAY(self->scratch, scalar, component_count(type))};
}

static value single(translator *self, source_place at, ir_type type, scalar part) {
  value result = value_create(self, at, (value_type){type, 0});
  result.parts[0] = part;
  return result;
}

value value_of(translator *self, source_place at, ir_inst *inst) {
  return single(self, at, inst->type, (scalar){SCALAR_COMPUTED, .inst = inst});
}

value value_constant(translator *self, source_place at, ir_type type, ir_word bits) {
  return single(self, at, type, (scalar){SCALAR_CONSTANT, .bits = bits});
}

value value_untyped(translator *self, source_place at, scalar number) {
  value result = single(self, at, number.kind == SCALAR_REAL ? IR_F32 : IR_I32, number);
  result.is_untyped = true;
  return result;
}

value value_component(value whole, int component) {
  return (value){{whole.type.scalar, 0}, whole.is_untyped, whole.parts + (whole.type.length ? component : 0)};
}

bool value_is_constant(value whole) {
  for (int k = 0; k < component_count(whole.type); k++)
    if (whole.parts[k].kind == SCALAR_COMPUTED || whole.parts[k].kind == SCALAR_CHOICE) return false;
  return true;
}

static ir_inst *emit_scalar(translator *self, scalar part, ir_type type) {
  return part.kind == SCALAR_COMPUTED ? part.inst : ir_constant(&self->builder, type, part.bits);
}

ir_inst *value_emit(translator *self, value whole, int component) {
  return emit_scalar(self, value_part(whole, component), whole.type.scalar);
}

const char *value_description(const translator *self, value described) {
  if (!described.is_untyped) return value_type_spelling(self->file, described.type);
  bool is_float = ir_is_float(described.type.scalar);
  if (!described.type.length) return is_float ? "a float" : "an integer";
  return arena_printf(self->scratch, "a vector of %d %s", described.type.length, is_float ? "floats" : "integers");
}

/* ---- Giving a type to what has none ---- */

static exact_integer integer_of(ir_type type, ir_word bits) {
  return ir_is_signed(type) ? (exact_integer)(int64_t)bits : (exact_integer)bits;
}

static bool fits(exact_integer whole, ir_type type) {
  return integer_of(type, ir_wrap(type, (uint64_t)whole)) == whole;
}

static const char *spell_integer(const translator *self, exact_integer whole) {
  if (fits(whole, IR_I64)) return arena_printf(self->scratch, "%" PRId64, (int64_t)whole);
  return fits(whole, IR_U64) ? arena_printf(self->scratch, "%" PRIu64, (uint64_t)whole) : "this integer";
}

static ir_word cast_number(scalar number, ir_type type) {
  if (number.kind == SCALAR_REAL)
    return ir_evaluate(IR_CAST, type, IR_F64, (ir_word[]){ir_from_double(IR_F64, number.real)});
  if (type == IR_BOOL) return number.whole != 0;
  if (ir_is_integer(type)) return ir_wrap(type, (uint64_t)number.whole);
  return ir_from_double(type, type == IR_F32 ? (float)number.whole : (double)number.whole);
}

static void require_fit(const translator *self, source_place at, scalar number, ir_type type) {
  if (number.kind == SCALAR_WHOLE && ir_is_integer(type) && !fits(number.whole, type))
    REFUSE(self, at, "%s does not fit in %s", spell_integer(self, number.whole), ir_type_name(type));
  if (number.kind == SCALAR_REAL && isfinite(number.real) && isinf(ir_to_double(type, cast_number(number, type))))
    REFUSE(self, at, "%g does not fit in %s", number.real, ir_type_name(type));
}

static scalar give_type(translator *self, source_place at, scalar part, ir_type type, bool must_fit) {
  if (part.kind != SCALAR_CHOICE) {
    if (must_fit && !self->untaken_depth) require_fit(self, at, part, type);
    return (scalar){SCALAR_CONSTANT, .bits = cast_number(part, type)};
  }
  translator_spend(self, at, 1);
  ir_inst *condition = part.choice->condition, *sides[2];
  if (condition->op == IR_LOCAL) condition = ir_get(&self->builder, condition, NULL);
  for (int k = 0; k < 2; k++)
    sides[k] = emit_scalar(self, give_type(self, at, part.choice->sides[k], type, must_fit), type);
  return (scalar){SCALAR_COMPUTED, .inst = ir_select(&self->builder, condition, sides[0], sides[1])};
}

/* Whether a value has this scalar type, or may take it. */
static bool suits(value from, ir_type type) {
  if (!from.is_untyped) return from.type.scalar == type;
  return ir_is_float(type) || (ir_is_integer(type) && !ir_is_float(from.type.scalar));
}

value value_adopt(translator *self, source_place at, value from, ir_type type) {
  if (!from.is_untyped) return from;
  value result = value_create(self, at, (value_type){type, from.type.length});
  for (int k = 0; k < component_count(from.type); k++) result.parts[k] = give_type(self, at, from.parts[k], type, true);
  return result;
}

value value_settle(translator *self, source_place at, value from) {
  return value_adopt(self, at, from, from.type.scalar);
}

/* ---- Conversions ---- */

value value_repeat(translator *self, source_place at, value from, int length) {
  if (from.type.length == length) return from;
  value result = value_create(self, at, (value_type){from.type.scalar, length});
  result.is_untyped = from.is_untyped;
  for (int k = 0; k < length; k++) result.parts[k] = from.parts[0];
  return result;
}

value value_convert(translator *self, source_place at, value from, value_type type, const char *target) {
  bool has_length = from.type.length == type.length || (from.is_untyped && !from.type.length);
  if (has_length && suits(from, type.scalar))
    return value_repeat(self, at, value_adopt(self, at, from, type.scalar), type.length);
  const char *wanted = value_type_spelling(self->file, type);
  bool can_cast = has_length || !from.type.length;
  REFUSE(self, at, "%s takes %s, but this is %s%s", target, wanted, value_description(self, from),
         can_cast ? arena_printf(self->scratch, "; convert it with %s(...)", wanted) : "");
}

value value_cast(translator *self, source_place at, value from, ir_type type) {
  if (!from.is_untyped && from.type.scalar == type) return from;
  value result = value_create(self, at, (value_type){type, from.type.length});
  for (int k = 0; k < component_count(from.type); k++) {
    scalar part = from.parts[k];
    if (part.kind == SCALAR_COMPUTED)
      part.inst = ir_cast(&self->builder, type, part.inst);
    else if (part.kind == SCALAR_CONSTANT)
      part.bits = ir_evaluate(IR_CAST, type, from.type.scalar, &part.bits);
    else
      part = give_type(self, at, part, type, false);
    result.parts[k] = part;
  }
  return result;
}

value value_condition(translator *self, source_place at, value from) {
  if (ir_is_float(from.type.scalar))
    REFUSE(self, at, "a condition is a bool or an integer, but this is %s; compare it, as in `x != 0`",
           value_description(self, from));
  return value_cast(self, at, from, IR_BOOL);
}

value value_index(translator *self, source_place at, value from) {
  ir_type type = from.type.scalar;
  if (!ir_is_integer(type))
    REFUSE(self, at, "an index is an integer, but this is %s; convert it with i32(...)", value_description(self, from));
  if (from.is_untyped) {
    for (int k = 0; k < component_count(from.type); k++)
      if (from.parts[k].kind == SCALAR_WHOLE && !fits(from.parts[k].whole, IR_I32)) type = IR_I64;
    return value_adopt(self, at, from, type);
  }
  /* A huge u64 must stay out of range, and not wrap to one of the negative indices that an offset allows. */
  if (type == IR_U64) from = arithmetic_pair(self, at, IR_MIN, "min", from, value_constant(self, at, type, INT64_MAX));
  return value_cast(self, at, from, ir_type_size(type) < 4 || type == IR_I32 ? IR_I32 : IR_I64);
}

value value_common(const translator *self, source_place at, const char *user, int count, const value *operands) {
  value common = operands[0];
  int length = 0;
  for (int k = 0; k < count; k++) {
    value each = operands[k];
    if (length && each.type.length && each.type.length != length)
      REFUSE(self, at, "`%s` has vectors of %d and %d components", user, length, each.type.length);
    if (each.type.length) length = each.type.length;
    if (common.is_untyped && (!each.is_untyped || ir_is_float(each.type.scalar))) common = each;
  }
  for (int k = 0; k < count; k++)
    if (!suits(operands[k], common.type.scalar))
      REFUSE(self, at, "`%s` has %s and %s, but needs one type; convert with a cast such as %s(...)", user,
             value_description(self, common), value_description(self, operands[k]),
             ir_type_name(ir_is_float(operands[k].type.scalar) ? operands[k].type.scalar : common.type.scalar));
  return (value){{common.type.scalar, length}, common.is_untyped, NULL};
}

exact_integer value_integer(const translator *self, source_place at, value from, const char *what) {
  if (from.type.length || !ir_is_integer(from.type.scalar))
    REFUSE(self, at, "%s is an integer, but this is %s", what, value_description(self, from));
  if (!value_is_constant(from)) REFUSE(self, at, "%s must be a constant", what);
  return from.is_untyped ? from.parts[0].whole : integer_of(from.type.scalar, from.parts[0].bits);
}
