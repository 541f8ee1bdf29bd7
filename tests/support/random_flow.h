/* Seeded random programs with nested control flow, as trees and as text. */
#ifndef TESTS_SUPPORT_RANDOM_FLOW_H
#define TESTS_SUPPORT_RANDOM_FLOW_H

#include "sfg/base/text.h"

enum { FLOW_FIELDS = 4, FLOW_CELLS = 8 };

/* With x for `field`, y for `other`, and n for `number` or else the variable v. The fields are named a, b, c and d. */
typedef enum flow_kind {
  FLOW_SET,    /* set(x, n), which only writes */
  FLOW_ADD,    /* add(x, n) */
  FLOW_MIX,    /* mix(x, y), which reads y */
  FLOW_POKE,   /* x[1] += y[2] */
  FLOW_GROW,   /* v += total(x) */
  FLOW_LOOK,   /* the host task look(x, n), which reads */
  FLOW_CHANGE, /* the host task change(x, n) */
  FLOW_NOTE,   /* the host task note(n), with no regions */
  FLOW_IF,     /* on the lowest bit of its source */
  FLOW_FOR,    /* as many trips as the lowest two bits */
  FLOW_WHILE,  /* two trips at most, while the lowest two bits are not zeros */
  FLOW_BREAK,
  FLOW_CONTINUE,
  FLOW_RETURN
} flow_kind;

/* Of a condition or a count: `bits >> number`, total(x), x[3], or v. */
typedef enum flow_source { FROM_ARGUMENT, FROM_KERNEL, FROM_CELL, FROM_VARIABLE } flow_source;

typedef struct flow_node flow_node;
typedef VECTOR(flow_node) flow_list;

struct flow_node {
  flow_kind kind;
  flow_source source; /* of n too, which is v or else `number` */
  int field, other, number, line;
  flow_list body, otherwise;
};

/* `program main(bits: i32) -> i32`, which returns v. Only an odd seed's changes v or uses it. */
typedef struct random_flow {
  flow_list body;
  const char *source;
} random_flow;

random_flow make_random_flow(arena *arena, uint64_t seed);

#endif
