"""What a kernel's `for` iterates over, and the marks that are for the translator."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any

from . import matrix, scalar
from .errors import TaichiCompilationError, TaichiSyntaxError, TaichiTypeError
from .writer import MOST_EXPANSIONS, current


class ndrange:
    """Each argument is an axis's end, or its begin and end."""

    def __init__(self, *args: Any) -> None:
        if any(isinstance(arg, matrix.Matrix) for arg in args):
            raise TaichiTypeError("ti.ndrange takes no vector; for one axis to each component, write ti.ndrange(*v)")
        self.bounds = [(0, arg) if scalar.is_scalar(arg) else tuple(arg) for arg in args]
        for pair in self.bounds:
            if len(pair) != 2:
                raise TaichiSyntaxError("each argument of ti.ndrange is an integer, or a pair (begin, end)")
            if any(scalar.dtype_of(bound).is_float for bound in pair):
                raise TaichiTypeError("the bounds of ti.ndrange must be integers")

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*(range(*map(operator.index, pair)) for pair in self.bounds))

    def grouped(self) -> grouped:
        return grouped(self)


class grouped:
    """Gives a loop's indices as one vector."""

    def __init__(self, x: Any) -> None:
        self.space = x

    def __iter__(self) -> Iterator[matrix.Matrix]:
        if not isinstance(self.space, ndrange):
            raise TaichiSyntaxError("only a ti.ndrange can be grouped in a static loop")
        return (matrix.make(list(index), (len(index),)) for index in self.space)


def unrolled(space: Any) -> Iterator[Any]:
    """The items of a static loop. A range that is too long is refused before its first."""
    budget, plain = current().budget, space.space if isinstance(space, grouped) else space
    if isinstance(plain, range):
        budget.require(len(plain[: MOST_EXPANSIONS + 1]))
    elif isinstance(plain, ndrange):
        budget.require(math.prod(max(operator.index(end) - operator.index(begin), 1) for begin, end in plain.bounds))
    for item in space:
        budget.expand()
        yield item


def static(x: Any, *xs: Any) -> Any:
    """In a kernel, has Python compute its arguments; a loop over one is unrolled, and an `if` on one is decided."""
    return (x, *xs) if xs else x


def static_print(*args: Any, **options: Any) -> None:
    print(*args, **options)


def static_assert(cond: Any, msg: Any = None) -> None:
    if not cond:
        raise TaichiCompilationError("a static assertion failed" + ("" if msg is None else f": {msg}"))


def loop_config(
    *,
    block_dim: int | None = None,
    serialize: bool = False,
    parallelize: int | None = None,
    block_dim_adaptive: bool = True,
    bit_vectorize: bool = False,
) -> None:
    """For the next loop. `block_dim` counts only where that uses ti.simt.block, and the last two are hints."""
    writer = current("ti.loop_config")
    writer.serialises |= bool(serialize) or parallelize == 1
    if block_dim is not None:
        writer.block_dim = operator.index(block_dim)


def hint(*fields: Any) -> None:
    """Advice, such as where a GPU should keep fields, which changes no result."""


def assume_in_range(val: Any, base: Any, low: int, high: int) -> Any:
    return val
