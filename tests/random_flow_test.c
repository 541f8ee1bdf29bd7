/* A random program gives what the same launches give when the host drives them. */
#include "sfg/base/hash.h"
#include "tests/support/random_flow.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"

/* ---- Host tasks, which keep a digest of all that they see ---- */

static const char *note(void *seen, const tw_view *views) {
  *(uint64_t *)seen = hash_step(*(uint64_t *)seen, *(const uint32_t *)views[0].data);
  return NULL;
}

static const char *look(void *seen, const tw_view *views) {
  for (int k = 0; k < FLOW_CELLS; k++) note(seen, &(tw_view){(uint32_t *)views[0].data + k});
  return note(seen, &views[1]);
}

static const char *change(void *seen, const tw_view *views) {
  for (int k = 0; k < FLOW_CELLS; k++) ((uint32_t *)views[0].data)[k] += *(const uint32_t *)views[1].data + (uint32_t)k;
  return look(seen, views);
}

/* ---- Driving from the host ---- */

typedef struct driver {
  rig rig;
  tw_field *fields[FLOW_FIELDS];
  int32_t bits, v;
  uint64_t seen;
} driver;

static int32_t sum(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

static int32_t cell(const driver *self, int field, int64_t index) {
  int32_t value;
  assert_ok(tw_field_get(self->fields[field], &index, &value, sizeof value));
  return value;
}

static int32_t total(const driver *self, int field) {
  return take_i32(launch_for_future(self->rig, "total", ARGS(tw_arg_field(self->fields[field]))));
}

static int32_t source_of(const driver *self, const flow_node *node) {
  return node->source == FROM_ARGUMENT ? self->bits >> node->number
         : node->source == FROM_KERNEL ? total(self, node->field)
         : node->source == FROM_CELL   ? cell(self, node->field, 3)
                                       : self->v;
}

static void call_host(driver *self, const flow_node *node, int32_t n) {
  int32_t cells[FLOW_CELLS];
  tw_view views[] = {{cells}, {&n}};
  assert_ok(tw_field_read(self->fields[node->field], cells, sizeof cells));
  (node->kind == FLOW_NOTE   ? note
   : node->kind == FLOW_LOOK ? look
                             : change)(&self->seen, views + (node->kind == FLOW_NOTE));
  assert_ok(tw_field_write(self->fields[node->field], cells, sizeof cells));
}

/* These return the jump that ended them, or else FLOW_SET. */
static flow_kind drive(driver *self, const flow_list *list);

static flow_kind drive_loop(driver *self, const flow_node *node) {
  int count = node->kind == FLOW_FOR ? source_of(self, node) & 3 : 2;
  for (int trip = 0; (node->kind == FLOW_FOR || source_of(self, node) & 3) && trip < count; trip++) {
    flow_kind jump = drive(self, &node->body);
    if (jump == FLOW_RETURN) return jump;
    if (jump == FLOW_BREAK) break;
  }
  return FLOW_SET;
}

static flow_kind drive_node(driver *self, const flow_node *node) {
  tw_arg x = tw_arg_field(self->fields[node->field]);
  int32_t n = node->source == FROM_VARIABLE ? self->v : node->number;
  switch (node->kind) {
  case FLOW_SET:
  case FLOW_ADD: launch(self->rig, node->kind == FLOW_SET ? "set" : "add", ARGS(x, tw_arg_i32(n))); break;
  case FLOW_MIX: launch(self->rig, "mix", ARGS(x, tw_arg_field(self->fields[node->other]))); break;
  case FLOW_POKE:
    n = sum(cell(self, node->field, 1), cell(self, node->other, 2));
    assert_ok(tw_field_set(x.as.field, &(int64_t){1}, &n, sizeof n));
    break;
  case FLOW_GROW: self->v = sum(self->v, total(self, node->field)); break;
  case FLOW_LOOK:
  case FLOW_CHANGE:
  case FLOW_NOTE: call_host(self, node, n); break;
  case FLOW_IF: return drive(self, source_of(self, node) & 1 ? &node->body : &node->otherwise);
  case FLOW_FOR:
  case FLOW_WHILE: return drive_loop(self, node);
  default: return node->kind;
  }
  return FLOW_SET;
}

static flow_kind drive(driver *self, const flow_list *list) {
  flow_kind jump = FLOW_SET;
  EACH (node, *list)
    if (jump == FLOW_SET) jump = drive_node(self, node);
  return jump;
}

/* ---- Comparing ---- */

static driver open_driver(mode mode, const char *source) {
  driver self = {rig_open(options_of(mode), source)};
  for (int k = 0; k < FLOW_FIELDS; k++) self.fields[k] = field_named(self.rig, (char[]){(char)('a' + k), 0});
  return self;
}

static void compare(mode mode, const random_flow *flow, uint64_t seed) {
  driver host = open_driver(MODE_REFERENCE, flow->source), own = open_driver(mode, flow->source);
  assert_ok(tw_module_bind(own.rig.module, "note", note, &own.seen));
  assert_ok(tw_module_bind(own.rig.module, "look", look, &own.seen));
  assert_ok(tw_module_bind(own.rig.module, "change", change, &own.seen));
  for (uint64_t round = 0; round < 3; round++) {
    host.bits = (int32_t)(hash_step(seed, round) >> 40);
    host.v = 1;
    drive(&host, &flow->body);
    assert_int_equal(take_i32(launch_for_future(own.rig, "main", ARGS(tw_arg_i32(host.bits)))), host.v);
    assert_int_equal(own.seen, host.seen);
    for (int k = 0; k < FLOW_FIELDS * FLOW_CELLS; k++)
      assert_int_equal(cell(&own, k / FLOW_CELLS, k % FLOW_CELLS), cell(&host, k / FLOW_CELLS, k % FLOW_CELLS));
  }
  rig_close(host.rig);
  rig_close(own.rig);
}

ARENA_TEST(agrees_with_the_host) {
  seed_range seeds = chosen_seeds(12, 600);
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
    random_flow flow = make_random_flow(arena, seed);
    print_message("seed %d\n%s", (int)seed, seeds.end == seeds.first + 1 ? flow.source : "");
    for (mode each = MODE_REFERENCE; each < MODE_COUNT; each++) compare(each, &flow, seed);
    arena_reset(arena);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_host)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
