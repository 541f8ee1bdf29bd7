/* Sparse trees in the host's memory. */
#include "backends/common/sparse.h"

#include <string.h>

/* A cell of one node: which container, and its digits there. */
typedef struct cell {
  const ir_node *node;
  int64_t container, digits[TW_MAX_AXES];
} cell;

static const ir_node *node_at(sparse_field field, int64_t number) { return &field.layout->structure->nodes[number]; }
static int32_t *words_of(sparse_field field, ir_region region) { return (int32_t *)field.tree + region.start; }
static uint8_t *mask_of(sparse_field field, const ir_node *node) { return (uint8_t *)field.tree + node->table.start; }
static void mark_stale(sparse_field field, const ir_node *node) { words_of(field, node->header)[IR_HEADER_STALE] = 1; }

/* The number of its list, for a dynamic node; or else of its entry. */
static int64_t unit_of(const cell *at) {
  int64_t unit = at->container;
  for (int axis = 0; axis < TW_MAX_AXES; axis++)
    if (axis != at->node->axis) unit = unit * at->node->size[axis] + at->digits[axis];
  return unit;
}

static int64_t entry_of(const cell *at) {
  const ir_node *node = at->node;
  if (node->axis < 0) return unit_of(at);
  return unit_of(at) * (node->entries / node->lists) + at->digits[node->axis] / ir_chunk_of(node);
}

static int64_t position_of(sparse_field field, const cell *at) {
  const ir_node *node = at->node;
  if (!ir_has_pool(node)) return entry_of(at);
  int64_t slot = max64(words_of(field, node->table)[entry_of(at)], 0);
  return node->axis < 0 ? slot : slot * ir_chunk_of(node) + at->digits[node->axis] % ir_chunk_of(node);
}

static bool is_active(sparse_field field, const cell *at) {
  const ir_node *node = at->node;
  if (node->axis >= 0) return at->digits[node->axis] < words_of(field, node->lengths)[unit_of(at)];
  return ir_has_pool(node) ? words_of(field, node->table)[entry_of(at)] > 0 : mask_of(field, node)[entry_of(at)];
}

static cell find(sparse_field field, int64_t number, const int64_t *index) {
  const ir_layout *layout = field.layout;
  cell at = {node_at(field, number), IR_ROOT_POSITION};
  if (at.node->parent >= 0) {
    cell above = find(field, at.node->parent, index);
    at.container = position_of(field, &above);
  }
  for (int k = 0; k < layout->axes; k++) {
    int axis = ir_tree_axis(layout, k);
    int64_t below = layout->axis[k].extent / at.node->extent[axis];
    at.digits[axis] = (index[k] - layout->axis[k].begin) / below % at.node->size[axis];
  }
  return at;
}

int64_t sparse_offset(sparse_field field, const int64_t *index) {
  const ir_layout *layout = field.layout;
  cell at = find(field, layout->node, index);
  int64_t offset = position_of(field, &at);
  for (int k = 0; k < layout->axes; k++) {
    int64_t side = layout->axis[k].extent / at.node->extent[ir_tree_axis(layout, k)];
    offset = offset * side + (index[k] - layout->axis[k].begin) % side;
  }
  return offset;
}

bool sparse_is_active(sparse_field field, const int64_t *index) {
  cell at = find(field, field.layout->node, index);
  return is_active(field, &at);
}

int64_t sparse_length(sparse_field field, const int64_t *index) {
  cell at = find(field, field.layout->node, index);
  return words_of(field, at.node->lengths)[unit_of(&at)];
}

/* ---- Activating ---- */

static bool take_slot(sparse_field field, const ir_node *node, int64_t entry) {
  int32_t *own = &words_of(field, node->table)[entry], *owners = words_of(field, node->owners);
  int32_t *cursor = &words_of(field, node->header)[IR_HEADER_CURSOR];
  while (!*own && *cursor < node->capacity) {
    if (owners[++*cursor]) continue;
    owners[*cursor] = (int32_t)entry + 1;
    *own = *cursor;
  }
  *own &= ~IR_PARKED;
  return *own;
}

static int64_t activate(sparse_field field, int64_t number, const int64_t *index) {
  if (number < 0) return 0;
  const ir_node *node = node_at(field, number);
  int64_t full = activate(field, node->parent, index);
  if (full) return full;
  cell at = find(field, number, index);
  bool was_active = is_active(field, &at);
  if (!ir_has_pool(node))
    mask_of(field, node)[entry_of(&at)] = 1;
  else if (!take_slot(field, node, entry_of(&at)))
    return node->capacity;
  if (was_active) return 0;
  if (node->axis >= 0) words_of(field, node->lengths)[unit_of(&at)] = (int32_t)at.digits[node->axis] + 1;
  mark_stale(field, node);
  return 0;
}

int64_t sparse_activate(sparse_field field, const int64_t *index) { return activate(field, field.layout->node, index); }

int64_t sparse_append(sparse_field field, const int64_t *index, int64_t *before) {
  const ir_node *node = ir_node_of(field.layout);
  int64_t full = activate(field, node->parent, index);
  if (full) return full;
  cell at = find(field, field.layout->node, index);
  int32_t *length = &words_of(field, node->lengths)[unit_of(&at)];
  *before = *length;
  *length += *length < node->size[node->axis];
  mark_stale(field, node);
  return 0;
}

/* ---- Deactivating ---- */

static void drop(sparse_field field, const ir_node *node, int64_t unit);

static void clear(sparse_field field, const ir_node *node, int64_t position, int64_t count) {
  const ir_structure *tree = field.layout->structure;
  EACH_PLANE (plane, tree, node) {
    for (int64_t k = 0; k < plane->components; k++) {
      int64_t first = plane->values.start + k * plane->component_stride + position * plane->cells;
      memset((char *)field.tree + first * plane->values.size, 0, (size_t)(count * plane->cells * plane->values.size));
    }
  }
  for (const ir_node *child = node + 1; child < tree->nodes + tree->node_count; child++) {
    if (child->parent != node - tree->nodes) continue;
    int64_t units = child->axis < 0 ? child->entries : child->lists;
    for (int64_t unit = position * units; unit < (position + count) * units; unit++) drop(field, child, unit);
  }
}

static bool park(sparse_field field, const ir_node *node, int64_t entry) {
  int32_t *header = words_of(field, node->header), *own = &words_of(field, node->table)[entry], slot = *own;
  if (slot <= 0) return false;
  *own |= IR_PARKED;
  header[IR_HEADER_PARKED_LOW] = (int32_t)max64(header[IR_HEADER_PARKED_LOW], node->capacity + 1 - slot);
  header[IR_HEADER_PARKED_HIGH] = (int32_t)max64(header[IR_HEADER_PARKED_HIGH], slot);
  clear(field, node, slot * ir_chunk_of(node), ir_chunk_of(node));
  return true;
}

static void drop(sparse_field field, const ir_node *node, int64_t unit) {
  if (node->axis >= 0) {
    int32_t *length = &words_of(field, node->lengths)[unit];
    if (!*length) return;
    for (int64_t chunk = 0; chunk * ir_chunk_of(node) < *length; chunk++)
      park(field, node, unit * (node->entries / node->lists) + chunk);
    *length = 0;
  } else if (ir_has_pool(node)) {
    if (!park(field, node, unit)) return;
  } else {
    if (!mask_of(field, node)[unit]) return;
    mask_of(field, node)[unit] = 0;
    clear(field, node, unit, 1);
  }
  mark_stale(field, node);
}

void sparse_deactivate(sparse_field field, const int64_t *index) {
  cell at = find(field, field.layout->node, index);
  drop(field, at.node, unit_of(&at));
}

void sparse_collect(sparse_field field) {
  for (int64_t number = 0; number < field.layout->structure->node_count; number++) {
    const ir_node *node = node_at(field, number);
    int32_t *header = words_of(field, node->header), *table = words_of(field, node->table);
    int32_t *owners = words_of(field, node->owners);
    if (!header[IR_HEADER_PARKED_HIGH]) continue;
    for (int64_t slot = node->capacity + 1 - header[IR_HEADER_PARKED_LOW]; slot <= header[IR_HEADER_PARKED_HIGH];
         slot++) {
      if (!owners[slot] || table[owners[slot] - 1] > 0) continue;
      table[owners[slot] - 1] = 0;
      owners[slot] = 0;
      header[IR_HEADER_CURSOR] = (int32_t)min64(header[IR_HEADER_CURSOR], slot - 1);
    }
    header[IR_HEADER_PARKED_LOW] = header[IR_HEADER_PARKED_HIGH] = 0;
  }
}

/* ---- Visiting ---- */

typedef struct tour {
  sparse_field field;
  sparse_visitor *visit; /* NULL deactivates each cell */
  void *user;
} tour;

/* Steps through a box in row-major order, leaving one axis alone. Returns false after the last cell. */
static bool advance(int64_t *digits, const int64_t *size, int64_t skipped) {
  for (int axis = TW_MAX_AXES - 1; axis >= 0; axis--) {
    if (axis == skipped) continue;
    if (++digits[axis] < size[axis]) return true;
    digits[axis] = 0;
  }
  return false;
}

static void visit_rows(const tour *self, const int64_t *origin, int64_t position) {
  const ir_layout *layout = self->field.layout;
  int64_t shape[TW_MAX_AXES], inside[TW_MAX_AXES] = {0}, index[TW_MAX_AXES];
  ir_block_shape(layout, shape);
  int last = layout->axes ? ir_tree_axis(layout, layout->axes - 1) : 0;
  int64_t offset = position * ir_cells_in(shape);
  do {
    for (int k = 0; k < layout->axes; k++) {
      int axis = ir_tree_axis(layout, k);
      index[k] = layout->axis[k].begin + origin[axis] * shape[axis] + inside[axis];
    }
    self->visit(self->user, index, offset, shape[last]);
    offset += shape[last];
  } while (advance(inside, shape, last));
}

/* `above` has the container's coordinates, among the cells of the node `parent`. */
static void visit_container(const tour *self, int64_t parent, int64_t container, const int64_t *above) {
  sparse_field field = self->field;
  int64_t number = field.layout->node, own[TW_MAX_AXES];
  while (node_at(field, number)->parent != parent) number = node_at(field, number)->parent;
  cell at = {node_at(field, number), container};
  do {
    for (int64_t along = 0; at.node->axis >= 0 || !along; along++) {
      if (at.node->axis >= 0) at.digits[at.node->axis] = along;
      if (!is_active(field, &at)) break;
      for (int axis = 0; axis < TW_MAX_AXES; axis++) own[axis] = above[axis] * at.node->size[axis] + at.digits[axis];
      if (number != field.layout->node)
        visit_container(self, number, position_of(field, &at), own);
      else if (self->visit)
        visit_rows(self, own, position_of(field, &at));
      else
        drop(field, at.node, unit_of(&at));
    }
  } while (advance(at.digits, at.node->size, at.node->axis));
}

void sparse_visit(sparse_field field, sparse_visitor *visit, void *user) {
  visit_container(&(tour){field, visit, user}, -1, IR_ROOT_POSITION, (int64_t[TW_MAX_AXES]){0});
}

void sparse_deactivate_all(sparse_field field) { sparse_visit(field, NULL, NULL); }
