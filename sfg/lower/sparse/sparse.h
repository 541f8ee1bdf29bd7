/* What lowering does for sparse fields. */
#ifndef SFG_LOWER_SPARSE_SPARSE_H
#define SFG_LOWER_SPARSE_SPARSE_H

#include "sfg/lower/lowering.h"
#include "sfg/lower/sparse/tables.h"

/* The tile of cells that a sparse loop is at: one item of its list. By the loop's axes. */
typedef struct tile {
  const ir_layout *layout;
  int64_t size[TW_MAX_AXES], count[TW_MAX_AXES];      /* its cells, and the tiles in the field */
  ir_inst *number[TW_MAX_AXES], *inside[TW_MAX_AXES]; /* which tile, and which cell of it */
  ir_inst *last_word;                                 /* of its item */
  struct reach **reaches;                             /* by the task's ids */
  struct neighbours *neighbours;                      /* NULL if no access uses them */
} tile;

/* ---- cells.c ---- */

void study_trees(lowering *self);
/* Appends the views of the task's trees to a lowered function's parameters. */
void add_tree_views(const lowering *self, ir_function *function);
tables tables_for(lowering *self, int param);

/* A load, store or atomic, with its range check. */
ir_inst *lower_sparse_value(lowering *self, const ir_inst *access);
/* Anything that changes or asks about a field's structure. The cell is in range. */
ir_inst *lower_cell(lowering *self, const ir_inst *inst);
/* A LIST or a COLLECT. */
void lower_upkeep(lowering *self, const ir_inst *inst);

static inline ir_type offset_type(const ir_layout *layout) { return layout->span < NARROW_SPAN ? IR_I32 : IR_I64; }
/* An access at `offset`, which includes its component's. A write happens only if `anchor`, an offset into the same
 * block of the first component, is not a blank one. */
ir_inst *emit_guarded(lowering *self, const ir_inst *access, ir_inst *offset, ir_inst *anchor);
void emit_activation(lowering *self, const ir_inst *inst, const point *where);

/* ---- tiles.c ---- */

/* Sets the interface's axes and cells. */
void study_tiles(lowering *self);
/* The begin and end of each of those axes. */
void emit_tile_range(lowering *self, ir_inst **bounds);
void lower_tile_loop(lowering *self);
/* On a device: the cells of all the listed tiles, an i64; and going into the iteration for one that is active. */
ir_inst *emit_tile_cells(lowering *self);
void enter_tile_iteration(lowering *self);
/* Whether each tile is one block, and the instruction accesses a field that has the same blocks. */
bool shares_blocks(const lowering *self, const ir_inst *inst);

/* ---- reach.c: accesses that follow the loop's indices, and so stay within a few blocks for a whole tile ---- */

/* Finds them, and looks their blocks up here, at the start of a tile, where that is safe. */
void start_reaches(lowering *self);
/* Lowers one that has a reach, with its range check. */
ir_inst *lower_reach(lowering *self, const ir_inst *inst);
/* The offset of an access for the first cell of the current row, if its reach leaves its block on another axis; or
 * NULL. */
ir_inst *emit_row_across(lowering *self, const ir_inst *inst);

/* ---- neighbours.c: loads that no reach serves, but that may well fall in the tile or a block next to it ---- */

/* Looks those blocks up here, at the start of a tile. */
void start_neighbours(lowering *self);
bool is_likely_near(const lowering *self, const ir_inst *inst);
/* Gives the position of a point's block, which means something only where `*is_near`. That implies it is in range. */
ir_inst *choose_neighbour(lowering *self, const point *where, ir_inst **is_near);

/* ---- sweeps.c: a task that builds a list or collects, on a device ---- */

/* The part that runs once. Gives the number of iterations. */
ir_inst *start_upkeep(lowering *self);
void sweep_upkeep(lowering *self);

/* ---- emptying.c: a loop that deactivates all of a node with much below each cell, on a device ---- */

/* The iterations of the sweep that stands in for the task's loop, or 0 if none does. */
int64_t count_emptying(const lowering *self);
void sweep_emptying(lowering *self, int64_t count);

/* ---- prefetch.c ---- */

/* The position of a tile further down the list, or NULL if tiles are long enough to need none. */
ir_inst *look_ahead(lowering *self, ir_inst *item, ir_inst *end);
/* Before a row, asks for what the same row of that tile will use. */
void prefetch_row(lowering *self, ir_inst *ahead);

#endif
