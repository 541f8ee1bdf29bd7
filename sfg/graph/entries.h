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
  int cutter; /* of a piece: the last task that cut the access, and so follows it; or else 0 */
} entry;

typedef VECTOR(entry) entry_set;

void entries_add(arena *arena, entry_set *set, entry added);

/* Makes `found` the accesses that meet `wanted`, but for the reductions by `group`, which is IR_CONST for none. */
void entries_meeting(arena *arena, const entry_set *set, const box *wanted, ir_op group, entry_set *found);

/* Takes out of the accesses the cells that `task` writes. In a large set, one that lies partly outside stays whole. */
void entries_erase(arena *arena, entry_set *set, const box *hole, int task);

/* Removes the accesses inside `hole` that have the operator `reduces`, and that `follower` comes after and meets or
 * has cut. Otherwise the edges of a stencil's reads, which nothing overwrites, would pile up. */
void entries_drop_followed(entry_set *set, const box *hole, ir_op reduces, const entry *follower);

#endif
