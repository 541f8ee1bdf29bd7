/* The control-flow graph of a task. */
#include "sfg/meta/cfg.h"

typedef struct cfg_builder {
  arena *arena;
  cfg nodes;           /* the last is the one being filled */
  int_vector *leavers; /* by the id of a BLOCK: the nodes that leave it */
} cfg_builder;

static int current(const cfg_builder *self) { return self->nodes.count - 1; }

static void add_edge(cfg_builder *self, int from, int to) {
  PUSH(self->arena, self->nodes.items[to].predecessors, from);
  PUSH(self->arena, self->nodes.items[from].successors, to);
}

/* Starts a node that follows `predecessor`, or nothing if that is -1. */
static int start_node(cfg_builder *self, int predecessor) {
  PUSH(self->arena, self->nodes, (cfg_node){0});
  if (predecessor >= 0) add_edge(self, predecessor, current(self));
  return current(self);
}

static void add_block(cfg_builder *self, const ir_block *block);

/* Returns the branch's last node. */
static int add_branch(cfg_builder *self, int from, const ir_block *block) {
  start_node(self, from);
  add_block(self, block);
  return current(self);
}

static void add_inst(cfg_builder *self, ir_inst *inst) {
  int before = current(self);
  switch (inst->op) {
  case IR_IF: {
    int taken = add_branch(self, before, &inst->body);
    add_edge(self, taken, start_node(self, add_branch(self, before, &inst->other)));
    break;
  }
  case IR_BLOCK:
    add_block(self, &inst->body);
    start_node(self, current(self));
    EACH (leaver, self->leavers[inst->id]) add_edge(self, *leaver, current(self));
    break;
  case IR_LEAVE:
    PUSH(self->arena, self->leavers[inst->target->id], before);
    start_node(self, -1);
    break;
  case IR_LOOP:
  case IR_FOR: {
    int head = start_node(self, before);
    add_edge(self, add_branch(self, head, &inst->body), head);
    start_node(self, inst->op == IR_FOR ? head : -1);
    break;
  }
  case IR_PARALLEL: add_block(self, &inst->body); break;
  case IR_BARRIER: {
    int own = start_node(self, before);
    self->nodes.items[own].barrier = inst;
    start_node(self, own);
    break;
  }
  default:
    if (ir_is_field_access(inst))
      PUSH(self->arena, self->nodes.items[before].accesses, inst);
    else if (ir_names_cell(inst) || inst->op == IR_PRINT)
      PUSH(self->arena, self->nodes.items[before].others, inst);
  }
}

static void add_block(cfg_builder *self, const ir_block *block) {
  EACH (inst, *block) add_inst(self, *inst);
}

cfg cfg_of(arena *arena, const ir_function *task) {
  cfg_builder self = {arena, .leavers = NEW_ARRAY(arena, int_vector, task->id_count)};
  start_node(&self, -1);
  add_block(&self, &task->body);
  return self.nodes;
}
