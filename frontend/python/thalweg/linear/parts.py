"""What the decompositions share: checking and scaling an input, plane rotations, and sweeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import ops
from ..dtypes import DataType, cook, f32, f64
from ..errors import TaichiTypeError
from ..floats import binade
from ..matrix import Matrix, as_matrix, describe
from ..scalar import Expr
from ..variables import assign, declare, read
from ..writer import current

PAIRS = ((0, 1), (0, 2), (1, 2))


def square(name: str, given: Any, dt: Any, sizes: tuple[int, ...] = (2, 3)) -> Matrix:
    """The input in the type to compute in."""
    matrix, dtype = as_matrix(given), cook(float if dt is None else dt)
    if matrix.shape not in [(n, n) for n in sizes]:
        wanted = " or ".join(f"{n}x{n}" for n in sizes)
        raise TaichiTypeError(f"ti.{name} takes a {wanted} matrix, not {describe(matrix.shape)}")
    if not dtype.is_float:
        raise TaichiTypeError(f"ti.{name} computes in ti.f32 or ti.f64, not {dtype}")
    return matrix.cast(dtype)


def precision(value: Any) -> DataType:
    return value.dtype if isinstance(value, Expr) else f64


def like(value: Any, number: float) -> Any:
    """A plain literal would take the default type, and so widen an f32 or lose an f64's digits."""
    return ops.cast(number, value.dtype) if isinstance(value, Expr) else float(number)


def scaled(matrix: Matrix) -> tuple[Any, Any]:
    """The matrix with its largest entry near 1, so that squares stay in range, and the power of two taken out."""
    power, reciprocal = binade(abs(matrix).max())
    return matrix * reciprocal, power


def negated_if(condition: Any, value: Any) -> Any:
    return ops.select(condition, -value, value)


def exchanged_if(condition: Any, a: Any, b: Any) -> tuple[Any, Any]:
    return ops.select(condition, b, a), ops.select(condition, a, b)


def _tiny(value: Any) -> Any:
    """A square below this has lost digits to underflow, and is nothing beside a scaled matrix."""
    return like(value, 1e-30 if precision(value) is f32 else 1e-290)


def direction(x: Any, y: Any) -> tuple[Any, Any]:
    """The cosine and sine of (x, y), which are entries of a scaled matrix. No direction counts as (1, 0)."""
    length_squared = x * x + y * y
    is_nothing = length_squared < _tiny(x)
    factor = like(x, 1) / ops.sqrt(ops.select(is_nothing, 1, length_squared))
    return ops.select(is_nothing, 1, x * factor), ops.select(is_nothing, 0, y * factor)


def jacobi(p: Any, q: Any, r: Any) -> tuple[Any, Any, Any]:
    """The cosine, sine and tangent of the smallest turn that makes [[p, q], [q, r]] diagonal.

    The diagonal is then p + tangent * q, r - tangent * q.
    """
    rounding_squared = like(p, 2.0**-50 if precision(p) is f32 else 2.0**-108)
    q_squared, half = q * q, (p - r) * like(p, 0.5)
    is_done = q_squared <= ops.max(rounding_squared * abs(p * r), _tiny(p))
    far = negated_if(half <= 0, abs(half) + ops.sqrt(half * half + q_squared))
    tangent = ops.select(is_done, 0, q) / ops.select(is_done, 1, far)
    cosine = like(p, 1) / ops.sqrt(1 + tangent * tangent)
    return cosine, tangent * cosine, tangent


def turned(c: Any, s: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """Two scalars or vectors, in axes that are turned by this cosine and sine."""
    return c * a + s * b, c * b - s * a


def axes_like(value: Any) -> list[Any]:
    return [Matrix([like(value, i == j) for j in range(3)]) for i in range(3)]


def converge(sweep: Callable[[list[Any]], list[Any]], state: list[Any]) -> list[Any]:
    """Runs enough Jacobi sweeps over a list of vectors. A kernel gets a loop, which keeps its code short."""
    first = state[0][0]
    count = 4 if precision(first) is f32 else 6
    if not isinstance(first, Expr):
        for _ in range(count):
            state = sweep(state)
        return state
    writer, places = current(), declare(state, "jacobi")
    with writer.braces(f"for {writer.names.fresh('sweep')} in 0..{count}"):
        assign(places, sweep(read(places)))
    return list(read(places))
