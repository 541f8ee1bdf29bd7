"""Statements, but for loops."""

from __future__ import annotations

import ast
from typing import Any

from .. import ops, scalar
from ..compound import Struct, as_annotated, is_value_type, leaves
from ..dtypes import u1
from ..errors import TaichiSyntaxError, TaichiTypeError
from ..matrix import Matrix
from ..scalar import Expr, Place
from ..variables import Variables, assign, declare, read, unpack
from .expressions import binary, bind_statically, condition
from .frame import Frame, handles
from .text import pieces

_ATOMIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}


@handles(ast.Pass)
def _pass(frame: Frame, node: ast.Pass) -> None:
    pass


@handles(ast.Expr)
def _expression(frame: Frame, node: ast.Expr) -> None:
    frame.visit(node.value)


def _store(frame: Frame, target: ast.expr, value: Any) -> None:
    if isinstance(target, (ast.Tuple, ast.List)):
        for each, item in zip(target.elts, unpack(value, len(target.elts))):
            _store(frame, each, item)
    elif isinstance(target, ast.Name) and frame.scope_of(target.id) is None:
        if value is None:
            raise TaichiTypeError(f"there is no value to assign to {target.id}")
        frame.scopes[-1][target.id] = declare(value, target.id)
    else:
        assign(frame.visit(target), value)


@handles(ast.Assign)
def _assign(frame: Frame, node: ast.Assign) -> None:
    frame.writer.target = getattr(node.targets[0], "id", "")
    value = frame.value(node.value)
    for target in node.targets:
        if not frame.is_static(node.value):
            _store(frame, target, value)
            continue
        for name in ast.walk(target):
            if isinstance(name, ast.Name) and frame.scope_of(name.id) is not None:
                raise TaichiSyntaxError(f"{name.id} exists already, so ti.static cannot bind it")
        bind_statically(frame.scopes[-1], target, value)


@handles(ast.NamedExpr)
def _named(frame: Frame, node: ast.NamedExpr) -> Any:
    _store(frame, node.target, frame.value(node.value))
    return frame.value(node.target)


@handles(ast.AnnAssign)
def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    annotation = frame.value(node.annotation)
    if not is_value_type(annotation):
        raise TaichiTypeError(
            f"a variable's annotation must be a scalar, vector, matrix or struct type, not {annotation!r}"
        )
    value = as_annotated(frame.value(node.value) if node.value else 0, annotation)
    if isinstance(node.target, ast.Name) and frame.scope_of(node.target.id) is not None:
        before = [scalar.dtype_of(each) for each in leaves(frame.visit(node.target))]
        if before != [each.dtype for each in leaves(value)]:
            raise TaichiSyntaxError(f"{node.target.id} has another type already, and a variable's type cannot change")
    _store(frame, node.target, value)


@handles(ast.AugAssign)
def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    target, value = frame.visit(node.target), frame.value(node.value)
    first = None if isinstance(target, (Struct, Variables)) else leaves(target)[0]
    name = _ATOMIC.get(type(node.op)) if isinstance(first, Place) else None
    # An integer times a float is rounded after the product, which an atomic could not do.
    if name == "mul" and isinstance(first, Place) and not first.dtype.is_float:
        name = (
            None
            if any(
                scalar.dtype_of(each).is_float for each in leaves(value if scalar.is_scalar(value) else Matrix(value))
            )
            else name
        )
    if name:
        ops.ATOMICS[name](target, value)
    else:
        assign(target, binary(node.op, read(target), value))


@handles(ast.If)
def _if(frame: Frame, node: ast.If) -> None:
    if frame.is_static(node.test):
        frame.run_block(node.body if frame.value(node.test) else node.orelse)
        return
    test = condition(frame.value(node.test))
    # A condition that Python knows still makes a block: its loops are serial, and its variables end with it.
    with frame.writer.braces(f"if {test.text}" if isinstance(test, Expr) else "if true"):
        frame.run_block(node.body if isinstance(test, Expr) or test else node.orelse)
    if isinstance(test, Expr) and node.orelse:
        with frame.writer.braces("else"):
            frame.run_block(node.orelse)


@handles(ast.Assert)
def _assert(frame: Frame, node: ast.Assert) -> None:
    test = scalar.cast(condition(frame.value(node.test)), u1)
    with frame.writer.braces(f"if not {test.text}" if frame.writer.rules.checks_asserts else "if false"):
        message = pieces(frame.value(node.msg) if node.msg else ast.unparse(node.test))
        frame.writer.emit(f"assert false, {message.arguments()}")


@handles(ast.Return)
def _return(frame: Frame, node: ast.Return) -> None:
    frame.on_return(frame, frame.value(node.value) if node.value else None)
