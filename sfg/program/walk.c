/* The interpreter of an agenda's code. */
#include "sfg/program/walk.h"

#include "sfg/ir/evaluate.h"

static const ir_inst stopped;

/* These return the BLOCK that is being left, or `stopped`, or else NULL. */
static const ir_inst *walk_block(walker *self, const ir_block *block);

static ir_word operand(const walker *self, const ir_inst *inst, int number) {
  return self->values[inst->args[number]->id];
}

/* A FOR's own value is its index. */
static const ir_inst *walk_loop(walker *self, const ir_inst *loop) {
  bool is_counted = loop->op == IR_FOR;
  int64_t end = is_counted ? (int64_t)operand(self, loop, 1) : 1;
  for (int64_t index = is_counted ? (int64_t)operand(self, loop, 0) : 0; index < end; index += is_counted) {
    if (!self->may_go_round(self)) return &stopped;
    self->values[loop->id] = (ir_word)index;
    const ir_inst *left = walk_block(self, &loop->body);
    if (left) return left;
  }
  return NULL;
}

static ir_word compute(walker *self, const ir_inst *inst) {
  ir_word operands[3] = {0};
  for (int k = 0; k < inst->arg_count; k++) operands[k] = operand(self, inst, k);
  if (ir_is_division(inst) && !operands[1] && self->divide_by_zero) self->divide_by_zero(self, inst);
  return ir_evaluate(inst->op, inst->type, inst->args[0]->type, operands);
}

static ir_word bound_of(const walker *self, const ir_inst *inst) {
  const ir_axis *axis = &self->layouts[inst->param]->axis[inst->part];
  return ir_wrap(inst->type, (ir_word)(axis->begin + (inst->op == IR_END ? axis->extent : 0)));
}

static const ir_inst *walk_block(walker *self, const ir_block *block) {
  EACH (each, *block) {
    const ir_inst *inst = *each, *left = NULL;
    ir_word *own = &self->values[inst->id];
    switch (inst->op) {
    case IR_CONST: *own = inst->bits; break;
    case IR_PARAM: *own = self->arguments[inst->param]; break;
    case IR_BEGIN:
    case IR_END: *own = bound_of(self, inst); break;
    case IR_LOCAL: *own = 0; break;
    case IR_INDEX:
    case IR_GET: *own = self->values[inst->target->id]; break;
    case IR_SET: self->values[inst->target->id] = operand(self, inst, 0); break;
    case IR_STEP: left = self->take_step(self, inst) ? NULL : &stopped; break;
    case IR_RETURN: self->returned = inst; break;
    case IR_LEAVE: return inst->target;
    case IR_BLOCK: left = walk_block(self, &inst->body); break;
    case IR_IF: left = walk_block(self, operand(self, inst, 0) ? &inst->body : &inst->other); break;
    case IR_LOOP:
    case IR_FOR: left = walk_loop(self, inst); break;
    default: *own = compute(self, inst);
    }
    if (left && left != inst) return left;
  }
  return NULL;
}

bool walk(walker *self, const agenda *agenda) { return !walk_block(self, &agenda->code->body); }
