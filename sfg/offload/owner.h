/* Whether each cell that a parallel loop touches belongs to one iteration. */
#ifndef SFG_OFFLOAD_OWNER_H
#define SFG_OFFLOAD_OWNER_H

#include "sfg/offload/facts.h"
#include "sfg/offload/places.h"

/* How a cell tells its iteration: on each axis of the loop, index `position` of the cell is `factor` times the loop's
 * index, plus `offset`. An axis with a single iteration has zeros. */
typedef struct owner {
  bool exists;
  bool is_concrete; /* the offsets are all there is to add, and nothing wraps: it may be compared across tasks */
  struct {
    int64_t position, factor, offset;
  } axis[TW_MAX_AXES];
} owner;

/* `accesses` are all the task's accesses to one place. A serial task, whose `loop` is NULL, owns every cell. */
owner find_owner(const facts *facts, const ir_inst *loop, const ir_block *accesses);

/* Whether two loops over one range give every cell to the same iteration. */
bool same_owner(const owner *a, const owner *b);

/* Gives a copy of a task in which atomics on owned cells are plain reads and writes. */
ir_function *demote_atomics(arena *arena, const ir_function *task);
/* The same, for the places that the caller knows to be owned. */
ir_function *demote_atomics_on(arena *arena, const ir_function *task, const places *places, const bool *is_owned);

#endif
