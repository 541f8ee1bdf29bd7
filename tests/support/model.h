/* A runtime in miniature: it binds launches into a task list, and runs kernels or tasks on the interpreter. With no
 * compiler and no threads, it can try the analyses and the passes on thousands of programs in seconds. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include "backends/reference/interpret.h"
#include "sfg/ir/module.h"
#include "sfg/passes/passes.h"
#include "tests/support/dice.h"

/* A field of the module, or one launch's result. */
typedef struct model_field {
  const char *name;
  const ir_layout *layout, *static_layout;
  char *base;
  int operand; /* in the window, or -1 */
} model_field;

typedef struct model {
  arena *arena;
  const ir_module *module;
  VECTOR(model_field) fields;
  task_list window;
  VECTOR(interpreter_argument) bound; /* by operand */
  bool hides_scalars;                 /* from the analyses, as the runtime does with those that keep changing */
  uint64_t launches;
  int faults;
} model;

/* Its fields hold zeros. */
model model_of(arena *arena, const ir_module *module);

/* `args` are as in ir_launch. A result is added to the fields. The first runs the whole kernel at once, unoptimised,
 * and the second adds its tasks to the window. */
void model_run(model *model, int kernel, const ir_word *args);
void model_queue(model *model, int kernel, const ir_word *args);

/* Runs the passes, and then the tasks in a random order that their schedule allows. Fails if an access faults that
 * was proved not to. */
void model_flush(model *model, pass_context *passes, dice *dice);

/* The address of a value, counted through the cells in row-major order and through each one's components. */
void *model_value(const model_field *field, int64_t number);
int64_t model_value_count(const model_field *field);

#endif
