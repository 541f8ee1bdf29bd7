/* The passes over a window's tasks. Each leaves the list in an order that gives the launches' results. */
#ifndef SFG_PASSES_PASSES_H
#define SFG_PASSES_PASSES_H

#include "sfg/graph/graph.h"

typedef struct pass_counts {
  int stores_removed, tasks_removed, tasks_fused, tasks_reordered, list_tasks_removed, tasks_demoted;
} pass_counts;

/* Beside the tw_pass bits: the part of fusion that takes tasks with inner loops. */
enum { PASS_FUSING_INNER_LOOPS = 1 << 30 };

typedef struct pass_context {
  arena *arena;
  unsigned disabled; /* tw_pass bits */
  pass_counts counts;
  text *notes; /* if not NULL, takes a line for what a pass did, or why it declined */
} pass_context;

void demote_activations(pass_context *context, task_list *list);
/* Even while it is switched off, it works out which lists are valid at the end. */
void remove_list_tasks(pass_context *context, task_list *list);
void remove_dead_stores(pass_context *context, task_list *list);
void fuse_tasks(pass_context *context, task_list *list);

/* The pipeline. */
void run_passes(pass_context *context, task_list *list);

#endif
