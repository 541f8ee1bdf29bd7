"""Scalar, matrix and struct fields."""

from __future__ import annotations

import enum
import math
import operator
from functools import cached_property
from typing import Any

import numpy as np

from . import _core, runtime, snode
from .compound import MatrixType, Struct, StructType, make_struct, members_of
from .dtypes import DataType, cook
from .errors import MissingNameError, TaichiRuntimeError, TaichiSyntaxError, UnsupportedError, lacks
from .matrix import Shape
from .storage import Storage
from .writer import active


class Layout(enum.Enum):
    AOS = enum.auto()
    SOA = enum.auto()


def as_shape(given: Any) -> Shape:
    try:
        return tuple(map(operator.index, given if hasattr(given, "__iter__") else [given]))
    except TypeError:
        raise TypeError(f"a shape or an offset is an integer or a tuple of integers, not {given!r}") from None


class Field:
    """What all kinds of field are instances of."""

    name: str
    shape: Any
    snode: Any

    def parent(self, n: int = 1) -> Any:
        return self.snode.parent(n)

    def _leaves(self) -> list[PlacedField]:
        raise NotImplementedError

    @property
    def grad(self) -> Any:
        raise MissingNameError(lacks("automatic differentiation (.grad and .dual)"))

    dual = grad

    def to_paddle(self, *args: Any, **options: Any) -> Any:
        raise UnsupportedError(lacks("Paddle tensors (to_paddle and from_paddle)"))

    from_paddle = to_paddle


class PlacedField(Field, Storage):
    def __init__(self, dtype: DataType, element: Shape, name: str) -> None:
        self.dtype = dtype
        self.name = name
        self._element = element
        self._program = runtime.running()
        self._place: snode.SNode | None = None

    def _leaves(self) -> list[PlacedField]:
        return [self]

    @property
    def snode(self) -> Any:
        if self._place is None:
            raise TaichiRuntimeError(
                "the field has no shape yet: give it shape=, or place it, as in ti.root.dense(...).place(x)"
            )
        return self._place

    @cached_property
    def shape(self) -> Any:
        return self.snode.shape

    @cached_property
    def _handle(self) -> _core.Field:  # type: ignore[override]
        """A tree gets its memory when one of its fields is first used."""
        self.snode._allocate(self._program)
        handle: _core.Field = self.__dict__["_handle"]
        return handle

    def _write(self, array: np.ndarray[Any, Any]) -> None:
        """As in Taichi, an array goes only into the active cells."""
        if not self.snode._is_sparse():
            super()._write(array)
            return
        staged = make_field(self.dtype, self._element, self.shape)
        staged._write(array)
        self._copy(staged, only_active=True)

    def __str__(self) -> str:
        return repr(self) if active.writer or self._place is None else str(self.to_numpy())


class ScalarField(PlacedField):
    def __repr__(self) -> str:
        return "<ti.field>"


class MatrixField(PlacedField):
    @property
    def ndim(self) -> int:
        return len(self._element)

    def _host_shape(self, keep_dims: bool) -> Shape:
        return (*self.shape, self.n, self.m) if keep_dims or self.m > 1 else (*self.shape, self.n)

    def to_numpy(self, keep_dims: bool = False, dtype: Any = None) -> np.ndarray[Any, Any]:  # type: ignore[override]
        return super().to_numpy(dtype).reshape(self._host_shape(keep_dims))

    def to_torch(self, device: Any = None, keep_dims: bool = False) -> Any:
        return super().to_torch(device).reshape(self._host_shape(keep_dims))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self.to_numpy(dtype=dtype)

    def get_scalar_field(self, *indices: int) -> Any:
        raise UnsupportedError(lacks("get_scalar_field; layout=ti.Layout.SOA keeps the components apart"))

    def __repr__(self) -> str:
        return f"<{self.n}x{self.m} ti.Matrix.field>"


class _LiveStruct(Struct):
    """A cell, whose members are read and written when they are used."""

    def __init__(self, owner: StructField, key: Any) -> None:
        self.__dict__.update(entries=owner.field_dict, methods=owner._methods, _key=key)

    def __getitem__(self, name: str) -> Any:
        return self.entries[name][self._key]

    def __setitem__(self, name: str, value: Any) -> None:
        self.entries[name][self._key] = value

    @property
    def items(self) -> Any:
        return list(zip(self.entries, self))


class StructField(Field):
    """A field for each member."""

    def __init__(self, members: dict[str, Any], methods: dict[str, Any], name: str) -> None:
        self.field_dict = members
        self.name = name
        self._methods = methods
        self.__dict__.update({key: each for key, each in members.items() if not hasattr(StructField, key)})

    def _leaves(self) -> list[PlacedField]:
        return [leaf for member in self.field_dict.values() for leaf in member._leaves()]

    @property
    def keys(self) -> list[str]:
        return list(self.field_dict)

    @property
    def snode(self) -> Any:
        return self._leaves()[0].snode

    @property
    def shape(self) -> Any:
        return self._leaves()[0].shape

    def get_member_field(self, key: str) -> Any:
        return self.field_dict[key]

    def _cell(self, key: Any, hint: str = "x") -> Struct:
        return make_struct(
            {name: each._cell(key, f"{hint}_{name}") for name, each in self.field_dict.items()}, self._methods
        )

    def __getitem__(self, key: Any) -> Struct:
        if active.writer:
            return self._cell(key)
        first = self._leaves()[0]
        index = first._host_index(key)
        first._handle.check(index)
        return _LiveStruct(self, index)

    def __setitem__(self, key: Any, value: Any) -> None:
        for name, each in members_of(value, self.keys).items():
            self.field_dict[name][key] = each

    __iter__ = Storage.__iter__

    def fill(self, val: Any) -> None:
        for name, each in members_of(val, self.keys).items():
            self.field_dict[name].fill(each)

    def copy_from(self, other: StructField) -> None:
        for name, each in members_of(other.field_dict, self.keys).items():
            self.field_dict[name].copy_from(each)

    def to_numpy(self) -> dict[str, Any]:
        return {name: each.to_numpy() for name, each in self.field_dict.items()}

    def from_numpy(self, array_dict: dict[str, Any]) -> None:
        for name, each in members_of(array_dict, self.keys).items():
            self.field_dict[name].from_numpy(each)

    def to_torch(self, device: Any = None) -> dict[str, Any]:
        return {name: each.to_torch(device) for name, each in self.field_dict.items()}

    def from_torch(self, array_dict: dict[str, Any]) -> None:
        for name, each in members_of(array_dict, self.keys).items():
            self.field_dict[name].from_torch(each)

    def __repr__(self) -> str:
        return f"<ti.Struct.field of {', '.join(self.keys)}>"


def make_field(
    dtype: DataType,
    element: Shape,
    shape: Any = None,
    order: str | None = None,
    name: str = "",
    offset: Any = None,
    needs_grad: bool = False,
    needs_dual: bool = False,
    layout: Layout = Layout.AOS,
) -> PlacedField:
    if active.writer:
        raise TaichiSyntaxError("a field cannot be created inside a kernel")
    if needs_grad or needs_dual:
        raise UnsupportedError(lacks("automatic differentiation (needs_grad and needs_dual)"))
    if not isinstance(layout, Layout):
        raise TypeError(f"layout must be ti.Layout.AOS or ti.Layout.SOA, not {layout!r}")
    made = (MatrixField if element else ScalarField)(dtype, as_shape(element), name)
    if shape is None:
        if offset is not None or order is not None:
            raise TaichiSyntaxError("a field with an offset or an order needs a shape")
        return made
    sizes = as_shape(shape)
    letters = snode.LETTERS[: len(sizes)]
    if order is not None and sorted(order) != list(letters):
        raise TaichiSyntaxError(f"the order of {len(sizes)} axes is the letters {letters} in some order, not {order!r}")
    node = snode.root
    if order in (None, letters):
        node = node.dense(snode.axes(*range(len(sizes))), sizes) if sizes else node
    else:
        for axis in map(letters.index, order or ""):
            node = node.dense(snode.axes(axis), sizes[axis])
    node.place(made, offset=offset)
    made.snode._is_apart = layout is Layout.SOA and math.prod(element) > 1
    # Asked for now, so that a field too large for memory fails on its own line.
    made.snode._allocate(made._program)
    return made


def field(dtype: Any, shape: Any = None, order: str | None = None, name: str = "", *args: Any, **options: Any) -> Any:
    """A field of zeros. With no shape, it must be placed in an SNode before it is used."""
    if isinstance(dtype, StructType):
        members = {
            key: field(each, shape, order, name and f"{name}.{key}", *args, **options)
            for key, each in dtype.members.items()
        }
        return StructField(members, dtype.methods, name)
    if isinstance(dtype, MatrixType):
        return make_field(dtype.dtype, dtype.get_shape(), shape, order, name, *args, **options)
    return make_field(cook(dtype), (), shape, order, name, *args, **options)
