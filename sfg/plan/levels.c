/* The planner of levels. A command runs as early as it can, and a barrier is for memory as late as it can be. */
#include "sfg/plan/levels.h"

levels plan_levels(arena *arena, struct arena *scratch, int command_count, const graph *edges) {
  int_vector *incoming = NEW_ARRAY(scratch, int_vector, command_count);
  for (int k = 0; k < edges->count; k++) PUSH(scratch, incoming[edges->items[k].to], k);
  levels result = {1, NEW_ARRAY(arena, int, command_count)};
  int *last_written = NEW_ARRAY(scratch, int, command_count + 1); /* by level: 1 + the last whose writes it needs */
  for (int command = 0; command < command_count; command++) {
    int level = 0, written = 0;
    EACH (number, incoming[command]) {
      const edge *edge = &edges->items[*number];
      level = (int)max64(level, result.level_of[edge->from] + 1);
      if (edge->kind != EDGE_WAR) written = (int)max64(written, result.level_of[edge->from] + 1);
    }
    result.level_of[command] = level;
    result.count = (int)max64(result.count, level + 1);
    last_written[level] = (int)max64(last_written[level], written);
  }
  result.barriers = NEW_ARRAY(arena, barrier_kind, result.count);
  for (int level = 1, visible = 0; level < result.count; level++) {
    result.barriers[level] = last_written[level] > visible ? BARRIER_MEMORY : BARRIER_EXECUTION;
    if (result.barriers[level] == BARRIER_MEMORY) visible = level;
  }
  return result;
}
