/* Thalweg's whole public interface: an asynchronous runtime for data-parallel kernels.
 *
 * Rules for every function:
 * - Whatever the host can observe is what running every launch in order would give. No program needs tw_sync to be
 *   correct.
 * - A call that fails returns its status and leaves a message in tw_last_error(). A refused call changes nothing.
 * - A "wait" also returns the first fault of finished work that nobody has been told of yet. It still delivers its
 *   data, and the context goes on working.
 * - Any thread may call a context. Fields, modules and futures may be destroyed while work that uses them is queued.
 * - In the child of a fork, calls on the parent's contexts are refused, or do nothing. The child may create its own.
 * - Pointers given to a call are not kept after it returns, unless its contract says so. */
#ifndef THALWEG_H
#define THALWEG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_VERSION "0.1.0"
#define TW_API __attribute__((visibility("default")))

enum { TW_MAX_AXES = 8, TW_MAX_REGIONS = 256 };

typedef struct tw_context tw_context;
typedef struct tw_module tw_module;
typedef struct tw_kernel tw_kernel;
typedef struct tw_field tw_field;
typedef struct tw_future tw_future;

/* ---- Errors ---- */

typedef enum tw_status {
  TW_OK = 0,
  TW_ERROR_ARGUMENT = 1, /* the call's arguments, or a launch's, are wrong */
  TW_ERROR_SOURCE = 2,   /* the kernel text is wrong; the message gives file, line and column */
  TW_ERROR_MEMORY = 3,
  TW_ERROR_BACKEND = 4,  /* the back end is absent, or the system refused it something */
  TW_ERROR_INTERNAL = 5, /* a bug in Thalweg */
  /* Faults: these come back from a wait. */
  TW_ERROR_COMPILE = 6, /* a launch could not be compiled, and did not run */
  TW_ERROR_RANGE = 7,   /* an index was out of range: the read gave zero, or the write was dropped */
  TW_ERROR_DIVISION = 8,
  TW_ERROR_ASSERT = 9,
  TW_ERROR_TIMEOUT = 10,   /* the call ran out of `patience_ms`, and may be made again */
  TW_ERROR_FULL = 11,      /* a sparse field's pool or list was full: the write was dropped */
  TW_ERROR_HOST_TASK = 12, /* a host task's function said that it failed */
  TW_ERROR_CANCELLED = 13, /* only from tw_future_get: the program was stopped */
  TW_ERROR_RACE = 14       /* under `check_races`: two iterations of a parallel loop conflict on a cell */
} tw_status;

/* The message of the calling thread's last failed call. Valid until its next one; never NULL. */
TW_API const char *tw_last_error(void);

/* The version of the library that is loaded, as TW_VERSION spells it. */
TW_API const char *tw_version(void);

/* Frees text that the library returned. Accepts NULL. */
TW_API void tw_text_free(char *text);

/* ---- Contexts ---- */

typedef enum tw_pass {
  TW_PASS_DEAD_STORES = 1 << 0,
  TW_PASS_FUSION = 1 << 1,
  TW_PASS_REORDER = 1 << 2,  /* without it, tasks run in launch order and only neighbours fuse */
  TW_PASS_LISTS = 1 << 3,    /* removes list tasks whose lists are known to be valid */
  TW_PASS_DEMOTION = 1 << 4, /* removes activations that an earlier task has made */
  TW_PASS_TILING = 1 << 5    /* runs neighbouring tasks slab by slab, so that their data stays in the cache */
} tw_pass;

/* How the CPU runs an `if` that holds a barrier. All give the same results; docs/blocks.md compares them. */
typedef enum tw_barrier_strategy {
  TW_BARRIERS_DEFAULT = 0,
  TW_BARRIERS_INTERCHANGE = 1,
  TW_BARRIERS_IFSPLIT = 2,
  TW_BARRIERS_IFHOIST = 3
} tw_barrier_strategy;

/* Zero is the default of every member. Start from `tw_options options = {.size = sizeof options};`.
 * An environment variable named here overrides its member, unless it is empty. */
typedef struct tw_options {
  size_t size;
  const char *backend; /* THALWEG_BACKEND: "cpu" (default), "cuda", "vulkan" or "reference"; no fallback */
  /* THALWEG_DEVICE: a part of a device's name, in any case; or its number; or "gpu" for any that is not software.
   * By default CUDA takes its first, and Vulkan a discrete GPU, or else an integrated one, or else any. */
  const char *device;
  const char *cache;    /* THALWEG_CACHE: the code cache's folder */
  const char *compiler; /* THALWEG_CC: the C compiler's name or path; "cc" by default */
  /* Takes what kernels print, on the launching thread, before the launch returns. NULL writes to stdout. */
  void (*print)(void *user, const char *text, size_t length);
  /* If set, an index out of range is no fault: a wait tells this of it instead, once for each source line. */
  void (*warn)(void *user, const char *file, int line, const char *message);
  void *print_user; /* for both */
  uint64_t seed;    /* of kernels' random numbers */
  int32_t threads;  /* THALWEG_THREADS: CPU threads, the caller's included; one a usable core by default */
  int32_t window;   /* launches held before a flush: 256 by default, 4096 at most */
  /* If set, a call that has been blocked for about this long gives up with TW_ERROR_TIMEOUT, and the work goes on. A
   * launch that is queued by then returns TW_OK, and what it prints comes with a later wait. */
  int32_t patience_ms;
  int32_t tile_bytes;       /* the cache that one thread's tile should fit; by default, from the machine's caches */
  uint32_t disabled_passes; /* tw_pass bits */
  bool sync;                /* THALWEG_ASYNC=0: no graph; each launch runs, or on a device starts, at once */
  bool unbound;             /* THALWEG_BIND=0: do not bind worker threads to cores */
  bool fast_math;           /* several divisions by one number may multiply by its reciprocal */
  bool force_passes;        /* make every legal transformation at once, whether it pays or not */
  bool validate;            /* THALWEG_VALIDATE=1: run under Vulkan's validation layer, whose messages become faults */
  bool check_plans;         /* run the plan checker on every plan, as debug builds always do */
  bool separate_memory;     /* THALWEG_SEPARATE_MEMORY=1: the CPU copies mapped blocks, as a device does */
  tw_barrier_strategy barriers; /* THALWEG_BARRIERS: "interchange", "ifsplit" or "ifhoist" */
  const char *trace;            /* THALWEG_TRACE: a file for a timeline, in the Chrome trace format */
  bool profile;                 /* time every task, for tw_profile */
  bool check_races; /* THALWEG_CHECK_RACES=1: look for races in parallel loops, on the back end "cpu" alone */
} tw_options;

/* Creates a context, which the caller owns. `options` may be NULL. */
TW_API tw_status tw_context_create(const tw_options *options, tw_context **context);

/* A wait: finishes all work, then destroys the context and everything made from it, whatever the status.
 * No other thread may be using it. Accepts NULL. */
TW_API tw_status tw_context_destroy(tw_context *context);

/* Fills `options`, whose size the caller has set, with those in force after the environment. Its strings are NULL. */
TW_API tw_status tw_context_options(tw_context *context, tw_options *options);

/* Describes the back end and the machine in a few lines. The caller frees the text with tw_text_free. */
TW_API tw_status tw_context_describe(tw_context *context, char **text);

/* Totals since the context was created. */
typedef struct tw_stats {
  size_t size; /* set by the caller to sizeof(tw_stats) */
  uint64_t launches;
  uint64_t tasks_offloaded; /* the launches' tasks, before any pass; list tasks apart */
  uint64_t tasks_run;       /* those given to the back end, after the passes */
  uint64_t compiles;        /* tasks that the compiler built */
  uint64_t cache_loads;     /* tasks that the disk cache had */
  uint64_t plan_hits, plan_misses;
  uint64_t host_waits;   /* times the host had to ask for completion */
  uint64_t listgens_run; /* lists of active cells that were really rebuilt */
  /* These stay 0 on the CPU, but for the copies of separate memory: */
  uint64_t device_syncs;                   /* barriers, or events waited for, inside plans */
  uint64_t bytes_to_device, bytes_to_host; /* of fields and mapped blocks */
  uint64_t stores_removed;                 /* outputs of tasks that were dead */
  uint64_t tasks_removed;                  /* tasks all of whose outputs were dead */
  uint64_t tasks_fused;                    /* tasks merged into an earlier one */
  uint64_t tasks_reordered;                /* tasks moved past another one, to be fused */
  uint64_t tasks_shared;                   /* tasks offered to worker threads; tiny ones are not */
  uint64_t list_tasks_run; /* list tasks given to the back end; one whose list is valid returns at once */
  uint64_t list_tasks_removed;
  uint64_t tasks_demoted; /* tasks that lost activations which an earlier task has made */
  uint64_t tasks_tiled;   /* tasks that ran slab by slab with others */
} tw_stats;

/* Fills `stats`. Does not flush or wait: call tw_sync first to count all that was launched. */
TW_API tw_status tw_context_stats(tw_context *context, tw_stats *stats);

/* ---- Fields ---- */

typedef enum tw_type { TW_I8 = 1, TW_I16, TW_I32, TW_I64, TW_U8, TW_U16, TW_U32, TW_U64, TW_F32, TW_F64 } tw_type;

/* What a field holds. Start from `tw_field_info info = {.size = sizeof info};`. */
typedef struct tw_field_info {
  size_t size;
  tw_type type;
  int32_t components; /* values in a cell; 0 means 1 */
  int32_t axes;
  bool apart;  /* each component lies in a plane of its own, not interleaved */
  bool array;  /* the extents are arguments: kernels compiled for one array serve all. No offsets, never apart */
  bool sparse; /* it lies under a sparse node. Only a module's text declares such fields */
  bool node;   /* it is a named node, which reads as u8s that are 1 where it is active, and cannot be written */
  int64_t shape[TW_MAX_AXES];
  int64_t offset[TW_MAX_AXES]; /* each axis's first index */
} tw_field_info;

/* Creates a row-major scalar field of zeros. `name` appears in messages, and may be NULL. The context owns the
 * field until tw_field_destroy. Trees of SNodes are declared in a module's text. */
TW_API tw_status tw_field_create(tw_context *context, const char *name, tw_type type, int axes, const int64_t *shape,
                                 tw_field **field);

/* As tw_field_create, for vector fields, offsets and arrays. */
TW_API tw_status tw_field_create_from(tw_context *context, const char *name, const tw_field_info *info,
                                      tw_field **field);

/* As tw_field_create_from, over the caller's `data`, which is row-major and aligned for its type, with no copy. The
 * memory is the runtime's from a launch that uses the field until a tw_field_wait, and must overlap no other field's
 * if either is written. A device works on a copy, which comes back at that wait, at tw_sync, or when the field is
 * destroyed. */
TW_API tw_status tw_field_wrap(tw_context *context, const char *name, const tw_field_info *info, void *data,
                               tw_field **field);

/* As tw_field_wrap, over memory that is not row-major. `strides` count values: there is one for each axis, and then, if
 * a cell has several components, one for those. They are positive, and no two values share a place. What lies between
 * the values is never touched. It is neither an array nor apart. */
TW_API tw_status tw_field_wrap_strided(tw_context *context, const char *name, const tw_field_info *info, void *data,
                                       const int64_t *strides, tw_field **field);

/* A wait: finishes the launches that read or write the field. */
TW_API tw_status tw_field_wait(tw_field *field);

/* Gives up the handle; the memory goes when queued work is done with it. Does not wait, but for a device's copy of
 * wrapped memory. Accepts NULL. */
TW_API void tw_field_destroy(tw_field *field);

/* Fills `info`, whose size the caller has set. */
TW_API tw_status tw_field_describe(const tw_field *field, tw_field_info *info);

/* Waits: copy the whole field out or in, as row-major cells with their components together, whatever its layout.
 * `bytes` must be exactly that size. They wait only for tasks that conflict on this field, or for a sparse field on its
 * layout. Writing a sparse field activates the cells that get anything but zeros. */
TW_API tw_status tw_field_read(tw_field *field, void *data, size_t bytes);
TW_API tw_status tw_field_write(tw_field *field, const void *data, size_t bytes);

/* The cells from `begin` up to `end` on each of a field's axes. */
typedef struct tw_box {
  int64_t begin[TW_MAX_AXES], end[TW_MAX_AXES];
} tw_box;

/* Waits: the same for a box of cells. They wait for no host task and no launch unless one conflicts with the box. */
TW_API tw_status tw_field_read_region(tw_field *field, const tw_box *box, void *data, size_t bytes);
TW_API tw_status tw_field_write_region(tw_field *field, const tw_box *box, const void *data, size_t bytes);

/* A wait: reads one cell, all its components. `index` has one entry an axis, and may be NULL with no axes. */
TW_API tw_status tw_field_get(tw_field *field, const int64_t *index, void *value, size_t bytes);

/* Writes one cell and activates it, in order with the launches. It does not wait: behind queued work it is itself
 * queued. A full pool is a fault, for the next wait. */
TW_API tw_status tw_field_set(tw_field *field, const int64_t *index, const void *value, size_t bytes);

/* A wait: tells whether a cell is active. A dense field's always are. */
TW_API tw_status tw_field_is_active(tw_field *field, const int64_t *index, bool *active);

/* A wait: deactivates every cell of the lowest sparse node above the field, and so of all the fields under that node.
 * A kernel does the same with no wait. */
TW_API tw_status tw_field_deactivate_all(tw_field *field);

/* ---- Modules and kernels ---- */

/* Parses and checks `source`, and creates the fields that it declares. `name` is the file name in messages.
 * Nothing is compiled yet. The context owns the module until tw_module_destroy. */
TW_API tw_status tw_module_load(tw_context *context, const char *name, const char *source, tw_module **module);

/* Gives up the module and its kernels. Does not wait. Accepts NULL. */
TW_API void tw_module_destroy(tw_module *module);

/* Finds a kernel or a program. The module owns it. */
TW_API tw_status tw_module_kernel(tw_module *module, const char *name, tw_kernel **kernel);

/* Finds a field that the module declares. The handle outlives the module, until a tw_field_destroy for each call of
 * this function, or the context's end. */
TW_API tw_status tw_module_field(tw_module *module, const char *name, tw_field **field);

/* ---- Launches ---- */

typedef enum tw_arg_kind { TW_ARG_SCALAR = 1, TW_ARG_FIELD = 2, TW_ARG_MAPPED = 3 } tw_arg_kind;

/* Make these with the tw_arg_ functions. A scalar's type must be its parameter's. */
typedef struct tw_arg {
  tw_arg_kind kind;
  tw_type type;
  union {
    int64_t i;
    uint64_t u;
    float f32;
    double f64;
    tw_field *field;
    const void *mapped;
  } as;
} tw_arg;

#define TW_DEFINE_ARG(name, c_type, arg_kind, arg_type, member)                                                        \
  static inline tw_arg tw_arg_##name(c_type value) {                                                                   \
    tw_arg arg = {arg_kind, arg_type, {0}};                                                                            \
    arg.as.member = value;                                                                                             \
    return arg;                                                                                                        \
  }
TW_DEFINE_ARG(i8, int8_t, TW_ARG_SCALAR, TW_I8, i)
TW_DEFINE_ARG(i16, int16_t, TW_ARG_SCALAR, TW_I16, i)
TW_DEFINE_ARG(i32, int32_t, TW_ARG_SCALAR, TW_I32, i)
TW_DEFINE_ARG(i64, int64_t, TW_ARG_SCALAR, TW_I64, i)
TW_DEFINE_ARG(u8, uint8_t, TW_ARG_SCALAR, TW_U8, u)
TW_DEFINE_ARG(u16, uint16_t, TW_ARG_SCALAR, TW_U16, u)
TW_DEFINE_ARG(u32, uint32_t, TW_ARG_SCALAR, TW_U32, u)
TW_DEFINE_ARG(u64, uint64_t, TW_ARG_SCALAR, TW_U64, u)
TW_DEFINE_ARG(f32, float, TW_ARG_SCALAR, TW_F32, f32)
TW_DEFINE_ARG(f64, double, TW_ARG_SCALAR, TW_F64, f64)
TW_DEFINE_ARG(field, tw_field *, TW_ARG_FIELD, TW_U64, field)
TW_DEFINE_ARG(mapped, const void *, TW_ARG_MAPPED, TW_U64, mapped) /* the host's address in a mapped block, or NULL */
#undef TW_DEFINE_ARG

typedef struct tw_parameter {
  const char *name;
  tw_arg_kind kind;
  tw_type type;
} tw_parameter;

/* What a kernel or a program takes and gives. Start from `tw_kernel_info info = {.size = sizeof info};`. */
typedef struct tw_kernel_info {
  size_t size;
  bool is_program;
  int32_t parameter_count;
  const tw_parameter *parameters; /* the module owns them */
  tw_type result_type;
  int32_t result_components; /* 0 for no result */
} tw_kernel_info;

TW_API tw_status tw_kernel_describe(const tw_kernel *kernel, tw_kernel_info *info);

/* Checks and copies the arguments, queues the launch and returns. It blocks only when the kernel prints, in sync
 * mode, or while too much work is in flight; it reports no faults. With a non-NULL `future` it also gives a future
 * for the launch's end and result, which the context owns until tw_future_destroy. A program is flushed at once. */
TW_API tw_status tw_launch_async(tw_kernel *kernel, const tw_arg *args, size_t count, tw_future **future);

/* Starts all queued launches, without waiting for them or for their compiles. */
TW_API tw_status tw_flush(tw_context *context);

/* A wait: finishes all launches. */
TW_API tw_status tw_sync(tw_context *context);

/* A wait: copies the launch's result, whose size `bytes` must be (0 for a kernel with none). May be repeated. */
TW_API tw_status tw_future_get(tw_future *future, void *result, size_t bytes);

/* Flushes, and tells whether tw_future_get would return at once. */
TW_API tw_status tw_future_poll(tw_future *future, bool *ready);

/* Does not wait, and does not cancel the launch. Accepts NULL. */
TW_API void tw_future_destroy(tw_future *future);

/* These stop programs at the next trip of a loop, or before they start: one, or all that have been launched. What they
 * have launched still runs, and their futures give TW_ERROR_CANCELLED. A kernel is never stopped. Neither call takes a
 * lock, so a signal handler or a host task may make it. Both accept NULL. */
TW_API void tw_future_cancel(tw_future *future);
TW_API void tw_cancel(tw_context *context);

/* ---- Mapped memory, by OpenMP's rules ---- */

typedef enum tw_map_flag {
  TW_MAP_TO = 1 << 0,      /* entering copies the item in, if its block is new */
  TW_MAP_FROM = 1 << 1,    /* leaving copies it out, if its block ends */
  TW_MAP_ALWAYS = 1 << 2,  /* those copy in any case */
  TW_MAP_DELETE = 1 << 3,  /* leaving ends the block, whatever its count */
  TW_MAP_PRESENT = 1 << 4, /* an item that is absent is an error */
  TW_MAP_ATTACH = 1 << 5   /* entering attaches `pointer` in any case, or with no target detaches it */
} tw_map_flag;

typedef struct tw_map_item {
  const void *begin;
  size_t bytes;        /* with 0 it maps nothing, and only names the block that `pointer` is attached to */
  uint32_t flags;      /* tw_map_flag bits */
  const void *pointer; /* the address of a pointer that reaches the item, as `&a.value`; or NULL */
} tw_map_item;

/* Raises the count of each item's block, once a call, and maps those that are absent. Then attaches each `pointer` that
 * is present, if it or its item is new. The copies are queued. The memory must stay until its block ends; on the CPU
 * kernels use it in place, so it is theirs from a launch until tw_map_update, tw_map_exit or tw_sync. */
TW_API tw_status tw_map_enter(tw_context *context, const tw_map_item *items, size_t count);

/* A wait: lowers those counts, and ends the blocks that reach zero. Absent items are ignored. */
TW_API tw_status tw_map_exit(tw_context *context, const tw_map_item *items, size_t count);

/* A wait: copies each item that is present in (TW_MAP_TO) or out (TW_MAP_FROM). With neither it copies nothing, and
 * only makes it safe for the host to change the item. No copy changes an attached pointer, on either side. */
TW_API tw_status tw_map_update(tw_context *context, const tw_map_item *items, size_t count);

/* Tells whether one block holds all of the range. Unless `device` is NULL, it gets the address at which kernels see
 * `begin`, or NULL. */
TW_API tw_status tw_map_find(tw_context *context, const void *begin, size_t bytes, bool *present, void **device);

/* ---- Host tasks ---- */

typedef enum tw_access {
  TW_READ = 1,
  TW_WRITE,     /* it sets every cell, and reads none before that */
  TW_MAY_WRITE, /* it reads and writes what it likes */
  /* It gets cells of its own, which start as the operator's identity and are then combined into the field's: */
  TW_REDUCE_ADD,
  TW_REDUCE_MUL,
  TW_REDUCE_MIN,
  TW_REDUCE_MAX
} tw_access;

typedef struct tw_region {
  tw_field *field;
  tw_access access;
  const tw_box *box; /* NULL for all cells */
} tw_region;

/* A region's cells in row-major order, with their components together and no gaps. */
typedef struct tw_view {
  void *data;
  size_t bytes;
} tw_view;

/* Has a view for each region, until it returns. Returns NULL, or else why it failed: a text that is copied at once, and
 * comes back from the next wait. It runs on a thread of the runtime's, may block, and cannot call its own context. */
typedef const char *tw_host_function(void *user, const tw_view *views);

/* Queues a call of `function`, after the earlier work that conflicts with its regions and before the later. With no
 * regions it comes after all earlier work. No region may overlap one that is written. It flushes, and blocks only as a
 * launch does. `name` appears in messages, and may be NULL. `user` must last until the call has been made. */
TW_API tw_status tw_host_task(tw_context *context, const char *name, tw_host_function *function, void *user,
                              const tw_region *regions, size_t count);

/* Gives a `host` of the module its function, for later launches of the programs that call it. There is a view for each
 * parameter, a scalar too. `user` must last until those programs have ended. */
TW_API tw_status tw_module_bind(tw_module *module, const char *name, tw_host_function *function, void *user);

/* ---- Other libraries' memory and streams ---- */

enum { TW_DEVICE_CPU = 1, TW_DEVICE_CUDA = 2, TW_DEVICE_CUDA_HOST = 3 };

/* Laid out as DLPack's DLTensor, and with its meanings, so a pointer to one may be cast to the other. */
typedef struct tw_tensor {
  void *data;
  struct {
    int32_t type, id;
  } device;
  int32_t ndim;
  struct {
    uint8_t code, bits;
    uint16_t lanes;
  } dtype;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} tw_tensor;

/* As tw_field_wrap_strided, for a tensor in the host's memory or on the context's CUDA device, where it is used in
 * place. Unless `components` is 0, the last axis is a cell's components. */
TW_API tw_status tw_field_import(tw_context *context, const char *name, const tw_tensor *tensor, int components,
                                 tw_field **field);

/* Describes a field's own memory, with its components as a last axis if it has several. The tensor refers to `shape`
 * and `strides`. Does not wait. A sparse or blocked field is refused, and so is Vulkan's memory. */
TW_API tw_status tw_field_export(const tw_field *field, tw_tensor *tensor, int64_t shape[TW_MAX_AXES + 1],
                                 int64_t strides[TW_MAX_AXES + 1]);

/* Finishes the work on a field, but reports no faults. Then keeps it in step with other users of its memory, and alive,
 * until as many calls of tw_field_unshare. Every call that uses it then ends by waiting for it; in CUDA's memory it is
 * ordered with the default stream instead. If a host task outlasts `patience_ms` meanwhile, the call returns TW_OK, and
 * tw_flush goes on with that wait. */
TW_API tw_status tw_field_share(tw_field *field);
TW_API void tw_field_unshare(tw_field *field);

/* On CUDA: later launches run after all that is now in the caller's CUstream. The host does not wait. */
TW_API tw_status tw_wait_for_stream(tw_context *context, void *stream);

/* On CUDA: the stream's later work runs after all earlier launches. The host waits only for compiles and host tasks. */
TW_API tw_status tw_stream_wait(tw_context *context, void *stream);

/* ---- Seeing inside ---- */

typedef enum tw_format { TW_FORMAT_TEXT = 0, TW_FORMAT_DOT = 1, TW_FORMAT_JSON = 2, TW_FORMAT_SVG = 3 } tw_format;

/* Explains the launches not yet flushed: each task's TaskMeta, the graph before and after the passes, why neighbours
 * did not fuse, and the plan. Runs nothing. The caller frees the text with tw_text_free. */
TW_API tw_status tw_explain(tw_context *context, tw_format format, char **text);

/* As tw_explain, for the first window of the module's program `program`, after a listing of its queues and waits. Its
 * scalar arguments count as 0, and its fields are stand-ins. NULL means `main`, or else the only program, or
 * else each kernel once over stand-in fields, where parameters of one name share a field. */
TW_API tw_status tw_module_explain(tw_module *module, const char *program, tw_format format, char **text);

/* Under `profile`: the time that finished tasks have taken, by kernel, as a table or as JSON. Does not flush or wait.
 * The caller frees the text with tw_text_free. */
TW_API tw_status tw_profile(tw_context *context, tw_format format, char **text);
TW_API tw_status tw_profile_clear(tw_context *context);

#ifdef __cplusplus
}
#endif

#endif
