/* What a test sets up and then takes down. */
#include "tests/support/check.h"

char *replace_variable(const char *name, const char *value) {
  const char *old = getenv(name);
  char *kept = old ? strdup(old) : NULL;
  assert_int_equal(value ? setenv(name, value, true) : unsetenv(name), 0);
  return kept;
}

void restore_variable(const char *name, char *kept) {
  free(replace_variable(name, kept));
  free(kept);
}

typedef struct arena_test {
  void (*body)(arena *arena);
  arena arena;
} arena_test;

static void run_body(void *data) {
  arena_test *test = data;
  test->body(&test->arena);
}

void with_arena(void (*test)(arena *arena)) {
  failure failure;
  arena_test run = {test, {.failure = &failure}};
  tw_status status = attempt(&failure, run_body, &run);
  arena_free(&run.arena);
  if (status != TW_OK) FAIL("%s", failure.message);
}
