/* Tasks as generated C, and the loaded code that tasks with the same C share. */
#ifndef BACKENDS_CPU_CODE_H
#define BACKENDS_CPU_CODE_H

#include "backends/backend.h"
#include "backends/common/code_table.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/emit.h"

typedef struct cpu_task {
  backend_task task;
  task_entry entry;
  int word_count; /* of its arguments */
  int lanes;
  cost cost;
  task_interface interface;
  arena arena;
  char *source; /* until it is built */
  digest digest;
  struct loaded *loaded;
} cpu_task;

typedef struct code_store {
  compiler *compiler;
  int vector_bytes;
  tw_barrier_strategy barriers;
  code_table table;
} code_store;

/* Start from zeros. Fails only for want of memory. */
bool code_store_open(code_store *store, const tw_options *options, int vector_bytes, int jobs);
void code_store_close(code_store *store);

/* As the back end's functions of these names. */
cpu_task *code_prepare(const code_store *store, arena *scratch, const ir_function *function);
void code_compile(code_store *store, backend_task *const *tasks, int count);
void code_release(code_store *store, cpu_task *task);

#endif
