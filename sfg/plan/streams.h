/* A plan's order on several queues, each of which runs its tasks one after another, with events between them. */
#ifndef SFG_PLAN_STREAMS_H
#define SFG_PLAN_STREAMS_H

#include "sfg/plan/plan.h"

enum { MOST_STREAMS = 8 };

typedef struct stream_task {
  int stream;
  int event;        /* that is recorded after it, or -1 */
  int_vector waits; /* tasks on other streams, for whose events it waits */
} stream_task;

/* A stream has its tasks in the list's order. Streams are numbered by first use. */
typedef struct streams {
  int count, task_count, event_count, wait_count;
  stream_task *tasks;
} streams;

/* On `most` streams at most. The result lives in `arena`. */
streams plan_streams(arena *arena, struct arena *scratch, const schedule *schedule, int most);

/* Fails with TW_ERROR_INTERNAL unless every edge is ordered, and no wait or event could be dropped. */
void check_streams(arena *scratch, const streams *streams, const graph *edges);

#endif
