/* Numbers for the places that a function's accesses touch. */
#include "sfg/offload/places.h"

places places_of(arena *arena, const ir_function *function) {
  places result = {.first_of_param = NEW_ARRAY(arena, int, function->params.count),
                   .first_of_local = NEW_ARRAY(arena, int, function->id_count),
                   .by_element = NEW_ARRAY(arena, bool, function->id_count)};
  for (int param = 0; param < function->params.count; param++) {
    result.first_of_param[param] = result.count;
    if (function->params.items[param].is_field) result.count += function->params.items[param].components;
  }
  result.field_count = result.count;

  ir_block all = ir_flatten(arena, &function->body);
  EACH (each, all) {
    const ir_inst *inst = *each;
    if (inst->op == IR_LOCAL) result.by_element[inst->id] = inst->part > 0 && !ir_is_shared_array(inst);
    if (ir_is_local_access(inst) && ir_index_count(inst) &&
        (inst->args[0]->op != IR_CONST || inst->args[0]->bits >= (ir_word)inst->target->part))
      result.by_element[inst->target->id] = false;
  }
  EACH (inst, all) {
    if ((*inst)->op != IR_LOCAL) continue;
    result.first_of_local[(*inst)->id] = result.count;
    result.count += result.by_element[(*inst)->id] ? (*inst)->part : 1;
  }
  return result;
}

ir_block *accesses_by_place(arena *arena, const places *places, const ir_function *function) {
  ir_block *lists = NEW_ARRAY(arena, ir_block, places->field_count);
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all)
    if (ir_is_field_access(*inst)) PUSH(arena, lists[place_of(places, *inst)], *inst);
  return lists;
}

bool same_indices(const ir_inst *a, const ir_inst *b) {
  for (int k = 0; k < ir_index_count(a); k++) {
    const ir_inst *x = a->args[k], *y = b->args[k];
    if (x != y && (x->op != IR_CONST || y->op != IR_CONST || x->bits != y->bits)) return false;
  }
  return true;
}
