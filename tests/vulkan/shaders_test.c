/* A device gives the interpreter's values, for every operation on awkward values and for awkward loops. */
#include "backends/common/files.h"
#include "backends/vulkan/spirv.h"
#include "sfg/ir/module.h"
#include "tests/support/awkward.h"
#include "tests/support/rig.h"

#include <float.h>
#include <math.h>

/* In units of the last place. GPUs divide and take roots less exactly than processors. */
enum { LIBRARY_ERROR = 8, ARITHMETIC_ERROR = 3 };

/* A device may take subnormal numbers for zero. */
static bool is_close(ir_type type, ir_word a, ir_word b, double error) {
  if (a == b || !ir_is_float(type)) return a == b;
  double x = ir_to_double(type, a), y = ir_to_double(type, b), least = type == IR_F32 ? FLT_MIN : DBL_MIN;
  if (isnan(x) || isnan(y)) return isnan(x) && isnan(y);
  if (fabs(x) < least && fabs(y) < least) return signbit(x) == signbit(y);
  if (error == LIBRARY_ERROR) error += fabs(log(fabs(y))) / 2; /* for powers */
  return isfinite(y) && fabs(x - y) <= error * fabs(y) * (type == IR_F32 ? FLT_EPSILON : DBL_EPSILON);
}

static char *values_of(arena *arena, rig rig, const ir_placement *field) {
  char *data = NEW_ARRAY(arena, char, ir_dense_bytes(&field->layout));
  assert_ok(tw_field_read(field_named(rig, field->place->name), data, ir_dense_bytes(&field->layout)));
  return data;
}

static void fill_both(arena *arena, const rig *rigs, const ir_placement *field, filler *fill) {
  ir_type type = field->layout.type;
  size_t bytes = ir_dense_bytes(&field->layout), size = (size_t)ir_type_size(type);
  char *data = NEW_ARRAY(arena, char, bytes);
  for (size_t at = 0; at < bytes / size; at++) {
    ir_word word = fill(field->place->name, type, (int64_t)at);
    bool is_subnormal = type == IR_F32 && fpclassify((float)ir_to_double(type, word)) == FP_SUBNORMAL;
    ir_write(type, data + at * size, is_subnormal ? ir_from_double(type, 1e-15) : word);
  }
  for (int side = 0; side < 2; side++)
    assert_ok(tw_field_write(field_named(rigs[side], field->place->name), data, bytes));
}

static int count_differences(arena *arena, const rig *rigs, const char *kernel, const ir_placement *field) {
  ir_type type = field->layout.type;
  const char *right = values_of(arena, rigs[0], field), *found = values_of(arena, rigs[1], field);
  double error = strncmp(kernel, "calls_f", 7) == 0 ? LIBRARY_ERROR : ARITHMETIC_ERROR;
  int count = 0;
  for (size_t at = 0; at < ir_dense_bytes(&field->layout); at += (size_t)ir_type_size(type)) {
    ir_word a = ir_read(type, found + at), b = ir_read(type, right + at);
    if (!is_close(type, a, b, error) && count++ < 400)
      print_message("%s: element %zu of %s is %#llx, not %#llx\n", kernel, at / (size_t)ir_type_size(type),
                    field->place->name, (unsigned long long)a, (unsigned long long)b);
  }
  return count;
}

static void compare(arena *arena, const char *source, filler *fill) {
  const ir_module *module = ir_parse(arena, arena, "test.tw", source, 0);
  VECTOR(const ir_placement *) fields = {0};
  EACH (tree, module->trees)
    EACH (field, tree->fields) PUSH(arena, fields, field);
  rig rigs[] = {rig_open(options_of(MODE_REFERENCE), source), rig_open(options_of(MODE_SYNC), source)};
  int differences = 0;
  EACH (kernel, module->kernels) {
    EACH (param, (*kernel)->params)
      if (param->role == IR_ROLE_GLOBAL) fill_both(arena, rigs, fields.items[param->global], fill);
    for (int side = 0; side < 2; side++) launch(rigs[side], (*kernel)->name, NULL, 0);
    tw_status right = tw_sync(rigs[0].context), found = tw_sync(rigs[1].context);
    if (found != right) FAIL("%s gives status %d, not %d: %s", (*kernel)->name, found, right, tw_last_error());
    EACH (param, (*kernel)->params)
      if (param->role == IR_ROLE_GLOBAL)
        differences += count_differences(arena, rigs, (*kernel)->name, fields.items[param->global]);
  }
  rig_close(rigs[0]);
  rig_close(rigs[1]);
  assert_int_equal(differences, 0);
}

ARENA_TEST(arithmetic) { compare(arena, awkward_arithmetic(arena), fill_edges); }
ARENA_TEST(loops) { compare(arena, awkward_loops(arena), fill_small); }

static int count_float_modes(arena *arena, feature_set needs, feature_set features) {
  static const char source[] = "#version 460\n#define GROUP_SIZE 1\n#define MOST_GROUPS 1\n#define BOX 0\n"
                               "#define GROUPS 0\n#define HEARD 0\n#define FINISHED 0\n" PRELUDE_MARK "void main() {}";
  size_t bytes;
  uint32_t *words = compile_to_spirv(arena, &(shader){source, needs, features}, &bytes);
  int count = 0;
  for (size_t at = 5; at < bytes / 4; at += words[at] >> 16) count += words[at] == (4 << 16 | 16);
  free(words);
  return count;
}

ARENA_TEST(each_width_keeps_its_special_values) {
  feature_set specials = FEATURE(SPECIALS32) | FEATURE(SPECIALS64);
  assert_int_equal(count_float_modes(arena, FEATURE(FLOAT64), 0), 0);
  assert_int_equal(count_float_modes(arena, 0, specials), 1);
  assert_int_equal(count_float_modes(arena, FEATURE(FLOAT64), specials), 2);
  assert_int_equal(count_float_modes(arena, FEATURE(FLOAT64), ~0U), 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(arithmetic), cmocka_unit_test(loops),
                                     cmocka_unit_test(each_width_keeps_its_special_values)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
