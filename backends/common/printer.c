/* Prints lowered IR as the statements of a C-like function. */
#include "backends/common/printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_NAME = 40 };

#define FORMAT(...) arena_printf(printer->out->arena, __VA_ARGS__)

void print_line(printer *printer, const char *format, ...) {
  printer->depth -= format[0] == '}';
  text_printf(printer->out, "%*s", 2 * printer->depth, "");
  va_list values;
  va_start(values, format);
  text_vprintf(printer->out, format, values);
  va_end(values);
  text_add(printer->out, "\n");
  printer->depth += format[strlen(format) - 1] == '{';
}

/* ---- Names and literals ---- */

const char *c_type(ir_type type) { return type == IR_BOOL ? "flag" : ir_type_name(type); }

int safe_length(const char *name) {
  return (int)min64((int64_t)strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"),
                    LONGEST_NAME);
}

static const char *numbered(const printer *printer, char kind, int number, const char *name) {
  return name && safe_length(name) ? FORMAT("%c%d_%.*s", kind, number, safe_length(name), name)
                                   : FORMAT("%c%d", kind, number);
}

static const char *converted(const printer *printer, ir_type type, const char *value) {
  return FORMAT(printer->language == IN_GLSL ? "%s(%s)" : "(%s)%s", c_type(type), value);
}

/* A whole number times a power of two: exact, and with no decimal point for a locale to change. */
static const char *float_literal(const printer *printer, ir_type type, double value) {
  int exponent;
  uint64_t whole = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
  int zeros = whole ? __builtin_ctzll(whole) : 53;
  return FORMAT("(%s0x%" PRIx64 "p%d%s)", signbit(value) ? "-" : "", whole >> zeros, exponent - 53 + zeros,
                type == IR_F32 ? "f" : "");
}

const char *c_literal(const printer *printer, ir_type type, ir_word bits) {
  int64_t value = (int64_t)bits;
  if (ir_is_float(type) && printer->language != IN_GLSL && isfinite(ir_to_double(type, bits)))
    return float_literal(printer, type, ir_to_double(type, bits));
  if (ir_is_float(type) || value <= INT32_MIN || value > INT32_MAX)
    return c_from_word(printer, type, FORMAT("0x%" PRIx64 "ul", bits));
  if (type == IR_I32) return FORMAT(value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
  return converted(printer, type, FORMAT("%" PRId64, value));
}

const char *c_name(const printer *printer, const ir_inst *inst) {
  if (inst->op == IR_BLOCK) return FORMAT("end%d_%d", inst->id, printer->copy);
  if (ir_has(inst, IR_NESTS)) return FORMAT("i%d_", inst->id);
  return inst->op == IR_CONST ? c_literal(printer, inst->type, inst->bits)
                              : numbered(printer, 'v', inst->id, inst->text);
}

const char *c_pointer(const printer *printer, int param) {
  return numbered(printer, 'p', param, printer->function->params.items[param].name);
}

const char *log_order(const printer *printer, const char *number) {
  return printer->interface->is_in_blocks ? FORMAT("%s / %d", number, printer->interface->threads) : number;
}

/* ---- Expressions ---- */

const char *c_operator(ir_op op) {
  static const char *const operators[IR_OP_COUNT] = {
      [IR_ADD] = "+", [IR_SUB] = "-", [IR_MUL] = "*", [IR_DIV] = "/",  [IR_FLOORDIV] = "/",
      [IR_AND] = "&", [IR_OR] = "|",  [IR_XOR] = "^", [IR_SHL] = "<<", [IR_SHR] = ">>",
      [IR_EQ] = "==", [IR_NE] = "!=", [IR_LT] = "<",  [IR_LE] = "<="};
  return operators[op];
}

/* An operand, in a type in which the result wraps. */
static const char *wrapping(const printer *printer, ir_type type, const char *value) {
  if (printer->language != IN_CUDA || !ir_is_integer(type) || type == IR_U32 || type == IR_U64) return value;
  return converted(printer, type == IR_I64 ? IR_U64 : IR_U32, value);
}

const char *c_binary(const printer *printer, ir_op op, ir_type type, const char *a, const char *b) {
  if (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_SHL) a = wrapping(printer, type, a);
  if (c_operator(op)) return FORMAT("%s %s %s", a, c_operator(op), b);
  return FORMAT("%s%s(%s, %s)", op == IR_MIN ? "MIN" : "MAX", ir_is_float(type) ? "_NUMBER" : "", a, b);
}

const char *c_to_word(const printer *printer, ir_type type, const char *value) {
  return ir_is_float(type) ? FORMAT("TO_WORD_%s(%s)", c_type(type), value) : converted(printer, IR_U64, value);
}

const char *c_from_word(const printer *printer, ir_type type, const char *word) {
  return ir_is_float(type) ? FORMAT("FROM_WORD_%s(%s)", c_type(type), word) : converted(printer, type, word);
}

static const char *call(const printer *printer, const ir_inst *inst, const char *const *operands) {
  text result = {.arena = printer->out->arena};
  text_printf(&result, "%s_%s(", ir_ops[inst->op].name, c_type(inst->type));
  for (int k = 0; k < inst->arg_count; k++) text_printf(&result, "%s%s", k ? ", " : "", operands[k]);
  text_add(&result, ")");
  return result.data;
}

static const char *pure_expression(const printer *printer, const ir_inst *inst, const char *const *operands) {
  const int *first_word = printer->interface->first_word;
  switch (inst->op) {
  case IR_PARAM: return c_from_word(printer, inst->type, FORMAT("args[%d]", first_word[inst->param]));
  case IR_END: return FORMAT("args[%d]", first_word[inst->param] + 1 + inst->part);
  case IR_CHUNK: return FORMAT("box[%d]", inst->part);
  case IR_INDEX: return c_name(printer, inst->target);
  case IR_CAST: return FORMAT(inst->type == IR_BOOL ? "%s != 0" : "%s", operands[0]);
  case IR_BITCAST: return c_from_word(printer, inst->type, c_to_word(printer, inst->args[0]->type, operands[0]));
  case IR_SELECT: return FORMAT("%s ? %s : %s", operands[0], operands[1], operands[2]);
  case IR_NEG: return FORMAT("-%s", wrapping(printer, inst->type, operands[0]));
  case IR_NOT: return FORMAT(inst->type == IR_BOOL ? "!%s" : "~%s", operands[0]);
  default: break;
  }
  if (c_operator(inst->op) || inst->op == IR_MIN || inst->op == IR_MAX)
    return c_binary(printer, inst->op, inst->type, operands[0], operands[1]);
  if (ir_is_float(inst->type)) return call(printer, inst, operands);
  switch (inst->op) {
  case IR_ABS: return FORMAT("%s < 0 ? -%s : %s", operands[0], wrapping(printer, inst->type, operands[0]), operands[0]);
  case IR_POW: return FORMAT("POWER(%s, %s, %d)", operands[0], operands[1], ir_is_signed(inst->type));
  default:
    return FORMAT("%s(%s, %d)", inst->op == IR_CLZ ? "CLZ" : "POPCOUNT", operands[0], 8 * ir_type_size(inst->type));
  }
}

static const char *call_out(const printer *printer, const ir_inst *inst, const char *const *operands) {
  text result = {.arena = printer->out->arena};
  text_printf(&result, inst->op == IR_CALL ? "CALL(routine%d" : "REPORT(%d", inst->part);
  for (int k = 0; k < inst->arg_count; k++)
    text_printf(&result, ", %s", c_to_word(printer, inst->args[k]->type, operands[k]));
  text_add(&result, inst->arg_count ? ")" : ", 0)");
  return result.data;
}

const char *c_expression(const printer *printer, const ir_inst *inst, const char *const *operands, const char *local) {
  if (ir_has(inst, IR_PURE)) return pure_expression(printer, inst, operands);
  if (inst->op == IR_REPORT || inst->op == IR_CALL) return call_out(printer, inst, operands);
  if (inst->op == IR_PREFETCH) return FORMAT("PREFETCH(%s + %s)", c_pointer(printer, inst->param), operands[0]);
  if (inst->op == IR_OUTPUT)
    return FORMAT("out[%d] = %s", inst->part, c_to_word(printer, inst->args[0]->type, operands[0]));
  const char *cell = ir_is_field_access(inst) ? FORMAT("%s[%s]", c_pointer(printer, inst->param), operands[0]) : local;
  if (!ir_writes(inst)) return inst->bits == IR_ORDERED ? FORMAT("LOAD_ORDERED(&%s)", cell) : cell;
  const char *value = operands[inst->arg_count - 1];
  if (inst->op == IR_STORE || inst->op == IR_SET) return FORMAT("%s = %s", cell, value);
  if (inst->op == IR_UPDATE) return FORMAT("%s = %s", cell, c_binary(printer, inst->combine, inst->type, cell, value));
  if (inst->bits == IR_SCATTERED) return FORMAT("SCATTER(%s, &%s, %s)", c_type(inst->type), cell, value);
  if (is_scratch(printer->function, inst->param))
    return FORMAT("UPDATE_SCRATCH(%s, &%s, %s)", c_type(inst->type), cell,
                  c_binary(printer, inst->combine, inst->type, "old", value));
  bool is_native = ir_is_integer(inst->type) && inst->combine != IR_MUL && c_operator(inst->combine);
  const char *order = inst->bits == IR_ORDERED ? "ORDERED" : "RELAXED";
  if (is_native) return FORMAT("ATOMIC(%s, &%s, %s, %s)", ir_ops[inst->combine].name, cell, value, order);
  if (inst->combine == IR_IF_ZERO) return FORMAT("ATOMIC_IF_ZERO(&%s, %s)", cell, value);
  return FORMAT("ATOMIC_LOOP(%s, &%s, %s, %s)", c_type(inst->type), cell,
                c_binary(printer, inst->combine, inst->type, "old", value), order);
}

/* ---- Statements ---- */

static void print_nest(printer *printer, const ir_inst *inst) {
  const char *name = c_name(printer, inst), *first = inst->arg_count ? c_name(printer, inst->args[0]) : NULL;
  if (inst->op == IR_IF)
    print_line(printer, inst->args[0]->proved ? "if (LIKELY(%s)) {" : "if (%s) {", first);
  else if (inst->op == IR_FOR)
    print_line(printer, "for (%s %s = %s; %s < %s; %s++) {", c_type(inst->args[0]->type), name, first, name,
               c_name(printer, inst->args[1]), name);
  else
    print_line(printer, inst->op == IR_LOOP ? "for (;;) {" : "{");
  print_block(printer, &inst->body);
  if (inst->other.count) print_line(printer, "} else {");
  print_block(printer, &inst->other);
  print_line(printer, "}");
  if (inst->op == IR_BLOCK) print_line(printer, "%s:;", name);
}

void print_plain(printer *printer, const ir_inst *inst) {
  if (ir_has(inst, IR_NESTS)) {
    print_nest(printer, inst);
  } else if (inst->op == IR_LEAVE) {
    print_line(printer, "goto %s;", c_name(printer, inst->target));
  } else if (inst->op == IR_BARRIER) {
    print_line(printer, "BARRIER();");
  } else if (inst->op == IR_LOCAL) {
    print_line(printer, "%s %s%s = {0};", c_type(inst->type), c_name(printer, inst),
               inst->part ? FORMAT("[%d]", inst->part) : "");
  } else {
    const char **operands = NEW_ARRAY(printer->out->arena, const char *, inst->arg_count + 1), *local = NULL;
    for (int k = 0; k < inst->arg_count; k++) operands[k] = c_name(printer, inst->args[k]);
    if (ir_is_local_access(inst)) local = c_name(printer, inst->target);
    if (local && inst->target->part) local = FORMAT("%s[%s]", local, operands[0]);
    const char *expression = c_expression(printer, inst, operands, local);
    if (inst->type == IR_VOID || inst->op == IR_UPDATE)
      print_line(printer, "%s;", expression);
    else
      print_line(printer, "const %s %s = %s;", c_type(inst->type), c_name(printer, inst), expression);
  }
}

static void note_line(printer *printer, const ir_position *position) {
  const ir_position *noted = printer->noted;
  if (!position->kernel || (noted && noted->line == position->line && noted->kernel == position->kernel)) return;
  printer->noted = position;
  print_line(printer, "/* %.*s, line %d */", safe_length(position->kernel), position->kernel, position->line);
}

void print_block(printer *printer, const ir_block *block) {
  EACH (each, *block) {
    if ((*each)->op == IR_CONST) continue;
    note_line(printer, (*each)->position);
    if (!printer->dialect(printer, *each)) print_plain(printer, *each);
  }
}

void print_body(printer *printer) {
  const ir_function *function = printer->function;
  bool *declared = NEW_ARRAY(printer->out->arena, bool, function->params.count);
  ir_block all = ir_flatten(printer->out->arena, &function->body);
  EACH (each, all) {
    const ir_inst *inst = *each;
    if ((!ir_is_field_access(inst) && inst->op != IR_PREFETCH) || declared[inst->param]) continue;
    declared[inst->param] = true;
    const char *type = c_type(function->params.items[inst->param].type);
    if (is_scratch(function, inst->param)) {
      if (printer->language != IN_GLSL)
        print_line(printer, "SCRATCH(%s, %s, %" PRId64 ");", type, c_pointer(printer, inst->param),
                   function->params.items[inst->param].layout->span);
      continue;
    }
    int word = base_word(printer->interface, function, inst->param);
    if (printer->language == IN_GLSL)
      print_line(printer, "u64 %s = args[%d];", c_pointer(printer, inst->param), word);
    else
      print_line(printer,
                 printer->language == IN_CUDA ? "%s *const %s = (%s *)GLOBAL(args[%d]);"
                                              : "%s *const %s = (%s *)args[%d];",
                 type, c_pointer(printer, inst->param), type, word);
  }
  printer->noted = NULL;
  print_block(printer, &function->body);
}
