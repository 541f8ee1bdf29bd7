/* Checks the waits that are listed for random programs against their trees, over every path with 0, 1 and 2 trips of
 * each loop. Paths that leave the same things in flight are followed as one. */
#include "tests/support/random_flow.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"

/* A state has a bit for each field that is being read, one for each that is being written, and one for the cells. */
enum { CELLS = 1 << 2 * FLOW_FIELDS, STATES = 2 * CELLS, EVERYTHING = -1 };

static unsigned reading(int field) { return 1U << 2 * field; }
static unsigned writing(int field) { return 2U << 2 * field; }

typedef struct wait {
  int line, field;
} wait;

typedef struct states {
  bool has[STATES];
} states;

typedef struct search {
  VECTOR(wait) waits;
  const wait *deleted;
  states broken_out, continued;
  int race_line;
} search;

static void unite(states *into, const states *from) {
  for (int state = 0; state < STATES; state++) into->has[state] |= from->has[state];
}

static states launched(const states *before, unsigned bits) {
  states after = {0};
  for (unsigned state = 0; state < STATES; state++) after.has[state | bits] |= before->has[state];
  return after;
}

static states hosted(search *self, const flow_node *node, const states *before) {
  int field = node->kind == FLOW_NOTE ? EVERYTHING : node->field;
  unsigned conflicts =
      field == EVERYTHING ? STATES - 1 : writing(field) | (node->kind == FLOW_CHANGE ? reading(field) : 0);
  bool waits = false;
  EACH (each, self->waits) waits |= each != self->deleted && each->line == node->line && each->field == field;
  states after = {0};
  for (unsigned state = 0; state < STATES; state++) {
    if (!before->has[state]) continue;
    if (state & conflicts && !waits) self->race_line = node->line;
    after.has[state & ~conflicts] = true;
  }
  return after;
}

static states follow(search *self, const flow_list *list, states now);

static states tested(const flow_node *node, const states *now) {
  bool reads = node->source == FROM_KERNEL || node->source == FROM_CELL;
  return launched(now, reads ? reading(node->field) | CELLS : 0);
}

static states follow_loop(search *self, const flow_node *node, states now) {
  states outer[] = {self->broken_out, self->continued};
  self->broken_out = (states){0};
  for (int trips = 0; trips <= 2; trips++) {
    if (!trips || node->kind == FLOW_WHILE) now = tested(node, &now);
    unite(&self->broken_out, &now);
    if (trips == 2) break;
    self->continued = (states){0};
    now = follow(self, &node->body, now);
    unite(&now, &self->continued);
  }
  now = self->broken_out;
  self->broken_out = outer[0];
  self->continued = outer[1];
  return now;
}

static states follow_node(search *self, const flow_node *node, states now) {
  switch (node->kind) {
  case FLOW_SET:
  case FLOW_ADD: return launched(&now, writing(node->field));
  case FLOW_MIX:
  case FLOW_POKE: return launched(&now, writing(node->field) | reading(node->other));
  case FLOW_GROW: return launched(&now, reading(node->field) | CELLS);
  case FLOW_LOOK:
  case FLOW_CHANGE:
  case FLOW_NOTE: return hosted(self, node, &now);
  case FLOW_FOR:
  case FLOW_WHILE: return follow_loop(self, node, now);
  case FLOW_IF: {
    states taken = follow(self, &node->body, tested(node, &now));
    now = follow(self, &node->otherwise, tested(node, &now));
    unite(&now, &taken);
    return now;
  }
  default:
    if (node->kind != FLOW_RETURN) unite(node->kind == FLOW_BREAK ? &self->broken_out : &self->continued, &now);
    return (states){0};
  }
}

static states follow(search *self, const flow_list *list, states now) {
  EACH (node, *list) now = follow_node(self, node, now);
  return now;
}

static int first_race(search *self, const random_flow *flow, const wait *deleted) {
  self->deleted = deleted;
  self->race_line = 0;
  follow(self, &flow->body, (states){{true}});
  return self->race_line;
}

/* Those for cells are left out: each comes straight after the task that writes it. */
static void read_waits(arena *arena, search *self, const char *listing) {
  for (const char *line = listing; *line != '\n'; line = strchr(line, '\n') + 1) {
    char *rest;
    int number = (int)strtol(line, &rest, 10);
    rest += strspn(rest, " ");
    if (strncmp(rest, "wait for everything:", 20) == 0) PUSH(arena, self->waits, (wait){number, EVERYTHING});
    if (strncmp(rest, "wait for ", 9) == 0 && rest[10] == ':' && rest[9] != 'v')
      PUSH(arena, self->waits, (wait){number, rest[9] - 'a'});
  }
}

ARENA_TEST(every_conflict_is_ordered_and_every_wait_is_needed) {
  seed_range seeds = chosen_seeds(300, 20000);
  int deletions = 0;
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
    random_flow flow = make_random_flow(arena, seed);
    rig rig = rig_open(options_of(MODE_ASYNC), flow.source);
    char *listing;
    assert_ok(tw_module_explain(rig.module, "main", TW_FORMAT_TEXT, &listing));
    search self = {0};
    read_waits(arena, &self, listing);
    if (first_race(&self, &flow, NULL))
      FAIL("seed %d: line %d lacks a wait in\n%s%.4000s", (int)seed, self.race_line, flow.source, listing);
    EACH (each, self.waits) {
      /* The tree does not show which of the variable's arithmetic is a task. */
      if (each->field == EVERYTHING && seed % 2) continue;
      deletions++;
      if (!first_race(&self, &flow, each))
        FAIL("seed %d: the wait on line %d is needless in\n%s%.4000s", (int)seed, each->line, flow.source, listing);
    }
    tw_text_free(listing);
    rig_close(rig);
    arena_reset(arena);
  }
  assert_true(deletions >= (int)(seeds.end - seeds.first) - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_conflict_is_ordered_and_every_wait_is_needed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
