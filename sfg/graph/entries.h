/* The accesses that a state remembers, in a set that finds those near a box without looking at all the others. */
#ifndef SFG_GRAPH_ENTRIES_H
#define SFG_GRAPH_ENTRIES_H

#include "sfg/meta/meta.h"

/* One access, or else a bundle of two entries, with their hull and the operator that they have in common. */
typedef struct entry {
  int task;
  ir_op reduces; /* a grouped reduction's operator, or IR_CONST */
  const box *box;
  struct bundle *bundle;
} entry;

typedef VECTOR(entry) entry_set;

void entries_add(arena *arena, entry_set *set, entry added);

/* Makes `found` the accesses that meet `wanted`, but for the reductions by `group`, which is IR_CONST for none. */
void entries_meeting(arena *arena, const entry_set *set, const box *wanted, ir_op group, entry_set *found);

/* Takes the cells of `hole` out of the accesses. In a large set, one that lies partly outside stays whole. */
void entries_erase(arena *arena, entry_set *set, const box *hole);

/* Removes the accesses inside `hole` that have the operator `reduces`, and that `follower` meets and comes after. */
void entries_drop_followed(entry_set *set, const box *hole, ir_op reduces, const entry *follower);

#endif
