/* The plans of recent windows. */
#ifndef RUNTIME_PLAN_CACHE_H
#define RUNTIME_PLAN_CACHE_H

#include "runtime/plan.h"

typedef struct plan_cache {
  plan *plans; /* the last one used first */
  uint64_t flushes;
  int provisional_count;
  uint64_t *key;
  size_t key_capacity;
} plan_cache;

/* The span's plan, which the cache holds; or NULL, if its launches must run unoptimised. `repeats` says that the span
 * is one sequence several times over. */
plan *plan_for(tw_context *context, span span, numbering fields, bool repeats);
/* The same for a span whose plan is known, and is not provisional. Returns false if the cache has let that go. */
bool plan_recall(tw_context *context, plan *known);

void plan_cache_free(tw_context *context);

#endif
