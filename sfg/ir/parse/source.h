/* Places in a module's text, errors at them, and the limits on what a text may ask for. */
#ifndef SFG_IR_PARSE_SOURCE_H
#define SFG_IR_PARSE_SOURCE_H

#include "sfg/ir/module.h"

enum {
  MAX_SOURCE_BYTES = 8 << 20,
  MAX_NAME_BYTES = 255,
  MAX_NESTING = 256,
  MAX_INSTRUCTIONS = 500000,
  MAX_STEPS = 8000000,
  MAX_FIELDS = 10000,
  MAX_PARAMETERS = 10000,
  MAX_ARENA_BYTES = 1 << 30
};

/* Columns count characters from 1. */
typedef struct source_place {
  int line, column;
  const ir_position *origin; /* the `@` in force there, or NULL */
} source_place;

typedef struct source_file {
  arena *arena, *scratch; /* the module's memory, and what goes after parsing */
  const char *name;
  int nesting;
} source_file;

_Noreturn void source_fail(const source_file *file, source_place at, const char *format, ...) PRINTF_LIKE(3);

/* Fails on behalf of anything that has a `file`. */
#define REFUSE(self, at, ...) source_fail((self)->file, at, __VA_ARGS__)

/* Every recursion over the text or its tree passes through this pair, which bounds the stack. */
void source_descend(source_file *file, source_place at);
static inline void source_ascend(source_file *file) { file->nesting--; }

/* Such as "1 axis" or "2 axes". */
const char *source_counted(const source_file *file, int count, const char *one, const char *many);

#endif
