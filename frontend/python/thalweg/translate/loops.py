"""Loops. A `for` outside all run-time control flow is parallel."""

from __future__ import annotations

import ast
from contextlib import nullcontext
from typing import Any

from .. import matrix, scalar
from ..dtypes import i32, i64
from ..errors import TaichiSyntaxError, TaichiTypeError, UnsupportedError, lacks
from ..fields import Field, StructField
from ..loops import grouped, ndrange, unrolled
from ..scalar import Expr
from ..simt.block import SharedArray
from ..snode import SNode
from ..storage import Cells
from ..variables import declare
from .blocks import in_blocks_if_needed
from .expressions import bind_statically, condition, items_of
from .frame import Frame, Jump, handles


def _unroll(frame: Frame, node: ast.For) -> None:
    space = frame.value(node.iter)
    with frame.loop("static"):
        for item in unrolled(space):
            try:
                with frame.scope() as scope:
                    is_lone = isinstance(space, ndrange) and len(item) == 1 and isinstance(node.target, ast.Name)
                    bind_statically(scope, node.target, item[0] if is_lone else item)
                    frame.run(node.body)
            except Jump as jump:
                if jump.kind == "break":
                    break
                if jump.kind != "continue":
                    raise


def _bounds(pairs: list[tuple[Any, ...]]) -> tuple[str, list[Any]]:
    """Indices are i32s, as in Taichi, unless a bound that Python knows needs more."""
    dtypes = [
        i64 if any(isinstance(each, int) and i32.convert(each) != each for each in pair) else i32 for pair in pairs
    ]
    return ", ".join(
        "..".join(scalar.cast(each, dtype).text for each in pair) for pair, dtype in zip(pairs, dtypes)
    ), dtypes


def _plain_space(space: Any) -> Any:
    """A struct field or an SNode as a field or a ti.ndrange."""
    if isinstance(space, StructField):
        space = space._leaves()[0]
    if isinstance(space, SNode) and space._is_sparse():
        space = space._field() if space._field else space._mask()
    if isinstance(space, SNode):
        space = (
            ndrange(*((first, first + size) for first, size in zip(space._first_index(), space.shape)))
            if space._field
            else _cells_of(space)
        )
    return space


def _space_text(space: Any, hint: str) -> tuple[str, list[Any]]:
    """What follows `in`, and the indices' types."""
    if isinstance(space, ndrange):
        return _bounds(space.bounds)
    if not isinstance(space, Cells) or isinstance(space, SharedArray):
        raise TaichiTypeError(
            f"a kernel's `for` takes range, ti.ndrange, a field or an array, not {scalar.describe(space)}; to unroll it, use ti.static"
        )
    return space._parameter(hint).name, [i32] * space._axes()


def _is_sparse(space: Any) -> bool:
    node = space.snode if isinstance(space, Field) else space
    return isinstance(node, SNode) and node._is_sparse()


def _cells_of(node: SNode) -> ndrange:
    if any(place._offset for place in node._places()):
        raise UnsupportedError(lacks("loops over an SNode with offsets; loop over a field"))
    return ndrange(*node.shape)


def _space_of(frame: Frame, node: ast.expr) -> tuple[Any, bool]:
    """The space, and whether it is a plain range."""
    if not isinstance(node, ast.Call) or frame.callee_of(node) is not range:
        return frame.value(node), False
    bounds = items_of(frame, node.args)
    if len(bounds) not in (1, 2) or node.keywords:
        raise TaichiSyntaxError("a kernel's range takes 1 or 2 arguments; for a step, scale the index or use ti.static")
    space = ndrange()
    space.bounds = [(0, *bounds)[-2:]]
    return space, True


@handles(ast.For)
def _for(frame: Frame, node: ast.For) -> None:
    if node.orelse:
        raise TaichiSyntaxError("a kernel's loop cannot have an else")
    targets = node.target.elts if isinstance(node.target, (ast.Tuple, ast.List)) else [node.target]
    for name in ast.walk(node.target):
        if isinstance(name, ast.Name) and name.id != "_" and frame.scope_of(name.id) is not None:
            raise TaichiSyntaxError(f"{name.id} is a variable already, so it cannot be a loop's index")
    if frame.is_static(node.iter):
        _unroll(frame, node)
        return
    writer = frame.writer
    kind = "serial" if writer.depth or writer.serialises else "parallel"
    block_dim, writer.block_dim, writer.serialises = writer.block_dim, None, False
    space, is_range = _space_of(frame, node.iter)
    is_grouped = isinstance(space, grouped)
    cells = space.space if is_grouped else space
    if kind == "serial" and _is_sparse(cells):
        raise TaichiSyntaxError(
            "a loop over a sparse field must be outermost, and cannot be serialised; loop over a range and ask ti.is_active"
        )
    plain = _plain_space(cells)
    text, dtypes = _space_text(plain, getattr(node.iter, "id", "x"))
    if len(targets) != (1 if is_grouped else len(dtypes)) and (dtypes or len(targets) > 1):
        raise TaichiSyntaxError(
            f"the loop has {len(dtypes)} axes, but {len(targets)} indices; ti.grouped gives them as one vector"
        )
    hints = (
        [getattr(each, "id", "i") for each in targets] if len(targets) == len(dtypes) else ["i"] * max(len(dtypes), 1)
    )
    names = [writer.names.fresh(hint) for hint in hints]
    indices = [Expr(dtype, name) for dtype, name in zip(dtypes, names)]
    word = "parallel" if kind == "parallel" and (_is_sparse(cells) or not writer.rules.keeps_order) else "for"
    header = f"{word} {', '.join(names)} in {text if dtypes else '0..1'}"
    may_have_blocks = kind == "parallel" and not _is_sparse(cells)
    blocks = in_blocks_if_needed(writer, block_dim, plain, text, names, dtypes) if may_have_blocks else nullcontext()
    with writer.braces(header), blocks, frame.scope() as scope, frame.loop(kind):
        if not dtypes:
            values: list[Any] = [()]
        elif is_grouped:
            values = [declare(matrix.Vector(indices), getattr(targets[0], "id", "i"))]
        else:
            values = (
                [declare(each, each.text) for each in indices]
                if isinstance(space, ndrange) and not is_range
                else indices
            )
        for target, value in zip(targets, values):
            bind_statically(scope, target, value)
        frame.run(node.body)


@handles(ast.While)
def _while(frame: Frame, node: ast.While) -> None:
    if node.orelse:
        raise TaichiSyntaxError("a kernel's loop cannot have an else")
    with frame.writer.braces("while true"), frame.scope(), frame.loop("serial"):
        test = condition(frame.value(node.test))
        if test is not True:
            frame.writer.emit(f"if not {test.text} {{ break }}" if isinstance(test, Expr) else "break")
        frame.run(node.body)


@handles(ast.Break, ast.Continue)
def _jump(frame: Frame, node: ast.Break | ast.Continue) -> None:
    word, loop = type(node).__name__.lower(), frame.loops[-1]
    if loop.kind == "static":
        if frame.writer.depth > loop.depth:
            raise TaichiSyntaxError(f"a static loop's {word} cannot depend on a condition that is not in ti.static")
        raise Jump(word)
    if loop.kind == "parallel" and word == "break":
        raise TaichiSyntaxError(
            "an outermost loop is parallel, so it cannot break; put ti.loop_config(serialize=True) before it"
        )
    frame.writer.emit(word)
