"""Trees of SNodes. Each child of a root is a block of memory of its own."""

from __future__ import annotations

import math
import operator
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from . import _core, matrix, ops, runtime
from .dtypes import u8, u64
from .errors import TaichiRuntimeError, TaichiSyntaxError, TaichiTypeError, UnsupportedError, lacks
from .runtime import Runtime
from .storage import Storage, flat_index
from .writer import Names, active

LETTERS = "ijklmnop"


@dataclass(frozen=True)
class Axis:
    number: int


def axes(*numbers: int) -> list[Axis]:
    if not all(0 <= number < len(LETTERS) for number in numbers):
        raise TaichiRuntimeError(f"a field has {len(LETTERS)} axes at most")
    return [Axis(number) for number in numbers]


def _missing(feature: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **options: Any) -> NoReturn:
        raise UnsupportedError(lacks(feature))

    return refuse


class Mask(Storage):
    """A node of a sparse tree, as the field that the kernel language makes of a node's name."""

    dtype, _element = u8, ()

    def __init__(self, node: SNode) -> None:
        self._node = node
        self.shape = node.shape

    @cached_property
    def _handle(self) -> _core.Field:  # type: ignore[override]
        self._node._allocate(runtime.running())
        handle: _core.Field = self.__dict__["_handle"]
        return handle


def _layout_names(fields: dict[SNode, Any]) -> dict[SNode, str]:
    """A layout must name all that it holds, and messages use those names. Fields' own names are given out first."""
    taken = Names()
    names = {
        node: taken.fresh(field.name.replace(".", "_")) for node, field in fields.items() if getattr(field, "name", "")
    }
    for node, field in fields.items():
        if node not in names:
            names[node] = taken.fresh((getattr(field, "_called", "") or "field") if node._field else node._kind)
    return names


# The tops of the sparse trees that have memory.
_allocated: weakref.WeakKeyDictionary[SNode, Runtime] = weakref.WeakKeyDictionary()


def _sparse_trees() -> list[SNode]:
    return [top for top, owner in _allocated.items() if owner is runtime.running()]


class SNode:
    """A root, a node with cells, or the place of one field. A root does not keep its children, nor a place its field, so
    fields go when the program drops them."""

    def __init__(self, above: SNode | None = None, sizes: dict[int, int] | None = None, field: Any = None) -> None:
        self._above = above
        self._sizes = sizes or {}
        self._children: list[SNode] = []
        self._field = field and weakref.ref(field)
        self._cell = field and (field.dtype.stored, field._element)
        self._kind = "root" if above is None else "place" if field else "dense"
        self._options: dict[str, int] = {}
        self._own_mask: Mask | None = None
        self._offset: tuple[int, ...] = ()
        self._is_apart = self._is_allocated = False
        if above is not None:
            above._adopt(self)

    def _adopt(self, child: SNode) -> None:
        if self._above is None:
            return
        if self._field or self._top()._is_allocated:
            raise TaichiRuntimeError("nothing can be added under this node, since its fields are in use")
        self._children.append(child)

    def _path(self) -> list[SNode]:
        """From the root's child down to this node."""
        return [] if self._above is None else [*self._above._path(), self]

    def _top(self) -> SNode:
        return self._path()[0]

    def _extents(self) -> dict[int, int]:
        path = self._path()
        return {
            axis: math.prod(node._sizes.get(axis, 1) for node in path)
            for axis in sorted({a for node in path for a in node._sizes})
        }

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._extents().values())

    def _first_index(self) -> tuple[int, ...]:
        return self._offset or (0,) * len(self.shape)

    def parent(self, n: int = 1) -> SNode | None:
        return self if n == 0 else self._above and self._above.parent(n - 1)

    def _add(self, kind: str, axes: Any, dimensions: Any, **options: int | None) -> SNode:
        if not isinstance(axes, (list, tuple)) or not all(isinstance(axis, Axis) for axis in axes):
            raise TaichiTypeError(f"a node's axes are ti.i, ti.ij or the like, not {axes!r}")
        sizes = list(map(operator.index, dimensions if hasattr(dimensions, "__iter__") else [dimensions]))
        sizes *= len(axes) if len(sizes) == 1 else 1
        if len(sizes) != len(axes) or len(set(axes)) != len(axes) or min(sizes, default=0) <= 0:
            raise TaichiRuntimeError(
                f"a node needs a positive size for each of its {len(axes)} distinct axes, not {dimensions!r}"
            )
        given = {name: operator.index(value) for name, value in options.items() if value is not None}
        if min(given.values(), default=1) < 1:
            raise TaichiRuntimeError("a capacity or a chunk's size must be positive")
        if kind == "dynamic" and (len(axes) != 1 or axes[0].number in self._extents()):
            raise TaichiRuntimeError("a dynamic node needs one axis, which no node above it has")
        node = SNode(self, dict(sorted((axis.number, size) for axis, size in zip(axes, sizes))))
        node._kind, node._options = kind, given
        return node

    def dense(self, axes: Any, dimensions: Any) -> SNode:
        return self._add("dense", axes, dimensions)

    def pointer(self, axes: Any, dimensions: Any, *, capacity: int | None = None) -> SNode:
        """`capacity` is the most cells that can be active at once."""
        return self._add("pointer", axes, dimensions, capacity=capacity)

    def bitmasked(self, axes: Any, dimensions: Any) -> SNode:
        return self._add("bitmasked", axes, dimensions)

    def dynamic(
        self, axis: Any, dimension: Any, chunk_size: int | None = None, *, capacity: int | None = None
    ) -> SNode:
        """`capacity` is the most chunks that all its lists can have at once."""
        return self._add("dynamic", axis, dimension, chunk=chunk_size, capacity=capacity)

    def place(self, *fields: Any, offset: Any = None) -> SNode:
        offsets = () if offset is None else tuple(map(operator.index, flat_index(offset)))
        if offsets and len(offsets) != len(self.shape):
            raise TaichiSyntaxError(f"{len(self.shape)} axes need as many offsets, not {len(offsets)}")
        for given in fields:
            if isinstance(given, (list, tuple)):
                self.place(*given, offset=offset)
                continue
            if not hasattr(given, "_leaves"):
                raise TaichiTypeError(f"only a field can be placed, not {given!r}")
            for field in given._leaves():
                if field._place is not None:
                    raise TaichiRuntimeError("the field has been placed already")
                field._place = SNode(self, field=field)
                field._place._offset = offsets
        return self

    quant_array = _missing("quantised types (quant_array)")
    lazy_grad = lazy_dual = _missing("automatic differentiation (lazy_grad and lazy_dual)")

    # ---- Sparse nodes ----

    def _is_sparse(self) -> bool:
        """Whether it or a node above it can have inactive cells."""
        return any(node._kind not in ("dense", "place") for node in self._path())

    def _mask(self) -> Mask:
        if not self._places():
            raise TaichiRuntimeError("no field is placed under this node, so it has no cells yet")
        self._own_mask = self._own_mask or Mask(self)
        return self._own_mask

    def _masked_nodes(self) -> list[SNode]:
        own = [self] if self._is_sparse() and not self._field and self._places() else []
        return own + [node for child in self._children for node in child._masked_nodes()]

    def deactivate_all(self) -> None:
        """Deactivates every cell of this node and of those below it. ti.root stands for all trees, a builder's too."""
        if self is root and active.writer:
            # The kernel would know only of the trees that were in use when it was first called.
            raise TaichiSyntaxError("a kernel cannot deactivate all trees; call deactivate_all on each, or on the host")
        if self._kind in ("root", "dense", "place"):
            for child in _sparse_trees() if self is root else self._children:
                child.deactivate_all()
        elif active.writer:
            if active.writer.depth and not active.writer.recording:
                raise TaichiSyntaxError("deactivate_all cannot be inside a loop or a branch; there, use ti.deactivate")
            active.writer.emit(f"deactivate_all({self._mask()._parameter('node').name})")
        elif self._top()._is_allocated and self._places():
            self._mask()._bind("deactivate_all", "", "deactivate_all(x)", ()).launch(self._mask()._handle)

    # ---- Memory ----

    def _places(self) -> list[SNode]:
        return [self] if self._field else [place for child in self._children for place in child._places()]

    def _components(self) -> int:
        return math.prod(self._cell[1])

    def _is_plain(self) -> bool:
        """Whether this top's tree is one row-major field."""
        places = self._places()
        return len(places) == 1 and len(places[0]._path()) <= 2 and not self._is_sparse()

    def _declaration(self, name_of: Callable[[SNode], str]) -> str:
        """The kernel language's text for the tree that this node is the top of."""
        places = self._places()
        if not self._is_plain():
            return f"layout {{ {self._layout(name_of)} }}"
        shape = f"[{', '.join(map(str, places[0].shape))}]" if places[0].shape else ""
        return f"field {name_of(places[0])}: {matrix.type_text(*places[0]._cell)}{shape}{' apart' * places[0]._is_apart}{places[0]._offset_text()}"

    def _offset_text(self) -> str:
        return f" offset({', '.join(map(str, self._offset))})" if self._offset else ""

    def _layout(self, name_of: Callable[[SNode], str]) -> str:
        if self._field:
            return f"place {name_of(self)}: {matrix.type_text(*self._cell)}{self._offset_text()}"
        sizes = ", ".join(f"{LETTERS[axis]}: {size}" for axis, size in self._sizes.items())
        name = f" {name_of(self)}" if self._is_sparse() else ""
        options = "".join(f" {option}({value})" for option, value in self._options.items())
        children = "; ".join(child._layout(name_of) for child in self._children if child._places())
        return f"{self._kind}{name}({sizes}){options} {{ {children} }}"

    def _allocate(self, owner: Runtime) -> None:
        """Gives each field and mask of this node's tree its handle."""
        top = self._top()
        fields: dict[SNode, Any] = {place: place._field() for place in top._places()}
        fields |= {node: node._mask() for node in top._masked_nodes()}
        if top._is_plain():
            name, code = fields[self].name or None, self._cell[0].code
            handles = [
                owner.context.create_field(
                    name, code, self._components(), self.shape, self._offset, self._is_apart, False
                )
            ]
        else:
            names = _layout_names(fields)
            declaration = top._declaration(names.__getitem__)
            handles = list(owner.context.load_fields(declaration, [names[node] for node in fields]))
        top._is_allocated = True
        if top._masked_nodes():
            _allocated[top] = owner
        for field, handle in zip(fields.values(), handles):
            if field is not None:
                field._handle = handle

    def _size(self) -> tuple[int, int, list[int]]:
        """The size and the alignment of one cell, and where its children start, as C lays a struct out."""
        if self._field:
            return self._cell[0].bits // 8 * math.prod(self._cell[1]), self._cell[0].bits // 8, []
        size, alignment, starts = 0, 1, []
        for child in self._children:
            own_size, own_alignment, _ = child._size()
            starts.append(size + -size % own_alignment)
            size, alignment = starts[-1] + own_size * math.prod(child._sizes.values()), max(alignment, own_alignment)
        return size + -size % alignment, alignment, starts


def get_addr(f: Any, indices: Any) -> Any:
    """A cell's byte offset in its tree. Kernels have no pointers, so it serves to compare addresses."""
    place: SNode = f if isinstance(f, SNode) else f.snode
    if place._is_apart:
        raise UnsupportedError(lacks("get_addr on a field with layout=ti.Layout.SOA"))
    if place._path() and place._top()._masked_nodes():
        raise UnsupportedError(lacks("get_addr in a sparse tree"))
    given = flat_index(indices)
    if len(given) != len(place.shape):
        raise TaichiSyntaxError(f"the field has {len(place.shape)} axes, but is indexed with {len(given)}")
    rest = {axis: index - first for axis, index, first in zip(place._extents(), given, place._first_index())}
    address = ops.cast(0, u64)
    for node in reversed(place._path()):
        stride = node._size()[0]
        for axis, size in reversed(node._sizes.items()):
            address += ops.cast(rest[axis] % size, u64) * ops.cast(stride, u64)
            rest[axis] //= size
            stride *= size
        if node._above and node._above._above:
            address += ops.cast(node._above._size()[2][node._above._children.index(node)], u64)
    return address


class FieldsBuilder(SNode):
    """A root whose fields can be destroyed together."""

    def __init__(self) -> None:
        super().__init__()
        self._is_final = False

    def _adopt(self, child: SNode) -> None:
        if self._is_final:
            raise TaichiRuntimeError("the FieldsBuilder has been finalized")
        self._children.append(child)

    def finalize(self, raise_warning: bool = True) -> FieldsBuilder:
        """An empty builder does no harm, so there is no warning to raise."""
        self._is_final = True
        return self

    def destroy(self) -> None:
        for place in self._places():
            if (field := place._field()) is not None:
                field._handle.close()
        for node in self._masked_nodes():
            node._mask()._handle.close()
            _allocated.pop(node._top(), None)


root = SNode()
