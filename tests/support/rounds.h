/* A short program for drivers that fail. On a device it takes two streams, events, a graph, copies and a result. */
#ifndef TESTS_SUPPORT_ROUNDS_H
#define TESTS_SUPPORT_ROUNDS_H

#include <thalweg.h>

/* Stops at the first error, and returns it. Any wrong result ends the test. The caller destroys `*context`. */
tw_status run_rounds(const tw_options *options, tw_context **context);

#endif
