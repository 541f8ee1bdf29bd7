/* Random scripts: runs of launches that repeat, with changing scalars and with host accesses between them. */
#include "tests/support/random_program.h"

#include <inttypes.h>

typedef struct writer {
  arena *arena;
  dice *dice;
  const random_module *module;
  script steps;
} writer;

static void add_host_step(writer *self, step_kind kind, int field) {
  step added = {kind, .field = field, .data_seed = roll_bits(self->dice)};
  const region *region = &self->module->fields.items[field].region;
  for (int k = 0; k < region->axes; k++)
    added.index[k] = roll_between(self->dice, region->begin[k], region->end[k] - 1);
  PUSH(self->arena, self->steps, added);
}

static void add_interruption(writer *self) {
  static const step_kind kinds[] = {STEP_FLUSH, STEP_FLUSH, STEP_SYNC, STEP_READ,  STEP_READ,
                                    STEP_GET,   STEP_SET,   STEP_SET,  STEP_WRITE, STEP_RESULT};
  step_kind kind = PICK(self->dice, kinds);
  add_host_step(self, kind, roll(self->dice, self->module->fields.count));
}

/* The whole axis is the likeliest, so that loops meet and stores die; then something else shows a stale plan. */
static int choose_position(const writer *self) {
  const region *domain = &self->module->domains[MAIN_DOMAIN];
  int begin = domain->begin[0], end = domain->end[0];
  if (chance(self->dice, 55)) return end;
  return chance(self->dice, 50) ? begin + (end - begin) / 2 : roll_between(self->dice, begin, end);
}

static void add_phrase(writer *self) {
  const random_module *module = self->module;
  dice *dice = self->dice;
  const int_vector *phrase = &module->phrases.items[roll(dice, module->phrases.count)];
  bool flushes = chance(dice, 65), wants_results = chance(dice, 70);
  step launch = {STEP_LAUNCH, .n = choose_position(self)};
  for (int repeats = roll_between(dice, 1, module->is_large ? 2 : 4); repeats > 0; repeats--) {
    EACH (call, *phrase) {
      const random_kernel *kernel = &module->kernels.items[module->calls.items[*call].kernel];
      launch.call = *call;
      launch.s = random_value(dice, kernel->scalar_type, false);
      launch.has_future = kernel->result_type != IR_VOID ? wants_results : chance(dice, 3);
      PUSH(self->arena, self->steps, launch);
      if (chance(dice, 4)) add_interruption(self);
    }
    if (flushes)
      add_host_step(self, STEP_FLUSH, 0);
    else
      add_interruption(self);
    if (chance(dice, 35)) launch.n = choose_position(self);
    if (chance(dice, 35)) launch.d = roll_between(dice, -1, 1);
  }
}

script generate_script(arena *arena, dice *dice, const random_module *module) {
  writer self = {arena, dice, .module = module};
  for (int field = 0; field < module->fields.count; field++)
    if (module->fields.items[field].sparsity && chance(dice, 70)) add_host_step(&self, STEP_EMPTY, field);
  for (int field = 0; field < module->fields.count; field++) add_host_step(&self, STEP_WRITE, field);
  for (int phrases = roll_between(dice, 2, 3); phrases > 0; phrases--) add_phrase(&self);
  int first = roll(dice, module->fields.count);
  for (int k = 0; k < module->fields.count; k++) add_host_step(&self, STEP_READ, (first + k) % module->fields.count);
  add_host_step(&self, STEP_RESULT, 0);
  add_host_step(&self, STEP_SYNC, 0);
  return self.steps;
}

static void print_launch(text *out, const random_module *module, const step *launch) {
  const random_call *call = &module->calls.items[launch->call];
  const random_kernel *kernel = &module->kernels.items[call->kernel];
  text_printf(out, "%s(", kernel->name);
  for (int slot = 0; slot < kernel->slot_count; slot++)
    if (!kernel->slots[slot].is_global) text_printf(out, "%s, ", module->fields.items[call->fields[slot]].name);
  text_printf(out, "%d, %d, ", launch->n, launch->d);
  if (ir_is_float(kernel->scalar_type))
    text_printf(out, "%.17g)", ir_to_double(kernel->scalar_type, launch->s));
  else if (ir_is_signed(kernel->scalar_type))
    text_printf(out, "%" PRId64 ")", (int64_t)launch->s);
  else
    text_printf(out, "%" PRIu64 ")", launch->s);
  if (launch->has_future) text_add(out, ", with a future");
}

void print_script(text *out, const random_module *module, const script *steps) {
  static const char *const names[] = {"", "take results", "read", "write", "empty", "get", "set", "flush", "sync"};
  EACH (step, *steps) {
    text_printf(out, "%4d  %s", (int)(step - steps->items), names[step->kind]);
    const random_field *field = &module->fields.items[step->field];
    if (step->kind == STEP_LAUNCH) print_launch(out, module, step);
    if (step->kind >= STEP_READ && step->kind <= STEP_SET) text_printf(out, " %s", field->name);
    for (int k = 0; (step->kind == STEP_GET || step->kind == STEP_SET) && k < field->region.axes; k++)
      text_printf(out, "%s %" PRId64, k ? "," : " at", step->index[k]);
    text_add(out, "\n");
  }
}
