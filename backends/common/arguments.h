/* The argument words of a step, and what a device's host can work out from them. */
#ifndef BACKENDS_COMMON_ARGUMENTS_H
#define BACKENDS_COMMON_ARGUMENTS_H

#include "backends/backend.h"
#include "sfg/lower/lower.h"

/* `temporaries` is the address of the run's, as kernels see it. */
void bind_arguments(const task_interface *interface, const run *run, const step *step, ir_word temporaries,
                    ir_word *args);

/* The field that a site names in a step, or NULL. */
const buffer *field_of_site(const run *run, const step *step, const site *site);

/* A range function that only computes from its arguments, and with no floats, which a device may round otherwise. */
typedef struct formula {
  VECTOR(struct term) terms; /* none if it does more than that */
  bool is_constant;
} formula;

/* The formula refers only to `arena`. */
formula formula_of(arena *arena, struct arena *scratch, const lowered_task *task);
/* The number of iterations. A constant formula reads no argument. */
int64_t formula_value(const formula *formula, const ir_word *args);

#endif
