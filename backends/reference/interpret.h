/* A plain serial interpreter of whole, unoptimised kernels. */
#ifndef BACKENDS_REFERENCE_INTERPRET_H
#define BACKENDS_REFERENCE_INTERPRET_H

#include "sfg/ir/ir.h"

/* A scalar, or a field in host memory with its real extents. */
typedef struct interpreter_argument {
  ir_word scalar;
  void *base;
  const ir_layout *layout;
  void *tree; /* of a sparse field */
} interpreter_argument;

/* Told of each print and fault as it happens. `values` are a PRINT's operands, those after a failed ASSERT's condition,
 * the indices of an access out of range, or nothing for a division by zero. A full pool or list comes as an ASSERT. */
typedef void interpreter_report(void *user, const ir_inst *inst, const ir_word *values);

/* Runs a prepared kernel (no RANDOM, no RETURN), with one argument for each parameter. Parallel loops run in row-major
 * order, or over a sparse field in its tree's. */
void interpret(arena *scratch, const ir_function *kernel, const interpreter_argument *arguments,
               interpreter_report *report, void *user);

#endif
