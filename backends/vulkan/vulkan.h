/* The Vulkan back end's state, and what its parts share. */
#ifndef BACKENDS_VULKAN_VULKAN_H
#define BACKENDS_VULKAN_VULKAN_H

#include "backends/vulkan/memory.h"
#include "backends/vulkan/script.h"

/* A script's commands for one block, which serve run after run, one at a time. */
typedef struct recording {
  VkCommandBuffer commands, fills;
  uint64_t staged, block; /* the host writes the first, and the commands copy it to the second */
  int64_t staged_bytes;   /* after the block's uploaded words, it has the components of the host's writes */
  VkQueryPool stamps;     /* if steps are timed: of the run's start, and of each step's end */
  bool is_recorded;
  digest transfers; /* of the places that its copies name; a run with others records it again */
  struct recording *next;
} recording;

/* A run's state. */
typedef struct flight {
  run *run;
  recording *recording;
  uint64_t log;
  uint64_t number; /* of its submit, which the timeline reaches at its end; 0 before */
  int64_t sent_at; /* if steps are timed */
  struct flight *next;
} flight;

typedef struct vulkan {
  backend backend;
  driver driver;
  pipelines pipelines;
  VkSemaphore timeline;
  pthread_mutex_t lock; /* for the queue, and all below */
  memory memory;
  VkCommandPool pool;
  uint64_t submits, barriers, recordings_made;
  int64_t busy_until;      /* the end of the last timed step */
  flight *oldest, *newest; /* submitted, with their logs unread */
  char breakdown[MESSAGE_SIZE];
} vulkan;

static inline vulkan *vulkan_of(backend *backend) { return (vulkan *)backend; }
static inline script *script_of(const run *run) { return *run->itinerary->kept; }

/* runs.c: as the back end's functions. */
void reserve_run(backend *backend, arena *scratch, run *run);
void retire_run(backend *backend, run *run);
void forget_itinerary(backend *backend, const itinerary *itinerary);
void submit_run(backend *backend, run *run, bool then_waits);
bool is_goal_reached(backend *backend, goal goal);
bool wait_for_device(backend *backend, goal goal);

/* ---- These have the lock ---- */

/* record.c */
int64_t staged_bytes_of(const run *run);
/* Writes the run's words, and records its commands unless they are there already. */
VkResult stage_run(vulkan *self, const flight *flight);
VkResult record_zeroing(vulkan *self, const flight *flight);

/* stamps.c. These do nothing unless steps are timed. */
VkResult create_stamps(const vulkan *self, const run *run, recording *own);
void record_first_stamp(const vulkan *self, const flight *flight);
void record_stamp(const vulkan *self, const flight *flight, int step);
void tell_stamps(vulkan *self, const flight *flight);

#endif
