/* The plans of recent windows. */
#include "runtime/context.h"

#include <stdlib.h>

enum { PLANS_KEPT = 256, FEW_WINDOWS = 8, REGULAR_GAPS = 2 };

/* All that a plan depends on: each launch's variant, which stands for its kernel and layouts; its fields by first use;
 * its watched scalars; the extents of arrays; and which lists are valid. */
static digest key_of(uint64_t *key, span span, numbering fields) {
  uint64_t *next = key;
  for (const launch *launch = span.launches; launch < span.launches + span.count; launch++) {
    const launch_form *form = launch->form;
    *next++ = launch->variant ? launch->variant->serial * FUTURE_USES + launch->future_use : is_copy(launch);
    for (int k = 0; k < form->field_count; k++) {
      const tw_field *field = field_in(span.words[form->field_words[k]]);
      *next++ = (uint64_t)field->whole->number | (field->whole == field ? 0 : (uint64_t)field->member << 32);
      if (field->whole != field && field->layout.is_array) *next++ = (uint64_t)field->layout.span;
    }
    if (launch->future) *next++ = (uint64_t)launch->future->number;
    if (launch->variant) {
      EACH (watch, launch->variant->watches) *next++ = span.words[watch->word];
    }
    for (int k = 0; !launch->variant && k < form->field_count; k++) {
      *next++ = field_in(span.words[k])->kind.low;
      *next++ = field_in(span.words[k])->kind.high;
    }
    span.words += form->word_count;
  }
  for (int k = 0; k < fields.count; k++) {
    const ir_layout *layout = &fields.fields[k]->layout;
    if (fields.fields[k]->structure) *next++ = fields.fields[k]->valid_lists;
    for (int axis = 0; layout->is_array && axis < layout->axes; axis++) *next++ = (uint64_t)layout->axis[axis].extent;
  }
  return digest_of(key, (size_t)(next - key) * sizeof *key);
}

static bool reserve_key(plan_cache *cache, size_t words) {
  if (words <= cache->key_capacity) return true;
  uint64_t *larger = realloc(cache->key, 2 * words * sizeof *larger);
  if (!larger) return false;
  cache->key = larger;
  cache->key_capacity = 2 * words;
  return true;
}

static void discard(tw_context *context, plan *plan) {
  if (plan) context->plan_cache.provisional_count -= plan->is_provisional;
  plan_drop(context->backend, plan);
}

/* Where a program has many different windows, one may come again by chance. It then has to come at a steady beat, or
 * often enough to pay for its compile. */
static bool has_earned_fusion(const plan_cache *cache, plan *seen) {
  uint64_t gap = cache->flushes - seen->last_seen;
  seen->even_gaps = gap == seen->last_gap ? seen->even_gaps + 1 : 0;
  seen->last_gap = gap;
  seen->sightings++;
  return cache->provisional_count <= FEW_WINDOWS || seen->even_gaps >= REGULAR_GAPS || seen->sightings >= seen->payback;
}

/* Unlinks the plan that has the key. If there is none, makes room for one. */
static plan *take_out(tw_context *context, digest key) {
  plan **link = &context->plan_cache.plans;
  for (int count = 1; *link && !digest_equal((*link)->key, key); count++) {
    if (count < PLANS_KEPT) {
      link = &(*link)->next;
      continue;
    }
    discard(context, *link);
    *link = NULL;
  }
  plan *found = *link;
  if (found) *link = found->next;
  return found;
}

static void put_first(plan_cache *cache, plan *used) {
  used->last_seen = cache->flushes;
  used->next = cache->plans;
  cache->plans = used;
}

plan *plan_for(tw_context *context, span span, numbering fields, bool repeats) {
  plan_cache *cache = &context->plan_cache;
  if (!reserve_key(cache,
                   2 * (size_t)span_word_count(span) + 2 * (size_t)span.count + TW_MAX_AXES * (size_t)fields.count))
    return NULL;
  digest key = key_of(cache->key, span, fields);
  plan *found = take_out(context, key);
  cache->flushes++;
  if (found && !(found->is_provisional && has_earned_fusion(cache, found))) {
    context->stats.plan_hits++;
  } else {
    context->stats.plan_misses++;
    effort effort = found || repeats || context->options.force_passes ? EFFORT_FULL : EFFORT_THRIFTY;
    discard(context, found);
    tw_status status = plan_create(context, span, fields, effort, &found);
    if (status == TW_ERROR_INTERNAL) report_failure(&context->reports, status, "%s", tw_last_error());
    if (status != TW_OK) return NULL;
    found->key = key;
    cache->provisional_count += found->is_provisional;
  }
  put_first(cache, found);
  return found->is_broken ? NULL : found;
}

bool plan_recall(tw_context *context, plan *known) {
  plan_cache *cache = &context->plan_cache;
  plan **link = &cache->plans;
  while (*link && *link != known) link = &(*link)->next;
  if (!*link) return false;
  *link = known->next;
  cache->flushes++;
  context->stats.plan_hits++;
  put_first(cache, known);
  return true;
}

void plan_cache_free(tw_context *context) {
  plan_cache *cache = &context->plan_cache;
  while (cache->plans) {
    plan *first = cache->plans;
    cache->plans = first->next;
    plan_drop(context->backend, first);
  }
  free(cache->key);
}
