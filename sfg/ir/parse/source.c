/* Errors at a place in a module's text. */
#include "sfg/ir/parse/source.h"

#include <stdarg.h>
#include <stdio.h>

void source_fail(const source_file *file, source_place at, const char *format, ...) {
  char what[MESSAGE_SIZE];
  va_list values;
  va_start(values, format);
  vsnprintf(what, sizeof what, format, values);
  va_end(values);
  failure *failure = file->arena->failure;
  if (!at.origin) fail(failure, TW_ERROR_SOURCE, "%s:%d:%d: %s", file->name, at.line, at.column, what);
  fail(failure, TW_ERROR_SOURCE, "%s:%d:%d: %s (from %s:%d:%d)", file->name, at.line, at.column, what, at.origin->file,
       at.origin->line, at.origin->column);
}

void source_descend(source_file *file, source_place at) {
  if (++file->nesting > MAX_NESTING)
    source_fail(file, at, "braces, loops' axes, `else if`, expressions and calls nest more than %d deep here",
                MAX_NESTING);
}

const char *source_counted(const source_file *file, int count, const char *one, const char *many) {
  return arena_printf(file->scratch, "%d %s", count, count == 1 ? one : many);
}
