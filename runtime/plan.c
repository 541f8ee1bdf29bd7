/* Making a plan from a span of launches. */
#include "runtime/context.h"
#include "runtime/listing.h"

#include <stdlib.h>

/* A first window with more new tasks than this is not fused at once: the compiler's time grows with the tasks that are
 * fused, and unfused, only with the kernels. */
enum { MOST_FUSED_AT_ONCE = 64 };

/* Rough nanoseconds: what fusing saves for a task and for each of its iterations, and what it costs. */
static const double TASK_SAVING = 30, ITERATION_SAVING = 0.1, COMPILE_COST = 3e7, MEMBER_COST = 3e6;

typedef struct planner {
  tw_context *context;
  span span;
  numbering fields;
  effort effort;
  plan *plan;
  listing listing;
  touches *touches; /* by buffer */
} planner;

static double saving_of(const task_meta *meta) {
  double iterations = 1;
  for (int k = 0; meta->has_range && k < meta->range.axes; k++)
    iterations *= (double)meta->range.axis[k].end - (double)meta->range.axis[k].begin;
  return TASK_SAVING + (iterations > 0 ? iterations * ITERATION_SAVING : 0);
}

static void hold_back(planner *self) {
  task_list *list = &self->listing.list;
  int fresh = 0;
  double saving = 1;
  EACH (task, list->tasks) fresh += !is_rigid(task) && !self->listing.origins[task->source].task->is_met;
  EACH (task, list->tasks) {
    if (is_rigid(task)) continue;
    task->is_fixed = fresh > MOST_FUSED_AT_ONCE || self->listing.origins[task->source].task->is_met;
    self->plan->is_provisional |= task->is_fixed && list->tasks.count > 1;
    saving += saving_of(task->meta);
  }
  self->plan->payback = (COMPILE_COST + MEMBER_COST * list->tasks.count) / saving;
}

static schedule optimise(planner *self, arena *scratch) {
  const tw_options *options = &self->context->options;
  task_list *list = &self->listing.list;
  if (self->effort == EFFORT_THRIFTY) hold_back(self);
  EACH (task, list->tasks)
    if (self->listing.origins[task->source].task) self->listing.origins[task->source].task->is_met = true;
  pass_context passes = {scratch, options->disabled_passes};
  run_passes(&passes, list);
  self->plan->counts = passes.counts;
  self->plan->valid_lists = NEW_ARRAY(&self->plan->arena, uint64_t, self->fields.count);
  for (int k = 0; k < self->fields.count; k++) self->plan->valid_lists[k] = list->operands.items[k].valid_lists;

  graph edges = order_of(scratch, list);
  bool in_order = options->disabled_passes & TW_PASS_REORDER;
  schedule result = in_order ? schedule_in_order(&self->plan->arena, list->tasks.count)
                             : schedule_graph(&self->plan->arena, scratch, list->tasks.count, &edges);
  if (options->check_plans) {
    edges = graph_of(scratch, list, true);
    check_schedule(scratch, &result, &edges, in_order);
  }
  return result;
}

/* ---- Steps ---- */

static void add_touch(planner *self, step *step, int number, int buffer, bool writes) {
  touches *own = &self->touches[buffer];
  if (!own->count || own->items[own->count - 1].other != number) {
    PUSH(&self->plan->arena, *own, (touch){number, writes});
    PUSH(&self->plan->arena, step->touches, (touch){buffer, writes});
  } else if (writes) {
    own->items[own->count - 1].writes = true;
    EACH (touch, step->touches) touch->writes |= touch->other == buffer;
  }
}

static const code *code_for(planner *self, arena *scratch, const task *task) {
  plan *plan = self->plan;
  const variant_task *origin = self->listing.origins[task->source].task;
  if (!origin) return NULL;
  PUSH(&plan->arena, plan->codes, NULL);
  plan->list_tasks += is_list_task(task->function);
  if (!task->members.count) origin->code->holders++;
  return plan->codes.items[plan->codes.count - 1] =
             task->members.count ? code_create(self->context->backend, scratch, task->function) : origin->code;
}

static step make_step(planner *self, arena *scratch, int number) {
  const listing *listing = &self->listing;
  const task *task = &listing->list.tasks.items[number];
  const code *code = code_for(self, scratch, task);
  int count = code ? task->function->params.count : HOST_WRITE_BINDINGS;
  binding *bindings = NEW_ARRAY(&self->plan->arena, binding, count);
  step result = {code ? code->task : NULL, bindings};
  for (int k = 0; k < count; k++) {
    bindings[k] = listing->bindings.items[listing->list.operands.items[task->operands[k]].slot];
    if (bindings[k].kind == BIND_BUFFER && (!code || code->uses[k].is_touched))
      add_touch(self, &result, number, bindings[k].at, !code || code->uses[k].is_written);
  }
  for (int k = 0; k < max64(task->members.count, 1); k++) {
    const tw_field *future =
        listing->origins[task->members.count ? task->members.items[k] : task->source].launch->future;
    if (future) add_touch(self, &result, number, future->number, true);
  }
  return result;
}

static void make_plan(arena *scratch, void *data) {
  planner *self = data;
  plan *plan = self->plan;
  plan->arena.failure = scratch->failure;
  self->listing = list_tasks(scratch, self->span, self->fields, plan->is_plain ? 0 : LIST_META | LIST_SCALARS);
  schedule schedule =
      plan->is_plain ? schedule_in_order(&plan->arena, self->listing.list.tasks.count) : optimise(self, scratch);
  step *steps = NEW_ARRAY(&plan->arena, step, schedule.task_count);
  self->touches = NEW_ARRAY(&plan->arena, touches, self->fields.count);
  for (int number = 0; number < schedule.task_count; number++) steps[number] = make_step(self, scratch, number);
  plan->itinerary = (itinerary){steps, schedule, self->fields.count, self->touches, self->listing.temporary_bytes};
  plan->state_size = self->context->backend->table->state_size(&plan->itinerary);
}

tw_status plan_create(tw_context *context, span span, numbering fields, effort effort, plan **created) {
  plan *made = malloc(sizeof *made);
  if (!made) return out_of_memory();
  *made = (plan){.holders = 1, .is_plain = effort == EFFORT_PLAIN};
  tw_status status = with_scratch(make_plan, &(planner){context, span, fields, effort, made});
  made->arena.failure = NULL;
  if (status == TW_OK)
    *created = made;
  else
    plan_drop(context->backend, made);
  return status;
}

void plan_drop(backend *backend, plan *plan) {
  if (!plan || --plan->holders) return;
  EACH (code, plan->codes) code_drop(backend, *code);
  arena_free(&plan->arena);
  free(plan);
}
