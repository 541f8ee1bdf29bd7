/* The benchmark's seven block programs match plain C: in the interpreter, and compiled under each strategy. */
#include "perf/blocks/runners.h"

#undef COUNT_OF
#include "tests/support/rig.h"

static void check_program(const program *program, mode mode, tw_barrier_strategy strategy) {
  tw_options options = options_of(mode);
  options.barriers = strategy;
  int n = program->small_size;
  runner *runner = open_thalweg(program, n, rig_open(options, "").context);
  arrays data = program->start(n);
  arrays_write(runner, &data);
  program->launch_all(runner, n);
  program->compute(&data, n);
  if (!has_result(runner, program, &data))
    FAIL("%s is wrong in the mode %s, under strategy %d", program->name, mode_name(mode), strategy);
  arrays_free(&data);
  runner->close(runner);
}

static void matches_plain_c(void **state) {
  check_program(*state, MODE_REFERENCE, TW_BARRIERS_DEFAULT);
  /* Instrumented code is slow to compile, so there the programs take a strategy each. */
  tw_barrier_strategy own = TW_BARRIERS_INTERCHANGE + ((const program *)*state - programs) % 3;
  for (tw_barrier_strategy each = first_strategy(); each <= TW_BARRIERS_IFHOIST; each++)
    if (each == own || !SANITIZED) check_program(*state, each == TW_BARRIERS_IFSPLIT ? MODE_SYNC : MODE_ASYNC, each);
}

int main(void) {
  struct CMUnitTest tests[PROGRAM_COUNT];
  for (int k = 0; k < PROGRAM_COUNT; k++)
    tests[k] = (struct CMUnitTest){programs[k].name, matches_plain_c, .initial_state = (void *)&programs[k]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
