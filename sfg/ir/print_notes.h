/* What the printer puts on which line. */
#ifndef SFG_IR_PRINT_NOTES_H
#define SFG_IR_PRINT_NOTES_H

#include "sfg/ir/ir.h"

typedef struct print_note {
  int uses;                 /* by instructions that are printed */
  int order;                /* in the text */
  bool is_quiet;            /* it has no line of its own: it is dead, or is written inside another */
  bool is_first;            /* a SET that is written as its local's declaration */
  const char *jump;         /* of a BLOCK that needs no label: "break" or "continue" */
  const char **index_names; /* of a loop; the printer makes them unique */
  const char *name;         /* the printer gives it */
} print_note;

/* A note for each instruction, by id. */
print_note *print_take_notes(arena *arena, const ir_function *function);

static inline bool print_is_update(const ir_inst *inst) { return inst->op == IR_ATOMIC || inst->op == IR_UPDATE; }
/* Such as "+=", or NULL. */
const char *print_update_operator(ir_op combine);
/* Whether it reads as `place = value`, or as `place += value` and its kin. */
bool print_is_assignment(const print_note *notes, const ir_inst *inst);
/* Whether `a < b` or `a <= b` reads from the other side. */
bool print_is_mirrored(const print_note *notes, const ir_inst *inst);
/* The instruction of a block that has one line, or else NULL. */
const ir_inst *print_only_line(const print_note *notes, const ir_block *block);

#endif
