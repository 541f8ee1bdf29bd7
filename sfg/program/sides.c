/* Decides what the thread that runs a program computes itself, and what goes to kernels. */
#include "sfg/program/agenda.h"

typedef struct chooser {
  arena *arena;
  sides sides;
  int *item_of;          /* by id */
  int_vector *followers; /* by the id of an item: those that are remote if it is */
  int_vector pending;
} chooser;

static bool is_step(const ir_inst *inst) { return inst->op == IR_LAUNCH || inst->op == IR_HOST_TASK; }

/* A `while` may never end, and only the thread can be told to stop. A parallel loop is one only at the top of a kernel.
 */
static bool needs_thread(const chooser *self, const ir_block *block) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (is_step(inst) || inst->op == IR_PARALLEL || inst->op == IR_LOOP ||
        (inst->op == IR_LEAVE && self->sides.is_control[inst->target->id]) || needs_thread(self, &inst->body) ||
        needs_thread(self, &inst->other))
      return true;
  }
  return false;
}

static bool needs_kernel(const ir_inst *inst) {
  return ir_touches_field(inst) || inst->op == IR_PARALLEL || inst->op == IR_PRINT || inst->op == IR_ASSERT ||
         inst->op == IR_RANDOM || inst->op == IR_RESULT || (inst->op == IR_LOCAL && inst->part);
}

static void set_remote(chooser *self, int item) {
  if (self->sides.is_remote[item]) return;
  self->sides.is_remote[item] = true;
  PUSH(self->arena, self->pending, item);
}

static void add_item(chooser *self, const ir_inst *item) {
  ir_block all = all_of(self->arena, item);
  EACH (each, all) {
    const ir_inst *inst = *each;
    self->item_of[inst->id] = item->id;
    if (needs_kernel(inst)) set_remote(self, item->id);
    for (int k = 0; k < inst->arg_count; k++)
      PUSH(self->arena, self->followers[self->item_of[inst->args[k]->id]], item->id);
    if (!ir_is_local_access(inst)) continue;
    int local = self->item_of[inst->target->id];
    PUSH(self->arena, self->followers[local], item->id);
    if (ir_writes(inst)) PUSH(self->arena, self->followers[item->id], local);
  }
}

static void visit(chooser *self, const ir_block *block) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (inst->op == IR_PARALLEL || !needs_thread(self, &(ir_block){each, 1, 1})) {
      add_item(self, inst);
      continue;
    }
    if (ir_is_loop_over_field(inst))
      ir_refuse(self->arena, TW_ERROR_SOURCE, inst->position,
                "a program's loop that holds a launch, a `while`, a parallel loop or a `return` goes over a range of "
                "indices, not over a field");
    self->sides.is_control[inst->id] = true;
    self->item_of[inst->id] = inst->id;
    visit(self, &inst->body);
    visit(self, &inst->other);
  }
}

sides choose_sides(arena *arena, const ir_function *program) {
  int count = program->id_count;
  chooser self = {arena,
                  {NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, bool, count)},
                  NEW_ARRAY(arena, int, count),
                  NEW_ARRAY(arena, int_vector, count)};
  visit(&self, &program->body);
  while (self.pending.count) {
    const int_vector *followers = &self.followers[self.pending.items[--self.pending.count]];
    EACH (follower, *followers) set_remote(&self, *follower);
  }
  return self.sides;
}
