/* Telling a program what the passes and the planner make of a window. */
#ifndef SFG_PLAN_JSON_H
#define SFG_PLAN_JSON_H

#include "sfg/plan/tiles.h"

/* As explain_tasks, in one JSON object. */
void explain_as_json(text *out, task_list *list, unsigned disabled, tile_limits tiles);

#endif
