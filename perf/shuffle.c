/* A program that never repeats itself: ten element-wise kernels in a random order, in a new context each time.
 * The clock runs from the first launch to the end of the wait, so it holds every compile and every load of code. */
#include "perf/cases.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, D, FIELDS };
enum { LAUNCHES = 2000, SMALL_LAUNCHES = 300, ORDER_SEED = 7, INPUT_SEED = 1 };

static const double async_over_sync_limit = 1.2, tolerance = 1e-4;

/* Each kernel's name, its fields out, u and v, and out's new value in words that are C and kernel text alike. Those
 * that write a, b and c change them only a little, so that the result depends on every launch. */
#define KERNELS(X)                                                                                                     \
  X(pull, A, B, C, out[i] + 0.002 * (u[i] - v[i]))                                                                     \
  X(push, B, C, A, out[i] - 0.002 * (u[i] + v[i]) + 0.003)                                                             \
  X(blend, C, A, D, 0.998 * out[i] + 0.001 * (u[i] + v[i]))                                                            \
  X(grow, A, D, B, out[i] + 0.001 * (u[i] * v[i]))                                                                     \
  X(damp, B, A, D, out[i] * (1 - 0.001 * (u[i] * u[i])) + 0.001 * v[i])                                                \
  X(lean, C, B, D, out[i] + 0.001 * u[i] - 0.0005 * v[i])                                                              \
  X(mean, D, A, B, 0.5 * (u[i] + v[i]))                                                                                \
  X(product, D, B, C, (u[i] * v[i]))                                                                                   \
  X(length, D, A, C, sqrt((u[i] * u[i]) + (v[i] * v[i])))                                                              \
  X(ratio, D, C, B, out[i] + u[i] / (4 + (v[i] * v[i])))

#define AS_SOURCE(name, to, first, second, value)                                                                      \
  "kernel " #name "(out: f32[], u: f32[], v: f32[]) { parallel i in out { out[i] = " #value " } }\n"
#define AS_NAME(name, to, first, second, value) #name,
#define AS_FUNCTION(name, to, first, second, value)                                                                    \
  static void exact_##name(double *out, const double *u, const double *v, int64_t cells) {                             \
    for (int64_t i = 0; i < cells; i++) out[i] = value;                                                                \
  }
#define AS_OPERATION(name, to, first, second, value) {to, first, second, exact_##name},

KERNELS(AS_FUNCTION)

static const struct operation {
  int out, u, v;
  void (*exact)(double *out, const double *u, const double *v, int64_t cells);
} operations[] = {KERNELS(AS_OPERATION)};

static const blueprint shuffle = {.source = KERNELS(AS_SOURCE),
                                  .kernels = {KERNELS(AS_NAME)},
                                  .fields = {"a", "b", "c", "d"},
                                  .axes = 1,
                                  .size = 65536,
                                  .small_size = 100};

/* `input` and `expected` hold all the fields, one after another. */
typedef struct script {
  int order[LAUNCHES], launches;
  int64_t cells;
  float *input, *expected;
} script;

static script script_make(const settings *settings) {
  script made = {.launches = settings->small ? SMALL_LAUNCHES : LAUNCHES,
                 .cells = settings->small ? shuffle.small_size : shuffle.size};
  int64_t cells = made.cells, count = FIELDS * cells;
  made.input = allocate(count, sizeof(float));
  made.expected = allocate(count, sizeof(float));
  double *exact = allocate(count, sizeof *exact);
  uint64_t input_seed = INPUT_SEED, order_seed = ORDER_SEED;
  for (int64_t index = 0; index < count; index++) exact[index] = made.input[index] = next_random(&input_seed);
  for (int launch = 0; launch < made.launches; launch++) {
    made.order[launch] = (int)((double)next_random(&order_seed) * COUNT_OF(operations));
    const struct operation *operation = &operations[made.order[launch]];
    operation->exact(exact + operation->out * cells, exact + operation->u * cells, exact + operation->v * cells, cells);
  }
  for (int64_t index = 0; index < count; index++) made.expected[index] = (float)exact[index];
  free(exact);
  return made;
}

typedef struct performance {
  double seconds;
  tw_stats before, after;
} performance;

static performance perform(const script *script, const settings *settings, int side, float *output) {
  instance instance = instance_open(&shuffle, settings, side == SYNC);
  const tw_arg *fields = instance.fields;
  for (int field = 0; field < FIELDS; field++) instance_write(&instance, field, script->input + field * script->cells);
  performance done = {.before = instance_stats(&instance)};
  settle();
  double start = seconds_now();
  for (int launch = 0; launch < script->launches; launch++) {
    const struct operation *operation = &operations[script->order[launch]];
    LAUNCH(&instance, script->order[launch], fields[operation->out], fields[operation->u], fields[operation->v]);
  }
  check(tw_sync(instance.context));
  done.seconds = seconds_now() - start;
  done.after = instance_stats(&instance);
  for (int field = 0; field < FIELDS; field++) instance_read(&instance, field, output + field * script->cells);
  instance_close(&instance);
  return done;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

/* Every turn has an empty cache of its own. To be warm, it is first filled by the same side in another context. */
static void take_turn(const script *script, settings settings, int side, bool warm, float *output, result *result) {
  const char *temporary = getenv("TMPDIR");
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s/thalweg-perf-XXXXXX", temporary && *temporary ? temporary : "/tmp");
  if (!mkdtemp(folder)) stop("could not make %s: %s", folder, strerror(errno));
  settings.cache = folder;
  if (warm) perform(script, &settings, side, output);
  performance done = perform(script, &settings, side, output);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

  result_add_round(result, side, done.seconds, 1, done.before, done.after);
  bool as_named = warm ? done.after.compiles == 0 : done.after.cache_loads == 0;
  result_require(result, as_named, "%s's cache was not %s", side_name(side), warm ? "warm" : "cold");
  double error = relative_error(output, script->expected, FIELDS * script->cells);
  result_require(result, error <= tolerance, "%s is %g from double precision", side_name(side), error);
}

static void measure_shuffle(const settings *settings, bool warm, result *result) {
  script script = script_make(settings);
  int64_t count = FIELDS * script.cells;
  float *outputs[] = {[SYNC] = allocate(count, sizeof(float)), [ASYNC] = allocate(count, sizeof(float))};
  for (int round = 0; round < settings->rounds; round++) {
    for (int turn = 0; turn < COUNT_OF(outputs); turn++) {
      int side = side_in_turn(round, turn, COUNT_OF(outputs));
      take_turn(&script, *settings, side, warm, outputs[side], result);
    }
    bool same = memcmp(outputs[SYNC], outputs[ASYNC], (size_t)count * sizeof(float)) == 0;
    result_require(result, same, "sync and async differ");
  }
  result_add_target(result, "async / sync", spread_of_ratios(&result->seconds[ASYNC], &result->seconds[SYNC]), AT_MOST,
                    async_over_sync_limit);
  free(outputs[SYNC]);
  free(outputs[ASYNC]);
  free(script.input);
  free(script.expected);
}

void measure_shuffle_cold(const settings *settings, result *result) { measure_shuffle(settings, false, result); }
void measure_shuffle_warm(const settings *settings, result *result) { measure_shuffle(settings, true, result); }
