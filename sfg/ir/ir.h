/* The IR: structured control flow over scalar SSA values, mutable locals and field accesses.
 *
 * A value is visible after its definition, in its own block and those nested in it. There are no phis: a value that
 * leaves a block does so through a local. Vectors are scalars here, and functions are inlined. */
#ifndef SFG_IR_IR_H
#define SFG_IR_IR_H

#include "sfg/base/arena.h"
#include "sfg/ir/format.h"
#include "sfg/ir/layout.h"

/* Operands that an arithmetic op takes. All have one type, which is the result's, except for a comparison. */
enum {
  IR_ON_INTEGERS = 1 << 0,
  IR_ON_FLOATS = 1 << 1,
  IR_ON_BOOLS = 1 << 2,
  IR_ON_NUMBERS = IR_ON_INTEGERS | IR_ON_FLOATS,
  IR_ON_BITS = IR_ON_INTEGERS | IR_ON_BOOLS,
  IR_COMPARES = 1 << 3,
  IR_PURE = 1 << 4,    /* a function of its operands and immediates alone */
  IR_LIBRARY = 1 << 5, /* on floats, the C library's function of that name; its last bits are the library's */
  IR_EFFECT = 1 << 6,  /* must stay though its value is unused */
  IR_NESTS = 1 << 7    /* has blocks */
};

/* X(op, name, operand count or -1, flags) */
#define IR_OPS(X)                                                                                                      \
  X(CONST, "const", 0, IR_PURE)         /* `bits` */                                                                   \
  X(PARAM, "param", 0, IR_PURE)         /* the scalar parameter `param` */                                             \
  X(BEGIN, "begin", 0, IR_PURE)         /* field `param`'s first index on axis `part`: i32 or i64 */                   \
  X(END, "end", 0, IR_PURE)             /* one past its last */                                                        \
  X(INDEX, "index", 0, IR_PURE)         /* loop `target`'s index on axis `part`, in the type of its bounds */          \
  X(GROUP, "block_index", 0, IR_PURE)   /* likewise, the number of the iteration's block, from 0 */                    \
  X(THREAD, "thread_index", 0, IR_PURE) /* an i32: its place in that block, divided by `param`, modulo `bits` */       \
  X(CAST, "cast", 1, IR_PURE)           /* wraps between integers; saturates from floats; to bool is != 0 */           \
  X(BITCAST, "bitcast", 1, IR_PURE)     /* between numbers of one size */                                              \
  X(SELECT, "select", 3, IR_PURE)       /* a bool and two values, both already computed */                             \
  X(NEG, "neg", 1, IR_PURE | IR_ON_NUMBERS)                                                                            \
  X(NOT, "not", 1, IR_PURE | IR_ON_BITS)                                                                               \
  X(ABS, "abs", 1, IR_PURE | IR_ON_NUMBERS)                                                                            \
  X(POPCOUNT, "popcount", 1, IR_PURE | IR_ON_INTEGERS)                                                                 \
  X(CLZ, "clz", 1, IR_PURE | IR_ON_INTEGERS) /* of 0: the type's width */                                              \
  X(SQRT, "sqrt", 1, IR_PURE | IR_ON_FLOATS)                                                                           \
  X(FLOOR, "floor", 1, IR_PURE | IR_ON_FLOATS)                                                                         \
  X(CEIL, "ceil", 1, IR_PURE | IR_ON_FLOATS)                                                                           \
  X(ROUND, "round", 1, IR_PURE | IR_ON_FLOATS) /* halves away from zero */                                             \
  X(SIN, "sin", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                                \
  X(COS, "cos", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                                \
  X(TAN, "tan", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                                \
  X(ASIN, "asin", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                              \
  X(ACOS, "acos", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                              \
  X(ATAN, "atan", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                              \
  X(TANH, "tanh", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                              \
  X(EXP, "exp", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                                \
  X(LOG, "log", 1, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                                \
  X(ATAN2, "atan2", 2, IR_PURE | IR_ON_FLOATS | IR_LIBRARY)                                                            \
  X(POW, "pow", 2, IR_PURE | IR_ON_NUMBERS | IR_LIBRARY) /* an integer to a negative power is 0, but for 1 and -1 */   \
  X(ADD, "add", 2, IR_PURE | IR_ON_NUMBERS)                                                                            \
  X(SUB, "sub", 2, IR_PURE | IR_ON_NUMBERS)                                                                            \
  X(MUL, "mul", 2, IR_PURE | IR_ON_NUMBERS)                                                                            \
  X(DIV, "div", 2, IR_PURE | IR_ON_FLOATS)                                                                             \
  X(FLOORDIV, "floordiv", 2, IR_PURE | IR_ON_INTEGERS) /* by zero: zero, and a fault */                                \
  X(MOD, "mod", 2, IR_PURE | IR_ON_INTEGERS)           /* the divisor's sign; by zero likewise */                      \
  X(MIN, "min", 2, IR_PURE | IR_ON_NUMBERS)            /* b < a || a != a ? b : a */                                   \
  X(MAX, "max", 2, IR_PURE | IR_ON_NUMBERS)            /* b > a || a != a ? b : a */                                   \
  X(AND, "and", 2, IR_PURE | IR_ON_BITS)                                                                               \
  X(OR, "or", 2, IR_PURE | IR_ON_BITS)                                                                                 \
  X(XOR, "xor", 2, IR_PURE | IR_ON_BITS)                                                                               \
  X(SHL, "shl", 2, IR_PURE | IR_ON_INTEGERS) /* counts are masked to the type's width */                               \
  X(SHR, "shr", 2, IR_PURE | IR_ON_INTEGERS) /* arithmetic for signed types */                                         \
  X(EQ, "eq", 2, IR_PURE | IR_ON_NUMBERS | IR_ON_BOOLS | IR_COMPARES)                                                  \
  X(NE, "ne", 2, IR_PURE | IR_ON_NUMBERS | IR_ON_BOOLS | IR_COMPARES)                                                  \
  X(LT, "lt", 2, IR_PURE | IR_ON_NUMBERS | IR_COMPARES)                                                                \
  X(LE, "le", 2, IR_PURE | IR_ON_NUMBERS | IR_COMPARES)                                                                \
  X(FMA, "fma", 3, IR_PURE | IR_ON_FLOATS)                                                                             \
  /* A local of `type`, zero each time this runs: a scalar if `part` is 0, or else an array of `part` elements.        \
   * Its accesses name it in `target`; their operands are an index (for an array), then the value (if any). */         \
  X(LOCAL, "local", 0, 0)                                                                                              \
  X(GET, "get", -1, 0)                                                                                                 \
  X(SET, "set", -1, IR_EFFECT)                                                                                         \
  X(UPDATE, "update", -1, IR_EFFECT) /* as ATOMIC, since a parallel loop may share the local */                        \
  /* Component `part` of field `param`. Operands: an index for each axis, then the value (if any).                     \
   * Every index, a local's too, is an i32 or an i64. */                                                               \
  X(LOAD, "load", -1, 0)                                                                                               \
  X(STORE, "store", -1, IR_EFFECT)                                                                                     \
  X(ATOMIC, "atomic", -1, IR_EFFECT) /* cell = cell `combine` value (ADD MUL MIN MAX AND OR XOR); gives the old */     \
  /* On the structure above a cell of field `param`, with an index for each axis. If `part` is 1, the cell stands for  \
   * its list. A write activates its own cell until the kernel is specialised, and then has an ACTIVATE before it. */  \
  X(ACTIVE, "is_active", -1, 0)                                                                                        \
  X(LENGTH, "length", -1, 0)                                                                                           \
  X(APPEND, "append", -1, IR_EFFECT) /* lengthens the list, and gives the new cell's index, or else the axis's end */  \
  X(ACTIVATE, "activate", -1, IR_EFFECT)                                                                               \
  X(DEACTIVATE, "deactivate", -1, IR_EFFECT) /* the cell of the lowest sparse node, or a dynamic one's list */         \
  /* Only in tasks of their own, for the lowest sparse node of field `param`: */                                       \
  X(LIST, "build_list", 0, IR_EFFECT)                                                                                  \
  X(COLLECT, "collect", 0, IR_EFFECT)   /* frees what was deactivated, there and below */                              \
  X(IF, "if", 1, IR_NESTS)              /* `body`, or else `other` */                                                  \
  X(BLOCK, "block", 0, IR_NESTS)        /* a region that LEAVE can end */                                              \
  X(LEAVE, "leave", 0, IR_EFFECT)       /* goes on after the enclosing BLOCK `target`; never out of a PARALLEL */      \
  X(LOOP, "loop", 0, IR_NESTS)          /* repeats until something is left */                                          \
  X(FOR, "for", 2, IR_NESTS)            /* begin and end, both i32 or both i64 */                                      \
  X(PARALLEL, "parallel", -1, IR_NESTS) /* a begin and an end, likewise, for each of 1 to 8 axes */                    \
  /* With a `part` of 1, those two are over field `param`, and visit only cells that were active at the start. */      \
  X(PRINT, "print", -1, IR_EFFECT)    /* `text`, with an operand for each IR_HOLE in it */                             \
  X(ASSERT, "assert", -1, IR_EFFECT)  /* a bool, then as PRINT; `part` is the fault's tw_status */                     \
  X(BARRIER, "barrier", 0, IR_EFFECT) /* in a loop in blocks: waits for all the threads of the block */                \
  /* Only before ir_prepare: */                                                                                        \
  X(RANDOM, "random", 0, IR_EFFECT)  /* a float in [0, 1), or any value of an integer type */                          \
  X(RETURN, "return", -1, IR_EFFECT) /* the result's components; last in the kernel's own block */                     \
  /* Only in programs: */                                                                                              \
  X(FIELD, "field", 0, 0)                  /* stands for field `param` among the operands of the next two */           \
  X(LAUNCH, "launch", -1, IR_EFFECT)       /* the module's kernel `part`, with an operand for each of its arguments */ \
  X(HOST_TASK, "host_task", -1, IR_EFFECT) /* likewise, the module's host task `part` */                               \
  X(RESULT, "result", 1, 0)                /* component `part` of a LAUNCH's result */                                 \
  X(STEP, "step", 0, IR_EFFECT) /* in an agenda's code: its step `part`, and the value that it fetches, if any */      \
  /* Only in lowered IR, where an access has one index, its element offset, and needs no check: */                     \
  X(CHUNK, "chunk", 0, IR_PURE)     /* word `part` of the box that this call covers: begin and end by axis */          \
  X(SWEEP, "sweep", 4, IR_NESTS)    /* a FOR with independent iterations; between its last two operands, `other`       \
                                       may run in place of `body` */                                                   \
  X(OUTPUT, "output", 1, IR_EFFECT) /* sets word `part` of the call's outputs */                                       \
  X(CALL, "call", -1, IR_EFFECT) /* runs routine `part`, whose box is the operands, and gives its output as an i32 */  \
  X(PREFETCH, "prefetch", 1, IR_EFFECT) /* a hint that this element of field `param` will soon be used */              \
  X(REPORT, "report", -1, IR_EFFECT)    /* hands its operands to the host, for site `part` */

typedef enum ir_op {
#define IR_ENUMERATE(op, name, operands, flags) IR_##op,
  IR_OPS(IR_ENUMERATE)
#undef IR_ENUMERATE
      IR_OP_COUNT
} ir_op;

typedef struct ir_op_info {
  const char *name;
  int operands;
  unsigned flags;
} ir_op_info;

extern const ir_op_info ir_ops[IR_OP_COUNT];

/* The `bits` of an access to a field. */
enum {
  IR_VISITED = 1,   /* a write to the cell of a sparse field that the loop is at, which is ready for it */
  IR_ORDERED = 2,   /* in lowered IR: a load is atomic too, and threads see such accesses in one order */
  IR_SCATTERED = 3, /* in lowered IR: an atomic into one of the interface's scattered fields */
  /* In lowered IR, up to IR_WIDE + 3: in a whole quad, the iterations' elements are side by side, and the first one's
   * offset is this much more than a multiple of four. */
  IR_WIDE = 4
};

/* The `bits` of a FOR in lowered IR whose iterations are independent, and whose indices lie between two neighbouring
 * multiples of QUAD. It is whole if it has that many. */
enum { IR_QUAD = 1, QUAD = 4 };
/* Those of one that goes through the blocks of a call's box. A SWEEP inside it has the most threads of its row. */
enum { IR_OVER_BLOCKS = 2 };

/* The `bits` of a LOCAL array that all the threads of a block share. It is zero when the block starts. */
enum { IR_SHARED = 1 };

/* The `bits` of a PARALLEL in blocks have a block's threads on each axis, in IR_THREAD_BITS each. Blocks start at the
 * range's begin, so the last on an axis may lack some threads. */
enum { IR_THREAD_BITS = 16, IR_MAX_BLOCK_AXES = 3, IR_MAX_THREADS = 1024, IR_MAX_SHARED_KIB = 48 };

/* As the `combine` of an atomic in lowered IR: the cell takes the value if it is zero. */
#define IR_IF_ZERO IR_SELECT

enum { IR_MAX_PRINTED = 256 }; /* values in one print or assert */

/* Where an instruction came from: the kernel text, or what a frontend said it translated. */
typedef struct ir_position {
  const char *file, *kernel;
  int line, column;
} ir_position;

typedef struct ir_inst ir_inst;
typedef VECTOR(ir_inst *) ir_block;

struct ir_inst {
  ir_op op;
  ir_type type; /* of the value, or IR_VOID */
  int id;       /* unique in the function, below its id_count */
  int arg_count;
  ir_inst **args;
  ir_word bits;
  int param, part;
  ir_op combine;
  /* An access: its indices are in range. A division: its divisor is not zero. A cast in lowered IR: its operand is an
   * index in range. A comparison in lowered IR: it is a range check, so all but surely true. */
  bool proved;
  ir_inst *target;
  ir_block body, other;
  const char *text;            /* a format, or else the user's name for the value, or NULL */
  const ir_position *position; /* never NULL */
};

typedef enum ir_role {
  IR_ROLE_ARGUMENT,
  IR_ROLE_GLOBAL, /* a field that the module declares, used by name */
  /* These three are mixed with the globals, and come after the parameter `pointer` that each is found from: */
  IR_ROLE_MEMBER,    /* the pointer that lies `offset` bytes past where that one points */
  IR_ROLE_VIEW,      /* the mapped block that the pointer is into, as an array of `type` */
  IR_ROLE_SHIFT,     /* an i64: the element of that view at which its pointer points */
  IR_ROLE_SEED,      /* a u64 that differs with each launch */
  IR_ROLE_RESULT,    /* a field with no axes that takes the result */
  IR_ROLE_TEMPORARY, /* a local or a value that crosses tasks */
  IR_ROLE_SCRATCH,   /* while lowering and after: an array of one block's, which the code declares and no argument gives
                      */
  IR_ROLE_TREE /* in lowered IR: the memory of a sparse tree, as an array of `type`; `tree` is one of its fields */
} ir_role;

/* A kernel's parameters come in the order of their roles. A vector argument is one scalar for each component. */
typedef struct ir_param {
  const char *name;
  ir_role role;
  bool is_field;
  ir_type type;            /* never bool */
  int components, axes;    /* of a field */
  int global;              /* for IR_ROLE_GLOBAL: its number among the module's fields, counted through the trees */
  const ir_layout *layout; /* of a field, once specialised */
  int tree;                /* of a sparse field, once specialised: the same for the fields of one tree */
  bool is_pointer;         /* a u64 that no instruction reads: an address of the host's */
  int pointer;
  int64_t offset;
} ir_param;

/* A kernel or a task. */
typedef struct ir_function {
  const char *name;
  const ir_position *position;
  VECTOR(ir_param) params;
  ir_type result_type; /* IR_VOID for none; never bool */
  int result_count;
  ir_block body;
  int id_count;
  bool lowered;
} ir_function;

static inline bool ir_has(const ir_inst *inst, unsigned flags) { return ir_ops[inst->op].flags & flags; }
static inline bool ir_is_field_access(const ir_inst *inst) { return inst->op >= IR_LOAD && inst->op <= IR_ATOMIC; }
static inline bool ir_is_local_access(const ir_inst *inst) { return inst->op >= IR_GET && inst->op <= IR_UPDATE; }
/* Whether it tells where its `target`, a loop, has got to. */
static inline bool ir_is_counter(const ir_inst *inst) { return inst->op >= IR_INDEX && inst->op <= IR_THREAD; }
static inline bool ir_is_shared_array(const ir_inst *inst) { return inst->op == IR_LOCAL && inst->bits == IR_SHARED; }
static inline bool ir_is_in_blocks(const ir_inst *loop) { return loop && loop->op == IR_PARALLEL && loop->bits; }
static inline int ir_threads_on(const ir_inst *loop, int axis) {
  return (uint16_t)(loop->bits >> IR_THREAD_BITS * axis);
}
static inline bool ir_is_division(const ir_inst *inst) { return inst->op == IR_FLOORDIV || inst->op == IR_MOD; }
static inline bool ir_names_cell(const ir_inst *inst) { return inst->op >= IR_LOAD && inst->op <= IR_DEACTIVATE; }
static inline bool ir_changes_structure(const ir_inst *inst) { return inst->op >= IR_APPEND && inst->op <= IR_COLLECT; }
static inline bool ir_is_loop_over_field(const ir_inst *inst) {
  return (inst->op == IR_FOR || inst->op == IR_PARALLEL) && inst->part;
}
/* Whether it touches the memory of field `param`. */
static inline bool ir_touches_field(const ir_inst *inst) {
  return (inst->op >= IR_LOAD && inst->op <= IR_COLLECT) || ir_is_loop_over_field(inst);
}
static inline bool ir_names_param(const ir_inst *inst) {
  return (inst->op >= IR_PARAM && inst->op <= IR_END) || ir_touches_field(inst) || inst->op == IR_PREFETCH ||
         inst->op == IR_FIELD;
}
/* NULL unless the parameter is a sparse field. */
static inline const ir_layout *ir_sparse_layout(const ir_function *function, int param) {
  const ir_layout *layout = function->params.items[param].layout;
  return layout && layout->structure ? layout : NULL;
}
/* Of an access to a local, or of anything that names a cell: */
static inline bool ir_writes(const ir_inst *access) {
  return access->op == IR_STORE || access->op == IR_ATOMIC || access->op == IR_SET || access->op == IR_UPDATE;
}
static inline int ir_index_count(const ir_inst *access) { return access->arg_count - ir_writes(access); }
static inline ir_inst *ir_written(const ir_inst *access) { return access->args[access->arg_count - 1]; }

/* Every instruction of a block in textual order, each before those nested in it. */
ir_block ir_flatten(arena *arena, const ir_block *block);

/* How often each instruction is an operand, by id. */
int *ir_count_uses(arena *arena, const ir_function *function);

/* A task's parallel loop, which is last in its body, or NULL for a serial task. */
ir_inst *ir_task_loop(const ir_function *task);
/* Of a loop in blocks: a whole block's threads, and the bytes of its shared arrays. */
int ir_block_threads(const ir_inst *loop);
int64_t ir_shared_bytes(const ir_inst *loop);
/* Fails the arena's attempt with "file:line:column: " and the message. */
_Noreturn void ir_refuse(const arena *arena, tw_status status, const ir_position *at, const char *format, ...)
    PRINTF_LIKE(4);
/* Where a task's last statement is, with a kernel's name in any case. */
ir_position ir_task_position(const ir_function *task);

#endif
