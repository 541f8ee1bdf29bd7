/* Offloading proves no access that can fault, and keeps the faults of what it cannot prove. */
#include "tests/support/check.h"
#include "tests/support/model.h"

static const char fields[] = "field x: i32[8]; field z: i32; array a: i32[6]; array b: i32[4]; array m: i32[2, 5]\n";

/* With one launch queued of a kernel with this body, whose scalar `n` is 3. */
static model queued(arena *arena, const char *body) {
  const char *source = arena_printf(arena, "%skernel test(n: i32) {\n%s\n}\n", fields, body);
  model model = model_of(arena, ir_parse(arena, arena, "offload.tw", source, 0));
  model_queue(&model, 0, (ir_word[]){3});
  return model;
}

ARENA_TEST(accesses_that_are_barely_out_of_range_fault) {
  static const char *const bodies[] = {
      "parallel i in x { x[i + 1] = 1 }",
      "parallel i in x { x[i - 1] = 1 }",
      "parallel i in a { a[i + 1] = 1 }",
      "parallel i in a { a[i - 1] = 1 }",
      "parallel i in a { b[i] = 1 }",
      "parallel i in 0..end(m, 1) { m[i, i] = 1 }",
      "var v: i32x3; v[n & 3] = 1; z = v[n & 1]",
      "var v: i32x3; let k = 3; v[k] = 1; z = v[0]",
      "var v: i32x3; v[n] = v[n]; z = v[n & 1]",
      "z = 1 // (n & 4)",
      "z = n % (n & 0)",
      "let never = 0; assert never > 0, \"never\"",
  };
  for (int row = 0; row < COUNT_OF(bodies); row++) {
    model model = queued(arena, bodies[row]);
    model_flush(&model, &(pass_context){.arena = arena}, &(dice){0});
    if (!model.faults) FAIL("%s does not fault", bodies[row]);
  }
}

ARENA_TEST(accesses_that_are_barely_in_range_are_proved) {
  static const char *const bodies[] = {
      "parallel i in 1..7 { x[i] = x[i - 1] + x[i + 1] }",
      "parallel i in x { z += x[min(i + 1, 7)] + x[max(i - 1, 0)] + x[(i + n) % 8] }",
      "parallel i in 1..end(a, 0) - 1 { z += a[i - 1] + a[i + 1] }",
      "parallel i in x { var k = i + 1; if k >= 8 { k = 7 }; z += x[k] + x[i - 1 if i > 0 else 0] }",
      "parallel i, j in m { m[i, j] = 1 }",
      "var v: i32x4; v[n & 3] = 1; z = v[n % 3] // (1 + (n & 7))",
  };
  for (int row = 0; row < COUNT_OF(bodies); row++) {
    model model = queued(arena, bodies[row]);
    assert_int_equal(model.window.tasks.count, 1);
    ir_block all = ir_flatten(arena, &model.window.tasks.items[0].function->body);
    EACH (each, all) {
      const ir_inst *inst = *each;
      if ((ir_is_field_access(inst) || ir_is_local_access(inst) || ir_is_division(inst)) && !inst->proved)
        FAIL("%s: a %s is not proved", bodies[row], ir_ops[inst->op].name);
    }
  }
}

static bool keeps_a_branch(arena *arena, const char *body) {
  model model = queued(arena, body);
  ir_block all = ir_flatten(arena, &model.window.tasks.items[model.window.tasks.count - 1].function->body);
  EACH (inst, all)
    if ((*inst)->op == IR_IF) return true;
  return false;
}

ARENA_TEST(only_a_harmless_branch_becomes_selects) {
  assert_false(keeps_a_branch(arena, "parallel i in x { var k = i - n; if k < 0 { k += 8 }; x[i] = k }"));
  assert_false(keeps_a_branch(arena, "parallel i in x { x[i] = 1 if i < n else (2 if i == n else i) }"));
  assert_true(keeps_a_branch(arena, "parallel i in x { x[i] = 8 // i if i > 0 else 0 }"));
  assert_true(keeps_a_branch(arena, "parallel i in x { x[i] = a[i] if i < 6 else 0 }"));
  assert_true(keeps_a_branch(arena, "parallel i in x { var v: i32x3; if i < 3 { v[i] = 1 }; x[i] = v[0] }"));
  assert_true(keeps_a_branch(arena, "var seen = 0; parallel i in x { if i == n { seen = 1 }; x[i] = seen }"));
}

typedef struct long_loop {
  arena arena;
  const char *index;
} long_loop;

/* The field has a layout and no memory. */
static void queue_long_loop(void *data) {
  long_loop *loop = data;
  arena *arena = &loop->arena;
  const char *source = arena_printf(arena, "kernel test(x: u8[]) { parallel %s in x { x[i] = 1 } }", loop->index);
  model model = model_of(arena, ir_parse(arena, arena, "offload.tw", source, 0));
  tw_field_info info = {sizeof info, TW_U8, .axes = 1, .shape = {(int64_t)INT32_MAX + 1}};
  const ir_layout *layout = &ir_lay_out(arena, ir_simple_tree(arena, "x", &info)).fields.items[0].layout;
  PUSH(arena, model.fields, (model_field){"x", layout, layout, NULL, -1});
  model_queue(&model, 0, (ir_word[]){0});
}

static void an_axis_too_long_for_its_index_is_refused(void **state) {
  (void)state;
  failure failure;
  long_loop loop = {{.failure = &failure}, "i"};
  assert_int_equal(attempt(&failure, queue_long_loop, &loop), TW_ERROR_ARGUMENT);
  assert_contains(failure.message, "offload.tw:1:");
  assert_contains(failure.message, "parallel i: i64 in x");
  loop.index = "i: i64";
  assert_int_equal(attempt(&failure, queue_long_loop, &loop), TW_OK);
  arena_free(&loop.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(accesses_that_are_barely_out_of_range_fault),
      cmocka_unit_test(accesses_that_are_barely_in_range_are_proved),
      cmocka_unit_test(only_a_harmless_branch_becomes_selects),
      cmocka_unit_test(an_axis_too_long_for_its_index_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
