/* The faults and prints of a run, which its shaders append to memory that the host sees. */
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>

enum { PRINT_BYTES = 32 << 20 };

/* A step logs each of its faults once, so there is room for all. */
int64_t log_bytes_of(const script *script) {
  return (int64_t)sizeof(log_header) + 8 * script->fault_words + script->prints * PRINT_BYTES;
}

static uint32_t room_of(const flight *flight) {
  return (uint32_t)(((size_t)log_bytes_of(script_of(flight->run)) - sizeof(log_header)) / sizeof(ir_word));
}

void start_log(vulkan *self, const flight *flight, ir_word *block) {
  *(log_header *)locate(&self->memory, flight->log).view = (log_header){0};
  block[BLOCK_LOG] = flight->log;
  block[BLOCK_LOG_WORDS] = room_of(flight);
}

static const step *step_of(const run *run, const ir_word *record) { return &run->itinerary->steps[record[0] >> 32]; }

static const site *site_in(const run *run, const ir_word *record) {
  return &task_of(step_of(run, record))->interface.sites.items[(uint32_t)record[0]];
}

/* By step, by iteration, and then as they were logged: the order of running everything serially. */
static int compare_records(const void *first, const void *second) {
  const ir_word *a = *(const ir_word *const *)first, *b = *(const ir_word *const *)second;
  if (a[0] >> 32 != b[0] >> 32) return a[0] < b[0] ? -1 : 1;
  return a[1] != b[1] ? (a[1] < b[1] ? -1 : 1) : (a > b) - (a < b);
}

static void tell(const vulkan *self, const run *run, const ir_word *record) {
  const site *site = site_in(run, record);
  listener *listener = self->backend.listener;
  listener->report(listener, site, record + RECORD_HEADER_WORDS, field_of_site(run, step_of(run, record), site));
}

static void tell_failure(const vulkan *self, tw_status status, ir_position position, const char *message) {
  self->backend.listener->report(self->backend.listener, &(site){status, position, message, .param = -1}, NULL, NULL);
}

/* With no memory to sort them in, they go as they were logged. */
static void read_records(const vulkan *self, const run *run, const ir_word *next, uint32_t words) {
  const ir_word *end = next + words, **sorted = malloc(words / RECORD_HEADER_WORDS * sizeof *sorted + 1);
  size_t count = 0;
  while (end - next >= RECORD_HEADER_WORDS && end - next >= RECORD_HEADER_WORDS + site_in(run, next)->value_count) {
    if (sorted)
      sorted[count++] = next;
    else
      tell(self, run, next);
    next += RECORD_HEADER_WORDS + site_in(run, next)->value_count;
  }
  if (count) qsort(sorted, count, sizeof *sorted, compare_records);
  for (size_t k = 0; k < count; k++) tell(self, run, sorted[k]);
  free(sorted);
}

void read_log(vulkan *self, const flight *flight) {
  const run *run = flight->run;
  const log_header *header = locate(&self->memory, flight->log).view;
  for (uint32_t k = 0; k < header->lists_rebuilt; k++) tell_failure(self, TW_OK, (ir_position){0}, NULL);
  if (header->cut_short)
    tell_failure(self, TW_ERROR_BACKEND, task_of(&run->itinerary->steps[header->cut_short - 1])->position,
                 "its results are wrong: this version of lavapipe ends a thread's loops after 65,535 turns in all. Use "
                 "a later Mesa, a GPU or the CPU back end");
  if (header->words > room_of(flight))
    tell_failure(
        self, TW_ERROR_MEMORY, (ir_position){0},
        "a launch printed more than the 32 MiB of values that the Vulkan back end holds, and the rest is lost");
  if (header->words)
    read_records(self, run, (const ir_word *)(header + 1), (uint32_t)min64(header->words, room_of(flight)));
}
