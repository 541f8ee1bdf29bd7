/* Modules that a code generator could get wrong. Each kernel is one parallel loop, on the module's fields by name. */
#ifndef TESTS_SUPPORT_AWKWARD_H
#define TESTS_SUPPORT_AWKWARD_H

#include "sfg/base/arena.h"
#include "sfg/ir/type.h"

/* What element `number` of a field holds before each kernel. */
typedef ir_word filler(const char *field, ir_type type, int64_t number);

/* Every operation on every pair of awkward values. */
const char *awkward_arithmetic(arena *arena);
filler fill_edges;

const char *awkward_loops(arena *arena);
filler fill_small;

#endif
