"""Vectors and matrices, of Python numbers or of a kernel's scalars."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from . import scalar
from .dtypes import DataType, cook, i32, promote, u1
from .errors import TaichiIndexError, TaichiSyntaxError, TaichiTypeError
from .operators import Operators
from .scalar import Expr, Place
from .writer import Parameter, active, current, tracing

Shape = tuple[int, ...]
SEQUENCES = (list, tuple, np.ndarray, range)
_MOST_ENTRIES = 1024
_SWIZZLES = ("xyzw", "rgba", "stpq")


class Matrix(Operators):
    """`entries` are row-major. In a variable or a cell they are places, and `storage` names them as one vector."""

    entries: list[Any]
    shape: Shape
    storage: tuple[str, Parameter | None] | None = None

    def __init__(self, arr: Any, dt: Any = None) -> None:
        rows = list(arr.to_list() if isinstance(arr, Matrix) else arr.tolist() if isinstance(arr, np.ndarray) else arr)
        nested = [isinstance(row, (Matrix, *SEQUENCES)) for row in rows]
        if not rows or (any(nested) and (not all(nested) or len({len(row) for row in rows}) > 1)):
            raise TaichiTypeError("a vector needs one or more numbers, and a matrix rows of equal length")
        entries = [each for row in rows for each in row] if nested[0] else rows
        self.__dict__["shape"] = (len(rows), len(rows[0])) if nested[0] else (len(rows),)
        self.__dict__["entries"] = _unified(entries) if dt is None else [convert(each, cook(dt)) for each in entries]

    def _operate(self, name: str, *operands: Any) -> Any:
        if not tracing() and any(isinstance(each, np.ndarray) for each in operands):
            # On the host, NumPy's arrays bring their broadcasting.
            operands = tuple(each.tolist() for each in np.broadcast_arrays(*operands))
        return operate(name, *operands)

    # ---- Shape and access ----

    @property
    def n(self) -> int:
        return self.shape[0]

    @property
    def m(self) -> int:
        return self.shape[1] if self.ndim == 2 else 1

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def get_shape(self) -> Shape:
        return self.shape

    def _dtype(self) -> DataType:
        return reduce(promote, map(scalar.dtype_of, self.entries))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_list())

    def to_list(self) -> list[Any]:
        entries = self.entries
        return list(entries) if self.ndim == 1 else [entries[at : at + self.m] for at in range(0, len(entries), self.m)]

    def to_numpy(self) -> np.ndarray[Any, Any]:
        return np.array(self.to_list())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.to_list(), dtype)

    def _indices(self, key: Any) -> list[Any]:
        indices = list(key) if isinstance(key, (tuple, list, Matrix)) else [key]
        if len(indices) == 2 and self.ndim == 1 and isinstance(indices[1], int) and indices[1] == 0:
            return indices[:1]
        if len(indices) != self.ndim:
            raise TaichiIndexError(f"{describe(self.shape)} takes {self.ndim} indices, not {len(indices)}")
        return indices

    def _choose(self, indices: list[Any]) -> tuple[list[int], Shape]:
        """The entries that constant indices and slices name, and the shape that they make."""
        positions, shape = [0], []
        for index, size in zip(indices, self.shape):
            if isinstance(index, slice):
                chosen = range(size)[index]
                shape.append(len(chosen))
            elif (0 if tracing() else -size) <= operator.index(index) < size:
                chosen = range(operator.index(index) % size, size)[:1]
            else:
                raise TaichiIndexError(f"index {operator.index(index)} is out of range for {describe(self.shape)}")
            positions = [before * size + each for before in positions for each in chosen]
        if not positions:
            raise TaichiIndexError("the slice is empty")
        return positions, tuple(shape)

    def _at_run_time(self, indices: list[Any]) -> Any:
        if any(isinstance(index, slice) for index in indices):
            axes = [range(size)[i] if isinstance(i, slice) else [i] for i, size in zip(indices, self.shape)]
            entries = [self._at_run_time([row, column]) for row in axes[0] for column in axes[1]]
            return make(entries, (len(entries),))
        for index in indices:
            scalar.index_text(index)
        if len(self.entries) == 1:
            return self.entries[0]
        position = indices[0] if self.ndim == 1 else scalar.cast(indices[0], i32) * self.m + indices[1]
        if self.ndim == 2 and current().rules.raises_out_of_range:
            # Or a column that is out of range would name an entry of another row, and go unreported.
            column = scalar.cast(indices[1], i32)
            position = scalar.operate("select", (column >= 0) & (column < self.m), position, -1)
        text = scalar.index_text(position)
        if self.storage:
            return Place(self._dtype(), f"{self.storage[0]}[{text}]", self.storage[1])
        _check_size(self.shape)
        table = scalar.let(self._dtype(), "[" + ", ".join(each.text for each in scalar.common(*self.entries)) + "]")
        return scalar.let(table.dtype, f"{table.text}[{text}]")

    def __getitem__(self, key: Any) -> Any:
        indices = self._indices(key)
        if any(isinstance(index, Expr) and not isinstance(index.constant, int) for index in indices):
            return self._at_run_time(indices)
        positions, shape = self._choose(indices)
        entries = self.entries
        return make([entries[at] for at in positions], shape) if shape else entries[positions[0]]

    def _store(self, position: int, value: Any) -> None:
        entry = self.entries[position]
        if isinstance(entry, Place):
            current().emit(f"{entry.target} = {entry.written(value)}")
        elif tracing():
            raise TaichiSyntaxError("a kernel can change only its own variables and fields, not a Python value")
        else:
            self.entries[position] = _in_kind_of(entry, value)

    def _store_all(self, positions: Sequence[int], value: Any) -> None:
        values = [value] * len(positions) if scalar.is_scalar(value) else list(as_matrix(value).entries)
        if len(values) != len(positions):
            raise TaichiTypeError(f"{len(positions)} values are needed here, not {len(values)}")
        for position, each in zip(positions, values):
            self._store(position, each)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._store_all(self._choose(self._indices(key))[0], value)

    def _swizzle(self, name: str) -> list[int]:
        for letters in _SWIZZLES:
            if len(name) <= 4 and all(letter in letters for letter in name):
                positions = [letters.index(letter) for letter in name]
                if self.m > 1 or max(positions) >= self.n:
                    raise AttributeError(f"{describe(self.shape)} has no .{name}")
                return positions
        raise AttributeError(f"a vector or a matrix has no attribute {name}")

    def __getattr__(self, name: str) -> Any:
        positions, entries = self._swizzle(name), self.entries
        return entries[positions[0]] if len(name) == 1 else make([entries[at] for at in positions], (len(name),))

    def __setattr__(self, name: str, value: Any) -> None:
        self._store_all(self._swizzle(name), value)

    def fill(self, val: Any) -> None:
        self._store_all(range(len(self.entries)), val)

    def __bool__(self) -> bool:
        if len(self.entries) > 1:
            raise TaichiTypeError("a vector or a matrix is neither true nor false; use .any(), .all() or ti.select")
        return bool(self.entries[0])

    def __copy__(self) -> Matrix:
        return make(list(self.entries), self.shape)

    def __str__(self) -> str:
        return f"<{describe(self.shape)}>" if isinstance(self.entries[0], Expr) else str(self.to_numpy())

    __repr__ = __str__

    # ---- Arithmetic ----

    def cast(self, dtype: Any) -> Matrix:
        return make([convert(each, cook(dtype)) for each in self.entries], self.shape)

    def _fold(self, name: str) -> Any:
        return reduce(lambda a, b: scalar.operate(name, a, b), _operands(self.entries))

    def sum(self) -> Any:
        return self._fold("+")

    def min(self) -> Any:
        return self._fold("min")

    def max(self) -> Any:
        return self._fold("max")

    def any(self) -> Any:
        return self.cast(u1)._fold("|")

    def all(self) -> Any:
        return self.cast(u1)._fold("&")

    def dot(self, other: Any) -> Any:
        return (self * _vector(other, "dot", len(self.entries)).reshaped(self.shape)).sum()

    def reshaped(self, shape: Shape) -> Matrix:
        return make(self.entries, shape)

    def norm_sqr(self) -> Any:
        return (self * self).sum()

    def norm(self, eps: Any = 0) -> Any:
        square = self.norm_sqr()
        return scalar.operate("sqrt", square if isinstance(eps, int) and eps == 0 else square + eps)

    def norm_inv(self, eps: Any = 0) -> Any:
        return 1 / self.norm(eps)

    def normalized(self, eps: Any = 0) -> Any:
        norm = self.norm()
        return self * operate_on_entries("/", 1, norm if isinstance(eps, int) and eps == 0 else norm + eps)

    def cross(self, other: Any) -> Any:
        a, b = _operands(self.entries), _vector(other, "cross", len(self.entries)).entries
        if len(a) == 2:
            return a[0] * b[1] - a[1] * b[0]
        if len(a) != 3:
            raise TaichiTypeError("cross takes vectors of 2 or 3 components")
        return Vector([a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)])

    def outer_product(self, other: Any) -> Matrix:
        columns = _vector(other, "outer_product").entries
        return Matrix([[a * b for b in columns] for a in _operands(_vector(self, "outer_product").entries)])

    def transpose(self) -> Matrix:
        if self.ndim == 1:
            raise TaichiTypeError("a vector has no transpose; for a @ b.transpose(), write a.outer_product(b)")
        return make([each for column in zip(*self.to_list()) for each in column], self.shape[::-1])

    def __matmul__(self, other: Any) -> Any:
        other = as_matrix(other)
        if self.shape[-1] != other.n:
            raise TaichiTypeError(f"cannot multiply {describe(self.shape)} by {describe(other.shape)}")
        rows = self.to_list() if self.ndim == 2 else [self.entries]
        columns = list(zip(*other.to_list())) if other.ndim == 2 else [tuple(other.entries)]
        entries = [
            reduce(operator.add, map(operator.mul, _operands(row), column)) for row in rows for column in columns
        ]
        shape = self.shape[:-1] + other.shape[1:]
        return make(entries, shape) if shape else entries[0]

    def __rmatmul__(self, other: Any) -> Any:
        return as_matrix(other) @ self

    def _square(self, what: str, largest: float = math.inf) -> list[list[Any]]:
        if self.ndim != 2 or self.n != self.m or self.n > largest:
            limit = f" of at most {largest} rows" if largest < math.inf else ""
            raise TaichiTypeError(f"{what} takes a square matrix{limit}, not {describe(self.shape)}")
        return [_operands(row) for row in self.to_list()]

    def trace(self) -> Any:
        return reduce(operator.add, (row[k] for k, row in enumerate(self._square("trace"))))

    def determinant(self) -> Any:
        return _determinant(self._square("determinant", 4))

    def inverse(self) -> Matrix:
        rows = self._square("inverse", 4)
        scale = operate_on_entries("/", 1, _determinant(rows))
        return Matrix([[scale * _cofactor(rows, j, i) for j in range(self.n)] for i in range(self.n)])

    # ---- Making ----

    @staticmethod
    def zero(dt: Any, n: int, m: int | None = None) -> Matrix:
        return _filled(0, dt, n, m)

    @staticmethod
    def one(dt: Any, n: int, m: int | None = None) -> Matrix:
        return _filled(1, dt, n, m)

    @staticmethod
    def unit(n: int, i: Any, dt: Any = None) -> Matrix:
        _check_new((n,))
        return Vector([i == k for k in range(n)], int if dt is None else dt)

    @staticmethod
    def identity(dt: Any, n: int) -> Matrix:
        _check_new((n, n))
        return Matrix([[i == j for j in range(n)] for i in range(n)], dt)

    @staticmethod
    def diag(dim: int, val: Any) -> Matrix:
        _check_new((dim, dim))
        return Matrix([[val if i == j else 0 for j in range(dim)] for i in range(dim)])

    @staticmethod
    def rows(rows: Sequence[Any]) -> Matrix:
        return Matrix([_vector(row, "rows") for row in rows])

    @staticmethod
    def cols(cols: Sequence[Any]) -> Matrix:
        return Matrix.rows(cols).transpose()

    @classmethod
    def field(cls, n: int, m: int, dtype: Any, *args: Any, **options: Any) -> Any:
        from .fields import make_field

        return make_field(cook(dtype), (n, m), *args, **options)

    @classmethod
    def ndarray(cls, n: int, m: int, dtype: Any, shape: Any) -> Any:
        from .arrays import make_ndarray

        return make_ndarray(cook(dtype), (n, m), shape)


class Vector(Matrix):
    @classmethod
    def field(cls, n: int, dtype: Any, *args: Any, **options: Any) -> Any:  # type: ignore[override]
        from .fields import make_field

        return make_field(cook(dtype), (n,), *args, **options)

    @classmethod
    def ndarray(cls, n: int, dtype: Any, shape: Any) -> Any:  # type: ignore[override]
        from .arrays import make_ndarray

        return make_ndarray(cook(dtype), (n,), shape)


def make(entries: list[Any], shape: Shape) -> Matrix:
    """Takes the entries as they are."""
    made = object.__new__(Vector if len(shape) == 1 else Matrix)
    made.__dict__.update(entries=entries, shape=shape)
    return made


def in_storage(dtype: DataType, shape: Shape, text: str, parameter: Parameter | None = None) -> Any:
    """The places of a variable or a cell, which for one entry is a scalar of the kernel language."""
    count = math.prod(shape)
    entries = [Place(dtype, f"{text}[{k}]" if count > 1 else text, parameter) for k in range(count)]
    if not shape:
        return entries[0]
    made = make(entries, shape)
    made.__dict__["storage"] = text, parameter
    return made


def _check_size(shape: Shape) -> None:
    if math.prod(shape) > _MOST_ENTRIES:
        raise TaichiTypeError(
            f"{describe(shape)} is too large: a kernel's has at most {_MOST_ENTRIES} entries; use a field"
        )


def _check_new(shape: Shape) -> None:
    """The host's matrices may be of any size."""
    if active.writer:
        _check_size(tuple(map(operator.index, shape)))


def type_text(dtype: DataType, shape: Shape) -> str:
    _check_size(shape)
    return dtype.text + (f"x{math.prod(shape)}" if math.prod(shape) > 1 else "")


def describe(shape: tuple[int | None, ...]) -> str:
    return f"a {shape[0]}x{shape[1]} matrix" if len(shape) == 2 else f"a vector of {shape[0]}" if shape else "a scalar"


def as_matrix(value: Any) -> Matrix:
    if not isinstance(value, (Matrix, *SEQUENCES)):
        raise TaichiTypeError(f"a vector or a matrix is needed here, not {scalar.describe(value)}")
    return value if isinstance(value, Matrix) else Matrix(value)


def convert(value: Any, dtype: DataType) -> Any:
    if isinstance(value, Expr) or tracing():
        return scalar.cast(value, dtype)
    scalar.dtype_of(value)
    return dtype.convert(value)


def _in_kind_of(old: Any, new: Any) -> Any:
    """On the host too, an entry that is a float, an integer or a truth stays one."""
    dtype = scalar.dtype_of(old)
    return new if isinstance(new, Expr) else (float if dtype.is_float else bool if dtype is u1 else int)(new)


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Applies a function of scalars to each entry. A scalar operand is repeated."""
    shaped = [each if scalar.is_scalar(each) else as_matrix(each) for each in operands]
    shapes = list(dict.fromkeys(each.shape for each in shaped if isinstance(each, Matrix)))
    if not shapes:
        return function(*operands)
    if len(shapes) > 1:
        raise TaichiTypeError(f"the shapes differ: {describe(shapes[0])} and {describe(shapes[1])}")
    columns = [
        _operands(each.entries) if isinstance(each, Matrix) else [each] * math.prod(shapes[0]) for each in shaped
    ]
    return make([function(*each) for each in zip(*columns)], shapes[0])


def operate_on_entries(name: str, *operands: Any) -> Any:
    """On the host, entries divide by zero as NumPy's do."""
    try:
        return scalar.operate(name, *operands)
    except ZeroDivisionError:
        return scalar.operate(name, *map(np.float64, operands)).item()


def operate(name: str, *operands: Any) -> Any:
    if all(scalar.is_scalar(each) for each in operands):
        return scalar.operate(name, *operands)
    return elementwise(lambda *each: operate_on_entries(name, *each), *operands)


def _operands(entries: Sequence[Any]) -> list[Any]:
    """A kernel computes with a matrix in its own types, even if Python knows the entries."""
    return [scalar.lift(each) for each in entries] if tracing() else list(entries)


def _unified(entries: list[Any]) -> list[Any]:
    if any(isinstance(each, Expr) for each in entries):
        return scalar.common(*entries)
    dtype = reduce(promote, map(scalar.dtype_of, entries))
    return list(map(float if dtype.is_float else bool if dtype is u1 else int, entries))


def _filled(number: int, dt: Any, n: int, m: int | None) -> Matrix:
    shape = (operator.index(n),) if m is None else (operator.index(n), operator.index(m))
    _check_new(shape)
    return make([convert(number, cook(dt))] * math.prod(shape), shape)


def _vector(value: Any, what: str, length: int | None = None) -> Matrix:
    vector = as_matrix(value)
    if vector.m > 1 or length not in (None, vector.n):
        raise TaichiTypeError(
            f"{what} takes vectors{' of equal length' if length else ''}, not {describe(vector.shape)}"
        )
    return vector if vector.ndim == 1 else vector.reshaped((vector.n,))


def _cofactor(rows: list[list[Any]], i: int, j: int) -> Any:
    if len(rows) == 1:
        return 1
    minor = _determinant([row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]])
    return -minor if (i + j) % 2 else minor


def _determinant(rows: list[list[Any]]) -> Any:
    if len(rows) <= 2:
        return rows[0][0] if len(rows) == 1 else rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]
    return reduce(operator.add, (rows[0][j] * _cofactor(rows, 0, j) for j in range(len(rows))))
