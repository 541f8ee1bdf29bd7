/* The one table of functions and capabilities that a back end fills, and what the runtime hands it.
 *
 * The runtime calls a back end from one thread at a time, except that `compile` and `submit` may come from its compile
 * thread meanwhile, and `submit`, `is_reached` and `wait` from the threads of host tasks and programs. Submits never
 * overlap each other, nor do compiles. */
#ifndef BACKENDS_BACKEND_H
#define BACKENDS_BACKEND_H

#include "sfg/lower/site.h"
#include "sfg/plan/plan.h"
#include "sfg/plan/tiles.h"

/* A field's memory. A run's buffers have a sparse tree, with no layout, in place of its fields. */
typedef struct buffer {
  void *base;              /* as kernels see it */
  const ir_layout *layout; /* with real extents */
  const char *name;
  void *tree;     /* of a sparse field: its tree's base */
  void *last_use; /* the back end's own; NULL at first */
  void *view;     /* the same place as the host sees it; NULL if the host must go through a copy */
} buffer;

/* One task's code. A back end embeds it as the first member of its own. */
typedef struct backend_task {
  bool is_built;
  char *message; /* why `compile` did not build it; may be NULL */
} backend_task;

/* Where a step's parameter is found: among a run's words, its buffers, or the bytes of its zeroed temporaries. */
typedef struct binding {
  enum { BIND_WORD, BIND_BUFFER, BIND_TEMPORARY } kind;
  int at;
  int member; /* where the buffer is a tree or a mapped block: 1 + the word that has the address of the field's own */
} binding;

/* That a step reads or writes a buffer. In the list of either, `other` is the other's number. */
typedef struct touch {
  int other;
  bool writes;
} touch;
typedef VECTOR(touch) touches;

enum { HOST_WRITE_BINDINGS = 3 };

typedef struct step {
  /* NULL for a write from the host, whose bindings are a buffer, a cell's offset, and the first of its components'
   * words. A sparse field's cell goes by its number in row-major order. NULL for a copy too. */
  const backend_task *task;
  const binding *bindings;
  touches touches;
  /* Or else the step is a chain's bands or its seams, and has no task and no bindings of its own. */
  const chain *chain;
  const struct step *members;
  bool is_seam;
  /* Its bindings are the target, the source, and the first of three words: where in each it starts,
   * and its length, all in bytes. */
  bool is_copy;
  const char *name, *place; /* only if steps are timed: of its kernels, and in their source */
} step;

/* What a window's launches come to, apart from their scalars and which fields they have. */
typedef struct itinerary {
  const step *steps;
  schedule schedule;
  int buffer_count;
  const touches *touches; /* by buffer */
  size_t temporary_bytes;
  /* For a device: edges between the steps that imply all the others; and all of them, if plans are checked. */
  graph order, edges;
  void **kept; /* the back end's own; it points to NULL at first */
} itinerary;

/* One replay of an itinerary. All of it stays until the run has finished. */
typedef struct run {
  const itinerary *itinerary;
  const ir_word *words;
  buffer *const *buffers;
  void *state; /* `state_size` zeroed bytes */
} run;

static inline const buffer *bound_field(const run *run, binding bound) {
  return bound.member ? (const buffer *)(uintptr_t)run->words[bound.member - 1] : run->buffers[bound.at];
}

/* What the host can wait for: a run's end, or else the end of the submitted steps that conflict with its own access to
 * a buffer. */
typedef struct goal {
  const run *run;
  const buffer *buffer;
  bool writes;
  int64_t deadline; /* on the monotonic clock, in nanoseconds; 0 for none */
  bool is_watched;  /* the waiter does none of the work; only one at a time may do any */
} goal;

enum { THIS_THREAD = -1 };

/* When a step ran, on the monotonic clock. One that threads share has a stint for each, and one for them all. */
typedef struct stint {
  int64_t begin, end;
  int queue; /* of a device, or THIS_THREAD */
  enum { STINT_WHOLE, STINT_OF_ONE_THREAD, STINT_OF_ALL_THREADS } extent;
} stint;

/* Takes prints, faults and times, from any thread. */
typedef struct listener {
  /* `field` is the one that the site names, or NULL. */
  void (*report)(struct listener *listener, const site *site, const ir_word *values, const buffer *field);
  /* NULL unless steps are timed. It is called before the step's run counts as finished. */
  void (*time_step)(struct listener *listener, const step *step, stint when);
} listener;

typedef struct backend_counts {
  uint64_t compiles, cache_loads, tasks_shared, device_syncs;
} backend_counts;

/* A back end embeds this as the first member of its own state. */
typedef struct backend {
  const struct backend_table *table;
  listener *listener;
  bool has_fma;        /* so products and sums are contracted */
  bool scatters_alone; /* a scatter is not atomic, so it must not overlap another reduction into its cells */
  bool limits_turns;   /* a thread's loops share a limit on their turns, which fused ones would reach sooner */
  int device_number;   /* as CUDA counts */
  tile_limits tiles;   /* zeros if it runs no chains */
  int64_t pool_bytes;  /* the most that a sparse pool should take by default; 0 if only what is used takes memory */
  _Atomic(const char *) breakdown; /* why nothing will run any more. From then on, every goal is reached */
} backend;

typedef struct backend_table {
  const char *name;
  bool interprets; /* its tasks are whole prepared kernels, which outlive them and run one at a time */
  bool is_device;  /* its memory is not the host's */

  /* On failure, fills `message`. */
  tw_status (*open)(const tw_options *options, listener *listener, backend **backend, char message[MESSAGE_SIZE]);
  /* Everything else has been released. */
  void (*close)(backend *backend);
  void (*describe)(backend *backend, text *out);
  backend_counts (*count)(backend *backend);

  /* Zeroed memory, or NULL and a `message`. */
  void *(*allocate)(backend *backend, int64_t bytes, char message[MESSAGE_SIZE]);
  void (*deallocate)(backend *backend, void *base, int64_t bytes);
  /* The same for a sparse tree, of which little may ever be used. */
  void *(*allocate_tree)(backend *backend, const ir_structure *tree, char message[MESSAGE_SIZE]);
  void (*deallocate_tree)(backend *backend, void *base, const ir_structure *tree);

  /* A device's: zeroed memory that the host sees too, at `*view`. It is freed as any other. */
  void *(*allocate_staging)(backend *backend, int64_t bytes, void **view, char message[MESSAGE_SIZE]);

  /* Does the quick part of compiling, and fails as `scratch` does. */
  backend_task *(*prepare)(backend *backend, arena *scratch, const ir_function *task);
  /* Builds tasks that are not yet built, as far as it can. Blocks. */
  void (*compile)(backend *backend, backend_task *const *tasks, int count);
  void (*release)(backend *backend, backend_task *task);

  size_t (*state_size)(const itinerary *itinerary);
  /* A device's. The first takes all the memory that a run will need, or fails as `scratch` does. The second gives that
   * back, once the run has finished or if it never starts. The third frees what the itinerary has kept. */
  void (*reserve)(backend *backend, arena *scratch, run *run);
  void (*retire)(backend *backend, run *run);
  void (*forget)(backend *backend, const itinerary *itinerary);
  /* Starts a run whose tasks are built, behind whatever it conflicts with. With `then_waits`, a wait comes next. */
  void (*submit)(backend *backend, run *run, bool then_waits);
  bool (*is_reached)(backend *backend, goal goal);
  /* Returns false if the deadline came first. */
  bool (*wait)(backend *backend, goal goal);
  /* CUDA's: puts what is submitted later after the caller's stream, or else that stream's later work after what is
   * submitted. On failure, fills `message`. */
  bool (*join_stream)(backend *backend, void *stream, bool inwards, char message[MESSAGE_SIZE]);
} backend_table;

extern const backend_table cpu_backend, reference_backend, cuda_backend, vulkan_backend;

#endif
