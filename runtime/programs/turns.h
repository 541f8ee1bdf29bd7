/* While a program is under way, its thread and the host take turns with the context. Each gives up its turn when it
 * blocks, and a program also when it goes round a loop. The context's lock only keeps the user's threads apart then. */
#ifndef RUNTIME_PROGRAMS_TURNS_H
#define RUNTIME_PROGRAMS_TURNS_H

#include "runtime/programs/repeats.h"
#include "runtime/window.h"

#include <pthread.h>
#include <stdatomic.h>

/* What a program's thread has in place of the host's. The two are exchanged for its turn. */
typedef struct runner {
  window window;
  repeats repeats;
  VECTOR(struct tree_lists {
    tw_field *tree;
    uint64_t valid_lists;
  }) trees;
  uint64_t losses;      /* the queue's, at the last exchange */
  bool has_lost_launch; /* one of its own could not be compiled */
} runner;

typedef struct turns {
  bool are_taken; /* changes only with the context's lock, and with no program under way */
  /* These belong to whoever has the turn: */
  runner *runner;  /* NULL for the host */
  int programs;    /* that have not been freed */
  bool has_helper; /* a thread is in a wait of the back end's, and does work there */
  pthread_mutex_t lock;
  pthread_cond_t passed;
  atomic_uint next, serving;
} turns;

/* `runner` is NULL for the host. */
void turn_take(tw_context *context, runner *runner);
/* Returns whose it was. */
runner *turn_give(tw_context *context);

static inline bool turn_is_wanted(const turns *self) {
  return atomic_load_explicit(&self->next, memory_order_relaxed) -
             atomic_load_explicit(&self->serving, memory_order_relaxed) >
         1;
}

/* The host's: before it adds a program, and at the end of a call. */
void turns_begin(tw_context *context);
void turns_leave(tw_context *context);

#endif
