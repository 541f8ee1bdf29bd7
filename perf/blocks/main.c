/* Times the seven programs under each strategy for barriers and on PoCL, side by side, and checks every result. */
#include "perf/blocks/runners.h"
#include "perf/measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The sides before PoCL are tw_barrier_strategy's. */
enum { POCL = TW_BARRIERS_IFHOIST + 1, SIDES, ROUNDS = 3 * SIDES, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char *const side_names[SIDES] = {"default", "interchange", "ifsplit", "ifhoist", "PoCL"};

static double time_once(runner *runner, const program *program, const arrays *start, int n) {
  arrays_write(runner, start);
  settle();
  double began = seconds_now();
  program->launch_all(runner, n);
  runner->wait(runner);
  return seconds_now() - began;
}

static runner *open_side(const program *program, int n, int side, int threads) {
  if (side == POCL) return open_pocl(program, n, threads);
  tw_context *context;
  check(tw_context_create(&(tw_options){sizeof(tw_options), .threads = threads, .barriers = (tw_barrier_strategy)side},
                          &context));
  return open_thalweg(program, n, context);
}

/* Prints the program's row, and adds the logarithm of PoCL's time over each side's to `gains`. */
static void measure(const program *program, bool is_small, int threads, double *gains) {
  int n = is_small ? program->small_size : program->size;
  arrays start = program->start(n), expected = program->start(n);
  program->compute(&expected, n);
  runner *runners[SIDES];
  series *seconds = allocate(SIDES, sizeof *seconds);
  for (int side = 0; side < SIDES; side++) {
    if (!(runners[side] = open_side(program, n, side, threads))) {
      fputs("PoCL is not installed; Debian's package is pocl-opencl-icd\n", stderr);
      exit(EXIT_SKIPPED);
    }
    for (int warming = 0; warming < 2; warming++) time_once(runners[side], program, &start, n);
  }
  for (int round = 0; round < (is_small ? 1 : ROUNDS); round++)
    for (int turn = 0, side = round % SIDES; turn < SIDES; turn++, side = (side + 1 + round / SIDES) % SIDES)
      series_add(&seconds[side], time_once(runners[side], program, &start, n));
  end_progress();
  printf("%-12s %8d", program->name, n);
  for (int side = 0; side < SIDES; side++) {
    if (!has_result(runners[side], program, &expected))
      stop("%s is wrong on the side %s", program->name, side_names[side]);
    runners[side]->close(runners[side]);
    printf(" %12.2f", 1e3 * spread_of(&seconds[side]).median);
    gains[side] += log(spread_of_ratios(&seconds[POCL], &seconds[side]).median);
  }
  spread gain = spread_of_ratios(&seconds[POCL], &seconds[TW_BARRIERS_DEFAULT]);
  printf(" %8.2f (%.2f to %.2f)\n", gain.median, gain.low, gain.high);
  fflush(stdout);
  free(seconds);
  arrays_free(&start);
  arrays_free(&expected);
}

int main(int word_count, char **words) {
  bool is_small = false, is_chosen[PROGRAM_COUNT] = {0};
  for (int k = 1; k < word_count; k++) {
    bool is_known = strcmp(words[k], "--small") == 0;
    is_small |= is_known;
    for (int number = 0; number < PROGRAM_COUNT; number++)
      if (strcmp(words[k], programs[number].name) == 0) is_known = is_chosen[number] = true;
    if (is_known) continue;
    fputs("usage: blocks [--small] [PROGRAM...]\nThe programs are:", stderr);
    for (int number = 0; number < PROGRAM_COUNT; number++) fprintf(stderr, " %s", programs[number].name);
    fputs("\n", stderr);
    return EXIT_USAGE;
  }
  unsetenv("THALWEG_BARRIERS");
  char *machine = describe_machine();
  int threads = choose_threads(machine), count = 0, chosen = 0;
  for (int number = 0; number < PROGRAM_COUNT; number++) chosen += is_chosen[number];
  printf("%s\nMilliseconds on %d threads: the median of %d rounds. The ratio has its quartiles.\n\n%-12s %8s", machine,
         threads, is_small ? 1 : ROUNDS, "program", "N");
  tw_text_free(machine);
  for (int side = 0; side < SIDES; side++) printf(" %12s", side_names[side]);
  printf("   PoCL / default\n");
  double gains[SIDES] = {0};
  for (int number = 0; number < PROGRAM_COUNT; number++) {
    if (chosen && !is_chosen[number]) continue;
    show_progress(++count, chosen ? chosen : PROGRAM_COUNT, programs[number].name);
    measure(&programs[number], is_small, threads, gains);
  }
  printf("%-21s", "PoCL / this, geomean");
  for (int side = 0; side < SIDES; side++) printf(" %12.2f", exp(gains[side] / count));
  if (!is_small) printf("   the aim of 1 is %s", gains[TW_BARRIERS_DEFAULT] >= 0 ? "met" : "MISSED");
  printf("\n");
  return EXIT_SUCCESS;
}
