"""What only a program does: launching kernels, and calling host tasks and other programs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import scalar
from ..arrays import ArrayArgument, ArrayKind, Ndarray, NdarrayType
from ..compound import coerce, leaves
from ..dtypes import DataType, is_scalar_type
from ..errors import TaichiSyntaxError, TaichiTypeError
from ..functions import Definition, is_template
from ..host_tasks import Access, Region
from ..kernels import Kernel, template_key
from ..scalar import Expr
from ..writer import Parameter, Recording, Writer, current
from .entry import Translation, inline
from .expressions import holds_expr

_VERBS = {Access.READ: "reads", Access.WRITE: "writes", Access.UPDATE: "updates"}


def _recording() -> tuple[Writer, Recording]:
    writer = current()
    assert writer.recording
    if writer.static:
        raise TaichiSyntaxError("nothing can be launched inside ti.static")
    return writer, writer.recording


def call_program(program: Definition, arguments: dict[str, Any]) -> Any:
    callers = _recording()[1].callers
    if program in callers:
        raise TaichiSyntaxError(
            f"{program._function.__name__} calls itself, but a program is inlined and cannot be recursive"
        )
    callers.append(program)
    try:
        return inline(program, arguments)
    finally:
        callers.pop()


# ---- Launches ----


def _stored_text(value: Expr) -> str:
    return scalar.cast(value, value.dtype.stored).text


def _scalars(value: Any, annotation: Any, label: str) -> list[Expr]:
    converted = leaves(coerce(value, annotation))
    if scalar.is_scalar(value) and scalar.dtype_of(value).is_float and not scalar.dtype_of(converted[0]).is_float:
        raise TaichiTypeError(f"{label} must be an integer, not {scalar.describe(value)}")
    return [scalar.lift(each) for each in converted]


def _kind(value: Any, annotation: NdarrayType, label: str) -> ArrayKind:
    if not isinstance(value, (Ndarray, ArrayArgument)):
        raise TaichiTypeError(
            f"{label} must be a ti.ndarray or an argument of the program, not "
            + ("a NumPy array from outside it" if isinstance(value, np.ndarray) else scalar.describe(value))
        )
    kind = ArrayKind(value.dtype, value._element, value._axes())
    annotation.check(kind, label)
    return kind


def _translated(kernel: Kernel, specifics: dict[str, Any]) -> Translation:
    writer, recording = _recording()
    objects: list[Any] = []
    key = tuple(each if isinstance(each, ArrayKind) else template_key(each, objects) for each in specifics.values())
    if any(isinstance(each, (Expr, ArrayArgument)) for each in objects):
        raise TaichiTypeError("a template must be known before the program runs; give the parameter a type")
    if (kernel, key) not in recording.kernels:
        name = writer.names.callable(kernel._function.__name__)
        if writer.is_for_file:
            translation = kernel._translate(specifics, writer.for_kernel(), name)
        else:
            translation = kernel._specialise(key, specifics, objects, writer.for_kernel()).translation.renamed(name)
        recording.kernels[kernel, key] = translation, objects
        recording.declarations.append(translation.text)
    found: Translation = recording.kernels[kernel, key][0]
    return found


def _operand(writer: Writer, parameter: Parameter, values: list[Any]) -> str:
    if parameter.code:
        return _stored_text(values[parameter.source])
    if isinstance(parameter.source, int):
        own: Parameter = values[parameter.source]._parameter(parameter.name)
    else:
        own = writer.parameter_for(parameter.source, parameter.name, parameter.type_text)
    own.is_written |= parameter.is_written
    return own.name


def launch(kernel: Kernel, arguments: dict[str, Any]) -> Any:
    """Its values are as a Kernel's."""
    writer = current()
    values, specifics = list(arguments.values()), {}
    for position, (name, annotation) in enumerate(kernel._parameters.items()):
        value, label = values[position], f"argument {name} of {kernel._function.__name__}"
        if is_template(annotation):
            specifics[name] = value.constant if isinstance(value, Expr) and value.constant is not None else value
        elif isinstance(annotation, NdarrayType):
            specifics[name] = _kind(value, annotation, label)
        elif is_scalar_type(annotation):
            values[position] = _scalars(value, annotation, label)[0]
        else:
            values += _scalars(value, annotation, label)
    translation = _translated(kernel, specifics)
    writer.prints |= translation.prints
    call = f"{translation.name}({', '.join(_operand(writer, each, values) for each in translation.parameters)})"
    if translation.result:
        return translation.result.unpack_in_program(call)
    writer.emit(call)
    return None


# ---- Host tasks ----


def _region_text(region: Region, name: str) -> str:
    verb = _VERBS.get(region.access) or f"reduces({region.access.name.lower()})"
    ranges = ", ".join(f"{begin}..{end}" for begin, end in zip(region.box.begin, region.box.end))
    is_whole = region.box == region.field._box(...)
    return f"{verb} {name}: {region.field._type_text()}" + ("" if is_whole else f" within({ranges})")


def call_host(function: Callable[..., Any], given: Sequence[Any]) -> None:
    writer, recording = _recording()
    if getattr(function, "is_translated", False) or holds_expr(getattr(function, "args", ())):
        raise TaichiSyntaxError("a host task's function must be made outside the program; pass it numbers as arguments")
    declared, operands = [], []
    kinds: list[Region | DataType] = []
    for number, each in enumerate(given):
        if isinstance(each, Region):
            parameter = each.field._parameter()
            parameter.is_written |= each.access is not Access.READ
            declared.append(_region_text(each, f"region{number}"))
            operands.append(parameter.name)
            kinds.append(each)
        else:
            value = scalar.lift(each)
            declared.append(f"number{number}: {value.dtype.stored.text}")
            operands.append(_stored_text(value))
            kinds.append(value.dtype)
    name = writer.names.callable(getattr(function, "__name__", "task"))
    recording.declarations.append(f"host {name}({', '.join(declared)})\n")
    recording.hosts.append((name, function, tuple(kinds)))
    writer.emit(f"{name}({', '.join(operands)})")
