/* Random programs on the interpreter alone: offloaded, optimised and run in any order that the plan allows, they give
 * what their kernels give in launch order. */
#include "tests/support/check.h"
#include "tests/support/model.h"
#include "tests/support/random_program.h"
#include "tests/support/seeds.h"
#include <inttypes.h>

enum { USUAL_PROGRAMS = 300, MANY_PROGRAMS = 5000 };

typedef struct trial {
  arena arena;
  dice dice;
  const random_module *module;
  script steps;
  int at; /* the step being run */
  pass_counts *totals;
} trial;

static void launch_on_both(const random_module *module, const step *launch, model *plain, model *optimised) {
  const random_call *call = &module->calls.items[launch->call];
  const random_kernel *kernel = &module->kernels.items[call->kernel];
  ir_word args[RANDOM_SLOTS + 3], *next = args;
  for (int slot = 0; slot < kernel->slot_count; slot++)
    if (!kernel->slots[slot].is_global) *next++ = (ir_word)call->fields[slot];
  next[0] = (ir_word)launch->n;
  next[1] = (ir_word)launch->d;
  next[2] = launch->s;
  model_run(plain, call->kernel, args);
  model_queue(optimised, call->kernel, args);
}

static void fill(const random_module *module, const step *write, const model *model) {
  const random_field *field = &module->fields.items[write->field];
  dice data = {write->data_seed};
  for (int64_t k = 0; k < value_count(field); k++)
    ir_write(field->type, model_value(&model->fields.items[write->field], k),
             random_value(&data, field->type, field->is_exact));
}

static void compare(failure *failure, const model *plain, const model *optimised) {
  for (int number = 0; number < plain->fields.count; number++) {
    const model_field *right = &plain->fields.items[number], *found = &optimised->fields.items[number];
    ir_type type = right->layout->type;
    for (int64_t k = 0, count = model_value_count(right); k < count; k++) {
      ir_word a = ir_read(type, model_value(found, k)), b = ir_read(type, model_value(right, k));
      if (!same_value(type, a, b))
        fail(failure, TW_ERROR_INTERNAL, "value %" PRId64 " of %s has the bits %#" PRIx64 ", not %#" PRIx64, k,
             right->name, a, b);
    }
  }
  if (optimised->faults && !plain->faults) fail(failure, TW_ERROR_INTERNAL, "there is a new fault");
}

static void flush(trial *self, model *optimised) {
  pass_context passes = {&self->arena, .disabled = chance(&self->dice, 60) ? 0 : (unsigned)roll(&self->dice, 8)};
  model_flush(optimised, &passes, &self->dice);
  optimised->hides_scalars = chance(&self->dice, 20);
  self->totals->stores_removed += passes.counts.stores_removed;
  self->totals->tasks_removed += passes.counts.tasks_removed;
  self->totals->tasks_fused += passes.counts.tasks_fused;
  self->totals->tasks_reordered += passes.counts.tasks_reordered;
}

static void run_trial(void *data) {
  trial *self = data;
  arena *arena = &self->arena;
  self->module = generate_module(arena, &self->dice, false, false);
  self->steps = generate_script(arena, &self->dice, self->module);
  const ir_module *parsed = ir_parse(arena, arena, "random.tw", self->module->source.data, 0);
  model plain = model_of(arena, parsed), optimised = model_of(arena, parsed);
  for (; self->at < self->steps.count; self->at++) {
    const step *step = &self->steps.items[self->at];
    if (step->kind == STEP_LAUNCH) {
      launch_on_both(self->module, step, &plain, &optimised);
      continue;
    }
    /* Some flushes are skipped, for longer windows. */
    if (step->kind == STEP_FLUSH && chance(&self->dice, 50)) continue;
    if (optimised.window.operands.count) {
      flush(self, &optimised);
      compare(arena->failure, &plain, &optimised);
    }
    if (step->kind != STEP_WRITE) continue;
    fill(self->module, step, &plain);
    fill(self->module, step, &optimised);
  }
}

static void optimised_tasks_give_what_the_kernels_give(void **state) {
  (void)state;
  seed_range seeds = chosen_seeds(USUAL_PROGRAMS, MANY_PROGRAMS);
  pass_counts totals = {0};
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
    failure failure;
    trial trial = {{.failure = &failure}, {seed}, .totals = &totals};
    if (attempt(&failure, run_trial, &trial) != TW_OK) {
      text out = {.arena = &trial.arena};
      print_script(&out, trial.module, &trial.steps);
      fprintf(stderr, "%s\n%s", text_string(&trial.module->source), text_string(&out));
      FAIL("THALWEG_TEST_SEED=%" PRIu64 ", at step %d: %s", seed, trial.at, failure.message);
    }
    arena_free(&trial.arena);
  }
  print_message("%" PRIu64 " programs: %d stores removed, %d tasks removed, %d fused, %d reordered\n",
                seeds.end - seeds.first, totals.stores_removed, totals.tasks_removed, totals.tasks_fused,
                totals.tasks_reordered);
  if (seeds.end - seeds.first < USUAL_PROGRAMS) return;
  assert_true(totals.stores_removed > totals.tasks_removed && totals.tasks_removed > 0);
  assert_true(totals.tasks_fused > totals.tasks_reordered && totals.tasks_reordered > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(optimised_tasks_give_what_the_kernels_give)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
