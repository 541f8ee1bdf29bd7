/* Which seeds a random test runs. */
#ifndef TESTS_SUPPORT_SEEDS_H
#define TESTS_SUPPORT_SEEDS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seed_range {
  uint64_t first, end;
  bool is_long;
} seed_range;

/* The first `usual` seeds, or the first `many` with THALWEG_TEST_LONG=1. THALWEG_TEST_SEED=7 chooses one seed instead,
 * and THALWEG_TEST_SEED=7..20 several. */
seed_range chosen_seeds(uint64_t usual, uint64_t many);

#endif
