/* A batch: flushed launches, and one run of their plan. */
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

void batches_append(batch_list *list, batch_list rest) {
  if (!rest.first) return;
  *(list->first ? &list->last->next : &list->first) = rest.first;
  list->last = rest.last;
  list->count += rest.count;
}

batch_list batches_pop(batch_list *list) {
  batch *first = list->first;
  list->first = first->next;
  list->count--;
  first->next = NULL;
  return (batch_list){first, first, 1};
}

batch *batches_remove(batch_list *list, batch *member) {
  batch *before = NULL;
  for (batch *each = list->first; each != member; each = each->next) before = each;
  *(before ? &before->next : &list->first) = member->next;
  if (list->last == member) list->last = before;
  list->count--;
  return member;
}

static void count(tw_context *context, const batch *batch, int sign) {
  const plan *plan = batch->plan;
  tw_stats *stats = &context->stats;
  bool interprets = context->backend->table->interprets && batch->span.launches->variant;
  stats->tasks_run += (uint64_t)(sign * (interprets ? batch->span.launches->variant->offloaded_count
                                                    : plan->codes.count - plan->list_tasks));
  stats->list_tasks_run += (uint64_t)(sign * plan->list_tasks);
  stats->list_tasks_removed += (uint64_t)(sign * plan->counts.list_tasks_removed);
  stats->tasks_tiled += (uint64_t)(sign * plan->tasks_tiled);
  stats->tasks_demoted += (uint64_t)(sign * plan->counts.tasks_demoted);
  stats->stores_removed += (uint64_t)(sign * plan->counts.stores_removed);
  stats->tasks_removed += (uint64_t)(sign * plan->counts.tasks_removed);
  stats->tasks_fused += (uint64_t)(sign * plan->counts.tasks_fused);
  stats->tasks_reordered += (uint64_t)(sign * plan->counts.tasks_reordered);
}

void batch_uncount(tw_context *context, const batch *batch) { count(context, batch, -1); }

void batch_rewind(tw_context *context, batch *batch, uint64_t first_ticket) {
  memset(batch->run.state, 0, batch->plan->state_size);
  batch->first_ticket = first_ticket;
  batch->has_run_again = true;
  batch->next = NULL;
  count(context, batch, 1);
}

static void batch_drop_plan(tw_context *context, batch *batch) {
  if (is_on_device(context)) context->backend->table->retire(context->backend, &batch->run);
  plan_drop(context->backend, batch->plan);
}

void batch_free(tw_context *context, batch *batch) {
  batch_drop_plan(context, batch);
  free(batch);
}

void batch_discard(tw_context *context, batch *batch) {
  /* An interpreted plan refers to its kernel, so it goes first. */
  batch_drop_plan(context, batch);
  span_release(batch->span);
  free(batch);
}

typedef struct reservation {
  backend *backend;
  run *run;
} reservation;

static void reserve(arena *scratch, void *data) {
  const reservation *self = data;
  self->backend->table->reserve(self->backend, scratch, self->run);
}

/* The batch, its launches, words, buffers and state are one allocation. */
static tw_status create(tw_context *context, span span, uint64_t first_ticket, plan *plan, batch **created) {
  size_t launch_bytes = (size_t)span.count * sizeof(launch),
         word_bytes = (size_t)span_word_count(span) * sizeof(ir_word);
  size_t buffer_bytes = (size_t)plan->itinerary.buffer_count * sizeof(buffer *);
  batch *self = malloc(sizeof *self + launch_bytes + word_bytes + buffer_bytes + plan->state_size);
  if (!self) return out_of_memory();
  char *room = (char *)(self + 1);
  struct span copy = {memcpy(room, span.launches, launch_bytes), span.count,
                      memcpy(room + launch_bytes, span.words, word_bytes)};
  room += launch_bytes + word_bytes;
  /* A field begins with its buffer. */
  number_fields(context, span, (tw_field **)(void *)room);
  run run = {&plan->itinerary, copy.words, (buffer **)(void *)room, memset(room + buffer_bytes, 0, plan->state_size)};
  *self = (batch){run, plan, copy, first_ticket, context->turns.runner, context->stamp};
  tw_status status =
      is_on_device(context) ? with_scratch(reserve, &(reservation){context->backend, &self->run}) : TW_OK;
  if (status != TW_OK) {
    free(self);
    return status;
  }
  plan->holders++;
  count(context, self, 1);
  *created = self;
  return TW_OK;
}

static plan *plain_plan(tw_context *context, span one) {
  const launch *launch = one.launches;
  plan **kept = launch->variant
                    ? &launch->variant->plain[launch->future_use]
                    : &context->host_plans[is_copy(launch) ? 2 : field_in(one.words[0])->layout.structure != NULL];
  if (*kept) return *kept;
  tw_field **room = calloc((size_t)launch->form->field_count + 1, sizeof *room);
  if (room) plan_create(context, one, number_fields(context, one, room), EFFORT_PLAIN, kept);
  free(room);
  return *kept;
}

tw_status batches_create(tw_context *context, span span, uint64_t first_ticket, plan *plan, batch_list *created) {
  *created = (batch_list){0};
  for (int done = 0; done < span.count;) {
    struct span part = {span.launches + done, plan ? span.count : 1, span.words};
    struct plan *own = plan ? plan : plain_plan(context, part);
    batch *added = NULL;
    tw_status status = own ? create(context, part, first_ticket + (uint64_t)done, own, &added) : out_of_memory();
    if (status != TW_OK) {
      while (created->first) {
        batch *undone = batches_pop(created).first;
        batch_uncount(context, undone);
        batch_free(context, undone);
      }
      return status;
    }
    batches_append(created, (batch_list){added, added, 1});
    span.words += part.launches->form->word_count;
    done += part.count;
  }
  return TW_OK;
}
