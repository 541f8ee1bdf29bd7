/* What each arithmetic op means, for constant folding and the reference interpreter. */
#ifndef SFG_IR_EVALUATE_H
#define SFG_IR_EVALUATE_H

#include "sfg/ir/ir.h"

/* The value of an op from IR_CAST to IR_FMA. `operand_type` is the first operand's. Division by zero gives zero. */
ir_word ir_evaluate(ir_op op, ir_type result_type, ir_type operand_type, const ir_word *operands);

#endif
