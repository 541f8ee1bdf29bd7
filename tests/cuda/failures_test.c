/* What goes wrong around a CUDA device gives a clear error, and never a hang or a wrong answer. */
#include "backends/backend.h"
#include "tests/cuda/driver.h"
#include "tests/support/rounds.h"

static const char source[] = "field x: i32[8]\nfield y: i32[9]\n"
                             "kernel fill(with: i32) { parallel i in x { x[i] = with } }\n"
                             "kernel other_fill() { parallel i in x { x[i] = i * i } }\n";

static tw_status try_to_open(tw_options options) {
  tw_context *context;
  tw_status status = tw_context_create(&options, &context);
  return status == TW_OK ? tw_context_destroy(context) : status;
}

/* ---- Starting ---- */

static void no_nvrtc_is_named(void **state) {
  (void)state;
  static const char *const cases[][2] = {{"/no/such/libnvrtc.so", "NVRTC cannot be loaded from THALWEG_NVRTC"},
                                         {"libm.so.6", "NVRTC is not usable"}};
  for (int k = 0; k < COUNT_OF(cases); k++) {
    char *kept = replace_variable("THALWEG_NVRTC", cases[k][0]);
    tw_status status = try_to_open(options_of(MODE_ASYNC));
    restore_variable("THALWEG_NVRTC", kept);
    assert_error(status, TW_ERROR_BACKEND, cases[k][1]);
  }
}

static void a_device_goes_by_its_number_or_a_part_of_its_name(void **state) {
  (void)state;
  const simulator_controls *simulator = need_simulator();
  static const char *const found[] = {"0", "gpu", "ULATED"}, *const absent[] = {"1", "abacus"};
  char *kept = replace_variable("THALWEG_DEVICE", NULL);
  tw_options options = options_of(MODE_ASYNC);
  for (int k = 0; k < COUNT_OF(found); k++) {
    options.device = found[k];
    assert_ok(try_to_open(options));
  }
  for (int k = 0; k < COUNT_OF(absent); k++) {
    options.device = absent[k];
    assert_error(try_to_open(options), TW_ERROR_BACKEND, "; there is 0: simulated device");
  }
  restore_variable("THALWEG_DEVICE", kept);
  simulator->spoil("cuInit", 1, CUDA_ERROR_NO_DEVICE);
  assert_error(try_to_open(options), TW_ERROR_BACKEND, "cannot be started: no device (CUDA_ERROR_NO_DEVICE)");
}

/* The simulator checks a cubin's architecture and its kernels' names, and then refuses to launch them. */
static void a_device_gets_a_cubin_if_nvrtc_knows_it(void **state) {
  (void)state;
  const simulator_controls *simulator = need_simulator();
  for (int capability = 75; capability <= 90; capability += 15) {
    simulator->set_capability(capability);
    rig rig = rig_open(options_of(MODE_ASYNC), source);
    launch(rig, "fill", ARGS(tw_arg_i32(1)));
    assert_error(tw_context_destroy(rig.context), TW_ERROR_BACKEND, "CUDA_ERROR_NOT_SUPPORTED");
  }
  assert_int_equal(simulator->calls("cuLaunchKernel"), 2);
  simulator->set_capability(20);
  assert_error(try_to_open(options_of(MODE_ASYNC)), TW_ERROR_BACKEND, "a device as old as sm_20");
  simulator->reset();
}

/* ---- Failures that lose nothing ---- */

static void a_field_that_is_too_large_is_refused(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  launch(rig, "fill", ARGS(tw_arg_i32(4)));
  tw_field *large;
  assert_error(tw_field_create(rig.context, "large", TW_U8, 2, (int64_t[]){1 << 20, 1 << 22}, &large), TW_ERROR_MEMORY,
               "the device is out of memory");
  assert_contains(tw_last_error(), "field large is too large");
  expect_values(field_named(rig, "x"), "4*8");
  rig_close(rig);
}

static void a_full_device_serves_again_once_a_field_has_gone(void **state) {
  need_simulator();
  rig rig = rig_open(options_of(mode_of(state)), source);
  tw_field *fields[2];
  const int64_t shape[] = {3, 1 << 30};
  assert_ok(tw_field_create(rig.context, "first", TW_U8, 2, shape, &fields[0]));
  assert_error(tw_field_create(rig.context, "second", TW_U8, 2, shape, &fields[1]), TW_ERROR_MEMORY,
               "has 4096 MiB, of which 1023 MiB are free");
  tw_field_destroy(fields[0]);
  assert_ok(tw_field_create(rig.context, "second", TW_U8, 2, shape, &fields[1]));
  rig_close(rig);
}

static void launches_wait_for_memory(void **state) {
  const simulator_controls *simulator = need_simulator();
  rig rig = rig_open(options_of(mode_of(state)), source);
  tw_field *large;
  assert_ok(tw_field_create(rig.context, "large", TW_U8, 1, (int64_t[]){8 << 20}, &large));
  simulator->spoil("cuMemAllocFromPoolAsync", 0, CUDA_ERROR_OUT_OF_MEMORY);
  launch(rig, "fill", ARGS(tw_arg_i32(4)));
  assert_error(tw_sync(rig.context), TW_ERROR_MEMORY, "the launches cannot start, as the device is out of memory");
  simulator->spoil("cuMemHostAlloc", 0, CUDA_ERROR_OUT_OF_MEMORY);
  static char data[8 << 20];
  assert_error(tw_field_read(large, data, sizeof data), TW_ERROR_MEMORY, "could not pin 8 MiB");
  simulator->reset();
  expect_values(field_named(rig, "x"), "4*8");
  rig_close(rig);
}

static void a_store_is_not_lost_to_a_module_that_fails(void **state) {
  const simulator_controls *simulator = need_simulator();
  rig rig = rig_open(options_of(mode_of(state)), source);
  launch(rig, "fill", ARGS(tw_arg_i32(0)));
  assert_ok(tw_sync(rig.context));
  simulator->spoil("cuModuleLoadData", 0, CUDA_ERROR_INVALID_PTX);
  launch(rig, "fill", ARGS(tw_arg_i32(1)));
  launch(rig, "other_fill", NULL, 0);
  assert_error(tw_sync(rig.context), TW_ERROR_COMPILE, "kernel other_fill did not run");
  assert_contains(tw_last_error(), "CUDA_ERROR_INVALID_PTX");
  expect_values(field_named(rig, "x"), "1*8");
  simulator->reset();
  rig_close(rig);
}

static void a_wait_ends_though_its_signal_is_lost(void **state) {
  const simulator_controls *simulator = need_simulator();
  rig rig = rig_open(options_of(mode_of(state)), source);
  simulator->spoil("cuStreamWriteValue32", 0, CUDA_SUCCESS);
  launch(rig, "fill", ARGS(tw_arg_i32(4)));
  expect_values(field_named(rig, "x"), "4*8");
  simulator->reset();
  rig_close(rig);
}

/* ---- Any call may fail ---- */

static void every_call_may_fail(void **state) {
  static const CUresult errors[] = {CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_ILLEGAL_ADDRESS};
  const simulator_controls *simulator = need_simulator();
  tw_options options = options_of(mode_of(state));
  for (int k = 0; k < COUNT_OF(errors); k++) {
    int nth = 0, refusals = 0;
    options.profile = options.sync && k;
    do {
      simulator->spoil(NULL, ++nth, errors[k]);
      tw_context *context = NULL;
      tw_status status = run_rounds(&options, &context);
      refusals += status != TW_OK;
      if (status != TW_OK &&
          (status == TW_ERROR_INTERNAL || !strstr(tw_last_error(), k ? "illegal address" : "memory")))
        FAIL("call %d gave status %d: %s", nth, status, tw_last_error());
      bool has_spoiled = simulator->has_spoiled();
      simulator->reset();
      tw_context_destroy(context);
      nth *= has_spoiled ? 1 : -1;
    } while (nth > 0);
    print_message("%d of %d failed calls gave an error\n", refusals, -nth - 1);
    assert_true(-nth > 50 && 3 * refusals > -nth);
  }
}

/* ---- A sticky error ---- */

/* A kernel really faults, so the device falls silent. On a real driver nothing works after this, so it goes last. */
static void a_sticky_error_fails_every_later_wait(void **state) {
  if (mode_of(state) == MODE_SYNC) need_simulator();
  rig rig = rig_open(options_of(mode_of(state)), source);
  launch(rig, "fill", ARGS(tw_arg_i32(1)));
  assert_ok(tw_sync(rig.context));
  ((buffer *)field_named(rig, "x"))->base = (void *)16;
  tw_future *future = launch_for_future(rig, "fill", ARGS(tw_arg_i32(2)));
  assert_error(tw_future_get(future, NULL, 0), TW_ERROR_BACKEND, "(CUDA_ERROR_ILLEGAL_ADDRESS) on ");
  for (int k = 0; k < 20000; k++)
    launch(rig, k % 100 ? "fill" : "other_fill", &(tw_arg){TW_ARG_SCALAR, TW_I32}, k % 100 != 0);
  int32_t data[9] = {-1};
  tw_field *added;
  assert_error(tw_field_read(field_named(rig, "y"), data, sizeof data), TW_ERROR_BACKEND, "can run nothing more");
  assert_int_equal(data[0], -1);
  assert_error(tw_field_create(rig.context, "added", TW_U8, 0, NULL, &added), TW_ERROR_BACKEND, "can run nothing more");
  assert_status(tw_sync(rig.context), TW_ERROR_BACKEND);
  assert_status(tw_context_destroy(rig.context), TW_ERROR_BACKEND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_nvrtc_is_named),
      cmocka_unit_test(a_device_goes_by_its_number_or_a_part_of_its_name),
      cmocka_unit_test(a_device_gets_a_cubin_if_nvrtc_knows_it),
      IN_COMPILED_MODES(a_field_that_is_too_large_is_refused),
      IN_COMPILED_MODES(a_full_device_serves_again_once_a_field_has_gone),
      IN_COMPILED_MODES(launches_wait_for_memory),
      IN_COMPILED_MODES(a_store_is_not_lost_to_a_module_that_fails),
      IN_COMPILED_MODES(a_wait_ends_though_its_signal_is_lost),
      IN_COMPILED_MODES(every_call_may_fail),
      IN_COMPILED_MODES(a_sticky_error_fails_every_later_wait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
