/* What a frontend needs of the C API: waits that give up, warnings, and the caller's own memory. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"

static const char source[] =
    "field x: i32[4]\n"
    "field done: i32\n"
    "\n"
    "kernel spin_all(flag: i32[]) { parallel i in 0..4 { while atomic_or(flag[0], 0) == 0 { } } }\n"
    "kernel miss(n: i32) {\n"
    "  parallel i in x { x[i + n] = 1 }\n"
    "  done = x[n] + 1 // (n - 9)\n"
    "}\n"
    "kernel twice(a: i32[]) { parallel i in a { a[i] *= 2 } }\n"
    "kernel greet() { print(\"hello\") }\n";

static tw_field *wrap(rig rig, int32_t *data, int64_t count) {
  tw_field *field;
  tw_field_info info = {sizeof info, TW_I32, 1, 1, .array = true, .shape = {count}};
  assert_ok(tw_field_wrap(rig.context, "own", &info, data, &field));
  return field;
}

static void finish(rig rig) {
  tw_status status;
  while ((status = tw_sync(rig.context)) == TW_ERROR_TIMEOUT) continue;
  assert_ok(status);
}

static void a_wait_gives_up_on_endless_work(void **state) {
  ONLY_ON_THE_CPU(); /* whose kernels see the host change wrapped memory */
  for (int threads = 1; threads <= 3; threads++) {
    tw_options options = options_of(mode_of(state));
    options.threads = threads;
    options.patience_ms = 5;
    rig rig = rig_open(options, source);
    int32_t flag = 1, value;
    tw_arg own = tw_arg_field(wrap(rig, &flag, 1));
    launch(rig, "spin_all", ARGS(own));
    finish(rig);
    flag = 0;
    launch(rig, "spin_all", ARGS(own));
    for (int k = 0; k < 3; k++) assert_status(tw_sync(rig.context), TW_ERROR_TIMEOUT);
    assert_status(tw_field_wait(own.as.field), TW_ERROR_TIMEOUT);
    assert_ok(tw_field_get(field_named(rig, "done"), NULL, &value, sizeof value));
    __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
    finish(rig);
    rig_close(rig);
  }
}

static void a_wait_gives_up_on_a_compile_and_prints_come_later(void **state) {
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  fake_compiler_hold(&compiler);
  printed printed = {0};
  tw_options options = options_of(mode_of(state));
  options.compiler = compiler.path;
  options.patience_ms = 5;
  options.print = keep_printed;
  options.print_user = &printed;
  rig rig = rig_open(options, source);
  launch(rig, "greet", NULL, 0);
  assert_status(tw_sync(rig.context), TW_ERROR_TIMEOUT);
  assert_int_equal(printed.length, 0);
  fake_compiler_release(&compiler);
  finish(rig);
  assert_string_equal(printed.text, "hello\n");
  rig_close(rig);
  fake_compiler_close(&compiler);
}

static void note_warning(void *lines, const char *file, int line, const char *message) {
  assert_string_equal(file, "test.tw");
  assert_contains(message, "is out of range");
  ((int *)lines)[line]++;
}

static void each_line_warns_once_and_hides_no_fault(void **state) {
  int lines[12] = {0};
  tw_options options = options_of(mode_of(state));
  options.warn = note_warning;
  options.print_user = lines;
  rig rig = rig_open(options, source);
  launch(rig, "miss", ARGS(tw_arg_i32(2)));
  assert_ok(tw_sync(rig.context));
  assert_memory_equal(lines, ((int[12]){[6] = 1}), sizeof lines);
  launch(rig, "miss", ARGS(tw_arg_i32(9)));
  assert_error(tw_sync(rig.context), TW_ERROR_DIVISION, "test.tw:7");
  assert_memory_equal(lines, ((int[12]){[6] = 1, [7] = 1}), sizeof lines);
  rig_close(rig);
}

static void a_kernel_works_in_the_callers_memory(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  int32_t data[] = {1, 2, 3, 4};
  tw_field *own = wrap(rig, data, 3), *other;
  launch(rig, "twice", ARGS(tw_arg_field(own)));
  launch(rig, "twice", ARGS(tw_arg_field(own)));
  assert_ok(tw_field_wait(own));
  tw_field_destroy(own);
  assert_memory_equal(data, ((int32_t[]){4, 8, 12, 4}), sizeof data);
  tw_field_info info = {sizeof info, TW_I32};
  assert_error(tw_field_wrap(rig.context, NULL, &info, (char *)data + 1, &other), TW_ERROR_ARGUMENT, "not aligned");
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(a_wait_gives_up_on_endless_work),
      IN_COMPILED_MODES(a_wait_gives_up_on_a_compile_and_prints_come_later),
      IN_EVERY_MODE(each_line_warns_once_and_hides_no_fault),
      IN_EVERY_MODE(a_kernel_works_in_the_callers_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
