/* Scalar types, and values as 64-bit words. */
#ifndef SFG_IR_TYPE_H
#define SFG_IR_TYPE_H

#include <thalweg.h>

/* The storable types have tw_type's numbers. */
typedef enum ir_type {
  IR_VOID = 0,
  IR_I8 = TW_I8,
  IR_I16,
  IR_I32,
  IR_I64,
  IR_U8,
  IR_U16,
  IR_U32,
  IR_U64,
  IR_F32,
  IR_F64,
  IR_BOOL,
  IR_TYPE_COUNT
} ir_type;

const char *ir_type_name(ir_type type);
int ir_type_size(ir_type type); /* in bytes */
static inline bool ir_is_signed(ir_type type) { return type >= IR_I8 && type <= IR_I64; }
static inline bool ir_is_integer(ir_type type) { return type >= IR_I8 && type <= IR_U64; }
static inline bool ir_is_float(ir_type type) { return type == IR_F32 || type == IR_F64; }

/* A value of any type. Integers are extended by their signedness, a bool is 0 or 1, and a float is its bits, with an
 * f32's in the low half and zeros above. Equal values of a type have equal words. */
typedef uint64_t ir_word;

/* Cuts any bits down to a word of `type`; integers wrap. */
ir_word ir_wrap(ir_type type, uint64_t bits);
ir_word ir_from_double(ir_type float_type, double value);
double ir_to_double(ir_type float_type, ir_word word);
/* The least and greatest values of an integer type. */
ir_word ir_least(ir_type type);
ir_word ir_greatest(ir_type type);

ir_word ir_read(ir_type type, const void *memory);
void ir_write(ir_type type, void *memory, ir_word word);

#endif
