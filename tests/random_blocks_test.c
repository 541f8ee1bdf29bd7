/* Random kernels in blocks agree with the interpreter, under each strategy. */
#include "sfg/base/hash.h"
#include "tests/support/compare.h"
#include "tests/support/random_blocks.h"
#include "tests/support/seeds.h"

static uint64_t seed;

static ir_word fill(const char *field, ir_type type, int64_t at) {
  return ir_wrap(type, hash_step(hash_step(seed, (uint64_t)*field), (uint64_t)at) >> 20);
}

ARENA_TEST(agrees_with_the_interpreter) {
  seed_range seeds = chosen_seeds(12, 1500);
  for (seed = seeds.first; seed < seeds.end; seed++) {
    const char *source = random_block_module(arena, seed);
    if (seeds.end == seeds.first + 1) puts(source);
    for (tw_barrier_strategy each = first_strategy(); each <= TW_BARRIERS_IFHOIST; each++) {
      print_message("seed %llu, strategy %d\n", (unsigned long long)seed, each);
      tw_options options = options_of(MODE_SYNC);
      options.barriers = each;
      rig rig = rig_open(options, source);
      compare_with_reference(arena, rig, source, fill);
      rig_close(rig);
    }
    arena_reset(arena);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_interpreter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
