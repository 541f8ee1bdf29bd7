/* Random integer arithmetic on awkward values: every fact holds, and simplifying changes no value and hides no fault.
 */
#include "sfg/offload/facts.h"

#include "backends/reference/interpret.h"
#include "sfg/ir/build.h"
#include "sfg/ir/evaluate.h"
#include "sfg/offload/simplify.h"
#include "tests/support/check.h"
#include "tests/support/dice.h"
#include <inttypes.h>

enum { FUNCTIONS = 30000, SCALARS = 2, OPERATIONS = 10, INPUTS = 12 };

static ir_word awkward_word(dice *dice, ir_type type) {
  ir_word near[] = {0, 0, 0, 8, ir_least(type), ir_greatest(type), (ir_word)1 << roll(dice, 64)};
  ir_word chosen = PICK(dice, near);
  return ir_wrap(type, chosen + (ir_word)roll_between(dice, -2, 2));
}

static ir_inst *add_operation(ir_builder *builder, dice *dice, const ir_block *values) {
  static const ir_op unary[] = {IR_NEG, IR_NOT, IR_ABS};
  static const ir_op binary[] = {IR_ADD, IR_ADD, IR_SUB, IR_MUL, IR_MUL, IR_FLOORDIV, IR_MOD, IR_MIN, IR_MIN, IR_MAX,
                                 IR_MAX, IR_AND, IR_OR,  IR_XOR, IR_SHL, IR_SHR,      IR_LT,  IR_LE,  IR_EQ,  IR_NE};
  ir_inst *a = values->items[values->count - 1 - roll(dice, SCALARS)], *b = values->items[roll(dice, values->count)];
  if (chance(dice, 15)) return ir_cast(builder, (ir_type)roll_between(dice, IR_I8, IR_U64), a);
  if (chance(dice, 12)) return ir_unary(builder, PICK(dice, unary), a);
  b = chance(dice, 55) ? ir_constant(builder, a->type, awkward_word(dice, a->type)) : ir_cast(builder, a->type, b);
  ir_op op = PICK(dice, binary);
  ir_inst *result = chance(dice, 80) ? ir_binary(builder, op, a, b) : ir_binary(builder, op, b, a);
  if (result->type != IR_BOOL) return result;
  if (chance(dice, 35)) return ir_cast(builder, a->type, result);
  /* Some of these are a minimum or a maximum, and some miss by one or by a wrap. */
  if (chance(dice, 50)) a = ir_with_constant(builder, IR_ADD, a, (ir_word)roll_between(dice, -2, 2));
  if (chance(dice, 30)) b = ir_with_constant(builder, IR_ADD, b, (ir_word)roll_between(dice, -2, 2));
  return chance(dice, 50) ? ir_select(builder, result, a, b) : ir_select(builder, result, b, a);
}

/* It prints every value, so that none is dead. */
static const ir_function *random_function(arena *arena, dice *dice) {
  static const ir_position nowhere = {"facts.tw", "test", 1, 1};
  ir_builder builder = ir_start_function(arena, "test", &nowhere);
  ir_block values = {0};
  for (int k = 0; k < SCALARS; k++) {
    ir_type type = (ir_type)roll_between(dice, IR_I8, IR_U64);
    PUSH(arena, builder.function->params, (ir_param){"scalar", .type = type});
    PUSH(arena, values, ir_emit(&builder, IR_PARAM, type, 0, NULL));
    values.items[k]->param = k;
  }
  for (int k = 0; k < OPERATIONS; k++) PUSH(arena, values, add_operation(&builder, dice, &values));
  ir_emit(&builder, IR_PRINT, IR_VOID, values.count, values.items);
  return builder.function;
}

static bool holds(const facts *facts, const ir_inst *inst, const ir_word *values) {
  const fact *fact = fact_of(facts, inst);
  int64_t value = (int64_t)values[inst->id];
  if (value < fact->range.low || value > fact->range.high) return false;
  if (ir_is_division(inst) && !values[inst->args[1]->id] && (cannot_fault(facts, inst) || fact->invariant))
    return false;
  __int128 sum = fact->form.constant;
  for (int k = 0; k < fact->form.count; k++)
    sum += (__int128)fact->form.terms[k].factor * (int64_t)values[fact->form.terms[k].atom->id];
  return fact->exact ? sum == value : ir_wrap(inst->type, (uint64_t)sum) == values[inst->id];
}

ARENA_TEST(bounds_and_linear_forms_hold) {
  int bounded = 0;
  for (uint64_t seed = 0; seed < FUNCTIONS; seed++) {
    dice dice = {seed};
    const ir_function *function = random_function(arena, &dice);
    facts facts = facts_of(arena, function, NULL);
    ir_word *values = NEW_ARRAY(arena, ir_word, function->id_count);
    for (int input = 0; input < INPUTS; input++) {
      for (int at = 0; at < function->body.count - 1; at++) {
        const ir_inst *inst = function->body.items[at];
        ir_word operands[3];
        for (int k = 0; k < inst->arg_count; k++) operands[k] = values[inst->args[k]->id];
        values[inst->id] = inst->op == IR_PARAM   ? awkward_word(&dice, inst->type)
                           : inst->op == IR_CONST ? inst->bits
                                                  : ir_evaluate(inst->op, inst->type, inst->args[0]->type, operands);
        if (!holds(&facts, inst, values))
          FAIL("seed %" PRIu64 ": instruction %d, %s, gives %#" PRIx64, seed, at, ir_ops[inst->op].name, values[at]);
        bounded += !input && inst->arg_count && fact_of(&facts, inst)->range.high < type_range(inst->type).high;
      }
    }
    arena_reset(arena);
  }
  assert_true(bounded > FUNCTIONS);
}

typedef struct outcome {
  ir_word printed[SCALARS + OPERATIONS];
  ir_word faults; /* 0 or 1 */
} outcome;

static void record(void *user, const ir_inst *inst, const ir_word *values) {
  outcome *seen = user;
  assert_false(inst->proved);
  if (inst->op == IR_PRINT)
    memcpy(seen->printed, values, sizeof seen->printed);
  else
    seen->faults = 1;
}

ARENA_TEST(simplified_arithmetic_gives_the_same) {
  int removed = 0;
  for (uint64_t seed = 0; seed < FUNCTIONS; seed++) {
    dice dice = {seed};
    const ir_function *function = random_function(arena, &dice), *simple = simplify(arena, function);
    removed += function->body.count - simple->body.count;
    for (int input = 0; input < INPUTS; input++) {
      interpreter_argument arguments[SCALARS] = {0};
      for (int k = 0; k < SCALARS; k++) arguments[k].scalar = awkward_word(&dice, function->params.items[k].type);
      outcome right = {0}, found = {0};
      interpret(arena, function, arguments, record, &right);
      interpret(arena, simple, arguments, record, &found);
      if (memcmp(&found, &right, sizeof right) != 0) FAIL("seed %" PRIu64 ": the outcome changed", seed);
    }
    arena_reset(arena);
  }
  assert_true(removed > FUNCTIONS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bounds_and_linear_forms_hold),
      cmocka_unit_test(simplified_arithmetic_gives_the_same),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
