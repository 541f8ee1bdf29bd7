/* The memory that the process takes. */
#ifndef TESTS_SUPPORT_MEMORY_H
#define TESTS_SUPPORT_MEMORY_H

#include "tests/support/check.h"

#include <unistd.h>

/* A sanitizer's own memory would count. */
#define SKIP_IF_SHADOWED()                                                                                             \
  if (SANITIZED) skip()

static inline int64_t resident_bytes(void) {
  char line[128];
  FILE *file = fopen("/proc/self/statm", "r");
  if (!file || !fgets(line, sizeof line, file)) FAIL("the process's memory cannot be read");
  fclose(file);
  return strtoll(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

#endif
