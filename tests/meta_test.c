/* TaskMeta: inputs, footprints, owners and the scalars that decide them. */
#include "sfg/meta/meta.h"

#include "sfg/ir/evaluate.h"
#include "tests/support/check.h"
#include "tests/support/model.h"
#include <inttypes.h>

static const char fields[] = "field x: i32[8]; field y: i32[8]; field c: i32[8]; field p: i32[8]; field count: i32[8]\n"
                             "field z: i32; field m: i32[4, 4]; field v: i32x2[8]; field o: i32[8] offset(-3)\n"
                             "field big: i32[100]; array a: i32[6]\n";

/* The window of one launch of a kernel with this body, whose scalar `n` is 4. */
static task_list window_of(arena *arena, const char *body, bool hides_n) {
  const char *source = arena_printf(arena, "%skernel test(n: i32) {\n%s\n}\n", fields, body);
  model model = model_of(arena, ir_parse(arena, arena, "meta.tw", source, 0));
  model.hides_scalars = hides_n;
  model_queue(&model, 0, (ir_word[]){4});
  return model.window;
}

/* The last task's use of a state. */
static const state_use *use_of(arena *arena, const task_list *list, const char *name) {
  assert_true(list->tasks.count > 0);
  const task *last = &list->tasks.items[list->tasks.count - 1];
  EACH (use, last->meta->uses) {
    text state = {.arena = arena};
    print_state(&state, list, state_of(list, last, use));
    if (strcmp(text_string(&state), arena_printf(arena, "%s.value", name)) == 0) return use;
  }
  FAIL("the task does not use %s", name);
}

static const char *over_x(arena *arena, const char *statements) {
  if (strstr(statements, "parallel") || strstr(statements, "# serial")) return statements;
  return arena_printf(arena, "parallel i in x { %s }", statements);
}

ARENA_TEST(a_value_is_an_input_unless_the_task_kills_it) {
  static const struct {
    const char *task, *state;
    input_reason input;
  } rows[] = {
      {"x[i] = 1", "x", INPUT_NONE},
      {"x[i] = 1; y[i] = x[i]", "x", INPUT_NONE},
      {"y[i] = x[i]; x[i] = 1", "x", INPUT_READ},
      {"if c[i] { x[i] = 1 }", "x", INPUT_SURVIVES},
      {"if c[i] { x[i] = 1 } else { x[i] = 2 }", "x", INPUT_NONE},
      {"if c[i] { continue }; x[i] = 1", "x", INPUT_SURVIVES},
      {"for k in 0..count[i] { x[i] = k }", "x", INPUT_SURVIVES},
      {"parallel i in 0..4 { x[i] = 1 }", "x", INPUT_PARTIAL},
      {"x[p[i]] = 1", "x", INPUT_PARTIAL},
      {"x[i] += 1", "x", INPUT_READ},
      {"z = 1 # serial", "z", INPUT_NONE},

      {"if c[i] { x[i] = 1 } else { x[i] = 2 }; y[i] = x[i]", "x", INPUT_NONE},
      {"if c[i] { x[i] = 1 }; y[i] = x[i]", "x", INPUT_READ},
      {"if c[i] { y[i] = 1 } else { x[i] = 1 }", "x", INPUT_SURVIVES},
      {"if c[i] { x[i] = 2; continue }; x[i] = 1", "x", INPUT_NONE},
      {"while true { x[i] = 1; if c[i] { break } }", "x", INPUT_NONE},
      {"while true { if c[i] { break }; x[i] = 1 }", "x", INPUT_SURVIVES},
      {"for k in 0..count[i] { y[i] += x[i]; x[i] = k }; x[i] = 0", "x", INPUT_READ},
      {"parallel i in 0..4 { x[i] = 1; x[i + 4] = 2 }", "x", INPUT_NONE},
      {"parallel i in 0..4 { x[2 * i] = 1; x[7] = 2 }", "x", INPUT_PARTIAL},
      {"x[7 - i] = 1", "x", INPUT_NONE},
      {"parallel i in 0..2 * n { x[i] = 1 }", "x", INPUT_NONE},
      {"parallel i in 0..z { x[i] = 1 }", "x", INPUT_PARTIAL},
      {"parallel i in 0..4 { m[i, i] = 1 }", "m", INPUT_PARTIAL},
      {"parallel i, j in m { m[j, i] = 1 }", "m", INPUT_NONE},
      {"parallel i in a { a[i] = 1 }", "a", INPUT_NONE},
      {"v[i].x = v[i].y", "v[0]", INPUT_NONE},
      {"v[i].x = v[i].y", "v[1]", INPUT_READ},
      {"let w = z; x[i64(w) + i64(w)] = 1; y[0] = x[w + w] # serial", "x", INPUT_READ},
      {"if c[0] { z = 1 } # serial", "z", INPUT_SURVIVES},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) {
    task_list list = window_of(arena, over_x(arena, rows[row].task), false);
    input_reason found = use_of(arena, &list, rows[row].state)->input;
    if (found != rows[row].input)
      FAIL("%s: the reason for %s is %d, not %d", rows[row].task, rows[row].state, found, rows[row].input);
  }
}

/* As "R[0..8]@-1..1": a letter for the kind or a reduction's operator, the box, and any offset on each axis. */
static const char *spell_footprints(arena *arena, const state_use *use) {
  text out = {.arena = arena};
  EACH (access, use->footprints) {
    static const char *const letters[] = {"R", "W", "M"};
    if (out.length) text_add(&out, " ");
    text_add(&out, access->kind == ACCESS_REDUCE ? ir_ops[access->combine].name : letters[access->kind]);
    box_print(&out, &access->box);
    for (int k = 0; access->offset_axes >> k & 1; k++) {
      text_printf(&out, "@%" PRId64, access->offset[k].low);
      if (!is_point(access->offset[k])) text_printf(&out, "..%" PRId64, access->offset[k].high);
      if (access->period[k]) text_printf(&out, "%%%" PRId64, access->period[k]);
    }
  }
  return text_string(&out);
}

static void expect_footprints(arena *arena, const char *const row[3], bool hides_n) {
  task_list list = window_of(arena, over_x(arena, row[0]), hides_n);
  const char *found = spell_footprints(arena, use_of(arena, &list, row[1]));
  if (strcmp(found, row[2]) != 0) FAIL("%s: %s has the footprints \"%s\", not \"%s\"", row[0], row[1], found, row[2]);
}

ARENA_TEST(footprints_have_a_kind_a_box_and_an_offset) {
  static const char *const rows[][3] = {
      {"x[i] = 1", "x", "W[0..8]@0"},
      {"x[i] += 1", "x", "R[0..8]@0 W[0..8]@0"},
      {"if c[i] { x[i] = 1 }", "x", "M[0..8]@0"},
      {"x[p[i]] = 1", "x", "M[0..8]"},
      {"x[p[i] & 3] = 1", "x", "M[0..4]"},
      {"x[i + 2] = 1", "x", "W[2..8]@2"},
      {"x[i + 8] = 1", "x", ""},
      {"x[i + 0x7ffffffc] = 1", "x", "M[0..8]"},
      {"x[i + (p[i] & 1)] = 1", "x", "M[0..8]@0..1"},
      {"x[7 - i] = 1", "x", "W[0..8]"},
      {"parallel i in 0..4 { x[2 * i] = 1 }", "x", "M[0..7]"},
      {"parallel i in 0..4 { x[i + n] = 1 }", "x", "W[4..8]@4"},
      {"parallel i in 1..n { x[i] = 1 }", "x", "W[1..4]@0"},
      {"parallel i in 0..(z & 3) { x[0] = 1 }", "x", "M[0..1]"},
      {"parallel i in 1..7 { y[i] = x[i - 1] + x[i + 1] }", "x", "R[0..6]@-1 R[2..8]@1"},
      {"y[i] = x[max(i - 1, 0)]", "x", "R[0..7]@-1..0"},
      {"y[i] = x[min(i + 1, 7)]", "x", "R[1..8]@0..1"},
      {"y[i] = x[(i + 1) % 8]", "x", "R[0..8]@1%8"},
      {"y[i] = x[(i + 14) % 8] + x[i]", "x", "R[0..8]@-2..0%8"},
      {"y[i] = x[(i + 1) & 5]", "x", "R[0..6]"},
      {"y[i] = x[i - 1 if i > 0 else 0]", "x", "R[0..7]@-1..0"},
      {"var k = i + 1; if k >= 8 { k = 7 }; y[i] = x[k]", "x", "R[1..8]@0..1"},
      {"y[i] = x[select(i < 7, i + 1, i)]", "x", "R[0..8]@0..1"},
      {"y[i] = x[i - 1 if i != 0 else 7]", "x", "R[0..8]@-1%8"},
      {"var k = i + 2; if k < 0 { k += 8 }; if k >= 2 * n { k -= 2 * n }; y[i] = x[k]", "x", "R[0..8]@2%8"},
      {"y[i] = x[abs(i - 2)]", "x", "R[0..6]@-2..2"},
      {"y[i] = x[7 - abs(6 - i)]", "x", "R[1..8]@-1..1"},
      {"y[i] = x[i if i != 3 else 6]", "x", "R[0..8]@0..3"},
      {"y[i] = x[i if c[i] > 0 else 0]", "x", "R[0..8]"},
      {"y[i] = x[i if i + 0x7ffffffc > 0 else 0]", "x", "R[0..8]"},
      {"y[i] = x[3]", "x", "R[3..4]"},
      {"y[i] = big[i // 3 + (i % 3) * 10]", "big", "R[0..23]"},
      {"y[i] = big[i32(u8(i + 250))]", "big", "R[0..100]"},
      {"parallel i in o { o[i] = 1 }", "o", "W[-3..5]@0"},
      {"parallel i in a { a[i] = 1 }", "a", "W[0..6]@0"},
      {"parallel i, j in 0..3, 1..4 { m[i + 1, j - 1] = 1 }", "m", "W[1..4, 0..3]@1@-1"},
      {"parallel i in 0..4 { m[i, 2] = 1 }", "m", "W[0..4, 2..3]@0"},
      {"parallel i in 0..4 { for j in 0..4 { if c[j] { break }; m[i, j] = 1 } }", "m", "M[0..4, 0..4]@0"},
      {"x[2] = 1; x[5] = x[2] # serial", "x", "W[2..3] W[5..6]"},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) expect_footprints(arena, rows[row], false);
}

ARENA_TEST(only_an_update_of_shared_cells_whose_old_value_is_unused_is_a_reduction) {
  static const char *const rows[][3] = {
      {"z += x[i]", "z", "add[]"},
      {"atomic_max(z, x[i])", "z", "max[]"},
      {"y[i] = atomic_add(z, 1)", "z", "R[] M[]"},
      {"z += 1 # serial", "z", "R[] W[]"},
      {"parallel i in 3..4 { z += i }", "z", "R[] W[]"},
      {"parallel i in 3..5 { z += i }", "z", "add[]"},
      {"z += x[i]; atomic_max(z, 3)", "z", "add[] max[]"},
      {"var t = 0; parallel i in x { t += x[i] }", "t", "add[]"},
      {"x[0] += 1", "x", "add[0..1]"},
      {"big[i * n] += 1", "big", "R[0..29] M[0..29]"},
      {"x[p[i]] += 1", "x", "add[0..8]"},
      {"x[i // 2] += 1", "x", "add[0..4]"},
      {"x[i + p[i]] += 1", "x", "add[0..8]"},
      {"x[i] += 1; x[i + 1] += 1", "x", "add[0..8]@0..1"},
      {"for k in 0..2 { x[i + k] += 1 }", "x", "add[0..8]@0..1"},
      {"parallel i, j in m { x[i] += 1 }", "x", "add[0..4]@0"},
      {"parallel i, j in m { x[i + j] += 1 }", "x", "add[0..7]@0..3"},
      {"parallel i in 0..4 { x[2 * i] += 1 }", "x", "R[0..7] M[0..7]"},
      /* Where an index wraps, two iterations may meet. */
      {"x[i * 0x40000000] += 1", "x", "add[0..8]"},
      {"parallel i in i64(0)..i64(0x200000000) { x[i32(i)] += 1 }", "x", "add[0..8]"},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) expect_footprints(arena, rows[row], false);
}

ARENA_TEST(a_scalar_that_is_not_known_widens_footprints) {
  static const char *const rows[][3] = {
      {"parallel i in 0..n { x[i] = 1 }", "x", "M[0..8]"},
      {"parallel i in 0..4 { x[i + n] = 1 }", "x", "M[0..8]"},
      {"x[n] = 1 # serial", "x", "M[0..8]"},
      {"x[i] = n", "x", "W[0..8]@0"},
      {"x[i * n] += 1", "x", "add[0..8]"},
      {"x[i + n] += 1; x[i64(i) + i64(n)] += 1", "x", "add[0..8]"},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) expect_footprints(arena, rows[row], true);
}

ARENA_TEST(footprints_past_the_cap_merge_into_a_may_write) {
  text body = {.arena = arena};
  for (int cell = 0; cell < 100; cell += 2) text_printf(&body, "big[%d] = 1\n", cell);
  task_list list = window_of(arena, body.data, false);
  const state_use *use = use_of(arena, &list, "big");
  assert_in_range(use->footprints.count, 1, 20);
  box_set written = {0};
  EACH (access, use->footprints) {
    PUSH(arena, written, &access->box);
    if (access->kind == ACCESS_MUST_WRITE) assert_int_equal(access->box.axis[0].end - access->box.axis[0].begin, 1);
  }
  for (int cell = 0; cell < 100; cell += 2) assert_true(box_set_covers(arena, &written, &(box){1, {{cell, cell + 1}}}));
}

/* An index of i, whose choices and mirrors fall at random places. */
static const char *random_index(arena *arena, dice *dice, int depth) {
  static const char *const tests[] = {"<", "<=", "==", "!=", ">", ">="};
  if (!depth)
    return arena_printf(arena, "(%d * i + %d)", chance(dice, 80) ? 1 : roll_between(dice, -2, 3),
                        roll_between(dice, -4, 4));
  const char *a = random_index(arena, dice, depth - 1), *b = random_index(arena, dice, roll(dice, depth));
  int wall = roll_between(dice, -3, 24);
  switch (roll(dice, 4)) {
  case 0: return arena_printf(arena, "(%d - abs(%s - %d))", wall, a, wall);
  case 1: return arena_printf(arena, "%s(%s, %d - %s)", chance(dice, 50) ? "min" : "max", a, 2 * wall, b);
  case 2:
    return arena_printf(arena, "(%s if %s %s %d else %s + %d)", a, a, PICK(dice, tests), wall, a,
                        20 * roll_between(dice, -2, 2));
  default:
    return arena_printf(arena, "select(%s %s %d, %s, %d)", b, PICK(dice, tests), wall, a,
                        wall + roll_between(dice, -1, 1));
  }
}

static int64_t index_at(const ir_inst *value, int64_t i) {
  if (value->op == IR_INDEX || value->op == IR_CONST) return value->op == IR_INDEX ? i : (int64_t)value->bits;
  ir_word operands[3];
  for (int k = 0; k < value->arg_count; k++) operands[k] = (ir_word)index_at(value->args[k], i);
  return (int64_t)ir_evaluate(value->op, value->type, value->args[0]->type, operands);
}

ARENA_TEST(an_offset_holds_in_every_iteration) {
  int found = 0, wrapped = 0;
  for (uint64_t seed = 0; seed < 1500; seed++, arena_reset(arena)) {
    const char *index = random_index(arena, &(dice){seed}, 1 + (int)(seed % 2));
    task_list list = window_of(arena, arena_printf(arena, "parallel i in 0..20 { big[%s] = 1 }", index), false);
    const state_use *use = use_of(arena, &list, "big");
    const footprint *access = use->footprints.items;
    if (!use->footprints.count || !access->offset_axes) continue;
    found++;
    wrapped += access->period[0] != 0;
    const ir_block *body = &list.tasks.items[0].meta->loop->body;
    for (int i = 0; i < 20; i++) {
      int64_t past = index_at(body->items[body->count - 1]->args[0], i) - i - access->offset[0].low;
      if (access->period[0]) past = (past % access->period[0] + access->period[0]) % access->period[0];
      if (past < 0 || past > access->offset[0].high - access->offset[0].low) FAIL("%s is elsewhere at %d", index, i);
    }
  }
  assert_true(found > 500 && wrapped > 50);
}

ARENA_TEST(boxes_cover_only_what_they_hold_between_them) {
  const box square = {2, {{0, 40}, {0, 40}}};
  const box left = {2, {{0, 40}, {0, 25}}}, right = {2, {{-5, 40}, {25, 40}}};
  box_set halves = {0}, diagonal = {0};
  PUSH(arena, halves, &left);
  assert_false(box_set_covers(arena, &halves, &square));
  PUSH(arena, halves, &right);
  assert_true(box_set_covers(arena, &halves, &square));
  for (int k = 0; k < 40; k++) PUSH(arena, diagonal, COPY_ARRAY(arena, box, (&(box){2, {{k, k + 1}, {k, k + 1}}}), 1));
  assert_false(box_set_covers(arena, &diagonal, &square));
}

static bool n_decides(arena *arena, const char *task) {
  task_list list = window_of(arena, over_x(arena, task), false);
  EACH (operand, list.operands)
    if (strcmp(operand->name, "n") == 0) return operand->known.has_scalar;
  FAIL("%s has no n", task);
}

ARENA_TEST(a_scalar_decides_when_a_range_or_an_index_depends_on_it) {
  assert_true(n_decides(arena, "parallel i in 0..n { z += 1 }"));
  assert_true(n_decides(arena, "y[i] = x[min(i + n, 7)]"));
  assert_true(n_decides(arena, "for k in 0..n { y[i] += x[k] }"));
  assert_false(n_decides(arena, "x[i] = n"));
  assert_false(n_decides(arena, "if i < n { x[i] = 1 }"));
  assert_false(n_decides(arena, "for k in 0..n { y[i] += k }"));
}

ARENA_TEST(a_kernel_is_cut_at_its_parallel_loops) {
  task_list list = window_of(arena,
                             "let first = x[0]; var total = first\n"
                             "parallel i in x { total += x[i] }\n"
                             "parallel i in 0..n { y[i] = total + first }\n"
                             "assert total > 0; print(total)",
                             false);
  assert_int_equal(list.tasks.count, 4);
  for (int k = 0; k < 4; k++) {
    const task_meta *meta = list.tasks.items[k].meta;
    assert_int_equal(meta->loop != NULL, k == 1 || k == 2);
    assert_int_equal(meta->prints, k == 3);
    assert_int_equal(meta->asserts, k == 3);
  }
  assert_true(boxes_equal(&list.tasks.items[2].meta->range, &(box){1, {{0, 4}}}));
  assert_string_equal(spell_footprints(arena, use_of(arena, &list, "total")), "R[]");
  assert_false(use_of(arena, &list, "total")->is_output);
  int temporaries = 0;
  EACH (operand, list.operands) temporaries += operand->is_temporary;
  assert_int_equal(temporaries, 2);
}

ARENA_TEST(a_loop_over_nothing_touches_nothing) {
  task_list list = window_of(arena, "parallel i in 4..n { x[0] = 1; z = 2 }", false);
  assert_int_equal(list.tasks.count, 1);
  assert_int_equal(list.tasks.items[0].meta->uses.count, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_value_is_an_input_unless_the_task_kills_it),
      cmocka_unit_test(footprints_have_a_kind_a_box_and_an_offset),
      cmocka_unit_test(only_an_update_of_shared_cells_whose_old_value_is_unused_is_a_reduction),
      cmocka_unit_test(a_scalar_that_is_not_known_widens_footprints),
      cmocka_unit_test(footprints_past_the_cap_merge_into_a_may_write),
      cmocka_unit_test(an_offset_holds_in_every_iteration),
      cmocka_unit_test(boxes_cover_only_what_they_hold_between_them),
      cmocka_unit_test(a_scalar_decides_when_a_range_or_an_index_depends_on_it),
      cmocka_unit_test(a_kernel_is_cut_at_its_parallel_loops),
      cmocka_unit_test(a_loop_over_nothing_touches_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
