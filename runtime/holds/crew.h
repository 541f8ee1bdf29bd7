/* The threads that run host tasks and programs. There is one for each task that is ready, so one that blocks holds up
 * no other. All of this is under the queue's lock. */
#ifndef RUNTIME_HOLDS_CREW_H
#define RUNTIME_HOLDS_CREW_H

#include "runtime/holds/holds.h"

#include <pthread.h>
#include <signal.h>

/* What a host task calls, or else a program's run. */
typedef struct errand {
  struct performance *program;
  tw_host_function *function;
  void *user;
  const char *name;
  tw_view views[];
} errand;

/* One of: a field or a module to destroy, or a field to unshare. */
typedef struct farewell {
  tw_field *field;
  tw_module *module;
  tw_field *shared;
  struct farewell *next;
} farewell;

typedef struct crew {
  hold *first_ready, *last_ready;
  atomic_int ready_count; /* may be read without the lock */
  int busy, asleep, wakes;
  bool has_spinner;
  sigset_t signals; /* that the user's thread blocks; a process that a task starts would inherit any others */
  pthread_cond_t bell;
  VECTOR(pthread_t) threads;
  _Alignas(64) atomic_bool has_started; /* likewise */
  _Atomic(struct farewell *) farewells;
} crew;

void crew_offer(tw_context *context, hold *ready);

/* ---- These do not have the lock ---- */

/* Makes sure of one thread, and of the queue's, so that no task's thread ever compiles. */
tw_status crew_start(tw_context *context);
/* Once the queue is closing. */
void crew_close(tw_context *context);

/* Calls a host task's function, and returns false if it has reported a failure. */
bool call_host(tw_context *context, const char *name, tw_host_function *function, void *user, const tw_view *views);

/* Whether the calling thread runs one of the context's host tasks. */
bool is_in_crew(const tw_context *context);

/* A host task cannot take the context's lock, whose holder may be waiting for it. So what it destroys, as a garbage
 * collector may at any time, is destroyed after a later wait. */
void crew_defer(tw_context *context, farewell what);
void crew_destroy_deferred(tw_context *context);

#endif
