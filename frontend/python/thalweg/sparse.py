"""Asking about and changing what is active in a sparse tree. A node's indices count its own cells, from 0."""

from __future__ import annotations

from typing import Any

from . import matrix, ops, scalar, variables
from .compound import Struct
from .dtypes import i32, u1
from .errors import TaichiIndexError, TaichiTypeError
from .scalar import Expr
from .snode import SNode, root
from .storage import flat_index
from .writer import current


def _node(node: Any, what: str, kinds: tuple[str, ...]) -> SNode:
    current(f"ti.{what}")
    if not isinstance(node, SNode):
        raise TaichiTypeError(f"ti.{what} takes an SNode, such as x.parent(), not {scalar.describe(node)}")
    if node._kind not in kinds or not node._is_sparse():
        raise TaichiTypeError(
            f"ti.{what} takes a {' or '.join(kinds)} node in a sparse tree, but this is a {node._kind} node"
        )
    return node


def _list_node(node: Any, what: str) -> SNode:
    found = _node(node, what, ("dynamic",))
    if max(found._extents()) not in found._sizes:
        raise TaichiTypeError(f"ti.{what} needs the dynamic node's axis to come after those of the nodes above it")
    return found


def _call(what: str, node: SNode, indices: Any, *counts: int) -> str:
    given = flat_index(indices)
    if len(given) not in counts:
        raise TaichiIndexError(
            f"the node has {len(node.shape)} axes, so {what} takes {counts[0]} indices, not {len(given)}"
        )
    return f"{what}({', '.join([node._mask()._parameter('node').name, *map(scalar.index_text, given)])})"


def _value(dtype: Any, text: str) -> Expr:
    writer = current()
    name = writer.names.fresh("t")
    writer.emit(f"let {name} = {text}")
    return Expr(dtype, name)


def is_active(node: Any, indices: Any) -> Any:
    node = _node(node, "is_active", ("pointer", "bitmasked", "dynamic", "dense"))
    return _value(u1, _call("is_active", node, indices, len(node.shape)))


def activate(node: Any, indices: Any) -> None:
    node = _node(node, "activate", ("pointer", "bitmasked", "dynamic", "dense"))
    current().emit(_call("activate", node, indices, len(node.shape)))


def deactivate(node: Any, indices: Any) -> None:
    """A dynamic node loses the whole list."""
    node = _node(node, "deactivate", ("pointer", "bitmasked", "dynamic"))
    axes = len(node.shape)
    current().emit(_call("deactivate", node, indices, axes - (node._kind == "dynamic"), axes))


def length(node: Any, indices: Any) -> Any:
    node = _list_node(node, "length")
    return _value(i32, _call("length", node, indices, len(node.shape) - 1))


def _numbers_in(value: Any) -> list[Any]:
    if isinstance(value, (Struct, list, tuple)):
        return [number for member in value for number in _numbers_in(member)]
    return list(value.entries) if isinstance(value, matrix.Matrix) else [value]


def append(node: Any, indices: Any, val: Any) -> Any:
    """`val` has a number for each component of the node's fields. Gives the list's length before."""
    node = _list_node(node, "append")
    places, numbers = node._places(), _numbers_in(val)
    sizes = [place._components() for place in places]
    if places != node._children:
        raise TaichiTypeError("ti.append takes a dynamic node that holds its fields directly, with no node below it")
    if len(numbers) != sum(sizes):
        raise TaichiTypeError(f"a cell of the list holds {sum(sizes)} numbers, but {len(numbers)} are appended")
    position = _value(i32, _call("append", node, indices, len(node.shape) - 1))
    with current().braces(f"if {position.text} < {node.shape[-1]}"):
        for place, size in zip(places, sizes):
            own, numbers = numbers[:size], numbers[size:]
            if (field := place._field()) is not None:
                index = [each + first for each, first in zip([*flat_index(indices), position], place._first_index())]
                variables.assign(field._cell(index), matrix.make(own, field._element) if field._element else own[0])
    return position


class List:
    """What `x[i]` is in `x[i].append(v)` and its kin, where the last axis of x is a dynamic node's."""

    def __init__(self, place: SNode, indices: list[Any]) -> None:
        self._node = place.parent()
        self._indices = [each - first for each, first in zip(indices, place._first_index())]

    def append(self, val: Any) -> Any:
        return append(self._node, self._indices, val)

    def length(self) -> Any:
        return length(self._node, self._indices)

    def deactivate(self) -> None:
        deactivate(self._node, self._indices)


def list_at(field: Any, key: Any) -> List | None:
    place, indices = field.snode, flat_index(key)
    return List(place, indices) if place.parent()._kind == "dynamic" and len(indices) == len(place.shape) - 1 else None


def rescale_index(a: Any, b: Any, I: Any) -> Any:
    """The index in b of the place that I has in a. Each is a field or an SNode, and offsets play no part."""
    for each in (a, b):
        if not isinstance(getattr(each, "snode", each), SNode):
            raise TaichiTypeError(f"ti.rescale_index takes fields or SNodes, not {scalar.describe(each)}")
    index = [ops.cast(each, i32) if isinstance(each, Expr) else each for each in flat_index(I)]
    for axis, (_, old, new) in enumerate(zip(index, a.shape, b.shape)):
        index[axis] = index[axis] // (old // new) if old > new else index[axis] * (new // old)
    return matrix.Vector(index)


def deactivate_all_snodes() -> None:
    root.deactivate_all()
