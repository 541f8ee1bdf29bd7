/* A task's code, which variants and plans share. */
#ifndef RUNTIME_CODE_H
#define RUNTIME_CODE_H

#include "backends/backend.h"

typedef struct code {
  backend_task *task;
  int holders;
  uint64_t round; /* the compile thread's: the last round of compiling that took it */
  bool prints;
  struct param_use {
    bool is_touched, is_written;
  } uses[]; /* by parameter */
} code;

/* With one holder. Fails as `scratch` does. */
code *code_create(backend *backend, arena *scratch, const ir_function *task);
void code_drop(backend *backend, code *code);

#endif
