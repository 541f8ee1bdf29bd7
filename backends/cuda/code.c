/* Preparing a task, and finding, loading or building its module. */
#include "backends/cuda/code.h"

#include "backends/common/owner.h"
#include "backends/common/thread.h"
#include "sfg/lower/blocks/blocks.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Short blocks keep all multiprocessors busy to the end. But each block of a reduction leaves a part, and a loop whose
 * length the host does not know may have nothing for it, so those get only as many as the device holds at once. */
enum { MOST_WAVES = 32 };
/* The most shared memory that the prelude takes for one reduction. */
enum { REDUCING_BYTES = 8 * (IR_MAX_THREADS / WARP_THREADS + 1) };
enum { MOST_COMPILING_THREADS = 8 };

bool modules_open(modules *self, const cuda_driver *driver, const tw_options *options, char message[MESSAGE_SIZE]) {
  self->driver = driver;
  self->widening = options->force_passes ? WIDEN_ALWAYS : WIDEN_IF_FASTER;
  cache_init(&self->cache, options->cache, CACHE_DEFAULT_LIMIT);
  code_table_init(&self->table);
  return nvrtc_open(&self->nvrtc, driver->version / 1000, driver->capability, message);
}

/* ---- Preparing ---- */

static int64_t blocks_within(const cuda_task *task, int64_t iterations, int64_t most) {
  return iterations <= 0 ? 0 : min64((iterations - 1) / task->interface.threads + 1, most);
}

uint32_t blocks_for(const cuda_task *task, const ir_word *args) {
  if (!task->iterations.terms.count) return (uint32_t)task->most_blocks;
  return (uint32_t)blocks_within(task, formula_value(&task->iterations, args), task->most_blocks);
}

typedef struct request {
  const modules *modules;
  const ir_function *function;
} request;

static void generate(void *object, arena *scratch, const void *data) {
  const request *asked = data;
  const modules *self = asked->modules;
  cuda_task *task = object;
  lowered_task lowered = lower_task_for_device(&task->arena, scratch, asked->function, self->widening);
  task->interface = lowered.interface;
  require_shared_memory(scratch, &lowered, asked->function, REDUCING_BYTES * lowered.interface.reductions.count,
                        IR_MAX_SHARED_KIB << 10);
  if (lowered.range) task->iterations = formula_of(&task->arena, scratch, &lowered);
  int waves = task->iterations.terms.count && !task->interface.reductions.count ? MOST_WAVES : 1;
  task->most_blocks = (int)max64(blocks_within(task, task->interface.most_iterations,
                                               self->driver->resident_threads / task->interface.threads * waves),
                                 1);
  cuda_kernel *kernel = &task->kernel;
  *kernel = emit_kernel(scratch, &lowered, ir_task_position(asked->function).kernel);
  kernel->source = arena_string(&task->arena, kernel->source);
  kernel->name = arena_string(&task->arena, kernel->name);
  if (kernel->prologue) kernel->prologue = arena_string(&task->arena, kernel->prologue);
  digest parts[] = {self->nvrtc.identity, digest_of(kernel->source, strlen(kernel->source))};
  task->digest = digest_of(parts, sizeof parts);
}

cuda_task *modules_prepare(const modules *self, arena *scratch, const ir_function *function) {
  return CREATE_OWNER(scratch, cuda_task, generate, (&(request){self, function}));
}

/* ---- Building ---- */

/* The module has its kernel only if all went well. */
static CUresult load(const cuda_driver *driver, cuda_module *module, const cuda_kernel *kernel, const char *image) {
  CUresult result = enter_driver(driver);
  if (result != CUDA_SUCCESS) return result;
  CUmodule handle;
  CUfunction function;
  if ((result = driver->cu.ModuleLoadData(&handle, image)) == CUDA_SUCCESS) module->handle = handle;
  if (result == CUDA_SUCCESS && kernel->prologue)
    result = driver->cu.ModuleGetFunction(&module->prologue, handle, kernel->prologue);
  if (result == CUDA_SUCCESS) result = driver->cu.ModuleGetFunction(&function, handle, kernel->name);
  if (result == CUDA_SUCCESS) module->kernel = function;
  leave_driver(driver);
  return result;
}

static void build(modules *self, cuda_task *task) {
  char message[MESSAGE_SIZE];
  size_t bytes;
  char *image = cache_load(&self->cache, task->digest, &bytes);
  bool was_cached = image;
  if (!image && (image = nvrtc_compile(&self->nvrtc, task->kernel.source, &bytes, message)))
    cache_store(&self->cache, &task->digest, 1, image, bytes);
  CUresult result = image ? load(self->driver, task->module, &task->kernel, image) : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS)
    snprintf(message, sizeof message, "the driver did not load it: %s", RESULT_TEXT(self->driver, result));
  free(image);
  if (task->module->kernel)
    ++*(was_cached ? &self->table.cache_loads : &self->table.compiles);
  else
    task->task.message = strdup(message);
}

typedef struct crew {
  modules *modules;
  cuda_task **tasks;
  int count;
  _Atomic int taken;
} crew;

static void *build_next_ones(void *data) {
  crew *self = data;
  for (int k; (k = self->taken++) < self->count;) build(self->modules, self->tasks[k]);
  return NULL;
}

static void build_together(crew *self) {
  cpu_set_t usable;
  int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1, started = 0;
  pthread_t helpers[MOST_COMPILING_THREADS];
  while (started + 1 < min64(min64(cores, self->count), MOST_COMPILING_THREADS) &&
         thread_start(&helpers[started], "thalweg nvrtc", build_next_ones, self) == 0)
    started++;
  build_next_ones(self);
  while (started) pthread_join(helpers[--started], NULL);
}

/* ---- Modules that tasks share ---- */

static void let_go(modules *self, cuda_task *task) {
  cuda_module *own = task->module;
  task->module = NULL;
  if (!code_let_go(&self->table, own)) return;
  if (own->handle && enter_driver(self->driver) == CUDA_SUCCESS) {
    self->driver->cu.ModuleUnload(own->handle);
    leave_driver(self->driver);
  }
  free(own);
}

static void settle(modules *self, cuda_task *task, const crew *fresh) {
  task->task.is_built = task->module && task->module->kernel;
  if (task->task.is_built) return;
  for (int k = 0; k < fresh->count && !task->task.message; k++) {
    const cuda_task *builder = fresh->tasks[k];
    if (builder->task.message && digest_equal(builder->digest, task->digest))
      task->task.message = strdup(builder->task.message);
  }
  let_go(self, task);
}

void modules_compile(modules *self, backend_task *const *tasks, int count) {
  crew fresh = {self, calloc((size_t)count, sizeof *fresh.tasks)};
  if (!fresh.tasks) return;
  for (int k = 0; k < count; k++) {
    cuda_task *task = (cuda_task *)tasks[k];
    free(task->task.message);
    task->task.message = NULL;
    bool is_new;
    task->module = code_hold(&self->table, task->digest, sizeof(cuda_module), &is_new);
    if (is_new) fresh.tasks[fresh.count++] = task;
  }
  build_together(&fresh);
  for (int k = 0; k < count; k++) settle(self, (cuda_task *)tasks[k], &fresh);
  free(fresh.tasks);
}

void modules_release(modules *self, cuda_task *task) {
  let_go(self, task);
  arena_free(&task->arena);
  free(task->task.message);
  free(task);
}
