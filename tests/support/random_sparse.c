/* Random sparse trees, and kernels that change or observe their structure without races. */
#include "tests/support/random_program.h"
#include <string.h>

enum { MOST_LEVELS = 4 };
enum { DENSE, POINTER, BITMASKED };

/* ---- Trees ---- */

typedef struct planter {
  arena *arena;
  dice *dice;
  random_module *module;
  random_field field;
  int levels, sizes[MOST_LEVELS][RANDOM_AXES];
  bool is_list; /* the last axis belongs to a dynamic node, below the levels */
} planter;

/* Deals each extent's prime factors out to the levels. The last gets most, so that rows are long enough for vectors. */
static void choose_sizes(planter *self) {
  const region *region = &self->field.region;
  for (int axis = 0; axis < region->axes; axis++) {
    for (int level = 0; level < self->levels; level++) self->sizes[level][axis] = 1;
    int rest = region->end[axis] - region->begin[axis];
    for (int prime = 2; rest > 1; prime++)
      for (; rest % prime == 0; rest /= prime)
        self->sizes[prime == 2 && chance(self->dice, 60) ? self->levels - 1 : roll(self->dice, self->levels)][axis] *=
            prime;
  }
}

static const char *name_node(planter *self, int axes) {
  random_node added = {arena_printf(self->arena, "node%d", self->module->nodes.count), axes};
  PUSH(self->arena, self->module->nodes, added);
  return added.name;
}

static void place_fields(planter *self, random_field field, int copies) {
  for (int copy = 0; copy < copies; copy++) {
    text_add(&self->module->source, " place ");
    add_random_field(self->arena, self->module, field);
    print_offset(&self->module->source, &field.region);
    text_add(&self->module->source, ";");
  }
}

static void grow_list(planter *self, int copies) {
  text *out = &self->module->source;
  random_field field = self->field;
  int last = field.region.axes - 1;
  field.sparsity = SPARSE_LIST;
  text_printf(out, " dynamic %s(%c: %d) chunk(%d) {", name_node(self, last + 1), 'i' + last,
              field.region.end[last] - field.region.begin[last], 1 << roll(self->dice, 6));
  place_fields(self, field, copies);
  text_add(out, " };");
}

static void grow(planter *self, int level, sparsity above, int copies) {
  static const char *const kinds[] = {"dense", "pointer", "bitmasked"};
  text *out = &self->module->source;
  int axes = self->field.region.axes - self->is_list;
  if (level == self->levels || !axes) {
    self->field.sparsity = above;
    if (self->is_list)
      grow_list(self, copies);
    else
      place_fields(self, self->field, copies);
    return;
  }
  bool is_last = level == self->levels - 1;
  int kind = !above && is_last                       ? roll_between(self->dice, POINTER, BITMASKED)
             : chance(self->dice, is_last ? 65 : 15) ? DENSE
             : chance(self->dice, is_last ? 30 : 70) ? POINTER
                                                     : BITMASKED;
  text_printf(out, " %s %s(", kinds[kind], kind == DENSE ? "" : name_node(self, axes));
  for (int axis = 0; axis < axes; axis++)
    text_printf(out, "%s%c: %d", axis ? ", " : "", 'i' + axis, self->sizes[level][axis]);
  text_add(out, ") {");
  sparsity own = kind != DENSE && is_last ? SPARSE_CELLS : kind != DENSE || above ? SPARSE_BLOCKS : NOT_SPARSE;
  int first = copies > 1 && chance(self->dice, 30) ? 1 : copies;
  grow(self, level + 1, own, first);
  if (first < copies) grow(self, level + 1, own, copies - first);
  text_add(out, " };");
}

void declare_sparse(arena *arena, dice *dice, random_module *module, random_field field, int copies) {
  planter self = {arena, dice, module, field, roll_between(dice, 1, MOST_LEVELS), .is_list = chance(dice, 18)};
  if (self.levels == 1 && chance(dice, 60)) self.levels++;
  int first = module->fields.count;
  self.field.first_node = module->nodes.count;
  choose_sizes(&self);
  text_add(&module->source, "layout {");
  grow(&self, 0, NOT_SPARSE, copies);
  text_add(&module->source, " }\n");
  for (int k = first; k < module->fields.count; k++) module->fields.items[k].end_node = module->nodes.count;
}

/* ---- Kernels ---- */

/* In a pattern, p is the field; I stands for its indices and L for those of a list; R for its ranges and Q for those of
 * its lists; N for a node of its tree and J for that one's indices; C for a cell near a corner and X for its first
 * component; E for a list's size; and H for a hash of the indices, K of the node's and M of the list's. */
static const char *const on_any[] = {
    "parallel I in R { if H % 23 == 0 { activate(p, I) } }",
    "parallel I in R { if i == n - 1 { activate(p, I) } }",
    "parallel I in p { if H % 3 == 0 { deactivate(p, I) } }",
    "parallel I in R { if i < n and H % 5 == 0 { deactivate(p, I) } }",
    "parallel I in p { if i + 1 < end(p, 0) { let i = i + 1; activate(p, I) } }",
    "parallel I in p { total += H }",
    "parallel I in R { if is_active(p, I) { total += H } }",
    "parallel J in N { total += K }",
    "parallel J in N { if K % 2 == 0 { deactivate(N, J) } }",
    "deactivate_all(p)",
    "deactivate_all(N)",
    "deactivate(p, C); total = i32(is_active(p, C)) + i32(p[C]X); p[C] += 1; total += 2 * i32(is_active(p, C))",
    "p[C] = 1; deactivate(p, C); parallel I in p { total += H }",
};
static const char *const on_cells[] = {
    "parallel I in p { if i32(p[I]X) & 1 == 0 { deactivate(p, I) } }",
    "parallel I in p { deactivate(p, I); if H % 2 == 0 { p[I] += 1 } }",
};
static const char *const on_lists[] = {
    "for L in Q { if length(p, L) + 2 < E and M % 3 == 0 { append(p, L, 1); total += append(p, L, 2) } }",
    "parallel L in Q { if length(p, L) < E { append(p, L, 3) } }",
    "parallel L in Q { total += M * length(p, L) }",
    "parallel L in Q { if M % 2 == 0 { deactivate(p, L) } }",
};

static void print_hash(text *out, int axes) {
  static const char *const terms[RANDOM_AXES] = {"(i * 7 + d", " + j * 5", " + k * 3"};
  for (int axis = 0; axis < min64(axes, RANDOM_AXES); axis++) text_add(out, terms[axis]);
  text_add(out, ")");
}

static void print_piece(text *out, char letter, const random_field *field, const random_node *node) {
  const region *region = &field->region;
  int axes = strchr("JK", letter) ? node->axes : region->axes - (strchr("LQM", letter) != NULL);
  for (int axis = 0; axis < axes && strchr("IJLRQC", letter); axis++) {
    text_add(out, axis ? ", " : "");
    if (letter == 'R' || letter == 'Q')
      text_printf(out, "%d..%d", region->begin[axis], region->end[axis]);
    else if (letter == 'C')
      text_printf(out, "%d", region->begin[axis] + 1);
    else
      text_printf(out, "%c", 'i' + axis);
  }
  if (strchr("HKM", letter)) print_hash(out, axes);
  if (letter == 'N') text_add(out, node->name);
  if (letter == 'E') text_printf(out, "extent(p, %d)", axes - 1);
  if (letter == 'X' && field->components > 1) text_add(out, ".x");
  if (letter < 'A' || letter > 'Z') text_append(out, &letter, 1);
}

void generate_structure_kernel(arena *arena, dice *dice, random_module *module) {
  int number = roll(dice, module->fields.count);
  while (!module->fields.items[number].sparsity) number = (number + 1) % module->fields.count;
  const random_field *field = &module->fields.items[number];
  const random_node *node = &module->nodes.items[roll_between(dice, field->first_node, field->end_node - 1)];
  const char *pattern = PICK(dice, on_any);
  if (field->sparsity == SPARSE_CELLS && chance(dice, 25)) pattern = PICK(dice, on_cells);
  if (field->sparsity == SPARSE_LIST && field->region.axes > 1 && chance(dice, 50)) pattern = PICK(dice, on_lists);
  random_kernel kernel = {arena_printf(arena, "k%d", module->kernels.count), 1, {{number}}, IR_I32, IR_I32, true};
  text *out = &module->source;
  text_printf(out, "\nkernel %s(p: ", kernel.name);
  print_cell_type(out, field->type, field->components);
  text_printf(out, "[%.*s], n: i32, d: i32, s: i32) -> i32 {\n  var total = 0\n  ", field->region.axes - 1, ",,");
  for (const char *at = pattern; *at; at++) print_piece(out, *at, field, node);
  text_add(out, "\n  return total\n}\n");
  PUSH(arena, module->kernels, kernel);
}
