/* Translates statements. */
#include "sfg/ir/parse/translator.h"

/* A `var` of more components than this is an array, however it is indexed. */
enum { MAX_SPLIT_COMPONENTS = 16 };

static void translate_statements(translator *self, const statement_list *list, bool is_tail) {
  if (!list->count) return;
  source_descend(self->file, list->items[0]->at);
  scope_open(self);
  for (int k = 0; k < list->count; k++) translate_statement(self, list->items[k], is_tail && k == list->count - 1);
  scope_close(self);
  source_ascend(self->file);
}

/* ---- Declarations and assignments ---- */

static const char *component_name(translator *self, const symbol *name, value_type type, int component) {
  return type.length ? arena_printf(self->builder.arena, "%s_%d", name->name, component) : name->name;
}

static value initial_value(translator *self, const statement *node) {
  value initial = translate_expression(self, node->value);
  if (node->type.scalar == IR_VOID) return value_settle(self, node->value->at, initial);
  return value_convert(self, node->value->at, initial, node->type, node->name->name);
}

static bool starts_at_pointer(translator *self, const expression *node) {
  while (node->kind == EXPRESSION_INDEX) node = node->operands.items[0];
  return node->kind == EXPRESSION_NAME && scope_find(self, node)->kind == BINDING_MEMORY;
}

static void translate_let(translator *self, const statement *node) {
  bool is_in_memory = node->type.scalar == IR_VOID && starts_at_pointer(self, node->value);
  place from = is_in_memory ? translate_place(self, node->value) : (place){0};
  if (from.whole.kind == BINDING_MEMORY) {
    from.whole.name = node->name;
    scope_bind(self, node->at, from.whole);
    return;
  }
  value named = is_in_memory ? place_read(self, &from) : initial_value(self, node);
  for (int k = 0; k < component_count(named.type); k++)
    if (named.parts[k].kind == SCALAR_COMPUTED && !named.parts[k].inst->text)
      named.parts[k].inst->text = component_name(self, node->name, named.type, k);
  scope_bind(self, node->at, (binding){BINDING_VALUE, node->name, named, .fixed = "declare it with `var`, not `let`"});
}

/* A short vector with only literal indices becomes scalar locals, which later stages forward and reduce. */
static void translate_var(translator *self, const statement *node) {
  value initial = node->value ? initial_value(self, node) : (value){.type = node->type};
  value_type type = initial.type;
  bool is_array = type.length > MAX_SPLIT_COMPONENTS || (type.length && node->usage->has_computed_index);
  int count = is_array ? 1 : component_count(type);
  ir_inst **locals = NEW_ARRAY(self->scratch, ir_inst *, count);
  for (int k = 0; k < count; k++)
    locals[k] = is_array ? ir_local(&self->builder, type.scalar, type.length, node->name->name)
                         : ir_local(&self->builder, type.scalar, 0, component_name(self, node->name, type, k));
  place variable = {node->at, {BINDING_VARIABLE, node->name, {.type = type}, .locals = locals}, .type = type};
  if (node->value) place_assign(self, &variable, TOKEN_ASSIGN, initial);
  scope_bind(self, node->at, variable.whole);
}

static void translate_assignment(translator *self, const statement *node) {
  value operand = translate_expression(self, node->value);
  const expression *target = node->target;
  if (target->kind == EXPRESSION_NAME && !scope_declares(self, target->token.name))
    REFUSE(self, target->at, "%s is not declared; declare it with `let` or `var`", target->token.name->name);
  place to = translate_place(self, target);
  place_assign(self, &to, node->operation, operand);
}

/* ---- Branches ---- */

static void translate_into(translator *self, ir_block *block, const statement_list *list, bool is_tail) {
  ir_block *outer = ir_enter(&self->builder, block);
  translate_statements(self, list, is_tail);
  ir_enter(&self->builder, outer);
}

static void translate_if(translator *self, const statement *node, bool is_tail) {
  ir_inst *condition = value_emit(self, translate_condition(self, node->value), 0);
  ir_inst *inst = ir_emit(&self->builder, IR_IF, IR_VOID, 1, &condition);
  bool was_reachable = self->frame->is_reachable;
  translate_into(self, &inst->body, &node->body, is_tail);
  bool falls_through = self->frame->is_reachable;
  self->frame->is_reachable = was_reachable;
  if (node->other.count) translate_into(self, &inst->other, &node->other, is_tail);
  self->frame->is_reachable |= falls_through;
}

static void translate_block(translator *self, const statement *node, bool is_tail) {
  region labelled;
  region_open(self, &labelled, REGION_LABELLED, node->name);
  translate_statements(self, &node->body, is_tail);
  region_close(self, &labelled);
  self->frame->is_reachable |= labelled.is_left;
}

/* `break`, `continue` or `leave`. */
static void translate_jump(translator *self, const statement *node, region_kind kind, const char *word) {
  region *target = self->frame->regions;
  for (; target && (target->kind != kind || target->label != node->name); target = target->outer)
    if (target->kind == REGION_PARALLEL)
      REFUSE(self, node->at, "`%s` cannot go out of a parallel loop; `continue` ends one iteration", word);
  if (!target && node->name) REFUSE(self, node->at, "no block around this is named %s", node->name->name);
  if (!target) REFUSE(self, node->at, "`%s` is outside any loop", word);
  region_leave(self, target);
  self->frame->is_reachable = false;
}

/* ---- Loops ---- */

static void translate_iteration(translator *self, const statement *loop) {
  region iteration;
  region_open(self, &iteration, REGION_ITERATION, NULL);
  if (loop->sizes.count) self->blocks->iteration = &iteration;
  translate_statements(self, &loop->body, false);
  region_close(self, &iteration);
}

static void translate_while(translator *self, const statement *node) {
  ir_builder *builder = &self->builder;
  region whole;
  region_open(self, &whole, REGION_LOOP, NULL);
  ir_block *outer = ir_enter(builder, &ir_emit(builder, IR_LOOP, IR_VOID, 0, NULL)->body);
  value condition = translate_condition(self, node->value);
  if (!value_is_constant(condition) || !condition.parts[0].bits) {
    ir_inst *is_done = ir_unary(builder, IR_NOT, value_emit(self, condition, 0));
    ir_block *body = ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &is_done)->body);
    region_leave(self, &whole);
    ir_enter(builder, body);
  }
  translate_iteration(self, node);
  ir_enter(builder, outer);
  region_close(self, &whole);
  self->frame->is_reachable = whole.is_left;
}

/* The begin and the end of a range, in one type. */
static void translate_range(translator *self, const loop_axis *axis, value bounds[2]) {
  const expression *nodes[] = {axis->begin, axis->end};
  for (int k = 0; k < 2; k++) bounds[k] = translate_expression(self, nodes[k]);
  ir_type type = axis->type;
  for (int k = 0; k < 2; k++)
    if (!bounds[k].is_untyped && (type == IR_VOID || (!axis->type && type == IR_I32))) type = bounds[k].type.scalar;
  value_type wanted = {type == IR_I64 ? IR_I64 : IR_I32, 0};
  for (int k = 0; k < 2; k++) bounds[k] = value_convert(self, nodes[k]->at, bounds[k], wanted, "this range");
}

/* Returns the field that the loop is over, or NULL. */
static const binding *emit_bounds(translator *self, const statement *loop, ir_inst **bounds) {
  const binding *field = NULL;
  if (loop->value) {
    field = scope_find_field(self, loop->value, "a loop with no `..`");
    if (field->axes != loop->axes.count)
      REFUSE(self, loop->value->at, "%s has %s but the loop has %s", field->name->name,
             source_counted(self->file, field->axes, "axis", "axes"),
             source_counted(self->file, loop->axes.count, "index", "indices"));
  }
  for (int number = 0; number < loop->axes.count; number++) {
    const loop_axis *axis = &loop->axes.items[number];
    value range[2];
    if (!field) translate_range(self, axis, range);
    for (int k = 0; k < 2; k++)
      bounds[2 * number + k] = field ? ir_bound(&self->builder, k ? IR_END : IR_BEGIN, axis->type ? axis->type : IR_I32,
                                                field->param, number)
                                     : value_emit(self, range[k], 0);
  }
  return field;
}

static void translate_counted(translator *self, const statement *node) {
  ir_builder *builder = &self->builder;
  bool is_parallel = node->kind == STATEMENT_PARALLEL, was_reachable = self->frame->is_reachable;
  ir_inst *bounds[2 * TW_MAX_AXES], *loop = NULL;
  const binding *field = emit_bounds(self, node, bounds);
  ir_word sizes = translate_block_sizes(self, node);
  region whole;
  region_open(self, &whole, is_parallel ? REGION_PARALLEL : REGION_LOOP, NULL);
  scope_open(self);
  for (int number = 0; number < node->axes.count; number++) {
    if (number) source_descend(self->file, node->axes.items[number].at);
    if (!is_parallel)
      loop = ir_emit(builder, IR_FOR, IR_VOID, 2, &bounds[2 * number]);
    else if (!loop)
      loop = ir_emit(builder, IR_PARALLEL, IR_VOID, 2 * node->axes.count, bounds);
    if (field && !number) ir_loop_over(loop, field->param);
    ir_enter(builder, &loop->body);
    const loop_axis *axis = &node->axes.items[number];
    ir_inst *index = ir_index(builder, loop, is_parallel ? number : 0);
    index->text = axis->name->name;
    scope_bind(self, axis->at,
               (binding){BINDING_VALUE, axis->name, value_of(self, axis->at, index),
                         .fixed = "it is a loop's index; copy it to a `var`"});
  }
  block_loop *outer = self->blocks, blocks = {loop};
  if (sizes) {
    loop->bits = sizes;
    self->blocks = &blocks;
  }
  translate_iteration(self, node);
  self->blocks = outer;
  for (int number = 1; number < node->axes.count; number++) source_ascend(self->file);
  scope_close(self);
  ir_enter(builder, whole.parent);
  region_close(self, &whole);
  self->frame->is_reachable = was_reachable;
}

/* ---- Any statement ---- */

void translate_statement(translator *self, const statement *node, bool is_tail) {
  translator_spend(self, node->at, 1);
  translator_locate(self, node->at);
  switch (node->kind) {
  case STATEMENT_LET: translate_let(self, node); break;
  case STATEMENT_VAR: translate_var(self, node); break;
  case STATEMENT_SHARED: translate_shared(self, node); break;
  case STATEMENT_ASSIGN: translate_assignment(self, node); break;
  case STATEMENT_CALL: translate_call(self, node->value); break;
  case STATEMENT_IF: translate_if(self, node, is_tail); break;
  case STATEMENT_WHILE: translate_while(self, node); break;
  case STATEMENT_FOR:
  case STATEMENT_PARALLEL: translate_counted(self, node); break;
  case STATEMENT_BLOCK: translate_block(self, node, is_tail); break;
  case STATEMENT_LEAVE: translate_jump(self, node, REGION_LABELLED, "leave"); break;
  case STATEMENT_BREAK: translate_jump(self, node, REGION_LOOP, "break"); break;
  case STATEMENT_CONTINUE: translate_jump(self, node, REGION_ITERATION, "continue"); break;
  case STATEMENT_RETURN: translate_return(self, node, is_tail); break;
  }
}
