/* A wide job's chunks, dealt out to threads. Each thread has the same part of every job, where its cache may still
 * hold the data, and takes from the others' parts when its own is done. */
#ifndef BACKENDS_CPU_SHARE_H
#define BACKENDS_CPU_SHARE_H

#include "backends/cpu/copies.h"
#include "backends/cpu/jobs.h"

typedef struct share {
  /* The pool's, under its lock: */
  job *job;
  struct share *next;
  int visitors;

  execution execution;
  int64_t begin; /* if it is timed */
  ir_word *outputs;
  int threads;
  spare_memory *copies; /* NULL unless it scatters into private copies */
  bool is_merging;      /* those, in a second round of chunks */
  struct part {
    _Alignas(64) atomic_int next;
    int end;
    bool has_scattered;
  } parts[];
} share;

/* Copies the execution and its arguments. NULL if there is no memory. Under the pool's lock, like the last two. */
share *share_create(const execution *execution, job *job, int threads, spare_memory *spare);
/* Runs chunks until all have been taken. */
void share_work(share *share, int thread);
/* After every thread's work: returns whether there is another round of it. */
bool share_goes_on(share *share);
/* If not: ends the execution, and frees the share. */
void share_finish(share *share);

#endif
