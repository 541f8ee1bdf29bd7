/* Where the host's blocks of memory lie. */
#include "backends/common/host.h"
#include "tests/support/check.h"

enum { LINE = 64, PAGE = 4096, BLOCKS = 5 };

static void blocks_of_every_size_are_zeroed_and_aligned(void **state) {
  (void)state;
  static const int64_t sizes[] = {0, 1, 2 * PAGE - 1, 2 * PAGE, 2 * PAGE + 1, (2 << 20) - 1, 2 << 20};
  host_memory memory = {INT64_MAX};
  char message[MESSAGE_SIZE];
  for (int k = 0; k < 3 * COUNT_OF(sizes); k++) {
    int64_t bytes = sizes[k / 3];
    char *base = host_allocate(&memory, bytes, message);
    assert_true(base && (uintptr_t)base % LINE == 0);
    for (int64_t at = 0; at < bytes; at++)
      if (base[at]++) FAIL("byte %lld of %lld is not zero", (long long)at, (long long)bytes);
    host_deallocate(&memory, base, bytes);
  }
  assert_int_equal(memory.used, 0);
}

static void equal_blocks_start_far_apart_in_their_pages(void **state) {
  (void)state;
  enum { BYTES = 4 * PAGE };
  host_memory memory = {INT64_MAX};
  char message[MESSAGE_SIZE], *bases[BLOCKS];
  for (int k = 0; k < BLOCKS; k++) {
    bases[k] = host_allocate(&memory, BYTES, message);
    for (int other = 0; other < k; other++)
      assert_in_range(((uintptr_t)bases[k] - (uintptr_t)bases[other]) % PAGE, 8 * LINE, PAGE - 8 * LINE);
  }
  for (int k = 0; k < BLOCKS; k++) host_deallocate(&memory, bases[k], BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_of_every_size_are_zeroed_and_aligned),
                                     cmocka_unit_test(equal_blocks_start_far_apart_in_their_pages)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
