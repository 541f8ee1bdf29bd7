/* The threads that run jobs. A function that takes the pool holds its lock, unless it is public or says otherwise. */
#include "backends/cpu/pool.h"

#include "backends/common/thread.h"
#include "backends/cpu/share.h"

#include <errno.h>
#include <stdlib.h>

/* Waking a sleeping thread takes tens of microseconds, so an idle one spins for about as long first. */
enum { SPIN_NANOSECONDS = 100000, SPINS_BETWEEN_CLOCKS = 64, LOCK_SPINS = 256 };

typedef enum role { WORKER, HOST, DEPUTY } role;

typedef struct worker {
  pool *pool;
  role role;
  int number; /* of its part of each wide job; the host and its deputy have 0 */
  pthread_t thread;
} worker;

/* ---- Locking, idling and waking ---- */

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static void lock(pool *pool) {
  for (int spin = 0; spin < LOCK_SPINS && pool->spins; spin++) {
    if (pthread_mutex_trylock(&pool->lock) == 0) return;
    relax();
  }
  pthread_mutex_lock(&pool->lock);
}

static void unlock(pool *pool) { pthread_mutex_unlock(&pool->lock); }

static bool has_rung(const bell *bell, unsigned heard) {
  return atomic_load_explicit(&bell->rings, memory_order_relaxed) != heard;
}

static void spin(const bell *bell, unsigned heard) {
  for (int64_t start = clock_nanoseconds(); clock_nanoseconds() - start < SPIN_NANOSECONDS;) {
    for (int turn = 0; turn < SPINS_BETWEEN_CLOCKS; turn++) {
      if (has_rung(bell, heard)) return;
      relax();
    }
  }
}

static void idle(pool *pool, bell *bell, bool spins, int64_t deadline) {
  unsigned heard = atomic_load_explicit(&bell->rings, memory_order_relaxed);
  if (spins) {
    unlock(pool);
    spin(bell, heard);
    lock(pool);
  }
  bell->sleepers++;
  while (!has_rung(bell, heard) && wait_until(&bell->wake, &pool->lock, deadline)) continue;
  bell->sleepers--;
}

static void ring(bell *bell) {
  atomic_fetch_add_explicit(&bell->rings, 1, memory_order_relaxed);
  if (bell->sleepers) pthread_cond_broadcast(&bell->wake);
}

/* ---- Working ---- */

static bool has_reached(goal goal) {
  return goal.run ? atomic_load_explicit(&progress_of(goal.run)->has_finished, memory_order_acquire)
                  : is_free(goal.buffer, goal.writes);
}

static void finish(pool *pool, job *job, const worker *thread) {
  bool wakes_watchers = pool->watch_bell.sleepers && (job->progress->jobs_left == 1 || pool->buffers_watched);
  board_finish(&pool->board, job);
  if (wakes_watchers) ring(&pool->watch_bell);
  if (thread->role != HOST && pool->goal && has_reached(*pool->goal)) ring(&pool->host_bell);
}

/* Tells the others of what a thread leaves behind as it gets busy. Tiny jobs wait for whoever comes by. */
static void offer_rest(pool *pool, const worker *thread) {
  if (pool->board.heavy_ready) ring(&pool->workers_bell);
  if (thread->role != HOST && pool->goal && pool->board.first_ready) ring(&pool->host_bell);
}

static void post(pool *pool, share *share, const worker *thread) {
  share->next = pool->shares;
  pool->shares = share;
  ring(&pool->workers_bell);
  if (thread->role != HOST && pool->goal) ring(&pool->host_bell);
}

static void join(pool *pool, share *share, const worker *thread) {
  for (;; post(pool, share, thread)) {
    share->visitors++;
    unlock(pool);
    share_work(share, thread->number);
    lock(pool);
    struct share **link = &pool->shares;
    while (*link && *link != share) link = &(*link)->next;
    if (*link) *link = share->next;
    if (--share->visitors) return;
    if (!share_goes_on(share)) break;
  }
  job *job = share->job;
  share_finish(share);
  finish(pool, job, thread);
}

static void start(pool *pool, job *job, const worker *thread) {
  board_take(&pool->board, job);
  offer_rest(pool, thread);
  const run *run = job->progress->run;
  ir_word args[argument_words(&run->itinerary->steps[job->step])];
  execution execution;
  execution_start(&execution, pool->board.listener, run, job->step, args);
  /* With no memory for sharing, one thread gets the same result. */
  share *share = execution.weight == WEIGHT_WIDE && pool->threads > 1
                     ? share_create(&execution, job, pool->threads, &pool->spare)
                     : NULL;
  if (share) {
    post(pool, share, thread);
    join(pool, share, thread);
    return;
  }
  unlock(pool);
  execution_run(&execution);
  lock(pool);
  finish(pool, job, thread);
}

/* The host takes only what its wait needs. */
static bool suits(const job *job, role role) {
  return role == WORKER || (job->is_wanted && job->is_long == (role == DEPUTY));
}

static job *ready_job(const pool *pool, role role) {
  job *job = pool->board.first_ready;
  while (job && !suits(job, role)) job = job->next;
  return job;
}

static share *open_share(const pool *pool, role role) {
  share *share = pool->shares;
  while (share && !suits(share->job, role)) share = share->next;
  return share;
}

/* Does one job, or a part of one. A wide job is joined before another is begun, so that each thread keeps to its own
 * part of the data. */
static bool work(pool *pool, const worker *thread) {
  job *job = ready_job(pool, thread->role);
  share *share = open_share(pool, thread->role);
  if (share && (!job || job->weight == WEIGHT_WIDE)) {
    if (thread->role != HOST && pool->goal && job) ring(&pool->host_bell);
    join(pool, share, thread);
  } else if (job) {
    start(pool, job, thread);
  }
  return job || share;
}

/* Lets the others have what a thread that is not a worker leaves behind. */
static void hand_over(pool *pool) {
  if (pool->board.first_ready) ring(&pool->workers_bell);
}

static void *run_worker(void *data) {
  const worker *self = data;
  pool *pool = self->pool;
  if (pool->binds && self->number) machine_bind(pool->machine, self->number, pool->threads);
  lock(pool);
  while (!pool->is_closing) {
    if (work(pool, self)) continue;
    if (self->role == DEPUTY) hand_over(pool);
    if (self->role == DEPUTY && pool->goal && pool->board.first_ready) ring(&pool->host_bell);
    idle(pool, self->role == DEPUTY ? &pool->deputy_bell : &pool->workers_bell, pool->spins && self->number, 0);
  }
  unlock(pool);
  return NULL;
}

/* ---- The host's side ---- */

int pool_open(pool *pool, const machine *machine, int threads, const tw_options *options, listener *listener) {
  pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  pool->workers_bell.wake = pool->host_bell.wake = pool->deputy_bell.wake = pool->watch_bell.wake =
      (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  pool->board.listener = listener;
  pool->board.host_is_impatient = options->patience_ms;
  pool->machine = machine;
  pool->threads = threads;
  pool->binds = !options->unbound && threads <= machine->hardware_threads;
  pool->spins = threads <= (machine->quota_cores ? min64(machine->quota_cores, machine->hardware_threads)
                                                 : machine->hardware_threads);
  pool->workers = calloc((size_t)threads, sizeof *pool->workers);
  if (!pool->workers) return ENOMEM;
  for (; pool->started < threads - !options->patience_ms; pool->started++) {
    worker *added = &pool->workers[pool->started];
    int number = (pool->started + 1) % threads;
    *added = (worker){pool, number || threads == 1 ? WORKER : DEPUTY, number};
    int error = thread_start(&added->thread, number ? "thalweg worker" : "thalweg deputy", run_worker, added);
    if (error) return error;
  }
  return 0;
}

void pool_close(pool *pool) {
  if (!pool->workers) return;
  lock(pool);
  pool->is_closing = true;
  ring(&pool->workers_bell);
  ring(&pool->deputy_bell);
  unlock(pool);
  for (int k = 0; k < pool->started; k++) pthread_join(pool->workers[k].thread, NULL);
  free(pool->workers);
  spare_memory_free(&pool->spare);
}

/* Runs the leading steps that are not worth a worker, with no lock, and returns how many they were. */
static int run_tiny_steps(const pool *pool, const run *run) {
  int step = 0;
  for (; step < run->itinerary->schedule.task_count; step++) {
    ir_word args[argument_words(&run->itinerary->steps[step])];
    execution execution;
    execution_start(&execution, pool->board.listener, run, step, args);
    if (execution.weight != WEIGHT_TINY && pool->started) break;
    execution_run(&execution);
  }
  return step;
}

void pool_submit(pool *pool, run *run, bool then_waits) {
  bool may_start = !atomic_load_explicit(&pool->board.run_count, memory_order_acquire);
  if (!may_start) {
    lock(pool);
    may_start = is_clear(run);
    unlock(pool);
  }
  int first = may_start ? run_tiny_steps(pool, run) : 0;
  if (first == run->itinerary->schedule.task_count) {
    atomic_store_explicit(&progress_of(run)->has_finished, true, memory_order_release);
    return;
  }
  lock(pool);
  board_add(&pool->board, run, first);
  if (!then_waits) hand_over(pool);
  unlock(pool);
}

bool pool_is_reached(pool *pool, goal goal) {
  if (goal.run) return has_reached(goal);
  if (!atomic_load_explicit(&pool->board.run_count, memory_order_acquire)) return true;
  lock(pool);
  bool reached = has_reached(goal);
  unlock(pool);
  return reached;
}

static bool is_in_time(goal goal) { return !goal.deadline || clock_nanoseconds() < goal.deadline; }

static bool watch(pool *pool, goal goal) {
  lock(pool);
  hand_over(pool);
  bool reached;
  pool->buffers_watched += !goal.run;
  while (!(reached = has_reached(goal)) && is_in_time(goal)) idle(pool, &pool->watch_bell, false, goal.deadline);
  pool->buffers_watched -= !goal.run;
  unlock(pool);
  return reached;
}

bool pool_wait(pool *pool, goal goal) {
  if (goal.is_watched) return watch(pool, goal);
  const worker host = {pool, HOST};
  bool has_deputy = pool->threads > 1 && pool->board.host_is_impatient, reached;
  bool only_watches = pool->threads == 1 && pool->started;
  lock(pool);
  board_want(&pool->board, goal);
  pool->goal = &goal;
  while (!(reached = has_reached(goal)) && is_in_time(goal)) {
    if (!only_watches && work(pool, &host)) continue;
    hand_over(pool);
    bool delegates = has_deputy && (ready_job(pool, DEPUTY) || open_share(pool, DEPUTY));
    if (delegates) ring(&pool->deputy_bell);
    /* The deputy needs the host's core. */
    idle(pool, &pool->host_bell, pool->spins && !delegates && !only_watches, goal.deadline);
  }
  pool->goal = NULL;
  hand_over(pool);
  unlock(pool);
  return reached;
}

uint64_t pool_tasks_shared(pool *pool) {
  lock(pool);
  uint64_t count = pool->board.heavy_total;
  unlock(pool);
  return count;
}
