"""Calls, and what Python's builtins mean in a kernel."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any

from .. import loops, matrix, ops
from ..errors import TaichiCompilationError, TaichiSyntaxError
from ..functions import Func
from ..matrix import Matrix
from ..scalar import Expr
from ..variables import Variables
from .expressions import holds_expr, items_of
from .frame import Frame, handles
from .text import brace_format, kernel_print


def _conversion(kind: type) -> Callable[..., Any]:
    def convert(value: Any = 0) -> Any:
        return ops.cast(value, kind) if isinstance(value, (Expr, Matrix)) or holds_expr(value) else kind(value)

    return convert


def _extreme(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*(args[0] if len(args) == 1 and isinstance(args[0], (list, tuple)) else args))


def _truth(name: str) -> Callable[[Any], Any]:
    def reduce(value: Any) -> Any:
        if isinstance(value, Matrix) or holds_expr(value):
            return getattr(Matrix([value]) if isinstance(value, Expr) else matrix.as_matrix(value), name)()
        return getattr(builtins, name)(value)

    return reduce


def _round(value: Any, *digits: Any) -> Any:
    if holds_expr(value):
        raise TaichiSyntaxError("Python's round takes halves to even, which a kernel cannot; use ti.round")
    return round(value, *digits)


_IN_KERNELS: dict[Any, Callable[..., Any]] = {
    print: kernel_print,
    int: _conversion(int),
    float: _conversion(float),
    bool: _conversion(bool),
    min: _extreme(ops.min),
    max: _extreme(ops.max),
    any: _truth("any"),
    all: _truth("all"),
    round: _round,
}
_BUILTINS = {id(builtin): own for builtin, own in _IN_KERNELS.items()}


def _known(value: Any) -> Any:
    if isinstance(value, Expr) and value.constant is None:
        raise TaichiCompilationError(
            "ti.static needs what Python knows before the kernel runs, not a kernel's variable"
        )
    if isinstance(value, Matrix):
        return matrix.make([_known(each) for each in value.entries], value.shape)
    if isinstance(value, (tuple, Variables)) and holds_expr(value):
        return tuple(map(_known, value))
    return value.constant if isinstance(value, Expr) else value


def _static(frame: Frame, node: ast.Call) -> Any:
    frame.writer.static += 1
    try:
        return loops.static(*map(_known, items_of(frame, node.args)))
    finally:
        frame.writer.static -= 1


def is_static(frame: Frame, node: ast.expr) -> bool:
    return callee_of(frame, node) is loops.static


def callee_of(frame: Frame, node: ast.expr) -> Any:
    """What a call of a name or a dotted name calls, where finding that out writes nothing."""
    if not isinstance(node, ast.Call):
        return None
    name = node.func
    while isinstance(name, ast.Attribute):
        name = name.value
    is_plain = isinstance(name, ast.Name) and (name is node.func or isinstance(frame.visit(name), type(builtins)))
    return frame.visit(node.func) if is_plain else None


def _takes_reference(callee: Any, which: int | str) -> bool:
    if isinstance(callee, MethodType):
        return _takes_reference(callee.__func__, which + 1 if isinstance(which, int) else which)
    if isinstance(callee, Func):
        return callee.takes_reference(which)
    return which in (0, "x") and any(callee is each for each in ops.ATOMICS.values())


@handles(ast.Call)
def _call(frame: Frame, node: ast.Call) -> Any:
    callee = frame.visit(node.func)
    if callee is loops.static:
        return _static(frame, node)
    if getattr(callee, "__name__", None) == "format" and isinstance(getattr(callee, "__self__", None), str):
        callee = partial(brace_format, callee.__self__)
    args: list[Any] = []
    for arg in node.args:
        by_reference = not isinstance(arg, ast.Starred) and _takes_reference(callee, len(args))
        args += [frame.visit(arg)] if by_reference else items_of(frame, [arg])
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        by_reference = keyword.arg is not None and _takes_reference(callee, keyword.arg)
        value = (frame.visit if by_reference else frame.value)(keyword.value)
        keywords |= value if keyword.arg is None else {keyword.arg: value}
    if callee is super and not args:
        args = [frame.look_up("__class__"), next(iter(frame.scopes[0].values()))]
    return _BUILTINS.get(id(callee), callee)(*args, **keywords)
