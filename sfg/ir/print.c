/* Prints a function as kernel text. */
#include "sfg/ir/module.h"

#include "sfg/ir/parse/characters.h"
#include "sfg/ir/parse/lexer.h"
#include "sfg/ir/print_notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_STEM = 64, NUMBER_SIZE = 40 };

typedef struct printer {
  text *out;
  arena *arena;
  const ir_function *function;
  print_note *notes; /* by id */
  const char **param_names;
  symbol_table names;
  int depth;
} printer;

static print_note *note_of(const printer *self, const ir_inst *inst) { return &self->notes[inst->id]; }
static void add(const printer *self, const char *string) { text_add(self->out, string); }

/* ---- Names ---- */

/* `wanted`, with one `_` for each run of what no name may hold. */
static const char *legal_name(const printer *self, const char *wanted) {
  text name = {.arena = self->arena};
  for (bool in_gap = is_digit(*wanted); *wanted && name.length < MAX_NAME_STEM;) {
    int length = character_in_name(wanted);
    if (length && in_gap) text_add(&name, "_");
    text_append(&name, wanted, (size_t)length);
    in_gap = !length;
    wanted += length ? length : 1;
  }
  return name.length ? name.data : "unnamed";
}

/* A name that nothing else in the function has, so that none hides another. */
static const char *fresh_name(printer *self, const char *wanted, const char *otherwise) {
  const char *stem = wanted ? legal_name(self, wanted) : otherwise;
  symbol *first = symbol_intern(&self->names, stem, strlen(stem)), *name = first;
  while (name->takers || name->keyword) {
    const char *numbered = arena_printf(self->arena, "%s_%d", stem, ++first->takers);
    name = symbol_intern(&self->names, numbered, strlen(numbered));
  }
  name->takers = 1;
  return name->name;
}

/* ---- Constants ---- */

/* The fewest digits that parse back to the same bits. They are picked out of printf's text, whose point is the
 * locale's. */
static void print_finite(const printer *self, ir_type type, double number) {
  char spelled[NUMBER_SIZE], digits[NUMBER_SIZE];
  for (int precision = 0; precision < 17; precision++) {
    snprintf(spelled, sizeof spelled, "%.*e", precision, number);
    if (ir_from_double(type, strtod(spelled, NULL)) == ir_from_double(type, number)) break;
  }
  int count = 0;
  const char *next = spelled;
  for (; *next != 'e'; next++)
    if (is_digit(*next)) digits[count++] = *next;
  int exponent = (int)strtol(next + 1, NULL, 10);
  bool is_plain = exponent >= -4 && exponent < 9;
  int before_point = is_plain ? exponent + 1 : 1, length = (int)max64(count, before_point + 1);
  for (int k = (int)min64(0, before_point - 1); k < length; k++)
    text_printf(self->out, "%s%c", k == before_point ? "." : "", k >= 0 && k < count ? digits[k] : '0');
  if (!is_plain) text_printf(self->out, "e%d", exponent);
}

static void print_float(const printer *self, ir_type type, ir_word bits) {
  double number = ir_to_double(type, bits);
  if (isnan(number) && bits != ir_from_double(type, NAN)) {
    text_printf(self->out, "bitcast(%s, 0x%" PRIx64 ")", ir_type_name(type), bits);
    return;
  }
  if (signbit(number)) add(self, "-");
  if (isfinite(number))
    print_finite(self, type, fabs(number));
  else
    add(self, isnan(number) ? "nan" : "inf");
}

static void print_literal(const printer *self, const ir_inst *constant) {
  if (constant->type == IR_BOOL)
    add(self, constant->bits ? "true" : "false");
  else if (ir_is_float(constant->type))
    print_float(self, constant->type, constant->bits);
  else if (ir_is_signed(constant->type))
    text_printf(self->out, "%" PRId64, (int64_t)constant->bits);
  else
    text_printf(self->out, constant->bits >> 32 ? "0x%" PRIx64 : "%" PRIu64, constant->bits);
}

/* ---- Expressions ---- */

typedef enum precedence { ANY, NEGATION, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN } precedence;

static const struct {
  const char *spelling;
  precedence level;
} operators[IR_OP_COUNT] = {
    [IR_ADD] = {"+", SUM},        [IR_SUB] = {"-", SUM},           [IR_MUL] = {"*", PRODUCT},
    [IR_DIV] = {"/", PRODUCT},    [IR_FLOORDIV] = {"//", PRODUCT}, [IR_MOD] = {"%", PRODUCT},
    [IR_AND] = {"&", BIT_AND},    [IR_OR] = {"|", BIT_OR},         [IR_XOR] = {"^", BIT_XOR},
    [IR_SHL] = {"<<", SHIFT},     [IR_SHR] = {">>", SHIFT},        [IR_EQ] = {"==", COMPARISON},
    [IR_NE] = {"!=", COMPARISON}, [IR_LT] = {"<", COMPARISON},     [IR_LE] = {"<=", COMPARISON},
};

static void print_expression(const printer *self, const ir_inst *inst, precedence least);

/* `is_implied`: a literal would get the right type from what stands around it. */
static void print_value(const printer *self, const ir_inst *inst, precedence least, bool is_implied) {
  if (note_of(self, inst)->name)
    add(self, note_of(self, inst)->name);
  else if (inst->op == IR_CONST && (is_implied || inst->type == IR_BOOL))
    print_literal(self, inst);
  else
    print_expression(self, inst, least);
}

/* Whether an operand other than `number` gives the op its type: one that is no constant, or else the first. */
static bool is_typed_by_another(const ir_inst *inst, int number) {
  int first = inst->op == IR_SELECT;
  for (int k = first; k < inst->arg_count; k++)
    if (inst->args[k]->op != IR_CONST) return true;
  return number != first;
}

static void print_operand(const printer *self, const ir_inst *inst, int number, precedence least) {
  print_value(self, inst->args[number], least, is_typed_by_another(inst, number));
}

static void print_place(const printer *self, const ir_inst *access) {
  bool is_field = ir_is_field_access(access);
  add(self, is_field ? self->param_names[access->param] : note_of(self, access->target)->name);
  for (int k = 0; k < ir_index_count(access); k++) {
    const ir_inst *index = access->args[k];
    add(self, k ? ", " : "[");
    /* A bare literal past a local's end would be refused, not be a fault. */
    print_value(self, index, ANY, is_field || index->bits < (ir_word)access->target->part);
  }
  if (ir_index_count(access)) add(self, "]");
  if (is_field && self->function->params.items[access->param].components > 1)
    text_printf(self->out, "[%d]", access->part);
}

static void print_operator(const printer *self, const ir_inst *inst, precedence least) {
  bool is_not = inst->op == IR_NOT && inst->type == IR_BOOL, mirrored = print_is_mirrored(self->notes, inst);
  precedence level = inst->arg_count == 2 ? operators[inst->op].level : is_not ? NEGATION : SIGN;
  if (level < least) add(self, "(");
  if (inst->arg_count == 1) {
    add(self, is_not ? "not " : inst->op == IR_NOT ? "~" : "-");
    print_operand(self, inst, 0, SIGN);
  } else {
    print_operand(self, inst, mirrored, level + (level == COMPARISON));
    text_printf(self->out, " %s ", !mirrored ? operators[inst->op].spelling : inst->op == IR_LT ? ">" : ">=");
    print_operand(self, inst, !mirrored, level + 1);
  }
  if (level < least) add(self, ")");
}

static void print_arguments(const printer *self, const ir_inst *inst) {
  const char *type = ir_type_name(inst->type);
  if (inst->op == IR_CONST) print_literal(self, inst);
  if (inst->op == IR_BITCAST || inst->op == IR_RANDOM) text_printf(self->out, inst->arg_count ? "%s, " : "%s", type);
  if (inst->op == IR_BEGIN || inst->op == IR_END)
    text_printf(self->out, "%s, %d%s", self->param_names[inst->param], inst->part, inst->type == IR_I64 ? ", i64" : "");
  if (inst->op >= IR_CHUNK || ir_is_counter(inst)) text_printf(self->out, inst->arg_count ? "%d, " : "%d", inst->part);
  for (int k = 0; k < inst->arg_count; k++) {
    if (k) add(self, ", ");
    print_operand(self, inst, k, ANY);
  }
}

static void print_expression(const printer *self, const ir_inst *inst, precedence least) {
  if (inst->op == IR_PARAM) {
    add(self, self->param_names[inst->param]);
  } else if (inst->op == IR_INDEX) {
    add(self, note_of(self, inst->target)->index_names[inst->part]);
  } else if (print_is_update(inst)) {
    text_printf(self->out, "atomic_%s(", ir_ops[inst->combine].name);
    print_place(self, inst);
    add(self, ", ");
    print_value(self, ir_written(inst), ANY, true);
    add(self, ")");
  } else if (ir_is_field_access(inst) || ir_is_local_access(inst)) {
    print_place(self, inst);
  } else if (ir_touches_field(inst)) {
    text_printf(self->out, "%s(%s", ir_ops[inst->op].name, self->param_names[inst->param]);
    for (int k = 0; k < inst->arg_count - inst->part; k++) {
      add(self, ", ");
      print_value(self, inst->args[k], ANY, true);
    }
    add(self, ")");
  } else if (operators[inst->op].spelling || inst->op == IR_NEG || inst->op == IR_NOT) {
    print_operator(self, inst, least);
  } else {
    bool is_cast = inst->op == IR_CONST || inst->op == IR_CAST;
    text_printf(self->out, "%s(", is_cast ? ir_type_name(inst->type) : ir_ops[inst->op].name);
    print_arguments(self, inst);
    add(self, ")");
  }
}

/* ---- Statements ---- */

static void print_lines(printer *self, const ir_block *block, int first);

static void print_braces(printer *self, const ir_block *block, int first) {
  add(self, " {\n");
  self->depth++;
  print_lines(self, block, first);
  text_printf(self->out, "%*s}", 2 * --self->depth, "");
}

static void print_type(const printer *self, ir_type type, int length) {
  add(self, ir_type_name(type));
  if (length) text_printf(self->out, "x%d", length);
}

static void print_local(printer *self, const ir_inst *local) {
  note_of(self, local)->name = fresh_name(self, local->text, "local");
  text_printf(self->out, "%s %s: ", local->bits ? "shared" : "var", note_of(self, local)->name);
  print_type(self, local->type, local->bits ? 0 : local->part);
  if (local->bits) text_printf(self->out, "[%d]", local->part);
}

static void print_assignment(printer *self, const ir_inst *inst) {
  if (note_of(self, inst)->is_first)
    print_local(self, inst->target);
  else
    print_place(self, inst);
  text_printf(self->out, " %s ", print_is_update(inst) ? print_update_operator(inst->combine) : "=");
  print_value(self, ir_written(inst), ANY, true);
}

static void print_string(const printer *self, const char *start, const char *end) {
  add(self, "\"");
  for (int length; start < end; start += length ? length : 1) {
    uint32_t code;
    length = character_decode(start, &code);
    if (code == '\n' || code == '"' || code == '\\')
      text_printf(self->out, "\\%c", code == '\n' ? 'n' : *start);
    else if (!length || code < ' ' || code == 0x7f)
      text_printf(self->out, "\\x%02x", (unsigned char)*start);
    else
      text_append(self->out, start, (size_t)length);
  }
  add(self, "\"");
}

/* `start` is at an IR_HOLE or an IR_SPEC. Returns where the format goes on. */
static const char *print_hole(const printer *self, const char *start, const ir_inst *operand) {
  const char *hole = strchr(start, IR_HOLE);
  if (hole > start) add(self, "format(");
  print_value(self, operand, ANY, false);
  if (hole > start) text_printf(self->out, ", \"%.*s\")", (int)(hole - start - 1), start + 1);
  return hole + 1;
}

static void print_message(const printer *self, const ir_inst *inst) {
  const char *next = inst->text, *end = next + strlen(next);
  bool is_assert = inst->op == IR_ASSERT, is_call = !is_assert || inst->part != TW_ERROR_ASSERT;
  bool ends_line = !is_assert && end > next && end[-1] == '\n';
  end -= ends_line;
  if (is_assert) {
    add(self, !is_call ? "assert " : inst->part == TW_ERROR_RANGE ? "assert_range(" : "assert_division(");
    print_value(self, inst->args[0], ANY, false);
  } else {
    add(self, ends_line ? "print(" : "write(");
  }
  for (int operand = is_assert; next < end;) {
    if (is_assert || next > inst->text) add(self, ", ");
    const char *start = next;
    while (next < end && *next != IR_HOLE && *next != IR_SPEC) next++;
    if (next > start)
      print_string(self, start, next);
    else
      next = print_hole(self, start, inst->args[operand++]);
  }
  if (is_call) add(self, ")");
}

static void print_return(const printer *self, const ir_inst *inst) {
  add(self, inst->arg_count > 1 ? "return [" : "return");
  for (int k = 0; k < inst->arg_count; k++) {
    add(self, k ? ", " : inst->arg_count == 1 ? " " : "");
    print_value(self, inst->args[k], ANY, true);
  }
  if (inst->arg_count > 1) add(self, "]");
}

static bool is_over_field(const printer *self, const ir_inst *loop) {
  return ir_is_loop_over_field(loop) && self->function->params.items[loop->param].axes == loop->arg_count / 2;
}

static void print_counted(printer *self, const ir_inst *loop) {
  static const char *const letters[TW_MAX_AXES] = {"i", "j", "k", "l", "m", "n", "o", "p"};
  const char **names = note_of(self, loop)->index_names;
  add(self, ir_ops[loop->op].name);
  for (int axis = 0; axis < (loop->op == IR_PARALLEL ? loop->arg_count / 2 : 1); axis++) {
    names[axis] = fresh_name(self, names[axis], letters[axis]);
    text_printf(self->out, "%s %s%s", axis ? "," : "", names[axis],
                loop->args[2 * axis]->type == IR_I64 ? ": i64" : "");
  }
  add(self, " in ");
  bool names_field = is_over_field(self, loop);
  if (names_field) add(self, self->param_names[loop->param]);
  for (int k = 0; k < loop->arg_count && !names_field; k++) {
    if (k) add(self, k % 2 ? ".." : loop->op == IR_SWEEP ? " inside " : ", ");
    print_value(self, loop->args[k], ANY, true);
  }
  for (int axis = 0; ir_is_in_blocks(loop) && axis < loop->arg_count / 2; axis++)
    text_printf(self->out, "%s%d", axis ? ", " : " block(", ir_threads_on(loop, axis));
  if (ir_is_in_blocks(loop)) add(self, ")");
  print_braces(self, &loop->body, 0);
}

/* A first line that breaks unless something holds is the loop's condition. */
static void print_while(printer *self, const ir_inst *loop) {
  int first = 0;
  while (first < loop->body.count && note_of(self, loop->body.items[first])->is_quiet) first++;
  const ir_inst *test = first < loop->body.count ? loop->body.items[first] : NULL;
  const ir_inst *leave =
      test && test->op == IR_IF && !test->other.count ? print_only_line(self->notes, &test->body) : NULL;
  const char *jump = leave && leave->op == IR_LEAVE ? note_of(self, leave->target)->jump : NULL;
  bool has_condition = jump && test->args[0]->op == IR_NOT && note_of(self, test->args[0])->is_quiet;
  add(self, has_condition ? "while " : "while true");
  if (has_condition) print_value(self, test->args[0]->args[0], ANY, false);
  print_braces(self, &loop->body, first + has_condition);
}

static void print_plain(printer *self, const ir_inst *inst) {
  if (print_is_assignment(self->notes, inst)) {
    print_assignment(self, inst);
    return;
  }
  if (inst->type != IR_VOID && (!print_is_update(inst) || note_of(self, inst)->uses)) {
    note_of(self, inst)->name = fresh_name(self, inst->text, "t");
    text_printf(self->out, "let %s = ", note_of(self, inst)->name);
  }
  print_expression(self, inst, ANY);
}

static void print_statement(printer *self, const ir_inst *inst) {
  switch (inst->op) {
  case IR_LOCAL: print_local(self, inst); break;
  case IR_IF:
    add(self, "if ");
    print_value(self, inst->args[0], ANY, false);
    print_braces(self, &inst->body, 0);
    break;
  case IR_BLOCK:
    note_of(self, inst)->name = fresh_name(self, inst->text, "region");
    text_printf(self->out, "block %s", note_of(self, inst)->name);
    print_braces(self, &inst->body, 0);
    break;
  case IR_LEAVE:
    if (note_of(self, inst->target)->jump)
      add(self, note_of(self, inst->target)->jump);
    else
      text_printf(self->out, "leave %s", note_of(self, inst->target)->name);
    break;
  case IR_LOOP: print_while(self, inst); break;
  case IR_FOR:
  case IR_PARALLEL:
  case IR_SWEEP: print_counted(self, inst); break;
  case IR_PRINT:
  case IR_ASSERT: print_message(self, inst); break;
  case IR_BARRIER: add(self, "barrier"); break;
  case IR_RETURN: print_return(self, inst); break;
  default: print_plain(self, inst);
  }
  if (!inst->other.count) return;
  add(self, inst->op == IR_IF ? " else" : " or inside");
  print_braces(self, &inst->other, 0);
}

static void print_lines(printer *self, const ir_block *block, int first) {
  for (int k = first; k < block->count; k++) {
    const ir_inst *inst = block->items[k];
    if (note_of(self, inst)->jump) {
      print_lines(self, &inst->body, 0);
    } else if (!note_of(self, inst)->is_quiet) {
      text_printf(self->out, "%*s", 2 * self->depth, "");
      print_statement(self, inst);
      add(self, "\n");
    }
  }
}

static void print_signature(printer *self) {
  const ir_function *function = self->function;
  const char *name = legal_name(self, function->name ? function->name : "");
  bool is_reserved = symbol_intern(&self->names, name, strlen(name))->keyword;
  text_printf(self->out, "%skernel %s%s(", function->lowered ? "lowered " : "", name, is_reserved ? "_" : "");
  for (int k = 0; k < function->params.count; k++) {
    const ir_param *param = &function->params.items[k];
    self->param_names[k] = fresh_name(self, param->name, "unnamed");
    text_printf(self->out, "%s%s: %s", k ? ", " : "", self->param_names[k], param->is_field && !param->axes ? "&" : "");
    print_type(self, param->type, param->is_field && param->components > 1 ? param->components : 0);
    if (param->is_field && param->axes) text_printf(self->out, "[%.*s]", param->axes - 1, ",,,,,,,");
  }
  add(self, function->result_type == IR_VOID ? ")" : ") -> ");
  if (function->result_type != IR_VOID)
    print_type(self, function->result_type, function->result_count > 1 ? function->result_count : 0);
}

void ir_print(text *out, const ir_function *function) {
  arena *arena = out->arena;
  printer self = {out, arena, function, .names = {.arena = arena, .name_arena = arena}};
  self.notes = print_take_notes(arena, function);
  self.param_names = NEW_ARRAY(arena, const char *, function->params.count);
  lexer_reserve_words(&self.names);
  fresh_name(&self, "inf", NULL);
  fresh_name(&self, "nan", NULL);
  print_signature(&self);
  print_braces(&self, &function->body, 0);
  add(&self, "\n");
}
