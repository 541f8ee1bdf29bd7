/* A runtime in miniature, over the interpreter. */
#include "tests/support/model.h"

#include "sfg/offload/offload.h"
#include "sfg/offload/prepare.h"
#include "sfg/plan/plan.h"

static void add_tree(model *self, const ir_tree *tree) {
  char *memory = NEW_ARRAY(self->arena, char, tree->bytes);
  EACH (field, tree->fields) {
    ir_layout known = ir_static_layout(field);
    PUSH(self->arena, self->fields,
         (model_field){field->place->name, &field->layout, COPY_ARRAY(self->arena, ir_layout, &known, 1),
                       memory + field->byte_offset, -1});
  }
}

model model_of(arena *arena, const ir_module *module) {
  model self = {arena, .module = module};
  EACH (tree, module->trees) add_tree(&self, tree);
  return self;
}

void *model_value(const model_field *field, int64_t number) {
  const ir_layout *layout = field->layout;
  int64_t index[TW_MAX_AXES], cell = number / layout->components;
  for (int k = layout->axes - 1; k >= 0; k--) {
    index[k] = layout->axis[k].begin + cell % layout->axis[k].extent;
    cell /= layout->axis[k].extent;
  }
  return field->base + ir_layout_offset(layout, index, (int)(number % layout->components)) * ir_type_size(layout->type);
}

int64_t model_value_count(const model_field *field) {
  int64_t count = field->layout->components;
  for (int k = 0; k < field->layout->axes; k++) count *= field->layout->axis[k].extent;
  return count;
}

/* ---- Launches ---- */

/* For each of a prepared kernel's parameters: a scalar's word, or a field's number. */
static ir_word *all_arguments(model *self, const ir_function *kernel, const ir_word *args) {
  ir_word *words = NEW_ARRAY(self->arena, ir_word, kernel->params.count);
  self->launches++;
  for (int k = 0; k < kernel->params.count; k++) {
    const ir_param *param = &kernel->params.items[k];
    if (param->role == IR_ROLE_ARGUMENT) words[k] = args[k];
    if (param->role == IR_ROLE_GLOBAL) words[k] = (ir_word)param->global;
    if (param->role == IR_ROLE_SEED) words[k] = self->launches;
    if (param->role != IR_ROLE_RESULT) continue;
    tw_field_info info = {sizeof info, (tw_type)param->type, .components = param->components};
    ir_tree tree = ir_lay_out(self->arena, ir_simple_tree(self->arena, "result", &info));
    words[k] = (ir_word)self->fields.count;
    add_tree(self, &tree);
  }
  return words;
}

static void count_fault(void *user, const ir_inst *inst, const ir_word *values) {
  (void)values;
  model *self = user;
  if (inst->proved)
    fail(self->arena->failure, TW_ERROR_INTERNAL, "line %d: a proved %s faults", inst->position->line,
         ir_ops[inst->op].name);
  self->faults += inst->op != IR_PRINT;
}

void model_run(model *self, int number, const ir_word *args) {
  const ir_function *kernel = ir_prepare(self->arena, self->module->kernels.items[number], IR_CONTRACT);
  const ir_word *words = all_arguments(self, kernel, args);
  interpreter_argument *arguments = NEW_ARRAY(self->arena, interpreter_argument, kernel->params.count);
  for (int k = 0; k < kernel->params.count; k++) {
    arguments[k].scalar = words[k];
    if (!kernel->params.items[k].is_field) continue;
    arguments[k].base = self->fields.items[words[k]].base;
    arguments[k].layout = self->fields.items[words[k]].layout;
  }
  interpret(self->arena, kernel, arguments, count_fault, self);
}

static int bind(model *self, operand added, void *base) {
  PUSH(self->arena, self->bound, (interpreter_argument){added.known.scalar, base, added.known.layout});
  return add_operand(self->arena, &self->window, added);
}

static int operand_for(model *self, const ir_param *param, const ir_word *word) {
  if (param->role == IR_ROLE_TEMPORARY)
    return bind(self, (operand){param->name, {.layout = param->layout}, .is_temporary = true},
                NEW_ARRAY(self->arena, ir_word, param->layout->span));
  if (!param->is_field) return bind(self, (operand){param->name, .known.scalar = *word}, NULL);
  model_field *field = &self->fields.items[*word];
  if (field->operand < 0)
    field->operand = bind(self, (operand){field->name, .known.layout = field->layout}, field->base);
  return field->operand;
}

static offloaded offload_for(model *self, const ir_function *kernel, const ir_word *words) {
  field_binding *bindings = NEW_ARRAY(self->arena, field_binding, kernel->params.count);
  for (int k = 0; k < kernel->params.count; k++) {
    if (!kernel->params.items[k].is_field) continue;
    int first = 0;
    while (!kernel->params.items[first].is_field || words[first] != words[k]) first++;
    bindings[k] = (field_binding){self->fields.items[words[k]].static_layout, first};
  }
  return offload(self->arena, self->arena, kernel, bindings);
}

void model_queue(model *self, int number, const ir_word *args) {
  arena *arena = self->arena;
  const ir_function *kernel = ir_prepare(arena, self->module->kernels.items[number], IR_CONTRACT);
  const ir_word *words = all_arguments(self, kernel, args);
  offloaded launch = offload_for(self, kernel, words);
  int *operands = NEW_ARRAY(arena, int, launch.params.count);
  for (int k = 0; k < launch.params.count; k++)
    operands[k] = operand_for(self, &launch.params.items[k], &words[min64(k, kernel->params.count)]);

  EACH (made, launch.tasks) {
    const bool *decides = deciding_scalars(arena, made->function);
    for (int k = 0; k < made->function->params.count; k++)
      self->window.operands.items[operands[made->sources[k]]].known.has_scalar |= decides[k] && !self->hides_scalars;
  }
  EACH (made, launch.tasks) {
    ir_verify(arena, made->function, "offloading");
    int *own = NEW_ARRAY(arena, int, made->function->params.count);
    for (int k = 0; k < made->function->params.count; k++) own[k] = operands[made->sources[k]];
    const known_param *known = known_params(arena, &self->window, made->function, own);
    PUSH(arena, self->window.tasks,
         (task){made->function, analyse_task(arena, arena, made->function, known), own,
                .source = self->window.tasks.count});
  }
}

/* ---- Windows ---- */

static void run_task(model *self, const task *task) {
  ir_verify(self->arena, task->function, "the passes");
  interpreter_argument *arguments = NEW_ARRAY(self->arena, interpreter_argument, task->function->params.count);
  for (int k = 0; k < task->function->params.count; k++) arguments[k] = self->bound.items[task->operands[k]];
  interpret(self->arena, task->function, arguments, count_fault, self);
}

void model_flush(model *self, pass_context *passes, dice *dice) {
  arena *arena = self->arena;
  run_passes(passes, &self->window);
  int count = self->window.tasks.count;
  graph edges = graph_of(arena, &self->window, true);
  schedule plan = schedule_graph(arena, arena, count, &edges);
  check_schedule(arena, &plan, &edges, false);

  int_vector ready = {0};
  for (int number = 0; number < count; number++)
    if (!plan.waits[number]) PUSH(arena, ready, number);
  while (ready.count) {
    int chosen = roll(dice, ready.count), number = ready.items[chosen];
    ready.items[chosen] = ready.items[--ready.count];
    run_task(self, &self->window.tasks.items[number]);
    for (int k = plan.first_successor[number]; k < plan.first_successor[number + 1]; k++)
      if (!--plan.waits[plan.successors[k]]) PUSH(arena, ready, plan.successors[k]);
  }
  self->window = (task_list){0};
  self->bound.count = 0;
  EACH (field, self->fields) field->operand = -1;
}
