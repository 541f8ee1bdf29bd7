/* A wide job's chunks, dealt out to threads. Each thread has the same part of every job, where its cache may still
 * hold the data, and takes from the others' parts when its own is done. */
#ifndef BACKENDS_CPU_SHARE_H
#define BACKENDS_CPU_SHARE_H

#include "backends/cpu/jobs.h"

typedef struct share {
  /* The pool's, under its lock: */
  job *job;
  struct share *next;
  int visitors;

  execution execution;
  ir_word *outputs;
  int threads;
  struct part {
    _Alignas(64) atomic_int next;
    int end;
  } parts[];
} share;

/* Copies the execution and its arguments. NULL if there is no memory. */
share *share_create(const execution *execution, job *job, int threads);
/* Runs chunks until all have been taken. */
void share_work(share *share, int thread);
/* After every thread's work: ends the execution, and frees the share. */
void share_finish(share *share);

#endif
