/* The tasks of one window in order. */
#include "sfg/graph/tasks.h"

#include "sfg/ir/structure.h"
#include "sfg/offload/simplify.h"

int add_operand(arena *arena, task_list *list, operand added) {
  added.first_state = list->state_count;
  if (added.known.layout) list->state_count += added.known.layout->components;
  if (added.structure) list->state_count += STATES_OF_NODE * (int)added.structure->node_count;
  PUSH(arena, list->operands, added);
  return list->operands.count - 1;
}

/* ---- Deactivation ---- */

static bool may_clear(arena *arena, const task_list *list, const task *task, const operand *field) {
  const ir_layout *layout = field->known.layout;
  if (!layout || !layout->structure || layout->is_node) return false;
  ir_block all = ir_flatten(arena, &task->function->body);
  EACH (inst, all) {
    const operand *named = (*inst)->op == IR_DEACTIVATE ? &list->operands.items[task->operands[(*inst)->param]] : NULL;
    if (named && named->tree == field->tree && ir_is_under(layout->structure, layout->node, named->known.layout->node))
      return true;
  }
  return false;
}

static void add_may_write(arena *arena, const task_list *list, task *task, task_meta *meta, state_use added) {
  footprint anywhere = {ACCESS_MAY_WRITE,
                        .box = box_of_layout(list->operands.items[task->operands[added.param]].known.layout)};
  state_use *use = meta->uses.items;
  while (use < meta->uses.items + meta->uses.count && state_of(list, task, use) != state_of(list, task, &added)) use++;
  if (use == meta->uses.items + meta->uses.count) {
    PUSH(arena, meta->uses, added);
    use = &meta->uses.items[meta->uses.count - 1];
  }
  use->is_output = true;
  use->footprints.capacity = use->footprints.count;
  PUSH(arena, use->footprints, anywhere);
}

void add_cleared_values(arena *arena, task_list *list) {
  EACH (task, list->tasks) {
    if (!task->meta->deactivates) continue;
    task_meta *meta = COPY_ARRAY(arena, task_meta, task->meta, 1);
    meta->uses.items = COPY_ARRAY(arena, state_use, meta->uses.items, meta->uses.count);
    meta->uses.capacity = meta->uses.count;
    int count = task->function->params.count;
    int_vector operands = {(int *)task->operands, count, count};
    for (int number = 0; number < list->operands.count; number++) {
      if (!may_clear(arena, list, task, &list->operands.items[number])) continue;
      PUSH(arena, operands, number);
      task->operands = operands.items;
      for (int k = 0; k < list->operands.items[number].known.layout->components; k++)
        add_may_write(arena, list, task, meta, (state_use){operands.count - 1, k, INPUT_PARTIAL});
    }
    task->meta = meta;
  }
}

/* ---- Names ---- */

static void print_node_state(text *out, const task_list *list, int tree, int state) {
  static const char *const kinds[STATES_OF_NODE] = {"mask", "list", "allocator"};
  const operand *named = NULL;
  int node = state / STATES_OF_NODE;
  EACH (field, list->operands) {
    const ir_layout *layout = field->known.layout;
    if (!layout || !layout->structure || field->tree != tree) continue;
    if (!named || (layout->node == node && named->known.layout->node != node)) named = field;
  }
  text_add(out, named ? named->name : "");
  if (!named || named->known.layout->node != node) text_printf(out, ".node%d", node);
  text_printf(out, ".%s", kinds[state % STATES_OF_NODE]);
}

void print_state(text *out, const task_list *list, int state) {
  EACH (field, list->operands) {
    if (field->structure && state < field->first_state + STATES_OF_NODE * field->structure->node_count) {
      print_node_state(out, list, (int)(field - list->operands.items), state - field->first_state);
      return;
    }
    if (!field->known.layout || state >= field->first_state + field->known.layout->components) continue;
    text_add(out, field->name);
    if (field->known.layout->components > 1) text_printf(out, "[%d]", state - field->first_state);
    text_add(out, ".value");
    return;
  }
  text_add(out, "print");
}

/* ---- Rebuilding ---- */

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
    if (ir_names_cell(*inst)) (*inst)->proved = cannot_fault(&facts, *inst);

  ir_function *simple = simplify(arena, function);
  int *kept = compact_params(arena, simple);
  for (int k = 0; k < simple->params.count; k++) kept[k] = operands[kept[k]];
  task->function = simple;
  task->operands = kept;
  task->meta = analyse_task(arena, arena, simple, known_params(arena, list, simple, kept));
  if (!task->members.count) PUSH(arena, task->members, task->source);
}
