/* The spy stands between the back end and its driver. */
#include "tests/support/spy.h"

#include "tests/support/inside.h"

#ifdef TW_WITH_VULKAN
#include "backends/vulkan/vulkan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COMMANDS = 1 << 14 };

/* A barrier has a step of -1. */
typedef struct command {
  int step;
  bool is_prologue;
  VkPipelineStageFlags stages, next_stages;
  VkAccessFlags writes, next_accesses;
} command;

typedef struct spy {
  backend_table table;
  vulkan_functions real;
  findings findings;
  backend *backend;
  const run *run;
  push_constants pushed;
  int count, steps_seen;
  command commands[MOST_COMMANDS];
} spy;

/* Of the submit that this thread is in. */
static _Thread_local spy *current;

static void note(command added) {
  if (current->count == MOST_COMMANDS) abort();
  current->commands[current->count++] = added;
}

static void note_work(VkPipelineStageFlags stages, VkAccessFlags writes, VkAccessFlags reads) {
  if (current->steps_seen)
    note((command){(int)current->pushed.step, current->pushed.is_prologue, stages, 0, writes, reads | writes});
}

/* ---- Checking ---- */

static bool has_all(VkFlags flags, VkFlags wanted) { return (flags & wanted) == wanted; }

static void require_barrier(const command *from, const command *to, edge_kind kind) {
  for (const command *each = from; each < to; each++) {
    bool orders = each->step < 0 && has_all(each->stages, from->stages) && has_all(each->next_stages, to->stages);
    if (orders &&
        (kind == EDGE_WAR || (has_all(each->writes, from->writes) && has_all(each->next_accesses, to->next_accesses))))
      return;
  }
  char message[100];
  snprintf(message, sizeof message, "no recorded barrier covers the %s edge %d -> %d", edge_kind_name(kind), from->step,
           to->step);
  listener *listener = current->backend->listener;
  listener->report(listener, &(site){TW_ERROR_INTERNAL, .format = message, .param = -1}, NULL, NULL);
}

/* The prologue of a loop over a sparse field reads only what a list task writes. */
static void check_commands(void) {
  const itinerary *itinerary = current->run->itinerary;
  int steps = itinerary->schedule.task_count;
  const command *first[steps + 1], *last[steps + 1];
  memset(first, 0, sizeof first);
  memset(last, 0, sizeof last);
  for (const command *each = current->commands; each < current->commands + current->count; each++) {
    if (each->step >= 0 && !first[each->step]) first[each->step] = each;
    if (each->step >= 0) last[each->step] = each;
  }
  for (int k = 0; k < steps; k++) {
    if (!first[k] || !last[k]) abort();
    if (first[k]->is_prologue) require_barrier(first[k], last[k], EDGE_RAW);
  }
  EACH (edge, itinerary->edges) {
    const vulkan_task *from = task_of(&itinerary->steps[edge->from]), *to = task_of(&itinerary->steps[edge->to]);
    bool only_counts = to && to->range == RANGE_FROM_LIST;
    bool lists_for_it =
        only_counts && from && from->builds_list &&
        itinerary->steps[edge->from].bindings[from->listed].at == itinerary->steps[edge->to].bindings[to->listed].at;
    require_barrier(last[edge->from], (only_counts && !lists_for_it ? last : first)[edge->to], edge->kind);
  }
}

/* ---- In the driver's place ---- */

static VKAPI_ATTR VkResult VKAPI_CALL begin(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
  current->count = current->steps_seen = 0;
  return current->real.BeginCommandBuffer(buffer, info);
}

static VKAPI_ATTR VkResult VKAPI_CALL end(VkCommandBuffer buffer) {
  current->findings.recordings += current->steps_seen > 0;
  if (current->steps_seen && !current->findings.only_counts) check_commands();
  return current->real.EndCommandBuffer(buffer);
}

static VKAPI_ATTR void VKAPI_CALL push(VkCommandBuffer buffer, VkPipelineLayout layout, VkShaderStageFlags stages,
                                       uint32_t offset, uint32_t size, const void *values) {
  memcpy(&current->pushed, values, sizeof current->pushed);
  current->steps_seen++;
  current->real.CmdPushConstants(buffer, layout, stages, offset, size, values);
}

static VKAPI_ATTR void VKAPI_CALL dispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z) {
  current->findings.dispatches++;
  note_work(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT);
  current->real.CmdDispatch(buffer, x, y, z);
}

static VKAPI_ATTR void VKAPI_CALL dispatch_indirect(VkCommandBuffer buffer, VkBuffer counts, VkDeviceSize offset) {
  current->findings.dispatches++;
  current->findings.indirect_dispatches++;
  note_work(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, VK_ACCESS_SHADER_WRITE_BIT,
            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_INDIRECT_COMMAND_READ_BIT);
  current->real.CmdDispatchIndirect(buffer, counts, offset);
}

static VKAPI_ATTR void VKAPI_CALL copy(VkCommandBuffer buffer, VkBuffer source, VkBuffer target, uint32_t count,
                                       const VkBufferCopy *regions) {
  current->findings.copies += current->steps_seen > 0;
  note_work(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT);
  current->real.CmdCopyBuffer(buffer, source, target, count, regions);
}

static VKAPI_ATTR void VKAPI_CALL barrier(VkCommandBuffer buffer, VkPipelineStageFlags stages,
                                          VkPipelineStageFlags next_stages, VkDependencyFlags flags, uint32_t count,
                                          const VkMemoryBarrier *memory, uint32_t buffer_count,
                                          const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                          const VkImageMemoryBarrier *images) {
  findings *findings = &current->findings;
  if (current->steps_seen && next_stages != VK_PIPELINE_STAGE_HOST_BIT) {
    if (findings->drops && !--findings->drops) return;
    if (findings->weakens && !--findings->weakens) count = 0;
    findings->barriers++;
    findings->memory_barriers += count > 0;
  }
  note((command){-1, false, stages, next_stages, count ? memory->srcAccessMask : 0, count ? memory->dstAccessMask : 0});
  current->real.CmdPipelineBarrier(buffer, stages, next_stages, flags, count, memory, buffer_count, buffers,
                                   image_count, images);
}

/* ---- In the back end's ---- */

static void submit(backend *backend, run *run, bool then_waits) {
  current = (spy *)backend->table;
  current->run = run;
  current->findings.submits++;
  vulkan_backend.submit(backend, run, then_waits);
}

static void close_both(backend *backend) {
  spy *self = (spy *)backend->table;
  vulkan_backend.close(backend);
  free(self);
}

findings *spy_on(tw_context *context) {
  backend *backend = backend_of(context);
  if (backend->table->submit == submit) return &((spy *)backend->table)->findings;
  spy *self = backend->table == &vulkan_backend ? calloc(1, sizeof *self) : NULL;
  if (!self) return NULL;
  vulkan_functions *vk = &vulkan_of(backend)->driver.vk;
  self->table = vulkan_backend;
  self->table.submit = submit;
  self->table.close = close_both;
  self->real = *vk;
  self->backend = backend;
  backend->table = &self->table;
  vk->BeginCommandBuffer = begin;
  vk->EndCommandBuffer = end;
  vk->CmdPushConstants = push;
  vk->CmdDispatch = dispatch;
  vk->CmdDispatchIndirect = dispatch_indirect;
  vk->CmdCopyBuffer = copy;
  vk->CmdPipelineBarrier = barrier;
  return &self->findings;
}

#else

findings *spy_on(tw_context *context) {
  (void)context;
  return NULL;
}

#endif
