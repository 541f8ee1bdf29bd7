/* What a context times, for its timeline and its profile. With neither, no clock is read. */
#ifndef RUNTIME_INSPECT_TIMING_H
#define RUNTIME_INSPECT_TIMING_H

#include "backends/common/thread.h"
#include "runtime/inspect/profile.h"
#include "runtime/inspect/timeline.h"
#include "runtime/listing.h"

typedef struct timing {
  timeline *timeline; /* or NULL */
  bool profiles;
  profile profile;
} timing;

/* Start from zeros. It comes before the back end opens, which asks the listener whether to time its steps. */
tw_status timing_open(tw_context *context, const tw_options *options, const char *backend);
void timing_close(tw_context *context);
/* Brings the timeline's file up to date. If that fails, it is a fault. */
void timing_write(tw_context *context);

/* These go around what the calling thread does. The second is called only if the first gave anything but 0. */
static inline int64_t trace_begin(const timing *timing) { return timing->timeline ? clock_nanoseconds() : 0; }
void trace_end(const timing *timing, int64_t begin, const char *kind, const char *format, ...) PRINTF_LIKE(4);

/* Names a step after the kernels of `count` tasks of the listing, with `suffix` at the end. */
void name_step(arena *arena, struct arena *scratch, const listing *listing, const task *tasks, int count,
               const char *suffix, step *step);

#endif
