/* Seeded random kernels in blocks, with nested branches and loops around their barriers, and no races. */
#ifndef TESTS_SUPPORT_RANDOM_BLOCKS_H
#define TESTS_SUPPORT_RANDOM_BLOCKS_H

#include "sfg/base/text.h"

/* A module of one kernel with no arguments. Its fields may hold any i32s. */
const char *random_block_module(arena *arena, uint64_t seed);

#endif
