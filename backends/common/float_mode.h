/* The processor's rounding and flushing modes. A program may change its own thread's, and a result must not depend on
 * which thread computed it, so the library works in the default ones. */
#ifndef BACKENDS_COMMON_FLOAT_MODE_H
#define BACKENDS_COMMON_FLOAT_MODE_H

#include <stdint.h>

/* <fenv.h> would do, but takes longer than a launch. */
#if defined(__x86_64__)
enum { DEFAULT_FLOAT_MODE = 0x1f80, FLOAT_FLAGS = 0x3f };
static inline uint64_t float_mode(void) { return __builtin_ia32_stmxcsr() & ~(unsigned)FLOAT_FLAGS; }
static inline void write_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#elif defined(__aarch64__)
enum { DEFAULT_FLOAT_MODE = 0 };
static inline uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void write_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
enum { DEFAULT_FLOAT_MODE = 0 };
static inline uint64_t float_mode(void) { return DEFAULT_FLOAT_MODE; }
static inline void write_float_mode(uint64_t mode) { (void)mode; }
#endif

/* Returns the mode to restore. */
static inline uint64_t enter_default_float_mode(void) {
  uint64_t before = float_mode();
  if (before != DEFAULT_FLOAT_MODE) write_float_mode(DEFAULT_FLOAT_MODE);
  return before;
}

static inline void restore_float_mode(uint64_t before) {
  if (before != DEFAULT_FLOAT_MODE) write_float_mode(before);
}

#endif
