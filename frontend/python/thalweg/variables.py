"""A kernel's variables: declaring, reading and assigning values of any structure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import matrix, scalar
from .compound import Struct, leaves, members_of
from .errors import TaichiSyntaxError, TaichiTypeError
from .matrix import Matrix
from .scalar import Expr, Place
from .writer import current


class Variables(list[Any]):
    """A list that a kernel has made a variable, so that its items may be places."""

    def __init__(self, items: Iterable[Any]) -> None:
        super().__init__(items)
        self.depth = current().depth


# Not their subclasses, such as text and named tuples, which would lose what they are.
_PLAIN = (list, tuple, Variables)


def _holds_place(value: Any) -> bool:
    if type(value) in _PLAIN:
        return any(map(_holds_place, value))
    if isinstance(value, (Matrix, Struct)):
        return any(map(_holds_place, leaves(value)))
    return isinstance(value, Place)


def read(value: Any) -> Any:
    """The value as it is now, whatever is later written to its places."""
    if isinstance(value, Place):
        return scalar.let(value.dtype, value.text)
    if isinstance(value, Matrix):
        return matrix.make([read(each) for each in value.entries], value.shape)
    if isinstance(value, Struct):
        return value._with({name: read(value[name]) for name in value.keys})
    if isinstance(value, Variables):
        return [read(each) for each in value]
    return type(value)(map(read, value)) if type(value) in _PLAIN and _holds_place(value) else value


def reserve(like: Any, hint: str) -> Any:
    """Zeroed variables for a value of this type. What is not made of numbers stands for itself."""
    if isinstance(like, Struct):
        return like._with({name: reserve(like[name], f"{hint}_{name}") for name in like.keys})
    if type(like) in _PLAIN:
        return Variables(reserve(each, hint) for each in like)
    if isinstance(like, dict):
        return {key: reserve(each, hint) for key, each in like.items()}
    if not isinstance(like, Matrix) and not scalar.is_scalar(like):
        return like
    dtype, shape = (like._dtype(), like.shape) if isinstance(like, Matrix) else (scalar.dtype_of(like), ())
    writer = current()
    name = writer.names.fresh(hint)
    writer.emit(f"var {name}: {matrix.type_text(dtype, shape)}")
    return matrix.in_storage(dtype, shape, name)


def declare(value: Any, hint: str) -> Any:
    """New variables that hold the value."""
    if scalar.is_scalar(value):
        value, writer = scalar.lift(value), current()
        place = Place(value.dtype, writer.names.fresh(hint))
        writer.emit(f"var {place.target} = {value.text}")
        return place
    if type(value) in _PLAIN:
        return Variables(declare(each, hint) for each in value)
    if isinstance(value, dict):
        return {key: declare(each, hint) for key, each in value.items()}
    places = reserve(value, hint)
    assign(places, value)
    return places


def assign(target: Any, value: Any) -> None:
    """Casts to the target's type. The value holds no places."""
    if target is value and not scalar.is_scalar(target):
        return
    if isinstance(target, Place):
        if isinstance(value, Matrix):
            raise TaichiTypeError(f"{matrix.describe(value.shape)} cannot be assigned to a scalar {target.dtype}")
        current().emit(f"{target.target} = {target.written(value)}")
    elif isinstance(target, Matrix):
        source = value if scalar.is_scalar(value) else matrix.as_matrix(value)
        if isinstance(source, Matrix) and (source.n, source.m) != (target.n, target.m):
            raise TaichiTypeError(
                f"{matrix.describe(source.shape)} cannot be assigned to {matrix.describe(target.shape)}"
            )
        for k, entry in enumerate(target.entries):
            assign(entry, source.entries[k] if isinstance(source, Matrix) else source)
    elif isinstance(target, Struct):
        for name, each in members_of(value, target.keys).items():
            assign(target[name], each)
    elif isinstance(target, Variables):
        for place, each in zip(target, unpack(value, len(target))):
            assign(place, each)
    elif isinstance(target, Expr):
        raise TaichiSyntaxError(
            "a kernel's argument, a loop's index or a computed value cannot be assigned; copy it to a variable"
        )
    else:
        raise TaichiSyntaxError(
            f"a kernel can assign only to its own variables and to cells of fields, not to {scalar.describe(target)} of Python's"
        )


def unpack(value: Any, count: int | None) -> list[Any]:
    if not isinstance(value, (list, tuple, range, np.ndarray, Matrix, Struct)):
        raise TaichiSyntaxError(f"{scalar.describe(value)} cannot be unpacked")
    if isinstance(value, Matrix) and value.m > 1:
        raise TaichiSyntaxError("a matrix with several columns cannot be unpacked")
    items = list(value.entries if isinstance(value, Matrix) else value)
    if count not in (None, len(items)):
        raise TaichiSyntaxError(f"{len(items)} values cannot be unpacked into {count} targets")
    return items
