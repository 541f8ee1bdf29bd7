/* A plan's order on one queue: levels of commands that are independent, with a barrier between each two. */
#ifndef SFG_PLAN_LEVELS_H
#define SFG_PLAN_LEVELS_H

#include "sfg/graph/graph.h"

/* Each orders all that is before it with all that is after it. Only the last also makes writes visible. */
typedef enum barrier_kind { BARRIER_NONE, BARRIER_EXECUTION, BARRIER_MEMORY } barrier_kind;

typedef struct levels {
  int count;
  int *level_of;          /* by command */
  barrier_kind *barriers; /* before each level; none before the first */
} levels;

/* As many levels as the graph is deep. Every edge goes to a later command. The result lives in `arena`. */
levels plan_levels(arena *arena, struct arena *scratch, int command_count, const graph *edges);

/* Fails with TW_ERROR_INTERNAL unless a barrier that is strong enough lies across every edge, and no barrier could be
 * dropped or weakened. */
void check_levels(arena *scratch, const levels *levels, const graph *edges);

#endif
