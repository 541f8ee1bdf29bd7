/* The host's memory and arithmetic. */
#include "backends/common/host.h"

#include "backends/common/sparse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large blocks start at different distances into their huge pages, so that a loop's streams fall in different cache
 * sets, and a load is not held up by a store to another block with the same low address bits. */
enum { LINE = 64, HUGE_PAGE = 2 << 20, STAGGER = 4096 + 5 * LINE, STAGGERS = 32 };
/* Blocks of some pages need the same, as malloc would put equal ones a line or two apart in their pages, which is the
 * worst. Steps of a page's golden section keep any few in a row far apart. */
enum { PAGE = 4096, LEAST_STAGGERED = 2 * PAGE, PAGE_STAGGER = 39 * LINE };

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

static void *allocate_small(host_memory *memory, size_t bytes) {
  bool is_staggered = bytes >= LEAST_STAGGERED;
  size_t offset = is_staggered ? memory->staggered_blocks++ * PAGE_STAGGER % PAGE : 0;
  size_t rounded = round_up(bytes ? bytes : 1, LINE);
  void *start;
  return posix_memalign(&start, is_staggered ? PAGE : LINE, offset + rounded)
             ? NULL
             : memset((char *)start + offset, 0, rounded);
}

void *host_allocate(host_memory *memory, int64_t bytes, char message[MESSAGE_SIZE]) {
  if (bytes > memory->limit - memory->used) {
    snprintf(message, MESSAGE_SIZE, "the machine has %lld MiB of memory, of which other fields take %lld MiB",
             (long long)(memory->limit >> 20), (long long)(memory->used >> 20));
    return NULL;
  }
  void *base = bytes >= HUGE_PAGE ? map_large(memory, (size_t)bytes) : allocate_small(memory, (size_t)bytes);
  if (!base) {
    snprintf(message, MESSAGE_SIZE, "the system is out of memory");
    return NULL;
  }
  memory->used += bytes;
  return base;
}

void host_deallocate(host_memory *memory, void *base, int64_t bytes) {
  memory->used -= bytes;
  size_t offset = (uintptr_t)base % HUGE_PAGE;
  if (bytes < HUGE_PAGE)
    free((char *)base - (bytes >= LEAST_STAGGERED ? offset % PAGE : 0));
  else
    munmap((char *)base - offset, round_up(offset + (size_t)bytes, HUGE_PAGE));
}

/* A pool fills from its start, so huge pages waste little once it has used a few. Elsewhere they might waste a lot. */
void *host_allocate_tree(backend *unused, const ir_structure *tree, char message[MESSAGE_SIZE]) {
  (void)unused;
  char *base =
      mmap(NULL, (size_t)tree->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED) {
    snprintf(message, MESSAGE_SIZE, "the system gave no address space for that; lower a capacity");
    return NULL;
  }
  madvise(base, (size_t)tree->bytes, MADV_NOHUGEPAGE);
  for (const ir_plane *plane = ir_planes(tree); plane < ir_planes(tree) + tree->plane_count; plane++) {
    for (int64_t k = 0; k < plane->components && ir_has_pool(&tree->nodes[plane->node]); k++) {
      uintptr_t start = (uintptr_t)(base + (plane->values.start + k * plane->component_stride) * plane->values.size);
      uintptr_t end = start + (uintptr_t)(tree->nodes[plane->node].positions * plane->cells * plane->values.size);
      start = round_up(start + HUGE_PAGE, HUGE_PAGE);
      if (end >= start + HUGE_PAGE) madvise((void *)start, (end - start) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
  }
  return base;
}

void host_deallocate_tree(backend *unused, void *base, const ir_structure *tree) {
  (void)unused;
  munmap(base, (size_t)tree->bytes);
}

bool host_has_fma(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

/* Returns the cell's offset, or -1 after reporting that a pool is full. */
static int64_t activate_cell(listener *listener, const buffer *field, int64_t number) {
  const ir_layout *layout = field->layout;
  int64_t index[TW_MAX_AXES];
  for (int k = layout->axes - 1; k >= 0; number /= layout->axis[k--].extent)
    index[k] = layout->axis[k].begin + number % layout->axis[k].extent;
  ir_word capacity = (ir_word)sparse_activate((sparse_field){layout, field->tree}, index);
  if (!capacity) return sparse_offset((sparse_field){layout, field->tree}, index);
  listener->report(listener, &(site){TW_ERROR_FULL}, &capacity, field);
  return -1;
}

void host_store(listener *listener, const buffer *field, int64_t cell, const ir_word *words) {
  ir_type type = field->layout->type;
  int64_t offset = field->tree ? activate_cell(listener, field, cell) : cell;
  if (offset < 0) return;
  for (int k = 0; k < field->layout->components; k++, offset += field->layout->component_stride)
    ir_write(type, (char *)field->view + offset * ir_type_size(type), words[k]);
}

void host_transfer(listener *listener, const run *run, const step *step) {
  const binding *bound = step->bindings;
  const buffer *target = bound_field(run, bound[0]);
  const ir_word *words = &run->words[bound[2].at];
  if (step->is_copy)
    memcpy((char *)target->base + words[0], (char *)bound_field(run, bound[1])->base + words[1], words[2]);
  else
    host_store(listener, target, (int64_t)run->words[bound[1].at], words);
}
