/* Each limit of docs/language.md lets through what is at it and refuses what is past it, and large input below the
 * limits loads, launches and plans. All of it runs under caps on memory and processor time. */
#include "sfg/base/bits.h"
#include "sfg/graph/graph.h"
#include "sfg/offload/offload.h"
#include "sfg/offload/prepare.h"
#include "tests/support/dice.h"
#include "tests/support/footprints.h"
#include "tests/support/language_run.h"

#include <sys/resource.h>

/* A module may take 1 GiB twice over. The sanitizers need terabytes of address space, so they get no cap on it. */
enum { CAP_MIB = 2560, CAP_SECONDS = 60 };

static tw_context *context;

/* The first "%d" in the piece takes its number, and any others the next number. */
static const char *repeat(arena *arena, const char *piece, int count) {
  text out = {.arena = arena};
  for (int k = 0; k < count; k++) text_printf(&out, piece, k, k + 1, k + 1);
  return text_string(&out);
}

/* A func f0 that does `body` 2 to the power `times` times. */
static const char *doubled(arena *arena, const char *body, int times) {
  return arena_printf(arena, "%sfunc f%d() { %s }\n", repeat(arena, "func f%d() { f%d(); f%d() }\n", times), times,
                      body);
}

static void expect_loaded(const char *source) {
  tw_module *module = NULL;
  assert_ok(tw_module_load(context, "t.tw", source, &module));
  tw_module_destroy(module);
}

static void expect_refused(const char *source, tw_status status, const char *words) {
  tw_module *module = NULL;
  assert_error(tw_module_load(context, "t.tw", source, &module), status, words);
}

/* ---- At each limit, and past it ---- */

/* A text is its head, the piece so many times, its middle, the closer as many times, and its tail. */
typedef struct counted_limit {
  int most;
  const char *refusal, *head, *piece, *middle, *closer, *tail;
} counted_limit;

static const char *spell(arena *arena, const counted_limit *limit, int count) {
  return arena_printf(arena, "%s%s%s%s%s", limit->head, repeat(arena, limit->piece, count), limit->middle,
                      limit->closer ? repeat(arena, limit->closer, count) : "", limit->tail ? limit->tail : "");
}

ARENA_TEST(counts_are_limited) {
  static const char too_deep[] = "nest more than 256 deep";
  static const counted_limit limits[] = {
      {255, too_deep, "kernel k() { ", "block b { ", "", "}", "}"},
      {31, too_deep, "kernel k(x: u8[,,,,,,,]) { ", "for i, j, k, l, m, n, o, p in x { ", "print()", "}", "}"},
      {255, too_deep, "const c = ", "(", "1", ")"},
      {255, too_deep, "layout { ", "dense(i: 1) { ", "place x: u8", "}", "}"},
      {10000, "k has more than 10000 parameters", "kernel k(", "a%d: &u8, ", ") {}"},
      {10000, "k has more than 10000 parallel loops", "kernel k() {\n", "parallel i in 0..%d {}\n", "}"},
      {256, "local arrays of k take more than 256 KiB", "kernel k() {\n", "var v%d: u8x1024\n", "}"},
      {1024, "a vector has 1 to 1024 components", "const c = [", "%d, ", "]"},
      {8, "a field has at most 8 axes", "field x: u8[", "1, ", "]"},
      {7, "a loop has at most 8 indices", "kernel k() { for i", ", i%d", " in 0..1", ", 0..1", " {} }"},
      {8, "more than 8 dense nodes divide one axis", "layout { ", "dense(i: 2, j: 2) { ", "place x: u8", "}", "}"},
      {64, "at most 64 sparse nodes", "layout {\n", "pointer(i: 2) { place x%d: u8 }\n", "}"},
      {1024, "a struct has at most 1024 members", "struct s {\n", "a%d: u8\n", "}"},
      {16, "a type has at most 16 stars", "struct s { a: ", "*", "u8 }"},
      {TW_MAX_REGIONS, "a host task has at most", "host h(", "a%d: u8, ", ")"}};
  for (const counted_limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
    expect_loaded(spell(arena, limit, limit->most));
    expect_refused(spell(arena, limit, limit->most + 1), TW_ERROR_SOURCE, limit->refusal);
  }
}

ARENA_TEST(sizes_are_limited) {
  static const struct {
    int64_t most;
    tw_status status;
    const char *refusal, *head, *tail;
  } limits[] = {{1 << 30, TW_ERROR_SOURCE, "the limit is 1073741824 either way", "field x: u8[1] offset(", ")"},
                {1 << 30, TW_ERROR_SOURCE, "the limit is 1073741824 either way", "field x: u8[1] offset(-", ")"},
                {1 << 15, TW_ERROR_MEMORY, "at most 2^30 cells",
                 "layout { pointer(i: ", ") capacity(1) { dense(i: 1 << 15) { place x: u8 } } }"},
                {(1 << 10) - 2, TW_ERROR_MEMORY, "2^31 cells in memory", "layout { pointer(i: 4096) capacity(",
                 ") { bitmasked(j: 1 << 21) { place x: u8 } } }"},
                {1024, TW_ERROR_SOURCE, "is not a type", "field x: u8x", ""}};
  for (int k = 0; k < COUNT_OF(limits); k++) {
    language_parse(arena, arena_printf(arena, "%s%lld%s", limits[k].head, (long long)limits[k].most, limits[k].tail));
    expect_refused(arena_printf(arena, "%s%lld%s", limits[k].head, (long long)limits[k].most + 1, limits[k].tail),
                   limits[k].status, limits[k].refusal);
  }
  const char *gibibyte =
      arena_printf(arena, "struct s0 { a: u8x1024 }\n%s", repeat(arena, "struct s%2$d { a: s%1$d, b: s%1$d }\n", 20));
  expect_loaded(gibibyte);
  expect_refused(arena_printf(arena, "%sstruct s { a: s20, b: u8 }", gibibyte), TW_ERROR_SOURCE, "more than 1 GiB");
}

ARENA_TEST(instructions_and_steps_are_limited) {
  if (SANITIZED) skip();
  const char *most = arena_printf(arena, "func f() {\n%s}\nkernel k() {\n%s", repeat(arena, "print()\n", 1000),
                                  repeat(arena, "f()\n", 500));
  expect_loaded(arena_printf(arena, "%s}", most));
  expect_refused(arena_printf(arena, "%sprint() }", most), TW_ERROR_SOURCE, "k has more than 500000 instructions");

  most = arena_printf(arena, "func f() {\n%s}\nkernel k() {\n%s", repeat(arena, "block b {}\n", 999),
                      repeat(arena, "f()\n", 8000));
  expect_loaded(arena_printf(arena, "%s}", most));
  expect_refused(arena_printf(arena, "%sblock b {} }", most), TW_ERROR_SOURCE, "more than 8000000 steps");
}

/* What preparing adds to a kernel, and the copies that programs make of one, are in no count. */
ARENA_TEST(memory_is_limited) {
  if (SANITIZED) skip();
  static const char refusal[] = "t.tw:1:1: the module takes more than 1 GiB to translate";
  expect_refused(
      arena_printf(arena, "%skernel k() { f0() }\nkernel l() { f0() }", doubled(arena, "random(f32x1024)", 8)),
      TW_ERROR_SOURCE, refusal);
  expect_refused(arena_printf(arena, "field t: f32\n%skernel k(a: f32) { f0() }\n%s", doubled(arena, "t += 1", 14),
                              repeat(arena, "program p%d() { k(t) }\n", 10000)),
                 TW_ERROR_SOURCE, refusal);
}

/* ---- Large input below the limits. Work for each pair of its parts would pass a cap ---- */

static int large(int count) { return SANITIZED ? count / 50 : count; }

ARENA_TEST(large_modules_load) {
  int count = large(30000);
  expect_loaded(repeat(arena, "kernel k%1$d() {}\nprogram p%1$d() { k%1$d() }\n", count));
  expect_loaded(arena_printf(arena, "kernel k(p: **f32) {\n%s}", repeat(arena, "p[%d][0] = 1\n", count)));
  expect_loaded(arena_printf(arena, "%s%skernel k() { parallel i in 0..2 block(2) {\n%sf0() } }",
                             repeat(arena, "field x%d: u8x1024\n", large(1000)),
                             doubled(arena, "barrier", SANITIZED ? 8 : 16), repeat(arena, "x%d.x = 1\n", large(1000))));
}

/* Each variable takes the next one's value, so what the last one holds reaches the first only after many trips. */
ARENA_TEST(a_long_chain_of_variables_is_followed_to_a_barrier) {
  int count = large(20000);
  for (int varies = 0; varies < 2; varies++) {
    const char *source = arena_printf(
        arena,
        "kernel k(n: i32) { parallel i in 0..4 block(4) {\n%sfor j in 0..n {\n%sv%d = %s }\nif v0 { barrier } } }",
        repeat(arena, "var v%d = 0\n", count + 1), repeat(arena, "v%d = v%d\n", count), count, varies ? "i" : "j");
    if (varies)
      expect_refused(source, TW_ERROR_SOURCE, "only some threads of a block may reach this barrier");
    else
      expect_loaded(source);
  }
}

static offloaded tasks_of(arena *arena, const char *source) {
  const ir_module *module = language_parse(arena, source);
  const ir_function *kernel = ir_prepare(arena, module->kernels.items[0], 0);
  field_binding *bindings = NEW_ARRAY(arena, field_binding, kernel->params.count);
  for (int k = 0; k < kernel->params.count; k++)
    if (kernel->params.items[k].is_field)
      bindings[k] = (field_binding){language_layout(arena, module, &kernel->params.items[k]), k};
  return offload(arena, arena, kernel, bindings);
}

ARENA_TEST(many_loops_become_small_tasks) {
  int count = large(5000);
  offloaded made = tasks_of(
      arena, arena_printf(arena, "kernel k(x: i32[], n: i32) { var a = n\n%s}",
                          repeat(arena, "a = a * n + 1; var s%1$d = a; parallel i in x { s%1$d += x[i] }\n", count)));
  int loops = 0;
  EACH (task, made.tasks) {
    loops += ir_task_loop(task->function) != NULL;
    assert_in_range(ir_flatten(arena, &task->function->body).count, 1, 100);
  }
  assert_int_equal(loops, count);
}

ARENA_TEST(the_fields_of_a_sparse_tree_share_its_structure) {
  int count = large(10000);
  offloaded made =
      tasks_of(arena, arena_printf(arena, "layout { pointer(i: 4) {\n%s} }\nkernel k() {\n%s}",
                                   repeat(arena, "place x%d: u8\n", count), repeat(arena, "x%d[0] = 1\n", count)));
  assert_int_equal(made.params.count, count);
  assert_ptr_equal(made.params.items[0].layout->structure, made.params.items[count - 1].layout->structure);
}

/* The chain is longer than a task computes again, so some of it passes through temporaries. */
ARENA_TEST(a_long_chain_of_arguments_keeps_its_values) {
  enum { LOOPS = 80 };
  const char *source = arena_printf(arena, "field x: u32[4]\nkernel k(n: u32) { var a = n\n%s}",
                                    repeat(arena, "a = a * n + 1; parallel i in x { x[i] = x[i] * 3 + a }\n", LOOPS));
  assert_true(tasks_of(arena, source).tasks.count > LOOPS);
  if (SANITIZED) return;
  uint32_t expected = 0, cells[4];
  for (uint32_t k = 0, a = 7; k < LOOPS; k++) expected = expected * 3 + (a = a * 7 + 1);
  tw_module *module = NULL;
  tw_kernel *kernel = NULL;
  tw_field *x = NULL;
  assert_ok(tw_module_load(context, "t.tw", source, &module));
  assert_ok(tw_module_kernel(module, "k", &kernel));
  assert_ok(tw_module_field(module, "x", &x));
  assert_ok(tw_launch_async(kernel, (tw_arg[]){tw_arg_u32(7)}, 1, NULL));
  assert_ok(tw_field_read(x, cells, sizeof cells));
  assert_int_equal(cells[3], expected);
}

/* Past the addresses that are followed, a cell's old value counts as read. */
ARENA_TEST(a_store_among_very_many_hides_no_read) {
  offloaded made = tasks_of(
      arena, arena_printf(arena, "field x: f32[5000]; field y: f32[2]\nkernel k() {\n%sy[0] = 1; x[0] = y[1] }",
                          repeat(arena, "x[%d] = 1\n", 5000)));
  const task_meta *meta = analyse_task(arena, arena, made.tasks.items[0].function, NULL);
  assert_int_equal(meta->uses.count, 2);
  assert_int_equal(meta->uses.items[1].input, INPUT_READ);
}

/* ---- Long windows ---- */

/* By task: those with a path to it. */
static bit_rows ancestors_in(arena *arena, const graph *edges, int count) {
  bit_rows before = bit_rows_create(arena, count, count);
  EACH (edge, *edges) {
    bit_set(bit_row(before, edge->to), edge->from);
    bits_unite(bit_row(before, edge->to), bit_row(before, edge->from), before.words);
  }
  return before;
}

static footprint random_access(dice *dice, int side) {
  access_kind kind = chance(dice, 40)   ? ACCESS_READ
                     : chance(dice, 70) ? ACCESS_REDUCE
                                        : ACCESS_MUST_WRITE + roll(dice, 2);
  footprint made = {kind, kind != ACCESS_REDUCE ? IR_CONST : chance(dice, 90) ? IR_ADD : IR_MAX, .box = {2}};
  for (int axis = 0, widest = chance(dice, 2) ? side / 2 : 3; axis < 2; axis++) {
    made.box.axis[axis].begin = roll(dice, side);
    made.box.axis[axis].end = made.box.axis[axis].begin + 1 + roll(dice, widest);
  }
  return made;
}

ARENA_TEST(long_windows_order_just_the_tasks_that_conflict) {
  enum { TASKS = 1200 };
  for (int side = 2; side <= 128; side *= 2) {
    dice dice = {(uint64_t)side};
    task_list list = list_of_states(arena, 1);
    footprint accesses[TASKS];
    graph conflicts = {0};
    for (int to = 0; to < TASKS; to++) {
      add_access(arena, add_bare_task(arena, &list), 0, accesses[to] = random_access(&dice, side));
      for (int from = 0; from < to; from++)
        if (footprints_conflict(&accesses[from], &accesses[to])) PUSH(arena, conflicts, (edge){from, to});
    }
    bit_rows expected = ancestors_in(arena, &conflicts, TASKS);
    graph found[] = {order_of(arena, &list), graph_of(arena, &list, true)};
    for (int k = 0; k < COUNT_OF(found); k++)
      assert_memory_equal(ancestors_in(arena, &found[k], TASKS).bits, expected.bits,
                          sizeof(uint64_t) * TASKS * expected.words);
  }
}

ARENA_TEST(sums_and_reads_in_turn_give_a_chain) {
  enum { TASKS = 4000 };
  task_list list = list_of_states(arena, 1);
  for (int k = 0; k < TASKS; k++)
    add_access(arena, add_bare_task(arena, &list), 0,
               k % 2 ? (footprint){ACCESS_READ} : (footprint){ACCESS_REDUCE, IR_ADD});
  assert_int_equal(order_of(arena, &list).count, TASKS - 1);
}

static int start(void **state) {
  (void)state;
  struct rlimit memory = {(rlim_t)CAP_MIB << 20, (rlim_t)CAP_MIB << 20}, seconds = {CAP_SECONDS, CAP_SECONDS};
  if (setrlimit(RLIMIT_CPU, &seconds) || (!SANITIZED && setrlimit(RLIMIT_AS, &memory))) return -1;
  return tw_context_create(&(tw_options){sizeof(tw_options), .threads = 1, .force_passes = true}, &context) != TW_OK;
}

static int end(void **state) {
  (void)state;
  return tw_context_destroy(context) != TW_OK;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(counts_are_limited),
      cmocka_unit_test(sizes_are_limited),
      cmocka_unit_test(instructions_and_steps_are_limited),
      cmocka_unit_test(memory_is_limited),
      cmocka_unit_test(large_modules_load),
      cmocka_unit_test(a_long_chain_of_variables_is_followed_to_a_barrier),
      cmocka_unit_test(many_loops_become_small_tasks),
      cmocka_unit_test(the_fields_of_a_sparse_tree_share_its_structure),
      cmocka_unit_test(a_long_chain_of_arguments_keeps_its_values),
      cmocka_unit_test(a_store_among_very_many_hides_no_read),
      cmocka_unit_test(long_windows_order_just_the_tasks_that_conflict),
      cmocka_unit_test(sums_and_reads_in_turn_give_a_chain),
  };
  return cmocka_run_group_tests(tests, start, end);
}
