/* Checks that a function obeys the rules of ir.h. */
#include "sfg/ir/module.h"

typedef enum visibility { UNSEEN, OPEN /* its blocks are being checked */, VISIBLE, GONE } visibility;

typedef struct verifier {
  failure *failure;
  const ir_function *function;
  const char *stage;
  const ir_inst *inst; /* the one being checked */
  int parallel_depth;
  struct sighting {
    const ir_inst *inst;
    visibility visibility;
    int parallel_depth;
  } * seen; /* by id */
} verifier;

static _Noreturn void reject(const verifier *verifier, const char *problem) {
  const ir_inst *inst = verifier->inst;
  if (!inst)
    fail(verifier->failure, TW_ERROR_INTERNAL, "bad IR after %s: in %s, %s", verifier->stage, verifier->function->name,
         problem);
  fail(verifier->failure, TW_ERROR_INTERNAL, "bad IR after %s: in %s, %s %%%d from line %d %s", verifier->stage,
       verifier->function->name, (unsigned)inst->op < IR_OP_COUNT ? ir_ops[inst->op].name : "instruction", inst->id,
       inst->position ? inst->position->line : 0, problem);
}

static void require(const verifier *verifier, bool holds, const char *problem) {
  if (!holds) reject(verifier, problem);
}

static bool is_number(ir_type type) { return ir_is_integer(type) || ir_is_float(type); }
static bool is_index(ir_type type) { return type == IR_I32 || type == IR_I64; }

static bool accepts(ir_op op, ir_type type) {
  unsigned kind = ir_is_integer(type) ? IR_ON_INTEGERS : ir_is_float(type) ? IR_ON_FLOATS : IR_ON_BOOLS;
  return type != IR_VOID && (ir_ops[op].flags & kind);
}

static bool has_visibility(const verifier *verifier, const ir_inst *inst, visibility visibility) {
  return inst && inst->id >= 0 && inst->id < verifier->function->id_count && verifier->seen[inst->id].inst == inst &&
         verifier->seen[inst->id].visibility == visibility;
}

static void require_type(const verifier *verifier, ir_type type) {
  require(verifier, verifier->inst->type == type, "has the wrong type");
}

static void require_operands(const verifier *verifier, int first, int end, ir_type type) {
  for (int k = first; k < end; k++)
    require(verifier, verifier->inst->args[k]->type == type, "has an operand of the wrong type");
}

static const ir_param *checked_param(const verifier *verifier, bool is_field) {
  int number = verifier->inst->param;
  require(verifier, number >= 0 && number < verifier->function->params.count, "names no parameter");
  const ir_param *param = &verifier->function->params.items[number];
  require(verifier, param->is_field == is_field, is_field ? "names a scalar as a field" : "names a field as a scalar");
  return param;
}

static void check_operands(const verifier *verifier, const ir_inst *inst) {
  int count = ir_ops[inst->op].operands;
  require(verifier, count < 0 ? inst->arg_count >= 0 : inst->arg_count == count, "has the wrong number of operands");
  for (int k = 0; k < inst->arg_count; k++) {
    require(verifier, has_visibility(verifier, inst->args[k], VISIBLE), "uses a value that is not visible there");
    require(verifier, inst->args[k]->type != IR_VOID && inst->args[k]->op != IR_LOCAL, "uses what is not a value");
  }
}

static void check_arithmetic(const verifier *verifier, const ir_inst *inst) {
  ir_type type = inst->args[0]->type;
  require(verifier, accepts(inst->op, type), "does not work on its operands' type");
  require_operands(verifier, 1, inst->arg_count, type);
  require_type(verifier, ir_has(inst, IR_COMPARES) ? IR_BOOL : type);
}

static void check_access(const verifier *verifier, const ir_inst *inst, int indices, ir_type type) {
  require(verifier, ir_index_count(inst) == indices, "has the wrong number of indices");
  for (int k = 0; k < indices; k++)
    require(verifier, is_index(inst->args[k]->type), "has an index that is neither i32 nor i64");
  require_operands(verifier, indices, inst->arg_count, type);
  require_type(verifier, inst->op == IR_SET || inst->op == IR_STORE ? IR_VOID : type);
  if (inst->op != IR_UPDATE && inst->op != IR_ATOMIC) return;
  ir_op combine = inst->combine;
  bool combines = combine == IR_ADD || combine == IR_MUL || combine == IR_MIN || combine == IR_MAX ||
                  combine == IR_AND || combine == IR_OR || combine == IR_XOR;
  bool claims = combine == IR_IF_ZERO && verifier->function->lowered && type == IR_I32;
  require(verifier, claims || (combines && accepts(combine, type)), "has the wrong combining op");
}

static void check_field_access(const verifier *verifier, const ir_inst *inst) {
  const ir_param *field = checked_param(verifier, true);
  require(verifier, inst->part >= 0 && inst->part < field->components, "names a component that the field lacks");
  check_access(verifier, inst, verifier->function->lowered ? 1 : field->axes, field->type);
}

static void check_structure(const verifier *verifier, const ir_inst *inst) {
  const ir_param *field = checked_param(verifier, true);
  require(verifier, !verifier->function->lowered, "is in lowered IR");
  require(verifier, inst->arg_count == (ir_names_cell(inst) ? field->axes : 0), "has the wrong number of indices");
  for (int k = 0; k < inst->arg_count; k++)
    require(verifier, is_index(inst->args[k]->type), "has an index that is neither i32 nor i64");
  require_type(verifier, inst->op == IR_ACTIVE ? IR_BOOL : inst->op <= IR_APPEND ? IR_I32 : IR_VOID);
}

static void check_local_access(const verifier *verifier, const ir_inst *inst) {
  require(verifier, has_visibility(verifier, inst->target, VISIBLE) && inst->target->op == IR_LOCAL,
          "names no visible local");
  check_access(verifier, inst, inst->target->part > 0, inst->target->type);
}

static void check_index(const verifier *verifier, const ir_inst *inst) {
  const ir_inst *loop = inst->target;
  require(verifier, has_visibility(verifier, loop, OPEN), "is outside its loop");
  int axes = loop->op == IR_PARALLEL ? loop->arg_count / 2 : loop->op == IR_FOR || loop->op == IR_SWEEP;
  require(verifier, inst->part >= 0 && inst->part < axes, "names an axis that its target lacks");
  int begin = 2 * inst->part;
  require(verifier, inst->op == IR_INDEX || ir_is_in_blocks(loop), "names a loop that is not in blocks");
  require_type(verifier, inst->op == IR_THREAD ? IR_I32 : loop->args[begin]->type);
}

static void check_bounds(const verifier *verifier, const ir_inst *loop) {
  require(verifier, loop->arg_count >= 2 && loop->arg_count <= 2 * TW_MAX_AXES && loop->arg_count % 2 == 0,
          "has the wrong number of bounds");
  if (ir_is_in_blocks(loop))
    require(verifier,
            loop->arg_count <= 2 * IR_MAX_BLOCK_AXES && ir_block_threads(loop) &&
                ir_block_threads(loop) <= IR_MAX_THREADS,
            "has blocks of no possible size");
  if (ir_is_loop_over_field(loop))
    require(verifier, checked_param(verifier, true)->axes == loop->arg_count / 2 || loop->op == IR_FOR,
            "does not have its field's axes");
  for (int k = 0; k < loop->arg_count; k += 2) {
    require(verifier, is_index(loop->args[k]->type), "has a bound that is neither i32 nor i64");
    require_operands(verifier, k, loop->op == IR_SWEEP ? loop->arg_count : k + 2, loop->args[k]->type);
  }
}

static void check_leave(const verifier *verifier, const ir_inst *inst) {
  require(verifier, has_visibility(verifier, inst->target, OPEN) && inst->target->op == IR_BLOCK,
          "names no enclosing block");
  require(verifier, verifier->seen[inst->target->id].parallel_depth == verifier->parallel_depth,
          "goes out of a parallel loop");
}

static void check_format(const verifier *verifier, const ir_inst *inst, int values) {
  require(verifier, inst->text, "has no format");
  int holes = 0;
  for (const char *next = inst->text; *next; next++) holes += *next == IR_HOLE;
  require(verifier, holes == values, "does not have one operand for each hole");
  require(verifier, values <= IR_MAX_PRINTED, "has too many operands");
  int operand = inst->arg_count - values;
  for (const char *next = inst->text; *next; operand += *next++ == IR_HOLE) {
    if (*next != IR_SPEC) continue;
    ir_spec spec;
    const char *end = ir_read_spec(next + 1, &spec);
    require(verifier, end && *end == IR_HOLE, "has a malformed spec");
    require(verifier, ir_spec_takes(&spec, inst->args[operand]->type), "has a spec for another type");
  }
}

static void check_assert(const verifier *verifier, const ir_inst *inst) {
  check_format(verifier, inst, inst->arg_count - 1);
  require_operands(verifier, 0, 1, IR_BOOL);
  require(verifier, inst->part == TW_ERROR_RANGE || inst->part == TW_ERROR_DIVISION || inst->part == TW_ERROR_ASSERT,
          "has a status that is no fault of a kernel");
}

static void check_return(const verifier *verifier, const ir_inst *inst) {
  const ir_function *function = verifier->function;
  require(verifier, inst == function->body.items[function->body.count - 1], "is not last in the kernel's own block");
  require(verifier, inst->arg_count == function->result_count, "does not have one operand for each component");
  require_operands(verifier, 0, inst->arg_count, function->result_type);
}

static void check_statement(const verifier *verifier, const ir_inst *inst) {
  require_type(verifier, IR_VOID);
  switch (inst->op) {
  case IR_IF: require_operands(verifier, 0, 1, IR_BOOL); break;
  case IR_LEAVE: check_leave(verifier, inst); break;
  case IR_FOR:
  case IR_PARALLEL:
  case IR_SWEEP: check_bounds(verifier, inst); break;
  case IR_PRINT: check_format(verifier, inst, inst->arg_count); break;
  case IR_ASSERT: check_assert(verifier, inst); break;
  case IR_RETURN: check_return(verifier, inst); break;
  case IR_PREFETCH:
    checked_param(verifier, true);
    require(verifier, is_index(inst->args[0]->type), "has an offset that is neither i32 nor i64");
    break;
  case IR_OUTPUT: require(verifier, is_number(inst->args[0]->type) && inst->part >= 0, "sets no number"); break;
  default: break;
  }
}

static void check_meaning(const verifier *verifier, const ir_inst *inst) {
  switch (inst->op) {
  case IR_CONST:
    require(verifier, inst->type != IR_VOID && inst->bits == ir_wrap(inst->type, inst->bits), "is no word of its type");
    break;
  case IR_PARAM: require_type(verifier, checked_param(verifier, false)->type); break;
  case IR_BEGIN:
  case IR_END:
    require(verifier, inst->part >= 0 && inst->part < checked_param(verifier, true)->axes,
            "names an axis that the field lacks");
    require(verifier, is_index(inst->type), "is neither i32 nor i64");
    break;
  case IR_INDEX:
  case IR_GROUP:
  case IR_THREAD: check_index(verifier, inst); break;
  case IR_CAST: require(verifier, inst->type != IR_VOID, "has no type"); break;
  case IR_BITCAST:
    require(verifier,
            is_number(inst->type) && is_number(inst->args[0]->type) &&
                ir_type_size(inst->type) == ir_type_size(inst->args[0]->type),
            "is not between numbers of one size");
    break;
  case IR_SELECT:
    require_operands(verifier, 0, 1, IR_BOOL);
    require_operands(verifier, 1, 3, inst->type);
    break;
  case IR_LOCAL:
    require(verifier, inst->type != IR_VOID, "has no type");
    require(verifier,
            inst->part >= (int)inst->bits &&
                (inst->part <= IR_MAX_COMPONENTS || inst->bits || verifier->function->lowered),
            "has a length out of range");
    break;
  case IR_RANDOM: require(verifier, is_number(inst->type), "is not a number"); break;
  case IR_CALL: require_type(verifier, IR_I32); break;
  case IR_CHUNK:
    require_type(verifier, IR_I64);
    require(verifier, inst->part >= 0 && inst->part < 2 * TW_MAX_AXES, "names no word of a box");
    break;
  default:
    if (ir_is_field_access(inst))
      check_field_access(verifier, inst);
    else if (inst->op >= IR_ACTIVE && inst->op <= IR_COLLECT)
      check_structure(verifier, inst);
    else if (ir_is_local_access(inst))
      check_local_access(verifier, inst);
    else if (ir_has(inst, IR_PURE))
      check_arithmetic(verifier, inst);
    else
      check_statement(verifier, inst);
  }
}

static void check_form(const verifier *verifier, const ir_inst *inst) {
  require(verifier, (unsigned)inst->op < IR_OP_COUNT && (unsigned)inst->type < IR_TYPE_COUNT, "has no op or no type");
  require(verifier, inst->id >= 0 && inst->id < verifier->function->id_count, "has an id out of range");
  require(verifier, verifier->seen[inst->id].visibility == UNSEEN, "has the id of an earlier instruction");
  require(verifier, inst->position, "has no position");
  if (verifier->function->lowered)
    require(verifier, inst->op != IR_RANDOM && inst->op != IR_RETURN, "is in lowered IR");
  else
    require(verifier, inst->op < IR_CHUNK, "is outside lowered IR");
  require(verifier, ir_has(inst, IR_NESTS) || !inst->body.count, "cannot have a block");
  require(verifier, inst->op == IR_IF || inst->op == IR_SWEEP || !inst->other.count, "cannot have a second block");
}

static void check_block(verifier *verifier, const ir_block *block) {
  EACH (item, *block) {
    const ir_inst *inst = verifier->inst = *item;
    require(verifier, inst, "a block holds a null instruction");
    check_form(verifier, inst);
    check_operands(verifier, inst);
    check_meaning(verifier, inst);
    verifier->seen[inst->id] = (struct sighting){inst, OPEN, verifier->parallel_depth};
    verifier->parallel_depth += inst->op == IR_PARALLEL;
    check_block(verifier, &inst->body);
    check_block(verifier, &inst->other);
    verifier->parallel_depth -= inst->op == IR_PARALLEL;
    verifier->seen[inst->id].visibility = VISIBLE;
  }
  EACH (item, *block) verifier->seen[(*item)->id].visibility = GONE;
}

static void check_param(const verifier *verifier, const ir_param *param) {
  require(verifier, is_number(param->type), "a parameter's type is not a number");
  if (!param->is_field) return;
  require(verifier, param->components >= 1 && param->components <= IR_MAX_COMPONENTS,
          "a field has a number of components out of range");
  require(verifier, param->axes >= 0 && param->axes <= TW_MAX_AXES, "a field has a number of axes out of range");
  const ir_layout *layout = param->layout;
  require(verifier,
          !layout ||
              (layout->type == param->type && layout->components == param->components && layout->axes == param->axes),
          "a field's layout is not of its type");
}

void ir_verify(arena *arena, const ir_function *function, const char *stage) {
  verifier verifier = {.failure = arena->failure, .function = function, .stage = stage};
  verifier.seen = NEW_ARRAY(arena, struct sighting, function->id_count);
  require(&verifier, function->result_type == IR_VOID || is_number(function->result_type), "the result is no number");
  EACH (param, function->params) check_param(&verifier, param);
  check_block(&verifier, &function->body);
}
