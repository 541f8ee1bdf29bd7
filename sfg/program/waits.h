/* Where the thread that runs a program must wait. The back end orders launches among themselves, so only a step of the
 * host's waits, and only for the fields on which it conflicts with a launch that may be in flight. */
#ifndef SFG_PROGRAM_WAITS_H
#define SFG_PROGRAM_WAITS_H

#include "sfg/program/agenda.h"

typedef struct field_use {
  int field;
  bool writes;
} field_use;
typedef VECTOR(field_use) field_uses;

/* A step launches, then the host works, and then it may launch again. Any of the three may be missing. */
typedef struct step_traffic {
  field_uses launched, hosted, launched_after;
  bool needs_all; /* the host's part conflicts with every launch */
  /* Placed just before the host's part: */
  field_uses waits;
  bool waits_for_all;
} step_traffic;

/* The ways through an agenda. Its first nodes are the steps. */
typedef struct flow {
  step_traffic *steps;
  int step_count;
  VECTOR(int_vector) before; /* by node */
  int_vector order;          /* of the nodes, as in the text */
} flow;

/* Fills in the waits of `steps`, which has an entry for each of the agenda's. Nothing is in flight at the start. */
flow place_waits(arena *arena, const agenda *agenda, step_traffic *steps, int field_count);

/* The nearest step whose launch needs the wait; `wait` is NULL for the one for all. Sets how it uses the field. */
int cause_of_wait(arena *scratch, const flow *flow, int step, const field_use *wait, field_use *cause);

#endif
