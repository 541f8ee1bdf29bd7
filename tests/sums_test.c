/* Long sums and scatters: their accuracy, and that they repeat. */
#include "tests/support/rig.h"
#include <math.h>

static const char source[] =
    "field x: f32[4096, 4096]\n"
    "field y: f32[4096, 4096]\n"
    "kernel fill(spread: f32) { parallel i, j in x { x[i, j] = 0.1 + spread * f32((i * 31 + j * 17) % 1000) } }\n"
    "kernel total() -> f32 { var s: f32 = 0; parallel i, j in x { s += x[i, j] }; return s }\n"
    "kernel uneven() -> f32 { var s: f32 = 0; parallel i in 0..4096 { for j in i..i + 4096 { s += x[i, j - i] } }; "
    "return s }\n"
    "field slots: f32[4]\n"
    "field turn: i32[2]\n"
    "kernel loaded() -> f32 { turn[0] = 1; slots[1] = 0; parallel i, j in x { slots[turn[0]] += x[i, j] }; return "
    "slots[1] }\n"
    "kernel divided() -> f32 {\n"
    "  turn[0] = 7; turn[1] = 3; slots[2] = 0\n"
    "  parallel i, j in x { slots[turn[0] // turn[1]] += x[i, j] }\n"
    "  return slots[2]\n"
    "}\n"
    "kernel extreme(first: f32, rest: f32) -> f32 {\n"
    "  var s: f32 = -0.0\n"
    "  parallel i in 0..300 { for j in 0..9 { s += select(i == 7 and j == 2, first, rest) } }\n"
    "  return s\n"
    "}\n"
    "kernel shifted() -> f32 {\n"
    "  parallel i, j in y { y[i, j] = x[i, j] }\n"
    "  var s: f32 = 0\n"
    "  parallel i, j in y { s += y[(i + 1) % 4096, j] }\n"
    "  return s\n"
    "}\n";

static float result_of(rig rig, const char *kernel) {
  float sum;
  assert_ok(tw_future_get(launch_for_future(rig, kernel, NULL, 0), &sum, sizeof sum));
  return sum;
}

static void sixteen_million_floats_add_up_closely_and_the_same_each_time(void **state) {
  static const char *const kernels[] = {"total", "uneven", "shifted", "loaded", "divided"};
  tw_options options = options_of(mode_of(state));
  options.threads = 3;
  options.unbound = true;
  rig rig = rig_open(options, source);
  for (int spread = 0; spread < 2; spread++) {
    double exact = 0;
    for (int k = 0; k < 1 << 24; k++)
      exact += (double)(0.1F + (float)(spread * ((k / 4096 * 31 + k % 4096 * 17) % 1000)));
    launch(rig, "fill", ARGS(tw_arg_f32((float)spread)));
    for (int k = 0; k < COUNT_OF(kernels); k++) {
      float sum = result_of(rig, kernels[k]);
      assert_true(fabs((double)sum / exact - 1) < (tests_device() ? 1e-6 : 2e-7));
      assert_true(result_of(rig, kernels[k]) == sum);
    }
  }
  rig_close(rig);
}

static void sums_keep_infinities_and_the_sign_of_zero(void **state) {
  static const float cases[][3] = {{INFINITY, 1, INFINITY}, {3e38F, 3e38F, INFINITY}, {-0.0F, -0.0F, -0.0F}};
  rig rig = rig_open(options_of(mode_of(state)), source);
  for (int k = 0; k < COUNT_OF(cases); k++) {
    float sum;
    tw_future *future = launch_for_future(rig, "extreme", ARGS(tw_arg_f32(cases[k][0]), tw_arg_f32(cases[k][1])));
    assert_ok(tw_future_get(future, &sum, sizeof sum));
    assert_memory_equal(&sum, &cases[k][2], sizeof sum);
  }
  rig_close(rig);
}

/* Other tasks add into the same cells meanwhile, or write the cells between them. */
static void scatters_lose_nothing(void **state) {
  static const int threads[] = {1, 2, 5};
  for (int k = 0; k < COUNT_OF(threads); k++) {
    tw_options options = options_of(mode_of(state));
    options.threads = threads[k];
    options.unbound = true;
    options.disabled_passes = TW_PASS_FUSION;
    rig rig = rig_open(
        options,
        "layout { dense(i: 4) { place bins: f32x2, beside: f32 } }\n"
        "layout { pointer(i: 4) { dense(i: 2) { place few: i64 } } }\n"
        "array bytes: u8[3]\n"
        "field vast: i32[1 << 24]\n"
        "field found: i32[4]\n"
        "const N = 60000\n"
        "kernel spread() { parallel n in 0..N { bins[n % 4] += [1, -2]; few[n % 3] += 1; bytes[n % 3] += 1 } }\n"
        "kernel corner() { parallel n in 0..N { bins[0].x += 1 } }\n"
        "kernel bump() { parallel i in beside { beside[i] += 1 } }\n"
        "kernel thinly() { parallel n in 0..N { vast[n % 2 << 23] += 1 } }\n"
        "kernel locally() {\n"
        "  var counts: i32x3\n"
        "  parallel n in 0..N { counts[n % 3] += n % 3 }\n"
        "  for c in 0..3 { found[c] += counts[c] }\n"
        "  found[3] = vast[1 << 23]\n"
        "}\n"
        "program main() { for k in 0..10 { spread(); corner(); bump(); thinly(); locally() } }");
    launch(rig, "main", NULL, 0);
    expect_values(field_named(rig, "bins"), "750000 -300000 150000 -300000 150000 -300000 150000 -300000");
    expect_values(field_named(rig, "beside"), "10*4");
    expect_values(field_named(rig, "few"), "200000*3 0*5");
    expect_values(field_named(rig, "bytes"), "64*3");
    expect_values(field_named(rig, "found"), "0 200000 400000 300000");
    rig_close(rig);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_COMPILED_MODES(sixteen_million_floats_add_up_closely_and_the_same_each_time),
                                     IN_COMPILED_MODES(sums_keep_infinities_and_the_sign_of_zero),
                                     IN_COMPILED_MODES(scatters_lose_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
