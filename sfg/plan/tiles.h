/* Tiling: a chain of tasks whose dependences have bounded offsets runs slab by slab, along a skewed wavefront that fits
 * the cache. Each slab calls the tasks' own code on a narrowed range.
 *
 * A row is an index on the loops' first axis, and a column one on their second. Each member lags behind the front by
 * enough rows that all it depends on has run. For threads, the rows are cut into bands. First the bands run side by
 * side, each member leaving out what depends on another band; then the seams between them do. Where rows are too long
 * for the cache, a band or a seam runs as strips of columns, one after another, skewed likewise. */
#ifndef SFG_PLAN_TILES_H
#define SFG_PLAN_TILES_H

#include "sfg/graph/graph.h"

enum { TILED_AXES = 2 };

typedef struct tile_limits {
  int64_t near_bytes,
      far_bytes; /* of cache for one thread: where a tile should fit, and where it must. 0 tiles nothing */
  int threads;
  bool is_forced; /* whether it pays or not */
} tile_limits;

typedef struct tile_member {
  struct tile_axis {
    bool is_cut;        /* or else the task is not cut here, and counts as lying at `begin` */
    int64_t begin, end; /* of its loop */
    int64_t lag;        /* it depends on nothing further ahead than this */
  } axis[TILED_AXES];
  int64_t lead; /* nor on rows further back than this */
} tile_member;

typedef struct chain {
  int first; /* its members are the list's tasks from this one on */
  VECTOR(tile_member) members;
  tile_member all;          /* their hull, and their greatest lags and lead */
  int64_t period;           /* of rows that wrap round, so that the ends meet in a seam too; or 0 */
  int64_t step[TILED_AXES]; /* a slab's rows, and a strip's columns or else 0 */
  int bands;
} chain;
typedef VECTOR(chain) chain_list;

/* Finds the chains, in order, and moves tasks so that each chain's are neighbours. `notes` may be NULL. */
chain_list find_chains(arena *arena, task_list *list, tile_limits limits, text *notes);

/* Fails with TW_ERROR_INTERNAL unless the lags order every edge inside a chain. */
void check_chains(arena *scratch, const task_list *list, const chain_list *chains, const graph *edges);

/* ---- wavefront.c ---- */

static inline int seam_count(const chain *chain) { return chain->bands - !chain->period; }

/* Takes the begin and end of a member's part of a slab, on each tiled axis. */
typedef void slab_visitor(void *user, int member, const int64_t bounds[2 * TILED_AXES]);
/* Visits a band or a seam, in an order that is right. */
void visit_slabs(const chain *chain, bool is_seam, int piece, slab_visitor *visit, void *user);

#endif
