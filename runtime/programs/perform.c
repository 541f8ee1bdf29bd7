/* Running a program. All of this has the turn, but for the call of a host task's function. */
#include "runtime/context.h"
#include "runtime/programs/performance.h"

enum { BEING_READ = 1, BEING_WRITTEN = 2 };
/* In nanoseconds: the longest that a window may take, for the thread to go on beside it. */
enum { QUICK_WINDOW = 50000000 };

/* Returns whether the program goes on. */
static bool check(performance *self, tw_status status) {
  if (status != TW_OK && self->status == TW_OK) {
    self->status = status;
    report_failure(&self->context->reports, status, "program %s stopped: %s", self->bound.program->name,
                   tw_last_error());
  }
  if (self->status == TW_OK && self->runner.has_lost_launch) self->status = TW_ERROR_COMPILE;
  if (self->status == TW_OK && self->context->backend->breakdown) self->status = TW_ERROR_BACKEND;
  return self->status == TW_OK;
}

/* ---- Launches and waits ---- */

static void note_launched(performance *self, const field_uses *uses) {
  EACH (use, *uses) self->in_flight[use->field] |= use->writes ? BEING_WRITTEN : BEING_READ;
  self->has_launched |= uses->count > 0;
}

static tw_status flush(performance *self, bool then_waits) {
  tw_status status = repeats_flush(&self->runner.repeats, self->context, then_waits);
  return status == TW_OK && self->context->window.count ? window_flush(self->context, then_waits) : status;
}

static tw_status drain(performance *self) {
  tw_status flushed = flush(self, true), drained = queue_drain(self->context, false);
  return flushed != TW_OK ? flushed : drained;
}

static tw_status push_step(performance *self, int step) {
  tw_context *context = self->context;
  const bound_step *own = &self->bound.steps[step];
  tw_status status = repeats_give_up(&self->runner.repeats, context);
  if (status == TW_OK) status = window_reserve(context, 1, own->variant->kernel->form.word_count);
  if (status != TW_OK) return status;
  spell_launch(&self->bound, step, self->walker.values, window_next_words(&context->window));
  push_launch(context, own->variant, own->result, step + 1, true);
  window_flush_if_full(context);
  return !context->options.sync ? TW_OK : is_on_device(context) ? flush(self, false) : drain(self);
}

static tw_status launch_step(performance *self, int step) {
  note_launched(self, &self->bound.flow.steps[step].launched);
  return repeats_follow(&self->runner.repeats, self->context, &self->bound, step, self->walker.values)
             ? TW_OK
             : push_step(self, step);
}

/* A pass may have left a launch that was to write the field only reading it. So unless others read it anyway, even a
 * wait to read is for all its users. */
static tw_status wait_for_field(performance *self, field_use wait) {
  uint8_t *in_flight = &self->in_flight[wait.field];
  bool is_for_all = wait.writes || !(*in_flight & BEING_READ);
  *in_flight = is_for_all ? 0 : BEING_READ;
  return wait_for_goal(self->context, (goal){NULL, &self->bound.used.items[wait.field].field->buffer, is_for_all});
}

static bool is_satisfied(const performance *self, field_use wait) {
  return !(self->in_flight[wait.field] & (wait.writes ? BEING_READ | BEING_WRITTEN : BEING_WRITTEN));
}

static tw_status wait_for_all(performance *self) {
  self->has_launched = false;
  for (int k = 0; k < self->bound.used.count; k++) self->in_flight[k] = 0;
  self->context->stats.host_waits++;
  return drain(self);
}

/* The path that was taken may need none of a step's waits. */
static tw_status take_waits(performance *self, const step_traffic *traffic) {
  tw_context *context = self->context;
  if (traffic->waits_for_all) return self->has_launched ? wait_for_all(self) : TW_OK;
  tw_status status = TW_OK;
  bool has_begun = false;
  EACH (wait, traffic->waits) {
    if (status != TW_OK || is_satisfied(self, *wait)) continue;
    if (!has_begun) {
      has_begun = true;
      context->stats.host_waits++;
      status = flush(self, false);
      if (status == TW_OK) status = queue_await(context, UINT64_MAX);
    }
    if (status == TW_OK) status = wait_for_field(self, *wait);
  }
  return status;
}

/* ---- Host tasks ---- */

static void call_function(performance *self, const agenda_step *step, const part *parts) {
  const host_binding *host = &self->hosts[step->callee];
  tw_view views[step->operands.count + 1];
  ir_word scalars[step->operands.count + 1];
  for (int k = 0; k < step->operands.count; k++) {
    agenda_operand operand = step->operands.items[k];
    ir_type type = host->declared->params.items[k].type;
    start_reduction(&parts[k]);
    if (parts[k].field) {
      views[k] = view_of(&parts[k]);
      continue;
    }
    ir_write(type, &scalars[k],
             operand.is_field ? ir_read(type, field_in(self->bound.words[operand.number])->buffer.view)
                              : self->walker.values[operand.number]);
    views[k] = (tw_view){&scalars[k], (size_t)ir_type_size(type)};
  }
  runner *own = turn_give(self->context);
  bool is_well = call_host(self->context, host->declared->name, host->function, host->user, views);
  turn_take(self->context, own);
  if (!is_well) self->status = TW_ERROR_HOST_TASK;
}

/* What was launched runs beside the task. */
static bool run_host_task(performance *self, int number) {
  const agenda_step *step = &self->bound.program->agenda->steps.items[number];
  const step_traffic *traffic = &self->bound.flow.steps[number];
  const part *parts = self->bound.steps[number].parts;
  if (traffic->launched.count && !check(self, repeats_give_up(&self->runner.repeats, self->context))) return false;
  for (int k = 0; k < step->operands.count; k++)
    if (!check(self, queue_input(&parts[k]))) return false;
  note_launched(self, &traffic->launched);
  if (!check(self, take_waits(self, traffic)) || !check(self, flush(self, false))) return false;
  call_function(self, step, parts);
  for (int k = 0; k < step->operands.count && self->status == TW_OK; k++) check(self, queue_output(&parts[k]));
  note_launched(self, &traffic->launched_after);
  return self->status == TW_OK;
}

/* ---- The walk ---- */

static bool take_step(walker *walker, const ir_inst *inst) {
  performance *self = (performance *)walker;
  const agenda_step *step = &self->bound.program->agenda->steps.items[inst->part];
  if (step->kind == STEP_LAUNCH) return check(self, launch_step(self, inst->part));
  if (step->kind == STEP_HOST_TASK) return run_host_task(self, inst->part);
  if (!check(self, take_waits(self, &self->bound.flow.steps[inst->part]))) return false;
  walker->values[inst->id] =
      ir_read(inst->type, field_in(self->bound.words[step->operands.items->number])->buffer.view);
  return true;
}

/* All that is launched must run, so a thread that is far ahead is slow to cancel. This changes no window. */
static tw_status keep_near(performance *self) {
  tw_context *context = self->context;
  if (context->window.flushed_ticket - self->paced_ticket <= (uint64_t)context->options.window / 2) return TW_OK;
  tw_status status = self->is_quick ? TW_OK : queue_drain(context, false);
  int64_t now = clock_nanoseconds();
  self->is_quick = now - self->paced_at < QUICK_WINDOW;
  self->paced_at = now;
  self->paced_ticket = context->window.flushed_ticket;
  return status;
}

static bool may_go_round(walker *walker) {
  performance *self = (performance *)walker;
  tw_context *context = self->context;
  if (!check(self, keep_near(self))) return false;
  if (turn_is_wanted(&context->turns)) turn_take(context, turn_give(context));
  if (self->bound.result->is_cancelled || context->cancellations != self->cancellations)
    self->status = TW_ERROR_CANCELLED;
  return check(self, TW_OK);
}

static void divide_by_zero(walker *walker, const ir_inst *division) {
  listener *listener = &((performance *)walker)->context->reports.listener;
  listener->report(listener, &(site){TW_ERROR_DIVISION, *division->position, .param = -1}, NULL, NULL);
}

static void store_result(const performance *self, const ir_inst *returned) {
  char *cell = self->bound.result->buffer.view;
  for (int k = 0; k < returned->arg_count; k++) {
    const ir_inst *value = returned->args[k];
    ir_write(value->type, cell + k * ir_type_size(value->type), self->walker.values[value->id]);
  }
}

void perform_program(performance *self) {
  tw_context *context = self->context;
  walker *walker = &self->walker;
  walker->take_step = take_step;
  walker->may_go_round = may_go_round;
  walker->divide_by_zero = divide_by_zero;
  int64_t begin = trace_begin(&context->timing);
  turn_take(context, &self->runner);
  self->paced_at = clock_nanoseconds();
  if (may_go_round(walker) && walk(walker, self->bound.program->agenda) && walker->returned)
    store_result(self, walker->returned);
  if (!check(self, drain(self))) queue_disown(context);
  self->bound.result->outcome = self->status;
  if (begin) trace_end(&context->timing, begin, "program", "%s", self->bound.program->name);
  turn_give(context);
}
