/* Seeded random choices, the same on every machine. */
#ifndef TESTS_SUPPORT_DICE_H
#define TESTS_SUPPORT_DICE_H

#include <stdbool.h>
#include <stdint.h>

/* Start from `dice dice = {seed};`. The generator is SplitMix64. */
typedef struct dice {
  uint64_t state;
} dice;

static inline uint64_t roll_bits(dice *dice) {
  uint64_t bits = dice->state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/* One of 0..count, or 0 where that is empty. */
static inline int roll(dice *dice, int count) { return count > 0 ? (int)(roll_bits(dice) % (uint64_t)count) : 0; }
/* Both ends included. */
static inline int roll_between(dice *dice, int low, int high) { return low + roll(dice, high - low + 1); }
static inline bool chance(dice *dice, int percent) { return roll(dice, 100) < percent; }

#define PICK(dice, array) ((array)[roll(dice, (int)(sizeof(array) / sizeof((array)[0])))])

#endif
