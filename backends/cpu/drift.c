/* Guesses how much each value grows from one lane to the next, taking whatever comes from memory to be smooth. Code
 * tests a guess before it relies on one, so a wrong guess costs only that test. */
#include "backends/cpu/shapes.h"

#include <math.h>

/* A whole number that changes more slowly than this is taken not to change. A divisor that is not known is this large.
 */
enum { LONG_STRETCH = 256 };

static double drift_of(const shapes *shapes, const ir_inst *value) { return shapes->by_id[value->id].drift; }

static double value_or(const ir_inst *inst, double unknown) {
  if (inst->op != IR_CONST) return unknown;
  return ir_is_float(inst->type) ? ir_to_double(inst->type, inst->bits) : (double)(int64_t)inst->bits;
}

static double faster(double a, double b) { return fabs(a) > fabs(b) ? a : b; }

static double guess(const shapes *shapes, const ir_inst *inst) {
  if (inst->op == IR_GET) return drift_of(shapes, inst->target);
  if (!ir_has(inst, IR_PURE) || inst->type == IR_BOOL) return 0;
  const ir_inst *first = inst->args[0], *second = inst->args[inst->arg_count > 1];
  double a = drift_of(shapes, first), b = drift_of(shapes, second), c = drift_of(shapes, ir_written(inst));
  switch (inst->op) {
  case IR_CAST:
  case IR_FLOOR:
  case IR_CEIL:
  case IR_ROUND: return ir_is_float(first->type) && fabs(a) * LONG_STRETCH < 1 ? 0 : a;
  case IR_NEG: return -a;
  case IR_ADD: return a + b;
  case IR_SUB: return a - b;
  case IR_MUL:
  case IR_FMA: return a * value_or(second, 1) + b * value_or(first, 1) + (inst->op == IR_FMA ? c : 0);
  case IR_DIV:
  case IR_FLOORDIV: return a / value_or(second, 2 * LONG_STRETCH);
  case IR_SHL: return a * exp2(value_or(second, 0));
  case IR_SHR: return a / exp2(value_or(second, 0));
  case IR_AND:
  case IR_MIN:
  case IR_MAX: return faster(a, b);
  case IR_SELECT: return faster(b, c);
  default: return 0;
  }
}

void guess_drifts(shapes *shapes, const ir_block *all) {
  EACH (inst, *all) {
    shape *own = &shapes->by_id[(*inst)->id];
    own->drift = own->kind == SHAPE_VARYING ? guess(shapes, *inst) : (double)own->stride;
    if ((*inst)->op != IR_SET || !is_varying(shapes, (*inst)->target)) continue;
    shape *local = &shapes->by_id[(*inst)->target->id];
    local->drift = faster(drift_of(shapes, ir_written(*inst)), local->drift);
  }
}
