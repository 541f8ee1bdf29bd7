/* Makes an agenda. Remote items that follow each other form a group, which becomes one kernel. */
#include "sfg/program/agenda.h"

#include "sfg/base/map.h"
#include "sfg/ir/build.h"

typedef struct group {
  ir_builder builder;
  int step;
  const ir_block *stretch; /* of the code: what it was launched in */
} group;

/* Where an instruction of the source has gone. */
typedef struct whereabouts {
  group *home;            /* of a remote one, */
  ir_inst *there;         /* and what it is there */
  int cell, fetched_cell; /* that hold it, as fields; 0 for none yet */
  const group *guest;     /* the last group that has it */
  int step;               /* of a LAUNCH */
} whereabouts;

typedef struct maker {
  ir_copier remote; /* into the group that is being filled */
  ir_copier local;  /* into the code */
  arena *arena, *scratch;
  const ir_module *module;
  const ir_function *program;
  sides sides;
  agenda *agenda;
  whereabouts *where; /* by id */
  group *filled, *open, *last;
  int_map params; /* by step and field: 1 + the parameter of the step's group */
  int_map copies; /* by a kernel and which of its operands are fields: the copy's number as a callee */
} maker;

/* ---- Cells ---- */

static ir_type stored_type(ir_type type) { return type == IR_BOOL ? IR_I32 : type; }

/* Returns 1 + its number as a field. */
static int add_cell(maker *self, const ir_inst *value, int components, bool is_fetched) {
  int length = value->op == IR_LOCAL ? value->part : 0;
  const char *name = value->text ? value->text : arena_printf(self->arena, "cell%d", self->agenda->cells.count);
  PUSH(self->arena, self->agenda->cells, (agenda_cell){name, stored_type(value->type), components, length, is_fetched});
  return self->program->params.count + self->agenda->cells.count;
}

/* The group's parameter for an operand. */
static int param_for(maker *self, group *user, agenda_operand operand, ir_param wanted) {
  agenda_step *step = &self->agenda->steps.items[user->step];
  if (operand.is_field) {
    int *known = map_at(self->scratch, &self->params, pair_key(user->step, operand.number));
    if (*known) return *known - 1;
    *known = step->operands.count + 1;
  }
  wanted.role = IR_ROLE_ARGUMENT;
  PUSH(self->arena, step->operands, operand);
  PUSH(self->arena, user->builder.function->params, wanted);
  return step->operands.count - 1;
}

static int cell_param(maker *self, group *user, int cell) {
  const agenda_cell *own = &self->agenda->cells.items[cell - 1 - self->program->params.count];
  return param_for(self, user, (agenda_operand){true, cell - 1},
                   (ir_param){own->name, .is_field = true, own->type, own->components, own->length > 0});
}

static void store(maker *self, group *user, int cell, ir_inst *value) {
  value = ir_cast(&user->builder, stored_type(value->type), value);
  ir_access(&user->builder, IR_STORE, cell_param(self, user, cell), 0, 0, NULL, value);
}

static ir_inst *load(maker *self, int cell, int component, ir_type type) {
  ir_builder *builder = &self->remote.builder;
  return ir_cast(builder, type,
                 ir_access(builder, IR_LOAD, cell_param(self, self->filled, cell), component, 0, NULL, NULL));
}

/* Of a remote value or variable. A RESULT is a component of its cell. */
static int cell_of(maker *self, const ir_inst *value) {
  whereabouts *own = &self->where[(value->op == IR_RESULT ? value->args[0] : value)->id];
  if (own->cell) return own->cell;
  bool is_result = value->op == IR_RESULT;
  own->cell =
      add_cell(self, value, is_result ? self->module->kernels.items[value->args[0]->part]->result_count : 1, false);
  if (is_result)
    self->agenda->steps.items[own->step].result = own->cell - 1;
  else if (value->op != IR_LOCAL)
    store(self, own->home, own->cell, own->there);
  return own->cell;
}

/* ---- Groups ---- */

static int add_step(maker *self, agenda_step_kind kind, int callee, const ir_position *position) {
  PUSH(self->arena, self->agenda->steps, (agenda_step){kind, callee, NO_CELL, .position = position});
  return self->agenda->steps.count - 1;
}

static ir_inst *emit_step(maker *self, int step, ir_type type) {
  self->local.builder.position = self->agenda->steps.items[step].position;
  ir_inst *inst = ir_emit(&self->local.builder, IR_STEP, type, 0, NULL);
  inst->part = step;
  return inst;
}

static int add_kernel(maker *self, ir_function *function, bool is_copy) {
  PUSH(self->arena, self->agenda->kernels, (struct agenda_kernel){function, is_copy});
  return self->module->kernels.count + self->agenda->kernels.count - 1;
}

static void fill(maker *self, group *chosen, const ir_position *position) {
  self->filled = chosen;
  self->remote.builder = chosen->builder;
  self->remote.builder.position = position;
}

static void fill_open_group(maker *self, const ir_position *position) {
  if (!self->open) {
    ir_builder builder = ir_start_function(self->arena, self->program->name, position);
    self->open = self->last = NEW(self->scratch, group);
    *self->open = (group){builder, add_step(self, STEP_LAUNCH, add_kernel(self, builder.function, false), position),
                          self->local.builder.block};
    self->agenda->steps.items[self->open->step].is_its_own = true;
  }
  fill(self, self->open, position);
}

static void close_group(maker *self) {
  if (self->open) emit_step(self, self->open->step, IR_VOID);
  self->open = NULL;
}

static ir_inst *receive(maker *self, ir_inst *given) {
  ir_inst *stored = ir_cast(&self->local.builder, stored_type(given->type), given);
  ir_inst *param = ir_emit(&self->remote.builder, IR_PARAM, stored->type, 0, NULL);
  param->param = param_for(self, self->filled, (agenda_operand){false, stored->id},
                           (ir_param){given->text ? given->text : "value", .type = stored->type});
  return ir_cast(&self->remote.builder, given->type, param);
}

static ir_inst *copy_remotely(ir_copier *copier, const ir_inst *inst);

/* Makes a value from outside known in the group that is being filled. */
static ir_inst *bring_in(maker *self, const ir_inst *value) {
  whereabouts *own = &self->where[value->id];
  ir_inst **known = &self->remote.map[value->id];
  if (own->guest == self->filled) return *known;
  own->guest = self->filled;
  if (value->op == IR_CONST || value->op == IR_BEGIN || value->op == IR_END)
    return *known = copy_remotely(&self->remote, value);
  if (!self->sides.is_remote[value->id]) return *known = receive(self, ir_mapped(&self->local, value));
  return *known = load(self, cell_of(self, value), value->op == IR_RESULT ? value->part : 0, value->type);
}

static bool is_outside(const maker *self, const ir_inst *local) { return !self->where[local->id].home; }

/* A variable from outside the item is the thread's, and only read here, or else it lives in a cell. */
static ir_inst *access_variable(maker *self, const ir_inst *inst) {
  const ir_inst *local = inst->target;
  ir_builder *builder = &self->remote.builder;
  if (!self->sides.is_remote[local->id])
    return receive(self, ir_get(&self->local.builder, ir_mapped(&self->local, local), NULL));
  ir_inst *index = local->part ? ir_mapped(&self->remote, inst->args[0]) : NULL;
  ir_inst *value =
      ir_writes(inst) ? ir_cast(builder, stored_type(local->type), ir_mapped(&self->remote, ir_written(inst))) : NULL;
  ir_inst *access = ir_access(builder, inst->op - IR_GET + IR_LOAD,
                              cell_param(self, self->filled, cell_of(self, local)), 0, index != NULL, &index, value);
  access->combine = inst->combine;
  return inst->op == IR_SET ? access : ir_cast(builder, local->type, access);
}

static void clear_variable(maker *self, const ir_inst *local) {
  ir_builder builder = self->remote.builder;
  ir_inst *zero = ir_constant(&builder, stored_type(local->type), 0), *index = NULL;
  if (local->part) {
    ir_inst *bounds[] = {ir_constant(&builder, IR_I32, 0), ir_constant(&builder, IR_I32, (ir_word)local->part)};
    ir_inst *loop = ir_emit(&builder, IR_FOR, IR_VOID, 2, bounds);
    ir_enter(&builder, &loop->body);
    index = ir_index(&builder, loop, 0);
  }
  ir_access(&builder, IR_STORE, cell_param(self, self->filled, cell_of(self, local)), 0, index != NULL, &index, zero);
}

static ir_inst *copy_remotely(ir_copier *copier, const ir_inst *inst) {
  maker *self = (maker *)copier;
  if (ir_is_local_access(inst) && is_outside(self, inst->target)) return access_variable(self, inst);
  ir_inst *copy = ir_copy(copier, inst);
  if (ir_names_param(inst))
    copy->param =
        param_for(self, self->filled, (agenda_operand){true, inst->param}, self->program->params.items[inst->param]);
  return copy;
}

/* Arithmetic on the last group's values joins it, even past launches. */
static bool may_join_last(const maker *self, const ir_inst *item) {
  if (self->open || !self->last || self->last->stretch != self->local.builder.block) return false;
  if (!ir_has(item, IR_PURE) || ir_is_division(item)) return false;
  for (int k = 0; k < item->arg_count; k++)
    if (item->args[k]->op != IR_CONST && self->where[item->args[k]->id].guest != self->last) return false;
  return true;
}

static void add_remote_item(maker *self, const ir_inst *item) {
  if (item->op == IR_RESULT) return;
  if (may_join_last(self, item))
    fill(self, self->last, item->position);
  else
    fill_open_group(self, item->position);
  if (item->op == IR_LOCAL) {
    clear_variable(self, item);
    return;
  }
  ir_block all = all_of(self->scratch, item);
  EACH (each, all) {
    for (int k = 0; k < (*each)->arg_count; k++) bring_in(self, (*each)->args[k]);
    self->where[(*each)->id] = (whereabouts){self->filled, .guest = self->filled};
  }
  ir_rewrite(&self->remote, item);
  self->where[item->id].there = ir_mapped(&self->remote, item);
  if (item->op != IR_RETURN) return;
  self->filled->builder.function->result_type = self->program->result_type;
  self->filled->builder.function->result_count = self->program->result_count;
  self->agenda->steps.items[self->filled->step].result = PROGRAM_RESULT;
}

/* ---- Steps ---- */

/* As a field: a cell that has the value alone. */
static int own_cell(maker *self, const ir_inst *value, bool is_fetched) {
  whereabouts *own = &self->where[value->id];
  bool is_shared = value->op == IR_RESULT && self->module->kernels.items[value->args[0]->part]->result_count > 1;
  if (!is_fetched && !is_shared) return cell_of(self, value) - 1;
  int *cell = is_fetched ? &own->fetched_cell : &own->cell;
  if (*cell) return *cell - 1;
  int added = add_cell(self, value, 1, is_fetched);
  if (own->home) {
    store(self, own->home, *cell = added, own->there);
  } else {
    fill_open_group(self, value->position);
    store(self, self->filled, added, bring_in(self, value));
  }
  return added - 1;
}

static ir_inst *load_scalars(ir_copier *copier, const ir_inst *inst) {
  if (inst->op != IR_PARAM || !copier->builder.function->params.items[inst->param].is_field)
    return ir_copy(copier, inst);
  ir_inst *loaded = ir_access(&copier->builder, IR_LOAD, inst->param, 0, 0, NULL, NULL);
  loaded->text = inst->text;
  return loaded;
}

static bool takes(const ir_function *kernel, const agenda_step *step) {
  for (int k = 0; k < step->operands.count; k++)
    if (kernel->params.items[k].is_field != step->operands.items[k].is_field) return false;
  return true;
}

/* The step's kernel, or a copy of it that has fields for the scalars that are in cells. */
static int kernel_for(maker *self, const agenda_step *step) {
  const ir_function *kernel = self->module->kernels.items[step->callee];
  if (takes(kernel, step)) return step->callee;
  int_vector form = {0};
  PUSH(self->scratch, form, step->callee);
  EACH (operand, step->operands) PUSH(self->scratch, form, operand->is_field);
  int *copy = map_at(self->scratch, &self->copies, digest_of(form.items, (size_t)form.count * sizeof *form.items));
  if (*copy) return *copy;
  ir_copier copier = ir_start_copy(self->arena, kernel, load_scalars);
  for (int k = 0; k < step->operands.count; k++) {
    ir_param *param = &copier.builder.function->params.items[k];
    if (param->is_field || !step->operands.items[k].is_field) continue;
    param->is_field = true;
    param->components = 1;
  }
  ir_rewrite_block(&copier, &kernel->body);
  return *copy = add_kernel(self, copier.builder.function, true);
}

static void add_call(maker *self, const ir_inst *call) {
  agenda_step made = {call->op == IR_LAUNCH ? STEP_LAUNCH : STEP_HOST_TASK, call->part, NO_CELL, false, call->position};
  for (int k = 0; k < call->arg_count; k++) {
    const ir_inst *given = call->args[k];
    PUSH(self->arena, made.operands,
         given->op == IR_FIELD              ? (agenda_operand){true, given->param}
         : self->sides.is_remote[given->id] ? (agenda_operand){true, own_cell(self, given, made.kind == STEP_HOST_TASK)}
                                            : (agenda_operand){false, ir_mapped(&self->local, given)->id});
  }
  if (made.kind == STEP_LAUNCH) made.callee = kernel_for(self, &made);
  close_group(self);
  PUSH(self->arena, self->agenda->steps, made);
  emit_step(self, self->where[call->id].step = self->agenda->steps.count - 1, IR_VOID);
}

static ir_inst *fetch(maker *self, const ir_inst *value, const ir_position *position) {
  int cell = own_cell(self, value, true);
  close_group(self);
  int step = add_step(self, STEP_FETCH, 0, position);
  PUSH(self->arena, self->agenda->steps.items[step].operands, (agenda_operand){true, cell});
  return ir_cast(&self->local.builder, value->type, emit_step(self, step, stored_type(value->type)));
}

/* ---- The code ---- */

static void add_block(maker *self, const ir_block *block, ir_block *into);

static void add_control(maker *self, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++)
    if (self->sides.is_remote[inst->args[k]->id])
      self->local.map[inst->args[k]->id] = fetch(self, inst->args[k], inst->position);
  close_group(self);
  ir_inst *copy = ir_copy_header(&self->local, inst);
  add_block(self, &inst->body, &copy->body);
  add_block(self, &inst->other, &copy->other);
}

static void add_block(maker *self, const ir_block *block, ir_block *into) {
  ir_block *outer = ir_enter(&self->local.builder, into);
  EACH (each, *block) {
    const ir_inst *inst = *each;
    self->local.builder.position = inst->position;
    if (inst->op == IR_LAUNCH || inst->op == IR_HOST_TASK)
      add_call(self, inst);
    else if (self->sides.is_control[inst->id])
      add_control(self, inst);
    else if (self->sides.is_remote[inst->id])
      add_remote_item(self, inst);
    else if (inst->op != IR_FIELD)
      ir_rewrite(&self->local, inst);
  }
  close_group(self);
  ir_enter(&self->local.builder, outer);
}

agenda *make_agenda(arena *arena, struct arena *scratch, const ir_module *module, const ir_function *program) {
  program = forward_variables(scratch, program);
  maker self = {{.map = NEW_ARRAY(scratch, ir_inst *, program->id_count), .rewrite = copy_remotely},
                ir_start_copy(arena, program, NULL),
                arena,
                scratch,
                module,
                program,
                choose_sides(scratch, program),
                NEW(arena, agenda),
                NEW_ARRAY(scratch, whereabouts, program->id_count)};
  ir_function *code = self.local.builder.function;
  add_block(&self, &program->body, &code->body);
  self.agenda->code = code;
  return self.agenda;
}
