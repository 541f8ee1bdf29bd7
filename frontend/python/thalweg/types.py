"""ti.types: the annotations of kernels' parameters, and compound types."""

from __future__ import annotations

from typing import Any

from .arrays import NdarrayType as ndarray
from .compound import MatrixType, StructType
from .dtypes import (
    DataType,
    f16,
    f32,
    f64,
    float16,
    float32,
    float64,
    i8,
    i16,
    i32,
    i64,
    int8,
    int16,
    int32,
    int64,
    u1,
    u8,
    u16,
    u32,
    u64,
    uint1,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .errors import MissingNameError, lacks

__all__ = [
    "f16",
    "f32",
    "f64",
    "float16",
    "float32",
    "float64",
    "i8",
    "i16",
    "i32",
    "i64",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_integral",
    "is_real",
    "is_signed",
    "is_tensor",
    "matrix",
    "ndarray",
    "ref",
    "struct",
    "template",
    "u1",
    "u8",
    "u16",
    "u32",
    "u64",
    "uint1",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "vector",
]


class template:
    """A kernel is translated for each value of such a parameter. A ti.func takes it by reference."""


def ref(dtype: Any) -> template:
    return template()


def vector(n: int | None = None, dtype: Any = None) -> MatrixType:
    return MatrixType((n,), dtype)


def matrix(n: int | None = None, m: int | None = None, dtype: Any = None) -> MatrixType:
    return MatrixType((n, m), dtype)


def struct(**members: Any) -> StructType:
    return StructType(members, {})


def is_real(dtype: Any) -> bool:
    return isinstance(dtype, DataType) and dtype.is_float


def is_integral(dtype: Any) -> bool:
    return isinstance(dtype, DataType) and not dtype.is_float


def is_signed(dtype: Any) -> bool:
    return isinstance(dtype, DataType) and dtype.is_signed


def is_tensor(dtype: Any) -> bool:
    return isinstance(dtype, MatrixType)


def __getattr__(name: str) -> Any:
    if name in ("argpack", "quant", "texture", "rw_texture", "sparse_matrix_builder"):
        raise MissingNameError(lacks(f"ti.types.{name}"))
    raise AttributeError(f"ti.types has no attribute {name}")
