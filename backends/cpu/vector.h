/* Prints a sweep's interior as C on vectors, with one iteration in each lane. */
#ifndef BACKENDS_CPU_VECTOR_H
#define BACKENDS_CPU_VECTOR_H

#include "backends/common/printer.h"
#include "backends/cpu/shapes.h"

typedef struct vector_printer {
  printer printer;
  shapes shapes;
  bool is_full;     /* every lane is surely active here */
  const char *skip; /* the label at which lanes next wait, for code that is left with none */
} vector_printer;

/* Declares the vector types, at the start of a function. */
void print_vector_types(vector_printer *self);

/* The statements for one vector of iterations, from the sweep's counter on. */
void print_vector_iteration(vector_printer *self, const ir_inst *sweep);

/* An accumulator has lanes beside its scalar. Prints its LOCAL, a SET to its identity or its GET, for both. */
void print_accumulator_access(vector_printer *self, const ir_inst *access, ir_op combine);

#endif
