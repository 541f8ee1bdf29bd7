/* The pipeline of passes. */
#include "sfg/passes/passes.h"

void run_passes(pass_context *context, task_list *list) {
  bool dead_stores = !(context->disabled & TW_PASS_DEAD_STORES);
  if (!(context->disabled & TW_PASS_DEMOTION)) demote_activations(context, list);
  remove_list_tasks(context, list);
  if (dead_stores) remove_dead_stores(context, list);
  if (!(context->disabled & TW_PASS_FUSION)) fuse_tasks(context, list);
  /* A store whose every reader now takes its value from a register may be dead. */
  if (dead_stores && context->counts.tasks_fused) remove_dead_stores(context, list);
}
