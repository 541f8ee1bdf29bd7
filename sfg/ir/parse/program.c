/* Translates what only a program can do: launching kernels, and calling host tasks and other programs. */
#include "sfg/ir/parse/translator.h"

static const tw_box *translate_box(translator *self, const expression_list *bounds) {
  if (!bounds->count) return NULL;
  tw_box *box = NEW(self->file->arena, tw_box);
  for (int k = 0; k < bounds->count; k++) {
    const expression *node = bounds->items[k];
    value bound = value_convert(self, node->at, translate_expression(self, node), (value_type){IR_I64}, "this range");
    (k % 2 ? box->end : box->begin)[k / 2] = (int64_t)bound.parts[0].bits;
  }
  return box;
}

ir_host translate_host(translator *self, const declaration *host) {
  ir_host result = {host->name->name};
  EACH (each, host->parameters)
    PUSH(self->file->arena, result.params,
         (ir_host_param){each->name->name, each->type.scalar, each->access, translate_box(self, &each->box)});
  return result;
}

static void add_argument(translator *self, ir_block *operands, const parameter *wanted, const expression *node) {
  const char *name = wanted->name->name;
  if (wanted->is_field) {
    const binding *field = scope_find_field(self, node, name);
    call_require_field(self, node, wanted, field->value.type, field->axes);
    ir_inst *named = ir_emit(&self->builder, IR_FIELD, IR_VOID, 0, NULL);
    named->param = field->param;
    PUSH(self->scratch, *operands, named);
    return;
  }
  value given = value_convert(self, node->at, translate_expression(self, node), wanted->type, name);
  for (int k = 0; k < component_count(given.type); k++) PUSH(self->scratch, *operands, value_emit(self, given, k));
}

static value take_result(translator *self, source_place at, ir_inst *launch, value_type type) {
  if (type.scalar == IR_VOID) return (value){0};
  value result = value_create(self, at, type);
  for (int k = 0; k < component_count(type); k++) {
    result.parts[k].inst = ir_emit(&self->builder, IR_RESULT, type.scalar, 1, &launch);
    result.parts[k].inst->part = k;
  }
  return result;
}

value translate_step(translator *self, declaration *callee, const expression *call) {
  const char *name = callee->name->name;
  for (const region *around = self->frame->regions; around; around = around->outer)
    if (around->kind == REGION_PARALLEL) REFUSE(self, call->at, "%s cannot be called inside a parallel loop", name);
  if (callee->kind == DECLARATION_PROGRAM) return translate_inlined(self, callee, call);
  call_require_arguments(self, call, callee->parameters.count, callee->parameters.count);
  ir_block operands = {0};
  for (int k = 0; k < callee->parameters.count; k++) {
    const parameter *wanted = &callee->parameters.items[k];
    if (wanted->memory.pointers) REFUSE(self, call->at, "%s takes a pointer, so only the host can launch it", name);
    add_argument(self, &operands, wanted, call->operands.items[k]);
  }
  translator_locate(self, call->at);
  ir_inst *step = ir_emit(&self->builder, callee->kind == DECLARATION_HOST ? IR_HOST_TASK : IR_LAUNCH, IR_VOID,
                          operands.count, operands.items);
  step->part = callee->number;
  return take_result(self, call->at, step, callee->type);
}
