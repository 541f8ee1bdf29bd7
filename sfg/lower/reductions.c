/* Atomics on one cell from every iteration become a private accumulator for each chunk, and scatters are found. */
#include "sfg/base/map.h"
#include "sfg/lower/lowering.h"
#include "sfg/offload/places.h"

#include <math.h>

enum { DEEPEST_INDEX = 8, MOST_OBSTACLES = 256 };

/* The bounds of an access's indices. */
typedef struct reach {
  interval axis[TW_MAX_AXES];
} reach;
typedef VECTOR(reach) reach_list;

/* What is found out once about a task, so that each of its atomics takes little time. */
typedef struct survey {
  arena *arena;
  const lowering *lowering;
  places places;
  const ir_block *accesses; /* by place */
  bool *is_written;         /* by place: in the loop */
  const int *uses;          /* by id */
  bool *is_always_reached;  /* by id: every chunk runs it */
  int_map obstacles_of;     /* by place and operator: 1 + the number of a list */
  VECTOR(reach_list) obstacles;
  int_map reductions; /* by cell and operator: 1 + its number */
} survey;

/* The value that leaves any other as it is. */
static ir_word identity_of(ir_op combine, ir_type type) {
  if (ir_is_float(type)) return ir_from_double(type, combine == IR_ADD ? -0.0 : combine == IR_MUL ? 1 : (double)NAN);
  switch (combine) {
  case IR_MUL: return 1;
  case IR_MIN: return ir_greatest(type);
  case IR_MAX: return ir_least(type);
  case IR_AND: return UINT64_MAX;
  default: return 0;
  }
}

static survey survey_of(arena *arena, const lowering *lowering) {
  survey self = {arena, lowering, places_of(arena, lowering->task), .uses = ir_count_uses(arena, lowering->task),
                 NEW_ARRAY(arena, bool, lowering->task->id_count)};
  self.accesses = accesses_by_place(arena, &self.places, lowering->task);
  self.is_written = NEW_ARRAY(arena, bool, self.places.field_count);
  EACH (inst, lowering->iteration)
    if (ir_is_field_access(*inst) && ir_writes(*inst)) self.is_written[place_of(&self.places, *inst)] = true;
  /* Nothing leaves the loop's own block, and a chunk is never empty, but a sparse loop's may have no active cell. */
  EACH (inst, lowering->loop->body) self.is_always_reached[(*inst)->id] = !lowering->tile;
  return self;
}

static bool may_change(const survey *self, const ir_inst *load) {
  return self->is_written[place_of(&self->places, load)] || ir_sparse_layout(self->lowering->task, load->param);
}

/* Whether a value is the same in every iteration, and computing it again after them raises no new fault. */
static bool is_steady(const survey *self, const ir_inst *value, int depth) {
  if (self->lowering->courses[value->id].kind == COURSE_FIXED) return true;
  if (depth == DEEPEST_INDEX ||
      (value->op == IR_LOAD ? may_change(self, value) : !ir_has(value, IR_PURE) || value->op == IR_INDEX))
    return false;
  for (int k = 0; k < value->arg_count; k++)
    if (!is_steady(self, value->args[k], depth + 1)) return false;
  bool may_fault = (value->op == IR_LOAD || ir_is_division(value)) && !cannot_fault(&self->lowering->facts, value);
  return !may_fault || self->is_always_reached[value->id];
}

static reach reach_of(const survey *self, const ir_inst *access) {
  reach result = {0};
  for (int k = 0; k < ir_index_count(access); k++)
    result.axis[k] = fact_of(&self->lowering->facts, access->args[k])->range;
  return result;
}

static bool may_meet(const reach *a, const reach *b) {
  for (int k = 0; k < TW_MAX_AXES; k++)
    if (a->axis[k].high < b->axis[k].low || b->axis[k].high < a->axis[k].low) return false;
  return true;
}

/* In a full list, the last one grows to hold the others. */
static void add_obstacle(arena *arena, reach_list *list, reach added) {
  if (list->count < MOST_OBSTACLES) PUSH(arena, *list, added);
  interval *last = list->items[list->count - 1].axis;
  for (int k = 0; k < TW_MAX_AXES; k++)
    last[k] = (interval){min64(last[k].low, added.axis[k].low), max64(last[k].high, added.axis[k].high)};
}

/* The accesses to an atomic's place, but for the updates with its operator whose old value is unused. */
static reach_list obstacles_to(survey *self, const ir_inst *atomic) {
  int place = place_of(&self->places, atomic);
  int *known = map_at(self->arena, &self->obstacles_of, pair_key(place, atomic->combine));
  if (*known) return self->obstacles.items[*known - 1];
  reach_list found = {0};
  EACH (other, self->accesses[place])
    if ((*other)->op != IR_ATOMIC || (*other)->combine != atomic->combine || self->uses[(*other)->id])
      add_obstacle(self->arena, &found, reach_of(self, *other));
  PUSH(self->arena, self->obstacles, found);
  *known = self->obstacles.count;
  return found;
}

/* An update may wait for the chunk's end if nothing in the task can tell, as no obstacle may touch its cell. */
static bool may_wait(survey *self, const ir_inst *atomic) {
  if (ir_sparse_layout(self->lowering->task, atomic->param)) return false;
  for (int k = 0; k < ir_index_count(atomic); k++)
    if (!is_steady(self, atomic->args[k], 0)) return false;
  reach own = reach_of(self, atomic);
  reach_list obstacles = obstacles_to(self, atomic);
  EACH (other, obstacles)
    if (may_meet(&own, other)) return false;
  return true;
}

/* The same for atomics with one operator whose indices are the same values, or equal constants. */
static digest reduction_key(const ir_inst *atomic) {
  uint64_t words[3 + 2 * TW_MAX_AXES] = {(uint64_t)atomic->param, (uint64_t)atomic->part, atomic->combine};
  for (int k = 0; k < ir_index_count(atomic); k++) {
    const ir_inst *index = atomic->args[k];
    words[3 + 2 * k] = index->op == IR_CONST;
    words[4 + 2 * k] = index->op == IR_CONST ? index->bits : (uint64_t)index->id;
  }
  return digest_of(words, sizeof words);
}

/* A long sum of f32s drifts, so the CPU adds in f64. A GPU's f64 is slow or absent, so it compensates instead. */
static void give_accumulator(lowering *self, int_map *reductions, ir_block *list, ir_inst *atomic) {
  ir_builder *builder = &self->copier.builder;
  int *known = map_at(builder->arena, reductions, reduction_key(atomic));
  if (*known) {
    const ir_inst *first = list->items[*known - 1];
    self->accumulators[atomic->id] = self->accumulators[first->id];
    self->excesses[atomic->id] = self->excesses[first->id];
    return;
  }
  PUSH(builder->arena, *list, atomic);
  *known = list->count;
  bool drifts = atomic->type == IR_F32 && atomic->combine == IR_ADD;
  ir_type type = drifts && !self->is_for_device ? IR_F64 : atomic->type;
  reduction added = {atomic->param, atomic->type, atomic->combine, type, identity_of(atomic->combine, type)};
  PUSH(self->arena, self->interface->reductions, added);
  ir_inst *accumulator = ir_local(builder, type, 0, self->task->params.items[atomic->param].name);
  ir_set(builder, accumulator, NULL, ir_constant(builder, type, added.identity));
  self->accumulators[atomic->id] = accumulator;
  if (drifts && self->is_for_device) self->excesses[atomic->id] = ir_local(builder, type, 0, "excess");
}

/* Kahan's sum. An infinite one has no excess. */
static void add_compensated(ir_builder *builder, ir_inst *total, ir_inst *excess, ir_inst *value) {
  ir_inst *old = ir_get(builder, total, NULL), *term = ir_binary(builder, IR_SUB, value, ir_get(builder, excess, NULL));
  ir_inst *sum = ir_binary(builder, IR_ADD, old, term);
  ir_inst *added = ir_binary(builder, IR_SUB, ir_binary(builder, IR_SUB, sum, old), term);
  ir_inst *is_finite =
      ir_with_constant(builder, IR_LT, ir_unary(builder, IR_ABS, added), ir_from_double(IR_F32, (double)INFINITY));
  ir_set(builder, total, NULL, sum);
  ir_set(builder, excess, NULL, ir_select(builder, is_finite, added, ir_constant(builder, IR_F32, 0)));
}

ir_inst *emit_accumulation(lowering *self, const ir_inst *atomic, ir_inst *value) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *accumulator = self->accumulators[atomic->id];
  value = ir_cast(builder, accumulator->type, value);
  if (self->excesses[atomic->id]) {
    add_compensated(builder, accumulator, self->excesses[atomic->id], value);
    return value;
  }
  ir_inst *update = ir_emit(builder, IR_UPDATE, value->type, 1, &value);
  update->target = accumulator;
  update->combine = atomic->combine;
  return update;
}

static bool is_only_scattered(const survey *self, int param) {
  const lowering *lowering = self->lowering;
  const ir_param *field = &lowering->task->params.items[param];
  bool found = false;
  for (int k = 0; field->is_field && k < field->components; k++) {
    EACH (each, self->accesses[self->places.first_of_param[param] + k]) {
      const ir_inst *inst = *each;
      if (lowering->accumulators[inst->id]) continue;
      if (inst->op != IR_ATOMIC || inst->combine != IR_ADD || self->uses[inst->id] ||
          !cell_may_vary(&lowering->facts, inst))
        return false;
      found = true;
    }
  }
  return found && !lowering->trees[param].deactivates;
}

ir_word scatter_bits(const lowering *self, const ir_inst *access) {
  EACH (field, self->interface->scattered)
    if (field->param == access->param) return IR_SCATTERED;
  return 0;
}

void start_reductions(lowering *self, ir_block *list) {
  survey found = survey_of(self->copier.builder.arena, self);
  EACH (inst, self->iteration)
    if ((*inst)->op == IR_ATOMIC && may_wait(&found, *inst)) give_accumulator(self, &found.reductions, list, *inst);
  for (int k = 0; k < self->task->params.count && !self->is_for_device; k++) {
    const ir_param *param = &self->task->params.items[k];
    /* A mapped block may hold other types between the cells, which adding a copy would spoil. */
    if (param->role != IR_ROLE_VIEW && is_only_scattered(&found, k))
      PUSH(self->arena, self->interface->scattered, (scattered){k, param->type, param->layout->span});
  }
}

void finish_reductions(lowering *self, const ir_block *list) {
  ir_builder *builder = &self->copier.builder;
  bool *needed = NEW_ARRAY(builder->arena, bool, self->task->id_count);
  EACH (atomic, *list)
    for (int k = 0; k < ir_index_count(*atomic); k++) needed[(*atomic)->args[k]->id] = true;
  recompute(self, needed);
  for (int k = 0; k < list->count; k++) {
    /* A proof may rest on the atomic's being reached, which it need not have been. */
    ir_inst atomic = *list->items[k];
    atomic.proved = false;
    ir_inst *inside = emit_range_check(self, &atomic), *offset = ir_cast(builder, IR_I64, emit_offset(self, &atomic));
    if (inside) offset = ir_select(builder, inside, offset, ir_constant(builder, IR_I64, UINT64_MAX));
    ir_inst *value = ir_get(builder, self->accumulators[atomic.id], NULL);
    ir_emit(builder, IR_OUTPUT, IR_VOID, 1, &offset)->part = 2 * k;
    ir_emit(builder, IR_OUTPUT, IR_VOID, 1, &value)->part = 2 * k + 1;
  }
}
