"""Translating a kernel or a program, and inlining what it calls: their parameters and results."""

from __future__ import annotations

import ast
import struct
import sys
import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .. import scalar
from ..arrays import ArrayArgument, ArrayKind, NdarrayType
from ..compound import as_annotated, as_passed, assemble, coerce, is_value_type, leaf_types, leaves
from ..dtypes import UNSIGNED, DataType, is_scalar_type, u1, u64
from ..errors import TaichiSyntaxError, TaichiTypeError, UnsupportedError, lacks
from ..functions import Definition, Func, is_template
from ..scalar import Expr
from ..storage import Cells
from ..variables import assign, declare, read, reserve, unpack
from ..writer import Parameter, Rules, Writer, active, current
from . import calls, loops, statements  # noqa: F401 (they register their handlers)
from .frame import Frame, Jump

if typing.TYPE_CHECKING:
    from ..kernels import Kernel

_DEEPEST_INLINING = 48


def _result_type(definition: Definition) -> Any:
    """A tuple of types for several results, and None for none."""
    annotation = definition._annotations.get("return")
    if typing.get_origin(annotation) is tuple:
        return typing.get_args(annotation)
    return tuple(annotation) if isinstance(annotation, list) else annotation


def _as_result(value: Any, of: Any, convert: Callable[[Any, Any], Any] = coerce) -> Any:
    if isinstance(of, tuple):
        return tuple(_as_result(item, each, convert) for item, each in zip(unpack(value, len(of)), of))
    return convert(value, of) if is_value_type(of) else value


def _run_body(frame: Frame) -> Any:
    """The value of a return that Python can take now, if there is one."""
    try:
        frame.run(frame.definition._source.definition().body)
    except Jump as jump:
        return jump.value
    return None


# ---- Functions ----


def _is_serial(func: Definition) -> bool:
    return isinstance(func, Func) and func.is_serial


def _conversion(func: Definition) -> Callable[[Any, Any], Any]:
    return as_annotated if _is_serial(func) else as_passed


class _Returns:
    """A return under a run-time condition sets variables, and leaves a block that is put around the function."""

    def __init__(self, writer: Writer, func: Definition) -> None:
        self.writer, self.of, self.depth = writer, _result_type(func), writer.depth
        self.convert = _conversion(func)
        self.start = writer.gap()
        self.label = ""
        self.places: Any = None

    def take(self, frame: Frame, value: Any) -> None:
        writer = self.writer
        is_only = writer.depth == self.depth and not self.label
        value = None if value is None else _as_result(value, self.of, self.convert if is_only else as_annotated)
        if is_only:
            raise Jump("return", value)
        if any(loop.kind == "parallel" for loop in frame.loops):
            raise TaichiSyntaxError(
                "a return cannot leave a parallel loop; put ti.loop_config(serialize=True) before the loop"
            )
        if not self.label:
            with writer.into(self.start):
                self.places = reserve(value, "result")
            self.label = writer.names.fresh("body")
            self.start.append(f"block {self.label} {{")
        elif (value is None) != (self.places is None):
            raise TaichiSyntaxError("some of the function's returns have a value, and some have none")
        elif self.of is None and _dtypes(value) != _dtypes(self.places):
            raise TaichiTypeError("this return's type differs from an earlier one's; annotate the function's result")
        assign(self.places, value)
        writer.emit(f"leave {self.label}")
        if writer.depth == self.depth:
            raise Jump("return")

    def result(self, returned: Any) -> Any:
        if not self.label:
            return returned
        self.writer.lines.append("}")
        return read(self.places)


def _always_returns(body: list[ast.stmt]) -> bool:
    """It errs toward yes: loops and static branches are taken to run."""

    def returns(node: ast.stmt) -> bool:
        if isinstance(node, ast.If):
            is_static = isinstance(node.test, ast.Call) and ast.unparse(node.test.func).endswith("static")
            return (any if is_static else all)(map(_always_returns, (node.body, node.orelse)))
        if isinstance(node, ast.While):
            return isinstance(node.test, ast.Constant) and bool(node.test.value)
        return _always_returns(node.body) if isinstance(node, ast.For) else isinstance(node, ast.Return)

    return any(map(returns, body))


def _dtypes(value: Any) -> list[DataType]:
    if isinstance(value, (list, tuple)):
        return [dtype for each in value for dtype in _dtypes(each)]
    return [scalar.dtype_of(each) for each in leaves(value) if scalar.is_scalar(each)]


def _argument(func: Definition, name: str, value: Any) -> Any:
    annotation = func._annotation(name)
    if is_template(annotation):
        return value
    if isinstance(annotation, NdarrayType):
        if not isinstance(value, Cells):
            raise TaichiTypeError(f"argument {name} must be an array, not {scalar.describe(value)}")
        annotation.check(ArrayKind(value.dtype, value._element, value._axes()), f"argument {name}")
        return value
    value = read(value)
    return declare(_conversion(func)(value, annotation) if is_value_type(annotation) else value, name)


def inline(func: Definition, arguments: dict[str, Any]) -> Any:
    writer = current()
    if writer.inlined == _DEEPEST_INLINING:
        raise UnsupportedError(lacks(f"recursion at run time: calls are inlined, {_DEEPEST_INLINING} deep at most"))
    writer.budget.expand()
    static, writer.static = writer.static, 0
    writer.inlined += 1
    writer.depth += _is_serial(func)
    try:
        names = {name: _argument(func, name, value) for name, value in arguments.items()}
        returns = _Returns(writer, func)
        frame = Frame(writer, func, returns.take)
        frame.scopes[0].update(names)
        returned = _run_body(frame)
        if returns.places is not None and not _is_serial(func) and not _always_returns(func._source.definition().body):
            raise func._mistake("the function can end without a return, but its other returns have a value")
        return returns.result(returned)
    finally:
        writer.static = static
        writer.inlined -= 1
        writer.depth -= _is_serial(func)


# ---- Kernels ----


@dataclass
class Translation:
    name: str
    text: str
    parameters: list[Parameter]
    prints: bool
    result: _Result | None
    hosts: list[tuple[str, Callable[..., Any], tuple[Any, ...]]]

    def renamed(self, name: str) -> Translation:
        return replace(self, name=name, text=self.text.replace(f"kernel {self.name}(", f"kernel {name}(", 1))


def _scalar_parameter(writer: Writer, name: str, dtype: DataType, position: int) -> Expr:
    parameter = writer.add_parameter(name, dtype.stored.text, position, dtype.code)
    return Expr(dtype, f"bool({parameter.name})" if dtype is u1 else parameter.name)


def _declare_parameters(frame: Frame, kernel: Kernel, specifics: dict[str, Any]) -> None:
    writer, extra = frame.writer, len(kernel._parameters)
    for position, (name, annotation) in enumerate(kernel._parameters.items()):
        if is_template(annotation):
            value = specifics[name]
        elif isinstance(annotation, NdarrayType):
            value = ArrayArgument(specifics[name], name, position, annotation.clamps)
        elif is_scalar_type(annotation):
            value = _scalar_parameter(writer, name, leaf_types(annotation)[0], position)
        else:
            scalars = [
                _scalar_parameter(writer, name, dtype, extra + k) for k, dtype in enumerate(leaf_types(annotation))
            ]
            extra += len(scalars)
            value = declare(assemble(annotation, iter(scalars)), name)
        frame.scopes[0][name] = value


class _Result:
    """A kernel's result has one type. Scalars of several are carried as their bits, in u64s."""

    def __init__(self, of: Any) -> None:
        self.of = of
        self.dtypes = leaf_types(of)
        self.is_mixed = len({dtype.stored for dtype in self.dtypes}) > 1
        self.carrier = u64 if self.is_mixed else self.dtypes[0].stored
        self.text = self.carrier.text + (f"x{len(self.dtypes)}" if len(self.dtypes) > 1 else "")

    def pack(self, value: Any) -> str:
        scalars = leaves(_as_result(value, self.of))
        if self.is_mixed:
            scalars = [scalar.bit_cast(each, UNSIGNED[each.dtype.bits]) for each in scalars]
        texts = [scalar.cast(each, self.carrier).text for each in scalars]
        return f"[{', '.join(texts)}]" if len(texts) > 1 else texts[0]

    def _unpack_one(self, number: Any, dtype: DataType) -> Any:
        if self.is_mixed and dtype.is_float:
            return struct.unpack_from("<f" if dtype.bits == 32 else "<d", number.to_bytes(8, "little"))[0]
        return dtype.convert(number)

    def unpack(self, numbers: tuple[Any, ...]) -> Any:
        return assemble(self.of, map(self._unpack_one, numbers, self.dtypes))

    def unpack_in_program(self, call: str) -> Any:
        whole, scalars = scalar.let(self.carrier, call).text, []
        for k, dtype in enumerate(self.dtypes):
            part = Expr(self.carrier, f"{whole}[{k}]" if len(self.dtypes) > 1 else whole)
            if self.is_mixed and dtype.is_float:
                part = scalar.bit_cast(scalar.cast(part, UNSIGNED[dtype.bits]), dtype)
            scalars.append(scalar.cast(part, dtype))
        return assemble(self.of, iter(scalars))

    @property
    def described(self) -> tuple[int, int, Callable[[tuple[Any, ...]], Any] | None]:
        """As a Binding takes it."""
        is_plain = is_scalar_type(self.of) and self.dtypes[0] is not u1
        return self.carrier.code, len(self.dtypes), None if is_plain else self.unpack


def _write_kernel(writer: Writer, kernel: Kernel, specifics: dict[str, Any]) -> _Result | None:
    of, noun = _result_type(kernel), "program" if writer.recording else "kernel"
    if of is not None and not all(map(is_value_type, of if isinstance(of, tuple) else [of])):
        raise kernel._mistake(
            f"a {noun}'s result must have a scalar, vector, matrix or struct type, or a tuple of them, not {of!r}"
        )
    result, top = None if of is None else _Result(of), writer.depth

    def take_return(frame: Frame, value: Any) -> None:
        if writer.depth and not writer.recording:
            raise TaichiSyntaxError("a kernel cannot return from inside an `if` or a loop, unless that is static")
        if (value is None) != (result is None):
            raise TaichiSyntaxError(
                f"the {noun} must return a value"
                if result
                else f"a {noun} that returns a value needs an annotation, as in `-> ti.f32`"
            )
        if result or writer.depth > top:
            writer.emit(f"return {result.pack(value) if result else ''}")
        if writer.depth == top:
            raise Jump("return", True)

    frame = Frame(writer, kernel, take_return)
    writer.position = (kernel._source.file, kernel._source.code.co_firstlineno, 0)
    _declare_parameters(frame, kernel, specifics)
    if not _run_body(frame) and result and not writer.recording:
        raise kernel._mistake("the kernel has a result's annotation, but no return")
    return result


def translate(
    kernel: Kernel, specifics: dict[str, Any], rules: Rules, writer: Writer | None = None, name: str = ""
) -> Translation:
    """`specifics` has each template's value, and each array's kind."""
    outer, writer = active.writer, writer or Writer()
    active.writer = writer
    writer.rules = rules
    name = name or (writer.names.callable if writer.recording else writer.names.fresh)(kernel._function.__name__)
    try:
        result = _write_kernel(writer, kernel, specifics)
    except RecursionError:
        raise kernel._mistake(
            f"expressions, blocks and calls nest too deeply for Python's recursion limit of {sys.getrecursionlimit()}; "
            "give names to the parts of a long expression, or raise the limit with sys.setrecursionlimit"
        ) from None
    except Exception as error:  # noqa: BLE001
        # The message has the user's own lines, and the translator's would only bury them.
        raise error.with_traceback(None) from None
    finally:
        active.writer = outer
    text = writer.render(name, result.text if result else "")
    return Translation(
        name, text, writer.parameters, writer.prints, result, writer.recording.hosts if writer.recording else []
    )
