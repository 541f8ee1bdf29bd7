"""Expressions, but for calls and text."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from .. import matrix, ops, scalar
from ..compound import Struct
from ..dtypes import promote, u1
from ..errors import TaichiSyntaxError, TaichiTypeError
from ..fields import Field, StructField
from ..loops import unrolled
from ..matrix import Matrix
from ..scalar import Expr
from ..sparse import list_at
from ..storage import Cells
from ..variables import assign, read, reserve, unpack
from ..writer import tracing
from .frame import Frame, handles
from .text import Text, percent_format

BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.LShift: operator.lshift,
    ast.RShift: operator.rshift, ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_UNARY: dict[type, Callable[[Any], Any]] = {ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert}


def holds_expr(value: Any) -> bool:
    """Whether Python does not know all of it."""
    if isinstance(value, Text):
        return True
    if isinstance(value, (Matrix, Struct, list, tuple, dict)):
        items = value.entries if isinstance(value, Matrix) else value.values() if isinstance(value, dict) else value
        return any(map(holds_expr, items))
    return isinstance(value, Expr)


def _refuse_fields(*values: Any) -> None:
    if any(isinstance(each, (Cells, StructField)) for each in values):
        raise TaichiTypeError("a field is not a value; index it, as in x[i] or x[None]")


def condition(value: Any) -> Expr | bool:
    if tracing():
        _refuse_fields(value)
    if isinstance(value, Struct):
        raise TaichiTypeError("a struct is neither true nor false")
    if isinstance(value, Matrix) and len(value.entries) == 1:
        value = value.entries[0]
    return scalar.cast(value, u1) if isinstance(value, Expr) else bool(value)


@handles(ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Any:
    return node.value


@handles(ast.Name)
def _name(frame: Frame, node: ast.Name) -> Any:
    return frame.look_up(node.id)


@handles(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Any:
    is_of_lists = node.attr in ("append", "length", "deactivate")
    if is_of_lists and isinstance(node.value, ast.Subscript):
        whole = _item(frame, node.value, may_be_list=True)
    else:
        whole = frame.visit(node.value)
    if is_of_lists and isinstance(whole, Field):
        whole = list_at(whole, ()) or whole
    if (
        node.attr == "result"
        and frame.writer.recording
        and isinstance(node.value, ast.Call)
        and not hasattr(whole, "result")
    ):
        raise TaichiSyntaxError("in a program, a call gives its result and no future; leave .result() out")
    return getattr(whole, frame.mangled(node.attr))


@handles(ast.Subscript)
def _subscript(frame: Frame, node: ast.Subscript) -> Any:
    return _item(frame, node, may_be_list=False)


def _item(frame: Frame, node: ast.Subscript, may_be_list: bool) -> Any:
    whole, key = frame.visit(node.value), frame.value(node.slice)
    if may_be_list and isinstance(whole, Field) and (found := list_at(whole, key)):
        return found
    if isinstance(whole, (Cells, StructField)):
        return whole._cell(key, getattr(node.value, "id", getattr(node.value, "attr", "x")))
    if isinstance(whole, Expr):
        raise TaichiTypeError(f"a scalar {whole.dtype} cannot be indexed")
    parts = key if isinstance(key, tuple) else (key,)
    if (
        not isinstance(whole, (Matrix, list, tuple))
        and type(whole).__module__ in ("builtins", "numpy")
        and holds_expr(parts)
    ):
        key = tuple(map(operator.index, parts)) if isinstance(key, tuple) else operator.index(key)
    return whole[key]


@handles(ast.Slice)
def _slice(frame: Frame, node: ast.Slice) -> slice:
    return slice(*(each and operator.index(frame.value(each)) for each in (node.lower, node.upper, node.step)))


def items_of(frame: Frame, nodes: list[ast.expr]) -> list[Any]:
    return [
        each
        for node in nodes
        for each in (unpack(frame.value(node.value), None) if isinstance(node, ast.Starred) else [frame.value(node)])
    ]


@handles(ast.Tuple, ast.List, ast.Set)
def _display(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Any:
    items = items_of(frame, node.elts)
    return items if isinstance(node, ast.List) else set(items) if isinstance(node, ast.Set) else tuple(items)


@handles(ast.Dict)
def _dict(frame: Frame, node: ast.Dict) -> dict[Any, Any]:
    made: dict[Any, Any] = {}
    for key, value in zip(node.keys, node.values):
        made |= frame.value(value) if key is None else {frame.value(key): frame.value(value)}
    return made


def bind_statically(scope: dict[str, Any], target: ast.expr, value: Any) -> None:
    if isinstance(target, ast.Name):
        scope[target.id] = value
    elif isinstance(target, (ast.Tuple, ast.List)):
        for each, item in zip(target.elts, unpack(value, len(target.elts))):
            bind_statically(scope, each, item)
    else:
        raise TaichiSyntaxError("only names can be bound here")


def _rounds(frame: Frame, generators: list[ast.comprehension]) -> Iterator[None]:
    """A comprehension's loops and conditions are static."""
    if not generators:
        yield
        return
    for item in unrolled(frame.value(generators[0].iter)):
        bind_statically(frame.scopes[-1], generators[0].target, item)
        if all(frame.value(test) for test in generators[0].ifs):
            yield from _rounds(frame, generators[1:])


@handles(ast.ListComp, ast.GeneratorExp, ast.DictComp)
def _comprehension(frame: Frame, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
    with frame.scope():
        if isinstance(node, ast.DictComp):
            return {frame.value(node.key): frame.value(node.value) for _ in _rounds(frame, node.generators)}
        return [frame.value(node.elt) for _ in _rounds(frame, node.generators)]


@handles(ast.Lambda)
def _lambda(frame: Frame, node: ast.Lambda) -> Callable[..., Any]:
    if node.args.defaults or node.args.vararg or node.args.kwarg or node.args.kwonlyargs or node.args.posonlyargs:
        raise TaichiSyntaxError("a kernel's lambda takes only plain parameters")
    names, scopes = [each.arg for each in node.args.args], list(frame.scopes)

    def call(*args: Any) -> Any:
        frame.writer.budget.expand()
        before, frame.scopes = frame.scopes, [*scopes, dict(zip(names, unpack(args, len(names))))]
        result = frame.value(node.body)
        frame.scopes = before
        return result

    call.__dict__["is_translated"] = True
    return call


def binary(op: ast.AST, a: Any, b: Any) -> Any:
    if isinstance(op, ast.Mod) and isinstance(a, str):
        return percent_format(a, b)
    is_equality = isinstance(op, (ast.Eq, ast.NotEq))
    if not is_equality or any(scalar.is_scalar(each) or isinstance(each, Matrix) for each in (a, b)):
        _refuse_fields(a, b)
    is_arithmetic = any(isinstance(each, (Expr, Matrix)) for each in (a, b))
    is_compound = not is_arithmetic and any(holds_expr(each) or isinstance(each, Struct) for each in (a, b))
    if is_equality and is_compound and a is not None and b is not None:
        raise TaichiTypeError("a kernel compares scalars, vectors and matrices, but not tuples, structs or text")
    if any(isinstance(each, Expr) for each in (a, b)) and any(isinstance(each, matrix.SEQUENCES) for each in (a, b)):
        a, b = (Matrix(each) if isinstance(each, matrix.SEQUENCES) else each for each in (a, b))
    if isinstance(a, Expr) != isinstance(b, Expr) and not isinstance(a, Matrix) and not isinstance(b, Matrix):
        # Or Python would take `==` with anything else as false.
        scalar.dtype_of(b if isinstance(a, Expr) else a)
    return BINARY[type(op)](a, b)


@handles(ast.BinOp)
def _binary(frame: Frame, node: ast.BinOp) -> Any:
    return binary(node.op, frame.value(node.left), frame.value(node.right))


@handles(ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Any:
    operand = frame.value(node.operand)
    if not isinstance(node.op, ast.Not):
        return _UNARY[type(node.op)](operand)
    return matrix.operate("not", operand) if isinstance(operand, (Expr, Matrix)) else not condition(operand)


def _compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    if isinstance(op, (ast.Is, ast.IsNot)):
        if (holds_expr(a) or holds_expr(b)) and a is not None and b is not None:
            raise TaichiSyntaxError("a kernel's values have no identity; use == in place of `is`")
        return (a is b) == isinstance(op, ast.Is)
    if isinstance(op, (ast.In, ast.NotIn)):
        if holds_expr(a) or holds_expr(b):
            raise TaichiSyntaxError("`in` works only on what Python knows; compare with == and `or`")
        return (a in b) == isinstance(op, ast.In)
    return binary(op, a, b)


@handles(ast.Compare)
def _comparison(frame: Frame, node: ast.Compare) -> Any:
    """As in Taichi, a chain computes all of its operands."""
    operands = [frame.value(each) for each in [node.left, *node.comparators]]
    return reduce(operator.and_, map(_compare, node.ops, operands, operands[1:]))


def _common_form(a: Any, b: Any) -> Any:
    """A value whose type can hold either."""
    if isinstance(a, (tuple, list)) and isinstance(b, (tuple, list)):
        return list(map(_common_form, a, unpack(b, len(a))))
    if isinstance(a, Struct) and isinstance(b, Struct) and a.keys == b.keys:
        return a._with({name: _common_form(a[name], b[name]) for name in a.keys})
    if not all(isinstance(each, Matrix) or scalar.is_scalar(each) for each in (a, b)):
        if a is not b:
            raise TaichiTypeError(
                f"a kernel cannot choose {scalar.describe(a)} at run time; put the condition in ti.static"
            )
        return a
    return matrix.elementwise(lambda x, y: Expr(promote(scalar.dtype_of(x), scalar.dtype_of(y)), ""), a, b)


def choose(frame: Frame, test: Expr, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    """Computes only the side that is taken."""
    writer = frame.writer
    declaration, ends, values = writer.gap(), [], []
    for header, side in ((f"if {test.text}", first), ("else", second)):
        with writer.braces(header), frame.scope():
            values.append(side())
            ends.append(writer.gap())
    with writer.into(declaration):
        result = reserve(_common_form(*values), "t")
    for end, value in zip(ends, values):
        with writer.into(end):
            assign(result, value)
    return read(result)


@handles(ast.IfExp)
def _conditional(frame: Frame, node: ast.IfExp) -> Any:
    test = (bool if frame.is_static(node.test) else condition)(frame.value(node.test))
    if not isinstance(test, Expr):
        return frame.value(node.body if test else node.orelse)
    return choose(frame, test, partial(frame.value, node.body), partial(frame.value, node.orelse))


def _logical(frame: Frame, is_and: bool, operands: list[ast.expr]) -> Any:
    first = frame.value(operands[0])
    if len(operands) == 1:
        return first
    rest = partial(_logical, frame, is_and, operands[1:])
    if isinstance(first, Matrix):
        return ops.select(first, rest(), first) if is_and else ops.select(first, first, rest())
    test = condition(first)
    if not isinstance(test, Expr):
        return rest() if test == is_and else first
    return choose(frame, test, *((rest, lambda: first) if is_and else (lambda: first, rest)))


@handles(ast.BoolOp)
def _boolean(frame: Frame, node: ast.BoolOp) -> Any:
    return _logical(frame, isinstance(node.op, ast.And), node.values)
