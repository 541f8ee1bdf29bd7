/* A run's life: taking what it needs, its submit, and giving that back. */
#include "backends/common/thread.h"
#include "backends/common/transfers.h"
#include "backends/cuda/commands.h"

#include <stdio.h>
#include <stdlib.h>

/* A graph takes an upload and a launch, so it gains nothing on fewer steps. */
enum { FEWEST_REPLAYED_STEPS = 4 };
/* After a graph has failed, a plan runs this often before it is tried again. */
enum { RUNS_BETWEEN_TRIES = 64 };
/* A signal costs about as much as a launch, so a row of single steps, as in sync mode, shares one. */
enum { MOST_UNSIGNALLED = 8 };

/* ---- Reserving ---- */

static bool have_events(cuda *self, int count, char message[MESSAGE_SIZE]) {
  if (count <= self->event_count) return true;
  CUevent *events = realloc(self->events, (size_t)count * sizeof *events);
  if (events) self->events = events;
  CUresult result = events ? enter_driver(&self->driver) : CUDA_ERROR_OUT_OF_MEMORY;
  if (result == CUDA_SUCCESS) {
    while (self->event_count < count &&
           (result = self->driver.cu.EventCreate(&events[self->event_count], CU_EVENT_DISABLE_TIMING)) == CUDA_SUCCESS)
      self->event_count++;
    leave_driver(&self->driver);
  }
  if (result == CUDA_SUCCESS) return true;
  snprintf(message, MESSAGE_SIZE, "the driver gave no event: %s", RESULT_TEXT(&self->driver, result));
  return false;
}

static bool take_needs(cuda *self, cuda_flight *own, char message[MESSAGE_SIZE]) {
  cuda_script *script = script_of(own->run);
  if (!have_events(self, events_for(script), message)) return false;
  if (!script->block && !(script->block = device_take(self, 8 * script->words, message))) return false;
  own->pinned_bytes = log_bytes(script->log_room) + 8 * (script->written + words_written(own->run));
  if (!create_marks(self, own, message)) return false;
  own->log = pinned_take(&self->pinned, own->pinned_bytes, message);
  if (own->log)
    own->staged = (ir_word *)(own->log + 1) + script->log_room;
  else
    destroy_marks(self, own);
  return own->log;
}

/* After a breakdown a run takes nothing, as it will not start. */
void cuda_reserve(backend *backend, arena *scratch, run *run) {
  cuda *self = cuda_of(backend);
  if (!script_of(run)) *run->itinerary->kept = write_script(scratch, run);
  cuda_flight *own = run->state;
  own->run = run;
  char message[MESSAGE_SIZE];
  pthread_mutex_lock(&self->lock);
  bool has_all = backend->breakdown || take_needs(self, own, message);
  if (!has_all) check_health(self);
  pthread_mutex_unlock(&self->lock);
  if (!has_all && !backend->breakdown)
    fail(scratch->failure, TW_ERROR_MEMORY, "the launches cannot start, as %s", message);
}

void cuda_retire(backend *backend, run *run) {
  cuda *self = cuda_of(backend);
  cuda_flight *own = run->state;
  if (!own->log) return;
  pthread_mutex_lock(&self->lock);
  destroy_marks(self, own);
  pinned_give_back(&self->pinned, own->log, own->pinned_bytes);
  pthread_mutex_unlock(&self->lock);
}

void cuda_forget(backend *backend, const itinerary *itinerary) {
  cuda *self = cuda_of(backend);
  cuda_script *script = *itinerary->kept;
  pthread_mutex_lock(&self->lock);
  if (script->replay && enter_driver(&self->driver) == CUDA_SUCCESS) {
    drop_replay(self, script);
    leave_driver(&self->driver);
  }
  device_give_back(self, script->block, 8 * script->words);
  pthread_mutex_unlock(&self->lock);
  free(script->replay);
  arena_free(&script->arena);
  free(script);
}

/* ---- Submitting ---- */

static bool will_be_replayed(const cuda *self, const cuda_flight *own) {
  cuda_script *script = script_of(own->run);
  if (own->marks || script->streams.task_count < FEWEST_REPLAYED_STEPS) return false;
  if (script->runs_to_wait) {
    script->runs_to_wait--;
    return false;
  }
  if (prepare_replay(self, own)) return true;
  script->runs_to_wait = RUNS_BETWEEN_TRIES;
  return false;
}

/* The host will wait for a run that has a future or a transfer, and must not have to wait for later ones too. */
static bool is_worth_a_signal(const cuda *self, const run *run) {
  bool is_seen = false;
  for (int k = 0; k < run->itinerary->buffer_count; k++) is_seen |= run->buffers[k]->view != NULL;
  return is_seen || run->itinerary->schedule.task_count > 1 || self->submitted - self->signalled >= MOST_UNSIGNALLED;
}

static CUresult send(cuda *self, const cuda_flight *own, bool then_waits) {
  CUresult result = enter_driver(&self->driver);
  if (result != CUDA_SUCCESS) return result;
  stage(own);
  result = will_be_replayed(self, own) ? launch_replay(self, own)
                                       : launch_on_streams(self, own, self->finished + 1 == own->number);
  if (result == CUDA_SUCCESS && (then_waits || is_worth_a_signal(self, own->run))) result = signal_progress(self);
  leave_driver(&self->driver);
  return result;
}

void cuda_submit(backend *backend, run *run, bool then_waits) {
  cuda *self = cuda_of(backend);
  cuda_flight *own = run->state;
  pthread_mutex_lock(&self->lock);
  self->event_waits += (uint64_t)script_of(run)->streams.wait_count;
  own->number = ++self->submitted;
  if (own->marks) own->sent_at = clock_nanoseconds();
  for (int k = 0; k < run->itinerary->buffer_count; k++)
    if (run->itinerary->touches[k].count) run->buffers[k]->last_use = (void *)(uintptr_t)own->number;
  if (!backend->breakdown) {
    *(self->oldest ? &self->newest->next : &self->oldest) = own;
    self->newest = own;
    break_down_on(self, send(self, own, then_waits));
  }
  pthread_mutex_unlock(&self->lock);
}

/* ---- The caller's streams ---- */

static CUresult join(cuda *self, CUstream first, CUstream second) {
  CUresult result = enter_driver(&self->driver);
  if (result != CUDA_SUCCESS) return result;
  result = self->driver.cu.EventRecord(self->events[0], first);
  if (result == CUDA_SUCCESS) result = self->driver.cu.StreamWaitEvent(second, self->events[0], 0);
  leave_driver(&self->driver);
  return result;
}

bool cuda_join_stream(backend *backend, void *stream, bool inwards, char message[MESSAGE_SIZE]) {
  cuda *self = cuda_of(backend);
  pthread_mutex_lock(&self->lock);
  bool is_joined = !backend->breakdown && have_events(self, 1, message);
  CUresult result = !is_joined ? CUDA_SUCCESS
                    : inwards  ? join(self, stream, self->streams[0])
                               : join(self, self->streams[0], stream);
  if (result != CUDA_SUCCESS) {
    snprintf(message, MESSAGE_SIZE, "the stream cannot be used: %s", RESULT_TEXT(&self->driver, result));
    check_health(self);
  }
  self->submitted += inwards;
  pthread_mutex_unlock(&self->lock);
  return is_joined && result == CUDA_SUCCESS;
}
