/* A loop that waits on every trip runs its batches again. Each program here gives one a reason to go stale. */
#include "tests/support/rig.h"

enum { CELLS = 64, TRIPS = 60 };

static const char declarations[] =
    "field x: i32[64]; field y: i32[64]\n"
    "layout { pointer(i: 8) { dense(i: 8) { place s: i32 } } }\n"
    "kernel mix(x: i32[], n: i32) { parallel i in x { x[i] = 3 * x[i] + n + i } }\n"
    "kernel total(x: i32[]) -> i32 { var t = 0; parallel i in x { t += x[i] & 255 }; return t }\n"
    "kernel clear(x: i32[], n: i32) { parallel i in 0..n { x[i] = 0 } }\n"
    "kernel from(x: i32[], y: i32[], n: i32) { parallel i in 0..32 { x[i] += y[i + n] } }\n"
    "kernel noise(x: i32[]) { parallel i in x { x[i] += random(i32) } }\n"
    "kernel wake(i: i32) { s[i] += 1 }\n"
    "host twist(updates x: i32[] within(3..9), n: i32)\n"
    "program main(n: i32) -> i32 {\n"
    "  var odd = 0\n"
    "  for k in 0..n {\n";

typedef struct outcome {
  int32_t results[2], cells[2][CELLS];
  uint64_t launches, offloaded;
} outcome;

static const char *twist(void *unused, const tw_view *views) {
  (void)unused;
  *(int32_t *)views[0].data ^= *(const int32_t *)views[1].data;
  return NULL;
}

static outcome outcome_of(tw_options options, const char *trip) {
  char source[2048];
  snprintf(source, sizeof source, "%s%s\n if total(x) %% 3 == 1 { odd += k } }\n return odd }", declarations, trip);
  rig rig = rig_open(options, source);
  assert_ok(tw_module_bind(rig.module, "twist", twist, NULL));
  outcome got = {0};
  for (int k = 0; k < 2; k++) got.results[k] = take_i32(launch_for_future(rig, "main", ARGS(tw_arg_i32(TRIPS))));
  for (int k = 0; k < 2; k++)
    assert_ok(tw_field_read(field_named(rig, k ? "y" : "x"), got.cells[k], sizeof got.cells[k]));
  tw_stats stats = stats_of(rig);
  got.launches = stats.launches;
  got.offloaded = stats.tasks_offloaded;
  rig_close(rig);
  return got;
}

/* The `if` that launches keeps the trip's test on the program's thread. */
static void matches_the_reference(void **state) {
  char trip[512];
  snprintf(trip, sizeof trip, "%s\n if total(y) < 0 { mix(y, 0) }", (const char *)*state);
  outcome wanted = outcome_of(options_of(MODE_REFERENCE), trip), got = outcome_of(options_of(MODE_ASYNC), trip);
  assert_true(wanted.launches > 2 * (uint64_t)TRIPS);
  assert_memory_equal(&got, &wanted, sizeof got);
}

#define TRIP(name, text)                                                                                               \
  { name, matches_the_reference, NULL, NULL, text }

int main(void) {
  const struct CMUnitTest tests[] = {
      TRIP("scalars change", "mix(x, k); mix(y, 7 * k + 1)"),
      TRIP("a range changes now and then", "mix(x, k); clear(x, 64 if k % 16 < 12 else 5); from(y, x, 8)"),
      TRIP("a range stops being watched", "mix(x, k); clear(x, 64 if k < 8 else k); from(y, x, 8)"),
      TRIP("another launch ends the watch",
           "mix(x, k); clear(x, 64 if k < 40 else 5); from(y, x, 8)\n"
           "if total(x) >= 0 and k > 20 and k < 40 { clear(x, k); if total(x) < 0 { break } }"),
      TRIP("a branch parts in the middle", "mix(x, k); if k % 7 == 6 { mix(y, k) } else { from(y, x, 1) }; mix(x, 1)"),
      TRIP("a stretch ends early", "mix(x, k); if k % 9 == 8 { if total(x) > 9000 { continue } }; mix(y, k)"),
      TRIP("a stretch goes on", "for j in 0..(2 if k % 10 < 8 else 5) { mix(y, j + k) }; from(x, y, 2)"),
      TRIP("a stretch outgrows the window", "for j in 0..(300 if k == 30 else 1) { mix(y, k) }; mix(x, k)"),
      TRIP("random numbers", "noise(x); mix(y, k); noise(y)"),
      TRIP("a host task comes between", "mix(x, k); if k % 8 > 5 { twist(x, k) }; from(y, x, 0)"),
      TRIP("a sparse field grows", "if k == 0 { wake(0); mix(s, 0); if total(s) < 0 { break } }\n"
                                   "if k % 10 == 9 { wake(k); if total(x) < 0 { break } }; mix(s, k); from(x, s, 0)")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
