/* How the values and the control flow of a sweep's interior differ between the lanes of a vector of iterations. */
#ifndef BACKENDS_CPU_SHAPES_H
#define BACKENDS_CPU_SHAPES_H

#include "sfg/ir/ir.h"

typedef enum shape_kind {
  SHAPE_UNIFORM, /* one scalar serves all lanes */
  SHAPE_STRIDED, /* lane k has lane 0's scalar plus k times `stride` */
  SHAPE_VARYING  /* a vector. Of an IF or a BLOCK: its lanes may part */
} shape_kind;

typedef struct shape {
  shape_kind kind;
  int64_t stride;
  bool escapes; /* of an instruction with blocks: lanes inside it may leave a varying BLOCK around it */
} shape;

typedef struct shapes {
  int lanes;    /* 1 if the interior cannot run as vector code */
  shape *by_id; /* what is outside the sweep is uniform, but for accumulators */
} shapes;

/* A vector of the widest varying type has `vector_bytes`, or fewer in a short sweep. */
shapes shapes_of(arena *arena, const ir_function *function, const ir_inst *sweep, int vector_bytes);

/* The length of a sweep that is all interior between constant bounds, as a tile's row is; or else 0. */
static inline int64_t fixed_length(const ir_inst *sweep) {
  ir_inst *const *bounds = sweep->args;
  bool is_fixed =
      bounds[0]->op == IR_CONST && bounds[1]->op == IR_CONST && bounds[2] == bounds[0] && bounds[3] == bounds[1];
  return is_fixed ? (int64_t)(bounds[1]->bits - bounds[0]->bits) : 0;
}

static inline bool is_varying(const shapes *shapes, const ir_inst *inst) {
  return shapes->by_id[inst->id].kind == SHAPE_VARYING;
}

/* Whether the lanes' offsets are side by side in memory; or else a choice between two such runs. */
bool is_run(const shapes *shapes, const ir_inst *offset);
bool is_either_run(const shapes *shapes, const ir_inst *offset);

/* Whether a varying instruction runs once for each lane, for want of a vector form. */
bool goes_by_lane(const shapes *shapes, const ir_inst *inst);

#endif
