/* Forwards a program's variables, so that few of them need a cell. Fields are left alone: any launch may write them. */
#include "sfg/ir/build.h"
#include "sfg/program/agenda.h"

typedef struct forwarder {
  ir_copier copier;
  ir_inst **known; /* by the source's id of a variable: its value here, or NULL */
  bool *is_common; /* likewise: the iterations of the parallel loop that is being copied write it */
  bool *is_read;   /* by the copy's id of a variable */
} forwarder;

static bool is_variable(const ir_inst *local) { return local && !local->part && !ir_is_shared_array(local); }

static void forget_written(forwarder *self, const ir_inst *inst) {
  if (inst->op == IR_SET || inst->op == IR_UPDATE) self->known[inst->target->id] = NULL;
  EACH (inner, inst->body) forget_written(self, *inner);
  EACH (inner, inst->other) forget_written(self, *inner);
}

static void set_common(forwarder *self, const ir_block *all, bool is_common) {
  EACH (inst, *all)
    if ((*inst)->op == IR_SET || (*inst)->op == IR_UPDATE) self->is_common[(*inst)->target->id] = is_common;
}

static ir_inst *copy_nest(forwarder *self, const ir_inst *nest) {
  ir_copier *copier = &self->copier;
  const ir_inst *condition = nest->op == IR_IF ? ir_mapped(copier, nest->args[0]) : NULL;
  if (condition && condition->op == IR_CONST) {
    ir_rewrite_block(copier, condition->bits ? &nest->body : &nest->other);
    return NULL;
  }
  bool is_task = nest->op == IR_PARALLEL && !self->is_common[nest->id];
  ir_block all = is_task ? all_of(copier->builder.arena, nest) : (ir_block){0};
  if (nest->op != IR_IF && nest->op != IR_BLOCK) forget_written(self, nest);
  if (is_task) {
    set_common(self, &all, true);
    EACH (inst, all) self->is_common[(*inst)->id] |= (*inst)->op == IR_PARALLEL;
  }
  ir_inst *copy = ir_copy_header(copier, nest);
  ir_rewrite_into(copier, &nest->body, &copy->body);
  forget_written(self, nest);
  ir_rewrite_into(copier, &nest->other, &copy->other);
  if (nest->other.count) forget_written(self, nest);
  if (is_task) set_common(self, &all, false);
  return copy;
}

static ir_inst *access_variable(forwarder *self, const ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *local = ir_mapped(&self->copier, inst->target), **known = &self->known[inst->target->id], *old = *known;
  if (!old && inst->op != IR_SET) old = ir_get(builder, local, NULL);
  if (inst->op == IR_GET) return old;
  *known = ir_mapped(&self->copier, ir_written(inst));
  if (inst->op == IR_UPDATE) *known = ir_binary(builder, inst->combine, old, *known);
  ir_set(builder, local, NULL, *known);
  return old;
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  forwarder *self = (forwarder *)copier;
  if (ir_has(inst, IR_NESTS)) return copy_nest(self, inst);
  if (ir_is_local_access(inst) && is_variable(inst->target) && !self->is_common[inst->target->id])
    return access_variable(self, inst);
  if (inst->op == IR_LOCAL && is_variable(inst) && !self->is_common[inst->id])
    self->known[inst->id] = ir_constant(&copier->builder, inst->type, 0);
  return ir_copy(copier, inst);
}

static void drop_unread(const forwarder *self, ir_block *block) {
  int kept = 0;
  EACH (each, *block) {
    ir_inst *inst = *each, *local = inst->op == IR_LOCAL ? inst : inst->op == IR_SET ? inst->target : NULL;
    drop_unread(self, &inst->body);
    drop_unread(self, &inst->other);
    if (!is_variable(local) || self->is_read[local->id]) block->items[kept++] = inst;
  }
  block->count = kept;
}

ir_function *forward_variables(arena *arena, const ir_function *program) {
  forwarder self = {ir_start_copy(arena, program, rewrite), NEW_ARRAY(arena, ir_inst *, program->id_count),
                    NEW_ARRAY(arena, bool, program->id_count)};
  ir_function *copy = self.copier.builder.function;
  ir_rewrite_block(&self.copier, &program->body);
  self.is_read = NEW_ARRAY(arena, bool, copy->id_count);
  ir_block all = ir_flatten(arena, &copy->body);
  EACH (inst, all)
    if ((*inst)->op == IR_GET || (*inst)->op == IR_UPDATE) self.is_read[(*inst)->target->id] = true;
  drop_unread(&self, &copy->body);
  return copy;
}
