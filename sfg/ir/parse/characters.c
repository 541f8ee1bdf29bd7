/* UTF-8, and which characters a name may hold. */
#include "sfg/ir/parse/characters.h"

#include "sfg/base/arena.h"

static const char odd_space[] = "an unusual space; write a plain one";
static const char invisible[] = "an invisible character; delete it";
static const char smart_quote[] = "a smart quote; write a plain \"";
static const char wide_form[] = "a full-width character; write its ASCII form";

static const struct {
  uint32_t first, last;
  const char *advice;
} lookalikes[] = {
    {0x0080, 0x009f, invisible},
    {0x00a0, 0x00a0, "a no-break space; write a plain space"},
    {0x00ab, 0x00ab, smart_quote},
    {0x00ad, 0x00ad, invisible},
    {0x00b2, 0x00b3, "a superscript; write a power with `**`"},
    {0x00bb, 0x00bb, smart_quote},
    {0x00d7, 0x00d7, "a multiplication sign; write `*`"},
    {0x00f7, 0x00f7, "a division sign; write `/`"},
    {0x2000, 0x200a, odd_space},
    {0x200b, 0x200f, invisible},
    {0x2010, 0x2015, "a typographic dash; write `-`"},
    {0x2018, 0x201f, smart_quote},
    {0x2026, 0x2026, "an ellipsis; write a range with `..`"},
    {0x2028, 0x2029, "a Unicode line separator; write a plain newline"},
    {0x202a, 0x202e, invisible},
    {0x202f, 0x202f, "a narrow no-break space; write a plain space"},
    {0x205f, 0x205f, odd_space},
    {0x2060, 0x206f, invisible},
    {0x2192, 0x2192, "an arrow; write `->`"},
    {0x2212, 0x2212, "a typographic minus sign; write `-`"},
    {0x2260, 0x2260, "a not-equal sign; write `!=`"},
    {0x2264, 0x2264, "a less-or-equal sign; write `<=`"},
    {0x2265, 0x2265, "a greater-or-equal sign; write `>=`"},
    {0x3000, 0x3000, odd_space},
    {0x3001, 0x3002, wide_form},
    {0xfeff, 0xfeff, "a byte order mark in the middle of the text; delete it"},
    {0xff01, 0xff5e, wide_form},
};

const char *character_advice(uint32_t code) {
  for (int k = 0; k < COUNT_OF(lookalikes); k++)
    if (code >= lookalikes[k].first && code <= lookalikes[k].last) return lookalikes[k].advice;
  return NULL;
}

int character_decode(const char *bytes, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned char first = (unsigned char)bytes[0];
  *code = first;
  if (first < 0x80) return 1;
  if (first < 0xc0 || first >= 0xf8) return 0;
  int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  *code &= 0x7fU >> length;
  for (int k = 1; k < length; k++) {
    if ((bytes[k] & 0xc0) != 0x80) return 0;
    *code = *code << 6 | (bytes[k] & 0x3f);
  }
  bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
  return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

int character_in_name(const char *bytes) {
  uint32_t code;
  int length = character_decode(bytes, &code);
  if (length != 1) return length && !character_advice(code) ? length : 0;
  return ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') || is_digit(*bytes) || code == '_';
}
