/* A window before and after the passes, as a picture. */
#ifndef SFG_PLAN_SVG_H
#define SFG_PLAN_SVG_H

#include "sfg/graph/graph.h"

typedef struct drawn_task {
  const char *title, *states;
  int_vector sources;
} drawn_task;

typedef struct drawn_edge {
  int from, to;
  bool is_flow;
  const char *label;
} drawn_edge;

/* The tasks of a list, and the edges between them that no others imply. It outlasts the passes. */
typedef struct drawing {
  VECTOR(drawn_task) tasks;
  VECTOR(drawn_edge) edges;
} drawing;

drawing draw_tasks(arena *arena, const task_list *list);
void print_svg(text *out, const drawing *before, const drawing *after);

#endif
