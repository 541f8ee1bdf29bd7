/* A run's words, and its steps as commands. */
#include "backends/cuda/commands.h"

#include "backends/common/transfers.h"

#include <string.h>

static CUdeviceptr in_block(const cuda_script *script, int64_t word) { return script->block + 8 * (CUdeviceptr)word; }

void stage(const cuda_flight *flight) {
  const run *run = flight->run;
  const cuda_script *script = script_of(run);
  *flight->log = (log_header){.room = script->log_room};
  for (int k = 0; k < run->itinerary->schedule.task_count; k++) {
    const step *step = &run->itinerary->steps[k];
    if (!step->task) continue;
    ir_word *frame = flight->staged + script->frames[k];
    bind_arguments(interface_of(step), run, step, in_block(script, script->temporaries), frame);
    frame += task_of(step)->kernel.frame_words - FRAME_EXTRA_WORDS;
    frame[FRAME_SCRATCH] = in_block(script, script->scratches[k]);
    frame[FRAME_LOG] = (uintptr_t)flight->log;
    frame[FRAME_STAMP] = flight->number << STEP_BITS | (ir_word)k;
  }
  memset(flight->staged + script->temporaries, 0, run->itinerary->temporary_bytes);
  memcpy(flight->staged + script->written, run->words, 8 * (size_t)words_written(run));
}

CUresult upload(const cuda *self, const cuda_flight *flight) {
  const cuda_script *script = script_of(flight->run);
  if (!script->uploaded_words) return CUDA_SUCCESS;
  return self->driver.cu.MemcpyAsync(script->block, (uintptr_t)flight->staged, 8 * (size_t)script->uploaded_words,
                                     self->streams[0]);
}

int count_commands(const run *run, int number) {
  const step *step = &run->itinerary->steps[number];
  return step->task ? 1 + (task_of(step)->kernel.prologue != NULL) : (int)transfer_of(run, step, 0).count;
}

command command_of(const cuda_flight *flight, int step_number, int number, bool is_for_graph) {
  const cuda_script *script = script_of(flight->run);
  const step *step = &flight->run->itinerary->steps[step_number];
  const cuda_task *task = task_of(step);
  if (!task) {
    transfer copy =
        transfer_of(flight->run, step,
                    is_for_graph ? in_block(script, script->written) : (uintptr_t)(flight->staged + script->written));
    return (command){.target = copy.target + (uint64_t)number * copy.stride,
                     .source = copy.source + 8 * (uint64_t)number,
                     .bytes = copy.bytes};
  }
  int64_t frame = script->frames[step_number];
  bool is_prologue = task->kernel.prologue && !number;
  command launch = {is_prologue ? task->module->prologue : task->module->kernel, 1, 1};
  if (is_for_graph || task->kernel.frame_words > MOST_WORDS_BY_VALUE) launch.frame = in_block(script, frame);
  if (is_prologue || !task->interface.axes) return launch;
  /* A graph has its node even where there is nothing to do, and no grid may be empty. */
  launch.blocks = (uint32_t)max64(blocks_for(task, flight->staged + frame), is_for_graph);
  launch.threads = (uint32_t)task->interface.threads;
  return launch;
}
