/* The printer's dialect for GLSL. */
#ifndef BACKENDS_VULKAN_GLSL_H
#define BACKENDS_VULKAN_GLSL_H

#include "backends/common/printer.h"
#include "backends/vulkan/features.h"

typedef struct glsl_printer {
  printer printer;
  feature_set features;
  bool is_routine, is_range;
  /* What the printed code uses: */
  feature_set needs;
  bool has_loops, has_maths;
  bool types[IR_TYPE_COUNT], stored_types[IR_TYPE_COUNT];
  bool atomics[IR_TYPE_COUNT][IR_OP_COUNT];
} glsl_printer;

bool print_in_glsl(printer *printer, const ir_inst *inst);

/* collectives.c */
/* The name of a function of an address and a value, which is noted as used. */
const char *atomic_function(glsl_printer *self, ir_type type, ir_op combine);
/* Defines those that were. */
void print_atomic_functions(glsl_printer *self);
/* Defines `reduce`, which all threads call last, with their outputs. */
void print_reducing(glsl_printer *self, const ir_function *body);

#endif
