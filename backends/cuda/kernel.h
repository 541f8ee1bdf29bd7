/* A task as CUDA C, and the memory through which the host talks to it. prelude.cuh has the other side. */
#ifndef BACKENDS_CUDA_KERNEL_H
#define BACKENDS_CUDA_KERNEL_H

#include "sfg/lower/lower.h"

enum { STEP_BITS = 24 };

/* A step's frame has its arguments, and then these. The stamp is the run's number above the step's, which takes
 * STEP_BITS. */
enum { FRAME_SCRATCH, FRAME_LOG, FRAME_STAMP, FRAME_EXTRA_WORDS };

/* A kernel has two parameters: its frame, and the address of a copy to read instead, or 0. A longer frame than this is
 * always read from memory, and the first parameter is then one word. */
enum { MOST_WORDS_BY_VALUE = 64 };

/* Where the parts of a step's scratch start, in words. It lies on the device, is zero at first, and serves run after
 * run. Its box comes first. */
typedef struct scratch_layout {
  int heard;    /* a word for each site */
  int finished; /* the blocks that have left their parts of the reductions */
  int parts;    /* a word for each reduction and block */
} scratch_layout;

typedef struct cuda_kernel {
  const char *source, *name;
  const char *prologue; /* the name of a kernel that one thread must run first, or NULL */
  int frame_words;
  scratch_layout scratch;
} cuda_kernel;

/* A parallel task runs in any number of blocks of its interface's `threads`, and a serial one in one thread. */
cuda_kernel emit_kernel(arena *arena, const lowered_task *task, const char *name);

#endif
