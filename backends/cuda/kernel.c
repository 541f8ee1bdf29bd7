/* A whole task as CUDA C: its routines, its kernels, and the end of its reductions. */
#include "backends/cuda/kernel.h"

#include "backends/cuda/dialect.h"

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

/* A sparse tree may change in a routine, or in another task meanwhile. */
static const bool *find_constant_params(arena *arena, const ir_function *body, const ir_block *all) {
  bool *is_constant = NEW_ARRAY(arena, bool, body->params.count);
  for (int k = 0; k < body->params.count; k++)
    is_constant[k] = body->params.items[k].role != IR_ROLE_TREE && !ir_sparse_layout(body, k);
  EACH (inst, *all)
    if (ir_is_field_access(*inst) && ir_writes(*inst)) is_constant[(*inst)->param] = false;
  return is_constant;
}

static void print_routines(cuda_printer *self) {
  self->is_routine = true;
  for (int k = 0; k < self->task->routines.count; k++) {
    LINE("static __noinline__ i32 routine%d(tree_frame args, i32 box0, i32 box1, i32 box2, i32 box3, i32 box4, "
         "i32 box5, i32 box6, i32 box7) {",
         k);
    LINE("u64 out[1] = {};");
    self->printer.function = self->task->routines.items[k];
    print_body(&self->printer);
    LINE("return out[0];");
    LINE("}");
  }
  self->is_routine = false;
}

static void start_kernel(cuda_printer *self, const cuda_kernel *made, const char *name, const ir_function *function) {
  bool is_by_value = made->frame_words <= MOST_WORDS_BY_VALUE;
  int extra = made->frame_words - FRAME_EXTRA_WORDS;
  self->printer.function = function;
  LINE("extern \"C\" __global__ void __launch_bounds__(%d) %s(%s) {", self->task->interface.threads, name,
       is_by_value ? FORMAT("frame<%d> args, const u64 *__restrict__ uploaded", made->frame_words)
                   : "u64, const u64 *__restrict__ args");
  LINE("enum { BLOCK_SIZE = %d };", self->task->interface.threads);
  if (is_by_value) LINE("args.refresh(uploaded);");
  LINE("u64 *const scratch = (u64 *)GLOBAL(args[%d]);", extra + FRAME_SCRATCH);
  if (made->prologue) LINE("const i64 *const box = (i64 *)scratch;");
  if (!self->task->interface.sites.count) return;
  LINE("log_header *const outlet = (log_header *)args[%d];", extra + FRAME_LOG);
  LINE("u64 *const heard = scratch + %d, stamp = args[%d];", made->scratch.heard, extra + FRAME_STAMP);
}

static void print_reducing(cuda_printer *self, const scratch_layout *scratch) {
  const task_interface *interface = &self->task->interface;
  const reduction *all = interface->reductions.items;
  for (int k = 0; k < interface->reductions.count; k++) {
    LINE("const auto combine%d = %s;", k, combiner(self, all[k].type, all[k].combine));
    LINE("leave_part<BLOCK_SIZE>(scratch + %d, %d, %s, combine%d);", scratch->parts, k,
         c_from_word(&self->printer, all[k].type, FORMAT("out[%d]", 2 * k + 1)), k);
  }
  LINE("if (!finishes_last(scratch + %d)) return;", scratch->finished);
  for (int k = 0; k < interface->reductions.count; k++) {
    const char *type = c_type(all[k].type);
    const char *cell =
        FORMAT("((%s *)GLOBAL(args[%d]))[out[%d]]", type, base_word(interface, self->task->body, all[k].param), 2 * k);
    LINE("const %s total%d = gather_parts<BLOCK_SIZE, %s>(scratch + %d, %d, %s, combine%d);", type, k, type,
         scratch->parts, k, c_literal(&self->printer, all[k].type, all[k].identity), k);
    LINE("if (threadIdx.x == 0 && out[%d] != ~0ull) %s;", 2 * k,
         atomic_update(self, all[k].type, all[k].combine, cell, FORMAT("total%d", k)));
  }
}

/* Each thread works out the number of iterations for itself, so the range runs only for a body that reads its box. */
cuda_kernel emit_kernel(arena *arena, const lowered_task *task, const char *name) {
  const task_interface *interface = &task->interface;
  ir_block all = ir_flatten(arena, &task->body->body);
  text out = {.arena = arena};
  cuda_printer *self = &(cuda_printer){{&out, .interface = interface, .dialect = print_in_cuda, .language = IN_CUDA},
                                       task,
                                       find_constant_params(arena, task->body, &all)};
  int finished = interface->box_words + interface->sites.count;
  cuda_kernel made = {.name = FORMAT("run_%.*s", safe_length(name), name),
                      .frame_words = interface->first_word[interface->param_count] + FRAME_EXTRA_WORDS,
                      .scratch = {interface->box_words, finished, finished + 1}};
  EACH (inst, all)
    if ((*inst)->op == IR_CHUNK) made.prologue = FORMAT("start_%.*s", safe_length(name), name);
  print_routines(self);
  if (made.prologue) {
    start_kernel(self, &made, made.prologue, task->range);
    LINE("u64 *const out = scratch;");
    print_body(&self->printer);
    LINE("}");
  }
  start_kernel(self, &made, made.name, task->body);
  if (interface->reductions.count) LINE("u64 out[%d];", 2 * interface->reductions.count);
  print_body(&self->printer);
  if (interface->reductions.count) print_reducing(self, &made.scratch);
  LINE("}");
  made.source = out.data;
  return made;
}
