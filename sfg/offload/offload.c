/* Specialising a prepared kernel on its fields, and cutting it into tasks. */
#include "sfg/offload/offload.h"

#include "sfg/base/text.h"
#include "sfg/ir/build.h"
#include "sfg/offload/owner.h"
#include "sfg/offload/simplify.h"
#include "sfg/offload/sparse.h"
#include <inttypes.h>
#include <stdlib.h>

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

/* A tree's structure grows with its fields, so they share one copy of it. */
static const ir_layout *keep_layout(arena *arena, const field_binding *bindings, const ir_param *params, int number) {
  const field_binding *own = &bindings[number];
  const ir_layout *first = own->tree < number ? bindings[own->tree].layout : NULL;
  if (!own->layout->structure || !first || first->structure != own->layout->structure)
    return ir_copy_layout(arena, own->layout);
  ir_layout *copy = COPY_ARRAY(arena, ir_layout, own->layout, 1);
  copy->structure = params[own->tree].layout->structure;
  return copy;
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
      param->layout = keep_layout(arena, bindings, self.copier.builder.function->params.items, k);
      param->tree = bindings[k].tree;
      param_map[k] = bindings[k].first_alias;
    }
  }
  self.copier.param_map = param_map;
  ir_rewrite_block(&self.copier, &kernel->body);
  return simplify(scratch, self.copier.builder.function);
}

/* ---- Cutting ---- */

/* Each task computes again the invariant values that it takes, so a long chain of them is broken by temporaries. */
enum { DEEPEST_RECOMPUTED = 64 };

/* Making a task takes time for its own stretch alone, so the arrays serve all of them. */
typedef struct cutter {
  ir_copier copier; /* into the task being made */
  arena *arena;     /* of the result */
  ir_function *kernel;
  facts facts;
  int *stretch;    /* by id: the number of the loop or serial stretch that holds it */
  int *temporary;  /* by id: 1 + the parameter that carries a value or holds a local, or 0 */
  int *importer;   /* by id: 1 + the last stretch that took it from an earlier one */
  int *renumbered; /* for compact_params_with */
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

static void add_imports(cutter *self, const ir_inst *user, int stretch, ir_block *imports) {
  for (int k = 0; k < user->arg_count; k++) {
    ir_inst *operand = user->args[k];
    if (self->stretch[operand->id] == stretch || self->importer[operand->id] == stretch + 1) continue;
    self->importer[operand->id] = stretch + 1;
    PUSH(self->facts.arena, *imports, operand);
  }
}

static int by_id(const void *a, const void *b) { return (*(ir_inst *const *)a)->id - (*(ir_inst *const *)b)->id; }

/* Makes the values that a stretch takes from earlier ones: invariant ones are computed again. A value is made after its
 * operands, so its id is higher. */
static void import_values(cutter *self, const ir_block *stretch) {
  int number = self->stretch[stretch->items[0]->id];
  ir_block all = ir_flatten(self->facts.arena, stretch), imports = {0};
  EACH (inst, all) add_imports(self, *inst, number, &imports);
  for (int k = 0; k < imports.count; k++)
    if (!self->temporary[imports.items[k]->id]) add_imports(self, imports.items[k], number, &imports);
  if (imports.count) qsort(imports.items, (size_t)imports.count, sizeof(ir_inst *), by_id);
  ir_builder *builder = &self->copier.builder;
  EACH (each, imports) {
    const ir_inst *inst = *each;
    builder->position = inst->position;
    if (self->temporary[inst->id])
      self->copier.map[inst->id] =
          ir_cast(builder, inst->type, ir_access(builder, IR_LOAD, self->temporary[inst->id] - 1, 0, 0, NULL, NULL));
    else
      ir_copy(&self->copier, inst);
  }
}

/* `in_kernel` has the kernel's number for each of the task's parameters. */
static void keep_task(const cutter *self, offloaded *result, ir_function *task, const int *in_kernel) {
  if (!task || !task->body.count) return;
  task->position = task->body.items[task->body.count - 1]->position;
  int *sources = compact_params(self->facts.arena, task);
  for (int k = 0; k < task->params.count; k++) sources[k] = in_kernel[sources[k]];
  ir_copier keeper = ir_start_copy(self->arena, task, NULL);
  ir_rewrite_block(&keeper, &task->body);
  PUSH(self->arena, result->tasks,
       (offloaded_task){keeper.builder.function, COPY_ARRAY(self->arena, int, sources, task->params.count)});
}

static void make_task(cutter *self, offloaded *result, int first, int end) {
  arena *scratch = self->facts.arena;
  ir_block stretch = {self->kernel->body.items + first, end - first, end - first};
  self->copier.builder = ir_start_function(scratch, self->kernel->name, self->kernel->position);
  ir_function *task = self->copier.builder.function;
  task->params = self->kernel->params;
  import_values(self, &stretch);
  ir_rewrite_block(&self->copier, &stretch);
  const int *in_kernel = compact_params_with(scratch, task, self->renumbered);
  task = simplify(scratch, task);
  task = demote_atomics(scratch, task);
  demote_visited(scratch, task);
  task = simplify(scratch, task);
  ir_function *parts[] = {list_task_for(scratch, task), task, collection_task_for(scratch, task)};
  for (int k = 0; k < COUNT_OF(parts); k++) keep_task(self, result, parts[k], in_kernel);
}

/* Gives a temporary to each local and computed value that is used outside its stretch. */
static void find_crossings(cutter *self) {
  int stretch = 0, *depth = NEW_ARRAY(self->facts.arena, int, self->kernel->id_count);
  EACH (top, self->kernel->body) {
    stretch += (*top)->op == IR_PARALLEL;
    ir_block all = ir_flatten(self->facts.arena, &(ir_block){top, 1, 1});
    EACH (each, all) {
      const ir_inst *inst = *each;
      self->stretch[inst->id] = stretch;
      if (ir_is_local_access(inst) && self->stretch[inst->target->id] != stretch) give_temporary(self, inst->target);
      for (int k = 0; k < inst->arg_count; k++) {
        const ir_inst *operand = inst->args[k];
        bool is_cheap = fact_of(&self->facts, operand)->invariant && depth[operand->id] <= DEEPEST_RECOMPUTED;
        if (self->stretch[operand->id] != stretch && !is_cheap) give_temporary(self, operand);
        if (!self->temporary[operand->id]) depth[inst->id] = (int)max64(depth[inst->id], depth[operand->id] + 1);
      }
    }
    stretch += (*top)->op == IR_PARALLEL;
  }
}

offloaded offload(arena *arena, struct arena *scratch, const ir_function *kernel, const field_binding *bindings) {
  cutter self = {.arena = arena, .kernel = specialise(arena, scratch, kernel, bindings)};
  self.facts = facts_of(scratch, self.kernel, NULL);
  self.stretch = NEW_ARRAY(scratch, int, self.kernel->id_count);
  self.temporary = NEW_ARRAY(scratch, int, self.kernel->id_count);
  self.importer = NEW_ARRAY(scratch, int, self.kernel->id_count);
  self.copier = (ir_copier){.map = NEW_ARRAY(scratch, ir_inst *, self.kernel->id_count), .rewrite = rewrite};
  find_crossings(&self);
  self.renumbered = NEW_ARRAY(scratch, int, self.kernel->params.count);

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
