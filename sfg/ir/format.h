/* The format text of a PRINT or an ASSERT, and the printf-style specs in it. */
#ifndef SFG_IR_FORMAT_H
#define SFG_IR_FORMAT_H

#include "sfg/ir/type.h"

/* A format holds an IR_HOLE for each value. Directly before it may stand IR_SPEC and the text of a spec. */
#define IR_HOLE '\x01'
#define IR_SPEC '\x02'

typedef struct ir_spec {
  char flags[6];        /* each of "-+ #0" at most once, as a string */
  int width, precision; /* below 1000; 0 and -1 for none */
  char conversion;
} ir_spec;

/* Reads the spec that `text` starts with. Returns where it ends, or NULL if there is none. */
const char *ir_read_spec(const char *text, ir_spec *spec);

bool ir_spec_takes(const ir_spec *spec, ir_type type);

#endif
