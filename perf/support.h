/* Small things that every benchmark needs. The harness is a program, so trouble ends it. */
#ifndef PERF_SUPPORT_H
#define PERF_SUPPORT_H

#include <stddef.h>
#include <stdint.h>
#include <thalweg.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Prints a message and exits with status 1. */
__attribute__((format(printf, 1, 2))) _Noreturn void stop(const char *format, ...);

/* Stops the harness unless the call succeeded. */
void check(tw_status status);

/* Says which case is running, from 1. On a terminal, the line gives way to the case's row. */
void show_progress(int number, int count, const char *name);
void end_progress(void);

/* As tw_context_describe gives it. */
char *describe_machine(void);
/* The threads that a context would choose by itself there. Every side is then given this number. */
int choose_threads(const char *machine);

/* Zeroed memory, which the caller frees. */
void *allocate(int64_t count, size_t size);

/* The next number in [0, 1) of a sequence that `state` seeds. */
float next_random(uint64_t *state);

/* The 2-norm of the difference, over that of `expected`; NaN if either holds one. */
double relative_error(const float *values, const float *expected, int64_t count);

#endif
