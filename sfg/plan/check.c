/* The plan checker. It shares nothing with the planner: it searches the schedule from each task. */
#include "sfg/plan/plan.h"

typedef struct checker {
  const schedule *schedule;
  int *paths; /* by task: how many waits lead into it from the start or from what the start reaches */
  int *stack;
} checker;

static void search(const checker *self, int start) {
  const schedule *schedule = self->schedule;
  for (int task = 0; task < schedule->task_count; task++) self->paths[task] = 0;
  int height = 0;
  self->stack[height++] = start;
  while (height) {
    int task = self->stack[--height];
    for (int k = schedule->first_successor[task]; k < schedule->first_successor[task + 1]; k++)
      if (!self->paths[schedule->successors[k]]++) self->stack[height++] = schedule->successors[k];
  }
}

static void check_counts(arena *scratch, const schedule *schedule) {
  int *waits = NEW_ARRAY(scratch, int, schedule->task_count);
  for (int task = 0; task < schedule->task_count; task++) {
    for (int k = schedule->first_successor[task]; k < schedule->first_successor[task + 1]; k++) {
      int successor = schedule->successors[k];
      if (successor <= task || successor >= schedule->task_count)
        fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: task %d has successor %d", task, successor);
      waits[successor]++;
    }
  }
  for (int task = 0; task < schedule->task_count; task++)
    if (waits[task] != schedule->waits[task])
      fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: task %d counts %d waits but has %d", task,
           schedule->waits[task], waits[task]);
}

void check_schedule(arena *scratch, const schedule *schedule, const graph *edges, bool in_order) {
  int count = schedule->task_count;
  check_counts(scratch, schedule);
  checker self = {schedule, NEW_ARRAY(scratch, int, count), NEW_ARRAY(scratch, int, count)};
  int_vector *targets = NEW_ARRAY(scratch, int_vector, count);
  EACH (edge, *edges) PUSH(scratch, targets[edge->from], edge->to);
  int *asked_by = NEW_ARRAY(scratch, int, count);

  for (int task = 0; task < count; task++) {
    search(&self, task);
    EACH (target, targets[task]) {
      if (!self.paths[*target])
        fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: the edge %d -> %d is not ordered", task, *target);
      asked_by[*target] = task + 1;
    }
    for (int k = schedule->first_successor[task]; k < schedule->first_successor[task + 1]; k++) {
      int successor = schedule->successors[k];
      if (self.paths[successor] > 1 || (!in_order && asked_by[successor] != task + 1))
        fail(scratch->failure, TW_ERROR_INTERNAL, "plan check: the wait %d -> %d could be dropped", task, successor);
    }
  }
}
