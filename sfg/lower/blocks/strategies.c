/* Where the thread loop is cut. Collective loops are interchanged with it, and for `A; if c { B; barrier; C }; D`:
 *
 *   interchange   par{A}; if c { par{B}; par{C} }; par{D}
 *   ifsplit       par{A; if c {B}}; par{if c {C}; D}
 *   ifhoist       if c { par{A; B}; par{C; D} } else { par{A; D} }
 *
 * A condition that A may change is known only once A has run. The first thread's then serves for all, so even threads
 * that race on it never part. */
#include "sfg/lower/blocks/splitter.h"

/* The instructions that hoisting may add: twice the task's, but at least this many. */
enum { LEAST_BUDGET = 1024 };

typedef struct walker {
  splitter *splitter;
  tw_barrier_strategy strategy;
  int64_t budget;
} walker;

static void walk(walker *self, const steps *list, ir_inst *guard);

void emit_barrier(splitter *self) {
  end_phase(self);
  if (self->is_for_device) ir_emit(&self->copier.builder, IR_BARRIER, IR_VOID, 0, NULL);
}

/* Maps the operands of a collective instruction, inside its guard. Returns the block that is outside that. */
static ir_block *decide(splitter *self, const ir_inst *inst, ir_inst *guard) {
  ir_builder *builder = &self->copier.builder;
  piece ballots[2];
  int count = 0;
  for (int k = 0; k < inst->arg_count; k++) {
    const ir_inst *value = inst->args[k];
    if (!self->outline->varies[value->id]) continue;
    ballots[count] = (piece){guard, NULL, value,
                             add_scratch(builder->arena, builder->function, "ballot", scratch_type(value->type), 1)};
    PUSH(builder->arena, self->pending, ballots[count++]);
  }
  if (count) emit_barrier(self);
  ir_block *outside = enter_guard(self, guard);
  fetch_uniform_operands(self, inst);
  for (const piece *own = ballots; own < ballots + count; own++)
    self->copier.map[own->value->id] =
        ir_cast(builder, own->value->type, access_cell(builder, own->ballot, ir_constant(builder, IR_I32, 0), NULL));
  if (count) emit_barrier(self);
  return outside;
}

/* Goes through `list` in a block of the frame's, with `pending` before it. */
static void walk_into(walker *self, ir_block *block, phase pending, const steps *list) {
  splitter *splitter = self->splitter;
  ir_builder *builder = &splitter->copier.builder;
  ir_block *before = ir_enter(builder, block);
  EACH (piece, pending) PUSH(builder->arena, splitter->pending, *piece);
  walk(self, list, NULL);
  end_phase(splitter);
  ir_enter(builder, before);
}

static void interchange(walker *self, const step *step, ir_inst *guard) {
  splitter *splitter = self->splitter;
  bool is_known = true;
  for (int k = 0; k < step->inst->arg_count; k++) is_known &= !splitter->outline->varies[step->inst->args[k]->id];
  if (is_known) end_phase(splitter);
  ir_block *outside = decide(splitter, step->inst, guard);
  ir_inst *copy = ir_copy_header(&splitter->copier, step->inst);
  walk_into(self, &copy->body, (phase){0}, &step->body);
  walk_into(self, &copy->other, (phase){0}, &step->other);
  ir_enter(&splitter->copier.builder, outside);
}

static void split_if(walker *self, const step *step, ir_inst *guard) {
  ir_builder *builder = &self->splitter->copier.builder;
  ir_inst *taken = ir_local(builder, IR_BOOL, 0, "is_taken"), *passed = ir_local(builder, IR_BOOL, 0, "is_passed");
  ir_block *outside = decide(self->splitter, step->inst, guard);
  ir_inst *condition = ir_mapped(&self->splitter->copier, step->inst->args[0]);
  ir_set(builder, taken, NULL, condition);
  ir_set(builder, passed, NULL, ir_unary(builder, IR_NOT, condition));
  ir_enter(builder, outside);
  walk(self, &step->body, taken);
  walk(self, &step->other, passed);
}

static bool may_hoist(const walker *self, const step *step) {
  return step->inst && step->inst->op == IR_IF && !self->splitter->outline->varies[step->inst->args[0]->id];
}

/* Takes what is pending into both sides of the IF at `at`, and what follows as far as the budget goes. Each further IF
 * in that doubles it again. Returns the next step, or 0 if it cannot. */
static int hoist_if(walker *self, const steps *list, int at) {
  splitter *splitter = self->splitter;
  phase pending = splitter->pending;
  int64_t size = 0, copies = 1;
  EACH (piece, pending) size += piece->segment->size;
  if (!may_hoist(self, list->items[at]) || size >= self->budget) return 0;
  int end = at + 1;
  for (; end < list->count && (!list->items[end]->inst || may_hoist(self, list->items[end])); end++) {
    if (list->items[end]->inst) copies *= 2;
    if ((size + list->items[end]->size) * copies > self->budget) break;
    size += list->items[end]->size;
  }
  self->budget -= size;
  splitter->pending = (phase){0};
  const step *branch = list->items[at];
  decide(splitter, branch->inst, NULL);
  ir_inst *copy = ir_copy_header(&splitter->copier, branch->inst);
  for (int side = 0; side < 2; side++) {
    steps joined = side ? branch->other : branch->body;
    joined.capacity = joined.count;
    for (int k = at + 1; k < end; k++) PUSH(splitter->copier.builder.arena, joined, list->items[k]);
    walk_into(self, side ? &copy->other : &copy->body, pending, &joined);
  }
  return end;
}

static void walk(walker *self, const steps *list, ir_inst *guard) {
  for (int at = 0, next; at < list->count; at = next) {
    const step *step = list->items[at];
    next = self->strategy == TW_BARRIERS_IFHOIST && step->inst ? hoist_if(self, list, at) : 0;
    if (next) continue;
    next = at + 1;
    if (!step->inst)
      add_segment(self->splitter, &step->segment, guard);
    else if (step->inst->op == IR_BARRIER)
      emit_barrier(self->splitter);
    else if (step->inst->op == IR_IF && self->strategy == TW_BARRIERS_IFSPLIT)
      split_if(self, step, guard);
    else
      interchange(self, step, guard);
    if (step->inst && step->inst->op == IR_LEAVE) return;
  }
}

void emit_steps(splitter *self, tw_barrier_strategy strategy) {
  walker walker = {self, strategy, max64(LEAST_BUDGET, 2 * (int64_t)self->outline->task->id_count)};
  walk_into(&walker, self->copier.builder.block, (phase){0}, &self->outline->steps);
}
