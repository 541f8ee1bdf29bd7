/* The device's memory, handed out from a few large slabs. Everything goes by its device address. */
#ifndef BACKENDS_VULKAN_MEMORY_H
#define BACKENDS_VULKAN_MEMORY_H

#include "backends/vulkan/driver.h"

typedef struct memory {
  const driver *driver;
  VkPhysicalDeviceMemoryProperties kinds;
  int64_t used[VK_MAX_MEMORY_HEAPS];
  struct slab *slabs;
  struct stretch *unfilled; /* what is still to be zeroed */
  uint64_t slabs_freed;
  uint64_t finished; /* the last submit that is known to be over */
} memory;

typedef enum memory_use {
  MEMORY_FIELD,   /* on the device, and zeroed before the next submit's commands */
  MEMORY_SCRATCH, /* on the device */
  MEMORY_SHARED   /* the host sees it too */
} memory_use;

typedef struct location {
  VkBuffer buffer;
  VkDeviceSize offset;
  void *view; /* of shared memory */
} location;

void memory_open(memory *memory, const driver *driver);
void memory_close(memory *memory);
/* Of the largest heap that is the device's own. */
int64_t memory_size(const memory *memory);

/* 0, and a `message`, if there is none. */
uint64_t memory_take(memory *memory, memory_use use, int64_t bytes, char message[MESSAGE_SIZE]);
/* No submit may still use it, but for zeroing it. Accepts 0. */
void memory_give_back(memory *memory, uint64_t address, int64_t bytes);
location locate(const memory *memory, uint64_t address);

/* Records the zeroing of all that is `unfilled`, for the submit of that number. */
void record_fills(memory *memory, VkCommandBuffer commands, uint64_t submit);

#endif
