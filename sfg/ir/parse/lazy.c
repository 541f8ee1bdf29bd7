/* The operators that evaluate only some of their operands: `a if c else b`, `and`, `or` and chained comparisons.
 *
 * A lazy operand is translated into a block of its own. If nobody can tell whether that block ran, and it is short, it
 * runs always and a selection follows; otherwise it becomes a branch of an IF. */
#include "sfg/ir/parse/translator.h"

enum { MAX_SPECULATED = 16 };

typedef struct branch {
  ir_block block, *outer;
  bool is_untaken;
  value value;
} branch;

/* Sends instructions to a branch that runs when `condition` is `truth`. */
static void open_branch(translator *self, branch *side, value condition, bool truth) {
  side->outer = ir_enter(&self->builder, &side->block);
  side->is_untaken = condition.parts[0].kind == SCALAR_CONSTANT && condition.parts[0].bits != truth;
  self->untaken_depth += side->is_untaken;
}

static void close_branch(translator *self, branch *side, value result) {
  side->value = result;
  self->untaken_depth -= side->is_untaken;
  ir_enter(&self->builder, side->outer);
}

static bool can_speculate(const ir_block *block) {
  if (block->count > MAX_SPECULATED) return false;
  EACH (item, *block) {
    const ir_inst *inst = *item;
    if (inst->op == IR_GET &&
        (!inst->arg_count || (inst->args[0]->op == IR_CONST && inst->args[0]->bits < (ir_word)inst->target->part)))
      continue;
    if (!ir_has(inst, IR_PURE) || ir_has(inst, IR_LIBRARY)) return false;
    if (ir_is_division(inst) && (inst->args[1]->op != IR_CONST || !inst->args[1]->bits)) return false;
  }
  return true;
}

static void splice(translator *self, const ir_block *block) {
  EACH (inst, *block) PUSH(self->builder.arena, *self->builder.block, *inst);
}

/* An untyped scalar of a branch, made usable after it: the conditions of its choices leave through locals. */
static scalar carry_out(translator *self, source_place at, branch *side, scalar part) {
  if (part.kind != SCALAR_CHOICE) return part;
  translator_spend(self, at, 1);
  ir_builder *builder = &self->builder;
  choice *carried = NEW(self->scratch, choice);
  carried->condition = ir_local(builder, IR_BOOL, 0, NULL);
  ir_block *outer = ir_enter(builder, &side->block);
  ir_inst *condition = part.choice->condition;
  ir_set(builder, carried->condition, NULL, condition->op == IR_LOCAL ? ir_get(builder, condition, NULL) : condition);
  ir_enter(builder, outer);
  for (int k = 0; k < 2; k++) carried->sides[k] = carry_out(self, at, side, part.choice->sides[k]);
  return (scalar){SCALAR_CHOICE, .choice = carried};
}

static void emit_if(translator *self, value condition, const branch sides[2]) {
  ir_inst *test = value_emit(self, condition, 0);
  bool inverts = !sides[0].block.count;
  if (inverts) test = ir_unary(&self->builder, IR_NOT, test);
  ir_inst *inst = ir_emit(&self->builder, IR_IF, IR_VOID, 1, &test);
  inst->body = sides[inverts].block;
  inst->other = sides[!inverts].block;
}

static void branch_untyped(translator *self, source_place at, value condition, branch sides[2]) {
  for (int which = 0; which < 2; which++) {
    value inside = sides[which].value;
    sides[which].value.parts = value_create(self, at, inside.type).parts;
    for (int k = 0; k < component_count(inside.type); k++)
      sides[which].value.parts[k] = carry_out(self, at, &sides[which], inside.parts[k]);
  }
  emit_if(self, condition, sides);
}

static value branch_typed(translator *self, source_place at, value condition, branch sides[2], value_type type) {
  ir_builder *builder = &self->builder;
  value result = value_create(self, at, type);
  for (int k = 0; k < component_count(type); k++) {
    ir_inst *local = result.parts[k].inst = ir_local(builder, type.scalar, 0, NULL);
    for (int which = 0; which < 2; which++) {
      scalar part = value_part(sides[which].value, k);
      if (part.kind == SCALAR_CONSTANT && !part.bits) continue; /* a local starts as zero */
      ir_block *outer = ir_enter(builder, &sides[which].block);
      ir_set(builder, local, NULL, value_emit(self, sides[which].value, k));
      ir_enter(builder, outer);
    }
  }
  emit_if(self, condition, sides);
  for (int k = 0; k < component_count(type); k++) result.parts[k].inst = ir_get(builder, result.parts[k].inst, NULL);
  return result;
}

static value choose(translator *self, source_place at, value condition, branch sides[2]) {
  value common = value_common(self, at, "if", 2, (value[]){sides[0].value, sides[1].value});
  for (int which = 0; which < 2 && !common.is_untyped; which++) {
    open_branch(self, &sides[which], condition, which == 0);
    close_branch(self, &sides[which], value_adopt(self, at, sides[which].value, common.type.scalar));
  }
  if (value_is_constant(condition)) {
    splice(self, &sides[!condition.parts[0].bits].block);
  } else if (can_speculate(&sides[0].block) && can_speculate(&sides[1].block)) {
    splice(self, &sides[0].block);
    splice(self, &sides[1].block);
  } else if (common.is_untyped) {
    branch_untyped(self, at, condition, sides);
  } else {
    return branch_typed(self, at, condition, sides, common.type);
  }
  return arithmetic_select(self, at, "if", condition, sides[0].value, sides[1].value);
}

value translate_conditional(translator *self, const expression *node) {
  value condition = translate_condition(self, node->operands.items[0]);
  branch sides[2] = {0};
  for (int which = 0; which < 2; which++) {
    open_branch(self, &sides[which], condition, which == 0);
    close_branch(self, &sides[which], translate_expression(self, node->operands.items[1 + which]));
  }
  return choose(self, node->at, condition, sides);
}

value translate_logical(translator *self, const expression *chain) {
  value result = translate_condition(self, chain->operands.items[0]);
  for (int k = 1; k < chain->operands.count; k++) {
    const expression *operand = chain->operands.items[k];
    bool is_or = operand->joint == TOKEN_OR;
    branch sides[2] = {0};
    sides[!is_or].value = value_constant(self, operand->at, IR_BOOL, is_or);
    open_branch(self, &sides[is_or], result, !is_or);
    close_branch(self, &sides[is_or], translate_condition(self, operand));
    result = choose(self, operand->joint_at, result, sides);
  }
  return result;
}

/* The comparisons from that of `left` with operand `number` on. */
static value compare_from(translator *self, const expression *chain, int number, value left) {
  const expression *operand = chain->operands.items[number];
  source_place at = operand->joint_at;
  value right = translate_expression(self, operand);
  value result = arithmetic_operator(self, at, operand->joint, left, right);
  if (number + 1 == chain->operands.count) return result;
  source_descend(self->file, at);
  if (result.type.length) {
    result = arithmetic_operator(self, at, TOKEN_AMPERSAND, result, compare_from(self, chain, number + 1, right));
  } else {
    branch sides[2] = {[1].value = value_constant(self, at, IR_BOOL, false)};
    open_branch(self, &sides[0], result, true);
    close_branch(self, &sides[0], compare_from(self, chain, number + 1, right));
    result = choose(self, at, result, sides);
  }
  source_ascend(self->file);
  return result;
}

value translate_comparisons(translator *self, const expression *chain) {
  return compare_from(self, chain, 1, translate_expression(self, chain->operands.items[0]));
}
