/* Probes, by which a parallel loop tells the host of each access that is not proved to be free of races. */
#ifndef SFG_OFFLOAD_PROBES_H
#define SFG_OFFLOAD_PROBES_H

#include "sfg/ir/ir.h"

/* A probe is a PRINT whose `part` is TW_ERROR_RACE, so its task runs in order, on one thread. These are its first
 * operands. The rest of its format and operands are the start of a message. */
enum {
  PROBE_KIND,
  PROBE_PLACE,  /* negative for a shared array */
  PROBE_CELL,   /* a hash of the indices, which grows by one along the last axis */
  PROBE_VALUE,  /* that a store writes */
  PROBE_GROUP,  /* likewise, of the iteration's indices, or of its block's */
  PROBE_THREAD, /* in that block */
  PROBE_PHASE,  /* the barriers that it has passed */
  PROBE_WORDS
};

typedef enum probe_kind { PROBE_READ, PROBE_WRITE, PROBE_UPDATE, PROBE_KINDS, PROBE_MISS = PROBE_KINDS } probe_kind;

static inline const char *probe_verb(probe_kind kind) {
  return kind == PROBE_READ ? "reads" : kind == PROBE_WRITE ? "writes" : "updates";
}

/* Gives a copy of an offloaded task with probes, or the task itself if it needs none. */
const ir_function *add_probes(arena *arena, struct arena *scratch, const ir_function *task);

#endif
