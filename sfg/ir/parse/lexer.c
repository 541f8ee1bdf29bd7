/* Cuts text into tokens, and says what to write in place of other languages' spellings. */
#include "sfg/ir/parse/lexer.h"

#include "sfg/ir/parse/characters.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define TOKEN_SPELL(kind, spelling) [TOKEN_##kind] = spelling,
static const char *const spellings[TOKEN_KIND_COUNT] = {KEYWORDS(TOKEN_SPELL) PUNCTUATION(TOKEN_SPELL)};

/* None of these starts a valid token. */
static const struct {
  const char *spelling, *advice;
} habits[] = {
    {"&&", "write `and` in place of `&&`"},
    {"||", "write `or` in place of `||`"},
    {"++", "there is no `++`; write `+= 1`"},
    {"/*", "a comment starts with `#` and runs to the end of the line"},
    {"..=", "there is no `..=`; write `a..b + 1` to include b"},
    {"...", "write a range with two dots, as in `0..n`"},
    {":=", "there is no `:=`; declare with `let` or `var`, and assign with `=`"},
    {"?", "there is no `c ? a : b`; write `a if c else b`"},
    {"'", "write a string between double quotes"},
    {"\\", "a backslash continues no line; put the expression in parentheses"},
};

const char *token_spelling(token_kind kind) { return spellings[kind]; }

void lexer_fail(const lexer *self, const char *format, ...) {
  char what[MESSAGE_SIZE];
  va_list values;
  va_start(values, format);
  vsnprintf(what, sizeof what, format, values);
  va_end(values);
  bool after_slashes = self->slashes_line == self->token.at.line;
  REFUSE(self, self->token.at, "%s%s", what, after_slashes ? "; `//` divides, and a comment starts with `#`" : "");
}

static bool starts_with(const char *bytes, const char *prefix) {
  return *bytes == *prefix && !strncmp(bytes, prefix, strlen(prefix));
}

/* Moves along one line. */
static void move_to(lexer *self, const char *end) {
  for (; self->next < end; self->next++) self->at.column += (*self->next & 0xc0) != 0x80;
}

static void skip_blanks(lexer *self) {
  move_to(self, self->next + strspn(self->next, " \t\f\v"));
  if (*self->next == '#') move_to(self, self->next + strcspn(self->next, "\r\n"));
}

/* Skips empty lines too, and says whether there was a line's end. */
static bool skip_newlines(lexer *self) {
  int line = self->at.line;
  while (*self->next == '\r' || *self->next == '\n') {
    self->next += starts_with(self->next, "\r\n") ? 2 : 1;
    self->at.line++;
    self->at.column = 1;
    skip_blanks(self);
  }
  return self->at.line > line;
}

static const char *read_name(lexer *self) {
  const char *end = self->next;
  for (int length = character_in_name(end); length; length = character_in_name(end)) end += length;
  if (end - self->next > MAX_NAME_BYTES) lexer_fail(self, "a name has at most %d bytes", MAX_NAME_BYTES);
  symbol *name = symbol_intern(self->symbols, self->next, (size_t)(end - self->next));
  self->token.kind = name->keyword ? (token_kind)name->keyword : TOKEN_NAME;
  self->token.name = name;
  return end;
}

static _Noreturn void refuse_character(const lexer *self) {
  uint32_t code;
  if (!character_decode(self->next, &code))
    lexer_fail(self, "the byte 0x%02x is not UTF-8; save the text as UTF-8", (unsigned char)*self->next);
  if (character_advice(code)) lexer_fail(self, "U+%04X is %s", code, character_advice(code));
  if (code < ' ' || code == 0x7f) lexer_fail(self, "U+%04X is a control character; delete it", code);
  if (code == '!') lexer_fail(self, "write `not` in place of `!`");
  lexer_fail(self, "`%c` has no meaning here", *self->next);
}

static void refuse_habits(const lexer *self) {
  for (int k = 0; k < COUNT_OF(habits); k++)
    if (starts_with(self->next, habits[k].spelling)) lexer_fail(self, "%s", habits[k].advice);
  /* `a--b` is a subtraction, so only `--` with nothing to negate is the habit. */
  if (starts_with(self->next, "--") && strchr("\r\n#;})]", self->next[2 + strspn(self->next + 2, " \t")]))
    lexer_fail(self, "there is no `--`; write `-= 1`");
}

static const char *read_punctuation(lexer *self) {
  refuse_habits(self);
  token_kind kind = TOKEN_ARROW;
  while (kind < TOKEN_KIND_COUNT && !starts_with(self->next, spellings[kind])) kind++;
  if (kind == TOKEN_KIND_COUNT) refuse_character(self);
  if (kind == TOKEN_SLASHES) self->slashes_line = self->at.line;
  if (kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET) self->open_brackets++;
  if ((kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET) && self->open_brackets) self->open_brackets--;
  const char *end = self->next + strlen(spellings[kind]);
  bool updates = kind >= TOKEN_POWER && kind <= TOKEN_CARET && *end == '=';
  self->token.kind = updates ? TOKEN_UPDATE : kind;
  self->token.operation = kind;
  return end + updates;
}

void lexer_advance(lexer *self) {
  skip_blanks(self);
  self->token = (token){TOKEN_NEWLINE, self->at, .start = self->next};
  if (skip_newlines(self) && !self->open_brackets) {
    bool before_else = starts_with(self->next, "else") && !character_in_name(self->next + strlen("else"));
    if (!before_else) return;
  }
  const char *start = self->next, *end;
  self->token = (token){TOKEN_END, self->at, .start = start};
  if (!*start) return;
  if (is_digit(start[0]) || (start[0] == '.' && is_digit(start[1])))
    end = lexer_read_number(self);
  else if (*start == '"')
    end = lexer_read_string(self);
  else if (character_in_name(start))
    end = read_name(self);
  else
    end = read_punctuation(self);
  self->token.length = (int)(end - start);
  move_to(self, end);
}

void lexer_reserve_words(symbol_table *symbols) {
  for (int kind = TOKEN_AND; kind < TOKEN_ARROW; kind++)
    symbol_intern(symbols, spellings[kind], strlen(spellings[kind]))->keyword = kind;
}

lexer lexer_start(source_file *file, symbol_table *symbols, const char *source) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  lexer self = {file, symbols, .next = source, .at = {1, 1, NULL}};
  if (strnlen(source, MAX_SOURCE_BYTES + 1) > MAX_SOURCE_BYTES)
    source_fail(file, self.at, "the text is longer than %d MiB; split it into modules", MAX_SOURCE_BYTES >> 20);
  if (starts_with(source, "\xff\xfe") || starts_with(source, "\xfe\xff"))
    source_fail(file, self.at, "the text is UTF-16; save it as UTF-8");
  if (starts_with(source, byte_order_mark)) self.next += strlen(byte_order_mark);
  lexer_reserve_words(symbols);
  lexer_advance(&self);
  return self;
}
