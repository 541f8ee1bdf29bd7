/* Following pointers. A kernel never loads one: each pointer that it names becomes a parameter, which the launch finds
 * in the table of attachments. So the graph knows what every access touches, and a number is an element of an array. */
#include "sfg/ir/parse/translator.h"

#include <string.h>

static int derived_param(translator *self, source_place at, ir_param wanted) {
  ir_function *function = self->builder.function;
  translator_spend(self, at, 1);
  int64_t kind = (int64_t)wanted.pointer << 16 | wanted.role << 8 | wanted.type;
  int *known = map_at(self->scratch, &self->derived, pair_key(kind, wanted.offset));
  if (*known) return *known - 1;
  wanted.name = arena_string(self->builder.arena, wanted.name);
  PUSH(self->builder.arena, function->params, wanted);
  *known = function->params.count;
  return *known - 1;
}

static binding binding_of(symbol *name, address target) { return (binding){BINDING_MEMORY, name, .address = target}; }

binding receive_pointer(translator *self, const parameter *declared) {
  ir_function *function = self->builder.function;
  room_of(self, declared->memory);
  PUSH(self->builder.arena, function->params, (ir_param){declared->name->name, .type = IR_U64, .is_pointer = true});
  address target = {declared->memory, declared->name->name, function->params.count - 1};
  target.type.pointers--;
  return binding_of(declared->name, target);
}

static bool are_same(memory_type a, memory_type b) {
  return a.record == b.record && a.pointers == b.pointers && a.number.scalar == b.number.scalar &&
         component_count(a.number) == component_count(b.number);
}

binding pass_pointer(translator *self, const parameter *declared, const expression *node) {
  place given = translate_place(self, node);
  memory_type type = given.whole.address.type;
  type.pointers++;
  if (given.whole.kind != BINDING_MEMORY || !are_same(type, declared->memory))
    REFUSE(self, node->at, "the parameter %s takes %s, but this is %s", declared->name->name,
           memory_type_spelling(self, declared->memory),
           given.whole.kind == BINDING_MEMORY ? memory_type_spelling(self, type) : "no pointer");
  given.whole.address.is_struct = false;
  return binding_of(declared->name, given.whole.address);
}

/* ---- From an address to what lies there ---- */

static void reach_pointer(translator *self, place *where) {
  address *own = &where->whole.address;
  if (own->terms)
    REFUSE(self, where->at,
           "%s is a pointer behind an index that is not constant, so the launch cannot tell what it points at",
           own->name);
  ir_param member = {own->name,          IR_ROLE_MEMBER,          .type = IR_U64,
                     .is_pointer = true, .pointer = own->pointer, .offset = own->offset};
  *own = (address){own->type, own->name, derived_param(self, where->at, member)};
  own->type.pointers--;
}

static void reach_number(translator *self, place *where) {
  ir_builder *builder = &self->builder;
  address own = where->whole.address;
  ir_type type = own.type.number.scalar;
  int64_t size = ir_type_size(type);
  const char *name = builder->function->params.items[own.pointer].name;
  int view = derived_param(self, where->at, (ir_param){name, IR_ROLE_VIEW, true, type, 1, 1, .pointer = own.pointer});
  ir_inst *index = ir_emit(builder, IR_PARAM, IR_I64, 0, NULL);
  index->param = derived_param(self, where->at, (ir_param){"shift", IR_ROLE_SHIFT, .type = IR_I64, .pointer = view});
  if (own.offset) index = ir_with_constant(builder, IR_ADD, index, (ir_word)(own.offset / size));
  for (const address_term *term = own.terms; term; term = term->next)
    index = ir_binary(builder, IR_ADD, ir_with_constant(builder, IR_MUL, term->index, (ir_word)(term->stride / size)),
                      index);
  where->whole = (binding){BINDING_FIELD, where->whole.name, {.type = own.type.number}, .param = view, .axes = 1};
  where->type = own.type.number;
  where->indices[0] = index;
  where->is_flat = true;
}

static void index_pointer(translator *self, address *own, const expression *node) {
  if (own->is_struct) REFUSE(self, node->at, "%s is a struct, which has members and no indices", own->name);
  if (node->operands.count != 2) REFUSE(self, node->at, "a pointer takes one index, not %d", node->operands.count - 1);
  const expression *operand = node->operands.items[1];
  value index = value_index(self, operand->at, translate_expression(self, operand));
  if (index.type.length) REFUSE(self, operand->at, "a pointer's index is a scalar, not a vector");
  int64_t stride = room_of(self, own->type).bytes, number = (int64_t)index.parts[0].bits;
  if (value_is_constant(index) && number == (int32_t)number && own->offset == (int32_t)own->offset) {
    own->offset += number * stride;
    own->name = arena_printf(self->scratch, "%s[%d]", own->name, (int)number);
    return;
  }
  address_term term = {ir_cast(&self->builder, IR_I64, value_emit(self, index, 0)), stride, own->terms};
  own->terms = COPY_ARRAY(self->scratch, address_term, &term, 1);
  own->name = arena_printf(self->scratch, "%s[...]", own->name);
}

static void select_member(translator *self, address *own, token name) {
  if (!own->type.record || own->type.pointers)
    REFUSE(self, name.at, "%s points at %s, which has no members; index it first", own->name,
           memory_type_spelling(self, own->type));
  EACH (member, struct_named(self, own->type)->parameters) {
    translator_spend(self, name.at, 1);
    if (member->name != name.name) continue;
    own->type = member->memory;
    own->offset += member->offset;
    own->name = arena_printf(self->scratch, "%s.%s", own->name, name.name->name);
    return;
  }
  REFUSE(self, name.at, "the struct %s has no member %s", own->type.record->name, name.name->name);
}

void follow_pointer(translator *self, place *where, const expression *node) {
  address *own = &where->whole.address;
  if (strlen(own->name) > MAX_NAME_BYTES) own->name = arena_printf(self->scratch, "%.*s", MAX_NAME_BYTES, own->name);
  if (node->token.kind == TOKEN_NAME)
    select_member(self, own, node->token);
  else
    index_pointer(self, own, node);
  own->is_struct = true;
  if (own->type.pointers)
    reach_pointer(self, where);
  else if (!own->type.record)
    reach_number(self, where);
}
