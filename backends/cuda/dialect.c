/* The statements in which CUDA C differs from the host's: sweeps, atomics, routines and reports. */
#include "backends/cuda/dialect.h"

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

static const char *name_of(const cuda_printer *self, const ir_inst *inst) { return c_name(&self->printer, inst); }

static void print_value(cuda_printer *self, const ir_inst *inst, const char *value) {
  LINE("const %s %s = %s;", c_type(inst->type), name_of(self, inst), value);
}

/* ---- Memory ---- */

const char *combiner(const cuda_printer *self, ir_type type, ir_op combine) {
  const char *name = c_type(type);
  return FORMAT("[](%s a, %s b) -> %s { return %s; }", name, name, name,
                combine == IR_IF_ZERO ? "a ? a : b" : c_binary(&self->printer, combine, type, "a", "b"));
}

const char *atomic_update(const cuda_printer *self, ir_type type, ir_op combine, const char *cell, const char *value) {
  static const char *const native[IR_OP_COUNT] = {
      [IR_ADD] = "Add", [IR_MIN] = "Min", [IR_MAX] = "Max", [IR_AND] = "And", [IR_OR] = "Or", [IR_XOR] = "Xor"};
  int size = ir_type_size(type);
  if (combine == IR_IF_ZERO && type == IR_I32) return FORMAT("atomicCAS(&%s, 0, %s)", cell, value);
  if (size < 4 || !native[combine] || (ir_is_float(type) && combine != IR_ADD))
    return FORMAT("swap_in<%s, %s>(&%s, %s, %s)", size == 8 ? "u64" : "u32", c_type(type), cell, value,
                  combiner(self, type, combine));
  const char *as = c_type(type == IR_I64 && combine != IR_MIN && combine != IR_MAX ? IR_U64 : type);
  return FORMAT("atomic%s((%s *)&%s, (%s)%s)", native[combine], as, cell, as, value);
}

/* Only routines count on the order of their accesses. Elsewhere it is enough that a load is fresh. */
static void print_access(cuda_printer *self, const ir_inst *inst) {
  const char *cell = FORMAT("%s[%s]", c_pointer(&self->printer, inst->param), name_of(self, inst->args[0]));
  if (inst->op == IR_ATOMIC)
    print_value(self, inst, atomic_update(self, inst->type, inst->combine, cell, name_of(self, ir_written(inst))));
  else if (!self->is_routine && self->is_constant[inst->param])
    print_value(self, inst, FORMAT("__ldg(&%s)", cell));
  else
    print_plain(&self->printer, inst);
  if (inst->bits == IR_ORDERED && self->is_routine) LINE("__threadfence();");
}

/* ---- Calls ---- */

static int tree_word_of(const cuda_printer *self, const ir_function *routine) {
  ir_block all = ir_flatten(self->printer.out->arena, &routine->body);
  EACH (inst, all)
    if (ir_is_field_access(*inst)) return base_word(self->printer.interface, routine, (*inst)->param);
  return 0;
}

static void print_call(cuda_printer *self, const ir_inst *inst) {
  text call = {.arena = self->printer.out->arena};
  text_printf(&call, "routine%d({args[%d]}", inst->part, tree_word_of(self, self->task->routines.items[inst->part]));
  for (int k = 0; k < TW_MAX_AXES; k++)
    text_printf(&call, ", %s", k < inst->arg_count ? name_of(self, inst->args[k]) : "0");
  print_value(self, inst, FORMAT("%s)", call.data));
}

static void print_report(cuda_printer *self, const ir_inst *inst) {
  const site *site = &self->printer.interface->sites.items[inst->part];
  if (site->status == TW_OK && !site->format) {
    LINE("atomicAdd(&outlet->lists_rebuilt, 1);");
    return;
  }
  text call = {.arena = self->printer.out->arena};
  text_add(&call, site->status == TW_OK ? "report(" : FORMAT("report_once(heard + %d, ", inst->part));
  text_printf(&call, "outlet, stamp, %d, %s", inst->part,
              self->is_in_sweep ? log_order(&self->printer, "number") : "0");
  for (int k = 0; k < inst->arg_count; k++)
    text_printf(&call, ", %s", c_to_word(&self->printer, inst->args[k]->type, name_of(self, inst->args[k])));
  LINE("%s);", call.data);
}

/* ---- Loops ---- */

/* What follows the sweep counts on there having been an iteration. */
static void print_sweep(cuda_printer *self, const ir_inst *sweep) {
  const char *type = c_type(sweep->args[1]->type), *count = name_of(self, sweep->args[1]);
  LINE("if (%s <= 0) return;", count);
  LINE("#pragma unroll 1");
  LINE("EACH_OWN(u%s, %s) {", type + 1, count);
  LINE("const %s %s = number;", type, name_of(self, sweep));
  self->is_in_sweep = true;
  print_block(&self->printer, &sweep->body);
  self->is_in_sweep = false;
  LINE("}");
}

bool print_in_cuda(printer *printer, const ir_inst *inst) {
  cuda_printer *self = (cuda_printer *)printer;
  if (inst->op == IR_SWEEP)
    print_sweep(self, inst);
  else if (inst->op == IR_FOR && inst->bits == IR_QUAD)
    print_quad(self, inst);
  else if (ir_is_field_access(inst))
    print_access(self, inst);
  else if (inst->op == IR_CALL)
    print_call(self, inst);
  else if (inst->op == IR_REPORT)
    print_report(self, inst);
  else if (inst->op == IR_CHUNK && self->is_routine)
    print_value(self, inst, FORMAT("box%d", inst->part));
  else
    return false;
  return true;
}
