/* TaskMeta: footprints from the bounds of indices, and inputs from field-value killing. */
#include "sfg/meta/meta.h"

#include "sfg/meta/killing.h"
#include "sfg/meta/masks.h"
#include "sfg/meta/pieces.h"
#include <math.h>

enum { MAX_FOOTPRINTS = 12, CLAMPS_FOLLOWED = 4, WIDEST_STENCIL = 128 };

typedef struct analysis {
  arena *arena, *scratch;
  facts facts;
  killing killing;
  const int *uses;
  task_meta *meta;
} analysis;

static box whole_field(const analysis *self, int param) {
  box whole = {.axes = self->facts.function->params.items[param].axes};
  for (int k = 0; k < whole.axes; k++) {
    interval range = axis_range(&self->facts, param, k);
    whole.axis[k].begin = range.low;
    whole.axis[k].end = range.high + 1;
  }
  return whole;
}

/* Accesses out of range touch nothing. */
static box bounding_box(const analysis *self, const ir_inst *access) {
  box result = whole_field(self, access->param);
  for (int k = 0; k < result.axes; k++) {
    interval index = fact_of(&self->facts, access->args[k])->range;
    result.axis[k].begin = max64(result.axis[k].begin, index.low);
    result.axis[k].end = min64(result.axis[k].end - 1, index.high) + 1;
  }
  return result;
}

/* Whether an access that ran in every iteration would touch every cell of its bounding box. The cells that a sparse
 * loop leaves out count as written in a field of its own node, where they are zero before and after. */
static bool fills_box(const analysis *self, const ir_inst *access) {
  const ir_inst *loop = self->meta->loop;
  const ir_function *task = self->facts.function;
  if (loop && !self->meta->has_range) return false;
  if (loop && ir_is_loop_over_field(loop))
    return access->bits == IR_VISITED &&
           ir_sparse_layout(task, access->param)->node == ir_sparse_layout(task, loop->param)->node;
  unsigned axes_used = 0;
  for (int k = 0; k < ir_index_count(access); k++) {
    const fact *index = fact_of(&self->facts, access->args[k]);
    if (is_point(index->range)) continue;
    const struct linear_term *term = &index->form.terms[0];
    if (!index->exact || index->form.count != 1 || (term->factor != 1 && term->factor != -1)) return false;
    if (term->atom->op != IR_INDEX || term->atom->target != self->meta->loop) return false;
    if (axes_used >> term->atom->part & 1) return false;
    axes_used |= 1U << term->atom->part;
  }
  return true;
}

/* Bounds a form less the loop's index on `axis`, where its other terms are small, as an inner loop's index is. */
static bool bound_the_rest(const analysis *self, const linear *form, int axis, interval *rest) {
  __int128 low = form->constant, high = low;
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++) {
    if (term->atom->op == IR_INDEX && term->atom->target == self->meta->loop && term->atom->part == axis) continue;
    interval range = fact_of(&self->facts, term->atom)->range;
    low += (__int128)term->factor * (term->factor > 0 ? range.low : range.high);
    high += (__int128)term->factor * (term->factor > 0 ? range.high : range.low);
  }
  if (high - low > WIDEST_STENCIL || low < INT64_MIN || high > INT64_MAX) return false;
  *rest = (interval){(int64_t)low, (int64_t)high};
  return true;
}

/* Bounds `value` less the loop's index on `axis`, and returns whether the value follows that index. */
static bool find_offset(const analysis *self, const ir_inst *value, int axis, int depth, interval *offset) {
  const fact *known = fact_of(&self->facts, value);
  if ((value->op == IR_MIN || value->op == IR_MAX) && depth < CLAMPS_FOLLOWED) {
    interval a, b;
    bool follows = find_offset(self, value->args[0], axis, depth + 1, &a);
    follows |= find_offset(self, value->args[1], axis, depth + 1, &b);
    int64_t (*pick)(int64_t, int64_t) = value->op == IR_MIN ? min64 : max64;
    *offset = (interval){pick(a.low, b.low), pick(a.high, b.high)};
    return follows;
  }
  if (known->exact && linear_factor(&known->form, self->meta->loop, axis) == 1)
    if (bound_the_rest(self, &known->form, axis, offset)) return true;
  const box *range = &self->meta->range;
  if (__builtin_sub_overflow(known->range.low, range->axis[axis].end - 1, &offset->low)) offset->low = INT64_MIN;
  if (__builtin_sub_overflow(known->range.high, range->axis[axis].begin, &offset->high)) offset->high = INT64_MAX;
  return false;
}

/* The same for `(index + c) % period + d`, which `&` may spell. Gives the period, or 0. */
static int64_t find_wrapped_offset(const analysis *self, const ir_inst *value, int axis, interval *offset) {
  const fact *whole = fact_of(&self->facts, value);
  if (!whole->exact || whole->form.count != 1 || whole->form.terms[0].factor != 1) return 0;
  const ir_inst *wrap = whole->form.terms[0].atom;
  if (wrap->op != IR_MOD && wrap->op != IR_AND) return 0;
  const fact *inner = fact_of(&self->facts, wrap->args[0]);
  interval limit = fact_of(&self->facts, wrap->args[1])->range;
  if (!is_point(limit) || limit.low < 1 || limit.low >= INT32_MAX) return 0;
  int64_t period = limit.low + (wrap->op == IR_AND);
  if (wrap->op == IR_AND && period & limit.low) return 0;
  if (!inner->exact || inner->form.count != 1 || linear_factor(&inner->form, self->meta->loop, axis) != 1) return 0;
  int64_t shift = (inner->form.constant % period + whole->form.constant % period + 2 * period) % period;
  if (2 * shift > period) shift -= period;
  *offset = (interval){shift, shift};
  return period;
}

static void find_offsets(const analysis *self, const ir_inst *access, footprint *into) {
  for (int k = 0; self->meta->has_range && k < min64(into->box.axes, self->meta->range.axes); k++) {
    bool follows = find_offset(self, access->args[k], k, 0, &into->offset[k]);
    if (!follows) into->period[k] = find_wrapped_offset(self, access->args[k], k, &into->offset[k]);
    interval indices = {self->meta->range.axis[k].begin, self->meta->range.axis[k].end - 1};
    if (follows || into->period[k] ||
        find_piecewise_offset(&self->facts, access->args[k], self->meta->loop, k, indices, &into->offset[k],
                              &into->period[k]))
      into->offset_axes |= 1U << k;
  }
}

/* An offset that is exact holds modulo any period too. */
static void absorb(footprint *into, const footprint *other) {
  into->box = box_hull(&into->box, &other->box);
  into->is_scatter |= other->is_scatter;
  into->offset_axes &= other->offset_axes;
  for (int k = 0; k < into->box.axes; k++) {
    into->offset[k] = (interval){min64(into->offset[k].low, other->offset[k].low),
                                 max64(into->offset[k].high, other->offset[k].high)};
    if (into->period[k] && other->period[k] && into->period[k] != other->period[k]) into->offset_axes &= ~(1U << k);
    into->period[k] = max64(into->period[k], other->period[k]);
  }
}

static void add_footprint(const analysis *self, state_use *use, access_kind kind, const ir_inst *access) {
  footprint added = {kind, kind == ACCESS_REDUCE ? access->combine : IR_CONST, .box = bounding_box(self, access)};
  if (box_is_empty(&added.box)) return;
  added.is_scatter = kind == ACCESS_REDUCE && cell_may_vary(&self->facts, access);
  find_offsets(self, access, &added);
  /* Past the cap, footprints merge. A hull is more than was written, so it is no must-write. */
  bool crowded = use->footprints.count >= MAX_FOOTPRINTS;
  if (crowded && kind == ACCESS_MUST_WRITE) added.kind = ACCESS_MAY_WRITE;
  EACH (old, use->footprints) {
    if (old->kind != added.kind || old->combine != added.combine) continue;
    if (crowded || box_contains(&old->box, &added.box) || box_contains(&added.box, &old->box)) {
      absorb(old, &added);
      return;
    }
  }
  PUSH(self->arena, use->footprints, added);
}

static state_use analyse_place(const analysis *self, const ir_block *accesses) {
  const ir_inst *first = accesses->items[0];
  state_use use = {first->param, first->part, .owner = find_owner(&self->facts, self->meta->loop, accesses)};
  box_set written_always = {0}, written_sometimes = {0};
  bool is_read = false;
  EACH (each, *accesses) {
    const ir_inst *access = *each;
    bool loads = access->op != IR_STORE;
    is_read |= loads && self->killing.reaches[access->id];
    use.is_loaded |= loads && self->uses[access->id];
    use.is_output |= ir_writes(access);
    if (access->op == IR_ATOMIC && !self->uses[access->id] && !use.owner.exists) {
      add_footprint(self, &use, ACCESS_REDUCE, access);
      continue;
    }
    if (loads && self->killing.reaches[access->id]) add_footprint(self, &use, ACCESS_READ, access);
    if (!ir_writes(access)) continue;
    bool fills = fills_box(self, access), always = fills && !self->killing.survives[access->id];
    add_footprint(self, &use, always ? ACCESS_MUST_WRITE : ACCESS_MAY_WRITE, access);
    box written = bounding_box(self, access);
    if (!fills || box_is_empty(&written)) continue;
    const box *kept = COPY_ARRAY(self->scratch, box, &written, 1);
    PUSH(self->scratch, written_sometimes, kept);
    if (always) PUSH(self->scratch, written_always, kept);
  }
  box whole = whole_field(self, use.param);
  use.input = is_read                                                     ? INPUT_READ
              : box_set_covers(self->scratch, &written_always, &whole)    ? INPUT_NONE
              : box_set_covers(self->scratch, &written_sometimes, &whole) ? INPUT_SURVIVES
                                                                          : INPUT_PARTIAL;
  return use;
}

static void find_range(const analysis *self) {
  task_meta *meta = self->meta;
  meta->has_range = true;
  meta->range.axes = meta->loop->arg_count / 2;
  for (int k = 0; k < meta->loop->arg_count; k += 2) {
    interval begin = fact_of(&self->facts, meta->loop->args[k])->range;
    interval end = fact_of(&self->facts, meta->loop->args[k + 1])->range;
    meta->has_range &= is_point(begin) && is_point(end);
    meta->range.axis[k / 2].begin = begin.low;
    meta->range.axis[k / 2].end = end.low;
  }
}

static bool has_unknown_trips(const facts *facts, const ir_inst *inst) {
  if (inst->op != IR_FOR) return inst->op == IR_LOOP;
  return !fact_of(facts, inst->args[0])->invariant || !fact_of(facts, inst->args[1])->invariant;
}

static double most_trips(const facts *facts, const ir_block *block) {
  double most = 1;
  EACH (each, *block) {
    const ir_inst *inst = *each;
    double trips = fmax(most_trips(facts, &inst->body), most_trips(facts, &inst->other));
    if (inst->op == IR_FOR)
      trips *= (double)fact_of(facts, inst->args[1])->range.high - (double)fact_of(facts, inst->args[0])->range.low;
    most = fmax(most, trips);
  }
  return most;
}

/* Inner loops count as far as they can cover the axes that a field has beyond the loop's. */
static double count_cells(const analysis *self) {
  const task_meta *meta = self->meta;
  double row = 1;
  EACH (use, meta->uses)
    EACH (access, use->footprints)
      if (access->offset_axes & 1) row = fmax(row, box_cells(&access->box, meta->range.axes));
  return cells_in_range(meta) * (row > 1 ? fmin(row, most_trips(&self->facts, &meta->loop->body)) : 1);
}

const task_meta *analyse_task(arena *arena, struct arena *scratch, const ir_function *task, const known_param *known) {
  task_meta *meta = NEW(arena, task_meta);
  analysis self = {arena, scratch, facts_of(scratch, task, known), .uses = ir_count_uses(scratch, task), .meta = meta};
  meta->loop = ir_task_loop(task);
  if (meta->loop) find_range(&self);
  if (meta->has_range && box_is_empty(&meta->range)) return meta;

  ir_block all = ir_flatten(scratch, &task->body);
  meta->size = all.count;
  EACH (inst, all) {
    if ((*inst)->op == IR_LOCAL) meta->size += (*inst)->part * ir_type_size((*inst)->type) / 64;
    meta->has_inner_loop |= (*inst)->op == IR_FOR || (*inst)->op == IR_LOOP;
    meta->is_uneven |= has_unknown_trips(&self.facts, *inst);
    meta->prints |= (*inst)->op == IR_PRINT;
    meta->asserts |= (*inst)->op == IR_ASSERT;
    meta->loads += (*inst)->op == IR_LOAD || (*inst)->op == IR_ATOMIC;
    meta->stores += (*inst)->op == IR_STORE || (*inst)->op == IR_ATOMIC;
  }
  places places = places_of(scratch, task);
  self.killing = find_killing(scratch, &self.facts, &places);
  const ir_block *accesses = accesses_by_place(scratch, &places, task);
  for (int place = 0; place < places.field_count; place++)
    if (accesses[place].count) PUSH(arena, meta->uses, analyse_place(&self, &accesses[place]));
  meta->cells = count_cells(&self);
  add_structure_uses(arena, meta, task, &all);
  return meta;
}

bool *deciding_scalars(arena *arena, const ir_function *task) {
  bool *decides = NEW_ARRAY(arena, bool, task->params.count), *matters = NEW_ARRAY(arena, bool, task->id_count);
  ir_block all = ir_flatten(arena, &task->body);
  for (int at = all.count - 1; at >= 0; at--) {
    const ir_inst *inst = all.items[at];
    /* Nothing is known of floats, so nothing behind one matters. */
    bool follow = inst->op == IR_PARALLEL || (matters[inst->id] && !ir_is_float(inst->type));
    int operands = ir_names_cell(inst) ? ir_index_count(inst) : follow ? inst->arg_count : 0;
    for (int k = 0; k < operands; k++) matters[inst->args[k]->id] = true;
    if (follow && ir_is_counter(inst)) matters[inst->target->id] = true;
    if (follow && inst->op == IR_PARAM) decides[inst->param] = task->params.items[inst->param].role != IR_ROLE_SEED;
  }
  return decides;
}
