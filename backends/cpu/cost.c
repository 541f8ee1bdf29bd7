/* A rough time for generated code. The figures are nanoseconds on a 4 GHz core that retires a few operations a cycle;
 * only their order of size matters. */
#include "backends/cpu/cost.h"

static const double GUESSED_TRIPS = 64, BELIEVED_TRIPS = 1 << 16, ROUNDING = 1e-6;
static const double LANE_MOVE = 0.25, VECTOR_FACTOR = 1.5, MISPREDICTION = 1, GUESS_TEST = 0.75;

typedef struct estimator {
  const facts *facts;
  const shapes *shapes;  /* NULL in scalar code */
  const shapes *of_rows; /* for the sweeps that it meets */
  double given_trips;    /* taken for each loop whose trips the arguments give; negative if they count as unknown */
  bool is_unbounded;
} estimator;

static double scalar_time(const estimator *self, const ir_inst *inst) {
  if (ir_has(inst, IR_LIBRARY)) return 8;
  switch (inst->op) {
  case IR_CONST:
  case IR_PARAM:
  case IR_END:
  case IR_INDEX:
  case IR_LOCAL:
  case IR_GET:
  case IR_SET:
  case IR_BLOCK:
  case IR_REPORT: return 0;
  case IR_PREFETCH:
  case IR_LOAD: return 0.2;
  case IR_STORE: return 0.3;
  case IR_ATOMIC: return inst->bits == IR_SCATTERED || is_scratch(self->facts->function, inst->param) ? 1 : 5;
  case IR_CALL: return 30;
  case IR_DIV:
  case IR_SQRT: return 1.2;
  case IR_FLOORDIV: return inst->args[1]->op == IR_CONST ? 0.5 : 2;
  default: return 0.1;
  }
}

static double own_time(const estimator *self, const ir_inst *inst) {
  const shapes *shapes = self->shapes;
  double time = scalar_time(self, inst);
  if (!shapes && inst->op == IR_IF && !inst->args[0]->proved) return MISPREDICTION;
  if (!shapes || !is_varying(shapes, inst) || inst->op == IR_REPORT) return time;
  access_form form = inst->op == IR_LOAD || inst->op == IR_STORE ? form_of(shapes, inst) : FORM_RUN;
  if (form == FORM_GATHER) return shapes->lanes * (time + LANE_MOVE / 2);
  if (form == FORM_LIKELY_RUNS || form == FORM_LIKELY_PAIR) return VECTOR_FACTOR * time + GUESS_TEST;
  if (form == FORM_STRIDED || form == FORM_WHOLE_CELLS)
    return VECTOR_FACTOR * time * (double)shapes->by_id[inst->args[0]->id].stride;
  bool divides = inst->op == IR_FLOORDIV && inst->args[1]->op != IR_CONST;
  return divides || goes_by_lane(shapes, inst) ? shapes->lanes * (time + LANE_MOVE) : VECTOR_FACTOR * time;
}

static double trips_of(estimator *self, const ir_inst *inst) {
  if (inst->op == IR_SWEEP) return (double)usual_length(inst);
  if ((inst->op != IR_FOR && inst->op != IR_LOOP) || inst->bits == IR_OVER_BLOCKS) return 1;
  if (inst->op == IR_FOR && self->given_trips >= 0 && has_given_trips(self->facts, inst)) return self->given_trips;
  if (inst->op == IR_FOR) {
    interval begin = fact_of(self->facts, inst->args[0])->range, end = fact_of(self->facts, inst->args[1])->range;
    double most = (double)end.high - (double)begin.low;
    if (is_point(begin) && is_point(end)) return most > 0 ? most : 0;
    if (most <= BELIEVED_TRIPS) return most > 0 ? most / 2 : 0;
  }
  self->is_unbounded = true;
  return GUESSED_TRIPS;
}

static double block_time(estimator *self, const ir_block *block) {
  double total = 0;
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (inst->op == IR_SWEEP) {
      self->shapes = is_varying(self->of_rows, inst) ? self->of_rows : NULL;
      total += trips_of(self, inst) * block_time(self, &inst->other) / (self->shapes ? self->shapes->lanes : 1);
      self->shapes = NULL;
      continue;
    }
    bool is_rare = inst->op == IR_IF && inst->args[0]->proved;
    double body = block_time(self, &inst->body), other = is_rare ? 0 : block_time(self, &inst->other);
    bool runs_both = self->shapes && is_varying(self->shapes, inst);
    total += own_time(self, inst) + trips_of(self, inst) * (runs_both ? body + other : body > other ? body : other);
  }
  return total;
}

static double count_scatters(estimator *self, const ir_block *block) {
  double total = 0;
  EACH (inst, *block) {
    total += (*inst)->op == IR_ATOMIC && (*inst)->bits == IR_SCATTERED;
    total += trips_of(self, *inst) * (((*inst)->op == IR_SWEEP ? 0 : count_scatters(self, &(*inst)->body)) +
                                      count_scatters(self, &(*inst)->other));
  }
  return total;
}

static double time_with(estimator *self, const ir_block *block, double trips) {
  if (self->given_trips >= 0) self->given_trips = trips;
  return block_time(self, block);
}

/* For one of the `iterations` that the block runs. */
static cost estimate(estimator *self, const ir_block *block, double iterations) {
  double none = time_with(self, block, 0) / iterations, one = time_with(self, block, 1) / iterations,
         two = time_with(self, block, 2) / iterations;
  double square = (two - 2 * one + none) / 2, line = one - none - square;
  cost result = {time_with(self, block, GUESSED_TRIPS) / iterations,
                 {none, line > 0 ? line : 0, square > ROUNDING ? square : 0}};
  result.scatters = count_scatters(self, block) / (self->shapes ? 1 : iterations);
  result.is_unbounded = self->is_unbounded;
  return result;
}

cost cost_of_sweep(const facts *facts, const ir_inst *sweep, const shapes *shapes) {
  return estimate(&(estimator){facts, shapes}, &sweep->other, shapes ? shapes->lanes : 1);
}

cost cost_of_whole(const facts *facts, const task_interface *interface, const shapes *shapes) {
  /* A serial task has no `range` to count its trips. */
  return estimate(&(estimator){facts, NULL, shapes, interface->axes ? 0 : -1}, &facts->function->body,
                  (double)interface->cells);
}
