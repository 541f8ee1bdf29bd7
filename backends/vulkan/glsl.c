/* The statements in which GLSL differs from C: it has no pointers, no goto, and no implicit conversions. */
#include "backends/vulkan/glsl.h"

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

static const char *name_of(const glsl_printer *self, const ir_inst *inst) { return c_name(&self->printer, inst); }

/* `precise` keeps the driver from rewriting float arithmetic. */
static const char *declared(const glsl_printer *self, const ir_inst *inst) {
  return FORMAT("%s%s %s", ir_is_float(inst->type) ? "precise " : "", c_type(inst->type), name_of(self, inst));
}

/* ---- Values ---- */

static const char *call_routine(const glsl_printer *self, const ir_inst *inst) {
  text call = {.arena = self->printer.out->arena};
  for (int k = 0; k < TW_MAX_AXES; k++)
    text_printf(&call, "%s%s", k ? ", " : "", k < inst->arg_count ? name_of(self, inst->args[k]) : "0");
  return FORMAT("routine%d(%s)", inst->part, call.data);
}

static const char *value_of(glsl_printer *self, const ir_inst *inst) {
  static const char *const logic[IR_OP_COUNT] = {[IR_AND] = "&&", [IR_OR] = "||", [IR_XOR] = "!="};
  const char *operands[3] = {0};
  if (inst->op == IR_CALL) return call_routine(self, inst);
  if (inst->op == IR_CHUNK) return FORMAT(self->is_routine ? "box%d" : "args[BOX + %d]", inst->part);
  for (int k = 0; k < inst->arg_count; k++) operands[k] = name_of(self, inst->args[k]);
  if (inst->type == IR_BOOL && logic[inst->op]) return FORMAT("%s %s %s", operands[0], logic[inst->op], operands[1]);
  bool widens =
      (inst->op == IR_CAST && ir_is_integer(inst->type) && ir_type_size(inst->type) == 8) || inst->op == IR_POW;
  for (int k = 0; widens && k < inst->arg_count; k++)
    if (inst->args[k]->type == IR_I32) operands[k] = FORMAT("widened(%s)", operands[k]);
  for (int k = 0; (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL) && k < inst->arg_count; k++)
    if (ir_is_float(inst->type) && inst->args[k]->op == IR_CONST && ir_to_double(inst->type, inst->args[k]->bits) == 0)
      operands[k] = FORMAT("HIDDEN(%s, %s)", c_type(inst->type), operands[k]);
  if (inst->op == IR_FLOOR && inst->args[0]->op == IR_DIV)
    operands[0] = FORMAT("exact_if_whole(%s, %s, %s)", operands[0], name_of(self, inst->args[0]->args[0]),
                         name_of(self, inst->args[0]->args[1]));
  if (inst->op == IR_POW && ir_is_integer(inst->type)) self->has_loops = true;
  self->has_maths |= ir_has(inst, IR_LIBRARY);
  return c_expression(&self->printer, inst, operands, NULL);
}

/* Only routines count on the order of their accesses. Elsewhere it is enough that a load is fresh. */
static void print_access(glsl_printer *self, const ir_inst *inst) {
  ir_type type = self->printer.function->params.items[inst->param].type;
  const char *address = FORMAT("AT(%s, %s, %d)", c_pointer(&self->printer, inst->param), name_of(self, inst->args[0]),
                               ir_type_size(type));
  const char *value = name_of(self, ir_written(inst));
  self->stored_types[type] = true;
  const char *kind =
      inst->bits == IR_ORDERED || (self->is_written && self->is_written[inst->param]) ? "shared" : "cell";
  if (inst->op == IR_STORE)
    LINE("%s_%s(%s).value = %s;", c_type(type), kind, address, value);
  else if (inst->op == IR_ATOMIC)
    LINE("%s = %s(%s, %s);", declared(self, inst), atomic_function(self, type, inst->combine), address, value);
  else
    LINE("%s = %s_%s(%s).value;", declared(self, inst), c_type(type), kind, address);
  if (inst->bits == IR_ORDERED && self->is_routine) LINE("FENCE();");
}

static void print_report(glsl_printer *self, const ir_inst *inst) {
  const site *site = &self->printer.interface->sites.items[inst->part];
  if (site->status == TW_OK && !site->format) {
    LINE("count_list();");
    return;
  }
  LINE("if (%sstart_record(%d, %d)) {", site->status == TW_OK ? "" : FORMAT("is_news(%d) && ", inst->part), inst->part,
       inst->arg_count);
  for (int k = 0; k < inst->arg_count; k++)
    LINE("words(record).at[%d] = %s;", k, c_to_word(&self->printer, inst->args[k]->type, name_of(self, inst->args[k])));
  LINE("}");
}

static void print_output(glsl_printer *self, const ir_inst *inst) {
  const char *word = c_to_word(&self->printer, inst->args[0]->type, name_of(self, inst->args[0]));
  if (self->is_routine)
    LINE("outcome = %s;", word);
  else
    LINE(self->is_range ? "args[BOX + %d] = %s;" : "outputs[%d] = %s;", inst->part, word);
}

/* ---- Control. A BLOCK is a loop that runs once. Leaving sets its flag, and breaks out of every loop on the way ----
 */

static void add_flags_left(text *flags, const glsl_printer *self, const ir_block *block, bool *is_known) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (inst->op == IR_BLOCK) is_known[inst->id] = true;
    if (inst->op == IR_LEAVE && !is_known[inst->target->id]) {
      is_known[inst->target->id] = true;
      text_printf(flags, "%s%s", flags->length ? " || " : "", name_of(self, inst->target));
    }
    add_flags_left(flags, self, &inst->body, is_known);
    add_flags_left(flags, self, &inst->other, is_known);
  }
}

static void print_loop(glsl_printer *self, const ir_inst *inst) {
  if (inst->op == IR_BLOCK) {
    LINE("bool %s = false;", name_of(self, inst));
    LINE("do {");
    print_block(&self->printer, &inst->body);
    LINE("} while (false);");
  } else if (inst->op == IR_LOOP) {
    LINE("while (ALWAYS(%d)) {", inst->id + 1);
    print_block(&self->printer, &inst->body);
    LINE("}");
  } else {
    print_plain(&self->printer, inst);
  }
  self->has_loops |= inst->op != IR_BLOCK;
  text flags = {.arena = self->printer.out->arena};
  bool *is_known = NEW_ARRAY(flags.arena, bool, self->printer.function->id_count);
  is_known[inst->id] = true;
  add_flags_left(&flags, self, &inst->body, is_known);
  if (flags.length) LINE("if (%s) break;", flags.data);
}

static void print_sweep(glsl_printer *self, const ir_inst *sweep) {
  const char *type = c_type(sweep->args[1]->type);
  LINE("EACH_OWN(u%s, %s) {", type + 1, name_of(self, sweep->args[1]));
  LINE("%s %s = %s(number);", type, name_of(self, sweep), type);
  if (self->printer.interface->sites.count) LINE("iteration = u64(%s);", log_order(&self->printer, "number"));
  print_block(&self->printer, &sweep->body);
  LINE("}");
}

bool print_in_glsl(printer *printer, const ir_inst *inst) {
  glsl_printer *self = (glsl_printer *)printer;
  self->types[inst->type] = true;
  for (int k = 0; k < inst->arg_count; k++) self->types[inst->args[k]->type] = true;
  switch (inst->op) {
  case IR_IF:
  case IR_BARRIER:
  case IR_GET:
  case IR_SET:
  case IR_UPDATE: return false;
  case IR_BLOCK:
  case IR_LOOP:
  case IR_FOR: print_loop(self, inst); break;
  case IR_SWEEP: print_sweep(self, inst); break;
  case IR_LEAVE: LINE("%s = true; break;", name_of(self, inst->target)); break;
  case IR_LOCAL:
    LINE("%s%s;", declared(self, inst),
         inst->part ? FORMAT("[%d] = {}", inst->part) : FORMAT(" = %s(0)", c_type(inst->type)));
    break;
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC: (is_scratch(printer->function, inst->param) ? print_scratch_access : print_access)(self, inst); break;
  case IR_REPORT: print_report(self, inst); break;
  case IR_OUTPUT: print_output(self, inst); break;
  default: LINE("%s = %s(%s);", declared(self, inst), c_type(inst->type), value_of(self, inst));
  }
  return true;
}
