/* A system that runs short on demand. The linker sends the library's calls here, and no other library's. */
#ifndef TESTS_SHORTAGE_SYSTEM_H
#define TESTS_SHORTAGE_SYSTEM_H

#include <stdbool.h>

typedef enum resource { MEMORY, THREADS, PROCESSES, RESOURCES } resource;

/* The nth request from now on is refused, counting from 1, and if the shortage `lasts`, all after it. */
void begin_shortage(resource resource, int nth, bool lasts);
/* Returns whether any was refused. */
bool end_shortage(void);

/* Allocations, mappings, threads, processes and open files that were taken since the first of those, and are still
 * held. */
int count_held(void);

#endif
