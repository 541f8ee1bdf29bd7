/* Which seeds a random test runs, and how much of a long list of cases. */
#ifndef TESTS_SUPPORT_SEEDS_H
#define TESTS_SUPPORT_SEEDS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seed_range {
  uint64_t first, end;
} seed_range;

/* Whether THALWEG_TEST_LONG=1. */
bool tests_long(void);

/* A long list is sampled at this stride: more widely under a sanitizer or on a device, unless THALWEG_TEST_LONG=1. */
int sampling_stride(void);

/* The first `usual` seeds over the stride, or the first `many` with THALWEG_TEST_LONG=1. THALWEG_TEST_SEED=7 chooses
 * one seed instead, and THALWEG_TEST_SEED=7..20 several. */
seed_range chosen_seeds(uint64_t usual, uint64_t many);

#endif
