/* Runs `program main` of each file in tests/passes, pitfalls, blocks and programs in every mode, with the passes
 * forced, and checks the outcome that its comments state:
 *
 *   #: x = 1 2 7*3       a field's values afterwards, where 7*3 is 7 7 7
 *   #: prints text       a line of the output, in order
 *   #: faults text       a part of the fault's message
 *   #: tasks 1           after the passes, as are `loads` and `stores`, which count instructions
 *   #: lists 1           lists that were really rebuilt, and likewise `demoted` tasks
 *   #: explains text     a part of the explanation
 *   #: without fusion    a pass that is switched off: dead_stores, fusion, reorder, lists or demotion */
#include "tests/support/rig.h"
#include <glob.h>

typedef struct outcome {
  const char *key, *rest;
} outcome;

typedef struct example {
  const char *source;
  VECTOR(outcome) outcomes;
  unsigned disabled_passes;
} example;

static unsigned pass_named(const char *name) {
  if (strcmp(name, "dead_stores") == 0) return TW_PASS_DEAD_STORES;
  if (strcmp(name, "fusion") == 0) return TW_PASS_FUSION;
  if (strcmp(name, "lists") == 0) return TW_PASS_LISTS;
  if (strcmp(name, "demotion") == 0) return TW_PASS_DEMOTION;
  assert_string_equal(name, "reorder");
  return TW_PASS_REORDER;
}

static example read_example(arena *arena, const char *path) {
  example result = {0};
  text source = {.arena = arena};
  FILE *file = fopen(path, "r");
  if (!file) FAIL("%s cannot be read", path);
  for (char line[256]; fgets(line, sizeof line, file);) {
    text_add(&source, line);
    if (strncmp(line, "#: ", 3) != 0) continue;
    char *rest, *key = strtok_r(arena_string(arena, line + 3), " ", &rest);
    rest[strcspn(rest, "\n")] = 0;
    if (strcmp(key, "without") == 0)
      result.disabled_passes |= pass_named(rest);
    else
      PUSH(arena, result.outcomes, (outcome){key, rest});
  }
  fclose(file);
  result.source = text_string(&source);
  return result;
}

/* The sum of the numbers that follow `label` in the explanation's part about the optimised tasks. */
static long total_after_passes(const char *explanation, const char *label) {
  long total = 0;
  const char *at = strstr(explanation, "Tasks after the passes");
  assert_non_null(at);
  for (; at && (at = strstr(at, label)); at++) total += strtol(at + strlen(label), NULL, 10);
  return total;
}

/* Returns whether the outcome is one about the passes. */
static bool check_passes(const outcome *outcome, const char *explanation, const tw_stats *stats) {
  static const char *const labels[][2] = {
      {"tasks", "Tasks after the passes: "}, {"loads", "loads: "}, {"stores", "stores: "}};
  if (strcmp(outcome->key, "explains") == 0) {
    if (explanation) assert_contains(explanation, outcome->rest);
    return true;
  }
  if (strcmp(outcome->key, "lists") == 0 || strcmp(outcome->key, "demoted") == 0) {
    uint64_t count = outcome->key[0] == 'l' ? stats->listgens_run : stats->tasks_demoted;
    if (explanation) assert_int_equal(count, strtol(outcome->rest, NULL, 10));
    return true;
  }
  for (int k = 0; k < COUNT_OF(labels); k++) {
    if (strcmp(outcome->key, labels[k][0]) != 0) continue;
    long expected = strtol(outcome->rest, NULL, 10);
    if (explanation && total_after_passes(explanation, labels[k][1]) != expected)
      FAIL("there should be %ld %s in:\n%s", expected, outcome->key, explanation);
    if (explanation && k == 0) assert_int_equal(stats->tasks_run + stats->list_tasks_run, expected);
    return true;
  }
  return false;
}

static void run_example(arena *arena, const example *example, mode mode, tw_barrier_strategy strategy) {
  printed output = {0};
  tw_options options = options_of(mode);
  options.disabled_passes = example->disabled_passes;
  options.barriers = strategy;
  options.print = keep_printed;
  options.print_user = &output;
  rig rig = rig_open(options, example->source);
  char *explanation = NULL;
  if (mode == MODE_ASYNC) assert_ok(tw_module_explain(rig.module, NULL, TW_FORMAT_TEXT, &explanation));
  launch(rig, "main", NULL, 0);
  const char *fault = tw_sync(rig.context) == TW_OK ? "" : arena_string(arena, tw_last_error());
  tw_stats stats = stats_of(rig);

  text lines = {.arena = arena};
  bool should_fault = false;
  EACH (outcome, example->outcomes) {
    if (outcome->rest[0] == '=') {
      expect_values(field_named(rig, outcome->key), outcome->rest + 1);
    } else if (strcmp(outcome->key, "prints") == 0) {
      text_printf(&lines, "%s\n", outcome->rest);
    } else if (strcmp(outcome->key, "faults") == 0) {
      assert_contains(fault, outcome->rest);
      should_fault = true;
    } else if (!check_passes(outcome, explanation, &stats)) {
      FAIL("\"%s\" is no kind of outcome", outcome->key);
    }
  }
  if (!should_fault) assert_string_equal(fault, "");
  assert_string_equal(output.text, text_string(&lines));
  tw_text_free(explanation);
  rig_close(rig);
}

typedef struct trial {
  char name[128];
  const char *path;
  mode mode;
  arena arena;
} trial;

static void run_trial(void *data) {
  trial *trial = data;
  example example = read_example(&trial->arena, trial->path);
  assert_true(example.outcomes.count > 0);
  bool is_split = trial->mode != MODE_REFERENCE && strstr(trial->path, "/blocks/");
  for (tw_barrier_strategy each = is_split ? first_strategy() : TW_BARRIERS_IFHOIST; each <= TW_BARRIERS_IFHOIST;
       each++)
    run_example(&trial->arena, &example, trial->mode, each);
}

static void has_its_outcome(void **state) {
  trial *trial = *state;
  failure failure;
  trial->arena.failure = &failure;
  tw_status status = attempt(&failure, run_trial, trial);
  arena_free(&trial->arena);
  trial->arena.failure = NULL;
  assert_int_equal(status, TW_OK);
}

int main(void) {
  glob_t files;
  if (glob("tests/passes/*.tw", 0, NULL, &files) || glob("tests/pitfalls/*.tw", GLOB_APPEND, NULL, &files) ||
      glob("tests/blocks/*.tw", GLOB_APPEND, NULL, &files) || glob("tests/programs/*.tw", GLOB_APPEND, NULL, &files)) {
    fputs("run this from the repository's root\n", stderr);
    return 1;
  }
  size_t count = files.gl_pathc * MODE_COUNT, taken = 0;
  trial *trials = calloc(count, sizeof *trials);
  struct CMUnitTest *tests = calloc(count, sizeof *tests);
  for (size_t k = 0; trials && tests && k < count; k++) {
    trials[k] = (trial){.path = files.gl_pathv[k / MODE_COUNT], .mode = (mode)(k % MODE_COUNT)};
    snprintf(trials[k].name, sizeof trials[k].name, "%s (%s)", trials[k].path, mode_name(trials[k].mode));
    if (!SANITIZED || trials[k].mode != MODE_SYNC)
      tests[taken++] = (struct CMUnitTest){trials[k].name, has_its_outcome, .initial_state = &trials[k]};
  }
  int failed = trials && tests ? _cmocka_run_group_tests("outcomes", tests, taken, NULL, NULL) : 1;
  free(tests);
  free(trials);
  globfree(&files);
  return failed;
}
