/* SNode trees, and the layout that a tree gives each field placed in it. */
#ifndef SFG_IR_LAYOUT_H
#define SFG_IR_LAYOUT_H

#include "sfg/base/arena.h"
#include "sfg/base/hash.h"
#include "sfg/ir/type.h"

enum {
  IR_MAX_COMPONENTS = 1024, /* of a vector, a local array or a cell */
  IR_MAX_DIGITS = 8,        /* dense nodes that divide one axis */
  IR_MAX_OFFSET = 1 << 30   /* of an axis's first index, either way */
};

/* An axis's index, less `begin`, is a number in mixed radix: one digit for each node that divides the axis, outermost
 * first. Nodes of size 1 give no digit, and neighbouring digits that are contiguous in memory are merged. */
typedef struct ir_axis {
  int64_t begin, extent;
  int64_t digit_count;
  struct {
    int64_t size, stride;
  } digits[IR_MAX_DIGITS];
} ir_axis;

typedef struct ir_structure ir_structure;

/* All that a kernel is specialised on. Strides count elements of `type`, from the field's own base. The struct has no
 * padding and its unused parts are zero, so equal layouts have equal bytes. */
typedef struct ir_layout {
  ir_type type;
  int32_t components, axes;
  int32_t is_array; /* row-major and interleaved, from index 0; `axis` and `span` are zero, as extents are arguments */
  int64_t component_stride;
  int64_t span; /* one more than the greatest element offset */
  ir_axis axis[TW_MAX_AXES];
  /* Of a field under a sparse node, whose axes have no digits: */
  int32_t node;      /* the lowest such node */
  uint16_t axis_set; /* bit a: it has the tree's axis a */
  uint16_t is_node;  /* it only names a node, and has no values */
  const ir_structure *structure;
} ir_layout;

/* Equal for layouts that the same code serves. */
digest ir_layout_digest(const ir_layout *layout);
/* With its structure. */
/* A scalar cell, a vector cell, or a row of `length` scalars. */
const ir_layout *ir_private_layout(arena *arena, ir_type type, int components, int length);

const ir_layout *ir_copy_layout(arena *arena, const ir_layout *layout);

/* The element offset of an index that is in range. Not for arrays or sparse fields. */
int64_t ir_layout_offset(const ir_layout *layout, const int64_t *index, int component);

/* Of one cell and of all, with no gaps. These need real extents. */
size_t ir_cell_bytes(const ir_layout *layout);
size_t ir_dense_bytes(const ir_layout *layout);

typedef enum ir_snode_kind {
  IR_SNODE_DENSE,
  IR_SNODE_PLACE,
  IR_SNODE_POINTER,
  IR_SNODE_BITMASKED,
  IR_SNODE_DYNAMIC
} ir_snode_kind;
static inline bool ir_is_sparse_kind(ir_snode_kind kind) { return kind >= IR_SNODE_POINTER; }

/* A dense node is a row-major grid of cells, each holding its children one after another, aligned as C would. A tree's
 * root is a dense node with no sizes. What lies under a sparse node is laid out as structure.h says. */
typedef struct ir_snode {
  ir_snode_kind kind;
  /* A node: */
  unsigned axis_set; /* bit a: the node has axis a */
  int64_t size[TW_MAX_AXES];
  VECTOR(struct ir_snode *) children;
  int64_t capacity, chunk; /* a pool's blocks, and a dynamic node's cells in one; 0 for the default */
  int64_t pool_bytes;      /* of the root: the most that a pool takes by default; 0 for 16 GiB */
  /* A place: */
  const char *name;
  ir_type type;
  int components;
  bool apart;    /* only for the one place of a tree: the whole tree is repeated for each component */
  bool is_array; /* only for ir_simple_tree's shape */
  bool is_node;  /* the name of its parent */
  int64_t offset[TW_MAX_AXES];
} ir_snode;

/* A field of a tree. Its axes are those of the nodes above it, in ascending order, renumbered from 0. */
typedef struct ir_placement {
  const ir_snode *place;
  ir_layout layout;    /* with real extents, for an array too */
  int64_t byte_offset; /* in the tree's dense memory, or in its sparse memory */
  bool is_sparse;
} ir_placement;

typedef struct ir_tree {
  int64_t bytes;
  VECTOR(ir_placement) fields;
  const ir_structure *structure; /* NULL if all its nodes are dense */
} ir_tree;

/* Lays a tree out in one block of memory. Fails with TW_ERROR_ARGUMENT for a negative size or a limit passed, and with
 * TW_ERROR_MEMORY where the size overflows; the message names the field. An array's extents must each fit an i32. */
ir_tree ir_lay_out(arena *arena, const ir_snode *root);

/* The tree of one dense node and one place. Fails with TW_ERROR_ARGUMENT where `info` is wrong. */
ir_snode *ir_simple_tree(arena *arena, const char *name, const tw_field_info *info);

/* How far apart to put planes of this many bytes. */
int64_t ir_plane_distance(int64_t bytes);

/* What kernels know of a placed field: its layout, less an array's extents. */
ir_layout ir_static_layout(const ir_placement *placement);

#endif
