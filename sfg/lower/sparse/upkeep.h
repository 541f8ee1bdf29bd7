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

/* Their parts, which a device puts together in another way. A tile goes by its first cell. */
ir_inst *emit_is_listed(const tables *self, const node_cell *first);
void emit_item(const tables *self, ir_inst *item, const node_cell *first, ir_inst *const *coordinates);
/* The nodes with pools, from `top` down. Start with NULL. */
const ir_node *next_pool(const ir_structure *tree, const ir_node *top, const ir_node *previous);
typedef struct slots {
  ir_inst *begin, *end;
} slots;
/* Gives the slots among which all the parked ones are. */
slots start_collecting(const tables *self, const ir_node *node);
void collect_slot(const tables *self, const ir_node *node, ir_inst *slot);

#endif
