/* One step of a run being executed. */
#include "backends/cpu/execution.h"

#include "backends/common/arguments.h"
#include "backends/common/host.h"
#include "backends/common/thread.h"
#include "backends/cpu/races.h"
#include "backends/cpu/slabs.h"

/* In nanoseconds. Handing work to a spinning thread and hearing of its end take about a microsecond. */
static const double TINY = 4000, SHORTEST_CHUNK = 2000, LONG_CHUNK = 40000, MOMENT = 3e7;
/* The least that is taken for a task with a loop of unknown length. */
static const double UNKNOWN = 32000;
enum { USUAL_CHUNKS = 64, MOST_CHUNKS = 4096 };

int output_words(const step *step) {
  return step->chain ? slabs_output_words(step) : 1 + 2 * ((const cpu_task *)step->task)->interface.reductions.count;
}

static void report(const task_host *host, int number, const ir_word *values) {
  const execution *self = (const execution *)host;
  const site *site = &self->task->interface.sites.items[number];
  if (site->status == TW_ERROR_RACE)
    race_finder_note(self->races, site, values);
  else
    self->listener->report(self->listener, site, values, field_of_site(self->run, self->step, site));
}

/* ---- Chunks ---- */

static uint64_t extent_of(const execution *self, int axis) {
  int64_t begin = self->range[2 * axis], end = self->range[2 * axis + 1];
  return end > begin ? (uint64_t)end - (uint64_t)begin : 0;
}

static uint64_t divide_up(uint64_t a, uint64_t b) { return b > 1 ? a / b + (a % b != 0) : a; }

static double chunks_wanted(double time) {
  double wanted = time / SHORTEST_CHUNK;
  if (wanted > USUAL_CHUNKS) wanted = time / LONG_CHUNK > USUAL_CHUNKS ? time / LONG_CHUNK : USUAL_CHUNKS;
  return wanted < MOST_CHUNKS ? wanted : MOST_CHUNKS;
}

/* Outer axes are cut first, so that rows stay whole. An even number of pieces suits more numbers of threads. */
static void cut(execution *self, uint64_t wanted) {
  int axes = self->task->interface.axes;
  uint64_t lanes =
      self->task->interface.cells > 1 || self->task->interface.is_in_blocks ? 1 : (uint64_t)self->task->lanes;
  wanted += wanted % 2;
  for (int axis = 0; axis < axes; axis++) {
    uint64_t extent = extent_of(self, axis), size = divide_up(extent, wanted);
    if (axis == axes - 1 && size < extent)
      size = self->task->interface.expects_whole_rows ? extent : divide_up(size, lanes) * lanes;
    self->chunk_size[axis] = size;
    self->pieces[axis] = divide_up(extent, size);
    self->chunk_count *= (int)self->pieces[axis];
    wanted = size > 1 ? 1 : divide_up(wanted, self->pieces[axis]);
  }
}

void execution_bind(execution *self, listener *listener, const run *run, const step *step, ir_word *args) {
  self->host = (task_host){report, true};
  self->listener = listener;
  self->run = run;
  self->step = step;
  self->task = (const cpu_task *)step->task;
  self->args = args;
  if (!self->task) return;
  bind_arguments(&self->task->interface, run, step, (uintptr_t)run->state, args);
  if (self->task->interface.axes) self->task->entry.range(args, NULL, (ir_word *)self->range, &self->host);
}

void execution_start(execution *self, listener *listener, const run *run, int number, ir_word *args) {
  const step *step = &run->itinerary->steps[number];
  execution_bind(self, listener, run, step, args);
  self->chunk_count = !step->chain ? 1 : step->is_seam ? seam_count(step->chain) : step->chain->bands;
  self->may_be_long = step->chain && self->chunk_count;
  self->weight = !self->may_be_long ? WEIGHT_TINY : self->chunk_count > 1 ? WEIGHT_WIDE : WEIGHT_HEAVY;
  const cpu_task *task = self->task;
  if (!task) return;
  int axes = task->interface.axes;
  self->iterations = (double)task->interface.cells;
  for (int axis = 0; axis < axes; axis++) self->iterations *= (double)extent_of(self, axis);
  if (self->iterations == 0) {
    self->chunk_count = 0;
    return;
  }
  double time = self->iterations * time_for_trips(&task->cost, axes ? (double)self->range[2 * axes] : 0);
  self->may_be_long = time > MOMENT || task->cost.is_unbounded;
  if (task->cost.is_unbounded && time < UNKNOWN) time = UNKNOWN;
  if (time < TINY) return;
  if (!task->interface.prints) cut(self, (uint64_t)chunks_wanted(time));
  self->weight = self->chunk_count > 1 ? WEIGHT_WIDE : WEIGHT_HEAVY;
}

void execution_run_box(const execution *self, const int64_t *box, ir_word *totals) {
  ir_word outputs[output_words(self->step)];
  self->task->entry.body(self->args, box, outputs, &self->host);
  totals_add(self->task, totals, outputs);
}

void execution_run_chunk(const execution *self, int chunk, ir_word *outputs) {
  if (self->step->chain) {
    slabs_run(self, chunk, outputs);
    return;
  }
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

void execution_finish(const execution *self, const ir_word *outputs) {
  if (self->step->chain)
    slabs_finish(self, outputs, self->chunk_count);
  else
    totals_deliver(self->task, self->args, outputs, self->chunk_count, output_words(self->step));
}

static void run_chunks(const execution *self) {
  ir_word outputs[output_words(self->step)], totals[output_words(self->step)];
  totals_clear(self->task, totals);
  for (int chunk = 0; chunk < self->chunk_count; chunk++) {
    execution_run_chunk(self, chunk, outputs);
    totals_add(self->task, totals, outputs);
  }
  totals_deliver(self->task, self->args, totals, 1, 0);
}

static void run_whole(const execution *self) {
  ir_word outputs[output_words(self->step)];
  self->task->entry.body(self->args, self->range, outputs, &self->host);
  if (self->task->interface.reductions.count) execution_finish(self, outputs);
}

/* It is never cut, so all its probes come here. */
static void run_printing(const execution *self) {
  race_finder races = {self->listener};
  execution own = *self;
  own.races = &races;
  run_whole(&own);
  race_finder_free(&races);
}

int64_t execution_clock(const execution *self) {
  return self->listener->time_step && self->chunk_count ? clock_nanoseconds() : 0;
}

void execution_tell_time(const execution *self, int64_t begin, int extent) {
  if (begin)
    self->listener->time_step(self->listener, self->step, (stint){begin, clock_nanoseconds(), THIS_THREAD, extent});
}

void execution_run(const execution *self) {
  int64_t begin = execution_clock(self);
  if (self->step->chain)
    slabs_run_all(self);
  else if (!self->task)
    host_transfer(self->listener, self->run, self->step);
  else if (self->chunk_count == 1)
    (self->task->interface.prints ? run_printing : run_whole)(self);
  else if (self->chunk_count)
    run_chunks(self);
  execution_tell_time(self, begin, STINT_WHOLE);
}
