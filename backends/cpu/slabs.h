/* A step that is the bands or the seams of a chain. Its chunks are those. */
#ifndef BACKENDS_CPU_SLABS_H
#define BACKENDS_CPU_SLABS_H

#include "backends/cpu/execution.h"

/* As output_words, execution_run_chunk, execution_finish and execution_run. */
int slabs_output_words(const step *step);
void slabs_run(const execution *whole, int piece, ir_word *outputs);
void slabs_finish(const execution *whole, const ir_word *outputs, int count);
void slabs_run_all(const execution *whole);

#endif
