/* A lowered task as a piece of C for the host. */
#include "backends/cpu/emit.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/vector.h"

/* A row with this many vectors starts them at a multiple of the lanes, where most layouts are aligned. That costs
 * less where a mask does the lanes before. */
enum { VECTORS_WORTH_ALIGNING = 16, MASKED_VECTORS_WORTH_ALIGNING = 4 };
/* A larger interior is not compiled a second time, under a mask, for the ends of its rows. */
enum { MOST_COPIED = 400 };

typedef struct emitter {
  vector_printer vector;
  bool has_masked_ends;
  ir_block updates; /* of accumulators, in vector code */
} emitter;

static int lanes_of(const emitter *self, const ir_inst *sweep) {
  return is_varying(&self->vector.shapes, sweep) ? self->vector.shapes.lanes : 1;
}

static void print_interior(emitter *self, const ir_inst *sweep, const char *stop) {
  printer *printer = &self->vector.printer;
  const char *index = c_name(printer, sweep);
  int lanes = lanes_of(self, sweep);
  print_line(printer, "for (i64 start = %s, passed = 0; %s < %s; %s += %d, passed += %d) {", index, index, stop, index,
             lanes, lanes);
  if (lanes > 1)
    print_vector_iteration(&self->vector, sweep, NULL);
  else
    print_block(printer, &sweep->other);
  print_line(printer, "}");
}

/* The masked code appears once, and serves the lanes before the whole vectors and after them. */
static void print_masked_interior(emitter *self, const ir_inst *sweep) {
  printer *printer = &self->vector.printer;
  int lanes = lanes_of(self, sweep);
  const char *index = c_name(printer, sweep);
  print_line(printer, "for (i32 count = stop - first >= %d ? -first & %d : 0; %s < stop; count = 0) {",
             MASKED_VECTORS_WORTH_ALIGNING * lanes, lanes - 1, index);
  print_line(printer, "if (!count) {");
  print_line(printer, "count = (stop - %s) & %d;", index, lanes - 1);
  print_interior(self, sweep, "stop - count");
  print_line(printer, "if (!count) break;");
  print_line(printer, "}");
  print_vector_iteration(&self->vector, sweep, "count");
  print_line(printer, "%s += count;", index);
  print_line(printer, "}");
}

static void print_end(emitter *self, const ir_inst *sweep, int64_t count) {
  printer *printer = &self->vector.printer;
  if (!count) return;
  print_line(printer, "{");
  print_vector_iteration(&self->vector, sweep, arena_printf(printer->out->arena, "%d", (int)count));
  print_line(printer, "%s += %d;", c_name(printer, sweep), (int)count);
  print_line(printer, "}");
}

/* Where the bounds are constants, so are the masks. */
static void print_fixed_sweep(emitter *self, const ir_inst *sweep) {
  printer *printer = &self->vector.printer;
  int64_t lanes = lanes_of(self, sweep), length = fixed_length(sweep);
  int64_t head = self->has_masked_ends ? -(int64_t)sweep->args[0]->bits & (lanes - 1) : 0;
  bool adds_vector = head <= (length - 1) % lanes;
  if (head > length || (adds_vector && length < MASKED_VECTORS_WORTH_ALIGNING * lanes)) head = 0;
  int64_t tail = (length - head) % lanes;
  print_line(printer, "%s %s = %s;", c_type(sweep->args[0]->type), c_name(printer, sweep),
             c_name(printer, sweep->args[0]));
  self->vector.is_head = true;
  print_end(self, sweep, head);
  self->vector.is_head = false;
  print_interior(self, sweep, arena_printf(printer->out->arena, "%s - %d", c_name(printer, sweep->args[1]), (int)tail));
  print_end(self, sweep, tail);
}

/* The edge's code appears once, and serves both ends of the row and whatever is left over from vectors. */
static void print_sweep(emitter *self, const ir_inst *sweep) {
  printer *printer = &self->vector.printer;
  int lanes = lanes_of(self, sweep);
  const char *type = c_type(sweep->args[0]->type), *index = c_name(printer, sweep);
  const char *end = c_name(printer, sweep->args[1]);
  if (fixed_length(sweep) > 0 && (fixed_length(sweep) % lanes == 0 || self->has_masked_ends)) {
    print_fixed_sweep(self, sweep);
    return;
  }
  print_line(printer, "%s first = %s, stop = %s;", type, c_name(printer, sweep->args[2]),
             c_name(printer, sweep->args[3]));
  if (lanes > 1 && !self->has_masked_ends) {
    print_line(printer, "if (stop - first >= %d) first += -first & %d;", VECTORS_WORTH_ALIGNING * lanes, lanes - 1);
    print_line(printer, "stop -= (stop - first) & %d;", lanes - 1);
  }
  print_line(printer, "for (%s %s = %s; %s < %s; %s++) {", type, index, c_name(printer, sweep->args[0]), index, end,
             index);
  print_line(printer, "if (%s == first) {", index);
  if (self->has_masked_ends)
    print_masked_interior(self, sweep);
  else
    print_interior(self, sweep, "stop");
  print_line(printer, "if (%s == %s) break;", index, end);
  print_line(printer, "}");
  print_block(printer, &sweep->body);
  print_line(printer, "}");
}

static bool print_for_host(printer *printer, const ir_inst *inst) {
  emitter *self = (emitter *)printer;
  if (inst->op == IR_SWEEP) {
    print_line(printer, "{");
    print_sweep(self, inst);
    print_line(printer, "}");
    return true;
  }
  if (inst->op != IR_LOCAL && inst->op != IR_GET && inst->op != IR_SET) return false;
  EACH (update, self->updates) {
    if ((*update)->target != (inst->op == IR_LOCAL ? inst : inst->target)) continue;
    print_accumulator_access(&self->vector, inst, (*update)->combine);
    return true;
  }
  return false;
}

static void print_function(emitter *self, const char *name, const ir_function *function, bool with_vectors) {
  printer *printer = &self->vector.printer;
  printer->function = function;
  print_line(printer,
             "static void TW_PRIVATE(%s)(const u64 *args, const i64 *restrict box, u64 *out, const task_host *host) {",
             name);
  if (printer->interface->scattered.count) print_line(printer, "const flag is_alone = host->is_alone;");
  if (with_vectors) print_vector_types(&self->vector);
  print_body(printer);
  print_line(printer, "}");
}

/* Chooses between scalar and vector code. Prints come in the order of the iterations, so they stay scalar. */
static cost choose_lanes(emitter *self, const facts *facts, const ir_inst *sweep, int vector_bytes) {
  const task_interface *interface = self->vector.printer.interface;
  shapes *shapes = &self->vector.shapes;
  cost scalar = cost_of_sweep(facts, sweep, NULL), vector = cost_of_sweep(facts, sweep, shapes);
  bool is_too_short = usual_length(sweep) && usual_length(sweep) < shapes->lanes;
  if (is_too_short || interface->prints || vector.nanoseconds > scalar.nanoseconds)
    shapes->by_id[sweep->id].kind = SHAPE_UNIFORM;
  if (!is_varying(shapes, sweep)) return scalar;
  ir_block all = ir_flatten(facts->arena, &sweep->other);
  bool has_rows = !interface->is_in_blocks && (interface->axes > 1 || interface->cells > 1);
  self->has_masked_ends = has_rows && vector_bytes > 16 && all.count <= MOST_COPIED;
  EACH (inst, all)
    if ((*inst)->op == IR_UPDATE) PUSH(facts->arena, self->updates, *inst);
  return vector;
}

static cost study_sweeps(emitter *self, arena *arena, const lowered_task *task, int vector_bytes) {
  facts facts = facts_of(arena, task->body, NULL);
  ir_block all = ir_flatten(arena, &task->body->body), sweeps = {0};
  EACH (inst, all)
    if ((*inst)->op == IR_SWEEP) PUSH(arena, sweeps, *inst);
  shapes *shapes = &self->vector.shapes;
  *shapes = shapes_of(arena, &facts, &sweeps, vector_bytes, !task->interface.expects_whole_rows);
  cost last = {0};
  bool has_vectors = false;
  EACH (sweep, sweeps) {
    last = choose_lanes(self, &facts, *sweep, vector_bytes);
    has_vectors |= is_varying(shapes, *sweep);
  }
  if (!has_vectors) shapes->lanes = 1;
  return sweeps.count && !task->interface.is_in_blocks ? last : cost_of_whole(&facts, &task->interface, shapes);
}

emitted emit_task(arena *arena, const lowered_task *task, int vector_bytes) {
  text out = {.arena = arena};
  emitter self = {{{&out, .interface = &task->interface, .dialect = print_for_host}}};
  cost cost = study_sweeps(&self, arena, task, vector_bytes);
  for (int k = 0; k < task->routines.count; k++) {
    text_add(&out, "__attribute__((noinline))\n");
    print_function(&self, arena_printf(arena, "routine%d", k), task->routines.items[k], false);
  }
  print_function(&self, "body", task->body, self.vector.shapes.lanes > 1);
  if (task->range) print_function(&self, "range", task->range, false);
  text_printf(&out, "const task_entry " PIECE_NAME " = {TW_PRIVATE(body), %s};\n",
              task->range ? "TW_PRIVATE(range)" : "0");
  return (emitted){out.data, cost, self.vector.shapes.lanes};
}
