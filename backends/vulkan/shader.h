/* A task as a compute shader, and the memory through which the host talks to it. prelude.glsl has the other side. */
#ifndef BACKENDS_VULKAN_SHADER_H
#define BACKENDS_VULKAN_SHADER_H

#include "backends/vulkan/features.h"
#include "sfg/lower/lower.h"

enum { MOST_GROUPS = 65535, MOST_REDUCING_GROUPS = 2048 };

typedef struct push_constants {
  uint64_t block; /* the run's words */
  uint32_t frame; /* where the step's start among them */
  uint32_t step;
  uint32_t is_prologue;
  uint32_t zero; /* which the driver cannot know */
} push_constants;

/* The first words of a run's block. */
enum { BLOCK_LOG, BLOCK_HEADER_WORDS };

/* Where the parts of a step's words start. Its arguments come first, and what the host does not set is zero. */
typedef struct frame_layout {
  int box;
  int groups;   /* for an indirect dispatch */
  int heard;    /* a bit for each site, so that a fault is logged once */
  int finished; /* groups that have left their parts of the reductions */
  int partials; /* the address of those parts: `most_groups` words for each reduction */
  int words;
} frame_layout;

typedef struct shader {
  const char *source;          /* without the prelude, which goes where PRELUDE_MARK is */
  feature_set needs, features; /* the second are the device's */
  frame_layout frame;
  int most_groups;
  int64_t own_shared_bytes; /* beyond the size of the task's scratch */
} shader;

#define PRELUDE_MARK "//prelude\n"
extern const char vulkan_prelude[], vulkan_maths[];

/* With `has_prologue` it runs the task's range too, when the push constants say so. `is_software` is for speed alone.
 */
shader emit_shader(arena *arena, const lowered_task *task, feature_set features, bool has_prologue, bool is_software);

static inline uint32_t groups_for(const task_interface *interface, int64_t iterations, int most_groups) {
  return iterations <= 0 ? 0 : (uint32_t)min64((iterations - 1) / interface->threads + 1, most_groups);
}

#endif
