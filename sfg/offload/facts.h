/* What is certain of a function's integer values: bounds, and linear forms in terms of other values. */
#ifndef SFG_OFFLOAD_FACTS_H
#define SFG_OFFLOAD_FACTS_H

#include "sfg/ir/ir.h"

/* Both ends included. A u64 is taken as the i64 with its bits. */
typedef struct interval {
  int64_t low, high;
} interval;

enum { MAX_TERMS = 4 };

/* constant + the sum of factor * atom, with atoms in the order of their ids. */
typedef struct linear {
  int64_t constant;
  int count;
  struct linear_term {
    const ir_inst *atom;
    int64_t factor;
  } terms[MAX_TERMS];
} linear;

typedef struct fact {
  interval range;
  linear form;    /* the value, modulo 2 to its type's width */
  bool exact;     /* the form never wraps, so it is the value itself */
  bool invariant; /* depends on arguments alone and cannot fault, so it may be computed anywhere. For any type */
} fact;

/* What one launch says of a parameter, beyond what the function is specialised on. */
typedef struct known_param {
  bool has_scalar;
  ir_word scalar;
  const ir_layout *layout; /* a field's, with real extents; or NULL */
} known_param;

typedef struct facts {
  arena *arena;
  const ir_function *function;
  const known_param *known; /* by parameter, or NULL */
  VECTOR(const fact *) by_id;
} facts;

/* Facts for every instruction of a function. With an empty function, a start for facts_add. */
facts facts_of(arena *arena, const ir_function *function, const known_param *known);
/* Adds an instruction whose operands are in already. */
void facts_add(facts *facts, const ir_inst *inst);
static inline const fact *fact_of(const facts *facts, const ir_inst *inst) { return facts->by_id.items[inst->id]; }

static inline bool is_point(interval range) { return range.low == range.high; }
interval type_range(ir_type type);
/* The indices that axis `axis` of a field may have. An array's reach as far as any array's could. */
interval axis_range(const facts *facts, int param, int axis);
bool linear_equal(const linear *a, const linear *b);
/* sum = a + scale * b, unless that needs too many terms or bits. `sum` is neither of them. */
bool linear_combine(linear *sum, const linear *a, int64_t scale, const linear *b);
/* The factor of a loop's index in a form, or 0. */
int64_t linear_factor(const linear *form, const ir_inst *loop, int axis);

/* Whether index `position` of an access to a field or a local is surely in range. */
bool index_in_range(const facts *facts, const ir_inst *access, int position);
/* Whether an access has an index that depends on more than the arguments. */
bool cell_may_vary(const facts *facts, const ir_inst *access);

/* Whether an access is surely in range, or a division surely not by zero. */
bool cannot_fault(const facts *facts, const ir_inst *inst);

#endif
