/* An arena for each test. */
#include "tests/support/check.h"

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
