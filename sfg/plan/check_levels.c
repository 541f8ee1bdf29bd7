/* The checker of levels. It shares nothing with their planner: it looks at the barriers across each edge. */
#include "sfg/plan/levels.h"

void check_levels(arena *scratch, const levels *levels, const graph *edges) {
  barrier_kind *needed = NEW_ARRAY(scratch, barrier_kind, levels->count);
  EACH (edge, *edges) {
    barrier_kind least = edge->kind == EDGE_WAR ? BARRIER_EXECUTION : BARRIER_MEMORY;
    int covers = 0, last = 0;
    for (int level = levels->level_of[edge->from] + 1; level <= levels->level_of[edge->to] && covers < 2; level++) {
      if (levels->barriers[level] < least) continue;
      covers++;
      last = level;
    }
    if (!covers)
      fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: no barrier covers the %s edge %d -> %d",
           edge_kind_name(edge->kind), edge->from, edge->to);
    if (covers == 1 && needed[last] < least) needed[last] = least;
  }
  for (int level = 0; level < levels->count; level++)
    if (levels->barriers[level] > needed[level])
      fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: the barrier before level %d could be %s", level,
           needed[level] ? "weaker" : "dropped");
}
