/* The time that each kernel's tasks have taken. Any thread may call these. */
#ifndef RUNTIME_INSPECT_PROFILE_H
#define RUNTIME_INSPECT_PROFILE_H

#include "backends/backend.h"

#include <pthread.h>

enum { PROFILE_BUCKETS = 256 };

/* Start from zeros, with the lock. */
typedef struct profile {
  pthread_mutex_t lock;
  bool is_short; /* of a row, for want of memory */
  struct profile_row *buckets[PROFILE_BUCKETS];
} profile;

void profile_add(profile *profile, const step *step, int64_t nanoseconds);
/* As text or JSON, with the slowest first. Fails as the text's arena does. */
void profile_print(profile *profile, text *out, tw_format format);
void profile_clear(profile *profile);

#endif
