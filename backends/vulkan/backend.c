/* The Vulkan back end's table. */
#include "backends/vulkan/vulkan.h"

#include "backends/common/pools.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void close_vulkan(backend *backend) {
  vulkan *self = vulkan_of(backend);
  const driver *driver = &self->driver;
  if (driver->device) {
    driver->vk.DeviceWaitIdle(driver->device);
    driver->vk.DestroyCommandPool(driver->device, self->pool, NULL);
    driver->vk.DestroySemaphore(driver->device, self->timeline, NULL);
    memory_close(&self->memory);
    pipelines_close(&self->pipelines);
  }
  driver_close(&self->driver);
  free(self);
}

static VkResult start(vulkan *self, const tw_options *options) {
  const driver *driver = &self->driver;
  memory_open(&self->memory, driver);
  VkSemaphoreTypeCreateInfo kind = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE};
  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                  VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, driver->adapter.queue_family};
  VkResult result = driver->vk.CreateSemaphore(
      driver->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind}, NULL, &self->timeline);
  if (result == VK_SUCCESS) result = driver->vk.CreateCommandPool(driver->device, &pool, NULL, &self->pool);
  return result == VK_SUCCESS ? pipelines_open(&self->pipelines, driver, options->cache) : result;
}

static tw_status open_vulkan(const tw_options *options, listener *listener, backend **opened,
                             char message[MESSAGE_SIZE]) {
  snprintf(message, MESSAGE_SIZE, "out of memory");
  vulkan *self = malloc(sizeof *self);
  if (!self) return TW_ERROR_MEMORY;
  *self = (vulkan){{&vulkan_backend, listener}, .driver.listener = listener, .lock = PTHREAD_MUTEX_INITIALIZER};
  tw_status status = driver_open(&self->driver, options, message);
  if (status == TW_OK && listener->time_step && !self->driver.adapter.timestamp_bits) {
    snprintf(message, MESSAGE_SIZE, "%s has no timestamps, so it gives no trace or profile",
             self->driver.adapter.properties.deviceName);
    status = TW_ERROR_BACKEND;
  }
  VkResult result = status == TW_OK ? start(self, options) : VK_SUCCESS;
  if (result != VK_SUCCESS) snprintf(message, MESSAGE_SIZE, "Vulkan cannot be started: %s", result_name(result));
  if (status != TW_OK || result != VK_SUCCESS) {
    close_vulkan(&self->backend);
    return TW_ERROR_BACKEND;
  }
  const adapter *adapter = &self->driver.adapter;
  self->backend.has_fma = !is_software(adapter);
  self->backend.limits_turns = !(adapter->features & FEATURE(ENDLESS_LOOPS));
  self->backend.pool_bytes = min64(memory_size(&self->memory) / POOLS_IN_MEMORY, adapter->largest_allocation / 4);
  *opened = &self->backend;
  return TW_OK;
}

static void describe(backend *backend, text *out) {
  const vulkan *self = vulkan_of(backend);
  const adapter *adapter = &self->driver.adapter;
  text_printf(out, "device: %s%s\ndriver: %s\nmemory: %.2f GiB\n", adapter->properties.deviceName,
              is_software(adapter) ? ", software" : "", adapter->driver,
              (double)memory_size(&self->memory) / (1 << 30));
  text_add(out, "lacks:");
  int missing = 0;
  for (feature each = 0; each < FEATURE_COUNT; each++)
    if (!(adapter->features >> each & 1)) text_printf(out, "%s %s", missing++ ? "," : "", feature_name(each));
  text_printf(out, "%s\nall devices: %s\n", missing ? "" : " nothing", self->driver.others);
  cache_describe(&self->pipelines.cache, out);
}

static backend_counts count(backend *backend) {
  vulkan *self = vulkan_of(backend);
  pthread_mutex_lock(&self->lock);
  backend_counts counts = {self->pipelines.table.compiles, self->pipelines.table.cache_loads,
                           .device_syncs = self->barriers};
  pthread_mutex_unlock(&self->lock);
  return counts;
}

/* ---- Memory. A base is a device address ---- */

static void *take(backend *backend, memory_use use, int64_t bytes, void **view, char message[MESSAGE_SIZE]) {
  vulkan *self = vulkan_of(backend);
  pthread_mutex_lock(&self->lock);
  uint64_t address = memory_take(&self->memory, use, bytes, message);
  if (address && view) *view = locate(&self->memory, address).view;
  pthread_mutex_unlock(&self->lock);
  return (void *)(uintptr_t)address;
}

static void *allocate(backend *backend, int64_t bytes, char message[MESSAGE_SIZE]) {
  return take(backend, MEMORY_FIELD, bytes, NULL, message);
}

static void *allocate_staging(backend *backend, int64_t bytes, void **view, char message[MESSAGE_SIZE]) {
  void *base = take(backend, MEMORY_SHARED, bytes, view, message);
  if (base) memset(*view, 0, (size_t)bytes);
  return base;
}

static void deallocate(backend *backend, void *base, int64_t bytes) {
  vulkan *self = vulkan_of(backend);
  pthread_mutex_lock(&self->lock);
  memory_give_back(&self->memory, (uintptr_t)base, bytes);
  pthread_mutex_unlock(&self->lock);
}

/* ---- Code ---- */

static backend_task *prepare(backend *backend, arena *scratch, const ir_function *task) {
  return &task_prepare(&vulkan_of(backend)->pipelines, scratch, task)->task;
}

static void compile(backend *backend, backend_task *const *tasks, int count) {
  for (int k = 0; k < count; k++) task_compile(&vulkan_of(backend)->pipelines, (vulkan_task *)tasks[k]);
}

static void release(backend *backend, backend_task *task) {
  task_release(&vulkan_of(backend)->pipelines, (vulkan_task *)task);
}

static size_t state_size(const itinerary *itinerary) {
  (void)itinerary;
  return sizeof(flight);
}

const backend_table vulkan_backend = {.name = "vulkan",
                                      .is_device = true,
                                      .open = open_vulkan,
                                      .close = close_vulkan,
                                      .describe = describe,
                                      .count = count,
                                      .allocate = allocate,
                                      .deallocate = deallocate,
                                      .allocate_tree = device_allocate_tree,
                                      .deallocate_tree = device_deallocate_tree,
                                      .allocate_staging = allocate_staging,
                                      .prepare = prepare,
                                      .compile = compile,
                                      .release = release,
                                      .state_size = state_size,
                                      .reserve = reserve_run,
                                      .retire = retire_run,
                                      .forget = forget_itinerary,
                                      .submit = submit_run,
                                      .is_reached = is_goal_reached,
                                      .wait = wait_for_device};
