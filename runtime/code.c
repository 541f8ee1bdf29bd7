/* A task's code, which variants and plans share. */
#include "runtime/code.h"

#include <stdlib.h>

code *code_create(backend *backend, arena *scratch, const ir_function *task) {
  ir_block all = ir_flatten(scratch, &task->body);
  backend_task *prepared = backend->table->prepare(backend, scratch, task);
  code *self = calloc(1, sizeof *self + (size_t)task->params.count * sizeof *self->uses);
  if (!self) {
    backend->table->release(backend, prepared);
    fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  }
  self->task = prepared;
  self->holders = 1;
  EACH (each, all) {
    const ir_inst *inst = *each;
    self->prints |= inst->op == IR_PRINT && inst->part != TW_ERROR_RACE;
    if (!ir_touches_field(inst)) continue;
    self->uses[inst->param].is_touched = true;
    self->uses[inst->param].is_written |= ir_writes(inst) || ir_changes_structure(inst);
  }
  return self;
}

void code_drop(backend *backend, code *code) {
  if (!code || --code->holders) return;
  backend->table->release(backend, code->task);
  free(code);
}
