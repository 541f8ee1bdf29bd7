/* Running a program's stretch again, in the batch that it had before. */
#include "runtime/context.h"
#include "runtime/programs/binding.h"

#include <string.h>

static batch **slot_of(repeats *self, int step) { return &self->kept[(unsigned)step % BATCHES_KEPT]; }

/* A long one is a part of a counted loop, which no flush will end. A device's batch has memory reserved for one run.
 * The plan of a sparse tree's launches depends on which lists were valid. */
static bool may_run_again(const tw_context *context, const batch *finished) {
  const span *span = &finished->span;
  if (finished->plan->is_plain || finished->plan->is_provisional || is_on_device(context) ||
      2 * span->count > context->options.window)
    return false;
  for (int k = 0; k < span->count; k++)
    if (!span->launches[k].step) return false;
  for (int k = 0; k < finished->run.itinerary->buffer_count; k++)
    if (((const tw_field *)finished->run.buffers[k])->structure) return false;
  return true;
}

void repeats_keep(repeats *self, tw_context *context, batch *finished) {
  batch *spare = finished;
  if (finished->has_run_again || may_run_again(context, finished)) {
    batch **slot = slot_of(self, finished->span.launches->step - 1);
    spare = *slot;
    *slot = finished;
  }
  if (spare) batch_discard(context, spare);
}

static bool start_following(repeats *self, const tw_context *context, int step) {
  batch **slot = slot_of(self, step);
  if (context->window.count || !*slot || (*slot)->span.launches->step != step + 1) return false;
  self->followed = *slot;
  self->count = self->word_count = 0;
  *slot = NULL;
  return true;
}

/* The plan may have the watched scalars built in, those whose watch has ended since too. */
static bool suits_plan(const batch *followed, const variant *variant, const agenda_step *given, const ir_word *values,
                       const ir_word *words) {
  EACH (watch, variant->watches) {
    if (watch->word >= given->operands.count) return false; /* the seed */
    agenda_operand operand = given->operands.items[watch->word];
    if (!operand.is_field && words[watch->word] != values[operand.number]) return false;
  }
  return variant->serial <= followed->stamp;
}

bool repeats_follow(repeats *self, tw_context *context, const bound_program *bound, int step, const ir_word *values) {
  if (!self->followed && !start_following(self, context, step)) return false;
  const span *span = &self->followed->span;
  const launch *next = span->launches + self->count;
  if (self->count == span->count || next->step != step + 1) return false;
  const agenda_step *given = &bound->program->agenda->steps.items[step];
  ir_word *words = (ir_word *)span->words + self->word_count;
  if (!suits_plan(self->followed, next->variant, given, values, words)) return false;
  spell_scalars(given, values, words);
  count_launch(context, next->variant, words, true);
  self->count++;
  self->word_count += next->form->word_count;
  return true;
}

tw_status repeats_give_up(repeats *self, tw_context *context) {
  batch *followed = self->followed;
  if (!followed) return TW_OK;
  self->followed = NULL;
  tw_status status = TW_OK;
  span rest = followed->span;
  for (int k = 0; k < self->count; k++, rest = span_after(rest, 1)) {
    int word_count = rest.launches->form->word_count;
    status = window_reserve(context, 1, word_count);
    if (status != TW_OK) break;
    memcpy(window_next_words(&context->window), rest.words, (size_t)word_count * sizeof(ir_word));
    window_push(context, *rest.launches);
  }
  batch_discard(context, followed);
  return status;
}

tw_status repeats_flush(repeats *self, tw_context *context, bool then_waits) {
  batch *followed = self->followed;
  if (!followed || self->count < followed->span.count || queue_make_room(context) != TW_OK ||
      !plan_recall(context, followed->plan))
    return repeats_give_up(self, context);
  self->followed = NULL;
  window_flush_as(context, followed, then_waits);
  return TW_OK;
}

void repeats_free(repeats *self, tw_context *context) {
  if (self->followed) batch_discard(context, self->followed);
  for (int k = 0; k < BATCHES_KEPT; k++)
    if (self->kept[k]) batch_discard(context, self->kept[k]);
}
