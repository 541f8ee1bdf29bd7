/* UTF-8, and which characters a name may hold. */
#ifndef SFG_IR_PARSE_CHARACTERS_H
#define SFG_IR_PARSE_CHARACTERS_H

#include <stdbool.h>
#include <stdint.h>

static inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/* The length of the character at `bytes`, or 0 where they are not UTF-8. */
int character_decode(const char *bytes, uint32_t *code);

/* The length of the character at `bytes` if a name may hold it, or else 0. */
int character_in_name(const char *bytes);

/* For what a word processor or another keyboard puts in place of ASCII: what it is and what to write. Or NULL. */
const char *character_advice(uint32_t code);

#endif
