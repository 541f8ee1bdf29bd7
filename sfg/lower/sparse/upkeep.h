/* Code that changes a sparse tree's structure. No thread ever waits for another in it. */
#ifndef SFG_LOWER_SPARSE_UPKEEP_H
#define SFG_LOWER_SPARSE_UPKEEP_H

#include "sfg/lower/sparse/tables.h"

/* What a routine outputs where a list is full. Where a pool is, it outputs this less the capacity. */
enum { OUTCOME_LIST_FULL = -1 };

/* routines.c: the body of a routine for ACTIVATE, DEACTIVATE or APPEND, whose box has the coordinates of a cell of
 * `node`, on each axis of its `axis_set`. An append outputs the list's length before. */
void emit_routine(const tables *self, const ir_node *node, ir_op op);

/* lists.c. The first rebuilds a list, and leaves the builder in the block that runs only if the list was stale. */
void emit_list_building(const tables *self, const ir_node *node);
void emit_collection(const tables *self, const ir_node *node);

#endif
