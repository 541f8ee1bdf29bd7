/* A random module's domains, fields and layouts, and the calls that its kernels allow. */
#include "tests/support/random_program.h"

#include <math.h>

enum { KERNELS = 7, STRUCTURE_KERNELS = 4, EXTRA_CALLS = 4, PHRASES = 5, BINDING_TRIES = 8 };

typedef struct drafter {
  arena *arena;
  dice *dice;
  random_module *module;
  int factors[DOMAIN_COUNT][2][RANDOM_AXES]; /* of each extent: the number of blocks, and their size */
} drafter;

void print_cell_type(text *out, ir_type type, int components) {
  text_add(out, ir_type_name(type));
  if (components > 1) text_printf(out, "x%d", components);
}

int64_t value_count(const random_field *field) {
  int64_t count = field->components;
  for (int k = 0; k < field->region.axes; k++) count *= field->region.end[k] - field->region.begin[k];
  return count;
}

ir_word random_value(dice *dice, ir_type type, bool is_exact) {
  if (ir_is_float(type)) return ir_from_double(type, is_exact ? roll(dice, 50) : roll_between(dice, -90, 90) / 7.0);
  return ir_wrap(type, chance(dice, 15) ? roll_bits(dice) : (uint64_t)roll_between(dice, -3, 20));
}

bool same_value(ir_type type, ir_word a, ir_word b) {
  return a == b || (ir_is_float(type) && isnan(ir_to_double(type, a)) && isnan(ir_to_double(type, b)));
}

/* ---- Fields ---- */

static void choose_domain(drafter *self, int domain, bool is_large) {
  static const int large_sides[] = {104000, 324, 48}, small_sides[] = {90, 22, 8}, axes[] = {1, 1, 1, 2, 2, 3};
  region *region = &self->module->domains[domain];
  region->axes = PICK(self->dice, axes);
  bool has_offset = chance(self->dice, 35), is_square = chance(self->dice, 40);
  for (int k = 0; k < region->axes; k++) {
    int block = roll_between(self->dice, 2, 4);
    if (self->module->is_sparse && k == region->axes - 1) block <<= roll(self->dice, 4);
    int blocks = is_large ? large_sides[region->axes - 1] / block + roll(self->dice, 3)
                          : roll_between(self->dice, 2, (int)max64(small_sides[region->axes - 1] / block, 3));
    int begin = has_offset ? roll_between(self->dice, -6, 6) : 0;
    bool repeats = is_square && k > 0;
    self->factors[domain][0][k] = repeats ? self->factors[domain][0][0] : blocks;
    self->factors[domain][1][k] = repeats ? self->factors[domain][1][0] : block;
    region->begin[k] = repeats ? region->begin[0] : begin;
    region->end[k] = repeats ? region->end[0] : begin + block * blocks;
  }
}

static bool has_offset(const region *region) {
  for (int k = 0; k < region->axes; k++)
    if (region->begin[k]) return true;
  return false;
}

void print_offset(text *out, const region *region) {
  if (!has_offset(region)) return;
  for (int k = 0; k < region->axes; k++) text_printf(out, "%s%d", k ? ", " : " offset(", region->begin[k]);
  text_add(out, ")");
}

void add_random_field(arena *arena, random_module *module, random_field field) {
  field.name = arena_printf(arena, "f%d", module->fields.count);
  PUSH(arena, module->fields, field);
  text_printf(&module->source, "%s: ", field.name);
  print_cell_type(&module->source, field.type, field.components);
}

static void declare_plain(drafter *self, const random_field *field, int copies) {
  text *out = &self->module->source;
  const region *region = &field->region;
  bool is_array = region->axes && !has_offset(region) && chance(self->dice, 35);
  bool apart = !is_array && region->axes && field->components > 1 && chance(self->dice, 50);
  for (int copy = 0; copy < copies; copy++) {
    text_add(out, is_array ? "array " : "field ");
    add_random_field(self->arena, self->module, *field);
    for (int k = 0; k < region->axes; k++) text_printf(out, "%s%d", k ? ", " : "[", region->end[k] - region->begin[k]);
    if (region->axes) text_add(out, "]");
    print_offset(out, region);
    text_add(out, apart ? " apart\n" : "\n");
  }
}

/* The copies lie side by side in the cells of one tree. */
static void declare_blocked(drafter *self, const random_field *field, int copies) {
  text *out = &self->module->source;
  const region *region = &field->region;
  text_add(out, "layout {");
  for (int level = 0; level < 2; level++) {
    for (int k = 0; k < region->axes; k++)
      text_printf(out, "%s%c: %d", k ? ", " : " dense(", 'i' + k, self->factors[field->domain][level][k]);
    text_add(out, ") {");
  }
  for (int copy = 0; copy < copies; copy++) {
    text_add(out, copy ? "; place " : " place ");
    add_random_field(self->arena, self->module, *field);
    print_offset(out, region);
  }
  text_add(out, " } } }\n");
}

static void declare(drafter *self, int domain, ir_type type, int copies) {
  const random_module *module = self->module;
  random_field field = {.type = type, .components = 1, .domain = domain, .region = module->domains[domain]};
  if (chance(self->dice, 20)) field.components = roll_between(self->dice, 2, RANDOM_COMPONENTS);
  field.is_exact = ir_is_float(type) && chance(self->dice, domain == MAIN_DOMAIN ? 15 : 70);
  if (field.is_exact && module->is_large) field.type = IR_F64;
  if (module->is_sparse && domain == MAIN_DOMAIN && (!module->nodes.count || chance(self->dice, 65))) {
    declare_sparse(self->arena, self->dice, self->module, field, copies);
    return;
  }
  if (field.region.axes && chance(self->dice, 22)) {
    declare_blocked(self, &field, copies);
    return;
  }
  declare_plain(self, &field, copies);
  if (!field.region.axes || !module->is_wild || chance(self->dice, 60)) return;
  field.region.end[roll(self->dice, field.region.axes)]--;
  declare_plain(self, &field, 1);
}

/* ---- Calls ---- */

static bool hold_the_same(const random_field *a, const random_field *b) {
  return a->type == b->type && a->components == b->components && a->domain == b->domain && a->is_exact == b->is_exact;
}

static bool races(const random_kernel *kernel, const random_call *call) {
  for (int a = 0; a < kernel->slot_count; a++)
    for (int b = 0; b < a; b++)
      if (call->fields[a] == call->fields[b] && kernel->slots[a].races_with >> b & 1) return true;
  return false;
}

static random_call choose_call(const drafter *self, int number) {
  const random_module *module = self->module;
  const random_kernel *kernel = &module->kernels.items[number];
  random_call call = {.kernel = number};
  for (int slot = 0; slot < kernel->slot_count; slot++) call.fields[slot] = kernel->slots[slot].field;
  for (int attempt = 0; attempt < BINDING_TRIES * kernel->slot_count; attempt++) {
    int slot = roll(self->dice, kernel->slot_count), field = roll(self->dice, module->fields.count);
    random_call changed = call;
    changed.fields[slot] = field;
    if (kernel->needs_sparsity &&
        module->fields.items[field].sparsity != module->fields.items[call.fields[slot]].sparsity)
      continue;
    if (!kernel->slots[slot].is_global && !races(kernel, &changed) &&
        hold_the_same(&module->fields.items[field], &module->fields.items[call.fields[slot]]))
      call = changed;
  }
  return call;
}

random_module *generate_module(arena *arena, dice *dice, bool is_large, bool is_sparse) {
  static const ir_type types[] = {IR_I8,  IR_I16, IR_I32, IR_I32, IR_I64, IR_U8,  IR_U16,
                                  IR_U32, IR_U64, IR_F32, IR_F32, IR_F32, IR_F64, IR_F64};
  random_module *module = NEW(arena, random_module);
  drafter self = {arena, dice, .module = module};
  module->source.arena = arena;
  module->is_large = is_large;
  module->is_sparse = is_sparse;
  module->is_wild = chance(dice, 35);
  for (int k = 0; k < 2; k++) module->types[k] = PICK(dice, types);
  choose_domain(&self, MAIN_DOMAIN, is_large);
  choose_domain(&self, SIDE_DOMAIN, false);
  declare(&self, MAIN_DOMAIN, module->types[0], roll_between(dice, 2, 3));
  declare(&self, MAIN_DOMAIN, module->types[1], 2);
  declare(&self, MAIN_DOMAIN, module->types[0], 1);
  declare(&self, SIDE_DOMAIN, PICK(dice, types), 1);
  declare(&self, POINT_DOMAIN, PICK(dice, module->types), 2);

  for (int k = 0; k < KERNELS; k++) generate_kernel(arena, dice, module);
  for (int k = 0; k < STRUCTURE_KERNELS && is_sparse; k++) generate_structure_kernel(arena, dice, module);
  int kernels = module->kernels.count;
  for (int k = 0; k < kernels + EXTRA_CALLS; k++)
    PUSH(arena, module->calls, choose_call(&self, k < kernels ? k : roll(dice, kernels)));
  for (int k = 0; k < PHRASES; k++) {
    int_vector phrase = {0};
    for (int length = roll_between(dice, 2, 7); length > 0; length--)
      PUSH(arena, phrase, roll(dice, module->calls.count));
    PUSH(arena, module->phrases, phrase);
  }
  return module;
}
