/* The rewrites that fix a kernel's meaning. They come before any analysis, and the interpreter runs their result. */
#ifndef SFG_OFFLOAD_PREPARE_H
#define SFG_OFFLOAD_PREPARE_H

#include "sfg/ir/ir.h"

/* Gives a copy in which:
 * - only the kernel's own block holds parallel loops, and only locals that one of them shares are UPDATEd;
 * - random numbers are arithmetic on an IR_ROLE_SEED parameter, and the result is stored in an IR_ROLE_RESULT one;
 * - with `contract`, a float product whose one use is a sum or a difference is part of an FMA. */
ir_function *ir_prepare(arena *arena, const ir_function *kernel, bool contract);

#endif
