/* The state-flow graph: the edges between a window's tasks, by region. */
#ifndef SFG_GRAPH_GRAPH_H
#define SFG_GRAPH_GRAPH_H

#include "sfg/graph/tasks.h"

/* RAW is the only flow edge; the others only order. */
typedef enum edge_kind { EDGE_RAW, EDGE_WAW, EDGE_WAR, EDGE_KINDS } edge_kind;

typedef struct edge {
  int from, to;
  edge_kind kind;
  int state;   /* the list's state_count stands for the order of printing */
  bool strict; /* a WAW edge with no other task's read between the two writes */
} edge;

/* Edges in the order of `to`, at most one for two tasks, a kind and a state. */
typedef VECTOR(edge) graph;

/* With `reduction_groups`, reductions with one operator take no edges from each other. Without, each is a read and a
 * may-write. */
graph graph_of(arena *arena, const task_list *list, bool reduction_groups);

/* Edges with the same paths as graph_of's with groups. A run of may-writes, or of reads and reductions in turn, gives a
 * chain of them, not every pair. */
graph order_of(arena *arena, const task_list *list);

const char *edge_kind_name(edge_kind kind);

#endif
