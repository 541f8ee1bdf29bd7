/* Edges from footprints. Each state keeps its writers (the last must-write and the may-writes since) and its readers
 * since that must-write, as boxes. */
#include "sfg/graph/graph.h"

#include "sfg/graph/entries.h"

typedef struct history {
  entry_set writers, readers;
  entry last_write, last_read; /* of the last task that used the state; with no box if it had none */
} history;

typedef struct builder {
  arena *arena;
  bool groups, only_order, scatters_alone;
  graph edges;
  int task, state;
  int first_edge;             /* of this task and state */
  int *latest;                /* by task and kind: 1 + the last edge from it */
  entry_set writers, readers; /* that the access being added must follow */
} builder;

static void add_edge(builder *self, int from, edge_kind kind, bool strict) {
  int *latest = &self->latest[from * EDGE_KINDS + (int)kind];
  if (*latest > self->first_edge) {
    self->edges.items[*latest - 1].strict &= strict;
    return;
  }
  PUSH(self->arena, self->edges, (edge){from, self->task, kind, self->state, strict});
  *latest = self->edges.count;
}

static bool is_strict(const builder *self, const entry *writer) {
  for (int k = self->readers.count - 1; k >= 0; k--) {
    const entry *reader = &self->readers.items[k];
    if (reader->task > writer->task && boxes_meet(reader->box, writer->box)) return false;
  }
  return true;
}

static ir_op group_of(const builder *self, const footprint *access) {
  bool is_alone = access->is_scatter && self->scatters_alone;
  return self->groups && access->kind == ACCESS_REDUCE && !is_alone ? access->combine : IR_CONST;
}

static void add_edges(builder *self, const history *past, const footprint *access) {
  /* Where a read or another write lies between two reductions of a group, its own edges order them. */
  entries_meeting(self->arena, &past->writers, &access->box, group_of(self, access), &self->writers);
  self->readers.count = 0;
  if (access->kind != ACCESS_READ) entries_meeting(self->arena, &past->readers, &access->box, IR_CONST, &self->readers);
  EACH (writer, self->writers) {
    if (access->kind == ACCESS_READ || access->kind == ACCESS_REDUCE) add_edge(self, writer->task, EDGE_RAW, false);
    if (access->kind != ACCESS_READ)
      add_edge(self, writer->task, EDGE_WAW, !self->only_order && is_strict(self, writer));
  }
  EACH (reader, self->readers) add_edge(self, reader->task, EDGE_WAR, false);
}

/* An earlier access may go if this one covers it and follows it, and is in conflict with whatever that one is. Reads,
 * and a group's reductions, follow others of their own kind only by way of the last task. */
static void forget_implied(builder *self, history *past, const footprint *access) {
  bool reads = access->kind == ACCESS_READ;
  ir_op group = group_of(self, access);
  if (!reads && group == IR_CONST) {
    entries_erase(self->arena, &past->writers, &access->box, self->task);
    entries_erase(self->arena, &past->readers, &access->box, self->task);
    return;
  }
  const entry *between = reads ? &past->last_write : &past->last_read;
  if (between->box && boxes_meet(between->box, &access->box))
    entries_drop_followed(reads ? &past->readers : &past->writers, &access->box, group, between);
}

static void add_use(builder *self, history *past, const state_use *use) {
  self->first_edge = self->edges.count;
  EACH (access, use->footprints) add_edges(self, past, access);
  EACH (access, use->footprints)
    if (access->kind == ACCESS_MUST_WRITE || self->only_order) forget_implied(self, past, access);
  past->last_write.box = past->last_read.box = NULL;
  EACH (access, use->footprints) {
    entry added = {self->task, group_of(self, access), &access->box};
    if (access->kind != ACCESS_READ) entries_add(self->arena, &past->writers, past->last_write = added);
    if (access->kind == ACCESS_READ || (access->kind == ACCESS_REDUCE && !self->groups))
      entries_add(self->arena, &past->readers, past->last_read = added);
  }
}

static graph build(arena *arena, const task_list *list, bool reduction_groups, bool only_order) {
  builder self = {arena, reduction_groups, only_order, list->scatters_alone,
                  .latest = NEW_ARRAY(arena, int, list->tasks.count *EDGE_KINDS)};
  history *states = NEW_ARRAY(arena, history, list->state_count + 1);
  footprint output = {.kind = ACCESS_MUST_WRITE};
  const state_use printing = {.footprints = {&output, 1, 1}};
  for (self.task = 0; self.task < list->tasks.count; self.task++) {
    const task *task = &list->tasks.items[self.task];
    EACH (use, task->meta->uses) {
      self.state = state_of(list, task, use);
      add_use(&self, &states[self.state], use);
    }
    self.state = list->state_count;
    if (task->meta->prints) add_use(&self, &states[self.state], &printing);
  }
  return self.edges;
}

graph graph_of(arena *arena, const task_list *list, bool reduction_groups) {
  return build(arena, list, reduction_groups, false);
}

graph order_of(arena *arena, const task_list *list) { return build(arena, list, true, true); }

const char *edge_kind_name(edge_kind kind) { return kind == EDGE_RAW ? "RAW" : kind == EDGE_WAW ? "WAW" : "WAR"; }
