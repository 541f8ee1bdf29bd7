/* One band or seam of a chain being executed, as calls of its members' code. */
#include "backends/cpu/slabs.h"

#include <string.h>

typedef struct runner {
  const chain *chain;
  execution *members;
  ir_word **totals; /* by member */
} runner;

int slabs_output_words(const step *step) {
  int words = output_words(step->members);
  for (int k = 1; k < step->chain->members.count; k++) words += output_words(&step->members[k]);
  return words;
}

/* A member that is not cut delivers its reductions at once, since a later member may use their cells. */
static void run_slab(void *user, int number, const int64_t bounds[2 * TILED_AXES]) {
  const runner *self = user;
  const execution *member = &self->members[number];
  int64_t box[2 * TW_MAX_AXES];
  const struct tile_axis *place = self->chain->members.items[number].axis;
  memcpy(box, member->range, sizeof box);
  for (int word = 0; word < 2 * TILED_AXES; word++)
    if (place[word / 2].is_cut) box[word] = bounds[word];
  execution_run_box(member, box, self->totals[number]);
  if (place[0].is_cut) return;
  totals_deliver(member->task, member->args, self->totals[number], 1, 0);
  totals_clear(member->task, self->totals[number]);
}

static int all_argument_words(const step *step) {
  int words = 0;
  for (int k = 0; k < step->chain->members.count; k++) words += argument_words(&step->members[k]);
  return words;
}

/* A chain's members are few enough for the stack. */
void slabs_run(const execution *whole, int piece, ir_word *outputs) {
  const step *step = whole->step;
  int count = step->chain->members.count;
  if (count < 1) return;
  execution members[count];
  ir_word *totals[count], args[all_argument_words(step)], *next_args = args;
  for (int k = 0; k < count; k++) {
    execution_bind(&members[k], whole->listener, whole->run, &step->members[k], next_args);
    next_args += argument_words(&step->members[k]);
    totals[k] = outputs;
    totals_clear(members[k].task, outputs);
    outputs += output_words(&step->members[k]);
  }
  visit_slabs(step->chain, step->is_seam, piece, run_slab, &(runner){step->chain, members, totals});
}

void slabs_finish(const execution *whole, const ir_word *outputs, int count) {
  const step *step = whole->step;
  int stride = slabs_output_words(step);
  for (const struct step *member = step->members; member < step->members + step->chain->members.count; member++) {
    ir_word args[argument_words(member)];
    execution own;
    if (output_words(member) > 1) {
      execution_bind(&own, whole->listener, whole->run, member, args);
      totals_deliver(own.task, args, outputs, count, stride);
    }
    outputs += output_words(member);
  }
}

void slabs_run_all(const execution *whole) {
  const step *step = whole->step;
  ir_word outputs[slabs_output_words(step)], totals[slabs_output_words(step)];
  for (int piece = 0; piece < whole->chunk_count; piece++) {
    slabs_run(whole, piece, piece ? outputs : totals);
    for (int k = 0, at = 0; piece && k < step->chain->members.count; at += output_words(&step->members[k++]))
      totals_add((const cpu_task *)step->members[k].task, totals + at, outputs + at);
  }
  slabs_finish(whole, totals, whole->chunk_count > 0);
}
