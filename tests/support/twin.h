/* Runs each kernel of a module twice, as generated code for a chosen vector width and in the interpreter, and requires
 * the same fields and the same kinds of fault. A kernel is one parallel loop, on the module's fields by name.
 * One with sparse fields can only be compiled. */
#ifndef TESTS_SUPPORT_TWIN_H
#define TESTS_SUPPORT_TWIN_H

#include "sfg/ir/layout.h"
#include "tests/support/awkward.h"
#include "tests/support/check.h"

typedef struct target {
  const char *compiler, *flags;
  int vector_bytes;
  bool runs; /* the host can execute its code; otherwise it is only compiled */
} target;

/* A kernel whose name starts with "scalar" must not be vectorised, one that starts with "either" may be, and every
 * other must be. One that starts with "calls_f" may differ in the last bits of its floats. */
void run_twins(arena *arena, const target *target, const char *source, filler *fill);

#endif
