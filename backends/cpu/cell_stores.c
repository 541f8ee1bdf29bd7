/* Finds the stores that together write whole cells of an interleaved field, and so can become plain vector stores. */
#include "backends/cpu/shapes.h"

typedef struct matcher {
  arena *arena;
  shapes *shapes;
  const facts *facts;
} matcher;

/* Whether the stores so far could not wait until after `inst`. */
static bool disturbs(const ir_inst *inst, const ir_block *stores, int param) {
  EACH (inner, inst->body)
    if (disturbs(*inner, stores, param)) return true;
  EACH (inner, inst->other)
    if (disturbs(*inner, stores, param)) return true;
  if (ir_is_field_access(inst))
    return inst->param == param && (inst->part >= stores->count || stores->items[inst->part]);
  return inst->op == IR_LEAVE || inst->op == IR_CALL;
}

static bool is_of_same_cell(const matcher *self, const ir_inst *a, const ir_inst *b) {
  if (b->op != IR_STORE || b->param != a->param || self->shapes->by_id[b->args[0]->id].kind != SHAPE_STRIDED)
    return false;
  linear moved = fact_of(self->facts, a->args[0])->form;
  moved.constant += b->part - a->part;
  return linear_equal(&moved, &fact_of(self->facts, b->args[0])->form);
}

static void match_from(const matcher *self, const ir_block *block, int first) {
  const ir_inst *leader = block->items[first];
  const shape *offset = &self->shapes->by_id[leader->args[0]->id];
  int count = self->facts->function->params.items[leader->param].components, found = 0;
  if (count < 2 || count > self->shapes->lanes / 2 || offset->kind != SHAPE_STRIDED || offset->stride != count) return;
  ir_block *stores = NEW(self->arena, ir_block);
  *stores = (ir_block){NEW_ARRAY(self->arena, ir_inst *, count), count, count};
  for (int at = first; at < block->count; at++) {
    ir_inst *inst = block->items[at];
    if (disturbs(inst, stores, leader->param)) return;
    if (!is_of_same_cell(self, leader, inst) || self->shapes->by_id[inst->id].cell) continue;
    stores->items[inst->part] = inst;
    if (++found < count) continue;
    EACH (store, *stores) self->shapes->by_id[(*store)->id].cell = stores;
    self->shapes->by_id[inst->id].ends_cell = true;
    return;
  }
}

static void match_in(const matcher *self, const ir_block *block) {
  for (int at = 0; at < block->count; at++) {
    const ir_inst *inst = block->items[at];
    match_in(self, &inst->body);
    match_in(self, &inst->other);
    if (inst->op == IR_STORE && !self->shapes->by_id[inst->id].cell) match_from(self, block, at);
  }
}

void find_cell_stores(arena *arena, shapes *shapes, const facts *facts, const ir_inst *sweep) {
  match_in(&(matcher){arena, shapes, facts}, &sweep->other);
}
