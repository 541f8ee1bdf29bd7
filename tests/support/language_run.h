/* Parsing and interpreting kernels with no runtime. Whatever goes wrong ends the test. */
#ifndef TESTS_SUPPORT_LANGUAGE_RUN_H
#define TESTS_SUPPORT_LANGUAGE_RUN_H

#include "sfg/ir/module.h"
#include "tests/support/check.h"

/* Parses as "t.tw", frees the scratch memory, and verifies each kernel. */
ir_module *language_parse(arena *arena, const char *source);
/* The message with which a text is refused, with this status. */
const char *language_refusal(arena *arena, const char *source, tw_status status);
/* The text is refused with TW_ERROR_SOURCE, and a message that starts with "t.tw:" and then `expected`. */
void language_expect_error(arena *arena, const char *source, const char *expected);

/* The module's field of this number. */
const ir_placement *language_field(const ir_module *module, int number);
/* A parameter's own layout, or a global's in the module, or else one with four cells on each axis. */
const ir_layout *language_layout(arena *arena, const ir_module *module, const ir_param *param);

/* Runs a kernel of the module after ir_prepare, and gives what it prints. A fault prints as "<range>", "<division>" or
 * "<assert>" with any message before the ">", and a result as "-> 1 2". Scalar parameter k is k + 1, a field argument
 * counts up from 0 in memory, and a global is zero.
 * The kernel is also printed and parsed again, before and after ir_prepare, and must then do the same. */
const char *language_run(arena *arena, const ir_module *module, const ir_function *kernel);

/* A function with no RANDOM and no RETURN does the same after it is printed and parsed. */
void language_expect_round_trip(arena *arena, const ir_module *module, const ir_function *function);
const char *language_print(arena *arena, const ir_function *function);
int language_count(arena *arena, const ir_function *function, ir_op op);

#endif
