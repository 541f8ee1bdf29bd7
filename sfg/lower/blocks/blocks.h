/* Loops in blocks: checking their barriers, and making plain loops of them.
 *
 * A value is uniform if all the threads of a block have the same. A barrier is collective, and so is a LEAVE that
 * skips anything collective, and whatever holds either. */
#ifndef SFG_LOWER_BLOCKS_BLOCKS_H
#define SFG_LOWER_BLOCKS_BLOCKS_H

#include "sfg/ir/ir.h"

/* Fails with TW_ERROR_SOURCE at a barrier that only some threads of a block may reach. It takes a task, or a prepared
 * kernel, whose fields are then supposed to start at 0. */
void check_barriers(arena *arena, const ir_function *function);

/* A device's blocks have a multiple of this many threads, of which the spare ones are idle. */
enum { WARP_THREADS = 32 };
static inline int device_threads(const ir_inst *loop) { return (int)round_up64(ir_block_threads(loop), WARP_THREADS); }

/* These give a task whose loop is over the blocks. Its parameters are followed by scratch arrays.
 *
 * For the CPU, the thread loop is cut at each barrier. Each piece is FORs around an inner PARALLEL, for a row of
 * threads. For a device the barriers stay, and the loop has a last axis for the threads. */
ir_function *split_blocks(arena *arena, const ir_function *task, tw_barrier_strategy strategy);
ir_function *spread_blocks(arena *arena, const ir_function *task);
int64_t scratch_bytes(const ir_function *function);

/* ---- Between the parts, in the order in which they run ---- */

/* counters.c: gives a copy in which the loops' indices are sums of GROUPs and THREADs, so that only a THREAD makes a
 * value vary, and in which shared arrays are scratch. A last axis that the code divides into rows has two THREADs, and
 * `*row` is then the length of one; otherwise it is the axis's. */
ir_function *expose_counters(arena *arena, const ir_function *function, int *row);
int add_scratch(arena *arena, ir_function *function, const char *name, ir_type type, int length);

/* hazards.c. The first removes, in place, the barriers that order nothing. The second gives a copy in which an atomic
 * on a shared cell of the thread's own is a plain read and write. */
void remove_idle_barriers(arena *arena, ir_function *task);
ir_function *demote_shared_atomics(arena *arena, const ir_function *task);
/* By id: the reads of what the task never writes; or with `since_barrier`, has not written since the last barrier. */
bool *find_settled_reads(arena *arena, const ir_function *task, bool since_barrier);

/* collective.c. By id: for what is collective, a barrier that it is, holds or skips; or else NULL. */
const ir_inst **find_collective(arena *arena, const ir_function *function);
/* Gives a copy in which only a collective LEAVE goes out of a collective BLOCK. The others set a flag. */
ir_function *confine_leaves(arena *arena, const ir_function *function);

/* uniformity.c, for confined leaves. By id: the values and locals that are not uniform, the effects, and what has
 * blocks in which the threads may part. They are taken not to part at anything collective. A read at a uniform place is
 * uniform if it `is_settled`, or if that is NULL. */
bool *find_varying(arena *arena, const ir_function *function, const ir_inst **collective, const bool *is_settled);

#endif
