/* A set is a plain list, in the order of its additions, until it grows long. Its accesses are then sorted by place and
 * bundled into a balanced tree. Trees of like sizes merge, so there are few, and each access is sorted few times. */
#include "sfg/graph/entries.h"

#include <stdlib.h>

enum { LONGEST_LIST = 256 };

typedef struct bundle {
  entry halves[2]; /* one that is gone has no box */
  box hull;
  int size; /* its accesses when it was made */
} bundle;

/* ---- Finding ---- */

static void find(arena *arena, const entry *at, const box *wanted, ir_op group, entry_set *found) {
  if (!at->box || (group != IR_CONST && at->reduces == group) || (wanted && !boxes_meet(at->box, wanted))) return;
  if (!at->bundle) PUSH(arena, *found, *at);
  for (int k = 0; at->bundle && k < 2; k++) find(arena, &at->bundle->halves[k], wanted, group, found);
}

void entries_meeting(arena *arena, const entry_set *set, const box *wanted, ir_op group, entry_set *found) {
  found->count = 0;
  EACH (each, *set) find(arena, each, wanted, group, found);
}

/* ---- Adding ---- */

static int by_place(const void *left, const void *right) {
  const entry *a = left, *b = right;
  for (int k = 0; k < a->box->axes; k++)
    if (a->box->axis[k].begin != b->box->axis[k].begin) return a->box->axis[k].begin < b->box->axis[k].begin ? -1 : 1;
  return a->task - b->task;
}

static entry bundle_up(arena *arena, const entry *sorted, int count) {
  if (count == 1) return *sorted;
  entry a = bundle_up(arena, sorted, count / 2), b = bundle_up(arena, sorted + count / 2, count - count / 2);
  bundle *made = NEW(arena, bundle);
  *made = (bundle){{a, b}, box_hull(a.box, b.box), count};
  return (entry){.reduces = a.reduces == b.reduces ? a.reduces : IR_CONST, &made->hull, made};
}

void entries_add(arena *arena, entry_set *set, entry added) {
  if (set->count + 1 < LONGEST_LIST) {
    PUSH(arena, *set, added);
    return;
  }
  entry_set loose = {0};
  PUSH(arena, loose, added);
  for (; set->count; set->count--) {
    const entry *last = &set->items[set->count - 1];
    if (last->bundle && last->bundle->size > 2 * loose.count) break;
    find(arena, last, NULL, IR_CONST, &loose);
  }
  qsort(loose.items, (size_t)loose.count, sizeof *loose.items, by_place);
  PUSH(arena, *set, bundle_up(arena, loose.items, loose.count));
}

/* ---- Removing ---- */

typedef struct removal {
  const box *hole;
  ir_op reduces;
  const entry *follower; /* NULL to remove all that is inside the hole */
} removal;

/* Returns whether anything is left of the entry. */
static bool survives(entry *at, const removal *asked) {
  const entry *follower = asked->follower;
  if (!at->box || !boxes_meet(at->box, asked->hole)) return at->box;
  if (follower && !(at->cutter && at->cutter == follower->task) && !boxes_meet(at->box, follower->box)) return true;
  if (at->bundle) {
    bool is_left = survives(&at->bundle->halves[0], asked);
    if (!survives(&at->bundle->halves[1], asked) && !is_left) at->box = NULL;
  } else if (box_contains(asked->hole, at->box) &&
             (!follower || (at->reduces == asked->reduces && at->task < follower->task))) {
    at->box = NULL;
  }
  return at->box;
}

void entries_erase(arena *arena, entry_set *set, const box *hole, int task) {
  entry_set split = {0};
  int kept = 0;
  EACH (old, *set) {
    if (!survives(old, &(removal){hole})) continue;
    if (old->bundle || set->count + split.count >= LONGEST_LIST || !boxes_meet(hole, old->box)) {
      set->items[kept++] = *old;
      continue;
    }
    box_set pieces = {0};
    box_subtract(arena, old->box, hole, &pieces);
    EACH (piece, pieces) PUSH(arena, split, (entry){old->task, old->reduces, *piece, .cutter = task});
  }
  set->count = kept;
  EACH (piece, split) entries_add(arena, set, *piece);
}

void entries_drop_followed(entry_set *set, const box *hole, ir_op reduces, const entry *follower) {
  int kept = 0;
  EACH (old, *set)
    if (survives(old, &(removal){hole, reduces, follower})) set->items[kept++] = *old;
  set->count = kept;
}
