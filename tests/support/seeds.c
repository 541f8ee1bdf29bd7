/* Which seeds a random test runs. */
#include "tests/support/seeds.h"

#include <stdlib.h>
#include <string.h>

seed_range chosen_seeds(uint64_t usual, uint64_t many) {
  const char *is_long = getenv("THALWEG_TEST_LONG"), *chosen = getenv("THALWEG_TEST_SEED");
  seed_range seeds = {.is_long = is_long && strcmp(is_long, "1") == 0};
  seeds.end = seeds.is_long ? many : usual;
  if (!chosen || !*chosen) return seeds;
  char *rest;
  seeds.first = strtoull(chosen, &rest, 10);
  seeds.end = strncmp(rest, "..", 2) == 0 ? strtoull(rest + 2, NULL, 10) : seeds.first + 1;
  return seeds;
}
