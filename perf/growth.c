/* Ten times the kernel, and ten times the window, against time. Each turn has a new context, so it does all of
 * Thalweg's work again, and finds its code in the cache that an untimed turn has filled, so the C compiler does none.
 */
#include "perf/cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y, FIELDS };
enum { CELLS = 8192, FEW = 16, FACTOR = 10, LARGEST_WINDOW = 4096 };
enum { LINES = 200, SMALL_LINES = 1, LAUNCHES = 400, SMALL_LAUNCHES = 2 };

static const double time_ratio_limit = 15;

/* What line or launch number k does. All values are small whole numbers, so they are exact. */
typedef void model(float *x, float *y, int k);

#define MODEL(name, begin, end, ...)                                                                                   \
  static void name(float *x, float *y, int k) {                                                                        \
    (void)y, (void)k;                                                                                                  \
    for (int i = begin; i < (end); i++) __VA_ARGS__;                                                                   \
  }

MODEL(arithmetic, 0, FEW, x[i] = fabsf(x[i] - (float)k) + 1)
MODEL(accesses, 0, FEW, x[i] += y[i + k], x[i + FEW * (k % 500 + 1)] = x[i])
MODEL(branches, 0, FEW, x[i] += y[i + k] > 2)
MODEL(loops, 0, FEW, x[i] += y[i + k])
MODEL(chain, 0, FEW, x[i] += y[i] + (float)k)
MODEL(stencil, 1, FEW - 1, (k % 2 ? y : x)[i] = fabsf((k % 2 ? x : y)[i - 1] - (k % 2 ? x : y)[i + 1]) + 1)
MODEL(pieces, 2 * k, 2 * k + 2, x[i] += y[i])
MODEL(sums, 0, FEW, x[0] += y[i])

/* The body of a kernel with the fields x and y and the scalar n, which is its launch's number. */
typedef struct shape {
  const char *figure;
  model *model;
  const char *line, *head, *tail; /* in a line, k is the line's number */
  bool swaps;                     /* x and y, in every other launch */
} shape;

#define IN_ONE_LOOP "parallel i in 0..FEW { var a = x[i]", "x[i] = a }"

static const shape kernel_shapes[] = {
    {"time of 10x arithmetic / 1x", arithmetic, "a = abs(a - f32(k)) + 1", IN_ONE_LOOP},
    {"time of 10x accesses / 1x", accesses, "a += y[i + k]; x[i + FEW * (k % 500 + 1)] = a", IN_ONE_LOOP},
    {"time of 10x ifs / 1x", branches, "if y[i + k] > 2 { a += 1 }", IN_ONE_LOOP},
    {"time of 10x parallel loops / 1x", loops, "parallel i in 0..FEW { x[i] += y[i + k] }", "", ""}};

static const shape window_shapes[] = {
    {"time of 10x fused launches / 1x", chain, "parallel i in 0..FEW { x[i] += y[i] + f32(n) }", "", ""},
    {"time of 10x stencils / 1x", stencil, "parallel i in 1..FEW - 1 { x[i] = abs(y[i - 1] - y[i + 1]) + 1 }", "", "",
     true},
    {"time of 10x pieces / 1x", pieces, "parallel i in 2 * n..2 * n + 2 { x[i] += y[i] }", "", ""},
    {"time of 10x sums / 1x", sums, "parallel i in 0..FEW { x[0] += y[i] }", "", ""}};

typedef struct trial {
  const shape *shape;
  int lines, launches; /* one of them is 1 */
  char *source;
  float input[FIELDS][CELLS], expected[FIELDS][CELLS];
} trial;

static trial *trial_create(const shape *shape, int lines, int launches) {
  trial *made = allocate(1, sizeof *made);
  *made = (trial){shape, lines, launches};
  size_t size;
  FILE *out = open_memstream(&made->source, &size);
  if (!out) stop("out of memory");
  fprintf(out, "const FEW = %d\nkernel grown(x: f32[], y: f32[], n: i32) {\n%s\n", FEW, shape->head);
  for (int k = 0; k < lines; k++) fprintf(out, "block line { let k = %d; %s }\n", k, shape->line);
  fprintf(out, "%s\n}\n", shape->tail);
  if (fclose(out) != 0) stop("out of memory");
  for (int cell = 0; cell < CELLS; cell++) {
    made->input[X][cell] = (float)(cell % 7);
    made->input[Y][cell] = (float)(cell % 5);
  }
  memcpy(made->expected, made->input, sizeof made->input);
  for (int k = 0; k < lines * launches; k++) shape->model(made->expected[X], made->expected[Y], k);
  return made;
}

static tw_kernel *load(const trial *trial, tw_context *context) {
  tw_module *module;
  tw_kernel *kernel;
  check(tw_module_load(context, "growth.tw", trial->source, &module));
  check(tw_module_kernel(module, "grown", &kernel));
  return kernel;
}

/* From the text to the result. Not inlined, so that a profiler can count this alone. */
__attribute__((noinline)) static void load_and_run(const trial *trial, const instance *instance) {
  tw_kernel *kernel = load(trial, instance->context);
  for (int n = 0; n < trial->launches; n++) {
    int first = trial->shape->swaps && n % 2;
    check(
        tw_launch_async(kernel, (tw_arg[]){instance->fields[first], instance->fields[!first], tw_arg_i32(n)}, 3, NULL));
  }
  check(tw_sync(instance->context));
}

typedef struct turn {
  double seconds;
  tw_stats stats;
} turn;

/* A window that is new would be spared most passes, so they are forced. */
static turn take_turn(const trial *trial, const settings *settings, result *result) {
  instance instance = {.cells = CELLS};
  tw_options options = {sizeof options, .cache = settings->cache, .threads = settings->threads,
                        .window = LARGEST_WINDOW, .force_passes = trial->launches > 1};
  check(tw_context_create(&options, &instance.context));
  for (int number = 0; number < FIELDS; number++) {
    tw_field *field;
    check(tw_field_create(instance.context, number == X ? "x" : "y", TW_F32, 1, (int64_t[]){CELLS}, &field));
    instance.fields[number] = tw_arg_field(field);
    instance_write(&instance, number, trial->input[number]);
  }
  settle();
  double start = seconds_now();
  load_and_run(trial, &instance);
  turn taken = {seconds_now() - start, instance_stats(&instance)};
  for (int number = 0; number < FIELDS; number++) {
    float cells[CELLS];
    instance_read(&instance, number, cells);
    result_require(result, relative_error(cells, trial->expected[number], CELLS) == 0, "%s: a field is wrong",
                   trial->shape->figure);
  }
  instance_close(&instance);
  return taken;
}

/* The table's row is of the last shape's larger size. */
static void measure_shape(trial *const trials[2], const settings *settings, result *result) {
  series seconds[2] = {0};
  result->seconds[ASYNC].count = 0;
  for (int size = 0; size < 2; size++) take_turn(trials[size], settings, result);
  for (int round = 0; round < settings->rounds; round++)
    for (int step = 0; step < 2; step++) {
      int size = side_in_turn(round, step, 2);
      turn taken = take_turn(trials[size], settings, result);
      result_require(result, !taken.stats.compiles, "%s: the cache was not warm", trials[size]->shape->figure);
      series_add(&seconds[size], taken.seconds);
      if (size) result_add_round(result, ASYNC, taken.seconds, 1, (tw_stats){0}, taken.stats);
    }
  result_add_target(result, trials[0]->shape->figure, spread_of_ratios(&seconds[1], &seconds[0]), AT_MOST,
                    time_ratio_limit);
  for (int size = 0; size < 2; size++) {
    free(trials[size]->source);
    free(trials[size]);
  }
}

void measure_kernel_growth(const settings *settings, result *result) {
  int lines = settings->small ? SMALL_LINES : LINES;
  for (const shape *each = kernel_shapes; each < kernel_shapes + COUNT_OF(kernel_shapes); each++)
    measure_shape((trial *[]){trial_create(each, lines, 1), trial_create(each, FACTOR * lines, 1)}, settings, result);
}

void measure_window_growth(const settings *settings, result *result) {
  int launches = settings->small ? SMALL_LAUNCHES : LAUNCHES;
  for (const shape *each = window_shapes; each < window_shapes + COUNT_OF(window_shapes); each++)
    measure_shape((trial *[]){trial_create(each, 1, launches), trial_create(each, 1, FACTOR * launches)}, settings,
                  result);
}
