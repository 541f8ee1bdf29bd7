/* Random programs through the public API: every mode gives the host what the reference interpreter gives it.
 *
 * A seed stands for a module and its scripts. Each way of running them has one context, which takes the scripts in
 * turn, so later ones meet the plans and the code that earlier ones left. THALWEG_TEST_SEED=7 runs one seed again. */
#include "tests/support/random_program.h"
#include "tests/support/rig.h"
#include "tests/support/seeds.h"
#include <inttypes.h>

enum {
  USUAL_MODULES = 12,
  MANY_MODULES = 400,
  USUAL_SCRIPTS = 6,
  MANY_SCRIPTS = 24,
  FORCED_SCRIPTS = 3,
  LARGE_SCRIPTS = 1,
  LARGE_EVERY = 7,
  SPARSE_EVERY = 2
};

/* What one step, or one future, gave the host. */
typedef struct sight {
  int script, step;
  ir_type type;
  int64_t count;
  const char *data;
} sight;

typedef struct promise {
  tw_future *future;
  ir_type type;
} promise;

typedef struct trial {
  arena *arena;
  uint64_t seed;
  const random_module *module;
  VECTOR(script) scripts;
  VECTOR(sight) right; /* what the reference saw */
  int first_fault;     /* the first script in which the reference met a fault, or the number of scripts */
} trial;

typedef struct player {
  trial *trial;
  tw_options options;
  bool is_reference;
  rig rig;
  int script, step, sights;
  VECTOR(promise) promises;
} player;

static _Noreturn void give_up(const player *self, const char *what) {
  const trial *trial = self->trial;
  const tw_options *options = &self->options;
  text steps = {.arena = trial->arena};
  print_script(&steps, trial->module, &trial->scripts.items[self->script]);
  fprintf(stderr, "%s\n%s", text_string(&trial->module->source), text_string(&steps));
  tw_context_destroy(self->rig.context);
  FAIL("THALWEG_TEST_SEED=%" PRIu64 ", script %d, step %d: %s\n(on %s, %s, %d threads, window %d, passes %u off%s)",
       trial->seed, self->script, self->step, what, options->backend, options->sync ? "sync" : "async",
       options->threads, options->window, options->disabled_passes, options->force_passes ? ", forced" : "");
}

/* A fault may go with the access that a pass removed, but none may be new. */
static void check(player *self, tw_status status) {
  trial *trial = self->trial;
  if (status == TW_OK) return;
  bool is_fault = status == TW_ERROR_RANGE || status == TW_ERROR_DIVISION;
  if (is_fault && self->is_reference) trial->first_fault = (int)min64(trial->first_fault, self->script);
  if (!is_fault || !trial->module->is_wild || self->script < trial->first_fault) give_up(self, tw_last_error());
}

static void see(player *self, ir_type type, int64_t count, const char *data) {
  trial *trial = self->trial;
  size_t size = (size_t)ir_type_size(type);
  if (self->is_reference) {
    PUSH(trial->arena, trial->right, (sight){self->script, self->step, type, count, data});
    return;
  }
  const sight *right = &trial->right.items[self->sights++];
  if (memcmp(data, right->data, (size_t)count * size) == 0) return;
  for (size_t k = 0; k < (size_t)count; k++) {
    ir_word found = ir_read(type, data + k * size), expected = ir_read(type, right->data + k * size);
    if (!same_value(type, found, expected))
      give_up(self,
              arena_printf(trial->arena, "value %zu has the bits %#" PRIx64 ", not %#" PRIx64, k, found, expected));
  }
}

/* ---- Steps ---- */

static tw_arg scalar_arg(ir_type type, ir_word word) {
  if (type == IR_F32) return tw_arg_f32((float)ir_to_double(type, word));
  return (tw_arg){TW_ARG_SCALAR, (tw_type)type, .as.u = word};
}

static void play_launch(player *self, const step *step) {
  const random_module *module = self->trial->module;
  const random_call *call = &module->calls.items[step->call];
  const random_kernel *kernel = &module->kernels.items[call->kernel];
  tw_arg args[RANDOM_SLOTS + 3];
  size_t count = 0;
  for (int slot = 0; slot < kernel->slot_count; slot++)
    if (!kernel->slots[slot].is_global)
      args[count++] = arg_named(self->rig, module->fields.items[call->fields[slot]].name);
  args[count++] = tw_arg_i32(step->n);
  args[count++] = tw_arg_i32(step->d);
  args[count++] = scalar_arg(kernel->scalar_type, step->s);
  promise made = {.type = kernel->result_type};
  check(self,
        tw_launch_async(kernel_named(self->rig, kernel->name), args, count, step->has_future ? &made.future : NULL));
  if (step->has_future) PUSH(self->trial->arena, self->promises, made);
}

static void take_results(player *self) {
  EACH (promise, self->promises) {
    char *result = (char *)NEW(self->trial->arena, ir_word);
    check(self, tw_future_get(promise->future, result, promise->type ? (size_t)ir_type_size(promise->type) : 0));
    tw_future_destroy(promise->future);
    if (promise->type) see(self, promise->type, 1, result);
  }
  self->promises.count = 0;
}

static void see_masks(player *self, const random_field *field) {
  for (int number = field->first_node; number < field->end_node; number++) {
    tw_field *node = field_named(self->rig, self->trial->module->nodes.items[number].name);
    tw_field_info info = {.size = sizeof info};
    assert_ok(tw_field_describe(node, &info));
    int64_t cells = 1;
    for (int axis = 0; axis < info.axes; axis++) cells *= info.shape[axis];
    char *mask = NEW_ARRAY(self->trial->arena, char, cells);
    check(self, tw_field_read(node, mask, (size_t)cells));
    see(self, IR_U8, cells, mask);
  }
}

/* A sparse field gets values in a few stretches, so that most of it stays inactive. */
static void make_values(const random_field *holds, uint64_t seed, char *data, int64_t count) {
  dice dice = {seed};
  bool is_on = !holds->sparsity || count == holds->components;
  for (int64_t k = 0; k < count; k++) {
    if (holds->sparsity && count > holds->components && roll(&dice, (int)count) < (is_on ? 40 : 4)) is_on = !is_on;
    if (is_on)
      ir_write(holds->type, data + k * ir_type_size(holds->type), random_value(&dice, holds->type, holds->is_exact));
  }
}

static void play_access(player *self, const step *step) {
  const random_field *holds = &self->trial->module->fields.items[step->field];
  tw_field *field = field_named(self->rig, holds->name);
  bool is_whole = step->kind == STEP_READ || step->kind == STEP_WRITE;
  int64_t count = is_whole ? value_count(holds) : holds->components;
  size_t bytes = (size_t)(count * ir_type_size(holds->type));
  char *data = NEW_ARRAY(self->trial->arena, char, bytes);
  if (step->kind == STEP_READ || step->kind == STEP_GET) {
    check(self, is_whole ? tw_field_read(field, data, bytes) : tw_field_get(field, step->index, data, bytes));
    see(self, holds->type, count, data);
    if (is_whole) see_masks(self, holds);
    return;
  }
  make_values(holds, step->data_seed, data, count);
  check(self, is_whole ? tw_field_write(field, data, bytes) : tw_field_set(field, step->index, data, bytes));
  memset(data, 0xee, bytes);
}

static void play_step(player *self, const step *step) {
  switch (step->kind) {
  case STEP_LAUNCH: play_launch(self, step); break;
  case STEP_RESULT: take_results(self); break;
  case STEP_FLUSH: check(self, tw_flush(self->rig.context)); break;
  case STEP_SYNC: check(self, tw_sync(self->rig.context)); break;
  case STEP_EMPTY:
    check(self, tw_field_deactivate_all(field_named(self->rig, self->trial->module->fields.items[step->field].name)));
    break;
  default: play_access(self, step);
  }
}

/* Plays the first `scripts`, or all if there are fewer. */
static tw_stats play(trial *trial, tw_options options, int scripts) {
  player self = {trial, options, .is_reference = strcmp(options.backend, "reference") == 0};
  self.options.seed = trial->seed;
  self.rig = rig_open(self.options, trial->module->source.data);
  for (; self.script < min64(scripts, trial->scripts.count); self.script++) {
    const script *steps = &trial->scripts.items[self.script];
    for (self.step = 0; self.step < steps->count; self.step++) play_step(&self, &steps->items[self.step]);
  }
  tw_stats stats = stats_of(self.rig);
  rig_close(self.rig);
  return stats;
}

/* ---- Trials ---- */

typedef struct tally {
  int programs, runs;
  tw_stats fired;
} tally;

static void play_async(trial *trial, dice *dice, tally *tally, unsigned disabled, bool forced, int scripts) {
  static const int windows[] = {0, 0, 0, 1, 3, 8}, threads[] = {1, 2, 3, 8}, tiles[] = {16, 64, 256, 1024};
  tw_options options = options_of(MODE_ASYNC);
  options.disabled_passes = disabled;
  options.force_passes = forced;
  options.window = PICK(dice, windows);
  options.threads = PICK(dice, threads);
  options.tile_bytes = PICK(dice, tiles) * (trial->module->is_large ? 64 : 1);
  options.unbound = true;
  tw_stats stats = play(trial, options, scripts);
  if (disabled & TW_PASS_DEAD_STORES) assert_int_equal(stats.stores_removed + stats.tasks_removed, 0);
  if (disabled & TW_PASS_FUSION) assert_int_equal(stats.tasks_fused, 0);
  if (disabled & TW_PASS_REORDER) assert_int_equal(stats.tasks_reordered, 0);
  if (disabled & TW_PASS_LISTS) assert_int_equal(stats.list_tasks_removed, 0);
  if (disabled & TW_PASS_DEMOTION) assert_int_equal(stats.tasks_demoted, 0);
  if (disabled & TW_PASS_TILING) assert_int_equal(stats.tasks_tiled, 0);
  tally->runs += (int)min64(scripts, trial->scripts.count);
  tally->fired.stores_removed += stats.stores_removed;
  tally->fired.tasks_removed += stats.tasks_removed;
  tally->fired.tasks_fused += stats.tasks_fused;
  tally->fired.tasks_reordered += stats.tasks_reordered;
  tally->fired.tasks_shared += stats.tasks_shared;
  tally->fired.list_tasks_removed += stats.list_tasks_removed;
  tally->fired.tasks_demoted += stats.tasks_demoted;
  tally->fired.tasks_tiled += stats.tasks_tiled;
  tally->fired.plan_hits += stats.plan_hits;
  tally->fired.compiles += stats.compiles;
}

static void run_trial(arena *arena, uint64_t seed, bool is_long, tally *tally) {
  dice dice = {seed};
  trial trial = {arena, seed,
                 .module = generate_module(arena, &dice, seed % LARGE_EVERY == 0, seed % SPARSE_EVERY == 1)};
  int scripts = trial.module->is_large ? LARGE_SCRIPTS : is_long ? MANY_SCRIPTS : USUAL_SCRIPTS;
  for (int k = 0; k < scripts; k++) PUSH(arena, trial.scripts, generate_script(arena, &dice, trial.module));
  trial.first_fault = scripts;
  tally->programs += scripts;

  play(&trial, options_of(MODE_REFERENCE), scripts);
  tw_options sync = options_of(MODE_SYNC);
  sync.threads = 3;
  sync.unbound = true;
  play(&trial, sync, scripts);
  static const unsigned switched_off[] = {0, TW_PASS_DEAD_STORES | TW_PASS_TILING, TW_PASS_FUSION, TW_PASS_REORDER,
                                          TW_PASS_LISTS | TW_PASS_DEMOTION};
  for (int k = 0; k < (is_long ? COUNT_OF(switched_off) - !trial.module->is_sparse : 1); k++) {
    play_async(&trial, &dice, tally, switched_off[k], false, scripts);
    /* Forcing the passes compiles for nearly every window, so it takes fewer scripts. */
    play_async(&trial, &dice, tally, switched_off[k], true, FORCED_SCRIPTS);
  }
}

ARENA_TEST(every_mode_agrees_with_the_reference) {
  seed_range seeds = chosen_seeds(USUAL_MODULES, MANY_MODULES);
  tally tally = {0};
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
    run_trial(arena, seed, tests_long(), &tally);
    arena_reset(arena);
  }
  const struct {
    const char *what;
    uint64_t count;
    bool is_of_the_cpu;
  } counts[] = {
      {"stores removed", tally.fired.stores_removed},
      {"tasks removed", tally.fired.tasks_removed},
      {"tasks fused", tally.fired.tasks_fused},
      {"tasks reordered", tally.fired.tasks_reordered},
      {"tasks shared", tally.fired.tasks_shared, true},
      {"plans used again", tally.fired.plan_hits},
      {"list tasks removed", tally.fired.list_tasks_removed},
      {"tasks demoted", tally.fired.tasks_demoted},
      {"tasks tiled", tally.fired.tasks_tiled, true},
  };
  print_message("%d programs, in %d async runs that compiled %" PRIu64 " tasks\n", tally.programs, tally.runs,
                tally.fired.compiles);
  for (int k = 0; k < COUNT_OF(counts); k++) print_message("%10" PRIu64 " %s\n", counts[k].count, counts[k].what);
  uint64_t enough = tests_device() ? USUAL_MODULES / sampling_stride() : USUAL_MODULES;
  for (int k = 0; k < COUNT_OF(counts); k++)
    if (!counts[k].count && seeds.end - seeds.first >= enough && !(counts[k].is_of_the_cpu && tests_device()))
      FAIL("there were no %s", counts[k].what);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_mode_agrees_with_the_reference)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
