/* The launches that are not yet flushed. */
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

/* Planning takes up to the square of the tasks, so launches with many fill a window early. */
enum { TASKS_FOR_A_LAUNCH = 8 };

static int tasks_of(const launch *launch) { return launch->variant ? launch->variant->tasks.count : 1; }

static bool is_full(const tw_context *context, int launches, int tasks) {
  return launches >= context->options.window || tasks >= TASKS_FOR_A_LAUNCH * context->options.window;
}

static bool resize(void *pointer, int count, size_t size) {
  void **items = pointer, *resized = realloc(*items, (size_t)count * size);
  if (resized) *items = resized;
  return resized;
}

static tw_status grow(window *self, int launches, int words) {
  if (launches > INT32_MAX / 8 - self->count || words > INT32_MAX / 8 - self->word_count) return out_of_memory();
  int capacity = (int)max64(self->capacity, 2 * (self->count + launches + 1));
  int word_capacity = (int)max64(self->word_capacity, 2 * (self->word_count + words + 1));
  if (!resize(&self->launches, capacity, sizeof(launch)) || !resize(&self->borders, capacity, sizeof(int)) ||
      !resize(&self->words, word_capacity, sizeof(ir_word)) ||
      !resize(&self->fields, capacity + word_capacity, sizeof(tw_field *)))
    return out_of_memory();
  self->capacity = capacity;
  self->word_capacity = word_capacity;
  return TW_OK;
}

void window_drop(window *self) {
  span_release(window_span(self));
  self->flushed_ticket += (uint64_t)self->count;
  self->count = self->task_count = self->word_count = 0;
}

void window_free(window *self) {
  window_drop(self);
  free(self->launches);
  free(self->words);
  free(self->borders);
  free(self->fields);
}

void window_push(tw_context *context, launch launch) {
  window *self = &context->window;
  const ir_word *words = window_next_words(self);
  uint64_t ticket = window_last_ticket(self) + 1;
  bool is_in_program = context->turns.runner; /* whose own ticket stands for its launches */
  launch.signature = (uintptr_t)launch.variant;
  for (int k = 0; k < launch.form->field_count; k++) {
    tw_field *field = field_in(words[launch.form->field_words[k]]);
    launch.signature = hash_step(launch.signature, field->kind.low + (uint64_t)(uintptr_t)field);
    field->holders++;
    if (is_in_program) continue;
    note_use(field->whole, ticket, launch_writes(&launch, k));
    if (!is_copy(&launch)) note_loan(field, launch_writes(&launch, k));
  }
  if (launch.future) {
    launch.future->holders++;
    if (!is_in_program) launch.future->used_at = launch.future->written_at = ticket;
  }
  if (launch.variant) launch.variant->kernel->module->holders++;
  self->launches[self->count++] = launch;
  self->word_count += launch.form->word_count;
  self->task_count += tasks_of(&launch);
}

/* ---- Flushing ---- */

/* Shortens the part to the launches that wait for the same host tasks, and gives their hold if there are any. */
static tw_status find_hold(tw_context *context, span *part, hold **held) {
  holds *holds = &context->holds;
  int count;
  tw_status status = holds_gather_launches(context, *part, &count);
  if (status == TW_OK && holds->blockers.count && !holds->copying_for && holds_are_crowded(holds)) {
    status = holds_make_room(context);
    if (status == TW_OK) status = holds_gather_launches(context, *part, &count);
  }
  if (status != TW_OK) return status;
  part->count = count;
  return !holds->blockers.count || (*held = hold_allocate(holds, 0)) ? TW_OK : out_of_memory();
}

static void trace_flush(const tw_context *context, int64_t begin, int count) {
  if (begin) trace_end(&context->timing, begin, "flush", "flush %d launch%s", count, count == 1 ? "" : "es");
}

/* Flushes up to `count` launches from `*rest` as one plan, and steps past them. */
static tw_status flush_group(tw_context *context, span *rest, int count, bool repeats, bool then_waits) {
  window *self = &context->window;
  span part = {rest->launches, count, rest->words};
  hold *held = NULL;
  tw_status status = queue_make_room(context);
  bool has_holds = context->holds.count && !context->turns.runner;
  if (status == TW_OK && has_holds) status = find_hold(context, &part, &held);
  if (status != TW_OK) return status;
  int64_t begin = trace_begin(&context->timing);
  numbering fields = context->options.sync ? (numbering){0} : number_fields(context, part, self->fields);
  plan *plan = context->options.sync ? NULL : plan_for(context, part, fields, repeats && part.count == count);
  batch_list batches;
  status = batches_create(context, part, self->flushed_ticket + 1, plan, &batches);
  if (status != TW_OK) {
    free(held);
    return status;
  }
  for (int k = 0; k < fields.count; k++) fields.fields[k]->valid_lists = plan ? plan->valid_lists[k] : 0;
  self->flushed_ticket += (uint64_t)part.count;
  for (int k = 0; k < part.count; k++) self->task_count -= tasks_of(&part.launches[k]);
  *rest = span_after(*rest, part.count);
  if (held) {
    held->batches = batches;
    hold_add(context, held, false);
  } else {
    queue_add(context, batches, then_waits && !has_holds);
  }
  trace_flush(context, begin, part.count);
  return TW_OK;
}

static tw_status flush_part(tw_context *context, span *rest, int count, bool repeats, bool then_waits) {
  tw_status status = TW_OK;
  for (int left = rest->count - count; status == TW_OK && rest->count > left;)
    status = flush_group(context, rest, rest->count - left, repeats, then_waits);
  return status;
}

/* The length of the shortest sequence that the launches repeat, the last time perhaps in part. */
static int period_of(const launch *launches, int count, int *borders) {
  borders[0] = 0;
  for (int at = 1, border = 0; at < count; at++) {
    while (border && launches[at].signature != launches[border].signature) border = borders[border - 1];
    border += launches[at].signature == launches[border].signature;
    borders[at] = border;
  }
  return count - borders[count - 1];
}

static tw_status flush(tw_context *context, bool wholly, bool then_waits) {
  window *self = &context->window;
  span rest = window_span(self);
  tw_status status = TW_OK;
  /* A full window is cut at the end of a repeat, so that the next one starts alike and finds the same plan. */
  while (status == TW_OK && is_full(context, rest.count, self->task_count)) {
    int size = 0;
    for (int tasks = 0; !is_full(context, size, tasks); size++) tasks += tasks_of(&rest.launches[size]);
    int period = period_of(rest.launches, size, self->borders);
    status = flush_part(context, &rest, size - size % period, 2 * period <= size, then_waits);
  }
  if (status == TW_OK && wholly && rest.count) status = flush_part(context, &rest, rest.count, false, then_waits);
  if (rest.count == self->count) return status;
  self->count = rest.count;
  self->word_count -= (int)(rest.words - self->words);
  memmove(self->launches, rest.launches, (size_t)self->count * sizeof(launch));
  memmove(self->words, rest.words, (size_t)self->word_count * sizeof(ir_word));
  return status;
}

void window_flush_if_full(tw_context *context) {
  if (is_full(context, context->window.count, context->window.task_count)) flush(context, false, false);
}

tw_status window_flush(tw_context *context, bool then_waits) { return flush(context, true, then_waits); }

void window_flush_as(tw_context *context, batch *finished, bool then_waits) {
  int64_t begin = trace_begin(&context->timing);
  batch_rewind(context, finished, context->window.flushed_ticket + 1);
  context->window.flushed_ticket += (uint64_t)finished->span.count;
  queue_add(context, (batch_list){finished, finished, 1}, then_waits);
  trace_flush(context, begin, finished->span.count);
}

tw_status window_reserve(tw_context *context, int launches, int words) {
  window *self = &context->window;
  tw_status status = is_full(context, self->count, self->task_count) ? flush(context, false, false) : TW_OK;
  if (status != TW_OK || (launches < self->capacity - self->count && words < self->word_capacity - self->word_count))
    return status;
  return grow(self, launches, words);
}
