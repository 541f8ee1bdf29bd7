/* The pools of sparse nodes: what they take of memory, where blocks lie, and races for them. */
#include "backends/common/sparse.h"
#include "runtime/sparse_transfer.h"
#include "tests/support/memory.h"
#include "tests/support/rig.h"

static void a_huge_field_takes_memory_only_where_it_is_active(void **state) {
  ONLY_ON_THE_CPU();
  SKIP_IF_SHADOWED();
  rig rig = rig_open(options_of(mode_of(state)), "kernel nothing() {}");
  int64_t before = resident_bytes();
  assert_ok(tw_module_load(
      rig.context, "disc.tw",
      "layout { pointer(i: 128, j: 128) { pointer(i: 32, j: 32) { dense(i: 16, j: 16) { place x: f32 } } } }\n"
      "const R = 1156\n"
      "kernel disc() { parallel i, j in -R..R, -R..R { if i * i + j * j < R * R { x[30000 + i, 40000 + j] = 1 } } }\n"
      "kernel count() -> i32 { var n = 0; parallel i, j in x { n += i32(x[i, j]) }; return n }",
      &rig.module));
  launch(rig, "disc", NULL, 0);
  assert_in_range(take_i32(launch_for_future(rig, "count", NULL, 0)), 1 << 22, (1 << 22) + 10000);
  int64_t added = resident_bytes() - before;
  print_message("it added %.1f MB\n", (double)added / 1e6);
  assert_in_range(added, 4 << 22, 48000000);
  rig_close(rig);
}

static void run_rounds(rig rig, int first, int end) {
  tw_kernel *wake = kernel_named(rig, "wake"), *rest = kernel_named(rig, "rest");
  for (int round = first; round < end; round++) {
    assert_ok(tw_launch_async(wake, ARGS(tw_arg_i32(round)), NULL));
    assert_ok(tw_launch_async(rest, ARGS(tw_arg_i32(round)), NULL));
  }
  assert_ok(tw_sync(rig.context));
}

static void a_million_rounds_do_not_grow_memory(void **state) {
  ONLY_ON_THE_CPU();
  SKIP_IF_SHADOWED();
  rig rig = rig_open(options_of(mode_of(state)),
                     "layout { pointer top(i: 1024) { pointer(i: 64) { dense(i: 256) { place x: i32 } } } }\n"
                     "field total: i32\n"
                     "func cell(round: i32) -> i32 { return round * 7919 % extent(x, 0) }\n"
                     "kernel wake(round: i32) { x[cell(round)] += 1; total += x[cell(round)] }\n"
                     "kernel rest(round: i32) { deactivate(top, rescale_index(x, top, cell(round))) }");
  run_rounds(rig, 0, 20000);
  int64_t before = resident_bytes();
  for (int first = 20000; first < 1020000; first += 20000) run_rounds(rig, first, first + 20000);
  assert_true(resident_bytes() - before < 1 << 20);
  expect_values(field_named(rig, "total"), "1020000");
  rig_close(rig);
}

static void blocks_that_are_activated_together_lie_together(void **state) {
  ONLY_ON_THE_CPU();
  tw_options options = options_of(mode_of(state));
  options.threads = 1;
  rig rig = rig_open(options, "layout { pointer(i: 1000) { dense(i: 4) { place x: i32 } } }\n"
                              "kernel wake(first: i32) { parallel i in first..first + 400 { x[i] = 1 } }\n"
                              "kernel rest() { deactivate_all(x) }");
  sparse_field x = sparse_view(field_named(rig, "x"));
  for (int64_t first = 2000; first >= 0; first -= 1000) {
    launch(rig, "rest", NULL, 0);
    launch(rig, "wake", ARGS(tw_arg_i32((int32_t)first)));
    assert_ok(tw_sync(rig.context));
    for (int64_t k = 0; k < 400; k++) assert_int_equal(sparse_offset(x, (int64_t[]){first + k}), 4 + k);
  }
  rig_close(rig);
}

/* Each round, the last free block of two pools is wanted by every iteration at once. */
static void a_race_for_the_last_block_takes_only_that(void **state) {
  tw_options options = options_of(mode_of(state));
  options.threads = 32;
  options.unbound = true;
  rig rig = rig_open(
      options,
      "layout { pointer top(i: 64) capacity(8) { pointer(i: 4) capacity(8) { dense(i: 4) { place x: i32 } } } }\n"
      "kernel crowd() { for k in 0..7 { x[16 * k] = k } }\n"
      "kernel race(block: i32) { parallel k in 0..100000 { x[16 * block + k % 4] += 1 } }\n"
      "kernel take(block: i32) -> i32 { let n = x[16 * block]; deactivate(top, block); return n }\n"
      "kernel sum() -> i32 { var n = 0; parallel i in x { n += x[i] }; return n }");
  launch(rig, "crowd", NULL, 0);
  for (int block = 7; block < 27; block++) {
    launch(rig, "race", ARGS(tw_arg_i32(block)));
    assert_int_equal(take_i32(launch_for_future(rig, "take", ARGS(tw_arg_i32(block)))), 25000);
  }
  assert_int_equal(take_i32(launch_for_future(rig, "sum", NULL, 0)), 21);
  rig_close(rig);
}

/* All threads want the same blocks in the same order, and the pool has room for exactly those. */
static void racing_threads_fill_a_pool_exactly(void **state) {
  if (!tests_cuda() || SANITIZED) ONLY_ON_THE_CPU();
  tw_options options = options_of(mode_of(state));
  options.threads = 8;
  options.unbound = true;
  rig rig = rig_open(
      options, "layout { pointer(i: 40000) capacity(20000) { dense(i: 2) { place x: i32 } } }\n"
               "layout { dense(i: 4) { dynamic(j: 40000) chunk(2) { place items: i32 } } }\n"
               "kernel race() { parallel t in 0..8 { for k in 0..20000 { x[4 * k] += 1; append(items, k % 4, t) } } }\n"
               "kernel take() -> i32 {\n"
               "  var n = 0\n"
               "  parallel i in x { n += i32(x[i] == 8) }\n"
               "  parallel i, j in items { n += items[i, j] }\n"
               "  deactivate_all(x); deactivate_all(items)\n"
               "  return n\n"
               "}");
  for (int round = 0; round < (tests_device() ? 1 : 5); round++) {
    launch(rig, "race", NULL, 0);
    assert_int_equal(take_i32(launch_for_future(rig, "take", NULL, 0)), 20000 + 28 * 20000);
  }
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(a_huge_field_takes_memory_only_where_it_is_active),
      IN_COMPILED_MODES(a_million_rounds_do_not_grow_memory),
      IN_EVERY_MODE(blocks_that_are_activated_together_lie_together),
      IN_COMPILED_MODES(a_race_for_the_last_block_takes_only_that),
      IN_COMPILED_MODES(racing_threads_fill_a_pool_exactly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
