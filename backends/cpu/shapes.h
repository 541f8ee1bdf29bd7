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

/* A vector of the widest varying type has `vector_bytes`. */
shapes shapes_of(arena *arena, const ir_function *function, const ir_inst *sweep, int vector_bytes);

static inline bool is_varying(const shapes *shapes, const ir_inst *inst) {
  return shapes->by_id[inst->id].kind == SHAPE_VARYING;
}

/* Whether a varying instruction runs once for each lane, for want of a vector form. */
bool goes_by_lane(const shapes *shapes, const ir_inst *inst);

#endif
