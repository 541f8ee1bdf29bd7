/* TaskMeta: what a task reads, writes and kills, and where. */
#ifndef SFG_META_META_H
#define SFG_META_META_H

#include "sfg/meta/box.h"
#include "sfg/offload/owner.h"

typedef enum access_kind { ACCESS_READ, ACCESS_MUST_WRITE, ACCESS_MAY_WRITE, ACCESS_REDUCE } access_kind;

/* A must-write writes every cell of its box. The others touch no cell outside theirs. A read is one that a value from
 * before the task can reach. */
typedef struct footprint {
  access_kind kind;
  ir_op combine;   /* of a reduction */
  box box;         /* inside the field, and never empty */
  bool is_scatter; /* a reduction whose cell varies */
  /* On each axis where the accesses follow the loop: the index less the loop's, modulo `period` unless that is 0. */
  unsigned offset_axes;
  interval offset[TW_MAX_AXES];
  int64_t period[TW_MAX_AXES];
} footprint;

/* Whether the order of two footprints on one state matters. */
static inline bool footprints_conflict(const footprint *a, const footprint *b) {
  bool commute =
      a->kind == b->kind && (a->kind == ACCESS_READ || (a->kind == ACCESS_REDUCE && a->combine == b->combine));
  return !commute && boxes_meet(&a->box, &b->box);
}

typedef enum input_reason {
  INPUT_NONE,     /* the task kills the value */
  INPUT_READ,     /* its contents can reach a load */
  INPUT_SURVIVES, /* they can survive to the task's end on some path */
  INPUT_PARTIAL   /* the task does not write every element */
} input_reason;

typedef enum state_kind { STATE_VALUE, STATE_MASK, STATE_LIST, STATE_ALLOCATOR } state_kind;
enum { STATES_OF_NODE = 3 };

/* A task's use of one state: one component of a field's value, or else something of a sparse node in that field's tree.
 * Every access reads the masks above its cell, but a value does not depend on what else is activated. So a mask counts
 * as loaded only where the task asks what is active. */
typedef struct state_use {
  int param, component;
  input_reason input;
  bool is_output;
  bool is_loaded; /* some load or atomic's result is used, if only after the task's own store */
  owner owner;
  VECTOR(footprint) footprints;
  state_kind kind;
  int node;
} state_use;

typedef struct task_meta {
  VECTOR(state_use) uses;
  const ir_inst *loop; /* NULL for a serial task */
  bool has_range;      /* the loop's range is known, and is `range` */
  box range;
  double cells; /* about how many it works on: its iterations, or more if each has an inner loop along a row */
  bool prints, asserts, deactivates;
  bool has_inner_loop;
  bool is_uneven; /* it holds a loop whose length is not known */
  bool is_upkeep; /* a list task or a collection task */
  int size, loads,
      stores; /* instructions. An atomic is a load and a store; 64 bytes of local array add 1 to the size */
} task_meta;

static inline double cells_in_range(const task_meta *meta) { return meta->has_range ? box_cells(&meta->range, 0) : 1; }

/* The result lives in `arena`. `known` may be NULL where the task has no array. A scalar that is not known widens the
 * footprints that it would decide. */
const task_meta *analyse_task(arena *arena, struct arena *scratch, const ir_function *task, const known_param *known);

/* By parameter: the scalars that can change the task's TaskMeta if they are known. */
bool *deciding_scalars(arena *arena, const ir_function *task);

#endif
