/* Starting the library's own threads. */
#ifndef BACKENDS_COMMON_THREAD_H
#define BACKENDS_COMMON_THREAD_H

#include <pthread.h>

/* The thread takes none of the program's signals. `name` has 15 characters at most. Returns 0 or an errno value. */
int thread_start(pthread_t *thread, const char *name, void *(*work)(void *data), void *data);

#endif
