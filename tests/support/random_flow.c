/* Each statement has a line of its own. */
#include "tests/support/random_flow.h"

#include "tests/support/dice.h"

enum { DEEPEST = 3, FIRST_LINE = 12 };

static const char start[] =
    "field a: i32[8]; field b: i32[8]; field c: i32[8]; field d: i32[8]\n"
    "kernel set(x: i32[], n: i32) { parallel i in x { x[i] = n + i * i } }\n"
    "kernel add(x: i32[], n: i32) { parallel i in x { x[i] += n ^ i } }\n"
    "kernel mix(x: i32[], y: i32[]) { parallel i in x { x[i] = 3 * x[i] + y[7 - i] } }\n"
    "kernel total(x: i32[]) -> i32 { var s = 0; parallel i in x { s += x[i] >> i }; return s }\n"
    "host look(reads x: i32[], n: i32)\n"
    "host change(updates x: i32[], n: i32)\n"
    "host note(n: i32)\n"
    "\n"
    "program main(bits: i32) -> i32 {\n"
    "var v = 1\n";

typedef struct composer {
  arena *arena;
  dice dice;
  bool has_variable;
  text out;
  int line;
} composer;

static flow_list compose_list(composer *self, int depth, bool is_in_loop, bool may_jump);

static void end_line(composer *self, const char *text) {
  text_printf(&self->out, "%s\n", text);
  self->line++;
}

static const char *source_text(const composer *self, const flow_node *node) {
  return node->source == FROM_ARGUMENT ? arena_printf(self->arena, "(bits >> %d)", node->number)
         : node->source == FROM_KERNEL ? arena_printf(self->arena, "total(%c)", 'a' + node->field)
         : node->source == FROM_CELL   ? arena_printf(self->arena, "%c[3]", 'a' + node->field)
                                       : "v";
}

static void compose_nest(composer *self, flow_node *node, int depth, bool is_in_loop) {
  const char *source = source_text(self, node);
  if (node->kind == FLOW_IF)
    text_printf(&self->out, "if (%s & 1) != 0 {", source);
  else if (node->kind == FLOW_FOR)
    text_printf(&self->out, "for k in 0..(%s & 3) {", source);
  else
    text_printf(&self->out, "var w%d = 0; while (%s & 3) != 0 and w%d < 2 { w%d += 1", node->line, source, node->line,
                node->line);
  end_line(self, "");
  node->body = compose_list(self, depth + 1, is_in_loop || node->kind != FLOW_IF, node->kind == FLOW_IF);
  if (node->kind == FLOW_IF && chance(&self->dice, 40)) {
    end_line(self, "} else {");
    node->otherwise = compose_list(self, depth + 1, is_in_loop, true);
  }
  end_line(self, "}");
}

static const char *statement_text(const composer *self, const flow_node *node) {
  static const char *const names[] = {
      [FLOW_SET] = "set",     [FLOW_ADD] = "add",           [FLOW_LOOK] = "look",      [FLOW_CHANGE] = "change",
      [FLOW_BREAK] = "break", [FLOW_CONTINUE] = "continue", [FLOW_RETURN] = "return v"};
  const char *n = node->source == FROM_VARIABLE ? "v" : arena_printf(self->arena, "%d", node->number);
  int x = 'a' + node->field, y = 'a' + node->other;
  switch (node->kind) {
  case FLOW_MIX: return arena_printf(self->arena, "mix(%c, %c)", x, y);
  case FLOW_POKE: return arena_printf(self->arena, "%c[1] += %c[2]", x, y);
  case FLOW_GROW: return arena_printf(self->arena, "v += total(%c)", x);
  case FLOW_NOTE: return arena_printf(self->arena, "note(%s)", n);
  default:
    return node->kind >= FLOW_BREAK ? names[node->kind]
                                    : arena_printf(self->arena, "%s(%c, %s)", names[node->kind], x, n);
  }
}

static flow_node compose_node(composer *self, flow_kind kind, int depth, bool is_in_loop) {
  dice *dice = &self->dice;
  flow_node node = {kind == FLOW_GROW && !self->has_variable ? FLOW_LOOK : kind, .line = self->line};
  node.source = (flow_source)roll(dice, FROM_VARIABLE + self->has_variable);
  node.field = roll(dice, FLOW_FIELDS);
  node.other = (node.field + roll_between(dice, 1, FLOW_FIELDS - 1)) % FLOW_FIELDS;
  node.number = roll(dice, 12);
  if (kind >= FLOW_IF && kind <= FLOW_WHILE)
    compose_nest(self, &node, depth, is_in_loop);
  else
    end_line(self, statement_text(self, &node));
  return node;
}

static flow_list compose_list(composer *self, int depth, bool is_in_loop, bool may_jump) {
  dice *dice = &self->dice;
  flow_list list = {0};
  for (int count = depth ? roll_between(dice, 1, 3) : 8; count; count--) {
    flow_kind kind = (flow_kind)(depth < DEEPEST && chance(dice, 35) ? roll_between(dice, FLOW_IF - 1, FLOW_WHILE)
                                                                     : roll(dice, FLOW_NOTE));
    flow_node node = compose_node(self, kind == FLOW_NOTE && chance(dice, 60) ? FLOW_IF : kind, depth, is_in_loop);
    PUSH(self->arena, list, node);
  }
  if (may_jump && chance(dice, is_in_loop ? 50 : 10)) {
    flow_kind kind =
        is_in_loop && chance(dice, 90) ? (flow_kind)roll_between(dice, FLOW_BREAK, FLOW_CONTINUE) : FLOW_RETURN;
    PUSH(self->arena, list, compose_node(self, kind, depth, is_in_loop));
  }
  return list;
}

random_flow make_random_flow(arena *arena, uint64_t seed) {
  composer self = {arena, {seed}, seed % 2, {.arena = arena}, FIRST_LINE};
  text_add(&self.out, start);
  flow_list body = compose_list(&self, 0, false, false);
  text_add(&self.out, "return v\n}\n");
  return (random_flow){body, text_string(&self.out)};
}
