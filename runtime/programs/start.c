/* Adding a run of a program to the graph, and freeing it. */
#include "runtime/context.h"
#include "runtime/programs/performance.h"
#include "runtime/staging.h"

#include <stdlib.h>
#include <string.h>

typedef struct starter {
  performance *made;
  const ir_word *words;
  int64_t staged_bytes;
} starter;

/* There is room for a field before it is made, so that none is lost. */
static tw_field **room_for(performance *self, int count) {
  for (int k = 0; k < count; k++) PUSH(&self->arena, self->held, NULL);
  self->held.count -= count;
  return self->held.items + self->held.count;
}

static void create_cells(performance *self, arena *scratch, bool are_fetched) {
  ir_tree tree = cell_tree(scratch, self->bound.program->agenda, are_fetched);
  if (!tree.fields.count) return;
  tw_field **cells = room_for(self, tree.fields.count);
  require_ok(scratch, fields_create(self->context, &tree, (home){.is_staging = are_fetched}, cells));
  self->held.count += tree.fields.count;
  bind_cells(&self->bound, cells, are_fetched);
}

static void create_staging(starter *self, used_field *used) {
  performance *made = self->made;
  part *own = used->part;
  require_ok(&made->arena, staging_for_box(own->field, &own->cells, room_for(made, 1)));
  own->staging = used->field = made->held.items[made->held.count++];
  self->staged_bytes += (int64_t)own->bytes;
}

static void take_hosts(performance *self) {
  const tw_kernel *program = self->bound.program;
  self->hosts = COPY_ARRAY(&self->arena, host_binding, program->module->hosts, program->module->host_count);
  EACH (step, program->agenda->steps)
    if (step->kind == STEP_HOST_TASK && !self->hosts[step->callee].function)
      fail(self->arena.failure, TW_ERROR_ARGUMENT,
           "%s calls the host task %s, which tw_module_bind has given no function", program->name,
           self->hosts[step->callee].declared->name);
}

static void prepare(arena *scratch, void *data) {
  starter *self = data;
  performance *made = self->made;
  arena *arena = &made->arena;
  arena->failure = scratch->failure;
  bound_program *bound = &made->bound;
  const tw_kernel *program = bound->program;
  take_hosts(made);
  bound->words = NEW_ARRAY(arena, ir_word, program->form.word_count + program->agenda->cells.count);
  memcpy(bound->words, self->words, (size_t)program->form.word_count * sizeof(ir_word));
  for (int k = 0; k < program->form.field_count; k++) {
    PUSH(arena, made->held, field_in(bound->words[program->form.field_words[k]]));
    made->held.items[k]->holders++;
  }
  create_cells(made, scratch, false);
  create_cells(made, scratch, true);
  bind_program(arena, bound);
  EACH (used, bound->used) {
    if (used->part) create_staging(self, used);
    if (used->field->layout.structure) PUSH(arena, made->runner.trees, (struct tree_lists){used->field->whole});
  }
  made->in_flight = NEW_ARRAY(arena, uint8_t, bound->used.count);
  made->walker = (walker){bound->words, bound->layouts, NEW_ARRAY(arena, ir_word, program->agenda->code->id_count)};
}

static void release(performance *self) {
  repeats_free(&self->runner.repeats, self->context);
  window_free(&self->runner.window);
  EACH (field, self->held) field_release(*field);
  module_release(self->bound.program->module);
  arena_free(&self->arena);
  free(self);
}

void performance_free(performance *self) {
  self->context->turns.programs--;
  release(self);
}

static tw_status gather(const performance *self) {
  claim_list *claims = &self->context->holds.claims;
  claims->count = 0;
  if (!RESERVE(*claims, self->bound.used.count)) return out_of_memory();
  EACH (used, self->bound.used) claim_set(&claims->items[claims->count++], used->field, NULL, used->is_written);
  return holds_gather_blockers(self->context, self->bound.needs_all);
}

/* From here on the host knows nothing of the lists that the program may change. */
static void hand_over(performance *self, hold *task) {
  tw_context *context = self->context;
  self->cancellations = context->cancellations;
  self->runner.window.seed = window_next_seed(&context->window);
  self->runner.losses = context->queue.losses;
  EACH (each, self->runner.trees) {
    each->valid_lists = each->tree->valid_lists;
    each->tree->valid_lists = 0;
  }
  EACH (used, self->bound.used) note_loan(used->field, used->is_written);
  *task->errand = (errand){.program = self};
  hold_take_ticket(context, task, self->bound.needs_all);
  turns_begin(context);
  hold_add(context, task, false);
}

tw_status start_program(tw_kernel *program, const ir_word *words, tw_field *future, bool *prints) {
  tw_context *context = program->module->context;
  tw_status status = make_way_for_task(context);
  performance *made = status == TW_OK ? malloc(sizeof *made) : NULL;
  if (!made) return status == TW_OK ? out_of_memory() : status;
  *made = (performance){.context = context, {program, .result = future}};
  program->module->holders++;
  starter self = {made, words};
  status = with_scratch(prepare, &self);
  made->arena.failure = NULL;
  if (status == TW_OK) status = gather(made);
  hold *task = status == TW_OK ? hold_allocate(&context->holds, sizeof(errand)) : NULL;
  if (!task) {
    release(made);
    return status == TW_OK ? out_of_memory() : status;
  }
  *prints = made->bound.prints;
  task->staged_bytes = self.staged_bytes;
  hand_over(made, task);
  context->deadline = 0;
  return TW_OK;
}

void tw_cancel(tw_context *context) {
  if (context) context->cancellations++;
}
