/* Going through an agenda's code. */
#ifndef SFG_PROGRAM_WALK_H
#define SFG_PROGRAM_WALK_H

#include "sfg/program/agenda.h"

/* Its user embeds it as a first member. */
typedef struct walker {
  const ir_word *arguments;        /* by parameter */
  const ir_layout *const *layouts; /* likewise */
  ir_word *values;                 /* by id */
  /* The first two return false to end the walk. The first sets the value of a step that fetches. The last may be NULL.
   */
  bool (*take_step)(struct walker *walker, const ir_inst *step);
  bool (*may_go_round)(struct walker *walker);
  void (*divide_by_zero)(struct walker *walker, const ir_inst *division);
  /* Afterwards: */
  const ir_inst *returned; /* the RETURN, if the code has the result */
} walker;

/* Returns whether it came to the end. */
bool walk(walker *walker, const agenda *agenda);

#endif
