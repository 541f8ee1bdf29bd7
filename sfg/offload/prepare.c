/* The rewrites that fix a kernel's meaning. */
#include "sfg/offload/prepare.h"

#include "sfg/ir/build.h"

/* Planning takes memory for each pair of tasks in a window, and a launch is never cut across two windows. */
enum { MAX_TASK_LOOPS = 10000 };

typedef struct preparer {
  ir_copier copier;
  const ir_inst *task_loop; /* the source's top-level loop that is being copied, or NULL */
  bool *is_shared;          /* by source id: a local declared outside any top-level loop, or a shared array */
  ir_inst ***loops;         /* by source id: the FOR of each axis of a parallel loop that runs serially */
  int seed, result;         /* parameters; -1 for none */
  int streams, task_loops;
  ir_inst *stream_key, *draws;
} preparer;

/* ---- Random numbers ----
 * Each task has a stream, and each iteration of a parallel one a stream of its own. The nth number of a stream is a
 * hash of its key and n, so nothing depends on who runs what when. The hash and its constants are SplitMix64's. */

static ir_inst *advance(ir_builder *builder, ir_inst *key, ir_inst *steps) {
  static const struct {
    ir_word shift, factor;
  } rounds[] = {{30, 0xbf58476d1ce4e5b9U}, {27, 0x94d049bb133111ebU}, {31, 1}};
  ir_inst *bits = ir_binary(builder, IR_ADD, key, ir_with_constant(builder, IR_MUL, steps, 0x9e3779b97f4a7c15U));
  for (int k = 0; k < COUNT_OF(rounds); k++) {
    bits = ir_binary(builder, IR_XOR, bits, ir_with_constant(builder, IR_SHR, bits, rounds[k].shift));
    bits = ir_with_constant(builder, IR_MUL, bits, rounds[k].factor);
  }
  return bits;
}

static void start_stream(preparer *self, ir_inst *loop) {
  if (self->seed < 0) return;
  ir_builder *builder = &self->copier.builder;
  ir_inst *key = ir_emit(builder, IR_PARAM, IR_U64, 0, NULL);
  key->param = self->seed;
  key = advance(builder, key, ir_constant(builder, IR_U64, (ir_word)++self->streams));
  for (int axis = 0; loop && axis < loop->arg_count / 2; axis++)
    key = advance(builder, key, ir_cast(builder, IR_U64, ir_index(builder, loop, axis)));
  self->stream_key = key;
  self->draws = ir_local(builder, IR_U64, 0, "draws");
}

static ir_inst *draw(preparer *self, ir_type type) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *number = ir_with_constant(builder, IR_ADD, ir_get(builder, self->draws, NULL), 1);
  ir_set(builder, self->draws, NULL, number);
  ir_inst *bits = advance(builder, self->stream_key, number);
  if (!ir_is_float(type)) return ir_cast(builder, type, bits);
  int digits = type == IR_F32 ? 24 : 53;
  ir_inst *whole = ir_with_constant(builder, IR_SHR, bits, (ir_word)(64 - digits));
  whole = ir_cast(builder, type, ir_cast(builder, type == IR_F32 ? IR_I32 : IR_I64, whole));
  return ir_with_constant(builder, IR_MUL, whole, ir_from_double(type, 1 / (double)((int64_t)1 << digits)));
}

/* ---- Loops, locals and the result ---- */

static void run_serially(preparer *self, const ir_inst *loop) {
  ir_builder *builder = &self->copier.builder;
  ir_block *before = builder->block;
  if (ir_is_in_blocks(loop))
    ir_refuse(builder->arena, TW_ERROR_SOURCE, loop->position,
              "a loop in blocks must be one of the kernel's tasks, outside any other loop or branch");
  ir_inst **loops = self->loops[loop->id] = NEW_ARRAY(builder->arena, ir_inst *, loop->arg_count / 2);
  for (int k = 0; k < loop->arg_count; k += 2) {
    ir_inst *bounds[] = {ir_mapped(&self->copier, loop->args[k]), ir_mapped(&self->copier, loop->args[k + 1])};
    loops[k / 2] = ir_emit(builder, IR_FOR, IR_VOID, 2, bounds);
    if (!k && ir_is_loop_over_field(loop)) ir_loop_over(loops[0], loop->param);
    ir_enter(builder, &loops[k / 2]->body);
  }
  ir_rewrite_block(&self->copier, &loop->body);
  ir_enter(builder, before);
}

static ir_inst *update_plainly(ir_copier *copier, const ir_inst *update) {
  ir_builder *builder = &copier->builder;
  ir_inst *local = ir_mapped(copier, update->target);
  ir_inst *index = ir_index_count(update) ? ir_mapped(copier, update->args[0]) : NULL;
  ir_inst *old = ir_get(builder, local, index);
  ir_set(builder, local, index, ir_binary(builder, update->combine, old, ir_mapped(copier, ir_written(update))));
  return old;
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *inst) {
  preparer *self = (preparer *)copier;
  switch (inst->op) {
  case IR_LOCAL: self->is_shared[inst->id] = !self->task_loop || ir_is_shared_array(inst); break;
  case IR_UPDATE:
    if (!self->task_loop || !self->is_shared[inst->target->id]) return update_plainly(copier, inst);
    break;
  case IR_PARALLEL: run_serially(self, inst); return NULL;
  case IR_INDEX:
    if (self->loops[inst->target->id]) {
      ir_inst *index = ir_index(&copier->builder, self->loops[inst->target->id][inst->part], 0);
      index->text = inst->text;
      return index;
    }
    break;
  case IR_RANDOM: return draw(self, inst->type);
  case IR_RETURN:
    for (int k = 0; k < inst->arg_count; k++)
      ir_access(&copier->builder, IR_STORE, self->result, k, 0, NULL, ir_mapped(copier, inst->args[k]));
    return NULL;
  default: break;
  }
  return ir_copy(copier, inst);
}

static void copy_task_loop(preparer *self, const ir_inst *loop) {
  ir_builder *builder = &self->copier.builder;
  if (++self->task_loops > MAX_TASK_LOOPS)
    ir_refuse(builder->arena, TW_ERROR_SOURCE, loop->position,
              "%s has more than %d parallel loops after inlining; launch a smaller kernel in a loop",
              builder->function->name, MAX_TASK_LOOPS);
  builder->position = loop->position;
  ir_inst *copy = ir_copy_header(&self->copier, loop);
  ir_block *before = ir_enter(builder, &copy->body);
  self->task_loop = loop;
  start_stream(self, copy);
  ir_rewrite_block(&self->copier, &loop->body);
  self->task_loop = NULL;
  ir_enter(builder, before);
  start_stream(self, NULL);
}

static int add_param(arena *arena, ir_function *function, ir_param param) {
  PUSH(arena, function->params, param);
  return function->params.count - 1;
}

/* ---- Reciprocals ---- */

typedef struct inverter {
  ir_copier copier;
  bool *stays_exact;     /* by source id: a step function takes it, where its last bit may decide the outcome */
  int *divisions;        /* by source id: how many could use its reciprocal */
  ir_inst **reciprocals; /* by source id of the divisor */
} inverter;

static bool is_step_function(const ir_inst *inst) {
  return inst->op == IR_FLOOR || inst->op == IR_CEIL || inst->op == IR_ROUND || inst->op == IR_CAST ||
         inst->op == IR_BITCAST || ir_has(inst, IR_COMPARES);
}

static bool may_use_reciprocal(const inverter *self, const ir_inst *inst) {
  return inst->op == IR_DIV && inst->args[1]->op != IR_CONST && !self->stays_exact[inst->id];
}

static ir_inst *use_reciprocal(ir_copier *copier, const ir_inst *inst) {
  inverter *self = (inverter *)copier;
  ir_builder *builder = &copier->builder;
  ir_inst *copy = ir_copy(copier, inst);
  if (may_use_reciprocal(self, inst) && self->reciprocals[inst->args[1]->id]) {
    copy->op = IR_MUL;
    copy->args[1] = self->reciprocals[inst->args[1]->id];
  }
  /* Here the reciprocal is visible wherever the divisor is. It cannot fault, so it may be computed and not used. */
  if (self->divisions[inst->id] >= 2)
    self->reciprocals[inst->id] =
        ir_binary(builder, IR_DIV, ir_constant(builder, inst->type, ir_from_double(inst->type, 1)), copy);
  return copy;
}

static ir_function *share_reciprocals(arena *arena, const ir_function *function) {
  int count = function->id_count;
  inverter self = {ir_start_copy(arena, function, use_reciprocal), NEW_ARRAY(arena, bool, count),
                   NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, ir_inst *, count)};
  ir_block all = ir_flatten(arena, &function->body);
  EACH (inst, all)
    for (int k = 0; k < (*inst)->arg_count; k++) self.stays_exact[(*inst)->args[k]->id] |= is_step_function(*inst);
  EACH (inst, all)
    if (may_use_reciprocal(&self, *inst)) self.divisions[(*inst)->args[1]->id]++;
  ir_rewrite_block(&self.copier, &function->body);
  return self.copier.builder.function;
}

/* ---- Contraction ---- */

typedef struct contractor {
  ir_copier copier;
  const int *uses;
} contractor;

static ir_inst *contract_sum(ir_copier *copier, const ir_inst *inst) {
  const int *uses = ((contractor *)copier)->uses;
  if ((inst->op != IR_ADD && inst->op != IR_SUB) || !ir_is_float(inst->type)) return ir_copy(copier, inst);
  for (int side = 0; side < 2; side++) {
    const ir_inst *product = inst->args[side];
    if (product->op != IR_MUL || uses[product->id] != 1) continue;
    ir_inst *args[] = {ir_mapped(copier, product->args[0]), ir_mapped(copier, product->args[1]),
                       ir_mapped(copier, inst->args[1 - side])};
    int subtracted = side == 0 ? 2 : 0;
    if (inst->op == IR_SUB) args[subtracted] = ir_unary(&copier->builder, IR_NEG, args[subtracted]);
    ir_inst *fused = ir_emit(&copier->builder, IR_FMA, inst->type, 3, args);
    fused->text = inst->text;
    return fused;
  }
  return ir_copy(copier, inst);
}

ir_function *ir_prepare(arena *arena, const ir_function *kernel, unsigned flags) {
  preparer self = {ir_start_copy(arena, kernel, rewrite), .seed = -1, .result = -1};
  self.is_shared = NEW_ARRAY(arena, bool, kernel->id_count);
  self.loops = NEW_ARRAY(arena, ir_inst **, kernel->id_count);
  ir_function *prepared = self.copier.builder.function;
  ir_block all = ir_flatten(arena, &kernel->body);
  bool divides = false;
  EACH (inst, all) {
    divides |= (*inst)->op == IR_DIV;
    if ((*inst)->op == IR_RANDOM && self.seed < 0)
      self.seed = add_param(arena, prepared, (ir_param){"seed", IR_ROLE_SEED, .type = IR_U64});
  }
  if (kernel->result_type != IR_VOID)
    self.result =
        add_param(arena, prepared,
                  (ir_param){"result", IR_ROLE_RESULT, true, kernel->result_type, .components = kernel->result_count});
  prepared->result_type = IR_VOID;
  prepared->result_count = 0;

  start_stream(&self, NULL);
  EACH (inst, kernel->body) {
    if ((*inst)->op == IR_PARALLEL)
      copy_task_loop(&self, *inst);
    else
      ir_rewrite(&self.copier, *inst);
  }
  if (flags & IR_SHARE_RECIPROCALS && divides) prepared = share_reciprocals(arena, prepared);
  if (!(flags & IR_CONTRACT)) return prepared;
  contractor second = {ir_start_copy(arena, prepared, contract_sum), ir_count_uses(arena, prepared)};
  ir_rewrite_block(&second.copier, &prepared->body);
  return second.copier.builder.function;
}
