/* A loop in blocks as collective steps around segments, and what passes from one segment to another. */
#ifndef SFG_LOWER_BLOCKS_OUTLINE_H
#define SFG_LOWER_BLOCKS_OUTLINE_H

#include "sfg/lower/blocks/blocks.h"

/* A local that several segments use, as one of them does. */
typedef struct local_use {
  const ir_inst *local;
  bool writes;
} local_use;

/* A longest run of instructions with nothing collective. */
typedef struct segment {
  ir_block code;
  int number; /* in the order of the text, from 1 */
  int size;   /* as its step's */
  VECTOR(local_use) locals;
  ir_block kept; /* the values that are put by at its end, for later phases */
} segment;

typedef VECTOR(struct step *) steps;

typedef struct step {
  const ir_inst *inst; /* what is collective, or NULL for a segment */
  segment segment;
  steps body, other;
  int size; /* about how much code it makes */
} step;

/* Of a value that a segment defines at its own level. One that floats is cheap and cannot fault, so it is computed
 * wherever it is needed. The others are roots, and stay where they are. */
typedef struct origin {
  segment *segment;
  int depth;       /* of the floating values that it takes; 0 for a root */
  segment *source; /* the last that has a varying root of it, or NULL */
  int latest;      /* the last segment that has any root of it, or a loop's index */
  bool is_mixed;   /* its varying roots are in several segments */
  bool is_wanted;  /* by a phase that does not have its source; or if it is a uniform root, outside its segment */
  bool is_kept;
} origin;

typedef struct outline {
  const ir_function *task;
  const ir_inst *loop;
  const bool *varies;
  steps steps;
  origin *origins; /* by id */
  int segment_count;
} outline;

/* The task's leaves are confined. */
outline outline_of(arena *arena, const ir_function *task, const bool *is_settled);

/* Chooses the values to keep, from which all the wanted ones can be had. The varying ones are a minimum cut. */
void choose_kept(arena *arena, outline *outline);

#endif
