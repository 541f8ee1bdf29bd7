/* A module: what one text in the kernel language declares. Parsing, printing and verifying. */
#ifndef SFG_IR_MODULE_H
#define SFG_IR_MODULE_H

#include "sfg/base/text.h"
#include "sfg/ir/ir.h"

/* One launch of a program. */
typedef struct ir_launch {
  int kernel; /* its number in the module */
  /* For each IR_ROLE_ARGUMENT parameter: a scalar's word, or a field's number as in ir_param's `global`. */
  const ir_word *args;
} ir_launch;

/* A program's launches in order, with its loops unrolled. */
typedef struct ir_program {
  const char *name;
  VECTOR(ir_launch) launches;
} ir_program;

typedef struct ir_module {
  VECTOR(ir_tree) trees;
  VECTOR(ir_function *) kernels;
  VECTOR(ir_program) programs;
} ir_module;

/* Parses, checks and translates. The module refers only to `arena`; `scratch` holds what may go afterwards, and has
 * the same failure. Wrong text fails with TW_ERROR_SOURCE, as "file:line:column: what". `pool_bytes` is for the
 * roots of its trees. */
ir_module *ir_parse(arena *arena, struct arena *scratch, const char *file, const char *source, int64_t pool_bytes);

/* Prints a kernel or a task as a kernel that parses back to the same computation. Globals print as parameters.
 * Lowered IR prints in an unstable form that the parser refuses. */
void ir_print(text *out, const ir_function *function);

/* Fails with TW_ERROR_INTERNAL, naming `stage` and the instruction, unless the function obeys the rules of ir.h. */
void ir_verify(arena *arena, const ir_function *function, const char *stage);

#endif
