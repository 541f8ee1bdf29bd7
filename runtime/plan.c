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
  chain_list chains;
  graph order, edges; /* as an itinerary has them */
} planner;

static double saving_of(const task_meta *meta) {
  double iterations = cells_in_range(meta);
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

/* A chain is two steps, one after the other: its bands and its seams. Returns the number of steps. */
static int contract_chains(const planner *self, arena *scratch, graph *edges) {
  int count = self->listing.list.tasks.count, steps = 0, kept = 0;
  int *first_step = NEW_ARRAY(scratch, int, count), *last_step = NEW_ARRAY(scratch, int, count);
  graph inner = {0};
  for (int at = 0, next = 0; at < count; steps++) {
    bool is_chain = next < self->chains.count && self->chains.items[next].first == at;
    for (int end = at + (is_chain ? self->chains.items[next++].members.count : 1); at < end; at++) {
      first_step[at] = steps;
      last_step[at] = steps + is_chain;
    }
    if (is_chain) PUSH(scratch, inner, (edge){steps, steps + 1});
    steps += is_chain;
  }
  EACH (old, *edges)
    if (first_step[old->from] != first_step[old->to])
      edges->items[kept++] = (edge){last_step[old->from], first_step[old->to], old->kind};
  edges->count = kept;
  EACH (added, inner) PUSH(scratch, *edges, *added);
  return steps;
}

static graph kept_for_device(const planner *self, graph edges) {
  if (!is_on_device(self->context)) return (graph){0};
  return (graph){COPY_ARRAY(&self->plan->arena, edge, edges.items, edges.count), edges.count, edges.count};
}

static schedule in_launch_order(planner *self, int steps) {
  for (int step = 1; step < steps && is_on_device(self->context); step++)
    PUSH(&self->plan->arena, self->order, (edge){step - 1, step, EDGE_RAW});
  self->edges = self->order;
  return schedule_in_order(&self->plan->arena, steps);
}

static schedule optimise(planner *self, arena *scratch) {
  const tw_options *options = &self->context->options;
  task_list *list = &self->listing.list;
  list->scatters_alone = self->context->backend->scatters_alone;
  if (self->effort == EFFORT_THRIFTY) hold_back(self);
  EACH (task, list->tasks)
    if (self->listing.origins[task->source].task) self->listing.origins[task->source].task->is_met = true;
  pass_context passes = {scratch, options->disabled_passes};
  run_passes(&passes, list);
  self->plan->counts = passes.counts;
  self->plan->valid_lists = NEW_ARRAY(&self->plan->arena, uint64_t, self->fields.count);
  for (int k = 0; k < self->fields.count; k++) self->plan->valid_lists[k] = list->operands.items[k].valid_lists;

  self->chains = find_chains(scratch, list, tile_limits_of(self->context), NULL);
  graph edges = order_of(scratch, list);
  int steps = contract_chains(self, scratch, &edges);
  bool in_order = options->disabled_passes & TW_PASS_REORDER;
  schedule result =
      in_order ? in_launch_order(self, steps) : schedule_graph(&self->plan->arena, scratch, steps, &edges);
  if (!in_order) self->order = kept_for_device(self, edges);
  if (options->check_plans) {
    edges = graph_of(scratch, list, true);
    check_chains(scratch, list, &self->chains, &edges);
    contract_chains(self, scratch, &edges);
    check_schedule(scratch, &result, &edges, in_order);
    if (!in_order) self->edges = kept_for_device(self, edges);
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

/* Its touches go to the step `number`, which is `whole`. */
static step make_step(planner *self, arena *scratch, const task *task, step *whole, int number) {
  const listing *listing = &self->listing;
  const code *code = code_for(self, scratch, task);
  int count = code ? task->function->params.count : HOST_WRITE_BINDINGS;
  binding *bindings = NEW_ARRAY(&self->plan->arena, binding, count);
  for (int k = 0; k < count; k++) {
    bindings[k] = listing->bindings.items[listing->list.operands.items[task->operands[k]].slot];
    if (bindings[k].kind == BIND_BUFFER && (!code || code->uses[k].is_touched))
      add_touch(self, whole, number, bindings[k].at, !code || code->uses[k].is_written);
  }
  for (int k = 0; k < max64(task->members.count, 1); k++) {
    const tw_field *future =
        listing->origins[task->members.count ? task->members.items[k] : task->source].launch->future;
    if (future) add_touch(self, whole, number, future->number, true);
  }
  return (step){code ? code->task : NULL, bindings, whole->touches,
                .is_copy = is_copy(listing->origins[task->source].launch)};
}

static void name_if_timed(const planner *self, arena *scratch, int first, int count, const char *suffix, step *step) {
  if (self->context->reports.listener.time_step)
    name_step(&self->plan->arena, scratch, &self->listing, self->listing.list.tasks.items + first, count, suffix, step);
}

static void make_chain_steps(planner *self, arena *scratch, const chain *found, step *steps, int number) {
  arena *arena = &self->plan->arena;
  chain *kept = COPY_ARRAY(arena, chain, found, 1);
  kept->members.items = COPY_ARRAY(arena, tile_member, found->members.items, found->members.count);
  step *members = NEW_ARRAY(arena, step, found->members.count);
  steps[number] = (step){.chain = kept, members};
  steps[number + 1] = (step){.chain = kept, members, true};
  for (int k = 0; k < found->members.count; k++)
    members[k] = make_step(self, scratch, &self->listing.list.tasks.items[found->first + k], &steps[number], number);
  EACH (touch, steps[number].touches) add_touch(self, &steps[number + 1], number + 1, touch->other, touch->writes);
  name_if_timed(self, scratch, found->first, found->members.count, " (tiled)", &steps[number]);
  name_if_timed(self, scratch, found->first, found->members.count, " (seams)", &steps[number + 1]);
  self->plan->tasks_tiled += found->members.count;
}

static void make_steps(planner *self, arena *scratch, step *steps) {
  const task_list *list = &self->listing.list;
  for (int at = 0, number = 0, next = 0; at < list->tasks.count; number++) {
    if (next < self->chains.count && self->chains.items[next].first == at) {
      make_chain_steps(self, scratch, &self->chains.items[next], steps, number++);
      at += self->chains.items[next++].members.count;
    } else {
      step made = make_step(self, scratch, &list->tasks.items[at], &steps[number], number);
      name_if_timed(self, scratch, at++, 1, "", &made);
      steps[number] = made;
    }
  }
}

static void make_plan(arena *scratch, void *data) {
  planner *self = data;
  plan *plan = self->plan;
  plan->arena.failure = scratch->failure;
  self->listing = list_tasks(scratch, self->span, self->fields, plan->is_plain ? 0 : LIST_META | LIST_SCALARS);
  schedule schedule = plan->is_plain ? in_launch_order(self, self->listing.list.tasks.count) : optimise(self, scratch);
  step *steps = NEW_ARRAY(&plan->arena, step, schedule.task_count);
  self->touches = NEW_ARRAY(&plan->arena, touches, self->fields.count);
  make_steps(self, scratch, steps);
  plan->itinerary =
      (itinerary){steps,       schedule,    self->fields.count,       self->touches, self->listing.temporary_bytes,
                  self->order, self->edges, NEW(&plan->arena, void *)};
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
  if (plan->itinerary.kept && *plan->itinerary.kept) backend->table->forget(backend, &plan->itinerary);
  EACH (code, plan->codes) code_drop(backend, *code);
  arena_free(&plan->arena);
  free(plan);
}
