/* What each device offers, choosing one, and starting it. */
#include "backends/vulkan/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ADAPTERS = 32, MOST_FAMILIES = 16, MOST_EXTENSIONS = 1024 };

/* For asking what there is, and for saying what is wanted. */
typedef struct feature_chain {
  VkPhysicalDeviceFeatures2 first;
  VkPhysicalDeviceVulkan11Features second;
  VkPhysicalDeviceVulkan12Features third;
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floats;
} feature_chain;

static void link_chain(feature_chain *chain, bool with_floats) {
  *chain = (feature_chain){{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &chain->second},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &chain->third},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, with_floats ? &chain->floats : NULL},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT}};
}

/* For those before FEATURE_SUBGROUPS. */
static VkBool32 *switch_of(feature_chain *chain, feature which) {
  VkBool32 *switches[] = {[FEATURE_INT8] = &chain->third.shaderInt8,
                          [FEATURE_INT16] = &chain->first.features.shaderInt16,
                          [FEATURE_FLOAT64] = &chain->first.features.shaderFloat64,
                          [FEATURE_ACCESS8] = &chain->third.storageBuffer8BitAccess,
                          [FEATURE_ACCESS16] = &chain->second.storageBuffer16BitAccess,
                          [FEATURE_ATOMICS64] = &chain->third.shaderBufferInt64Atomics,
                          [FEATURE_SHARED_ATOMICS64] = &chain->third.shaderSharedInt64Atomics,
                          [FEATURE_F32_ADD] = &chain->floats.shaderBufferFloat32AtomicAdd,
                          [FEATURE_F64_ADD] = &chain->floats.shaderBufferFloat64AtomicAdd};
  return switches[which];
}

static bool has_float_atomics(const driver *self, VkPhysicalDevice handle) {
  uint32_t count = MOST_EXTENSIONS;
  VkExtensionProperties *all = calloc(count, sizeof *all);
  bool found = false;
  if (all && self->vk.EnumerateDeviceExtensionProperties(handle, NULL, &count, all) >= 0)
    for (uint32_t k = 0; k < count; k++)
      found |= strcmp(all[k].extensionName, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME) == 0;
  free(all);
  return found;
}

static void study_features(const driver *self, adapter *found) {
  feature_chain has;
  link_chain(&has, has_float_atomics(self, found->handle));
  self->vk.GetPhysicalDeviceFeatures2(found->handle, &has.first);
  for (feature each = 0; each < FEATURE_SUBGROUPS; each++) found->features |= *switch_of(&has, each) << each;
  if (!has.first.features.shaderInt64) found->lacks = "shaderInt64";
  if (!has.third.timelineSemaphore) found->lacks = "timelineSemaphore";
  if (!has.third.bufferDeviceAddress) found->lacks = "bufferDeviceAddress";
}

static void study_properties(const driver *self, adapter *found) {
  VkPhysicalDeviceVulkan12Properties third = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties second = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &third};
  self->vk.GetPhysicalDeviceProperties2(
      found->handle, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &second});
  snprintf(found->driver, sizeof found->driver, "%s %s", third.driverName, third.driverInfo);
  found->largest_allocation =
      second.maxMemoryAllocationSize > INT64_MAX ? INT64_MAX : (int64_t)second.maxMemoryAllocationSize;
  bool has_subgroups = second.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT &&
                       second.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT;
  /* Some devices have one switch for the subnormals of several widths. */
  bool keeps_subnormals = third.denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL ||
                          (third.shaderDenormPreserveFloat32 && third.shaderDenormPreserveFloat64);
  found->features |= has_subgroups * FEATURE(SUBGROUPS) |
                     third.shaderSignedZeroInfNanPreserveFloat32 * FEATURE(SPECIALS32) |
                     third.shaderSignedZeroInfNanPreserveFloat64 * FEATURE(SPECIALS64) |
                     (keeps_subnormals && third.shaderDenormPreserveFloat32) * FEATURE(SUBNORMALS32) |
                     (keeps_subnormals && third.shaderDenormPreserveFloat64) * FEATURE(SUBNORMALS64) |
                     (third.driverID != VK_DRIVER_ID_MESA_LLVMPIPE) * FEATURE(ENDLESS_LOOPS);
}

static adapter study(const driver *self, VkPhysicalDevice handle) {
  adapter found = {handle, .lacks = "Vulkan 1.2"};
  self->vk.GetPhysicalDeviceProperties(handle, &found.properties);
  if (found.properties.apiVersion < VK_API_VERSION_1_2) return found;
  VkQueueFamilyProperties families[MOST_FAMILIES];
  uint32_t count = MOST_FAMILIES;
  self->vk.GetPhysicalDeviceQueueFamilyProperties(handle, &count, families);
  while (found.queue_family < count && !(families[found.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    found.queue_family++;
  found.lacks = found.queue_family < count ? NULL : "a compute queue";
  if (!found.lacks) found.timestamp_bits = families[found.queue_family].timestampValidBits;
  study_features(self, &found);
  study_properties(self, &found);
  return found;
}

/* ---- Choosing ---- */

static bool is_wanted(const adapter *candidate, int number, const char *wanted) {
  if (!wanted || !*wanted) return true;
  if (strcasecmp(wanted, "gpu") == 0) return !is_software(candidate);
  char *end;
  long asked = strtol(wanted, &end, 10);
  if (!*end && asked < MOST_ADAPTERS) return asked == number;
  return strcasestr(candidate->properties.deviceName, wanted);
}

static int rank_of(const adapter *candidate) {
  VkPhysicalDeviceType type = candidate->properties.deviceType;
  return candidate->lacks                                 ? 1
         : type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU   ? 5
         : type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 4
         : is_software(candidate)                         ? 2
                                                          : 3;
}

/* Returns whether any is wanted. */
static bool choose(driver *self, const char *wanted, VkResult *listed) {
  VkPhysicalDevice handles[MOST_ADAPTERS];
  uint32_t count = MOST_ADAPTERS;
  if ((*listed = self->vk.EnumeratePhysicalDevices(self->instance, &count, handles)) < 0) count = 0;
  int best = 0;
  for (int k = 0; k < (int)count; k++) {
    adapter candidate = study(self, handles[k]);
    size_t used = strlen(self->others);
    snprintf(self->others + used, sizeof self->others - used, "%s%d: %s%s", k ? "; " : "", k,
             candidate.properties.deviceName, is_software(&candidate) ? ", software" : "");
    if (!is_wanted(&candidate, k, wanted) || rank_of(&candidate) <= best) continue;
    best = rank_of(&candidate);
    self->adapter = candidate;
  }
  return best;
}

static VkResult create_device(driver *self) {
  static const char *const extension = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;
  bool with_floats = self->adapter.features & (FEATURE(F32_ADD) | FEATURE(F64_ADD));
  feature_chain wanted;
  link_chain(&wanted, with_floats);
  for (feature each = 0; each < FEATURE_SUBGROUPS; each++)
    *switch_of(&wanted, each) = self->adapter.features >> each & 1;
  wanted.first.features.shaderInt64 = wanted.third.timelineSemaphore = wanted.third.bufferDeviceAddress = VK_TRUE;
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = self->adapter.queue_family, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             &wanted.first,
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = with_floats,
                             .ppEnabledExtensionNames = &extension};
  return self->vk.CreateDevice(self->adapter.handle, &info, NULL, &self->device);
}

tw_status open_adapter(driver *self, const char *wanted, char message[MESSAGE_SIZE]) {
  VkResult listed;
  bool is_found = choose(self, wanted, &listed);
  const char *name = self->adapter.properties.deviceName;
  VkResult result = is_found && !self->adapter.lacks ? create_device(self) : VK_ERROR_UNKNOWN;
  if (result == VK_SUCCESS) return TW_OK;
  self->device = NULL;
  if (!*self->others)
    snprintf(message, MESSAGE_SIZE, "Vulkan has no device: %s",
             result_name(listed == VK_ERROR_OUT_OF_HOST_MEMORY ? listed : VK_ERROR_INCOMPATIBLE_DRIVER));
  else if (!is_found)
    snprintf(message, MESSAGE_SIZE, "no Vulkan device matches \"%s\"; there is %s", wanted, self->others);
  else if (self->adapter.lacks)
    snprintf(message, MESSAGE_SIZE, "the Vulkan device %s lacks %s", name, self->adapter.lacks);
  else
    snprintf(message, MESSAGE_SIZE, "the Vulkan device %s cannot be started: %s", name, result_name(result));
  return TW_ERROR_BACKEND;
}
