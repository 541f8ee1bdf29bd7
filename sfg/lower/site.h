/* The places where running code speaks to the host: prints and faults. */
#ifndef SFG_LOWER_SITE_H
#define SFG_LOWER_SITE_H

#include "sfg/ir/ir.h"

typedef struct site {
  tw_status status; /* TW_OK for a print, or with no format for the news that a list was rebuilt */
  ir_position position;
  const char *format; /* of a print or an assert, with an IR_HOLE for each value; otherwise NULL */
  /* Of an access out of range, whose values are its indices: */
  const char *name; /* the kernel's name for the field or the local */
  int param;        /* -1 for a local */
  int length;       /* of a local or a temporary */
  int value_count;
  const ir_type *types;
  const ir_position *other; /* of a race: the earlier access */
  bool is_heard;            /* the listener's, to pass over repeats quickly */
  bool is_in_block;         /* the field is a view of a mapped block */
} site;

/* The site of a PRINT, an ASSERT, an access or a division of `function`. It refers only to `arena`. */
site site_of(arena *arena, const ir_function *function, const ir_inst *inst);

/* The site of a full pool or list of the field `name`. Its one value is the limit, an i32. */
site full_site(arena *arena, const ir_position *position, const char *name, bool is_list);

/* The first of the instruction's operands that its site takes. */
static inline int site_first_operand(const ir_inst *inst) { return inst->op == IR_ASSERT; }

#endif
