/* Cuts a loop in blocks into segments, and finds where each value comes from. */
#include "sfg/lower/blocks/outline.h"

/* A deeper value is a root, which bounds both the recursion and what is computed again. */
enum { DEEPEST_FLOATING = 24 };
/* In instructions: what a thread loop adds to the code. */
enum { LOOP_SIZE = 16 };

typedef struct outliner {
  arena *arena;
  outline outline;
  const ir_inst **collective;
} outliner;

static void find_origin(outliner *self, const ir_inst *inst, segment *in) {
  origin *origins = self->outline.origins, own = {in, 1, .latest = inst->op == IR_INDEX ? in->number : 0};
  for (int k = 0; k < inst->arg_count; k++) {
    const origin *operand = &origins[inst->args[k]->id];
    own.depth = (int)max64(own.depth, operand->depth + 1);
    own.latest = (int)max64(own.latest, operand->latest);
    if (!operand->source) continue;
    own.is_mixed |= operand->is_mixed || (own.source && own.source != operand->source);
    if (!own.source || own.source->number < operand->source->number) own.source = operand->source;
  }
  bool is_cheap = ir_has(inst, IR_PURE) && !ir_has(inst, IR_LIBRARY) && (!ir_is_division(inst) || inst->proved);
  if (!is_cheap || own.depth > DEEPEST_FLOATING)
    own = (origin){in, .source = self->outline.varies[inst->id] ? in : NULL, .latest = in->number};
  origins[inst->id] = own;
}

static void note_use(outliner *self, segment *user, const ir_inst *local, bool writes) {
  EACH (use, user->locals) {
    if (use->local != local) continue;
    use->writes |= writes;
    return;
  }
  PUSH(self->arena, user->locals, (local_use){local, writes});
}

static void study_segment(outliner *self, step *step) {
  segment *own = &step->segment;
  own->number = ++self->outline.segment_count;
  EACH (inst, own->code) find_origin(self, *inst, own);
  ir_block all = ir_flatten(self->arena, &own->code);
  step->size = own->size = LOOP_SIZE + all.count;
  EACH (inst, all) {
    segment *home = ir_is_local_access(*inst) ? self->outline.origins[(*inst)->target->id].segment : NULL;
    if (!home || home == own) continue;
    note_use(self, home, (*inst)->target, true);
    note_use(self, own, (*inst)->target, ir_writes(*inst));
  }
}

static steps steps_of(outliner *self, const ir_block *block) {
  steps list = {0};
  for (int first = 0, end; first < block->count; first = end) {
    step *own = NEW(self->arena, step);
    PUSH(self->arena, list, own);
    for (end = first; end < block->count && !self->collective[block->items[end]->id];) end++;
    if (end > first) {
      own->segment.code = (ir_block){block->items + first, end - first};
      study_segment(self, own);
      continue;
    }
    own->inst = block->items[end++];
    own->body = steps_of(self, &own->inst->body);
    own->other = steps_of(self, &own->inst->other);
    own->size = 1;
    EACH (inner, own->body) own->size += (*inner)->size;
    EACH (inner, own->other) own->size += (*inner)->size;
  }
  return list;
}

outline outline_of(arena *arena, const ir_function *task, const bool *is_settled) {
  outliner self = {arena,
                   {task, ir_task_loop(task), .origins = NEW_ARRAY(arena, origin, task->id_count)},
                   find_collective(arena, task)};
  self.outline.varies = find_varying(arena, task, self.collective, is_settled);
  self.outline.steps = steps_of(&self, &self.outline.loop->body);
  return self.outline;
}
