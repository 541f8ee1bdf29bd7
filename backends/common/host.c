/* The host's memory and arithmetic. */
#include "backends/common/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large blocks start at different distances into their huge pages, so that a loop's streams fall in different cache
 * sets, and a load is not held up by a store to another block with the same low address bits. */
enum { LINE = 64, HUGE_PAGE = 2 << 20, STAGGER = 4096 + 5 * LINE, STAGGERS = 32 };

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static void *map_large(host_memory *memory, size_t bytes) {
  size_t offset = (size_t)(memory->large_blocks++ % STAGGERS) * STAGGER, length = round_up(offset + bytes, HUGE_PAGE);
  char *mapped = mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
  if (lead) munmap(mapped, lead);
  munmap(mapped + lead + length, HUGE_PAGE - lead);
  /* The last page is left small, as little of it may be used. */
  madvise(mapped + lead, (offset + bytes) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return mapped + lead + offset;
}

void *host_allocate(host_memory *memory, int64_t bytes, char message[MESSAGE_SIZE]) {
  if (bytes > memory->limit - memory->used) {
    snprintf(message, MESSAGE_SIZE, "the machine has %lld MiB of memory, of which other fields take %lld MiB",
             (long long)(memory->limit >> 20), (long long)(memory->used >> 20));
    return NULL;
  }
  size_t rounded = round_up((size_t)max64(bytes, 1), LINE);
  void *base = bytes >= HUGE_PAGE ? map_large(memory, (size_t)bytes) : aligned_alloc(LINE, rounded);
  if (!base) {
    snprintf(message, MESSAGE_SIZE, "the system is out of memory");
    return NULL;
  }
  if (bytes < HUGE_PAGE) memset(base, 0, rounded);
  memory->used += bytes;
  return base;
}

void host_deallocate(host_memory *memory, void *base, int64_t bytes) {
  memory->used -= bytes;
  size_t offset = (uintptr_t)base % HUGE_PAGE;
  if (bytes < HUGE_PAGE)
    free(base);
  else
    munmap((char *)base - offset, round_up(offset + (size_t)bytes, HUGE_PAGE));
}

bool host_has_fma(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

void host_store(const run *run, const step *step) {
  const buffer *field = run->buffers[step->bindings[0].at];
  ir_type type = field->layout->type;
  int64_t offset = (int64_t)run->words[step->bindings[1].at];
  for (int k = 0; k < field->layout->components; k++, offset += field->layout->component_stride)
    ir_write(type, (char *)field->base + offset * ir_type_size(type), run->words[step->bindings[2].at + k]);
}
