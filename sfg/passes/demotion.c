/* Activation demotion: a task does not activate what it activated when it last ran, with the same list, addresses and
 * guards, if nothing has been deactivated since. The writes stay guarded, in case a pool was full then. */
#include "sfg/ir/build.h"
#include "sfg/passes/passes.h"

/* ---- What may differ between two runs ---- */

typedef struct tainter {
  const bool *differs; /* by parameter */
  bool *tainted;       /* by id. Of a local: its contents. Of a BLOCK: whether it is left */
  bool changed;
} tainter;

static void taint(tainter *self, const ir_inst *inst) {
  self->changed |= !self->tainted[inst->id];
  self->tainted[inst->id] = true;
}

static bool is_source(const tainter *self, const ir_inst *inst) {
  if (ir_is_local_access(inst) || ir_is_counter(inst)) return self->tainted[inst->target->id];
  if (ir_names_cell(inst) && inst->type != IR_VOID) return true;
  return ir_names_param(inst) && self->differs[inst->param];
}

/* `uncertain`: whether the block runs may differ. */
static void spread(tainter *self, const ir_block *block, bool uncertain) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    bool is_tainted = self->tainted[inst->id] || is_source(self, inst) || (uncertain && ir_has(inst, IR_EFFECT));
    for (int k = 0; k < inst->arg_count; k++) is_tainted |= self->tainted[inst->args[k]->id];
    if (is_tainted) taint(self, inst);
    if (is_tainted && ir_has(inst, IR_EFFECT) && inst->target) taint(self, inst->target);
    spread(self, &inst->body, uncertain || is_tainted);
    spread(self, &inst->other, uncertain || is_tainted);
  }
}

static bool may_differ(const task_list *list, const task *earlier, const task *later, int param) {
  if (earlier->operands[param] == later->operands[param]) return false;
  const known_param *a = &list->operands.items[earlier->operands[param]].known;
  const known_param *b = &list->operands.items[later->operands[param]].known;
  return !a->has_scalar || !b->has_scalar || a->scalar != b->scalar;
}

/* ---- The pass ---- */

typedef struct demoter {
  ir_copier copier;
  pass_context *context;
  task_list *list;
  const task *originals;
  int *written_by, *deactivated_by; /* by the state of a mask: 1 + the last such task, or 0 */
  bool *repeats;                    /* by id */
} demoter;

static bool has_same_list(const demoter *self, int earlier, const task *later) {
  EACH (use, later->meta->uses)
    if (use->kind == STATE_LIST &&
        self->written_by[node_state(self->list, later, use->param, use->node, STATE_MASK)] > earlier)
      return false;
  return true;
}

/* Marks the activations that the earlier task has made, and returns whether there are any. */
static bool find_repeats(demoter *self, int earlier, const task *later) {
  arena *arena = self->context->arena;
  const ir_function *function = later->function;
  bool *differs = NEW_ARRAY(arena, bool, function->params.count), found = false;
  for (int k = 0; k < function->params.count; k++)
    differs[k] = may_differ(self->list, &self->originals[earlier], later, k);
  tainter taints = {differs, NEW_ARRAY(arena, bool, function->id_count), true};
  while (taints.changed) {
    taints.changed = false;
    spread(&taints, &function->body, false);
  }
  ir_block all = ir_flatten(arena, &function->body);
  EACH (each, all) {
    const ir_inst *inst = *each;
    if (inst->op != IR_ACTIVATE || taints.tainted[inst->id] || !ir_sparse_layout(function, inst->param)) continue;
    int mask = node_state(self->list, later, inst->param, ir_sparse_layout(function, inst->param)->node, STATE_MASK);
    found |= self->repeats[inst->id] = self->deactivated_by[mask] <= earlier;
  }
  return found;
}

static ir_inst *drop_repeat(ir_copier *copier, const ir_inst *inst) {
  return ((demoter *)copier)->repeats[inst->id] ? NULL : ir_copy(copier, inst);
}

static bool writes_mask(const state_use *use) { return use->kind == STATE_MASK && use->is_output; }

static void demote(demoter *self, int at) {
  enum { RUNS_COMPARED = 8 };
  pass_context *context = self->context;
  task *later = &self->list->tasks.items[at];
  self->repeats = NEW_ARRAY(context->arena, bool, later->function->id_count);
  for (int earlier = at - 1, tries = 0; earlier >= 0 && tries < RUNS_COMPARED; earlier--) {
    if (self->originals[earlier].function != later->function) continue;
    if (!has_same_list(self, earlier, later)) return;
    tries++;
    if (!find_repeats(self, earlier, later)) continue;
    self->copier = ir_start_copy(context->arena, later->function, drop_repeat);
    ir_rewrite_block(&self->copier, &later->function->body);
    rebuild_task(context->arena, self->list, later, self->copier.builder.function, later->operands);
    context->counts.tasks_demoted++;
    if (context->notes)
      text_printf(context->notes, "  task %d does not activate what task %d has\n", later->source,
                  self->originals[earlier].source);
    return;
  }
}

void demote_activations(pass_context *context, task_list *list) {
  arena *arena = context->arena;
  demoter self = {.context = context,
                  .list = list,
                  .originals = COPY_ARRAY(arena, task, list->tasks.items, list->tasks.count),
                  .written_by = NEW_ARRAY(arena, int, list->state_count),
                  .deactivated_by = NEW_ARRAY(arena, int, list->state_count)};
  for (int at = 0; at < list->tasks.count; at++) {
    const task *task = &list->tasks.items[at];
    bool activates = false;
    EACH (use, task->meta->uses) activates |= writes_mask(use);
    if (activates && !is_rigid(task)) demote(&self, at);
    EACH (use, task->meta->uses) {
      if (!writes_mask(use)) continue;
      self.written_by[state_of(list, task, use)] = at + 1;
      if (task->meta->deactivates) self.deactivated_by[state_of(list, task, use)] = at + 1;
    }
  }
}
