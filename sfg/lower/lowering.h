/* What the parts of lowering share. */
#ifndef SFG_LOWER_LOWERING_H
#define SFG_LOWER_LOWERING_H

#include "sfg/ir/build.h"
#include "sfg/lower/lower.h"
#include "sfg/offload/facts.h"

/* Offsets in smaller fields are i32s, of which a vector holds twice as many. The margin keeps the offsets of a
 * vector's idle lanes from wrapping. */
enum { NARROW_SPAN = 1 << 30 };

/* How a value changes along the loop's last axis. */
typedef enum course_kind {
  COURSE_FIXED, /* the same in every iteration, and safe to compute before the loop */
  COURSE_ROW,   /* the same along the axis, and safe to compute before it */
  COURSE_LINE,  /* in the interior, a row's value plus `slope` times the index, modulo 2 to its width */
  COURSE_OTHER
} course_kind;

typedef struct course {
  course_kind kind;
  int64_t slope;
  const ir_inst *clamped; /* of a MIN, a MAX or a wrap that is a line: the operand that it follows in the interior */
  int64_t turns;          /* of such a wrap: the periods that it takes off there */
  const ir_inst *guarded; /* of a comparison that does not change in the interior: its operand that is a line, */
  bool is_above;          /* which stays above the other there, or else below */
  bool assumed;           /* the interior is narrowed so that this value is its line */
  unsigned unchecked;     /* of an access: the indices that the interior keeps in range, as bits */
} course;

typedef struct lowering {
  ir_copier copier;
  arena *arena; /* of the interface */
  const ir_function *task;
  const ir_inst *loop;
  ir_block iteration; /* the loop's instructions, flattened */
  facts facts;        /* of the task */
  lowered_task *result;
  task_interface *interface;
  int axes;                      /* of the loop */
  ir_inst *indices[TW_MAX_AXES]; /* what stands for the loop's */
  bool in_interior, is_for_device;
  /* By the task's ids: */
  course *courses;
  ir_inst **accumulators, **excesses; /* the second is what rounding added to the first, in a compensated sum */
  int *sites;                         /* 1 + its number, or 0 */
  /* For sparse fields: */
  struct tree_use {
    int first_view;
    bool activates, deactivates;
  } * trees;                             /* by parameter */
  VECTOR(const ir_inst *) routine_users; /* the first of each */
  struct tile *tile;                     /* NULL unless the loop is over one */
} lowering;

/* lower.c */
void start_lowering(lowering *self, arena *arena, struct arena *scratch, const ir_function *task, lowered_task *result);
/* Starts a lowered function, with all that comes before the task's loop unless it is `bare`. */
void start_function(lowering *self, bool bare);
/* Rewrites the pure instructions of the iteration that are `needed`, and their operands, here. */
void recompute(lowering *self, bool *needed);
/* Emits the REPORT of an instruction's site. */
void emit_report(lowering *self, const ir_inst *inst);
/* Emits the REPORT of a new site. */
void emit_site(lowering *self, site added, int count, ir_inst *const *values);
ir_inst *emit_chunk_bound(lowering *self, int word, ir_type type);

/* device.c: goes into a SWEEP of `count` iterations, which is at most `most`, and gives its index. */
ir_inst *enter_sweep(lowering *self, ir_inst *count, double most);

/* wide.c: before lowering a loop in quads, and after it. The second says whether they are worth keeping. */
bool may_widen(const lowering *self, widening widening, double most_iterations);
bool mark_wide_accesses(arena *arena, const ir_function *body, widening widening);

/* interior.c */
void find_courses(lowering *self);
/* What stands for an instruction in the interior, or NULL if it is lowered as anywhere. */
ir_inst *lower_in_interior(lowering *self, const ir_inst *inst);
/* Narrows a row's bounds, which are not empty, to where the clamps, wraps, guards and checks that it marks do nothing.
 * Returns whether there are any. */
bool narrow_to_interior(lowering *self, ir_inst **begin, ir_inst **end);

/* reductions.c: before the loop, and after it. Between the two, `list` holds one atomic of each reduction. */
void start_reductions(lowering *self, ir_block *list);
ir_inst *emit_accumulation(lowering *self, const ir_inst *atomic, ir_inst *value);
void finish_reductions(lowering *self, const ir_block *list);
/* For the lowered form of an access. */
ir_word scatter_bits(const lowering *self, const ir_inst *access);

/* access.c */
ir_inst *lower_access(lowering *self, const ir_inst *access);
/* Whether the access is in range, or NULL if it surely is. */
ir_inst *emit_range_check(lowering *self, const ir_inst *access);
ir_inst *emit_offset(lowering *self, const ir_inst *access);
/* A cast of an index or an offset that is in range. */
ir_inst *emit_index_cast(ir_builder *builder, ir_type type, ir_inst *index);

/* arithmetic.c */
ir_inst *lower_arithmetic(lowering *self, const ir_inst *inst);
/* `a // b` for a positive constant. */
ir_inst *emit_floor_quotient(ir_builder *builder, ir_inst *a, int64_t positive);

static inline ir_type unsigned_type(ir_type type) { return ir_is_signed(type) ? type - IR_I8 + IR_U8 : type; }

#endif
