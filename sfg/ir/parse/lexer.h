/* Cuts text into tokens, one at a time. */
#ifndef SFG_IR_PARSE_LEXER_H
#define SFG_IR_PARSE_LEXER_H

#include "sfg/ir/parse/source.h"
#include "sfg/ir/parse/symbol.h"

/* X(kind, spelling) */
#define KEYWORDS(X)                                                                                                    \
  X(AND, "and")                                                                                                        \
  X(ASSERT, "assert")                                                                                                  \
  X(BREAK, "break")                                                                                                    \
  X(CONTINUE, "continue")                                                                                              \
  X(ELSE, "else")                                                                                                      \
  X(FALSE, "false")                                                                                                    \
  X(FOR, "for")                                                                                                        \
  X(IF, "if")                                                                                                          \
  X(IN, "in")                                                                                                          \
  X(LET, "let")                                                                                                        \
  X(NOT, "not")                                                                                                        \
  X(OR, "or")                                                                                                          \
  X(PARALLEL, "parallel")                                                                                              \
  X(RETURN, "return")                                                                                                  \
  X(TRUE, "true")                                                                                                      \
  X(VAR, "var")                                                                                                        \
  X(WHILE, "while")

/* The first that matches is taken. Those from POWER to CARET, followed by `=`, are a TOKEN_UPDATE. */
#define PUNCTUATION(X)                                                                                                 \
  X(ARROW, "->")                                                                                                       \
  X(POWER, "**")                                                                                                       \
  X(SLASHES, "//")                                                                                                     \
  X(SHIFT_LEFT, "<<")                                                                                                  \
  X(SHIFT_RIGHT, ">>")                                                                                                 \
  X(PLUS, "+")                                                                                                         \
  X(MINUS, "-")                                                                                                        \
  X(STAR, "*")                                                                                                         \
  X(SLASH, "/")                                                                                                        \
  X(PERCENT, "%")                                                                                                      \
  X(AMPERSAND, "&")                                                                                                    \
  X(BAR, "|")                                                                                                          \
  X(CARET, "^")                                                                                                        \
  X(EQUAL, "==")                                                                                                       \
  X(UNEQUAL, "!=")                                                                                                     \
  X(AT_MOST, "<=")                                                                                                     \
  X(AT_LEAST, ">=")                                                                                                    \
  X(LESS, "<")                                                                                                         \
  X(GREATER, ">")                                                                                                      \
  X(ASSIGN, "=")                                                                                                       \
  X(TILDE, "~")                                                                                                        \
  X(DOTS, "..")                                                                                                        \
  X(DOT, ".")                                                                                                          \
  X(COMMA, ",")                                                                                                        \
  X(COLON, ":")                                                                                                        \
  X(SEMICOLON, ";")                                                                                                    \
  X(AT, "@")                                                                                                           \
  X(OPEN_PAREN, "(")                                                                                                   \
  X(CLOSE_PAREN, ")")                                                                                                  \
  X(OPEN_BRACKET, "[")                                                                                                 \
  X(CLOSE_BRACKET, "]")                                                                                                \
  X(OPEN_BRACE, "{")                                                                                                   \
  X(CLOSE_BRACE, "}")

typedef enum token_kind {
  TOKEN_END,
  TOKEN_NEWLINE,
  TOKEN_NAME,
  TOKEN_WHOLE,
  TOKEN_REAL,
  TOKEN_STRING,
  TOKEN_UPDATE, /* such as `+=` */
#define TOKEN_ENUMERATE(kind, spelling) TOKEN_##kind,
  KEYWORDS(TOKEN_ENUMERATE) PUNCTUATION(TOKEN_ENUMERATE)
#undef TOKEN_ENUMERATE
      TOKEN_KIND_COUNT
} token_kind;

/* An integer that has no type yet. It has room for every value of every type, and for steps between. */
typedef __int128 exact_integer;

typedef struct token {
  token_kind kind;
  source_place at;
  const char *start;
  int length;
  union {
    symbol *name; /* of a reserved word too */
    exact_integer whole;
    double real;
    const char *string;   /* with its escapes resolved */
    token_kind operation; /* of an update */
  };
} token;

/* A copy of a lexer reads ahead without moving the original. */
typedef struct lexer {
  source_file *file;
  symbol_table *symbols;
  token token; /* the current one */
  const char *next;
  source_place at;   /* of `next` */
  int open_brackets; /* newlines inside them are no tokens */
  int slashes_line;  /* the last line that had `//` */
} lexer;

/* Of a reserved word or punctuation. */
const char *token_spelling(token_kind kind);

void lexer_reserve_words(symbol_table *symbols);

/* A lexer at the first token. */
lexer lexer_start(source_file *file, symbol_table *symbols, const char *source);
void lexer_advance(lexer *self);

/* Fails at the current token. On a line with `//`, the message adds that this starts no comment. */
_Noreturn void lexer_fail(const lexer *self, const char *format, ...) PRINTF_LIKE(2);

/* These fill the current token from the text at its start, and return where it ends. */
const char *lexer_read_number(lexer *self);
const char *lexer_read_string(lexer *self);

#endif
