/* Follows an index along one axis of a loop, and starts a new piece wherever a comparison in it may change. */
#include "sfg/meta/pieces.h"

#include <stdlib.h>

enum { MOST_PIECES = 16, MOST_STEPS = 256 };

/* Of every value, index and slope, so that nothing below overflows an i64. */
static const int64_t FARTHEST = INT64_C(1) << 40, STEEPEST = 1 << 10;

/* A value at the piece's first index, and what it gains with each further one. */
typedef struct line {
  int64_t start, slope;
} line;

typedef struct tracer {
  const facts *facts;
  const ir_inst *loop;
  int axis, steps;
  int64_t first, length; /* of the piece, which only ever gets shorter */
} tracer;

static line difference(line a, line b) { return (line){a.start - b.start, a.slope - b.slope}; }
static int64_t last_of(const tracer *self, line a) { return a.start + a.slope * (self->length - 1); }

/* Gives -1, 0 or 1, and ends the piece before that changes. */
static int sign_of(tracer *self, line a) {
  int sign = (a.start > 0) - (a.start < 0);
  if (!sign && a.slope) self->length = 1;
  if (sign * a.slope < 0) self->length = min64(self->length, (llabs(a.start) - 1) / llabs(a.slope) + 1);
  return sign;
}

static bool apply(tracer *self, const ir_inst *inst, line a, line b, line *result) {
  const line zero = {0};
  bool is_bool = inst->type == IR_BOOL;
  switch (inst->op) {
  case IR_CAST: *result = is_bool ? (line){sign_of(self, a) != 0} : a; return true;
  case IR_NEG: *result = difference(zero, a); return true;
  case IR_ADD: *result = (line){a.start + b.start, a.slope + b.slope}; return true;
  case IR_SUB: *result = difference(a, b); return true;
  case IR_MUL:
    result->slope = a.slope * b.start + b.slope * a.start;
    return !(a.slope && b.slope) && !__builtin_mul_overflow(a.start, b.start, &result->start);
  case IR_ABS: *result = sign_of(self, a) < 0 ? difference(zero, a) : a; return true;
  case IR_MIN: *result = sign_of(self, difference(a, b)) < 0 ? a : b; return true;
  case IR_MAX: *result = sign_of(self, difference(a, b)) > 0 ? a : b; return true;
  case IR_LT: *result = (line){sign_of(self, difference(a, b)) < 0}; return true;
  case IR_LE: *result = (line){sign_of(self, difference(a, b)) <= 0}; return true;
  case IR_EQ: *result = (line){sign_of(self, difference(a, b)) == 0}; return true;
  case IR_NE: *result = (line){sign_of(self, difference(a, b)) != 0}; return true;
  case IR_NOT: *result = (line){!a.start}; return is_bool;
  case IR_AND: *result = (line){a.start && b.start}; return is_bool;
  case IR_OR: *result = (line){a.start || b.start}; return is_bool;
  default: return false;
  }
}

/* Whether the line is the value itself, with no wrapping round its type. */
static bool fits(const tracer *self, line a, ir_type type) {
  int64_t low = max64(type_range(type).low, -FARTHEST), high = min64(type_range(type).high, FARTHEST);
  if (a.slope < -STEEPEST || a.slope > STEEPEST || a.start < low || a.start > high) return false;
  return last_of(self, a) >= low && last_of(self, a) <= high;
}

static bool trace(tracer *self, const ir_inst *value, line *result) {
  if (++self->steps > MOST_STEPS || !(ir_is_signed(value->type) || value->type == IR_BOOL)) return false;
  interval range = fact_of(self->facts, value)->range;
  line a, b = {0};
  if (is_point(range)) {
    *result = (line){range.low};
  } else if (value->op == IR_INDEX && value->target == self->loop && value->part == self->axis) {
    *result = (line){self->first, 1};
  } else if (!ir_has(value, IR_PURE) || !value->arg_count || !trace(self, value->args[0], &a)) {
    return false;
  } else if (value->op == IR_SELECT) {
    return trace(self, value->args[a.start ? 1 : 2], result);
  } else if ((value->arg_count > 1 && !trace(self, value->args[1], &b)) || !apply(self, value, a, b, result)) {
    return false;
  }
  return fits(self, *result, value->type);
}

/* Each piece may be moved by a multiple of the period, and is moved to lie nearest to `usual`. */
static interval hull_of(const interval *pieces, int count, int64_t usual, int64_t period) {
  interval hull = {usual, usual};
  for (const interval *piece = pieces; piece < pieces + count; piece++) {
    int64_t jump = piece->low - usual,
            moved = period ? (jump + (jump < 0 ? -period : period) / 2) / period * period : 0;
    hull = (interval){min64(hull.low, piece->low - moved), max64(hull.high, piece->high - moved)};
  }
  return hull;
}

bool find_piecewise_offset(const facts *facts, const ir_inst *value, const ir_inst *loop, int axis, interval indices,
                           interval *offset, int64_t *period) {
  if (indices.low < -FARTHEST || indices.high > FARTHEST) return false;
  interval pieces[MOST_PIECES];
  int count = 0;
  int64_t longest = 0;
  line usual = {0};
  for (int64_t first = indices.low; first <= indices.high;) {
    tracer self = {facts, loop, axis, .first = first, .length = indices.high - first + 1};
    line piece;
    if (count == MOST_PIECES || !trace(&self, value, &piece)) return false;
    piece = difference(piece, (line){first, 1});
    pieces[count++] = (interval){min64(piece.start, last_of(&self, piece)), max64(piece.start, last_of(&self, piece))};
    if (self.length > longest) usual = piece;
    longest = max64(longest, self.length);
    first += self.length;
  }
  if (longest < 2 || usual.slope) return false;
  /* Any period would be true. A jump across the whole loop is taken for a wrap. */
  interval plain = hull_of(pieces, count, usual.start, 0);
  int64_t jump = max64(plain.high - usual.start, usual.start - plain.low);
  *period = jump > indices.high - indices.low ? jump : 0;
  *offset = hull_of(pieces, count, usual.start, *period);
  return true;
}
