/* A context's options, from the program and the environment. */
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_WINDOW = 256, LARGEST_WINDOW = 4096, MOST_THREADS = 1024 };

static const backend_table *const backends[] = {&cpu_backend, &cuda_backend, &vulkan_backend, &reference_backend};

static void override_text(const char *variable, const char **option) {
  const char *value = getenv(variable);
  if (value && *value) *option = value;
}

/* Leaves `*number` as it is if the variable is not set. */
static tw_status override_number(const char *variable, int32_t least, int32_t most, int32_t *number) {
  const char *value = NULL;
  override_text(variable, &value);
  if (!value) return TW_OK;
  char *end;
  long parsed = strtol(value, &end, 10);
  if (end == value || end[strspn(end, " \t\r\n")] || parsed < least || parsed > most)
    return refuse(TW_ERROR_ARGUMENT, "%s is \"%s\", but must be %s %d %s %d", variable, value,
                  most == least + 1 ? "either" : "a whole number from", least, most == least + 1 ? "or" : "to", most);
  *number = (int32_t)parsed;
  return TW_OK;
}

static tw_status override_barriers(tw_barrier_strategy *strategy) {
  static const char *const names[] = {
      [TW_BARRIERS_INTERCHANGE] = "interchange", [TW_BARRIERS_IFSPLIT] = "ifsplit", [TW_BARRIERS_IFHOIST] = "ifhoist"};
  const char *value = NULL;
  override_text("THALWEG_BARRIERS", &value);
  if (!value) return TW_OK;
  for (*strategy = TW_BARRIERS_INTERCHANGE; *strategy <= TW_BARRIERS_IFHOIST; ++*strategy)
    if (strcmp(value, names[*strategy]) == 0) return TW_OK;
  return refuse(TW_ERROR_ARGUMENT, "THALWEG_BARRIERS is \"%s\", but must be interchange, ifsplit or ifhoist", value);
}

static tw_status apply_environment(tw_options *options) {
  override_text("THALWEG_BACKEND", &options->backend);
  override_text("THALWEG_DEVICE", &options->device);
  override_text("THALWEG_CACHE", &options->cache);
  override_text("THALWEG_CC", &options->compiler);
  override_text("THALWEG_TRACE", &options->trace);
  int32_t is_async = !options->sync, binds = !options->unbound, validates = options->validate;
  int32_t separates = options->separate_memory, checks_races = options->check_races;
  tw_status status = override_number("THALWEG_ASYNC", 0, 1, &is_async);
  if (status == TW_OK) status = override_number("THALWEG_BIND", 0, 1, &binds);
  if (status == TW_OK) status = override_number("THALWEG_THREADS", 1, MOST_THREADS, &options->threads);
  if (status == TW_OK) status = override_number("THALWEG_VALIDATE", 0, 1, &validates);
  if (status == TW_OK) status = override_number("THALWEG_SEPARATE_MEMORY", 0, 1, &separates);
  if (status == TW_OK) status = override_number("THALWEG_CHECK_RACES", 0, 1, &checks_races);
  if (status == TW_OK) status = override_barriers(&options->barriers);
  options->separate_memory = separates;
  options->check_races = checks_races;
  options->validate = validates;
  options->sync = !is_async;
  options->unbound = !binds;
  return status;
}

static tw_status find_backend(const char *name, const backend_table **table) {
  char known[MESSAGE_SIZE / 2] = "";
  for (int k = 0; k < COUNT_OF(backends); k++) {
    *table = backends[k];
    if (!name || strcmp(name, backends[k]->name) == 0) return TW_OK;
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", k ? ", " : "", backends[k]->name);
  }
  return refuse(TW_ERROR_BACKEND, "there is no back end \"%s\" in this library; it has %s", name, known);
}

tile_limits tile_limits_of(const tw_context *context) {
  const tw_options *options = &context->options;
  tile_limits limits = context->backend->tiles;
  if (options->tile_bytes && limits.near_bytes) limits.near_bytes = limits.far_bytes = options->tile_bytes;
  limits.is_forced = options->force_passes;
  return options->disabled_passes & (TW_PASS_TILING | TW_PASS_REORDER) ? (tile_limits){0} : limits;
}

tw_status settle_options(tw_options *options, const backend_table **table) {
  tw_status status = apply_environment(options);
  if (status != TW_OK) return status;
  if (options->threads < 0 || options->threads > MOST_THREADS)
    return refuse(TW_ERROR_ARGUMENT, "options.threads is %d, but must be from 0 to %d", options->threads, MOST_THREADS);
  if (options->window < 0 || options->window > LARGEST_WINDOW)
    return refuse(TW_ERROR_ARGUMENT, "options.window is %d, but must be from 0 to %d", options->window, LARGEST_WINDOW);
  if ((unsigned)options->barriers > TW_BARRIERS_IFHOIST)
    return refuse(TW_ERROR_ARGUMENT, "options.barriers is %d, which is no tw_barrier_strategy", (int)options->barriers);
  if (options->tile_bytes < 0) return refuse(TW_ERROR_ARGUMENT, "options.tile_bytes is negative");
  if (options->patience_ms < 0) return refuse(TW_ERROR_ARGUMENT, "options.patience_ms is negative");
  status = find_backend(options->backend, table);
  if (status != TW_OK) return status;
  if (!options->window) options->window = DEFAULT_WINDOW;
  options->sync |= (*table)->interprets;
  options->check_races &= *table == &cpu_backend;
#ifdef TW_DEBUG
  options->check_plans = true;
#endif
  return TW_OK;
}
