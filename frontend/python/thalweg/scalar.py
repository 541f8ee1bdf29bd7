"""A kernel's scalars, with Taichi's type rules. Each operation writes one line of the kernel."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import host_arithmetic
from .dtypes import UNSIGNED, DataType, defaults, promote, u1, u8
from .errors import TaichiTypeError
from .operators import Operators
from .writer import Parameter, current

NUMBERS = (int, float, np.number, np.bool_)
_COMPARISONS = frozenset(["<", "<=", ">", ">=", "==", "!="])
_FLOAT_FUNCTIONS = frozenset(["sqrt", "sin", "cos", "tan", "asin", "acos", "tanh", "exp", "log"])


class Expr(Operators):
    """A value that is known only when the kernel runs."""

    __slots__ = ("constant", "dtype", "text")

    def __init__(self, dtype: DataType, text: str, constant: Any = None) -> None:
        self.dtype = dtype
        self.text = text
        self.constant = constant

    def _operate(self, name: str, *operands: Any) -> Any:
        return operate(name, *operands) if all(is_scalar(each) for each in operands) else NotImplemented

    def _not_known(self, hint: str) -> TaichiTypeError:
        return TaichiTypeError(f"this value is known only when the kernel runs, so {hint}")

    def __bool__(self) -> bool:
        raise self._not_known("plain Python cannot branch on it; put the code in a ti.func")

    def __float__(self) -> float:
        raise self._not_known("plain Python cannot compute with it; use the ti functions, such as ti.sin for math.sin")

    def __index__(self) -> int:
        if isinstance(self.constant, int):
            return int(self.constant)
        raise self._not_known(
            "it cannot index a Python list or be a static count; use ti.static, a ti.Vector or a field"
        )

    def __hash__(self) -> int:
        raise self._not_known("it cannot be in a set, or be a dict's key")

    def __repr__(self) -> str:
        return f"<a kernel's {self.dtype}>"


class Place(Expr):
    """A variable or a field's cell. It is read when it is used."""

    __slots__ = ("parameter", "target")

    def __init__(self, dtype: DataType, target: str, parameter: Parameter | None = None) -> None:
        super().__init__(dtype, f"bool({target})" if parameter and dtype is u1 else target)
        self.target = target
        self.parameter = parameter

    def written(self, value: Any) -> str:
        """The text of a value that goes into this place."""
        if isinstance(value, (int, np.integer)) and not self.dtype.is_float and self.dtype.convert(value) != value:
            lift(value)
        converted = cast(value, self.dtype)
        if not self.parameter:
            return converted.text
        self.parameter.is_written = True
        return cast(converted, self.dtype.stored).text


def is_scalar(value: Any) -> bool:
    return isinstance(value, (Expr, *NUMBERS))


def let(dtype: DataType, text: str) -> Expr:
    writer = current()
    name = writer.names.fresh("t")
    writer.emit(f"let {name} = {text}")
    return Expr(dtype, name)


def dtype_of(value: Any) -> DataType:
    if isinstance(value, Expr):
        return value.dtype
    if not isinstance(value, NUMBERS):
        raise TaichiTypeError(f"a number is needed here, not {describe(value)}")
    return (
        u1
        if isinstance(value, (bool, np.bool_))
        else defaults.ip
        if isinstance(value, (int, np.integer))
        else defaults.fp
    )


def describe(value: Any) -> str:
    return (
        "None"
        if value is None
        else f"a scalar {value.dtype}"
        if isinstance(value, Expr)
        else f"a {type(value).__name__}"
    )


def _literal(number: Any, dtype: DataType) -> Expr:
    if isinstance(number, (float, np.floating)) and not dtype.is_float:
        return let(dtype, f"{dtype.text}({_literal(number, defaults.fp).text})")
    number = dtype.convert(number)
    if dtype is u1:
        return Expr(dtype, "true" if number else "false", number)
    # A literal must fit its type, but a cast may overflow.
    overflows = dtype.bits == 32 and dtype.is_float and math.isfinite(number) and abs(number) > 3.4e38
    return Expr(dtype, f"f32(f64({number!r}))" if overflows else f"{dtype.text}({number!r})", number)


def lift(value: Any) -> Expr:
    if isinstance(value, Expr):
        return value
    dtype = dtype_of(value)
    if not dtype.is_float and dtype.convert(value) != value:
        raise TaichiTypeError(
            f"the integer {value} does not fit default_ip, {dtype}; give it a type, as in ti.i64({value}) or ti.u32({value})"
        )
    return _literal(value, dtype)


def cast(value: Any, dtype: DataType) -> Expr:
    """A Python number becomes the type directly, but a float becomes an integer through default_fp, as in Taichi."""
    if not isinstance(value, Expr):
        dtype_of(value)
        return _literal(value, dtype)
    if value.dtype is dtype:
        return value
    if isinstance(value.constant, int):
        return _literal(value.constant, dtype)
    return let(dtype, f"{dtype.text}({value.text})")


def _real(value: Expr) -> Expr:
    return value if value.dtype.is_float else cast(value, defaults.fp)


def _integral(name: str, *values: Expr) -> None:
    for value in values:
        if value.dtype.is_float:
            raise TaichiTypeError(f"{name} takes integers, not {value.dtype}")


def common(*values: Any) -> list[Expr]:
    lifted = [lift(each) for each in values]
    dtype = lifted[0].dtype
    for each in lifted:
        dtype = promote(dtype, each.dtype)
    return [cast(each, dtype) for each in lifted]


def _one_bit(name: str, *operands: Expr) -> Expr:
    """Arithmetic on u1 wraps, as on any other width."""
    result = operate(name, *(cast(each, u8) for each in operands))
    return result if result.dtype is u1 else let(u1, f"({result.text} & 1) != 0")


def _power(base: Expr, exponent: Expr) -> Expr:
    if exponent.dtype.is_float:
        base, exponent = common(base, exponent)
    count = exponent.constant
    if count == 0.5:
        return let(base.dtype, f"sqrt({base.text})")
    if count is not None and abs(count) <= 16 and count == int(count) and (count >= 0 or base.dtype.is_float):
        return let(base.dtype, f"{'1 / ' * (count < 0)}{base.text} ** {abs(int(count))}")
    return let(base.dtype, f"pow({base.text}, {cast(exponent, base.dtype).text})")


def _binary(name: str, a: Expr, b: Expr) -> Expr:
    if a.dtype is u1 and (b.dtype is u1 or name in ("<<", ">>", "**")) and name not in ("&", "|", "^", "==", "!=", "/"):
        return _one_bit(name, a, cast(b, u8)) if not b.dtype.is_float else _binary(name, cast(a, b.dtype), b)
    if name == "**":
        return _power(a, b)
    if name in ("<<", ">>"):
        _integral(name, a, b)
        return let(a.dtype, f"{a.text} {name} {cast(b, a.dtype).text}")
    if name in ("&", "|", "^"):
        _integral(name, a, b)
    a, b = common(_real(a), _real(b)) if name in ("/", "atan2") else common(a, b)
    if name in ("min", "max", "atan2"):
        return let(a.dtype, f"{name}({a.text}, {b.text})")
    return let(u1 if name in _COMPARISONS else a.dtype, f"{a.text} {name} {b.text}")


def _unary(name: str, a: Expr) -> Expr:
    if name in _FLOAT_FUNCTIONS:
        a = _real(a)
    elif name == "not" or (name == "invert" and a.dtype is u1):
        return let(u1, f"not {cast(a, u1).text}")
    elif name in ("floor", "ceil", "round") and not a.dtype.is_float:
        return a
    elif a.dtype is u1:
        return _one_bit(name, a)
    elif name in ("invert", "popcount", "clz"):
        _integral("~" if name == "invert" else name, a)
    return let(a.dtype, f"-{a.text}" if name == "neg" else f"~{a.text}" if name == "invert" else f"{name}({a.text})")


def operate(name: str, *operands: Any) -> Any:
    """On Python numbers alone, Python computes the result."""
    if not any(isinstance(each, Expr) for each in operands):
        for each in operands:
            dtype_of(each)
        return host_arithmetic.OPERATIONS[name](*operands)
    if name == "select":
        a, b = common(*operands[1:])
        return let(a.dtype, f"select({cast(operands[0], u1).text}, {a.text}, {b.text})")
    return (_unary if len(operands) == 1 else _binary)(name, *map(lift, operands))


def bit_cast(value: Any, dtype: DataType) -> Expr:
    value = lift(value)
    if value.dtype.bits != dtype.bits:
        raise TaichiTypeError(f"ti.bit_cast needs types of one size, not {value.dtype} and {dtype}")
    return value if value.dtype is dtype else let(dtype, f"bitcast({dtype.text}, {value.text})")


def shift_logically(value: Any, count: Any) -> Expr:
    value = lift(value)
    _integral("ti.bit_shr", value)
    return cast(cast(value, UNSIGNED[value.dtype.bits]) >> count, value.dtype)


def index_text(index: Any) -> str:
    dtype = dtype_of(index)
    if dtype.is_float:
        raise TaichiTypeError(f"an index must be an integer, not {dtype}; cast it with int()")
    return (
        cast(index, dtype.stored).text
        if isinstance(index, Expr)
        else f"i64({int(index)})"
        if abs(index) >= 1 << 31
        else str(int(index))
    )
