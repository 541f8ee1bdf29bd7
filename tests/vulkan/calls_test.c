/* The nth call of the driver that can fail does, for every n. The validation layer sees any object that is left. */
#include "backends/vulkan/driver.h"
#include "tests/support/rig.h"
#include "tests/support/rounds.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* All but DeviceWaitIdle, whose failure leaves nothing to be done. */
/* clang-format off */
#define FALLIBLE(X) \
  X(CreateInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(CreateDevice) \
  X(CreateDebugUtilsMessengerEXT) X(QueueSubmit) X(CreateSemaphore) X(WaitSemaphores) X(GetSemaphoreCounterValue) \
  X(CreateBuffer) X(AllocateMemory) X(BindBufferMemory) X(MapMemory) X(CreateShaderModule) X(CreatePipelineLayout) \
  X(CreatePipelineCache) X(GetPipelineCacheData) X(CreateComputePipelines) X(CreateCommandPool) \
  X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(CreateQueryPool) X(GetQueryPoolResults)
/* clang-format on */

static atomic_int calls_left;
static const char *spoiled;

/* None has more arguments than these, and all are passed as integers are. */
typedef VkResult any_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
#define DEFINE(name)                                                                                                   \
  static any_call *real_##name;                                                                                        \
  static VkResult call_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f,            \
                              uintptr_t g, uintptr_t h) {                                                              \
    if (--calls_left) return real_##name(a, b, c, d, e, f, g, h);                                                      \
    spoiled = #name;                                                                                                   \
    return VK_ERROR_OUT_OF_HOST_MEMORY;                                                                                \
  }
FALLIBLE(DEFINE)

static PFN_vkGetInstanceProcAddr find_for_instance;
static PFN_vkGetDeviceProcAddr find_for_device;

static PFN_vkVoidFunction stand_in_for(const char *name, PFN_vkVoidFunction real) {
#define REPLACE(known)                                                                                                 \
  if (real && strcmp(name, "vk" #known) == 0) return real_##known = (any_call *)real, (PFN_vkVoidFunction)call_##known;
  FALLIBLE(REPLACE)
  return real;
}

static PFN_vkVoidFunction find_on_device(VkDevice device, const char *name) {
  return stand_in_for(name, find_for_device(device, name));
}

static PFN_vkVoidFunction find(VkInstance instance, const char *name) {
  if (strcmp(name, "vkGetDeviceProcAddr") != 0) return stand_in_for(name, find_for_instance(instance, name));
  find_for_device = (PFN_vkGetDeviceProcAddr)find_for_instance(instance, name);
  return (PFN_vkVoidFunction)find_on_device;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
__typeof__(dlsym) __real_dlsym, __wrap_dlsym;

void *__wrap_dlsym(void *library, const char *name) {
  void *real = __real_dlsym(library, name);
  if (!real || strcmp(name, "vkGetInstanceProcAddr") != 0) return real;
  find_for_instance = (PFN_vkGetInstanceProcAddr)real;
  return (void *)find;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static void every_call_may_fail(void **state) {
  (void)state;
  tw_options options = options_of(MODE_ASYNC);
  options.profile = true;
  int nth = 0, refusals = 0;
  do {
    spoiled = NULL;
    calls_left = ++nth;
    tw_context *context = NULL;
    tw_status status = run_rounds(&options, &context);
    refusals += status != TW_OK;
    if (status != TW_OK && (status == TW_ERROR_INTERNAL || !strstr(tw_last_error(), "out of memory")))
      FAIL("call %d, of vk%s, gave status %d: %s", nth, spoiled, status, tw_last_error());
    if (tw_context_destroy(context) == TW_ERROR_INTERNAL)
      FAIL("after call %d, of vk%s: %s", nth, spoiled, tw_last_error());
  } while (spoiled);
  print_message("%d of %d failed calls gave an error\n", refusals, nth - 1);
  assert_true(nth > 50 && 3 * refusals > nth);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_call_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
