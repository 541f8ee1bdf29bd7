/* Exact optimisations inside one function. */
#ifndef SFG_OFFLOAD_SIMPLIFY_H
#define SFG_OFFLOAD_SIMPLIFY_H

#include "sfg/offload/facts.h"

/* Gives a copy with constants folded, common values shared, stored values forwarded to loads, accesses marked where
 * they are proved in range, and dead code removed. */
ir_function *simplify(arena *arena, const ir_function *function);

/* Removes, in place, what has no effect: unused values, locals never read, and writes that are overwritten. */
void remove_dead_code(arena *arena, ir_function *function);

/* Drops unused parameters and numbers the rest by first use, in place. Returns each one's number before. */
int *compact_params(arena *arena, ir_function *function);
/* The same, in a time that the unused ones add nothing to. `after` has a zero for each parameter, and is left so. */
int *compact_params_with(arena *arena, ir_function *function, int *after);

/* Turns a pure instruction, whose operands have facts, into a simpler one in place, or returns the operand that it
 * equals. Where the simpler one needs a new constant for its second operand, sets `*new_operand` and `*operand`. */
ir_inst *fold(const facts *facts, ir_inst *inst, bool *new_operand, ir_word *operand);

#endif
