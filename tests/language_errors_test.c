/* Wrong text is refused with its place and its cause, and the limits hold. */
#include "tests/support/language_run.h"

typedef struct mistake {
  const char *text, *message;
} mistake;

/* The text is line 2, in a kernel. `message` starts at the column. */
static void expect_in_kernel(arena *arena, const mistake *mistakes, int count) {
  for (int k = 0; k < count; k++)
    language_expect_error(arena,
                          arena_printf(arena,
                                       "kernel k(n: i32, a: f32, x: f32[], v: f32x2[,], t: &f32) {\n%s\n}\n"
                                       "func twice(y: f32) -> f32 { return 2 * y }\n"
                                       "func clear(y: f32[]) {}\n"
                                       "const C = 3\n",
                                       mistakes[k].text),
                          arena_printf(arena, "2:%s", mistakes[k].message));
}

#define IN_KERNEL(...)                                                                                                 \
  static const mistake mistakes[] = {__VA_ARGS__};                                                                     \
  expect_in_kernel(arena, mistakes, COUNT_OF(mistakes))

#define IN_MODULE(...)                                                                                                 \
  static const mistake mistakes[] = {__VA_ARGS__};                                                                     \
  for (int k = 0; k < COUNT_OF(mistakes); k++) language_expect_error(arena, mistakes[k].text, mistakes[k].message)

ARENA_TEST(wrong_format_specs_are_refused) {
  IN_KERNEL({"print(format(a, \"d\"))", "17: `d` does not format f32; cast the value, or use one of f F e E g G"},
            {"print(format(n, \".3f\"))", "17: `f` does not format i32; cast the value, or use one of d i u x X o"},
            {"print(format(true, \"g\"))", "20: `g` does not format bool"},
            {"print(format(a, \"\"))", "17: this is no format spec"},
            {"print(format(a, \"%f\"))", "17: this is no format spec"},
            {"print(format(a, \"ff\"))", "17: this is no format spec"},
            {"print(format(n, \"n\"))", "17: this is no format spec"},
            {"print(format(n, \"*d\"))", "17: this is no format spec"},
            {"print(format(a, \"1000f\"))", "17: this is no format spec"},
            {"print(format(a, \".1000f\"))", "17: this is no format spec"},
            {"print(format(a, n))", "17: format takes a string here"},
            {"print(format(a))", "7: format takes 2 arguments but is given 1"},
            {"t = format(a, \"f\")", "5: format gives no value"},
            {"print(format(format(a, \"f\"), \"f\"))", "14: format gives no value"},
            {"print(\"\\x02\")", "7: a string cannot hold the bytes"});
}

ARENA_TEST(unknown_versions_are_refused) {
  IN_MODULE({"# saved\nversion 2\nnovelty ?", "2:9: this file is of a later format than version 1"},
            {"version 0", "1:9: expected the format's number"}, {"version 1.0", "1:9: expected the format's number"},
            {"const C = 1\nversion 1", "2:1: `version` comes once"});
}

ARENA_TEST(other_languages_habits_get_advice) {
  IN_KERNEL({"if n > 0 && n < 2 {}", "10: write `and` in place of `&&`"},
            {"if n || n {}", "6: write `or` in place of `||`"}, {"if !n {}", "4: write `not` in place of `!`"},
            {"// a note", "1: expected a statement, but found `//`; `//` divides, and a comment starts with `#`"},
            {"t = a // halve it", "16: expected a new line or `;`, but found `it`; `//` divides, and a comment"},
            {"t = a // note", "10: note is not declared; `//` divides, and a comment starts with `#`"},
            {"t = a // it's fine", "12: write a string between double quotes; `//` divides"},
            {"/* note */", "1: a comment starts with `#`"}, {"n++", "2: there is no `++`; write `+= 1`"},
            {"n--", "2: there is no `--`; write `-= 1`"},
            {"t = 1.0f", "5: a number takes no suffix; write `1.0`, or a cast such as `f32(1.0)`"},
            {"t = 2a", "5: a letter or `_` follows the number `2`"}, {"t = 017", "5: there are no octal numbers"},
            {"t = 0b11", "5: write a number in decimal, or in hexadecimal"},
            {"if n {} elif a {}", "9: write `else if` in place of `elif`"},
            {"elif (n) {}", "1: write `else if` in place of `elif`"},
            {"t = n ? 1 : 2", "7: there is no `c ? a : b`; write `a if c else b`"},
            {"if n > 0:", "9: a body goes between `{` and `}`"}, {"if n = 1 {}", "6: `=` assigns; compare with `==`"},
            {"for (i = 0; i < n; i += 1) {}", "5: a loop's head has no parentheses"},
            {"for i in range(n) {}", "10: a loop goes over a field, or over a range written as in `0..n`"},
            {"for i in 0..=n {}", "11: there is no `..=`"}, {"parallel for i in x {}", "10: leave out `for`"},
            {"float b = 1", "1: expected a statement; a variable is declared as in `var x: f32 = 0`"},
            {"b = 1", "1: b is not declared; declare it with `let` or `var`"},
            {"let mut b = 1", "1: write `var` in place of `let mut`"},
            {"var b: int", "8: int is not a type; write i32"},
            {"var b: f32[4]", "11: a local array is a vector, with a type such as f32x4"},
            {"let b = True", "9: write `true` in place of `True`"},
            {"let b = len(x)", "9: there is no len; write extent(x, 0)"},
            {"let b = x.shape[0]", "11: there is no .shape; write extent(x, axis)"},
            {"assert(n, \"no\")", "9: parentheses hold one value"},
            {"t = a ^ 2", "7: `^` takes integers, not f32; a power is written `**`"},
            {"t = v[0][1]", "5: v has 2 axes but is indexed with 1"}, {"pass", "1: there is no `pass`"});
}

ARENA_TEST(odd_characters_are_named) {
  IN_KERNEL({"t =\xc2\xa0"
             "1",
             "4: U+00A0 is a no-break space; write a plain space"},
            {"print(“a”)", "7: U+201C is a smart quote; write a plain \""},
            {"print(\"a”)", "7: this string is not closed on its line; write a plain \" in place of the smart quote"},
            {"let größe = a – 1", "15: U+2013 is a typographic dash; write `-`"},
            {"t\xe2\x80\x8b = 1", "2: U+200B is an invisible character"},
            {"print（a)", "6: U+FF08 is a full-width character"}, {"let \xe9 = 1", "5: the byte 0xe9 is not UTF-8"},
            {"print(\"\xe9\")", "7: this string is not UTF-8"}, {"t = \x1a", "5: U+001A is a control character"},
            {"t = $", "5: `$` has no meaning here"}, {"print(\"\\q\")", "7: this string has an unknown escape"},
            {"print(\"\\x01\")", "7: a string cannot hold the bytes"});
}

ARENA_TEST(syntax_errors_say_what_was_expected) {
  IN_KERNEL({"t = a +", "8: expected a value; to go on in the next line, use parentheses"},
            {"t = (a; t = 1", "7: expected the `)` for the `(` at 2:5, but found `;`"},
            {"t = x[n a]", "9: expected `,` or the `]` for the `[` at 2:6, but found `a`"},
            {"t = 1 if n", "11: expected `else`, but found the end of the line"},
            {"t = 1 + not n", "9: `not` binds loosely"},
            {"let in = 1", "5: expected a name, but `in` is a reserved word"}, {"let b", "6: expected `=` and a value"},
            {"var b", "6: expected `:` and a type, or `=` and a value"},
            {"var b: f32x1025", "8: f32x1025 is not a type"}, {"a + 1", "6: expected an assignment or a call"},
            {"for i, j in 0..n {}", "13: this loop has 2 indices but 1 range"},
            {"for i: u8 in 0..2 {}", "5: a loop's index is an i32 or an i64, not u8"},
            {"for b, c, d, e, f, g, h, i, j in x {}", "29: a loop has at most 8 indices"},
            {"t = v[0, 0].r", "13: there is no .r"}, {"@ here", "3: expected a position"});
}

ARENA_TEST(nothing_converts_implicitly) {
  IN_KERNEL({"t = a * n", "7: `*` has f32 and i32, but needs one type; convert with a cast such as f32(...)"},
            {"t = n", "1: t takes f32, but this is i32; convert it with f32(...)"},
            {"let b = n + 0.5", "11: `+` has i32 and a float"}, {"let b: u8 = 256", "13: 256 does not fit in u8"},
            {"let b = u32(n) + -1", "16: -1 does not fit in u32"},
            {"let b = 2147483648", "9: 2147483648 does not fit in i32"}, {"t = 1e39", "1: 1e+39 does not fit in f32"},
            {"t = 1e999", "5: this number is too large for an f64"},
            {"t = 2 ** 200", "7: this integer is too large for any type"},
            {"t = 1 << -1", "7: this shifts by a negative count"}, {"t = 1 // 0", "7: this divides by zero"},
            {"let b: bool = 1", "15: b takes bool, but this is an integer"},
            {"let b = n / 2", "11: `/` takes floats, not i32; write `//`"},
            {"let b = sqrt(n)", "9: `sqrt` takes floats, not i32; convert with f32(...)"},
            {"let b = true + true", "14: `+` takes numbers, not bool"},
            {"t &= 1", "1: `&=` does not work on t, which holds f32"},
            {"if a {}", "4: a condition is a bool or an integer, but this is f32"},
            {"if v[0, 0] > 0 {}", "4: a condition is a scalar, but this is boolx2"},
            {"t = x[a]", "7: an index is an integer, but this is f32"},
            {"for i in 0..a {}", "13: this range takes i32, but this is f32"},
            {"for i in n..i64(n) {}", "10: this range takes i64, but this is i32"},
            {"v[0, 0] += [1, 2, 3]", "1: v takes f32x2, but this is a vector of 3 integers"},
            {"v[0, 0] = a", "1: v takes f32x2, but this is f32; convert it with f32x2(...)"},
            {"t += v[0, 0]", "1: t takes f32, but this is f32x2"},
            {"let b = v[0, 0] * [1, 2, 3]", "17: `*` has vectors of 2 and 3 components"},
            {"let b = i32(v[0, 0])", "9: f32x2 cannot be cast to i32; cast it to i32x2"},
            {"let b = bitcast(u64, a)", "9: bitcast needs numbers of one size, but has u64 and f32"},
            {"let b = []", "9: a vector has 1 to 1024 components, not 0"},
            {"let b = [[1]]", "10: a vector holds scalars"}, {"let b = \"text\"", "9: a string is no value"});
}

ARENA_TEST(names_are_used_as_what_they_are) {
  IN_KERNEL(
      {"t = y", "5: y is not declared"}, {"if n { let b = 1 }; t = b", "25: b is not declared"},
      {"let b = 1; var b = 2", "12: b is already declared, on line 2"},
      {"let b = 1; b = 2", "12: b cannot be assigned: declare it with `var`"},
      {"n += 1", "1: n cannot be assigned: it is a parameter"}, {"C = 1", "1: C cannot be assigned: it is a constant"},
      {"for i in x { i = 0 }", "14: i cannot be assigned: it is a loop's index"},
      {"atomic_add(a + 1, 1)", "12: this value cannot be assigned"}, {"t = x", "5: x is a field with 1 axis; index it"},
      {"t[0] = 1", "1: t has no axes; its bare name is its cell"}, {"t = a.x", "5: a gives a scalar here"},
      {"t = v[0, 0].z", "13: v has 2 components, so there is no component 2"},
      {"parallel i in v {}", "15: v has 2 axes but the loop has 1 index"},
      {"for i in n {}", "10: a loop with no `..` takes a field, but n is none"},
      {"let b = extent(x, 1)", "19: x has 1 axis, counted from 0"},
      {"let b = extent(x, n)", "19: an axis must be a constant"},
      {"let b = random(n)", "16: random takes a type of numbers here"}, {"t = x(1)", "5: x is not a function"},
      {"t = cosh(a)", "5: there is no function cosh"}, {"t = twice", "5: twice is a function, not a value"},
      {"t = twice(a, a)", "5: twice takes 1 argument but is given 2"},
      {"t = min(a)", "5: min takes at least 2 arguments but is given 1"},
      {"t = twice(n)", "11: y takes f32, but this is i32"},
      {"clear(v)", "7: the parameter y takes f32[], but v is f32x2[,]"}, {"t = clear(x)", "5: clear gives no value"},
      {"k()", "1: k is a kernel, which only a program or the host can launch"});
}

ARENA_TEST(jumps_stay_inside_their_loops) {
  IN_KERNEL({"break", "1: `break` is outside any loop"}, {"leave out", "1: no block around this is named out"},
            {"for j in x { parallel i in x { break } }", "32: `break` cannot go out of a parallel loop"},
            {"block b { parallel i in x { leave b } }", "29: `leave` cannot go out of a parallel loop"},
            {"parallel i in x { return }", "19: `return` cannot go out of a parallel loop"},
            {"if n { return }; parallel i in x {}", "8: a kernel cannot return before one of its parallel loops"},
            {"return 1", "1: k has no result"});
}

ARENA_TEST(declarations_are_checked) {
  IN_MODULE(
      {"def f(x):", "1:1: write `kernel` or `func` in place of `def`"},
      {"let b = 1", "1:1: expected `kernel`, `func`, `const`"},
      {"\xff\xfek", "1:1: the text is UTF-16; save it as UTF-8"},
      {"\xef\xbb\xbfkernel k() {\r\n\tif true {\r\n}", "1:12: this `{` is never closed"},
      {"kernel k() {\r\n\r\nkernel l() {}", "3:1: a `kernel` stands outside any other; is a `}` missing above?"},
      {"kernel k() {}\nconst k = 1", "2:7: k is already declared, on line 1"},
      {"kernel k(a: f32, a: f32) {}", "1:18: a is already declared"},
      {"kernel k(a) {}", "1:11: expected `:` and a type"},
      {"kernel k(a: bool) {}", "1:10: a kernel's parameter cannot be a bool"},
      {"kernel k() -> bool {}", "1:8: a kernel's result cannot be a bool"},
      {"func f(a: bool[]) {}", "1:8: a field's cell cannot be a bool"},
      {"kernel k(x: f32[10]) {}", "1:17: expected `,` or `]`, as a parameter gives no extents"},
      {"kernel k(x: f32[,,,,,,,,]) {}", "1:10: a field has at most 8 axes"},
      {"func f(n: i32) -> i32 { if n { return 1 } }", "1:43: f can end without returning a value"},
      {"func f() -> i32 { while true { break } }", "1:40: f can end without returning a value"},
      {"func f() -> i32 { return }", "1:19: f must return a value of type i32"},
      {"func f() { g() }\nfunc g() { f() }", "2:12: f calls itself"},
      {"func f() -> i32 { return n }\nkernel k(n: i32) { print(f()) }", "1:26: n is not declared"},
      {"func f() { break }\nkernel k() { while true { f() } }", "1:12: `break` is outside any loop"},
      {"func f() -> u8 { return 256 }\nkernel k() { print(f() if false else 1) }", "1:25: 256 does not fit in u8"},
      {"const A = B\nconst B = A + 1", "2:11: A is defined in terms of itself"},
      {"const A = i32(1) % 0", "1:18: this divides by zero"},
      {"const A = random(f32)", "1:11: random runs only in a kernel"},
      {"const A = f()\nfunc f() -> i32 { return 1 }", "1:11: f runs only in a kernel"},
      {"const A = x\nfield x: f32", "1:11: x is a field, but a constant is needed here"},
      {"kernel k() {\n@ \"m.py\":7:2\nprint(b)\n}", "3:7: b is not declared (from m.py:7:2)"},
      {"kernel k() {\n@ \"m.py\":7:2\nlet = 1\n}", "3:5: expected a name, but found `=` (from m.py:7:2)"});
}

#define LAUNCHING(body) "field x: f32[4]; field y: i32[4]; kernel k(x: f32[], n: u8) {}\nprogram p() { " body " }"

ARENA_TEST(programs_are_checked) {
  IN_MODULE(
      {LAUNCHING("k(x)"), "2:15: k takes 2 arguments but is given 1"},
      {LAUNCHING("k(y, 1)"), "2:17: the parameter x takes f32[], but y is i32[]"},
      {LAUNCHING("k(z, 1)"), "2:17: z is not declared"},
      {LAUNCHING("k(1, 1)"), "2:17: x takes a field, by its name alone"},
      {LAUNCHING("k(x, 256)"), "2:20: 256 does not fit in u8"},
      {LAUNCHING("for i in 0..0 { k(y, 1) }"), "2:33: the parameter x takes f32[]"},
      {LAUNCHING("let v = k(x, 1)"), "2:23: k gives no value"},
      {LAUNCHING("parallel i in x { k(x, 1) }"), "2:33: k cannot be called inside a parallel loop"},
      {LAUNCHING("p()"), "2:15: p calls itself, but a program is inlined and cannot be recursive"},
      {LAUNCHING("q() }\nprogram q() { if y[0] { p() }"), "3:25: p calls itself"},
      {LAUNCHING("f() }\nfunc f() { k(x, 1)"), "3:12: k is a kernel, which only a program or the host can launch"},
      {"host h()\nkernel k() { h() }", "2:14: h is a host task, which only a program can call"},
      {"program p(n: *i32) {}", "1:11: a program takes scalars and fields, but no pointer"},
      {"program p() -> bool { return true }", "1:9: a program's result cannot be a bool"},
      {"host h(x: f32[])", "1:8: say what the host task does with x"},
      {"host h(reads n: i32)", "1:14: a host task takes plain scalars"},
      {"host h(reduces(xor) x: i32[])", "1:16: expected add, mul, min or max"},
      {"host h(reads x: f32[,] within(0..2))", "1:30: x has 2 axes but 1 range"},
      {"host h() -> i32", "1:10: a host task has no result"});
}

/* ---- Limits ---- */

/* The first "%d" in the piece takes its number, and any others the next number. */
static const char *repeat(arena *arena, const char *piece, int count) {
  text out = {.arena = arena};
  for (int k = 0; k < count; k++) text_printf(&out, piece, k, k + 1, k + 1);
  return text_string(&out);
}

static void expect_limit(arena *arena, const char *source, const char *words) {
  assert_contains(language_refusal(arena, source, TW_ERROR_SOURCE), words);
}

ARENA_TEST(nesting_is_limited) {
  static const char *const shapes[][4] = {
      {"t = ", "(", "n", ")"},         {"t = ", "-", "n", ""},         {"t = ", "abs(", "n", ")"},
      {"t = ", "x[", "n", "]"},        {"t = ", "n ** ", "n", ""},     {"t = ", "n if n else ", "n", ""},
      {"assert ", "not ", "n", ""},    {"assert ", "n < ", "n", ""},   {"", "if n { ", "", "}"},
      {"", "if n {} else ", "{}", ""}, {"", "for i in x { ", "", "}"}, {"", "while n { ", "", "}"}};
  for (int k = 0; k < COUNT_OF(shapes); k++)
    for (int depth = 250; depth < 200000; depth *= 20) {
      const char *source =
          arena_printf(arena, "kernel k(n: i32, x: i32[], t: &i32) { %s%s%s%s }", shapes[k][0],
                       repeat(arena, shapes[k][1], depth), shapes[k][2], repeat(arena, shapes[k][3], depth));
      if (depth == 250)
        language_parse(arena, source);
      else
        expect_limit(arena, source, "nest more than 256 deep");
    }
  const char *too_deep[] = {
      arena_printf(arena, "const c = %s", repeat(arena, "1 or 1 and 1 < 1 | 1 ^ 1 & 1 << 1 + 1 * (", 40)),
      arena_printf(arena, "kernel k(n: i32) { print(n%s) }", repeat(arena, ".x", 100000)),
      arena_printf(arena, "%sfunc f10000() {}", repeat(arena, "func f%d() { f%d() }\n", 10000)),
      arena_printf(arena, "%sconst c10000 = 1", repeat(arena, "const c%d = c%d\n", 10000)),
      arena_printf(arena, "layout { %s", repeat(arena, "dense(i: 1) { ", 10000))};
  for (int k = 0; k < COUNT_OF(too_deep); k++) expect_limit(arena, too_deep[k], "nest more than 256 deep");
}

ARENA_TEST(long_flat_text_is_fine) {
  const ir_module *module =
      language_parse(arena, arena_printf(arena, "kernel k(n: i32) -> i32 {\n%s assert n%s\n return n%s }",
                                         repeat(arena, "let v%d = n\n", 50000), repeat(arena, " and n", 20000),
                                         repeat(arena, " + n", 50000)));
  assert_string_equal(language_run(arena, module, module->kernels.items[0]), "-> 50001");
}

ARENA_TEST(sizes_are_limited) {
  size_t most = 8 << 20;
  char *blank = memset(NEW_ARRAY(arena, char, most + 2), ' ', most);
  language_parse(arena, blank);
  blank[most] = ' ';
  expect_limit(arena, blank, "longer than 8 MiB");

  language_parse(arena, arena_printf(arena, "const %s = 1", repeat(arena, "a", 255)));
  expect_limit(arena, arena_printf(arena, "const %s = 1", repeat(arena, "a", 256)), "a name has at most 255 bytes");

  language_parse(arena, "kernel k(v: u8x256) { print(v); assert false, v }");
  expect_limit(arena, "kernel k(v: u8x256) { print(v, 1) }", "print takes at most 256 values");

  language_parse(arena, repeat(arena, "field f%d: u8\n", 10000));
  expect_limit(arena, repeat(arena, "field f%d: u8\n", 10001), "10001:7: a module has at most 10000 fields");
}

ARENA_TEST(inlining_is_limited) {
  const char *doubling = repeat(arena, "func f%d() { f%d(); f%d() }\n", 60);
  expect_limit(arena, arena_printf(arena, "kernel k() { f0() }\n%sfunc f60() { print() }", doubling),
               "k has more than 500000 instructions");
  expect_limit(arena, arena_printf(arena, "%sfunc f60() {}", doubling), "more than 8000000 steps");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wrong_format_specs_are_refused),
      cmocka_unit_test(unknown_versions_are_refused),
      cmocka_unit_test(other_languages_habits_get_advice),
      cmocka_unit_test(odd_characters_are_named),
      cmocka_unit_test(syntax_errors_say_what_was_expected),
      cmocka_unit_test(nothing_converts_implicitly),
      cmocka_unit_test(names_are_used_as_what_they_are),
      cmocka_unit_test(jumps_stay_inside_their_loops),
      cmocka_unit_test(declarations_are_checked),
      cmocka_unit_test(programs_are_checked),
      cmocka_unit_test(nesting_is_limited),
      cmocka_unit_test(long_flat_text_is_fine),
      cmocka_unit_test(sizes_are_limited),
      cmocka_unit_test(inlining_is_limited),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
