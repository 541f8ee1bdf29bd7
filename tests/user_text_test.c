/* Names, paths and strings are the user's, and never become code: not in C, CUDA or GLSL, a shell, DOT, JSON or SVG. */
#include "backends/common/files.h"
#include "tests/support/rig.h"

#include <unistd.h>

#define AWKWARD "*/ \"];}\\ <b>&lt; %s%n $(touch made) `touch made`;\n#error\n\x01\xff"

static const char source[] = "field gl_main: i32[4]\n"
                             "kernel void(int: i32[], größe: i32) {\n"
                             "  @ \"*/\\n#error \\\"\\\\ %s%n <b>\":1:1\n"
                             "  parallel __LINE__ in int { let REPORT = __LINE__ + größe; var asm = REPORT; "
                             "int[__LINE__] = asm; gl_main[__LINE__] = 1 }\n"
                             "  print(\"\\\");\\n#error */ %s%n\\\\\", int[3])\n"
                             "  assert int[0] == 0, \"%s%n */\"\n"
                             "}\n";

static tw_context *launch_awkwardly(tw_options options, tw_field **field) {
  rig rig = rig_open(options, "");
  assert_ok(tw_module_load(rig.context, AWKWARD, source, &rig.module));
  assert_ok(tw_field_create(rig.context, AWKWARD, TW_I32, 1, (int64_t[]){4}, field));
  launch(rig, "void", ARGS(tw_arg_field(*field), tw_arg_i32(10)));
  return rig.context;
}

static void nothing_reaches_a_compiler_or_a_shell(void **state) {
  char folder[PATH_MAX], cache[PATH_MAX], work[PATH_MAX];
  assert_true(scratch_make(folder, "/tmp") && path_join(cache, folder, "-o $(touch made); 'a\" `touch made`") &&
              path_join(work, cache, "thalweg.work"));
  char *kept = replace_variable("THALWEG_CACHE", cache);
  printed printed = {0};
  tw_options options = options_of(mode_of(state));
  options.print = keep_printed;
  options.print_user = &printed;
  tw_field *field;
  tw_context *context = launch_awkwardly(options, &field);
  restore_variable("THALWEG_CACHE", kept);
  assert_error(tw_sync(context), TW_ERROR_ASSERT,
               "*/\n#error \"\\ %s%n <b>:1:1: in kernel void: assertion failed: %s%n */");
  assert_string_equal(printed.text, "\");\n#error */ %s%n\\13\n");
  expect_values(field, "10 11 12 13");
  assert_ok(tw_context_destroy(context));
  assert_int_not_equal(access("made", F_OK), 0);
  scratch_remove(work);
  scratch_remove(cache);
  assert_int_equal(rmdir(folder), 0);
}

static void each_format_has_its_escapes(void **state) {
  (void)state;
  static const char *const escaped[] = {
      [TW_FORMAT_DOT] = "RAW */ \\\"];}\\\\ <b>&amp;lt; %s%n $(touch made) `touch made`; #error  \xef\xbf\xbd.value\"]",
      [TW_FORMAT_JSON] =
          "\"*/ \\\"];}\\\\ <b>&lt; %s%n $(touch made) `touch made`;\\u000a#error\\u000a\\u0001\xef\xbf\xbd.value\"",
      [TW_FORMAT_SVG] = "RAW */ &#34;];}\\ &#60;b&#62;&#38;lt; %s%n $(touch made) `touch "
                        "made`;&#32;#error&#32;&#32;\xef\xbf\xbd.value, "};
  rig rig = rig_open(options_of(MODE_ASYNC), "kernel step(x: i32[]) { parallel i in x { x[i] += 1 } }");
  tw_field *field;
  assert_ok(tw_field_create(rig.context, AWKWARD, TW_I32, 1, (int64_t[]){4}, &field));
  for (int k = 0; k < 2; k++) launch(rig, "step", ARGS(tw_arg_field(field)));
  for (tw_format format = TW_FORMAT_DOT; format <= TW_FORMAT_SVG; format++) {
    char *text;
    assert_ok(tw_explain(rig.context, format, &text));
    assert_contains(text, escaped[format]);
    assert_null(strstr(text, "\n#error"));
    tw_text_free(text);
  }
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_MODE(nothing_reaches_a_compiler_or_a_shell, MODE_ASYNC, ""),
                                     cmocka_unit_test(each_format_has_its_escapes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
