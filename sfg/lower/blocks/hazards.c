/* Which accesses of a block's threads may meet: the barriers that order nothing, the atomics that nothing contends for,
 * and the reads that nothing disturbs. */
#include "sfg/ir/build.h"
#include "sfg/lower/blocks/blocks.h"
#include "sfg/meta/cfg.h"
#include "sfg/offload/facts.h"
#include "sfg/offload/owner.h"
#include "sfg/offload/places.h"

#include <stdlib.h>

/* A search that goes further gives up, and takes the worst. */
enum { FARTHEST_SEARCH = 4096, LARGEST_FACTOR = 1 << 20 };

/* The cells of a place that some accesses touch: none if NULL, each thread's own as that access indexes them, or any.
 */
typedef const ir_inst *reach;
static const ir_inst anywhere;

typedef struct contacts {
  struct contact {
    reach touched, written;
  } * by_place;
  int_vector places; /* those touched */
} contacts;

/* Beyond the fields' places there is one for all that is sparse, and one for prints. */
typedef struct hazards {
  arena *arena;
  facts facts;
  places places;
  cfg graph;
  bool *is_written; /* by place */
  bool *is_own;     /* by id: no other thread of the block has this access's cell, and it is the same each time */
  int *seen, search;
  int_vector open;
} hazards;

static int place_count(const hazards *self) { return self->places.field_count + 2; }

static int place_touched(const hazards *self, const ir_inst *inst) {
  if (inst->op == IR_PRINT) return self->places.field_count + 1;
  bool is_dense = ir_is_field_access(inst) && !ir_sparse_layout(self->facts.function, inst->param);
  return is_dense ? place_of(&self->places, inst) : self->places.field_count;
}

static bool is_write(const ir_inst *inst) { return ir_has(inst, IR_EFFECT); }

/* ---- Cells of a thread's own ---- */

/* Whether an index tells a term's thread counter, as a number does its digits. */
static bool has_digits(const linear *form, const bool *is_steady) {
  for (const struct linear_term *term = form->terms; term < form->terms + form->count; term++) {
    if (term->atom->op != IR_THREAD) {
      if (!is_steady[term->atom->id]) return false;
      continue;
    }
    int64_t below = 0;
    for (const struct linear_term *other = form->terms; other < form->terms + form->count; other++)
      if (other != term && other->atom->op == IR_THREAD && llabs(other->factor) <= llabs(term->factor))
        below += llabs(other->factor) * (int64_t)(other->atom->bits - 1);
    if (llabs(term->factor) > LARGEST_FACTOR || below >= llabs(term->factor)) return false;
  }
  return true;
}

static bool tells_thread(const hazards *self, const ir_inst *access, const bool *is_steady) {
  int told = 1;
  unsigned counters = 0;
  for (int position = 0; position < ir_index_count(access); position++) {
    const linear *form = &fact_of(&self->facts, access->args[position])->form;
    if (!has_digits(form, is_steady)) continue;
    for (int k = 0; k < form->count; k++) {
      const ir_inst *atom = form->terms[k].atom;
      unsigned counter = atom->op == IR_THREAD ? 1U << (2 * atom->part + (atom->param > 1)) : 0;
      if (counter & ~counters) told *= (int)atom->bits;
      counters |= counter;
    }
  }
  return told == ir_block_threads(ir_task_loop(self->facts.function));
}

static hazards study(arena *arena, const ir_function *task) {
  hazards self = {arena, facts_of(arena, task, NULL), places_of(arena, task), cfg_of(arena, task)};
  self.is_written = NEW_ARRAY(arena, bool, place_count(&self));
  self.is_own = NEW_ARRAY(arena, bool, task->id_count);
  self.seen = NEW_ARRAY(arena, int, self.graph.count);
  ir_block all = ir_flatten(arena, &task->body);
  EACH (inst, all)
    if (ir_names_cell(*inst)) self.is_written[place_touched(&self, *inst)] |= is_write(*inst);
  bool *is_steady = NEW_ARRAY(arena, bool, task->id_count); /* one value serves the whole block, all the time */
  EACH (each, all) {
    const ir_inst *inst = *each;
    bool is_dense = ir_is_field_access(inst) && place_touched(&self, inst) < self.places.field_count;
    bool *own = &is_steady[inst->id];
    *own = inst->op == IR_LOAD ? !self.is_written[place_touched(&self, inst)]
                               : ir_has(inst, IR_PURE) && inst->op != IR_INDEX && inst->op != IR_THREAD;
    for (int k = 0; k < inst->arg_count; k++) *own &= is_steady[inst->args[k]->id];
    self.is_own[inst->id] = is_dense && tells_thread(&self, inst, is_steady);
  }
  return self;
}

static bool is_same_own(const hazards *self, reach a, reach b) {
  if (a == &anywhere || b == &anywhere) return false;
  for (int k = 0; k < ir_index_count(a); k++)
    if (a->args[k]->type != b->args[k]->type ||
        !linear_equal(&fact_of(&self->facts, a->args[k])->form, &fact_of(&self->facts, b->args[k])->form))
      return false;
  return true;
}

static void extend(const hazards *self, reach *so_far, const ir_inst *access) {
  reach added = self->is_own[access->id] ? access : &anywhere;
  *so_far = !*so_far || is_same_own(self, *so_far, added) ? added : &anywhere;
}

/* ---- Between barriers ---- */

static contacts no_contacts(const hazards *self) {
  return (contacts){NEW_ARRAY(self->arena, struct contact, place_count(self))};
}

static void add_contacts(const hazards *self, contacts *found, const ir_block *accesses) {
  EACH (access, *accesses) {
    int place = place_touched(self, *access);
    struct contact *own = &found->by_place[place];
    if (!own->touched) PUSH(self->arena, found->places, place);
    extend(self, &own->touched, *access);
    if (is_write(*access)) extend(self, &own->written, *access);
  }
}

/* What lies in a node, and on all the ways from it to the nearest barriers. Returns false if it gives up. */
static bool search(hazards *self, int start, bool forwards, contacts *found) {
  EACH (place, found->places) found->by_place[*place] = (struct contact){0};
  found->places.count = self->open.count = 0;
  self->seen[start] = ++self->search;
  PUSH(self->arena, self->open, start);
  for (int steps = 0; self->open.count; steps++) {
    const cfg_node *node = &self->graph.items[self->open.items[--self->open.count]];
    if ((steps += node->accesses.count + node->others.count) > FARTHEST_SEARCH) return false;
    add_contacts(self, found, &node->accesses);
    add_contacts(self, found, &node->others);
    const int_vector *neighbours = forwards ? &node->successors : &node->predecessors;
    EACH (next, *neighbours) {
      if (self->seen[*next] == self->search || self->graph.items[*next].barrier) continue;
      self->seen[*next] = self->search;
      PUSH(self->arena, self->open, *next);
    }
  }
  return true;
}

static bool may_meet(const hazards *self, reach a, reach b) { return a && b && !is_same_own(self, a, b); }

static void drop_marked(ir_block *block, const bool *is_marked) {
  int kept = 0;
  EACH (inst, *block) {
    drop_marked(&(*inst)->body, is_marked);
    drop_marked(&(*inst)->other, is_marked);
    if (!is_marked[(*inst)->id]) block->items[kept++] = *inst;
  }
  block->count = kept;
}

/* One at a time, so that of two that order the same accesses, the later stays. */
void remove_idle_barriers(arena *arena, ir_function *task) {
  hazards self = study(arena, task);
  contacts before = no_contacts(&self), after = no_contacts(&self);
  bool *is_idle = NEW_ARRAY(arena, bool, task->id_count);
  for (int at = 0; at < self.graph.count; at++) {
    cfg_node *node = &self.graph.items[at];
    if (!node->barrier || !search(&self, at, false, &before) || !search(&self, at, true, &after)) continue;
    bool orders = false;
    EACH (place, before.places) {
      struct contact early = before.by_place[*place], late = after.by_place[*place];
      orders |= may_meet(&self, early.written, late.touched) || may_meet(&self, early.touched, late.written);
    }
    is_idle[node->barrier->id] = !orders;
    if (!orders) node->barrier = NULL;
  }
  drop_marked(&task->body, is_idle);
}

bool *find_settled_reads(arena *arena, const ir_function *task, bool since_barrier) {
  hazards self = study(arena, task);
  contacts before = no_contacts(&self);
  bool *is_settled = NEW_ARRAY(arena, bool, task->id_count);
  for (int at = 0; at < self.graph.count; at++) {
    const cfg_node *node = &self.graph.items[at];
    bool is_known = since_barrier && node->accesses.count && search(&self, at, false, &before);
    for (int k = 0; k < node->accesses.count + node->others.count; k++) {
      const ir_inst *inst =
          k < node->accesses.count ? node->accesses.items[k] : node->others.items[k - node->accesses.count];
      int place = place_touched(&self, inst);
      is_settled[inst->id] = !self.is_written[place] || (is_known && !before.by_place[place].written);
    }
  }
  return is_settled;
}

/* ---- Atomics ---- */

/* Any other access to the cell from another thread, between the same barriers, would be a race. */
ir_function *demote_shared_atomics(arena *arena, const ir_function *task) {
  hazards self = study(arena, task);
  reach *updated = NEW_ARRAY(arena, reach, place_count(&self));
  bool *is_owned = NEW_ARRAY(arena, bool, place_count(&self));
  EACH (node, self.graph)
    EACH (access, node->accesses) {
      if ((*access)->op != IR_ATOMIC || task->params.items[(*access)->param].role != IR_ROLE_SCRATCH) continue;
      int place = place_touched(&self, *access);
      extend(&self, &updated[place], *access);
      is_owned[place] = updated[place] != &anywhere;
    }
  return demote_atomics_on(arena, task, &self.places, is_owned);
}
