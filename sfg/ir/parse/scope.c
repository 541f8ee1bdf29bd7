/* What surrounds the statement being translated: names, regions that can be left, its position, and the limits. */
#include "sfg/ir/parse/translator.h"

#include <string.h>

/* ---- Positions and limits ---- */

void translator_start(translator *self, arena *memory, const char *name, source_place at) {
  if (self->builder.function) self->steps += self->builder.function->id_count;
  self->builder = ir_start_function(memory, name, NULL);
  self->derived = (int_map){0};
  translator_locate(self, at);
  self->builder.function->position = self->builder.position;
}

void translator_spend(translator *self, source_place at, int steps) {
  const ir_function *function = self->builder.function;
  self->steps += steps;
  if (function->id_count > MAX_INSTRUCTIONS)
    REFUSE(self, at, "%s has more than %d instructions after inlining", function->name, MAX_INSTRUCTIONS);
  if (self->steps + function->id_count > MAX_STEPS)
    REFUSE(self, at, "the module takes more than %d steps to translate, after inlining", MAX_STEPS);
}

void translator_locate(translator *self, source_place at) {
  ir_position position = at.origin ? *at.origin : (ir_position){self->file->name, NULL, at.line, at.column};
  const ir_position *last = self->builder.position;
  if (last && last->file == position.file && last->line == position.line && last->column == position.column) return;
  position.kernel = self->builder.function->name;
  self->builder.position = COPY_ARRAY(self->builder.arena, ir_position, &position, 1);
}

/* ---- Names ---- */

void scope_open(translator *self) { self->scope++; }

void scope_close(translator *self) {
  for (; self->bindings && self->bindings->scope == self->scope; self->bindings = self->bindings->previous)
    self->bindings->name->binding = self->bindings->hidden;
  self->scope--;
}

void scope_bind(translator *self, source_place at, binding meaning) {
  meaning.hidden = meaning.name->binding;
  if (meaning.hidden && meaning.hidden->scope == self->scope)
    REFUSE(self, at, "%s is already declared, on line %d", meaning.name->name, meaning.hidden->at.line);
  meaning.at = at;
  meaning.frame = self->frame;
  meaning.scope = self->scope;
  meaning.previous = self->bindings;
  self->bindings = meaning.name->binding = COPY_ARRAY(self->scratch, binding, &meaning, 1);
}

static bool is_local(const translator *self, const symbol *name) {
  return name->binding && name->binding->frame == self->frame;
}

static bool is_named_number(const symbol *name) { return !strcmp(name->name, "inf") || !strcmp(name->name, "nan"); }

bool scope_declares(const translator *self, const symbol *name) {
  return is_local(self, name) || name->declaration || is_named_number(name);
}

/* A module's field becomes a parameter of each kernel that names it. */
static int global_param(translator *self, declaration *field) {
  ir_function *function = self->builder.function;
  if (field->user == function) return field->param;
  field->user = function;
  field->param = function->params.count;
  PUSH(self->builder.arena, function->params,
       (ir_param){field->name->name, IR_ROLE_GLOBAL, true, field->type.scalar, component_count(field->type),
                  field->axes, .global = field->number});
  return field->param;
}

static _Noreturn void refuse_name(const translator *self, const expression *node) {
  const symbol *name = node->token.name;
  if (name->declaration && name->declaration->kind == DECLARATION_STRUCT)
    REFUSE(self, node->at, "%s is a struct's type, not a value", name->name);
  if (name->declaration || name->builtin)
    REFUSE(self, node->at, "%s is %s, not a value", name->name,
           name->declaration && name->declaration->kind != DECLARATION_FUNC ? "a kernel, a program or a host task"
                                                                            : "a function");
  if (!strcmp(name->name, "True") || !strcmp(name->name, "False"))
    REFUSE(self, node->at, "write `%s` in place of `%s`", *name->name == 'T' ? "true" : "false", name->name);
  REFUSE(self, node->at, "%s is not declared", name->name);
}

const binding *scope_find(translator *self, const expression *node) {
  symbol *name = node->token.name;
  if (is_local(self, name)) return name->binding;
  declaration *global = name->declaration;
  binding found = {BINDING_VALUE, name, .fixed = "it is a constant"};
  if (global && global->kind == DECLARATION_FIELD) {
    if (self->wants_constant) REFUSE(self, node->at, "%s is a field, but a constant is needed here", name->name);
    found = (binding){
        BINDING_FIELD, name, {.type = global->type}, .param = global_param(self, global), .axes = global->axes};
  } else if (global && global->kind == DECLARATION_CONST) {
    found.value = translate_const(self, global, node->at);
  } else if (is_named_number(name)) {
    double number = *name->name == 'i' ? __builtin_inf() : __builtin_nan("");
    found.value = value_untyped(self, node->at, (scalar){SCALAR_REAL, .real = number});
  } else {
    refuse_name(self, node);
  }
  return COPY_ARRAY(self->scratch, binding, &found, 1);
}

const binding *scope_find_cells(translator *self, const expression *node, const char *user) {
  if (node->kind != EXPRESSION_NAME) REFUSE(self, node->at, "%s takes a field, by its name alone", user);
  const binding *found = scope_find(self, node);
  if (found->kind == BINDING_MEMORY)
    REFUSE(self, node->at, "%s takes a field, but %s is a pointer, which has no extent", user, found->name->name);
  if (found->kind != BINDING_FIELD) REFUSE(self, node->at, "%s takes a field, but %s is none", user, found->name->name);
  return found;
}

const binding *scope_find_field(translator *self, const expression *node, const char *user) {
  const binding *found = scope_find_cells(self, node, user);
  if (found->sizes) REFUSE(self, node->at, "%s takes a field, but %s is a shared array", user, found->name->name);
  return found;
}

/* ---- Regions ---- */

void region_open(translator *self, region *opened, region_kind kind, const symbol *label) {
  ir_block *parent = self->builder.block;
  *opened = (region){kind, label, parent, parent->count, .outer = self->frame->regions};
  self->frame->regions = opened;
}

void region_leave(translator *self, region *left) {
  left->is_left |= self->frame->is_reachable;
  if (!left->block) {
    ir_block unplaced = {0}, *before = ir_enter(&self->builder, &unplaced);
    left->block = ir_emit(&self->builder, IR_BLOCK, IR_VOID, 0, NULL);
    left->block->text = left->label ? left->label->name : NULL;
    ir_enter(&self->builder, before);
  }
  ir_emit(&self->builder, IR_LEAVE, IR_VOID, 0, NULL)->target = left->block;
}

void region_close(translator *self, region *closed) {
  self->frame->regions = closed->outer;
  if (!closed->block && !closed->locals.count) return;
  arena *memory = self->builder.arena;
  ir_block *parent = closed->parent, inside = {0};
  for (int k = closed->start; k < parent->count; k++) PUSH(memory, inside, parent->items[k]);
  parent->count = closed->start;
  EACH (local, closed->locals) PUSH(memory, *parent, *local);
  if (closed->block) {
    closed->block->body = inside;
    PUSH(memory, *parent, closed->block);
  } else {
    EACH (inst, inside) PUSH(memory, *parent, *inst);
  }
}
