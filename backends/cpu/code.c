/* Tasks as generated C, and their loaded code. */
#include "backends/cpu/code.h"

#include "sfg/ir/module.h"

#include <stdlib.h>
#include <string.h>

typedef struct loaded {
  piece piece;
  int users;
  struct loaded *next;
} loaded;

bool code_store_open(code_store *store, const tw_options *options, int vector_bytes, int jobs) {
  store->compiler = compiler_open(options->compiler, options->cache, cpu_prelude, jobs);
  store->vector_bytes = vector_bytes;
  store->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  return store->compiler;
}

void code_store_close(code_store *store) {
  if (store->compiler) compiler_close(store->compiler);
}

/* ---- Preparing ---- */

typedef struct preparation {
  cpu_task *task;
  arena scratch;
  const ir_function *function;
  int vector_bytes;
} preparation;

static void generate(void *data) {
  preparation *self = data;
  cpu_task *task = self->task;
  lowered_task lowered = lower_task(&task->arena, &self->scratch, self->function);
#ifdef TW_DEBUG
  ir_verify(&self->scratch, self->function, "the passes");
  ir_verify(&self->scratch, lowered.body, "lowering");
  EACH (routine, lowered.routines) ir_verify(&self->scratch, *routine, "lowering");
#endif
  emitted code = emit_task(&self->scratch, &lowered, self->vector_bytes);
  task->interface = lowered.interface;
  task->cost = code.cost;
  task->lanes = code.lanes;
  task->digest = digest_of(code.source, strlen(code.source));
  task->source = strdup(code.source);
  if (!task->source) fail(self->scratch.failure, TW_ERROR_MEMORY, "out of memory");
}

static void free_task(cpu_task *task) {
  arena_free(&task->arena);
  free(task->task.message);
  free(task->source);
  free(task);
}

cpu_task *code_prepare(const code_store *store, arena *scratch, const ir_function *function) {
  cpu_task *task = calloc(1, sizeof *task);
  if (!task) fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  failure failure;
  task->arena.failure = &failure;
  preparation work = {task, {&failure}, function, store->vector_bytes};
  tw_status status = attempt(&failure, generate, &work);
  task->arena.failure = NULL;
  arena_free(&work.scratch);
  if (status == TW_OK) return task;
  free_task(task);
  fail(scratch->failure, status, "%s", failure.message);
}

/* ---- Loaded code; these hold the lock ---- */

static loaded **find(code_store *store, digest digest) {
  loaded **link = &store->buckets[digest.low % CODE_BUCKETS];
  while (*link && !digest_equal((*link)->piece.digest, digest)) link = &(*link)->next;
  return link;
}

static void let_go(code_store *store, cpu_task *task) {
  loaded *code = task->loaded;
  task->loaded = NULL;
  if (!code || --code->users) return;
  *find(store, code->piece.digest) = code->next;
  if (code->piece.symbol) compiler_unload(code->piece.library);
  free(code);
}

/* Returns the piece if it is new. */
static piece *take_hold(code_store *store, cpu_task *task) {
  loaded **link = find(store, task->digest);
  bool is_new = !*link;
  if (is_new) *link = calloc(1, sizeof **link);
  task->loaded = *link;
  if (!task->loaded) return NULL;
  task->loaded->users++;
  if (!is_new) return NULL;
  task->loaded->piece = (piece){task->source, task->digest};
  return &task->loaded->piece;
}

static void settle(code_store *store, cpu_task *task) {
  free(task->task.message);
  task->task.message = NULL;
  task->task.is_built = task->loaded && task->loaded->piece.symbol;
  if (task->task.is_built) {
    task->entry = *(const task_entry *)task->loaded->piece.symbol;
    free(task->source);
    task->source = NULL;
    return;
  }
  if (task->loaded) task->task.message = strdup(task->loaded->piece.message);
  let_go(store, task);
}

void code_compile(code_store *store, backend_task *const *tasks, int count) {
  piece **pieces = calloc((size_t)count, sizeof *pieces);
  if (!pieces) return;
  int fresh = 0;
  pthread_mutex_lock(&store->lock);
  for (int k = 0; k < count; k++) {
    piece *added = take_hold(store, (cpu_task *)tasks[k]);
    if (added) pieces[fresh++] = added;
  }
  pthread_mutex_unlock(&store->lock);

  if (fresh) compiler_build(store->compiler, pieces, fresh);

  pthread_mutex_lock(&store->lock);
  for (int k = 0; k < fresh; k++)
    if (pieces[k]->symbol) ++*(pieces[k]->from_cache ? &store->cache_loads : &store->compiles);
  for (int k = 0; k < count; k++) settle(store, (cpu_task *)tasks[k]);
  pthread_mutex_unlock(&store->lock);
  free(pieces);
}

void code_release(code_store *store, cpu_task *task) {
  pthread_mutex_lock(&store->lock);
  let_go(store, task);
  pthread_mutex_unlock(&store->lock);
  free_task(task);
}
