/* Lays out the sparse part of an SNode tree. */
#include "sfg/ir/structure.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_CHUNK = 256, TILE_SIDE = 8, TILE_ROW = 64, LONE_ROW = 1024 };

/* A pool holds all of its node's cells by default, unless offsets would then pass an i32, or its memory this much. */
static const int64_t USUAL_ELEMENTS = 1000000000, USUAL_BYTES = INT64_C(16) << 30;
static const int64_t GREATEST_BYTES = INT64_C(1) << 46;

bool ir_is_under(const ir_structure *tree, int64_t node, int64_t above) {
  while (node > above) node = tree->nodes[node].parent;
  return node == above;
}

int ir_tree_axis(const ir_layout *layout, int axis) {
  unsigned rest = layout->axis_set;
  while (axis--) rest &= rest - 1;
  return __builtin_ctz(rest);
}

void ir_block_shape(const ir_layout *layout, int64_t shape[TW_MAX_AXES]) {
  for (int axis = 0; axis < TW_MAX_AXES; axis++) shape[axis] = 1;
  for (int k = 0; k < layout->axes; k++) {
    int axis = ir_tree_axis(layout, k);
    shape[axis] = layout->axis[k].extent / ir_node_of(layout)->extent[axis];
  }
}

bool ir_same_indices(const ir_layout *a, const ir_layout *b) {
  return a->axis_set == b->axis_set && memcmp(a->axis, b->axis, sizeof a->axis) == 0;
}

/* ---- Nodes and planes ---- */

typedef struct planner {
  arena *arena;
  ir_tree *tree;
  int64_t pool_bytes;
  int next_field;
  const char *name; /* of some field near what is being laid out */
  VECTOR(ir_node) nodes;
  VECTOR(ir_plane) planes;
  int64_t bytes;
} planner;

/* Where a walk is: under a sparse node, or -1, and some dense ones. */
typedef struct path {
  int node;
  unsigned axis_set;
  int64_t size[TW_MAX_AXES];
} path;

static _Noreturn void too_large(const planner *self, const char *what) {
  fail(self->arena->failure, TW_ERROR_MEMORY, "%s is too large: %s", self->name, what);
}

static int64_t product(const planner *self, int64_t a, int64_t b, int64_t limit, const char *what) {
  int64_t result;
  if (__builtin_mul_overflow(a, b, &result) || result > limit) too_large(self, what);
  return result;
}

static int64_t extent_product(const planner *self, int64_t a, int64_t b) {
  return product(self, a, b, IR_MAX_OFFSET, "an axis of a sparse field has at most 2^30 cells");
}

static int64_t entry_product(const planner *self, int64_t a, int64_t b) {
  return product(self, a, b, INT32_MAX - 1,
                 "one of its nodes would have 2^31 cells in memory; add a pointer above it, lower a capacity, or take "
                 "larger chunks");
}

static int64_t memory_product(const planner *self, int64_t a, int64_t b) {
  return product(self, a, b, GREATEST_BYTES, "no address space could hold it; lower a capacity");
}

static int64_t extent_above(const planner *self, const path *at, int axis) {
  return extent_product(self, at->node < 0 ? 1 : self->nodes.items[at->node].extent[axis], at->size[axis]);
}

static void add_field(planner *self, const path *at, ir_placement *field) {
  const ir_snode *place = field->place;
  if (place->is_node && at->node < 0)
    fail(self->arena->failure, TW_ERROR_ARGUMENT, "%s is always active, so it needs no name", place->name);
  if (at->node < 0) return;
  ir_layout *layout = &field->layout;
  *layout = (ir_layout){place->type, place->components, .node = at->node, at->axis_set, place->is_node};
  int64_t cells = 1, all = place->components;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    if (!(at->axis_set >> axis & 1)) continue;
    layout->axis[layout->axes] = (ir_axis){place->offset[layout->axes], extent_above(self, at, axis)};
    if (layout->axis[layout->axes].begin == IR_MAX_OFFSET) too_large(self, "its indices must fit an i32");
    all = product(self, all, layout->axis[layout->axes++].extent, INT64_MAX / 8, "it has 2^60 values or more");
    cells = entry_product(self, cells, at->size[axis]);
  }
  if (!place->is_node)
    PUSH(self->arena, self->planes,
         (ir_plane){at->node, cells, place->components, .values = {ir_type_size(place->type)}});
}

static int64_t divisor_up_to(int64_t size, int64_t limit) {
  while (size % limit) limit--;
  return limit;
}

/* A bitmasked node with values in its own cells is listed by tiles, whose rows can run as vectors. */
static void choose_tile(const ir_snode *source, ir_node *node) {
  bool has_values = false;
  EACH (child, source->children) has_values |= (*child)->kind == IR_SNODE_PLACE && !(*child)->is_node;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    int64_t side = node->axis_set >> (axis + 1) ? TILE_SIDE : node->axis_set == 1 << axis ? LONE_ROW : TILE_ROW;
    node->tile[axis] = source->kind == IR_SNODE_BITMASKED && has_values ? divisor_up_to(node->size[axis], side) : 1;
  }
  if (node->axis >= 0)
    node->tile[node->axis] = min64(source->chunk ? source->chunk : USUAL_CHUNK, node->size[node->axis]);
}

static path add_node(planner *self, const ir_snode *source, const path *at) {
  if (self->nodes.count == IR_MAX_NODES)
    fail(self->arena->failure, TW_ERROR_ARGUMENT, "a layout has at most %d sparse nodes", IR_MAX_NODES);
  ir_node node = {source->kind, at->node, at->axis_set, .axis = -1, .capacity = source->capacity};
  path below = {self->nodes.count, at->axis_set};
  node.entries = 1;
  if (source->kind == IR_SNODE_DYNAMIC) node.axis = __builtin_ctz(source->axis_set);
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    node.size[axis] = at->size[axis];
    node.extent[axis] = extent_above(self, at, axis);
    if (axis != node.axis) node.entries = entry_product(self, node.entries, node.size[axis]);
    below.size[axis] = 1;
  }
  choose_tile(source, &node);
  if (node.axis >= 0) {
    node.lists = node.entries;
    node.entries = entry_product(self, node.lists, (node.size[node.axis] - 1) / ir_chunk_of(&node) + 1);
  }
  PUSH(self->arena, self->nodes, node);
  return below;
}

static const char *first_name(const ir_snode *node) {
  while (node->children.count) node = node->children.items[node->children.count - 1];
  return node->name ? node->name : "a field";
}

static bool holds_sparse(const ir_snode *node) {
  EACH (child, node->children)
    if (holds_sparse(*child)) return true;
  return ir_is_sparse_kind(node->kind);
}

static void walk(planner *self, const ir_snode *node, path at) {
  self->name = first_name(node);
  if (node->kind == IR_SNODE_PLACE) {
    add_field(self, &at, &self->tree->fields.items[self->next_field++]);
    return;
  }
  if (node->kind == IR_SNODE_DYNAMIC && (__builtin_popcount(node->axis_set) != 1 || node->axis_set & at.axis_set))
    fail(self->arena->failure, TW_ERROR_ARGUMENT,
         "the dynamic node above %s needs one axis, which no node above it has", self->name);
  bool matters = at.node >= 0 || holds_sparse(node);
  at.axis_set |= node->axis_set;
  for (int axis = 0; axis < TW_MAX_AXES && matters; axis++) {
    if (!(node->axis_set >> axis & 1)) continue;
    if (node->size[axis] < 1)
      fail(self->arena->failure, TW_ERROR_ARGUMENT, "%s is sparse, so its nodes need sizes of 1 or more", self->name);
    at.size[axis] = extent_product(self, at.size[axis], node->size[axis]);
  }
  if (ir_is_sparse_kind(node->kind)) at = add_node(self, node, &at);
  EACH (child, node->children) walk(self, *child, at);
}

/* ---- Capacities ---- */

/* What one position of a node takes, down to the next pools: elements of its largest array, and bytes of all. */
typedef struct burden {
  double elements, bytes;
} burden;

static void add_burden(burden *total, double elements, double bytes) {
  if (elements > total->elements) total->elements = elements;
  total->bytes += bytes;
}

static burden burden_of(const planner *self, int number) {
  burden total = {1, 1};
  EACH (plane, self->planes) {
    double elements = (double)plane->cells * (double)plane->components;
    if (plane->node == number) add_burden(&total, elements, elements * (double)plane->values.size);
  }
  for (int child = number + 1; child < self->nodes.count; child++) {
    const ir_node *node = &self->nodes.items[child];
    if (node->parent != number) continue;
    burden each = ir_has_pool(node) ? (burden){1, 0} : burden_of(self, child);
    add_burden(&total, each.elements * (double)node->entries, (each.bytes + sizeof(int32_t)) * (double)node->entries);
  }
  return total;
}

static int64_t usual_capacity(const planner *self, int number) {
  burden each = burden_of(self, number);
  double by_offsets = (double)USUAL_ELEMENTS / each.elements, by_bytes = (double)self->pool_bytes / each.bytes;
  int64_t positions = (int64_t)(by_offsets < by_bytes ? by_offsets : by_bytes);
  return max64(positions / ir_chunk_of(&self->nodes.items[number]) - 1, 1);
}

static void size_node(planner *self, int number) {
  ir_node *node = &self->nodes.items[number];
  const ir_node *parent = node->parent < 0 ? NULL : &self->nodes.items[node->parent];
  int64_t containers = parent ? parent->positions : IR_ROOT_POSITION + 1, blanks = parent ? parent->blanks : 1;
  int64_t entries = entry_product(self, containers, node->entries), usable = entries - blanks * node->entries;
  int64_t items = usable / (node->axis < 0 ? ir_cells_in(node->tile) : 1);
  node->header = (ir_region){sizeof(int32_t), .count = IR_HEADER_WORDS};
  node->table = (ir_region){ir_has_pool(node) ? sizeof(int32_t) : 1, .count = entries};
  node->lengths = (ir_region){sizeof(int32_t), .count = containers * node->lists};
  node->positions = entries;
  node->blanks = blanks * node->entries;
  if (ir_has_pool(node)) {
    node->capacity = min64(node->capacity ? node->capacity : usual_capacity(self, number), usable);
    node->blanks = ir_chunk_of(node);
    node->positions = entry_product(self, node->capacity + 1, node->blanks);
    node->owners = (ir_region){sizeof(int32_t), .count = node->capacity + 1};
    if (node->axis < 0) items = node->capacity;
  } else if (ir_cells_in(node->tile) > 1) {
    node->snapshot = node->table;
  }
  node->list = (ir_region){sizeof(int32_t), .count = items * ir_item_words(node)};
}

/* ---- Memory ---- */

static void reserve(planner *self, ir_region *region) {
  if (!region->count) return;
  region->start = self->bytes / region->size;
  self->bytes += (ir_plane_distance(memory_product(self, region->count, region->size)) + 63) / 64 * 64;
  memory_product(self, self->bytes, 1);
}

/* Tables come first, where an i32 reaches them. */
static void reserve_all(planner *self) {
  EACH (node, self->nodes) reserve(self, &node->header);
  EACH (node, self->nodes) {
    reserve(self, &node->lengths);
    reserve(self, &node->table);
  }
  EACH (node, self->nodes) {
    reserve(self, &node->snapshot);
    reserve(self, &node->owners);
    reserve(self, &node->list);
  }
  EACH (plane, self->planes) {
    int64_t cells = memory_product(self, self->nodes.items[plane->node].positions, plane->cells);
    plane->component_stride = ir_plane_distance(cells * plane->values.size) / plane->values.size;
    plane->values.count = memory_product(self, plane->component_stride, plane->components - 1) + cells;
    reserve(self, &plane->values);
  }
}

static const ir_structure *pack(const planner *self) {
  size_t nodes = (size_t)self->nodes.count * sizeof(ir_node), planes = (size_t)self->planes.count * sizeof(ir_plane);
  ir_structure *result = arena_allocate(self->arena, 1, sizeof *result + nodes + planes);
  *result = (ir_structure){.bytes = self->bytes, self->nodes.count, self->planes.count};
  memcpy(result->nodes, self->nodes.items, nodes);
  if (planes) memcpy((char *)result->nodes + nodes, self->planes.items, planes);
  result->digest = digest_of(result, ir_structure_size(result));
  return result;
}

void ir_lay_out_sparse(arena *arena, const ir_snode *root, ir_tree *tree) {
  planner self = {arena, tree, root->pool_bytes ? root->pool_bytes : USUAL_BYTES};
  walk(&self, root, (path){-1, 0, {1, 1, 1, 1, 1, 1, 1, 1}});
  if (!self.nodes.count) return;
  for (int number = 0; number < self.nodes.count; number++) size_node(&self, number);
  reserve_all(&self);
  tree->structure = pack(&self);
  const ir_plane *plane = self.planes.items;
  EACH (field, tree->fields) {
    if (!field->is_sparse) continue;
    field->layout.structure = tree->structure;
    if (field->layout.is_node) continue;
    field->layout.component_stride = plane->component_stride;
    field->layout.span = plane->values.count;
    field->byte_offset = plane->values.start * plane->values.size;
    plane++;
  }
}
