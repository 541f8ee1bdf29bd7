/* Timing a run's steps with events. The device's clock is not the host's, so a run counts as starting when it was sent,
 * or when the one before it ended. */
#include "backends/cuda/state.h"

#include <stdio.h>
#include <stdlib.h>

bool create_marks(cuda *self, cuda_flight *flight, char message[MESSAGE_SIZE]) {
  if (!self->backend.listener->time_step) return true;
  int count = mark_of(flight->run->itinerary->schedule.task_count, false);
  flight->marks = calloc((size_t)count, sizeof *flight->marks);
  CUresult result = flight->marks ? enter_driver(&self->driver) : CUDA_ERROR_OUT_OF_MEMORY;
  if (result == CUDA_SUCCESS) {
    while (flight->mark_count < count &&
           (result = self->driver.cu.EventCreate(&flight->marks[flight->mark_count], CU_EVENT_DEFAULT)) == CUDA_SUCCESS)
      flight->mark_count++;
    leave_driver(&self->driver);
  }
  if (result == CUDA_SUCCESS) return true;
  destroy_marks(self, flight);
  snprintf(message, MESSAGE_SIZE, "the driver gave no event to time them with: %s", RESULT_TEXT(&self->driver, result));
  return false;
}

void destroy_marks(cuda *self, cuda_flight *flight) {
  if (flight->mark_count && enter_driver(&self->driver) == CUDA_SUCCESS) {
    while (flight->mark_count) self->driver.cu.EventDestroy(flight->marks[--flight->mark_count]);
    leave_driver(&self->driver);
  }
  free(flight->marks);
  flight->marks = NULL;
}

CUresult record_mark(const cuda *self, const cuda_flight *flight, int mark, CUstream stream) {
  return flight->marks ? self->driver.cu.EventRecord(flight->marks[mark], stream) : CUDA_SUCCESS;
}

static bool read_mark(const cuda *self, const cuda_flight *flight, int mark, int64_t start, int64_t *time) {
  float milliseconds = 0;
  CUresult result = self->driver.cu.EventElapsedTime(&milliseconds, flight->marks[MARK_OF_START], flight->marks[mark]);
  *time = start + max64((int64_t)(1e6 * milliseconds), 0);
  return result == CUDA_SUCCESS;
}

void tell_times(cuda *self, const cuda_flight *flight) {
  if (!flight->marks || enter_driver(&self->driver) != CUDA_SUCCESS) return;
  listener *listener = self->backend.listener;
  const streams *plan = &script_of(flight->run)->streams;
  int64_t start = max64(flight->sent_at, self->busy_until);
  for (int step = 0; step < plan->task_count; step++) {
    stint when = {.queue = plan->tasks[step].stream};
    if (!read_mark(self, flight, mark_of(step, false), start, &when.begin) ||
        !read_mark(self, flight, mark_of(step, true), start, &when.end))
      continue;
    listener->time_step(listener, &flight->run->itinerary->steps[step], when);
    self->busy_until = max64(self->busy_until, when.end);
  }
  leave_driver(&self->driver);
}
