/* Making a context, a module and fields from a blueprint. */
#include "perf/instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void load_kernels(instance *instance, const blueprint *blueprint) {
  char *source;
  if (asprintf(&source, "%s\nconst N = %" PRId64 "\n", blueprint->source, instance->size) < 0) stop("out of memory");
  tw_module *module;
  check(tw_module_load(instance->context, "benchmark.tw", source, &module));
  free(source);
  for (int index = 0; index < MOST_KERNELS && blueprint->kernels[index]; index++)
    check(tw_module_kernel(module, blueprint->kernels[index], &instance->kernels[index]));
}

static void create_fields(instance *instance, const blueprint *blueprint) {
  int64_t shape[TW_MAX_AXES] = {0};
  for (int axis = 0; axis < blueprint->axes; axis++) {
    shape[axis] = instance->size;
    instance->cells *= instance->size;
  }
  for (int index = 0; index < MOST_FIELDS && blueprint->fields[index]; index++) {
    tw_field *field;
    check(tw_field_create(instance->context, blueprint->fields[index], TW_F32, blueprint->axes, shape, &field));
    instance->fields[instance->field_count++] = tw_arg_field(field);
  }
}

instance instance_open(const blueprint *blueprint, const settings *settings, bool sync) {
  instance opened = {.size = settings->small ? blueprint->small_size : blueprint->size, .cells = 1};
  tw_options options = {.size = sizeof options, .cache = settings->cache, .threads = settings->threads, .sync = sync};
  check(tw_context_create(&options, &opened.context));
  load_kernels(&opened, blueprint);
  create_fields(&opened, blueprint);
  return opened;
}

void instance_close(instance *instance) { check(tw_context_destroy(instance->context)); }

tw_stats instance_stats(const instance *instance) {
  tw_stats stats = {.size = sizeof stats};
  check(tw_context_stats(instance->context, &stats));
  return stats;
}

void instance_write(const instance *instance, int field, const float *values) {
  check(tw_field_write(instance->fields[field].as.field, values, (size_t)instance->cells * sizeof *values));
}

void instance_read(const instance *instance, int field, float *values) {
  check(tw_field_read(instance->fields[field].as.field, values, (size_t)instance->cells * sizeof *values));
}
