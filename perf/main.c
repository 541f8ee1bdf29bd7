/* The benchmarks' command line: chooses the cases and the settings, runs them, and reports. */
#include "perf/cases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, DEFAULT_ROUNDS = 12, SMALL_ROUNDS = 2 };

/* A case is a workload, or else has a way of its own to be measured. */
static const struct benchmark {
  const char *name, *summary;
  const workload *workload;
  void (*measure)(const settings *settings, result *result);
} benchmarks[] = {
    {"add", "y = x + 1; z = y + 4, on 16M floats", &add_workload, NULL},
    {"increments", "ten increments of 16M floats", &increments_workload, NULL},
    {"fills", "ten fills of 16M floats", &fills_workload, NULL},
    {"stores", "a thousand stores to one scalar", &stores_workload, NULL},
    {"chain", "six element-wise launches over four arrays of 16M floats", &chain_workload, NULL},
    {"heat", "32 five-point sweeps of 4096 x 4096", &heat_workload, NULL},
    {"cg", "ten conjugate-gradient iterations on 4096 x 4096", &cg_workload, NULL},
    {"launch", "500,000 launches of a kernel over 16 floats", NULL, measure_launch},
    {"scaling", "ten times as many, against time and peak memory", NULL, measure_scaling},
    {"kernel-growth", "loading and running kernels of 2,000 lines, against 200", NULL, measure_kernel_growth},
    {"window-growth", "planning and running new windows of 4,000 launches, against 400", NULL, measure_window_growth},
    {"shuffle-cold", "2,000 launches of ten kernels in a random order, from an empty cache", NULL,
     measure_shuffle_cold},
    {"shuffle-warm", "the same from a full cache", NULL, measure_shuffle_warm},
    {"csr", "a mapped CSR matrix of 2M rows, times a vector", NULL, measure_csr},
    {"maps", "mapping and unmapping a list of 100,000 blocks, against 10,000", NULL, measure_maps},
    {"host-tasks", "200,000 empty host tasks, each of which depends on the last", NULL, measure_host_tasks},
};

typedef struct request {
  settings settings;
  const char *json;
  bool chosen[COUNT_OF(benchmarks)], any_chosen;
} request;

static void print_usage(FILE *file) {
  fprintf(file,
          "usage: perf [--small] [--rounds N] [--json FILE] [CASE...]\n\n"
          "  --small       tiny sizes, which check the results and say nothing about speed\n"
          "  --rounds N    how often each side is timed: %d by default, and at most %d\n"
          "  --json FILE   also write the results, with every round's time, to FILE\n\n"
          "THALWEG_THREADS sets the threads of every side. A wrong result gives the exit status 1;\n"
          "a missed target does not. The cases, all of which run by default:\n\n",
          DEFAULT_ROUNDS, MOST_ROUNDS);
  for (int index = 0; index < COUNT_OF(benchmarks); index++)
    fprintf(file, "  %-13s %s\n", benchmarks[index].name, benchmarks[index].summary);
}

_Noreturn static void refuse(const char *word, const char *why) {
  fprintf(stderr, "perf: %s %s\n\n", word, why);
  print_usage(stderr);
  exit(EXIT_USAGE);
}

static int parse_rounds(const char *word) {
  char *end;
  long rounds = strtol(word, &end, 10);
  if (*end || rounds < 1 || rounds > MOST_ROUNDS) refuse(word, "is not a possible number of rounds");
  return (int)rounds;
}

static void choose(request *request, const char *name) {
  for (int index = 0; index < COUNT_OF(benchmarks); index++)
    if (strcmp(name, benchmarks[index].name) == 0) {
      request->chosen[index] = request->any_chosen = true;
      return;
    }
  refuse(name, name[0] == '-' ? "is not an option" : "is not a case");
}

static request parse(char **words) {
  request parsed = {0};
  for (; *words; words++) {
    bool json = strcmp(*words, "--json") == 0, rounds = strcmp(*words, "--rounds") == 0;
    if ((json || rounds) && !words[1]) refuse(*words, "needs a value");
    if (json) {
      parsed.json = *++words;
    } else if (rounds) {
      parsed.settings.rounds = parse_rounds(*++words);
    } else if (strcmp(*words, "--small") == 0) {
      parsed.settings.small = true;
    } else if (strcmp(*words, "--help") == 0) {
      print_usage(stdout);
      exit(EXIT_SUCCESS);
    } else {
      choose(&parsed, *words);
    }
  }
  if (!parsed.settings.rounds) parsed.settings.rounds = parsed.settings.small ? SMALL_ROUNDS : DEFAULT_ROUNDS;
  return parsed;
}

/* These two variables would override the options that set the sides apart. Returns a copy of the cache's. */
static char *clear_overrides(void) {
  const char *setting = getenv("THALWEG_CACHE");
  char *cache = setting && *setting ? strdup(setting) : NULL;
  unsetenv("THALWEG_CACHE");
  unsetenv("THALWEG_ASYNC");
  return cache;
}

static int run_cases(const request *request, result *results) {
  int count = 0, total = 0;
  for (int index = 0; index < COUNT_OF(benchmarks); index++) total += !request->any_chosen || request->chosen[index];
  for (int index = 0; index < COUNT_OF(benchmarks); index++) {
    if (request->any_chosen && !request->chosen[index]) continue;
    const struct benchmark *benchmark = &benchmarks[index];
    result *result = &results[count++];
    result->name = benchmark->name;
    show_progress(count, total, benchmark->name);
    if (benchmark->workload)
      workload_run(benchmark->workload, &request->settings, result);
    else
      benchmark->measure(&request->settings, result);
    end_progress();
    report_row(result);
  }
  return count;
}

int main(int word_count, char **words) {
  request request = parse(words + (word_count > 0));
  settings *settings = &request.settings;
  char *machine = describe_machine(), *cache = clear_overrides();
  settings->cache = cache;
  settings->threads = choose_threads(machine);
  openmp_start(settings->threads);
  /* Opened first, so that a bad path does not cost a whole run. */
  FILE *json = request.json ? fopen(request.json, "we") : NULL;
  if (request.json && !json) stop("%s: %s", request.json, strerror(errno));

  printf("%s\n", machine);
  report_heading(settings);
  result *results = allocate(COUNT_OF(benchmarks), sizeof *results);
  int count = run_cases(&request, results), wrong = 0;
  report_targets(settings, results, count);
  if (json) {
    report_json(json, settings, machine, results, count);
    if (fclose(json) != 0) stop("%s: %s", request.json, strerror(errno));
  }
  for (int index = 0; index < count; index++) wrong += results[index].wrong;
  free(results);
  free(cache);
  tw_text_free(machine);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
