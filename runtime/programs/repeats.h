/* A program keeps the batches of its short stretches. While its launches are those of one of them, their scalars go
 * straight into that batch, which then runs again. That is just what the window and the plan cache would have come to,
 * so it does not matter to any result whether a batch was back in time. */
#ifndef RUNTIME_PROGRAMS_REPEATS_H
#define RUNTIME_PROGRAMS_REPEATS_H

#include "runtime/batch.h"

enum { BATCHES_KEPT = 32 };

typedef struct repeats {
  batch *kept[BATCHES_KEPT]; /* finished, by their first steps */
  batch *followed;           /* stands for the window, which is empty; or NULL */
  int count, word_count;     /* of its launches that have been made again */
} repeats;

struct bound_program;

/* All of these need the program's turn, but the last. */

/* Takes over a batch that has finished, or discards it. */
void repeats_keep(repeats *self, tw_context *context, batch *finished);

/* Makes a step's launch, if it is the next of a kept batch. `values` are a walker's. */
bool repeats_follow(repeats *self, tw_context *context, const struct bound_program *bound, int step,
                    const ir_word *values);

/* One of these comes before any use of the window. The first leaves the launches in it. The second, for a flush, may
 * queue them instead. */
tw_status repeats_give_up(repeats *self, tw_context *context);
tw_status repeats_flush(repeats *self, tw_context *context, bool then_waits);

void repeats_free(repeats *self, tw_context *context);

#endif
