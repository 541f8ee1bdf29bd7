/* The graph's edges: known answers, and agreement with isl's flow analysis. */
#include "sfg/graph/graph.h"

#include "sfg/base/bits.h"
#include "tests/support/check.h"
#include "tests/support/footprints.h"
#include "tests/support/seeds.h"
#include <inttypes.h>
#include <isl/ctx.h>
#include <isl/flow.h>
#include <isl/map.h>
#include <isl/space.h>
#include <isl/union_map.h>

/* ---- Known answers ---- */

/* Tasks on one state, with spaces between. R reads, W must-writes, M may-writes, + sums and > takes a maximum, all of
 * 0..10 or of the range in brackets after the letter. A task may have several letters. */
static task_list spelled_list(arena *arena, const char *spelling) {
  task_list list = list_of_states(arena, 1);
  task_meta *task = add_bare_task(arena, &list);
  for (char *at = arena_string(arena, spelling); *at; at++) {
    if (*at == ' ') {
      task = add_bare_task(arena, &list);
      continue;
    }
    footprint access = {ACCESS_REDUCE, *at == '+' ? IR_ADD : *at == '>' ? IR_MAX : IR_CONST, .box = {1, {{0, 10}}}};
    if (access.combine == IR_CONST)
      access.kind = *at == 'R' ? ACCESS_READ : *at == 'W' ? ACCESS_MUST_WRITE : ACCESS_MAY_WRITE;
    if (at[1] == '[') {
      access.box.axis[0].begin = strtol(at + 2, &at, 10);
      access.box.axis[0].end = strtol(at + 1, &at, 10);
    }
    add_access(arena, task, 0, access);
  }
  return list;
}

/* In the order of kind, source and target. A strict WAW edge ends in "!". */
static const char *spell_edges(arena *arena, const task_list *list, const graph *edges) {
  text out = {.arena = arena};
  for (edge_kind kind = 0; kind < EDGE_KINDS; kind++)
    for (int from = 0; from < list->tasks.count; from++)
      EACH (edge, *edges)
        if (edge->kind == kind && edge->from == from)
          text_printf(&out, "%s%s %d>%d%s", out.length ? ", " : "", edge_kind_name(kind), from, edge->to,
                      edge->strict ? "!" : "");
  return text_string(&out);
}

static void expect_edges(arena *arena, const char *tasks, bool groups, const char *expected) {
  task_list list = spelled_list(arena, tasks);
  graph edges = graph_of(arena, &list, groups);
  const char *found = spell_edges(arena, &list, &edges);
  if (strcmp(found, expected) != 0) FAIL("%s has the edges \"%s\", not \"%s\"", tasks, found, expected);
}

ARENA_TEST(reads_and_writes_give_the_known_edges) {
  static const char *const rows[][2] = {
      {"R R W", "WAR 0>2, WAR 1>2"},
      {"R W W", "WAW 1>2!, WAR 0>1"},
      {"R M W", "WAW 1>2!, WAR 0>1, WAR 0>2"},
      {"W R W", "RAW 0>1, WAW 0>2, WAR 1>2"},
      {"W M R", "RAW 0>2, RAW 1>2, WAW 0>1!"},
      {"R[0,10) W[0,5) W[0,10) R[0,10)", "RAW 2>3, WAW 1>2!, WAR 0>1, WAR 0>2"},
      {"W[0,5) W[5,10) R[0,5)", "RAW 0>2"},
      {"RW W", "WAW 0>1!, WAR 0>1"},
      {"W W[3,6) R[0,3) R[3,6) R[5,7)", "RAW 0>2, RAW 0>4, RAW 1>3, RAW 1>4, WAW 0>1!"},
      {"W R[0,5) W[5,10)", "RAW 0>1, WAW 0>2!"},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) {
    expect_edges(arena, rows[row][0], false, rows[row][1]);
    expect_edges(arena, rows[row][0], true, rows[row][1]);
  }
}

ARENA_TEST(only_neighbouring_sums_are_in_strict_waw) {
  task_list list = spelled_list(arena, "+ + R + +");
  graph edges = graph_of(arena, &list, false);
  int kept = 0;
  EACH (edge, edges)
    if (edge->strict) edges.items[kept++] = *edge;
  edges.count = kept;
  assert_string_equal(spell_edges(arena, &list, &edges), "WAW 0>1!, WAW 3>4!");
}

ARENA_TEST(reductions_with_one_operator_form_a_group) {
  expect_edges(arena, "+ + R + +", true, "RAW 0>2, RAW 1>2, WAR 2>3, WAR 2>4");
  expect_edges(arena, "W + + W", true, "RAW 0>1, RAW 0>2, WAW 0>1!, WAW 0>2!, WAW 0>3!, WAW 1>3!, WAW 2>3!");
  expect_edges(arena, "+ > +", true, "RAW 0>1, RAW 1>2, WAW 0>1!, WAW 1>2!");
}

ARENA_TEST(tasks_that_print_are_ordered) {
  task_list list = list_of_states(arena, 1);
  for (int k = 0; k < 4; k++) add_bare_task(arena, &list)->prints = k != 1;
  graph edges = graph_of(arena, &list, true);
  assert_string_equal(spell_edges(arena, &list, &edges), "WAW 0>2!, WAW 2>3!");
  assert_int_equal(edges.items[0].state, list.state_count);
}

/* ---- Against isl ---- */

static isl_union_map *with_edge(isl_union_map *edges, int from, int to, int state) {
  isl_map *map = isl_map_universe(isl_space_alloc(isl_union_map_get_ctx(edges), 0, 1, 2));
  map = isl_map_fix_si(isl_map_fix_si(map, isl_dim_in, 0, from), isl_dim_out, 0, to);
  return isl_union_map_add_map(edges, isl_map_fix_si(map, isl_dim_out, 1, state));
}

/* The accesses of the kinds in the set `kinds`, as made by each task's `statement`. */
static isl_union_map *accesses_of(isl_ctx *isl, const task_list *list, char statement, unsigned kinds) {
  isl_union_map *all = isl_union_map_empty_ctx(isl);
  EACH (task, list->tasks) {
    char name[16];
    snprintf(name, sizeof name, "%c%d", statement, task->source);
    EACH (use, task->meta->uses) {
      EACH (access, use->footprints) {
        if (!(kinds >> access->kind & 1)) continue;
        isl_map *map = isl_map_universe(isl_space_alloc(isl, 0, 0, (unsigned)access->box.axes));
        map = isl_map_set_tuple_name(map, isl_dim_in, name);
        map = isl_map_set_tuple_name(map, isl_dim_out, list->operands.items[use->param].name);
        for (int k = 0; k < access->box.axes; k++) {
          map = isl_map_lower_bound_si(map, isl_dim_out, (unsigned)k, (int)access->box.axis[k].begin);
          map = isl_map_upper_bound_si(map, isl_dim_out, (unsigned)k, (int)access->box.axis[k].end - 1);
        }
        all = isl_union_map_add_map(all, map);
      }
    }
  }
  return all;
}

/* Task t is three statements in a row: its sinks St, its must-writes Kt, and its other sources Mt. So it sees none of
 * its own accesses, and its must-writes hide none of its other ones. */
static isl_union_map *statement_order(isl_ctx *isl, arena *arena, int task_count) {
  text order = {.arena = arena};
  for (int place = 0; place < 3 * task_count; place++)
    text_printf(&order, "%c%d[] -> [%d]; ", "SKM"[place % 3], place / 3, place);
  return isl_union_map_read_from_str(isl, arena_printf(arena, "{ %s }", text_string(&order)));
}

/* Adds a dependence, "source -> [sink -> cell]", to the union at `user` as [from] -> [to, state]. */
static isl_stat add_dependence(isl_map *dependence, void *user) {
  isl_union_map **all = user;
  if (isl_map_is_empty(dependence) == isl_bool_false) {
    isl_space *target = isl_space_unwrap(isl_space_range(isl_map_get_space(dependence)));
    int from = (int)strtol(isl_map_get_tuple_name(dependence, isl_dim_in) + 1, NULL, 10);
    int to = (int)strtol(isl_space_get_tuple_name(target, isl_dim_in) + 1, NULL, 10);
    *all = with_edge(*all, from, to, isl_space_get_tuple_name(target, isl_dim_out)[0] - 'a');
    isl_space_free(target);
  }
  isl_map_free(dependence);
  return isl_stat_ok;
}

static isl_union_map *isl_edges(isl_ctx *isl, const task_list *list, isl_union_map *order, edge_kind kind) {
  const unsigned reads = 1 << ACCESS_READ, musts = 1 << ACCESS_MUST_WRITE, mays = 1 << ACCESS_MAY_WRITE;
  isl_union_access_info *problem =
      isl_union_access_info_from_sink(accesses_of(isl, list, 'S', kind == EDGE_RAW ? reads : musts | mays));
  problem = isl_union_access_info_set_may_source(problem, accesses_of(isl, list, 'M', kind == EDGE_WAR ? reads : mays));
  isl_union_map *kills = accesses_of(isl, list, 'K', musts);
  problem = kind == EDGE_WAR ? isl_union_access_info_set_kill(problem, kills)
                             : isl_union_access_info_set_must_source(problem, kills);
  problem = isl_union_access_info_set_schedule_map(problem, isl_union_map_copy(order));
  isl_union_flow *flow = isl_union_access_info_compute_flow(problem);
  isl_union_map *dependences = isl_union_flow_get_full_may_dependence(flow), *all = isl_union_map_empty_ctx(isl);
  assert_int_equal(isl_union_map_foreach_map(dependences, add_dependence, &all), isl_stat_ok);
  isl_union_map_free(dependences);
  isl_union_flow_free(flow);
  return all;
}

static isl_union_map *own_edges(isl_ctx *isl, const graph *edges, edge_kind kind) {
  isl_union_map *all = isl_union_map_empty_ctx(isl);
  EACH (edge, *edges)
    if (edge->kind == kind) all = with_edge(all, edge->from, edge->to, edge->state);
  return all;
}

ARENA_TEST(edges_equal_those_of_isl) {
  isl_ctx *isl = isl_ctx_alloc();
  enum { MOST_TASKS = 9 };
  isl_union_map *order = statement_order(isl, arena, MOST_TASKS);
  int seen[EDGE_KINDS] = {0};
  for (uint64_t seed = 0; seed < 1000 / (uint64_t)sampling_stride(); seed++) {
    dice dice = {seed};
    random_list_shape shape = {.tasks = roll_between(&dice, 2, MOST_TASKS), .side = 6};
    shape.states = roll_between(&dice, 1, 2);
    shape.axes = roll(&dice, 4);
    task_list list = random_list(arena, &dice, shape);
    graph edges = graph_of(arena, &list, true);
    EACH (edge, edges) seen[edge->kind]++;
    for (edge_kind kind = 0; kind < EDGE_KINDS; kind++) {
      isl_union_map *expected = isl_edges(isl, &list, order, kind), *found = own_edges(isl, &edges, kind);
      if (isl_union_map_is_equal(expected, found) != isl_bool_true)
        FAIL("seed %" PRIu64 ": the %s edges are\n%s\nbut isl's are\n%s", seed, edge_kind_name(kind),
             isl_union_map_to_str(found), isl_union_map_to_str(expected));
      isl_union_map_free(expected);
      isl_union_map_free(found);
    }
    arena_reset(arena);
  }
  isl_union_map_free(order);
  isl_ctx_free(isl);
  for (edge_kind kind = 0; kind < EDGE_KINDS; kind++) assert_true(seen[kind] > 1000 / sampling_stride());
}

/* ---- Every conflict is ordered ---- */

static bool tasks_conflict(const task *a, const task *b) {
  EACH (use_a, a->meta->uses)
    EACH (use_b, b->meta->uses)
      EACH (x, use_a->footprints)
        EACH (y, use_b->footprints) {
          bool commute =
              x->kind == y->kind && x->combine == y->combine && (x->kind == ACCESS_READ || x->kind == ACCESS_REDUCE);
          if (use_a->param == use_b->param && !commute && boxes_meet(&x->box, &y->box)) return true;
        }
  return false;
}

/* Tasks that conflict have a path between them, and tasks that do not have no edge. */
static void expect_ordered_by(arena *arena, const task_list *list, graph edges, uint64_t seed) {
  const task *tasks = list->tasks.items;
  bit_rows before = bit_rows_create(arena, list->tasks.count, list->tasks.count);
  EACH (edge, edges) {
    assert_true(edge->from < edge->to && (edge == edges.items || edge[-1].to <= edge->to));
    assert_true(tasks_conflict(&tasks[edge->from], &tasks[edge->to]));
    bit_set(bit_row(before, edge->to), edge->from);
    bits_unite(bit_row(before, edge->to), bit_row(before, edge->from), before.words);
  }
  for (int to = 0; to < list->tasks.count; to++)
    for (int from = 0; from < to; from++)
      if (tasks_conflict(&tasks[from], &tasks[to]) && !bit_test(bit_row(before, to), from))
        FAIL("seed %" PRIu64 ": nothing orders tasks %d and %d", seed, from, to);
}

static void expect_conflicts_ordered(arena *arena, const task_list *list, uint64_t seed) {
  expect_ordered_by(arena, list, graph_of(arena, list, true), seed);
  expect_ordered_by(arena, list, order_of(arena, list), seed);
}

ARENA_TEST(a_stencils_edges_are_ordered_through_its_last_read) {
  task_list list = spelled_list(arena, "R W[1,9] R W[1,9] R W[0,1]");
  graph edges = order_of(arena, &list);
  assert_string_equal(spell_edges(arena, &list, &edges), "RAW 1>2, RAW 3>4, WAW 1>3, WAR 0>1, WAR 2>3, WAR 4>5");
}

ARENA_TEST(groups_leave_every_other_conflict_ordered) {
  for (uint64_t seed = 0; seed < 1000 / (uint64_t)sampling_stride(); seed++) {
    dice dice = {seed};
    task_list list = random_list(arena, &dice, (random_list_shape){12, 2, roll(&dice, 3), 6, .reductions = true});
    expect_conflicts_ordered(arena, &list, seed);
    arena_reset(arena);
  }
}

ARENA_TEST(sets_that_fragment_lose_no_order) {
  enum { SIDE = 40, CELLS = 600 };
  dice dice = {1};
  task_list list = list_of_states(arena, 1);
  footprint whole = {ACCESS_MUST_WRITE, .box = {2, {{0, SIDE}, {0, SIDE}}}};
  add_access(arena, add_bare_task(arena, &list), 0, whole);
  for (int k = 0; k < CELLS; k++) {
    int64_t i = roll(&dice, SIDE), j = roll(&dice, SIDE);
    footprint cell = {k % 4 ? ACCESS_MUST_WRITE : ACCESS_READ, .box = {2, {{i, i + 1}, {j, j + 1}}}};
    add_access(arena, add_bare_task(arena, &list), 0, cell);
  }
  add_access(arena, add_bare_task(arena, &list), 0, whole);
  expect_conflicts_ordered(arena, &list, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_and_writes_give_the_known_edges),
      cmocka_unit_test(only_neighbouring_sums_are_in_strict_waw),
      cmocka_unit_test(reductions_with_one_operator_form_a_group),
      cmocka_unit_test(tasks_that_print_are_ordered),
      cmocka_unit_test(edges_equal_those_of_isl),
      cmocka_unit_test(a_stencils_edges_are_ordered_through_its_last_read),
      cmocka_unit_test(groups_leave_every_other_conflict_ordered),
      cmocka_unit_test(sets_that_fragment_lose_no_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
