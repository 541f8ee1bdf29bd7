/* Launches as the window and the queue hold them. */
#include "runtime/context.h"

const launch_form copy_form = {5, 2, (const int[]){0, 1}};

int span_word_count(span span) {
  int count = 0;
  for (int k = 0; k < span.count; k++) count += span.launches[k].form->word_count;
  return count;
}

static void number(numbering *numbering, tw_field *field, uint64_t stamp) {
  if (field->stamp == stamp) return;
  field->stamp = stamp;
  field->number = numbering->count;
  numbering->fields[numbering->count++] = field;
}

numbering number_fields(tw_context *context, span span, tw_field **room) {
  numbering result = {room};
  uint64_t stamp = ++context->stamp;
  for (const launch *launch = span.launches; launch < span.launches + span.count; launch++) {
    const launch_form *form = launch->form;
    for (int k = 0; k < form->field_count; k++)
      number(&result, field_in(span.words[form->field_words[k]])->whole, stamp);
    if (launch->future) number(&result, launch->future, stamp);
    span.words += form->word_count;
  }
  return result;
}

void span_release(span span) {
  for (const launch *launch = span.launches; launch < span.launches + span.count; launch++) {
    const launch_form form = *launch->form; /* which may go with its field */
    for (int k = 0; k < form.field_count; k++) field_release(field_in(span.words[form.field_words[k]]));
    if (launch->future) field_release(launch->future);
    span.words += form.word_count;
    if (launch->variant) module_release(launch->variant->kernel->module);
  }
}
