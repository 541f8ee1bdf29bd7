/* One chain as it grows: the lags that keep its dependences, and the data that it holds in the cache. */
#ifndef SFG_PLAN_SKEW_H
#define SFG_PLAN_SKEW_H

#include "sfg/plan/tiles.h"

typedef struct skewer {
  arena *arena;
  const task_list *list;
  tile_limits limits;
  chain chain;
  int axes;            /* of the first member's loop */
  double cells;        /* likewise */
  bool has_inner_rows; /* likewise: the cells of a run are an inner loop's */
  bool has_strips;     /* the columns' lags are bounded */
  VECTOR(struct traffic) states;
  double bytes; /* that the members would move one by one */
} skewer;

/* Whether a chain may start with the task. */
bool may_start_chain(const task *task);

/* Start from the first three members. Adds a task to the chain, or says why not. */
const char *skewer_add(skewer *self, const task *task);

/* Chooses the slabs, strips and bands, or says why the chain is not worth tiling. */
const char *skewer_finish(skewer *self);

#endif
