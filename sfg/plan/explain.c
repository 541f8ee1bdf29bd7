/* A window before and after the passes, as text or as DOT, and the choice among all the formats. */
#include "sfg/plan/explain.h"

#include "sfg/ir/escape.h"
#include "sfg/ir/module.h"
#include "sfg/offload/offload.h"
#include "sfg/passes/passes.h"
#include "sfg/plan/json.h"
#include "sfg/plan/plan.h"
#include "sfg/plan/svg.h"

#include <inttypes.h>

void print_task_title(text *out, const task *task) {
  text_printf(out, "%s, ", task->function->name);
  text_add(out, task->meta->is_upkeep ? (is_list_task(task->function) ? "list generation" : "collection")
                : !task->meta->loop   ? "serial"
                : ir_is_loop_over_field(task->meta->loop) ? "parallel over the active cells of "
                : task->meta->has_range                   ? "parallel over "
                                                          : "parallel over an unknown range");
  if (task->meta->has_range) box_print(out, &task->meta->range);
  if (ir_is_in_blocks(task->meta->loop)) text_printf(out, " in blocks of %d", ir_block_threads(task->meta->loop));
  for (int k = 0; k < task->members.count; k++)
    text_printf(out, "%s%d", k ? " " : ", from tasks ", task->members.items[k]);
  if (!task->members.count && task->function->position->line)
    text_printf(out, ", at %s:%d", task->function->position->file, task->function->position->line);
}

/* ---- Text ---- */

static void print_offset(text *out, interval offset, int64_t period) {
  text_printf(out, "%" PRId64, offset.low);
  if (!is_point(offset)) text_printf(out, " to %" PRId64, offset.high);
  if (period) text_printf(out, " modulo %" PRId64, period);
}

static void print_footprint(text *out, const footprint *access) {
  static const char *const kinds[] = {"read", "must-write", "may-write", "reduce"};
  text_printf(out, " %s", kinds[access->kind]);
  if (access->kind == ACCESS_REDUCE) text_printf(out, "(%s)", ir_ops[access->combine].name);
  if (access->box.axes) text_add(out, " ");
  if (access->box.axes) box_print(out, &access->box);
  for (int k = 0; access->offset_axes && k < access->box.axes; k++) {
    text_add(out, k ? ", " : " at offset (");
    if (access->offset_axes >> k & 1)
      print_offset(out, access->offset[k], access->period[k]);
    else
      text_add(out, "any");
    if (k == access->box.axes - 1) text_add(out, ")");
  }
}

static void print_states(text *out, const task_list *list, const task *task, bool outputs) {
  static const char *const reasons[] = {" (killed)", " (read)", " (survives)", " (not every element)"};
  text_add(out, outputs ? "    outputs:" : "    inputs:");
  int count = 0;
  EACH (use, task->meta->uses) {
    if (outputs ? !use->is_output : use->input == INPUT_NONE) continue;
    text_add(out, count++ ? ", " : " ");
    print_state(out, list, state_of(list, task, use));
    if (!outputs || use->input == INPUT_NONE) text_add(out, reasons[use->input]);
  }
  text_add(out, count ? "\n" : " none\n");
}

static void print_task(text *out, const task_list *list, int number) {
  const task *task = &list->tasks.items[number];
  text_printf(out, "  task %d: ", number);
  print_task_title(out, task);
  text_printf(out, "\n    loads: %d, stores: %d\n", task->meta->loads, task->meta->stores);
  print_states(out, list, task, false);
  print_states(out, list, task, true);
  EACH (use, task->meta->uses) {
    EACH (access, use->footprints) {
      text_add(out, "    ");
      print_state(out, list, state_of(list, task, use));
      text_add(out, ":");
      print_footprint(out, access);
      text_add(out, "\n");
    }
  }
}

static void print_graph(text *out, const char *when, const task_list *list, const graph *edges) {
  text_printf(out, "Tasks %s the passes: %d\n", when, list->tasks.count);
  for (int number = 0; number < list->tasks.count; number++) print_task(out, list, number);
  text_printf(out, "\nEdges %s the passes: %d\n", when, edges->count);
  EACH (edge, *edges) {
    text_printf(out, "  %d -> %d %s ", edge->from, edge->to, edge_kind_name(edge->kind));
    print_state(out, list, edge->state);
    text_add(out, edge->strict ? " (strict)\n" : "\n");
  }
}

static void print_plan(text *out, const task_list *list, const graph *edges, bool in_order) {
  int count = list->tasks.count;
  schedule plan = checked_schedule(out->arena, count, edges, in_order);
  text_printf(out, "\nWaits in the plan: %d\n", plan.first_successor[count]);
  for (int number = 0; number < count; number++)
    for (int k = plan.first_successor[number]; k < plan.first_successor[number + 1]; k++)
      text_printf(out, "  task %d waits for task %d\n", plan.successors[k], number);
  for (int number = 0; number < count; number++) {
    if (!list->tasks.items[number].members.count) continue;
    text_printf(out, "\nCode of task %d after the passes:\n", number);
    ir_print(out, list->tasks.items[number].function);
  }
}

/* ---- DOT ---- */

static void print_label(text *out, const text *label) {
  text_add(out, " [label=");
  text_add_dot(out, text_string(label));
}

static void print_cluster(text *out, const char *when, const task_list *list, const graph *edges) {
  text_printf(out, "  subgraph cluster_%s {\n    label=\"%s the passes\";\n", when, when);
  for (int number = 0; number < list->tasks.count; number++) {
    text label = {.arena = out->arena};
    text_printf(&label, "%d: ", number);
    print_task_title(&label, &list->tasks.items[number]);
    text_printf(out, "    %s_%d", when, number);
    print_label(out, &label);
    text_add(out, "];\n");
  }
  EACH (edge, *edges) {
    text label = {.arena = out->arena};
    text_printf(&label, "%s ", edge_kind_name(edge->kind));
    print_state(&label, list, edge->state);
    text_printf(out, "    %s_%d -> %s_%d", when, edge->from, when, edge->to);
    print_label(out, &label);
    text_add(out, edge->kind == EDGE_RAW ? "];\n" : ", style=dashed];\n");
  }
  text_add(out, "  }\n");
}

void explain_tasks(text *out, task_list *list, unsigned disabled, tile_limits tiles, tw_format format) {
  if (format == TW_FORMAT_JSON) {
    explain_as_json(out, list, disabled, tiles);
    return;
  }
  if (format == TW_FORMAT_SVG) {
    drawing before = draw_tasks(out->arena, list);
    run_passes(&(pass_context){out->arena, disabled}, list);
    drawing after = draw_tasks(out->arena, list);
    print_svg(out, &before, &after);
    return;
  }
  bool dot = format == TW_FORMAT_DOT;
  void (*print)(text *, const char *, const task_list *, const graph *) = dot ? print_cluster : print_graph;
  if (dot) text_add(out, "digraph window {\n  node [shape=box];\n");
  graph edges = graph_of(out->arena, list, true);
  print(out, "before", list, &edges);

  text notes = {.arena = out->arena};
  run_passes(&(pass_context){out->arena, disabled, .notes = &notes}, list);
  find_chains(out->arena, list, tiles, &notes);
  if (!dot) text_printf(out, "\nPasses:\n%s\n", notes.length ? notes.data : "  nothing declined or removed\n");
  edges = graph_of(out->arena, list, true);
  print(out, "after", list, &edges);
  if (dot)
    text_add(out, "}\n");
  else
    print_plan(out, list, &edges, disabled & TW_PASS_REORDER);
}
