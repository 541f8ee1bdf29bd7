/* The threads that run jobs: the workers, and the host while it waits.
 *
 * A host whose waits have deadlines takes no job that may be long. A deputy thread takes its place in those, and with
 * one thread, in all but tiny ones. */
#ifndef BACKENDS_CPU_POOL_H
#define BACKENDS_CPU_POOL_H

#include "backends/cpu/copies.h"
#include "backends/cpu/jobs.h"
#include "backends/cpu/machine.h"

/* What idle threads watch. Each has a cache line to itself, since they spin on it. */
typedef struct bell {
  _Alignas(64) atomic_uint rings;
  _Alignas(64) int sleepers;
  pthread_cond_t wake;
} bell;

typedef struct pool {
  bell workers_bell, host_bell, deputy_bell, watch_bell;
  _Alignas(64) pthread_mutex_t lock;
  board board;
  struct share *shares; /* wide jobs with chunks left */
  spare_memory spare;
  const goal *goal; /* while the host waits */
  int buffers_watched;
  bool is_closing;
  /* Fixed: */
  const machine *machine;
  int threads, started;
  bool binds, spins;
  struct worker *workers;
} pool;

/* Start from zeros. `threads` counts the host. Returns 0 or an errno value, and must be closed either way. */
int pool_open(pool *pool, const machine *machine, int threads, const tw_options *options, listener *listener);
void pool_close(pool *pool);

/* As the back end's functions of these names. */
void pool_submit(pool *pool, run *run, bool then_waits);
bool pool_is_reached(pool *pool, goal goal);
bool pool_wait(pool *pool, goal goal);

uint64_t pool_tasks_shared(pool *pool);

#endif
