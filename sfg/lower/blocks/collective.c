/* What all of a block's threads must do together, and turning the LEAVEs that they need not into flags. */
#include "sfg/ir/build.h"
#include "sfg/lower/blocks/blocks.h"

/* ---- Finding ---- */

/* The nearest thing ahead that is collective, and how deeply the block that holds it is nested. */
typedef struct prospect {
  const ir_inst *barrier;
  int depth;
} prospect;

typedef struct finder {
  const ir_inst **barriers;
  int *depths; /* by the id of a BLOCK: that of its instructions */
  bool changed;
} finder;

/* Walks backwards, and gives the first barrier that it has found for the block. */
static const ir_inst *mark(finder *self, const ir_block *block, int depth, prospect ahead) {
  const ir_inst *first = NULL;
  for (int k = block->count - 1; k >= 0; k--) {
    const ir_inst *inst = block->items[k], **own = &self->barriers[inst->id],
                  *found = inst->op == IR_BARRIER ? inst : NULL;
    if (inst->op == IR_LEAVE && ahead.depth >= self->depths[inst->target->id]) found = ahead.barrier;
    if (ir_has(inst, IR_NESTS)) {
      bool repeats = *own && (inst->op == IR_FOR || inst->op == IR_LOOP);
      prospect inside = repeats ? (prospect){*own, depth} : ahead;
      self->depths[inst->id] = depth + 1;
      const ir_inst *in_other = mark(self, &inst->other, depth + 1, inside);
      found = mark(self, &inst->body, depth + 1, inside);
      if (!found) found = in_other;
    }
    self->changed |= found && !*own;
    if (!found) continue;
    ahead = (prospect){first = *own = found, depth};
  }
  return first;
}

const ir_inst **find_collective(arena *arena, const ir_function *function) {
  finder self = {NEW_ARRAY(arena, const ir_inst *, function->id_count), NEW_ARRAY(arena, int, function->id_count)};
  do {
    self.changed = false;
    mark(&self, &function->body, 0, (prospect){0});
  } while (self.changed);
  return self.barriers;
}

/* ---- Confining ---- */

typedef struct confiner {
  ir_copier copier;
  const ir_inst **collective;
  bool *is_left;    /* by the id of a BLOCK: by a collective LEAVE */
  ir_inst **flags;  /* likewise, for a collective one that the copy has come to: a thread has left it on its own */
  ir_inst *stretch; /* the BLOCK around the rest of the collective block being copied */
} confiner;

static ir_inst *flag_set_by(const confiner *self, const ir_inst *inst) {
  return inst->op == IR_LEAVE && !self->collective[inst->id] ? self->flags[inst->target->id] : NULL;
}

/* Adds the flags of the BLOCKs around `inst` that a thread may set inside it. */
static void find_flags(const confiner *self, const ir_inst *inst, ir_block *flags) {
  ir_inst *flag = flag_set_by(self, inst);
  for (int k = 0; flag && k < flags->count; k++)
    if (flags->items[k] == flag) flag = NULL;
  if (flag) PUSH(self->copier.builder.arena, *flags, flag);
  EACH (inner, inst->body) find_flags(self, *inner, flags);
  EACH (inner, inst->other) find_flags(self, *inner, flags);
}

/* Nothing collective follows an instruction that may set a flag, or its LEAVE would have been collective. */
static void copy_collective_block(confiner *self, const ir_block *block, ir_block *into) {
  ir_builder *builder = &self->copier.builder;
  ir_block *before = ir_enter(builder, into);
  for (int k = 0; k < block->count; k++) {
    ir_block flags = {0};
    find_flags(self, block->items[k], &flags);
    if (flags.count && !self->collective[block->items[k]->id]) {
      self->stretch = ir_emit(builder, IR_BLOCK, IR_VOID, 0, NULL);
      ir_rewrite_into(&self->copier, &(ir_block){block->items + k, block->count - k}, &self->stretch->body);
      break;
    }
    ir_rewrite(&self->copier, block->items[k]);
    EACH (flag, flags)
      ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, (ir_inst *[]){ir_get(builder, *flag, NULL)})->other);
  }
  ir_enter(builder, before);
}

static ir_inst *confine(ir_copier *copier, const ir_inst *inst) {
  confiner *self = (confiner *)copier;
  ir_builder *builder = &copier->builder;
  if (flag_set_by(self, inst)) {
    ir_set(builder, flag_set_by(self, inst), NULL, ir_constant(builder, IR_BOOL, true));
    ir_emit(builder, IR_LEAVE, IR_VOID, 0, NULL)->target = self->stretch;
    return NULL;
  }
  if (!self->collective[inst->id] || !ir_has(inst, IR_NESTS)) return ir_copy(copier, inst);
  if (inst->op == IR_BLOCK) self->flags[inst->id] = ir_local(builder, IR_BOOL, 0, "has_left");
  ir_inst *copy = inst->op == IR_BLOCK && !self->is_left[inst->id] ? NULL : ir_copy_header(copier, inst);
  copy_collective_block(self, &inst->body, copy ? &copy->body : builder->block);
  if (copy) copy_collective_block(self, &inst->other, &copy->other);
  return copy;
}

ir_function *confine_leaves(arena *arena, const ir_function *function) {
  confiner self = {ir_start_copy(arena, function, confine), find_collective(arena, function),
                   NEW_ARRAY(arena, bool, function->id_count), NEW_ARRAY(arena, ir_inst *, function->id_count)};
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all)
    if ((*inst)->op == IR_LEAVE && self.collective[(*inst)->id]) self.is_left[(*inst)->target->id] = true;
  ir_rewrite_block(&self.copier, &function->body);
  return self.copier.builder.function;
}
