/* A forward dataflow analysis of what may be in flight: a union at joins, and a fixed point over loops. After a step of
 * the host's, nothing that conflicts with it is in flight, whether it had to wait or not. So the last pass can keep
 * just the waits that some path needs, and none of those depends on which others were kept. */
#include "sfg/program/waits.h"

/* ---- The graph ---- */

enum { NOWHERE = -1 };

typedef struct tracer {
  arena *arena;
  flow flow;
  int_vector *leavers; /* by the id of a BLOCK */
} tracer;

static void add_way(tracer *self, int from, int to) {
  if (from != NOWHERE) PUSH(self->arena, self->flow.before.items[to], from);
}

static int add_join(tracer *self, int from, int_vector others) {
  PUSH(self->arena, self->flow.before, others);
  int node = self->flow.before.count - 1;
  add_way(self, from, node);
  if (!self->flow.before.items[node].count) return NOWHERE;
  PUSH(self->arena, self->flow.order, node);
  return node;
}

/* Goes on from the node `at`, and returns the last. */
static int trace(tracer *self, const ir_block *block, int at) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (at == NOWHERE) break;
    if (inst->op == IR_STEP) {
      add_way(self, at, inst->part);
      PUSH(self->arena, self->flow.order, at = inst->part);
    } else if (inst->op == IR_LEAVE) {
      PUSH(self->arena, self->leavers[inst->target->id], at);
      at = NOWHERE;
    } else if (inst->op == IR_BLOCK || inst->op == IR_IF) {
      int other = inst->op == IR_IF ? trace(self, &inst->other, at) : NOWHERE, end = trace(self, &inst->body, at);
      if (other != NOWHERE) PUSH(self->arena, self->leavers[inst->id], other);
      at = add_join(self, end, self->leavers[inst->id]);
    } else if (inst->op == IR_LOOP || inst->op == IR_FOR) {
      int head = add_join(self, at, (int_vector){0});
      add_way(self, trace(self, &inst->body, head), head);
      at = inst->op == IR_FOR ? head : NOWHERE;
    }
  }
  return at;
}

/* ---- What is in flight ---- */

/* A word has two bits for each of so many fields: that a launch may be reading it, and that one may be writing it. */
enum { FIELDS_IN_WORD = 32, READING = 1, WRITING = 2 };

typedef struct analysis {
  const flow *flow;
  const int *slots; /* by field: 1 + its number among those that the host conflicts on */
  int word;
  uint64_t *after; /* by node */
} analysis;

static unsigned launched_as(field_use use) { return use.writes ? WRITING : READING; }
static unsigned conflicts_of(field_use use) { return use.writes ? READING | WRITING : WRITING; }

static uint64_t bits_of(const analysis *self, field_use use, unsigned kinds) {
  int slot = self->slots[use.field] - 1;
  return slot >= 0 && slot / FIELDS_IN_WORD == self->word ? (uint64_t)kinds << 2 * (slot % FIELDS_IN_WORD) : 0;
}

static uint64_t all_bits(const analysis *self, const field_uses *uses, unsigned (*kinds)(field_use)) {
  uint64_t bits = 0;
  EACH (use, *uses) bits |= bits_of(self, *use, kinds(*use));
  return bits;
}

/* When the host's part of the node is about to begin. */
static uint64_t in_flight(const analysis *self, int node) {
  uint64_t bits = node < self->flow->step_count ? all_bits(self, &self->flow->steps[node].launched, launched_as) : 0;
  EACH (from, self->flow->before.items[node]) bits |= self->after[*from];
  return bits;
}

static bool propagate(analysis *self) {
  bool has_changed = false;
  EACH (node, self->flow->order) {
    uint64_t bits = in_flight(self, *node);
    if (*node < self->flow->step_count) {
      const step_traffic *own = &self->flow->steps[*node];
      bits = own->needs_all ? 0 : bits & ~all_bits(self, &own->hosted, conflicts_of);
      bits |= all_bits(self, &own->launched_after, launched_as);
    }
    has_changed |= bits != self->after[*node];
    self->after[*node] = bits;
  }
  return has_changed;
}

/* A step may have several regions of one field. */
static void add_wait(arena *arena, field_uses *waits, field_use added) {
  EACH (wait, *waits) {
    if (wait->field != added.field) continue;
    wait->writes |= added.writes;
    return;
  }
  PUSH(arena, *waits, added);
}

static void keep_needed_waits(const analysis *self, arena *arena) {
  EACH (node, self->flow->order) {
    step_traffic *own = *node < self->flow->step_count ? &self->flow->steps[*node] : NULL;
    if (!own || (!own->needs_all && !own->hosted.count)) continue;
    uint64_t bits = in_flight(self, *node);
    own->waits_for_all |= own->needs_all && bits;
    EACH (use, own->hosted)
      if (!own->needs_all && bits & bits_of(self, *use, conflicts_of(*use))) add_wait(arena, &own->waits, *use);
  }
}

flow place_waits(arena *arena, const agenda *agenda, step_traffic *steps, int field_count) {
  int count = agenda->steps.count, *slots = NEW_ARRAY(arena, int, field_count), taken = 0;
  tracer ways = {arena, {steps, count}, NEW_ARRAY(arena, int_vector, agenda->code->id_count)};
  for (int node = 0; node <= count; node++) PUSH(arena, ways.flow.before, (int_vector){0});
  trace(&ways, &agenda->code->body, count);

  bool needs_all = false;
  for (const step_traffic *own = steps; own < steps + count; own++) {
    needs_all |= own->needs_all;
    EACH (use, own->hosted)
      if (!slots[use->field]) slots[use->field] = ++taken;
  }
  for (int field = 0; needs_all && field < field_count; field++)
    if (!slots[field]) slots[field] = ++taken;

  analysis self = {&ways.flow, slots, .after = NEW_ARRAY(arena, uint64_t, ways.flow.before.count)};
  for (; self.word * FIELDS_IN_WORD < taken; self.word++) {
    EACH (node, ways.flow.order) self.after[*node] = 0;
    while (propagate(&self)) continue;
    keep_needed_waits(&self, arena);
  }
  return ways.flow;
}

/* ---- Causes ---- */

static bool has_cause(const field_uses *launched, const field_use *wait, field_use *cause) {
  EACH (use, *launched) {
    if (wait && (use->field != wait->field || !(launched_as(*use) & conflicts_of(*wait)))) continue;
    *cause = *use;
    return true;
  }
  return false;
}

static bool settles(const step_traffic *own, const field_use *wait) {
  EACH (use, own->hosted)
    if (wait && use->field == wait->field && use->writes >= wait->writes) return true;
  return own->needs_all;
}

int cause_of_wait(arena *scratch, const flow *flow, int step, const field_use *wait, field_use *cause) {
  if (has_cause(&flow->steps[step].launched, wait, cause)) return step;
  bool *is_seen = NEW_ARRAY(scratch, bool, flow->before.count);
  int_vector queue = {0};
  PUSH(scratch, queue, step);
  for (int next = 0; next < queue.count; next++) {
    EACH (node, flow->before.items[queue.items[next]]) {
      const step_traffic *own = *node < flow->step_count ? &flow->steps[*node] : NULL;
      if (own && has_cause(&own->launched_after, wait, cause)) return *node;
      if (is_seen[*node] || (own && settles(own, wait))) continue;
      if (own && has_cause(&own->launched, wait, cause)) return *node;
      is_seen[*node] = true;
      PUSH(scratch, queue, *node);
    }
  }
  fail(scratch->failure, TW_ERROR_INTERNAL, "the wait of step %d has no cause", step);
}
