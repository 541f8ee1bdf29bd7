/* Prints a sweep's interior as C on vectors, with one iteration in each lane. */
#ifndef BACKENDS_CPU_VECTOR_H
#define BACKENDS_CPU_VECTOR_H

#include "backends/common/printer.h"
#include "backends/cpu/shapes.h"

typedef struct vector_printer {
  printer printer;
  shapes shapes;
  const char *count; /* of the first lanes, where only those have iterations; or NULL */
  bool is_head;      /* `count` is a literal, and more of the row follows */
  bool is_together;  /* all lanes that have an iteration are surely active here */
  const char *skip;  /* the label at which lanes next wait, for code that is left with none */
  int masked_copies; /* so far */
} vector_printer;

/* Whether every lane is surely active here. */
static inline bool is_full(const vector_printer *self) { return self->is_together && !self->count; }

/* Declares the vector types, at the start of a function. */
void print_vector_types(vector_printer *self);

/* The statements for one vector of iterations, from the sweep's counter on: all lanes, or else the first `count`. For
 * all lanes, the loop around has two i64s: the counter's `start`, and the iterations that have `passed` since. */
void print_vector_iteration(vector_printer *self, const ir_inst *sweep, const char *count);

/* An accumulator has lanes beside its scalar. Prints its LOCAL, a SET to its identity or its GET, for both. */
void print_accumulator_access(vector_printer *self, const ir_inst *access, ir_op combine);

/* ---- Between vector.c and vector_memory.c ---- */

const char *vector_type(const vector_printer *self, ir_type type);
/* The vector of signed integers that are as wide as `type`. */
const char *bits_type(const vector_printer *self, ir_type type);
const char *vector_of(const vector_printer *self, const ir_inst *value);
/* A varying load or store that does not go by lane. */
void print_vector_access(vector_printer *self, const ir_inst *access);

#endif
