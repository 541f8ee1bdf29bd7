/* The simulated device's thread, and its jobs. */
#include "tests/cuda/simulator/device.h"

#include "tests/cuda/simulator/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct follower {
  job *job;
  struct follower *next;
} follower;

struct job {
  work work;
  uint64_t number;
  int holders, waits;
  bool is_over;
  int64_t end; /* in nanoseconds */
  follower *followers;
  job *next_ready, *older, *newer;
  char params[];
};

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
  pthread_cond_t has_work, has_run;
  pthread_t thread;
  dice dice;
  job *ready, *newest;
  uint64_t added, horizon; /* no job after the horizon may run yet */
  int waiters;
  bool is_held, is_stopping;
  CUresult error;
} device = {PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void *allocate(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) abort();
  return memory;
}

void job_keep(job **holder, job *next) {
  if (next) next->holders++;
  if (*holder && !--(*holder)->holders) free(*holder);
  *holder = next;
}

static void make_ready(job *own) {
  own->next_ready = device.ready;
  device.ready = own;
}

static void open_horizon(void) {
  device.horizon = device.added;
  pthread_cond_signal(&device.has_work);
}

job *job_add(const work *work, job *const *before, int count) {
  size_t param_bytes = work->kernel ? work->kernel->param_bytes : 0;
  job *own = allocate(sizeof *own + param_bytes);
  *own = (job){*work, ++device.added, 2, .older = device.newest};
  if (param_bytes) own->work.params = memcpy(own->params, work->params, param_bytes);
  if (device.newest) device.newest->newer = own;
  device.newest = own;
  for (int k = 0; k < count; k++) {
    if (!before[k] || before[k]->is_over) continue;
    follower *added = allocate(sizeof *added);
    *added = (follower){own, before[k]->followers};
    before[k]->followers = added;
    own->waits++;
  }
  if (!own->waits) make_ready(own);
  if (work->kind == WORK_SIGNAL) open_horizon();
  return own;
}

/* ---- The thread ---- */

static CUresult carry_out(const work *work, bool is_broken, dice *dice) {
  if (work->kind == WORK_ALLOCATE) memory_begin(work->target);
  if (work->kind == WORK_FREE) memory_end(work->target);
  if (is_broken || work->kind == WORK_NOTHING || work->kind >= WORK_ALLOCATE) return CUDA_SUCCESS;
  if (work->kind == WORK_KERNEL) return ptx_run(work->kernel, work->blocks, work->threads, work->params, dice);
  char *target = memory_at(work->target, work->bytes);
  const char *source = work->kind == WORK_COPY ? memory_at(work->source, work->bytes) : target;
  if (!target || !source) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (work->kind == WORK_COPY) memcpy(target, source, work->bytes);
  if (work->kind == WORK_FILL) memory_fill(target, (int)work->value, work->bytes);
  if (work->kind == WORK_SIGNAL)
    atomic_store_explicit((_Atomic uint32_t *)(void *)target, work->value, memory_order_release);
  return CUDA_SUCCESS;
}

/* Any, or else the newest, which is the furthest from the order that the host gave. */
static job *take_ready(void) {
  job **chosen = NULL;
  bool is_random = false;
  int seen = 0;
  for (job **link = &device.ready; *link && (!device.is_held || device.waiters); link = &(*link)->next_ready) {
    if ((*link)->number > device.horizon) continue;
    if (++seen == 2) is_random = chance(&device.dice, 50);
    if (!chosen || (is_random ? !roll(&device.dice, seen) : (*link)->number > (*chosen)->number)) chosen = link;
  }
  job *own = chosen ? *chosen : NULL;
  if (own) *chosen = own->next_ready;
  return own;
}

static void end_job(job *own) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  own->end = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
  own->is_over = true;
  *(own->newer ? &own->newer->older : &device.newest) = own->older;
  if (own->older) own->older->newer = own->newer;
  for (follower *each = own->followers, *next; each; each = next) {
    next = each->next;
    if (!--each->job->waits) make_ready(each->job);
    free(each);
  }
  job_keep(&own, NULL);
  pthread_cond_broadcast(&device.has_run);
}

/* It is often slow to wake, so that the host gets several runs ahead. */
static void *run_device(void *unused) {
  pthread_mutex_lock(&driver_lock);
  while (!device.is_stopping) {
    job *own = take_ready();
    if (!own) pthread_cond_wait(&device.has_work, &driver_lock);
    dice dice = {own ? roll_bits(&device.dice) : device.dice.state + device.added};
    bool is_broken = device.error, dawdles = !own && !device.waiters && chance(&dice, 25);
    pthread_mutex_unlock(&driver_lock);
    if (dawdles) usleep(100);
    CUresult result = own ? carry_out(&own->work, is_broken, &dice) : CUDA_SUCCESS;
    pthread_mutex_lock(&driver_lock);
    device_break(result);
    if (own) end_job(own);
  }
  pthread_mutex_unlock(&driver_lock);
  return unused;
}

void device_start(uint64_t seed) {
  device_seed(seed);
  if (pthread_create(&device.thread, NULL, run_device, NULL)) abort();
}

void device_stop(void) {
  job_await(NULL);
  device.is_stopping = true;
  pthread_cond_signal(&device.has_work);
  pthread_mutex_unlock(&driver_lock);
  pthread_join(device.thread, NULL);
  pthread_mutex_lock(&driver_lock);
  device.is_stopping = device.is_held = false;
  device.error = CUDA_SUCCESS;
}

/* ---- The host's side ---- */

bool job_is_over(const job *own) {
  open_horizon();
  return !own || own->is_over;
}

int64_t job_end(const job *own) { return own->end; }

void job_await(job *own) {
  job *held = NULL;
  job_keep(&held, own);
  device.waiters++;
  while (own ? !own->is_over : device.newest != NULL) {
    open_horizon();
    pthread_cond_wait(&device.has_run, &driver_lock);
  }
  device.waiters--;
  job_keep(&held, NULL);
}

bool has_job_of(const ptx_module *module) {
  for (const job *each = device.newest; each; each = each->older)
    if (each->work.kernel && each->work.kernel->module == module) return true;
  return false;
}

void device_hold(bool holds) {
  device.is_held = holds;
  pthread_cond_signal(&device.has_work);
}

void device_seed(uint64_t seed) { device.dice = (dice){seed}; }

void device_break(CUresult error) {
  if (!device.error) device.error = error;
}

CUresult device_error(void) { return device.error; }
