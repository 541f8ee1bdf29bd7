/* A block's shared arrays in GLSL. Only whole integers are sure to have atomics there, so an array of anything else
 * that takes an atomic holds each value's bits in a word. */
#include "backends/vulkan/glsl.h"

#include <inttypes.h>

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

static bool is_whole_integer(ir_type type) { return ir_is_integer(type) && ir_type_size(type) >= 4; }

void declare_scratch(glsl_printer *self, const ir_function *body) {
  if (!self->printer.interface->is_in_blocks) return;
  arena *arena = self->printer.out->arena;
  self->printer.function = body;
  self->is_written = NEW_ARRAY(arena, bool, body->params.count);
  self->held_as = NEW_ARRAY(arena, ir_type, body->params.count);
  ir_block all = ir_flatten(arena, &body->body);
  EACH (each, all) {
    const ir_inst *inst = *each;
    if (!ir_is_field_access(inst)) continue;
    const ir_param *param = &body->params.items[inst->param];
    self->is_written[inst->param] |=
        ir_writes(inst) || param->role == IR_ROLE_TREE || ir_sparse_layout(body, inst->param);
    if (!self->held_as[inst->param]) self->held_as[inst->param] = param->type;
    if (inst->op == IR_ATOMIC && !is_whole_integer(param->type))
      self->held_as[inst->param] = param->type == IR_F64 ? IR_U64 : IR_U32;
  }
  for (int k = 0; k < body->params.count; k++) {
    if (!is_scratch(body, k) || !self->held_as[k]) continue;
    const ir_layout *layout = body->params.items[k].layout;
    self->types[layout->type] = true;
    self->shared_padding += layout->span * (ir_type_size(self->held_as[k]) - ir_type_size(layout->type));
    LINE("shared %s %s[%" PRId64 "];", c_type(self->held_as[k]), c_pointer(&self->printer, k), layout->span);
  }
}

static const char *held(const glsl_printer *self, const ir_inst *access, const char *value) {
  ir_type type = self->printer.function->params.items[access->param].type, word = self->held_as[access->param];
  return word == type ? value : FORMAT("%s(%s)", c_type(word), c_to_word(&self->printer, type, value));
}

static const char *unheld(const glsl_printer *self, const ir_inst *access, const char *word) {
  return self->held_as[access->param] == access->type ? word : c_from_word(&self->printer, access->type, word);
}

void print_scratch_access(glsl_printer *self, const ir_inst *access) {
  const printer *printer = &self->printer;
  const char *cell = FORMAT("%s[%s]", c_pointer(printer, access->param), c_name(printer, access->args[0]));
  const char *value = c_name(printer, ir_written(access)), *name = c_name(printer, access),
             *type = c_type(access->type);
  if (access->op == IR_STORE) {
    LINE("%s = %s;", cell, held(self, access, value));
    return;
  }
  bool is_atomic = access->op == IR_ATOMIC;
  if (is_atomic && ir_type_size(access->type) == 8) self->needs |= FEATURE(SHARED_ATOMICS64);
  if (is_atomic && is_whole_integer(access->type) && access->combine != IR_MUL) {
    LINE("%s %s = atomic%s(%s, %s);", type, name, glsl_suffixes[access->combine], cell, value);
    return;
  }
  LINE("precise %s %s = %s;", type, name, unheld(self, access, cell));
  if (!is_atomic) return;
  self->has_loops = true;
  LINE("for (%s seen = %s, tried; ALWAYS(0);) {", c_type(self->held_as[access->param]), cell);
  LINE("tried = seen;");
  LINE("%s = %s;", name, unheld(self, access, "tried"));
  LINE("precise %s updated = %s(%s);", type, type, c_binary(printer, access->combine, access->type, name, value));
  LINE("seen = atomicCompSwap(%s, tried, %s);", cell, held(self, access, "updated"));
  LINE("if (seen == tried) break;");
  LINE("}");
}
