/* A module: what one text in the kernel language declares. Parsing, printing and verifying. */
#ifndef SFG_IR_MODULE_H
#define SFG_IR_MODULE_H

#include "sfg/base/text.h"
#include "sfg/ir/ir.h"

typedef struct ir_host_param {
  const char *name;
  ir_type type;
  tw_access access;  /* 0 for a scalar */
  const tw_box *box; /* NULL for all cells */
} ir_host_param;

/* A host task that programs may call. The embedder gives its function. */
typedef struct ir_host {
  const char *name;
  VECTOR(ir_host_param) params;
} ir_host;

typedef struct ir_module {
  VECTOR(ir_tree) trees;
  VECTOR(ir_function *) kernels;
  VECTOR(ir_function *) programs; /* with the programs that they call inlined */
  VECTOR(ir_host) hosts;
} ir_module;

/* Parses, checks and translates. The module refers only to `arena`; `scratch` holds what may go afterwards, and has
 * the same failure. Wrong text fails with TW_ERROR_SOURCE, as "file:line:column: what". `pool_bytes` is for the
 * roots of its trees. From here on, each arena may grow only by what a module is allowed. */
ir_module *ir_parse(arena *arena, struct arena *scratch, const char *file, const char *source, int64_t pool_bytes);

/* Prints a kernel or a task as a kernel that parses back to the same computation. Globals print as parameters.
 * Lowered IR prints in an unstable form that the parser refuses. */
void ir_print(text *out, const ir_function *function);

/* Fails with TW_ERROR_INTERNAL, naming `stage` and the instruction, unless the function obeys the rules of ir.h. */
void ir_verify(arena *arena, const ir_function *function, const char *stage);

#endif
