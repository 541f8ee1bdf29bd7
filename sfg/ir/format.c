/* Reads printf-style specs. */
#include "sfg/ir/format.h"

#include <string.h>

static bool is_one_of(char byte, const char *set) { return byte && strchr(set, byte); }

/* A fourth digit is left, where it is no conversion. */
static int take_number(const char **next) {
  int number = 0;
  for (int digits = 0; digits < 3 && is_one_of(**next, "0123456789"); digits++) number = 10 * number + *(*next)++ - '0';
  return number;
}

const char *ir_read_spec(const char *text, ir_spec *spec) {
  *spec = (ir_spec){.precision = -1};
  for (; is_one_of(*text, "-+ #0"); text++)
    if (!strchr(spec->flags, *text)) spec->flags[strlen(spec->flags)] = *text;
  spec->width = take_number(&text);
  if (*text == '.') {
    text++;
    spec->precision = take_number(&text);
  }
  spec->conversion = *text;
  return is_one_of(*text, "diuxXofFeEgG") ? text + 1 : NULL;
}

bool ir_spec_takes(const ir_spec *spec, ir_type type) {
  return is_one_of(spec->conversion, "fFeEgG") == ir_is_float(type);
}
