/* A task's uses of the masks, lists and allocators of sparse nodes. Each of these states is one cell. */
#include "sfg/meta/masks.h"

#include "sfg/offload/sparse.h"

enum { LOOKS_UP = 0, OBSERVES = 1, WRITES = 2 };

typedef struct collector {
  arena *arena;
  task_meta *meta;
  const ir_function *task;
  int first_use;
} collector;

static state_use *use_of(const collector *self, int param, int64_t node, state_kind kind) {
  task_meta *meta = self->meta;
  for (int k = self->first_use; k < meta->uses.count; k++) {
    state_use *use = &meta->uses.items[k];
    if (use->kind == kind && use->node == node && in_one_tree(self->task, use->param, param)) return use;
  }
  state_use added = {param, .input = INPUT_READ, .owner = {!meta->loop, !meta->loop}, .kind = kind, .node = (int)node};
  PUSH(self->arena, added.footprints, (footprint){ACCESS_READ});
  PUSH(self->arena, meta->uses, added);
  return &meta->uses.items[meta->uses.count - 1];
}

static void touch(const collector *self, int param, int64_t node, state_kind kind, unsigned how) {
  state_use *use = use_of(self, param, node, kind);
  use->is_loaded |= how & OBSERVES;
  if (!(how & WRITES) || use->is_output) return;
  use->is_output = true;
  PUSH(self->arena, use->footprints, (footprint){ACCESS_MAY_WRITE});
}

static void add_uses(const collector *self, const ir_inst *inst, const ir_layout *layout) {
  const ir_structure *tree = layout->structure;
  if (ir_is_loop_over_field(inst) || inst->op == IR_LIST)
    touch(self, inst->param, layout->node, STATE_LIST, inst->op == IR_LIST ? WRITES : OBSERVES);
  if (ir_is_loop_over_field(inst)) return;
  bool activates = inst->op == IR_ACTIVATE || inst->op == IR_APPEND;
  for (int64_t node = layout->node; node >= 0; node = tree->nodes[node].parent) {
    touch(self, inst->param, node, STATE_MASK, activates ? WRITES : LOOKS_UP);
    if (activates && ir_has_pool(&tree->nodes[node])) touch(self, inst->param, node, STATE_ALLOCATOR, WRITES);
  }
  if (inst->op != IR_ACTIVATE && !ir_is_field_access(inst))
    touch(self, inst->param, layout->node, STATE_MASK, OBSERVES);
  if (inst->op != IR_DEACTIVATE && inst->op != IR_COLLECT) return;
  /* Collecting changes no cell's activity, but it does write the tables that look-ups read. */
  for (int64_t node = layout->node; node < tree->node_count; node++) {
    if (!ir_is_under(tree, node, layout->node)) continue;
    touch(self, inst->param, node, STATE_MASK, OBSERVES | WRITES);
    if (ir_has_pool(&tree->nodes[node])) touch(self, inst->param, node, STATE_ALLOCATOR, OBSERVES | WRITES);
  }
}

void add_structure_uses(arena *arena, task_meta *meta, const ir_function *task, const ir_block *all) {
  collector self = {arena, meta, task, meta->uses.count};
  EACH (inst, *all) {
    const ir_layout *layout = ir_touches_field(*inst) ? ir_sparse_layout(task, (*inst)->param) : NULL;
    if (layout) add_uses(&self, *inst, layout);
    meta->deactivates |= (*inst)->op == IR_DEACTIVATE;
    meta->is_upkeep |= (*inst)->op == IR_LIST || (*inst)->op == IR_COLLECT;
  }
}

void add_activation_uses(arena *arena, task_meta *meta, const ir_layout *layout) {
  ir_function task = {.params = {&(ir_param){.layout = layout}, 1, 1}};
  add_uses(&(collector){arena, meta, &task, meta->uses.count}, &(ir_inst){IR_ACTIVATE}, layout);
}
