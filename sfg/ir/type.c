/* Scalar types, and values as 64-bit words. */
#include "sfg/ir/type.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low bytes are read and written as its first");
_Static_assert((int)IR_F64 == (int)TW_F64, "storable types share their numbers with the public ones");

static const struct {
  const char *name;
  int size;
} types[IR_TYPE_COUNT] = {{"void", 0}, {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8}, {"u8", 1},
                          {"u16", 2},  {"u32", 4}, {"u64", 8}, {"f32", 4}, {"f64", 8}, {"bool", 1}};

const char *ir_type_name(ir_type type) { return types[type].name; }
int ir_type_size(ir_type type) { return types[type].size; }

ir_word ir_wrap(ir_type type, uint64_t bits) {
  switch (type) {
  case IR_I8: return (ir_word)(int8_t)bits;
  case IR_I16: return (ir_word)(int16_t)bits;
  case IR_I32: return (ir_word)(int32_t)bits;
  case IR_U8: return (uint8_t)bits;
  case IR_U16: return (uint16_t)bits;
  case IR_U32:
  case IR_F32: return (uint32_t)bits;
  case IR_BOOL: return bits & 1;
  default: return bits;
  }
}

ir_word ir_from_double(ir_type float_type, double value) {
  float narrow = (float)value;
  return float_type == IR_F32 ? ir_read(IR_F32, &narrow) : ir_read(IR_F64, &value);
}

double ir_to_double(ir_type float_type, ir_word word) {
  float narrow;
  double wide;
  memcpy(&narrow, &word, sizeof narrow);
  memcpy(&wide, &word, sizeof wide);
  return float_type == IR_F32 ? narrow : wide;
}

ir_word ir_greatest(ir_type type) { return UINT64_MAX >> (64 - 8 * ir_type_size(type) + ir_is_signed(type)); }
ir_word ir_least(ir_type type) { return ir_is_signed(type) ? ~ir_greatest(type) : 0; }

ir_word ir_read(ir_type type, const void *memory) {
  ir_word word = 0;
  memcpy(&word, memory, (size_t)ir_type_size(type));
  return ir_wrap(type, word);
}

void ir_write(ir_type type, void *memory, ir_word word) { memcpy(memory, &word, (size_t)ir_type_size(type)); }
