/* The tasks of one window in order. */
#include "sfg/graph/tasks.h"

#include "sfg/offload/simplify.h"

int add_operand(arena *arena, task_list *list, operand added) {
  added.first_state = list->state_count;
  if (added.known.layout) list->state_count += added.known.layout->components;
  PUSH(arena, list->operands, added);
  return list->operands.count - 1;
}

void print_state(text *out, const task_list *list, int state) {
  EACH (field, list->operands) {
    if (!field->known.layout || state >= field->first_state + field->known.layout->components) continue;
    text_add(out, field->name);
    if (field->known.layout->components > 1) text_printf(out, "[%d]", state - field->first_state);
    text_add(out, ".value");
    return;
  }
  text_add(out, "print");
}

known_param *known_params(arena *arena, const task_list *list, const ir_function *function, const int *operands) {
  known_param *known = NEW_ARRAY(arena, known_param, function->params.count);
  for (int k = 0; k < function->params.count; k++) known[k] = list->operands.items[operands[k]].known;
  return known;
}

void rebuild_task(arena *arena, const task_list *list, task *task, ir_function *function, const int *operands) {
  /* What is known goes into proofs alone, never into folding, so the code serves other scalars and extents too. */
  facts facts = facts_of(arena, function, known_params(arena, list, function, operands));
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all)
    if (ir_is_field_access(*inst)) (*inst)->proved = cannot_fault(&facts, *inst);

  ir_function *simple = simplify(arena, function);
  int *kept = compact_params(arena, simple);
  for (int k = 0; k < simple->params.count; k++) kept[k] = operands[kept[k]];
  task->function = simple;
  task->operands = kept;
  task->meta = analyse_task(arena, arena, simple, known_params(arena, list, simple, kept));
  if (!task->members.count) PUSH(arena, task->members, task->source);
}
