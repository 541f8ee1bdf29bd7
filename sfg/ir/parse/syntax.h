/* The syntax tree. A function's tree is translated again at each call, which is how it is inlined. */
#ifndef SFG_IR_PARSE_SYNTAX_H
#define SFG_IR_PARSE_SYNTAX_H

#include "sfg/ir/parse/lexer.h"

/* A scalar type, or a vector of one. */
typedef struct value_type {
  ir_type scalar;
  int length; /* 0 for a scalar */
} value_type;

static inline int component_count(value_type type) { return type.length ? type.length : 1; }

/* The type that `name` spells, or one of IR_VOID. */
value_type value_type_named(const char *name);
const char *value_type_spelling(const source_file *file, value_type type);

/* What lies in mapped memory: a number or a struct, behind so many pointers. */
typedef struct memory_type {
  value_type number;
  symbol *record;
  int pointers;
  source_place at;
} memory_type;

typedef struct room {
  int64_t bytes, alignment;
} room;

/* ---- Expressions ---- */

typedef enum expression_kind {
  EXPRESSION_LITERAL,    /* `token`: a number, a string, `true` or `false` */
  EXPRESSION_NAME,       /* `token` */
  EXPRESSION_VECTOR,     /* its components */
  EXPRESSION_CALL,       /* `token` names the callee; its arguments */
  EXPRESSION_INDEX,      /* what is indexed, then the indices; after a dot, `token` is the name, and no index follows */
  EXPRESSION_UNARY,      /* `token` is the operator */
  EXPRESSION_CHAIN,      /* operands joined from the left by operators of one precedence, so long sums do not nest */
  EXPRESSION_CONDITIONAL /* the condition, then the two values */
} expression_kind;

typedef struct expression expression;
typedef VECTOR(expression *) expression_list;

struct expression {
  expression_kind kind;
  token_kind joint; /* in a chain: the operator before this operand */
  source_place joint_at;
  source_place at; /* where it starts */
  token token;
  expression_list operands;
};

/* ---- Statements ---- */

/* What one function does with a name, whichever of its variables that means. */
typedef struct name_usage {
  const struct declaration *function;
  bool has_computed_index;
} name_usage;

typedef struct loop_axis {
  symbol *name;
  source_place at;
  ir_type type;            /* IR_VOID unless it is written */
  expression *begin, *end; /* NULL in a loop over a field */
} loop_axis;

typedef enum statement_kind {
  STATEMENT_LET,      /* name: type = value */
  STATEMENT_VAR,      /* likewise; either the type or the value may be missing */
  STATEMENT_SHARED,   /* name: type[sizes] */
  STATEMENT_ASSIGN,   /* target operation value */
  STATEMENT_CALL,     /* value; `assert` and `barrier` are calls too */
  STATEMENT_IF,       /* value, body, other */
  STATEMENT_WHILE,    /* value, body */
  STATEMENT_FOR,      /* axes, body, and in `value` the field, if any */
  STATEMENT_PARALLEL, /* likewise, and the sizes of its blocks, if any */
  STATEMENT_BLOCK,    /* name, body */
  STATEMENT_LEAVE,    /* name */
  STATEMENT_BREAK,
  STATEMENT_CONTINUE,
  STATEMENT_RETURN /* value, if any */
} statement_kind;

typedef struct statement statement;
typedef VECTOR(statement *) statement_list;

struct statement {
  statement_kind kind;
  source_place at;
  symbol *name;
  const name_usage *usage;
  value_type type;
  token_kind operation; /* TOKEN_ASSIGN, or the operator of an update */
  expression *target, *value;
  VECTOR(loop_axis) axes;
  expression_list sizes;
  statement_list body, other;
};

/* ---- Declarations ---- */

/* Or a struct's member. */
typedef struct parameter {
  symbol *name;
  source_place at;
  value_type type;
  bool is_field;
  int axes;
  memory_type memory;  /* of a member, or of a parameter that is a pointer */
  int64_t offset;      /* of a member, once translated */
  tw_access access;    /* of a host task's field */
  expression_list box; /* likewise: a begin and an end for each axis, if it has only some cells */
} parameter;

/* A node of a `layout`, or the whole of a `field` or an `array`. */
typedef struct layout_node {
  ir_snode_kind kind;
  source_place at;
  expression *sizes[TW_MAX_AXES]; /* NULL for an axis that it lacks */
  expression *capacity, *chunk;
  VECTOR(struct layout_node *) children;
  struct declaration *field; /* of a place */
  expression_list offsets;
  bool apart, is_array, is_node;
} layout_node;

typedef enum declaration_kind {
  DECLARATION_CONST,
  DECLARATION_FIELD,
  DECLARATION_FUNC,
  DECLARATION_HOST,
  DECLARATION_KERNEL,
  DECLARATION_PROGRAM,
  DECLARATION_STRUCT
} declaration_kind;

typedef struct declaration {
  declaration_kind kind;
  symbol *name;
  source_place at;
  value_type type; /* of the constant, the cell or the result; of IR_VOID if none is written */
  expression *value;
  VECTOR(parameter) parameters;
  statement_list body;
  source_place end; /* of the body */
  int axes;         /* of a field */
  int number;       /* among the module's fields, its kernels or its host tasks */
  /* Kept by the translation: */
  bool is_open, is_translated;
  room room; /* of a struct */
  const struct value *constant;
  const ir_function *user; /* the last function that named the field, */
  int param;               /* and the field's parameter there */
} declaration;

typedef struct module_syntax {
  VECTOR(declaration *) declarations;
  VECTOR(layout_node *) trees;
  int field_count, kernel_count, host_count;
} module_syntax;

/* The tree is in the file's scratch memory. Each declaration is entered in its symbol. */
module_syntax read_module(source_file *file, symbol_table *symbols, const char *source);

#endif
