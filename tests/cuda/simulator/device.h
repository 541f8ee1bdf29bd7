/* The simulated device: a thread that runs jobs in any order that their dependences allow.
 *
 * It takes a job as late as it can: only once something after it could tell the host. The caller has `driver_lock`. */
#ifndef TESTS_CUDA_SIMULATOR_DEVICE_H
#define TESTS_CUDA_SIMULATOR_DEVICE_H

#include "tests/cuda/simulator/ptx.h"

#include <pthread.h>

enum { MOST_PARAM_BYTES = 4096 };

typedef struct work {
  enum { WORK_NOTHING, WORK_KERNEL, WORK_COPY, WORK_FILL, WORK_SIGNAL, WORK_ALLOCATE, WORK_FREE } kind;
  const ptx_function *kernel;
  uint32_t blocks, threads, value;
  uint64_t target, source;
  size_t bytes;
  char *params; /* the kernel's `param_bytes`, which the owner of the work keeps */
} work;

typedef struct job job;

extern pthread_mutex_t driver_lock;

void device_start(uint64_t seed);
/* Runs all that is left, and forgets a sticky error. */
void device_stop(void);

/* Copies the work into a job that follows `count` others, which may be NULL. The caller holds it. */
job *job_add(const work *work, job *const *before, int count);
/* Makes `*holder` hold `next`, which may be NULL, in place of what it held. */
void job_keep(job **holder, job *next);
/* Both accept NULL. The second releases the lock meanwhile, and with NULL waits for all jobs. */
bool job_is_over(const job *job);
void job_await(job *job);
int64_t job_end(const job *job); /* of one that is over */
bool has_job_of(const ptx_module *module);

/* While it is held, the device runs only for `job_await`. */
void device_hold(bool holds);
void device_seed(uint64_t seed);
/* From then on, only allocations and frees are carried out. */
void device_break(CUresult error);
CUresult device_error(void);

#endif
