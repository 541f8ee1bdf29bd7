/* Creating, describing and destroying contexts. */
#include "runtime/context.h"

#include "sfg/passes/passes.h"

#include <stdlib.h>
#include <string.h>

const char *tw_version(void) { return TW_VERSION; }

unsigned process_forks;
static void count_fork(void) { process_forks++; }

/* Returns false for want of memory. Threads that race here only make a fork count twice. */
static bool watch_forks(void) {
  static atomic_bool is_watching;
  if (!is_watching && pthread_atfork(NULL, NULL, count_fork) == 0) is_watching = true;
  return is_watching;
}

tw_status refuse_caller(const tw_context *context) {
  return refuse(TW_ERROR_ARGUMENT, is_inherited(context)
                                       ? "a forked process cannot use its parent's context; create one in it"
                                       : "a host task cannot call its own context; declare the regions that it needs");
}

void copy_sized(void *target, const void *source, size_t most) {
  size_t skipped = sizeof(size_t), own = *(size_t *)target;
  memcpy((char *)target + skipped, (const char *)source + skipped, (own < most ? own : most) - skipped);
}

static tw_status open_backend(tw_context *self, const backend_table *table, const tw_options *options) {
  char message[MESSAGE_SIZE];
  uint64_t float_mode = enter_default_float_mode(); /* which a driver's threads inherit */
  tw_status status = table->open(options, &self->reports.listener, &self->backend, message);
  restore_float_mode(float_mode);
  return status == TW_OK ? TW_OK : refuse(status, "%s", message);
}

tw_status tw_context_create(const tw_options *options, tw_context **context) {
  REFUSE_NULL(context);
  if (options) REFUSE_SIZE(options, tw_options, barriers);
  tw_options settled = {sizeof settled};
  if (options) copy_sized(&settled, options, options->size);
  const backend_table *table;
  tw_status status = settle_options(&settled, &table);
  if (status != TW_OK) return status;
  tw_context *self = watch_forks() ? aligned_alloc(_Alignof(tw_context), sizeof *self) : NULL;
  if (!self) return out_of_memory();
  *self = (tw_context){PTHREAD_MUTEX_INITIALIZER, .forks = process_forks};
  self->turns = (turns){.lock = PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
  self->window.seed = hash_step(1, settled.seed);
  queue_init(&self->queue);
  reports_init(&self->reports, settled.warn);
  status = timing_open(self, &settled, table->name);
  if (status == TW_OK) status = open_backend(self, table, &settled);
  if (status != TW_OK) {
    timing_close(self);
    free(self);
    return status;
  }
  settled.backend = settled.device = settled.cache = settled.compiler = settled.trace = NULL;
  if (self->backend->limits_turns) settled.disabled_passes |= PASS_FUSING_INNER_LOOPS;
  self->options = settled;
  *context = self;
  return TW_OK;
}

tw_status tw_context_destroy(tw_context *context) {
  if (!context) return TW_OK;
  REFUSE_CALLER(context);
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
  timing_close(context);
  if (status == TW_OK) status = take_fault(&context->reports);
  reports_free(&context->reports);
  free(context);
  return status;
}

tw_status tw_context_options(tw_context *context, tw_options *options) {
  REFUSE_NULL(context);
  REFUSE_NULL(options);
  REFUSE_SIZE(options, tw_options, barriers);
  copy_sized(options, &context->options, sizeof *options);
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
  if (is_inherited(context)) return refuse_caller(context);
  return give_text(describe, context, text);
}

tw_status tw_context_stats(tw_context *context, tw_stats *stats) {
  REFUSE_NULL(context);
  REFUSE_NULL(stats);
  REFUSE_SIZE(stats, tw_stats, tasks_tiled);
  ENTER(context);
  backend_counts counts = context->backend->table->count(context->backend);
  tw_stats totals = context->stats;
  context_unlock(context);
  totals.listgens_run = context->reports.lists_rebuilt;
  totals.compiles = counts.compiles;
  totals.cache_loads = counts.cache_loads;
  totals.tasks_shared = counts.tasks_shared;
  totals.device_syncs = counts.device_syncs;
  copy_sized(stats, &totals, sizeof totals);
  return TW_OK;
}
