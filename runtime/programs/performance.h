/* One run of a program. To the rest of the graph it is a host task that claims all the fields that it may use. Its own
 * launches go through a window of its own, and straight to the queue. */
#ifndef RUNTIME_PROGRAMS_PERFORMANCE_H
#define RUNTIME_PROGRAMS_PERFORMANCE_H

#include "runtime/module.h"
#include "runtime/programs/binding.h"
#include "runtime/programs/turns.h"
#include "sfg/program/walk.h"

typedef struct performance {
  walker walker;
  tw_context *context;
  bound_program bound;
  runner runner;
  VECTOR(tw_field *) held;
  host_binding *hosts; /* the module's, as they were at the launch */
  uint8_t *in_flight;  /* by used field: whether it has been launched on, to read or to write, since a wait for that */
  bool has_launched;   /* since it last waited for all */
  uint64_t cancellations; /* the context's, at the launch */
  /* When it last looked at how long a window takes, and what it had flushed by then: */
  int64_t paced_at;
  uint64_t paced_ticket;
  bool is_quick;
  tw_status status;
  arena arena;
} performance;

/* start.c. The caller has the lock. `words` has the program's parameters. */
tw_status start_program(tw_kernel *program, const ir_word *words, tw_field *future, bool *prints);
void performance_free(performance *self);

/* perform.c: runs it, on a thread of the crew. */
void perform_program(performance *self);

#endif
