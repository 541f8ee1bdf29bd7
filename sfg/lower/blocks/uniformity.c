/* What may differ between the threads of a block, and the check that they all come to each barrier. */
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/simplify.h"

typedef struct analysis {
  arena *arena;
  const ir_inst **collective;
  const bool *is_settled;
  bool *varies;
  /* By id: */
  int *order;       /* in the text, from 1; or 0 outside the loops in blocks */
  ir_block *users;  /* that have it as an operand or as their target */
  ir_block pending; /* found to vary, with their users still to be looked at */
} analysis;

static void set_varying(analysis *self, ir_inst *inst) {
  if (self->varies[inst->id]) return;
  self->varies[inst->id] = true;
  PUSH(self->arena, self->pending, inst);
}

static bool has_varying_operand(const bool *varies, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++)
    if (varies[inst->args[k]->id]) return true;
  return false;
}

/* Whether it uses a local of the thread's own, or leaves a BLOCK. */
static bool has_own_target(const analysis *self, const ir_inst *inst) {
  return inst->target && self->order[inst->target->id] &&
         (inst->target->op == IR_LOCAL || inst->target->op == IR_BLOCK);
}

static void judge(analysis *self, ir_inst *inst) {
  bool varies = has_varying_operand(self->varies, inst);
  if (has_own_target(self, inst)) {
    if (varies && inst->op != IR_GET) set_varying(self, inst->target);
  } else if (ir_names_cell(inst) || ir_has(inst, IR_EFFECT)) {
    varies |= ir_has(inst, IR_EFFECT) || (self->is_settled && !self->is_settled[inst->id]);
  }
  varies |= inst->op == IR_THREAD || (inst->target && self->varies[inst->target->id]);
  if (varies && !self->collective[inst->id]) set_varying(self, inst);
}

/* The threads may part at `parting`, so what is inside makes a target from outside it vary. */
static void part_ways(analysis *self, const ir_inst *parting, const ir_inst *inst) {
  if (has_own_target(self, inst) && inst->op != IR_GET && self->order[inst->target->id] < self->order[parting->id])
    set_varying(self, inst->target);
  EACH (inner, inst->body) part_ways(self, parting, *inner);
  EACH (inner, inst->other) part_ways(self, parting, *inner);
}

static void study_loop(analysis *self, const ir_inst *loop) {
  ir_block all = ir_flatten(self->arena, &loop->body);
  for (int at = 0; at < all.count; at++) {
    ir_inst *inst = all.items[at];
    self->order[inst->id] = at + 1;
    for (int k = 0; k < inst->arg_count; k++) PUSH(self->arena, self->users[inst->args[k]->id], inst);
    if (inst->target) PUSH(self->arena, self->users[inst->target->id], inst);
    judge(self, inst);
  }
  while (self->pending.count) {
    const ir_inst *varying = self->pending.items[--self->pending.count];
    EACH (user, self->users[varying->id]) judge(self, *user);
    if (ir_has(varying, IR_NESTS)) part_ways(self, varying, varying);
  }
}

bool *find_varying(arena *arena, const ir_function *function, const ir_inst **collective, const bool *is_settled) {
  int count = function->id_count;
  analysis self = {arena,
                   collective,
                   is_settled,
                   NEW_ARRAY(arena, bool, count),
                   NEW_ARRAY(arena, int, count),
                   NEW_ARRAY(arena, ir_block, count)};
  EACH (loop, function->body)
    if (ir_is_in_blocks(*loop)) study_loop(&self, *loop);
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
