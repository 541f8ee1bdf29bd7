/* Field-value killing: where in a task the value that a cell had on entry can still be there. */
#ifndef SFG_META_KILLING_H
#define SFG_META_KILLING_H

#include "sfg/offload/facts.h"
#include "sfg/offload/places.h"

/* By the id of an access, for the cell that it touches: */
typedef struct killing {
  bool *reaches;  /* the entry value can reach the access */
  bool *survives; /* the entry value can reach the end of the iteration */
} killing;

killing find_killing(arena *arena, const facts *facts, const places *places);

#endif
