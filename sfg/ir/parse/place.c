/* Reading, assigning and updating variables, the cells of fields, and the components of both. */
#include "sfg/ir/parse/translator.h"

#include <string.h>

static const char *name_of(const place *named) { return named->whole.name ? named->whole.name->name : "this value"; }

/* ---- Finding a place ---- */

static void index_field(translator *self, place *field, const expression *node) {
  int count = 0, axes = field->whole.axes;
  for (int k = 1; k < node->operands.count; k++) {
    const expression *operand = node->operands.items[k];
    value index = value_index(self, operand->at, translate_expression(self, operand));
    for (int part = 0; part < component_count(index.type); part++, count++)
      if (count < axes) field->indices[count] = value_emit(self, index, part);
  }
  if (count != axes)
    REFUSE(self, node->at, "%s has %s but is indexed with %d", name_of(field),
           source_counted(self->file, axes, "axis", "axes"), count);
  field->needs_indices = false;
}

static void index_vector(translator *self, place *vector, const expression *node) {
  int length = vector->type.length;
  if (!length && vector->whole.kind == BINDING_FIELD && !vector->whole.axes && !vector->is_component)
    REFUSE(self, node->at, "%s has no axes; its bare name is its cell", name_of(vector));
  if (!length) REFUSE(self, node->at, "%s gives a scalar here, which has no components to index", name_of(vector));
  if (node->operands.count != 2) REFUSE(self, node->at, "a vector takes one index, not %d", node->operands.count - 1);
  const expression *operand = node->operands.items[1];
  value written = translate_expression(self, operand), index = value_index(self, operand->at, written);
  if (index.type.length) REFUSE(self, operand->at, "a vector's index is a scalar, not a vector");
  vector->is_component = true;
  vector->type.length = 0;
  if (value_is_constant(index)) {
    ir_word component = index.parts[0].bits;
    vector->component = component < (ir_word)length ? (int)component : 0;
    if (component < (ir_word)length || self->untaken_depth) return;
    /* A typed constant may be an inlined argument under a guard, so it faults only if the access runs. */
    if (written.is_untyped || self->wants_constant)
      REFUSE(self, operand->at, "%s has %s, so there is no component %lld", name_of(vector),
             source_counted(self->file, length, "component", "components"), (long long)component);
  }
  vector->computed_component = value_emit(self, index, 0);
}

/* `v.x` as `v[0]`. */
static const expression *as_index(translator *self, const expression *node) {
  static const char components[] = "xyzw";
  token name = node->token;
  const char *letter = name.length == 1 ? strchr(components, *name.start) : NULL;
  if (!letter && !strcmp(name.name->name, "shape")) REFUSE(self, name.at, "there is no .shape; write extent(x, axis)");
  if (!letter) REFUSE(self, name.at, "there is no .%s; the components are .x, .y, .z and .w", name.name->name);
  expression number = {EXPRESSION_LITERAL, .at = name.at,
                       .token = {TOKEN_WHOLE, name.at, .whole = letter - components}};
  expression *indexed = COPY_ARRAY(self->scratch, expression, node, 1);
  indexed->operands = (expression_list){0};
  PUSH(self->scratch, indexed->operands, node->operands.items[0]);
  PUSH(self->scratch, indexed->operands, COPY_ARRAY(self->scratch, expression, &number, 1));
  return indexed;
}

place translate_place(translator *self, const expression *node) {
  place result = {.at = node->at};
  if (node->kind == EXPRESSION_INDEX) {
    source_descend(self->file, node->at);
    result = translate_place(self, node->operands.items[0]);
    source_ascend(self->file);
    if (result.whole.kind == BINDING_MEMORY)
      follow_pointer(self, &result, node);
    else
      (result.needs_indices ? index_field : index_vector)(self, &result,
                                                          node->token.kind == TOKEN_NAME ? as_index(self, node) : node);
    return result;
  }
  if (node->kind == EXPRESSION_NAME)
    result.whole = *scope_find(self, node);
  else
    result.whole = (binding){BINDING_VALUE, .value = translate_expression(self, node),
                             .fixed = "only a `var` or a field's cell can"};
  result.type = result.whole.value.type;
  result.needs_indices = result.whole.kind == BINDING_FIELD && result.whole.axes > 0;
  return result;
}

/* ---- Accesses ---- */

ir_inst *access_local(translator *self, ir_inst *local, ir_inst *index, request asked) {
  if (asked.kind == ACCESS_READ) return ir_get(&self->builder, local, index);
  ir_inst *inst = ir_set(&self->builder, local, index, asked.operand);
  if (asked.kind == ACCESS_UPDATE) {
    inst->op = IR_UPDATE;
    inst->type = local->type;
    inst->combine = asked.combine;
  }
  return inst;
}

static ir_inst *access_component(translator *self, const place *where, int component, request asked) {
  static const ir_op field_ops[] = {IR_LOAD, IR_STORE, IR_ATOMIC};
  const binding *whole = &where->whole;
  if (whole->sizes) return access_shared(self, where, component, asked);
  if (whole->kind == BINDING_FIELD) {
    ir_inst *flat =
        where->is_flat ? ir_with_constant(&self->builder, IR_ADD, where->indices[0], (ir_word)component) : NULL;
    ir_inst *inst = ir_access(&self->builder, field_ops[asked.kind], whole->param, flat ? 0 : component, whole->axes,
                              flat ? &flat : where->indices, asked.operand);
    inst->combine = asked.combine;
    return inst;
  }
  if (!whole->locals[0]->part) return access_local(self, whole->locals[component], NULL, asked);
  return access_local(self, whole->locals[0], ir_constant(&self->builder, IR_I32, (ir_word)component), asked);
}

/* An access names its component, so one that is known only at run time takes a test for each. */
static ir_inst *access_any_component(translator *self, const place *where, request asked) {
  ir_builder *builder = &self->builder;
  ir_inst *index = where->computed_component;
  int length = where->whole.value.type.length;
  translator_spend(self, where->at, length);
  ir_inst *as_unsigned = ir_cast(builder, index->type == IR_I32 ? IR_U32 : IR_U64, index);
  ir_inst *is_in_range = ir_with_constant(builder, IR_LT, as_unsigned, (ir_word)length);
  ir_inst *check = ir_emit(builder, IR_ASSERT, IR_VOID, 2, (ir_inst *[]){is_in_range, index});
  check->part = TW_ERROR_RANGE;
  check->text = arena_printf(builder->arena, "component %c of %s is outside 0..%d", IR_HOLE, name_of(where), length);

  ir_inst *result = asked.kind == ACCESS_WRITE ? NULL : ir_local(builder, where->type.scalar, 0, NULL);
  for (int k = 0; k < length; k++) {
    ir_inst *matches = ir_with_constant(builder, IR_EQ, index, (ir_word)k);
    ir_block *outer = ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &matches)->body);
    ir_inst *old = access_component(self, where, k, asked);
    if (result) ir_set(builder, result, NULL, old);
    ir_enter(builder, outer);
  }
  return result ? ir_get(builder, result, NULL) : NULL;
}

/* `operand` is NULL for a read. Gives what the place held, unless it is a plain write. */
static value access_place(translator *self, const place *where, access_kind kind, ir_op combine, const value *operand) {
  const binding *whole = &where->whole;
  if (whole->kind == BINDING_FIELD || where->computed_component) translator_locate(self, where->at);
  value old = value_create(self, where->at, where->type);
  for (int k = 0; k < component_count(where->type); k++) {
    request asked = {kind, combine, operand ? value_emit(self, *operand, k) : NULL};
    if (!where->computed_component)
      old.parts[k].inst = access_component(self, where, where->component + k, asked);
    else if (whole->kind == BINDING_VARIABLE && whole->locals[0]->part)
      old.parts[k].inst = access_local(self, whole->locals[0], where->computed_component, asked);
    else
      old.parts[k].inst = access_any_component(self, where, asked);
  }
  return old;
}

/* A value is indexed at run time by way of a local array. */
static value read_any_component(translator *self, const place *from) {
  value vector = value_settle(self, from->at, from->whole.value);
  ir_builder *builder = &self->builder;
  translator_locate(self, from->at);
  ir_inst *array = ir_local(builder, vector.type.scalar, vector.type.length, from->whole.name ? name_of(from) : NULL);
  for (int k = 0; k < vector.type.length; k++) {
    ir_inst *element = value_emit(self, vector, k);
    ir_set(builder, array, ir_constant(builder, IR_I32, (ir_word)k), element);
  }
  return value_of(self, from->at, ir_get(builder, array, from->computed_component));
}

static void require_cell(const translator *self, const place *where) {
  const address *own = &where->whole.address;
  if (where->whole.kind == BINDING_MEMORY)
    REFUSE(self, where->at, "%s is a %s, which a kernel can neither compute with nor assign; %s", own->name,
           own->is_struct ? "struct" : "pointer", own->type.record ? "use its members" : "index it");
  if (where->needs_indices)
    REFUSE(self, where->at, "%s is a field with %s; index it to get at a cell", name_of(where),
           source_counted(self->file, where->whole.axes, "axis", "axes"));
}

value place_read(translator *self, const place *from) {
  require_cell(self, from);
  if (from->whole.kind != BINDING_VALUE) return access_place(self, from, ACCESS_READ, 0, NULL);
  if (from->computed_component) return read_any_component(self, from);
  translator_spend(self, from->at, component_count(from->type));
  return from->is_component ? value_component(from->whole.value, from->component) : from->whole.value;
}

static void require_assignable(const translator *self, const place *to) {
  require_cell(self, to);
  if (to->whole.kind == BINDING_VALUE) REFUSE(self, to->at, "%s cannot be assigned: %s", name_of(to), to->whole.fixed);
}

value place_update(translator *self, const place *to, ir_op combine, const char *user, value operand) {
  require_assignable(self, to);
  ir_type type = to->type.scalar;
  unsigned flags = ir_ops[combine].flags;
  if (!(flags & (ir_is_integer(type) ? IR_ON_INTEGERS : ir_is_float(type) ? IR_ON_FLOATS : IR_ON_BOOLS)))
    REFUSE(self, to->at, "`%s` does not work on %s, which holds %s", user, name_of(to), ir_type_name(type));
  operand =
      value_convert(self, to->at, operand, (value_type){type, operand.type.length ? to->type.length : 0}, name_of(to));
  if (combine == IR_SUB) operand = arithmetic_apply(self, to->at, IR_NEG, user, 1, &operand);
  return access_place(self, to, ACCESS_UPDATE, combine == IR_SUB ? IR_ADD : combine, &operand);
}

void place_assign(translator *self, const place *to, token_kind operation, value operand) {
  static const struct {
    token_kind operation;
    ir_op combine;
    const char *spelling;
  } atomics[] = {{TOKEN_PLUS, IR_ADD, "+="},      {TOKEN_MINUS, IR_SUB, "-="}, {TOKEN_STAR, IR_MUL, "*="},
                 {TOKEN_AMPERSAND, IR_AND, "&="}, {TOKEN_BAR, IR_OR, "|="},    {TOKEN_CARET, IR_XOR, "^="}};
  for (int k = 0; k < COUNT_OF(atomics); k++) {
    if (atomics[k].operation != operation) continue;
    place_update(self, to, atomics[k].combine, atomics[k].spelling, operand);
    return;
  }
  require_assignable(self, to);
  if (operation != TOKEN_ASSIGN) operand = arithmetic_operator(self, to->at, operation, place_read(self, to), operand);
  operand = value_convert(self, to->at, operand, to->type, name_of(to));
  access_place(self, to, ACCESS_WRITE, 0, &operand);
}
