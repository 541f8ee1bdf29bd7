/* Preparing a task, and finding, loading or building its pipeline. */
#include "backends/vulkan/code.h"

#include "backends/vulkan/spirv.h"
#include "sfg/ir/module.h"
#include "sfg/offload/offload.h"

#include <stdlib.h>
#include <string.h>

typedef struct pipeline {
  digest digest;
  VkPipeline handle;
  int users;
  struct pipeline *next;
} pipeline;

VkResult pipelines_open(pipelines *self, const driver *driver, const char *cache_folder) {
  self->driver = driver;
  self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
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

typedef struct job {
  const pipelines *pipelines;
  vulkan_task *task;
  const ir_function *function;
  arena scratch;
  /* What building holds: */
  char *entry;
  VkShaderModule module;
  VkPipelineCache cache;
} job;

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

static void generate(void *data) {
  job *self = data;
  vulkan_task *task = self->task;
  const adapter *adapter = &self->pipelines->driver->adapter;
  lowered_task lowered = lower_task_for_device(&task->arena, &self->scratch, self->function);
#ifdef TW_DEBUG
  ir_verify(&self->scratch, lowered.body, "lowering");
  if (lowered.range) ir_verify(&self->scratch, lowered.range, "lowering");
#endif
  const ir_block *body = &self->function->body;
  const ir_position *at = body->count ? body->items[body->count - 1]->position : self->function->position;
  task->position =
      (ir_position){arena_string(&task->arena, at->file),
                    arena_string(&task->arena, at->kernel ? at->kernel : self->function->name), at->line, at->column};
  task->interface = lowered.interface;
  study_range(task, &self->scratch, self->function, &lowered);
  task->shader =
      emit_shader(&self->scratch, &lowered, adapter->features, task->range > RANGE_ON_HOST, is_software(adapter));
  feature_set missing = task->shader.needs & ~adapter->features;
  if (missing)
    fail(self->scratch.failure, TW_ERROR_BACKEND, "kernel %s needs %s, which the Vulkan device %s lacks",
         task->position.kernel, feature_name((feature)__builtin_ctz(missing)), adapter->properties.deviceName);
  task->shader.source = arena_string(&task->arena, task->shader.source);
  digest parts[] = {self->pipelines->identity, digest_of(task->shader.source, strlen(task->shader.source))};
  task->digest = digest_of(parts, sizeof parts);
}

static void free_task(vulkan_task *task) {
  arena_free(&task->arena);
  free(task->task.message);
  free(task);
}

vulkan_task *task_prepare(const pipelines *self, arena *scratch, const ir_function *function) {
  vulkan_task *task = calloc(1, sizeof *task);
  if (!task) fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  failure failure;
  task->arena.failure = &failure;
  job work = {self, task, function, {&failure}};
  tw_status status = attempt(&failure, generate, &work);
  task->arena.failure = NULL;
  arena_free(&work.scratch);
  if (status == TW_OK) return task;
  free_task(task);
  fail(scratch->failure, status, "%s", failure.message);
}

/* ---- Building. An entry of the cache is the SPIR-V's size, the SPIR-V, and the driver's own cache of the pipeline
 * ---- */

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
  pipelines *all = (pipelines *)self->pipelines;
  size_t size, bytes;
  if ((self->entry = cache_load(&all->cache, self->task->digest, &size))) {
    memcpy(&bytes, self->entry, sizeof bytes);
    create_pipeline(self, self->entry + sizeof bytes, bytes, size - sizeof bytes - bytes);
    all->cache_loads++;
    return;
  }
  self->entry = (char *)compile_to_spirv(&self->scratch, &self->task->shader, &bytes);
  create_pipeline(self, self->entry, bytes, 0);
  store(self, bytes);
  all->compiles++;
}

static void build_pipeline(pipelines *self, vulkan_task *task) {
  const driver *driver = self->driver;
  failure failure;
  job work = {self, task, .scratch = {&failure}};
  if (attempt(&failure, build, &work) != TW_OK) task->task.message = strdup(failure.message);
  driver->vk.DestroyPipelineCache(driver->device, work.cache, NULL);
  driver->vk.DestroyShaderModule(driver->device, work.module, NULL);
  free(work.entry);
  arena_free(&work.scratch);
}

/* ---- Pipelines that tasks share ---- */

static pipeline **find(pipelines *self, digest digest) {
  pipeline **link = &self->buckets[digest.low % PIPELINE_BUCKETS];
  while (*link && !digest_equal((*link)->digest, digest)) link = &(*link)->next;
  return link;
}

/* Compiles never overlap, so nothing else can add the pipeline meanwhile. */
void task_compile(pipelines *self, vulkan_task *task) {
  free(task->task.message);
  task->task.message = NULL;
  pthread_mutex_lock(&self->lock);
  pipeline *known = *find(self, task->digest);
  if (known) known->users++;
  if (known) task->pipeline = known->handle;
  pthread_mutex_unlock(&self->lock);
  pipeline *added = known ? NULL : malloc(sizeof *added);
  if (added) build_pipeline(self, task);
  task->task.is_built = task->pipeline;
  if (!added || !task->pipeline) {
    free(added);
    return;
  }
  *added = (pipeline){task->digest, task->pipeline, 1};
  pthread_mutex_lock(&self->lock);
  *find(self, task->digest) = added;
  pthread_mutex_unlock(&self->lock);
}

void task_release(pipelines *self, vulkan_task *task) {
  pthread_mutex_lock(&self->lock);
  pipeline **link = find(self, task->digest), *own = task->pipeline ? *link : NULL;
  if (own && !--own->users) {
    *link = own->next;
    self->driver->vk.DestroyPipeline(self->driver->device, own->handle, NULL);
    free(own);
  }
  pthread_mutex_unlock(&self->lock);
  free_task(task);
}
