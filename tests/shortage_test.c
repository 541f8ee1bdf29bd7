/* The nth allocation, thread or compile of a tour through the library fails, for every n. The tour makes a refused call
 * again, and every number that it is given must be right. It ends early only where it is told that work was lost. */
#include "backends/common/files.h"
#include "tests/shortage/system.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"

static const char source[] =
    "field x: i32[8]\nfield wide: i32[600000]\nfield kept: i32[2]\n"
    "layout { pointer(i: 4) { dense(i: 2) { place s: i32 } } }\n"
    "struct list { at: *i32 }\n"
    "kernel add(to: i32[], n: i32) { parallel i in to { to[i] += n } }\n"
    "kernel spread() { parallel i in 0..40000 { wide[i] = x[i % 8] } }\n"
    "kernel total(of: i32[]) -> i32 { var sum = 0; parallel i in of { sum += of[i] }; return sum }\n"
    "kernel turn() { parallel i in x block(4) { shared t: i32[4]; t[i % 4] = x[i]; barrier; s[i] = t[3 - i % 4] } }\n"
    "kernel follow(own: *list) { parallel i in 0..2 { own.at[i] = s[i] + wide[i] }; print(own.at[1]) }\n"
    "host note(updates cells: i32[] within(0..1))\n"
    "program grow(goal: i32) -> i32 { var n = 0; while total(x) < goal { add(x, 1); note(x); n += 1 }; return n }\n";

typedef struct tour {
  tw_options options;
  bool lasts;
  tw_context *context;
  tw_field *kept; /* once it has its values */
  int errors;
  bool has_ended;
  printed printed;
} tour;

static bool tries_again(tour *self, tw_status status, const char *call) {
  if (status == TW_OK) return false;
  const char *message = tw_last_error();
  if ((status != TW_ERROR_MEMORY && status != TW_ERROR_BACKEND && status != TW_ERROR_COMPILE) ||
      !(strstr(message, "memory") || strstr(message, "temporarily unavailable") || strstr(message, "address space")))
    FAIL("%s gave status %d: %s", call, status, message);
  self->has_ended = self->lasts || status == TW_ERROR_COMPILE || strstr(message, "program grow stopped");
  if (++self->errors > 1) FAIL("%s failed with no shortage: %s", call, message);
  return !self->has_ended;
}

#define DO(call) while (!self->has_ended && tries_again(self, (call), #call))
#define EXPECT(found, right)                                                                                           \
  if (!self->has_ended) assert_int_equal(found, right)

static const char *note(void *unused, const tw_view *views) {
  (void)unused;
  *(int32_t *)views->data += 10;
  return NULL;
}

static void run(tour *self, tw_module *module, const char *name, const tw_arg *args, size_t count, tw_future **future) {
  tw_kernel *kernel = NULL;
  DO(tw_module_kernel(module, name, &kernel));
  DO(tw_launch_async(kernel, args, count, future));
}

static int32_t result_of(tour *self, tw_module *module, const char *name, tw_arg arg) {
  tw_future *future = NULL;
  int32_t result = -1;
  run(self, module, name, &arg, 1, &future);
  DO(tw_future_get(future, &result, sizeof result));
  tw_future_destroy(future);
  return result;
}

static void use_mapped_memory(tour *self, tw_module *module) {
  static int32_t cells[2], *list = cells;
  tw_map_item items[] = {{&list, sizeof list, TW_MAP_TO}, {cells, sizeof cells, TW_MAP_FROM, &list}};
  memset(cells, 0, sizeof cells);
  DO(tw_map_enter(self->context, items, 2));
  run(self, module, "follow", ARGS(tw_arg_mapped(&list)), NULL);
  DO(tw_map_exit(self->context, items, 2));
  EXPECT(cells[0], 6 + 3);
  EXPECT(cells[1], 5 + 4);
}

static void look_inside(tour *self) {
  for (tw_format format = TW_FORMAT_TEXT; format <= TW_FORMAT_SVG; format++) {
    char *text = NULL;
    DO(tw_explain(self->context, format, &text));
    tw_text_free(text);
  }
}

static void take_tour(tour *self) {
  tw_module *module = NULL;
  tw_field *kept = NULL, *x = NULL, *s = NULL, *own = NULL;
  int32_t cells[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  DO(tw_context_create(&self->options, &self->context));
  DO(tw_module_load(self->context, "tour.tw", source, &module));
  DO(tw_module_field(module, "kept", &kept));
  DO(tw_field_write(kept, (int32_t[]){11, 12}, 8));
  if (!self->has_ended) self->kept = kept;
  DO(tw_module_field(module, "x", &x));
  DO(tw_module_field(module, "s", &s));
  DO(tw_module_bind(module, "note", note, NULL));
  DO(tw_field_create(self->context, "own", TW_I32, 1, (int64_t[]){8}, &own));
  DO(tw_field_write(x, cells, sizeof cells));
  for (int k = 1; k <= 2; k++) run(self, module, "add", ARGS(tw_arg_field(x), tw_arg_i32(k)), NULL);
  if (!self->options.sync) look_inside(self);
  DO(tw_field_set(x, (int64_t[]){7}, &(int32_t){0}, 4));
  run(self, module, "spread", NULL, 0, NULL);
  run(self, module, "turn", NULL, 0, NULL);
  DO(tw_host_task(self->context, "note", note, NULL, &(tw_region){own, TW_REDUCE_ADD}, 1));
  int32_t sum = result_of(self, module, "total", tw_arg_field(s));
  EXPECT(sum, 42);
  use_mapped_memory(self, module);
  int32_t trips = result_of(self, module, "grow", tw_arg_i32(70));
  EXPECT(trips, 2);
  tw_module_destroy(module);
  DO(tw_field_read(x, cells, sizeof cells));
  EXPECT(cells[0], 25);
  EXPECT(cells[7], 2);
  DO(tw_field_get(own, (int64_t[]){0}, cells, 4));
  EXPECT(cells[0], 10);
  if (!self->errors) assert_string_equal(self->printed.text, "9\n");
}

/* A lasting shortage lasts through the context's end, every other time. Returns whether anything was refused. */
static bool survives(tw_options options, resource resource, int nth, bool lasts, int *errors) {
  tour self = {options, lasts};
  self.options.print = keep_printed;
  self.options.print_user = &self.printed;
  begin_shortage(resource, nth, lasts);
  take_tour(&self);
  if (self.kept && nth % 2) {
    end_shortage();
    int32_t kept[2] = {0};
    for (int tries = 0; tries < 2 && tw_field_read(self.kept, kept, sizeof kept) != TW_OK; tries++) continue;
    assert_memory_equal(kept, ((int32_t[]){11, 12}), sizeof kept);
  }
  tw_context_destroy(self.context);
  bool has_refused = end_shortage();
  if (count_held()) FAIL("request %d leaves %d things held", nth, count_held());
  *errors += self.errors;
  return has_refused;
}

static void fail_each(tw_options options, resource resource, bool lasts, int stride) {
  seed_range chosen = chosen_seeds(0, 0);
  int errors = 0, nth = chosen.end ? (int)chosen.first : 1;
  options.threads = 3;
  options.check_plans = false;
  assert_false(survives(options, RESOURCES, 0, false, &errors));
  for (; survives(options, resource, nth, lasts, &errors) && nth + 1 != (int)chosen.end; nth += stride)
    if (chosen.end) print_message("request %d\n", nth);
  print_message("of %d requests, every %d was refused, with %d errors\n", nth, stride, errors);
  assert_true(errors > 0);
}

static int usual_stride(void) { return !tests_long() && (SANITIZED || tests_device()) ? 11 : 1; }

static void any_allocation_may_fail(void **state) {
  fail_each(options_of(mode_of(state)), MEMORY, false, usual_stride());
}

static void memory_may_run_out_for_good_while_all_is_watched(void **state) {
  (void)state;
  char folder[PATH_MAX], trace[PATH_MAX];
  assert_true(scratch_make(folder, "/tmp") && path_join(trace, folder, "trace.json"));
  tw_options options = options_of(MODE_ASYNC);
  options.trace = trace;
  options.profile = options.check_races = true;
  fail_each(options, MEMORY, true, usual_stride());
  scratch_remove(folder);
}

static void any_thread_may_fail_to_start(void **state) {
  tw_options options = options_of(mode_of(state));
  options.patience_ms = 60000;
  fail_each(options, THREADS, false, 1);
  fail_each(options, THREADS, true, 1);
}

/* Each round gets one compile further, as the cache keeps what the last one built. */
static void any_compile_may_fail(void **state) {
  ONLY_ON_THE_CPU();
  char folder[PATH_MAX], work[PATH_MAX];
  assert_true(scratch_make(folder, "/tmp") && path_join(work, folder, "thalweg.work"));
  char *kept = replace_variable("THALWEG_CACHE", folder);
  int errors = 0, rounds = 0;
  survives(options_of(mode_of(state)), PROCESSES, 1, true, &errors);
  while (survives(options_of(mode_of(state)), PROCESSES, 2, true, &errors)) rounds++;
  restore_variable("THALWEG_CACHE", kept);
  scratch_remove(work);
  scratch_remove(folder);
  assert_true(rounds >= 5 && errors > 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(any_allocation_may_fail),
      cmocka_unit_test(memory_may_run_out_for_good_while_all_is_watched),
      IN_COMPILED_MODES(any_thread_may_fail_to_start),
      IN_MODE(any_compile_may_fail, MODE_ASYNC, ""),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
