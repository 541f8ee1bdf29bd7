/* A string that grows in an arena. */
#include "sfg/base/text.h"

#include <stdio.h>
#include <string.h>

static void reserve(text *text, size_t more) {
  if (text->length + more < text->capacity) return;
  size_t capacity = 2 * text->capacity + more + 1;
  char *data = arena_allocate(text->arena, capacity, 1);
  if (text->data) memcpy(data, text->data, text->length);
  text->data = data;
  text->capacity = capacity;
}

void text_append(text *text, const char *bytes, size_t length) {
  reserve(text, length);
  memcpy(text->data + text->length, bytes, length);
  text->length += length;
  text->data[text->length] = '\0';
}

void text_add(text *text, const char *string) { text_append(text, string, strlen(string)); }

void text_vprintf(text *text, const char *format, va_list values) {
  char small[256];
  va_list first;
  va_copy(first, values);
  int length = vsnprintf(small, sizeof small, format, first);
  va_end(first);
  if (length < 0) fail(text->arena->failure, TW_ERROR_MEMORY, "out of memory");
  if ((size_t)length < sizeof small) {
    text_append(text, small, (size_t)length);
    return;
  }
  reserve(text, (size_t)length);
  vsnprintf(text->data + text->length, (size_t)length + 1, format, values);
  text->length += (size_t)length;
}

void text_printf(text *text, const char *format, ...) {
  va_list values;
  va_start(values, format);
  text_vprintf(text, format, values);
  va_end(values);
}

char *arena_printf(arena *arena, const char *format, ...) {
  text out = {.arena = arena};
  va_list values;
  va_start(values, format);
  text_vprintf(&out, format, values);
  va_end(values);
  return out.data;
}
