"""What fields and ndarrays share: cells in kernels and on the host, fills, copies and NumPy."""

from __future__ import annotations

import importlib
import math
import operator
from typing import Any

import numpy as np

from . import _core, matrix, runtime, scalar, variables
from .dtypes import DataType, i32, u1
from .errors import TaichiIndexError, TaichiRuntimeError, TaichiTypeError
from .matrix import Matrix, Shape, Vector
from .regions import Box, box_of
from .scalar import Expr
from .writer import Parameter, active, current


def address(array: np.ndarray[Any, Any]) -> int:
    return int(array.__array_interface__["data"][0])


def flat_index(key: Any) -> list[Any]:
    """Vectors among the indices stand for their components."""
    if isinstance(key, (tuple, list, Matrix, np.ndarray)):
        return [each for item in key for each in flat_index(item)]
    return [] if key is None else [key]


class Cells:
    """A field or an array, as a kernel sees it."""

    dtype: DataType
    name = ""
    _called = ""  # by the first kernel that had a name for it
    _element: Shape

    def _axes(self) -> int:
        raise NotImplementedError

    def _type_text(self) -> str:
        cell = matrix.type_text(self.dtype.stored, self._element)
        return f"{cell}[{',' * (self._axes() - 1)}]" if self._axes() else "&" + cell

    def _parameter(self, hint: str = "x") -> Parameter:
        self._called = self._called or hint
        return current().parameter_for(self, self.name or hint, self._type_text())

    def _cell(self, key: Any, hint: str = "x") -> Any:
        indices = flat_index(key)
        if len(indices) != self._axes():
            raise TaichiIndexError(f"{self.name or hint} has {self._axes()} axes, but is indexed with {len(indices)}")
        parameter = self._parameter(hint)
        text = f"{parameter.name}[{', '.join(map(scalar.index_text, indices))}]" if indices else parameter.name
        return matrix.in_storage(self.dtype, self._element, text, parameter)

    def _fill_in_kernel(self, value: Any) -> None:
        writer = current()
        names = [writer.names.fresh("i") for _ in range(self._axes())]
        with writer.braces(f"parallel {', '.join(names)} in {self._parameter().name}" if names else "if true"):
            variables.assign(self._cell([Expr(i32, name) for name in names]), value)

    @property
    def n(self) -> int:
        if not self._element:
            raise AttributeError("a scalar's cells have no n")
        return self._element[0]

    @property
    def m(self) -> int:
        return math.prod(self._element) // self.n

    def __iter__(self) -> Any:
        raise TaichiTypeError("only a kernel's own `for` can loop over a field; on the host, use to_numpy()")


class _LiveMatrix(Matrix):
    """A cell, whose entries are read and written when they are used."""

    def __init__(self, owner: Storage, index: tuple[int, ...]) -> None:
        self.__dict__.update(_owner=owner, _index=index, shape=owner._element)

    @property
    def entries(self) -> list[Any]:  # type: ignore[override]
        return list(self._owner._get(self._index))

    def _store_all(self, positions: Any, value: Any) -> None:
        cell = self.__copy__()
        cell._store_all(positions, value)
        self._owner[self._index] = cell

    def __reduce__(self) -> Any:
        return matrix.make, (self.entries, self.shape)


class _LiveVector(_LiveMatrix, Vector):
    pass


class Storage(Cells):
    """Cells that the library holds."""

    shape: Any
    _handle: _core.Field

    def _axes(self) -> int:
        return len(self.shape)

    # ---- One cell ----

    def _host_index(self, key: Any) -> tuple[int, ...]:
        indices = key if type(key) is tuple and all(type(each) is int for each in key) else flat_index(key)
        if any(isinstance(each, slice) or each is ... for each in indices):
            raise TaichiTypeError("a field cannot be sliced; slice its to_numpy(), or use read_region and write_region")
        if len(indices) != self._axes():
            raise TaichiIndexError(f"the field has {self._axes()} axes, but is indexed with {len(indices)}")
        return tuple(map(operator.index, indices))

    def _get(self, index: tuple[int, ...]) -> tuple[Any, ...]:
        cell = self._handle.get(index)
        return tuple(map(bool, cell)) if self.dtype is u1 else cell

    def __getitem__(self, key: Any) -> Any:
        if active.writer:
            return self._cell(key)
        index = self._host_index(key)
        if not self._element:
            return self._get(index)[0]
        self._handle.check(index)
        return (_LiveVector if len(self._element) == 1 else _LiveMatrix)(self, index)

    def _numbers(self, value: Any) -> tuple[Any, ...]:
        """A cell's worth of them."""
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if scalar.is_scalar(value):
            return (self.dtype.convert(value),) * math.prod(self._element)
        given = matrix.as_matrix(value)
        if not self._element or (given.n, given.m) != (self.n, self.m):
            raise TaichiTypeError(f"a cell holds {matrix.describe(self._element)}, not {matrix.describe(given.shape)}")
        return tuple(map(self.dtype.convert, given.entries))

    def __setitem__(self, key: Any, value: Any) -> None:
        if active.writer:
            variables.assign(self._cell(key), variables.read(value))
        else:
            self._handle.set(self._host_index(key), self._numbers(value))

    # ---- All cells. Fills and copies are launches, so they join the graph ----

    def _bind(self, name: str, parameter: str, body: str, codes: tuple[int, ...]) -> _core.Binding:
        """Binds a kernel on x. Its launch takes the field, and then the other values."""
        running = runtime.running()
        key = self._type_text(), parameter, body
        if key not in running.plumbing:
            kernel = running.load(name, f"kernel {name}(x: {key[0]}{parameter and ', '}{parameter}) {{ {body} }}")
            running.plumbing[key] = _core.Binding(kernel, [(code, k) for k, code in enumerate((0, *codes))])
        binding: _core.Binding = running.plumbing[key]
        return binding

    def _each_cell(
        self, name: str, parameter: str, value: str, codes: tuple[int, ...], only_active: bool = True
    ) -> _core.Binding:
        """Binds a kernel that stores `value` in each cell of x."""
        indices = ", ".join(f"i{axis}" for axis in range(self._axes()))
        space = "x" if only_active else ", ".join(f"begin(x, {k})..end(x, {k})" for k in range(self._axes()))
        body = f"parallel {indices} in {space} {{ x[{indices}] = {value} }}" if indices else f"x = {value}"
        return self._bind(name, parameter, body, codes)

    def fill(self, val: Any) -> None:
        if active.writer:
            self._fill_in_kernel(val)
            return
        numbers, stored = self._numbers(val), self.dtype.stored
        parameter = "value: " + matrix.type_text(stored, self._element)
        self._each_cell("fill", parameter, "value", (stored.code,) * len(numbers)).launch(self._handle, *numbers)

    def copy_from(self, other: Storage) -> None:
        if not isinstance(other, Storage):
            raise TaichiTypeError(f"copy_from takes a field or an ndarray, not {scalar.describe(other)}")
        if (self.shape, self._element) != (other.shape, other._element):
            raise ValueError(f"cannot copy shape {other.shape + other._element} to shape {self.shape + self._element}")
        if active.writer:
            self._copy_in_kernel(other)
        else:
            self._copy(other, only_active=False)

    def _copy_in_kernel(self, other: Storage) -> None:
        writer = current()
        names = [writer.names.fresh("i") for _ in self.shape]
        ranges = ", ".join(f"0..{extent}" for extent in self.shape)
        with writer.braces(f"parallel {', '.join(names)} in {ranges}" if names else "if true"):
            target, source = (
                each._cell([Expr(i32, name) + first for name, first in zip(names, each._handle.offset())])
                for each in (self, other)
            )
            variables.assign(target, variables.read(source))

    def _copy(self, other: Storage, only_active: bool) -> None:
        indices = ", ".join(f"i{k} - begin(x, {k}) + begin(y, {k})" for k in range(self._axes()))
        value = f"y[{indices}]" if indices else "y"
        for dtype in dict.fromkeys([self.dtype, self.dtype.stored]):
            value = f"{matrix.type_text(dtype, self._element)}({value})"
        self._each_cell("copy", "y: " + other._type_text(), value, (0,), only_active).launch(
            self._handle, other._handle
        )

    def _on_host(self, what: str) -> None:
        if active.writer:
            raise TaichiRuntimeError(f"{what} cannot be called inside a kernel")

    def to_numpy(self, dtype: Any = None) -> np.ndarray[Any, Any]:
        self._on_host("to_numpy")
        array = np.empty(self.shape + self._element, self.dtype.numpy)
        self._handle.read(address(array), array.nbytes)
        return (
            array if dtype is None else array.astype(dtype.numpy if isinstance(dtype, DataType) else dtype, copy=False)
        )

    def from_numpy(self, arr: Any) -> None:
        self._on_host("from_numpy")
        given, wanted = np.asarray(arr), self.shape + self._element
        is_column = bool(self._element) and self.m == 1
        if given.shape not in ([(*self.shape, self.n), (*self.shape, self.n, 1)] if is_column else [wanted]):
            raise ValueError(f"the field has shape {wanted}, but the array has {given.shape}")
        if given.dtype.kind not in "biuf":
            raise TaichiTypeError(f"an array of {given.dtype} cannot be copied to a field of {self.dtype}")
        self._write(np.asarray(given, self.dtype.numpy, order="C"))

    def _write(self, array: np.ndarray[Any, Any]) -> None:
        self._handle.write(address(array), array.nbytes)

    def to_torch(self, device: Any = None) -> Any:
        return importlib.import_module("torch").from_numpy(self.to_numpy()).to(device)

    def from_torch(self, arr: Any) -> None:
        self.from_numpy(arr.detach().cpu().numpy())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self.to_numpy(dtype)

    # ---- Some cells ----

    def _box(self, key: Any) -> Box:
        return box_of(key, self._handle.offset(), self.shape)

    def read_region(self, key: Any) -> np.ndarray[Any, Any]:
        """A copy of the cells that indices and slices pick, as `np.s_[0, 2:5]` does. It waits only for what conflicts."""
        self._on_host("read_region")
        box = self._box(key)
        array = np.empty(box.shape + self._element, self.dtype.numpy)
        self._handle.read(address(array), array.nbytes, box.begin, box.end)
        return array

    def write_region(self, key: Any, values: Any) -> None:
        """The values are broadcast to the region."""
        self._on_host("write_region")
        box = self._box(key)
        array = np.empty(box.shape + self._element, self.dtype.numpy)
        array[...] = values
        self._handle.write(address(array), array.nbytes, box.begin, box.end)

    # ---- DLPack ----

    def __dlpack_device__(self) -> tuple[int, int]:
        try:
            return self._handle.device()
        except TaichiRuntimeError as error:
            raise BufferError(str(error)) from None

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        if copy and tuple(dl_device or self.__dlpack_device__()) == (1, 0):
            return self.to_numpy().__dlpack__(max_version=max_version) if max_version else self.to_numpy().__dlpack__()
        if copy or (dl_device and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a field is exported where it is, or copied to the CPU")
        self.__dlpack_device__()
        capsule = self._handle.export(self._element, bool(max_version and max_version[0] >= 1))
        if stream not in (None, -1):
            runtime.running().context.join_stream(stream, False)
        return capsule
