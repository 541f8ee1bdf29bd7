/* The loop over the blocks, the start of each block, and the order of the parts. */
#include "sfg/ir/module.h"
#include "sfg/lower/blocks/splitter.h"
#include "sfg/offload/simplify.h"

#include <inttypes.h>

/* A block's scratch is on the stack of whichever thread runs it. */
enum { MOST_SCRATCH_KIB = 1024 };

/* The three measure alike, and this one makes the least code. */
static const tw_barrier_strategy DEFAULT_STRATEGY = TW_BARRIERS_INTERCHANGE;

typedef struct request {
  outline outline;
  facts facts;
  int row;
  tw_barrier_strategy strategy;
  bool is_for_device;
} request;

/* ---- Blocks ---- */

/* A power of two divides what a wrap takes off. */
static bool has_whole_blocks(const facts *facts, const ir_inst *loop, int axis) {
  const fact *begin = fact_of(facts, loop->args[2 * axis]), *end = fact_of(facts, loop->args[2 * axis + 1]);
  int size = ir_threads_on(loop, axis);
  linear extent;
  if (!linear_combine(&extent, &end->form, -1, &begin->form) || (size & (size - 1) && !(begin->exact && end->exact)))
    return size == 1;
  bool divides = extent.constant % size == 0;
  for (int k = 0; k < extent.count; k++) divides &= extent.terms[k].factor % size == 0;
  return divides;
}

static void enter_blocks(splitter *self, const facts *facts) {
  ir_builder *builder = &self->copier.builder;
  const ir_inst *loop = self->outline->loop;
  int axes = loop->arg_count / 2;
  ir_inst *bounds[2 * IR_MAX_BLOCK_AXES + 2], *extents[IR_MAX_BLOCK_AXES];
  builder->position = loop->position;
  for (int axis = 0; axis < axes; axis++) {
    const ir_inst *begin = loop->args[2 * axis], *end = loop->args[2 * axis + 1];
    ir_inst *first = ir_cast(builder, IR_I64, ir_mapped(&self->copier, begin));
    ir_word size = (ir_word)ir_threads_on(loop, axis);
    extents[axis] =
        ir_binary(builder, IR_SUB,
                  ir_binary(builder, IR_MAX, ir_cast(builder, IR_I64, ir_mapped(&self->copier, end)), first), first);
    ir_inst *blocks =
        ir_with_constant(builder, IR_FLOORDIV, ir_with_constant(builder, IR_ADD, extents[axis], size - 1), size);
    double most = ((double)fact_of(facts, end)->range.high - (double)fact_of(facts, begin)->range.low) / (double)size;
    ir_type type = most <= INT32_MAX ? IR_I32 : IR_I64;
    /* The clamp changes nothing, but tells later stages the bound. */
    blocks = ir_with_constant(builder, IR_MAX, blocks, 0);
    if (type == IR_I32)
      blocks = ir_with_constant(builder, IR_MIN, blocks, most > 0 ? (ir_word)__builtin_ceil(most) : 0);
    bounds[2 * axis] = ir_constant(builder, type, 0);
    bounds[2 * axis + 1] = ir_cast(builder, type, blocks);
  }
  bounds[2 * axes] = ir_constant(builder, IR_I32, 0);
  bounds[2 * axes + 1] = ir_constant(builder, IR_I32, (ir_word)device_threads(loop));
  ir_inst *blocks = ir_emit(builder, IR_PARALLEL, IR_VOID, 2 * (axes + self->is_for_device), bounds);
  ir_enter(builder, &blocks->body);
  if (self->is_for_device) self->thread = ir_index(builder, blocks, axes);
  for (int axis = 0; axis < axes; axis++) {
    ir_inst *group = ir_index(builder, blocks, axis);
    ir_word size = (ir_word)ir_threads_on(loop, axis);
    self->groups[axis] = ir_cast(builder, loop->args[2 * axis]->type, group);
    ir_inst *left = ir_binary(builder, IR_SUB, extents[axis],
                              ir_with_constant(builder, IR_MUL, ir_cast(builder, IR_I64, group), size));
    self->counts[axis] =
        has_whole_blocks(facts, loop, axis)
            ? ir_constant(builder, IR_I32, size)
            : ir_cast(builder, IR_I32,
                      ir_with_constant(builder, IR_MAX, ir_with_constant(builder, IR_MIN, left, size), 1));
  }
}

/* Axes of one thread have no digit, unless there would be none. */
static void find_digits(splitter *self, int row) {
  const ir_inst *loop = self->outline->loop;
  for (int axis = 0, last = loop->arg_count / 2 - 1; axis <= last; axis++) {
    int size = ir_threads_on(loop, axis), inner = axis == last ? row : size;
    if (inner < size) self->digits[self->digit_count++] = (digit){axis, inner, size / inner};
    if (inner > 1 || (axis == last && !self->digit_count)) self->digits[self->digit_count++] = (digit){axis, 1, inner};
  }
}

static void place_thread(splitter *self) {
  ir_builder *builder = &self->copier.builder;
  const ir_inst *loop = self->outline->loop;
  int below = ir_block_threads(loop);
  self->is_active = ir_with_constant(builder, IR_LT, self->thread, (ir_word)below);
  ir_inst *on_axis = NULL;
  for (digit *own = self->digits; own < self->digits + self->digit_count; own++) {
    below /= own->size;
    own->value = ir_with_constant(builder, IR_MOD, ir_with_constant(builder, IR_FLOORDIV, self->thread, (ir_word)below),
                                  (ir_word)own->size);
    ir_inst *part = ir_with_constant(builder, IR_MUL, own->value, (ir_word)own->stride);
    on_axis = on_axis ? ir_binary(builder, IR_ADD, on_axis, part) : part;
    if (own->stride > 1) continue;
    self->is_active =
        ir_binary(builder, IR_AND, self->is_active, ir_binary(builder, IR_LT, on_axis, self->counts[own->axis]));
    on_axis = NULL;
  }
}

/* ---- Shared arrays ---- */

static void clear_array(splitter *self, int param) {
  ir_builder *builder = &self->copier.builder;
  const ir_param *array = &builder->function->params.items[param];
  ir_block *before = builder->block;
  int64_t length = array->layout->span, threads = self->is_for_device ? device_threads(self->outline->loop) : 1;
  ir_inst *cell =
      enter_counted(builder, IR_FOR, ir_constant(builder, IR_I32, (ir_word)(round_up64(length, threads) / threads)));
  if (self->is_for_device) {
    cell = ir_binary(builder, IR_ADD, ir_with_constant(builder, IR_MUL, cell, (ir_word)threads), self->thread);
    ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1,
                               (ir_inst *[]){ir_with_constant(builder, IR_LT, cell, (ir_word)length)})
                           ->body);
  }
  access_cell(builder, param, cell, ir_constant(builder, array->type, 0));
  ir_enter(builder, before);
}

/* On a device, the same threads may just have run another block. */
static void clear_shared(splitter *self) {
  const ir_function *task = self->outline->task;
  bool *is_read = NEW_ARRAY(self->copier.builder.arena, bool, task->params.count), has_any = false;
  ir_block all = ir_flatten(self->copier.builder.arena, &task->body);
  EACH (inst, all)
    if ((*inst)->op == IR_LOAD || (*inst)->op == IR_ATOMIC)
      has_any |= is_read[(*inst)->param] = task->params.items[(*inst)->param].role == IR_ROLE_SCRATCH;
  if (has_any) emit_barrier(self);
  for (int param = 0; param < task->params.count; param++)
    if (is_read[param]) clear_array(self, param);
  if (has_any) emit_barrier(self);
}

/* ---- Tasks ---- */

static ir_function *emit_task(arena *arena, request *asked, bool is_draft) {
  splitter self = {.outline = &asked->outline, .is_for_device = asked->is_for_device, .is_draft = is_draft};
  ir_builder *builder = &self.copier.builder;
  start_splitter(&self, arena);
  EACH (inst, asked->outline.task->body)
    if (*inst != asked->outline.loop) ir_rewrite(&self.copier, *inst);
  enter_blocks(&self, &asked->facts);
  find_digits(&self, asked->row);
  if (self.is_for_device) place_thread(&self);
  clear_shared(&self);
  emit_steps(&self, asked->strategy);
  EACH (inst, *builder->block) PUSH(arena, self.declarations, *inst);
  *builder->block = self.declarations;
  return builder->function;
}

static ir_function *make_plain(arena *arena, const ir_function *source, request asked) {
  ir_function *task = simplify(arena, expose_counters(arena, source, &asked.row));
  if (!ir_task_loop(task)) return task;
  remove_idle_barriers(arena, task);
  task = confine_leaves(arena, simplify(arena, demote_shared_atomics(arena, task)));
  remove_dead_code(arena, task);
  if (!ir_task_loop(task)) return task;
  asked.outline = outline_of(arena, task, find_settled_reads(arena, task, !asked.is_for_device));
  asked.facts = facts_of(arena, task, NULL);
  emit_task(arena, &asked, true);
  choose_kept(arena, &asked.outline);
  task = emit_task(arena, &asked, false);
#ifdef TW_DEBUG
  ir_verify(arena, task, "splitting");
#endif
  return simplify(arena, task);
}

ir_function *split_blocks(arena *arena, const ir_function *task, tw_barrier_strategy strategy) {
  ir_function *split = make_plain(arena, task, (request){.strategy = strategy ? strategy : DEFAULT_STRATEGY});
  int64_t bytes = scratch_bytes(split);
  if (bytes > MOST_SCRATCH_KIB << 10)
    ir_refuse(arena, TW_ERROR_SOURCE, ir_task_loop(task)->position,
              "a block of this loop keeps %" PRId64
              " KiB across its barriers, but may keep only %d; use smaller blocks, or fewer local arrays",
              bytes >> 10, MOST_SCRATCH_KIB);
  return split;
}

ir_function *spread_blocks(arena *arena, const ir_function *task) {
  return make_plain(arena, task, (request){.strategy = TW_BARRIERS_INTERCHANGE, .is_for_device = true});
}
