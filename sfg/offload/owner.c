/* Whether each cell that a parallel loop touches belongs to one iteration. */
#include "sfg/offload/owner.h"

#include "sfg/ir/build.h"
#include <string.h>

static bool runs_once_at_most(const facts *facts, const ir_inst *loop, int axis) {
  ir_inst *const *bounds = &loop->args[2 * (size_t)axis];
  return (__int128)fact_of(facts, bounds[1])->range.high - fact_of(facts, bounds[0])->range.low <= 1;
}

/* Whether `index` differs for every two values of the loop's index on `axis`, whatever else varies. */
static bool tells_apart(const facts *facts, const ir_inst *index, const ir_inst *loop, int axis) {
  const fact *value = fact_of(facts, index);
  int64_t factor = linear_factor(&value->form, loop, axis);
  for (int k = 0; k < value->form.count; k++) {
    const ir_inst *atom = value->form.terms[k].atom;
    bool is_own_index = atom->op == IR_INDEX && atom->target == loop && atom->part == axis;
    if (!is_own_index && !fact_of(facts, atom)->invariant) return false;
  }
  /* Where the form may wrap, only an odd factor keeps it one-to-one, and only if no bits of the index are cut off. */
  if (value->exact) return factor != 0;
  return factor % 2 != 0 && ir_type_size(index->type) >= ir_type_size(loop->args[2 * (size_t)axis]->type);
}

static bool all_agree(const facts *facts, const ir_block *accesses, int position) {
  const ir_inst *first = accesses->items[0]->args[position];
  EACH (access, *accesses) {
    const ir_inst *index = (*access)->args[position];
    const fact *a = fact_of(facts, first), *b = fact_of(facts, index);
    if (!linear_equal(&a->form, &b->form) || (first->type != index->type && !(a->exact && b->exact))) return false;
  }
  return true;
}

owner find_owner(const facts *facts, const ir_inst *loop, const ir_block *accesses) {
  owner result = {.exists = true, .is_concrete = true};
  const ir_inst *first = accesses->items[0];
  for (int axis = 0; loop && axis < loop->arg_count / 2; axis++) {
    if (runs_once_at_most(facts, loop, axis)) continue;
    int position = 0;
    while (position < ir_index_count(first) &&
           !(tells_apart(facts, first->args[position], loop, axis) && all_agree(facts, accesses, position)))
      position++;
    if (position == ir_index_count(first)) return (owner){0};
    const fact *index = fact_of(facts, first->args[position]);
    result.is_concrete &= index->exact && index->form.count == 1;
    result.axis[axis].position = position;
    result.axis[axis].factor = linear_factor(&index->form, loop, axis);
    result.axis[axis].offset = index->form.constant;
  }
  return result;
}

bool same_owner(const owner *a, const owner *b) {
  return a->is_concrete && b->is_concrete && memcmp(a->axis, b->axis, sizeof a->axis) == 0;
}

typedef struct demoter {
  ir_copier copier;
  const places *places;
  const bool *is_owned; /* by place */
} demoter;

static ir_inst *demote(ir_copier *copier, const ir_inst *inst) {
  const demoter *self = (demoter *)copier;
  if (inst->op != IR_ATOMIC || !self->is_owned[place_of(self->places, inst)]) return ir_copy(copier, inst);
  ir_builder *builder = &copier->builder;
  ir_inst *indices[TW_MAX_AXES];
  int count = ir_index_count(inst);
  for (int k = 0; k < count; k++) indices[k] = ir_mapped(copier, inst->args[k]);
  ir_inst *old = ir_access(builder, IR_LOAD, inst->param, inst->part, count, indices, NULL);
  ir_inst *updated = ir_binary(builder, inst->combine, old, ir_mapped(copier, ir_written(inst)));
  old->proved = ir_access(builder, IR_STORE, inst->param, inst->part, count, indices, updated)->proved = inst->proved;
  return old;
}

ir_function *demote_atomics_on(arena *arena, const ir_function *task, const places *places, const bool *is_owned) {
  demoter self = {ir_start_copy(arena, task, demote), places, is_owned};
  ir_rewrite_block(&self.copier, &task->body);
  return self.copier.builder.function;
}

ir_function *demote_atomics(arena *arena, const ir_function *task) {
  places places = places_of(arena, task);
  bool *is_owned = NEW_ARRAY(arena, bool, places.field_count);
  facts facts = facts_of(arena, task, NULL);
  const ir_block *accesses = accesses_by_place(arena, &places, task);
  for (int place = 0; place < places.field_count; place++)
    is_owned[place] = accesses[place].count && find_owner(&facts, ir_task_loop(task), &accesses[place]).exists;
  return demote_atomics_on(arena, task, &places, is_owned);
}
