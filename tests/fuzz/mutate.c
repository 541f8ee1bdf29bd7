/* Mutations of whole words and lines. Unlike those of bytes, they often leave a text that reaches the later stages. */
#include "tests/support/dice.h"

#include <ctype.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

enum { LONGEST_PIECE = 512 };

typedef struct piece {
  size_t begin, end;
} piece;

static bool is_in_word(int byte) { return isalnum(byte) || byte == '_'; }
static bool is_in_operator(int byte) { return byte && strchr("+-*/%&|^<>=!", byte); }
static bool is_in_line(int byte) { return byte != '\n'; }

/* The run of such bytes at a random place, or the next one after it. */
static piece pick(dice *dice, const uint8_t *bytes, size_t size, bool (*belongs)(int)) {
  piece found = {roll_bits(dice) % size};
  while (found.begin < size && !belongs(bytes[found.begin])) found.begin++;
  while (found.begin && belongs(bytes[found.begin - 1])) found.begin--;
  for (found.end = found.begin; found.end < size && belongs(bytes[found.end]);) found.end++;
  return found;
}

/* Puts a copy of one piece in the place of another of its kind. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
  static bool (*const kinds[])(int) = {is_in_word, is_in_word, is_in_operator, is_in_line};
  dice dice = {seed};
  if (!size || chance(&dice, 30)) return LLVMFuzzerMutate(bytes, size, room);
  bool (*kind)(int) = PICK(&dice, kinds);
  piece from = pick(&dice, bytes, size, kind), to = pick(&dice, bytes, size, kind);
  if (kind == is_in_line && from.end < size && chance(&dice, 50)) {
    from.end++;
    to.end = to.begin;
  }
  uint8_t copy[LONGEST_PIECE];
  size_t length = from.end - from.begin, changed = size - (to.end - to.begin) + length;
  if (length > sizeof copy || changed > room) return LLVMFuzzerMutate(bytes, size, room);
  memcpy(copy, bytes + from.begin, length);
  memmove(bytes + to.begin + length, bytes + to.end, size - to.end);
  memcpy(bytes + to.begin, copy, length);
  return changed;
}
