/* Random chains of stencils, tiled with tiny tiles on several threads, against the interpreter bit for bit. The kernels
 * of a module are compiled once, and each script launches them in a new order on other fields. */
#include "sfg/base/text.h"
#include "tests/support/dice.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"
#include <inttypes.h>

enum { USUAL_MODULES = 12, MANY_MODULES = 300, KERNELS = 7, FIELDS = 3, SCRIPTS = 12, LAUNCHES = 24 };

typedef struct author {
  dice *dice;
  text out;
  int axes, begin[3], size[3];
  bool wraps; /* on the first axis */
} author;

#define SAY(self, ...) text_printf(&(self)->out, __VA_ARGS__)

/* Each takes an index, and the first and the last that there are. */
static const char spellings[] =
    "func wrap_if(at: i32, low: i32, high: i32) -> i32 {\n"
    "  var x = at; if x < low { x += high - low + 1 }; if x > high { x -= high - low + 1 }; return x\n"
    "}\n"
    "func wrap_choice(x: i32, low: i32, high: i32) -> i32 {\n"
    "  return x + high - low + 1 if x < low else (x if x <= high else x - high + low - 1)\n"
    "}\n"
    "func clamp_if(at: i32, low: i32, high: i32) -> i32 {\n"
    "  var x = at; if x < low { x = low } else if x >= high + 1 { x = high }; return x\n"
    "}\n"
    "func clamp_choice(x: i32, low: i32, high: i32) -> i32 { return x if low <= x and x <= high else select(x < low, "
    "low, high) }\n"
    "func clamp_select(x: i32, low: i32, high: i32) -> i32 { return select(x > low, select(x < high, x, high), low) }\n"
    "func mirror_abs(x: i32, low: i32, high: i32) -> i32 { return high - abs(high - low - abs(x - low)) }\n"
    "func mirror_if(at: i32, low: i32, high: i32) -> i32 {\n"
    "  var x = at; if x < low { x = 2 * low - 1 - x }; if x > high { x = 2 * high + 1 - x }; return x\n"
    "}\n";

static void write_index(author *self, int axis, int margin) {
  int shift = roll_between(self->dice, -2, 2), begin = self->begin[axis], size = self->size[axis];
  char index = (char)('i' + axis);
  static const char *const wraps[] = {"wrap_if", "wrap_choice"};
  static const char *const walls[] = {"clamp_if", "clamp_choice", "clamp_select", "mirror_abs", "mirror_if"};
  bool is_wrapped = axis ? chance(self->dice, 4) : self->wraps;
  if (abs(shift) <= margin)
    SAY(self, "%c + %d", index, shift);
  else if (chance(self->dice, 60))
    SAY(self, "%s(%c + %d, %d, %d)", is_wrapped ? PICK(self->dice, wraps) : PICK(self->dice, walls), index, shift,
        begin, begin + size - 1);
  else if (is_wrapped)
    SAY(self, "(%c + %d) %% %d + %d", index, shift - begin + size * roll(self->dice, 2), size, begin);
  else if (chance(self->dice, 3))
    SAY(self, "%d - %c", 2 * begin + size - 1, index);
  else
    SAY(self, "min(max(%c + %d, %d), %d)", index, shift, begin, begin + size - 1);
}

/* A negative margin stands for the loop's own cell. */
static void write_cell(author *self, const char *field, int margin) {
  for (int axis = 0; axis < self->axes; axis++) {
    SAY(self, "%s%s", axis ? "" : field, axis ? ", " : "[");
    if (margin < 0)
      SAY(self, "%c", 'i' + axis);
    else
      write_index(self, axis, margin);
  }
  SAY(self, "]");
}

static void write_point(author *self, const char *field, int row) {
  SAY(self, "%s[%d", field, self->begin[0] + row);
  for (int axis = 1; axis < self->axes; axis++)
    SAY(self, ", %d", self->begin[axis] + roll(self->dice, self->size[axis]));
  SAY(self, "]");
}

/* Adds to one cell, once or as a small loop's sum. */
static void write_source(author *self) {
  int row = roll(self->dice, self->size[0] - 1);
  bool sums = chance(self->dice, 50);
  SAY(self, "%s", sums ? "parallel n in 0..5 { " : "");
  write_point(self, "to", row);
  SAY(self, " += s + ");
  write_point(self, "from", row + roll(self->dice, 2));
  SAY(self, "%s", sums ? " * n }" : "");
}

/* Copies between the first two rows, or along all rows between the last axis's ends. */
static void write_wall(author *self) {
  bool is_row = chance(self->dice, 50);
  int along = is_row, first = self->begin[!along], other = is_row ? first + 1 : first + self->size[1] - 1;
  const char *rest = self->axes > 2 ? arena_printf(self->out.arena, ", %d", self->begin[2]) : "";
  SAY(self, "parallel n in %d..%d { ", self->begin[along], self->begin[along] + self->size[along]);
  SAY(self, is_row ? "to[%d, n%s] = s - to[%d, n%s] }" : "to[n, %d%s] = s - to[n, %d%s] }", first, rest, other, rest);
}

static void write_sweep(author *self, bool sums) {
  int margin = roll(self->dice, 3);
  bool has_inner_loop = self->axes > 1 && chance(self->dice, 25);
  SAY(self, "parallel %.*s in ", 3 * (self->axes - has_inner_loop) - 2, "i, j, k");
  for (int axis = 0; axis < self->axes; axis++) {
    int cut = axis || chance(self->dice, 80) ? 0 : roll(self->dice, self->size[0] / 2);
    if (has_inner_loop && axis == self->axes - 1)
      SAY(self, " { for %c in ", 'i' + axis);
    else if (axis)
      SAY(self, ", ");
    SAY(self, "%d..%d", self->begin[axis] + margin + cut,
        self->begin[axis] + self->size[axis] - margin - roll(self->dice, 2));
  }
  SAY(self, " { ");
  if (sums)
    SAY(self, "total");
  else
    write_cell(self, "to", -1);
  SAY(self, " %s s", sums || chance(self->dice, 50) ? "+=" : "=");
  for (int terms = roll_between(self->dice, 1, 3); terms > 0; terms--) {
    SAY(self, " + %d * ", roll_between(self->dice, 2, 9));
    write_cell(self, "from", margin);
  }
  SAY(self, "%s", has_inner_loop ? " } }" : " }");
}

static const char *write_module(author *self) {
  static const int sizes[3][3] = {{700}, {60, 40}, {30, 12, 20}};
  self->axes = roll_between(self->dice, 1, 3);
  self->wraps = chance(self->dice, 35);
  for (int axis = 0; axis < self->axes; axis++) {
    self->begin[axis] = chance(self->dice, 30) ? roll_between(self->dice, -9, 9) : 0;
    self->size[axis] = sizes[self->axes - 1][axis] + roll(self->dice, 9);
  }
  for (int field = 0; field < FIELDS; field++) {
    SAY(self, "field f%d: i32", field);
    for (int axis = 0; axis < self->axes; axis++) SAY(self, "%s%d", axis ? ", " : "[", self->size[axis]);
    for (int axis = 0; axis < self->axes; axis++) SAY(self, "%s%d", axis ? ", " : "] offset(", self->begin[axis]);
    SAY(self, ")\n");
  }
  SAY(self, "field total: i32\n%s", spellings);
  for (int kernel = 0; kernel < KERNELS; kernel++) {
    SAY(self, "kernel k%d(to: i32[%.*s], from: i32[%.*s], s: i32) { ", kernel, self->axes - 1, ",,", self->axes - 1,
        ",,");
    if (kernel == 0)
      write_source(self);
    else if (kernel == 1 && self->axes > 1)
      write_wall(self);
    else
      write_sweep(self, kernel == 2);
    SAY(self, " }\n");
  }
  return self->out.data;
}

/* Gives every field's values after each script. */
static const int32_t *play(const author *self, tw_options options, uint64_t seed, size_t *count, uint64_t *tiled) {
  size_t cells = 1;
  for (int axis = 0; axis < self->axes; axis++) cells *= (size_t)self->size[axis];
  int32_t *values = NEW_ARRAY(self->out.arena, int32_t, *count = SCRIPTS * (FIELDS * cells + 1)), *next = values;
  rig rig = rig_open(options, self->out.data);
  tw_arg fields[FIELDS];
  dice dice = {seed};
  for (int k = 0; k < FIELDS; k++) {
    fields[k] = arg_named(rig, arena_printf(self->out.arena, "f%d", k));
    for (size_t cell = 0; cell < cells; cell++) values[cell] = (int32_t)roll_bits(&dice);
    assert_ok(tw_field_write(fields[k].as.field, values, cells * sizeof *values));
  }
  for (int script = 0; script < SCRIPTS; script++) {
    for (int k = roll_between(&dice, 2, LAUNCHES); k > 0; k--) {
      int to = roll(&dice, FIELDS), from = (to + 1 + roll(&dice, FIELDS - 1)) % FIELDS;
      const char *kernel = arena_printf(self->out.arena, "k%d", roll(&dice, KERNELS));
      launch(rig, kernel, ARGS(fields[to], fields[from], tw_arg_i32(k)));
    }
    for (int k = 0; k < FIELDS; k++, next += cells)
      assert_ok(tw_field_read(fields[k].as.field, next, cells * sizeof *next));
    assert_ok(tw_field_read(field_named(rig, "total"), next++, sizeof *next));
  }
  *tiled += stats_of(rig).tasks_tiled;
  rig_close(rig);
  return values;
}

ARENA_TEST(tiled_chains_agree_with_the_interpreter) {
  static const int threads[] = {1, 2, 3, 8}, tiles[] = {16, 200, 3000};
  seed_range seeds = chosen_seeds(USUAL_MODULES, MANY_MODULES);
  uint64_t tiled = 0;
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++, arena_reset(arena)) {
    author self = {&(dice){seed}, {.arena = arena}};
    const char *source = write_module(&self);
    size_t count;
    const int32_t *right = play(&self, options_of(MODE_REFERENCE), seed, &count, &tiled);
    for (int k = 0; k < COUNT_OF(threads); k++) {
      tw_options options = options_of(MODE_ASYNC);
      options.threads = threads[k];
      options.unbound = true;
      options.tile_bytes = PICK(self.dice, tiles);
      options.force_passes = k != 1;
      options.disabled_passes = TW_PASS_FUSION;
      if (memcmp(right, play(&self, options, seed, &count, &tiled), count * sizeof *right) != 0)
        FAIL("THALWEG_TEST_SEED=%" PRIu64 " differs on %d threads, with tiles of %d bytes:\n%s", seed, threads[k],
             options.tile_bytes, source);
    }
  }
  print_message("%" PRIu64 " tasks were tiled\n", tiled);
  assert_true(tiled > 50 * (seeds.end - seeds.first));
}

static rig open_with_tiny_tiles(const char *source) {
  tw_options options = options_of(MODE_ASYNC);
  options.tile_bytes = 200;
  options.disabled_passes = TW_PASS_FUSION;
  return rig_open(options, source);
}

static void expect_explained(rig rig, const char *note) {
  char *explanation;
  assert_ok(tw_module_explain(rig.module, "main", TW_FORMAT_TEXT, &explanation));
  assert_contains(explanation, note);
  tw_text_free(explanation);
}

static void a_sweep_sees_the_small_sum_before_it(void **state) {
  (void)state;
  rig rig = open_with_tiny_tiles("field a: i32[200]\nfield b: i32[200]\n"
                                 "kernel main() {\n"
                                 "  parallel i in a { a[i] += 1 }\n"
                                 "  parallel n in 0..4 { a[100] += n }\n"
                                 "  parallel i in 1..200 { b[i] = a[i - 1] }\n"
                                 "}");
  launch(rig, "main", NULL, 0);
  expect_values(field_named(rig, "b"), "0 1*100 7 1*98");
  assert_int_equal(stats_of(rig).tasks_tiled, 3);
  rig_close(rig);
}

/* The divisor might be zero, so the code may scatter, though each launch names one cell. */
static void a_sum_into_a_quotients_cell_is_not_tiled(void **state) {
  (void)state;
  rig rig = open_with_tiny_tiles("field a: i32[200]\nfield sums: i32[3]\n"
                                 "kernel main(step: i32, every: i32) {\n"
                                 "  parallel i in a { a[i] += 1 }\n"
                                 "  parallel i in a { sums[step // every] += a[i] }\n"
                                 "}");
  launch(rig, "main", ARGS(tw_arg_i32(7), tw_arg_i32(5)));
  expect_values(field_named(rig, "sums"), "0 200 0");
  assert_int_equal(stats_of(rig).tasks_tiled, 0);
  rig_close(rig);
}

/* Its code is made for whole rows. */
static void a_loop_of_many_short_rows_runs_in_strips(void **state) {
  (void)state;
  rig rig = open_with_tiny_tiles("field a: i32[40, 30]\nfield total: i32\n"
                                 "program main() {\n"
                                 "  parallel i, j in a { a[i, j] += 2 }\n"
                                 "  parallel i, j in 1..40, 1..30 { total += a[i - 1, j - 1] }\n"
                                 "}");
  expect_explained(rig, "in strips of");
  launch(rig, "main", NULL, 0);
  expect_values(field_named(rig, "a"), "2*1200");
  expect_values(field_named(rig, "total"), "2262");
  rig_close(rig);
}

/* ---- What the cost model decides ---- */

static uint64_t tiled_with_loops(const char *shape, const char *loops, const char *index, int tile_bytes,
                                 const char *note) {
  char source[2048];
  snprintf(source, sizeof source,
           "field a: f32[%s]\nfield b: f32[%s]\n%s"
           "kernel step(to: f32[,], from: f32[,]) { %s { to[i, j] = from[%s, j] + from[i, j] + 1 } } }\n"
           "program main() { for k in 0..4 { step(b, a); step(a, b) } }",
           shape, shape, spellings, loops, index);
  rig rig = rig_open((tw_options){sizeof(tw_options), "cpu", .threads = 2, .tile_bytes = tile_bytes}, source);
  expect_explained(rig, note);
  launch(rig, "main", NULL, 0);
  tw_stats stats = stats_of(rig);
  assert_int_equal(stats.tasks_run, 8);
  assert_true(stats.compiles <= 1);
  float corner;
  assert_ok(tw_field_get(field_named(rig, "a"), (int64_t[]){0, 0}, &corner, sizeof corner));
  assert_true(corner == 255);
  rig_close(rig);
  return stats.tasks_tiled;
}

static uint64_t tiled_of_eight(const char *shape, const char *index, int tile_bytes, const char *note) {
  return tiled_with_loops(shape, "parallel i, j in to { if true", index, tile_bytes, note);
}

static void every_spelling_of_a_wall_is_tiled(void **state) {
  (void)state;
  static const char *const indices[] = {"wrap_if(i - 1, 0, 511)",    "wrap_choice(i + 2, 0, 511)",
                                        "clamp_if(i + 1, 0, 511)",   "clamp_select(i - 2, 0, 511)",
                                        "mirror_abs(i + 1, 0, 511)", "mirror_if(i - 2, 0, 511)",
                                        "i + 1 if i < 511 else i"};
  for (int k = 0; k < COUNT_OF(indices); k++)
    assert_int_equal(tiled_of_eight("512, 256", indices[k], 64 << 10, "the next 7 of its chain are tiled"), 8);
}

static void rows_of_an_inner_loop_are_tiled(void **state) {
  (void)state;
  const char *loops = "parallel i in 0..512 { for j in 0..512";
  assert_int_equal(tiled_with_loops("512, 512", loops, "max(i - 1, 0)", 256 << 10, "a lag of 7"), 8);
}

static void only_what_pays_is_tiled(void **state) {
  (void)state;
  assert_int_equal(tiled_of_eight("512, 256", "max(i - 1, 0)", 64 << 10, "the next 7 of its chain are tiled"), 8);
  assert_int_equal(tiled_of_eight("512, 256", "(i + 1) % 512", 64 << 10, "the next 7 of its chain are tiled"), 8);
  assert_int_equal(tiled_of_eight("64, 8192", "max(i - 1, 0)", 256 << 10, "in strips of"), 8);
  assert_int_equal(tiled_of_eight("512, 256", "max(i - 1, 0)", 1 << 20, "their data fits the cache already"), 0);
  assert_int_equal(tiled_of_eight("512, 256", "511 - i", 64 << 10, "it depends on rows too far from its own"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tiled_chains_agree_with_the_interpreter),
                                     cmocka_unit_test(a_sweep_sees_the_small_sum_before_it),
                                     cmocka_unit_test(a_sum_into_a_quotients_cell_is_not_tiled),
                                     cmocka_unit_test(a_loop_of_many_short_rows_runs_in_strips),
                                     cmocka_unit_test(only_what_pays_is_tiled),
                                     cmocka_unit_test(every_spelling_of_a_wall_is_tiled),
                                     cmocka_unit_test(rows_of_an_inner_loop_are_tiled)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
