/* Explaining a window, or the launches that a module stands for. */
#include "sfg/plan/explain.h"

#include "runtime/context.h"
#include "runtime/listing.h"
#include "runtime/programs/explain.h"
#include "sfg/program/walk.h"

#include <string.h>

enum { STAND_IN_EXTENT = 64, MOST_TRIPS = 1000000 };

typedef struct explanation {
  walker walker;
  tw_context *context;
  tw_module *module;
  const tw_kernel *program;
  tw_format format;
  VECTOR(launch) launches;
  VECTOR(ir_word) words;
  VECTOR(tw_field *) stand_ins;
  /* Of a program: */
  arena *arena;
  bound_program bound;
  int trips;
} explanation;

static void explain_span(text *out, const explanation *self, span span, unsigned flags) {
  tw_field **room = NEW_ARRAY(out->arena, tw_field *, span_word_count(span) + span.count);
  listing listing =
      list_tasks(out->arena, span, number_fields(self->context, span, room), flags | LIST_META | LIST_NAMES);
  listing.list.scatters_alone = self->context->backend->scatters_alone;
  explain_tasks(out, &listing.list, self->context->options.disabled_passes, tile_limits_of(self->context),
                self->format);
}

static void explain_window(text *out, void *data) {
  const explanation *self = data;
  explain_span(out, self, window_span(&self->context->window), LIST_SCALARS);
}

/* ---- A module ---- */

/* Room for the words of a launch. */
static ir_word *more_words(explanation *self, arena *arena, const tw_kernel *kernel) {
  for (int k = 0; k <= kernel->form.word_count; k++) PUSH(arena, self->words, 0);
  self->words.count--;
  return self->words.items + self->words.count - kernel->form.word_count;
}

static tw_field *sketch(const explanation *self, arena *arena, const ir_placement *placement) {
  tw_field *field = NEW(arena, tw_field);
  field_sketch(field, self->context, placement);
  return field;
}

static tw_field *sketch_result(const explanation *self, arena *arena, const tw_kernel *kernel) {
  const ir_snode place = {.name = arena_printf(arena, "%s_result", kernel->name)};
  const tw_kernel_info *info = &kernel->info;
  return sketch(
      self, arena,
      &(ir_placement){&place, *ir_private_layout(arena, info->result_components ? (ir_type)info->result_type : IR_U8,
                                                 (int)max64(info->result_components, 1), 0)});
}

static void add_launch(explanation *self, arena *arena, tw_kernel *kernel, const ir_word *words) {
  variant *variant;
  require_ok(arena, variant_for(kernel, words, &variant));
  launch added = {&kernel->form, variant};
  /* Someone may ask for the result, so it is not dead. */
  if (kernel->result_word >= 0) {
    added.future = sketch_result(self, arena, kernel);
    added.future_use = FUTURE_OF_RESULT;
  }
  PUSH(arena, self->launches, added);
}

static tw_field *stand_in(explanation *self, arena *arena, const ir_param *param) {
  EACH (each, self->stand_ins) {
    const ir_layout *layout = &(*each)->layout;
    if (strcmp((*each)->buffer.name, param->name) == 0 && layout->type == param->type &&
        layout->components == param->components && layout->axes == param->axes)
      return *each;
  }
  tw_field_info info = {sizeof info, (tw_type)param->type, param->components, param->axes};
  for (int axis = 0; axis < param->axes; axis++) info.shape[axis] = STAND_IN_EXTENT;
  tw_field *field = sketch(self, arena, ir_lay_out(arena, ir_simple_tree(arena, param->name, &info)).fields.items);
  PUSH(arena, self->stand_ins, field);
  return field;
}

static void bind_stand_ins(explanation *self, arena *arena, const tw_kernel *kernel, ir_word *words) {
  bind_globals(kernel, words);
  EACH (param, kernel->function->params)
    if (param->role == IR_ROLE_VIEW || (param->role == IR_ROLE_ARGUMENT && param->is_field))
      words[param - kernel->function->params.items] = (uintptr_t)stand_in(self, arena, param);
}

static void launch_each_kernel(explanation *self, text *out) {
  for (int k = 0; k < self->module->kernel_count; k++) {
    tw_kernel *kernel = &self->module->kernels.items[k];
    ir_word *words = more_words(self, out->arena, kernel);
    bind_stand_ins(self, out->arena, kernel, words);
    add_launch(self, out->arena, kernel, words);
  }
  if (self->format == TW_FORMAT_TEXT)
    text_printf(out, "With no program, each kernel is launched once, on fields of %d cells an axis.\n\n",
                STAND_IN_EXTENT);
}

/* ---- A program ---- */

static void bind_sketches(explanation *self, arena *arena) {
  const tw_kernel *program = self->program;
  self->bound =
      (bound_program){program, NEW_ARRAY(arena, ir_word, program->form.word_count + program->agenda->cells.count),
                      sketch_result(self, arena, program)};
  bind_stand_ins(self, arena, program, self->bound.words);
  for (int are_fetched = 0; are_fetched < 2; are_fetched++) {
    ir_tree tree = cell_tree(arena, program->agenda, are_fetched);
    tw_field **cells = NEW_ARRAY(arena, tw_field *, tree.fields.count);
    for (int k = 0; k < tree.fields.count; k++) cells[k] = sketch(self, arena, &tree.fields.items[k]);
    bind_cells(&self->bound, cells, are_fetched);
  }
  bind_program(arena, &self->bound);
}

/* The first window ends when it is full, or at a step of the host's. */
static bool take_step(walker *walker, const ir_inst *step) {
  explanation *self = (explanation *)walker;
  const bound_step *own = &self->bound.steps[step->part];
  if (!own->variant || self->launches.count == self->context->options.window) return false;
  spell_launch(&self->bound, step->part, walker->values, more_words(self, self->arena, own->variant->kernel));
  PUSH(self->arena, self->launches, launch_of(own));
  return true;
}

static bool may_go_round(walker *walker) { return ++((explanation *)walker)->trips < MOST_TRIPS; }

static void launch_program(explanation *self, text *out) {
  const agenda *agenda = self->program->agenda;
  self->arena = out->arena;
  bind_sketches(self, out->arena);
  self->walker = (walker){self->bound.words, self->bound.layouts,
                          NEW_ARRAY(out->arena, ir_word, agenda->code->id_count), take_step, may_go_round};
  bool is_whole = walk(&self->walker, agenda);
  if (self->format != TW_FORMAT_TEXT) return;
  list_program(out, &self->bound);
  if (!is_whole) text_printf(out, "This is the first window, of %d launches.\n\n", self->launches.count);
}

static void explain_module(text *out, void *data) {
  explanation *self = data;
  (self->program ? launch_program : launch_each_kernel)(self, out);
  explain_span(out, self, (span){self->launches.items, self->launches.count, self->words.items},
               self->program ? LIST_SCALARS : 0);
}

static const tw_kernel *default_program(const tw_module *module) {
  const tw_kernel *only = NULL;
  int count = 0;
  EACH (kernel, module->kernels) {
    if (!kernel->agenda) continue;
    if (strcmp(kernel->name, "main") == 0) return kernel;
    only = kernel;
    count++;
  }
  return count == 1 ? only : NULL;
}

static tw_status explain(explanation *self, void (*write)(text *, void *), char **given) {
  if ((unsigned)self->format > TW_FORMAT_SVG)
    return refuse(TW_ERROR_ARGUMENT,
                  "the format must be TW_FORMAT_TEXT, TW_FORMAT_DOT, TW_FORMAT_JSON or TW_FORMAT_SVG");
  if (self->context->backend->table->interprets)
    return refuse(TW_ERROR_BACKEND, "the %s back end makes no tasks, so it has none to explain",
                  self->context->backend->table->name);
  ENTER(self->context);
  tw_status status = give_text(write, self, given);
  context_unlock(self->context);
  return status;
}

tw_status tw_explain(tw_context *context, tw_format format, char **text) {
  REFUSE_NULL(context);
  REFUSE_NULL(text);
  return explain(&(explanation){.context = context, .format = format}, explain_window, text);
}

tw_status tw_module_explain(tw_module *module, const char *program, tw_format format, char **text) {
  REFUSE_NULL(module);
  REFUSE_NULL(text);
  tw_kernel *named = NULL;
  tw_status status = program ? tw_module_kernel(module, program, &named) : TW_OK;
  if (status != TW_OK) return status;
  if (named && !named->agenda) return refuse(TW_ERROR_ARGUMENT, "%s is a kernel, not a program", program);
  return explain(&(explanation){.context = module->context, module, named ? named : default_program(module), format},
                 explain_module, text);
}
