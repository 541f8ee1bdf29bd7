/* The interpreter as a back end. Everything runs when it is submitted. */
#include "backends/common/host.h"
#include "backends/common/thread.h"
#include "backends/reference/interpret.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct reference {
  backend backend;
  host_memory memory;
} reference;

typedef struct reference_task {
  backend_task task;
  const ir_function *kernel;
} reference_task;

/* One kernel's run. */
typedef struct visit {
  listener *listener;
  const run *run;
  const step *step;
  const ir_function *kernel;
  arena scratch, report_scratch;
} visit;

static tw_status open_reference(const tw_options *options, listener *listener, backend **opened,
                                char message[MESSAGE_SIZE]) {
  (void)options;
  reference *self = malloc(sizeof *self);
  if (!self) {
    snprintf(message, MESSAGE_SIZE, "out of memory");
    return TW_ERROR_MEMORY;
  }
  *self =
      (reference){{&reference_backend, listener, host_has_fma()}, {sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}};
  *opened = &self->backend;
  return TW_OK;
}

static void close_reference(backend *self) { free(self); }

static void describe(backend *self, text *out) {
  (void)self;
  text_add(out, "code: none; one thread interprets each kernel as it is written\n");
}

static backend_counts count(backend *self) {
  (void)self;
  return (backend_counts){0};
}

static void *allocate(backend *self, int64_t bytes, char message[MESSAGE_SIZE]) {
  return host_allocate(&((reference *)self)->memory, bytes, message);
}

static void deallocate(backend *self, void *base, int64_t bytes) {
  host_deallocate(&((reference *)self)->memory, base, bytes);
}

static backend_task *prepare(backend *self, arena *scratch, const ir_function *kernel) {
  (void)self;
  reference_task *task = malloc(sizeof *task);
  if (!task) fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  *task = (reference_task){{.is_built = true}, kernel};
  return &task->task;
}

static void release(backend *self, backend_task *task) {
  (void)self;
  free(task);
}

static size_t state_size(const itinerary *itinerary) { return itinerary->temporary_bytes; }

static void pass_on(void *user, const ir_inst *inst, const ir_word *values) {
  visit *self = user;
  arena_reset(&self->report_scratch);
  site site = site_of(&self->report_scratch, self->kernel, inst);
  const buffer *field = site.param < 0 ? NULL : bound_field(self->run, self->step->bindings[site.param]);
  self->listener->report(self->listener, &site, values, field);
}

static void run_kernel(void *data) {
  visit *self = data;
  interpreter_argument *arguments = NEW_ARRAY(&self->scratch, interpreter_argument, self->kernel->params.count);
  for (int k = 0; k < self->kernel->params.count; k++) {
    binding bound = self->step->bindings[k];
    if (bound.kind == BIND_WORD) {
      arguments[k].scalar = self->run->words[bound.at];
    } else if (bound.kind == BIND_BUFFER) {
      const buffer *field = bound_field(self->run, bound);
      arguments[k] = (interpreter_argument){0, field->base, field->layout, field->tree};
    } else {
      const ir_param *result = &self->kernel->params.items[k];
      ir_layout cell = {result->type, result->components, .component_stride = 1};
      arguments[k].base = (char *)self->run->state + bound.at;
      arguments[k].layout = COPY_ARRAY(&self->scratch, ir_layout, &cell, 1);
    }
  }
  interpret(&self->scratch, self->kernel, arguments, pass_on, self);
}

static void run_task(listener *listener, const run *run, const step *step) {
  failure failure;
  visit visit = {listener, run, step, ((const reference_task *)step->task)->kernel, {&failure}, {&failure}};
  tw_status status = attempt(&failure, run_kernel, &visit);
  if (status != TW_OK)
    listener->report(listener, &(site){status, *visit.kernel->position, failure.message}, NULL, NULL);
  arena_free(&visit.scratch);
  arena_free(&visit.report_scratch);
}

static void submit(backend *self, run *run, bool then_waits) {
  (void)then_waits;
  listener *listener = self->listener;
  const step *step = run->itinerary->steps;
  int64_t begin = clock_nanoseconds();
  (step->task ? run_task : host_transfer)(listener, run, step);
  if (listener->time_step) listener->time_step(listener, step, (stint){begin, clock_nanoseconds(), THIS_THREAD});
}

static bool is_reached(backend *self, goal goal) {
  (void)self;
  (void)goal;
  return true;
}

/* With nothing ever to compile or to wait for, it has no functions for that. */
const backend_table reference_backend = {.name = "reference",
                                         .interprets = true,
                                         .open = open_reference,
                                         .close = close_reference,
                                         .describe = describe,
                                         .count = count,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .allocate_tree = host_allocate_tree,
                                         .deallocate_tree = host_deallocate_tree,
                                         .prepare = prepare,
                                         .release = release,
                                         .state_size = state_size,
                                         .submit = submit,
                                         .is_reached = is_reached};
