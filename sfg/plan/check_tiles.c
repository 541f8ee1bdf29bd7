/* The checker of chains. It works from the graph's edges, where the planner works from states. */
#include "sfg/plan/tiles.h"

typedef struct side {
  const tile_member *member;
  const footprint *access;
} side;

/* Bounds a touched index less the member's own. */
static bool find_bounds(const chain *chain, side own, int axis, __int128 *low, __int128 *high) {
  const struct tile_axis *place = &own.member->axis[axis];
  const footprint *access = own.access;
  if (access->box.axes <= axis) return false;
  *low = place->is_cut ? access->offset[axis].low : (__int128)access->box.axis[axis].begin - place->begin;
  *high = place->is_cut ? access->offset[axis].high : (__int128)access->box.axis[axis].end - 1 - place->begin;
  bool wraps_alike = !access->period[axis] || (axis == 0 && access->period[0] == chain->period);
  return !place->is_cut || (access->offset_axes >> axis & 1 && wraps_alike);
}

static bool is_ordered(const chain *chain, side from, side to) {
  for (int axis = 0; axis < (chain->step[1] ? 2 : 1); axis++) {
    __int128 from_low, from_high, to_low, to_high;
    if (!find_bounds(chain, from, axis, &from_low, &from_high) || !find_bounds(chain, to, axis, &to_low, &to_high))
      return false;
    if (to.member->axis[axis].lag - from.member->axis[axis].lag < to_high - from_low) return false;
    if (axis == 0 && to.member->lead - from.member->lead < from_high - to_low) return false;
  }
  return true;
}

static const state_use *use_of(const task_list *list, int number, int state) {
  const task *task = &list->tasks.items[number];
  EACH (use, task->meta->uses)
    if (state_of(list, task, use) == state) return use;
  return NULL;
}

static bool orders_edge(const task_list *list, const chain *chain, const edge *edge) {
  const state_use *from = use_of(list, edge->from, edge->state), *to = use_of(list, edge->to, edge->state);
  if (!from || !to) return false;
  EACH (a, from->footprints)
    EACH (b, to->footprints)
      if (footprints_conflict(a, b) && !is_ordered(chain, (side){&chain->members.items[edge->from - chain->first], a},
                                                   (side){&chain->members.items[edge->to - chain->first], b}))
        return false;
  return true;
}

void check_chains(arena *scratch, const task_list *list, const chain_list *chains, const graph *edges) {
  EACH (chain, *chains) {
    int64_t rows = chain->all.axis[0].end - chain->all.axis[0].begin;
    EACH (member, chain->members)
      if (member->axis[0].lag > chain->all.axis[0].lag || member->lead > chain->all.lead ||
          (chain->all.axis[0].lag + chain->all.lead) * chain->bands > rows || (chain->period && rows > chain->period))
        fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: the seams of task %d's chain overlap", chain->first);
    EACH (edge, *edges)
      if (edge->from >= chain->first && edge->to < chain->first + chain->members.count &&
          !orders_edge(list, chain, edge))
        fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: tiles break the edge %d -> %d", edge->from, edge->to);
  }
}
