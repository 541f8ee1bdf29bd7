"""Calls, and what Python's builtins mean in a kernel."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from functools import partial
from types import BuiltinMethodType, MethodType
from typing import Any

from .. import loops, matrix, ops
from ..errors import TaichiCompilationError, TaichiSyntaxError
from ..functions import Func
from ..matrix import Matrix
from ..scalar import Expr
from ..variables import Variables, read
from .expressions import holds_expr, items_of
from .frame import Frame, handles
from .text import brace_format, kernel_print, pieces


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


def _text(function: Callable[..., str]) -> Callable[..., Any]:
    return lambda *args: pieces(*args) if args and holds_expr(args[0]) else function(*args)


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
    str: _text(str),
    repr: _text(repr),
    format: _text(format),
}
_RESIZING = ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort")
_BUILTINS = {id(builtin): own for builtin, own in _IN_KERNELS.items()}


def _known(value: Any) -> Any:
    if isinstance(value, Expr) and value.constant is None:
        raise TaichiCompilationError(
            "ti.static needs what Python knows before the kernel runs, not a kernel's variable"
        )
    if isinstance(value, Matrix):
        return matrix.make([_known(each) for each in value.entries], value.shape)
    return value.constant if isinstance(value, Expr) else value


def _static(frame: Frame, node: ast.Call) -> Any:
    frame.writer.static += 1
    try:
        return loops.static(*map(_known, items_of(frame, node.args)))
    finally:
        frame.writer.static -= 1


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
    owner = callee.__self__ if isinstance(callee, BuiltinMethodType) else None
    if isinstance(owner, str) and callee.__name__ == "format":
        callee = partial(brace_format, owner)
    elif isinstance(owner, Variables) and callee.__name__ in _RESIZING and frame.writer.depth > owner.depth:
        # Python would change the list now, once, however often the kernel comes this way.
        raise TaichiSyntaxError(f"{callee.__name__} cannot be under an `if` or a loop, unless that is static")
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
    result = _BUILTINS.get(id(callee), callee)(*args, **keywords)
    # A matrix's transpose, say, is a new value, though it is made of the same places.
    return read(result) if isinstance(callee, MethodType) and isinstance(callee.__self__, Matrix) else result
