/* Task lists that have footprints and no code, for the tests of the graph and the planner. */
#ifndef TESTS_SUPPORT_FOOTPRINTS_H
#define TESTS_SUPPORT_FOOTPRINTS_H

#include "sfg/graph/tasks.h"
#include "tests/support/dice.h"

/* A list of no tasks over `states` scalar fields, each its own state. */
task_list list_of_states(arena *arena, int states);

/* Appends a task that touches nothing yet. */
task_meta *add_bare_task(arena *arena, task_list *list);
void add_access(arena *arena, task_meta *task, int state, footprint access);

typedef struct random_list_shape {
  int tasks, states, axes, side;
  bool reductions;
} random_list_shape;

/* Tasks of one to three accesses each, to boxes inside 0..side on every axis. */
task_list random_list(arena *arena, dice *dice, random_list_shape shape);

#endif
