/* Spells a loop's index as begin + size * block + thread, and works out the divisions and differences that take it
 * apart again. So `i // size` no longer depends on the thread, and `i % size` no longer on the block. */
#include "sfg/ir/build.h"
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/facts.h"

#include <stdlib.h>

/* In a shorter row, a vector would have more idle lanes than gathers cost. */
enum { SHORTEST_ROW = 8, LARGEST_REST = 1 << 30 };

typedef struct exposer {
  ir_copier copier;
  facts before, after; /* of the source, and of the copy */
  int learnt;          /* the ids of the copy that have facts */
  int *scratch;        /* by the id of a shared array: its parameter */
  const int *rows;     /* by the id of a loop: the length of its last axis's rows; NULL for whole axes */
  int *dividers;       /* likewise: the least constant by which the code divides that axis's threads evenly */
  const ir_inst *loop; /* the source's */
  int row;
  bool has_exact_begins;
  ir_inst *indices[IR_MAX_BLOCK_AXES], *groups[IR_MAX_BLOCK_AXES], *threads[IR_MAX_BLOCK_AXES];
} exposer;

int add_scratch(arena *arena, ir_function *function, const char *name, ir_type type, int length) {
  PUSH(arena, function->params,
       (ir_param){name, IR_ROLE_SCRATCH, true, type, 1, 1, .layout = ir_private_layout(arena, type, 1, length)});
  return function->params.count - 1;
}

int64_t scratch_bytes(const ir_function *function) {
  int64_t bytes = 0;
  EACH (param, function->params)
    if (param->role == IR_ROLE_SCRATCH) bytes += round_up64(param->layout->span * ir_type_size(param->type), 8);
  return bytes;
}

static void learn(exposer *self) {
  const ir_block *block = self->copier.builder.block;
  int first = block->count;
  while (first && block->items[first - 1]->id >= self->learnt) first--;
  for (; first < block->count; first++) facts_add(&self->after, block->items[first]);
  self->learnt = self->copier.builder.function->id_count;
}

/* ---- Linear forms ---- */

/* A thread's number is small, so it stays evenly spaced when it is widened. */
static ir_inst *widen(ir_builder *builder, ir_type type, ir_inst *value) {
  ir_inst *cast = ir_cast(builder, type, value);
  if (cast != value) cast->proved = value->op == IR_THREAD;
  return cast;
}

static ir_inst *emit_form(ir_builder *builder, ir_type type, const linear *form) {
  ir_inst *sum = ir_constant(builder, type, (ir_word)form->constant);
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++)
    sum = ir_binary(
        builder, IR_ADD, sum,
        ir_with_constant(builder, IR_MUL, widen(builder, type, (ir_inst *)term->atom), (ir_word)term->factor));
  return sum;
}

static int thread_terms(const exposer *self, const ir_inst *value) {
  const linear *form = &fact_of(&self->after, value)->form;
  int count = 0;
  for (int k = 0; k < form->count; k++) count += form->terms[k].atom->op == IR_THREAD;
  return count;
}

/* Of a floored division or a remainder by a positive constant, however it is spelled; or else 0. */
static int64_t divisor_of(const ir_inst *inst) {
  if ((inst->type != IR_I32 && inst->type != IR_I64) || inst->arg_count != 2 || inst->args[1]->op != IR_CONST) return 0;
  ir_word number = inst->args[1]->bits;
  if (number >= LARGEST_REST) return 0;
  if (inst->op == IR_SHR) return number < 30 ? 1 << number : 0;
  if (inst->op == IR_AND) return number & (number + 1) ? 0 : (int64_t)number + 1;
  return ir_is_division(inst) ? (int64_t)number : 0;
}

static bool is_remainder(const ir_inst *division) { return division->op == IR_MOD || division->op == IR_AND; }

/* A value as `unit * whole + rest`. */
typedef struct parts {
  linear whole, rest;
  bool is_small, is_below; /* the rest cannot wrap; it is from 0 to below the unit */
} parts;

static parts take_apart(const exposer *self, const linear *form, int64_t unit) {
  parts result = {{form->constant / unit - (form->constant % unit < 0)}, {(form->constant % unit + unit) % unit}};
  __int128 low = result.rest.constant, high = low;
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++) {
    if (term->factor % unit == 0) {
      result.whole.terms[result.whole.count++] = (struct linear_term){term->atom, term->factor / unit};
      continue;
    }
    interval range = fact_of(&self->after, term->atom)->range;
    low += (__int128)term->factor * (term->factor > 0 ? range.low : range.high);
    high += (__int128)term->factor * (term->factor > 0 ? range.high : range.low);
    result.rest.terms[result.rest.count++] = *term;
  }
  result.is_small = low >= -LARGEST_REST && high <= LARGEST_REST;
  result.is_below = low >= 0 && high < unit;
  return result;
}

/* The greatest that divides the divisor and the factor of each term but the threads'. */
static int64_t common_unit(const linear *form, int64_t divisor) {
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++) {
    for (int64_t other = term->atom->op == IR_THREAD ? 0 : llabs(term->factor); other;) {
      int64_t left = divisor % other;
      divisor = other;
      other = left;
    }
  }
  return divisor;
}

static void note_divider(exposer *self, const linear *form, int64_t divisor) {
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++) {
    if (term->atom->op != IR_THREAD || term->factor != 1 || 2 * term->atom->part + 2 != self->loop->arg_count) continue;
    int *least = &self->dividers[self->loop->id];
    if (divisor >= SHORTEST_ROW && divisor < *least && term->atom->bits % (ir_word)divisor == 0) *least = (int)divisor;
  }
}

/* Gives NULL where the parts are no help. */
static ir_inst *divide(exposer *self, const ir_inst *inst, int64_t divisor) {
  ir_builder *builder = &self->copier.builder;
  const fact *dividend = fact_of(&self->after, ir_mapped(&self->copier, inst->args[0]));
  note_divider(self, &dividend->form, divisor);
  /* The copy's facts count the threads that the last block lacks, and the source's do not. A power of two divides what
   * a wrap takes off. */
  bool is_exact = dividend->exact || (self->has_exact_begins && fact_of(&self->before, inst->args[0])->exact);
  if (!is_exact && divisor & (divisor - 1)) return NULL;
  ir_op op = is_remainder(inst) ? IR_MOD : IR_FLOORDIV;
  parts by_divisor = take_apart(self, &dividend->form, divisor);
  if (by_divisor.is_below && op == IR_MOD) return emit_form(builder, inst->type, &by_divisor.rest);
  if (by_divisor.is_below && is_exact) return emit_form(builder, inst->type, &by_divisor.whole);

  /* The threads stay within one unit, so they do not cross a multiple of the divisor. */
  int64_t unit = by_divisor.is_below ? divisor : common_unit(&dividend->form, divisor);
  parts by_unit = take_apart(self, &dividend->form, unit);
  if (by_unit.is_below && by_unit.whole.count && by_unit.rest.count) {
    ir_inst *start = ir_with_constant(builder, IR_MUL, emit_form(builder, inst->type, &by_unit.whole), (ir_word)unit);
    start = ir_with_constant(builder, op, start, (ir_word)divisor);
    return op == IR_MOD ? ir_binary(builder, IR_ADD, start, emit_form(builder, inst->type, &by_unit.rest)) : start;
  }
  if (!by_divisor.is_small || !by_divisor.whole.count || (op == IR_FLOORDIV && !is_exact)) return NULL;
  ir_inst *part = ir_with_constant(builder, op, emit_form(builder, inst->type, &by_divisor.rest), (ir_word)divisor);
  return op == IR_MOD ? part : ir_binary(builder, IR_ADD, emit_form(builder, inst->type, &by_divisor.whole), part);
}

/* `x % (n * d) // d` is `x // d % n`, whose division may lose the threads. */
static ir_inst *divide_remainder(exposer *self, const ir_inst *inst, int64_t divisor) {
  const ir_inst *remainder = inst->args[0];
  int64_t modulus = is_remainder(remainder) ? divisor_of(remainder) : 0;
  if (is_remainder(inst) || !modulus || modulus % divisor) return NULL;
  ir_inst *part = divide(self, &(ir_inst){IR_FLOORDIV, inst->type, .args = remainder->args}, divisor);
  return part ? ir_with_constant(&self->copier.builder, IR_MOD, part, (ir_word)(modulus / divisor)) : NULL;
}

static ir_inst *copy_pure(exposer *self, const ir_inst *inst) {
  int64_t divisor = divisor_of(inst);
  ir_inst *result = divisor > 1 ? divide(self, inst, divisor) : NULL;
  if (!result && divisor > 1) result = divide_remainder(self, inst, divisor);
  if (result) return result;
  result = ir_copy(&self->copier, inst);
  if ((inst->op != IR_ADD && inst->op != IR_SUB) || !ir_is_integer(inst->type)) return result;
  learn(self);
  const linear *form = &fact_of(&self->after, result)->form;
  bool cancels =
      thread_terms(self, result) < max64(thread_terms(self, result->args[0]), thread_terms(self, result->args[1]));
  return cancels && (form->count != 1 || form->terms[0].atom != result)
             ? emit_form(&self->copier.builder, inst->type, form)
             : result;
}

/* ---- Loops ---- */

static void start_axis(exposer *self, ir_inst *loop, int axis) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *begin = loop->args[2 * axis], *group = self->groups[axis] = ir_block_counter(builder, IR_GROUP, loop, axis);
  ir_inst *thread = ir_block_counter(builder, IR_THREAD, loop, axis);
  linear digits = {0, 1, {{thread, 1}}};
  int size = ir_threads_on(loop, axis);
  if (2 * axis + 2 == loop->arg_count && self->row < size) {
    ir_inst *rows = ir_block_counter(builder, IR_THREAD, loop, axis);
    thread->bits = (ir_word)(rows->param = self->row);
    rows->bits = (ir_word)(size / self->row);
    digits.terms[digits.count++] = (struct linear_term){rows, self->row};
  }
  self->has_exact_begins &= fact_of(&self->after, begin)->exact;
  self->threads[axis] = emit_form(builder, IR_I32, &digits);
  ir_inst *first = ir_binary(builder, IR_ADD, begin, ir_with_constant(builder, IR_MUL, group, (ir_word)size));
  self->indices[axis] = ir_binary(builder, IR_ADD, first, emit_form(builder, begin->type, &digits));
}

static ir_inst *copy_loop(exposer *self, const ir_inst *loop) {
  ir_inst *copy = ir_copy_header(&self->copier, loop);
  ir_block *before = ir_enter(&self->copier.builder, &copy->body);
  self->loop = loop;
  self->row = self->dividers[loop->id] =
      self->rows ? self->rows[loop->id] : ir_threads_on(loop, loop->arg_count / 2 - 1);
  self->has_exact_begins = true;
  for (int axis = 0; axis < loop->arg_count / 2; axis++) start_axis(self, copy, axis);
  ir_rewrite_block(&self->copier, &loop->body);
  ir_enter(&self->copier.builder, before);
  return copy;
}

static ir_inst *access_scratch(exposer *self, const ir_inst *inst) {
  ir_inst *copy = ir_copy_header(&self->copier, inst);
  copy->op = inst->op - IR_GET + IR_LOAD;
  copy->param = self->scratch[inst->target->id];
  return copy;
}

static ir_inst *expose(exposer *self, const ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  if (ir_is_in_blocks(inst)) return copy_loop(self, inst);
  if (ir_is_shared_array(inst)) {
    self->scratch[inst->id] = add_scratch(builder->arena, builder->function, inst->text, inst->type, inst->part);
    return NULL;
  }
  if (ir_is_local_access(inst) && ir_is_shared_array(inst->target)) return access_scratch(self, inst);
  if (ir_is_counter(inst) && ir_is_in_blocks(inst->target))
    return (inst->op == IR_INDEX ? self->indices : inst->op == IR_GROUP ? self->groups : self->threads)[inst->part];
  return ir_has(inst, IR_PURE) ? copy_pure(self, inst) : ir_copy(&self->copier, inst);
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  exposer *self = (exposer *)copier;
  learn(self);
  ir_inst *result = expose(self, inst);
  learn(self);
  return result;
}

static exposer expose_with(arena *arena, const ir_function *function, const int *rows) {
  exposer self = {ir_start_copy(arena, function, rewrite), facts_of(arena, function, NULL),
                  .scratch = NEW_ARRAY(arena, int, function->id_count), .rows = rows,
                  .dividers = NEW_ARRAY(arena, int, function->id_count)};
  self.after = facts_of(arena, self.copier.builder.function, NULL);
  ir_rewrite_block(&self.copier, &function->body);
  return self;
}

/* Only a first copy shows which divisions are of a thread's number. */
ir_function *expose_counters(arena *arena, const ir_function *function, int *row) {
  exposer second = expose_with(arena, function, expose_with(arena, function, NULL).dividers);
  *row = second.row;
  return second.copier.builder.function;
}
