/* An index that is linear in the loop's piece by piece: a clamp, a wrap or a mirror, however it is spelt. */
#ifndef SFG_META_PIECES_H
#define SFG_META_PIECES_H

#include "sfg/offload/facts.h"

/* Bounds `value` less the index on `axis` of `loop`, which takes the values in `indices`. The bounds hold modulo
 * `*period` unless that is 0. Returns whether the value mostly follows that index, and else sets nothing. */
bool find_piecewise_offset(const facts *facts, const ir_inst *value, const ir_inst *loop, int axis, interval indices,
                           interval *offset, int64_t *period);

#endif
