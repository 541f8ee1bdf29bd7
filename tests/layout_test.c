/* Where SNode trees put each cell. */
#include "tests/support/dice.h"
#include "tests/support/language_run.h"

static int64_t byte_of(const ir_placement *field, const int64_t *index, int component) {
  return field->byte_offset + ir_layout_offset(&field->layout, index, component) * ir_type_size(field->layout.type);
}

#define AT(...) ((int64_t[TW_MAX_AXES]){__VA_ARGS__})

ARENA_TEST(a_field_is_row_major_and_interleaved) {
  const ir_module *module = language_parse(arena, "field v: f32x3[N, N + 1] offset(-1, 10)\nconst N = 4\nfield t: f64");
  const ir_placement *v = language_field(module, 0), *t = language_field(module, 1);
  assert_int_equal(module->trees.items[0].bytes, 4 * 5 * 12);
  assert_int_equal(byte_of(v, AT(-1, 10), 0), 0);
  assert_int_equal(byte_of(v, AT(1, 13), 2), (2 * 5 + 3) * 12 + 8);
  assert_int_equal(v->layout.span, 60);
  assert_string_equal(t->place->name, "t");
  assert_int_equal(t->layout.axes, 0);
  assert_int_equal(module->trees.items[1].bytes, 8);
}

ARENA_TEST(planes_apart_do_not_share_cache_sets) {
  const ir_module *module = language_parse(arena, "field small: f32x2[8] apart\nfield large: f32x3[256, 256] apart");
  assert_int_equal(byte_of(language_field(module, 0), AT(1), 1), 36);
  const ir_placement *large = language_field(module, 1);
  int64_t distance = byte_of(large, AT(0, 0), 1), plane = INT64_C(4) * 256 * 256;
  assert_true(distance >= plane && distance % 64 == 0 && distance / 64 % 2 == 1);
  assert_int_equal(module->trees.items[1].bytes, 2 * distance + plane);
}

ARENA_TEST(tiles_hold_their_children_side_by_side) {
  const ir_module *module =
      language_parse(arena, "layout {\n"
                            "  dense(i: 8, j: 8) { dense(i: 4, j: 4) { place m: f32, w: f32x2 } }\n"
                            "  dense(i: 10) { place edge: i32 offset(-5) }\n"
                            "}");
  const ir_placement *m = language_field(module, 0), *w = language_field(module, 1);
  assert_true(m->layout.axis[0].extent == 32 && m->layout.axis[1].extent == 32);
  assert_int_equal(byte_of(m, AT(5, 10), 0), ((1 * 8 + 2) * 16 + 1 * 4 + 2) * 12);
  assert_int_equal(byte_of(w, AT(5, 10), 1), byte_of(m, AT(5, 10), 0) + 8);
  assert_int_equal(byte_of(language_field(module, 2), AT(-5), 0), 32 * 32 * 12);
}

ARENA_TEST(cells_are_aligned_as_in_c) {
  const ir_module *module = language_parse(arena, "layout { dense(i: 2) { place a: u8, b: f64, c: i16 } }");
  assert_int_equal(byte_of(language_field(module, 1), AT(0), 0), 8);
  assert_int_equal(byte_of(language_field(module, 2), AT(1), 0), 24 + 16);
}

ARENA_TEST(axes_are_alphabetical_whatever_the_nesting) {
  const ir_module *module =
      language_parse(arena, "layout { dense(l: 3) { dense(j: 5) { place x: u8 offset(1, 2) } } }");
  const ir_placement *x = language_field(module, 0);
  assert_true(x->layout.axes == 2 && x->layout.axis[0].extent == 5 && x->layout.axis[1].begin == 2);
  assert_int_equal(byte_of(x, AT(2, 4), 0), 2 * 5 + 1);
}

ARENA_TEST(equal_layouts_have_equal_bytes) {
  const ir_module *module =
      language_parse(arena, "field a: f32[32]\n"
                            "layout { dense(i: 4) { dense(i: 1) { dense(i: 8) { place b: f32 } } } }\n"
                            "array c: f32[3, 4]\n"
                            "array d: f32[0, 9]");
  ir_layout layouts[4];
  for (int k = 0; k < 4; k++) layouts[k] = ir_static_layout(language_field(module, k));
  assert_memory_equal(&layouts[0], &layouts[1], sizeof(ir_layout));
  assert_memory_equal(&layouts[2], &layouts[3], sizeof(ir_layout));
  assert_int_equal(language_field(module, 3)->layout.span, 0);
}

static void add_random_children(text *out, dice *dice, int depth, int *fields) {
  static const char *const types[] = {"u8", "i16x3", "f32", "f64", "f32x2"};
  for (uint64_t count = 1 + roll_bits(dice) % 2; count; count--) {
    if (!depth || roll_bits(dice) % 4 == 0) {
      text_printf(out, "place f%d: %s\n", (*fields)++, types[roll_bits(dice) % COUNT_OF(types)]);
      continue;
    }
    text_add(out, "dense(");
    for (int axis = 0; axis < 3; axis++)
      if (roll_bits(dice) % 2) text_printf(out, "%c: %d, ", "ijn"[axis], 1 + (int)(roll_bits(dice) % 3));
    text_add(out, ") {\n");
    add_random_children(out, dice, depth - 1, fields);
    text_add(out, "}\n");
  }
}

static void claim_cells(const ir_placement *field, bool *is_taken, int64_t bytes) {
  const ir_layout *layout = &field->layout;
  int64_t cells = 1, size = ir_type_size(layout->type), last = 0;
  for (int axis = 0; axis < layout->axes; axis++) cells *= layout->axis[axis].extent;
  for (int64_t element = 0; element < cells * layout->components; element++) {
    int64_t index[TW_MAX_AXES] = {0}, rest = element / layout->components;
    for (int axis = 0; axis < layout->axes; rest /= layout->axis[axis++].extent)
      index[axis] = rest % layout->axis[axis].extent;
    int64_t start = byte_of(field, index, (int)(element % layout->components));
    assert_true(start % size == 0 && start >= 0 && start + size <= bytes);
    for (int64_t byte = start; byte < start + size; byte++) {
      assert_false(is_taken[byte]);
      is_taken[byte] = true;
    }
    last = max64(last, start);
  }
  assert_int_equal(last + size, field->byte_offset + layout->span * size);
}

ARENA_TEST(no_two_cells_of_a_random_tree_overlap) {
  dice dice = {1};
  for (int round = 0; round < 200; round++) {
    text source = {.arena = arena};
    int fields = 0;
    add_random_children(&source, &dice, 3, &fields);
    const ir_tree *tree = language_parse(arena, arena_printf(arena, "layout {\n%s}", source.data))->trees.items;
    assert_int_equal(tree->fields.count, fields);
    bool *is_taken = NEW_ARRAY(arena, bool, tree->bytes);
    EACH (field, tree->fields) claim_cells(field, is_taken, tree->bytes);
  }
}

/* Each node of i sits beside one of j, so that its digit merges with no other. */
static const char *divided(arena *arena, int nodes) {
  text source = {.arena = arena};
  text_add(&source, "layout { ");
  for (int k = 0; k < nodes; k++) text_add(&source, "dense(i: 2, j: 2) { ");
  text_add(&source, "place x: u8");
  for (int k = 0; k <= nodes; k++) text_add(&source, " }");
  return source.data;
}

ARENA_TEST(wrong_layouts_are_refused) {
  static const char *const mistakes[][2] = {
      {"field x: f32[-1]", "1:14: a size cannot be negative"},
      {"field x: f32[1.5]", "1:14: a size is an integer, but this is a float"},
      {"field x: f32[]", "1:13: a module's field needs its extents"},
      {"field x: bool[4]", "1:7: a field's cell cannot be a bool"},
      {"field x: u8[1, 1, 1, 1, 1, 1, 1, 1, 1]", "1:7: a field has at most 8 axes"},
      {"field x: f32[4, 4] offset(1)", "1:7: x has 2 axes but 1 offset"},
      {"field x: f32[4] offset(-2 ** 30 - 1)", "1:7: x has the offset -1073741825, but the limit is 1073741824"},
      {"array x: f32x2[4] apart", "1:7: an array cannot be apart or have an offset"},
      {"array x: u8[1 << 31]", "1:7: x has the extent 2147483648, but an array's limit is"},
      {"layout { dense(i: 4) {} }", "1:22: nothing is placed in these braces"},
      {"layout { dense(x: 4) { place a: u8 } }", "1:16: x is not an axis"},
      {"layout { dense(j: 4, i: 2) { place a: u8 } }", "1:22: a node names each axis once, in alphabetical order"},
      {"layout { place a: u8x2 apart, b: u8 }", "1:8: a is apart, so it cannot share its tree"}};
  for (int k = 0; k < COUNT_OF(mistakes); k++) language_expect_error(arena, mistakes[k][0], mistakes[k][1]);
  language_parse(arena, "field x: u8[1, 1, 1, 1, 1, 1, 1, 2] offset(2 ** 30, -2 ** 30, 0, 0, 0, 0, 0, 0)");
  language_parse(arena, divided(arena, 8));
  language_expect_error(arena, divided(arena, 9), "1:8: more than 8 dense nodes divide one axis of x");
  assert_string_equal(language_refusal(arena, "\nfield x: f64[1 << 40, 1 << 40]", TW_ERROR_MEMORY),
                      "t.tw:2:7: x is too large for any memory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_field_is_row_major_and_interleaved),
      cmocka_unit_test(planes_apart_do_not_share_cache_sets),
      cmocka_unit_test(tiles_hold_their_children_side_by_side),
      cmocka_unit_test(cells_are_aligned_as_in_c),
      cmocka_unit_test(axes_are_alphabetical_whatever_the_nesting),
      cmocka_unit_test(equal_layouts_have_equal_bytes),
      cmocka_unit_test(no_two_cells_of_a_random_tree_overlap),
      cmocka_unit_test(wrong_layouts_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
