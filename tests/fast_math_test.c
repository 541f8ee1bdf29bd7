/* Which divisions share a reciprocal. */
#include "sfg/offload/prepare.h"
#include "tests/support/language_run.h"
#include "tests/support/rig.h"

static const ir_function *prepare(arena *arena, const char *body, unsigned flags) {
  const ir_module *module =
      language_parse(arena, arena_printf(arena, "kernel k(x: f32[], a: f32, b: f32, d: f32) {\n%s\n}", body));
  const ir_function *prepared = ir_prepare(arena, module->kernels.items[0], flags);
  ir_verify(arena, prepared, "preparing");
  language_expect_round_trip(arena, module, prepared);
  return prepared;
}

static void expect_counts(arena *arena, const char *body, int divisions, int products) {
  const ir_function *prepared = prepare(arena, body, IR_SHARE_RECIPROCALS);
  if (language_count(arena, prepared, IR_DIV) != divisions || language_count(arena, prepared, IR_MUL) != products)
    FAIL("wanted %d divisions and %d products in:\n%s", divisions, products, language_print(arena, prepared));
}

ARENA_TEST(divisions_by_one_value_share_a_reciprocal) {
  expect_counts(arena, "print(a / d, b / d)", 1, 2);
  expect_counts(arena, "print(f64x3([a, b, 1]) / f64(d))", 1, 3);
  expect_counts(arena, "if a > b { print(a / d) } else { print(b / d) }", 1, 2);
  expect_counts(arena, "let s = x[1]\nparallel i in x { x[i] /= s }\nparallel i in x { x[i] /= s }", 1, 2);
  expect_counts(arena, "let q = a / d\nprint(b / d, a / q, b / q)", 2, 4);
}

ARENA_TEST(other_divisions_stay) {
  expect_counts(arena, "print(a / d, a / b)", 2, 0);
  expect_counts(arena, "let c: f32 = 3\nprint(a / c, b / c, [a, b] / 7)", 4, 0);
  expect_counts(arena, "var s = d\nprint(a / s)\ns = b\nprint(a / s)", 2, 0);
  assert_int_equal(language_count(arena, prepare(arena, "print(a / d, b / d)", IR_CONTRACT), IR_DIV), 2);
}

ARENA_TEST(a_quotient_that_a_step_function_takes_stays_exact) {
  static const char *const uses[] = {"a // d",     "floor(a / d)", "ceil(a / d)", "round(a / d)",
                                     "i32(a / d)", "a / d == 1",   "b < a / d",   "bitcast(u32, a / d)"};
  for (int k = 0; k < COUNT_OF(uses); k++) {
    expect_counts(arena, arena_printf(arena, "print(%s, b / d)", uses[k]), 2, 0);
    expect_counts(arena, arena_printf(arena, "print(%s, a / d, b / d)", uses[k]), 2, 2);
  }
}

ARENA_TEST(the_products_contract) {
  const ir_function *prepared = prepare(arena, "print(a / d + b, a - b / d)", IR_SHARE_RECIPROCALS | IR_CONTRACT);
  assert_int_equal(language_count(arena, prepared, IR_FMA), 2);
}

/* In f32, 41 * (1 / 41) is just below 1. */
static void the_option_decides(void **state) {
  for (int is_fast = 0; is_fast < 2; is_fast++) {
    printed said = {0};
    tw_options options = options_of(mode_of(state));
    options.fast_math = is_fast;
    options.print = keep_printed;
    options.print_user = &said;
    rig rig = rig_open(options, "kernel show(d: f32) { print([41, 82] / d, i32(41 / d), 82 // d) }");
    launch(rig, "show", ARGS(tw_arg_f32(41)));
    rig_close(rig);
    assert_string_equal(said.text, is_fast ? "[0.99999994, 1.9999999]12\n" : "[1, 2]12\n");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(divisions_by_one_value_share_a_reciprocal),
      cmocka_unit_test(other_divisions_stay),
      cmocka_unit_test(a_quotient_that_a_step_function_takes_stays_exact),
      cmocka_unit_test(the_products_contract),
      IN_EVERY_MODE(the_option_decides),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
