/* Binding a program to its fields. */
#include "runtime/programs/binding.h"

#include "runtime/context.h"

#include <string.h>

/* Tasks that run side by side do not share a cache line. */
enum { CELL_ALIGNMENT = 64 };

void require_ok(const arena *arena, tw_status status) {
  if (status != TW_OK) fail(arena->failure, status, "%s", tw_last_error());
}

/* ---- Cells ---- */

ir_tree cell_tree(arena *arena, const agenda *agenda, bool are_fetched) {
  ir_tree tree = {0};
  EACH (cell, agenda->cells) {
    if (cell->is_fetched != are_fetched) continue;
    ir_snode *place = NEW(arena, ir_snode);
    *place = (ir_snode){IR_SNODE_PLACE, .name = cell->name};
    const ir_layout *layout = ir_private_layout(arena, cell->type, cell->components, cell->length);
    PUSH(arena, tree.fields, (ir_placement){place, *layout, tree.bytes});
    tree.bytes += round_up64(layout->span * ir_type_size(cell->type), CELL_ALIGNMENT);
  }
  return tree;
}

void bind_cells(bound_program *self, tw_field *const *fields, bool are_fetched) {
  const agenda *agenda = self->program->agenda;
  ir_word *words = self->words + agenda->code->params.count;
  for (int k = 0; k < agenda->cells.count; k++)
    if (agenda->cells.items[k].is_fetched == are_fetched) words[k] = (uintptr_t)*fields++;
}

/* ---- Steps ---- */

static void bind_launch(arena *arena, bound_program *self, const agenda_step *step, bound_step *own) {
  tw_kernel *kernel = callee_of(self->program, step->callee);
  ir_word *words = NEW_ARRAY(arena, ir_word, kernel->form.word_count);
  for (int k = 0; k < step->operands.count; k++)
    if (step->operands.items[k].is_field) words[k] = self->words[step->operands.items[k].number];
  bind_globals(kernel, words);
  require_ok(arena, variant_for(kernel, words, &own->variant));
  own->words = words;
  own->result = step->result == PROGRAM_RESULT ? self->result
                : step->result == NO_CELL      ? NULL
                                               : field_in(self->words[step->result]);
  self->prints |= own->variant->prints;
}

void spell_launch(const bound_program *self, int step, const ir_word *values, ir_word *words) {
  const bound_step *own = &self->steps[step];
  memcpy(words, own->words, (size_t)own->variant->kernel->form.word_count * sizeof *words);
  spell_scalars(&self->program->agenda->steps.items[step], values, words);
}

static void bind_host_task(arena *arena, bound_program *self, const agenda_step *step, bound_step *own) {
  const tw_module *module = self->program->module;
  const ir_host *host = module->hosts[step->callee].declared;
  own->parts = NEW_ARRAY(arena, part, host->params.count);
  for (int k = 0; k < host->params.count; k++) {
    const ir_host_param *param = &host->params.items[k];
    if (!param->access) continue;
    tw_region region = {field_in(self->words[step->operands.items[k].number]), param->access, param->box};
    require_ok(arena, take_region(module->context, host->name, &region, own->parts, k));
  }
}

/* ---- Traffic ---- */

typedef struct surveyor {
  arena *arena;
  bound_program *bound;
  uint64_t stamp;
} surveyor;

static void add_use(surveyor *self, field_uses *uses, tw_field *field, bool writes) {
  tw_field *whole = field->whole;
  if (whole->stamp != self->stamp) {
    whole->stamp = self->stamp;
    whole->number = self->bound->used.count;
    PUSH(self->arena, self->bound->used, (used_field){field});
  }
  self->bound->used.items[whole->number].is_written |= writes;
  PUSH(self->arena, *uses, (field_use){whole->number, writes});
}

/* One that has no field still has to be over before a task that needs all. */
static void survey_launch(surveyor *self, const bound_step *own, step_traffic *traffic) {
  const launch_form *form = &own->variant->kernel->form;
  for (int k = 0; k < form->field_count; k++)
    add_use(self, &traffic->launched, field_in(own->words[form->field_words[k]]), own->variant->fields[k].is_written);
  if (own->result || !form->field_count)
    add_use(self, &traffic->launched, own->result ? own->result : self->bound->result, own->result);
}

static void survey_region(surveyor *self, part *own, step_traffic *traffic) {
  bool writes = own->access != TW_READ;
  if (!needs_staging(own)) {
    if (own->bytes) add_use(self, &traffic->hosted, own->field, writes);
    return;
  }
  int staging = self->bound->used.count;
  PUSH(self->arena, self->bound->used, (used_field){.part = own});
  PUSH(self->arena, traffic->hosted, (field_use){staging, writes});
  if (sees_contents(own)) {
    add_use(self, &traffic->launched, own->field, false);
    PUSH(self->arena, traffic->launched, (field_use){staging, true});
  }
  if (writes) {
    add_use(self, &traffic->launched_after, own->field, true);
    PUSH(self->arena, traffic->launched_after, (field_use){staging, false});
  }
}

static void survey_host(surveyor *self, const agenda_step *step, const bound_step *own, step_traffic *traffic) {
  traffic->needs_all = step->kind == STEP_HOST_TASK;
  for (int k = 0; k < step->operands.count; k++) {
    const agenda_operand *operand = &step->operands.items[k];
    bool is_region = own->parts && own->parts[k].field;
    traffic->needs_all &= !is_region;
    if (is_region)
      survey_region(self, &own->parts[k], traffic);
    else if (operand->is_field)
      add_use(self, &traffic->hosted, field_in(self->bound->words[operand->number]), false);
  }
  self->bound->needs_all |= traffic->needs_all;
}

void bind_program(arena *arena, bound_program *self) {
  const agenda *agenda = self->program->agenda;
  self->layouts = NEW_ARRAY(arena, const ir_layout *, agenda->code->params.count);
  for (int k = 0; k < agenda->code->params.count; k++)
    if (agenda->code->params.items[k].is_field) self->layouts[k] = &field_in(self->words[k])->layout;
  self->steps = NEW_ARRAY(arena, bound_step, agenda->steps.count);
  for (int k = 0; k < agenda->steps.count; k++) {
    const agenda_step *step = &agenda->steps.items[k];
    if (step->kind != STEP_FETCH)
      (step->kind == STEP_LAUNCH ? bind_launch : bind_host_task)(arena, self, step, &self->steps[k]);
  }

  /* Finding a variant numbers fields too, so this comes after. */
  surveyor survey = {arena, self, ++self->program->module->context->stamp};
  add_use(&survey, &(field_uses){0}, self->result, true);
  step_traffic *traffic = NEW_ARRAY(arena, step_traffic, agenda->steps.count);
  for (int k = 0; k < agenda->steps.count; k++) {
    if (self->steps[k].variant)
      survey_launch(&survey, &self->steps[k], &traffic[k]);
    else
      survey_host(&survey, &agenda->steps.items[k], &self->steps[k], &traffic[k]);
  }
  self->flow = place_waits(arena, agenda, traffic, self->used.count);
}
