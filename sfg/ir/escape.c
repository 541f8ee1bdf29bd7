/* Users' text inside JSON, DOT and XML. */
#include "sfg/ir/escape.h"

#include "sfg/ir/parse/characters.h"

/* `escape` adds what stands for a character, or returns false if it stands for itself. */
static void add_escaped(text *out, const char *string, bool (*escape)(text *out, uint32_t code)) {
  for (int length; *string; string += length ? length : 1) {
    uint32_t code;
    length = character_decode(string, &code);
    if (!length || code == 0xfffe || code == 0xffff)
      text_add(out, "\xef\xbf\xbd");
    else if (!escape(out, code))
      text_append(out, string, (size_t)length);
  }
}

static bool escape_json(text *out, uint32_t code) {
  if (code == '"' || code == '\\') text_add(out, "\\");
  if (code < ' ') text_printf(out, "\\u%04x", code);
  return code < ' ';
}

/* XML cannot hold most control characters in any form. */
static bool escape_xml(text *out, uint32_t code) {
  bool is_special = code < ' ' || code == '&' || code == '<' || code == '>' || code == '"';
  if (is_special) text_printf(out, "&#%u;", code < ' ' ? ' ' : code);
  return is_special;
}

/* Graphviz reads entities in a label too. */
static bool escape_dot(text *out, uint32_t code) {
  if (code == '"' || code == '\\') text_add(out, "\\");
  if (code == '&' || code < ' ') text_add(out, code == '&' ? "&amp;" : " ");
  return code == '&' || code < ' ';
}

static void add_quoted(text *out, const char *string, bool (*escape)(text *out, uint32_t code)) {
  text_add(out, "\"");
  add_escaped(out, string, escape);
  text_add(out, "\"");
}

void text_add_json(text *out, const char *string) { add_quoted(out, string, escape_json); }
void text_add_dot(text *out, const char *string) { add_quoted(out, string, escape_dot); }
void text_add_xml(text *out, const char *string) { add_escaped(out, string, escape_xml); }
