/* Translates what belongs to loops in blocks: their sizes, shared arrays, barriers and counters. */
#include "sfg/ir/parse/translator.h"

static int translate_size(translator *self, const expression *node, const char *what) {
  exact_integer size = value_integer(self, node->at, translate_expression(self, node), what);
  if (size < 1) REFUSE(self, node->at, "%s must be at least 1", what);
  return size < INT32_MAX ? (int)size : INT32_MAX;
}

ir_word translate_block_sizes(translator *self, const statement *loop) {
  ir_word sizes = 0;
  double threads = 1;
  for (int axis = 0; axis < loop->sizes.count; axis++) {
    int size = translate_size(self, loop->sizes.items[axis], "a block's size");
    threads *= size;
    sizes |= (ir_word)size << IR_THREAD_BITS * axis;
  }
  if (threads > IR_MAX_THREADS)
    REFUSE(self, loop->sizes.items[0]->at, "these blocks have %.0f threads, but a block has at most %d", threads,
           IR_MAX_THREADS);
  return sizes;
}

static block_loop *require_blocks(const translator *self, source_place at, const char *user) {
  if (!self->blocks)
    REFUSE(self, at, "%s needs a loop in blocks around it, as in `parallel i in 0..n block(256)`", user);
  return self->blocks;
}

/* ---- Shared arrays ---- */

void translate_shared(translator *self, const statement *node) {
  block_loop *blocks = require_blocks(self, node->at, "`shared`");
  const char *name = node->name->name;
  if (node->type.scalar == IR_BOOL)
    REFUSE(self, node->at, "%s is shared, so it holds numbers; use u8 or i32 for a flag", name);
  if (node->sizes.count > TW_MAX_AXES) REFUSE(self, node->at, "%s has more than %d axes", name, TW_MAX_AXES);
  int *sizes = NEW_ARRAY(self->scratch, int, node->sizes.count + 1), count = component_count(node->type);
  double cells = 1;
  for (int axis = 0; axis < node->sizes.count; axis++)
    cells *= sizes[axis] = translate_size(self, node->sizes.items[axis], "a shared array's size");
  double bytes = (double)blocks->shared_bytes + cells * count * ir_type_size(node->type.scalar);
  if (bytes > IR_MAX_SHARED_KIB << 10)
    REFUSE(self, node->at, "with %s, a block's shared arrays take %.0f bytes, but there are only %d KiB", name, bytes,
           IR_MAX_SHARED_KIB);
  blocks->shared_bytes = (int64_t)bytes;

  translator_spend(self, node->at, count);
  ir_inst **locals = NEW_ARRAY(self->scratch, ir_inst *, count);
  ir_block *before = ir_enter(&self->builder, &blocks->iteration->locals);
  for (int k = 0; k < count; k++) {
    locals[k] = ir_local(&self->builder, node->type.scalar, (int)cells, name);
    locals[k]->bits = IR_SHARED;
  }
  ir_enter(&self->builder, before);
  scope_bind(self, node->at,
             (binding){BINDING_FIELD,
                       node->name,
                       {.type = node->type},
                       .locals = locals,
                       .axes = node->sizes.count,
                       .sizes = sizes});
}

static void report_miss(translator *self, const place *where) {
  const binding *array = &where->whole;
  ir_builder *builder = &self->builder;
  ir_inst *operands[1 + TW_MAX_AXES] = {ir_constant(builder, IR_BOOL, false)};
  text message = {.arena = builder->arena};
  text_add(&message, array->locals[0]->text);
  for (int axis = 0; axis < array->axes; axis++) {
    operands[1 + axis] = where->indices[axis];
    text_printf(&message, "%s%c", axis ? ", " : "[", IR_HOLE);
  }
  for (int axis = 0; axis < array->axes; axis++)
    text_printf(&message, "%s0..%d", axis ? ", " : "] is out of range: the indices are [", array->sizes[axis]);
  text_add(&message, "]");
  ir_inst *fault = ir_emit(builder, IR_ASSERT, IR_VOID, 1 + array->axes, operands);
  fault->part = TW_ERROR_RANGE;
  fault->text = message.data;
}

/* A local has one index, so several axes are checked here. */
ir_inst *access_shared(translator *self, const place *where, int component, request asked) {
  const binding *array = &where->whole;
  ir_builder *builder = &self->builder;
  ir_inst *local = array->locals[component], *inside = NULL, *cell = ir_constant(builder, IR_I32, 0);
  if (array->axes < 2) return access_local(self, local, array->axes ? where->indices[0] : cell, asked);
  for (int axis = 0; axis < array->axes; axis++) {
    ir_inst *index = where->indices[axis],
            *as_unsigned = ir_cast(builder, index->type == IR_I32 ? IR_U32 : IR_U64, index);
    ir_inst *test = ir_with_constant(builder, IR_LT, as_unsigned, (ir_word)array->sizes[axis]);
    inside = inside ? ir_binary(builder, IR_AND, inside, test) : test;
    inside->proved = test->proved = true;
    cell = ir_binary(builder, IR_ADD, ir_with_constant(builder, IR_MUL, cell, (ir_word)array->sizes[axis]),
                     ir_cast(builder, IR_I32, index));
  }
  ir_inst *result = asked.kind == ACCESS_WRITE ? NULL : ir_local(builder, local->type, 0, NULL);
  ir_inst *branch = ir_emit(builder, IR_IF, IR_VOID, 1, &inside);
  ir_block *before = ir_enter(builder, &branch->body);
  ir_inst *access = access_local(self, local, cell, asked);
  access->proved = true;
  if (result) ir_set(builder, result, NULL, access);
  ir_enter(builder, &branch->other);
  report_miss(self, where);
  ir_enter(builder, before);
  return result ? ir_get(builder, result, NULL) : NULL;
}

/* ---- Builtins ---- */

value translate_barrier(translator *self, const expression *call, int op) {
  require_blocks(self, call->at, "`barrier`");
  translator_locate(self, call->at);
  ir_emit(&self->builder, (ir_op)op, IR_VOID, 0, NULL);
  return (value){0};
}

value translate_block_counter(translator *self, const expression *call, int op) {
  const char *name = call->token.name->name;
  ir_inst *loop = require_blocks(self, call->at, name)->loop;
  int axes = loop ? loop->arg_count / 2 : IR_MAX_BLOCK_AXES;
  if (loop && axes > 1 && !call->operands.count)
    REFUSE(self, call->at, "this loop has %d indices, so %s needs an axis, as in %s(0)", axes, name, name);
  const expression *node = call->operands.count ? call->operands.items[0] : NULL;
  exact_integer axis = node ? value_integer(self, node->at, translate_expression(self, node), "an axis") : 0;
  if (axis < 0 || axis >= axes)
    REFUSE(self, call->at, "this loop has %s, counted from 0, so this is none of them",
           source_counted(self->file, axes, "axis", "axes"));
  return value_of(self, call->at,
                  loop ? ir_block_counter(&self->builder, (ir_op)op, loop, (int)axis)
                       : ir_constant(&self->builder, IR_I32, 0));
}
