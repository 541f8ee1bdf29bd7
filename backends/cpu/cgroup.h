/* The limits that Linux control groups put on this process. */
#ifndef BACKENDS_CPU_CGROUP_H
#define BACKENDS_CPU_CGROUP_H

#include <stdint.h>

/* Each is 0 where there is no limit. */
typedef struct cgroup_limits {
  int cores; /* the CPU quota, rounded up */
  int64_t memory_bytes;
} cgroup_limits;

/* The tightest limits of the process's groups and their ancestors, in version 1 and version 2 hierarchies. `root` is
 * put before every path: "" for this system. What cannot be read sets no limit. */
cgroup_limits cgroup_read_limits(const char *root);

#endif
