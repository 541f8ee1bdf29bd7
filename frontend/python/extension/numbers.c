/* Python's numbers as the library's, and back. */
#include "frontend/python/extension/core.h"

typedef union number {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
} number;

size_t type_size(tw_type type) { return type == TW_F32 ? 4 : type == TW_F64 ? 8 : (size_t)1 << (type - TW_I8) % 4; }

bool number_to_arg(tw_type type, PyObject *given, tw_arg *arg) {
  if (type == TW_F32 || type == TW_F64) {
    double value = PyFloat_AsDouble(given);
    *arg = type == TW_F32 ? tw_arg_f32((float)value) : tw_arg_f64(value);
    return value != -1 || !PyErr_Occurred();
  }
  *arg = (tw_arg){TW_ARG_SCALAR, type, {.u = PyLong_AsUnsignedLongLongMask(given)}};
  return arg->as.u != UINT64_MAX || !PyErr_Occurred();
}

bool number_to_memory(tw_type type, PyObject *given, void *memory) {
  tw_arg arg;
  if (!number_to_arg(type, given, &arg)) return false;
  number value;
  switch (type == TW_F32 ? 0 : type_size(type)) {
  case 0: value.f32 = arg.as.f32; break;
  case 1: value.u8 = (uint8_t)arg.as.u; break;
  case 2: value.u16 = (uint16_t)arg.as.u; break;
  case 4: value.u32 = (uint32_t)arg.as.u; break;
  default: value.u64 = arg.as.u;
  }
  memcpy(memory, &value, type_size(type));
  return true;
}

static PyObject *number_from_memory(tw_type type, const void *memory) {
  number value = {.u64 = 0};
  memcpy(&value, memory, type_size(type));
  switch (type) {
  case TW_I8: return PyLong_FromLong(value.i8);
  case TW_I16: return PyLong_FromLong(value.i16);
  case TW_I32: return PyLong_FromLong(value.i32);
  case TW_I64: return PyLong_FromLongLong(value.i64);
  case TW_U8: return PyLong_FromUnsignedLong(value.u8);
  case TW_U16: return PyLong_FromUnsignedLong(value.u16);
  case TW_U32: return PyLong_FromUnsignedLong(value.u32);
  case TW_U64: return PyLong_FromUnsignedLongLong(value.u64);
  default: return PyFloat_FromDouble(type == TW_F32 ? value.f32 : value.f64);
  }
}

PyObject *numbers_from_memory(tw_type type, int count, const void *memory) {
  PyObject *all = PyTuple_New(count);
  for (int k = 0; all && k < count; k++) {
    PyObject *each = number_from_memory(type, (const char *)memory + (size_t)k * type_size(type));
    if (!each || PyTuple_SetItem(all, k, each) < 0) Py_CLEAR(all);
  }
  return all;
}
