/* A lowered task as a piece of C for the host, and how that code is called. */
#ifndef BACKENDS_CPU_EMIT_H
#define BACKENDS_CPU_EMIT_H

#include "backends/cpu/cost.h"
#include "sfg/lower/lower.h"

/* The prelude declares these three again, for the generated code. */
typedef struct task_host {
  void (*report)(const struct task_host *host, int site, const ir_word *values);
  int is_alone; /* no other thread touches what this call scatters into */
} task_host;

typedef void task_function(const ir_word *args, const int64_t *box, ir_word *out, const task_host *host);

/* A piece's symbol. A serial task has no `range`. */
typedef struct task_entry {
  task_function *body, *range;
} task_entry;

typedef struct emitted {
  const char *source;
  cost cost;
  int lanes;
} emitted;

/* `vector_bytes` is 16, 32 or 64. */
emitted emit_task(arena *arena, const lowered_task *task, int vector_bytes);

/* What every piece is compiled after. */
extern const char cpu_prelude[];

#endif
