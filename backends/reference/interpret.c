/* A plain serial interpreter of whole, unoptimised kernels. */
#include "backends/reference/interpret.h"

#include "backends/common/sparse.h"
#include "sfg/ir/evaluate.h"
#include "sfg/lower/site.h"

#include <string.h>

/* What one thread has of its own. */
typedef struct thread {
  ir_word *values;   /* by id */
  ir_word **storage; /* by id: a local's elements, or a loop's indices */
  int_vector way;    /* to the barrier that it waits at: its place in each block around that, from the innermost */
} thread;

typedef struct interpreter {
  arena *scratch;
  const ir_function *kernel;
  const interpreter_argument *arguments;
  interpreter_report *report;
  void *user;
  thread thread;                        /* the one that is running */
  ir_word operands[IR_MAX_PRINTED + 1]; /* of the instruction being run, side by side */
} interpreter;

static ir_word operand(const interpreter *machine, const ir_inst *inst, int number) {
  return machine->thread.values[inst->args[number]->id];
}

static const ir_word *gather(interpreter *machine, const ir_inst *inst) {
  for (int k = 0; k < inst->arg_count; k++) machine->operands[k] = operand(machine, inst, k);
  return machine->operands;
}

/* Reports an access out of range, and gives its value. */
static ir_word miss(interpreter *machine, const ir_inst *access) {
  machine->report(machine->user, access, gather(machine, access));
  return 0;
}

/* What a writing access leaves in a cell that held `old`. */
static ir_word new_contents(const interpreter *machine, const ir_inst *access, ir_word old) {
  ir_word value = machine->thread.values[ir_written(access)->id];
  if (access->op == IR_SET || access->op == IR_STORE) return value;
  return ir_evaluate(access->combine, access->type, access->type, (ir_word[]){old, value});
}

static void clear_local(const interpreter *machine, const ir_inst *local) {
  memset(machine->thread.storage[local->id], 0, (size_t)max64(local->part, 1) * sizeof(ir_word));
}

static ir_word access_local(interpreter *machine, const ir_inst *access) {
  ir_word *element = machine->thread.storage[access->target->id];
  if (access->target->part) {
    ir_word index = operand(machine, access, 0);
    if (index >= (ir_word)access->target->part) return miss(machine, access);
    element += index;
  }
  ir_word old = *element;
  if (ir_writes(access)) *element = new_contents(machine, access, old);
  return old;
}

static sparse_field sparse_argument(const interpreter *machine, int param) {
  return (sparse_field){machine->arguments[param].layout, machine->arguments[param].tree};
}

static void report_own(const interpreter *machine, const ir_inst *at, tw_status status, const char *format, int count,
                       ir_word number) {
  ir_inst value = {IR_CONST, IR_I32}, *args[] = {&value, &value};
  ir_inst fault = {IR_ASSERT, .arg_count = 1 + count, args, .part = status, .text = format, .position = at->position};
  machine->report(machine->user, &fault, &number);
}

/* Reports a limit that is not 0, and returns whether it is. */
static bool has_room(const interpreter *machine, const ir_inst *inst, bool is_list, int64_t limit) {
  if (!limit) return true;
  site full = full_site(machine->scratch, inst->position, machine->kernel->params.items[inst->param].name, is_list);
  report_own(machine, inst, TW_ERROR_FULL, full.format, 1, (ir_word)limit);
  return false;
}

static ir_word list_end(const interpreter *machine, const ir_inst *append) {
  const ir_axis *axis = &machine->arguments[append->param].layout->axis[append->arg_count - 1];
  return (ir_word)(axis->begin + axis->extent);
}

static ir_word append(const interpreter *machine, const ir_inst *inst, const int64_t *index) {
  sparse_field field = sparse_argument(machine, inst->param);
  const ir_axis *axis = &field.layout->axis[inst->arg_count - 1];
  int64_t before = 0;
  if (!has_room(machine, inst, false, sparse_append(field, index, &before))) return list_end(machine, inst);
  has_room(machine, inst, true, before == axis->extent ? before : 0);
  return (ir_word)(axis->begin + before);
}

static ir_word on_structure(const interpreter *machine, const ir_inst *inst, const int64_t *index) {
  sparse_field field = sparse_argument(machine, inst->param);
  if (!field.tree) return 1;
  switch (inst->op) {
  case IR_LENGTH: return (ir_word)sparse_length(field, index);
  case IR_APPEND: return append(machine, inst, index);
  case IR_ACTIVATE: return has_room(machine, inst, false, sparse_activate(field, index));
  case IR_DEACTIVATE: sparse_deactivate(field, index); return 0;
  default: return sparse_is_active(field, index);
  }
}

static ir_word access_field(interpreter *machine, const ir_inst *access) {
  const interpreter_argument *field = &machine->arguments[access->param];
  const ir_layout *layout = field->layout;
  int64_t index[TW_MAX_AXES];
  for (int axis = 0; axis < layout->axes; axis++) {
    ir_word word = operand(machine, access, axis);
    if (word - (ir_word)layout->axis[axis].begin >= (ir_word)layout->axis[axis].extent)
      return miss(machine, access) + (access->op == IR_APPEND ? list_end(machine, access) : 0);
    index[axis] = (int64_t)word;
  }
  if (!ir_is_field_access(access) || layout->is_node) return on_structure(machine, access, index);
  sparse_field sparse = sparse_argument(machine, access->param);
  if (field->tree && ir_writes(access) && !has_room(machine, access, false, sparse_activate(sparse, index))) return 0;
  int64_t offset = field->tree ? sparse_offset(sparse, index) : ir_layout_offset(layout, index, 0);
  char *cell = (char *)field->base + (offset + access->part * layout->component_stride) * ir_type_size(layout->type);
  ir_word old = access->op == IR_STORE ? 0 : ir_read(layout->type, cell);
  if (ir_writes(access)) ir_write(layout->type, cell, new_contents(machine, access, old));
  return old;
}

static ir_word bound(const interpreter *machine, const ir_inst *inst) {
  const ir_axis *axis = &machine->arguments[inst->param].layout->axis[inst->part];
  return ir_wrap(inst->type, (uint64_t)(axis->begin + (inst->op == IR_END ? axis->extent : 0)));
}

static ir_word compute(interpreter *machine, const ir_inst *inst) {
  const ir_word *operands = gather(machine, inst);
  if (ir_is_division(inst) && operands[1] == 0) machine->report(machine->user, inst, operands);
  return ir_evaluate(inst->op, inst->type, inst->args[0]->type, operands);
}

static ir_word block_counter(const interpreter *machine, const ir_inst *inst) {
  ir_word passed =
      machine->thread.storage[inst->target->id][inst->part] - operand(machine, inst->target, 2 * inst->part);
  ir_word size = (ir_word)ir_threads_on(inst->target, inst->part);
  return ir_wrap(inst->type, inst->op == IR_GROUP ? passed / size : passed % size);
}

/* Runs an instruction that goes on to the next one, and gives its value, if it has one. */
static ir_word run_plain(interpreter *machine, const ir_inst *inst) {
  switch (inst->op) {
  case IR_CONST: return inst->bits;
  case IR_PARAM: return machine->arguments[inst->param].scalar;
  case IR_BEGIN:
  case IR_END: return bound(machine, inst);
  case IR_INDEX: return machine->thread.storage[inst->target->id][inst->part];
  case IR_GROUP:
  case IR_THREAD: return block_counter(machine, inst);
  case IR_LOCAL:
    if (!ir_is_shared_array(inst)) clear_local(machine, inst);
    return 0;
  case IR_GET:
  case IR_SET:
  case IR_UPDATE: return access_local(machine, inst);
  case IR_LIST:
  case IR_COLLECT: return 0;
  case IR_PRINT: machine->report(machine->user, inst, gather(machine, inst)); return 0;
  case IR_ASSERT:
    if (!operand(machine, inst, 0)) machine->report(machine->user, inst, gather(machine, inst) + 1);
    return 0;
  default: return ir_names_cell(inst) ? access_field(machine, inst) : compute(machine, inst);
  }
}

/* These return the BLOCK that is being left, the BARRIER that the thread has come to, or NULL. A thread that has a way
 * takes it back to its barrier, running nothing, and goes on from there. */
static const ir_inst *run_block(interpreter *machine, const ir_block *block);

/* A loop's bounds are values from outside it, which its body cannot change. */
static const ir_inst *run_counted(interpreter *machine, const ir_inst *loop) {
  ir_word *index = machine->thread.storage[loop->id];
  int axes = loop->arg_count / 2;
  for (int axis = 0; axis < axes && !machine->thread.way.count; axis++) {
    index[axis] = operand(machine, loop, 2 * axis);
    if ((int64_t)index[axis] >= (int64_t)operand(machine, loop, 2 * axis + 1)) return NULL;
  }
  for (;;) {
    const ir_inst *left = run_block(machine, &loop->body);
    if (left) return left;
    int axis = axes - 1;
    for (; axis >= 0 && ++index[axis] == operand(machine, loop, 2 * axis + 1); axis--)
      index[axis] = operand(machine, loop, 2 * axis);
    if (axis < 0) return NULL;
  }
}

typedef struct snapshot {
  arena *arena;
  int axes;
  VECTOR(int64_t) rows; /* each one's first index and length */
} snapshot;

static void add_row(void *user, const int64_t *index, int64_t offset, int64_t cells) {
  (void)offset;
  snapshot *self = user;
  for (int axis = 0; axis <= self->axes; axis++) PUSH(self->arena, self->rows, axis < self->axes ? index[axis] : cells);
}

static void run_over_active(interpreter *machine, const ir_inst *loop) {
  snapshot active = {machine->scratch, loop->arg_count / 2};
  sparse_visit(sparse_argument(machine, loop->param), add_row, &active);
  ir_word *index = machine->thread.storage[loop->id];
  for (int row = 0; row < active.rows.count; row += active.axes + 1) {
    memcpy(index, &active.rows.items[row], (size_t)active.axes * sizeof *index);
    for (int64_t k = 0; k < active.rows.items[row + active.axes]; k++, index[active.axes - 1]++)
      run_block(machine, &loop->body);
  }
}

static void reserve_storage(arena *scratch, const ir_block *block, ir_word **storage) {
  EACH (item, *block) {
    const ir_inst *inst = *item;
    if (inst->op == IR_LOCAL && !(ir_is_shared_array(inst) && storage[inst->id]))
      storage[inst->id] = NEW_ARRAY(scratch, ir_word, max64(inst->part, 1));
    if (inst->op == IR_FOR || inst->op == IR_PARALLEL)
      storage[inst->id] = NEW_ARRAY(scratch, ir_word, inst->arg_count / 2);
    reserve_storage(scratch, &inst->body, storage);
    reserve_storage(scratch, &inst->other, storage);
  }
}

/* ---- Blocks. Each thread in turn runs to its next barrier ---- */

/* Gives the block that starts at `first` its threads, and returns how many it has. */
static int start_block(const interpreter *machine, const ir_inst *loop, const ir_word *first, thread *threads) {
  int count = 0;
  for (int number = 0; number < ir_block_threads(loop); number++) {
    ir_word *index = threads[count].storage[loop->id];
    bool exists = true;
    for (int axis = loop->arg_count / 2 - 1, rest = number; axis >= 0; rest /= ir_threads_on(loop, axis--)) {
      ir_word own = (ir_word)(rest % ir_threads_on(loop, axis));
      index[axis] = first[axis] + own;
      exists &= own < operand(machine, loop, 2 * axis + 1) - first[axis];
    }
    count += exists;
  }
  EACH (inst, loop->body)
    if (ir_is_shared_array(*inst)) clear_local(machine, *inst);
  return count;
}

static void run_phases(interpreter *machine, const ir_inst *loop, thread *threads, int count) {
  for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
    const ir_inst *agreed = NULL;
    goes_on = false;
    for (int k = 0; k < count; k++) {
      if (!is_first && !threads[k].way.count) continue;
      machine->thread = threads[k];
      const ir_inst *reached = run_block(machine, &loop->body);
      threads[k] = machine->thread;
      if (k && reached != agreed)
        report_own(machine, reached ? reached : agreed, TW_ERROR_ASSERT,
                   "only some threads of a block came to this barrier, since they race on what decides that", 0, 0);
      agreed = reached;
      goes_on |= reached != NULL;
    }
  }
}

static void run_in_blocks(interpreter *machine, const ir_inst *loop) {
  thread outer = machine->thread, *threads = NEW_ARRAY(machine->scratch, thread, ir_block_threads(loop));
  int axes = loop->arg_count / 2, ids = machine->kernel->id_count;
  ir_word first[IR_MAX_BLOCK_AXES] = {0};
  for (int axis = 0; axis < axes; axis++) {
    first[axis] = operand(machine, loop, 2 * axis);
    if ((int64_t)first[axis] >= (int64_t)operand(machine, loop, 2 * axis + 1)) return;
  }
  for (thread *own = threads; own < threads + ir_block_threads(loop); own++) {
    *own = (thread){COPY_ARRAY(machine->scratch, ir_word, outer.values, ids),
                    COPY_ARRAY(machine->scratch, ir_word *, outer.storage, ids)};
    reserve_storage(machine->scratch, &(ir_block){(ir_inst **)&loop, 1}, own->storage);
  }
  for (int axis = 0; axis >= 0;) {
    run_phases(machine, loop, threads, start_block(machine, loop, first, threads));
    for (axis = axes - 1; axis >= 0; axis--) {
      ir_word size = (ir_word)ir_threads_on(loop, axis), left = operand(machine, loop, 2 * axis + 1) - first[axis];
      first[axis] = left > size ? first[axis] + size : operand(machine, loop, 2 * axis);
      if (left > size) break;
    }
  }
  machine->thread = outer;
}

/* ---- Tasks ---- */

/* What a task deactivates is freed at its end. */
static void end_task(const interpreter *machine) {
  for (int k = 0; k < machine->kernel->params.count; k++)
    if (machine->arguments[k].tree) sparse_collect(sparse_argument(machine, k));
}

static void run_parallel(interpreter *machine, const ir_inst *loop) {
  end_task(machine);
  if (ir_is_loop_over_field(loop) && machine->arguments[loop->param].tree)
    run_over_active(machine, loop);
  else if (ir_is_in_blocks(loop))
    run_in_blocks(machine, loop);
  else
    run_counted(machine, loop);
  end_task(machine);
}

static const ir_inst *run_block(interpreter *machine, const ir_block *block) {
  int_vector *way = &machine->thread.way;
  int k = way->count ? way->items[--way->count] : 0;
  for (; k < block->count; k++) {
    const ir_inst *inst = block->items[k], *left = NULL;
    switch (inst->op) {
    case IR_LEAVE: return inst->target;
    case IR_BARRIER: PUSH(machine->scratch, *way, k + 1); return inst;
    case IR_IF: left = run_block(machine, operand(machine, inst, 0) ? &inst->body : &inst->other); break;
    case IR_BLOCK:
      left = run_block(machine, &inst->body);
      if (left == inst) left = NULL;
      break;
    case IR_LOOP:
      while (!left) left = run_block(machine, &inst->body);
      break;
    case IR_FOR: left = run_counted(machine, inst); break;
    case IR_PARALLEL: run_parallel(machine, inst); break;
    default: machine->thread.values[inst->id] = run_plain(machine, inst);
    }
    if (left && left->op == IR_BARRIER) PUSH(machine->scratch, *way, k);
    if (left) return left;
  }
  return NULL;
}

void interpret(arena *scratch, const ir_function *kernel, const interpreter_argument *arguments,
               interpreter_report *report, void *user) {
  interpreter machine = {scratch, kernel, .arguments = arguments, .report = report, .user = user};
  machine.thread.values = NEW_ARRAY(scratch, ir_word, kernel->id_count);
  machine.thread.storage = NEW_ARRAY(scratch, ir_word *, kernel->id_count);
  reserve_storage(scratch, &kernel->body, machine.thread.storage);
  run_block(&machine, &kernel->body);
  end_task(&machine);
}
