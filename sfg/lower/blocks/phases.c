/* Copies segments into the frame and into thread loops, with the values and locals that pass between them. */
#include "sfg/lower/blocks/splitter.h"

ir_inst *access_cell(ir_builder *builder, int scratch, ir_inst *index, ir_inst *value) {
  if (value) value = ir_cast(builder, scratch_type(value->type), value);
  ir_inst *access = ir_access(builder, value ? IR_STORE : IR_LOAD, scratch, 0, 1, &index, value);
  access->proved = true;
  return access;
}

ir_inst *enter_counted(ir_builder *builder, ir_op op, ir_inst *end) {
  ir_inst *loop = ir_emit(builder, op, IR_VOID, 2, (ir_inst *[]){ir_constant(builder, IR_I32, 0), end});
  ir_enter(builder, &loop->body);
  return ir_index(builder, loop, 0);
}

ir_block *enter_guard(splitter *self, ir_inst *guard) {
  ir_builder *builder = &self->copier.builder;
  if (!guard) return builder->block;
  return ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, (ir_inst *[]){ir_get(builder, guard, NULL)})->body);
}

/* ---- Stores ---- */

static bool varies(const splitter *self, const ir_inst *inst) { return self->outline->varies[inst->id]; }
static int length_of(const ir_inst *inst) { return inst->op == IR_LOCAL ? inst->part : 0; }

static ir_inst *declare_in_frame(splitter *self, const ir_inst *like) {
  ir_builder *builder = &self->copier.builder;
  ir_block *before = ir_enter(builder, &self->declarations);
  ir_inst *local = ir_local(builder, like->type, length_of(like), like->text);
  ir_enter(builder, before);
  return local;
}

/* On a device each thread runs the frame, and so has its locals to itself. */
static store store_of(splitter *self, const ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  store *own = &self->stores[inst->id];
  if (own->local || own->param) return *own;
  if (self->is_for_device || !varies(self, inst))
    own->local = declare_in_frame(self, inst);
  else
    own->param = 1 + add_scratch(builder->arena, builder->function, "saved", scratch_type(inst->type),
                                 (int)max64(length_of(inst), 1) * ir_block_threads(self->outline->loop));
  return *own;
}

/* `element` is NULL for a scalar, and `value` for a read. */
static ir_inst *access_store(splitter *self, store where, ir_inst *element, ir_inst *value) {
  ir_builder *builder = &self->copier.builder;
  if (where.local) return value ? ir_set(builder, where.local, element, value) : ir_get(builder, where.local, element);
  ir_inst *index = self->thread;
  if (element)
    index = ir_binary(builder, IR_ADD, index,
                      ir_with_constant(builder, IR_MUL, element, (ir_word)ir_block_threads(self->outline->loop)));
  return access_cell(builder, where.param - 1, index, value);
}

static void copy_local(splitter *self, const ir_inst *local, store to, store from) {
  ir_builder *builder = &self->copier.builder;
  ir_block *before = builder->block;
  ir_inst *element =
      local->part ? enter_counted(builder, IR_FOR, ir_constant(builder, IR_I32, (ir_word)local->part)) : NULL;
  access_store(self, to, element, ir_cast(builder, local->type, access_store(self, from, element, NULL)));
  ir_enter(builder, before);
}

/* ---- Values ---- */

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  const splitter *self = (splitter *)copier;
  if (self->is_slicing && varies(self, inst)) return NULL;
  if (inst->op == IR_GROUP) return self->groups[inst->part];
  for (const digit *each = self->digits; inst->op == IR_THREAD && each < self->digits + self->digit_count; each++)
    if (each->axis == inst->part && each->stride == inst->param) return each->value;
  return ir_copy(copier, inst);
}

static void fetch(splitter *self, const ir_inst *value) {
  ir_builder *builder = &self->copier.builder;
  origin *own = &self->outline->origins[value->id];
  if (!own->segment || self->visits[value->id] == self->visit) return;
  self->visits[value->id] = self->visit;
  bool is_away = own->source ? self->segments[own->source->number].phase_number != self->phase_number : !own->depth;
  if (is_away && self->is_draft) {
    own->is_wanted = true;
    self->copier.map[value->id] = ir_constant(builder, value->type, 0);
  } else if (is_away && own->is_kept) {
    self->copier.map[value->id] = ir_cast(builder, value->type, access_store(self, store_of(self, value), NULL, NULL));
  } else if (own->depth) {
    for (int k = 0; k < value->arg_count; k++) fetch(self, value->args[k]);
    ir_rewrite(&self->copier, value);
  }
}

static void fetch_operands(splitter *self, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++)
    if (!self->is_slicing || !varies(self, inst->args[k])) fetch(self, inst->args[k]);
}

void fetch_uniform_operands(splitter *self, const ir_inst *inst) {
  self->visit++;
  self->is_slicing = true;
  fetch_operands(self, inst);
  self->is_slicing = false;
}

/* ---- Segments ---- */

static void take_locals(splitter *self, const segment *segment) {
  ir_builder *builder = &self->copier.builder;
  ir_inst **snapshots = self->segments[segment->number].snapshots;
  for (int k = 0; k < segment->locals.count; k++) {
    const ir_inst *local = segment->locals.items[k].local;
    if (self->outline->origins[local->id].segment == segment || (self->is_slicing && varies(self, local))) continue;
    store own = {self->copier.map[local->id] = ir_local(builder, local->type, local->part, local->text)};
    copy_local(self, local, own, snapshots[k] ? (store){snapshots[k]} : store_of(self, local));
  }
}

/* The slice leaves what is uniform, and the threads the rest. */
static void leave_results(splitter *self, const segment *segment) {
  EACH (use, segment->locals)
    if (use->writes && varies(self, use->local) != self->is_slicing)
      copy_local(self, use->local, store_of(self, use->local), (store){ir_mapped(&self->copier, use->local)});
  EACH (value, segment->kept) {
    if (varies(self, *value) == self->is_slicing) continue;
    fetch(self, *value);
    access_store(self, store_of(self, *value), NULL, ir_mapped(&self->copier, *value));
  }
}

static void visit_segment(splitter *self, const segment *segment) {
  self->visit++;
  take_locals(self, segment);
  EACH (root, segment->code) {
    if (self->outline->origins[(*root)->id].depth || (self->is_slicing && varies(self, *root))) continue;
    ir_block all = ir_flatten(self->copier.builder.arena, &(ir_block){root, 1});
    EACH (inst, all) fetch_operands(self, *inst);
    ir_rewrite(&self->copier, *root);
    self->visits[(*root)->id] = self->visit;
  }
  leave_results(self, segment);
}

void add_segment(splitter *self, const segment *segment, ir_inst *guard) {
  ir_builder *builder = &self->copier.builder;
  struct progress *progress = &self->segments[segment->number];
  if (!progress->snapshots) progress->snapshots = NEW_ARRAY(builder->arena, ir_inst *, segment->locals.count + 1);
  ir_block *before = enter_guard(self, guard);
  bool has_slice = self->is_draft;
  EACH (value, segment->kept) has_slice |= !varies(self, *value);
  for (int k = 0; k < segment->locals.count; k++) {
    const ir_inst *local = segment->locals.items[k].local;
    if (varies(self, local)) continue;
    has_slice |= segment->locals.items[k].writes;
    if (!progress->snapshots[k]) progress->snapshots[k] = declare_in_frame(self, local);
    copy_local(self, local, (store){progress->snapshots[k]}, store_of(self, local));
  }
  self->is_slicing = true;
  if (has_slice) visit_segment(self, segment);
  self->is_slicing = false;
  ir_enter(builder, before);
  PUSH(builder->arena, self->pending, (piece){guard, segment});
}

/* ---- Phases ---- */

/* Of a digit's loop, inside those of the digits before it. */
static ir_inst *emit_digit_end(splitter *self, const digit *own) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *count = self->counts[own->axis];
  if (count->op == IR_CONST) return ir_constant(builder, IR_I32, (ir_word)own->size);
  if (own->stride > 1)
    return ir_with_constant(builder, IR_FLOORDIV, ir_with_constant(builder, IR_ADD, count, (ir_word)own->stride - 1),
                            (ir_word)own->stride);
  if (own == self->digits || own[-1].axis != own->axis) return count;
  count = ir_binary(builder, IR_SUB, count, ir_with_constant(builder, IR_MUL, own[-1].value, (ir_word)own->size));
  return ir_with_constant(builder, IR_MIN, count, (ir_word)own->size);
}

static void enter_threads(splitter *self) {
  ir_builder *builder = &self->copier.builder;
  builder->position = self->outline->loop->position;
  if (self->is_for_device) {
    ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &self->is_active)->body);
    return;
  }
  self->thread = ir_constant(builder, IR_I32, 0);
  for (digit *own = self->digits; own < self->digits + self->digit_count; own++) {
    own->value = enter_counted(builder, own + 1 < self->digits + self->digit_count ? IR_FOR : IR_PARALLEL,
                               emit_digit_end(self, own));
    self->thread =
        ir_binary(builder, IR_ADD, ir_with_constant(builder, IR_MUL, self->thread, (ir_word)own->size), own->value);
  }
}

static void cast_ballot(splitter *self, const piece *own) {
  ir_builder *builder = &self->copier.builder;
  self->visit++;
  fetch(self, own->value);
  ir_inst *is_first = ir_with_constant(builder, IR_EQ, self->thread, 0);
  ir_block *before = ir_enter(builder, &ir_emit(builder, IR_IF, IR_VOID, 1, &is_first)->body);
  access_cell(builder, own->ballot, ir_constant(builder, IR_I32, 0), ir_mapped(&self->copier, own->value));
  ir_enter(builder, before);
}

void end_phase(splitter *self) {
  ir_builder *builder = &self->copier.builder;
  ir_block *frame = builder->block;
  if (!self->pending.count) return;
  enter_threads(self);
  self->phase_number++;
  EACH (own, self->pending) {
    ir_block *before = enter_guard(self, own->guard);
    if (own->segment) {
      int *at_hand = &self->segments[own->segment->number].phase_number;
      *at_hand = self->phase_number;
      visit_segment(self, own->segment);
      if (own->guard) *at_hand = 0;
    } else {
      cast_ballot(self, own);
    }
    ir_enter(builder, before);
  }
  self->pending = (phase){0};
  ir_enter(builder, frame);
}

void start_splitter(splitter *self, arena *arena) {
  const ir_function *task = self->outline->task;
  self->copier = ir_start_copy(arena, task, rewrite);
  self->visits = NEW_ARRAY(arena, int, task->id_count);
  self->stores = NEW_ARRAY(arena, store, task->id_count);
  self->segments = NEW_ARRAY(arena, struct progress, self->outline->segment_count + 1);
}
