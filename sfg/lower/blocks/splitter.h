/* Making a loop over blocks from an outline.
 *
 * What is uniform runs once for the block, as its frame. A phase runs pieces for each thread, and no piece waits for
 * another thread. The frame runs each segment's uniform slice ahead of its phase, so it knows a condition before the
 * threads have come to it. Each thread runs the whole segment again, on private copies of the locals. */
#ifndef SFG_LOWER_BLOCKS_SPLITTER_H
#define SFG_LOWER_BLOCKS_SPLITTER_H

#include "sfg/ir/build.h"
#include "sfg/lower/blocks/outline.h"

/* A segment; or else the first thread's telling the frame a `value`, through the scratch array `ballot`. */
typedef struct piece {
  ir_inst *guard; /* a local of the frame's, or NULL */
  const segment *segment;
  const ir_inst *value;
  int ballot;
} piece;

typedef VECTOR(piece) phase;

/* A THREAD of the outline's. */
typedef struct digit {
  int axis, stride, size;
  ir_inst *value; /* in the phase being made */
} digit;

/* Where a value or a local lies between segments: a local of the frame's, or else a scratch array with a row of threads
 * for each element. */
typedef struct store {
  ir_inst *local;
  int param; /* 1 + its number */
} store;

typedef struct splitter {
  ir_copier copier;
  outline *outline;
  bool is_for_device;
  bool is_draft;                                                  /* it only finds which values are wanted */
  ir_inst *groups[IR_MAX_BLOCK_AXES], *counts[IR_MAX_BLOCK_AXES]; /* the block, and the threads that it has */
  digit digits[IR_MAX_BLOCK_AXES + 1];
  int digit_count;
  ir_inst *thread;       /* its number in the block */
  ir_inst *is_active;    /* on a device: the block has this thread */
  ir_block declarations; /* these go first in the frame */
  phase pending;
  /* The rest is phases.c's. A visit is one copy of a segment, or of what a step or a piece needs. */
  int visit, phase_number;
  bool is_slicing;
  int *visits;   /* by id: the last that has it */
  store *stores; /* by id */
  struct progress {
    int phase_number;    /* of the last in which its values stay at hand */
    ir_inst **snapshots; /* by its locals: a uniform one as it was before the slice */
  } * segments;
} splitter;

/* Starts the copy. */
void start_splitter(splitter *self, arena *arena);

/* Goes into a branch on the guard, if there is one. Returns the block to go back to. */
ir_block *enter_guard(splitter *self, ir_inst *guard);

/* Runs a segment's slice here, and leaves the segment pending. */
void add_segment(splitter *self, const segment *segment, ir_inst *guard);
/* Runs all that is pending here. */
void end_phase(splitter *self);
/* Maps the uniform operands of a collective instruction, here in the frame. */
void fetch_uniform_operands(splitter *self, const ir_inst *inst);

/* strategies.c. The first ends the phase, and on a device waits for the other threads. The second makes all the steps.
 */
void emit_barrier(splitter *self);
void emit_steps(splitter *self, tw_barrier_strategy strategy);

/* An access that is surely in range. `value` is NULL for a load. */
ir_inst *access_cell(ir_builder *builder, int scratch, ir_inst *index, ir_inst *value);
/* Goes into a FOR or a PARALLEL from 0, and gives its index. */
ir_inst *enter_counted(ir_builder *builder, ir_op op, ir_inst *end);
static inline ir_type scratch_type(ir_type type) { return type == IR_BOOL ? IR_I32 : type; }

#endif
