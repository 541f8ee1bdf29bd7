/* The translation of the syntax tree to IR. One pass checks types, folds constants, splits vectors and inlines. */
#ifndef SFG_IR_PARSE_TRANSLATOR_H
#define SFG_IR_PARSE_TRANSLATOR_H

#include "sfg/base/map.h"
#include "sfg/ir/build.h"
#include "sfg/ir/parse/syntax.h"

typedef enum scalar_kind {
  SCALAR_COMPUTED, /* `inst` */
  SCALAR_CONSTANT, /* `bits`; it becomes an instruction at each use, so it is visible everywhere */
  /* These have no type yet: */
  SCALAR_WHOLE,
  SCALAR_REAL,
  SCALAR_CHOICE /* one of two untyped scalars, picked at run time */
} scalar_kind;

typedef struct scalar {
  scalar_kind kind;
  union {
    ir_inst *inst;
    ir_word bits;
    exact_integer whole;
    double real;
    const struct choice *choice;
  };
} scalar;

typedef struct choice {
  ir_inst *condition; /* a bool, or a LOCAL that holds it */
  scalar sides[2];    /* for true, and for false */
} choice;

/* What an expression gives. A call that gives nothing has the type IR_VOID and no parts. */
typedef struct value {
  value_type type; /* while untyped, what it would become by default: of IR_I32 or IR_F32 */
  bool is_untyped;
  scalar *parts; /* one for each component */
} value;

typedef struct address_term {
  ir_inst *index; /* an i64 */
  int64_t stride;
  const struct address_term *next;
} address_term;

/* A place in mapped memory: so many bytes past where the parameter `pointer` points. */
typedef struct address {
  memory_type type; /* of what lies there */
  const char *name;
  int pointer;
  int64_t offset;
  const address_term *terms;
  bool is_struct; /* it stands for the struct there, and not for a pointer */
} address;

typedef enum binding_kind { BINDING_VALUE, BINDING_VARIABLE, BINDING_FIELD, BINDING_MEMORY } binding_kind;

/* What a name stands for. */
typedef struct binding {
  binding_kind kind;
  symbol *name;
  value value;       /* of a variable or a field, only the type */
  const char *fixed; /* of a value: why it cannot be assigned */
  ir_inst **locals;  /* of a variable: one array, or a scalar local for each component */
  int param, axes;   /* of a field */
  const int *sizes;  /* of a field that is a shared array, whose `locals` have a flat array for each component */
  address address;   /* of a pointer or a struct */
  /* Of a local name: */
  source_place at;
  const struct frame *frame;
  int scope;
  struct binding *hidden, *previous; /* the one of the same name, and the one made before it */
} binding;

typedef enum region_kind { REGION_LABELLED, REGION_LOOP, REGION_ITERATION, REGION_PARALLEL, REGION_BODY } region_kind;

/* Instructions that something may leave. They move into a BLOCK at the region's end, and only if something did. */
typedef struct region {
  region_kind kind;
  const symbol *label;
  ir_block *parent;
  int start;       /* its first instruction in `parent` */
  ir_inst *block;  /* NULL until it is left */
  bool is_left;    /* by a statement that can be reached */
  ir_block locals; /* go just before it */
  struct region *outer;
} region;

/* A kernel, an inlined call, a program, or a constant being computed. It sees no local name of another frame. */
typedef struct frame {
  const declaration *owner;
  region *regions; /* the innermost one */
  bool is_reachable;
  value result;              /* if the only `return` ends the body; otherwise it is in `body.locals` */
  region body;               /* starts at the statement that holds the first other `return` */
  source_place early_return; /* the first that leaves it */
} frame;

/* The loop in blocks that is being translated. */
typedef struct block_loop {
  ir_inst *loop;
  region *iteration; /* its shared arrays go before this */
  int64_t shared_bytes;
} block_loop;

typedef struct translator {
  source_file *file;
  arena *scratch;
  ir_module *module;
  ir_builder builder;
  frame *frame;
  block_loop *blocks;
  binding *bindings; /* the newest */
  int scope;
  int_map derived; /* 1 + the number of each parameter that the function being built finds from a pointer */
  int64_t pool_bytes;
  int64_t steps;       /* less the instructions of the function being built */
  bool wants_constant; /* outside kernels and funcs, where nothing can run */
  int untaken_depth;   /* of lazy operands that a constant condition skips: their arithmetic cannot fail */
} translator;

/* ---- scope.c: names, regions, positions and limits ---- */

/* Starts the function that instructions go to. `memory` is the module's if it is kept. */
void translator_start(translator *self, arena *memory, const char *name, source_place at);
/* Counts steps, and fails past the limits on steps and instructions. */
void translator_spend(translator *self, source_place at, int steps);
/* Gives this position to the instructions that follow. */
void translator_locate(translator *self, source_place at);

void scope_open(translator *self);
void scope_close(translator *self);
void scope_bind(translator *self, source_place at, binding meaning);
bool scope_declares(const translator *self, const symbol *name);
/* The local name, or else the module's constant or field. */
const binding *scope_find(translator *self, const expression *name);
/* Fails unless `node` names a field; for the first, a shared array will do. `user` says what needs one. */
const binding *scope_find_cells(translator *self, const expression *node, const char *user);
const binding *scope_find_field(translator *self, const expression *node, const char *user);

void region_open(translator *self, region *opened, region_kind kind, const symbol *label);
void region_leave(translator *self, region *left);
void region_close(translator *self, region *closed);

/* ---- value.c: values and their types ---- */

value value_create(translator *self, source_place at, value_type type);
value value_of(translator *self, source_place at, ir_inst *inst);
value value_constant(translator *self, source_place at, ir_type type, ir_word bits);
value value_untyped(translator *self, source_place at, scalar number);
/* A scalar stands for every component. */
static inline scalar value_part(value whole, int component) { return whole.parts[whole.type.length ? component : 0]; }
value value_component(value whole, int component);
bool value_is_constant(value whole);
/* An instruction for a component of a typed value. */
ir_inst *value_emit(translator *self, value whole, int component);
/* Such as "f32x2" or "an integer", for messages. */
const char *value_description(const translator *self, value described);

/* Gives an untyped value this type, which it must fit. A typed one is returned as it is. */
value value_adopt(translator *self, source_place at, value from, ir_type type);
/* Gives an untyped value its default type. */
value value_settle(translator *self, source_place at, value from);
value value_repeat(translator *self, source_place at, value from, int length);
/* The implicit conversion to a target, which `target` names for the message. */
value value_convert(translator *self, source_place at, value from, value_type type, const char *target);
value value_cast(translator *self, source_place at, value from, ir_type type);
value value_condition(translator *self, source_place at, value from);
/* An i32 or an i64 for each component of an integer. */
value value_index(translator *self, source_place at, value from);
/* The type that operands share, in a value with no parts. `user` names the operator for the message. */
value value_common(const translator *self, source_place at, const char *user, int count, const value *operands);
/* The number in a constant integer scalar. */
exact_integer value_integer(const translator *self, source_place at, value from, const char *what);

/* ---- arithmetic.c ---- */

/* An arithmetic op on each component, folded where its operands are constant. `user` is its name in the text. */
value arithmetic_apply(translator *self, source_place at, ir_op op, const char *user, int count, const value *operands);
value arithmetic_pair(translator *self, source_place at, ir_op op, const char *user, value a, value b);
/* Any binary operator but `and` and `or`. */
value arithmetic_operator(translator *self, source_place at, token_kind operation, value a, value b);
/* `condition` is of bools. */
value arithmetic_select(translator *self, source_place at, const char *user, value condition, value a, value b);

/* ---- lazy.c ---- */

value translate_conditional(translator *self, const expression *node);
value translate_logical(translator *self, const expression *chain);
value translate_comparisons(translator *self, const expression *chain);

/* ---- place.c: variables, cells and components ---- */

/* Something that is read or assigned, with its indices already computed. */
typedef struct place {
  source_place at;
  binding whole; /* what is indexed; its name is NULL for the value of an expression */
  value_type type;
  bool needs_indices; /* a field that has axes, by its bare name */
  ir_inst *indices[TW_MAX_AXES];
  bool is_flat; /* a cell in mapped memory, whose components are elements of the field */
  bool is_component;
  int component;
  ir_inst *computed_component; /* in place of `component`, where that is not known to be in range */
} place;

typedef enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE } access_kind;

typedef struct request {
  access_kind kind;
  ir_op combine;
  ir_inst *operand;
} request;

/* `index` is NULL for a scalar local. */
ir_inst *access_local(translator *self, ir_inst *local, ir_inst *index, request asked);
place translate_place(translator *self, const expression *node);
value place_read(translator *self, const place *from);
/* `operation` is TOKEN_ASSIGN, or the operator of an update such as `+=`. */
void place_assign(translator *self, const place *to, token_kind operation, value operand);
/* An atomic update, which gives the old value. IR_SUB adds the negation. */
value place_update(translator *self, const place *to, ir_op combine, const char *user, value operand);

/* ---- structs.c and pointers.c: mapped memory ---- */

void translate_struct(translator *self, declaration *record);
declaration *struct_named(const translator *self, memory_type type);
room room_of(translator *self, memory_type type);
const char *memory_type_spelling(const translator *self, memory_type type);

binding receive_pointer(translator *self, const parameter *declared);
binding pass_pointer(translator *self, const parameter *declared, const expression *node);
/* Applies the index or the member of `node` to a pointer or a struct. */
void follow_pointer(translator *self, place *where, const expression *node);

/* ---- expression.c, builtins.c, statement.c and function.c ---- */

value translate_expression(translator *self, const expression *node);
value translate_condition(translator *self, const expression *node);
/* Its result may be of IR_VOID. */
value translate_call(translator *self, const expression *call);
/* Computes a module's constant, once. */
value translate_const(translator *self, declaration *constant, source_place use);

void builtins_enter(symbol_table *symbols);
value translate_builtin(translator *self, const expression *call);
void call_require_arguments(const translator *self, const expression *call, int least, int most);

/* `is_tail`: the function ends after this statement. */
void translate_statement(translator *self, const statement *node, bool is_tail);
void translate_return(translator *self, const statement *node, bool is_tail);

value translate_inlined(translator *self, declaration *callee, const expression *call);
/* Fails unless a field of `type` and `axes` suits the parameter. */
void call_require_field(const translator *self, const expression *argument, const parameter *wanted, value_type type,
                        int axes);
/* A kernel, a program, or a func on its own in order to check it. */
ir_function *translate_function(translator *self, declaration *function);

/* ---- blocks.c: loops in blocks ---- */

/* For the `bits` of the loop. */
ir_word translate_block_sizes(translator *self, const statement *loop);
void translate_shared(translator *self, const statement *node);
ir_inst *access_shared(translator *self, const place *where, int component, request asked);
value translate_barrier(translator *self, const expression *call, int op);
value translate_block_counter(translator *self, const expression *call, int op);

/* ---- sparse.c: builtins ---- */

value translate_cell_builtin(translator *self, const expression *call, int op);
value translate_deactivate_all(translator *self, const expression *call, int op);
value translate_rescale_index(translator *self, const expression *call, int unused);

/* ---- tree.c and program.c ---- */

ir_tree translate_tree(translator *self, const layout_node *root);
ir_host translate_host(translator *self, const declaration *host);
/* A call of a kernel, a host task or a program, in a program. */
value translate_step(translator *self, declaration *callee, const expression *call);

#endif
