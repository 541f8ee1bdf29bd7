/* Task lists that have footprints and no code. */
#include "tests/support/footprints.h"

task_list list_of_states(arena *arena, int states) {
  static const ir_layout scalar = {.type = IR_I32, .components = 1};
  task_list list = {0};
  for (int state = 0; state < states; state++)
    add_operand(arena, &list, (operand){arena_printf(arena, "%c", 'a' + state), .known.layout = &scalar});
  return list;
}

task_meta *add_bare_task(arena *arena, task_list *list) {
  int *operands = NEW_ARRAY(arena, int, list->operands.count);
  for (int k = 0; k < list->operands.count; k++) operands[k] = k;
  task_meta *meta = NEW(arena, task_meta);
  PUSH(arena, list->tasks, (task){.meta = meta, .operands = operands, .source = list->tasks.count});
  return meta;
}

void add_access(arena *arena, task_meta *task, int state, footprint access) {
  int at = 0;
  while (at < task->uses.count && task->uses.items[at].param != state) at++;
  if (at == task->uses.count) PUSH(arena, task->uses, (state_use){.param = state});
  PUSH(arena, task->uses.items[at].footprints, access);
}

static box random_box(dice *dice, int axes, int side) {
  box result = {.axes = axes};
  for (int k = 0; k < axes; k++) {
    bool whole = chance(dice, 25);
    int begin = whole ? 0 : roll(dice, side);
    result.axis[k].begin = begin;
    result.axis[k].end = whole ? side : roll_between(dice, begin + 1, side);
  }
  return result;
}

task_list random_list(arena *arena, dice *dice, random_list_shape shape) {
  static const access_kind kinds[] = {ACCESS_READ, ACCESS_READ, ACCESS_MUST_WRITE, ACCESS_MUST_WRITE, ACCESS_MAY_WRITE};
  task_list list = list_of_states(arena, shape.states);
  for (int k = 0; k < shape.tasks; k++) {
    task_meta *task = add_bare_task(arena, &list);
    for (int accesses = roll_between(dice, 1, 3); accesses > 0; accesses--) {
      footprint access = {.kind = PICK(dice, kinds)};
      access.box = random_box(dice, shape.axes, shape.side);
      if (shape.reductions && chance(dice, 50)) {
        access.kind = ACCESS_REDUCE;
        access.combine = chance(dice, 75) ? IR_ADD : IR_MAX;
      }
      add_access(arena, task, roll(dice, shape.states), access);
    }
  }
  return list;
}
