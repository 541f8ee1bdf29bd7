/* What threads do together: atomics, and the end of a task's reductions. */
#include "backends/vulkan/glsl.h"

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

const char *const glsl_suffixes[IR_OP_COUNT] = {[IR_ADD] = "Add", [IR_MUL] = "Mul", [IR_MIN] = "Min", [IR_MAX] = "Max",
                                                [IR_AND] = "And", [IR_OR] = "Or",   [IR_XOR] = "Xor"};

/* ---- Atomics ---- */

const char *atomic_function(glsl_printer *self, ir_type type, ir_op combine) {
  self->atomics[type][combine] = self->types[type] = true;
  return FORMAT("atomic_%s_%s", ir_ops[combine].name, c_type(type));
}

static bool is_native(const glsl_printer *self, ir_type type, ir_op combine) {
  if (ir_is_integer(type)) return ir_type_size(type) >= 4 && combine != IR_MUL;
  return combine == IR_ADD && self->features & (type == IR_F32 ? FEATURE(F32_ADD) : FEATURE(F64_ADD));
}

/* A narrow value is swapped with the whole word that holds it. */
static void print_by_swapping(glsl_printer *self, ir_type type, ir_op combine) {
  int size = ir_type_size(type);
  const char *word = size == 8 ? "u64" : "u32";
  LINE("%s_shared cell = %s_shared(address & ~3ul);", word, word);
  LINE("%s shift = 8 * %s(address & 3ul), mask = ~%s(0) >> %d << shift, seen = cell.value, tried;", word, word, word,
       size < 4 ? 32 - 8 * size : 0);
  LINE("%s old = value;", c_type(type));
  LINE("while (ALWAYS(0)) {");
  LINE("tried = seen;");
  LINE("old = %s;", c_from_word(&self->printer, type, "tried >> shift"));
  LINE("precise %s updated = %s;", c_type(type), c_binary(&self->printer, combine, type, "old", "value"));
  LINE("seen = atomicCompSwap(cell.value, tried, tried & ~mask | %s(%s) << shift & mask);", word,
       c_to_word(&self->printer, type, "updated"));
  LINE("if (seen == tried) break;");
  LINE("}");
  LINE("return old;");
}

void print_atomic_functions(glsl_printer *self) {
  for (ir_type type = IR_I8; type <= IR_F64; type++) {
    for (ir_op combine = 0; combine < IR_OP_COUNT; combine++) {
      if (!self->atomics[type][combine]) continue;
      const char *name = c_type(type);
      bool is_swapped = !is_native(self, type, combine);
      if (ir_type_size(type) == 8 && (is_swapped || type != IR_F64)) self->needs |= FEATURE(ATOMICS64);
      LINE("%s %s(u64 address, %s value) {", name, atomic_function(self, type, combine), name);
      if (is_swapped)
        print_by_swapping(self, type, combine);
      else if (combine == IR_IF_ZERO)
        LINE("return atomicCompSwap(%s_shared(address).value, %s(0), value);", name, name);
      else
        LINE("return atomic%s(%s_shared(address).value, value);", glsl_suffixes[combine], name);
      LINE("}");
    }
  }
}

/* ---- Reductions. Each group leaves its part in memory, and the last to do so combines them all, in order ---- */

/* A subgroup's sum may lose the sign of a zero, and its extreme of nothing but NaNs is undefined. */
static void print_across_subgroup(glsl_printer *self, const reduction *own) {
  const char *type = c_type(own->type), *suffix = glsl_suffixes[own->combine];
  if (!ir_is_float(own->type) || own->combine == IR_MUL) {
    LINE("value = subgroup%s(value);", suffix);
    return;
  }
  const char *identity = c_literal(&self->printer, own->type, own->identity);
  LINE("bool is_idle = %s;",
       own->combine == IR_ADD ? FORMAT("TO_WORD_%s(value) == TO_WORD_%s(%s)", type, type, identity) : "isnan(value)");
  if (own->combine != IR_ADD) LINE("if (is_idle) value = %s%s(INFINITY);", own->combine == IR_MAX ? "-" : "", type);
  LINE("value = subgroup%s(value);", suffix);
  LINE("if (subgroupAnd(u32(is_idle)) != 0) value = %s;", identity);
}

/* Defines a function whose result is right in a group's first thread. */
static void print_across_group(glsl_printer *self, const reduction *own, int number) {
  const char *type = c_type(own->type);
  bool by_subgroups = self->features & FEATURE(SUBGROUPS) && (ir_type_size(own->type) == 4 || own->type == IR_F64);
  LINE("%s across_group%d(%s value) {", type, number, type);
  if (by_subgroups) print_across_subgroup(self, own);
  LINE(by_subgroups ? "if (subgroupElect()) gathered[gl_SubgroupID] = %s;" : "gathered[THREAD] = %s;",
       c_to_word(&self->printer, own->type, "value"));
  LINE("barrier();");
  LINE("precise %s total = %s;", type, c_literal(&self->printer, own->type, own->identity));
  LINE("for (u32 k = 0; THREAD == 0 && k < %s; k++) {", by_subgroups ? "gl_NumSubgroups" : "GROUP_SIZE");
  LINE("%s part = %s;", type, c_from_word(&self->printer, own->type, "gathered[k]"));
  LINE("total = %s;", c_binary(&self->printer, own->combine, own->type, "total", "part"));
  LINE("}");
  LINE("barrier();");
  LINE("return total;");
  LINE("}");
}

static void print_delivery(glsl_printer *self, const ir_function *body, const reduction *own, int number) {
  const char *type = c_type(own->type);
  LINE("precise %s total%d = %s;", type, number, c_literal(&self->printer, own->type, own->identity));
  LINE("for (u32 group = THREAD; group < gl_NumWorkGroups.x; group += GROUP_SIZE) {");
  LINE("%s part = %s;", type, c_from_word(&self->printer, own->type, FORMAT("PARTIAL(%d, group)", number)));
  LINE("total%d = %s;", number, c_binary(&self->printer, own->combine, own->type, FORMAT("total%d", number), "part"));
  LINE("}");
  LINE("total%d = across_group%d(total%d);", number, number, number);
  LINE("if (THREAD == 0 && outputs[%d] != ~0ul) %s(AT(args[%d], outputs[%d], %d), total%d);", 2 * number,
       atomic_function(self, own->type, own->combine), base_word(self->printer.interface, body, own->param), 2 * number,
       ir_type_size(own->type), number);
}

void print_reducing(glsl_printer *self, const ir_function *body) {
  const reduction *all = self->printer.interface->reductions.items;
  int count = self->printer.interface->reductions.count;
  LINE("shared u64 gathered[GROUP_SIZE];");
  LINE("shared bool is_last;");
  for (int k = 0; k < count; k++) print_across_group(self, &all[k], k);
  LINE("void reduce() {");
  for (int k = 0; k < count; k++) {
    LINE("%s part%d = across_group%d(%s);", c_type(all[k].type), k, k,
         c_from_word(&self->printer, all[k].type, FORMAT("outputs[%d]", 2 * k + 1)));
    LINE("if (THREAD == 0) PARTIAL(%d, gl_WorkGroupID.x) = %s;", k,
         c_to_word(&self->printer, all[k].type, FORMAT("part%d", k)));
  }
  LINE("if (THREAD == 0) is_last = finishes_last();");
  LINE("barrier();");
  LINE("if (is_last) {");
  LINE("FENCE();");
  for (int k = 0; k < count; k++) print_delivery(self, body, &all[k], k);
  LINE("}");
  LINE("}");
}
