/* The printer's text, and that tasks parse back to the same computation. */
#include "sfg/ir/build.h"
#include "sfg/offload/offload.h"
#include "sfg/offload/prepare.h"
#include "tests/support/dice.h"
#include "tests/support/language_run.h"

ARENA_TEST(plain_kernels_print_as_they_are_written) {
  static const char *const kernels[] = {"kernel axpy(y: f32[], a: f32, x: f32[]) {\n"
                                        "  parallel i in y {\n"
                                        "    y[i] += a * x[i]\n"
                                        "  }\n"
                                        "}\n",
                                        "kernel walk(x: i32[,], v: f64x2[], top: &i32, n: i32) -> i32 {\n"
                                        "  var found: i32 = 0\n"
                                        "  let half = (n + 1) // 2\n"
                                        "  parallel i, j in 1..half, 0..n {\n"
                                        "    if x[i - 1, j] > x[i, j] {\n"
                                        "      continue\n"
                                        "    }\n"
                                        "    atomic_max(top, -(i - (j - 1)))\n"
                                        "    v[i][1] = sqrt(f64(j)) * 1.0e-7 + 0.001\n"
                                        "  }\n"
                                        "  while found < 10 {\n"
                                        "    found += 3\n"
                                        "    if found == n {\n"
                                        "      break\n"
                                        "    } else {\n"
                                        "      print(\"found \", found)\n"
                                        "    }\n"
                                        "  }\n"
                                        "  assert found >= 0, \"a \\\"count\\\"\"\n"
                                        "  write(format(found, \"-#8x\"), n, \" \", format(v[0][1], \" .3e\"))\n"
                                        "  assert n > 0, format(n, \"+d\")\n"
                                        "  return found\n"
                                        "}\n"};
  for (int k = 0; k < COUNT_OF(kernels); k++)
    assert_string_equal(language_print(arena, language_parse(arena, kernels[k])->kernels.items[0]), kernels[k]);
}

ARENA_TEST(tasks_parse_back) {
  const ir_module *module = language_parse(arena, "field g: f32[6] offset(-1)\n"
                                                  "kernel k(x: f32[], v: i32x2[,], n: i32) -> f32x2 {\n"
                                                  "  var sum: f32 = 0\n"
                                                  "  var bins: i32x3\n"
                                                  "  var any = false\n"
                                                  "  let count = v[0, 1].y\n"
                                                  "  parallel i in 0..count {\n"
                                                  "    if i == 1 { continue }\n"
                                                  "    sum += x[i] * x[i + 1] + random(f32)\n"
                                                  "    bins[i % n] += 1\n"
                                                  "    any |= x[i] > 1\n"
                                                  "  }\n"
                                                  "  print(bins, any)\n"
                                                  "  parallel i, j in v { v[i, j][j % 3] //= i; g[i] -= sum }\n"
                                                  "  return [sum, g[0]]\n"
                                                  "}");
  const ir_function *prepared = ir_prepare(arena, module->kernels.items[0], IR_CONTRACT);
  field_binding *bindings = NEW_ARRAY(arena, field_binding, prepared->params.count);
  for (int k = 0; k < prepared->params.count; k++)
    if (prepared->params.items[k].is_field)
      bindings[k] = (field_binding){language_layout(arena, module, &prepared->params.items[k]), k};
  offloaded result = offload(arena, arena, prepared, bindings);
  assert_true(result.tasks.count >= 4);
  EACH (task, result.tasks) language_expect_round_trip(arena, module, task->function);
}

ARENA_TEST(any_names_become_legal_and_distinct) {
  const ir_module *module =
      language_parse(arena, "kernel k(a: f32[], b: f32[], c: f32, d: f32, e: f32, f: f32, g: f32, h: f32, m: f32) {\n"
                            "  parallel i in a { let x = b[i] * c; a[i] = min(x + d * e - f, inf) / g + h * m }\n"
                            "}");
  ir_function *kernel = module->kernels.items[0];
  const char *names[] = {"x", "x", "x_2", "in", "inf", "2 b.\xff", NULL, "min", arena_printf(arena, "%0300d", 1)};
  for (int k = 0; k < COUNT_OF(names); k++) kernel->params.items[k].name = names[k];
  kernel->name = "fill+step";
  assert_contains(language_print(arena, kernel),
                  "kernel fill_step(x: f32[], x_2: f32[], x_2_2: f32, in_1: f32, inf_2: f32, _2_b: f32");
  language_expect_round_trip(arena, module, kernel);
  kernel->name = "for";
  language_expect_round_trip(arena, module, kernel);
}

static ir_inst *any_constant(ir_builder *builder, dice *dice, ir_type type) {
  static const double floats[] = {0.0,       -0.0, 1,    -1,           0.1,   1e9,
                                  123456792, 1e-4, 1e-5, 3.4028234e38, 1e-45, __builtin_inf()};
  ir_word bits = roll_bits(dice);
  if (bits % 3 == 0 && ir_is_float(type))
    bits = ir_from_double(type, floats[bits / 3 % COUNT_OF(floats)]);
  else if (bits % 3 == 0 && ir_is_integer(type))
    bits = (ir_word[]){0, 1, UINT64_MAX, ir_least(type), ir_greatest(type)}[bits / 3 % 5];
  return ir_constant(builder, type, bits);
}

/* A pass may leave constants as any or all of an op's operands, which the parser never does. */
ARENA_TEST(every_op_parses_back_with_any_constants) {
  dice dice = {1};
  ir_position position = {"t.tw", "k", 1, 1};
  for (ir_type type = IR_I8; type <= IR_F64; type++) {
    ir_builder builder = ir_start_function(arena, "k", &position);
    PUSH(arena, builder.function->params, (ir_param){"p", .type = type});
    ir_inst *param = ir_emit(&builder, IR_PARAM, type, 0, NULL);
    for (int round = 0; round < 24; round++)
      for (ir_op op = IR_NEG; op <= IR_FMA; op++) {
        if (!(ir_ops[op].flags & (ir_is_float(type) ? IR_ON_FLOATS : IR_ON_INTEGERS))) continue;
        ir_inst *args[3];
        for (int k = 0; k < 3; k++) args[k] = round >> k & 1 ? param : any_constant(&builder, &dice, type);
        ir_inst *shown =
            ir_emit(&builder, op, ir_ops[op].flags & IR_COMPARES ? IR_BOOL : type, ir_ops[op].operands, args);
        ir_emit(&builder, IR_PRINT, IR_VOID, 1, &shown)->text = "\x01 ";
      }
    ir_verify(arena, builder.function, "building");
    language_expect_round_trip(arena, NULL, builder.function);
  }
}

ARENA_TEST(lowered_ir_prints_but_does_not_load) {
  ir_position position = {"t.tw", "k", 1, 1};
  ir_builder builder = ir_start_function(arena, "k", &position);
  builder.function->lowered = true;
  PUSH(arena, builder.function->params, (ir_param){"x", IR_ROLE_ARGUMENT, true, IR_I64, 1, .axes = 2});
  ir_inst *bounds[4];
  for (int k = 0; k < 4; k++) (bounds[k] = ir_emit(&builder, IR_CHUNK, IR_I64, 0, NULL))->part = k;
  ir_inst *sweep = ir_emit(&builder, IR_SWEEP, IR_VOID, 4, bounds);
  ir_emit(&builder, IR_OUTPUT, IR_VOID, 1, bounds)->part = 5;
  ir_enter(&builder, &sweep->body);
  ir_emit(&builder, IR_REPORT, IR_VOID, 0, NULL)->part = 7;
  ir_enter(&builder, &sweep->other);
  ir_inst *index = ir_index(&builder, sweep, 0);
  ir_access(&builder, IR_STORE, 0, 0, 1, &index, index);
  ir_verify(arena, builder.function, "building");
  const char *printed = language_print(arena, builder.function);
  assert_contains(printed, "sweep i: i64 in chunk(0)..chunk(1) inside chunk(2)..chunk(3)");
  assert_contains(printed, "report(7)");
  assert_contains(printed, "x[i] = i");
  assert_contains(printed, "output(5, chunk(0))");
  language_expect_error(arena, printed, "1:1: this is lowered IR, which is printed for reading and cannot be loaded");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_kernels_print_as_they_are_written),
      cmocka_unit_test(tasks_parse_back),
      cmocka_unit_test(any_names_become_legal_and_distinct),
      cmocka_unit_test(every_op_parses_back_with_any_constants),
      cmocka_unit_test(lowered_ir_prints_but_does_not_load),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
