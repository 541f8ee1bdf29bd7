/* What the readers of expressions, statements and declarations share. They descend recursively over the tokens. */
#ifndef SFG_IR_PARSE_READER_H
#define SFG_IR_PARSE_READER_H

#include "sfg/ir/parse/syntax.h"

typedef struct reader {
  source_file *file;
  arena *scratch;
  lexer lexer;
  module_syntax module;
  const declaration *function; /* the one being read */
} reader;

static inline bool reader_sees(const reader *self, token_kind kind) { return self->lexer.token.kind == kind; }
/* A word that is special only where it stands, such as `kernel`. */
bool reader_sees_word(const reader *self, const char *word);
/* The kind of the token after the current one. */
token_kind reader_peek(const reader *self);

token reader_take(reader *self);
bool reader_accept(reader *self, token_kind kind);
bool reader_accept_word(reader *self, const char *word);
token reader_expect(reader *self, token_kind kind);
token reader_expect_name(reader *self, const char *what);
_Noreturn void reader_expected(const reader *self, const char *what);

/* Says whether an item follows in the brackets that `opener` began, after `count` others; else it takes the closer. */
bool reader_next_item(reader *self, const token *opener, int count);
/* Takes a `{`, which may start a line. */
token reader_open_braces(reader *self);
/* Says whether a statement follows in the braces; if not, the `}` is the current token. */
bool reader_next_line(reader *self, const token *opener);
void reader_end_line(reader *self);

name_usage *reader_usage(reader *self, symbol *name);

value_type read_type(reader *self);
expression *read_expression(reader *self);
/* Appends the expressions between the bracket that is the current token and its closer. */
void read_expression_list(reader *self, expression_list *list);
expression *reader_new_expression(reader *self, expression_kind kind, token token);
/* Returns the place of the closing brace. */
source_place read_body(reader *self, statement_list *body);

#endif
