/* The text of a random kernel. It has no races because, in each parallel loop, every field and shared local has one
 * role: it is only read, or only reduced into with one operator, or each cell is touched by one iteration alone. */
#include "tests/support/random_program.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLACES = RANDOM_SLOTS + 2, MAX_NESTING = 2, INNER_TRIPS = 3, LOCAL_LENGTH = 3 };

/* The first three are exact on floats that are whole numbers. */
static const char *const updates[] = {"+=", "atomic_min", "atomic_max", "-=", "*=", "&=", "|=", "^="};
enum { EXACT_UPDATES = 3, ANY_UPDATE = -1 };

typedef struct role {
  bool reads, writes, reduces;
  int update;                     /* of a reduction */
  const char *owner[RANDOM_AXES]; /* by axis: the index that every access has, or NULL for any */
} role;

/* A slot, or a local that the loops share. */
typedef struct place {
  const char *name;
  random_field holds;
  role role;
} place;

typedef struct variable {
  const char *name;
  ir_type type;
  bool is_mutable, is_array, is_counter; /* a counter is an i32 in 0..INNER_TRIPS */
} variable;

typedef struct author {
  arena *arena;
  dice *dice;
  const random_module *module;
  text *out;
  random_kernel kernel;
  bool is_plain; /* one short loop over the whole main domain: the kind that fuses and kills */
  place places[MAX_PLACES];
  int place_count;
  VECTOR(variable) scope;
  int names, indent;
  int first_private; /* in a parallel loop, the variables before this one are read-only */
  int inner_loops;
  const char *block; /* the innermost one that may be left, or NULL */
  struct {
    int axes; /* 0 in a serial stretch */
    int domain;
    bool is_interior, is_inside; /* its range keeps one cell from the domain's edges; it stays within them */
  } loop;
} author;

static const char *const loop_indices[RANDOM_AXES] = {"i", "j", "k"};

static void write_value(author *self, ir_type type, int depth);
static void write_condition(author *self, int depth);

#define SAY(self, ...) text_printf((self)->out, __VA_ARGS__)

static bool dares(author *self) { return self->module->is_wild && chance(self->dice, 40); }

static ir_type choose_type(author *self) {
  if (chance(self->dice, 75)) return PICK(self->dice, self->module->types);
  return (ir_type)roll_between(self->dice, IR_I8, IR_F64);
}

/* In a pattern, @ stands for a value of `type`, ? for a condition, $ for the type and # for a number from 1 to 9. */
static void expand(author *self, const char *pattern, ir_type type, int depth) {
  for (const char *at = pattern; *at; at++) {
    switch (*at) {
    case '@': write_value(self, type, depth); break;
    case '?': write_condition(self, depth); break;
    case '$': SAY(self, "%s", ir_type_name(type)); break;
    case '#': SAY(self, "%d", roll_between(self->dice, 1, 9)); break;
    default: text_append(self->out, at, 1);
    }
  }
}

static const variable *choose_variable(author *self, int first, bool (*suits)(const variable *)) {
  int count = self->scope.count - first, start = roll(self->dice, count);
  for (int k = 0; k < count; k++) {
    const variable *candidate = &self->scope.items[first + (start + k) % count];
    if (!suits || suits(candidate)) return candidate;
  }
  return NULL;
}

static const place *choose_place(author *self, bool (*suits)(const place *)) {
  int start = roll(self->dice, self->place_count);
  for (int k = 0; k < self->place_count; k++)
    if (suits(&self->places[(start + k) % self->place_count])) return &self->places[(start + k) % self->place_count];
  return NULL;
}

static bool is_counter(const variable *variable) { return variable->is_counter; }
static bool is_mutable(const variable *variable) { return variable->is_mutable; }
static bool is_read(const place *place) { return place->role.reads; }
static bool is_changed(const place *place) { return place->role.writes || place->role.reduces; }
static bool is_swappable(const place *place) { return place->role.reads && place->role.writes; }

/* ---- Indices ---- */

static void write_kept_inside(author *self, const char *index, const char *field, int axis) {
  if (dares(self))
    SAY(self, "%s", index);
  else if (chance(self->dice, 60))
    SAY(self, "min(max(%s, begin(%s, %d)), end(%s, %d) - 1)", index, field, axis, field, axis);
  else
    SAY(self, "(%s - begin(%s, %d)) %% extent(%s, %d) + begin(%s, %d)", index, field, axis, field, axis, field, axis);
}

/* As between the levels of a multigrid, or the blocks around a tile. */
static void write_scaled_index(author *self, const region *region, int axis) {
  const char *index = loop_indices[roll(self->dice, 8) || !self->module->is_wild ? axis : 0];
  int begin = region->begin[axis];
  if (dares(self))
    SAY(self, "%d * %s + %d", roll_between(self->dice, 1, 2), index, roll_between(self->dice, -9, 9));
  else
    SAY(self, "(%s - %d) // %d + %d", index, begin, roll_between(self->dice, 2, 4), begin);
}

static void write_any_index(author *self, const place *place, int axis, int depth) {
  static const char *const shifts[] = {"", " + 1", " - 1", " + d"};
  const region *region = &self->module->domains[place->holds.domain];
  const variable *counter = choose_variable(self, 0, is_counter);
  bool may_follow = axis < self->loop.axes && place->holds.domain == self->loop.domain;
  if (may_follow && self->module->is_sparse && chance(self->dice, 25)) {
    write_scaled_index(self, region, axis);
  } else if (may_follow && chance(self->dice, 80)) {
    const char *shift = PICK(self->dice, shifts), *index = arena_printf(self->arena, "%s%s", loop_indices[axis], shift);
    if (!*shift || self->loop.is_interior)
      SAY(self, "%s", index);
    else
      write_kept_inside(self, index, place->name, axis);
  } else if (counter && chance(self->dice, 50)) {
    SAY(self, "%s + %d", counter->name, region->begin[axis]);
  } else if (depth > 0 && chance(self->dice, 50)) {
    text *out = self->out, indirect = {.arena = self->arena};
    self->out = &indirect;
    expand(self, "i32(@)", choose_type(self), depth - 1);
    self->out = out;
    write_kept_inside(self, indirect.data, place->name, axis);
  } else if (chance(self->dice, 25)) {
    write_kept_inside(self, "n - 1", place->name, axis);
  } else {
    SAY(self, "%d", region->begin[axis] + roll(self->dice, 3));
  }
}

static void write_cell(author *self, const place *place, int depth) {
  SAY(self, "%s", place->name);
  for (int axis = 0; axis < place->holds.region.axes; axis++) {
    SAY(self, "%s", axis ? ", " : "[");
    if (place->role.owner[axis])
      SAY(self, "%s", place->role.owner[axis]);
    else
      write_any_index(self, place, axis, depth);
  }
  if (place->holds.region.axes) SAY(self, "]");
}

static void write_component(author *self, int components, int depth) {
  if (depth > 0 && chance(self->dice, 20)) {
    expand(self, "[i32(@)", choose_type(self), depth - 1);
    SAY(self, " %% %d]", components + dares(self));
  } else {
    SAY(self, ".%c", "xyz"[roll(self->dice, components)]);
  }
}

static void write_element(author *self, const place *place, int depth) {
  write_cell(self, place, depth);
  if (place->holds.components > 1) write_component(self, place->holds.components, depth);
}

static void write_variable(author *self, const variable *variable, int depth) {
  SAY(self, "%s", variable->name);
  if (variable->is_array) write_component(self, LOCAL_LENGTH, depth);
}

/* ---- Values ---- */

static void write_leaf(author *self, ir_type type, int depth) {
  const place *place = chance(self->dice, 60) ? choose_place(self, is_read) : NULL;
  if (place) {
    SAY(self, "%s(", place->holds.type == type ? "" : ir_type_name(type));
    write_element(self, place, chance(self->dice, 35));
    SAY(self, ")");
  } else if (chance(self->dice, 75)) {
    const variable *variable = choose_variable(self, roll(self->dice, self->scope.count), NULL);
    SAY(self, "%s(", variable->type == type ? "" : ir_type_name(type));
    write_variable(self, variable, depth);
    SAY(self, ")");
  } else {
    expand(self, chance(self->dice, 10) ? "random($)" : ir_is_float(type) ? "$(#.#)" : "$(#)", type, 0);
  }
}

static void write_value(author *self, ir_type type, int depth) {
  static const char *const on_any[] = {"(@ + @)",   "(@ + @)", "(@ - @)",         "(@ * #)",         "min(@, @)",
                                       "max(@, @)", "abs(@)",  "(@ if ? else @)", "select(?, @, @)", "(-@)"};
  static const char *const on_integers[] = {"(@ * @)",  "(@ & @)",  "(@ | @)",      "(@ ^ @)",        "(@ << #)",
                                            "(@ >> #)", "(@ >> @)", "(@ // #)",     "(@ // (@ | 1))", "(@ % #)",
                                            "(~@)",     "(@ & #)",  "(@ % (@ | 1))"};
  static const char *const on_floats[] = {"(@ * 0.5 + @)", "(@ / #)",      "(@ / (abs(@) + 1))",
                                          "floor(@)",      "sqrt(abs(@))", "(min(max(@, -2), 2) * @)"};
  /* A GPU need not round quotients and roots as the interpreter does. */
  static const char *const on_any_gpu[] = {"(@ * 0.5 + @)", "floor(@)", "(min(max(@, -2), 2) * @)"};
  if (depth <= 0 || chance(self->dice, 20)) {
    write_leaf(self, type, depth);
  } else if (chance(self->dice, 10)) {
    SAY(self, "%s", ir_type_name(type));
    expand(self, "(@)", choose_type(self), depth - 1);
  } else if (chance(self->dice, 55)) {
    expand(self, PICK(self->dice, on_any), type, depth - 1);
  } else if (ir_is_float(type)) {
    expand(self, getenv("THALWEG_TEST_GPU") ? PICK(self->dice, on_any_gpu) : PICK(self->dice, on_floats), type,
           depth - 1);
  } else {
    expand(self, chance(self->dice, 10) && dares(self) ? "(@ // ($(s) & @))" : PICK(self->dice, on_integers), type,
           depth - 1);
  }
}

static void write_condition(author *self, int depth) {
  static const char *const comparisons[] = {"@ < @", "@ <= @", "@ > #", "@ >= @", "@ != @", "i32(@) & 1 == 0"};
  static const char *const connectives[] = {"(? and ?)", "(? or ?)", "(not ?)"};
  static const char *const on_indices[] = {"i < n", "i % 3 == 1", "i > #", "i == #", "i + d >= #"};
  if (depth > 0 && chance(self->dice, 15)) {
    expand(self, PICK(self->dice, connectives), IR_BOOL, depth - 1);
  } else if (self->loop.axes && chance(self->dice, 25)) {
    expand(self, PICK(self->dice, on_indices), IR_I32, 0);
  } else {
    ir_type type = choose_type(self);
    expand(self, PICK(self->dice, comparisons), type, depth - 1);
  }
}

static void write_value_for(author *self, const place *place, int depth) {
  if (!place->holds.is_exact) {
    write_value(self, place->holds.type, depth);
    return;
  }
  SAY(self, "%s", ir_type_name(place->holds.type));
  expand(self, "(i32(@) & 3)", choose_type(self), depth);
}

/* ---- Statements ---- */

static void start_line(author *self) { SAY(self, "\n%*s", 2 * self->indent, ""); }

static const char *new_name(author *self) { return arena_printf(self->arena, "v%d", self->names++); }

static int choose_update(author *self, const random_field *holds) {
  if (chance(self->dice, 55)) return 0;
  return roll(self->dice, ir_is_float(holds->type) ? EXACT_UPDATES : COUNT_OF(updates));
}

static void write_update(author *self, const place *place, int update) {
  if (update == ANY_UPDATE) update = choose_update(self, &place->holds);
  bool is_call = updates[update][0] == 'a';
  if (is_call) SAY(self, "%s(", updates[update]);
  write_element(self, place, 1);
  SAY(self, "%s ", is_call ? "," : arena_printf(self->arena, " %s", updates[update]));
  write_value_for(self, place, 2);
  if (is_call) SAY(self, ")");
}

static void write_change(author *self, const place *place) {
  if (place->role.reduces) {
    write_update(self, place, place->role.update);
  } else if (place->role.reads && chance(self->dice, 35)) {
    write_update(self, place, ANY_UPDATE);
  } else if (place->holds.components > 1 && chance(self->dice, 50)) {
    write_cell(self, place, 1);
    for (int k = 0; k < place->holds.components; k++) {
      SAY(self, "%s", k ? ", " : " = [");
      write_value_for(self, place, 1);
    }
    SAY(self, "]");
  } else {
    write_element(self, place, 1);
    SAY(self, " = ");
    write_value_for(self, place, 2);
  }
}

static void write_declaration(author *self) {
  variable added = {new_name(self), .type = choose_type(self)};
  const place *swapped = chance(self->dice, 12) ? choose_place(self, is_swappable) : NULL;
  if (swapped) {
    added.type = swapped->holds.type;
    SAY(self, "let %s = atomic_add(", added.name);
    write_element(self, swapped, 0);
    SAY(self, ", ");
    write_value_for(self, swapped, 1);
    SAY(self, ")");
  } else {
    added.is_mutable = chance(self->dice, 50);
    added.is_array = added.is_mutable && chance(self->dice, 25);
    SAY(self, "%s %s: ", added.is_mutable ? "var" : "let", added.name);
    print_cell_type(self->out, added.type, added.is_array ? LOCAL_LENGTH : 1);
    if (!added.is_mutable || chance(self->dice, 70))
      expand(self, added.is_array ? " = [@, @, @]" : " = @", added.type, added.is_array ? 0 : 2);
  }
  PUSH(self->arena, self->scope, added);
}

static void write_statement(author *self, int nesting);

static void write_statements(author *self, int count, int nesting) {
  for (; count > 0; count--) write_statement(self, nesting);
}

/* Finishes a block whose brace is open. */
static void write_body(author *self, int nesting, int scope_height) {
  self->indent++;
  write_statements(self, roll_between(self->dice, 1, 3), nesting + 1);
  self->indent--;
  self->scope.count = scope_height;
  start_line(self);
  SAY(self, "}");
}

static void write_inner_loop(author *self, int nesting) {
  int height = self->scope.count;
  variable counter = {new_name(self), IR_I32, .is_counter = true};
  if (chance(self->dice, 25)) {
    SAY(self, "var %s = -1; while %s < %d and ", counter.name, counter.name, INNER_TRIPS - 1);
    write_condition(self, 1);
    SAY(self, " { %s += 1", counter.name);
  } else {
    SAY(self, "for %s in 0..", counter.name);
    if (chance(self->dice, 50))
      SAY(self, "%d", roll_between(self->dice, 1, INNER_TRIPS));
    else
      expand(self, "(i32(@) & 3)", choose_type(self), 0);
    SAY(self, " {");
  }
  PUSH(self->arena, self->scope, counter);
  self->inner_loops++;
  write_body(self, nesting, height);
  self->inner_loops--;
}

static void write_block(author *self, int nesting) {
  const char *outer = self->block;
  self->block = new_name(self);
  SAY(self, "block %s {", self->block);
  write_body(self, nesting, self->scope.count);
  self->block = outer;
}

static void write_jump(author *self) {
  expand(self, "if ? { ", IR_BOOL, 1);
  if (self->block && chance(self->dice, 70))
    SAY(self, "leave %s }", self->block);
  else if (self->inner_loops && chance(self->dice, 60))
    SAY(self, "break }");
  else
    SAY(self, "%s }", self->inner_loops || self->loop.axes ? "continue" : "");
}

static void write_statement(author *self, int nesting) {
  start_line(self);
  int kind = roll(self->dice, nesting < MAX_NESTING ? 100 : 72);
  const place *changed = choose_place(self, is_changed);
  const variable *assigned = choose_variable(self, self->first_private, is_mutable);
  if (kind < 40 && changed) {
    write_change(self, changed);
  } else if (kind >= 40 && kind < 52 && assigned) {
    write_variable(self, assigned, 1);
    expand(self, chance(self->dice, 50) ? " = @" : " += @", assigned->type, 2);
  } else if (kind < 64) {
    write_declaration(self);
  } else if (kind < 72) {
    write_jump(self);
  } else if (kind < 88) {
    expand(self, "if ? {", IR_BOOL, 1);
    write_body(self, nesting, self->scope.count);
    if (chance(self->dice, 55)) return;
    SAY(self, " else {");
    write_body(self, nesting, self->scope.count);
  } else if (kind < 97) {
    write_inner_loop(self, nesting);
  } else {
    write_block(self, nesting);
  }
}

/* ---- Tasks ---- */

/* An index that differs for any two values that the loop's index on `axis` takes. */
static const char *choose_owner(author *self, int axis) {
  const region *domain = &self->module->domains[self->loop.domain];
  const char *index = loop_indices[axis];
  int begin = domain->begin[axis], end = domain->end[axis];
  bool may_shift = self->loop.is_interior || self->module->is_wild;
  switch (roll(self->dice, 6)) {
  case 0: return arena_printf(self->arena, "%d - %s", begin + end - 1, index);
  case 1: return may_shift ? arena_printf(self->arena, "%s + %d", index, chance(self->dice, 50) ? 1 : -1) : index;
  case 2: return may_shift ? arena_printf(self->arena, "%s + d", index) : index;
  case 3: return self->module->is_wild ? arena_printf(self->arena, "2 * %s - %d", index, begin) : index;
  case 4:
    return self->loop.is_inside ? arena_printf(self->arena, "(%s + n) %% %d + %d", index, end - begin, begin) : index;
  default: return index;
  }
}

static role choose_role(author *self, const place *place, bool must_change) {
  dice *dice = self->dice;
  const random_field *holds = &place->holds;
  bool changes = must_change || chance(dice, 30), can_reduce = !ir_is_float(holds->type) || holds->is_exact;
  bool can_own = holds->domain == self->loop.domain;
  if (changes && can_reduce && chance(dice, can_own ? 12 : 100))
    return (role){.reduces = true, .update = choose_update(self, holds)};
  if (!can_own || (!changes && chance(dice, self->is_plain ? 25 : 55))) return (role){.reads = true};

  role result = {.reads = !changes || chance(dice, 45), .writes = changes};
  bool is_moved = chance(dice, self->is_plain ? 12 : 35);
  for (int axis = 0; axis < self->loop.axes; axis++)
    result.owner[axis] = is_moved ? choose_owner(self, axis) : loop_indices[axis];
  const region *domain = &self->module->domains[self->loop.domain];
  if (self->loop.axes > 1 && domain->begin[0] == domain->begin[1] && domain->end[0] == domain->end[1] &&
      chance(dice, 15)) {
    const char *first = result.owner[0];
    result.owner[0] = result.owner[1];
    result.owner[1] = first;
  }
  return result;
}

static bool may_alias(const role *a, const role *b) {
  if (a->reduces || b->reduces) return a->reduces && b->reduces && a->update == b->update;
  if (!a->writes && !b->writes) return true;
  for (int axis = 0; axis < RANDOM_AXES; axis++) {
    if (!a->owner[axis] != !b->owner[axis]) return false;
    if (a->owner[axis] && strcmp(a->owner[axis], b->owner[axis]) != 0) return false;
  }
  return true;
}

/* Chooses the range on the first axis, or leaves it to be the domain's. */
static const char *choose_partial_range(author *self) {
  const region *domain = &self->module->domains[self->loop.domain];
  int begin = domain->begin[0], end = domain->end[0], middle = begin + (end - begin) / 2;
  const variable *bound = choose_variable(self, self->scope.count - 1, NULL);
  switch (roll(self->dice, self->loop.domain == MAIN_DOMAIN ? 8 : 4)) {
  case 0: return arena_printf(self->arena, "%d..%d", begin, middle);
  case 1: return arena_printf(self->arena, "%d..%d", middle, end);
  case 2:
    if (bound->is_array) return arena_printf(self->arena, "%d..%d", middle, middle + 1);
    return arena_printf(self->arena, "%d..%d - (i32(%s) & 3)", begin, end, bound->name);
  case 3:
    self->loop.is_inside = !self->module->is_wild;
    return arena_printf(self->arena, "%d..%d", begin - self->module->is_wild, end + self->module->is_wild);
  case 4: return arena_printf(self->arena, "n..%d", end);
  default: return arena_printf(self->arena, "%d..n", begin);
  }
}

static void write_loop_header(author *self, const place *over) {
  const char *field = over->name;
  int form = roll(self->dice, self->is_plain ? 100 : 160);
  if (self->module->is_sparse && chance(self->dice, 30)) form = 0;
  self->loop.domain = over->holds.domain;
  self->loop.axes = over->holds.region.axes;
  self->loop.is_inside = true;
  self->loop.is_interior = form >= 85 && form < 120;
  if (form >= 150 && self->loop.axes == 1) {
    SAY(self, "parallel wide: i64 in %s { let i = i32(wide)", field);
    return;
  }
  if (form >= 150) self->loop.axes--;
  SAY(self, "parallel %.*s in ", 3 * self->loop.axes - 2, "i, j, k");
  if (form < 65) SAY(self, "%s", field);
  for (int axis = 0; form >= 65 && axis < self->loop.axes; axis++) {
    const char *margin = self->loop.is_interior ? "1" : "0";
    if (axis == 0 && !self->loop.is_interior && form < 150)
      SAY(self, "%s", choose_partial_range(self));
    else
      SAY(self, "%sbegin(%s, %d) + %s..end(%s, %d) - %s", axis ? ", " : "", field, axis, margin, field, axis, margin);
  }
  SAY(self, " {");
}

static void write_parallel_loop(author *self) {
  int over = self->is_plain ? 0 : roll(self->dice, self->kernel.slot_count), height = self->scope.count;
  if (!self->places[over].holds.region.axes) over = 0;
  start_line(self);
  write_loop_header(self, &self->places[over]);
  for (int a = 0; a < self->place_count; a++) {
    self->places[a].role = choose_role(self, &self->places[a], a == over);
    for (int b = 0; b < a && a < self->kernel.slot_count; b++)
      if (!may_alias(&self->places[a].role, &self->places[b].role)) self->kernel.slots[a].races_with |= 1U << b;
  }
  self->first_private = height;
  for (int axis = 0; axis < self->loop.axes; axis++)
    PUSH(self->arena, self->scope, (variable){loop_indices[axis], .type = IR_I32});
  self->indent++;
  write_statements(self, roll(self->dice, self->is_plain ? 2 : 4), self->is_plain ? MAX_NESTING - 1 : 0);
  for (int k = 0; k < self->place_count; k++) {
    if (!is_changed(&self->places[k]) || chance(self->dice, k == over ? 8 : 25)) continue;
    start_line(self);
    write_change(self, &self->places[k]);
  }
  if (chance(self->dice, 25)) write_statement(self, MAX_NESTING - 1);
  self->indent--;
  start_line(self);
  SAY(self, "}");
  self->scope.count = height;
}

static void start_serial_stretch(author *self) {
  self->loop.axes = self->first_private = 0;
  for (int k = 0; k < self->place_count; k++) self->places[k].role = (role){.reads = true, .writes = true};
}

/* ---- The kernel ---- */

/* The first slot is in the main domain, and no two have one field. */
static void write_parameters(author *self) {
  const random_module *module = self->module;
  random_kernel *kernel = &self->kernel;
  uint64_t taken = 0;
  for (int wanted = roll_between(self->dice, 1 + !self->is_plain, RANDOM_SLOTS - self->is_plain);
       kernel->slot_count < wanted;) {
    int slot = kernel->slot_count, number = roll(self->dice, module->fields.count);
    const random_field *field = &module->fields.items[number];
    if (taken >> number & 1 || (slot == 0 && field->domain != MAIN_DOMAIN)) continue;
    taken |= (uint64_t)1 << number;
    kernel->slot_count++;
    kernel->slots[slot].field = number;
    kernel->slots[slot].is_global = chance(self->dice, 10);
    const char *name = kernel->slots[slot].is_global ? field->name : arena_printf(self->arena, "p%d", slot);
    self->places[self->place_count++] = (place){name, .holds = *field};
    if (kernel->slots[slot].is_global) continue;
    SAY(self, "%s: %s", name, field->region.axes ? "" : "&");
    print_cell_type(self->out, field->type, field->components);
    if (field->region.axes) SAY(self, "[%.*s]", field->region.axes - 1, ",,");
    SAY(self, ", ");
  }
  kernel->scalar_type = choose_type(self);
  SAY(self, "n: i32, d: i32, s: %s", ir_type_name(kernel->scalar_type));
  PUSH(self->arena, self->scope, (variable){"n", .type = IR_I32});
  PUSH(self->arena, self->scope, (variable){"s", .type = kernel->scalar_type});
}

static void declare_shared_local(author *self) {
  random_field holds = {.type = choose_type(self), .domain = POINT_DOMAIN};
  holds.components = chance(self->dice, 25) ? LOCAL_LENGTH : 1;
  holds.is_exact = ir_is_float(holds.type);
  place added = {new_name(self), .holds = holds};
  start_line(self);
  SAY(self, "var %s: ", added.name);
  print_cell_type(self->out, holds.type, holds.components);
  if (holds.components == 1 && chance(self->dice, 50)) {
    SAY(self, " = ");
    write_value_for(self, &added, 0);
  }
  self->places[self->place_count++] = added;
}

void generate_kernel(arena *arena, dice *dice, random_module *module) {
  author self = {arena, dice, module, &module->source, .is_plain = chance(dice, 55), .indent = 1};
  self.kernel.name = arena_printf(arena, "k%d", module->kernels.count);
  SAY(&self, "\nkernel %s(", self.kernel.name);
  write_parameters(&self);
  if (!self.is_plain && chance(dice, 45)) self.kernel.result_type = choose_type(&self);
  SAY(&self, ")%s%s {", self.kernel.result_type ? " -> " : "",
      self.kernel.result_type ? ir_type_name(self.kernel.result_type) : "");

  start_serial_stretch(&self);
  int loops = self.is_plain ? 1 : chance(dice, 20) ? 0 : 1 + chance(dice, 35);
  for (int locals = self.is_plain ? 0 : roll(dice, 3); locals > 0; locals--) declare_shared_local(&self);
  for (int loop = 0; loop <= loops; loop++) {
    start_serial_stretch(&self);
    if (!loops || (!self.is_plain && chance(dice, 40))) write_statements(&self, roll_between(dice, 1, 4), 1);
    if (loop < loops) write_parallel_loop(&self);
  }
  if (self.kernel.result_type) {
    const place *last = &self.places[self.place_count - 1];
    SAY(&self, "\n  return %s(", ir_type_name(self.kernel.result_type));
    write_element(&self, last, 0);
    expand(&self, ") + @", self.kernel.result_type, 1);
  }
  SAY(&self, "\n}\n");
  PUSH(arena, module->kernels, self.kernel);
}
