/* Bounds and linear forms of integer values, in one forward pass. They hold wherever the value is defined: no
 * condition narrows them. */
#include "sfg/offload/facts.h"

#include "sfg/ir/evaluate.h"

typedef __int128 wide;

interval type_range(ir_type type) {
  if (type == IR_BOOL) return (interval){0, 1};
  if (!ir_is_integer(type) || type == IR_U64) return (interval){INT64_MIN, INT64_MAX};
  return (interval){(int64_t)ir_least(type), (int64_t)ir_greatest(type)};
}

static bool fits(wide low, wide high, ir_type type) {
  interval all = type_range(type);
  return low >= all.low && high <= all.high;
}

static const ir_layout *sized_layout(const facts *facts, int param) {
  if (facts->known && facts->known[param].layout) return facts->known[param].layout;
  const ir_layout *layout = facts->function->params.items[param].layout;
  return layout && !layout->is_array ? layout : NULL;
}

interval axis_range(const facts *facts, int param, int axis) {
  const ir_layout *layout = sized_layout(facts, param);
  if (!layout) return (interval){0, INT32_MAX - 1};
  return (interval){layout->axis[axis].begin, layout->axis[axis].begin + layout->axis[axis].extent - 1};
}

/* ---- Linear forms ---- */

bool linear_equal(const linear *a, const linear *b) {
  if (a->constant != b->constant || a->count != b->count) return false;
  for (int k = 0; k < a->count; k++)
    if (a->terms[k].atom != b->terms[k].atom || a->terms[k].factor != b->terms[k].factor) return false;
  return true;
}

int64_t linear_factor(const linear *form, const ir_inst *loop, int axis) {
  wide factor = 0;
  for (int k = 0; k < form->count; k++) {
    const ir_inst *atom = form->terms[k].atom;
    if (atom->op == IR_INDEX && atom->target == loop && atom->part == axis) factor += form->terms[k].factor;
  }
  return (int64_t)factor;
}

/* Factors stay small, so that no bound overflows. */
bool linear_combine(linear *sum, const linear *a, int64_t scale, const linear *b) {
  wide constant = a->constant + (wide)scale * b->constant;
  if (!fits(constant, constant, IR_I64)) return false;
  *sum = (linear){.constant = (int64_t)constant};
  for (int i = 0, j = 0; i < a->count || j < b->count;) {
    bool from_a = i < a->count && (j == b->count || a->terms[i].atom->id <= b->terms[j].atom->id);
    const ir_inst *atom = from_a ? a->terms[i].atom : b->terms[j].atom;
    wide factor = from_a ? a->terms[i++].factor : 0;
    if (j < b->count && b->terms[j].atom == atom) factor += (wide)scale * b->terms[j++].factor;
    if (!factor) continue;
    if (sum->count == MAX_TERMS || factor > (wide)1 << 48 || factor < -((wide)1 << 48)) return false;
    sum->terms[sum->count++] = (struct linear_term){atom, (int64_t)factor};
  }
  return true;
}

static bool find_form(const facts *facts, const ir_inst *inst, linear *form) {
  if (!ir_has(inst, IR_PURE) || !inst->arg_count || !ir_is_integer(inst->args[0]->type)) return false;
  const linear zero = {0};
  const fact *a = fact_of(facts, inst->args[0]), *b = fact_of(facts, inst->args[inst->arg_count - 1]);
  int width = 8 * ir_type_size(inst->type);
  switch (inst->op) {
  case IR_CAST: *form = a->form; return a->exact || ir_type_size(inst->type) <= ir_type_size(inst->args[0]->type);
  case IR_NEG: return linear_combine(form, &zero, -1, &a->form);
  case IR_ADD: return linear_combine(form, &a->form, 1, &b->form);
  case IR_SUB: return linear_combine(form, &a->form, -1, &b->form);
  case IR_MUL:
    if (is_point(a->range)) return linear_combine(form, &zero, a->range.low, &b->form);
    return is_point(b->range) && linear_combine(form, &zero, b->range.low, &a->form);
  case IR_SHL:
    return is_point(b->range) && b->range.low >= 0 && b->range.low < width - 1 &&
           linear_combine(form, &zero, (int64_t)1 << b->range.low, &a->form);
  default: return false;
  }
}

static void bound_form(const facts *facts, ir_type type, fact *result) {
  wide low = result->form.constant, high = low;
  for (int k = 0; k < result->form.count; k++) {
    interval atom = fact_of(facts, result->form.terms[k].atom)->range;
    wide factor = result->form.terms[k].factor;
    low += factor * (factor > 0 ? atom.low : atom.high);
    high += factor * (factor > 0 ? atom.high : atom.low);
  }
  result->exact = fits(low, high, type);
  result->range = result->exact ? (interval){(int64_t)low, (int64_t)high} : type_range(type);
}

/* ---- Bounds of values that have no form ---- */

static interval point(int64_t value) { return (interval){value, value}; }
static int64_t floor_quotient(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

static interval compare(ir_op op, interval a, interval b) {
  bool apart = a.high < b.low || b.high < a.low;
  if (op == IR_EQ || op == IR_NE) return apart ? point(op == IR_NE) : (interval){0, 1};
  if (op == IR_LT ? a.high < b.low : a.high <= b.low) return point(1);
  if (op == IR_LT ? a.low >= b.high : a.low > b.high) return point(0);
  return (interval){0, 1};
}

static interval product(ir_type type, interval a, interval b) {
  wide corners[] = {(wide)a.low * b.low, (wide)a.low * b.high, (wide)a.high * b.low, (wide)a.high * b.high};
  wide low = corners[0], high = corners[0];
  for (int k = 1; k < COUNT_OF(corners); k++) {
    if (corners[k] < low) low = corners[k];
    if (corners[k] > high) high = corners[k];
  }
  return fits(low, high, type) ? (interval){(int64_t)low, (int64_t)high} : type_range(type);
}

static interval bound_arithmetic(const ir_inst *inst, interval a, interval b) {
  interval all = type_range(inst->type);
  /* The order of u64s is not that of the i64s that stand for them. */
  if (inst->args[0]->type == IR_U64 && (a.low < 0 || b.low < 0)) return all;
  if (ir_has(inst, IR_COMPARES)) return compare(inst->op, a, b);
  switch (inst->op) {
  case IR_CAST: return inst->type != IR_BOOL && fits(a.low, a.high, inst->type) ? a : all;
  case IR_MIN: return (interval){min64(a.low, b.low), min64(a.high, b.high)};
  case IR_MAX: return (interval){max64(a.low, b.low), max64(a.high, b.high)};
  case IR_MUL: return product(inst->type, a, b);
  case IR_ABS: return a.low >= 0 ? a : a.low == all.low ? all : (interval){0, max64(-a.low, a.high)};
  case IR_MOD: return b.low >= 0 ? (interval){0, max64(b.high - 1, 0)} : all;
  case IR_AND:
    if (a.low < 0 && b.low < 0) return all;
    return (interval){0, a.low < 0 ? b.high : b.low < 0 ? a.high : min64(a.high, b.high)};
  case IR_FLOORDIV:
    return is_point(b) && b.low > 0 ? (interval){floor_quotient(a.low, b.low), floor_quotient(a.high, b.low)} : all;
  case IR_SHR:
    if (!is_point(b) || b.low < 0 || b.low >= 8 * (int64_t)ir_type_size(inst->type)) return all;
    return (interval){a.low >> b.low, a.high >> b.low};
  default: return all;
  }
}

static interval bound_leaf(const facts *facts, const ir_inst *inst) {
  const known_param *known = facts->known && ir_names_param(inst) ? &facts->known[inst->param] : NULL;
  switch (inst->op) {
  case IR_CONST: return point((int64_t)inst->bits);
  case IR_PARAM: return known && known->has_scalar ? point((int64_t)known->scalar) : type_range(inst->type);
  case IR_BEGIN: return point(axis_range(facts, inst->param, inst->part).low);
  case IR_END:
    if (!sized_layout(facts, inst->param)) return (interval){0, INT32_MAX};
    return point(axis_range(facts, inst->param, inst->part).high + 1);
  case IR_INDEX: {
    ir_inst *const *bounds = &inst->target->args[2 * (size_t)inst->part];
    int64_t low = fact_of(facts, bounds[0])->range.low, end = fact_of(facts, bounds[1])->range.high;
    return (interval){low, end > low ? end - 1 : low};
  }
  case IR_GROUP: {
    ir_inst *const *bounds = &inst->target->args[2 * (size_t)inst->part];
    wide extent = (wide)fact_of(facts, bounds[1])->range.high - fact_of(facts, bounds[0])->range.low;
    wide last = extent > 0 ? (extent - 1) / ir_threads_on(inst->target, inst->part) : 0;
    return fits(0, last, inst->type) ? (interval){0, (int64_t)last} : type_range(inst->type);
  }
  case IR_THREAD: return (interval){0, (int64_t)inst->bits - 1};
  default: return type_range(inst->type);
  }
}

static interval bound_value(const facts *facts, const ir_inst *inst) {
  if (!ir_has(inst, IR_PURE)) return type_range(inst->type);
  if (!inst->arg_count) return bound_leaf(facts, inst);
  if (ir_is_float(inst->args[0]->type)) return type_range(inst->type);
  interval a = fact_of(facts, inst->args[0])->range, b = fact_of(facts, inst->args[inst->arg_count - 1])->range;
  if (inst->op == IR_SELECT) {
    interval chosen = fact_of(facts, inst->args[1])->range;
    if (is_point(a)) return a.low ? chosen : b;
    return (interval){min64(chosen.low, b.low), max64(chosen.high, b.high)};
  }
  if (is_point(a) && is_point(b)) {
    ir_word operands[] = {(ir_word)a.low, (ir_word)b.low};
    return point((int64_t)ir_evaluate(inst->op, inst->type, inst->args[0]->type, operands));
  }
  return bound_arithmetic(inst, a, b);
}

static bool is_invariant(const facts *facts, const ir_inst *inst) {
  if (!ir_has(inst, IR_PURE) || ir_is_counter(inst) || inst->op == IR_CHUNK) return false;
  for (int k = 0; k < inst->arg_count; k++)
    if (!fact_of(facts, inst->args[k])->invariant) return false;
  /* Code is made without what a launch knows, and TaskMeta must see every scatter that the code has. */
  return !ir_is_division(inst) || (cannot_fault(facts, inst) && (!facts->known || inst->args[1]->op == IR_CONST));
}

void facts_add(facts *facts, const ir_inst *inst) {
  static const fact nothing[2] = {{.range = {INT64_MIN, INT64_MAX}},
                                  {.range = {INT64_MIN, INT64_MAX}, .invariant = true}};
  while (facts->by_id.count <= inst->id) PUSH(facts->arena, facts->by_id, &nothing[0]);
  bool invariant = is_invariant(facts, inst);
  if (!ir_is_integer(inst->type) && inst->type != IR_BOOL) {
    facts->by_id.items[inst->id] = &nothing[invariant];
    return;
  }
  fact *result = NEW(facts->arena, fact);
  result->invariant = invariant;
  if (inst->type != IR_BOOL && find_form(facts, inst, &result->form)) {
    bound_form(facts, inst->type, result);
  } else {
    result->range = bound_value(facts, inst);
    result->exact = true;
    result->form = is_point(result->range) ? (linear){.constant = result->range.low} : (linear){0, 1, {{inst, 1}}};
  }
  facts->by_id.items[inst->id] = result;
}

static void add_block(facts *facts, const ir_block *block) {
  EACH (inst, *block) {
    facts_add(facts, *inst);
    add_block(facts, &(*inst)->body);
    add_block(facts, &(*inst)->other);
  }
}

facts facts_of(arena *arena, const ir_function *function, const known_param *known) {
  facts result = {.arena = arena, .function = function, .known = known};
  add_block(&result, &function->body);
  return result;
}

/* ---- Proofs ---- */

/* Whether an index is a loop's index plus a constant, in a loop that stops short enough of this array's end. */
static bool stays_before_end(const facts *facts, const fact *index, int param, int axis) {
  const linear *form = &index->form;
  if (form->count != 1 || form->terms[0].factor != 1 || form->terms[0].atom->op != IR_INDEX) return false;
  const ir_inst *atom = form->terms[0].atom;
  const fact *end = fact_of(facts, atom->target->args[2 * atom->part + 1]);
  if (!end->exact || end->form.count != 1 || end->form.terms[0].factor != 1) return false;
  const ir_inst *limit = end->form.terms[0].atom;
  return limit->op == IR_END && limit->param == param && limit->part == axis &&
         (wide)end->form.constant + form->constant <= 0;
}

bool index_in_range(const facts *facts, const ir_inst *access, int position) {
  const fact *index = fact_of(facts, access->args[position]);
  if (ir_is_local_access(access)) return index->range.low >= 0 && index->range.high < access->target->part;
  interval allowed = axis_range(facts, access->param, position);
  if (index->range.low < allowed.low) return false;
  if (sized_layout(facts, access->param)) return index->range.high <= allowed.high;
  return index->exact && stays_before_end(facts, index, access->param, position);
}

bool cell_may_vary(const facts *facts, const ir_inst *access) {
  for (int position = 0; position < ir_index_count(access); position++)
    if (!fact_of(facts, access->args[position])->invariant) return true;
  return false;
}

bool cannot_fault(const facts *facts, const ir_inst *inst) {
  if (inst->proved) return true;
  if (ir_is_division(inst)) {
    interval divisor = fact_of(facts, inst->args[1])->range;
    return divisor.low > 0 || divisor.high < 0;
  }
  for (int position = 0; position < ir_index_count(inst); position++)
    if (!index_in_range(facts, inst, position)) return false;
  return true;
}
