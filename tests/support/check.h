/* cmocka, with assertions on statuses and on text, an arena for each test, and changes to the environment. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include "sfg/base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's name for ending a test would hide the library's `fail`. */
#undef fail

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

/* Ends the test. Unlike fail_msg, it is known not to return. */
#define FAIL(...)                                                                                                      \
  do {                                                                                                                 \
    print_error(__VA_ARGS__);                                                                                          \
    print_error("\n");                                                                                                 \
    _fail(__FILE__, __LINE__);                                                                                         \
    abort();                                                                                                           \
  } while (0)

#define assert_contains(whole, part)                                                                                   \
  do {                                                                                                                 \
    const char *whole_ = (whole), *part_ = (part);                                                                     \
    if (!strstr(whole_, part_)) FAIL("\"%s\" is not in:\n%s", part_, whole_);                                          \
  } while (0)

#define assert_status(call, expected)                                                                                  \
  do {                                                                                                                 \
    tw_status status_ = (call);                                                                                        \
    if (status_ != (expected))                                                                                         \
      FAIL("%s gave status %d, not %d: %s", #call, status_, (expected), status_ ? tw_last_error() : "");               \
  } while (0)

#define assert_ok(call) assert_status(call, TW_OK)

/* The call fails with `expected`, and its message holds `words`. */
#define assert_error(call, expected, words)                                                                            \
  do {                                                                                                                 \
    assert_status(call, expected);                                                                                     \
    assert_contains(tw_last_error(), words);                                                                           \
  } while (0)

/* Sets an environment variable, or with NULL removes it. Returns what it was, for `restore_variable`, which frees that.
 */
char *replace_variable(const char *name, const char *value);
void restore_variable(const char *name, char *kept);

/* Runs `test` with an arena, and fails with the message of any failure on it. */
void with_arena(void (*test)(arena *arena));

/* Defines a cmocka test whose body has `arena`. */
#define ARENA_TEST(name)                                                                                               \
  static void name##_body(arena *arena);                                                                               \
  static void name(void **state) {                                                                                     \
    (void)state;                                                                                                       \
    with_arena(name##_body);                                                                                           \
  }                                                                                                                    \
  static void name##_body(arena *arena)

#endif
