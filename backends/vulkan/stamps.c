/* Timing a run's steps with timestamps. Those of one level may overlap, so each gets the time from the end of the one
 * recorded before it to its own. A run counts as starting when it was sent, or when the one before it ended. */
#include "backends/vulkan/vulkan.h"

static uint32_t stamp_count(const run *run) { return 1 + (uint32_t)run->itinerary->schedule.task_count; }

VkResult create_stamps(const vulkan *self, const run *run, recording *own) {
  if (!self->backend.listener->time_step) return VK_SUCCESS;
  VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                .queryCount = stamp_count(run)};
  VkQueryPool stamps;
  VkResult result = self->driver.vk.CreateQueryPool(self->driver.device, &info, NULL, &stamps);
  if (result == VK_SUCCESS) own->stamps = stamps;
  return result;
}

void record_stamp(const vulkan *self, const flight *flight, int step) {
  const recording *own = flight->recording;
  if (own->stamps)
    self->driver.vk.CmdWriteTimestamp(own->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, own->stamps,
                                      (uint32_t)(1 + step));
}

void record_first_stamp(const vulkan *self, const flight *flight) {
  const recording *own = flight->recording;
  if (own->stamps) self->driver.vk.CmdResetQueryPool(own->commands, own->stamps, 0, stamp_count(flight->run));
  record_stamp(self, flight, -1);
}

static bool read_stamp(const vulkan *self, const flight *flight, int step, uint64_t *ticks) {
  return self->driver.vk.GetQueryPoolResults(self->driver.device, flight->recording->stamps, (uint32_t)(1 + step), 1,
                                             sizeof *ticks, ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

void tell_stamps(vulkan *self, const flight *flight) {
  uint64_t first, ticks;
  if (!flight->recording->stamps || !read_stamp(self, flight, -1, &first)) return;
  listener *listener = self->backend.listener;
  const adapter *adapter = &self->driver.adapter;
  int64_t start = self->busy_until = max64(flight->sent_at, self->busy_until);
  EACH (command, script_of(flight->run)->commands) {
    if (*command % 2 == 0 || !read_stamp(self, flight, *command / 2, &ticks)) continue;
    uint64_t passed = (ticks - first) & UINT64_MAX >> (64 - adapter->timestamp_bits);
    int64_t end = start + (int64_t)((double)passed * adapter->properties.limits.timestampPeriod);
    stint when = {self->busy_until, max64(end, self->busy_until)};
    listener->time_step(listener, &flight->run->itinerary->steps[*command / 2], when);
    self->busy_until = when.end;
  }
}
