/* A host task's regions. It works on one in place where that is contiguous in the host's memory. Any other gets a
 * staging field, with a launch before the task to fill it and one after it to empty it. */
#ifndef RUNTIME_HOLDS_REGIONS_H
#define RUNTIME_HOLDS_REGIONS_H

#include "runtime/field.h"

typedef struct part {
  tw_field *field, *staging;
  tw_access access;
  size_t bytes;
  box cells;
} part;

/* Fills `parts[number]`, and checks it against those before it. `name` is the task's. */
tw_status take_region(const tw_context *context, const char *name, const tw_region *region, part *parts, int number);

bool needs_staging(const part *own);
static inline bool sees_contents(const part *own) { return own->access == TW_READ || own->access == TW_MAY_WRITE; }

/* These do nothing for a part that needs none of it. The second writes the staging field on the host. */
tw_status queue_input(const part *own);
void start_reduction(const part *own);
tw_status queue_output(const part *own);

tw_view view_of(const part *own);

#endif
