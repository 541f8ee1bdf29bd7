/* What may differ between the threads of a block, and the check that they all come to each barrier. */
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/simplify.h"

typedef struct analysis {
  const ir_inst **collective;
  const bool *is_settled;
  bool *varies;
  /* By the id of a thread's own local or of a BLOCK: 1 + the places around it where threads may have parted. Only
   * further ones make it vary. */
  int *partings;
  bool changed;
} analysis;

static void set_varying(analysis *self, const ir_inst *inst, bool varies) {
  self->changed |= varies && !self->varies[inst->id];
  self->varies[inst->id] |= varies;
}

static bool has_varying_operand(const bool *varies, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++)
    if (varies[inst->args[k]->id]) return true;
  return false;
}

static void visit(analysis *self, const ir_block *block, int partings) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    bool varies = has_varying_operand(self->varies, inst), is_collective = self->collective[inst->id];
    if (inst->op == IR_LOCAL || inst->op == IR_BLOCK) self->partings[inst->id] = partings;
    if (inst->target && self->partings[inst->target->id]) {
      if (inst->op != IR_GET) set_varying(self, inst->target, varies || partings > self->partings[inst->target->id]);
    } else if (ir_names_cell(inst) || ir_has(inst, IR_EFFECT)) {
      varies |= ir_has(inst, IR_EFFECT) || (self->is_settled && !self->is_settled[inst->id]);
    }
    varies |= inst->op == IR_THREAD || (inst->target && self->varies[inst->target->id]);
    set_varying(self, inst, varies && !is_collective);
    visit(self, &inst->body, partings + self->varies[inst->id]);
    visit(self, &inst->other, partings + self->varies[inst->id]);
  }
}

bool *find_varying(arena *arena, const ir_function *function, const ir_inst **collective, const bool *is_settled) {
  analysis self = {collective, is_settled, NEW_ARRAY(arena, bool, function->id_count),
                   NEW_ARRAY(arena, int, function->id_count)};
  EACH (loop, function->body) {
    for (self.changed = ir_is_in_blocks(*loop); self.changed;) {
      self.changed = false;
      visit(&self, &(*loop)->body, 1);
    }
  }
  return self.varies;
}

void check_barriers(arena *arena, const ir_function *function) {
  bool has_blocks = false;
  EACH (inst, function->body) has_blocks |= ir_is_in_blocks(*inst);
  if (!has_blocks) return;
  function = confine_leaves(arena, simplify(arena, expose_counters(arena, simplify(arena, function), &(int){0})));
  const ir_inst **collective = find_collective(arena, function);
  const bool *varies = find_varying(arena, function, collective, NULL);
  ir_block all = ir_flatten(arena, &function->body);
  EACH (each, all) {
    const ir_inst *inst = *each, *barrier = collective[inst->id];
    if (!barrier || !has_varying_operand(varies, inst)) continue;
    ir_refuse(arena, TW_ERROR_SOURCE, barrier->position,
              "only some threads of a block may reach this barrier, since %s on line %d may differ between them; "
              "docs/blocks.md lists what is known not to",
              inst->op == IR_FOR ? "the loop's range" : "the condition", inst->position->line);
  }
}
