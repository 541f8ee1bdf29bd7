"""`ti.simt.block`: shared arrays, barriers and thread numbers. Using any of them puts the outermost loop in blocks."""

from __future__ import annotations

import operator
from typing import Any

from .. import matrix, ops, scalar, variables
from ..compound import MatrixType, StructType
from ..dtypes import cook, i32
from ..errors import TaichiSyntaxError, TaichiTypeError
from ..scalar import Expr
from ..storage import Cells
from ..writer import Blocks, Parameter, current


def _blocks(name: str) -> Blocks:
    what = f"ti.simt.block.{name}"
    blocks = current(what).blocks
    if blocks is None:
        raise TaichiSyntaxError(
            f"{what} can be used only inside an outermost `for` that is neither serialised nor over a sparse field"
        )
    blocks.is_used = True
    return blocks


class SharedArray(Cells):
    """An array for each block, which starts as zeros."""

    def __init__(self, shape: Any, dtype: Any) -> None:
        _blocks("SharedArray")
        self.shape = tuple(map(operator.index, shape if isinstance(shape, (tuple, list)) else [shape]))
        if any(size < 1 for size in self.shape):
            raise TaichiTypeError(f"a shared array's sizes must be at least 1, not {self.shape}")
        if isinstance(dtype, StructType):
            raise TaichiTypeError("a shared array holds scalars, vectors or matrices; make one for each member")
        self.dtype, self._element = (
            (dtype.dtype, dtype.get_shape()) if isinstance(dtype, MatrixType) else (cook(dtype), ())
        )
        writer = current()
        self._own = Parameter(writer.names.fresh(writer.target or "shared"), "", self)
        sizes = str(list(self.shape)) if self.shape else ""
        writer.emit(f"shared {self._own.name}: {matrix.type_text(self.dtype.stored, self._element)}{sizes}")

    def _axes(self) -> int:
        return len(self.shape)

    def _parameter(self, hint: str = "x") -> Parameter:
        return self._own


def sync() -> None:
    _blocks("sync")
    current().emit("barrier")


mem_sync = sync


def thread_idx() -> Expr:
    _blocks("thread_idx")
    return scalar.let(i32, "thread_index()")


def block_idx() -> Expr:
    _blocks("block_idx")
    return scalar.let(i32, "i32(block_index())")


def global_thread_idx() -> Expr:
    """The iteration's number in the loop, from 0."""
    return scalar.let(i32, f"i32(block_index()) * {_blocks('global_thread_idx').size} + thread_index()")


def sync_count_nonzero(predicate: Any) -> Any:
    """A barrier that also counts the threads whose predicate holds."""
    count = SharedArray((), i32)._cell(())
    # The array may serve many trips of a loop, so it only ever grows.
    before = variables.read(count)
    sync()
    ops.atomic_add(count, ops.cast(predicate != 0, i32))
    sync()
    return variables.read(count) - before


def sync_any_nonzero(predicate: Any) -> Any:
    return ops.cast(sync_count_nonzero(predicate) != 0, i32)


def sync_all_nonzero(predicate: Any) -> Any:
    return ops.cast(sync_count_nonzero(predicate == 0) == 0, i32)
