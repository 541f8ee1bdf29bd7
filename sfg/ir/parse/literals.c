/* The tokens of numbers and strings. */
#include "sfg/ir/parse/characters.h"
#include "sfg/ir/parse/lexer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Numbers ---- */

static int digit_value(char byte, int base) {
  if (is_digit(byte)) return byte - '0';
  return base == 16 && (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (byte | 0x20) - 'a' + 10 : -1;
}

/* Appends a run of digits, less the underscores between them, and returns how many there were. */
static int take_digits(const char **next, int base, text *digits) {
  int count = 0;
  for (;; ++*next) {
    if (count && **next == '_' && digit_value((*next)[1], base) >= 0) continue;
    if (digit_value(**next, base) < 0) return count;
    text_append(digits, *next, 1);
    count++;
  }
}

static bool take_exponent(const char **next, int base, int64_t *exponent) {
  const char *marker = *next;
  if ((*marker | 0x20) != (base == 16 ? 'p' : 'e')) return false;
  const char *digit = marker + 1 + (marker[1] == '+' || marker[1] == '-');
  if (!is_digit(*digit)) return false;
  for (; is_digit(*digit); digit++) *exponent = min64(*exponent * 10 + (*digit - '0'), INT32_MAX);
  if (marker[1] == '-') *exponent = -*exponent;
  *next = digit;
  return true;
}

static void refuse_suffix(const lexer *self, const char *suffix) {
  if (!character_in_name(suffix)) return;
  const char *start = self->token.start;
  int length = (int)min64(suffix - start, MAX_NAME_BYTES);
  if (length == 1 && *start == '0' && strchr("bBoOxX", *suffix))
    lexer_fail(self, "write a number in decimal, or in hexadecimal as in `0xff`");
  if (strchr("fFuUlLi", *suffix))
    lexer_fail(self, "a number takes no suffix; write `%.*s`, or a cast such as `%s(%.*s)`", length, start,
               (*suffix | 0x20) == 'f' ? "f32" : "i64", length, start);
  lexer_fail(self, "a letter or `_` follows the number `%.*s`; a product needs `*`, and a name starts with no digit",
             length, start);
}

static exact_integer whole_value(const lexer *self, const char *digits, int base) {
  if (base == 10 && digits[0] == '0' && digits[strspn(digits, "0")])
    lexer_fail(self, "there are no octal numbers; leave out the leading zero");
  exact_integer whole = 0;
  for (; *digits; digits++) {
    if (whole >> 122) lexer_fail(self, "this integer is too large for any type; write it as a float");
    whole = whole * base + digit_value(*digits, base);
  }
  return whole;
}

const char *lexer_read_number(lexer *self) {
  const char *next = self->token.start;
  text digits = {.arena = self->file->scratch};
  int base = next[0] == '0' && (next[1] | 0x20) == 'x' && digit_value(next[2], 16) >= 0 ? 16 : 10;
  if (base == 16) {
    text_add(&digits, "0x");
    next += 2;
  }
  take_digits(&next, base, &digits);
  bool has_point = next[0] == '.' && next[1] != '.';
  next += has_point;
  int64_t fraction_digits = has_point ? take_digits(&next, base, &digits) : 0, exponent = 0;
  bool has_exponent = take_exponent(&next, base, &exponent);
  refuse_suffix(self, next);
  if (!has_point && !has_exponent) {
    self->token.kind = TOKEN_WHOLE;
    self->token.whole = whole_value(self, text_string(&digits) + (base == 16 ? 2 : 0), base);
    return next;
  }
  /* The point goes into the exponent, because strtod spells it as the host program's locale does. */
  text_printf(&digits, "%c%" PRId64, base == 16 ? 'p' : 'e', exponent - fraction_digits * (base == 16 ? 4 : 1));
  self->token.kind = TOKEN_REAL;
  self->token.real = strtod(text_string(&digits), NULL);
  if (isinf(self->token.real)) lexer_fail(self, "this number is too large for an f64; infinity is `inf`");
  return next;
}

/* ---- Strings ---- */

/* `*next` is after the backslash. */
static char take_escape(const lexer *self, const char **next) {
  const char *escape = (*next)++;
  switch (*escape) {
  case 'n': return '\n';
  case 'r': return '\r';
  case 't': return '\t';
  case '\\':
  case '"': return *escape;
  default: break;
  }
  if (*escape != 'x' || digit_value(escape[1], 16) < 0 || digit_value(escape[2], 16) < 0)
    lexer_fail(self, "this string has an unknown escape; there are \\n \\r \\t \\\\ \\\" and \\xHH");
  *next += 2;
  return (char)(16 * digit_value(escape[1], 16) + digit_value(escape[2], 16));
}

const char *lexer_read_string(lexer *self) {
  text string = {.arena = self->file->scratch};
  const char *next = self->token.start + 1;
  bool has_smart_quote = false;
  while (*next != '"') {
    if (!*next || *next == '\n' || *next == '\r')
      lexer_fail(self, "this string is not closed on its line%s",
                 has_smart_quote ? "; write a plain \" in place of the smart quote" : "");
    uint32_t code;
    int length = character_decode(next, &code);
    if (!length) lexer_fail(self, "this string is not UTF-8; save the text as UTF-8");
    has_smart_quote |= code == 0x201c || code == 0x201d;
    const char *bytes = next;
    next += length;
    char first = code == '\\' ? take_escape(self, &next) : *bytes;
    if (first == '\0' || first == IR_HOLE || first == IR_SPEC)
      lexer_fail(self, "a string cannot hold the bytes \\x00, \\x01 and \\x02");
    text_append(&string, length == 1 ? &first : bytes, (size_t)length);
  }
  self->token.kind = TOKEN_STRING;
  self->token.string = text_string(&string);
  return next + 1;
}
