/* Preparing a task, and finding, loading or building its pipeline. */
#include "backends/vulkan/code.h"

#include "backends/common/owner.h"
#include "backends/vulkan/spirv.h"
#include "sfg/offload/offload.h"

#include <stdlib.h>
#include <string.h>

typedef struct pipeline {
  shared_code shared;
  VkPipeline handle;
} pipeline;

VkResult pipelines_open(pipelines *self, const driver *driver, const char *cache_folder) {
  self->driver = driver;
  code_table_init(&self->table);
  cache_init(&self->cache, cache_folder, CACHE_DEFAULT_LIMIT);
  digest parts[] = {spirv_identity(), digest_of(driver->adapter.properties.pipelineCacheUUID, VK_UUID_SIZE)};
  self->identity = digest_of(parts, sizeof parts);
  VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(push_constants)};
  VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
                                     .pPushConstantRanges = &constants};
  return driver->vk.CreatePipelineLayout(driver->device, &info, NULL, &self->layout);
}

void pipelines_close(pipelines *self) {
  if (self->layout) self->driver->vk.DestroyPipelineLayout(self->driver->device, self->layout, NULL);
}

/* ---- Preparing ---- */

typedef struct request {
  const pipelines *pipelines;
  const ir_function *function;
} request;

static void study_range(vulkan_task *task, arena *scratch, const ir_function *function, const lowered_task *lowered) {
  if (!lowered->range) return;
  task->iterations = formula_of(&task->arena, scratch, lowered);
  task->range = task->iterations.terms.count ? RANGE_ON_HOST : RANGE_FROM_MEMORY;
  const ir_inst *last = function->body.items[function->body.count - 1];
  task->listed = last->param;
  task->builds_list = is_list_task(function);
  int effects = 0; /* its output, and the load of the list's length */
  EACH (inst, lowered->range->body) effects += !ir_has(*inst, IR_PURE);
  if (ir_is_loop_over_field(last) && effects == 2) task->range = RANGE_FROM_LIST;
}

static void generate(void *object, arena *scratch, const void *data) {
  const request *self = data;
  vulkan_task *task = object;
  const adapter *adapter = &self->pipelines->driver->adapter;
  lowered_task lowered = lower_task_for_device(&task->arena, scratch, self->function, WIDEN_NEVER);
  task->position = ir_task_position(self->function);
  task->position.file = arena_string(&task->arena, task->position.file);
  task->position.kernel = arena_string(&task->arena, task->position.kernel);
  task->interface = lowered.interface;
  study_range(task, scratch, self->function, &lowered);
  task->shader = emit_shader(scratch, &lowered, adapter->features, task->range > RANGE_ON_HOST, is_software(adapter));
  feature_set missing = task->shader.needs & ~adapter->features;
  if (missing)
    fail(scratch->failure, TW_ERROR_BACKEND, "kernel %s needs %s, which the Vulkan device %s lacks",
         task->position.kernel, feature_name((feature)__builtin_ctz(missing)), adapter->properties.deviceName);
  const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
  int64_t most_threads = min64(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
  if (lowered.interface.is_in_blocks && lowered.interface.threads > most_threads)
    ir_refuse(scratch, TW_ERROR_BACKEND, &task->position,
              "kernel %s has blocks of %d threads, but the Vulkan device %s allows %d", task->position.kernel,
              ir_block_threads(ir_task_loop(self->function)), adapter->properties.deviceName, (int)most_threads);
  require_shared_memory(scratch, &lowered, self->function, task->shader.own_shared_bytes,
                        limits->maxComputeSharedMemorySize);
  task->shader.source = arena_string(&task->arena, task->shader.source);
  digest parts[] = {self->pipelines->identity, digest_of(task->shader.source, strlen(task->shader.source))};
  task->digest = digest_of(parts, sizeof parts);
}

vulkan_task *task_prepare(const pipelines *self, arena *scratch, const ir_function *function) {
  return CREATE_OWNER(scratch, vulkan_task, generate, (&(request){self, function}));
}

/* ---- Building. An entry of the cache is the SPIR-V's size, the SPIR-V, and the driver's own cache of the pipeline
 * ---- */

typedef struct job {
  pipelines *pipelines;
  vulkan_task *task;
  arena scratch;
  char *entry;
  VkShaderModule module;
  VkPipelineCache cache;
} job;

static void require(job *self, VkResult result) {
  if (result != VK_SUCCESS) fail(self->scratch.failure, TW_ERROR_COMPILE, "%s", result_name(result));
}

static void create_pipeline(job *self, const char *spirv, size_t bytes, size_t kept_bytes) {
  const driver *driver = self->pipelines->driver;
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes,
                                   .pCode = (const uint32_t *)(const void *)spirv};
  require(self, driver->vk.CreateShaderModule(driver->device, &code, NULL, &self->module));
  VkPipelineCacheCreateInfo kept = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, .initialDataSize = kept_bytes,
                                    .pInitialData = spirv + bytes};
  require(self, driver->vk.CreatePipelineCache(driver->device, &kept, NULL, &self->cache));
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, self->module, "main"},
                                      .layout = self->pipelines->layout};
  require(self, driver->vk.CreateComputePipelines(driver->device, self->cache, 1, &info, NULL, &self->task->pipeline));
}

static void store(job *self, size_t bytes) {
  const driver *driver = self->pipelines->driver;
  size_t kept_bytes = 0;
  driver->vk.GetPipelineCacheData(driver->device, self->cache, &kept_bytes, NULL);
  char *entry = malloc(sizeof bytes + bytes + kept_bytes);
  if (!entry) return;
  memcpy(entry, &bytes, sizeof bytes);
  memcpy(entry + sizeof bytes, self->entry, bytes);
  if (driver->vk.GetPipelineCacheData(driver->device, self->cache, &kept_bytes, entry + sizeof bytes + bytes) ==
      VK_SUCCESS)
    cache_store(&self->pipelines->cache, &self->task->digest, 1, entry, sizeof bytes + bytes + kept_bytes);
  free(entry);
}

static void build(void *data) {
  job *self = data;
  pipelines *all = self->pipelines;
  size_t size, bytes;
  if ((self->entry = cache_load(&all->cache, self->task->digest, &size))) {
    memcpy(&bytes, self->entry, sizeof bytes);
    create_pipeline(self, self->entry + sizeof bytes, bytes, size - sizeof bytes - bytes);
    all->table.cache_loads++;
    return;
  }
  self->entry = (char *)compile_to_spirv(&self->scratch, &self->task->shader, &bytes);
  create_pipeline(self, self->entry, bytes, 0);
  store(self, bytes);
  all->table.compiles++;
}

static void build_pipeline(pipelines *self, vulkan_task *task) {
  const driver *driver = self->driver;
  failure failure;
  job work = {self, task, {&failure}};
  if (attempt(&failure, build, &work) != TW_OK) task->task.message = strdup(failure.message);
  driver->vk.DestroyPipelineCache(driver->device, work.cache, NULL);
  driver->vk.DestroyShaderModule(driver->device, work.module, NULL);
  free(work.entry);
  arena_free(&work.scratch);
}

/* ---- Pipelines that tasks share ---- */

static void let_go(pipelines *self, vulkan_task *task) {
  pipeline *own = task->shared;
  task->shared = NULL;
  if (!code_let_go(&self->table, own)) return;
  self->driver->vk.DestroyPipeline(self->driver->device, own->handle, NULL);
  free(own);
}

/* Compiles never overlap, so a pipeline that is not new is built. */
void task_compile(pipelines *self, vulkan_task *task) {
  free(task->task.message);
  task->task.message = NULL;
  bool is_new;
  pipeline *own = task->shared = code_hold(&self->table, task->digest, sizeof *own, &is_new);
  if (is_new) {
    build_pipeline(self, task);
    own->handle = task->pipeline;
  }
  task->pipeline = own ? own->handle : NULL;
  task->task.is_built = task->pipeline;
  if (!task->pipeline) let_go(self, task);
}

void task_release(pipelines *self, vulkan_task *task) {
  let_go(self, task);
  arena_free(&task->arena);
  free(task->task.message);
  free(task);
}
