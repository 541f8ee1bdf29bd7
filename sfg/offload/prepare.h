/* The rewrites that fix a kernel's meaning. They come before any analysis, and the interpreter runs their result. */
#ifndef SFG_OFFLOAD_PREPARE_H
#define SFG_OFFLOAD_PREPARE_H

#include "sfg/ir/ir.h"

/* The inexact rewrites. */
enum { IR_CONTRACT = 1 << 0, IR_SHARE_RECIPROCALS = 1 << 1 };

/* Gives a copy in which:
 * - only the kernel's own block holds parallel loops, and only locals that one of them shares are UPDATEd;
 * - random numbers are arithmetic on an IR_ROLE_SEED parameter, and the result is stored in an IR_ROLE_RESULT one;
 * - with IR_SHARE_RECIPROCALS, two or more float divisions by one value that is no constant are products with its
 *   reciprocal, but for those whose result is itself floored, ceiled, rounded, cast or compared;
 * - with IR_CONTRACT, a float product whose one use is a sum or a difference is part of an FMA. */
ir_function *ir_prepare(arena *arena, const ir_function *kernel, unsigned flags);

#endif
