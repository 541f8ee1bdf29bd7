/* A string that grows in an arena. */
#ifndef SFG_BASE_TEXT_H
#define SFG_BASE_TEXT_H

#include "sfg/base/arena.h"

#include <stdarg.h>

/* Start from `text out = {.arena = arena};`. */
typedef struct text {
  arena *arena;
  char *data; /* ends in NUL; NULL while nothing was added */
  size_t length, capacity;
} text;

void text_append(text *text, const char *bytes, size_t length);
void text_add(text *text, const char *string);
void text_printf(text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(text *text, const char *format, va_list values);
static inline const char *text_string(const text *text) { return text->data ? text->data : ""; }

char *arena_printf(arena *arena, const char *format, ...) PRINTF_LIKE(2);

#endif
