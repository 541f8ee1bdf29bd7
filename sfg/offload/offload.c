/* Specialising a prepared kernel on its fields, and cutting it into tasks. */
#include "sfg/offload/offload.h"

#include "sfg/base/text.h"
#include "sfg/ir/build.h"
#include "sfg/offload/owner.h"
#include "sfg/offload/simplify.h"
#include "sfg/offload/sparse.h"
#include <inttypes.h>

/* ---- Specialising ---- */

typedef struct specialiser {
  ir_copier copier;
  const field_binding *bindings;
} specialiser;

static ir_inst *bind(ir_copier *copier, const ir_inst *inst) {
  if (inst->op == IR_PARAM && ((specialiser *)copier)->bindings[inst->param].is_zero)
    return ir_constant(&copier->builder, inst->type, 0);
  if ((inst->op == IR_BEGIN || inst->op == IR_END) && inst->type == IR_I32) {
    const ir_param *field = &copier->builder.function->params.items[inst->param];
    const ir_axis *axis = &field->layout->axis[inst->part];
    if (axis->begin + axis->extent > INT32_MAX || axis->extent > INT32_MAX)
      ir_refuse(copier->builder.arena, TW_ERROR_ARGUMENT, inst->position,
                "axis %d of %s has %" PRId64
                " cells, too many for an i32 index: use i64, as in `parallel i: i64 in %s`",
                inst->part, field->name, axis->extent, field->name);
  }
  return specialise_structure(copier, inst);
}

static ir_function *specialise(arena *arena, struct arena *scratch, const ir_function *kernel,
                               const field_binding *bindings) {
  specialiser self = {ir_start_copy(scratch, kernel, bind), bindings};
  int *param_map = NEW_ARRAY(scratch, int, kernel->params.count);
  for (int k = 0; k < kernel->params.count; k++) {
    ir_param *param = &self.copier.builder.function->params.items[k];
    param_map[k] = k;
    if (param->role == IR_ROLE_RESULT) {
      param->layout = ir_private_layout(arena, param->type, param->components, 0);
    } else if (param->is_field) {
      param->layout = ir_copy_layout(arena, bindings[k].layout);
      param->tree = bindings[k].tree;
      param_map[k] = bindings[k].first_alias;
    }
  }
  self.copier.param_map = param_map;
  ir_rewrite_block(&self.copier, &kernel->body);
  return simplify(scratch, self.copier.builder.function);
}

/* ---- Cutting ---- */

typedef struct cutter {
  ir_copier copier; /* into the task being made */
  arena *arena;     /* of the result */
  ir_function *kernel;
  facts facts;
  int *stretch;   /* by id: the number of the loop or serial stretch that holds it */
  int *temporary; /* by id: 1 + the parameter that carries a value or holds a local, or 0 */
} cutter;

static ir_type storable(ir_type type) { return type == IR_BOOL ? IR_U8 : type; }

static void give_temporary(cutter *self, const ir_inst *inst) {
  if (self->temporary[inst->id]) return;
  int length = inst->op == IR_LOCAL ? inst->part : 0;
  const char *name = inst->text ? inst->text : arena_printf(self->arena, "value%d", self->kernel->params.count);
  ir_param param = {name,
                    IR_ROLE_TEMPORARY,
                    true,
                    storable(inst->type),
                    1,
                    length > 0,
                    .layout = ir_private_layout(self->arena, storable(inst->type), 1, length)};
  PUSH(self->facts.arena, self->kernel->params, param);
  self->temporary[inst->id] = self->kernel->params.count;
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  const cutter *self = (cutter *)copier;
  ir_builder *builder = &copier->builder;
  if (ir_is_local_access(inst) && self->temporary[inst->target->id]) {
    ir_type type = inst->target->type;
    ir_inst *index = ir_index_count(inst) ? ir_mapped(copier, inst->args[0]) : NULL;
    ir_inst *value = ir_writes(inst) ? ir_cast(builder, storable(type), ir_mapped(copier, ir_written(inst))) : NULL;
    ir_op op = inst->op == IR_GET ? IR_LOAD : inst->op == IR_SET ? IR_STORE : IR_ATOMIC;
    ir_inst *access = ir_access(builder, op, self->temporary[inst->target->id] - 1, 0, index != NULL, &index, value);
    access->combine = inst->combine;
    if (op == IR_STORE) return NULL;
    if (!self->temporary[inst->id]) return ir_cast(builder, type, access);
    copier->map[inst->id] = ir_cast(builder, type, access);
  } else if (inst->op == IR_LOCAL && self->temporary[inst->id]) {
    return NULL;
  } else {
    ir_copy(copier, inst);
  }
  ir_inst *value = ir_mapped(copier, inst);
  if (self->temporary[inst->id])
    ir_access(builder, IR_STORE, self->temporary[inst->id] - 1, 0, 0, NULL,
              ir_cast(builder, storable(value->type), value));
  return value;
}

/* Makes the values that the stretch from `first` takes from earlier ones: invariant ones are computed again. */
static void import_values(cutter *self, const ir_block *stretch, int first) {
  arena *scratch = self->facts.arena;
  bool *needed = NEW_ARRAY(scratch, bool, self->kernel->id_count);
  ir_block all = ir_flatten(scratch, stretch), earlier = {self->kernel->body.items, first, first};
  EACH (inst, all)
    for (int k = 0; k < (*inst)->arg_count; k++) needed[(*inst)->args[k]->id] = true;
  for (int at = first - 1; at >= 0; at--) {
    const ir_inst *inst = earlier.items[at];
    if (needed[inst->id] && !self->temporary[inst->id])
      for (int k = 0; k < inst->arg_count; k++) needed[inst->args[k]->id] = true;
  }
  ir_builder *builder = &self->copier.builder;
  EACH (each, earlier) {
    const ir_inst *inst = *each;
    if (!needed[inst->id]) continue;
    builder->position = inst->position;
    if (self->temporary[inst->id])
      self->copier.map[inst->id] =
          ir_cast(builder, inst->type, ir_access(builder, IR_LOAD, self->temporary[inst->id] - 1, 0, 0, NULL, NULL));
    else
      ir_copy(&self->copier, inst);
  }
}

static void keep_task(const cutter *self, offloaded *result, ir_function *task) {
  if (!task || !task->body.count) return;
  task->position = task->body.items[task->body.count - 1]->position;
  const int *sources = compact_params(self->facts.arena, task);
  ir_copier keeper = ir_start_copy(self->arena, task, NULL);
  ir_rewrite_block(&keeper, &task->body);
  PUSH(self->arena, result->tasks,
       (offloaded_task){keeper.builder.function, COPY_ARRAY(self->arena, int, sources, task->params.count)});
}

static void make_task(cutter *self, offloaded *result, int first, int end) {
  arena *scratch = self->facts.arena;
  ir_block stretch = {self->kernel->body.items + first, end - first, end - first};
  self->copier = ir_start_copy(scratch, self->kernel, rewrite);
  import_values(self, &stretch, first);
  ir_rewrite_block(&self->copier, &stretch);
  ir_function *task = simplify(scratch, self->copier.builder.function);
  task = demote_atomics(scratch, task);
  demote_visited(scratch, task);
  task = simplify(scratch, task);
  ir_function *parts[] = {list_task_for(scratch, task), task, collection_task_for(scratch, task)};
  for (int k = 0; k < COUNT_OF(parts); k++) keep_task(self, result, parts[k]);
}

/* Gives a temporary to each local and computed value that is used outside its stretch. */
static void find_crossings(cutter *self) {
  int stretch = 0;
  EACH (top, self->kernel->body) {
    stretch += (*top)->op == IR_PARALLEL;
    ir_block all = ir_flatten(self->facts.arena, &(ir_block){top, 1, 1});
    EACH (each, all) {
      const ir_inst *inst = *each;
      self->stretch[inst->id] = stretch;
      if (ir_is_local_access(inst) && self->stretch[inst->target->id] != stretch) give_temporary(self, inst->target);
      for (int k = 0; k < inst->arg_count; k++)
        if (self->stretch[inst->args[k]->id] != stretch && !fact_of(&self->facts, inst->args[k])->invariant)
          give_temporary(self, inst->args[k]);
    }
    stretch += (*top)->op == IR_PARALLEL;
  }
}

offloaded offload(arena *arena, struct arena *scratch, const ir_function *kernel, const field_binding *bindings) {
  cutter self = {.arena = arena, .kernel = specialise(arena, scratch, kernel, bindings)};
  self.facts = facts_of(scratch, self.kernel, NULL);
  self.stretch = NEW_ARRAY(scratch, int, self.kernel->id_count);
  self.temporary = NEW_ARRAY(scratch, int, self.kernel->id_count);
  find_crossings(&self);

  offloaded result = {0};
  EACH (param, self.kernel->params) PUSH(arena, result.params, *param);
  const ir_block *body = &self.kernel->body;
  for (int first = 0, end = 1; first < body->count; end++) {
    if (end < body->count && self.stretch[body->items[end]->id] == self.stretch[body->items[first]->id]) continue;
    make_task(&self, &result, first, end);
    first = end;
  }
  return result;
}
