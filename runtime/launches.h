/* Launches as the window and the queue hold them. */
#ifndef RUNTIME_LAUNCHES_H
#define RUNTIME_LAUNCHES_H

#include "runtime/field.h"

/* Every task of a launch counts as writing its future's cell. */
typedef enum future_use { FUTURE_NONE, FUTURE_OF_END, FUTURE_OF_RESULT, FUTURE_USES } future_use;

typedef struct launch {
  const launch_form *form;
  struct variant *variant; /* NULL for a write from the host, or a copy */
  tw_field *future;
  future_use future_use;
  int step;           /* 1 + the number of the program's step that made it, or 0 */
  uint64_t signature; /* launches that differ only in their scalars have the same one */
} launch;

/* Its words are the target, the source, and a copy step's three. */
extern const launch_form copy_form;
static inline bool is_copy(const launch *launch) { return launch->form == &copy_form; }

/* Some launches in order, with their words end to end. */
typedef struct span {
  const launch *launches;
  int count;
  const ir_word *words;
} span;

int span_word_count(span span);
static inline span span_after(span all, int count) {
  return (span){all.launches + count, all.count - count, all.words + span_word_count((span){all.launches, count})};
}

/* The wholes of a span's fields, futures' cells included, in the order of first use. */
typedef struct numbering {
  tw_field **fields;
  int count;
} numbering;

/* Sets each one's `number`. `room` must have space for a field from each word and each launch. */
numbering number_fields(tw_context *context, span span, tw_field **room);

/* Lets go of the fields and the modules that queued launches hold. */
void span_release(span span);

#endif
