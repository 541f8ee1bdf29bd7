/* Which seeds a random test runs, and how much of a long list of cases. */
#include "tests/support/seeds.h"

#include "tests/support/rig.h"

#include <stdlib.h>
#include <string.h>

bool tests_long(void) {
  const char *value = getenv("THALWEG_TEST_LONG");
  return value && strcmp(value, "1") == 0;
}

int sampling_stride(void) { return tests_long() ? 1 : SANITIZED ? 5 : tests_device() ? 3 : 1; }

seed_range chosen_seeds(uint64_t usual, uint64_t many) {
  const char *chosen = getenv("THALWEG_TEST_SEED");
  seed_range seeds = {.end = tests_long() ? many : usual / (uint64_t)sampling_stride()};
  if (!chosen || !*chosen) return seeds;
  char *rest;
  seeds.first = strtoull(chosen, &rest, 10);
  seeds.end = strncmp(rest, "..", 2) == 0 ? strtoull(rest + 2, NULL, 10) : seeds.first + 1;
  return seeds;
}
