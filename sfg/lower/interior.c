/* The interior of a row: the stretch of the loop's last axis in which clamps, wraps, mirrors, guards and range checks
 * do nothing.
 *
 * It is computed at run time for each row, so a wrong guess about what is worth assuming costs speed alone. */
#include "sfg/lower/lowering.h"

/* With these limits nothing below overflows an i64. A line whose start is cut to FAR never comes within NEAR of 0. */
static const int64_t MAX_SLOPE = 1 << 20, MAX_INDEX = (int64_t)1 << 40, NEAR = (int64_t)1 << 59, FAR = (int64_t)1 << 61;
/* How far from the loop's indices a conditional access may reach, and still be taken to be mostly in range. */
enum { STENCIL_REACH = 64 };
/* In a shorter row, whole vectors under a mask are better than edges. */
enum { SHORT_ROW = 48 };

/* ---- Courses ---- */

static course line(int64_t slope) {
  return (course){slope && slope >= -MAX_SLOPE && slope <= MAX_SLOPE ? COURSE_LINE : COURSE_OTHER, slope};
}

/* Whether a MIN or a MAX of `value` and `limit` looks as if it mostly gives `value`. */
static bool rarely_clamps(const facts *facts, ir_op op, const ir_inst *value, const ir_inst *limit) {
  interval all = fact_of(facts, value)->range, wall = fact_of(facts, limit)->range;
  double width = (double)all.high - (double)all.low;
  double cut = op == IR_MIN ? (double)all.high - (double)wall.high : (double)wall.low - (double)all.low;
  return width > INT32_MAX || 4 * cut <= width;
}

/* Whether two values differ by a small constant. */
static bool are_close(const facts *facts, const ir_inst *a, const ir_inst *b) {
  linear x = fact_of(facts, a)->form;
  const linear *y = &fact_of(facts, b)->form;
  bool is_near = (double)x.constant - (double)y->constant <= STENCIL_REACH &&
                 (double)y->constant - (double)x.constant <= STENCIL_REACH;
  x.constant = y->constant;
  return is_near && linear_equal(&x, y);
}

static const ir_inst *row_bound(const lowering *self, bool is_end) {
  return self->loop->args[2 * self->axes - 2 + is_end];
}

static bool is_wrap(const ir_inst *inst) { return inst->op == IR_MOD || inst->op == IR_AND; }

/* `value % period`, or `value & (period - 1)`, where the period is about the row's length or more. */
static course course_of_wrap(const lowering *self, const ir_inst *inst) {
  const ir_inst *value = inst->args[0], *limit = inst->args[1];
  course own = self->courses[value->id];
  if (own.kind != COURSE_LINE || self->courses[limit->id].kind > COURSE_ROW || inst->type != IR_I32) return line(0);
  const fact *known = fact_of(&self->facts, value);
  course wrap = {COURSE_LINE, own.slope, value};
  if (limit->op == IR_CONST) {
    int64_t period = (int64_t)limit->bits + (inst->op == IR_AND), middle = (known->range.low + known->range.high) / 2;
    if (period < SHORT_ROW || (inst->op == IR_AND && period & (period - 1))) return line(0);
    wrap.turns = middle / period - (middle % period < 0);
    return 3 * (known->range.high - known->range.low) <= 4 * period ? wrap : line(0);
  }
  if (inst->op == IR_AND || !are_close(&self->facts, limit, row_bound(self, true))) return line(0);
  for (int k = 0; k < known->form.count; k++)
    if (known->form.terms[k].atom == limit) wrap.turns = known->form.terms[k].factor;
  return wrap.turns >= -MAX_SLOPE && wrap.turns <= MAX_SLOPE ? wrap : line(0);
}

/* What a value is in the interior, once its clamps and choices have gone. */
static const ir_inst *unclamped(const lowering *self, const ir_inst *value) {
  const course *own = &self->courses[value->id];
  return own->clamped && !is_wrap(value) && self->courses[own->clamped->id].slope == own->slope
             ? unclamped(self, own->clamped)
             : value;
}

/* A comparison of the index, give or take a little, with something near one end of a long row. */
static course course_of_guard(const lowering *self, const ir_inst *inst) {
  course guard = {COURSE_OTHER};
  bool is_first = self->courses[inst->args[0]->id].kind == COURSE_LINE;
  const ir_inst *value = inst->args[!is_first], *limit = inst->args[is_first];
  const fact *known = fact_of(&self->facts, unclamped(self, value));
  const linear *form = &known->form;
  if (self->courses[limit->id].kind > COURSE_ROW || form->count != 1 ||
      linear_factor(form, self->loop, self->axes - 1) != 1)
    return guard;
  interval all = known->range, wall = fact_of(&self->facts, limit)->range;
  double width = (double)all.high - (double)all.low;
  if (width < SHORT_ROW || form->constant < -STENCIL_REACH || form->constant > STENCIL_REACH) return guard;
  bool is_known = width < INT32_MAX / 2.0;
  bool is_low = is_known ? 16 * ((double)wall.high - (double)all.low) <= width
                         : are_close(&self->facts, limit, row_bound(self, false));
  bool is_high = is_known ? 16 * ((double)all.high - (double)wall.low) <= width
                          : are_close(&self->facts, limit, row_bound(self, true));
  if (is_low != is_high) guard.guarded = value;
  guard.is_above = is_low;
  return guard;
}

static bool usual_outcome(const ir_inst *guard, const course *course) {
  bool is_less = (course->guarded == guard->args[0]) != course->is_above;
  return guard->op == IR_NE || (guard->op != IR_EQ && is_less);
}

/* A select by a guard. The side that it does not take is computed before the row too, so it must be safe there. */
static course course_of_choice(const lowering *self, const ir_inst *inst) {
  const ir_inst *guard = inst->args[0];
  int side = usual_outcome(guard, &self->courses[guard->id]) ? 1 : 2;
  course taken = self->courses[inst->args[side]->id];
  if (taken.kind != COURSE_LINE || self->courses[inst->args[3 - side]->id].kind == COURSE_OTHER) return line(0);
  return (course){COURSE_LINE, taken.slope, inst->args[side]};
}

/* An ABS of a line that mostly has one sign. */
static course course_of_mirror(const lowering *self, const ir_inst *value) {
  interval all = fact_of(&self->facts, value)->range;
  double below = -(double)all.low, above = (double)all.high;
  if (4 * below > above && 4 * above > below) return line(0);
  int64_t slope = self->courses[value->id].slope;
  return (course){COURSE_LINE, above > below ? slope : -slope, value};
}

static course course_of_line(const lowering *self, const ir_inst *inst) {
  const ir_inst *first = inst->args[0], *last = inst->args[inst->arg_count - 1];
  course a = self->courses[first->id], b = self->courses[last->id];
  const ir_inst *moving = a.kind == COURSE_LINE ? first : last, *other = a.kind == COURSE_LINE ? last : first;
  int64_t slope = self->courses[moving->id].slope;
  bool by_constant = other->op == IR_CONST && other->bits + (ir_word)MAX_SLOPE <= 2 * (ir_word)MAX_SLOPE;
  switch (inst->op) {
  case IR_CAST: return line(slope);
  case IR_NEG: return line(-slope);
  case IR_ABS: return course_of_mirror(self, first);
  case IR_ADD: return line(a.slope + b.slope);
  case IR_SUB: return line(a.slope - b.slope);
  case IR_MUL: return line(by_constant ? slope * (int64_t)other->bits : 0);
  case IR_MIN:
  case IR_MAX:
    if (a.kind == b.kind || !rarely_clamps(&self->facts, inst->op, moving, other)) return line(0);
    return (course){COURSE_LINE, slope, moving};
  case IR_AND: return course_of_wrap(self, inst);
  default: return line(0);
  }
}

static course course_of(const lowering *self, const ir_inst *inst) {
  if (inst->op == IR_INDEX && inst->target == self->loop)
    return inst->part == self->axes - 1 ? line(1) : (course){COURSE_ROW};
  if (inst->op == IR_MOD && self->courses[inst->args[0]->id].kind == COURSE_LINE) return course_of_wrap(self, inst);
  if (!ir_has(inst, IR_PURE) || inst->op == IR_INDEX || (ir_is_division(inst) && !cannot_fault(&self->facts, inst)))
    return (course){COURSE_OTHER};
  if (inst->op == IR_SELECT && self->courses[inst->args[0]->id].guarded) return course_of_choice(self, inst);
  course_kind kind = COURSE_FIXED;
  for (int k = 0; k < inst->arg_count; k++)
    if (self->courses[inst->args[k]->id].kind > kind) kind = self->courses[inst->args[k]->id].kind;
  if (kind != COURSE_LINE) return (course){kind};
  if (ir_has(inst, IR_COMPARES)) return course_of_guard(self, inst);
  return inst->type == IR_I32 || inst->type == IR_I64 ? course_of_line(self, inst) : (course){COURSE_OTHER};
}

/* What comes before the loop is left as COURSE_FIXED. */
void find_courses(lowering *self) {
  EACH (inst, self->iteration) self->courses[(*inst)->id] = course_of(self, *inst);
}

/* ---- What to assume ---- */

static bool is_beside_indices(const lowering *self, const ir_inst *index) {
  const linear *form = &fact_of(&self->facts, index)->form;
  for (int k = 0; k < form->count; k++)
    if (form->terms[k].atom->op != IR_INDEX && !self->courses[form->terms[k].atom->id].clamped) return false;
  return form->constant >= -STENCIL_REACH && form->constant <= STENCIL_REACH;
}

/* An access under a condition may be far out of range wherever it is not reached, so its check stays. */
static void choose_checks(lowering *self, const ir_block *block, bool is_conditional, bool *needed) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    choose_checks(self, &inst->body, is_conditional || inst->op == IR_IF, needed);
    choose_checks(self, &inst->other, true, needed);
    for (int k = 0; ir_names_cell(inst) && k < ir_index_count(inst); k++) {
      const ir_inst *index = inst->args[k];
      if (self->courses[index->id].kind == COURSE_OTHER) continue;
      self->courses[index->id].assumed = true;
      if (inst->proved || index_in_range(&self->facts, inst, k) || (is_conditional && !is_beside_indices(self, index)))
        continue;
      self->courses[inst->id].unchecked |= 1U << k;
      needed[index->id] = true;
    }
  }
}

/* A line is one only while nothing clamps it, and it does not wrap before it is widened. A select's guard makes its
 * room. */
static bool needs_room(const lowering *self, const ir_inst *inst) {
  const course *course = &self->courses[inst->id];
  if (!course->assumed || course->kind != COURSE_LINE) return course->guarded;
  return (course->clamped && inst->op != IR_SELECT) || (inst->op == IR_CAST && inst->type == IR_I64);
}

static void choose_lines(lowering *self, bool *needed) {
  for (int at = self->iteration.count - 1; at >= 0; at--) {
    const ir_inst *inst = self->iteration.items[at];
    const course *course = &self->courses[inst->id];
    if (!course->guarded && (!course->assumed || course->kind != COURSE_LINE)) continue;
    for (int k = 0; k < inst->arg_count; k++) {
      self->courses[inst->args[k]->id].assumed = true;
      needed[inst->args[k]->id] |= needs_room(self, inst);
    }
  }
}

/* ---- Solving ---- */

typedef struct stretch {
  ir_inst *begin, *end;
} stretch;

static ir_inst *cut_to(ir_builder *builder, ir_inst *value, int64_t low, int64_t high) {
  value = ir_with_constant(builder, IR_MAX, ir_cast(builder, IR_I64, value), (ir_word)low);
  return ir_with_constant(builder, IR_MIN, value, (ir_word)high);
}

/* Narrows `inside` to where low <= value <= high. A NULL limit is the type's, so the line never wraps there. */
static void confine(lowering *self, stretch *inside, const ir_inst *value, ir_inst *low, ir_inst *high) {
  ir_builder *builder = &self->copier.builder;
  interval all = type_range(value->type);
  ir_inst *start = cut_to(builder, ir_mapped(&self->copier, value), -FAR, FAR);
  low = cut_to(builder, low ? low : ir_constant(builder, IR_I64, (ir_word)all.low), max64(all.low, -NEAR), FAR);
  high = cut_to(builder, high ? high : ir_constant(builder, IR_I64, (ir_word)all.high), -FAR, min64(all.high, NEAR));
  ir_inst *below = ir_binary(builder, IR_SUB, start, low), *above = ir_binary(builder, IR_SUB, high, start);
  int64_t slope = self->courses[value->id].slope, steepness = slope < 0 ? -slope : slope;
  if (!slope) {
    ir_inst *fails = ir_with_constant(builder, IR_LT, ir_binary(builder, IR_MIN, below, above), 0);
    inside->end = ir_select(builder, fails, ir_constant(builder, IR_I64, (ir_word)-MAX_INDEX), inside->end);
    return;
  }
  ir_inst *first = ir_unary(builder, IR_NEG, emit_floor_quotient(builder, slope > 0 ? below : above, steepness));
  ir_inst *last = emit_floor_quotient(builder, slope > 0 ? above : below, steepness);
  inside->begin = ir_binary(builder, IR_MAX, inside->begin, first);
  inside->end = ir_binary(builder, IR_MIN, inside->end, ir_with_constant(builder, IR_ADD, last, 1));
}

static void confine_index(lowering *self, stretch *inside, const ir_inst *access, int position) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *last = ir_with_constant(builder, IR_SUB, ir_bound(builder, IR_END, IR_I64, access->param, position), 1);
  confine(self, inside, access->args[position], ir_bound(builder, IR_BEGIN, IR_I64, access->param, position), last);
}

static ir_inst *period_of(lowering *self, const ir_inst *wrap) {
  ir_builder *builder = &self->copier.builder;
  return ir_with_constant(builder, IR_ADD, ir_cast(builder, IR_I64, ir_mapped(&self->copier, wrap->args[1])),
                          wrap->op == IR_AND);
}

/* Whether a guard has its usual outcome where its operands are equal too. */
static bool holds_at_limit(const ir_inst *guard, const course *course) {
  bool is_greater = (course->guarded == guard->args[0]) == course->is_above;
  return guard->op == (is_greater ? IR_LT : IR_LE);
}

static void confine_guard(lowering *self, stretch *inside, const ir_inst *guard) {
  const course *course = &self->courses[guard->id];
  ir_builder *builder = &self->copier.builder;
  ir_inst *limit = cut_to(builder, ir_mapped(&self->copier, guard->args[course->guarded == guard->args[0]]), -FAR, FAR);
  if (!holds_at_limit(guard, course)) limit = ir_with_constant(builder, course->is_above ? IR_ADD : IR_SUB, limit, 1);
  confine(self, inside, course->guarded, course->is_above ? limit : NULL, course->is_above ? NULL : limit);
}

static bool negates(const lowering *self, const ir_inst *inst) {
  return inst->op == IR_ABS && self->courses[inst->id].slope != self->courses[inst->args[0]->id].slope;
}

/* A wrap whose period is not positive leaves nothing inside. */
static void confine_line(lowering *self, stretch *inside, const ir_inst *inst) {
  const course *course = &self->courses[inst->id];
  ir_builder *builder = &self->copier.builder;
  if (course->guarded) {
    confine_guard(self, inside, inst);
  } else if (!course->clamped) {
    confine(self, inside, inst->args[0], NULL, NULL);
  } else if (inst->op == IR_ABS) {
    ir_inst *zero = ir_constant(builder, IR_I64, 0);
    confine(self, inside, course->clamped, negates(self, inst) ? NULL : zero, negates(self, inst) ? zero : NULL);
  } else if (is_wrap(inst)) {
    ir_inst *period = period_of(self, inst), *low = ir_with_constant(builder, IR_MUL, period, (ir_word)course->turns);
    confine(self, inside, course->clamped, low,
            ir_with_constant(builder, IR_SUB, ir_binary(builder, IR_ADD, low, period), 1));
  } else {
    ir_inst *limit = ir_mapped(&self->copier, inst->args[course->clamped == inst->args[0]]);
    confine(self, inside, course->clamped, inst->op == IR_MAX ? limit : NULL, inst->op == IR_MIN ? limit : NULL);
  }
}

ir_inst *lower_in_interior(lowering *self, const ir_inst *inst) {
  const course *course = &self->courses[inst->id];
  ir_builder *builder = &self->copier.builder;
  if (course->guarded) return ir_constant(builder, IR_BOOL, usual_outcome(inst, course));
  if (!course->assumed || course->kind != COURSE_LINE) return NULL;
  ir_inst *value = course->clamped ? ir_mapped(&self->copier, course->clamped) : NULL;
  if (value && negates(self, inst)) return ir_unary(builder, IR_NEG, value);
  if (value && is_wrap(inst))
    return ir_binary(
        builder, IR_SUB, value,
        ir_cast(builder, IR_I32, ir_with_constant(builder, IR_MUL, period_of(self, inst), (ir_word)course->turns)));
  if (value || inst->op != IR_CAST) return value;
  ir_inst *cast = ir_copy(&self->copier, inst);
  cast->proved = true;
  return cast;
}

bool narrow_to_interior(lowering *self, ir_inst **begin, ir_inst **end) {
  ir_builder *builder = &self->copier.builder;
  bool *needed = NEW_ARRAY(builder->arena, bool, self->task->id_count);
  choose_checks(self, &self->loop->body, false, needed);
  choose_lines(self, needed);

  /* Each line's value at index 0. */
  ir_type type = (*begin)->type;
  self->indices[self->axes - 1] = ir_constant(builder, type, 0);
  self->in_interior = true;
  recompute(self, needed);
  self->in_interior = false;

  stretch inside = {ir_with_constant(builder, IR_MAX, ir_cast(builder, IR_I64, *begin), (ir_word)-MAX_INDEX),
                    ir_with_constant(builder, IR_MIN, ir_cast(builder, IR_I64, *end), (ir_word)MAX_INDEX)};
  const stretch all = inside;
  EACH (inst, self->iteration) {
    if (needs_room(self, *inst)) confine_line(self, &inside, *inst);
    for (int position = 0; position < TW_MAX_AXES; position++)
      if (self->courses[(*inst)->id].unchecked >> position & 1) confine_index(self, &inside, *inst, position);
  }
  bool has_edges = inside.begin != all.begin || inside.end != all.end;
  inside.begin = ir_binary(builder, IR_MIN, inside.begin, ir_cast(builder, IR_I64, *end));
  *begin = ir_cast(builder, type, inside.begin);
  *end = ir_cast(builder, type, ir_binary(builder, IR_MAX, inside.end, inside.begin));
  return has_edges;
}
