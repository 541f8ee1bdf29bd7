/* What the kernel language means. Every kernel here also goes through the printer and back. */
#include "backends/common/files.h"
#include "tests/support/language_run.h"

/* What the bodies below may use. n is 1, a is 2, and each field argument counts up from 0 in memory. */
static const char prelude[] =
    "const SIDE = 2 * HALF\n"
    "const HALF = 32\n"
    "const DOWN: f32x2 = [0, -9.5]\n"
    "field total: i32\n"
    "field h: i32[3, 2] offset(-1, 5)\n"
    "func noisy(k: i32) -> i32 { write(\"(\", k, \")\"); return k }\n"
    "func sign(k: i32) -> i32 { if k < 0 { return -1 } else if k > 0 { return 1 }; return 0 }\n"
    "func pair(k: i32) -> i32x2 { if k > 0 { return [k, 1] } else { return [0, k] } }\n"
    "func find(x: i32[], k: i32) -> i32 { for i in x { if x[i] >= k { return i } }; return -1 }\n"
    "func bump(cell: &i32) { cell += 1 }\n"
    "func guarded(v: i32x2, k: i32) -> i32 { return v[k] if k < 2 else -1 }\n";

typedef struct example {
  const char *body, *said;
} example;

static const ir_module *module_around(arena *arena, const char *body) {
  const char *signature = "kernel k(n: i32, a: f32, x: i32[], v: f32x2[,])";
  return language_parse(arena, arena_printf(arena, "%s%s {\n%s\n}", prelude, signature, body));
}

static void expect_examples(arena *arena, const example *examples, int count) {
  for (int k = 0; k < count; k++) {
    const ir_module *module = module_around(arena, examples[k].body);
    const char *said = language_run(arena, module, module->kernels.items[0]);
    if (strcmp(said, examples[k].said) != 0) FAIL("%s\nsaid %s\nnot  %s", examples[k].body, said, examples[k].said);
  }
}

#define EXPECT(...)                                                                                                    \
  static const example examples[] = {__VA_ARGS__};                                                                     \
  expect_examples(arena, examples, COUNT_OF(examples))

/* A body that writes these values, with spaces between. */
#define SHOW1(a) "write(" a ")"
#define SHOW2(a, b) "write(" a ", \" \", " b ")"
#define SHOW3(a, b, c) "write(" a ", \" \", " b ", \" \", " c ")"

ARENA_TEST(literals_have_their_values) {
  EXPECT({SHOW3("1_000", "0xff", "0XA_b"), "1000 255 171"}, {SHOW3("1.5", "f64(2e-3)", "0x1.8p3"), "1.5 0.002 12"},
         {SHOW3("1.", ".25", "1E+2"), "1 0.25 100"}, {SHOW3("inf", "-inf", "nan"), "inf -inf nan"},
         {SHOW2("-0.0", "f64(5e-324)"), "-0 4.9406564584124654e-324"},
         {SHOW2("i64(-9223372036854775808)", "u64(18446744073709551615)"), "-9223372036854775808 18446744073709551615"},
         {"print(\"a\\t\\\"\\\\\\x41\\xff é # 100%\"); print()", "a\t\"\\A\xff é # 100%\n\n"});
}

ARENA_TEST(untyped_values_are_exact_and_take_a_type) {
  EXPECT({SHOW2("(1 << 100) >> 98", "2 ** 70 // 2 ** 69"), "4 2"}, {SHOW3("1 / 2", "-7 // 2", "-7 % 2"), "0.5 -4 1"},
         {"let d: f64 = 0.1 * 3; write(d)", "0.30000000000000004"}, {SHOW2("a + 1", "u8(n) + 255"), "3 0"},
         {SHOW3("SIDE", "a * SIDE", "DOWN * a"), "64 128 [0, -19]"},
         {SHOW3("2 ** -1", "(-1) ** -3", "2.0 ** -1"), "0 -1 0.5"}, {SHOW2("sqrt(16)", "[1, 2.5]"), "4 [1, 2.5]"},
         {SHOW2("u64(1) << 40", "1 << i64(n + 39)"), "1099511627776 1099511627776"},
         {"let d: f64 = 0.1 if n > 0 else 2; write(d)", "0.10000000000000001"},
         {SHOW1("select(n > 0, 1, 0.5) * a"), "2"},
         {"let s: f64 = 1 if x[0] > 0 else -0.1 if x[1] > 0 else 0; write(s)", "-0.10000000000000001"},
         {"let s: u8 = 1 if n < 0 else 2 if x[0] > 0 else 3 if x[1] > 1 else 4; write(s)", "4"},
         {SHOW1("1 // (HALF - 32) if HALF != 32 else 7"), "7"}, {"var p: f32x3 = 2; write(p)", "[2, 2, 2]"});
}

ARENA_TEST(operators_bind_as_documented) {
  EXPECT({SHOW3("-2 ** 2", "2 ** 3 ** 2", "2 * 3 ** 2"), "-4 512 18"},
         {SHOW3("10 - n - 2", "10 - (n - 2)", "n--1"), "7 11 2"},
         {SHOW3("n << 1 + 1", "n | 6 & 3 ^ 8", "n & 1 == 1"), "4 11 true"},
         {SHOW3("not n == 2", "true or n < 0 and false", "~n * 2"), "true true -4"},
         {SHOW3("0 <= n < 2", "0 < n < 1", "3 > 2 >= n != 5"), "true false true"},
         {SHOW2("(n < 2) == (n < 3)", "1 if n < 0 else 2 if n < 1 else 3"), "true 3"});
}

ARENA_TEST(integer_arithmetic_is_defined) {
  EXPECT({SHOW2("2147483647 + n", "(-2147483647 - n) // -n"), "-2147483648 -2147483648"},
         {SHOW3("-7 * n // 2", "-7 * n % 3", "7 * n % -3"), "-4 2 -2"},
         {SHOW3("n << 33", "-8 * n >> u8(1)", "u32(-8 * n) >> i64(28)"), "2 -4 15"},
         {SHOW2("5 // (n - 1)", "i32(5) % 0"), "<division><division>0 0"},
         {SHOW3("(n + 2) ** 5", "(n + 1) ** 17", "(n + 1) ** -n"), "243 131072 0"},
         {SHOW3("popcount(u8(-n))", "clz(i16(n))", "clz(1)"), "8 15 31"},
         {SHOW3("abs(-n)", "min(3, n, 2)", "max(u8(n), 200)"), "1 1 200"});
}

ARENA_TEST(floats_and_casts_are_defined) {
  EXPECT(
      {SHOW3("-7 // a", "-7 % a", "a ** 0"), "-4 1 1"}, {SHOW3("a ** 3.0", "pow(a, 10)", "(a * a) ** 0.5"), "8 1024 2"},
      {SHOW3("min(a, nan)", "max(nan, a)", "round(a + 0.5)"), "2 2 3"},
      {SHOW3("fma(a, a, 1)", "floor(-a / 4)", "atan2(0, a)"), "5 -1 0"},
      {SHOW3("i8(a * 1000)", "u8(-a)", "i32(a * nan)"), "127 0 0"},
      {SHOW3("u8(300)", "i32(2.9)", "i8(n + 127)"), "44 2 -128"},
      {SHOW3("bool(a)", "f32(n > 0)", "i32x2(DOWN)"), "true 1 [0, -9]"},
      {SHOW3("bitcast(u32, a)", "bitcast(f32, 0x3f800000)", "bitcast(i64, 1.0)"), "1073741824 1 4607182418800017408"},
      {"v[0, 0] = [bitcast(f32, 0xffc00123), -nan]; write(bitcast(u32x2, v[0, 0]))", "[4290773283, 4290772992]"});
}

ARENA_TEST(evaluation_is_lazy_and_from_left_to_right) {
  EXPECT({SHOW1("noisy(1) > noisy(2)"), "(1)(2)false"},
         {SHOW2("noisy(0) and noisy(1)", "noisy(2) or noisy(3)"), "(0)(2)false true"},
         {SHOW1("noisy(1) < noisy(2) < noisy(0) < noisy(9)"), "(1)(2)(0)false"},
         {SHOW1("noisy(1) if noisy(0) else noisy(2)"), "(0)(2)2"}, {SHOW1("select(n, noisy(1), noisy(2))"), "(1)(2)1"},
         {SHOW2("n > 5 and x[9] > 0", "n > 0 or 1 // (n - 1) > 0"), "false true"},
         {SHOW2("false and noisy(1) > 0", "v[0, 1] if n > 0 else v[9, 9]"), "false [2, 3]"},
         {"x[noisy(1)] = noisy(2); x[noisy(3)] //= noisy(4)", "(2)(1)(4)(3)"},
         {"var c = 1; " SHOW3("c", "atomic_add(c, 5)", "c"), "1 1 6"},
         {SHOW1("x[9] > 1 // (n - 1)"), "<range><division>false"});
}

ARENA_TEST(vectors_work_on_each_component) {
  EXPECT({"var p = [n, 2]; p = [p.y, p.x]; p *= 3; p.x -= 1; write(p)", "[5, 3]"},
         {SHOW3("sum([n, 2, 3])", "dot(v[0, 1], v[0, 2])", "f32x3(a)"), "6 23 [2, 2, 2]"},
         {"let c = [n, 5] > 2; " SHOW3("any(c)", "all(c)", "not c"), "true false [true, false]"},
         {SHOW2("select([n, 0], 7, [1, 2])", "0 < [n, 5] < 3"), "[7, 2] [true, false]"},
         {"let cell = [1, n]; v[cell] += [a, 1]; " SHOW2("v[1, 1]", "pair(n).y"), "[12, 12] 1"},
         {"var t: i32x4; for i in 0..6 { t[i % 4] += i }; write(t)", "[4, 6, 2, 3]"},
         {"var t: u8x1024; t[1023] = 7; var one: i32x1 = [n]; " SHOW2("t[1023]", "one"), "7 [1]"},
         {"v[0, 0][n] = 8; v[0, 0][n - 1] -= 1; " SHOW2("v[0, 0]", "v[1, 0][u8(n)]"), "[-1, 8] 9"},
         {SHOW3("DOWN[n]", "[5, 6, 7][n + 1]", "guarded([3, 4], 2)"), "-9.5 7 -1"});
}

ARENA_TEST(faults_never_change_control_flow) {
  EXPECT({"x[4] = 1; " SHOW2("x[-1]", "atomic_add(x[4], 1)"), "<range><range><range>0 0"},
         {"var t = [1, 2]; t[n + 1] = 9; " SHOW3("t", "t[-n]", "t[i32(2)]"), "<range><range><range>[1, 2] 0 0"},
         {SHOW1("[1, 2][n + 1]"), "<range>0"},
         {"v[0, 0][-n] = 5; write(v[0, 0])", "<range component -1 of v is outside 0..2>[0, 1]"},
         {SHOW2("x[u32(-n)]", "h[u64(-n), 5]"), "<range><range>0 0"}, {SHOW1("x[4294967297]"), "<range>0"},
         {"assert n > 1; assert n; assert n < 0, \"n is \", n; write(1)", "<assert><assert n is 1>1"},
         {"assert_range(false, [n, 2]); assert_division(0)", "<range [1, 2]><division>"});
}

ARENA_TEST(assignments_update_in_place) {
  EXPECT({"x[3] += 4; x[3] -= 1; x[3] *= 2; x[3] |= 1; x[3] &= 11; x[3] ^= 3; write(x[3])", "10"},
         {"var c = 50; c //= 3; c %= 9; c **= 2; c <<= u8(2); c >>= 1; write(c)", "98"},
         {"var f = a; f /= 8; var u: u8; u -= 1; var b = true; b &= n > 1; " SHOW3("f", "u", "b"), "0.25 255 false"},
         {"atomic_max(x[1], 7); atomic_min(x[1], 5); atomic_mul(x[1], 3); atomic_sub(x[1], 1); write(x[1])", "14"},
         {"atomic_or(total, 6); atomic_and(total, 3); " SHOW2("atomic_xor(total, 1)", "total"), "2 3"},
         {SHOW2("atomic_add(v[0, 1], 1)", "v[0, 1]"), "[2, 3] [3, 4]"});
}

ARENA_TEST(control_flow_goes_where_it_says) {
  EXPECT({"for i in 0..9 { if i == 1 { continue }; if i == 4 { break }; write(i) }", "023"},
         {"for i, j in 0..3, 0..2 { if i == 1 and j == 1 { break }; write(i, j, \" \") }", "00 01 10 "},
         {"for i, j in h { write(i, j, \" \") }", "-15 -16 05 06 15 16 "},
         {"var m = 3; for i in 0..m { m += 1 }; for i in 5..2 { m = 0 }; write(m)", "6"},
         {"var c = 0; while c < 5 { c += 1; if c % 2 { continue }; write(c) }", "24"},
         {"var c = 0; while true { c += 1; if c > 2 { break } }; while false { c = 0 }; write(c)", "3"},
         {"block out { for i in 0..3 { for j in 0..3 { if j > i { leave out }; write(j) } } }; write(9)", "09"},
         {"for i in 0..2 { block b { for j in 0..3 { if j { leave b }; write(i) }; write(7) } }", "01"},
         {"for i in 0..2 { var c: i32; c += 1; write(c) }", "11"},
         {"var s = 0; parallel i in x { if i == 2 { continue }; s += x[i] }; write(s)", "4"},
         {"parallel i in 0..2 { parallel j in 0..2 { for m in 0..9 { break }; write(i, j) } }", "00011011"},
         {"parallel i: i64 in x { write(i << 32) }", "04294967296858993459212884901888"},
         {"parallel i in x { total += 1 }; if n { return }; write(1)", ""},
         {"if n > 1 { write(1) }\n# between\n\nelse\n{ write(2) }", "2"});
}

ARENA_TEST(functions_and_names_have_their_scopes) {
  EXPECT({SHOW3("sign(-n)", "sign(0)", "sign(n + 4)"), "-1 0 1"},
         {SHOW3("pair(-n)", "find(x, 2)", "find(x, 9)"), "[0, -1] 2 -1"},
         {"bump(total); bump(total); write(total)", "2"},
         {"var n = n + 1; if n { let n = 7; write(n) }; write(n)", "72"},
         {"let SIDE = 1; let total = 2; let inf = 3; " SHOW3("SIDE", "total", "inf * i32(a < 9e9)"), "1 2 3"},
         {"var sum = sum([1, n]); var block = 1; block += 1; let größe = sum + block; write(größe)", "4"},
         {SHOW3("begin(h, 0)", "end(h, 1)", "extent(h, 0, i64) << 32"), "-1 7 12884901888"});
}

static const char *run_first(arena *arena, const char *source) {
  const ir_module *module = language_parse(arena, source);
  return language_run(arena, module, module->kernels.items[0]);
}

ARENA_TEST(kernels_take_vectors_and_give_results) {
  assert_string_equal(run_first(arena, "kernel k(p: f32x2, q: f32) -> f32x2 { return p * q }"), "-> 3 6");
  assert_string_equal(run_first(arena, "kernel k(n: i32) -> u8 { if n { return 4 }; return 5 }"), "-> 4");
  assert_string_equal(run_first(arena, "kernel k() -> i32 { var c = 0; while true { c += 1; if c > 3 { return c } } }"),
                      "-> 4");
  assert_string_equal(run_first(arena, "kernel k() -> i32 { return 1; return 2 }"), "-> 1");
  assert_string_equal(
      run_first(arena, "kernel k() -> i32 { return min(1, 2) }\nfunc min(a: i32, b: i32) -> i32 { return 9 }"), "-> 9");
  assert_string_equal(
      run_first(arena, "field g: i32\nfunc f() -> i32 { return g }\nkernel k(g: i32) -> i32 { return f() }"), "-> 0");
}

ARENA_TEST(random_numbers_are_in_range_and_differ) {
  EXPECT({"var low = 0; var bad = 0\n"
          "parallel i in 0..1000 { let r = random(f32); low += i32(r < 0.5); bad += i32(not 0 <= r < 1) }\n" SHOW2(
              "400 < low < 600", "bad"),
          "true 0"},
         {"let r = random(u64x2); v[0, 0] = random(f32x2); write(r.x != r.y)", "true"});
}

/* ---- The shape of the IR ---- */

static int count_in(arena *arena, const char *body, ir_op op) {
  return language_count(arena, module_around(arena, body)->kernels.items[0], op);
}

ARENA_TEST(plain_code_gives_plain_ir) {
  assert_int_equal(count_in(arena, "for i in x { x[i] = noisy(i) + pair(i).x }; block b { total = 1 }", IR_BLOCK), 0);
  assert_int_equal(count_in(arena, "let b = n + 1; total = b * b", IR_LOCAL), 0);
  assert_int_equal(count_in(arena, "total = n // 2 if 0 <= n < 4 and a > 0 else 7", IR_IF), 0);
  assert_int_equal(count_in(arena, "total = 4 // n if n else 7", IR_IF), 1);
  assert_int_equal(count_in(arena, "v[0, 0].x = a * a + a", IR_FMA), 0);
  assert_int_equal(count_in(arena, "v[0, 0].x = a ** 16", IR_MUL), 4);
  assert_int_equal(count_in(arena, "v[0, 0] -= a", IR_ATOMIC), 2);
  assert_int_equal(count_in(arena, "var p: f32x3; p[1] = a", IR_LOCAL), 3);
  assert_int_equal(count_in(arena, "var p: f32x3; p[n] = a", IR_LOCAL), 1);
}

ARENA_TEST(loops_before_an_early_return_stay_tasks) {
  const ir_module *module = language_parse(arena, "func f(x: i32[]) {\n"
                                                  "  parallel i in x { x[i] = 1 }\n"
                                                  "  if x[0] { return }\n"
                                                  "  parallel i in x { x[i] = 2 }\n"
                                                  "}\n"
                                                  "kernel k(x: i32[]) -> i32 {\n"
                                                  "  f(x)\n"
                                                  "  block unleft { parallel i in x { x[i] += 1 } }\n"
                                                  "  if x[0] { return x[1] }\n"
                                                  "  return 0\n"
                                                  "}");
  int tasks = 0;
  EACH (inst, module->kernels.items[0]->body) tasks += (*inst)->op == IR_PARALLEL;
  assert_int_equal(tasks, 2);
  assert_string_equal(language_run(arena, module, module->kernels.items[0]), "-> 2");
}

ARENA_TEST(named_fields_follow_the_arguments) {
  const ir_function *kernel = module_around(arena, "h[0, 5] = total; bump(total)")->kernels.items[0];
  assert_int_equal(kernel->params.count, 6);
  const ir_param *total = &kernel->params.items[4], *h = &kernel->params.items[5];
  assert_true(total->role == IR_ROLE_GLOBAL && total->global == 0 && total->axes == 0);
  assert_true(h->role == IR_ROLE_GLOBAL && h->global == 1 && h->axes == 2);
  assert_string_equal(h->name, "h");
}

ARENA_TEST(accesses_know_their_positions) {
  const ir_module *module = language_parse(arena, "func first(x: f32[]) -> f32 { return x[0] }\n"
                                                  "kernel k(x: f32[]) {\n"
                                                  "  x[1] = 2 * x[2]\n"
                                                  "  @ \"model.py\":12:4\n"
                                                  "  x[3] = first(x)\n"
                                                  "  @ 13:8 x[4] = 0\n"
                                                  "}\n"
                                                  "kernel next(x: f32[]) { x[5] = 0 }");
  text found = {.arena = arena};
  EACH (kernel, module->kernels)
    EACH (inst, (*kernel)->body) {
      const ir_position *at = (*inst)->position;
      assert_string_equal(at->kernel, (*kernel)->name);
      if (ir_is_field_access(*inst)) text_printf(&found, "%s:%d:%d ", at->file, at->line, at->column);
    }
  assert_string_equal(text_string(&found), "t.tw:3:14 t.tw:3:3 t.tw:1:38 model.py:12:4 model.py:13:8 t.tw:8:25 ");
}

/* ---- Texts ---- */

ARENA_TEST(a_file_means_the_same_however_it_is_saved) {
  static const char *const texts[] = {
      "kernel k() -> i32 {\n  let b = (1 +\n    2)\n  return b\n}\n",
      "\xef\xbb\xbfkernel k() -> i32 {\r\n\tlet b = (1 +\r\n\t\t2) # \xe9t\xe9\r\n\treturn b \r\n}",
      "# note\rkernel k() -> i32\r{\r  let b = 3;\r  return b;\r};\r\r",
      "\n\nkernel k(\n) -> i32 { let b = sum([\n1,\n2,\n]); return b } kernel other() {} # end"};
  for (int k = 0; k < COUNT_OF(texts); k++) assert_string_equal(run_first(arena, texts[k]), "-> 3");
  assert_int_equal(language_parse(arena, "")->kernels.count, 0);
}

ARENA_TEST(every_example_of_the_manual_parses_and_runs) {
  static const char opener[] = "```tw\n";
  static const char *const pages[] = {"docs/language.md", "docs/blocks.md", "docs/programs.md"};
  text manual = {.arena = arena};
  for (int k = 0; k < COUNT_OF(pages); k++) {
    char *page = file_read(pages[k], 1 << 20, &(size_t){0});
    if (!page) FAIL("%s is missing: run from the repository's root", pages[k]);
    text_add(&manual, page);
    free(page);
  }
  int count = 0;
  for (const char *next = strstr(text_string(&manual), opener); next; next = strstr(next, opener), count++) {
    next += strlen(opener);
    const char *end = strstr(next, "```");
    if (!end) FAIL("an example is not closed");
    const ir_module *module = language_parse(arena, arena_printf(arena, "%.*s", (int)(end - next), next));
    EACH (kernel, module->kernels) language_run(arena, module, *kernel);
  }
  assert_true(count >= 6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(literals_have_their_values),
      cmocka_unit_test(untyped_values_are_exact_and_take_a_type),
      cmocka_unit_test(operators_bind_as_documented),
      cmocka_unit_test(integer_arithmetic_is_defined),
      cmocka_unit_test(floats_and_casts_are_defined),
      cmocka_unit_test(evaluation_is_lazy_and_from_left_to_right),
      cmocka_unit_test(vectors_work_on_each_component),
      cmocka_unit_test(faults_never_change_control_flow),
      cmocka_unit_test(assignments_update_in_place),
      cmocka_unit_test(control_flow_goes_where_it_says),
      cmocka_unit_test(functions_and_names_have_their_scopes),
      cmocka_unit_test(kernels_take_vectors_and_give_results),
      cmocka_unit_test(random_numbers_are_in_range_and_differ),
      cmocka_unit_test(plain_code_gives_plain_ir),
      cmocka_unit_test(loops_before_an_early_return_stay_tasks),
      cmocka_unit_test(named_fields_follow_the_arguments),
      cmocka_unit_test(accesses_know_their_positions),
      cmocka_unit_test(a_file_means_the_same_however_it_is_saved),
      cmocka_unit_test(every_example_of_the_manual_parses_and_runs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
