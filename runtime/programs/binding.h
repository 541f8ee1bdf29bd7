/* A program with its fields known: each launch has its variant, and the waits are placed. */
#ifndef RUNTIME_PROGRAMS_BINDING_H
#define RUNTIME_PROGRAMS_BINDING_H

#include "runtime/holds/regions.h"
#include "runtime/variant.h"
#include "sfg/program/waits.h"

typedef struct bound_step {
  /* Of a launch: */
  variant *variant;
  const ir_word *words; /* but for its scalars */
  tw_field *result;
  /* Of a host task: one for each parameter, which for a scalar is empty. */
  part *parts;
} bound_step;

/* What a field_use's number stands for. */
typedef struct used_field {
  tw_field *field; /* of a sparse tree, any of its fields; NULL for the staging field of `part` */
  part *part;
  bool is_written;
} used_field;

typedef struct bound_program {
  const tw_kernel *program;
  ir_word *words; /* by parameter, and then the address of each cell */
  tw_field *result;
  /* bind_program fills these: */
  const ir_layout **layouts; /* by parameter */
  bound_step *steps;
  VECTOR(used_field) used;
  flow flow;
  bool prints, needs_all;
} bound_program;

/* The agenda's cells that are fetched, or else the others, in their order. */
ir_tree cell_tree(arena *arena, const agenda *agenda, bool are_fetched);
/* Puts the fields of such a tree among the words. */
void bind_cells(bound_program *self, tw_field *const *fields, bool are_fetched);

/* Fails as the arena does. */
void bind_program(arena *arena, bound_program *self);

static inline launch launch_of(const bound_step *own) {
  return (launch){&own->variant->kernel->form, own->variant, own->result, own->result ? FUTURE_OF_RESULT : FUTURE_NONE};
}

/* Fill the words of a launch: all of them, or only its scalars. `values` are a walker's. */
void spell_launch(const bound_program *self, int step, const ir_word *values, ir_word *words);
static inline void spell_scalars(const agenda_step *given, const ir_word *values, ir_word *words) {
  for (int k = 0; k < given->operands.count; k++)
    if (!given->operands.items[k].is_field) words[k] = values[given->operands.items[k].number];
}

/* Makes a refusal a failure of the arena's. */
void require_ok(const arena *arena, tw_status status);

#endif
