/* The builtin functions, casts among them. */
#include "sfg/ir/evaluate.h"
#include "sfg/ir/parse/translator.h"

#include <limits.h>
#include <string.h>

enum { MANY = INT_MAX };

typedef struct builtin {
  const char *name;
  int least, most; /* arguments */
  value (*translate)(translator *self, const expression *call, int detail);
  int detail;
  bool needs_kernel; /* it has no meaning in a constant */
} builtin;

static const char *name_of(const expression *call) { return call->token.name->name; }

static value argument(translator *self, const expression *call, int number) {
  return translate_expression(self, call->operands.items[number]);
}

static value_type type_argument(const translator *self, const expression *call, int number) {
  const expression *node = call->operands.items[number];
  value_type type = node->kind == EXPRESSION_NAME ? value_type_named(node->token.name->name) : (value_type){0};
  if (type.scalar == IR_VOID || type.scalar == IR_BOOL)
    REFUSE(self, node->at, "%s takes a type of numbers here, such as f32 or i64", name_of(call));
  return type;
}

void call_require_arguments(const translator *self, const expression *call, int least, int most) {
  int count = call->operands.count;
  if (count >= least && count <= most) return;
  const char *bound = least == most ? "" : count < least ? "at least " : "at most ";
  REFUSE(self, call->at, "%s takes %s%s but is given %d", name_of(call), bound,
         source_counted(self->file, count < least ? least : most, "argument", "arguments"), count);
}

/* ---- Maths ---- */

static value maths(translator *self, const expression *call, int op) {
  value operands[3] = {0};
  for (int k = 0; k < call->operands.count; k++) operands[k] = argument(self, call, k);
  return arithmetic_apply(self, call->at, (ir_op)op, name_of(call), call->operands.count, operands);
}

static value extreme(translator *self, const expression *call, int op) {
  value result = argument(self, call, 0);
  for (int k = 1; k < call->operands.count; k++)
    result = arithmetic_pair(self, call->at, (ir_op)op, name_of(call), result, argument(self, call, k));
  return result;
}

static value combine_components(translator *self, const expression *call, ir_op op, value vector) {
  value result = value_component(vector, 0);
  for (int k = 1; k < vector.type.length; k++)
    result = arithmetic_pair(self, call->at, op, name_of(call), result, value_component(vector, k));
  return result;
}

static value reduce(translator *self, const expression *call, int op) {
  value vector = argument(self, call, 0);
  return combine_components(self, call, (ir_op)op, op == IR_ADD ? vector : value_condition(self, call->at, vector));
}

static value dot(translator *self, const expression *call, int op) {
  return combine_components(self, call, IR_ADD, maths(self, call, op));
}

static value selection(translator *self, const expression *call, int unused) {
  (void)unused;
  value condition = value_condition(self, call->operands.items[0]->at, argument(self, call, 0));
  value first = argument(self, call, 1);
  return arithmetic_select(self, call->at, "select", condition, first, argument(self, call, 2));
}

/* ---- Casts ---- */

static value cast(translator *self, const expression *call, value_type type) {
  if (type.length && call->operands.count > 1)
    REFUSE(self, call->at, "%s(...) casts one value; write a vector as `[a, b]`", name_of(call));
  call_require_arguments(self, call, 1, 1);
  value from = argument(self, call, 0);
  if (from.type.length && from.type.length != type.length)
    REFUSE(self, call->at, "%s cannot be cast to %s; cast it to %s", value_description(self, from), name_of(call),
           value_type_spelling(self->file, (value_type){type.scalar, from.type.length}));
  return value_repeat(self, call->at, value_cast(self, call->at, from, type.scalar), type.length);
}

static value bitcast(translator *self, const expression *call, int op) {
  value_type type = type_argument(self, call, 0);
  value from = argument(self, call, 1);
  bool is_wide = ir_type_size(type.scalar) == 8;
  if (from.is_untyped && ir_is_float(from.type.scalar))
    from = value_adopt(self, call->at, from, is_wide ? IR_F64 : IR_F32);
  else if (from.is_untyped)
    from = value_cast(self, call->at, from, ir_is_integer(type.scalar) ? type.scalar : is_wide ? IR_U64 : IR_U32);
  if (from.type.scalar == IR_BOOL || ir_type_size(from.type.scalar) != ir_type_size(type.scalar) ||
      from.type.length != type.length)
    REFUSE(self, call->at, "bitcast needs numbers of one size, but has %s and %s",
           value_type_spelling(self->file, type), value_description(self, from));
  value result = value_create(self, call->at, type);
  for (int k = 0; k < component_count(type); k++) {
    scalar part = from.parts[k];
    if (part.kind == SCALAR_CONSTANT)
      part.bits = ir_evaluate((ir_op)op, type.scalar, from.type.scalar, &part.bits);
    else
      part.inst = ir_emit(&self->builder, (ir_op)op, type.scalar, 1, &part.inst);
    result.parts[k] = part;
  }
  return result;
}

/* ---- Fields and effects ---- */

/* `op` is IR_BEGIN, IR_END, or IR_SUB for their difference. */
static value bound(translator *self, const expression *call, int op) {
  const binding *field = scope_find_cells(self, call->operands.items[0], name_of(call));
  source_place at = call->operands.items[1]->at;
  exact_integer axis = value_integer(self, at, argument(self, call, 1), "an axis");
  if (axis < 0 || axis >= field->axes)
    REFUSE(self, at, "%s has %s, counted from 0, so this is none of them", field->name->name,
           source_counted(self->file, field->axes, "axis", "axes"));
  value_type type = call->operands.count > 2 ? type_argument(self, call, 2) : (value_type){IR_I32, 0};
  if (type.length || (type.scalar != IR_I32 && type.scalar != IR_I64))
    REFUSE(self, call->at, "%s gives an i32 or an i64", name_of(call));
  if (field->sizes)
    return value_constant(self, call->at, type.scalar, op == IR_BEGIN ? 0 : (ir_word)field->sizes[axis]);
  ir_builder *builder = &self->builder;
  translator_locate(self, call->at);
  ir_inst *result = ir_bound(builder, op == IR_BEGIN ? IR_BEGIN : IR_END, type.scalar, field->param, (int)axis);
  if (op == IR_SUB)
    result = ir_binary(builder, IR_SUB, result, ir_bound(builder, IR_BEGIN, type.scalar, field->param, (int)axis));
  return value_of(self, call->at, result);
}

static value atomic(translator *self, const expression *call, int op) {
  place target = translate_place(self, call->operands.items[0]);
  return place_update(self, &target, (ir_op)op, name_of(call), argument(self, call, 1));
}

static value draw(translator *self, const expression *call, int op) {
  value result = value_create(self, call->at, type_argument(self, call, 0));
  for (int k = 0; k < component_count(result.type); k++)
    result.parts[k].inst = ir_emit(&self->builder, (ir_op)op, result.type.scalar, 0, NULL);
  return result;
}

/* ---- Messages ---- */

static bool is_string(const expression *node) {
  return node->kind == EXPRESSION_LITERAL && node->token.kind == TOKEN_STRING;
}

static value misplaced_format(translator *self, const expression *call, int unused) {
  (void)unused;
  REFUSE(self, call->at, "format gives no value; it can only be an argument of print, write or assert");
}

static bool is_format(const expression *node) {
  if (node->kind != EXPRESSION_CALL) return false;
  const symbol *name = node->token.name;
  bool is_hidden = name->declaration && name->declaration->kind == DECLARATION_FUNC;
  return !is_hidden && name->builtin && name->builtin->translate == misplaced_format;
}

/* Gives the value of `format(x, "spec")`, and sets `*prefix` to what goes before each of its holes. */
static value formatted(translator *self, const expression *call, const char **prefix) {
  call_require_arguments(self, call, 2, 2);
  value printed = argument(self, call, 0);
  const expression *written = call->operands.items[1];
  if (!is_string(written)) REFUSE(self, written->at, "format takes a string here, such as \".3f\"");
  translator_spend(self, written->at, 1 + written->token.length / 16 * component_count(printed.type));
  ir_spec spec;
  const char *end = ir_read_spec(written->token.string, &spec);
  if (!end || *end)
    REFUSE(self, written->at,
           "this is no format spec; write any of the flags `-+ #0`, a width and a .precision of at most 3 digits "
           "each, and one of d i u x X o f F e E g G, as in \"8.3f\"");
  if (printed.is_untyped && ir_spec_takes(&spec, IR_F32)) printed = value_adopt(self, call->at, printed, IR_F32);
  printed = value_settle(self, call->at, printed);
  if (!ir_spec_takes(&spec, printed.type.scalar))
    REFUSE(self, written->at, "`%c` does not format %s; cast the value, or use one of %s", spec.conversion,
           value_description(self, printed), ir_is_float(printed.type.scalar) ? "f F e E g G" : "d i u x X o");
  *prefix = arena_printf(self->scratch, "%c%s", IR_SPEC, written->token.string);
  return printed;
}

static void add_printed(translator *self, const expression *node, text *format, ir_block *values) {
  if (is_string(node)) {
    /* Each inlined copy has a format of its own, so a long string counts as many values. */
    translator_spend(self, node->at, 1 + node->token.length / 16);
    text_add(format, node->token.string);
    return;
  }
  const char *prefix = "";
  value printed =
      is_format(node) ? formatted(self, node, &prefix) : value_settle(self, node->at, translate_expression(self, node));
  if (printed.type.length) text_add(format, "[");
  for (int k = 0; k < component_count(printed.type); k++) {
    text_printf(format, "%s%s%c", k ? ", " : "", prefix, IR_HOLE);
    PUSH(self->scratch, *values, value_emit(self, printed, k));
  }
  if (printed.type.length) text_add(format, "]");
}

/* A PRINT, or with a condition an ASSERT. */
static ir_inst *emit_message(translator *self, const expression *call, ir_inst *condition, const char *ending) {
  text format = {.arena = self->scratch};
  ir_block operands = {0};
  if (condition) PUSH(self->scratch, operands, condition);
  int first = operands.count;
  for (int k = first; k < call->operands.count; k++) {
    add_printed(self, call->operands.items[k], &format, &operands);
    if (operands.count - first > IR_MAX_PRINTED)
      REFUSE(self, call->at, "%s takes at most %d values, counting each component", name_of(call), IR_MAX_PRINTED);
  }
  text_add(&format, ending);
  translator_locate(self, call->at);
  ir_inst *inst = ir_emit(&self->builder, condition ? IR_ASSERT : IR_PRINT, IR_VOID, operands.count, operands.items);
  inst->text = arena_string(self->builder.arena, text_string(&format));
  return inst;
}

static value print(translator *self, const expression *call, int ends_line) {
  emit_message(self, call, NULL, ends_line ? "\n" : "");
  return (value){0};
}

static value check(translator *self, const expression *call, int status) {
  ir_inst *condition = value_emit(self, translate_condition(self, call->operands.items[0]), 0);
  emit_message(self, call, condition, "")->part = status;
  return (value){0};
}

/* ---- The table ---- */

static const builtin builtins[] = {
    {"abs", 1, 1, maths, IR_ABS, false},
    {"sqrt", 1, 1, maths, IR_SQRT, false},
    {"floor", 1, 1, maths, IR_FLOOR, false},
    {"ceil", 1, 1, maths, IR_CEIL, false},
    {"round", 1, 1, maths, IR_ROUND, false},
    {"sin", 1, 1, maths, IR_SIN, false},
    {"cos", 1, 1, maths, IR_COS, false},
    {"tan", 1, 1, maths, IR_TAN, false},
    {"asin", 1, 1, maths, IR_ASIN, false},
    {"acos", 1, 1, maths, IR_ACOS, false},
    {"atan", 1, 1, maths, IR_ATAN, false},
    {"tanh", 1, 1, maths, IR_TANH, false},
    {"exp", 1, 1, maths, IR_EXP, false},
    {"log", 1, 1, maths, IR_LOG, false},
    {"popcount", 1, 1, maths, IR_POPCOUNT, false},
    {"clz", 1, 1, maths, IR_CLZ, false},
    {"atan2", 2, 2, maths, IR_ATAN2, false},
    {"pow", 2, 2, maths, IR_POW, false},
    {"fma", 3, 3, maths, IR_FMA, false},
    {"min", 2, MANY, extreme, IR_MIN, false},
    {"max", 2, MANY, extreme, IR_MAX, false},
    {"sum", 1, 1, reduce, IR_ADD, false},
    {"any", 1, 1, reduce, IR_OR, false},
    {"all", 1, 1, reduce, IR_AND, false},
    {"dot", 2, 2, dot, IR_MUL, false},
    {"select", 3, 3, selection, 0, false},
    {"bitcast", 2, 2, bitcast, IR_BITCAST, false},
    {"begin", 2, 3, bound, IR_BEGIN, true},
    {"end", 2, 3, bound, IR_END, true},
    {"extent", 2, 3, bound, IR_SUB, true},
    {"atomic_add", 2, 2, atomic, IR_ADD, true},
    {"atomic_sub", 2, 2, atomic, IR_SUB, true},
    {"atomic_mul", 2, 2, atomic, IR_MUL, true},
    {"atomic_min", 2, 2, atomic, IR_MIN, true},
    {"atomic_max", 2, 2, atomic, IR_MAX, true},
    {"atomic_and", 2, 2, atomic, IR_AND, true},
    {"atomic_or", 2, 2, atomic, IR_OR, true},
    {"atomic_xor", 2, 2, atomic, IR_XOR, true},
    {"is_active", 1, MANY, translate_cell_builtin, IR_ACTIVE, true},
    {"length", 1, MANY, translate_cell_builtin, IR_LENGTH, true},
    {"append", 1, MANY, translate_cell_builtin, IR_APPEND, true},
    {"activate", 1, MANY, translate_cell_builtin, IR_ACTIVATE, true},
    {"deactivate", 1, MANY, translate_cell_builtin, IR_DEACTIVATE, true},
    {"deactivate_all", 1, 1, translate_deactivate_all, IR_DEACTIVATE, true},
    {"rescale_index", 2, MANY, translate_rescale_index, 0, true},
    {"barrier", 0, 0, translate_barrier, IR_BARRIER, true},
    {"block_index", 0, 1, translate_block_counter, IR_GROUP, true},
    {"thread_index", 0, 1, translate_block_counter, IR_THREAD, true},
    {"random", 1, 1, draw, IR_RANDOM, true},
    {"format", 0, MANY, misplaced_format, 0, false},
    {"print", 0, MANY, print, true, true},
    {"write", 0, MANY, print, false, true},
    {"assert", 1, MANY, check, TW_ERROR_ASSERT, true},
    {"assert_range", 1, MANY, check, TW_ERROR_RANGE, true},
    {"assert_division", 1, MANY, check, TW_ERROR_DIVISION, true},
};

void builtins_enter(symbol_table *symbols) {
  for (int k = 0; k < COUNT_OF(builtins); k++)
    symbol_intern(symbols, builtins[k].name, strlen(builtins[k].name))->builtin = &builtins[k];
}

static _Noreturn void refuse_callee(const translator *self, const expression *call) {
  static const char *const habits[][2] = {
      {"int", "i32(x)"},       {"float", "f32(x)"}, {"double", "f64(x)"}, {"fabs", "abs(x)"},
      {"len", "extent(x, 0)"}, {"range", "a..b"},   {"sqrtf", "sqrt(x)"}, {"printf", "print(\"x = \", x)"}};
  const symbol *name = call->token.name;
  if (name->declaration && name->declaration->kind == DECLARATION_KERNEL)
    REFUSE(self, call->at, "%s is a kernel, which only a program or the host can launch; make it a func", name->name);
  if (name->declaration &&
      (name->declaration->kind == DECLARATION_HOST || name->declaration->kind == DECLARATION_PROGRAM))
    REFUSE(self, call->at, "%s is a %s, which only a program can call", name->name,
           name->declaration->kind == DECLARATION_HOST ? "host task" : "program");
  if (scope_declares(self, name)) REFUSE(self, call->at, "%s is not a function; indices go in brackets", name->name);
  for (int k = 0; k < COUNT_OF(habits); k++)
    if (!strcmp(name->name, habits[k][0])) REFUSE(self, call->at, "there is no %s; write %s", name->name, habits[k][1]);
  REFUSE(self, call->at, "there is no function %s", name->name);
}

value translate_builtin(translator *self, const expression *call) {
  const builtin *callee = call->token.name->builtin;
  if (!callee) {
    value_type type = value_type_named(name_of(call));
    if (type.scalar == IR_VOID) refuse_callee(self, call);
    return cast(self, call, type);
  }
  if (callee->needs_kernel && self->wants_constant)
    REFUSE(self, call->at, "%s runs only in a kernel, but a constant is needed here", callee->name);
  call_require_arguments(self, call, callee->least, callee->most);
  return callee->translate(self, call, callee->detail);
}
