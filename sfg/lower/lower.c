/* Lowering a task: its loop, its reports, and the order of the parts. */
#include "sfg/lower/blocks/blocks.h"
#include "sfg/lower/sparse/sparse.h"
#include "sfg/offload/simplify.h"

void emit_report(lowering *self, const ir_inst *inst) {
  task_interface *interface = self->interface;
  if (!self->sites[inst->id]) {
    PUSH(self->arena, interface->sites, site_of(self->arena, self->task, inst));
    self->sites[inst->id] = interface->sites.count;
  }
  int number = self->sites[inst->id] - 1, count = interface->sites.items[number].value_count;
  ir_inst *report = ir_emit(&self->copier.builder, IR_REPORT, IR_VOID, count, inst->args + site_first_operand(inst));
  for (int k = 0; k < count; k++) report->args[k] = ir_mapped(&self->copier, report->args[k]);
  report->part = number;
}

void emit_site(lowering *self, site added, int count, ir_inst *const *values) {
  ir_emit(&self->copier.builder, IR_REPORT, IR_VOID, count, values)->part = self->interface->sites.count;
  PUSH(self->arena, self->interface->sites, added);
}

void recompute(lowering *self, bool *needed) {
  for (int at = self->iteration.count - 1; at >= 0; at--) {
    const ir_inst *inst = self->iteration.items[at];
    for (int k = 0; needed[inst->id] && k < inst->arg_count; k++) needed[inst->args[k]->id] = true;
  }
  EACH (inst, self->iteration)
    if (needed[(*inst)->id]) ir_rewrite(&self->copier, *inst);
}

/* Such a row is short, so it has no interior to find: its checks stay. */
static void lower_row_of_threads(lowering *self, const ir_inst *row) {
  ir_copier *copier = &self->copier;
  ir_inst *begin = ir_mapped(copier, row->args[0]), *end = ir_mapped(copier, row->args[1]);
  ir_inst *sweep = copier->map[row->id] =
      ir_emit(&copier->builder, IR_SWEEP, IR_VOID, 4, (ir_inst *[]){begin, end, begin, end});
  sweep->bits = (ir_word)fact_of(&self->facts, row->args[1])->range.high;
  ir_rewrite_into(copier, &row->body, &sweep->body);
  ir_rewrite_into(copier, &row->body, &sweep->other);
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  lowering *self = (lowering *)copier;
  ir_builder *builder = &copier->builder;
  if (inst->op == IR_INDEX && inst->target == self->loop) {
    if (inst->text) self->indices[inst->part]->text = inst->text;
    return self->indices[inst->part];
  }
  ir_inst *plainer = self->in_interior ? lower_in_interior(self, inst) : NULL;
  if (plainer) return plainer;
  if (ir_names_cell(inst) || ir_is_local_access(inst)) return lower_access(self, inst);
  if (inst->op == IR_LIST || inst->op == IR_COLLECT) {
    lower_upkeep(self, inst);
    return NULL;
  }
  if (inst->op == IR_PARALLEL) {
    lower_row_of_threads(self, inst);
    return NULL;
  }
  if (ir_has(inst, IR_PURE)) return lower_arithmetic(self, inst);
  if (inst->op != IR_PRINT && inst->op != IR_ASSERT) return ir_copy(copier, inst);
  ir_block *before = builder->block;
  if (inst->op == IR_ASSERT)
    ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, (ir_inst *[]){ir_mapped(copier, inst->args[0])})->other);
  self->interface->prints |= inst->op == IR_PRINT;
  emit_report(self, inst);
  ir_enter(builder, before);
  return NULL;
}

void start_function(lowering *self, bool bare) {
  self->copier = ir_start_copy(self->facts.arena, self->task, rewrite);
  self->copier.builder.function->lowered = true;
  add_tree_views(self, self->copier.builder.function);
  EACH (inst, self->task->body)
    if (*inst != self->loop && !bare) ir_rewrite(&self->copier, *inst);
}

ir_inst *emit_chunk_bound(lowering *self, int word, ir_type type) {
  ir_inst *bound = ir_emit(&self->copier.builder, IR_CHUNK, IR_I64, 0, NULL);
  bound->part = word;
  return ir_cast(&self->copier.builder, type, bound);
}

static void fill_row(lowering *self, ir_inst *row, bool interior) {
  ir_builder *builder = &self->copier.builder;
  ir_enter(builder, interior ? &row->other : &row->body);
  self->indices[self->axes - 1] = ir_index(builder, row, 0);
  self->in_interior = interior;
  ir_rewrite_block(&self->copier, &self->loop->body);
  self->in_interior = false;
}

static int64_t known_extent(const lowering *self, int axis) {
  const ir_inst *begin = self->loop->args[2 * axis], *end = self->loop->args[2 * axis + 1];
  bool is_known = begin->op == IR_CONST && end->op == IR_CONST && begin->type == IR_I32;
  return is_known ? max64((int64_t)end->bits - (int64_t)begin->bits, 0) : 0;
}

/* Such rows are enough to share out as they are, and finding their ends at run time would be much of their cost. */
static bool has_many_short_rows(const lowering *self) {
  enum { FEWEST_ROWS = 32, SHORTEST = 16, LONGEST = 128 };
  EACH (inst, self->iteration)
    if ((*inst)->op == IR_FOR || (*inst)->op == IR_LOOP) return false;
  double rows = 1;
  for (int axis = 0; axis < self->axes - 1; axis++) rows *= (double)known_extent(self, axis);
  int64_t length = known_extent(self, self->axes - 1);
  return rows >= FEWEST_ROWS && length >= SHORTEST && length <= LONGEST;
}

/* Lowers the case of a box that has only a part of each row, and enters that of whole rows, with constant bounds. */
static void expect_whole_rows(lowering *self, ir_inst *bounds[4]) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *begin = ir_constant(builder, IR_I32, self->loop->args[2 * self->axes - 2]->bits);
  ir_inst *end = ir_constant(builder, IR_I32, self->loop->args[2 * self->axes - 1]->bits);
  ir_inst *starts = ir_binary(builder, IR_EQ, bounds[0], begin), *ends = ir_binary(builder, IR_EQ, bounds[1], end);
  ir_inst *branch = ir_emit(builder, IR_IF, IR_VOID, 1, (ir_inst *[]){ir_binary(builder, IR_AND, starts, ends)});
  ir_enter(builder, &branch->other);
  fill_row(self, ir_emit(builder, IR_FOR, IR_VOID, 2, bounds), false);
  ir_enter(builder, &branch->body);
  builder->position = self->loop->position;
  bounds[0] = bounds[2] = begin;
  bounds[1] = bounds[3] = end;
  self->interface->expects_whole_rows = true;
}

static void lower_dense_loop(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *bounds[4];
  for (int axis = 0;; axis++) {
    bounds[0] = bounds[2] = emit_chunk_bound(self, 2 * axis, self->loop->args[2 * axis]->type);
    bounds[1] = bounds[3] = emit_chunk_bound(self, 2 * axis + 1, self->loop->args[2 * axis]->type);
    if (axis == self->axes - 1 && !self->interface->is_in_blocks) break;
    ir_inst *loop = ir_emit(builder, IR_FOR, IR_VOID, 2, bounds);
    ir_enter(builder, &loop->body);
    self->indices[axis] = ir_index(builder, loop, 0);
    if (self->interface->is_in_blocks) loop->bits = IR_OVER_BLOCKS;
    if (axis < self->axes - 1) continue;
    ir_rewrite_block(&self->copier, &self->loop->body);
    return;
  }
  bool has_edges = narrow_to_interior(self, &bounds[2], &bounds[3]);
  builder->position = self->loop->position;
  if (!has_edges && has_many_short_rows(self)) expect_whole_rows(self, bounds);
  ir_inst *sweep = ir_emit(builder, IR_SWEEP, IR_VOID, 4, bounds);
  fill_row(self, sweep, false);
  fill_row(self, sweep, true);
}

static void lower_loop(lowering *self) {
  ir_builder *builder = &self->copier.builder;
  builder->position = self->loop->position;
  ir_block reductions = {0}, *top = builder->block;
  start_reductions(self, &reductions);
  (self->tile ? lower_tile_loop : lower_dense_loop)(self);
  ir_enter(builder, top);
  finish_reductions(self, &reductions);
}

static ir_inst *most_trips(lowering *self, arena *scratch) {
  ir_builder *builder = &self->copier.builder;
  bool *needed = NEW_ARRAY(scratch, bool, self->task->id_count);
  ir_block loops = {0};
  EACH (inst, self->iteration) {
    if (!has_given_trips(&self->facts, *inst)) continue;
    PUSH(scratch, loops, *inst);
    needed[(*inst)->args[0]->id] = needed[(*inst)->args[1]->id] = true;
  }
  recompute(self, needed);
  ir_inst *most = ir_constant(builder, IR_I64, 0);
  EACH (loop, loops) {
    ir_inst *begin = ir_cast(builder, IR_I64, ir_mapped(&self->copier, (*loop)->args[0]));
    ir_inst *end = ir_cast(builder, IR_I64, ir_mapped(&self->copier, (*loop)->args[1]));
    most = ir_binary(builder, IR_MAX, most, ir_binary(builder, IR_SUB, end, begin));
  }
  return most;
}

bool has_given_trips(const facts *facts, const ir_inst *inst) {
  if (inst->op != IR_FOR) return false;
  const fact *begin = fact_of(facts, inst->args[0]), *end = fact_of(facts, inst->args[1]);
  return begin->invariant && end->invariant && !(is_point(begin->range) && is_point(end->range));
}

static const ir_function *lower_range(lowering *self, arena *scratch) {
  start_function(self, false);
  ir_builder *builder = &self->copier.builder;
  ir_inst *bounds[2 * TW_MAX_AXES] = {0};
  for (int word = 0; word < self->loop->arg_count; word++)
    bounds[word] = ir_mapped(&self->copier, self->loop->args[word]);
  if (self->tile) emit_tile_range(self, bounds);
  for (int word = 0; word < 2 * self->interface->axes; word++) {
    ir_inst *bound = ir_cast(builder, IR_I64, bounds[word]);
    ir_emit(builder, IR_OUTPUT, IR_VOID, 1, &bound)->part = word;
  }
  ir_inst *trips = most_trips(self, scratch);
  ir_emit(builder, IR_OUTPUT, IR_VOID, 1, &trips)->part = 2 * self->interface->axes;
  return simplify(scratch, builder->function);
}

/* Scratch arrays come last, and have no words. */
static task_interface number_words(arena *arena, const ir_function *task) {
  int *first = NEW_ARRAY(arena, int, task->params.count + 1), k = 0;
  for (; k < task->params.count && !is_scratch(task, k); k++) {
    const ir_param *param = &task->params.items[k];
    first[k + 1] = first[k] + 1 + (param->is_field && param->layout->is_array ? param->axes : 0) +
                   (ir_sparse_layout(task, k) != NULL);
  }
  return (task_interface){.param_count = k, .first_word = first, .cells = 1};
}

void start_lowering(lowering *self, arena *arena, struct arena *scratch, const ir_function *task,
                    lowered_task *result) {
  *result = (lowered_task){number_words(arena, task)};
  *self = (lowering){.arena = arena,
                     .task = task,
                     .loop = ir_task_loop(task),
                     .facts = facts_of(scratch, task, NULL),
                     .result = result,
                     .interface = &result->interface,
                     .courses = NEW_ARRAY(scratch, course, task->id_count),
                     .accumulators = NEW_ARRAY(scratch, ir_inst *, task->id_count),
                     .excesses = NEW_ARRAY(scratch, ir_inst *, task->id_count),
                     .sites = NEW_ARRAY(scratch, int, task->id_count)};
  study_trees(self);
  if (!self->loop) return;
  result->interface.axes = self->axes = self->loop->arg_count / 2;
  if (ir_is_loop_over_field(self->loop)) study_tiles(self);
  self->iteration = ir_flatten(scratch, &self->loop->body);
  find_courses(self);
}

lowered_task lower_task(arena *arena, struct arena *scratch, const ir_function *task, tw_barrier_strategy strategy) {
  lowered_task result;
  lowering self;
  const ir_inst *loop = ir_task_loop(task);
  start_lowering(&self, arena, scratch, ir_is_in_blocks(loop) ? split_blocks(scratch, task, strategy) : task, &result);
  result.interface.is_in_blocks = self.loop && ir_is_in_blocks(loop);
  if (result.interface.is_in_blocks) result.interface.cells = ir_block_threads(loop);
  if (self.loop) result.range = lower_range(&self, scratch);
  start_function(&self, false);
  if (self.loop) lower_loop(&self);
  result.body = simplify(scratch, self.copier.builder.function);
  return result;
}
