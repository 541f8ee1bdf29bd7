/* Lowering a task to IR that a back end only has to print.
 *
 * In lowered IR an access has an element offset and no check; a fault or a print is a REPORT; only unsigned integers
 * are divided, and never by zero; shift counts are in range; and a float that is cast to an integer fits it. A
 * parallel loop is FORs around one SWEEP, over the box that CHUNK gives. An UPDATE adds to a reduction's accumulator.
 * Where it `expects_whole_rows`, an IF chooses between a SWEEP with constant bounds and a FOR over part of a row.
 *
 * A task reads one block of argument words: a scalar's word or a field's base for each parameter, and after an
 * array's base its extents, and after a sparse field's its tree's.
 *
 * For a loop in blocks the box is of blocks, and all its axes are FORs. Inside are SWEEPs over rows of threads.
 *
 * A loop over a sparse field has a FOR over its list around those. Its box has the list's items on the first axis, and
 * for large tiles their own first axis on a second. */
#ifndef SFG_LOWER_LOWER_H
#define SFG_LOWER_LOWER_H

#include "sfg/lower/site.h"
#include "sfg/offload/facts.h"

/* Reduction k gives two outputs for each chunk: word 2k is the cell's offset, or -1 if it is out of range, and word
 * 2k + 1 the chunk's value. The back end combines the values with the cell, atomically. */
typedef struct reduction {
  int param;
  ir_type type;
  ir_op combine;
  ir_type accumulator; /* of the chunk's value. On the CPU a sum of f32s is an f64, so its error does not grow */
  ir_word identity;    /* in that type */
} reduction;

/* A field that the task only adds into, at cells that vary, and never reads. A back end may give a thread zeros in its
 * place, and add those to it later. */
typedef struct scattered {
  int param;
  ir_type type;
  int64_t span; /* 0 for an array */
} scattered;

/* What running a task's code takes. */
typedef struct task_interface {
  int axes; /* 0 for a serial task */
  int param_count;
  const int *first_word; /* by parameter, and then the number of words */
  VECTOR(site) sites;
  VECTOR(reduction) reductions;
  VECTOR(scattered) scattered;
  bool prints;
  int64_t cells; /* iterations for each point of the box */
  bool is_in_blocks;
  bool expects_whole_rows; /* a box that is cut on its last axis runs, but slowly */
  /* On a device: */
  int threads; /* that run together: each such run of the SWEEP's iterations is one block of a loop in blocks */
  int box_words;
  int64_t most_iterations; /* of its SWEEP */
  bool is_wide;            /* each of those is a quad of the loop's own */
} task_interface;

typedef struct lowered_task {
  task_interface interface;
  const ir_function *body;
  const ir_function *range; /* of a parallel task: outputs i64s, the begin and end of each axis, and then the most
                               trips of any inner loop whose bounds depend on arguments alone */
  VECTOR(const ir_function *) routines; /* what the body CALLs */
} lowered_task;

/* The interface refers only to `arena`, and the functions to `scratch` and the task. */
lowered_task lower_task(arena *arena, struct arena *scratch, const ir_function *task, tw_barrier_strategy strategy);

/* Whether a thread takes a quad of neighbouring iterations at a time, for the sake of wide accesses. */
typedef enum widening { WIDEN_NEVER, WIDEN_IF_FASTER, WIDEN_ALWAYS } widening;

/* For a GPU. A parallel task has one SWEEP over the numbers of all its iterations, which its threads share out, and
 * each thread has accumulators of its own. Building a list and collecting are parallel too. `range` runs once before
 * the body, and may read and write memory. Its outputs are the body's box, whose first word is the number of
 * iterations. */
lowered_task lower_task_for_device(arena *arena, struct arena *scratch, const ir_function *task, widening widening);

/* Fails with TW_ERROR_BACKEND if the task's scratch and the back end's `own_bytes` are more than the device's. */
void require_shared_memory(const arena *arena, const lowered_task *lowered, const ir_function *task, int64_t own_bytes,
                           int64_t device_bytes);

/* The argument word that has the base of a field of a lowered function. */
static inline int base_word(const task_interface *interface, const ir_function *function, int param) {
  const ir_param *field = &function->params.items[param];
  return field->role == IR_ROLE_TREE ? interface->first_word[field->tree] + 1 : interface->first_word[param];
}

static inline bool is_scratch(const ir_function *function, int param) {
  return function->params.items[param].role == IR_ROLE_SCRATCH;
}

/* Whether the instruction is a loop whose trips the arguments give, and `range` counts. */
bool has_given_trips(const facts *facts, const ir_inst *inst);

#endif
