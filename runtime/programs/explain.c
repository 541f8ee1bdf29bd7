/* A program's listing. Each straight stretch of launches goes through the passes and the planner of streams, as it
 * would in a window. */
#include "runtime/programs/explain.h"

#include "runtime/context.h"
#include "runtime/listing.h"
#include "sfg/plan/streams.h"

#include <string.h>

typedef struct placing {
  unsigned queues;  /* a bit for each; none if the passes removed the launch */
  int_vector after; /* the steps for whose events it waits */
} placing;

typedef struct lister {
  text *out;
  arena *arena;
  const bound_program *bound;
  const agenda *agenda;
  placing *placings; /* by step */
  int depth;
} lister;

/* ---- Queues ---- */

static bool is_launch(const lister *self, const ir_inst *inst) {
  return inst->op == IR_STEP && self->bound->steps[inst->part].variant;
}

static listing list_stretch(const lister *self, const int_vector *steps) {
  VECTOR(launch) launches = {0};
  VECTOR(ir_word) words = {0};
  EACH (step, *steps) {
    const bound_step *own = &self->bound->steps[*step];
    PUSH(self->arena, launches, launch_of(own));
    for (int k = 0; k < own->variant->kernel->form.word_count; k++) PUSH(self->arena, words, own->words[k]);
  }
  span span = {launches.items, launches.count, words.items};
  tw_context *context = self->bound->program->module->context;
  listing result =
      list_tasks(self->arena, span,
                 number_fields(context, span, NEW_ARRAY(self->arena, tw_field *, words.count + span.count)), LIST_META);
  result.list.scatters_alone = context->backend->scatters_alone;
  run_passes(&(pass_context){self->arena, context->options.disabled_passes}, &result.list);
  return result;
}

static void place_launches(const lister *self, const int_vector *steps, int first_shown) {
  listing listing = list_stretch(self, steps);
  const task_list *list = &listing.list;
  graph edges = order_of(self->arena, list);
  schedule schedule = schedule_graph(self->arena, self->arena, list->tasks.count, &edges);
  streams streams = plan_streams(self->arena, self->arena, &schedule, MOST_STREAMS);
  for (int number = 0; number < list->tasks.count; number++) {
    const task *own = &list->tasks.items[number];
    for (int k = 0; k < max64(own->members.count, 1); k++) {
      ptrdiff_t at =
          listing.origins[own->members.count ? own->members.items[k] : own->source].launch - listing.launches;
      if (at < first_shown) continue;
      placing *placed = &self->placings[steps->items[at]];
      placed->queues |= 1U << streams.tasks[number].stream;
      EACH (wait, streams.tasks[number].waits)
        if (!k)
          PUSH(self->arena, placed->after,
               steps->items[listing.origins[list->tasks.items[*wait].source].launch - listing.launches]);
    }
  }
}

static bool cuts_stretch(const lister *self, const ir_inst *inst) {
  return inst->op == IR_STEP ? !is_launch(self, inst) : ir_has(inst, IR_NESTS) || inst->op == IR_LEAVE;
}

/* A stretch that is all of a loop's body follows itself in a window, so its second trip is the one to show. */
static void place_block(const lister *self, const ir_block *block, bool is_loop) {
  int window = self->bound->program->module->context->options.window;
  int_vector steps = {0};
  EACH (each, *block) {
    if (is_launch(self, *each)) PUSH(self->arena, steps, (*each)->part);
    if (!cuts_stretch(self, *each) && steps.count < window) continue;
    if (steps.count) place_launches(self, &steps, 0);
    steps.count = 0;
    is_loop = false;
  }
  int count = steps.count;
  for (int k = 0; is_loop && k < count; k++) PUSH(self->arena, steps, steps.items[k]);
  if (count) place_launches(self, &steps, steps.count - count);
}

/* ---- Text ---- */

static void start_line(const lister *self, const ir_position *position) {
  if (position)
    text_printf(self->out, "%5d", position->line);
  else
    text_add(self->out, "     ");
  text_printf(self->out, "%*s", 2 * self->depth, "");
}

static const char *used_name(const lister *self, int number) {
  const used_field *used = &self->bound->used.items[number];
  return used->field ? field_name(used->field)
                     : arena_printf(self->arena, "the copy of %s", field_name(used->part->field));
}

static const char *step_name(const lister *self, int number) {
  const agenda_step *step = &self->agenda->steps.items[number];
  if (step->kind == STEP_HOST_TASK) return self->bound->program->module->hosts[step->callee].declared->name;
  return step->is_its_own ? "the program's own task" : callee_of(self->bound->program, step->callee)->name;
}

static void print_wait(const lister *self, int step, const field_use *wait) {
  field_use cause;
  int launch = cause_of_wait(self->arena, &self->bound->flow, step, wait, &cause);
  const agenda_step *earlier = &self->agenda->steps.items[launch];
  start_line(self, self->agenda->steps.items[step].position);
  if (wait)
    text_printf(self->out, "wait for %s: %s", used_name(self, wait->field),
                edge_kind_name(!cause.writes  ? EDGE_WAR
                               : wait->writes ? EDGE_WAW
                                              : EDGE_RAW));
  else
    text_add(self->out, "wait for everything: no regions,");
  text_printf(self->out, " after %s%s on line %d\n", earlier->kind == STEP_HOST_TASK ? "the copy for " : "",
              step_name(self, launch), earlier->position->line);
}

static void print_operands(const lister *self, const agenda_step *step) {
  text_add(self->out, "(");
  EACH (operand, step->operands)
    text_printf(self->out, "%s%s", operand == step->operands.items ? "" : ", ",
                operand->is_field ? field_name(field_in(self->bound->words[operand->number])) : "_");
  text_add(self->out, ")");
}

static void print_placing(const lister *self, const placing *placed) {
  text_add(self->out, !placed->queues ? ": removed" : placed->queues & (placed->queues - 1) ? ": queues" : ": queue");
  for (int queue = 0; queue < MOST_STREAMS; queue++)
    if (placed->queues >> queue & 1) text_printf(self->out, " %d", queue);
  EACH (step, placed->after)
    text_printf(self->out, ", after an event of line %d", self->agenda->steps.items[*step].position->line);
}

static void print_step(const lister *self, int number) {
  const agenda_step *step = &self->agenda->steps.items[number];
  const step_traffic *traffic = &self->bound->flow.steps[number];
  if (traffic->waits_for_all) print_wait(self, number, NULL);
  EACH (wait, traffic->waits) print_wait(self, number, wait);
  start_line(self, step->position);
  if (step->kind == STEP_FETCH || step->is_its_own)
    text_add(self->out, step->is_its_own ? "compute" : "read");
  else
    text_printf(self->out, "%s %s", step->kind == STEP_LAUNCH ? "launch" : "host", step_name(self, number));
  print_operands(self, step);
  if (step->kind == STEP_LAUNCH && self->bound->steps[number].result)
    text_printf(self->out, " -> %s", field_name(self->bound->steps[number].result));
  if (step->kind == STEP_LAUNCH) print_placing(self, &self->placings[number]);
  text_add(self->out, "\n");
}

static void print_block(lister *self, const ir_block *block, bool is_loop);

static void print_nest(lister *self, const ir_inst *inst) {
  start_line(self, inst->position);
  if (inst->op == IR_BLOCK)
    text_printf(self->out, "block b%d {\n", inst->id);
  else
    text_printf(self->out, "%s {\n", ir_ops[inst->op].name);
  print_block(self, &inst->body, inst->op == IR_FOR || inst->op == IR_LOOP);
  if (inst->other.count) {
    start_line(self, NULL);
    text_add(self->out, "} else {\n");
    print_block(self, &inst->other, false);
  }
  start_line(self, NULL);
  text_add(self->out, "}\n");
}

static void print_block(lister *self, const ir_block *block, bool is_loop) {
  place_block(self, block, is_loop);
  self->depth++;
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (inst->op == IR_STEP) print_step(self, inst->part);
    if (ir_has(inst, IR_NESTS)) print_nest(self, inst);
    if (inst->op != IR_LEAVE) continue;
    start_line(self, inst->position);
    text_printf(self->out, "leave b%d\n", inst->target->id);
  }
  self->depth--;
}

void list_program(text *out, const bound_program *bound) {
  const agenda *agenda = bound->program->agenda;
  lister self = {out, out->arena, bound, agenda, NEW_ARRAY(out->arena, placing, agenda->steps.count)};
  text_printf(out, "Program %s, by line:\n", bound->program->name);
  print_block(&self, &agenda->code->body, false);
  text_add(out, "       the future completes when all of that has\n\n");
}
