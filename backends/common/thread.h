/* Starting the library's own threads, and waiting with a deadline. */
#ifndef BACKENDS_COMMON_THREAD_H
#define BACKENDS_COMMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The thread takes none of the program's signals. `name` has 15 characters at most. Returns 0 or an errno value. */
int thread_start(pthread_t *thread, const char *name, void *(*work)(void *data), void *data);

/* Of the monotonic clock. */
int64_t clock_nanoseconds(void);

/* pthread_cond_wait, which returns false at `deadline`, unless that is 0. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

#endif
