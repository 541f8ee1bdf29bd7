/* The printer's dialect for GLSL. */
#ifndef BACKENDS_VULKAN_GLSL_H
#define BACKENDS_VULKAN_GLSL_H

#include "backends/common/printer.h"
#include "backends/vulkan/features.h"

typedef struct glsl_printer {
  printer printer;
  feature_set features;
  bool is_routine, is_range;
  /* By the parameters of a task in blocks: */
  bool *is_written; /* so other threads may see it change */
  ir_type *held_as; /* of scratch */
  /* What the printed code uses: */
  int64_t shared_padding;
  feature_set needs;
  bool has_loops, has_maths;
  bool types[IR_TYPE_COUNT], stored_types[IR_TYPE_COUNT];
  bool atomics[IR_TYPE_COUNT][IR_OP_COUNT];
} glsl_printer;

bool print_in_glsl(printer *printer, const ir_inst *inst);

/* scratch.c: a block's shared arrays. The first comes before the body, and notes what it writes. */
void declare_scratch(glsl_printer *self, const ir_function *body);
void print_scratch_access(glsl_printer *self, const ir_inst *access);

/* collectives.c */
/* As GLSL names an operation, after `atomic` or `subgroup`. */
extern const char *const glsl_suffixes[IR_OP_COUNT];
/* The name of a function of an address and a value, which is noted as used. */
const char *atomic_function(glsl_printer *self, ir_type type, ir_op combine);
/* Defines those that were. */
void print_atomic_functions(glsl_printer *self);
/* Defines `reduce`, which all threads call last, with their outputs. */
void print_reducing(glsl_printer *self, const ir_function *body);

#endif
