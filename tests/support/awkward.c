/* Modules that a code generator could get wrong. */
#include "tests/support/awkward.h"

#include "backends/common/files.h"
#include "sfg/base/hash.h"
#include "sfg/base/text.h"
#include "tests/support/check.h"

#include <math.h>

enum { EDGES = 23, CELLS = EDGES * EDGES };

/* ---- Arithmetic ---- */

static ir_word edge_value(ir_type type, int64_t number) {
  static const double floats[EDGES] = {0,     -0.0,   1,        -1,        0.5,    -0.5,          1.5,     2.5,
                                       255.9, -128.5, 0x1p31,   -0x1p31,   0x1p32, 0x1p63,        -0x1p63, 0x1p64,
                                       1e-40, NAN,    INFINITY, -INFINITY, 0.1,    0x1.fffffep-2, 8388609};
  static const int64_t integers[EDGES - 5] = {
      0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 32, 33, 64, 100, 299999, 100000, 0x20000001000001, -3583196299};
  if (ir_is_float(type)) return ir_from_double(type, floats[number]);
  if (number < COUNT_OF(integers)) return ir_wrap(type, (uint64_t)integers[number]);
  ir_word ends[] = {ir_least(type), ir_least(type) + 1, ir_greatest(type), ir_greatest(type) - 1,
                    ir_greatest(type) / 2 + 1};
  return ends[number - COUNT_OF(integers)];
}

ir_word fill_edges(const char *field, ir_type type, int64_t number) {
  if (field[0] == 'a') return edge_value(type, number % EDGES);
  return field[0] == 'b' ? edge_value(type, number / EDGES % EDGES) : 0;
}

static const char *const on_numbers[] = {"a + b",
                                         "a - b",
                                         "a * b",
                                         "-a",
                                         "abs(a)",
                                         "min(a, b)",
                                         "max(a, b)",
                                         "a * b + b",
                                         "b - a * a",
                                         "T(a < b) + 2 * T(a <= b) + 4 * T(a == b) + 8 * T(a != b)",
                                         "a if bool(b) else b",
                                         "T(i) - a",
                                         NULL};
static const char *const on_integers[] = {"a // 7",
                                          "a % 7",
                                          "a // 8",
                                          "a % 8",
                                          "a & b",
                                          "a | ~b",
                                          "a ^ b",
                                          "a << b",
                                          "a >> b",
                                          "a >> 3",
                                          "T(i64(a) >= 0) + 2 * T(i64(a) < -5)",
                                          NULL};
static const char *const on_floats[] = {"a / b",    "sqrt(a)", "floor(a)",     "ceil(a)",
                                        "round(a)", "a // b",  "fma(a, b, b)", NULL};
/* These go lane by lane, or to a library. */
static const char *const integer_calls[] = {"a // b", "a % b", "a // (b & 63)", "popcount(a)", "clz(a)",
                                            "a ** b", NULL};
static const char *const float_calls[] = {"sin(a)",  "cos(a)", "tan(a)", "asin(a)",     "acos(a)", "atan(a)",
                                          "tanh(a)", "exp(a)", "log(a)", "atan2(a, b)", "a ** b",  NULL};

static void start_kernel(text *out, const char *name, const char *type) {
  text_printf(out, "kernel %s_%s() { parallel i in a_%s {\nlet a = a_%s[i]; let b = b_%s[i]\n", name, type, type, type,
              type);
}

/* T stands for the type. */
static void add_rows(text *out, const char *type, const char *const *expressions, int *row) {
  for (; *expressions; expressions++) {
    text_printf(out, "out_%s[%d, i] = ", type, (*row)++);
    for (const char *at = *expressions; *at; at++)
      text_append(out, *at == 'T' ? type : at, *at == 'T' ? strlen(type) : 1);
    text_add(out, "\n");
  }
}

static void add_type(text *out, ir_type type) {
  const char *name = ir_type_name(type);
  text_printf(out, "field a_%s: %s[%d]\nfield b_%s: %s[%d]\nfield out_%s: %s[32, %d]\n", name, name, CELLS, name, name,
              CELLS, name, name, CELLS);
  int row = 0;
  start_kernel(out, "operators", name);
  add_rows(out, name, on_numbers, &row);
  add_rows(out, name, ir_is_float(type) ? on_floats : on_integers, &row);
  text_add(out, "}}\n");

  /* The loop makes vector code worth the calls in it. */
  row = 0;
  start_kernel(out, "calls", name);
  add_rows(out, name, ir_is_float(type) ? float_calls : integer_calls, &row);
  text_printf(out, "var x = a\nfor k in 0..64 { x = x %s b + a }\nout_%s[31, i] = x\n}}\n",
              ir_is_float(type) ? "/" : "*", name);

  start_kernel(out, "casts", name);
  for (ir_type to = IR_I8; to <= IR_F64; to++) {
    text_printf(out, "out_%s[0, i] = %s(a)\n", ir_type_name(to), ir_type_name(to));
    if (ir_type_size(to) == ir_type_size(type))
      text_printf(out, "out_%s[1, i] = bitcast(%s, a)\n", ir_type_name(to), ir_type_name(to));
  }
  text_add(out, "}}\n");
}

const char *awkward_arithmetic(arena *arena) {
  text source = {.arena = arena};
  for (ir_type type = IR_I8; type <= IR_F64; type++) add_type(&source, type);
  return source.data;
}

/* ---- Loops ---- */

ir_word fill_small(const char *field, ir_type type, int64_t number) {
  int64_t value = (int64_t)(hash_step(digest_of(field, strlen(field)).low, (uint64_t)number) % 9) - 3;
  return ir_is_float(type) ? ir_from_double(type, (double)value) : ir_wrap(type, (uint64_t)value);
}

const char *awkward_loops(arena *arena) {
  size_t size;
  char *file = file_read("tests/codegen/loops.tw", 1 << 20, &size);
  assert_non_null(file);
  const char *source = arena_string(arena, file);
  free(file);
  return source;
}
