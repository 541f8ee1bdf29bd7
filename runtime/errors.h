/* The calling thread's last error. */
#ifndef RUNTIME_ERRORS_H
#define RUNTIME_ERRORS_H

#include "sfg/base/text.h"

/* Sets the message, and returns `status`. */
tw_status refuse(tw_status status, const char *format, ...) PRINTF_LIKE(2) __attribute__((cold));

#define REFUSE_NULL(pointer)                                                                                           \
  if (!(pointer)) return refuse(TW_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer)

static inline tw_status out_of_memory(void) {
  refuse(TW_ERROR_MEMORY, "out of memory");
  return TW_ERROR_MEMORY;
}

/* Runs `work` with an arena that is freed afterwards. A failure on the arena becomes the last error. */
tw_status with_scratch(void (*work)(arena *scratch, void *data), void *data);

/* Gives the user a copy of what `write` adds to a text. */
tw_status give_text(void (*write)(text *out, void *data), void *data, char **given);

#endif
