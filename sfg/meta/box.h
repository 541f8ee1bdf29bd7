/* Boxes of indices, and sets of them. */
#ifndef SFG_META_BOX_H
#define SFG_META_BOX_H

#include "sfg/base/text.h"
#include "sfg/ir/layout.h"

/* With no axes, a box is one cell. */
typedef struct box {
  int axes;
  struct {
    int64_t begin, end;
  } axis[TW_MAX_AXES];
} box;

/* Boxes are never changed once a set refers to them. */
typedef VECTOR(const box *) box_set;

static inline bool box_is_empty(const box *a) {
  for (int k = 0; k < a->axes; k++)
    if (a->axis[k].begin >= a->axis[k].end) return true;
  return false;
}

/* Of boxes that are not empty: */
static inline bool boxes_meet(const box *a, const box *b) {
  for (int k = 0; k < a->axes; k++)
    if (a->axis[k].begin >= b->axis[k].end || b->axis[k].begin >= a->axis[k].end) return false;
  return true;
}

static inline bool box_contains(const box *outer, const box *inner) {
  for (int k = 0; k < outer->axes; k++)
    if (inner->axis[k].begin < outer->axis[k].begin || inner->axis[k].end > outer->axis[k].end) return false;
  return true;
}

static inline bool boxes_equal(const box *a, const box *b) {
  return a->axes == b->axes && box_contains(a, b) && box_contains(b, a);
}

/* In one index of the axes before `axis`. */
static inline double box_cells(const box *a, int axis) {
  double count = 1;
  for (; axis < a->axes; axis++) count *= (double)a->axis[axis].end - (double)a->axis[axis].begin;
  return count;
}

box box_of_layout(const ir_layout *layout);
box box_hull(const box *a, const box *b);
/* Adds to `pieces` disjoint boxes that make up `a` less `hole`. */
void box_subtract(arena *arena, const box *a, const box *hole, box_set *pieces);
/* Whether the set's boxes together contain `a`. May say no wrongly, where they cut it into very many pieces. */
bool box_set_covers(arena *arena, const box_set *set, const box *a);
/* As "[0..4, 1..3]". */
void box_print(text *out, const box *a);

#endif
