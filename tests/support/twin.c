/* Generated code against the interpreter. */
#include "tests/support/twin.h"

#include "backends/common/files.h"
#include "backends/cpu/execution.h"
#include "backends/reference/interpret.h"
#include "sfg/ir/module.h"
#include "sfg/offload/offload.h"
#include "sfg/offload/prepare.h"

#include <math.h>
#include <sys/stat.h>

static const ir_word LIBRARY_ULPS = 4;

typedef struct twins {
  listener listener;
  unsigned faults[2]; /* statuses as bits: of the code, and of the interpreter */
  arena *arena;
  VECTOR(const ir_placement *) fields;
} twins;

static void hear_code(listener *listener, const site *site, const ir_word *values, const buffer *field) {
  (void)values;
  (void)field;
  ((twins *)listener)->faults[0] |= 1U << site->status;
}

static void hear_interpreter(void *user, const ir_inst *inst, const ir_word *values) {
  (void)values;
  ((twins *)user)->faults[1] |= 1U << (inst->op == IR_ASSERT  ? inst->part
                                       : ir_is_division(inst) ? TW_ERROR_DIVISION
                                                              : TW_ERROR_RANGE);
}

/* Before a sparse loop come the tasks for its lists. */
static offloaded_task loop_task(twins *self, const ir_function *kernel) {
  bool is_sparse = false;
  field_binding *bindings = NEW_ARRAY(self->arena, field_binding, kernel->params.count);
  for (int k = 0; k < kernel->params.count; k++) {
    if (!kernel->params.items[k].is_field) continue;
    const ir_placement *field = self->fields.items[kernel->params.items[k].global];
    is_sparse |= field->is_sparse;
    ir_layout known = ir_static_layout(field);
    bindings[k] = (field_binding){COPY_ARRAY(self->arena, ir_layout, &known, 1), k};
  }
  offloaded all = offload(self->arena, self->arena, kernel, bindings);
  if (!is_sparse && all.tasks.count != 1) FAIL("%s has %d tasks", kernel->name, all.tasks.count);
  return all.tasks.items[all.tasks.count - 1];
}

/* Each field has memory of its own, so that AddressSanitizer sees its ends. */
static char *filled(twins *self, const ir_placement *field, filler *fill) {
  int size = ir_type_size(field->layout.type);
  char *memory = arena_allocate(self->arena, (size_t)field->layout.span, (size_t)size);
  for (int64_t k = 0; k < field->layout.span; k++)
    ir_write(field->layout.type, memory + k * size, fill(field->place->name, field->layout.type, k));
  return memory;
}

static void compare(const char *kernel, const buffer *got, const char *wanted) {
  ir_type type = got->layout->type;
  for (int64_t k = 0; k < got->layout->span; k++) {
    ir_word a = ir_read(type, (char *)got->base + k * ir_type_size(type)),
            b = ir_read(type, wanted + k * ir_type_size(type));
    bool is_near = strncmp(kernel, "calls_f", 7) == 0 && a - b + LIBRARY_ULPS <= 2 * LIBRARY_ULPS;
    if (a != b && !is_near && !(ir_is_float(type) && isnan(ir_to_double(type, a)) && isnan(ir_to_double(type, b))))
      FAIL("%s: element %lld of %s is %#llx, not %#llx", kernel, (long long)k, got->name, (unsigned long long)a,
           (unsigned long long)b);
  }
}

static void run_both(twins *self, const ir_function *kernel, offloaded_task task, const cpu_task *code, filler *fill) {
  int count = kernel->params.count;
  interpreter_argument *arguments = NEW_ARRAY(self->arena, interpreter_argument, count);
  buffer **buffers = NEW_ARRAY(self->arena, buffer *, count);
  for (int k = 0; k < count; k++) {
    if (!kernel->params.items[k].is_field) continue;
    const ir_placement *field = self->fields.items[kernel->params.items[k].global];
    arguments[k] = (interpreter_argument){0, filled(self, field, fill), &field->layout};
    buffers[k] = NEW(self->arena, buffer);
    *buffers[k] = (buffer){filled(self, field, fill), &field->layout, field->place->name};
  }
  binding *bindings = NEW_ARRAY(self->arena, binding, task.function->params.count);
  for (int k = 0; k < task.function->params.count; k++)
    bindings[k] = (binding){task.function->params.items[k].is_field ? BIND_BUFFER : BIND_WORD, task.sources[k]};
  step step = {&code->task, bindings};
  run run = {&(itinerary){&step}, NEW_ARRAY(self->arena, ir_word, count), buffers};

  self->faults[0] = self->faults[1] = 0;
  execution execution;
  execution_start(&execution, &self->listener, &run, 0, NEW_ARRAY(self->arena, ir_word, argument_words(&step)));
  execution_run(&execution);
  interpret(self->arena, kernel, arguments, hear_interpreter, self);
  for (int k = 0; k < count; k++)
    if (buffers[k]) compare(kernel->name, buffers[k], arguments[k].base);
  if (self->faults[0] != self->faults[1])
    FAIL("%s: faults %#x, not %#x", kernel->name, self->faults[0], self->faults[1]);
}

static void check_lanes(const char *kernel, const cpu_task *code) {
  if (strncmp(kernel, "either", 6) != 0 && (code->lanes == 1) != (strncmp(kernel, "scalar", 6) == 0))
    FAIL("%s has %d lanes", kernel, code->lanes);
}

static void build(arena *arena, const target *target, code_store *store, backend_task **codes, int count) {
  char folder[PATH_MAX], program[PATH_MAX];
  assert_true(scratch_make(folder, "/tmp") && path_join(program, folder, "cc"));
  const char *script = arena_printf(arena, "#!/bin/sh\nexec %s \"$@\" %s\n", target->compiler, target->flags);
  assert_true(file_write(program, script, strlen(script)) && chmod(program, S_IRWXU) == 0);
  assert_true(code_store_open(store, &(tw_options){.compiler = program, .cache = folder}, target->vector_bytes, 2));
  code_compile(store, codes, count);
  scratch_remove(folder);
}

void run_twins(arena *arena, const target *target, const char *source, filler *fill) {
  twins self = {{hear_code}, .arena = arena};
  const ir_module *module = ir_parse(arena, arena, "twins.tw", source, 0);
  EACH (tree, module->trees)
    EACH (field, tree->fields) PUSH(arena, self.fields, field);
  int count = module->kernels.count;
  const ir_function **kernels = NEW_ARRAY(arena, const ir_function *, count);
  offloaded_task *tasks = NEW_ARRAY(arena, offloaded_task, count);
  backend_task **codes = NEW_ARRAY(arena, backend_task *, count);
  code_store store = {.vector_bytes = target->vector_bytes};
  for (int k = 0; k < count; k++) {
    kernels[k] = ir_prepare(arena, module->kernels.items[k], IR_CONTRACT);
    tasks[k] = loop_task(&self, kernels[k]);
    codes[k] = &code_prepare(&store, arena, tasks[k].function)->task;
  }
  build(arena, target, &store, codes, count);
  for (int k = 0; k < count; k++) {
    if (!codes[k]->is_built) FAIL("%s: %s", kernels[k]->name, codes[k]->message);
    if (target->vector_bytes > 16) check_lanes(kernels[k]->name, (cpu_task *)codes[k]);
    if (target->runs) run_both(&self, kernels[k], tasks[k], (cpu_task *)codes[k], fill);
    code_release(&store, (cpu_task *)codes[k]);
  }
  code_store_close(&store);
}
