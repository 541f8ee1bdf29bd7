/* Opening the loader and an instance. */
#include "backends/vulkan/driver.h"

#include <dlfcn.h>
#include <stdio.h>

const char *result_name(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
  case VK_ERROR_INITIALIZATION_FAILED: return "the driver failed to start";
  case VK_ERROR_DEVICE_LOST: return "the device was lost";
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return "no Vulkan driver is installed; install the GPU's own, or Mesa's (mesa-vulkan-drivers on Debian)";
  case VK_ERROR_LAYER_NOT_PRESENT: return "the validation layer is not installed (vulkan-validationlayers on Debian)";
  case VK_ERROR_EXTENSION_NOT_PRESENT: return "an extension is missing";
  case VK_ERROR_TOO_MANY_OBJECTS: return "the driver has too many objects";
  default: return "the driver failed";
  }
}

static VKAPI_ATTR VkBool32 VKAPI_CALL hear_layer(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT kinds,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *said, void *user) {
  (void)severity;
  (void)kinds;
  listener *listener = user;
  char message[MESSAGE_SIZE];
  snprintf(message, sizeof message, "the validation layer says: %s", said->pMessage);
  listener->report(listener, &(site){TW_ERROR_INTERNAL, .format = message, .param = -1}, NULL, NULL);
  return VK_FALSE;
}

static VkResult create_instance(driver *self, PFN_vkGetInstanceProcAddr find, bool validates) {
  static const char *const layer = "VK_LAYER_KHRONOS_validation";
  static const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                           VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  static const VkValidationFeatureEnableEXT hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT checks = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, NULL, 1, &hazards};
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Thalweg",
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, validates ? &checks : NULL,
      .pApplicationInfo = &application,       .enabledLayerCount = validates,
      .ppEnabledLayerNames = &layer,          .enabledExtensionCount = validates ? COUNT_OF(extensions) : 0,
      .ppEnabledExtensionNames = extensions};
  VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &self->instance);
  if (result != VK_SUCCESS) {
    self->instance = NULL;
    return result;
  }
#define LOAD(name) self->vk.name = (PFN_vk##name)find(self->instance, "vk" #name);
  INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
  VkDebugUtilsMessengerCreateInfoEXT ears = {VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                             .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                             .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                             .pfnUserCallback = hear_layer, .pUserData = self->listener};
  return validates ? self->vk.CreateDebugUtilsMessengerEXT(self->instance, &ears, NULL, &self->messenger) : VK_SUCCESS;
}

tw_status driver_open(driver *self, const tw_options *options, char message[MESSAGE_SIZE]) {
  /* It is never closed: drivers leave threads and exit handlers behind. */
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  PFN_vkGetInstanceProcAddr find = loader ? (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr") : NULL;
  if (!find) {
    snprintf(message, MESSAGE_SIZE, "the Vulkan loader is not installed (libvulkan1 on Debian): %s", dlerror());
    return TW_ERROR_BACKEND;
  }
  VkResult result = create_instance(self, find, options->validate);
  if (result != VK_SUCCESS) {
    snprintf(message, MESSAGE_SIZE, "Vulkan cannot be started: %s", result_name(result));
    return TW_ERROR_BACKEND;
  }
  tw_status status = open_adapter(self, options->device, message);
  if (status != TW_OK) return status;
#define LOAD(name) self->vk.name = (PFN_vk##name)self->vk.GetDeviceProcAddr(self->device, "vk" #name);
  DEVICE_FUNCTIONS(LOAD)
#undef LOAD
  self->vk.GetDeviceQueue(self->device, self->adapter.queue_family, 0, &self->queue);
  return TW_OK;
}

void driver_close(driver *self) {
  if (self->device) self->vk.DestroyDevice(self->device, NULL);
  if (self->messenger) self->vk.DestroyDebugUtilsMessengerEXT(self->instance, self->messenger, NULL);
  if (self->instance) self->vk.DestroyInstance(self->instance, NULL);
}
