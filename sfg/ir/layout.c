/* Lays SNode trees out in memory. */
#include "sfg/ir/structure.h"

#include <inttypes.h>
#include <string.h>

enum { CACHE_LINE = 64, PAGE = 4096, SMALL_PLANE = 512, LARGE_PLANE = 8 * PAGE, LARGE_STAGGER = 17 * CACHE_LINE };

/* No size passes this, so that rounding one up or adding an offset to it cannot overflow. */
static const int64_t greatest_size = INT64_C(1) << 62;

/* Fields are laid out from the leaves up. Until a field is finished, its axes keep the tree's numbers. */
typedef struct planner {
  arena *arena;
  ir_tree tree;
  VECTOR(unsigned) axis_sets; /* by field */
} planner;

typedef struct footprint {
  int64_t bytes, alignment;
} footprint;

static const char *name_of(const ir_snode *place) { return place->name ? place->name : "a field"; }

static _Noreturn void too_large(const planner *planner, int field) {
  const char *name = field < planner->tree.fields.count ? name_of(planner->tree.fields.items[field].place) : "a tree";
  fail(planner->arena->failure, TW_ERROR_MEMORY, "%s is too large for any memory", name);
}

static int64_t product(const planner *planner, int field, int64_t a, int64_t b) {
  int64_t result;
  if (__builtin_mul_overflow(a, b, &result) || result >= greatest_size) too_large(planner, field);
  return result;
}

int64_t ir_layout_offset(const ir_layout *layout, const int64_t *index, int component) {
  int64_t offset = component * layout->component_stride;
  for (int number = 0; number < layout->axes; number++) {
    const ir_axis *axis = &layout->axis[number];
    int64_t rest = index[number] - axis->begin;
    for (int64_t digit = axis->digit_count - 1; digit > 0; digit--) {
      offset += rest % axis->digits[digit].size * axis->digits[digit].stride;
      rest /= axis->digits[digit].size;
    }
    offset += rest * axis->digits[0].stride;
  }
  return offset;
}

static void check_cell(failure *failure, const ir_snode *place) {
  if (!ir_is_integer(place->type) && !ir_is_float(place->type))
    fail(failure, TW_ERROR_ARGUMENT, "%s must hold one of the types i8 to u64, f32 and f64", name_of(place));
  if (place->components < 1 || place->components > IR_MAX_COMPONENTS)
    fail(failure, TW_ERROR_ARGUMENT, "%s has %d components, but a cell holds 1 to %d", name_of(place),
         place->components, IR_MAX_COMPONENTS);
}

static void check_size(failure *failure, const ir_snode *place, int64_t size) {
  if (size < 0) fail(failure, TW_ERROR_ARGUMENT, "%s has the negative size %" PRId64, name_of(place), size);
}

static footprint add_place(planner *planner, const ir_snode *place) {
  check_cell(planner->arena->failure, place);
  ir_placement field = {.place = place};
  field.layout.type = place->type;
  field.layout.components = place->components;
  field.layout.is_array = place->is_array;
  field.layout.component_stride = 1;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) field.layout.axis[axis].extent = 1;
  PUSH(planner->arena, planner->tree.fields, field);
  PUSH(planner->arena, planner->axis_sets, 0);
  int64_t size = ir_type_size(place->type);
  return (footprint){place->apart ? size : size * place->components, size};
}

/* Makes a node's axis the outermost digit so far of a field below it. */
static void add_digit(planner *planner, int field, int number, int64_t size, int64_t stride_bytes) {
  ir_placement *placement = &planner->tree.fields.items[field];
  ir_axis *axis = &placement->layout.axis[number];
  if (placement->is_sparse) return;
  check_size(planner->arena->failure, placement->place, size);
  planner->axis_sets.items[field] |= 1U << number;
  axis->extent = product(planner, field, axis->extent, size);
  if (axis->extent == 0) *axis = (ir_axis){0};
  if (axis->extent == 0 || size == 1) return;

  int64_t stride = stride_bytes / ir_type_size(placement->layout.type);
  if (axis->digit_count && stride == axis->digits[0].size * axis->digits[0].stride) {
    axis->digits[0].size *= size;
    return;
  }
  if (axis->digit_count == IR_MAX_DIGITS)
    fail(planner->arena->failure, TW_ERROR_ARGUMENT, "more than %d dense nodes divide one axis of %s", IR_MAX_DIGITS,
         name_of(placement->place));
  memmove(&axis->digits[1], &axis->digits[0], (size_t)axis->digit_count++ * sizeof axis->digits[0]);
  axis->digits[0].size = size;
  axis->digits[0].stride = stride;
}

static void add_sparse_places(planner *planner, const ir_snode *node) {
  EACH (child, node->children) add_sparse_places(planner, *child);
  if (node->kind != IR_SNODE_PLACE) return;
  add_place(planner, node);
  planner->tree.fields.items[planner->tree.fields.count - 1].is_sparse = true;
}

static footprint add_node(planner *planner, const ir_snode *node) {
  if (node->kind == IR_SNODE_PLACE) return add_place(planner, node);
  if (ir_is_sparse_kind(node->kind)) {
    add_sparse_places(planner, node);
    return (footprint){0, 1};
  }
  int first = planner->tree.fields.count;
  footprint cell = {0, 1};
  EACH (child, node->children) {
    int first_below = planner->tree.fields.count;
    footprint part = add_node(planner, *child);
    int64_t start = round_up64(cell.bytes, part.alignment);
    for (int field = first_below; field < planner->tree.fields.count; field++)
      planner->tree.fields.items[field].byte_offset += start;
    cell = (footprint){start + part.bytes, max64(cell.alignment, part.alignment)};
    if (cell.bytes >= greatest_size) too_large(planner, first_below);
  }
  int64_t bytes = round_up64(cell.bytes, cell.alignment);
  for (int axis = TW_MAX_AXES - 1; axis >= 0; axis--) {
    if (!(node->axis_set >> axis & 1)) continue;
    for (int field = first; field < planner->tree.fields.count; field++)
      add_digit(planner, field, axis, node->size[axis], bytes);
    bytes = product(planner, first, bytes, node->size[axis]);
  }
  return (footprint){bytes, cell.alignment};
}

/* Planes that are a multiple of a large power of two apart would compete for one cache set, so they are put an odd
 * number of lines apart. Large ones are shifted by a good part of a page too, since processors match loads against
 * recent stores by their offsets in a page. */
int64_t ir_plane_distance(int64_t bytes) {
  if (bytes < SMALL_PLANE) return bytes;
  if (bytes < LARGE_PLANE) return round_up64(bytes, CACHE_LINE) | CACHE_LINE;
  return round_up64(bytes, PAGE) + LARGE_STAGGER;
}

static void separate_planes(planner *planner, int field) {
  ir_placement *placement = &planner->tree.fields.items[field];
  if (planner->tree.fields.count > 1)
    fail(planner->arena->failure, TW_ERROR_ARGUMENT, "%s is apart, so it cannot share its tree with another field",
         name_of(placement->place));
  if (placement->layout.components == 1) return;
  int64_t distance = ir_plane_distance(planner->tree.bytes);
  placement->layout.component_stride = distance / ir_type_size(placement->layout.type);
  planner->tree.bytes += product(planner, field, distance, placement->layout.components - 1);
  if (planner->tree.bytes >= greatest_size) too_large(planner, field);
}

static void finish_field(planner *planner, int field) {
  ir_layout *layout = &planner->tree.fields.items[field].layout;
  const ir_snode *place = planner->tree.fields.items[field].place;
  failure *failure = planner->arena->failure;
  for (int number = 0; number < TW_MAX_AXES; number++)
    if (place->offset[number] < -IR_MAX_OFFSET || place->offset[number] > IR_MAX_OFFSET)
      fail(failure, TW_ERROR_ARGUMENT, "%s has the offset %" PRId64 ", but the limit is %d either way", name_of(place),
           place->offset[number], IR_MAX_OFFSET);
  if (planner->tree.fields.items[field].is_sparse) return;
  if (place->apart) separate_planes(planner, field);
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    if (planner->axis_sets.items[field] >> axis & 1) layout->axis[layout->axes++] = layout->axis[axis];
  for (int axis = layout->axes; axis < TW_MAX_AXES; axis++) layout->axis[axis] = (ir_axis){0};

  bool empty = false;
  int64_t last[TW_MAX_AXES] = {0};
  for (int number = 0; number < layout->axes; number++) {
    ir_axis *axis = &layout->axis[number];
    axis->begin = place->offset[number];
    if (place->is_array && axis->extent > INT32_MAX)
      fail(failure, TW_ERROR_ARGUMENT, "%s has the extent %" PRId64 ", but an array's limit is %d; use a field",
           name_of(place), axis->extent, INT32_MAX);
    empty |= axis->extent == 0;
    last[number] = axis->begin + axis->extent - 1;
  }
  layout->span = empty ? 0 : ir_layout_offset(layout, last, layout->components - 1) + 1;
}

ir_tree ir_lay_out(arena *arena, const ir_snode *root) {
  planner planner = {.arena = arena};
  planner.tree.bytes = add_node(&planner, root).bytes;
  for (int field = 0; field < planner.tree.fields.count; field++) finish_field(&planner, field);
  ir_lay_out_sparse(arena, root, &planner.tree);
  return planner.tree;
}

ir_snode *ir_simple_tree(arena *arena, const char *name, const tw_field_info *info) {
  ir_snode *root = NEW(arena, ir_snode), *dense = NEW(arena, ir_snode), *place = NEW(arena, ir_snode);
  place->kind = IR_SNODE_PLACE;
  place->name = name ? arena_string(arena, name) : NULL;
  place->type = (ir_type)info->type;
  place->components = info->components ? info->components : 1;
  place->apart = info->apart;
  place->is_array = info->array;
  check_cell(arena->failure, place);
  if (info->axes < 0 || info->axes > TW_MAX_AXES)
    fail(arena->failure, TW_ERROR_ARGUMENT, "%s has %d axes, but a field has 0 to %d", name_of(place), info->axes,
         TW_MAX_AXES);
  if (info->array && info->apart)
    fail(arena->failure, TW_ERROR_ARGUMENT, "%s is an array, which cannot be apart; use a field", name_of(place));
  if (info->sparse || info->node)
    fail(arena->failure, TW_ERROR_ARGUMENT, "%s is sparse, so a `layout` in a module's text must declare it",
         name_of(place));
  for (int axis = 0; axis < info->axes; axis++) {
    if (info->array && info->offset[axis])
      fail(arena->failure, TW_ERROR_ARGUMENT, "%s is an array, which cannot have an offset; use a field",
           name_of(place));
    check_size(arena->failure, place, info->shape[axis]);
    dense->axis_set |= 1U << axis;
    dense->size[axis] = info->shape[axis];
    place->offset[axis] = info->offset[axis];
  }
  PUSH(arena, dense->children, place);
  PUSH(arena, root->children, dense);
  return root;
}

digest ir_layout_digest(const ir_layout *layout) {
  digest parts[2] = {digest_of(layout, offsetof(ir_layout, structure))};
  if (!layout->structure) return parts[0];
  parts[1] = layout->structure->digest;
  return digest_of(parts, sizeof parts);
}

const ir_layout *ir_copy_layout(arena *arena, const ir_layout *layout) {
  ir_layout *copy = COPY_ARRAY(arena, ir_layout, layout, 1);
  if (layout->structure)
    copy->structure = arena_copy(arena, layout->structure, 1, ir_structure_size(layout->structure));
  return copy;
}

ir_layout ir_static_layout(const ir_placement *placement) {
  ir_layout layout = placement->layout;
  if (layout.is_array) {
    layout.span = 0;
    memset(layout.axis, 0, sizeof layout.axis);
  }
  return layout;
}

size_t ir_cell_bytes(const ir_layout *layout) {
  return (size_t)layout->components * (size_t)ir_type_size(layout->type);
}

size_t ir_dense_bytes(const ir_layout *layout) {
  size_t bytes = ir_cell_bytes(layout);
  for (int axis = 0; axis < layout->axes; axis++) bytes *= (size_t)layout->axis[axis].extent;
  return bytes;
}

const ir_layout *ir_private_layout(arena *arena, ir_type type, int components, int length) {
  ir_layout *layout = NEW(arena, ir_layout);
  *layout = (ir_layout){type, components, length > 0, .component_stride = 1, .span = length ? length : components};
  if (length) layout->axis[0] = (ir_axis){0, length, 1, {{length, 1}}};
  return layout;
}
