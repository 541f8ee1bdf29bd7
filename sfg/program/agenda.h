/* An agenda: a program as the thread that runs it sees it.
 *
 * That thread has the control flow, and the values that follow from constants, arguments and loop indices. All that
 * depends on a field or on a kernel's result is in kernels of the agenda's own, which pass values on in cells. */
#ifndef SFG_PROGRAM_AGENDA_H
#define SFG_PROGRAM_AGENDA_H

#include "sfg/ir/module.h"

/* The id of a value of the agenda's code, or else a field: a parameter of the code, or past those, a cell. */
typedef struct agenda_operand {
  bool is_field;
  int number;
} agenda_operand;

typedef enum agenda_step_kind {
  STEP_LAUNCH,
  STEP_HOST_TASK, /* a scalar that the thread does not know is a cell among its operands */
  STEP_FETCH      /* reads its one operand, a cell, for a branch or a range */
} agenda_step_kind;

enum { NO_CELL = -1, PROGRAM_RESULT = -2 };

typedef struct agenda_step {
  agenda_step_kind kind;
  int callee;      /* among the module's host tasks, or its kernels and then the agenda's */
  int result;      /* of a launch: the field that takes it, or one of the above */
  bool is_its_own; /* the launch of statements of the program's */
  const ir_position *position;
  VECTOR(agenda_operand) operands;
} agenda_step;

/* A field of which each run has its own. */
typedef struct agenda_cell {
  const char *name;
  ir_type type;
  int components, length; /* only an array has a length, and an axis */
  bool is_fetched;        /* the host must be able to see it */
} agenda_cell;

typedef struct agenda {
  const ir_function *code; /* with STEPs. It has the program's parameters and result, and touches no field */
  VECTOR(agenda_step) steps;
  VECTOR(agenda_cell) cells;
  /* Not yet prepared: the program's statements, and copies of the module's kernels that load scalars from cells. */
  VECTOR(struct agenda_kernel {
    ir_function *function;
    bool is_copy;
  }) kernels;
} agenda;

/* It lives in `arena`, and refers to the program's names and positions. */
agenda *make_agenda(arena *arena, struct arena *scratch, const ir_module *module, const ir_function *program);

/* ---- Between the parts ---- */

/* forward.c: gives a copy in which a variable is read only where control flow decides its value, and in which those
 * that are never read and the branches that constants rule out are gone. */
ir_function *forward_variables(arena *arena, const ir_function *program);

/* sides.c. By id: the nests that the thread runs, as they hold a step, a `while` or a parallel loop, or leave another
 * such. Whatever else is directly in one of them or in the program is an item, which goes as a whole to the thread or
 * to a kernel. */
typedef struct sides {
  bool *is_control;
  bool *is_remote; /* of an item that goes to a kernel, and of a variable that lives in a cell */
} sides;

sides choose_sides(arena *arena, const ir_function *program);

/* The instruction and all that is nested in it. */
static inline ir_block all_of(arena *arena, const ir_inst *item) {
  return ir_flatten(arena, &(ir_block){(ir_inst **)&item, 1, 1});
}

#endif
