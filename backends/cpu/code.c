/* Tasks as generated C, and their loaded code. */
#include "backends/cpu/code.h"

#include "backends/common/owner.h"
#include "sfg/ir/module.h"

#include <stdlib.h>
#include <string.h>

typedef struct loaded {
  shared_code shared;
  piece piece;
} loaded;

bool code_store_open(code_store *store, const tw_options *options, int vector_bytes, int jobs) {
  store->compiler = compiler_open(options->compiler, options->cache, cpu_prelude, jobs);
  store->vector_bytes = vector_bytes;
  store->barriers = options->barriers;
  code_table_init(&store->table);
  return store->compiler;
}

void code_store_close(code_store *store) {
  if (store->compiler) compiler_close(store->compiler);
}

/* ---- Preparing ---- */

typedef struct preparation {
  const ir_function *function;
  const code_store *store;
} preparation;

static void generate(void *object, arena *scratch, const void *data) {
  const preparation *self = data;
  cpu_task *task = object;
  lowered_task lowered = lower_task(&task->arena, scratch, self->function, self->store->barriers);
#ifdef TW_DEBUG
  ir_verify(scratch, self->function, "the passes");
  ir_verify(scratch, lowered.body, "lowering");
  EACH (routine, lowered.routines) ir_verify(scratch, *routine, "lowering");
#endif
  emitted code = emit_task(scratch, &lowered, self->store->vector_bytes);
  task->interface = lowered.interface;
  task->word_count = lowered.interface.first_word[lowered.interface.param_count];
  task->cost = code.cost;
  task->lanes = code.lanes;
  task->digest = digest_of(code.source, strlen(code.source));
  task->source = strdup(code.source);
  if (!task->source) fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
}

cpu_task *code_prepare(const code_store *store, arena *scratch, const ir_function *function) {
  return CREATE_OWNER(scratch, cpu_task, generate, (&(preparation){function, store}));
}

/* ---- Loaded code ---- */

static void let_go(code_store *store, cpu_task *task) {
  loaded *code = task->loaded;
  task->loaded = NULL;
  if (!code_let_go(&store->table, code)) return;
  if (code->piece.symbol) compiler_unload(code->piece.library);
  free(code);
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
  for (int k = 0; k < count; k++) {
    cpu_task *task = (cpu_task *)tasks[k];
    bool is_new;
    task->loaded = code_hold(&store->table, task->digest, sizeof(loaded), &is_new);
    if (!is_new) continue;
    task->loaded->piece = (piece){task->source, task->digest};
    pieces[fresh++] = &task->loaded->piece;
  }
  if (fresh) compiler_build(store->compiler, pieces, fresh);
  for (int k = 0; k < fresh; k++)
    if (pieces[k]->symbol) ++*(pieces[k]->from_cache ? &store->table.cache_loads : &store->table.compiles);
  for (int k = 0; k < count; k++) settle(store, (cpu_task *)tasks[k]);
  free(pieces);
}

void code_release(code_store *store, cpu_task *task) {
  let_go(store, task);
  arena_free(&task->arena);
  free(task->task.message);
  free(task->source);
  free(task);
}
