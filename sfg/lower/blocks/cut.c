/* Chooses the values to keep across barriers, by a maximum flow from the wanted ones back to the varying roots.
 *
 * Each value is two nodes with an edge between them, whose capacity is the cost of keeping it. Of the minimum cuts,
 * this takes the one nearest to the wanted values, which leaves the least to compute again. */
#include "sfg/lower/blocks/outline.h"

enum { UNLIMITED = 1 << 30 };

typedef struct edge {
  int to, room;
} edge;

/* Node 2 * id is a value's side towards its users, and the next one that towards its operands. Edges come in pairs,
 * each beside its reverse. */
typedef struct network {
  arena *arena;
  VECTOR(edge) edges;
  struct node {
    int_vector edges;
    bool is_root;
    bool is_cut_off; /* a wanted value reaches it, and it can reach no root */
    int search, came_by;
  } * nodes;
  int search;
  int_vector queue;
} network;

static void connect(network *self, int from, int to, int capacity) {
  PUSH(self->arena, self->nodes[from].edges, self->edges.count);
  PUSH(self->arena, self->edges, (edge){to, capacity});
  PUSH(self->arena, self->nodes[to].edges, self->edges.count);
  PUSH(self->arena, self->edges, (edge){from, 0});
}

/* A floating value can be kept at the end of its source, if all that it takes is known there. */
static void add_value(network *self, const outline *outline, const ir_inst *value) {
  const origin *own = &outline->origins[value->id];
  bool may_be_kept = !own->is_mixed && own->latest == own->source->number;
  connect(self, 2 * value->id, 2 * value->id + 1, !may_be_kept ? UNLIMITED : ir_type_size(value->type) > 4 ? 2 : 1);
  self->nodes[2 * value->id + 1].is_root = !own->depth;
  for (int k = 0; own->depth && k < value->arg_count; k++)
    if (outline->origins[value->args[k]->id].source)
      connect(self, 2 * value->id + 1, 2 * value->args[k]->id, UNLIMITED);
}

/* Sends one more unit from `start` to a root, or else marks what `start` reaches. */
static bool augment(network *self, int start) {
  self->queue.count = 0;
  PUSH(self->arena, self->queue, start);
  self->nodes[start].search = ++self->search;
  for (int next = 0; next < self->queue.count; next++) {
    int at = self->queue.items[next];
    if (self->nodes[at].is_root) {
      for (; at != start; at = self->edges.items[self->nodes[at].came_by ^ 1].to) {
        self->edges.items[self->nodes[at].came_by].room--;
        self->edges.items[self->nodes[at].came_by ^ 1].room++;
      }
      return true;
    }
    EACH (number, self->nodes[at].edges) {
      edge way = self->edges.items[*number];
      struct node *reached = &self->nodes[way.to];
      if (!way.room || reached->search == self->search || reached->is_cut_off) continue;
      reached->search = self->search;
      reached->came_by = *number;
      PUSH(self->arena, self->queue, way.to);
    }
  }
  EACH (at, self->queue) self->nodes[*at].is_cut_off = true;
  return false;
}

/* A wanted value that floats may be computed again, from its uniform roots too. */
static void want_uniform_roots(arena *arena, outline *outline, const ir_block *all) {
  bool *is_taken = NEW_ARRAY(arena, bool, outline->task->id_count);
  for (int at = all->count - 1; at >= 0; at--) {
    const ir_inst *inst = all->items[at];
    origin *own = &outline->origins[inst->id];
    if (!own->is_wanted && !is_taken[inst->id]) continue;
    own->is_wanted |= !own->depth && !own->source;
    for (int k = 0; own->depth && k < inst->arg_count; k++) is_taken[inst->args[k]->id] = true;
  }
}

void choose_kept(arena *arena, outline *outline) {
  network self = {arena, .nodes = NEW_ARRAY(arena, struct node, 2 * outline->task->id_count)};
  ir_block all = ir_flatten(arena, &outline->loop->body);
  want_uniform_roots(arena, outline, &all);
  EACH (inst, all)
    if (outline->origins[(*inst)->id].source) add_value(&self, outline, *inst);
  EACH (inst, all) {
    const origin *own = &outline->origins[(*inst)->id];
    while (own->source && own->is_wanted && augment(&self, 2 * (*inst)->id)) continue;
  }
  EACH (inst, all) {
    origin *own = &outline->origins[(*inst)->id];
    const struct node *sides = &self.nodes[2 * (*inst)->id];
    own->is_kept = own->source ? sides[0].is_cut_off && !sides[1].is_cut_off : own->is_wanted;
    if (own->is_kept) PUSH(arena, (own->source ? own->source : own->segment)->kept, *inst);
  }
}
