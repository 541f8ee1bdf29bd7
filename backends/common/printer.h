/* Prints lowered IR as the statements of a C-like function, one scalar for each value.
 *
 * The dialect's prelude defines the types (i8 to f64, and `flag` for a bool) and the names in capitals. The function
 * has `args`, `box` and `out`, as sfg/lower/lower.h describes them. No text of the user's gets in but the ASCII
 * letters, digits and underscores of names. */
#ifndef BACKENDS_COMMON_PRINTER_H
#define BACKENDS_COMMON_PRINTER_H

#include "sfg/base/text.h"
#include "sfg/lower/lower.h"

/* A dialect embeds a printer as its first member. */
typedef struct printer {
  text *out;
  const ir_function *function;
  const task_interface *interface;
  /* Prints an instruction in the dialect's own way, or returns false. It must print every SWEEP. */
  bool (*dialect)(struct printer *printer, const ir_inst *inst);
  /* In CUDA C, signed integers do not wrap. In GLSL, conversions are constructors, a float literal is its bits, and a
   * field is an address. */
  enum { IN_C, IN_CUDA, IN_GLSL } language;
  int depth;
  int copy;                 /* keeps labels apart, where a dialect prints a block twice */
  const ir_position *noted; /* the last source line that a comment gave */
} printer;

/* Declares the fields' pointers and, but in GLSL, the scratch arrays, and prints the function's body. */
void print_body(printer *printer);
void print_block(printer *printer, const ir_block *block);
/* As the printer would with no dialect. */
void print_plain(printer *printer, const ir_inst *inst);
/* One line. A brace that ends it indents what follows, and one that starts it takes that back. */
void print_line(printer *printer, const char *format, ...) PRINTF_LIKE(2);

/* What a device's log sorts an iteration's records by, given its number. A block's stay in the order they came in. */
const char *log_order(const printer *printer, const char *number);

/* How much of the start of a user's name may go into the source. */
int safe_length(const char *name);
const char *c_type(ir_type type);
/* A constant's literal, a loop's counter, a block's label, or else the instruction's variable. */
const char *c_name(const printer *printer, const ir_inst *inst);
const char *c_pointer(const printer *printer, int param);
/* A value as a word, and a word as a value. */
const char *c_to_word(const printer *printer, ir_type type, const char *value);
const char *c_from_word(const printer *printer, ir_type type, const char *word);
const char *c_literal(const printer *printer, ir_type type, ir_word bits);
/* The expression for an instruction that has no blocks, given one for each operand. `local` stands for the target of
 * an access to a local. */
const char *c_expression(const printer *printer, const ir_inst *inst, const char *const *operands, const char *local);
/* `a op b` on scalars, for an op that is no library function. */
const char *c_binary(const printer *printer, ir_op op, ir_type type, const char *a, const char *b);
/* The operator that C has for an op on two numbers, or NULL. */
const char *c_operator(ir_op op);

#endif
