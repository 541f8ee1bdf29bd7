/* Each program's data, its launches, and its plain C. */
#include "perf/blocks/programs.h"

#include <stdlib.h>
#include <string.h>

static int least(int a, int b) { return a < b ? a : b; }
static int most(int a, int b) { return a > b ? a : b; }
static int blocks_of(int count, int size) { return (count + size - 1) / size; }

/* Floats in [0, 1), or integers below `limit` if that is not 0. */
static arrays random_arrays(int count, const int64_t *lengths, int limit) {
  arrays made = {count};
  uint64_t state = 1;
  for (int k = 0; k < count; k++) {
    made.values[k] = allocate(made.lengths[k] = lengths[k], 4);
    for (int64_t at = 0; at < lengths[k]; at++) {
      if (limit)
        ((int32_t *)made.values[k])[at] = (int32_t)(next_random(&state) * (float)limit);
      else
        ((float *)made.values[k])[at] = next_random(&state);
    }
  }
  return made;
}

/* ---- hotspot ---- */

enum { HEAT_LAUNCHES = 4, HEAT_STEPS = 2 * HEAT_LAUNCHES };

static arrays start_hotspot(int n) { return random_arrays(3, (int64_t[]){n * n, n * n, n * n}, 0); }

static void launch_hotspot(runner *runner, int n) {
  for (int k = 0; k < HEAT_LAUNCHES; k++)
    runner->launch(runner, (call){"advance", {blocks_of(n, 12), blocks_of(n, 12)}, {16, 16}, 3, {1 - k % 2, k % 2, 2}});
}

static void compute_hotspot(const arrays *data, int n) {
  const float *power = data->values[2];
  for (int step = 0; step < HEAT_STEPS; step++) {
    float *now = data->values[step % 2], *next = data->values[1 - step % 2];
    for (int y = 0; y < n; y++) {
      for (int x = 0; x < n; x++) {
        float own = now[y * n + x], down = now[most(y - 1, 0) * n + x] + now[least(y + 1, n - 1) * n + x] - 2 * own;
        float across = now[y * n + most(x - 1, 0)] + now[y * n + least(x + 1, n - 1)] - 2 * own;
        next[y * n + x] = own + power[y * n + x] + 0.1F * down + 0.15F * across + 0.01F * (0.5F - own);
      }
    }
  }
}

/* ---- pathfinder ---- */

enum { WALL_ROWS = 60, WALL_DEPTH = 16 };

static arrays start_pathfinder(int n) { return random_arrays(3, (int64_t[]){n, n, WALL_ROWS * n}, 10); }

static void launch_pathfinder(runner *runner, int n) {
  for (int row = 0, k = 0; row < WALL_ROWS; row += WALL_DEPTH, k++)
    runner->launch(runner, (call){"descend",
                                  {blocks_of(n, 256 - 2 * WALL_DEPTH), 1},
                                  {256, 1},
                                  3,
                                  {1 - k % 2, k % 2, 2},
                                  2,
                                  {row, least(WALL_DEPTH, WALL_ROWS - row)}});
}

static void compute_pathfinder(const arrays *data, int n) {
  const int32_t *wall = data->values[2];
  for (int row = 0; row < WALL_ROWS; row++) {
    int32_t *now = data->values[row % 2], *next = data->values[1 - row % 2];
    for (int x = 0; x < n; x++)
      next[x] = least(least(now[most(x - 1, 0)], now[x]), now[least(x + 1, n - 1)]) + wall[row * n + x];
  }
}

/* ---- alignment ---- */

enum { GAP = 3 };

static arrays start_alignment(int n) {
  arrays data = random_arrays(2, (int64_t[]){(n + 1) * (n + 1), n * n}, 9);
  int32_t *score = data.values[0], *match = data.values[1];
  for (int k = 0; k <= n; k++) score[k] = score[k * (n + 1)] = -GAP * k;
  for (int k = 0; k < n * n; k++) match[k] -= 4;
  return data;
}

static void launch_alignment(runner *runner, int n) {
  for (int diagonal = 0, side = n / 16; diagonal < 2 * side - 1; diagonal++) {
    int first = most(0, diagonal - side + 1), tiles = least(diagonal, side - 1) - first + 1;
    runner->launch(runner, (call){"align", {tiles, 1}, {16, 1}, 2, {0, 1}, 3, {diagonal, first, tiles}});
  }
}

static void compute_alignment(const arrays *data, int n) {
  const int32_t *match = data->values[1];
  for (int y = 0; y < n; y++) {
    int32_t *above = (int32_t *)data->values[0] + y * (n + 1), *row = above + n + 1;
    for (int x = 0; x < n; x++) row[x + 1] = most(above[x] + match[y * n + x], most(row[x], above[x + 1]) - GAP);
  }
}

/* ---- lu ---- */

/* The diagonal is large enough to need no pivots, but not to hide a wrong entry beside it. */
static arrays start_lu(int n) {
  arrays data = random_arrays(1, (int64_t[]){n * n}, 0);
  float *a = data.values[0];
  for (int k = 0; k < n * n; k++) a[k] += k % (n + 1) ? -0.5F : __builtin_sqrtf((float)n);
  return data;
}

static void launch_lu(runner *runner, int n) {
  for (int at = 0; at < n; at += 16) {
    int left = (n - at) / 16 - 1;
    runner->launch(runner, (call){"corner", {1, 1}, {16, 1}, 1, {0}, 1, {at}});
    if (!left) break;
    runner->launch(runner, (call){"edges", {left, 1}, {32, 1}, 1, {0}, 1, {at}});
    runner->launch(runner, (call){"rest", {left, left}, {16, 16}, 1, {0}, 1, {at}});
  }
}

static void compute_lu(const arrays *data, int n) {
  float *a = data->values[0];
  for (int k = 0; k < n; k++) {
    for (int y = k + 1; y < n; y++) {
      float factor = a[y * n + k] /= a[k * n + k];
      for (int x = k + 1; x < n; x++) a[y * n + x] -= factor * a[k * n + x];
    }
  }
}

/* ---- backprop ---- */

static arrays start_backprop(int n) { return random_arrays(3, (int64_t[]){n, n, 16 * n}, 0); }

static void launch_backprop(runner *runner, int n) {
  runner->launch(runner, (call){"forward", {1, n / 16}, {16, 16}, 3, {0, 1, 2}});
}

static void compute_backprop(const arrays *data, int n) {
  float *partial = memset(data->values[0], 0, 4 * (size_t)n);
  const float *input = data->values[1], *weight = data->values[2];
  for (int k = 0; k < n; k++)
    for (int unit = 0; unit < 16; unit++) partial[k / 16 * 16 + unit] += weight[16 * k + unit] * input[k];
}

/* ---- scan ---- */

static arrays start_scan(int n) {
  return random_arrays(4, (int64_t[]){n, blocks_of(n, 256), blocks_of(n, 256 * 256), 1}, 100);
}

static void scan_level(runner *runner, int level, int count) {
  call each = {"scan", {blocks_of(count, 256), 1}, {256, 1}, 2, {level, level + 1}, 1, {count}};
  runner->launch(runner, each);
  if (count <= 256) return;
  scan_level(runner, level + 1, each.blocks[0]);
  each.kernel = "carry";
  runner->launch(runner, each);
}

static void launch_scan(runner *runner, int n) { scan_level(runner, 0, n); }

static void compute_scan(const arrays *data, int n) {
  int32_t *values = data->values[0];
  for (int k = 1; k < n; k++) values[k] += values[k - 1];
}

/* ---- product ---- */

static arrays start_product(int n) { return random_arrays(3, (int64_t[]){n * n, n * n, n * n}, 0); }

static void launch_product(runner *runner, int n) {
  runner->launch(runner, (call){"multiply", {n / 16, n / 16}, {16, 16}, 3, {0, 1, 2}});
}

static void compute_product(const arrays *data, int n) {
  float *c = memset(data->values[0], 0, 4 * (size_t)data->lengths[0]);
  const float *a = data->values[1], *b = data->values[2];
  for (int y = 0; y < n; y++)
    for (int k = 0; k < n; k++)
      for (int x = 0; x < n; x++) c[y * n + x] += a[y * n + k] * b[k * n + x];
}

#define PARTS(name) start_##name, launch_##name, compute_##name

const program programs[PROGRAM_COUNT] = {
    {"hotspot", {"temperature", "other", "power"}, 1024, 30, true, PARTS(hotspot)},
    {"pathfinder", {"cost", "other", "wall"}, 200000, 500, false, PARTS(pathfinder)},
    {"alignment", {"score", "match"}, 2048, 48, false, PARTS(alignment)},
    {"lu", {"a"}, 1024, 48, true, PARTS(lu)},
    {"backprop", {"partial", "input", "weight"}, 1 << 19, 64, true, PARTS(backprop)},
    {"scan", {"values", "totals", "grand", "last"}, 4000000, 1000, false, PARTS(scan)},
    {"product", {"c", "a", "b"}, 768, 32, true, PARTS(product)},
};
