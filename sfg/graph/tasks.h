/* The tasks of one window in order, bound to the window's fields and scalars. */
#ifndef SFG_GRAPH_TASKS_H
#define SFG_GRAPH_TASKS_H

#include "sfg/meta/meta.h"

/* What a task's parameter is bound to: a field, or one launch's scalar. */
typedef struct operand {
  const char *name;  /* for explaining; NULL keeps it out of the code */
  known_param known; /* a field has its layout */
  bool is_temporary; /* nothing reads it after the window */
  int first_state;   /* of a field: its components are states from this number on */
  int slot;          /* for whoever made the list */
} operand;

typedef struct task {
  const ir_function *function;
  const task_meta *meta;
  const int *operands; /* by parameter */
  int source;          /* its number in the list before any pass; of a fused task, its first member's */
  int_vector members;  /* of a task that a pass rebuilt: the sources that it is made of */
  bool is_fixed;       /* no pass may rebuild it */
} task;

typedef struct task_list {
  VECTOR(operand) operands;
  VECTOR(task) tasks;
  int state_count;
} task_list;

/* Returns its number. */
int add_operand(arena *arena, task_list *list, operand added);

static inline int state_of(const task_list *list, const task *task, const state_use *use) {
  return list->operands.items[task->operands[use->param]].first_state + use->component;
}

/* As "x.value", or "v[1].value" for a component. */
void print_state(text *out, const task_list *list, int state);

/* What the window knows of a function's parameters. */
known_param *known_params(arena *arena, const task_list *list, const ir_function *function, const int *operands);

/* Makes `task` run `function`, a new one that it takes over and whose parameters are bound to `operands`: proves
 * accesses in range from what the window knows, simplifies, and analyses. */
void rebuild_task(arena *arena, const task_list *list, task *task, ir_function *function, const int *operands);

#endif
