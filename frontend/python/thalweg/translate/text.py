"""What kernels print: f-strings, `format` and `%`, as text with holes."""

from __future__ import annotations

import ast
import re
import string
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import ops, scalar
from ..compound import Struct
from ..errors import TaichiTypeError
from ..matrix import Matrix
from ..scalar import Expr
from ..writer import current, quote
from .frame import Frame, handles

_SPEC = re.compile(r"([<>]?)([-+ #0]*)(\d*)(\.\d+)?([diuxXofFeEgG]?)")
_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)l*([a-zA-Z%])")


@dataclass
class Hole:
    value: Expr
    spec: str


class Text(list["str | Hole"]):
    def __add__(self, other: Any) -> Any:
        return Text([*self, *pieces(other)])

    def __radd__(self, other: Any) -> Any:
        return Text([*pieces(other), *self])

    def settled(self) -> str | Text:
        return self if any(isinstance(each, Hole) for each in self) else "".join(map(str, self))

    def arguments(self) -> str:
        return ", ".join(
            quote(each) if isinstance(each, str) else f'format({each.value.text}, "{each.spec}")'
            for each in self or [""]
        )


def _hole(value: Expr, spec: str) -> Hole:
    match = _SPEC.fullmatch(spec)
    if not match or (match[5] and (match[5] in "fFeEgG") != value.dtype.is_float):
        raise TaichiTypeError(
            f"{spec!r} is not a format for {value.dtype}; kernels take printf's flags, width, precision and type"
        )
    alignment, flags, width, precision, kind = match.groups("")
    if value.dtype.bits == 64 and value.dtype.is_float and not kind:
        precision = precision or ".12"
    return Hole(
        value, "-" * (alignment == "<") + flags + width + precision + (kind or ("f" if value.dtype.is_float else "d"))
    )


def _joined(parts: list[Text], opening: str, closing: str) -> Text:
    return Text([opening, *[each for k, part in enumerate(parts) for each in [*[", "] * (k > 0), *part]], closing])


def pieces(value: Any, spec: str = "") -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, Expr):
        return Text([_hole(value, spec)])
    if isinstance(value, (Matrix, list, tuple)):
        return _joined([pieces(each, spec) for each in value], "[", "]")
    if isinstance(value, (Struct, dict)):
        names = value.keys if isinstance(value, Struct) else value
        return _joined([f"{name!r}: " + pieces(value[name], spec) for name in names], "{", "}")
    if not spec and isinstance(value, (bool, np.bool_, float, np.floating)) and not current().static:
        return pieces(scalar.lift(value))
    return Text([format(value, spec.replace("i", "d").replace("u", "d"))])


def _converted(value: Any, conversion: str | None) -> Any:
    """`!r` and its kin. Numbers print one way only."""
    is_numeric = scalar.is_scalar(value) or isinstance(value, (Matrix, Struct, list, tuple, dict))
    return value if is_numeric else string.Formatter().convert_field(value, conversion)


@handles(ast.JoinedStr)
def _joined_string(frame: Frame, node: ast.JoinedStr) -> str | Text:
    return Text(each for part in node.values for each in pieces(frame.value(part))).settled()


@handles(ast.FormattedValue)
def _formatted(frame: Frame, node: ast.FormattedValue) -> Text:
    value, spec = frame.value(node.value), frame.value(node.format_spec) if node.format_spec else ""
    if not isinstance(spec, str):
        raise TaichiTypeError("a format must be known before the kernel runs")
    return pieces(_converted(value, chr(node.conversion) if node.conversion > 0 else None), spec)


def brace_format(template: str, *args: Any, **keywords: Any) -> str | Text:
    formatter, made, count = string.Formatter(), Text(), 0
    for literal, name, spec, conversion in formatter.parse(template):
        made.append(literal)
        if name is not None:
            is_numbered = name[:1] in ("", ".", "[")
            value = formatter.get_field(str(count) * is_numbered + name, args, keywords)[0]
            made.extend(pieces(_converted(value, conversion), spec or ""))
            count += is_numbered
    return made.settled()


def percent_format(template: str, given: Any) -> str | Text:
    values = list(given) if isinstance(given, tuple) else [given]
    parts = _CONVERSION.split(template)
    if len(values) != sum(kind != "%" for kind in parts[2::3]):
        raise TaichiTypeError(f"the format {template!r} does not take {len(values)} values")
    made = Text(parts[:1])
    for spec, kind, literal in zip(parts[1::3], parts[2::3], parts[3::3]):
        value = "%" if kind == "%" else values.pop(0)
        if isinstance(value, Expr) and kind != "s" and (kind in "fFeEgG") != value.dtype.is_float:
            value = ops.cast(value, int if value.dtype.is_float else float)
        is_known = kind != "%" and isinstance(value, (str, *scalar.NUMBERS))
        made.extend([f"%{spec}{kind}" % value] if is_known else pieces(value, spec + kind.strip("s%")))
        made.append(literal)
    return made.settled()


def kernel_print(*args: Any, sep: str | None = None, end: str | None = None, flush: bool = False) -> None:
    sep, end = " " if sep is None else sep, "\n" if end is None else end
    made = Text(each for k, arg in enumerate(args) for each in [*[sep] * (k > 0), *pieces(arg)])
    writer = current()
    writer.prints = True
    made.append(end)
    # One statement takes only so many values.
    for at in range(0, len(made), 256):
        writer.emit(f"write({Text(made[at : at + 256]).arguments()})")
