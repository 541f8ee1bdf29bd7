/* One step of a run being executed. */
#include "backends/cpu/execution.h"

#include "backends/common/host.h"
#include "sfg/ir/evaluate.h"

#include <string.h>

/* In nanoseconds. Handing work to a spinning thread and hearing of its end take about a microsecond. */
static const double TINY = 4000, SHORTEST_CHUNK = 2000, LONG_CHUNK = 40000, MOMENT = 3e7;
/* The least that is taken for a task with a loop of unknown length. */
static const double UNKNOWN = 32000;
/* A chunk's sum is kept in the cell's own type, so a reduction's chunks are short. */
enum { USUAL_CHUNKS = 64, MOST_CHUNKS = 4096, TERMS_IN_CHUNK = 1 << 14 };

int argument_words(const step *step) {
  const cpu_task *task = (const cpu_task *)step->task;
  return 1 + (task ? task->interface.first_word[task->interface.param_count] : 0);
}

int output_words(const execution *execution) { return 1 + 2 * execution->task->interface.reductions.count; }

static void report(const task_host *host, int number, const ir_word *values) {
  const execution *self = (const execution *)host;
  const site *site = &self->task->interface.sites.items[number];
  const binding *bound = site->param < 0 ? NULL : &self->step->bindings[site->param];
  const buffer *field = bound && bound->kind == BIND_BUFFER ? bound_field(self->run, *bound) : NULL;
  self->listener->report(self->listener, site, values, field);
}

static void bind_arguments(const execution *self, ir_word *args) {
  const task_interface *interface = &self->task->interface;
  for (int param = 0; param < interface->param_count; param++) {
    binding bound = self->step->bindings[param];
    if (bound.kind != BIND_BUFFER) {
      *args++ = bound.kind == BIND_WORD ? self->run->words[bound.at] : (uintptr_t)self->run->state + (ir_word)bound.at;
      continue;
    }
    const buffer *field = bound_field(self->run, bound);
    *args++ = (uintptr_t)field->base;
    if (bound.member) *args++ = (uintptr_t)field->tree;
    int extents = bound.member ? 0 : interface->first_word[param + 1] - interface->first_word[param] - 1;
    for (int axis = 0; axis < extents; axis++) *args++ = (ir_word)field->layout->axis[axis].extent;
  }
}

/* ---- Chunks ---- */

static uint64_t extent_of(const execution *self, int axis) {
  int64_t begin = self->range[2 * axis], end = self->range[2 * axis + 1];
  return end > begin ? (uint64_t)end - (uint64_t)begin : 0;
}

static uint64_t divide_up(uint64_t a, uint64_t b) { return b > 1 ? a / b + (a % b != 0) : a; }

static double chunks_wanted(const execution *self, double iterations, double time) {
  double wanted = time / SHORTEST_CHUNK;
  if (wanted > USUAL_CHUNKS) wanted = time / LONG_CHUNK > USUAL_CHUNKS ? time / LONG_CHUNK : USUAL_CHUNKS;
  if (self->task->interface.reductions.count && wanted < iterations / TERMS_IN_CHUNK)
    wanted = iterations / TERMS_IN_CHUNK;
  return wanted < MOST_CHUNKS ? wanted : MOST_CHUNKS;
}

/* Outer axes are cut first, so that rows stay whole. An even number of pieces suits more numbers of threads. */
static void cut(execution *self, uint64_t wanted) {
  int axes = self->task->interface.axes;
  uint64_t lanes = self->task->interface.cells > 1 ? 1 : (uint64_t)self->task->lanes;
  wanted += wanted % 2;
  for (int axis = 0; axis < axes; axis++) {
    uint64_t extent = extent_of(self, axis), size = divide_up(extent, wanted);
    if (axis == axes - 1 && size < extent) size = divide_up(size, lanes) * lanes;
    self->chunk_size[axis] = size;
    self->pieces[axis] = divide_up(extent, size);
    self->chunk_count *= (int)self->pieces[axis];
    wanted = size > 1 ? 1 : divide_up(wanted, self->pieces[axis]);
  }
}

void execution_start(execution *self, listener *listener, const run *run, int step, ir_word *args) {
  self->host.report = report;
  self->listener = listener;
  self->run = run;
  self->step = &run->itinerary->steps[step];
  self->task = (const cpu_task *)self->step->task;
  self->args = args;
  self->weight = WEIGHT_TINY;
  self->may_be_long = false;
  self->chunk_count = 1;
  const cpu_task *task = self->task;
  if (!task) return;
  bind_arguments(self, args);
  int axes = task->interface.axes;
  if (axes) task->entry.range(args, NULL, (ir_word *)self->range, &self->host);
  double iterations = (double)task->interface.cells;
  for (int axis = 0; axis < axes; axis++) iterations *= (double)extent_of(self, axis);
  if (iterations == 0) {
    self->chunk_count = 0;
    return;
  }
  double time = iterations * time_for_trips(&task->cost, axes ? (double)self->range[2 * axes] : 0);
  self->may_be_long = time > MOMENT || task->cost.is_unbounded;
  if (task->cost.is_unbounded && time < UNKNOWN) time = UNKNOWN;
  if (time < TINY) return;
  if (!task->interface.prints) cut(self, (uint64_t)chunks_wanted(self, iterations, time));
  self->weight = self->chunk_count > 1 ? WEIGHT_WIDE : WEIGHT_HEAVY;
}

void execution_run_chunk(const execution *self, int chunk, ir_word *outputs) {
  int64_t box[2 * TW_MAX_AXES];
  uint64_t rest = (uint64_t)chunk;
  for (int axis = self->task->interface.axes - 1; axis >= 0; axis--) {
    uint64_t size = self->chunk_size[axis], before = rest % self->pieces[axis] * size;
    uint64_t left = extent_of(self, axis) - before, begin = (uint64_t)self->range[2 * axis] + before;
    box[2 * axis] = (int64_t)begin;
    box[2 * axis + 1] = (int64_t)(begin + (left < size ? left : size));
    rest /= self->pieces[axis];
  }
  self->task->entry.body(self->args, box, outputs, &self->host);
}

/* ---- Reductions ---- */

/* Sums of f32s are gathered in f64. */
static ir_type gathering_type(const reduction *reduction) {
  return reduction->type == IR_F32 && reduction->combine == IR_ADD ? IR_F64 : reduction->type;
}

static ir_word convert(ir_type to, ir_type from, ir_word word) {
  return to == from ? word : ir_evaluate(IR_CAST, to, from, &word);
}

static void gather(const execution *self, ir_word *totals, const ir_word *outputs, bool is_first) {
  EACH (reduction, self->task->interface.reductions) {
    ir_type type = gathering_type(reduction);
    ir_word operands[] = {totals[1], convert(type, reduction->type, outputs[1])};
    totals[0] = outputs[0];
    totals[1] = is_first ? operands[1] : ir_evaluate(reduction->combine, type, type, operands);
    totals += 2;
    outputs += 2;
  }
}

#define COMBINE_ATOMICALLY(bits_type)                                                                                  \
  for (bits_type old = __atomic_load_n((bits_type *)cell, __ATOMIC_RELAXED);                                           \
       !__atomic_compare_exchange_n((bits_type *)cell, &old, (bits_type)combined(reduction, old, total), true,         \
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {                                            \
  }

static ir_word combined(const reduction *reduction, uint64_t old, ir_word total) {
  ir_type type = gathering_type(reduction);
  ir_word operands[] = {convert(type, reduction->type, ir_wrap(reduction->type, old)), total};
  return convert(reduction->type, type, ir_evaluate(reduction->combine, type, type, operands));
}

/* Other members of the reduction's group may be running. */
static void deliver(const execution *self, const ir_word *totals) {
  EACH (reduction, self->task->interface.reductions) {
    ir_word offset = *totals++, total = *totals++, size = (ir_word)ir_type_size(reduction->type);
    if (offset == UINT64_MAX) continue;
    void *cell = (void *)(uintptr_t)(self->args[self->task->interface.first_word[reduction->param]] + offset * size);
    switch (size) {
    case 1: COMBINE_ATOMICALLY(uint8_t) break;
    case 2: COMBINE_ATOMICALLY(uint16_t) break;
    case 4: COMBINE_ATOMICALLY(uint32_t) break;
    default: COMBINE_ATOMICALLY(uint64_t)
    }
  }
}

void execution_finish(const execution *self, const ir_word *outputs) {
  if (!self->task->interface.reductions.count) return;
  int words = output_words(self);
  ir_word totals[words];
  memset(totals, 0, sizeof totals);
  for (int chunk = 0; chunk < self->chunk_count; chunk++)
    gather(self, totals, outputs + (size_t)chunk * (size_t)words, chunk == 0);
  deliver(self, totals);
}

void execution_run(const execution *self) {
  if (!self->task) {
    const binding *bound = self->step->bindings;
    host_store(self->listener, bound_field(self->run, bound[0]), (int64_t)self->run->words[bound[1].at],
               &self->run->words[bound[2].at]);
    return;
  }
  if (!self->chunk_count) return;
  if (self->chunk_count == 1 && !self->task->interface.reductions.count) {
    self->task->entry.body(self->args, self->range, NULL, &self->host);
    return;
  }
  ir_word outputs[output_words(self)], totals[output_words(self)];
  memset(totals, 0, sizeof totals);
  for (int chunk = 0; chunk < self->chunk_count; chunk++) {
    if (self->chunk_count == 1)
      self->task->entry.body(self->args, self->range, outputs, &self->host);
    else
      execution_run_chunk(self, chunk, outputs);
    gather(self, totals, outputs, chunk == 0);
  }
  deliver(self, totals);
}
