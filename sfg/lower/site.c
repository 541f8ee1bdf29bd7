/* The places where running code speaks to the host. */
#include "sfg/lower/site.h"

#include "sfg/base/text.h"

static const char *keep(arena *arena, const char *string) { return string ? arena_string(arena, string) : NULL; }

static site site_at(arena *arena, tw_status status, const ir_position *position) {
  return (site){status,
                {keep(arena, position->file), keep(arena, position->kernel), position->line, position->column},
                .param = -1};
}

site full_site(arena *arena, const ir_position *position, const char *name, bool is_list) {
  static const ir_type limit = IR_I32;
  site result = site_at(arena, TW_ERROR_FULL, position);
  result.format = is_list ? arena_printf(arena, "a list of %s is full: its size is %c", name, IR_HOLE)
                          : arena_printf(arena, "a pool of %s is full: its capacity is %c", name, IR_HOLE);
  result.value_count = 1;
  result.types = &limit;
  return result;
}

site site_of(arena *arena, const ir_function *function, const ir_inst *inst) {
  site result = site_at(arena, TW_ERROR_RANGE, inst->position);
  if (inst->op == IR_PRINT || inst->op == IR_ASSERT) {
    result.status = (tw_status)inst->part;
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
    if (field->role != IR_ROLE_SCRATCH) result.param = inst->param;
    result.is_in_block = field->role == IR_ROLE_VIEW;
    if (field->role == IR_ROLE_TEMPORARY || field->role == IR_ROLE_SCRATCH) result.length = (int)field->layout->span;
    result.value_count = field->axes;
  }
  ir_type *types = NEW_ARRAY(arena, ir_type, result.value_count);
  for (int k = 0; k < result.value_count; k++) types[k] = inst->args[site_first_operand(inst) + k]->type;
  result.types = types;
  return result;
}
