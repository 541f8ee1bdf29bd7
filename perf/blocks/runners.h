/* What runs a program's kernels, on fields of size `n`. */
#ifndef PERF_BLOCKS_RUNNERS_H
#define PERF_BLOCKS_RUNNERS_H

#include "perf/blocks/programs.h"

#include <thalweg.h>

/* It takes the context over. */
runner *open_thalweg(const program *program, int n, tw_context *context);

/* NULL if there is no PoCL. It has that many threads, if this is the process's first call. */
runner *open_pocl(const program *program, int n, int threads);

#endif
