/* A lowered task as a piece of C for the host. */
#include "backends/cpu/emit.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/vector.h"

/* A row with this many vectors starts them at a multiple of the lanes, where most layouts are aligned. */
enum { VECTORS_WORTH_ALIGNING = 16 };
/* A larger interior is not compiled a second time, under a mask, for the ends of its rows. */
enum { MOST_COPIED = 400 };

typedef struct emitter {
  vector_printer vector;
  const ir_inst *sweep;
  bool has_masked_ends;
  ir_block updates; /* of accumulators, in vector code */
} emitter;

static void print_interior(emitter *self, const ir_inst *sweep, const char *stop) {
  printer *printer = &self->vector.printer;
  const char *index = c_name(printer, sweep);
  int lanes = self->vector.shapes.lanes;
  print_line(printer, "for (i64 start = %s, passed = 0; %s < %s; %s += %d, passed += %d) {", index, index, stop, index,
             lanes, lanes);
  if (self->vector.shapes.lanes > 1)
    print_vector_iteration(&self->vector, sweep, NULL);
  else
    print_block(printer, &sweep->other);
  print_line(printer, "}");
}

/* The masked code appears once, and serves the lanes before the whole vectors and after them. */
static void print_masked_interior(emitter *self, const ir_inst *sweep) {
  printer *printer = &self->vector.printer;
  int lanes = self->vector.shapes.lanes;
  const char *index = c_name(printer, sweep);
  print_line(printer, "for (i32 count = stop - first >= %d ? -first & %d : 0; %s < stop; count = 0) {",
             VECTORS_WORTH_ALIGNING * lanes / 4, lanes - 1, index);
  print_line(printer, "if (!count) {");
  print_line(printer, "count = (stop - %s) & %d;", index, lanes - 1);
  print_interior(self, sweep, "stop - count");
  print_line(printer, "if (!count) break;");
  print_line(printer, "}");
  print_vector_iteration(&self->vector, sweep, "count");
  print_line(printer, "%s += count;", index);
  print_line(printer, "}");
}

/* The edge's code appears once, and serves both ends of the row and whatever is left over from vectors. */
static void print_sweep(emitter *self, const ir_inst *sweep) {
  printer *printer = &self->vector.printer;
  int lanes = self->vector.shapes.lanes;
  const char *type = c_type(sweep->args[0]->type), *index = c_name(printer, sweep);
  const char *end = c_name(printer, sweep->args[1]);
  if (fixed_length(sweep) && fixed_length(sweep) % lanes == 0) {
    print_line(printer, "%s %s = %s;", type, index, c_name(printer, sweep->args[0]));
    print_interior(self, sweep, end);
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
    print_sweep(self, inst);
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
  print_line(printer, "static void TW_PRIVATE(%s)(const u64 *args, const i64 *box, u64 *out, const task_host *host) {",
             name);
  if (printer->interface->scattered.count) print_line(printer, "const flag is_alone = host->is_alone;");
  if (with_vectors) print_vector_types(&self->vector);
  print_body(printer);
  print_line(printer, "}");
}

/* Chooses between scalar and vector code. Prints come in the order of the iterations, so they stay scalar. */
static cost choose_lanes(emitter *self, arena *arena, const lowered_task *task, int vector_bytes) {
  const ir_block *interior = &self->sweep->other;
  cost scalar = cost_of(arena, task->body, interior, NULL);
  shapes shapes = shapes_of(arena, task->body, self->sweep, vector_bytes);
  cost vector = cost_of(arena, task->body, interior, &shapes);
  bool is_too_short = fixed_length(self->sweep) && fixed_length(self->sweep) < shapes.lanes;
  if (shapes.lanes == 1 || is_too_short || task->interface.prints || vector.nanoseconds > scalar.nanoseconds)
    return scalar;
  self->vector.shapes = shapes;
  ir_block all = ir_flatten(arena, interior);
  bool has_rows = task->interface.axes > 1 || task->interface.cells > 1;
  self->has_masked_ends = has_rows && vector_bytes > 16 && all.count <= MOST_COPIED;
  EACH (inst, all)
    if ((*inst)->op == IR_UPDATE) PUSH(arena, self->updates, *inst);
  return vector;
}

emitted emit_task(arena *arena, const lowered_task *task, int vector_bytes) {
  text out = {.arena = arena};
  emitter self = {{{&out, .interface = &task->interface, .dialect = print_for_host}, .shapes.lanes = 1}};
  ir_block all = ir_flatten(arena, &task->body->body);
  EACH (inst, all)
    if ((*inst)->op == IR_SWEEP) self.sweep = *inst;
  cost cost =
      self.sweep ? choose_lanes(&self, arena, task, vector_bytes) : cost_of(arena, task->body, &task->body->body, NULL);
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
