/* Translates expressions, and the module's constants. */
#include "sfg/ir/parse/translator.h"

static value translate_literal(translator *self, const expression *node) {
  switch (node->token.kind) {
  case TOKEN_WHOLE: return value_untyped(self, node->at, (scalar){SCALAR_WHOLE, .whole = node->token.whole});
  case TOKEN_REAL: return value_untyped(self, node->at, (scalar){SCALAR_REAL, .real = node->token.real});
  case TOKEN_STRING: REFUSE(self, node->at, "a string is no value; it can only be printed, or explain an assert");
  default: return value_constant(self, node->at, IR_BOOL, node->token.kind == TOKEN_TRUE);
  }
}

static value translate_vector(translator *self, const expression *node) {
  int length = node->operands.count;
  if (length < 1 || length > IR_MAX_COMPONENTS)
    REFUSE(self, node->at, "a vector has 1 to %d components, not %d", IR_MAX_COMPONENTS, length);
  value *items = NEW_ARRAY(self->scratch, value, length);
  for (int k = 0; k < length; k++) {
    items[k] = translate_expression(self, node->operands.items[k]);
    if (items[k].type.length) REFUSE(self, node->operands.items[k]->at, "a vector holds scalars, not other vectors");
  }
  value common = value_common(self, node->at, "[...]", length, items);
  value result = value_create(self, node->at, (value_type){common.type.scalar, length});
  result.is_untyped = common.is_untyped;
  for (int k = 0; k < length; k++) {
    if (!common.is_untyped) items[k] = value_adopt(self, node->operands.items[k]->at, items[k], common.type.scalar);
    result.parts[k] = items[k].parts[0];
  }
  return result;
}

static value translate_unary(translator *self, const expression *node) {
  token_kind operation = node->token.kind;
  const expression *inner = node->operands.items[0];
  value operand = translate_expression(self, inner);
  if (operation == TOKEN_NOT) operand = value_condition(self, inner->at, operand);
  return arithmetic_apply(self, node->at, operation == TOKEN_MINUS ? IR_NEG : IR_NOT, token_spelling(operation), 1,
                          &operand);
}

static value translate_chain(translator *self, const expression *chain) {
  token_kind first = chain->operands.items[1]->joint;
  if (first == TOKEN_AND || first == TOKEN_OR) return translate_logical(self, chain);
  if (first >= TOKEN_EQUAL && first <= TOKEN_GREATER) return translate_comparisons(self, chain);
  value result = translate_expression(self, chain->operands.items[0]);
  for (int k = 1; k < chain->operands.count; k++) {
    const expression *operand = chain->operands.items[k];
    if (operand->joint == TOKEN_SLASHES && operand->kind == EXPRESSION_NAME &&
        !scope_declares(self, operand->token.name))
      REFUSE(self, operand->at, "%s is not declared; `//` divides, and a comment starts with `#`",
             operand->token.name->name);
    result = arithmetic_operator(self, operand->joint_at, operand->joint, result, translate_expression(self, operand));
  }
  return result;
}

static value translate_read(translator *self, const expression *node) {
  place from = translate_place(self, node);
  return place_read(self, &from);
}

/* Only a name that can be called there hides a builtin, so `var sum = sum(v)` means what it says. */
value translate_call(translator *self, const expression *call) {
  declaration *callee = call->token.name->declaration;
  if (callee && callee->kind == DECLARATION_FUNC) return translate_inlined(self, callee, call);
  bool is_in_program = self->frame && self->frame->owner->kind == DECLARATION_PROGRAM;
  if (is_in_program && callee && callee->kind >= DECLARATION_HOST && callee->kind <= DECLARATION_PROGRAM)
    return translate_step(self, callee, call);
  return translate_builtin(self, call);
}

static value translate_node(translator *self, const expression *node) {
  switch (node->kind) {
  case EXPRESSION_LITERAL: return translate_literal(self, node);
  case EXPRESSION_VECTOR: return translate_vector(self, node);
  case EXPRESSION_CALL: return translate_call(self, node);
  case EXPRESSION_UNARY: return translate_unary(self, node);
  case EXPRESSION_CHAIN: return translate_chain(self, node);
  case EXPRESSION_CONDITIONAL: return translate_conditional(self, node);
  default: return translate_read(self, node);
  }
}

value translate_expression(translator *self, const expression *node) {
  const ir_position *outer = self->builder.position;
  source_descend(self->file, node->at);
  value result = translate_node(self, node);
  source_ascend(self->file);
  if (result.type.scalar == IR_VOID) REFUSE(self, node->at, "%s gives no value", node->token.name->name);
  self->builder.position = outer;
  return result;
}

value translate_condition(translator *self, const expression *node) {
  value condition = translate_expression(self, node);
  if (condition.type.length)
    REFUSE(self, node->at, "a condition is a scalar, but this is %s; use any(...), all(...) or select(...)",
           value_description(self, condition));
  return value_condition(self, node->at, condition);
}

value translate_const(translator *self, declaration *constant, source_place use) {
  if (constant->constant) return *constant->constant;
  if (constant->is_open) REFUSE(self, use, "%s is defined in terms of itself", constant->name->name);
  constant->is_open = true;
  int untaken_depth = self->untaken_depth;
  self->untaken_depth = 0;
  value result = translate_expression(self, constant->value);
  if (constant->type.scalar != IR_VOID)
    result = value_convert(self, constant->value->at, result, constant->type, constant->name->name);
  self->untaken_depth = untaken_depth;
  constant->constant = COPY_ARRAY(self->scratch, value, &result, 1);
  return result;
}
