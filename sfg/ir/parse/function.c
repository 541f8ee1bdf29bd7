/* Translates kernels and programs, and inlines the funcs and programs that they call. */
#include "sfg/ir/parse/translator.h"

/* ---- Bodies and results ---- */

static void store_result(translator *self, value result) {
  ir_builder *builder = &self->builder;
  ir_block *locals = &self->frame->body.locals, *outer = ir_enter(builder, locals);
  while (locals->count < component_count(result.type)) ir_local(builder, result.type.scalar, 0, NULL);
  ir_enter(builder, outer);
  for (int k = 0; k < locals->count; k++) ir_set(builder, locals->items[k], NULL, value_emit(self, result, k));
}

void translate_return(translator *self, const statement *node, bool is_tail) {
  frame *current = self->frame;
  const declaration *owner = current->owner;
  const char *name = owner->name->name;
  for (const region *around = current->regions; around; around = around->outer)
    if (around->kind == REGION_PARALLEL)
      REFUSE(self, node->at, "`return` cannot go out of a parallel loop; `continue` ends one iteration");
  if (node->value && owner->type.scalar == IR_VOID)
    REFUSE(self, node->at, "%s has no result; declare one as in `-> f32`", name);
  if (!node->value && owner->type.scalar != IR_VOID)
    REFUSE(self, node->at, "%s must return a value of type %s", name, value_type_spelling(self->file, owner->type));
  if (node->value) {
    value result =
        value_convert(self, node->value->at, translate_expression(self, node->value), owner->type, "`return`");
    bool is_only_return = node == owner->body.items[owner->body.count - 1] && !current->body.locals.count;
    if (is_only_return)
      current->result = result;
    else
      store_result(self, result);
  }
  if (!is_tail) {
    if (!current->body.block) current->early_return = node->at;
    region_leave(self, &current->body);
  }
  current->is_reachable = false;
}

static value load_result(translator *self, const frame *ended) {
  const declaration *owner = ended->owner;
  if (owner->type.scalar == IR_VOID || ended->result.parts) return ended->result;
  if (ended->is_reachable) REFUSE(self, owner->end, "%s can end without returning a value", owner->name->name);
  value result = value_create(self, owner->end, owner->type);
  /* A body with no `return` at all ends in an endless loop. */
  for (int k = 0; k < component_count(owner->type); k++)
    result.parts[k] = ended->body.locals.count
                          ? (scalar){SCALAR_COMPUTED, .inst = ir_get(&self->builder, ended->body.locals.items[k], NULL)}
                          : (scalar){SCALAR_CONSTANT, .bits = 0};
  return result;
}

static void require_loops_before_return(const translator *self, const frame *kernel) {
  if (!kernel->body.block) return;
  EACH (inst, kernel->body.block->body)
    if ((*inst)->op == IR_PARALLEL)
      REFUSE(self, kernel->early_return,
             "a kernel cannot return before one of its parallel loops; put the condition inside the loop, or make its "
             "range empty");
}

/* `arguments` has a binding for each parameter. */
static value translate_body(translator *self, declaration *function, const binding *arguments) {
  frame *caller = self->frame, current = {.owner = function, .is_reachable = true};
  self->frame = &current;
  function->is_open = function->is_translated = true;
  source_descend(self->file, function->at);
  scope_open(self);
  for (int k = 0; k < function->parameters.count; k++) scope_bind(self, function->parameters.items[k].at, arguments[k]);
  scope_open(self);
  region_open(self, &current.body, REGION_BODY, NULL);
  for (int k = 0; k < function->body.count; k++) {
    /* What comes before the first `return` stays outside the region, so its parallel loops stay tasks. */
    if (!current.body.block) current.body.start = self->builder.block->count;
    translate_statement(self, function->body.items[k], k == function->body.count - 1);
  }
  region_close(self, &current.body);
  scope_close(self);
  scope_close(self);
  source_ascend(self->file);
  function->is_open = false;
  self->frame = caller;
  if (function->kind == DECLARATION_KERNEL) require_loops_before_return(self, &current);
  return load_result(self, &current);
}

static binding value_parameter(const parameter *declared, value argument) {
  return (binding){BINDING_VALUE, declared->name, argument, .fixed = "it is a parameter; copy it to a `var`"};
}

static binding field_parameter(const parameter *declared, int param) {
  return (binding){BINDING_FIELD, declared->name, {.type = declared->type}, .param = param, .axes = declared->axes};
}

/* ---- Calls ---- */

static const char *field_type_spelling(const translator *self, value_type type, int axes) {
  const char *cell = value_type_spelling(self->file, type);
  return axes ? arena_printf(self->scratch, "%s[%.*s]", cell, axes - 1, ",,,,,,,")
              : arena_printf(self->scratch, "&%s", cell);
}

void call_require_field(const translator *self, const expression *argument, const parameter *wanted, value_type type,
                        int axes) {
  if (type.scalar != wanted->type.scalar || component_count(type) != component_count(wanted->type) ||
      axes != wanted->axes)
    REFUSE(self, argument->at, "the parameter %s takes %s, but %s is %s", wanted->name->name,
           field_type_spelling(self, wanted->type, wanted->axes), argument->token.name->name,
           field_type_spelling(self, type, axes));
}

static binding pass_argument(translator *self, const parameter *declared, const expression *node) {
  const char *name = declared->name->name;
  if (declared->memory.pointers) return pass_pointer(self, declared, node);
  if (!declared->is_field)
    return value_parameter(declared,
                           value_convert(self, node->at, translate_expression(self, node), declared->type, name));
  translator_spend(self, node->at, 1);
  const binding *field = scope_find_cells(self, node, name);
  call_require_field(self, node, declared, field->value.type, field->axes);
  binding passed = field_parameter(declared, field->param);
  passed.locals = field->locals;
  passed.sizes = field->sizes;
  return passed;
}

value translate_inlined(translator *self, declaration *callee, const expression *call) {
  const char *name = callee->name->name;
  if (self->wants_constant) REFUSE(self, call->at, "%s runs only in a kernel, but a constant is needed here", name);
  if (callee->is_open)
    REFUSE(self, call->at, "%s calls itself, but a %s is inlined and cannot be recursive", name,
           callee->kind == DECLARATION_FUNC ? "func" : "program");
  int count = callee->parameters.count;
  call_require_arguments(self, call, count, count);
  binding *arguments = NEW_ARRAY(self->scratch, binding, count);
  for (int k = 0; k < count; k++)
    arguments[k] = pass_argument(self, &callee->parameters.items[k], call->operands.items[k]);
  /* A body is checked in full wherever it is called, since that may be the only check that it gets. */
  int untaken_depth = self->untaken_depth;
  self->untaken_depth = 0;
  value result = translate_body(self, callee, arguments);
  self->untaken_depth = untaken_depth;
  return result;
}

/* ---- Whole functions ---- */

static binding receive_argument(translator *self, const parameter *declared) {
  ir_builder *builder = &self->builder;
  ir_function *function = builder->function;
  value_type type = declared->type;
  const char *name = declared->name->name;
  if (declared->memory.pointers) return receive_pointer(self, declared);
  if (declared->is_field) {
    PUSH(builder->arena, function->params,
         (ir_param){name, IR_ROLE_ARGUMENT, true, type.scalar, component_count(type), .axes = declared->axes});
    return field_parameter(declared, function->params.count - 1);
  }
  value received = value_create(self, declared->at, type);
  for (int k = 0; k < component_count(type); k++) {
    ir_inst *inst = received.parts[k].inst = ir_emit(builder, IR_PARAM, type.scalar, 0, NULL);
    inst->param = function->params.count;
    PUSH(builder->arena, function->params,
         (ir_param){type.length ? arena_printf(builder->arena, "%s[%d]", name, k) : name, .type = type.scalar});
  }
  return value_parameter(declared, received);
}

ir_function *translate_function(translator *self, declaration *function) {
  arena *memory = function->kind == DECLARATION_FUNC ? self->scratch : self->file->arena;
  translator_start(self, memory, function->name->name, function->at);
  ir_function *translated = self->builder.function;
  binding *arguments = NEW_ARRAY(self->scratch, binding, function->parameters.count);
  for (int k = 0; k < function->parameters.count; k++)
    arguments[k] = receive_argument(self, &function->parameters.items[k]);
  /* A func on its own is checked as if a loop in blocks had called it. */
  block_loop supposed = {.iteration = &(region){0}};
  self->blocks = function->kind == DECLARATION_FUNC ? &supposed : NULL;
  value result = translate_body(self, function, arguments);
  self->blocks = NULL;
  if (result.type.scalar != IR_VOID) {
    translated->result_type = result.type.scalar;
    translated->result_count = component_count(result.type);
    ir_inst **components = NEW_ARRAY(self->scratch, ir_inst *, translated->result_count);
    for (int k = 0; k < translated->result_count; k++) components[k] = value_emit(self, result, k);
    ir_emit(&self->builder, IR_RETURN, IR_VOID, translated->result_count, components);
  }
  translator_spend(self, function->at, 0);
  return translated;
}
