/* Numbers for the places that a function's accesses touch. Accesses with different numbers never alias. */
#ifndef SFG_OFFLOAD_PLACES_H
#define SFG_OFFLOAD_PLACES_H

#include "sfg/ir/ir.h"

/* Each component of a field is a place, and these come first. So is each local, or each element of a private array
 * whose every index is a constant in range. */
typedef struct places {
  int count, field_count;
  int *first_of_param, *first_of_local; /* by parameter; by id */
  bool *by_element;                     /* by the id of a local */
} places;

places places_of(arena *arena, const ir_function *function);

static inline int place_of(const places *places, const ir_inst *access) {
  if (ir_is_field_access(access)) return places->first_of_param[access->param] + access->part;
  int local = access->target->id;
  return places->first_of_local[local] + (places->by_element[local] ? (int)access->args[0]->bits : 0);
}

/* The accesses to each field place, in textual order. */
ir_block *accesses_by_place(arena *arena, const places *places, const ir_function *function);

/* Whether two accesses to one place have the very same indices. */
bool same_indices(const ir_inst *a, const ir_inst *b);

#endif
