/* How far the device has come. The host learns that from memory, with no call of the driver, and so can wait with a
 * deadline. Nothing is signalled after a sticky error, so a device that stays silent is asked whether it is well. */
#include "backends/common/thread.h"
#include "backends/cuda/state.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

/* In nanoseconds. A wait sleeps for a fixed share of the time that it has taken, once that is worth a sleep. */
enum { LONGEST_SILENCE = 100000000, SHARE_ASLEEP = 64, SHORTEST_SLEEP = 20000, LONGEST_SLEEP = 1000000 };

CUresult signal_progress(cuda *self) {
  if (self->finished == self->signalled) self->last_news = clock_nanoseconds();
  self->signalled = self->submitted;
  return self->driver.cu.StreamWriteValue32(self->streams[0], (uintptr_t)self->progress, (cuuint32_t)self->signalled,
                                            CU_STREAM_WRITE_VALUE_DEFAULT);
}

CUresult finish_streams(cuda *self) {
  CUresult first = CUDA_SUCCESS;
  for (int k = 0; k < MOST_STREAMS && self->streams[k]; k++) {
    CUresult result = self->driver.cu.StreamSynchronize(self->streams[k]);
    if (first == CUDA_SUCCESS) first = result;
  }
  return first;
}

/* A run that was launched in part may have lost a store that a pass removed, so an error ends all even if it is not
 * sticky. What was launched must be over before the runtime frees it. */
void break_down_on(cuda *self, CUresult result) {
  if (result == CUDA_SUCCESS || self->backend.breakdown) return;
  in_driver(self, finish_streams);
  self->oldest = NULL;
  self->finished = UINT64_MAX;
  snprintf(self->breakdown, sizeof self->breakdown,
           "%s on %s, so this context can run nothing more, and its fields are gone",
           RESULT_TEXT(&self->driver, result), self->driver.name);
  self->backend.breakdown = self->breakdown;
}

/* Reads the logs of what has finished. */
static void note_finished(cuda *self, uint64_t number) {
  if (number <= self->finished) return;
  self->finished = number;
  self->last_news = clock_nanoseconds();
  for (const cuda_flight *own; (own = self->oldest) && own->number <= self->finished; self->oldest = own->next) {
    read_log(self->backend.listener, own->run, interface_of, own->log);
    tell_times(self, own);
  }
  release_spare_memory(self);
}

static void catch_up(cuda *self) {
  if (self->finished >= self->signalled) return;
  uint32_t behind = (uint32_t)self->signalled - atomic_load_explicit(self->progress, memory_order_acquire);
  note_finished(self, self->signalled - behind);
}

static CUresult query(cuda *self) { return self->driver.cu.StreamQuery(self->streams[0]); }

/* A stream that is idle has passed all its signals, whether they were seen or not. */
void check_health(cuda *self) {
  self->last_news = clock_nanoseconds();
  CUresult result = in_driver(self, query);
  if (result == CUDA_SUCCESS)
    note_finished(self, self->signalled);
  else if (result != CUDA_ERROR_NOT_READY)
    break_down_on(self, result);
}

/* The runtime keeps asking about its oldest run, which is no reason to signal. */
static bool has_reached(cuda *self, goal goal, bool is_awaited) {
  pthread_mutex_lock(&self->lock);
  uint64_t number = goal.run ? ((const cuda_flight *)goal.run->state)->number : (uintptr_t)goal.buffer->last_use;
  if (number > self->finished) catch_up(self);
  if (number > self->finished && is_awaited) {
    if (number > self->signalled)
      break_down_on(self, in_driver(self, signal_progress));
    else if (clock_nanoseconds() - self->last_news > LONGEST_SILENCE)
      check_health(self);
  }
  bool is_reached = number <= self->finished;
  pthread_mutex_unlock(&self->lock);
  return is_reached;
}

bool cuda_is_reached(backend *backend, goal goal) { return has_reached(cuda_of(backend), goal, !goal.run); }

bool cuda_wait(backend *backend, goal goal) {
  for (int64_t start = clock_nanoseconds(); !has_reached(cuda_of(backend), goal, true);) {
    int64_t now = clock_nanoseconds(), sleep = min64((now - start) / SHARE_ASLEEP, LONGEST_SLEEP);
    if (goal.deadline && now >= goal.deadline) return false;
    if (sleep < SHORTEST_SLEEP)
      sched_yield();
    else
      nanosleep(&(struct timespec){0, sleep}, NULL);
  }
  return true;
}
