"""Arrays whose extents are arguments: ti.ndarray, and what a kernel sees of any array argument."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from . import ops, runtime
from .compound import MatrixType, StructType
from .dtypes import DataType, cook, i32
from .errors import TaichiRuntimeTypeError, TaichiTypeError, UnsupportedError, lacks
from .fields import Field, as_shape
from .matrix import Shape, describe
from .scalar import Expr
from .storage import Cells, Storage, flat_index
from .writer import Parameter, current


class ArrayKind(NamedTuple):
    """All that a kernel is specialised on."""

    dtype: DataType
    element: Shape
    axes: int


# Equal kinds are one object, which a launch can compare by address.
_KINDS: dict[ArrayKind, ArrayKind] = {}


class Ndarray(Storage):
    def __init__(self, dtype: Any, element: Shape, shape: Any) -> None:
        self._describe(cook(dtype), element, as_shape(shape))
        self._handle = runtime.running().context.create_field(
            None, self.dtype.code, math.prod(element), self.shape, (), False, True
        )

    def _describe(self, dtype: DataType, element: Shape, shape: Shape) -> None:
        self.dtype, self._element, self.shape = dtype, element, shape
        kind = ArrayKind(dtype, element, len(shape))
        self._kind = _KINDS.setdefault(kind, kind)

    @property
    def element_shape(self) -> Shape:
        return self._element

    @property
    def element_type(self) -> DataType | MatrixType:
        return MatrixType(self._element, self.dtype) if self._element else self.dtype

    grad = Field.grad

    def __deepcopy__(self, memo: Any) -> Ndarray:
        copy = make_ndarray(self.dtype, self._element, self.shape)
        copy.copy_from(self)
        return copy

    def __repr__(self) -> str:
        return f"<ti.ndarray of shape {self.shape}>"


class ScalarNdarray(Ndarray):
    def __init__(self, dtype: Any, arr_shape: Any) -> None:
        super().__init__(dtype, (), arr_shape)


class VectorNdarray(Ndarray):
    def __init__(self, n: int, dtype: Any, shape: Any) -> None:
        super().__init__(dtype, as_shape(n), shape)


class MatrixNdarray(Ndarray):
    def __init__(self, n: int, m: int, dtype: Any, shape: Any) -> None:
        super().__init__(dtype, as_shape((n, m)), shape)


def make_ndarray(dtype: DataType, element: Shape, shape: Any) -> Ndarray:
    if len(element) == 2:
        return MatrixNdarray(element[0], element[1], dtype, shape)
    return VectorNdarray(element[0], dtype, shape) if element else ScalarNdarray(dtype, shape)


def ndarray(dtype: Any, shape: Any, needs_grad: bool = False) -> Ndarray:
    """An array of zeros. Kernels that take it serve every size."""
    if needs_grad:
        raise UnsupportedError(lacks("automatic differentiation (needs_grad)"))
    if isinstance(dtype, StructType):
        raise UnsupportedError(lacks("ndarrays of structs; use a struct field"))
    if isinstance(dtype, MatrixType):
        return make_ndarray(dtype.dtype, dtype.get_shape(), shape)
    return make_ndarray(cook(dtype), (), shape)


def _cell_type(dtype: Any, element_dim: int | None, element_shape: Any) -> MatrixType:
    """The older way to say that an array's last axes make up its cells."""
    if isinstance(dtype, MatrixType):
        raise TypeError("element_dim and element_shape cannot go with a vector or matrix dtype, which says both")
    shape = (None,) * (element_dim or 0) if element_shape is None else as_shape(element_shape)
    if len(shape) > 2 or element_dim not in (None, len(shape)):
        raise ValueError("element_dim must be 0, 1 or 2, and the length of element_shape")
    return MatrixType(shape, dtype)


class NdarrayType:
    """The annotation of a parameter that takes a ti.ndarray, a NumPy array or a tensor. None stands for any."""

    def __init__(
        self,
        dtype: Any = None,
        ndim: int | None = None,
        element_dim: int | None = None,
        element_shape: Any = None,
        *,
        needs_grad: Any = None,
        boundary: str = "unsafe",
    ) -> None:
        if needs_grad:
            raise UnsupportedError(lacks("automatic differentiation (needs_grad)"))
        if isinstance(dtype, StructType):
            raise UnsupportedError(lacks("ndarrays of structs; use a struct field"))
        if boundary not in ("unsafe", "clamp"):
            raise ValueError(f'boundary must be "unsafe" or "clamp", not {boundary!r}')
        if element_dim is not None or element_shape is not None:
            dtype = _cell_type(dtype, element_dim, element_shape)
        self.element = dtype.shape if isinstance(dtype, MatrixType) else None if dtype is None else ()
        self.dtype = dtype._dtype if isinstance(dtype, MatrixType) else dtype
        self.ndim = ndim
        self.clamps = boundary == "clamp"

    def check(self, kind: ArrayKind, name: str) -> None:
        if self.dtype is not None and cook(self.dtype) is not kind.dtype:
            raise TaichiRuntimeTypeError(f"{name} must be an array of {cook(self.dtype)}, not of {kind.dtype}")
        wanted = self.element
        if wanted is not None and (
            len(wanted) != len(kind.element) or any(a not in (None, b) for a, b in zip(wanted, kind.element))
        ):
            raise TaichiRuntimeTypeError(
                f"each cell of {name} must be {describe(wanted)}, not {describe(kind.element)}"
            )
        if self.ndim not in (None, kind.axes):
            raise TaichiRuntimeTypeError(f"{name} must have ndim={self.ndim}, not {kind.axes}")


class ArrayArgument(Cells):
    def __init__(self, kind: ArrayKind, name: str, source: int, clamps: bool) -> None:
        self.dtype, self._element, self._count = kind
        self.name = name
        self._clamps = clamps
        self._own = current().add_parameter(name, self._type_text(), source)

    def _axes(self) -> int:
        return self._count

    def _parameter(self, hint: str = "x") -> Parameter:
        return self._own

    @property
    def shape(self) -> tuple[Expr, ...]:
        return tuple(Expr(i32, f"extent({self._own.name}, {axis})") for axis in range(self._count))

    @property
    def element_shape(self) -> Shape:
        return self._element

    def _cell(self, key: Any, hint: str = "x") -> Any:
        indices = flat_index(key)
        if self._clamps and len(indices) == self._count:
            indices = [ops.max(0, ops.min(index, extent - 1)) for index, extent in zip(indices, self.shape)]
        return super()._cell(indices, hint)

    __getitem__ = _cell

    def fill(self, val: Any) -> None:
        self._fill_in_kernel(val)

    def copy_from(self, other: Any) -> None:
        raise TaichiTypeError(
            f"copy_from compares shapes, but {self.name}'s is known only at the launch; copy in a loop"
        )
