/* Watches the commands that the Vulkan back end really records, and holds them against the plan's edges. An edge that
 * no barrier of the right kind covers becomes a fault. */
#ifndef TESTS_SUPPORT_SPY_H
#define TESTS_SUPPORT_SPY_H

#include <thalweg.h>

typedef struct findings {
  int submits, recordings, dispatches, indirect_dispatches, copies;
  int barriers, memory_barriers; /* between steps */
  /* For a test to set: */
  int drops, weakens; /* the nth barrier between steps from now on is left out, or orders execution alone */
  bool only_counts;
} findings;

/* Does nothing to another back end's context, or a second time. The findings last as long as the context. */
findings *spy_on(tw_context *context);

#endif
