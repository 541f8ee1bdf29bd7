/* A run's words, and its commands. */
#include "backends/vulkan/vulkan.h"

#include "backends/common/transfers.h"

#include <string.h>

static const VkPipelineStageFlags ALL_STAGES =
    VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
static const VkAccessFlags WRITES = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_SHADER_WRITE_BIT;
static const VkAccessFlags READS =
    VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_SHADER_READ_BIT;

/* ---- Transfers ---- */

static transfer staged_transfer(const flight *flight, const step *step) {
  return transfer_of(flight->run, step,
                     flight->recording->staged + 8 * (uint64_t)script_of(flight->run)->uploaded_words);
}

int64_t staged_bytes_of(const run *run) { return 8 * (script_of(run)->uploaded_words + words_written(run)); }

static void record_copy(const vulkan *self, VkCommandBuffer commands, transfer copy) {
  location target = locate(&self->memory, copy.target), source = locate(&self->memory, copy.source);
  for (uint64_t k = 0; k < copy.count; k++)
    self->driver.vk.CmdCopyBuffer(commands, source.buffer, target.buffer, 1,
                                  &(VkBufferCopy){source.offset + 8 * k, target.offset + k * copy.stride, copy.bytes});
}

/* ---- Commands ---- */

static void record_barrier(const vulkan *self, VkCommandBuffer commands, barrier_kind kind) {
  VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES, READS | WRITES};
  self->driver.vk.CmdPipelineBarrier(commands, ALL_STAGES, ALL_STAGES, 0, kind == BARRIER_MEMORY, &memory, 0, NULL, 0,
                                     NULL);
}

static void record_dispatch(const vulkan *self, const recording *own, const vulkan_task *task,
                            push_constants constants) {
  const vulkan_functions *vk = &self->driver.vk;
  vk->CmdBindPipeline(own->commands, VK_PIPELINE_BIND_POINT_COMPUTE, task->pipeline);
  if (constants.is_prologue || task->range == RANGE_NONE) {
    vk->CmdDispatch(own->commands, 1, 1, 1);
  } else if (task->iterations.is_constant) {
    vk->CmdDispatch(own->commands,
                    groups_for(&task->interface, formula_value(&task->iterations, NULL), task->shader.most_groups), 1,
                    1);
  } else {
    location groups =
        locate(&self->memory, own->block + 8 * ((uint64_t)constants.frame + (uint64_t)task->shader.frame.groups));
    vk->CmdDispatchIndirect(own->commands, groups.buffer, groups.offset);
  }
}

/* A copy has push constants too, so that a capture of the commands shows its step. */
static void record_command(const vulkan *self, const flight *flight, int command) {
  const recording *own = flight->recording;
  const step *step = &flight->run->itinerary->steps[command / 2];
  push_constants constants = {own->block, (uint32_t)script_of(flight->run)->frames[command / 2], (uint32_t)command / 2,
                              command % 2 == 0};
  self->driver.vk.CmdPushConstants(own->commands, self->pipelines.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                   sizeof constants, &constants);
  if (step->task)
    record_dispatch(self, own, task_of(step), constants);
  else
    record_copy(self, own->commands, staged_transfer(flight, step));
  if (!constants.is_prologue) record_stamp(self, flight, command / 2);
}

/* The first barrier follows the block's upload and every earlier submit. The last lets the host read. */
static VkResult record(vulkan *self, const flight *flight) {
  const vulkan_functions *vk = &self->driver.vk;
  const script *script = script_of(flight->run);
  const recording *own = flight->recording;
  self->recordings_made++;
  VkResult result =
      vk->BeginCommandBuffer(own->commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
  if (result != VK_SUCCESS) return result;
  record_copy(self, own->commands, (transfer){own->block, own->staged, 8 * (uint64_t)script->uploaded_words, 1});
  record_barrier(self, own->commands, BARRIER_MEMORY);
  record_first_stamp(self, flight);
  int level = 0;
  EACH (command, script->commands) {
    while (level < script->levels.level_of[*command])
      record_barrier(self, own->commands, script->levels.barriers[++level]);
    record_command(self, flight, *command);
  }
  VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES, VK_ACCESS_HOST_READ_BIT};
  vk->CmdPipelineBarrier(own->commands, ALL_STAGES, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
  return vk->EndCommandBuffer(own->commands);
}

/* Memory that is zeroed now may have been zeroed for another field in a submit that is not over. */
VkResult record_zeroing(vulkan *self, const flight *flight) {
  VkCommandBuffer commands = flight->recording->fills;
  VkResult result = self->driver.vk.BeginCommandBuffer(
      commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
  if (result != VK_SUCCESS) return result;
  record_barrier(self, commands, BARRIER_MEMORY);
  record_fills(&self->memory, commands, flight->number);
  return self->driver.vk.EndCommandBuffer(commands);
}

/* ---- Words ---- */

static void write_frame(const flight *flight, int number, ir_word *frame) {
  const script *script = script_of(flight->run);
  const step *step = &flight->run->itinerary->steps[number];
  const vulkan_task *task = task_of(step);
  uint64_t block = flight->recording->block;
  bind_arguments(&task->interface, flight->run, step, block + 8 * (uint64_t)script->temporaries, frame);
  if (task->interface.reductions.count)
    frame[task->shader.frame.partials] = block + 8 * (uint64_t)script->partials[number];
  if (task->range != RANGE_ON_HOST || task->iterations.is_constant) return;
  VkDispatchIndirectCommand groups = {
      groups_for(&task->interface, formula_value(&task->iterations, frame), task->shader.most_groups), 1, 1};
  memcpy(frame + task->shader.frame.groups, &groups, sizeof groups);
}

/* An address may come again in another buffer, so the digest counts the slabs that have gone. */
static digest with_transfer(const vulkan *self, digest so_far, transfer copy) {
  digest parts[] = {so_far, digest_of(&copy, sizeof copy), {self->memory.slabs_freed}};
  return digest_of(parts, sizeof parts);
}

VkResult stage_run(vulkan *self, const flight *flight) {
  const run *run = flight->run;
  const script *script = script_of(run);
  recording *own = flight->recording;
  ir_word *block = locate(&self->memory, own->staged).view;
  *(log_header *)locate(&self->memory, flight->log).view = (log_header){.room = script->log_room};
  block[BLOCK_LOG] = flight->log;
  digest transfers = {0};
  for (int k = 0; k < run->itinerary->schedule.task_count; k++) {
    if (run->itinerary->steps[k].task)
      write_frame(flight, k, block + script->frames[k]);
    else
      transfers = with_transfer(self, transfers, staged_transfer(flight, &run->itinerary->steps[k]));
  }
  memcpy(block + script->uploaded_words, run->words, (size_t)(own->staged_bytes - 8 * script->uploaded_words));
  if (own->is_recorded && digest_equal(own->transfers, transfers)) return VK_SUCCESS;
  own->is_recorded = true;
  own->transfers = transfers;
  return record(self, flight);
}
