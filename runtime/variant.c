/* A kernel specialised on its fields' layouts and on which of them are the same field. */
#include "runtime/context.h"
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/probes.h"

#include <stdlib.h>

static void note_first(tw_field *field, uint64_t stamp, int word) {
  if (field->stamp != stamp) field->number = word;
  field->stamp = stamp;
}

/* Leaves in the `number` of each field, and of its whole, the first word that has it. */
static void find_aliases(tw_context *context, const launch_form *form, const ir_word *words) {
  uint64_t stamp = ++context->stamp;
  for (int k = 0; k < form->field_count; k++) {
    tw_field *field = field_in(words[form->field_words[k]]);
    note_first(field, stamp, form->field_words[k]);
    note_first(field->whole, stamp, form->field_words[k]);
  }
}

static bool matches(const variant *variant, const launch_form *form, const ir_word *words) {
  for (int k = 0; k < form->field_count; k++) {
    const tw_field *field = field_in(words[form->field_words[k]]);
    if (!digest_equal(field->kind, variant->fields[k].kind) || field->number != variant->fields[k].first_alias ||
        field->whole->number != variant->fields[k].first_of_whole)
      return false;
  }
  EACH (shift, variant->shifts)
    if (shift->is_zero != !words[shift->word]) return false;
  return true;
}

static void free_variant(variant *self) {
  backend *backend = self->kernel->module->context->backend;
  for (int use = 0; use < FUTURE_USES; use++) plan_drop(backend, self->plain[use]);
  EACH (task, self->tasks) code_drop(backend, task->code);
  free(self->reaches);
  arena_free(&self->arena);
  free(self);
}

void variants_free(tw_kernel *kernel) {
  while (kernel->variants) {
    variant *first = kernel->variants;
    kernel->variants = first->next;
    free_variant(first);
  }
}

/* ---- Creating ---- */

typedef struct creation {
  variant *variant;
  const ir_word *words;
} creation;

static offloaded specialise(variant *self, arena *scratch, const ir_word *words) {
  const launch_form *form = &self->kernel->form;
  field_binding *bindings = NEW_ARRAY(scratch, field_binding, form->word_count);
  self->fields = NEW_ARRAY(&self->arena, struct variant_field, form->field_count);
  for (int k = 0; k < form->field_count; k++) {
    const tw_field *field = field_in(words[form->field_words[k]]);
    ir_layout known = ir_static_layout(&(ir_placement){.layout = field->layout});
    bindings[form->field_words[k]] =
        (field_binding){COPY_ARRAY(scratch, ir_layout, &known, 1), field->number, field->whole->number};
    self->fields[k] = (struct variant_field){field->kind, field->number, field->whole->number};
  }
  for (int word = 0; word < form->word_count; word++) {
    if (self->kernel->function->params.items[word].role != IR_ROLE_SHIFT) continue;
    bindings[word].is_zero = !words[word];
    PUSH(&self->arena, self->shifts, (struct shift){word, !words[word]});
  }
  return offload(&self->arena, scratch, self->kernel->function, bindings);
}

static offloaded_task whole_kernel(variant *self) {
  int *sources = NEW_ARRAY(&self->arena, int, self->kernel->form.word_count);
  for (int k = 0; k < self->kernel->form.word_count; k++) sources[k] = k;
  return (offloaded_task){self->kernel->function, sources};
}

static void add_task(variant *self, arena *scratch, offloaded_task offloaded) {
  if (self->kernel->module->context->options.check_races)
    offloaded.function = add_probes(&self->arena, scratch, offloaded.function);
  PUSH(&self->arena, self->tasks, (variant_task){offloaded});
  variant_task *task = &self->tasks.items[self->tasks.count - 1];
  task->code = code_create(self->kernel->module->context->backend, scratch, offloaded.function);
  self->prints |= task->code->prints;
}

static void study_tasks(variant *self, arena *scratch) {
  const launch_form *form = &self->kernel->form;
  bool *decides = NEW_ARRAY(scratch, bool, self->params.count);
  EACH (task, self->tasks) {
    const ir_function *function = task->offloaded.function;
    const bool *own = deciding_scalars(scratch, function);
    bool has_arrays = false;
    for (int k = 0; k < function->params.count; k++) {
      decides[task->offloaded.sources[k]] |= own[k];
      has_arrays |= function->params.items[k].is_field && function->params.items[k].layout->is_array;
    }
    if (!has_arrays) task->meta = analyse_task(&self->arena, scratch, function, NULL);
  }
  for (int word = 0; word < form->word_count; word++)
    if (decides[word]) PUSH(&self->arena, self->watches, (watch){word});
}

static void find_written(variant *self, arena *scratch) {
  const launch_form *form = &self->kernel->form;
  bool *written = NEW_ARRAY(scratch, bool, self->params.count);
  EACH (task, self->tasks)
    for (int k = 0; k < task->offloaded.function->params.count; k++)
      written[task->offloaded.sources[k]] |= task->code->uses[k].is_written;
  for (int k = 0; k < form->field_count; k++) self->fields[k].is_written = written[form->field_words[k]];
}

static void create(arena *scratch, void *data) {
  const creation *work = data;
  variant *self = work->variant;
  self->arena.failure = scratch->failure;
  offloaded offloaded = specialise(self, scratch, work->words);
  EACH (task, offloaded.tasks) check_barriers(scratch, task->function);
  EACH (task, offloaded.tasks) self->offloaded_count += !is_list_task(task->function);
  EACH (param, offloaded.params) PUSH(&self->arena, self->params, *param);
  if (self->kernel->module->context->backend->table->interprets) {
    add_task(self, scratch, whole_kernel(self));
  } else {
    EACH (task, offloaded.tasks) add_task(self, scratch, *task);
    study_tasks(self, scratch);
  }
  find_written(self, scratch);
}

tw_status variant_for(tw_kernel *kernel, const ir_word *words, variant **found) {
  tw_context *context = kernel->module->context;
  find_aliases(context, &kernel->form, words);
  variant **link = &kernel->variants;
  while (*link && !matches(*link, &kernel->form, words)) link = &(*link)->next;
  variant *self = *link;
  if (self) {
    *link = self->next;
  } else {
    self = malloc(sizeof *self);
    if (!self) return out_of_memory();
    *self = (variant){kernel, .serial = ++context->stamp};
    tw_status status = with_scratch(create, &(creation){self, words});
    self->arena.failure = NULL;
    if (status != TW_OK) {
      free_variant(self);
      return status;
    }
  }
  self->next = kernel->variants;
  *found = kernel->variants = self;
  return TW_OK;
}

void variant_observe(variant *self, const ir_word *words) {
  for (int at = self->watches.count - 1; at >= 0; at--) {
    watch *watch = &self->watches.items[at];
    int k = 0;
    while (k < watch->value_count && watch->values[k] != words[watch->word]) k++;
    if (k < watch->value_count) continue;
    if (k < VALUES_WATCHED) {
      watch->values[watch->value_count++] = words[watch->word];
      continue;
    }
    *watch = self->watches.items[--self->watches.count];
    self->serial = ++self->kernel->module->context->stamp;
  }
}
