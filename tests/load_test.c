/* Many threads, contexts, cells, launches and objects; and forks. */
#include "backends/common/files.h"
#include "tests/support/memory.h"
#include "tests/support/rig.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>

enum { THREADS = 8, ROUNDS = 40, CELLS = 20000 };

static const char source[] = "field own: i32[20000]\n"
                             "kernel add(to: i32[], n: i32) { parallel i in to { to[i] += n } }\n"
                             "kernel total(of: i32[]) -> i32 { var t = 0; parallel i in of { t += of[i] }; return t }\n"
                             "program raise(to: i32[], goal: i32) { while to[0] < goal { add(to, 1) } }\n";

/* ---- Threads. cmocka's assertions are for the main one alone ---- */

typedef struct user {
  pthread_t thread;
  tw_options options;
  tw_context *context; /* NULL for one of its own */
  tw_field *shared;
  char mistake[MESSAGE_SIZE];
} user;

#define REQUIRE(holds)                                                                                                 \
  if (!(holds)) return (void)snprintf(self->mistake, sizeof self->mistake, "%.300s: %.700s", #holds, tw_last_error())

static const char *add_one(void *unused, const tw_view *views) {
  (void)unused;
  for (size_t k = 0; k < views->bytes / sizeof(int32_t); k++) ((int32_t *)views->data)[k]++;
  return NULL;
}

/* Each round raises the cells by one, in one of three ways. */
static void take_rounds(user *self, tw_context *context, tw_module *module) {
  tw_kernel *add, *total, *raise;
  tw_field *own;
  REQUIRE(!tw_module_kernel(module, "add", &add) && !tw_module_kernel(module, "total", &total) &&
          !tw_module_kernel(module, "raise", &raise) && !tw_module_field(module, "own", &own));
  for (int round = 1; round <= ROUNDS; round++) {
    if (self->shared) REQUIRE(!tw_launch_async(add, ARGS(tw_arg_field(self->shared), tw_arg_i32(1)), NULL));
    if (round % 3 == 0) REQUIRE(!tw_launch_async(add, ARGS(tw_arg_field(own), tw_arg_i32(1)), NULL));
    if (round % 3 == 1) REQUIRE(!tw_launch_async(raise, ARGS(tw_arg_field(own), tw_arg_i32(round)), NULL));
    if (round % 3 == 2) REQUIRE(!tw_host_task(context, NULL, add_one, NULL, &(tw_region){own, TW_MAY_WRITE}, 1));
    tw_future *future = NULL;
    int32_t value = 0;
    char *text = NULL;
    if (round % 4 == 0) REQUIRE(!tw_field_get(own, (int64_t[]){CELLS - 1}, &value, sizeof value) && value == round);
    if (round % 5 == 0)
      REQUIRE(!tw_launch_async(total, ARGS(tw_arg_field(own)), &future) &&
              !tw_future_get(future, &value, sizeof value) && value == round * CELLS);
    if (round % 7 == 0)
      REQUIRE(!(round % 2 ? tw_sync : tw_flush)(context) && !tw_profile(context, TW_FORMAT_JSON, &text));
    tw_future_destroy(future);
    tw_text_free(text);
  }
  tw_field_destroy(own);
}

static void use(user *self) {
  tw_context *context = self->context;
  tw_module *module;
  REQUIRE(context || !tw_context_create(&self->options, &context));
  REQUIRE(!tw_module_load(context, "user.tw", source, &module));
  take_rounds(self, context, module);
  tw_module_destroy(module);
  REQUIRE(self->context || !tw_context_destroy(context));
}

static void *run_user(void *data) {
  use(data);
  return NULL;
}

static void run_users(user like) {
  user users[THREADS];
  for (int k = 0; k < THREADS; k++) {
    users[k] = like;
    assert_int_equal(pthread_create(&users[k].thread, NULL, run_user, &users[k]), 0);
  }
  for (int k = 0; k < THREADS; k++) pthread_join(users[k].thread, NULL);
  for (int k = 0; k < THREADS; k++) assert_string_equal(users[k].mistake, "");
}

static tw_options crowded_options(mode mode) {
  tw_options options = options_of(mode);
  /* The windows never repeat, so fusing each would take a compile. */
  options.disabled_passes = TW_PASS_FUSION;
  options.threads = 3;
  options.window = 16;
  options.profile = true;
  return options;
}

static void eight_threads_share_one_context(void **state) {
  char folder[PATH_MAX], trace[PATH_MAX];
  assert_true(scratch_make(folder, "/tmp") && path_join(trace, folder, "trace.json"));
  tw_options options = crowded_options(mode_of(state));
  options.trace = trace;
  rig rig = rig_open(options, source);
  scratch_remove(folder);
  run_users((user){.context = rig.context, field_named(rig, "own")});
  expect_values(field_named(rig, "own"), "320*20000");
  rig_close(rig);
}

static void eight_contexts_share_one_process(void **state) {
  run_users((user){.options = crowded_options(mode_of(state))});
}

/* ---- Forks ---- */

static void as_child(user *self, rig rig, tw_kernel *add, tw_field *own) {
  int32_t cell;
  REQUIRE(tw_launch_async(add, ARGS(tw_arg_field(own), tw_arg_i32(1)), NULL) == TW_ERROR_ARGUMENT);
  REQUIRE(tw_field_get(own, (int64_t[]){0}, &cell, sizeof cell) == TW_ERROR_ARGUMENT);
  REQUIRE(tw_sync(rig.context) == TW_ERROR_ARGUMENT && strstr(tw_last_error(), "a forked process cannot use"));
  tw_field_destroy(own);
  tw_module_destroy(rig.module);
  REQUIRE(tw_context_destroy(rig.context) == TW_ERROR_ARGUMENT);
  /* A sanitizer's own locks do not survive a fork. */
  if (!SANITIZED) use(self);
}

static void a_forked_child_is_refused_its_parents_context_and_makes_its_own(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  tw_kernel *add = kernel_named(rig, "add");
  tw_field *own = field_named(rig, "own");
  for (int round = 1; round <= 3; round++) {
    launch(rig, "raise", ARGS(tw_arg_field(own), tw_arg_i32(500 * round)));
    pid_t child = fork();
    if (!child) {
      user self = {.options = crowded_options(MODE_ASYNC)};
      alarm(120);
      as_child(&self, rig, add, own);
      _exit(*self.mistake ? (int)write(STDERR_FILENO, self.mistake, strlen(self.mistake)) : 0);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
  }
  expect_values(own, "1500*20000");
  rig_close(rig);
}

/* ---- Sizes ---- */

static void a_field_may_have_more_than_two_to_the_31_cells(void **state) {
  (void)state;
  SKIP_IF_SHADOWED();
  static const char *const shapes[][3] = {{"2147487744", "i: i64", "i"},
                                          {"524289, 4096", "i, j", "i64(i) * 4096 + i64(j)"}};
  for (int k = 0; k < COUNT_OF(shapes); k++) {
    char text[1024];
    const char *cell = k ? "x[i, j]" : "x[i]";
    snprintf(text, sizeof text,
             "field x: u8[%s]\n"
             "kernel fill() { parallel %s in x { %s = u8((%s) >> 30) + 1 } }\n"
             "kernel total() -> i64 { var t: i64; parallel %s in x { t += i64(%s) }; return t }",
             shapes[k][0], shapes[k][1], cell, shapes[k][2], shapes[k][1], cell);
    rig rig = rig_open(options_of(MODE_ASYNC), text);
    const int64_t *last = k ? (int64_t[]){524288, 4095} : (int64_t[]){2147487743};
    uint8_t value;
    int64_t total;
    launch(rig, "fill", NULL, 0);
    assert_ok(tw_field_get(field_named(rig, "x"), last, &value, 1));
    assert_int_equal(value, 3);
    assert_ok(tw_field_set(field_named(rig, "x"), last, &(uint8_t){103}, 1));
    assert_ok(tw_future_get(launch_for_future(rig, "total", NULL, 0), &total, sizeof total));
    assert_int_equal(total, (INT64_C(3) << 30) + 3 * 4096 + 100);
    rig_close(rig);
  }
}

/* After a tenth of the rounds, neither the heap nor the process grows by more than `SLACK`. */
static void expect_flat(rig rig, int rounds, void (*take_round)(struct rig rig, int round)) {
  enum { SLACK = 1 << 20 };
  int64_t heap = 0, resident = 0;
  for (int round = 1; round <= rounds; round++) {
    take_round(rig, round);
    if (round != rounds / 10 && round != rounds) continue;
    assert_ok(tw_sync(rig.context));
    malloc_trim(0);
    heap = (int64_t)mallinfo2().uordblks - heap;
    resident = resident_bytes() - resident;
  }
  print_message("the heap grew by %lld bytes, and the process by %lld\n", (long long)heap, (long long)resident);
  assert_true(heap < SLACK / 16 && resident < SLACK);
}

static void launch_a_thousand(rig rig, int round) {
  tw_kernel *add = kernel_named(rig, "add");
  tw_field *few = field_named(rig, "few");
  for (int k = 0; k < 1000; k++) assert_ok(tw_launch_async(add, ARGS(tw_arg_field(few), tw_arg_i32(round % 2)), NULL));
  tw_field_destroy(few);
}

static void ten_million_launches_leave_memory_flat(void **state) {
  (void)state;
  SKIP_IF_SHADOWED();
  rig rig = rig_open((tw_options){sizeof(tw_options), "cpu"},
                     "field few: i32[8]\nkernel add(to: i32[], n: i32) { parallel i in to { to[i] += n } }");
  expect_flat(rig, 10000, launch_a_thousand);
  expect_values(field_named(rig, "few"), "5000000*8");
  rig_close(rig);
}

static void make_use_and_destroy(rig rig, int round) {
  tw_field *field;
  int32_t cell;
  assert_ok(tw_module_load(rig.context, "passing.tw", source, &rig.module));
  assert_ok(tw_field_create(rig.context, "passing", TW_I32, 1, (int64_t[]){100}, &field));
  launch(rig, "add", ARGS(tw_arg_field(field), tw_arg_i32(round)));
  tw_module_destroy(rig.module);
  if (round % 2) assert_ok(tw_field_get(field, (int64_t[]){99}, &cell, sizeof cell));
  if (round % 2) assert_int_equal(cell, round);
  tw_field_destroy(field);
}

static void ten_thousand_fields_and_modules_leave_memory_flat(void **state) {
  (void)state;
  SKIP_IF_SHADOWED();
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  expect_flat(rig, 10000, make_use_and_destroy);
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(eight_threads_share_one_context),
      IN_COMPILED_MODES(eight_contexts_share_one_process),
      IN_MODE(a_forked_child_is_refused_its_parents_context_and_makes_its_own, MODE_ASYNC, ""),
      cmocka_unit_test(a_field_may_have_more_than_two_to_the_31_cells),
      cmocka_unit_test(ten_million_launches_leave_memory_flat),
      cmocka_unit_test(ten_thousand_fields_and_modules_leave_memory_flat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
