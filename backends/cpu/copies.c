/* Private copies of the fields that a task scatters into. */
#include "backends/cpu/copies.h"
#include <string.h>
#include <sys/mman.h>

enum { MOST_BYTES = 256 << 20, LINE = 64, STAGGER = 4096 + 3 * LINE };
/* In nanoseconds: what an atomic addition costs beyond a plain one, and what merging a byte does. */
static const double ATOMIC_TIME = 2.5, BYTE_TIME = 0.05;

static size_t bytes_of(const execution *execution, const scattered *field) {
  int64_t span =
      field->span ? field->span : bound_field(execution->run, execution->step->bindings[field->param])->layout->span;
  return (size_t)span * (size_t)ir_type_size(field->type);
}

static size_t room_for(const execution *execution, const scattered *field) {
  return (bytes_of(execution, field) + LINE - 1) / LINE * LINE + STAGGER;
}

static size_t room_for_all(const execution *execution) {
  size_t bytes = 0;
  EACH (field, execution->task->interface.scattered) bytes += room_for(execution, field);
  return bytes;
}

void spare_memory_free(spare_memory *spare) {
  if (spare->base) munmap(spare->base, spare->bytes);
  *spare = (spare_memory){0};
}

bool copies_take(spare_memory *spare, const execution *execution, int threads) {
  if (!execution->task || !execution->task->interface.scattered.count || spare->is_taken) return false;
  double bytes = (double)room_for_all(execution) * (threads - 1);
  if (bytes > MOST_BYTES || bytes * BYTE_TIME > execution->iterations * execution->task->cost.scatters * ATOMIC_TIME)
    return false;
  if ((size_t)bytes > spare->bytes) {
    spare_memory_free(spare);
    char *base = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) return false;
    madvise(base, (size_t)bytes, MADV_HUGEPAGE);
    *spare = (spare_memory){base, (size_t)bytes};
  }
  return spare->is_taken = true;
}

void copies_bind(const spare_memory *spare, const execution *execution, int thread, ir_word *args) {
  const task_interface *interface = &execution->task->interface;
  char *copy = spare->base + room_for_all(execution) * (size_t)(thread - 1);
  EACH (field, interface->scattered) {
    args[interface->first_word[field->param]] = (uintptr_t)copy;
    copy += room_for(execution, field);
  }
}

static bool is_blank(const char *line) {
  uint64_t words[LINE / 8], any = 0;
  memcpy(words, line, LINE);
  for (int k = 0; k < LINE / 8; k++) any |= words[k];
  return !any;
}

/* An element that got nothing is not touched: it may be another field's, or lie past the end. */
#define ADD_LINE(T)                                                                                                    \
  for (size_t k = 0; k < LINE / sizeof(T); k++)                                                                        \
    if (((const T *)line)[k] != 0) ((T *)into)[k] += ((const T *)line)[k];

static void add_line(ir_type type, void *into, const void *line) {
  switch (ir_is_float(type) ? -ir_type_size(type) : ir_type_size(type)) {
  case -8: ADD_LINE(double) break;
  case -4: ADD_LINE(float) break;
  case 1: ADD_LINE(uint8_t) break;
  case 2: ADD_LINE(uint16_t) break;
  case 4: ADD_LINE(uint32_t) break;
  default: ADD_LINE(uint64_t)
  }
}

void copies_merge(const spare_memory *spare, const execution *execution, int thread, int part, int parts) {
  char *copy = spare->base + room_for_all(execution) * (size_t)(thread - 1);
  EACH (field, execution->task->interface.scattered) {
    char *base = (char *)(uintptr_t)execution->args[execution->task->interface.first_word[field->param]];
    size_t lines = (bytes_of(execution, field) + LINE - 1) / LINE, end = lines * (size_t)(part + 1) / (size_t)parts;
    for (size_t at = lines * (size_t)part / (size_t)parts * LINE; at < end * LINE; at += LINE) {
      if (is_blank(copy + at)) continue;
      add_line(field->type, base + at, copy + at);
      memset(copy + at, 0, LINE);
    }
    copy += room_for(execution, field);
  }
}
