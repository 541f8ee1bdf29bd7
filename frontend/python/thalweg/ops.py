"""The functions of `ti` on scalars and matrices. On Python's numbers most compute at once."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import reduce
from typing import Any

from . import matrix, scalar
from .compound import coerce
from .dtypes import cook, defaults, is_scalar_type, promote, u1
from .errors import TaichiSyntaxError, TaichiTypeError
from .matrix import Matrix, elementwise, operate
from .scalar import Place
from .writer import current


def _function(name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        return operate(name, x)

    apply.__name__ = apply.__qualname__ = name
    return apply


sqrt, exp, log, abs = _function("sqrt"), _function("exp"), _function("log"), _function("abs")
sin, cos, tan, tanh = _function("sin"), _function("cos"), _function("tan"), _function("tanh")
asin, acos = _function("asin"), _function("acos")
popcnt, clz = _function("popcount"), _function("clz")


def cast(obj: Any, dtype: Any) -> Any:
    if not is_scalar_type(dtype):
        return coerce(obj, dtype)
    dtype = cook(dtype)
    if scalar.is_scalar(obj):
        return matrix.convert(obj, dtype)
    return matrix.as_matrix(obj).cast(dtype)


def bit_cast(obj: Any, dtype: Any) -> Any:
    return elementwise(lambda each: scalar.bit_cast(each, cook(dtype)), obj)


def bit_shr(x1: Any, x2: Any) -> Any:
    return elementwise(scalar.shift_logically, x1, x2)


def _whole(name: str) -> Callable[..., Any]:
    def apply(x: Any, dtype: Any = None) -> Any:
        return operate(name, x) if dtype is None else cast(operate(name, x), dtype)

    apply.__name__ = apply.__qualname__ = name
    return apply


floor, ceil, round = _whole("floor"), _whole("ceil"), _whole("round")


def rsqrt(x: Any) -> Any:
    return 1 / sqrt(x)


def atan2(x1: Any, x2: Any) -> Any:
    return operate("atan2", x1, x2)


def pow(base: Any, exponent: Any) -> Any:
    return operate("**", base, exponent)


def min(*args: Any) -> Any:
    return reduce(lambda a, b: operate("min", a, b), args)


def max(*args: Any) -> Any:
    return reduce(lambda a, b: operate("max", a, b), args)


def select(cond: Any, x1: Any, x2: Any) -> Any:
    """Both values are computed."""
    return operate("select", cond, x1, x2)


def _truncated_quotient(a: Any, b: Any) -> Any:
    if scalar.dtype_of(a).is_float or scalar.dtype_of(b).is_float:
        return a / b
    quotient = a // b
    return select((quotient < 0) & (quotient * b != a), -~quotient, quotient)


def raw_div(x1: Any, x2: Any) -> Any:
    """As in C: integers' quotients round toward zero."""
    return elementwise(_truncated_quotient, x1, x2)


def raw_mod(x1: Any, x2: Any) -> Any:
    """As in C: the remainder has the dividend's sign."""
    return elementwise(lambda a, b: select(((a < 0) != (b < 0)) & (a % b != 0), a % b - b, a % b), x1, x2)


def _like(x: Any, number: int) -> Any:
    """As in Taichi, a narrow integer is widened to a literal's type."""
    return elementwise(lambda each: matrix.convert(number, promote(scalar.dtype_of(each), defaults.ip)), x)


def zero(x: Any) -> Any:
    return _like(x, 0)


def one(x: Any) -> Any:
    return _like(x, 1)


def random(dtype: Any = float) -> Any:
    """A float in [0, 1), or any value of an integer type."""
    current("ti.random")
    dtype = cook(dtype)
    return scalar.let(dtype, "random(u8) > 127" if dtype is u1 else f"random({dtype.text})")


def _update(name: str, place: Any, value: Any) -> Any:
    if not isinstance(place, Place):
        raise TaichiSyntaxError(
            f"ti.atomic_{name} changes its first argument, which must be a field's cell or a variable"
        )
    if place.dtype.is_float and name in ("and", "or", "xor"):
        raise TaichiTypeError(f"ti.atomic_{name} takes integers, not {place.dtype}")
    if place.dtype is u1:
        name = {"add": "xor", "sub": "xor", "mul": "and", "min": "and", "max": "or"}.get(name, name)
    old = f"atomic_{name}({place.target}, {place.written(value)})"
    return scalar.let(place.dtype, f"bool({old})" if place.dtype is u1 else old)


ATOMICS: dict[str, Callable[[Any, Any], Any]] = {}


def _atomic(name: str) -> Callable[[Any, Any], Any]:
    def apply(x: Any, y: Any) -> Any:
        """Updates x, and returns what it held."""
        current(f"ti.atomic_{name}")
        if not isinstance(x, Matrix) and not scalar.is_scalar(y):
            raise TaichiTypeError(f"a scalar cannot be updated with {scalar.describe(y)}")
        if builtins.all(map(scalar.is_scalar, (x, y))) or isinstance(x, Matrix):
            return elementwise(lambda place, value: _update(name, place, value), x, y)
        return _update(name, x, y)

    apply.__name__ = apply.__qualname__ = f"atomic_{name}"
    ATOMICS[name] = apply
    return apply


atomic_add, atomic_sub, atomic_mul = _atomic("add"), _atomic("sub"), _atomic("mul")
atomic_min, atomic_max = _atomic("min"), _atomic("max")
atomic_and, atomic_or, atomic_xor = _atomic("and"), _atomic("or"), _atomic("xor")
