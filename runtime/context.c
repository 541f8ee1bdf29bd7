/* Creating, describing and destroying contexts. */
#include "runtime/context.h"

#include "sfg/passes/passes.h"

#include <stdlib.h>

const char *tw_version(void) { return TW_VERSION; }

tw_status tw_context_create(const tw_options *options, tw_context **context) {
  REFUSE_NULL(context);
  if (options) REFUSE_SIZE(options, tw_options, separate_memory);
  tw_options settled = options ? *options : (tw_options){sizeof settled};
  const backend_table *table;
  tw_status status = settle_options(&settled, &table);
  if (status != TW_OK) return status;
  tw_context *self = aligned_alloc(_Alignof(tw_context), sizeof *self);
  if (!self) return out_of_memory();
  *self = (tw_context){PTHREAD_MUTEX_INITIALIZER};
  self->turns = (turns){.lock = PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
  self->window.seed = hash_step(1, settled.seed);
  queue_init(&self->queue);
  reports_init(&self->reports, settled.warn);
  char message[MESSAGE_SIZE];
  uint64_t float_mode = enter_default_float_mode(); /* which a driver's threads inherit */
  status = table->open(&settled, &self->reports.listener, &self->backend, message);
  restore_float_mode(float_mode);
  if (status != TW_OK) {
    free(self);
    return refuse(status, "%s", message);
  }
  settled.backend = settled.device = settled.cache = settled.compiler = NULL;
  if (self->backend->limits_turns) settled.disabled_passes |= PASS_FUSING_INNER_LOOPS;
  self->options = settled;
  *context = self;
  return TW_OK;
}

tw_status tw_context_destroy(tw_context *context) {
  if (!context) return TW_OK;
  REFUSE_OWN_TASK(context);
  context->options.patience_ms = 0;
  tw_status status = tw_sync(context);
  queue_close(context);
  window_free(&context->window);
  map_table_free(&context->maps);
  free(context->shared.items);
  free(context->holds.claims.items);
  free(context->holds.blockers.items);
  plan_cache_free(context);
  for (int k = 0; k < COUNT_OF(context->host_plans); k++) plan_drop(context->backend, context->host_plans[k]);
  while (context->modules) module_free(context->modules);
  while (context->fields) field_free(context->fields);
  context->backend->table->close(context->backend);
  if (status == TW_OK) status = take_fault(&context->reports);
  reports_free(&context->reports);
  free(context);
  return status;
}

tw_status tw_context_options(tw_context *context, tw_options *options) {
  REFUSE_NULL(context);
  REFUSE_NULL(options);
  REFUSE_SIZE(options, tw_options, separate_memory);
  size_t size = options->size;
  *options = context->options;
  options->size = size;
  return TW_OK;
}

static void describe(text *out, void *data) {
  const tw_context *context = data;
  text_printf(out, "back end: %s\nmode: ", context->backend->table->name);
  if (context->options.sync)
    text_add(out, "sync\n");
  else
    text_printf(out, "async, with a window of %d launches\n", context->options.window);
  context->backend->table->describe(context->backend, out);
}

tw_status tw_context_describe(tw_context *context, char **text) {
  REFUSE_NULL(context);
  REFUSE_NULL(text);
  return give_text(describe, context, text);
}

tw_status tw_context_stats(tw_context *context, tw_stats *stats) {
  REFUSE_NULL(context);
  REFUSE_NULL(stats);
  REFUSE_SIZE(stats, tw_stats, tasks_demoted);
  ENTER(context);
  backend_counts counts = context->backend->table->count(context->backend);
  context->stats.size = stats->size;
  *stats = context->stats;
  context_unlock(context);
  stats->listgens_run = context->reports.lists_rebuilt;
  stats->compiles = counts.compiles;
  stats->cache_loads = counts.cache_loads;
  stats->tasks_shared = counts.tasks_shared;
  stats->device_syncs = counts.device_syncs;
  return TW_OK;
}
