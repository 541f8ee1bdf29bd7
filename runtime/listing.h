/* A span of launches as the list of tasks that the graph and the passes work on. */
#ifndef RUNTIME_LISTING_H
#define RUNTIME_LISTING_H

#include "runtime/variant.h"

typedef struct listing {
  task_list list; /* its first operands are the numbered fields; each operand's slot is its number in `bindings` */
  const launch *launches; /* the span's */
  VECTOR(binding) bindings;
  struct origin {
    const launch *launch;
    variant_task *task; /* NULL for a write from the host */
  } * origins;          /* by source */
  size_t temporary_bytes;
} listing;

enum {
  LIST_META = 1 << 0,    /* tasks get their TaskMeta */
  LIST_SCALARS = 1 << 1, /* from the values of watched scalars too */
  LIST_NAMES = 1 << 2    /* operands get names */
};

listing list_tasks(arena *arena, span span, numbering fields, unsigned flags);

#endif
