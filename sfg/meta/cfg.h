/* The control-flow graph of one iteration of a task, or of a whole serial task. */
#ifndef SFG_META_CFG_H
#define SFG_META_CFG_H

#include "sfg/ir/ir.h"

typedef struct cfg_node {
  ir_block accesses; /* to fields, in order */
  ir_block others;   /* prints, and whatever else names a cell */
  ir_inst *barrier;  /* its node holds nothing else */
  int_vector predecessors, successors;
} cfg_node;

/* Node 0 is the entry and the last node the exit. Every edge but a loop's back edge goes to a later node. */
typedef VECTOR(cfg_node) cfg;

cfg cfg_of(arena *arena, const ir_function *task);

#endif
