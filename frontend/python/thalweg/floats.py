"""A float's exponent, and normal random numbers."""

from __future__ import annotations

import math
from typing import Any

from . import ops, scalar
from .dtypes import DataType, cook, f32, f64, i32, i64
from .errors import TaichiTypeError
from .scalar import Expr
from .writer import current

# The integer of the same width, the bits of the fraction, and the exponent's bias.
_FORMATS: dict[DataType, tuple[DataType, int, int]] = {f32: (i32, 23, 127), f64: (i64, 52, 1023)}


def binade(x: Any) -> tuple[Any, Any]:
    """The power of two at or below a magnitude, and its reciprocal. It is limited so that both are normal numbers."""
    if not isinstance(x, Expr):
        power = 2.0 ** min(max(math.frexp(x)[1] - 1, -1022), 1022)
        return power, 1 / power
    whole, fraction, bias = _FORMATS[x.dtype]
    exponent = ops.min(ops.max(ops.bit_cast(x, whole) >> fraction, whole(1)), whole(2 * bias - 1))
    return ops.bit_cast(exponent << fraction, x.dtype), ops.bit_cast((whole(2 * bias) - exponent) << fraction, x.dtype)


def frexp(x: Any) -> tuple[Any, Any]:
    """A fraction of magnitude in [0.5, 1) and an i32 with x = fraction * 2**exponent. Zero, inf and NaN give (x, 0)."""
    dtype = scalar.dtype_of(x)
    if not isinstance(x, Expr):
        return math.frexp(x)
    if not dtype.is_float:
        raise TaichiTypeError(f"ti.frexp takes a float, not {dtype}")
    whole, fraction, bias = _FORMATS[dtype]
    is_subnormal = abs(x) < dtype(2.0 ** (1 - bias))
    bits = ops.bit_cast(ops.select(is_subnormal, x * dtype(2.0**fraction), x), whole)
    biased = (bits >> fraction) & whole(2 * bias + 1)
    is_special = (biased == 0) | (biased == 2 * bias + 1)
    excess = biased - whole(bias - 1)
    return (
        ops.select(is_special, x, ops.bit_cast(bits - (excess << fraction), dtype)),
        i32(ops.select(is_special, 0, excess - ops.select(is_subnormal, fraction, 0))),
    )


def randn(dt: Any = None) -> Any:
    """A float from the standard normal distribution, by the Box-Muller transform."""
    current("ti.randn")
    dtype = cook(float if dt is None else dt)
    if not dtype.is_float:
        raise TaichiTypeError(f"ti.randn gives ti.f32 or ti.f64, not {dtype}")
    return ops.sqrt(-2 * ops.log(1 - ops.random(dtype))) * ops.cos(dtype(math.tau) * ops.random(dtype))
