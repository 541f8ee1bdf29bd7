"""Putting an outermost loop in blocks. As in Taichi, its axes are flattened, and the blocks cut that one range."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import scalar
from ..dtypes import DataType, i32, i64
from ..fields import Field
from ..loops import ndrange
from ..writer import Blocks, Writer

_USUAL_SIZE = 128  # Taichi's, on a GPU

# An axis's begin and its extent: numbers where Python knows them, or else the text of i64s.
Axis = tuple[Any, Any]


def _axes_of(space: Any) -> list[Axis]:
    if isinstance(space, Field):
        return list(zip(space.snode._first_index(), space.shape))
    if not isinstance(space, ndrange):
        return [(0, f"extent({space._parameter().name}, {axis}, i64)") for axis in range(space._axes())]

    def known(bound: Any) -> Any:
        value = bound.constant if isinstance(bound, scalar.Expr) else bound
        return f"i64({bound.text})" if value is None else int(value)

    pairs = [(known(begin), known(end)) for begin, end in space.bounds]
    return [
        (begin, max(end - begin, 0) if isinstance(begin, int) and isinstance(end, int) else f"max({end} - {begin}, 0)")
        for begin, end in pairs
    ]


def _flattened(writer: Writer, axes: list[Axis], names: list[str], dtypes: list[DataType]) -> tuple[str, list[str]]:
    """The head of a loop over one range, and the lines that give the indices from that."""
    extents = [extent for _, extent in axes]
    is_short = all(isinstance(each, int) for each in extents) and math.prod(extents) < 2**31
    rest = number = writer.names.fresh("number")
    lines = []
    for axis in reversed(range(len(axes))):
        begin, extent = axes[axis]
        divisor = max(extent, 1) if isinstance(extent, int) else f"max({extent}, 1)"
        own = f"{rest} % {divisor}" if axis else rest
        lines.append(f"let {names[axis]} = {dtypes[axis].text}({begin}) + {dtypes[axis].text}({own})")
        rest += f" // {divisor}"
    count = " * ".join(map(str, extents)) or "1"
    return f"parallel {number}: {(i32 if is_short else i64).text} in 0..{count}", lines


@contextmanager
def in_blocks_if_needed(
    writer: Writer, size: int | None, space: Any, text: str, names: list[str], dtypes: list[DataType]
) -> Iterator[None]:
    """Goes around the body of a loop whose head, over `text`, has just been written."""
    lines, head, start = writer.lines, len(writer.lines) - 1, writer.gap()
    blocks = writer.blocks = Blocks(size or _USUAL_SIZE)
    try:
        yield
    finally:
        writer.blocks = None
    if not blocks.is_used:
        return
    header = f"parallel {names[0]} in {text}"
    if len(dtypes) != 1:
        header, start[:] = _flattened(writer, _axes_of(space), names, dtypes)
    lines[head] = f"{header} block({blocks.size}) {{"
