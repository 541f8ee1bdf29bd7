/* Two columns of tasks in their order, so no layout is needed. Edges are arcs on the outer sides, and the lines between
 * the columns tell what each task became. */
#include "sfg/plan/svg.h"

#include "sfg/ir/escape.h"
#include "sfg/plan/explain.h"
#include "sfg/plan/plan.h"

#include <string.h>

/* In pixels, but for the letters that fit a box. */
enum { BOX_WIDTH = 360, BOX_HEIGHT = 36, ROW = 46, ARCS = 90, GAP = 80, TOP = 30, FOOT = 20, LETTERS = 52 };

/* ---- What is drawn ---- */

static const char *states_of(arena *arena, const task_list *list, const task *task) {
  text states = {.arena = arena};
  for (int outputs = 0; outputs < 2; outputs++) {
    const char *separator = outputs ? "\xe2\x86\x92 " : "";
    EACH (use, task->meta->uses) {
      if (outputs ? !use->is_output : use->input == INPUT_NONE) continue;
      text_add(&states, separator);
      print_state(&states, list, state_of(list, task, use));
      separator = ", ";
    }
    if (!outputs && states.length) text_add(&states, " ");
  }
  return text_string(&states);
}

/* `edges` start with the first that leads to `to`. */
static drawn_edge draw_edge(arena *arena, const task_list *list, const graph *edges, int from, int to) {
  drawn_edge drawn = {from, to};
  text label = {.arena = arena};
  for (const edge *own = edges->items; own < edges->items + edges->count && own->to == to; own++) {
    if (own->from != from) continue;
    drawn.is_flow |= own->kind == EDGE_RAW;
    text_printf(&label, "%s%s ", label.length ? ", " : "", edge_kind_name(own->kind));
    print_state(&label, list, own->state);
  }
  drawn.label = text_string(&label);
  return drawn;
}

drawing draw_tasks(arena *arena, const task_list *list) {
  drawing result = {0};
  graph edges = graph_of(arena, list, true);
  schedule plan = schedule_graph(arena, arena, list->tasks.count, &edges);
  const int_vector *predecessors = predecessors_of(arena, &plan);
  for (int number = 0; number < list->tasks.count; number++) {
    const task *own = &list->tasks.items[number];
    text title = {.arena = arena};
    text_printf(&title, "%d: ", number);
    print_task_title(&title, own);
    drawn_task drawn = {title.data, states_of(arena, list, own), own->members};
    if (!own->members.count) PUSH(arena, drawn.sources, own->source);
    PUSH(arena, result.tasks, drawn);
    for (; edges.count && edges.items->to < number; edges.count--) edges.items++;
    EACH (before, predecessors[number]) PUSH(arena, result.edges, draw_edge(arena, list, &edges, *before, number));
  }
  return result;
}

/* ---- Printing. Styles are attributes, since a style sheet would reach the page around an inline picture ---- */

static int middle_of(int row) { return TOP + row * ROW + BOX_HEIGHT / 2; }

static void print_line(text *out, int x, int y, const char *colour, const char *line) {
  size_t length = 0;
  for (int letters = 0; line[length] && (letters < LETTERS || (line[length] & 0xc0) == 0x80); length++)
    letters += (line[length] & 0xc0) != 0x80;
  text_printf(out, "<text x=\"%d\" y=\"%d\" fill=\"%s\">", x, y, colour);
  text_add_xml(out, arena_printf(out->arena, "%.*s%s", (int)length, line, line[length] ? "\xe2\x80\xa6" : ""));
  text_add(out, "</text>");
}

static void print_box(text *out, int left, int row, const drawn_task *task, const char *fill) {
  int top = TOP + row * ROW;
  text_add(out, "<g><title>");
  text_add_xml(out, task->title);
  text_add(out, "\n");
  text_add_xml(out, task->states);
  text_printf(out, "</title><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"4\" fill=\"%s\" stroke=\"#667\"/>",
              left, top, BOX_WIDTH, BOX_HEIGHT, fill);
  print_line(out, left + 6, top + 14, "#000", task->title);
  print_line(out, left + 6, top + 29, "#556", task->states);
  text_add(out, "</g>\n");
}

/* `side` is -1 for the left. Longer arcs reach further out. */
static void print_arcs(text *out, const drawing *drawing, int x, int side) {
  EACH (arc, drawing->edges) {
    int span = arc->to - arc->from, reach = x + side * ((ARCS + 20) * span / (span + 4));
    int start = middle_of(arc->from) + 8, end = middle_of(arc->to) - 8;
    text_add(out, "<g><title>");
    text_add_xml(out, arc->label);
    text_printf(out, "</title><path d=\"M%d %dC%d %d %d %d %d %d\" fill=\"none\" stroke=\"#224\"%s/>", x, start, reach,
                start, reach, end, x, end, arc->is_flow ? "" : " stroke-dasharray=\"4 3\"");
    text_printf(out, "<path d=\"M%d %dl%d -3v6z\" fill=\"#224\"/></g>\n", x, end, 6 * side);
  }
}

void print_svg(text *out, const drawing *before, const drawing *after) {
  enum { LEFT = ARCS, RIGHT = LEFT + BOX_WIDTH + GAP, WIDTH = RIGHT + BOX_WIDTH + ARCS };
  int height = TOP + before->tasks.count * ROW + FOOT;
  text_printf(out,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
              "font-family=\"monospace\" font-size=\"11\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
              WIDTH, height, WIDTH, height);
  print_line(out, LEFT, TOP - 12, "#000", arena_printf(out->arena, "Tasks before the passes: %d", before->tasks.count));
  print_line(out, RIGHT, TOP - 12, "#000", arena_printf(out->arena, "Tasks after the passes: %d", after->tasks.count));
  print_line(out, LEFT, height - 8, "#556", "Solid: data flows. Dashed: order alone.");
  print_line(out, RIGHT, height - 8, "#556", "Green: fused. Grey: removed.");
  bool *stays = NEW_ARRAY(out->arena, bool, before->tasks.count);
  for (int row = 0; row < after->tasks.count; row++) {
    const drawn_task *own = &after->tasks.items[row];
    EACH (source, own->sources) {
      stays[*source] = true;
      text_printf(out, "<path d=\"M%d %dc%d 0 %d %d %d %d\" fill=\"none\" stroke=\"#9b9\"/>\n", RIGHT - GAP,
                  middle_of(*source), GAP / 2, GAP / 2, (row - *source) * ROW, GAP, (row - *source) * ROW);
    }
    print_box(out, RIGHT, row, own, own->sources.count > 1 ? "#dfd" : "#eef");
  }
  for (int row = 0; row < before->tasks.count; row++)
    print_box(out, LEFT, row, &before->tasks.items[row], stays[row] ? "#eef" : "#ccc");
  print_arcs(out, before, LEFT, -1);
  print_arcs(out, after, RIGHT + BOX_WIDTH, 1);
  text_add(out, "</svg>\n");
}
