/* Boxes of indices, and sets of them. */
#include "sfg/meta/box.h"

#include <inttypes.h>

enum { MAX_UNCOVERED_PIECES = 64 };

box box_of_layout(const ir_layout *layout) {
  box whole = {.axes = layout->axes};
  for (int k = 0; k < layout->axes; k++) {
    whole.axis[k].begin = layout->axis[k].begin;
    whole.axis[k].end = layout->axis[k].begin + layout->axis[k].extent;
  }
  return whole;
}

box box_hull(const box *a, const box *b) {
  box result = {.axes = a->axes};
  for (int k = 0; k < a->axes; k++) {
    result.axis[k].begin = min64(a->axis[k].begin, b->axis[k].begin);
    result.axis[k].end = max64(a->axis[k].end, b->axis[k].end);
  }
  return result;
}

void box_subtract(arena *arena, const box *a, const box *hole, box_set *pieces) {
  if (box_contains(hole, a)) return;
  if (!boxes_meet(a, hole)) {
    PUSH(arena, *pieces, a);
    return;
  }
  box rest = *a;
  for (int k = 0; k < a->axes; k++) {
    if (rest.axis[k].begin < hole->axis[k].begin) {
      box *below = COPY_ARRAY(arena, box, &rest, 1);
      below->axis[k].end = rest.axis[k].begin = hole->axis[k].begin;
      PUSH(arena, *pieces, below);
    }
    if (rest.axis[k].end > hole->axis[k].end) {
      box *above = COPY_ARRAY(arena, box, &rest, 1);
      above->axis[k].begin = rest.axis[k].end = hole->axis[k].end;
      PUSH(arena, *pieces, above);
    }
  }
}

bool box_set_covers(arena *arena, const box_set *set, const box *a) {
  EACH (member, *set)
    if (box_contains(*member, a)) return true;
  if (set->count < 2) return false;
  box_set uncovered = {&a, 1, 1};
  EACH (member, *set) {
    box_set rest = {0};
    EACH (piece, uncovered) box_subtract(arena, *piece, *member, &rest);
    if (rest.count > MAX_UNCOVERED_PIECES) return false;
    uncovered = rest;
  }
  return !uncovered.count;
}

void box_print(text *out, const box *a) {
  text_add(out, "[");
  for (int k = 0; k < a->axes; k++)
    text_printf(out, "%s%" PRId64 "..%" PRId64, k ? ", " : "", a->axis[k].begin, a->axis[k].end);
  text_add(out, "]");
}
