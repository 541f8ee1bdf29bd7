/* Lowering a task for a GPU, where the iterations have numbers and each thread takes some of them. */
#include "sfg/ir/module.h"
#include "sfg/lower/blocks/blocks.h"
#include "sfg/lower/sparse/sparse.h"
#include "sfg/offload/simplify.h"

#include <inttypes.h>

enum { USUAL_THREADS = 128 };

ir_inst *enter_sweep(lowering *self, ir_inst *count, double most) {
  ir_builder *builder = &self->copier.builder;
  self->interface->most_iterations = most < 0x1p62 ? (int64_t)most : INT64_MAX;
  count = ir_cast(builder, most <= INT32_MAX ? IR_I32 : IR_I64, count);
  ir_inst *zero = ir_constant(builder, count->type, 0);
  ir_inst *sweep = ir_emit(builder, IR_SWEEP, IR_VOID, 4, (ir_inst *[]){zero, count, zero, zero});
  ir_enter(builder, &sweep->body);
  return ir_index(builder, sweep, 0);
}

static bool is_in_quads(const lowering *self, int axis) { return self->interface->is_wide && axis == self->axes - 1; }

static ir_inst *quad_of(ir_builder *builder, ir_inst *index) {
  return emit_with(builder, IR_SHR, index, __builtin_ctz(QUAD));
}

/* An i64 that is not negative. */
static ir_inst *emit_extent(lowering *self, int axis) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *begin = ir_cast(builder, IR_I64, ir_mapped(&self->copier, self->loop->args[2 * axis]));
  ir_inst *end = ir_cast(builder, IR_I64, ir_mapped(&self->copier, self->loop->args[2 * axis + 1]));
  if (!is_in_quads(self, axis)) return ir_binary(builder, IR_SUB, ir_binary(builder, IR_MAX, end, begin), begin);
  ir_inst *quads =
      ir_binary(builder, IR_SUB, quad_of(builder, emit_with(builder, IR_ADD, end, QUAD - 1)), quad_of(builder, begin));
  return ir_select(builder, ir_binary(builder, IR_LT, begin, end), quads, ir_constant(builder, IR_I64, 0));
}

static ir_inst *emit_count(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  if (self->tile) return emit_tile_cells(self);
  ir_inst *count = emit_extent(self, 0);
  for (int axis = 1; axis < self->axes; axis++) count = ir_binary(builder, IR_MUL, count, emit_extent(self, axis));
  return count;
}

static double most_iterations(const lowering *self) {
  double most = 1;
  for (int axis = 0; axis < self->axes; axis++) {
    double extent = (double)fact_of(&self->facts, self->loop->args[2 * axis + 1])->range.high -
                    (double)fact_of(&self->facts, self->loop->args[2 * axis])->range.low;
    most *= extent > 0 ? extent : 0;
  }
  return most;
}

static ir_inst *divide_as(ir_builder *builder, ir_type type, ir_inst *a, ir_inst *b) {
  b = ir_with_constant(builder, IR_MAX, ir_cast(builder, type, b), 1);
  ir_inst *quotient = ir_binary(builder, IR_FLOORDIV, ir_cast(builder, type, a), b);
  quotient->proved = true;
  return ir_cast(builder, a->type, quotient);
}

/* A GPU divides 64 bits in software, so that is left to the loops that need it. */
static ir_inst *divide(ir_builder *builder, ir_inst *number, ir_inst *extent, ir_inst *count) {
  if (number->type == IR_I32) return divide_as(builder, IR_U32, number, extent);
  ir_inst *quotient = ir_local(builder, IR_I64, 0, "quotient");
  ir_inst *branch = ir_emit(builder, IR_IF, IR_VOID, 1, (ir_inst *[]){emit_with(builder, IR_LE, count, UINT32_MAX)});
  ir_block *after = ir_enter(builder, &branch->body);
  ir_set(builder, quotient, NULL, divide_as(builder, IR_U32, number, extent));
  ir_enter(builder, &branch->other);
  ir_set(builder, quotient, NULL, divide_as(builder, IR_U64, number, extent));
  ir_enter(builder, after);
  return ir_get(builder, quotient, NULL);
}

/* Goes into the iterations of the last axis's quad of that number, and gives their index. Nothing here wraps. */
static ir_inst *enter_quad(lowering *self, ir_inst *begin, ir_inst *number) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *end = ir_mapped(&self->copier, self->loop->args[2 * self->axes - 1]), *index;
  ir_inst *first = emit_with(builder, IR_MUL, ir_binary(builder, IR_ADD, quad_of(builder, begin), number), QUAD);
  ir_inst *last =
      ir_binary(builder, IR_MIN, emit_with(builder, IR_ADD, first, QUAD - 1), emit_with(builder, IR_SUB, end, 1));
  enter_for(builder, ir_binary(builder, IR_MAX, first, begin), emit_with(builder, IR_ADD, last, 1), &index);
  index->target->bits = IR_QUAD;
  return index;
}

/* Neighbouring threads are neighbours on the last axis. */
static void enter_dense_iteration(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *count = emit_count(self), *extents[TW_MAX_AXES];
  for (int axis = 0; axis < self->axes; axis++) extents[axis] = emit_extent(self, axis);
  ir_inst *rest = enter_sweep(self, count, most_iterations(self));
  for (int axis = self->axes - 1; axis >= 0; axis--) {
    ir_inst *digit = rest, *begin = ir_mapped(&self->copier, self->loop->args[2 * axis]);
    if (axis) {
      rest = divide(builder, digit, extents[axis], count);
      digit = ir_binary(builder, IR_SUB, digit,
                        ir_binary(builder, IR_MUL, rest, ir_cast(builder, rest->type, extents[axis])));
    }
    digit = ir_cast(builder, begin->type, digit);
    self->indices[axis] = is_in_quads(self, axis) ? digit : ir_binary(builder, IR_ADD, begin, digit);
  }
  int last = self->axes - 1;
  if (is_in_quads(self, last))
    self->indices[last] = enter_quad(self, ir_mapped(&self->copier, self->loop->args[2 * last]), self->indices[last]);
}

static void lower_loop(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  ir_block reductions = {0}, *top = builder->block;
  start_reductions(self, &reductions);
  (self->tile ? enter_tile_iteration : enter_dense_iteration)(self);
  ir_rewrite_block(&self->copier, &self->loop->body);
  ir_enter(builder, top);
  finish_reductions(self, &reductions);
}

lowered_task lower_task_for_device(arena *arena, struct arena *scratch, const ir_function *task, widening widening) {
  lowered_task result;
  lowering self;
  const ir_inst *blocks = ir_is_in_blocks(ir_task_loop(task)) ? ir_task_loop(task) : NULL;
  if (blocks) {
    task = spread_blocks(scratch, task);
    widening = WIDEN_NEVER;
  }
  start_lowering(&self, arena, scratch, task, &result);
  self.is_for_device = true;
  result.interface.is_in_blocks = self.loop && blocks;
  result.interface.threads = blocks ? device_threads(blocks) : USUAL_THREADS;
  result.interface.is_wide = self.loop && may_widen(&self, widening, most_iterations(&self));
  bool is_upkeep = task->body.count && (task->body.items[0]->op == IR_LIST || task->body.items[0]->op == IR_COLLECT);
  int64_t emptied = count_emptying(&self);
  if (self.loop || is_upkeep) {
    result.interface.axes = result.interface.box_words = 1;
    start_function(&self, is_upkeep);
    self.copier.builder.position = (is_upkeep ? task->body.items[0] : self.loop)->position;
    ir_inst *count = is_upkeep ? start_upkeep(&self)
                     : emptied ? ir_constant(&self.copier.builder, IR_I64, (ir_word)emptied)
                               : emit_count(&self);
    ir_emit(&self.copier.builder, IR_OUTPUT, IR_VOID, 1, &count);
    result.range = simplify(scratch, self.copier.builder.function);
  }
  start_function(&self, is_upkeep);
  if (is_upkeep) sweep_upkeep(&self);
  if (self.loop) self.copier.builder.position = self.loop->position;
  if (emptied)
    sweep_emptying(&self, emptied);
  else if (self.loop)
    lower_loop(&self);
  result.body = simplify(scratch, self.copier.builder.function);
  if (result.interface.is_wide && !mark_wide_accesses(scratch, result.body, widening))
    return lower_task_for_device(arena, scratch, task, WIDEN_NEVER);
#ifdef TW_DEBUG
  ir_verify(scratch, result.body, "lowering");
  if (result.range) ir_verify(scratch, result.range, "lowering");
#endif
  return result;
}

void require_shared_memory(const arena *arena, const lowered_task *lowered, const ir_function *task, int64_t own_bytes,
                           int64_t device_bytes) {
  int64_t bytes = scratch_bytes(lowered->body) + own_bytes;
  ir_position at = ir_task_position(task);
  if (lowered->interface.is_in_blocks && bytes > device_bytes)
    ir_refuse(arena, TW_ERROR_BACKEND, &at,
              "a block of kernel %s needs %" PRId64 " bytes of shared memory, %" PRId64
              " of them for its own arrays, but the device has %" PRId64,
              at.kernel, bytes, ir_shared_bytes(ir_task_loop(task)), device_bytes);
}
