/* A run as launches and copies on streams, with events between them. */
#include "backends/cuda/commands.h"

static CUresult launch_step(const cuda *self, const cuda_flight *flight, int step, CUstream stream) {
  const driver_functions *cu = &self->driver.cu;
  CUresult result = record_mark(self, flight, mark_of(step, false), stream);
  for (int k = 0; k < count_commands(flight->run, step) && result == CUDA_SUCCESS; k++) {
    command own = command_of(flight, step, k, false);
    void *params[] = {flight->staged + script_of(flight->run)->frames[step], &own.frame};
    if (!own.kernel)
      result = cu->MemcpyAsync(own.target, own.source, own.bytes, stream);
    else if (own.blocks)
      result = cu->LaunchKernel(own.kernel, own.blocks, 1, 1, own.threads, 1, 1, 0, stream, params, NULL);
  }
  return result == CUDA_SUCCESS ? record_mark(self, flight, mark_of(step, true), stream) : result;
}

/* A stream whose first step waits for another stream is behind the run's start already. */
static unsigned find_roots(const streams *plan) {
  unsigned roots = 0;
  for (int step = 0, seen = 1; seen < plan->count; step++)
    if (plan->tasks[step].stream == seen) roots |= (unsigned)!plan->tasks[step].waits.count << seen++;
  return roots;
}

/* A wait takes an event's record as it is then, so one event serves the run's start and all its ends. */
static CUresult order_streams(const cuda *self, CUevent event, int first, unsigned later) {
  CUresult result = later ? self->driver.cu.EventRecord(event, self->streams[first]) : CUDA_SUCCESS;
  for (int k = 0; k < MOST_STREAMS && result == CUDA_SUCCESS; k++)
    if (later >> k & 1) result = self->driver.cu.StreamWaitEvent(self->streams[k], event, 0);
  return result;
}

CUresult launch_on_streams(const cuda *self, const cuda_flight *flight, bool is_idle) {
  const driver_functions *cu = &self->driver.cu;
  const cuda_script *script = script_of(flight->run);
  const streams *plan = &script->streams;
  CUevent spare = plan->count > 1 ? self->events[plan->event_count] : NULL;
  CUresult result = record_mark(self, flight, MARK_OF_START, self->streams[0]);
  if (result == CUDA_SUCCESS && script->must_upload) result = upload(self, flight);
  unsigned roots = find_roots(plan);
  /* A signal orders nothing in the driver's eyes, so only its own word that the stream is idle saves the event. */
  if (result == CUDA_SUCCESS && roots &&
      (script->must_upload || flight->marks || !is_idle || cu->StreamQuery(self->streams[0]) != CUDA_SUCCESS))
    result = order_streams(self, spare, 0, roots);
  bool is_loose[MOST_STREAMS] = {0}; /* no step waits for its last */
  for (int step = 0; step < plan->task_count && result == CUDA_SUCCESS; step++) {
    const stream_task *own = &plan->tasks[step];
    CUstream stream = self->streams[own->stream];
    EACH (before, own->waits)
      if (result == CUDA_SUCCESS) result = cu->StreamWaitEvent(stream, self->events[plan->tasks[*before].event], 0);
    if (result == CUDA_SUCCESS) result = launch_step(self, flight, step, stream);
    if (result == CUDA_SUCCESS && own->event >= 0) result = cu->EventRecord(self->events[own->event], stream);
    is_loose[own->stream] = own->event < 0;
  }
  for (int k = 1; k < plan->count && result == CUDA_SUCCESS; k++) result = order_streams(self, spare, k, is_loose[k]);
  return result;
}
