/* A plan: what the passes and the planner make of a span of launches, with its code. */
#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include "runtime/variant.h"
#include "sfg/passes/passes.h"

typedef struct plan {
  itinerary itinerary;
  size_t state_size;
  VECTOR(code *) codes; /* of the steps that are tasks */
  pass_counts counts;
  int tasks_tiled;
  int list_tasks;        /* among those */
  uint64_t *valid_lists; /* by buffer: its own at the plan's end */
  int holders;
  bool is_plain;
  bool is_provisional; /* tasks were left as they were, to save a compile, and may fuse if the window repeats */
  double payback;      /* of such a one: about how many runs would make up for that compile */
  bool is_broken;      /* some of its code failed to compile */
  bool is_built;       /* the queue's: all of its code is */
  /* The cache's: */
  digest key;
  uint64_t last_seen, last_gap; /* in flushes */
  int sightings, even_gaps;
  struct plan *next;
  arena arena;
} plan;

typedef enum effort {
  EFFORT_PLAIN,   /* no graph: the tasks as they are, in order */
  EFFORT_THRIFTY, /* the passes rebuild only what has no code yet */
  EFFORT_FULL
} effort;

/* With one holder. */
tw_status plan_create(tw_context *context, span span, numbering fields, effort effort, plan **created);
/* Accepts NULL. */
void plan_drop(backend *backend, plan *plan);

#endif
