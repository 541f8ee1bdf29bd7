/* Listing a program, with each launch's queue and each wait's cause. */
#ifndef RUNTIME_PROGRAMS_EXPLAIN_H
#define RUNTIME_PROGRAMS_EXPLAIN_H

#include "runtime/programs/binding.h"

void list_program(text *out, const bound_program *bound);

#endif
