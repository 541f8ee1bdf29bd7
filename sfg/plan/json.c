/* A window before and after the passes, as JSON. States go by name here, and a field's components share one. */
#include "sfg/plan/json.h"

#include "sfg/ir/escape.h"
#include "sfg/passes/passes.h"
#include "sfg/plan/plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct writer {
  text *out;
  const task_list *list;
  const char **names; /* by state, and then that of printing */
} writer;

static const char **name_states(arena *arena, const task_list *list) {
  const char **names = NEW_ARRAY(arena, const char *, list->state_count + 1);
  EACH (field, list->operands) {
    if (!field->known.layout) continue;
    const char *name = arena_printf(arena, "%s.value", field->name);
    for (int k = 0; k < field->known.layout->components; k++) names[field->first_state + k] = name;
  }
  for (int state = 0; state <= list->state_count; state++) {
    text name = {.arena = arena};
    if (!names[state]) print_state(&name, list, state);
    if (!names[state]) names[state] = name.data;
  }
  return names;
}

/* ---- JSON ---- */

/* The outer lists have an item on each line. */
static void start_item(text *out, int number, int indent) {
  text_printf(out, "%s\n%*s", number ? "," : "", indent, "");
}

static void print_numbers(text *out, const char *key, int_vector numbers) {
  text_printf(out, ", \"%s\": [", key);
  for (int k = 0; k < numbers.count; k++) text_printf(out, "%s%d", k ? ", " : "", numbers.items[k]);
  text_add(out, "]");
}

/* ---- Tasks ---- */

static void print_states(const writer *self, const task *task, bool outputs) {
  VECTOR(const char *) listed = {0};
  text_add(self->out, outputs ? ", \"outputs\": [" : ", \"inputs\": [");
  EACH (use, task->meta->uses) {
    if (outputs ? !use->is_output : use->input == INPUT_NONE) continue;
    const char *name = self->names[state_of(self->list, task, use)];
    bool is_listed = false;
    EACH (earlier, listed) is_listed |= strcmp(*earlier, name) == 0;
    if (is_listed) continue;
    if (listed.count) text_add(self->out, ", ");
    text_add_json(self->out, name);
    PUSH(self->out->arena, listed, name);
  }
  text_add(self->out, "]");
}

/* `waits`, by task, is NULL before the passes. */
static void print_tasks(const writer *self, const int_vector *waits) {
  text *out = self->out;
  text_add(out, "\"tasks\": [");
  for (int number = 0; number < self->list->tasks.count; number++) {
    task *task = &self->list->tasks.items[number];
    start_item(out, number, waits ? 6 : 4);
    text_add(out, "{\"kernel\": ");
    text_add_json(out, task->function->name);
    if (waits) print_numbers(out, "sources", task->members.count ? task->members : (int_vector){&task->source, 1, 1});
    print_states(self, task, false);
    print_states(self, task, true);
    if (waits) print_numbers(out, "waits_for", waits[number]);
    text_add(out, "}");
  }
  text_add(out, "]");
}

/* ---- Edges ---- */

typedef struct named_edge {
  int from, to;
  edge_kind kind;
  const char *state;
} named_edge;

static int compare_edges(const void *first, const void *second) {
  const named_edge *a = first, *b = second;
  if (a->to != b->to) return a->to - b->to;
  if (a->from != b->from) return a->from - b->from;
  return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->state, b->state);
}

static void print_edges(const writer *self) {
  text *out = self->out;
  graph edges = graph_of(out->arena, self->list, true);
  VECTOR(named_edge) named = {0};
  EACH (edge, edges) PUSH(out->arena, named, (named_edge){edge->from, edge->to, edge->kind, self->names[edge->state]});
  if (named.count) qsort(named.items, (size_t)named.count, sizeof *named.items, compare_edges);
  text_add(out, "\"edges\": [");
  for (int k = 0; k < named.count; k++) {
    const named_edge *edge = &named.items[k];
    if (k && compare_edges(edge - 1, edge) == 0) continue;
    start_item(out, k, 4);
    text_printf(out, "{\"from\": %d, \"to\": %d, \"kind\": \"%s\", \"state\": ", edge->from, edge->to,
                edge_kind_name(edge->kind));
    text_add_json(out, edge->state);
    text_add(out, "}");
  }
  text_add(out, "]");
}

/* ---- The plan ---- */

/* By task: those that it waits for. */
static int_vector *plan_waits(arena *arena, const task_list *list, bool in_order) {
  graph edges = graph_of(arena, list, true);
  schedule plan = checked_schedule(arena, list->tasks.count, &edges, in_order);
  int_vector *waits = NEW_ARRAY(arena, int_vector, plan.task_count + 1);
  for (int number = 0; number < plan.task_count; number++)
    for (int k = plan.first_successor[number]; k < plan.first_successor[number + 1]; k++)
      PUSH(arena, waits[plan.successors[k]], number);
  return waits;
}

static void print_notes(text *out, const char *lines) {
  text_add(out, "\"notes\": [");
  for (int count = 0; *(lines += strspn(lines, " \n")); count++) {
    int length = (int)strcspn(lines, "\n");
    start_item(out, count, 6);
    text_add_json(out, arena_printf(out->arena, "%.*s", length, lines));
    lines += length;
  }
  text_add(out, "]");
}

void explain_as_json(text *out, task_list *list, unsigned disabled, tile_limits tiles) {
  writer self = {out, list, name_states(out->arena, list)};
  text_add(out, "{\n  ");
  print_tasks(&self, NULL);
  text_add(out, ",\n  ");
  print_edges(&self);

  text notes = {.arena = out->arena};
  run_passes(&(pass_context){out->arena, disabled, .notes = &notes}, list);
  find_chains(out->arena, list, tiles, &notes);
  text_add(out, ",\n  \"plan\": {\n    ");
  print_tasks(&self, plan_waits(out->arena, list, disabled & TW_PASS_REORDER));
  text_add(out, ",\n    ");
  print_notes(out, text_string(&notes));
  text_add(out, "\n  }\n}\n");
}
