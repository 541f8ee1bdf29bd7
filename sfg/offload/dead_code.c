/* Removing what has no effect from one function, walking backwards. */
#include "sfg/offload/places.h"
#include "sfg/offload/simplify.h"

enum { REMEMBERED_WRITES = 16 };

/* A plain write that lies ahead, with no read of its place in between. */
typedef struct later_write {
  const ir_inst *inst;
  const ir_block *block;
  /* The sweeper's count when it was seen. A LEAVE in between may skip it, a barrier let other threads read first, and a
   * deactivation move its cell. */
  int leaves;
} later_write;

typedef struct sweeper {
  arena *arena;
  places places;
  int *uses;                  /* by id; of a local, its reads */
  int *names;                 /* by the id of a local: its accesses */
  VECTOR(later_write) *ahead; /* by place */
  int leaves;
  bool again;
} sweeper;

static bool is_overwritten(sweeper *self, const ir_inst *write, const ir_block *block) {
  int place = place_of(&self->places, write);
  EACH (later, self->ahead[place])
    if (later->block == block && later->leaves == self->leaves && same_indices(later->inst, write)) return true;
  if (self->ahead[place].count == REMEMBERED_WRITES) self->ahead[place].count = 0;
  PUSH(self->arena, self->ahead[place], (later_write){write, block, self->leaves});
  return false;
}

static void sweep(sweeper *self, ir_block *block, const ir_inst *owner);

static bool is_dead(sweeper *self, ir_inst *inst, const ir_block *block) {
  if (ir_has(inst, IR_NESTS)) {
    sweep(self, &inst->other, inst);
    sweep(self, &inst->body, inst);
    return !inst->body.count && !inst->other.count && inst->op != IR_LOOP;
  }
  switch (inst->op) {
  case IR_LOCAL: return !self->names[inst->id];
  case IR_SET: return !self->uses[inst->target->id] || is_overwritten(self, inst, block);
  case IR_STORE: return is_overwritten(self, inst, block);
  case IR_LEAVE:
  case IR_BARRIER:
  case IR_DEACTIVATE:
  case IR_CALL: self->leaves++; return false;
  default: break;
  }
  if (!ir_has(inst, IR_EFFECT) && !self->uses[inst->id]) return true;
  if (ir_is_field_access(inst) || ir_is_local_access(inst)) self->ahead[place_of(&self->places, inst)].count = 0;
  return false;
}

static bool is_read_of_local(const ir_inst *inst) { return inst->op == IR_GET || inst->op == IR_UPDATE; }

static void drop(sweeper *self, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++) self->uses[inst->args[k]->id]--;
  if (!ir_is_local_access(inst)) return;
  self->names[inst->target->id]--;
  /* The writes that were passed already have lost their last reader. */
  if (is_read_of_local(inst) && !--self->uses[inst->target->id]) self->again = true;
}

static void sweep(sweeper *self, ir_block *block, const ir_inst *owner) {
  int kept = block->count;
  for (int k = block->count - 1; k >= 0; k--) {
    ir_inst *inst = block->items[k];
    bool leaves_at_end = inst->op == IR_LEAVE && inst->target == owner && kept == block->count;
    if (leaves_at_end || is_dead(self, inst, block))
      drop(self, inst);
    else
      block->items[--kept] = inst;
  }
  block->count -= kept;
  for (int k = 0; k < block->count; k++) block->items[k] = block->items[kept + k];
}

void remove_dead_code(arena *arena, ir_function *function) {
  sweeper self = {arena, places_of(arena, function), ir_count_uses(arena, function),
                  .names = NEW_ARRAY(arena, int, function->id_count)};
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all) {
    if (ir_is_local_access(*inst)) self.names[(*inst)->target->id]++;
    if (is_read_of_local(*inst)) self.uses[(*inst)->target->id]++;
  }
  /* Two sweeps get all but long chains of locals in loops, and keep the time linear. */
  for (int round = 0; round == 0 || (round == 1 && self.again); round++) {
    self.ahead = arena_allocate(arena, (size_t)self.places.count, sizeof *self.ahead);
    sweep(&self, &function->body, NULL);
  }
}

int *compact_params_with(arena *arena, ir_function *function, int *after) {
  int_vector before = {0};
  const ir_param *old = function->params.items;
  function->params.items = NULL;
  function->params.count = function->params.capacity = 0;
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all) {
    if (!ir_names_param(*inst)) continue;
    int param = (*inst)->param;
    if (!after[param]) {
      PUSH(arena, before, param);
      PUSH(arena, function->params, old[param]);
      after[param] = function->params.count;
    }
    (*inst)->param = after[param] - 1;
  }
  EACH (param, before) after[*param] = 0;
  return before.items;
}

int *compact_params(arena *arena, ir_function *function) {
  return compact_params_with(arena, function, NEW_ARRAY(arena, int, function->params.count));
}
