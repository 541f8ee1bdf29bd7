/* The table of ops, and questions about a function's instructions. */
#include "sfg/ir/ir.h"

#include <stdarg.h>
#include <stdio.h>

const ir_op_info ir_ops[IR_OP_COUNT] = {
#define IR_DESCRIBE(op, name, operands, flags) {name, operands, flags},
    IR_OPS(IR_DESCRIBE)
#undef IR_DESCRIBE
};

static void flatten(arena *arena, const ir_block *block, ir_block *all) {
  EACH (inst, *block) {
    PUSH(arena, *all, *inst);
    if (!ir_has(*inst, IR_NESTS)) continue;
    flatten(arena, &(*inst)->body, all);
    flatten(arena, &(*inst)->other, all);
  }
}

ir_block ir_flatten(arena *arena, const ir_block *block) {
  ir_block all = {0};
  flatten(arena, block, &all);
  return all;
}

static void count_uses(const ir_block *block, int *uses) {
  EACH (inst, *block) {
    for (int k = 0; k < (*inst)->arg_count; k++) uses[(*inst)->args[k]->id]++;
    count_uses(&(*inst)->body, uses);
    count_uses(&(*inst)->other, uses);
  }
}

int *ir_count_uses(arena *arena, const ir_function *function) {
  int *uses = NEW_ARRAY(arena, int, function->id_count);
  count_uses(&function->body, uses);
  return uses;
}

ir_inst *ir_task_loop(const ir_function *task) {
  ir_inst *last = task->body.count ? task->body.items[task->body.count - 1] : NULL;
  return last && last->op == IR_PARALLEL ? last : NULL;
}

int ir_block_threads(const ir_inst *loop) {
  int threads = 1;
  for (int axis = 0; axis < loop->arg_count / 2; axis++) threads *= ir_threads_on(loop, axis);
  return threads;
}

int64_t ir_shared_bytes(const ir_inst *loop) {
  int64_t bytes = 0;
  EACH (inst, loop->body)
    if (ir_is_shared_array(*inst)) bytes += (int64_t)(*inst)->part * ir_type_size((*inst)->type);
  return bytes;
}

void ir_refuse(const arena *arena, tw_status status, const ir_position *at, const char *format, ...) {
  char what[MESSAGE_SIZE];
  va_list values;
  va_start(values, format);
  vsnprintf(what, sizeof what, format, values);
  va_end(values);
  fail(arena->failure, status, "%s:%d:%d: %s", at->file, at->line, at->column, what);
}

ir_position ir_task_position(const ir_function *task) {
  ir_position at = *(task->body.count ? task->body.items[task->body.count - 1]->position : task->position);
  if (!at.kernel) at.kernel = task->name;
  return at;
}
