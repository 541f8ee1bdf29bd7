/* Explanations as JSON. */
#include "tests/support/rig.h"

static const char source[] = "field v: f32x2[8]\n"
                             "field w: f32x2[8]\n"
                             "field x: f32[8]\n"
                             "kernel fill(a: f32x2[]) { parallel i in a { a[i] = 1 } }\n"
                             "kernel norm(b: f32[], a: f32x2[]) { parallel i in b { b[i] = dot(a[i], a[i]) } }\n"
                             "kernel flip(b: f32x2[], a: f32x2[]) { parallel i in b { b[i] = a[7 - i] } }\n"
                             "kernel clear(a: f32[]) { parallel i in a { a[i] = 0 } }\n"
                             "kernel say() { print(1) }\n"
                             "program main() { clear(x); fill(v); norm(x, v); flip(w, v) }\n"
                             "program again() { flip(w, v); fill(v); say(); say() }\n";

/* The caller frees the text. Its double quotes are made single, which keeps what is expected readable. */
static char *explained(rig rig, const char *program) {
  char *json;
  assert_ok(program ? tw_module_explain(rig.module, program, TW_FORMAT_JSON, &json)
                    : tw_explain(rig.context, TW_FORMAT_JSON, &json));
  for (char *quote = json; (quote = strchr(quote, '"'));) *quote = '\'';
  return json;
}

static void a_window_is_described_before_and_after_the_passes(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  char *json = explained(rig, "main");
  assert_string_equal(
      json, "{\n"
            "  'tasks': [\n"
            "    {'kernel': 'clear', 'inputs': [], 'outputs': ['x.value']},\n"
            "    {'kernel': 'fill', 'inputs': [], 'outputs': ['v.value']},\n"
            "    {'kernel': 'norm', 'inputs': ['v.value'], 'outputs': ['x.value']},\n"
            "    {'kernel': 'flip', 'inputs': ['v.value'], 'outputs': ['w.value']}],\n"
            "  'edges': [\n"
            "    {'from': 0, 'to': 2, 'kind': 'WAW', 'state': 'x.value'},\n"
            "    {'from': 1, 'to': 2, 'kind': 'RAW', 'state': 'v.value'},\n"
            "    {'from': 1, 'to': 3, 'kind': 'RAW', 'state': 'v.value'}],\n"
            "  'plan': {\n"
            "    'tasks': [\n"
            "      {'kernel': 'fill+norm', 'sources': [1, 2], 'inputs': [], 'outputs': ['v.value', 'x.value'], "
            "'waits_for': []},\n"
            "      {'kernel': 'flip', 'sources': [3], 'inputs': ['v.value'], 'outputs': ['w.value'], "
            "'waits_for': [0]}],\n"
            "    'notes': [\n"
            "      'task 0 is removed: nothing reads what it writes',\n"
            "      'tasks 2 and 3 are not fused: a dependence may cross iterations, on v[0].value']\n"
            "  }\n"
            "}\n");
  tw_text_free(json);
  json = explained(rig, "again");
  assert_contains(json, "'edges': [\n    {'from': 0, 'to': 1, 'kind': 'WAR', 'state': 'v.value'},\n"
                        "    {'from': 2, 'to': 3, 'kind': 'WAW', 'state': 'print'}],");
  tw_text_free(json);
  rig_close(rig);
}

static void an_empty_window_gives_empty_lists(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  char *json = explained(rig, NULL);
  assert_string_equal(json,
                      "{\n  'tasks': [],\n  'edges': [],\n  'plan': {\n    'tasks': [],\n    'notes': []\n  }\n}\n");
  tw_text_free(json);
  assert_error(tw_explain(rig.context, (tw_format)99, &json), TW_ERROR_ARGUMENT, "TW_FORMAT_JSON");
  rig_close(rig);
}

static void names_are_escaped(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  tw_field *field;
  assert_ok(tw_field_create(rig.context, "a\"\\\n\xc3\xa9\xff", TW_F32, 1, (int64_t[]){8}, &field));
  launch(rig, "clear", ARGS(tw_arg_field(field)));
  char *json = explained(rig, NULL);
  assert_contains(json, "'outputs': ['a\\'\\\\\\u000a\xc3\xa9\xef\xbf\xbd.value']");
  tw_text_free(json);
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_MODE(a_window_is_described_before_and_after_the_passes, MODE_ASYNC, ""),
      IN_COMPILED_MODES(an_empty_window_gives_empty_lists),
      IN_MODE(names_are_escaped, MODE_ASYNC, ""),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
