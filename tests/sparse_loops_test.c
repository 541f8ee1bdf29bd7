/* Loops over sparse fields against the interpreter, for each pair of a layout and a way to reach other cells. */
#include "sfg/base/text.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"

enum { ROWS = 24, COLUMNS = 96 };

/* Of ROWS by COLUMNS cells. The places go where %s is. */
static const char *const trees[] = {
    "pointer(i: 3, j: 6) { dense(i: 8, j: 16) { %s } }",
    "pointer(i: 2, j: 2) { pointer(i: 3, j: 6) { dense(i: 4, j: 8) { %s } } }",
    "pointer(i: 8, j: 8) { dense(i: 3, j: 12) { %s } }",
    "pointer(i: 3, j: 3) { bitmasked(i: 8, j: 32) { %s } }",
    "bitmasked(i: 12, j: 24) { dense(i: 2, j: 4) { %s } }",
    "pointer(i: 24) { dynamic(j: 96) chunk(20) { %s } }",
    "pointer(j: 2) { dense(i: 24, j: 48) { %s } }",
};

/* Each reads a and writes b, in a loop over a. Those that leave the field must fault in the same way. */
static const char *const bodies[] = {
    "b[i, j] = a[i - 1, j] + 2 * a[i + 1, j] + 3 * a[i, j - 1] + 5 * a[i, j + 1] + 7 * a[i + 1, j - 2]",
    "if (i + j) % 2 == 0 { b[i, j] = a[i, j + 8] - a[i - 4, j - 17] }",
    "b[i // 2, j // 2] += a[i, j]",
    "b[i, j] += a[i // 3, (j + 1) // 2] + a[2 * i, 2 * j + 1] + a[3, i]",
    "b[i, j + 1] += a[i, j]; b[i - 1, j - 3] += 1",
    "b[i, j] = a[(i * 5 + j) % 24 + I, min(j * j % 97, 95) + J] + i32(is_active(a, i, max(j - 1, J)))",
    "if a[i, j] % 3 == 0 { continue }; b[i, j + 1] = 1 + a[i, j]; b[i, j + 1] *= b[i, j + 1]",
    "b[i, j] = a[i + a[i, j] % 5 - 2, j + i32(floor(f32(i - 12) * 0.7))] + 3 * a[i - j // 4, j + a[i, j] % 70 - 35]",
};

typedef struct ending {
  tw_status status;
  int32_t values[ROWS][COLUMNS];
  int32_t active[ROWS][COLUMNS];
} ending;

static const char *source_for(arena *arena, int read, int written, int offset) {
  text out = {.arena = arena};
  text_printf(&out, "const I = %d\nconst J = %d\nfield mask: i32[%d, %d] offset(I, J)\n", offset, 2 * offset, ROWS,
              COLUMNS);
  const char *places[] = {"place a: i32 offset(I, J)", "place b: i32 offset(I, J)"};
  if (read == written) places[0] = arena_printf(arena, "%s; %s", places[0], places[1]);
  for (int k = 0; k < 1 + (read != written); k++)
    text_printf(&out, "layout { %s }\n", arena_printf(arena, trees[k ? written : read], places[k]));
  text_add(
      &out,
      "kernel seed() {\n"
      "  deactivate_all(b)\n"
      "  parallel i, j in mask { if (i // 7 * 3 + j // 19) % 4 == 0 and (i + j) % 5 > 0 { a[i, j] = 100 * i + j } }\n"
      "}\n"
      "kernel look() { parallel i, j in mask { mask[i, j] = i32(is_active(b, i, j)) } }\n");
  for (int k = 0; k < COUNT_OF(bodies); k++)
    text_printf(&out, "kernel body%d() { parallel i, j in a { %s } }\n", k, bodies[k]);
  return out.data;
}

static const ending *endings_of(arena *arena, mode mode, const char *source) {
  ending *endings = NEW_ARRAY(arena, ending, COUNT_OF(bodies));
  rig rig = rig_open(options_of(mode), source);
  for (int round = 0; round < 2; round++) { /* the first compiles all at once */
    for (int k = 0; k < COUNT_OF(bodies); k++) {
      launch(rig, "seed", NULL, 0);
      launch(rig, arena_printf(arena, "body%d", k), NULL, 0);
      launch(rig, "look", NULL, 0);
      if (!round && k + 1 < COUNT_OF(bodies)) continue;
      endings[k].status = tw_sync(rig.context);
      assert_ok(tw_field_read(field_named(rig, "b"), endings[k].values, sizeof endings[k].values));
      assert_ok(tw_field_read(field_named(rig, "mask"), endings[k].active, sizeof endings[k].active));
    }
  }
  rig_close(rig);
  return endings;
}

static void compare(arena *arena, int read, int written, int offset) {
  const char *source = source_for(arena, read, written, offset);
  const ending *right = endings_of(arena, MODE_REFERENCE, source), *found = endings_of(arena, MODE_ASYNC, source);
  for (int k = 0; k < COUNT_OF(bodies); k++)
    if (memcmp(&right[k], &found[k], sizeof *right) != 0)
      FAIL("body%d differs, with status %d and not %d, in:\n%s", k, found[k].status, right[k].status, source);
}

ARENA_TEST(fields_of_one_tree) {
  int step = sampling_stride();
  for (int tree = step > 1; tree < COUNT_OF(trees); tree += step) compare(arena, tree, tree, tree % 2 ? -5 : 0);
}

ARENA_TEST(fields_of_two_trees) {
  int steps = tests_long() ? COUNT_OF(trees) - 1 : 1;
  for (int step = 1; step <= steps; step++)
    for (int tree = 0; tree < COUNT_OF(trees); tree += steps == 1 ? 1 + sampling_stride() : 1)
      compare(arena, tree, (tree + step) % COUNT_OF(trees), (tree + step) % 3 ? 0 : -8);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(fields_of_one_tree), cmocka_unit_test(fields_of_two_trees)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
