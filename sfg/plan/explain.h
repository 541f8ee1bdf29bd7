/* Telling a person what the passes and the planner make of a window. */
#ifndef SFG_PLAN_EXPLAIN_H
#define SFG_PLAN_EXPLAIN_H

#include "sfg/plan/tiles.h"

/* Runs the passes that are not `disabled` on `list`, and describes it before and after. */
void explain_tasks(text *out, task_list *list, unsigned disabled, tile_limits tiles, tw_format format);

/* Its kernels, its range and its place, on one line. */
void print_task_title(text *out, const task *task);

#endif
