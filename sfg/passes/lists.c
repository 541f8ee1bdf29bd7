/* List-generation removal: a list whose mask no task has written since it was built is used again. */
#include "sfg/offload/offload.h"
#include "sfg/passes/passes.h"

static uint64_t *valid_lists(task_list *list, const task *task, const state_use *use) {
  return &list->operands.items[list->operands.items[task->operands[use->param]].tree].valid_lists;
}

/* A list depends on its own node's mask alone, since deactivating a node writes the masks below it too. */
static bool is_needed(task_list *list, const task *task) {
  bool needed = true;
  EACH (use, task->meta->uses) {
    if (!use->is_output || (use->kind != STATE_MASK && use->kind != STATE_LIST)) continue;
    uint64_t *valid = valid_lists(list, task, use), bit = (uint64_t)1 << use->node;
    needed = use->kind == STATE_MASK || !(*valid & bit);
    *valid = use->kind == STATE_LIST ? *valid | bit : *valid & ~bit;
  }
  return needed;
}

void remove_list_tasks(pass_context *context, task_list *list) {
  int kept = 0;
  EACH (task, list->tasks) {
    if (is_needed(list, task) || context->disabled & TW_PASS_LISTS) {
      list->tasks.items[kept++] = *task;
      continue;
    }
    context->counts.list_tasks_removed++;
    if (context->notes) text_printf(context->notes, "  task %d is removed: its list is still valid\n", task->source);
  }
  list->tasks.count = kept;
}
