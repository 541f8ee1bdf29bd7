/* The check of barriers, and what splitting makes of a loop in blocks. tests/blocks has their results. */
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/offload.h"
#include "sfg/offload/prepare.h"
#include "tests/support/language_run.h"
#include "tests/support/rig.h"

/* The body is on line 6. */
static const char *module_of(arena *arena, const char *body) {
  return arena_printf(arena,
                      "field a: i32[64]; field b: i32[64]; field c: i32[64]; field d: i32[64]; field o: i32[3, 64]\n"
                      "kernel k(n: i32) {\n"
                      "parallel i in 0..n block(4) {\n"
                      "shared s: i32[4]\n"
                      "let t = thread_index()\n"
                      "%s\n"
                      "} }",
                      body);
}

static const ir_function *task_of(arena *arena, const char *body) {
  const ir_module *module = language_parse(arena, module_of(arena, body));
  const ir_function *kernel = ir_prepare(arena, module->kernels.items[0], 0);
  field_binding *bindings = NEW_ARRAY(arena, field_binding, kernel->params.count);
  for (int k = 1; k < kernel->params.count; k++)
    bindings[k] = (field_binding){language_layout(arena, module, &kernel->params.items[k]), k, k};
  const ir_function *task = offload(arena, arena, kernel, bindings).tasks.items[0].function;
  check_barriers(arena, task);
  return task;
}

/* ---- Uniformity ---- */

static tw_status load(const char *source) {
  tw_context *context;
  tw_module *module;
  assert_ok(tw_context_create(&(tw_options){sizeof(tw_options), "reference"}, &context));
  tw_status status = tw_module_load(context, "t.tw", source, &module);
  assert_ok(tw_context_destroy(context));
  return status;
}

ARENA_TEST(a_barrier_that_some_threads_may_miss_is_refused) {
  static const char *const bodies[] = {
      "if t < 2 {\nbarrier }",
      "if t < 2 { a[t] = 1 } else {\nbarrier }",
      "if a[i] > 0 {\nbarrier }",
      "if i // 2 > 0 {\nbarrier }",
      "if (i + 1) // 4 > 0 {\nbarrier }",
      "if i < n {\nbarrier }",
      "if random(f32) < 0.5 {\nbarrier }",
      "if atomic_add(a[0], 1) > 0 {\nbarrier }",
      "if t > 2 { continue }\nbarrier",
      "var x = 0; if t > 2 { x = 1 }; if x {\nbarrier }",
      "var x = 0; for k in 0..t { x += 1 }; if x {\nbarrier }",
      "var x = 0; while x < 9 { x += 1; if a[i] > x { break } }; if x > 3 {\nbarrier }",
      "var x = 0; var y = 0; for k in 0..n { if y {\nbarrier }; y = x; x = t }",
      "var w: i32x4; w[t] = 1; if w[n] {\nbarrier }",
      "for k in 0..n {\nbarrier; if t == k { break } }",
      "for k in 0..n { if t == k { continue }\nbarrier }",
      "var x = t; while x < 9 {\nbarrier; x += 1 }",
      "block outer { block inner { if t > 1 { leave inner }; if n > 0 { leave outer } }\nbarrier }",
  };
  for (int k = 0; k < COUNT_OF(bodies); k++) {
    assert_error(load(module_of(arena, bodies[k])), TW_ERROR_SOURCE,
                 "t.tw:7:1: only some threads of a block may reach this barrier");
    assert_contains(tw_last_error(), " may differ between them");
  }
  assert_error(load(module_of(arena, "for k in 0..t {\nbarrier }")), TW_ERROR_SOURCE,
               "since the loop's range on line 6 may differ");
}

ARENA_TEST(what_a_block_has_in_common_may_decide_a_barrier) {
  static const char *const bodies[] = {
      "if n > 0 { barrier }",
      "if i // 4 > 0 { barrier }",
      "if i >> 3 > 0 { barrier }",
      "if i // 2 // 2 > 0 { barrier }",
      "if i - t > 0 and i - i % 4 < 9 { barrier }",
      "if a[b[i // 4]] > 0 { barrier }",
      "for k in a[block_index()]..a[block_index() + 1] { barrier; if s[k] > 0 { break } }",
      "var x = i; x //= 4; while x > 0 { barrier; x -= 1 }",
      "var x = 0; for k in 0..n { x += a[k]; b[i] += x }; if x { barrier }",
      "var w: i32x4; w[n] = 1; if w[i // 4] { barrier }",
      "barrier; if t > 1 { continue }; a[i] = 1",
      "for k in 0..n { barrier; if t == k { continue }; a[i] += 1 }",
      "for k in 0..t { a[i] += k }; barrier",
  };
  for (int k = 0; k < COUNT_OF(bodies); k++) assert_ok(load(module_of(arena, bodies[k])));
  assert_ok(load("kernel k(n: i32) { parallel i in 0..n block(48) { if i // 48 > 0 { barrier } } }"));
  assert_ok(load("kernel k(m: i32, n: i32) { parallel i in m..n block(64) { if (i - m) // 64 > 0 { barrier } } }"));
  assert_ok(load("kernel k(n: i64) { parallel i, j in 0..n, 0..n block(3, 5) { if i // 3 < j // 5 { barrier } } }"));
  assert_status(load("kernel k(m: i32, n: i32) { parallel i in m..n block(64) { if i // 64 > 0 { barrier } } }"),
                TW_ERROR_SOURCE);
}

static void a_field_with_an_offset_moves_the_blocks(void **state) {
  rig rig = rig_open(options_of(mode_of(state)),
                     "field x: i32[8] offset(2)\n"
                     "kernel k(x: i32[]) { parallel i in x block(4) { if i // 4 {\nbarrier } } }");
  assert_error(tw_launch_async(kernel_named(rig, "k"), ARGS(arg_named(rig, "x")), NULL), TW_ERROR_SOURCE,
               "test.tw:3:1: only some threads");
  rig_close(rig);
}

/* ---- Mistakes and limits ---- */

ARENA_TEST(mistakes_are_refused) {
  static const char *const mistakes[][2] = {
      {"parallel i in 0..9 block(1025) {}", "these blocks have 1025 threads, but a block has at most 1024"},
      {"parallel i, j in 0..9, 0..9 block(65537, 65537) {}", "these blocks have 4295098369 threads"},
      {"parallel i in 0..9 block(0) {}", "a block's size must be at least 1"},
      {"parallel i in 0..9 block(n) {}", "a block's size must be a constant"},
      {"parallel i in 0..9 block(2, 2) {}", "this loop has 1 index but its blocks have 2 sizes"},
      {"parallel i in 0..9 block 4 {}", "expected a block's threads, as in `block(256)`"},
      {"for i in 0..9 block(4) {}", "only a `parallel` loop runs in blocks"},
      {"if n { parallel i in 0..9 block(4) {} }", "a loop in blocks must be one of the kernel's tasks"},
      {"parallel i in 0..9 block(4) { parallel j in 0..9 block(4) {} }",
       "a loop in blocks must be one of the kernel's tasks"},
      {"parallel i in 0..9 { barrier }", "`barrier` needs a loop in blocks around it"},
      {"shared s: f32[4]", "`shared` needs a loop in blocks around it"},
      {"let t = thread_index()", "thread_index needs a loop in blocks around it"},
      {"parallel i, j in 0..9, 0..9 block(2, 2) { let t = thread_index() }", "so thread_index needs an axis"},
      {"parallel i in 0..9 block(4) { let t = block_index(1) }", "this loop has 1 axis, counted from 0"},
      {"parallel i in 0..9 block(4) { shared s: f32[8192]; shared r: f64x2[32, 33] }",
       "with r, a block's shared arrays take 49664 bytes, but there are only 48 KiB"},
      {"parallel i in 0..9 block(4) { shared s: f32[1 << 40, 1 << 40] }", "but there are only 48 KiB"},
      {"parallel i in 0..9 block(4) { shared s: f32[] }", "a shared array needs its sizes"},
      {"parallel i in 0..9 block(4) { shared s: f32[n] }", "a shared array's size must be a constant"},
      {"parallel i in 0..9 block(4) { shared s: bool[4] }", "s is shared, so it holds numbers"},
      {"parallel i in 0..9 block(4) { shared s: f32 = 1 }", "what is shared starts as zeros"},
      {"parallel i in 0..9 block(4) { shared s: f32[2, 2]; s[i] = 1 }", "s has 2 axes but is indexed with 1"},
      {"parallel i in 0..9 block(4) { shared s: f32[2]; for k in s {} }", "but s is a shared array"},
  };
  for (int k = 0; k < COUNT_OF(mistakes); k++) {
    assert_error(load(arena_printf(arena, "kernel k(n: i32) {\n%s\n}", mistakes[k][0])), TW_ERROR_SOURCE,
                 mistakes[k][1]);
    assert_contains(tw_last_error(), "t.tw:2:");
  }
  assert_ok(load("func unused() -> i32 { shared s: i32[4]; barrier; return s[thread_index()] }\n"
                 "kernel k() { var shared = 1; var barrier = 2; barrier = shared; shared += barrier }"));
}

static void a_block_keeps_only_so_much(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_SYNC), "field x: i32[1024]\n"
                                            "kernel k() { parallel i in x block(1024) {\n"
                                            "var w: i32x512; w[x[i]] = 1; barrier; x[i ^ 1] = w[i // 2] } }");
  assert_error(tw_launch_async(kernel_named(rig, "k"), NULL, 0, NULL), TW_ERROR_SOURCE,
               "keeps 2048 KiB across its barriers");
  rig_close(rig);
}

static void the_strategy_is_checked(void **state) {
  (void)state;
  tw_context *context;
  tw_options options = {sizeof options, .barriers = (tw_barrier_strategy)4};
  assert_error(tw_context_create(&options, &context), TW_ERROR_ARGUMENT, "options.barriers is 4");
  char *kept = replace_variable("THALWEG_BARRIERS", "hoist");
  assert_error(tw_context_create(NULL, &context), TW_ERROR_ARGUMENT, "must be interchange, ifsplit or ifhoist");
  setenv("THALWEG_BARRIERS", "ifsplit", true);
  assert_ok(tw_context_create(&options, &context));
  restore_variable("THALWEG_BARRIERS", kept);
  assert_ok(tw_context_options(context, &options));
  assert_int_equal(options.barriers, TW_BARRIERS_IFSPLIT);
  assert_ok(tw_context_destroy(context));
}

static void the_interpreter_tells_of_a_race_on_a_barrier(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_REFERENCE),
                     "field flag: i32\n"
                     "kernel k() { parallel i in 0..4 block(4) { if flag == 0 { flag = 1\nbarrier } } }");
  launch(rig, "k", NULL, 0);
  assert_error(tw_sync(rig.context), TW_ERROR_ASSERT, "test.tw:3:1: in kernel k: assertion failed: only some threads");
  rig_close(rig);
}

/* ---- Splitting ---- */

static int barriers_left(arena *arena, const char *body) {
  ir_function *task = expose_counters(arena, task_of(arena, body), &(int){0});
  remove_idle_barriers(arena, task);
  return language_count(arena, task, IR_BARRIER);
}

ARENA_TEST(barriers_that_order_nothing_go) {
  assert_int_equal(barriers_left(arena, "s[t] = t; barrier; barrier; a[i] = s[3 - t]"), 1);
  assert_int_equal(barriers_left(arena, "barrier; s[t] = b[i ^ 1]; barrier; a[i] = s[t] + b[i ^ 2]; barrier"), 0);
  assert_int_equal(barriers_left(arena, "let x = s[(t + 1) % 4]; barrier; s[t] = x; a[i] = s[t ^ n]"), 1);
  assert_int_equal(barriers_left(arena, "a[i // 4] = 1; barrier; a[i // 4] = 2"), 1);
  /* Round the back edge, and on a cell that is the thread's own in each trip but not across them. */
  assert_int_equal(barriers_left(arena, "for k in 0..n { s[t] = k; barrier; a[i] += s[3 - t]; barrier }"), 2);
  assert_int_equal(barriers_left(arena, "for k in 0..n { a[t + k] = i; barrier }"), 1);
  assert_int_equal(barriers_left(arena, "for k in 0..n { a[i] += k; barrier }"), 0);
}

ARENA_TEST(a_flat_block_that_the_code_divides_runs_in_rows) {
  const ir_module *module = language_parse(arena, "kernel k(x: i32[,], n: i32) { parallel i in 0..n block(256) {\n"
                                                  "let t = i % 256; x[t // 16, t % 16] = t % 2 } }");
  int row;
  expose_counters(arena, module->kernels.items[0], &row);
  assert_int_equal(row, 16);
}

static int values_saved(arena *arena, const char *uses) {
  const char *body = arena_printf(arena, "let x = a[i ^ 1]; let y = a[i ^ 2]; %s; a[i] = 0", uses);
  int count = 0;
  const ir_function *split = split_blocks(arena, task_of(arena, body), TW_BARRIERS_INTERCHANGE);
  EACH (param, split->params) count += strcmp(param->name, "saved") == 0;
  return count;
}

ARENA_TEST(a_minimum_cut_is_saved) {
  assert_int_equal(values_saved(arena, "barrier; b[i] = x"), 1);
  assert_int_equal(values_saved(arena, "barrier; o[0, i] = x * x; o[1, i] = y * y; o[2, i] = x - y"), 2);
  assert_int_equal(
      values_saved(arena, "let p = x * x; let q = y * y; let r = x - y; barrier; b[i] = p; c[i] = q; d[i] = r"), 2);
  assert_int_equal(values_saved(arena, "barrier; b[i] = x + y"), 1);
  assert_int_equal(values_saved(arena, "let p = x + y; barrier; b[i] = p * p; c[i] = p + t"), 1);
  assert_int_equal(values_saved(arena, "b[i] = x + y; let p = 3 * i + c[i // 4]; barrier; d[i] = p"), 0);
}

/* The thread loops, the IFs, and the stores to the fields a to d, as capitals. */
static void sketch(text *out, const ir_function *task, const ir_block *block) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    const char *name = inst->op == IR_STORE ? task->params.items[inst->param].name : "";
    if (strlen(name) == 1 && *name <= 'd') text_printf(out, "%c", *name - 'a' + 'A');
    text inner = {.arena = out->arena}, other = {.arena = out->arena};
    sketch(&inner, task, &inst->body);
    sketch(&other, task, &inst->other);
    if (inner.length) text_printf(out, "%s{%s}", inst->op == IR_PARALLEL ? "par" : ir_ops[inst->op].name, inner.data);
    if (other.length) text_printf(out, "else{%s}", other.data);
  }
}

static const char *sketch_of(arena *arena, const char *condition, tw_barrier_strategy strategy) {
  const char *body = arena_printf(arena, "a[i] = 1; if %s { b[i] = 2; barrier; c[i] = b[i ^ 1] }; d[i] = 4", condition);
  const ir_function *split = split_blocks(arena, task_of(arena, body), strategy);
  text out = {.arena = arena};
  sketch(&out, split, &ir_task_loop(split)->body);
  return out.data;
}

ARENA_TEST(each_strategy_has_its_shape) {
  assert_string_equal(sketch_of(arena, "o[0, i // 4]", TW_BARRIERS_INTERCHANGE), "par{A}if{par{B}par{C}}par{D}");
  assert_string_equal(sketch_of(arena, "o[0, i // 4]", TW_BARRIERS_IFSPLIT), "par{Aif{B}}par{if{C}D}");
  assert_string_equal(sketch_of(arena, "o[0, i // 4]", TW_BARRIERS_IFHOIST), "if{par{AB}par{CD}}else{par{AD}}");
  /* A may change this condition, so it is not known before A. */
  assert_string_equal(sketch_of(arena, "a[n]", TW_BARRIERS_IFHOIST), "par{A}if{par{B}par{C}}par{D}");
}

static const char *ifs_in_a_row(arena *arena, int count) {
  text body = {.arena = arena};
  for (int k = 0; k < count; k++)
    text_printf(
        &body,
        "a[i] += %d; if (n * 40503 + i // 4) >> %d & 1 { s[t] = a[i]; barrier; a[i] = 3 * s[(t + 1) %% 4]; barrier };",
        k, k % 20);
  return body.data;
}

ARENA_TEST(hoisting_stays_within_its_budget) {
  for (int count = 20; count <= 200; count *= 10) {
    const ir_function *task = task_of(arena, ifs_in_a_row(arena, count));
    int plain = split_blocks(arena, task, TW_BARRIERS_INTERCHANGE)->id_count;
    assert_in_range(split_blocks(arena, task, TW_BARRIERS_IFHOIST)->id_count, plain + 1, 4 * plain);
  }
}

ARENA_TEST(twenty_ifs_give_the_interpreters_result) {
  if (SANITIZED) skip(); /* the code is large, and slow to instrument */
  int32_t values[2][64];
  for (int side = 0; side < 2; side++) {
    tw_options options = options_of(side ? MODE_SYNC : MODE_REFERENCE);
    options.barriers = TW_BARRIERS_IFHOIST;
    rig rig = rig_open(options, module_of(arena, ifs_in_a_row(arena, 20)));
    for (int n = 1; n <= 64; n += 7) launch(rig, "k", ARGS(tw_arg_i32(n)));
    assert_ok(tw_field_read(field_named(rig, "a"), values[side], sizeof values[side]));
    rig_close(rig);
  }
  assert_int_not_equal(values[0][0], values[0][56]);
  assert_memory_equal(values[0], values[1], sizeof values[0]);
}

ARENA_TEST(a_loop_in_blocks_prints_and_parses_back) {
  const ir_module *module =
      language_parse(arena, "kernel k(x: i32[,]) { parallel i, j in x block(2, 3) {\n"
                            "shared s: i32x2[2, 3]; s[thread_index(0), j % 3] = [x[i, j], block_index(1)]\n"
                            "barrier; if j > 1 { continue }; write(s[1 - i % 2, j], \" \") } }");
  assert_string_equal(language_run(arena, module, module->kernels.items[0]),
                      "[4, 0] [5, 0] [0, 0] [1, 0] [12, 0] [13, 0] [8, 0] [9, 0] ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_barrier_that_some_threads_may_miss_is_refused),
      cmocka_unit_test(what_a_block_has_in_common_may_decide_a_barrier),
      IN_EVERY_MODE(a_field_with_an_offset_moves_the_blocks),
      cmocka_unit_test(mistakes_are_refused),
      cmocka_unit_test(a_block_keeps_only_so_much),
      cmocka_unit_test(the_strategy_is_checked),
      cmocka_unit_test(the_interpreter_tells_of_a_race_on_a_barrier),
      cmocka_unit_test(barriers_that_order_nothing_go),
      cmocka_unit_test(a_flat_block_that_the_code_divides_runs_in_rows),
      cmocka_unit_test(a_minimum_cut_is_saved),
      cmocka_unit_test(each_strategy_has_its_shape),
      cmocka_unit_test(hoisting_stays_within_its_budget),
      cmocka_unit_test(twenty_ifs_give_the_interpreters_result),
      cmocka_unit_test(a_loop_in_blocks_prints_and_parses_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
