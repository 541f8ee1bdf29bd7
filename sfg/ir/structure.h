/* The sparse part of an SNode tree: its index tables, pools and lists, in one stretch of memory with no pointers.
 *
 * Going down a field's path, each sparse node turns a position into a position. The root's is 1. A position picks one
 * of the node's containers, and the cell's digits an entry in it. A bitmasked node's position is the entry's number, a
 * pointer's is the slot that the entry holds, and a dynamic node's is a place in the slot of a chunk. At the end, the
 * position picks the field's block in a plane of its own. Dense nodes only add to the sizes of what is below them.
 *
 * Position 0 and slot 0 hold zeros for ever, and so does every inactive cell. So a read needs no branch. An active cell
 * has active cells all the way above it. */
#ifndef SFG_IR_STRUCTURE_H
#define SFG_IR_STRUCTURE_H

#include "sfg/base/hash.h"
#include "sfg/ir/layout.h"

enum { IR_MAX_NODES = 64, IR_ROOT_POSITION = 1 };

/* A table's entry is 0 or a slot. Deactivating sets this bit, and the slot stays the entry's until it is collected. */
#define IR_PARKED INT32_MIN

/* The i32s of a node's header. */
enum {
  IR_HEADER_CURSOR,      /* the slots up to this one are all taken */
  IR_HEADER_PARKED_LOW,  /* the capacity plus 1, less the lowest slot that was parked; or 0 */
  IR_HEADER_PARKED_HIGH, /* the highest, or 0 */
  IR_HEADER_STALE,       /* the mask has changed since the list was built */
  IR_HEADER_LISTED,      /* the items in the list */
  IR_HEADER_WORDS
};

/* An array in the tree's memory. `start` counts its own elements. */
typedef struct ir_region {
  int64_t size, start, count;
} ir_region;

/* Axes have the tree's numbers here. */
typedef struct ir_node {
  int64_t kind, parent;                           /* an ir_snode_kind; the next sparse node up, or -1 */
  int64_t axis_set;                               /* of the whole path to here */
  int64_t size[TW_MAX_AXES], extent[TW_MAX_AXES]; /* its cells in one container, and in all */
  int64_t tile[TW_MAX_AXES];                      /* its cells in one item of its list */
  int64_t axis;                                   /* a dynamic node's own, on which a tile is a chunk; or -1 */
  int64_t lists, entries;                         /* in one container; only a dynamic node has lists */
  int64_t capacity;                               /* of its pool, in slots, which count from 1 */
  int64_t positions, blanks;                      /* that it gives; the first `blanks` of them are never active */
  ir_region header, table;                        /* a bitmasked node's table is of u8s */
  ir_region lengths, owners;                      /* by list; by slot: 1 + its entry, or 0 if it is free */
  ir_region snapshot; /* of a bitmasked node whose tiles have several cells: the table when the list was built */
  /* An item is the tile's number on each axis of `axis_set`, and then its first cell's position, or for a dynamic node
   * how many of its cells are active. */
  ir_region list;
} ir_node;

/* Where one field's values are. */
typedef struct ir_plane {
  int64_t node, cells; /* for each of the node's positions */
  int64_t components, component_stride;
  ir_region values;
} ir_plane;

/* With no padding, and followed by its planes. Parents come before their children. */
struct ir_structure {
  digest digest;
  int64_t bytes; /* of the tree's memory */
  int64_t node_count, plane_count;
  ir_node nodes[];
};

static inline const ir_plane *ir_planes(const ir_structure *tree) {
  return (const ir_plane *)(tree->nodes + tree->node_count);
}
/* The planes of the node `of`. */
#define EACH_PLANE(plane, tree, of)                                                                                    \
  for (const ir_plane *plane = ir_planes(tree); plane < ir_planes(tree) + (tree)->plane_count; plane++)                \
    if (plane->node == (of) - (tree)->nodes)
static inline size_t ir_structure_size(const ir_structure *tree) {
  return (size_t)((const char *)(ir_planes(tree) + tree->plane_count) - (const char *)tree);
}

static inline int64_t ir_cells_in(const int64_t size[TW_MAX_AXES]) {
  int64_t cells = 1;
  for (int axis = 0; axis < TW_MAX_AXES; axis++) cells *= size[axis];
  return cells;
}

static inline bool ir_has_pool(const ir_node *node) { return node->kind != IR_SNODE_BITMASKED; }
static inline int64_t ir_chunk_of(const ir_node *node) { return node->axis < 0 ? 1 : node->tile[node->axis]; }
static inline int ir_item_words(const ir_node *node) { return __builtin_popcountll((uint64_t)node->axis_set) + 1; }

/* Whether `node` is `above`, or lies below it. */
bool ir_is_under(const ir_structure *tree, int64_t node, int64_t above);

/* Of a sparse field: its lowest sparse node, and the tree's number for one of its axes. */
static inline const ir_node *ir_node_of(const ir_layout *layout) { return &layout->structure->nodes[layout->node]; }
int ir_tree_axis(const ir_layout *layout, int axis);
/* Its cells in one cell of that node, by the tree's axes. They lie in row-major order. */
void ir_block_shape(const ir_layout *layout, int64_t shape[TW_MAX_AXES]);
/* Whether two sparse fields of one tree have the same cells at the same indices, as far as their shapes go. */
bool ir_same_indices(const ir_layout *a, const ir_layout *b);

/* For ir_lay_out: fills in the placements of the fields under sparse nodes, and the tree's structure. */
void ir_lay_out_sparse(arena *arena, const ir_snode *root, ir_tree *tree);

#endif
