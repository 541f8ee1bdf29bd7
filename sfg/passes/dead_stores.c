/* Dead-store elimination: an output goes when later tasks must-write all of it before any of them reads it. */
#include "sfg/ir/build.h"
#include "sfg/passes/passes.h"

/* A dead set that would grow past this forgets boxes, which only keeps stores. */
enum { MAX_DEAD_BOXES = 32 };

static bool is_dead(arena *arena, const box_set *dead, const state_use *use) {
  EACH (access, use->footprints)
    if (access->kind != ACCESS_READ && !box_set_covers(arena, dead, &access->box)) return false;
  return true;
}

/* An access that is wholly out of range has no footprint. The user should still hear of it. */
static bool only_faults(const state_use *use) { return use->is_output && !use->footprints.count; }

/* From the cells that are dead after a use to those that are dead before it. A reduction changes neither: what it
 * leaves in a cell matters exactly when what it found there does. */
static void step_back(arena *arena, box_set *dead, const state_use *use) {
  EACH (access, use->footprints) {
    if (access->kind != ACCESS_MUST_WRITE) continue;
    int kept = 0;
    EACH (old, *dead)
      if (!box_contains(&access->box, *old)) dead->items[kept++] = *old;
    dead->count = (int)min64(kept, MAX_DEAD_BOXES - 1);
    PUSH(arena, *dead, &access->box);
  }
  EACH (access, use->footprints) {
    if (access->kind != ACCESS_READ || !dead->count) continue;
    box_set rest = {0};
    EACH (old, *dead) box_subtract(arena, *old, &access->box, &rest);
    rest.count = (int)min64(rest.count, MAX_DEAD_BOXES);
    *dead = rest;
  }
}

typedef struct dropper {
  ir_copier copier;
  VECTOR(const state_use *) dropped;
} dropper;

static ir_inst *drop_store(ir_copier *copier, const ir_inst *inst) {
  if (ir_is_field_access(inst) && ir_writes(inst))
    EACH (use, ((dropper *)copier)->dropped)
      if (inst->param == (*use)->param && inst->part == (*use)->component) return NULL;
  return ir_copy(copier, inst);
}

/* Drops a task's dead outputs, and returns whether anything is left of it. */
static bool trim(pass_context *context, const task_list *list, task *task, const box_set *dead) {
  dropper self = {0};
  int outputs = 0, dead_outputs = 0;
  EACH (use, task->meta->uses) {
    outputs += use->is_output;
    if (!use->is_output || only_faults(use) || !is_dead(context->arena, &dead[state_of(list, task, use)], use))
      continue;
    dead_outputs++;
    /* The task's other outputs may depend on what it loads back. */
    if (!use->is_loaded && !is_rigid(task)) PUSH(context->arena, self.dropped, use);
  }
  if (dead_outputs == outputs && !task->meta->prints && !task->meta->asserts) {
    context->counts.stores_removed += outputs;
    context->counts.tasks_removed++;
    if (context->notes)
      text_printf(context->notes, "  task %d is removed: nothing reads what it writes\n", task->source);
    return false;
  }
  if (!self.dropped.count) return true;
  context->counts.stores_removed += self.dropped.count;
  EACH (use, self.dropped) {
    if (!context->notes) break;
    text_printf(context->notes, "  task %d no longer writes ", task->source);
    print_state(context->notes, list, state_of(list, task, *use));
    text_add(context->notes, ": nothing reads it\n");
  }
  self.copier = ir_start_copy(context->arena, task->function, drop_store);
  ir_rewrite_block(&self.copier, &task->function->body);
  rebuild_task(context->arena, list, task, self.copier.builder.function, task->operands);
  return true;
}

void remove_dead_stores(pass_context *context, task_list *list) {
  arena *arena = context->arena;
  box_set *dead = NEW_ARRAY(arena, box_set, list->state_count);
  EACH (field, list->operands) {
    if (!field->is_temporary) continue;
    box *whole = NEW(arena, box);
    *whole = box_of_layout(field->known.layout);
    for (int k = 0; k < field->known.layout->components; k++) PUSH(arena, dead[field->first_state + k], whole);
  }
  int first_kept = list->tasks.count;
  for (int at = list->tasks.count - 1; at >= 0; at--) {
    task *task = &list->tasks.items[at];
    if (!trim(context, list, task, dead)) continue;
    EACH (use, task->meta->uses) step_back(arena, &dead[state_of(list, task, use)], use);
    list->tasks.items[--first_kept] = *task;
  }
  if (!first_kept) return;
  list->tasks.items += first_kept;
  list->tasks.count -= first_kept;
  list->tasks.capacity -= first_kept;
}
