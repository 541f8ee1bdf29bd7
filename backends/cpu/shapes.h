/* How the values and the control flow of a sweep's interior differ between the lanes of a vector of iterations. */
#ifndef BACKENDS_CPU_SHAPES_H
#define BACKENDS_CPU_SHAPES_H

#include "sfg/offload/facts.h"

typedef enum shape_kind {
  SHAPE_UNIFORM, /* one scalar serves all lanes */
  SHAPE_STRIDED, /* lane k has lane 0's scalar plus k times `stride` */
  SHAPE_VARYING  /* a vector. Of an IF or a BLOCK: its lanes may part. Of a SWEEP: it runs in lanes */
} shape_kind;

typedef struct shape {
  shape_kind kind;
  int64_t stride;
  double drift; /* a guess at the stride, for a varying value too */
  bool escapes; /* of an instruction with blocks: lanes inside it may leave a varying BLOCK around it */
  /* Of a store that is one of those to all the components of a cell, which are made together at the last one: */
  const ir_block *cell;
  bool ends_cell;
} shape;

typedef struct shapes {
  int lanes;    /* of every sweep that runs in lanes; 1 if none can */
  shape *by_id; /* what is outside the sweep is uniform, but for accumulators */
  int vector_bytes;
} shapes;

/* A vector of the widest varying type has `vector_bytes`, or if it `may_narrow`, fewer in a short sweep. */
shapes shapes_of(arena *arena, const facts *facts, const ir_block *sweeps, int vector_bytes, bool may_narrow);

/* The length of a sweep that is all interior between constant bounds, as a tile's row is; or else 0. */
static inline int64_t fixed_length(const ir_inst *sweep) {
  ir_inst *const *bounds = sweep->args;
  bool is_fixed =
      bounds[0]->op == IR_CONST && bounds[1]->op == IR_CONST && bounds[2] == bounds[0] && bounds[3] == bounds[1];
  return is_fixed ? (int64_t)(bounds[1]->bits - bounds[0]->bits) : 0;
}

/* That, or the most that a row of a block's threads can have. */
static inline int64_t usual_length(const ir_inst *sweep) {
  return sweep->bits ? (int64_t)sweep->bits : fixed_length(sweep);
}

static inline bool is_varying(const shapes *shapes, const ir_inst *inst) {
  return shapes->by_id[inst->id].kind == SHAPE_VARYING;
}

/* cell_stores.c */
void find_cell_stores(arena *arena, shapes *shapes, const facts *facts, const ir_inst *sweep);

/* drift.c: for the interior's instructions, in order. */
void guess_drifts(shapes *shapes, const ir_block *all);

/* How a varying load or store is made. */
typedef enum access_form {
  FORM_RUN,         /* the lanes' elements are side by side */
  FORM_EITHER_RUN,  /* each is in one of two such runs */
  FORM_STRIDED,     /* they are a few elements apart */
  FORM_WHOLE_CELLS, /* likewise, and other stores fill the gaps */
  FORM_LIKELY_RUNS, /* they are probably in two runs at most, which the code finds out */
  FORM_LIKELY_PAIR, /* they are probably two elements at most, likewise */
  FORM_GATHER,
  FORM_BY_LANE
} access_form;
access_form form_of(const shapes *shapes, const ir_inst *access);

/* Whether an update adds an f32 to an f64, which vector code does a half at a time. */
static inline bool is_widening(const ir_inst *inst) {
  if (inst->op != IR_UPDATE || inst->combine != IR_ADD || inst->type != IR_F64) return false;
  return inst->args[0]->op == IR_CAST && inst->args[0]->args[0]->type == IR_F32;
}

/* Whether a varying instruction runs once for each lane, for want of a vector form. */
bool goes_by_lane(const shapes *shapes, const ir_inst *inst);

#endif
