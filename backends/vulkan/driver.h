/* The Vulkan loader, one device of it, and that device's one queue. */
#ifndef BACKENDS_VULKAN_DRIVER_H
#define BACKENDS_VULKAN_DRIVER_H

#include "backends/backend.h"
#include "backends/vulkan/features.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
  X(DestroyInstance) X(EnumeratePhysicalDevices) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
  X(EnumerateDeviceExtensionProperties) X(CreateDevice) X(GetDeviceProcAddr) X(CreateDebugUtilsMessengerEXT) \
  X(DestroyDebugUtilsMessengerEXT)
#define DEVICE_FUNCTIONS(X) \
  X(DestroyDevice) X(GetDeviceQueue) X(DeviceWaitIdle) X(QueueSubmit) X(CreateSemaphore) X(DestroySemaphore) \
  X(WaitSemaphores) X(GetSemaphoreCounterValue) X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) \
  X(AllocateMemory) X(FreeMemory) X(BindBufferMemory) X(MapMemory) X(GetBufferDeviceAddress) X(CreateShaderModule) \
  X(DestroyShaderModule) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreatePipelineCache) \
  X(DestroyPipelineCache) X(GetPipelineCacheData) X(CreateComputePipelines) X(DestroyPipeline) X(CreateCommandPool) \
  X(DestroyCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) \
  X(CmdPipelineBarrier) X(CmdBindPipeline) X(CmdPushConstants) X(CmdDispatch) X(CmdDispatchIndirect) \
  X(CmdCopyBuffer) X(CmdFillBuffer) X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) \
  X(CmdResetQueryPool) X(CmdWriteTimestamp)
/* clang-format on */

typedef struct vulkan_functions {
#define DECLARE(name) PFN_vk##name name;
  INSTANCE_FUNCTIONS(DECLARE) DEVICE_FUNCTIONS(DECLARE)
#undef DECLARE
} vulkan_functions;

/* A device, as it describes itself. */
typedef struct adapter {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  char driver[VK_MAX_DRIVER_NAME_SIZE + VK_MAX_DRIVER_INFO_SIZE];
  const char *lacks; /* something without which it cannot be used at all, or NULL */
  feature_set features;
  uint32_t queue_family, timestamp_bits;
  int64_t largest_allocation;
} adapter;

typedef struct driver {
  vulkan_functions vk;
  listener *listener;
  VkInstance instance;
  VkDebugUtilsMessengerEXT messenger;
  adapter adapter;
  VkDevice device;
  VkQueue queue;
  char others[MESSAGE_SIZE / 2]; /* the names of all the devices */
} driver;

/* Start from zeros, with the listener. It must be closed even if this fails. */
tw_status driver_open(driver *driver, const tw_options *options, char message[MESSAGE_SIZE]);
void driver_close(driver *driver);

/* adapters.c: chooses one as `wanted` says, which may be NULL, and creates its device. */
tw_status open_adapter(driver *driver, const char *wanted, char message[MESSAGE_SIZE]);

static inline bool is_software(const adapter *adapter) {
  return adapter->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

const char *result_name(VkResult result);

#endif
