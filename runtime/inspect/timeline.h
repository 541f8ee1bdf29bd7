/* A file in the Chrome trace format, with a track for each thread and for each of a device's queues.
 *
 * It is whole JSON after every write, so it can be opened while the program runs, or after a crash. Any thread may add
 * to it. */
#ifndef RUNTIME_INSPECT_TIMELINE_H
#define RUNTIME_INSPECT_TIMELINE_H

#include "backends/backend.h"

#include <pthread.h>

typedef struct timeline {
  pthread_mutex_t lock;
  int file;
  int error;       /* an errno value, after which nothing more is written */
  bool has_told;   /* of that */
  int64_t written; /* bytes, but for the closing bracket */
  int64_t start;
  int process;
  int_vector tracks;
  text unwritten;
  failure failure;
  arena arena;
} timeline;

typedef struct slice {
  const char *kind, *name;
  const char *detail; /* may be NULL */
  stint when;
} slice;

/* A process's later timelines, and one whose file another process is writing, get a number before the path's suffix. */
tw_status timeline_open(const char *path, const char *backend, timeline **opened);
void timeline_add(timeline *timeline, slice slice);
/* Brings the file up to date. Returns 0, or once, the errno value with which it ended. */
int timeline_write(timeline *timeline);
void timeline_close(timeline *timeline);

#endif
