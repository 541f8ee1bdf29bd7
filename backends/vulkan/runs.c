/* A run's life: taking what it needs, its submit, and its end on the timeline. */
#include "backends/common/thread.h"
#include "backends/vulkan/vulkan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IDLE = 4 };

static void lock(vulkan *self) { pthread_mutex_lock(&self->lock); }
static void unlock(vulkan *self) { pthread_mutex_unlock(&self->lock); }

/* ---- Recordings ---- */

static void free_recording(vulkan *self, const script *script, recording *old) {
  self->driver.vk.FreeCommandBuffers(self->driver.device, self->pool, 2,
                                     (VkCommandBuffer[]){old->commands, old->fills});
  self->driver.vk.DestroyQueryPool(self->driver.device, old->stamps, NULL);
  memory_give_back(&self->memory, old->staged, old->staged_bytes);
  memory_give_back(&self->memory, old->block, 8 * script->words);
  free(old);
}

/* A plain plan serves writes to fields with any number of components, so a recording may be too small. */
static recording *take_recording(vulkan *self, const run *run, char message[MESSAGE_SIZE]) {
  script *script = script_of(run);
  recording *taken = script->idle;
  int64_t staged_bytes = staged_bytes_of(run);
  if (taken) script->idle = taken->next;
  if (taken && taken->staged_bytes == staged_bytes) return taken;
  if (taken) free_recording(self, script, taken);
  VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, self->pool,
                                      VK_COMMAND_BUFFER_LEVEL_PRIMARY, 2};
  VkCommandBuffer buffers[2];
  taken = malloc(sizeof *taken);
  VkResult result =
      taken ? self->driver.vk.AllocateCommandBuffers(self->driver.device, &info, buffers) : VK_ERROR_OUT_OF_HOST_MEMORY;
  if (result != VK_SUCCESS) {
    snprintf(message, MESSAGE_SIZE, "%s", result_name(result));
    free(taken);
    return NULL;
  }
  *taken = (recording){buffers[0], buffers[1], memory_take(&self->memory, MEMORY_SHARED, staged_bytes, message),
                       .staged_bytes = staged_bytes};
  if (taken->staged) taken->block = memory_take(&self->memory, MEMORY_SCRATCH, 8 * script->words, message);
  if (taken->block && (result = create_stamps(self, run, taken)) != VK_SUCCESS)
    snprintf(message, MESSAGE_SIZE, "%s", result_name(result));
  if (!taken->block || result != VK_SUCCESS) {
    free_recording(self, script, taken);
    return NULL;
  }
  memset(locate(&self->memory, taken->staged).view, 0, (size_t)staged_bytes);
  return taken;
}

void reserve_run(backend *backend, arena *scratch, run *run) {
  vulkan *self = vulkan_of(backend);
  if (!script_of(run)) *run->itinerary->kept = script_create(scratch, run->itinerary);
  char message[MESSAGE_SIZE];
  flight *own = run->state;
  lock(self);
  *own = (flight){run, take_recording(self, run, message)};
  if (own->recording)
    own->log = memory_take(&self->memory, MEMORY_SHARED, log_bytes(script_of(run)->log_room), message);
  unlock(self);
  if (own->log) return;
  retire_run(backend, run);
  fail(scratch->failure, TW_ERROR_MEMORY, "the launches cannot start, as %s", message);
}

void retire_run(backend *backend, run *run) {
  vulkan *self = vulkan_of(backend);
  flight *own = run->state;
  script *script = script_of(run);
  if (!own->recording) return;
  lock(self);
  memory_give_back(&self->memory, own->log, log_bytes(script->log_room));
  int idle = 0;
  for (const recording *each = script->idle; each; each = each->next) idle++;
  own->recording->next = script->idle;
  if (idle < MOST_IDLE)
    script->idle = own->recording;
  else
    free_recording(self, script, own->recording);
  unlock(self);
}

void forget_itinerary(backend *backend, const itinerary *itinerary) {
  vulkan *self = vulkan_of(backend);
  script *script = *itinerary->kept;
  lock(self);
  for (recording *next; script->idle; script->idle = next) {
    next = script->idle->next;
    free_recording(self, script, script->idle);
  }
  unlock(self);
  script_free(script);
}

/* ---- The queue ---- */

/* What was submitted must be over before the runtime frees it. On a lost device, the wait returns at once. */
static void break_down(vulkan *self, VkResult result) {
  if (self->backend.breakdown) return;
  self->driver.vk.DeviceWaitIdle(self->driver.device);
  self->oldest = NULL;
  self->memory.finished = UINT64_MAX;
  snprintf(self->breakdown, sizeof self->breakdown,
           "%s on %s, so this context can run nothing more, and its fields are gone", result_name(result),
           self->driver.adapter.properties.deviceName);
  self->backend.breakdown = self->breakdown;
}

static VkResult send(vulkan *self, flight *own) {
  bool has_fills = self->memory.unfilled;
  VkResult result = has_fills ? record_zeroing(self, own) : VK_SUCCESS;
  if (result == VK_SUCCESS) result = stage_run(self, own);
  if (result != VK_SUCCESS) return result;
  VkCommandBuffer buffers[] = {own->recording->fills, own->recording->commands};
  VkTimelineSemaphoreSubmitInfo number = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                          .signalSemaphoreValueCount = 1, .pSignalSemaphoreValues = &own->number};
  VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,       &number,
                       .commandBufferCount = 1 + has_fills, .pCommandBuffers = buffers + !has_fills,
                       .signalSemaphoreCount = 1,           .pSignalSemaphores = &self->timeline};
  return self->driver.vk.QueueSubmit(self->driver.queue, 1, &info, NULL);
}

void submit_run(backend *backend, run *run, bool then_waits) {
  (void)then_waits;
  vulkan *self = vulkan_of(backend);
  flight *own = run->state;
  lock(self);
  self->barriers += (uint64_t)script_of(run)->levels.count - 1;
  own->number = ++self->submits;
  if (own->recording->stamps) own->sent_at = clock_nanoseconds();
  for (int k = 0; k < run->itinerary->buffer_count; k++)
    if (run->itinerary->touches[k].count) run->buffers[k]->last_use = (void *)(uintptr_t)own->number;
  VkResult result = backend->breakdown ? VK_ERROR_DEVICE_LOST : send(self, own);
  if (result == VK_SUCCESS) {
    *(self->oldest ? &self->newest->next : &self->oldest) = own;
    self->newest = own;
  } else {
    break_down(self, result);
  }
  unlock(self);
}

/* ---- Waiting ---- */

static uint64_t number_of(goal goal) {
  return goal.run ? ((const flight *)goal.run->state)->number : (uintptr_t)goal.buffer->last_use;
}

static void report_end(vulkan *self, const flight *flight) {
  static const char cut_short[] = "its results are wrong: this version of lavapipe ends a thread's loops after 65,535 "
                                  "turns in all. Use a later Mesa, a GPU or the CPU back end";
  const run *run = flight->run;
  const log_header *log = locate(&self->memory, flight->log).view;
  listener *listener = self->backend.listener;
  if (log->cut_short) {
    ir_position position = task_of(&run->itinerary->steps[log->cut_short - 1])->position;
    listener->report(listener, &(site){TW_ERROR_BACKEND, position, cut_short, .param = -1}, NULL, NULL);
  }
  read_log(listener, run, interface_of, log);
  tell_stamps(self, flight);
}

/* Reads the logs of what has finished. */
static void catch_up(vulkan *self) {
  uint64_t reached;
  VkResult result = self->driver.vk.GetSemaphoreCounterValue(self->driver.device, self->timeline, &reached);
  if (result != VK_SUCCESS || reached > self->submits) {
    break_down(self, result != VK_SUCCESS ? result : VK_ERROR_DEVICE_LOST);
    return;
  }
  self->memory.finished = reached;
  for (; self->oldest && self->oldest->number <= reached; self->oldest = self->oldest->next)
    report_end(self, self->oldest);
}

bool is_goal_reached(backend *backend, goal goal) {
  vulkan *self = vulkan_of(backend);
  lock(self);
  if (number_of(goal) > self->memory.finished) catch_up(self);
  bool is_reached = number_of(goal) <= self->memory.finished;
  unlock(self);
  return is_reached;
}

bool wait_for_device(backend *backend, goal goal) {
  vulkan *self = vulkan_of(backend);
  lock(self);
  uint64_t number = number_of(goal);
  unlock(self);
  VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, &self->timeline, &number};
  uint64_t timeout = goal.deadline ? (uint64_t)max64(goal.deadline - clock_nanoseconds(), 0) : UINT64_MAX;
  VkResult result =
      backend->breakdown ? VK_SUCCESS : self->driver.vk.WaitSemaphores(self->driver.device, &info, timeout);
  lock(self);
  if (result < 0) break_down(self, result);
  unlock(self);
  return is_goal_reached(backend, goal);
}
