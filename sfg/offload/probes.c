/* A place needs no probes if the loop only reads it, only updates it atomically, or gives each cell to one iteration.
 */
#include "sfg/offload/probes.h"

#include "sfg/base/text.h"
#include "sfg/ir/build.h"
#include "sfg/offload/owner.h"

/* The golden ratio: no two small multiples of it are near each other, so different indices give different hashes. */
static const ir_word SPREAD = 0x9e3779b97f4a7c15U;

typedef struct prober {
  ir_copier copier;
  places places;
  const bool *is_suspect; /* by place */
  const ir_inst *loop;
  bool is_inside;
  /* In the copy: */
  ir_inst *indices[TW_MAX_AXES], *group, *thread, *phase;
} prober;

static bool is_shared_access(const ir_inst *inst) {
  return ir_is_field_access(inst) || (ir_is_local_access(inst) && ir_is_shared_array(inst->target));
}

static probe_kind kind_of(const ir_inst *access) {
  return !ir_writes(access) ? PROBE_READ : access->op == IR_STORE || access->op == IR_SET ? PROBE_WRITE : PROBE_UPDATE;
}

/* NULL if there are none. */
static const bool *find_suspects(arena *scratch, const ir_function *task, const ir_inst *loop, const places *places) {
  ir_block all = ir_flatten(scratch, &loop->body), *accesses = NEW_ARRAY(scratch, ir_block, places->count);
  EACH (inst, all)
    if (is_shared_access(*inst)) PUSH(scratch, accesses[place_of(places, *inst)], *inst);
  facts facts = facts_of(scratch, task, NULL);
  bool *is_suspect = NEW_ARRAY(scratch, bool, places->count), has_any = false;
  for (int place = 0; place < places->count; place++) {
    bool has[PROBE_KINDS] = {0};
    EACH (access, accesses[place]) has[kind_of(*access)] = true;
    is_suspect[place] = (has[PROBE_WRITE] || (has[PROBE_READ] && has[PROBE_UPDATE])) &&
                        !find_owner(&facts, loop, &accesses[place]).exists;
    has_any |= is_suspect[place];
  }
  return has_any ? is_suspect : NULL;
}

/* ---- One probe ---- */

static ir_inst *fold(ir_builder *builder, ir_inst *hash, ir_inst *index) {
  index = ir_cast(builder, IR_U64, index);
  return hash ? ir_binary(builder, IR_ADD, ir_with_constant(builder, IR_MUL, hash, SPREAD), index) : index;
}

/* An access that is out of range touches nothing. */
static ir_inst *emit_kind(ir_builder *builder, const ir_inst *access, ir_inst *const *indices) {
  ir_inst *kind = ir_constant(builder, IR_I32, kind_of(access));
  bool is_field = ir_is_field_access(access);
  for (int axis = 0; axis < ir_index_count(access) && !access->proved; axis++) {
    ir_inst *index = ir_cast(builder, IR_I64, indices[axis]);
    ir_inst *begin =
        is_field ? ir_bound(builder, IR_BEGIN, IR_I64, access->param, axis) : ir_constant(builder, IR_I64, 0);
    ir_inst *end = is_field ? ir_bound(builder, IR_END, IR_I64, access->param, axis)
                            : ir_constant(builder, IR_I64, (ir_word)access->target->part);
    ir_inst *is_past_begin = ir_binary(builder, IR_LE, begin, index);
    ir_inst *is_inside = ir_binary(builder, IR_AND, is_past_begin, ir_binary(builder, IR_LT, index, end));
    kind = ir_select(builder, is_inside, kind, ir_constant(builder, IR_I32, PROBE_MISS));
  }
  return kind;
}

static void add_holes(text *format, int count, const char *opener, const char *closer) {
  for (int k = 0; k < count; k++) text_printf(format, "%s%c", k ? ", " : opener, IR_HOLE);
  if (count) text_add(format, closer);
}

static const char *format_of(const prober *self, const ir_inst *access) {
  const ir_builder *builder = &self->copier.builder;
  const ir_param *field = ir_is_field_access(access) ? &builder->function->params.items[access->param] : NULL;
  int axes = self->loop->arg_count / 2;
  text format = {.arena = builder->arena};
  for (int k = 0; k < PROBE_WORDS; k++) text_printf(&format, "%c", IR_HOLE);
  text_printf(&format, "a race on %s", field ? field->name : access->target->text ?: "a shared array");
  add_holes(&format, ir_index_count(access), "[", "]");
  if (field && field->components > 1) text_printf(&format, "[%d]", access->part);
  add_holes(&format, axes, axes > 1 ? ": iteration (" : ": iteration ", axes > 1 ? ")" : "");
  text_printf(&format, " %s it here", probe_verb(kind_of(access)));
  return format.data;
}

static void emit_probe(prober *self, const ir_inst *access) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *operands[PROBE_WORDS + 2 * TW_MAX_AXES], **indices = operands + PROBE_WORDS, *cell = NULL;
  int count = ir_index_count(access), place = place_of(&self->places, access);
  for (int axis = 0; axis < count; axis++) {
    indices[axis] = ir_mapped(&self->copier, access->args[axis]);
    cell = fold(builder, cell, indices[axis]);
  }
  ir_inst *zero = ir_constant(builder, IR_I32, 0);
  operands[PROBE_KIND] = emit_kind(builder, access, indices);
  operands[PROBE_PLACE] = ir_constant(builder, IR_I32, (ir_word)(ir_is_field_access(access) ? place + 1 : -place - 1));
  operands[PROBE_CELL] = cell ?: zero;
  operands[PROBE_VALUE] = kind_of(access) == PROBE_WRITE ? ir_mapped(&self->copier, ir_written(access)) : zero;
  operands[PROBE_GROUP] = self->group;
  operands[PROBE_THREAD] = self->thread ?: zero;
  operands[PROBE_PHASE] = self->phase ? ir_get(builder, self->phase, NULL) : zero;
  for (int axis = 0; axis < self->loop->arg_count / 2; axis++) indices[count++] = self->indices[axis];
  ir_inst *probe = ir_emit(builder, IR_PRINT, IR_VOID, PROBE_WORDS + count, operands);
  probe->part = TW_ERROR_RACE;
  probe->text = format_of(self, access);
}

/* ---- The loop ---- */

static void start_iteration(prober *self, ir_inst *loop) {
  ir_builder *builder = &self->copier.builder;
  bool is_in_blocks = ir_is_in_blocks(loop);
  for (int axis = 0; axis < loop->arg_count / 2; axis++) {
    self->indices[axis] = ir_index(builder, loop, axis);
    self->group = fold(builder, self->group,
                       is_in_blocks ? ir_block_counter(builder, IR_GROUP, loop, axis) : self->indices[axis]);
    if (is_in_blocks) self->thread = fold(builder, self->thread, ir_block_counter(builder, IR_THREAD, loop, axis));
  }
  if (is_in_blocks) self->phase = ir_local(builder, IR_I32, 0, "phase");
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  prober *self = (prober *)copier;
  ir_builder *builder = &copier->builder;
  if (self->is_inside && is_shared_access(inst) && self->is_suspect[place_of(&self->places, inst)])
    emit_probe(self, inst);
  if (inst->op == IR_BARRIER)
    ir_set(builder, self->phase, NULL, ir_with_constant(builder, IR_ADD, ir_get(builder, self->phase, NULL), 1));
  if (inst != self->loop) return ir_copy(copier, inst);
  ir_inst *loop = ir_copy_header(copier, inst);
  ir_block *outside = ir_enter(builder, &loop->body);
  self->is_inside = true;
  start_iteration(self, loop);
  ir_rewrite_block(copier, &inst->body);
  ir_enter(builder, outside);
  return loop;
}

const ir_function *add_probes(arena *arena, struct arena *scratch, const ir_function *task) {
  const ir_inst *loop = ir_task_loop(task);
  if (!loop) return task;
  places places = places_of(scratch, task);
  const bool *is_suspect = find_suspects(scratch, task, loop, &places);
  if (!is_suspect) return task;
  prober self = {ir_start_copy(arena, task, rewrite), places, is_suspect, loop};
  ir_rewrite_block(&self.copier, &task->body);
  return self.copier.builder.function;
}
