/* The places where running code speaks to the host. */
#include "sfg/lower/site.h"

static const char *keep(arena *arena, const char *string) { return string ? arena_string(arena, string) : NULL; }

site site_of(arena *arena, const ir_function *function, const ir_inst *inst) {
  site result = {.status = TW_ERROR_RANGE, .position = *inst->position, .param = -1};
  result.position.file = keep(arena, inst->position->file);
  result.position.kernel = keep(arena, inst->position->kernel);
  if (inst->op == IR_PRINT || inst->op == IR_ASSERT) {
    result.status = inst->op == IR_PRINT ? TW_OK : (tw_status)inst->part;
    result.format = keep(arena, inst->text);
    result.value_count = inst->arg_count - site_first_operand(inst);
  } else if (ir_is_division(inst)) {
    result.status = TW_ERROR_DIVISION;
  } else if (ir_is_local_access(inst)) {
    result.name = keep(arena, inst->target->text ? inst->target->text : "a vector");
    result.length = inst->target->part;
    result.value_count = 1;
  } else {
    const ir_param *field = &function->params.items[inst->param];
    result.name = keep(arena, field->name);
    result.param = inst->param;
    if (field->role == IR_ROLE_TEMPORARY) result.length = (int)field->layout->span;
    result.value_count = field->axes;
  }
  ir_type *types = NEW_ARRAY(arena, ir_type, result.value_count);
  for (int k = 0; k < result.value_count; k++) types[k] = inst->args[site_first_operand(inst) + k]->type;
  result.types = types;
  return result;
}
