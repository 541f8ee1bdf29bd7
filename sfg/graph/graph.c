/* Edges from footprints. Each state keeps its writers (the last must-write and the may-writes since) and its readers
 * since that must-write, as boxes. */
#include "sfg/graph/graph.h"

/* Past this many entries in a set, a must-write no longer cuts them up. That only adds edges. */
enum { MAX_FRAGMENTS = 256 };

typedef struct entry {
  int task;
  ir_op reduces; /* a grouped reduction's operator, or IR_CONST */
  const box *box;
} entry;

typedef VECTOR(entry) entry_set;

typedef struct history {
  entry_set writers, readers;
} history;

typedef struct builder {
  arena *arena;
  bool groups, only_order, scatters_alone;
  graph edges;
  int task, state;
  int first_edge; /* of this task and state */
  int *latest;    /* by task and kind: 1 + the last edge from it */
  box_set pieces;
  entry_set split;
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

static bool is_strict(const history *past, const entry *writer, const box *written) {
  for (int k = past->readers.count - 1; k >= 0; k--) {
    const entry *reader = &past->readers.items[k];
    if (reader->task > writer->task && boxes_meet(reader->box, writer->box) && boxes_meet(reader->box, written))
      return false;
  }
  return true;
}

static ir_op group_of(const builder *self, const footprint *access) {
  bool is_alone = access->is_scatter && self->scatters_alone;
  return self->groups && access->kind == ACCESS_REDUCE && !is_alone ? access->combine : IR_CONST;
}

static void add_edges(builder *self, const history *past, const footprint *access) {
  ir_op group = group_of(self, access);
  EACH (writer, past->writers) {
    /* Where a read or another write lies between two such reductions, its own edges order them. */
    if ((group != IR_CONST && writer->reduces == group) || !boxes_meet(writer->box, &access->box)) continue;
    if (access->kind == ACCESS_READ || access->kind == ACCESS_REDUCE) add_edge(self, writer->task, EDGE_RAW, false);
    if (access->kind != ACCESS_READ)
      add_edge(self, writer->task, EDGE_WAW, !self->only_order && is_strict(past, writer, &access->box));
  }
  if (access->kind == ACCESS_READ) return;
  EACH (reader, past->readers)
    if (boxes_meet(reader->box, &access->box)) add_edge(self, reader->task, EDGE_WAR, false);
}

static void erase(builder *self, entry_set *set, const box *hole) {
  self->split.count = 0;
  int kept = 0;
  EACH (old, *set) {
    if (box_contains(hole, old->box)) continue;
    if (set->count + self->split.count >= MAX_FRAGMENTS || !boxes_meet(hole, old->box)) {
      set->items[kept++] = *old;
      continue;
    }
    self->pieces.count = 0;
    box_subtract(self->arena, old->box, hole, &self->pieces);
    EACH (piece, self->pieces) PUSH(self->arena, self->split, (entry){old->task, old->reduces, *piece});
  }
  set->count = kept;
  EACH (piece, self->split) PUSH(self->arena, *set, *piece);
}

static void add_use(builder *self, history *past, const state_use *use) {
  self->first_edge = self->edges.count;
  EACH (access, use->footprints) add_edges(self, past, access);
  EACH (access, use->footprints) {
    /* A may-write follows all that it meets, and precedes all that meets it later, so it orders those as well. */
    if (access->kind != ACCESS_MUST_WRITE && (access->kind != ACCESS_MAY_WRITE || !self->only_order)) continue;
    erase(self, &past->writers, &access->box);
    erase(self, &past->readers, &access->box);
  }
  EACH (access, use->footprints) {
    entry added = {self->task, group_of(self, access), &access->box};
    if (access->kind != ACCESS_READ) PUSH(self->arena, past->writers, added);
    if (access->kind == ACCESS_READ || (access->kind == ACCESS_REDUCE && !self->groups))
      PUSH(self->arena, past->readers, added);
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
