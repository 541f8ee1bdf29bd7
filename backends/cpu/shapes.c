/* Shapes, found by walking the interior until no local and no block becomes varying any more. */
#include "backends/cpu/shapes.h"

enum { MAX_STRIDE = 1 << 24, MAX_LOCAL_VECTORS = 256, FEWEST_LANES = 4 };

/* An instruction around the one being looked at. */
typedef struct enclosure {
  const ir_inst *inst;
  const struct enclosure *outer;
  int partings; /* varying IFs and BLOCKs, from this one outwards */
} enclosure;

typedef struct finder {
  shape *shapes;
  const ir_inst *sweep;
  int *partings; /* by the id of a local: those around its declaration */
  bool changed, refused;
} finder;

static shape strided(int64_t stride) {
  if (stride < -MAX_STRIDE || stride > MAX_STRIDE) return (shape){SHAPE_VARYING};
  return (shape){stride ? SHAPE_STRIDED : SHAPE_UNIFORM, stride};
}

static shape_kind widest_operand(const finder *self, const ir_inst *inst) {
  shape_kind kind = SHAPE_UNIFORM;
  for (int k = 0; k < inst->arg_count; k++)
    if (self->shapes[inst->args[k]->id].kind > kind) kind = self->shapes[inst->args[k]->id].kind;
  return kind;
}

static shape pure_shape(const finder *self, const ir_inst *inst) {
  const shape varying = {SHAPE_VARYING};
  if (inst->op == IR_INDEX) return strided(inst->target == self->sweep);
  shape_kind kind = widest_operand(self, inst);
  if (kind != SHAPE_STRIDED) return (shape){kind};
  if (!ir_is_integer(inst->type) || ir_type_size(inst->type) < 4) return varying;
  const ir_inst *first = inst->args[0], *last = inst->args[inst->arg_count - 1];
  int64_t a = self->shapes[first->id].stride, b = self->shapes[last->id].stride;
  switch (inst->op) {
  case IR_ADD: return strided(a + b);
  case IR_SUB: return strided(a - b);
  case IR_NEG: return strided(-a);
  case IR_MUL:
    return last->op == IR_CONST && last->bits + MAX_STRIDE <= 2 * (ir_word)MAX_STRIDE ? strided(a * (int64_t)last->bits)
                                                                                      : varying;
  /* Lane 0 may be idle. It lies a little below an index in range, where an i32 does not wrap. */
  case IR_CAST:
    return ir_type_size(inst->type) <= ir_type_size(first->type) || (inst->proved && a > 0) ? strided(a) : varying;
  default: return varying;
  }
}

static void make_varying(finder *self, const ir_inst *inst) {
  self->changed |= self->shapes[inst->id].kind != SHAPE_VARYING;
  self->shapes[inst->id].kind = SHAPE_VARYING;
}

static void visit_leave(finder *self, const ir_inst *leave, const enclosure *around) {
  const enclosure *block = around;
  while (block->outer && block->inst != leave->target) block = block->outer;
  if (around->partings > block->partings) make_varying(self, leave->target);
  self->shapes[leave->id].kind = self->shapes[leave->target->id].kind;
  for (; self->shapes[leave->id].kind == SHAPE_VARYING && around != block; around = around->outer)
    self->shapes[around->inst->id].escapes = true;
}

static void visit_block(finder *self, const ir_block *block, const enclosure *around) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    shape *own = &self->shapes[inst->id];
    bool differs = widest_operand(self, inst) != SHAPE_UNIFORM;
    if (ir_has(inst, IR_PURE)) {
      *own = pure_shape(self, inst);
    } else if (inst->op == IR_LOCAL) {
      self->partings[inst->id] = around->partings;
    } else if (inst->op == IR_LEAVE) {
      visit_leave(self, inst, around);
    } else if (ir_is_local_access(inst)) {
      if (inst->op == IR_UPDATE ||
          (inst->op == IR_SET && (differs || around->partings > self->partings[inst->target->id])))
        make_varying(self, inst->target);
      own->kind = differs ? SHAPE_VARYING : self->shapes[inst->target->id].kind;
    } else if (differs || inst->op == IR_ATOMIC || inst->op == IR_CALL) {
      own->kind = SHAPE_VARYING;
      self->refused |= inst->op == IR_FOR;
    }
    enclosure inside = {inst, around, around->partings + (own->kind == SHAPE_VARYING)};
    visit_block(self, &inst->body, &inside);
    visit_block(self, &inst->other, &inside);
  }
}

static bool is_run(const shapes *shapes, const ir_inst *offset) {
  return shapes->by_id[offset->id].kind == SHAPE_STRIDED && shapes->by_id[offset->id].stride == 1;
}

/* Only vectors of 32 bytes or more have quick masked loads, and only those of 64 quick masked stores. */
access_form form_of(const shapes *shapes, const ir_inst *access) {
  const ir_inst *offset = access->args[0];
  shape own = shapes->by_id[offset->id];
  bool loads = access->op == IR_LOAD, is_narrow = ir_type_size(loads ? access->type : ir_written(access)->type) < 4;
  bool may_guess = own.kind == SHAPE_VARYING && offset->type == IR_I32 && shapes->lanes > 1;
  if (may_guess && loads && own.drift > 0 && own.drift * shapes->lanes <= 2) return FORM_LIKELY_PAIR;
  if (access->bits == IR_ORDERED) return FORM_BY_LANE;
  if (is_run(shapes, offset)) return FORM_RUN;
  if (offset->op == IR_SELECT && is_run(shapes, offset->args[1]) && is_run(shapes, offset->args[2]))
    return FORM_EITHER_RUN;
  if (shapes->by_id[access->id].cell) return FORM_WHOLE_CELLS;
  if (is_narrow || shapes->vector_bytes < 32) return FORM_BY_LANE;
  if (may_guess && own.drift > 0.75 && own.drift < 1.25) return FORM_LIKELY_RUNS;
  if (!loads && shapes->vector_bytes < 64) return FORM_BY_LANE;
  if (own.kind == SHAPE_STRIDED && own.stride > 1 && own.stride <= shapes->lanes / (loads ? 2 : 4)) return FORM_STRIDED;
  return loads && shapes->lanes * ir_type_size(offset->type) <= shapes->vector_bytes ? FORM_GATHER : FORM_BY_LANE;
}

bool goes_by_lane(const shapes *shapes, const ir_inst *inst) {
  if (inst->op == IR_LOAD || inst->op == IR_STORE) return form_of(shapes, inst) == FORM_BY_LANE;
  if (ir_is_local_access(inst)) return inst->target->part && shapes->by_id[inst->args[0]->id].kind != SHAPE_UNIFORM;
  return inst->op == IR_POW || inst->op == IR_POPCOUNT || inst->op == IR_CLZ || inst->op == IR_ATOMIC ||
         inst->op == IR_REPORT || inst->op == IR_CALL;
}

/* Of the values that are vectors, in bytes. */
static int widest_type(const shapes *shapes, int *uses, const ir_block *all) {
  int widest = 4;
  EACH (inst, *all)
    if (is_widening(*inst)) uses[(*inst)->args[0]->id]--;
  EACH (each, *all) {
    const ir_inst *inst = *each;
    if (!is_varying(shapes, inst) || is_widening(inst) || (inst->op == IR_CAST && !uses[inst->id])) continue;
    if (inst->type != IR_VOID) widest = (int)max64(widest, ir_type_size(inst->type));
    for (int k = ir_is_field_access(inst);
         k < inst->arg_count && (ir_is_field_access(inst) || !goes_by_lane(shapes, inst)); k++)
      widest = (int)max64(widest, ir_type_size(inst->args[k]->type));
  }
  return widest;
}

/* Returns whether the sweep can run in lanes. */
static bool find_shapes(finder *self, const ir_inst *sweep, const ir_block *all) {
  self->sweep = sweep;
  self->refused = false;
  do {
    self->changed = false;
    visit_block(self, &sweep->other, &(enclosure){sweep});
  } while (self->changed);
  int local_vectors = 0;
  EACH (inst, *all)
    if ((*inst)->op == IR_LOCAL && self->shapes[(*inst)->id].kind == SHAPE_VARYING) local_vectors += (*inst)->part;
  return !self->refused && local_vectors <= MAX_LOCAL_VECTORS;
}

shapes shapes_of(arena *arena, const facts *facts, const ir_block *sweeps, int vector_bytes, bool may_narrow) {
  const ir_function *function = facts->function;
  finder self = {NEW_ARRAY(arena, shape, function->id_count), .partings = NEW_ARRAY(arena, int, function->id_count)};
  shapes result = {1, self.shapes, vector_bytes};
  int *uses = ir_count_uses(arena, function), widest = 0;
  int64_t length = 0;
  EACH (sweep, *sweeps) {
    ir_block all = ir_flatten(arena, &(*sweep)->other);
    if (!find_shapes(&self, *sweep, &all)) continue;
    self.shapes[(*sweep)->id].kind = SHAPE_VARYING;
    widest = (int)max64(widest, widest_type(&result, uses, &all));
    if (may_narrow) length = max64(length, usual_length(*sweep));
  }
  if (!widest) return result;
  result.lanes = vector_bytes / widest;
  while (result.lanes > FEWEST_LANES && length % result.lanes && length < 4 * (int64_t)result.lanes) result.lanes /= 2;
  EACH (sweep, *sweeps) {
    if (!is_varying(&result, *sweep)) continue;
    ir_block all = ir_flatten(arena, &(*sweep)->other);
    find_cell_stores(arena, &result, facts, *sweep);
    guess_drifts(&result, &all);
  }
  return result;
}
