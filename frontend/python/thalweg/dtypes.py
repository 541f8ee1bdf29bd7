"""Scalar types, and how they combine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import TaichiTypeError, UnsupportedError, lacks


@dataclass(frozen=True, eq=False)
class DataType:
    name: str
    code: int  # its tw_type
    bits: int

    @property
    def is_float(self) -> bool:
        return self.name[0] == "f"

    @property
    def is_signed(self) -> bool:
        return self.name[0] != "u"

    @property
    def text(self) -> str:
        """As the kernel language spells it."""
        return "bool" if self.bits == 1 else self.name

    @property
    def stored(self) -> DataType:
        """The type that holds it in a field, an argument or a result."""
        return u8 if self.bits == 1 else self

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(bool if self.bits == 1 else f"{self.name[0]}{self.bits // 8}")

    def convert(self, number: Any) -> Any:
        """A Python number as this type holds it, but for a float's precision."""
        if self.is_float:
            return float(number)
        if self.bits == 1:
            return bool(number)
        least = -(1 << self.bits - 1) if self.is_signed else 0
        return (int(number) - least) % (1 << self.bits) + least

    def __call__(self, value: Any) -> Any:
        from .ops import cast

        return cast(value, self)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name


i8, i16, i32, i64 = (DataType(f"i{8 << k}", 1 + k, 8 << k) for k in range(4))
u8, u16, u32, u64 = (DataType(f"u{8 << k}", 5 + k, 8 << k) for k in range(4))
f32, f64 = DataType("f32", 9, 32), DataType("f64", 10, 64)
u1 = DataType("u1", u8.code, 1)
f16 = DataType("f16", 0, 16)
int8, int16, int32, int64 = i8, i16, i32, i64
uint1, uint8, uint16, uint32, uint64 = u1, u8, u16, u32, u64
float16, float32, float64 = f16, f32, f64

_BY_NUMPY = {
    (each.numpy.kind, each.numpy.itemsize): each for each in (i8, i16, i32, i64, u1, u8, u16, u32, u64, f32, f64)
}
UNSIGNED = {1: u1, 8: u8, 16: u16, 32: u32, 64: u64}


@dataclass
class Defaults:
    """What `float` and `int` stand for, and the types of literals."""

    fp: DataType = f32
    ip: DataType = i32


defaults = Defaults()


def is_scalar_type(given: Any) -> bool:
    return isinstance(given, DataType) or given is float or given is int or given is bool


def cook(given: Any) -> DataType:
    if given is f16:
        raise UnsupportedError(lacks("f16"))
    if isinstance(given, DataType):
        return given
    if not is_scalar_type(given):
        raise TaichiTypeError(f"{given!r} is not a scalar type such as ti.f32, float or int")
    return defaults.fp if given is float else defaults.ip if given is int else u1


def from_numpy(dtype: np.dtype[Any]) -> DataType | None:
    return _BY_NUMPY.get((dtype.kind, dtype.itemsize))


def promote(a: DataType, b: DataType) -> DataType:
    """A float beats an integer, then the wider wins, and then the unsigned."""
    return max(a, b, key=lambda each: (each.is_float, each.bits, not each.is_signed))
