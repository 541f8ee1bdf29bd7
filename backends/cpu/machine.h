/* What the host offers this process: usable cores, caches, memory and vector width. */
#ifndef BACKENDS_CPU_MACHINE_H
#define BACKENDS_CPU_MACHINE_H

#include "sfg/base/text.h"

typedef struct machine {
  struct hwloc_topology *topology; /* restricted to the inherited affinity and the cgroup's CPUs */
  int cores, hardware_threads;
  int quota_cores;         /* the cgroup's CPU quota, rounded up; 0 for none */
  int default_threads;     /* one a core, inside the quota; at least 1 */
  int64_t cache_bytes[3];  /* L1 data, L2 and L3; 0 where unknown */
  int cores_on_last_cache; /* usable ones that share one L3; at least 1 */
  int64_t memory_bytes;    /* physical memory and swap, or the cgroup's limit if that is less */
  int vector_bytes;        /* 64 with AVX-512 (F, BW, DQ and VL), 32 with AVX2 and FMA, or else 16 */
} machine;

/* On failure, fills `message` and holds nothing. */
tw_status machine_open(machine *machine, char message[MESSAGE_SIZE]);
void machine_close(machine *machine);

/* Binds the calling thread to the place of thread `thread` of `threads`, spread over the usable cores. Where
 * `threads` leaves cores unused, a place is several cores, so that processes do not pile onto the same ones. Returns
 * whether it was bound; failing is no error. Threads may call this at the same time. */
bool machine_bind(const machine *machine, int thread, int threads);

/* A few "name: value" lines. */
void machine_describe(const machine *machine, text *out);

#endif
