/* The grammar of statements. */
#include "sfg/ir/parse/reader.h"

#include <string.h>

static statement *read_statement(reader *self);

static void read_variable(reader *self, statement *node) {
  node->name = reader_expect_name(self, "a name").name;
  if (!strcmp(node->name->name, "mut") && reader_sees(self, TOKEN_NAME))
    REFUSE(self, node->at, "write `var` in place of `let mut`");
  node->usage = reader_usage(self, node->name);
  if (reader_accept(self, TOKEN_COLON)) {
    node->type = read_type(self);
    if (reader_sees(self, TOKEN_OPEN_BRACKET))
      lexer_fail(&self->lexer, "a local array is a vector, with a type such as %sx4", ir_type_name(node->type.scalar));
  }
  if (reader_accept(self, TOKEN_ASSIGN))
    node->value = read_expression(self);
  else if (node->kind == STATEMENT_LET)
    reader_expected(self, "`=` and a value");
  else if (node->type.scalar == IR_VOID)
    reader_expected(self, "`:` and a type, or `=` and a value");
}

static void read_shared(reader *self, statement *node) {
  node->kind = STATEMENT_SHARED;
  if (!reader_accept(self, TOKEN_COLON)) reader_expected(self, "`:` and a type, as in `shared tile: f32[16, 16]`");
  node->type = read_type(self);
  if (reader_sees(self, TOKEN_OPEN_BRACKET)) {
    read_expression_list(self, &node->sizes);
    if (!node->sizes.count) REFUSE(self, node->at, "a shared array needs its sizes, as in `shared tile: f32[16, 16]`");
  }
  if (reader_sees(self, TOKEN_ASSIGN))
    lexer_fail(&self->lexer, "what is shared starts as zeros, and takes no value here");
}

static void read_guarded_body(reader *self, statement *node) {
  node->value = read_expression(self);
  if (reader_sees(self, TOKEN_ASSIGN)) lexer_fail(&self->lexer, "`=` assigns; compare with `==`");
  read_body(self, &node->body);
}

static void refuse_elif(const reader *self) {
  if (reader_sees_word(self, "elif")) lexer_fail(&self->lexer, "write `else if` in place of `elif`");
}

static void read_if(reader *self, statement *node) {
  read_guarded_body(self, node);
  refuse_elif(self);
  if (!reader_accept(self, TOKEN_ELSE)) return;
  if (!reader_sees(self, TOKEN_IF)) {
    read_body(self, &node->other);
    return;
  }
  source_descend(self->file, self->lexer.token.at);
  PUSH(self->scratch, node->other, read_statement(self));
  source_ascend(self->file);
}

static loop_axis read_loop_index(reader *self) {
  if (reader_sees(self, TOKEN_OPEN_PAREN))
    lexer_fail(&self->lexer, "a loop's head has no parentheses; write it as in `for i in 0..n`");
  if (reader_sees(self, TOKEN_FOR)) lexer_fail(&self->lexer, "leave out `for`, as in `parallel i in 0..n`");
  token name = reader_expect_name(self, "the name of an index");
  loop_axis axis = {.name = name.name, .at = name.at};
  if (!reader_accept(self, TOKEN_COLON)) return axis;
  value_type type = read_type(self);
  if (type.length || (type.scalar != IR_I32 && type.scalar != IR_I64))
    REFUSE(self, name.at, "a loop's index is an i32 or an i64, not %s", value_type_spelling(self->file, type));
  axis.type = type.scalar;
  return axis;
}

/* `first` is where the first range begins. */
static void read_ranges(reader *self, statement *node, expression *first) {
  source_place at = first->at;
  int count = 0;
  for (expression *begin = first; begin; count++) {
    reader_expect(self, TOKEN_DOTS);
    expression *end = read_expression(self);
    if (count < node->axes.count) {
      node->axes.items[count].begin = begin;
      node->axes.items[count].end = end;
    }
    begin = reader_accept(self, TOKEN_COMMA) ? read_expression(self) : NULL;
  }
  if (count != node->axes.count)
    REFUSE(self, at, "this loop has %s but %s", source_counted(self->file, node->axes.count, "index", "indices"),
           source_counted(self->file, count, "range", "ranges"));
}

static void read_block_sizes(reader *self, statement *node) {
  source_place at = reader_take(self).at;
  if (node->kind != STATEMENT_PARALLEL) REFUSE(self, at, "only a `parallel` loop runs in blocks");
  if (!reader_sees(self, TOKEN_OPEN_PAREN)) reader_expected(self, "a block's threads, as in `block(256)`");
  read_expression_list(self, &node->sizes);
  if (node->sizes.count != node->axes.count)
    REFUSE(self, at, "this loop has %s but its blocks have %s",
           source_counted(self->file, node->axes.count, "index", "indices"),
           source_counted(self->file, node->sizes.count, "size", "sizes"));
  if (node->sizes.count > IR_MAX_BLOCK_AXES)
    REFUSE(self, at, "a loop in blocks has at most %d indices", IR_MAX_BLOCK_AXES);
}

static void read_loop(reader *self, statement *node) {
  do {
    if (node->axes.count == TW_MAX_AXES) lexer_fail(&self->lexer, "a loop has at most %d indices", TW_MAX_AXES);
    PUSH(self->scratch, node->axes, read_loop_index(self));
  } while (reader_accept(self, TOKEN_COMMA));
  reader_expect(self, TOKEN_IN);
  expression *first = read_expression(self);
  if (reader_sees(self, TOKEN_DOTS))
    read_ranges(self, node, first);
  else if (first->kind == EXPRESSION_NAME)
    node->value = first;
  else
    REFUSE(self, first->at, "a loop goes over a field, or over a range written as in `0..n`");
  if (reader_sees_word(self, "block")) read_block_sizes(self, node);
  read_body(self, &node->body);
}

/* `keyword` has been taken. The statement becomes a call of the builtin that has the reserved word for its name. */
static void read_assert(reader *self, statement *node, token keyword) {
  node->value = reader_new_expression(self, EXPRESSION_CALL, keyword);
  do PUSH(self->scratch, node->value->operands, read_expression(self));
  while (reader_accept(self, TOKEN_COMMA));
}

static bool ends_statement(token_kind next) {
  return next == TOKEN_NEWLINE || next == TOKEN_SEMICOLON || next == TOKEN_CLOSE_BRACE || next == TOKEN_END;
}

static void read_return(reader *self, statement *node) {
  if (!ends_statement(self->lexer.token.kind)) node->value = read_expression(self);
}

/* Explains a statement that starts with a name, and goes on as neither a call nor an assignment does. */
static void refuse_habits(const reader *self, const token *word) {
  static const char *const habits[][2] = {
      {"elif", "write `else if` in place of `elif`"},
      {"pass", "there is no `pass`; leave the braces empty"},
      {"const", "a `const` stands outside any function; write `let` here"},
      {"def", "a function is declared with `func`, outside any other"},
      {"func", "a `func` stands outside any other; is a `}` missing above?"},
      {"kernel", "a `kernel` stands outside any other; is a `}` missing above?"},
      {"program", "a `program` stands outside any kernel; is a `}` missing above?"},
      {"field", "a `field` is declared outside any kernel"},
      {"block", "a block needs a name, as in `block search { ... }`"},
      {"leave", "`leave` needs the name of a block"},
  };
  const char *name = word->name->name;
  for (int k = 0; k < COUNT_OF(habits); k++)
    if (!strcmp(name, habits[k][0])) REFUSE(self, word->at, "%s", habits[k][1]);
  if (reader_sees(self, TOKEN_NAME) || reader_sees(self, TOKEN_COLON))
    REFUSE(self, word->at, "expected a statement; a variable is declared as in `var x: f32 = 0` or `let x = 0`");
}

static void read_assignment_or_call(reader *self, statement *node) {
  token first = self->lexer.token;
  if (first.kind != TOKEN_NAME) reader_expected(self, "a statement");
  node->value = read_expression(self);
  if (reader_sees(self, TOKEN_ASSIGN) || reader_sees(self, TOKEN_UPDATE)) {
    node->kind = STATEMENT_ASSIGN;
    node->target = node->value;
    node->operation = reader_take(self).operation;
    node->value = read_expression(self);
  } else if (node->value->kind != EXPRESSION_CALL || reader_sees(self, TOKEN_OPEN_BRACE)) {
    refuse_habits(self, &first);
    reader_expected(self, "an assignment or a call");
  }
}

/* Takes `word` and the name after it. Without that name, `word` is a name like any other. */
static bool accept_labelled(reader *self, const char *word, statement *node) {
  if (!reader_sees_word(self, word) || reader_peek(self) != TOKEN_NAME) return false;
  reader_take(self);
  node->name = reader_take(self).name;
  return true;
}

static bool accept_keyword(reader *self, token_kind keyword, statement *node, statement_kind kind) {
  node->kind = kind;
  return reader_accept(self, keyword);
}

static statement *read_statement(reader *self) {
  statement *node = NEW(self->scratch, statement);
  token first = self->lexer.token;
  node->at = first.at;
  if (accept_keyword(self, TOKEN_LET, node, STATEMENT_LET) || accept_keyword(self, TOKEN_VAR, node, STATEMENT_VAR)) {
    read_variable(self, node);
  } else if (accept_keyword(self, TOKEN_IF, node, STATEMENT_IF)) {
    read_if(self, node);
  } else if (accept_keyword(self, TOKEN_WHILE, node, STATEMENT_WHILE)) {
    read_guarded_body(self, node);
  } else if (accept_keyword(self, TOKEN_FOR, node, STATEMENT_FOR) ||
             accept_keyword(self, TOKEN_PARALLEL, node, STATEMENT_PARALLEL)) {
    read_loop(self, node);
  } else if (accept_keyword(self, TOKEN_RETURN, node, STATEMENT_RETURN)) {
    read_return(self, node);
  } else if (accept_keyword(self, TOKEN_ASSERT, node, STATEMENT_CALL)) {
    read_assert(self, node, first);
  } else if (accept_labelled(self, "block", node)) {
    node->kind = STATEMENT_BLOCK;
    read_body(self, &node->body);
  } else if (accept_labelled(self, "leave", node)) {
    node->kind = STATEMENT_LEAVE;
  } else if (accept_labelled(self, "shared", node)) {
    read_shared(self, node);
  } else if (reader_sees_word(self, "barrier") && ends_statement(reader_peek(self))) {
    node->kind = STATEMENT_CALL;
    node->value = reader_new_expression(self, EXPRESSION_CALL, reader_take(self));
  } else if (!accept_keyword(self, TOKEN_BREAK, node, STATEMENT_BREAK) &&
             !accept_keyword(self, TOKEN_CONTINUE, node, STATEMENT_CONTINUE)) {
    node->kind = STATEMENT_CALL;
    read_assignment_or_call(self, node);
  }
  return node;
}

static int read_coordinate(reader *self) {
  if (!reader_sees(self, TOKEN_WHOLE) || self->lexer.token.whole > INT32_MAX)
    reader_expected(self, "a position, as in `@ \"file\":line:column`");
  return (int)reader_take(self).whole;
}

static void read_origin(reader *self) {
  const ir_position *before = self->lexer.at.origin;
  ir_position *origin = NEW(self->scratch, ir_position);
  origin->file = before ? before->file : self->file->name;
  if (reader_sees(self, TOKEN_STRING)) {
    origin->file = arena_string(self->file->arena, reader_take(self).string);
    reader_expect(self, TOKEN_COLON);
  }
  origin->line = read_coordinate(self);
  reader_expect(self, TOKEN_COLON);
  origin->column = read_coordinate(self);
  self->lexer.at.origin = self->lexer.token.at.origin = origin;
}

source_place read_body(reader *self, statement_list *body) {
  token opener = reader_open_braces(self);
  source_descend(self->file, opener.at);
  while (reader_next_line(self, &opener)) {
    if (reader_accept(self, TOKEN_AT)) {
      read_origin(self);
      continue;
    }
    PUSH(self->scratch, *body, read_statement(self));
    reader_end_line(self);
  }
  source_ascend(self->file);
  return reader_take(self).at;
}
