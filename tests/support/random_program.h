/* Seeded random programs that are free of races: a module, and scripts of launches and host accesses over it. */
#ifndef TESTS_SUPPORT_RANDOM_PROGRAM_H
#define TESTS_SUPPORT_RANDOM_PROGRAM_H

#include "sfg/base/text.h"
#include "sfg/ir/type.h"
#include "tests/support/dice.h"

enum { RANDOM_AXES = 3, RANDOM_SLOTS = 5, RANDOM_COMPONENTS = 3 };

typedef struct region {
  int axes;
  int begin[RANDOM_AXES], end[RANDOM_AXES];
} region;

/* Fields of one domain have its region, or in a wild module a part of it. */
enum { POINT_DOMAIN, MAIN_DOMAIN, SIDE_DOMAIN, DOMAIN_COUNT };

/* What a field's lowest sparse node deactivates at once. */
typedef enum sparsity { NOT_SPARSE, SPARSE_BLOCKS, SPARSE_CELLS, SPARSE_LIST } sparsity;

/* Every sparse node has a name, through which the host reads its mask. */
typedef struct random_node {
  const char *name;
  int axes;
} random_node;

typedef struct random_field {
  const char *name;
  ir_type type;
  int components, domain;
  region region;
  bool is_exact; /* a float that holds only small whole numbers, so the order of a sum into it does not matter */
  sparsity sparsity;
  int first_node, end_node; /* of its tree, among the module's */
} random_field;

/* A kernel's arguments are its slots that are not globals, then `n: i32`, a position on the main domain's first axis,
 * `d: i32`, which is -1, 0 or 1, and `s`. */
typedef struct random_kernel {
  const char *name;
  int slot_count;
  struct {
    int field; /* the one it was written for; any that holds the same in the same domain will do for an argument */
    bool is_global;
    unsigned races_with; /* the slots that must have other fields than this one */
  } slots[RANDOM_SLOTS];
  ir_type scalar_type, result_type;
  bool needs_sparsity; /* its argument must be sparse in the same way */
} random_kernel;

typedef struct random_call {
  int kernel;
  int fields[RANDOM_SLOTS];
} random_call;

typedef struct random_module {
  bool is_large;  /* its loops are worth sharing between threads */
  bool is_wild;   /* its kernels may index out of range and divide by zero */
  bool is_sparse; /* some fields of its main domain are */
  region domains[DOMAIN_COUNT];
  ir_type types[2]; /* of most values */
  VECTOR(random_field) fields;
  VECTOR(random_node) nodes;
  VECTOR(random_kernel) kernels;
  /* Scripts draw on a few calls and a few runs of them, which bounds what there is to compile. */
  VECTOR(random_call) calls;
  VECTOR(int_vector) phrases;
  text source;
} random_module;

typedef enum step_kind {
  STEP_LAUNCH,
  STEP_RESULT, /* takes the results of the launches so far */
  STEP_READ,
  STEP_WRITE,
  STEP_EMPTY, /* deactivates all of a sparse field */
  STEP_GET,
  STEP_SET,
  STEP_FLUSH,
  STEP_SYNC
} step_kind;

typedef struct step {
  step_kind kind;
  int call; /* of a launch, as are the next four */
  int n, d;
  ir_word s;
  bool has_future;
  int field;
  int64_t index[RANDOM_AXES];
  uint64_t data_seed;
} step;

/* Starts by writing every field, and ends by reading every one. */
typedef VECTOR(step) script;

random_module *generate_module(arena *arena, dice *dice, bool is_large, bool is_sparse);
/* These add a kernel to the module's list and to its source. The second's activates, deactivates or asks what is
 * active. */
void generate_kernel(arena *arena, dice *dice, random_module *module);
void generate_structure_kernel(arena *arena, dice *dice, random_module *module);
/* Adds a sparse tree with copies of the field. */
void declare_sparse(arena *arena, dice *dice, random_module *module, random_field field, int copies);
/* Adds the field under a new name, and prints "name: type". */
void add_random_field(arena *arena, random_module *module, random_field field);
void print_offset(text *out, const region *region);
script generate_script(arena *arena, dice *dice, const random_module *module);
void print_script(text *out, const random_module *module, const script *steps);

/* As "f32" or "f32x2". */
void print_cell_type(text *out, ir_type type, int components);
/* Every cell's every component. */
int64_t value_count(const random_field *field);
/* A value for the host to give a field or a scalar. */
ir_word random_value(dice *dice, ir_type type, bool is_exact);
/* Equal bits, but for the sign and the payload of a NaN. */
bool same_value(ir_type type, ir_word a, ir_word b);

#endif
