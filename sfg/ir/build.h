/* Making instructions, and making a function as a changed copy of another. Nothing is folded here. */
#ifndef SFG_IR_BUILD_H
#define SFG_IR_BUILD_H

#include "sfg/ir/ir.h"

typedef struct ir_builder {
  arena *arena;
  ir_function *function;
  ir_block *block;             /* instructions go at its end */
  const ir_position *position; /* and get this */
} ir_builder;

/* A builder at the start of a new function with no parameters. */
ir_builder ir_start_function(arena *arena, const char *name, const ir_position *position);

/* Copies `args`. The caller sets the immediates. */
ir_inst *ir_emit(ir_builder *builder, ir_op op, ir_type type, int arg_count, ir_inst *const *args);
ir_inst *ir_constant(ir_builder *builder, ir_type type, ir_word bits); /* wraps `bits` */
ir_inst *ir_unary(ir_builder *builder, ir_op op, ir_inst *a);
ir_inst *ir_binary(ir_builder *builder, ir_op op, ir_inst *a, ir_inst *b);
/* `a op constant`, with the constant in a's type. */
ir_inst *ir_with_constant(ir_builder *builder, ir_op op, ir_inst *a, ir_word bits);
ir_inst *ir_select(ir_builder *builder, ir_inst *condition, ir_inst *a, ir_inst *b);
ir_inst *ir_cast(ir_builder *builder, ir_type type, ir_inst *a); /* `a` itself if it has the type */
ir_inst *ir_bound(ir_builder *builder, ir_op begin_or_end, ir_type type, int param, int axis);
ir_inst *ir_index(ir_builder *builder, ir_inst *loop, int axis);
/* The GROUP or the whole THREAD of a loop in blocks. */
ir_inst *ir_block_counter(ir_builder *builder, ir_op op, ir_inst *loop, int axis);
ir_inst *ir_local(ir_builder *builder, ir_type type, int length, const char *name);
/* `index` is NULL for a scalar local. */
ir_inst *ir_get(ir_builder *builder, ir_inst *local, ir_inst *index);
ir_inst *ir_set(ir_builder *builder, ir_inst *local, ir_inst *index, ir_inst *value);
/* A LOAD, STORE or ATOMIC; `value` is NULL for a load. */
ir_inst *ir_access(ir_builder *builder, ir_op op, int param, int component, int index_count, ir_inst *const *indices,
                   ir_inst *value);

static inline void ir_loop_over(ir_inst *loop, int field) {
  loop->param = field;
  loop->part = 1;
}

/* Sends instructions to `block`, and returns where they went before. */
static inline ir_block *ir_enter(ir_builder *builder, ir_block *block) {
  ir_block *before = builder->block;
  builder->block = block;
  return before;
}

/* A pass embeds a copier as its first member, and changes instructions in `rewrite`. */
typedef struct ir_copier {
  ir_builder builder;
  ir_inst **map;        /* by the source's ids: what stands for each instruction */
  const int *param_map; /* by the source's parameters; NULL keeps their numbers */
  /* Emits whatever replaces `inst`, and returns what stands for it, if anything. NULL means ir_copy. */
  ir_inst *(*rewrite)(struct ir_copier *copier, const ir_inst *inst);
} ir_copier;

/* A copier into a new function with the name and parameters of `source`. */
ir_copier ir_start_copy(arena *arena, const ir_function *source, ir_inst *(*rewrite)(ir_copier *, const ir_inst *));
/* `inst` with its operands, target and parameter mapped, and with empty blocks. */
ir_inst *ir_copy_header(ir_copier *copier, const ir_inst *inst);
/* The header, and its blocks rewritten. */
ir_inst *ir_copy(ir_copier *copier, const ir_inst *inst);
/* Rewrites at the builder's place. */
void ir_rewrite(ir_copier *copier, const ir_inst *inst);
void ir_rewrite_block(ir_copier *copier, const ir_block *block);
void ir_rewrite_into(ir_copier *copier, const ir_block *block, ir_block *into);

static inline ir_inst *ir_mapped(const ir_copier *copier, const ir_inst *inst) { return copier->map[inst->id]; }

#endif
