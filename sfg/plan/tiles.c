/* Gathering tasks into chains. A task that cannot join one moves before it or after it, as its edges allow. */
#include "sfg/plan/skew.h"
#include <inttypes.h>

/* Tasks in a row that may fail to join a chain before it ends. */
enum { MOST_MISSES = 8 };

typedef enum fate { FATE_BEFORE, FATE_MEMBER, FATE_AFTER, FATES } fate;

/* Tasks go by their numbers from before any moved. */
typedef struct gatherer {
  arena *arena;
  const task_list *list;
  tile_limits limits;
  text *notes;
  int *order;
  int_vector *predecessors;
  fate *fates; /* FATE_BEFORE outside the stretch being looked at */
  chain_list chains;
} gatherer;

static const task *task_at(const gatherer *self, int at) { return &self->list->tasks.items[self->order[at]]; }

static fate earliest_fate(const gatherer *self, int number) {
  fate latest = FATE_BEFORE;
  EACH (before, self->predecessors[number])
    if (self->fates[*before] > latest) latest = self->fates[*before];
  return latest;
}

/* Gives each task from `first` on its fate, and returns the end of the last member. */
static int grow(gatherer *self, skewer *growing, int first, int end, const char **obstacle) {
  int last = first;
  for (int at = first; at < end && at - last <= MOST_MISSES; at++) {
    fate earliest = earliest_fate(self, self->order[at]);
    const char *problem =
        earliest == FATE_AFTER ? "it follows one that did not" : skewer_add(growing, task_at(self, at));
    self->fates[self->order[at]] = !problem ? FATE_MEMBER : earliest == FATE_BEFORE ? FATE_BEFORE : FATE_AFTER;
    if (!problem) last = at;
    if (at == last + 1 || !problem) *obstacle = problem;
  }
  return last + 1;
}

static void note(const gatherer *self, const chain *chain, int first, const char *problem, const char *obstacle) {
  text *notes = self->notes;
  if (!notes || (problem && task_at(self, first)->meta->cells < (double)self->limits.near_bytes / 16)) return;
  text_printf(notes, "  task %d and the next %d of its chain are %s", task_at(self, first)->source,
              chain->members.count - 1, problem ? "not tiled: " : "tiled");
  if (problem)
    text_add(notes, problem);
  else
    text_printf(notes, ", in %d bands with slabs of %" PRId64 " rows and a lag of %" PRId64, chain->bands,
                chain->step[0], chain->all.axis[0].lag);
  if (!problem && chain->step[1]) text_printf(notes, ", in strips of %" PRId64 " columns", chain->step[1]);
  if (obstacle) text_printf(notes, "; the task after them did not join, as %s", obstacle);
  text_add(notes, "\n");
}

/* Sorts a stretch by fate, and returns where its members start. */
static int sort_by_fate(gatherer *self, int first, int end) {
  const int *unsorted = COPY_ARRAY(self->arena, int, self->order + first, end - first);
  int next = first, start = first;
  for (fate fate = FATE_BEFORE; fate < FATES; fate++) {
    if (fate == FATE_MEMBER) start = next;
    for (int k = 0; k < end - first; k++)
      if (self->fates[unsorted[k]] == fate) self->order[next++] = unsorted[k];
  }
  return start;
}

static void gather(gatherer *self, int first, int end) {
  while (first < end) {
    if (!may_start_chain(task_at(self, first))) {
      first++;
      continue;
    }
    skewer growing = {self->arena, self->list, self->limits};
    const char *obstacle = NULL;
    int stop = grow(self, &growing, first, end, &obstacle);
    const char *problem = skewer_finish(&growing);
    note(self, &growing.chain, first, problem, obstacle);
    growing.chain.first = problem ? first : sort_by_fate(self, first, stop);
    for (int at = first; at < min64(end, stop + MOST_MISSES); at++) self->fates[self->order[at]] = FATE_BEFORE;
    gather(self, first, growing.chain.first);
    if (!problem) PUSH(self->arena, self->chains, growing.chain);
    first = problem && stop - first > growing.chain.members.count ? first + 1
                                                                  : growing.chain.first + growing.chain.members.count;
  }
}

/* Spares a window of small tasks the search. */
static bool has_large_task(const task_list *list, tile_limits limits) {
  EACH (task, list->tasks)
    if (task->meta->cells * 8 * task->meta->uses.count * 16 > (double)limits.near_bytes) return true;
  return false;
}

chain_list find_chains(arena *arena, task_list *list, tile_limits limits, text *notes) {
  int count = list->tasks.count;
  if (!limits.near_bytes || count < 2 || !(limits.is_forced || has_large_task(list, limits))) return (chain_list){0};
  gatherer self = {arena,
                   list,
                   limits,
                   notes,
                   NEW_ARRAY(arena, int, count),
                   NEW_ARRAY(arena, int_vector, count),
                   NEW_ARRAY(arena, fate, count)};
  graph edges = order_of(arena, list);
  EACH (edge, edges) PUSH(arena, self.predecessors[edge->to], edge->from);
  for (int at = 0; at < count; at++) self.order[at] = at;
  gather(&self, 0, count);
  const task *before = COPY_ARRAY(arena, task, list->tasks.items, count);
  for (int at = 0; at < count; at++) list->tasks.items[at] = before[self.order[at]];
  return self.chains;
}
