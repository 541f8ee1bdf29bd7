/* The CUDA back end's state, and what its parts share.
 *
 * The first stream leads: memory comes and goes on it, and each run starts and ends on it. So runs follow each other,
 * and one word that it writes tells the host how far the device is. */
#ifndef BACKENDS_CUDA_STATE_H
#define BACKENDS_CUDA_STATE_H

#include "backends/common/log.h"
#include "backends/cuda/code.h"
#include "backends/cuda/pinned.h"
#include "sfg/plan/streams.h"

/* What the back end works out once for an itinerary. Its block, on the device, has the steps' frames, the temporaries
 * and the words of the host's writes, which a run may upload; and then the steps' scratch. Places are in words. */
typedef struct cuda_script {
  arena arena;
  streams streams;
  int64_t *frames, *scratches; /* by step */
  int64_t temporaries, written, uploaded_words, words;
  uint32_t log_room;
  bool must_upload; /* even to launch its steps one by one */
  CUdeviceptr block;
  int runs_to_wait; /* before it becomes a graph, which pays only on replay */
  struct replay *replay;
} cuda_script;

/* A run's state. */
typedef struct cuda_flight {
  run *run;
  log_header *log; /* pinned, as is what follows it: */
  ir_word *staged; /* the block's uploaded words */
  int64_t pinned_bytes;
  uint64_t number; /* 0 before its submit */
  struct cuda_flight *next;
  /* If steps are timed: events for the run's start, and for each step's begin and end. */
  CUevent *marks;
  int mark_count;
  int64_t sent_at;
} cuda_flight;

typedef struct cuda {
  backend backend;
  cuda_driver driver;
  modules modules;
  pthread_mutex_t lock; /* for all below */
  CUstream streams[MOST_STREAMS];
  CUevent *events;
  int event_count;
  CUmemoryPool pool;
  int64_t freed_bytes; /* since the pool could last hand memory back */
  pinned pinned;
  /* Whatever goes to the leading stream has a number. */
  _Atomic uint32_t *progress; /* pinned: the low bits of the last signal that the stream has come to */
  uint64_t submitted, signalled, finished;
  int64_t last_news;            /* when the device was last known to be well */
  cuda_flight *oldest, *newest; /* submitted, with their logs unread */
  uint64_t event_waits;
  int64_t busy_until; /* the end of the last timed step */
  char breakdown[MESSAGE_SIZE];
} cuda;

static inline cuda *cuda_of(backend *backend) { return (cuda *)backend; }
static inline cuda_script *script_of(const run *run) { return *run->itinerary->kept; }
static inline const cuda_task *task_of(const step *step) { return (const cuda_task *)step->task; }
static inline const task_interface *interface_of(const step *step) { return &task_of(step)->interface; }

static inline CUresult in_driver(cuda *self, CUresult (*work)(cuda *self)) {
  CUresult result = enter_driver(&self->driver);
  if (result != CUDA_SUCCESS) return result;
  result = work(self);
  leave_driver(&self->driver);
  return result;
}

/* script.c: fails as `scratch` does. It has no block yet. */
cuda_script *write_script(arena *scratch, const run *run);

/* runs.c: as the back end's functions. */
void cuda_reserve(backend *backend, arena *scratch, run *run);
void cuda_retire(backend *backend, run *run);
void cuda_forget(backend *backend, const itinerary *itinerary);
void cuda_submit(backend *backend, run *run, bool then_waits);
bool cuda_join_stream(backend *backend, void *stream, bool inwards, char message[MESSAGE_SIZE]);

/* progress.c: as the back end's functions. */
bool cuda_is_reached(backend *backend, goal goal);
bool cuda_wait(backend *backend, goal goal);

/* ---- These have the lock ---- */

/* progress.c */
/* Ends all work for good, unless the result is a success. */
void break_down_on(cuda *self, CUresult result);
/* Asks the driver whether the context still works, and breaks down if not. */
void check_health(cuda *self);

/* marks.c. These do nothing unless steps are timed. */
bool create_marks(cuda *self, cuda_flight *flight, char message[MESSAGE_SIZE]);
void destroy_marks(cuda *self, cuda_flight *flight);
void tell_times(cuda *self, const cuda_flight *flight);

/* memory.c. The first gives zeroed memory, or 0 and a `message`. */
CUdeviceptr device_take(cuda *self, int64_t bytes, char message[MESSAGE_SIZE]);
void device_give_back(cuda *self, CUdeviceptr base, int64_t bytes);
/* Lets other users of the device have what was freed, if that is much and takes no wait. */
void release_spare_memory(cuda *self);

/* ---- These have also entered the driver ---- */

/* marks.c */
enum { MARK_OF_START };
static inline int mark_of(int step, bool is_end) { return 1 + 2 * step + is_end; }
CUresult record_mark(const cuda *self, const cuda_flight *flight, int mark, CUstream stream);

/* memory.c */
CUresult create_pool(cuda *self);

/* progress.c */
CUresult signal_progress(cuda *self);
CUresult finish_streams(cuda *self);

#endif
