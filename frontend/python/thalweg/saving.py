"""Saving specialised kernels and programs, with their fields' layouts, as a .tw file, for a C program to load."""

from __future__ import annotations

import os
from pathlib import Path
from types import MethodType
from typing import Any

from .arrays import ArrayKind, Ndarray, NdarrayType
from .borrowing import as_array, kind_of
from .dtypes import cook
from .errors import TaichiRuntimeError, TaichiRuntimeTypeError
from .fields import PlacedField, StructField
from .functions import is_template
from .kernels import Kernel
from .snode import Mask, SNode
from .writer import Names, Writer

_FORMAT_VERSION = 1


class _FileWriter(Writer):
    """A saved file goes to other machines, so its source positions leave the folders out."""

    def emit(self, line: str) -> None:
        self.position = (os.path.basename(self.position[0]), *self.position[1:])
        super().emit(line)


class Module:
    """Kernels and fields, under the names that tw_module_kernel and tw_module_field will find.

    The file has the fields' layouts, and not their contents. Add fields before the kernels that use them: one that was
    not added is named after the kernel's own name for it.
    """

    def __init__(self) -> None:
        self._names = Names()
        self._fields: dict[SNode, str] = {}
        self._kernels: list[tuple[str, Kernel, dict[str, Any]]] = []

    def _claim(self, name: str) -> None:
        if self._names.copy().fresh(name) != name:
            raise TaichiRuntimeError(
                f"{name!r} is taken, reserved or not an identifier, so it cannot name a field or a kernel"
            )
        self._names.fresh(name)

    def add_field(self, name: str, field: PlacedField | StructField) -> None:
        """A struct field's members are named name_member."""
        if isinstance(field, StructField):
            for member, each in field.field_dict.items():
                self.add_field(f"{name}_{member}", each)
            return
        if not isinstance(field, PlacedField):
            raise TaichiRuntimeTypeError(f"add_field takes a field, not {field!r}")
        if field.snode in self._fields:
            raise TaichiRuntimeError(f"the field has been added already, as {self._fields[field.snode]}")
        self._claim(name)
        self._fields[field.snode] = name

    def add_kernel(self, kernel_fn: Any, template_args: dict[str, Any] | None = None, name: str | None = None) -> None:
        """`template_args` has each template's value, and an example of each array whose annotation leaves its kind open.

        The saved kernel takes the other parameters: a scalar for each number, and a field for each array.
        """
        given = dict(template_args or {})
        kernel = kernel_fn.__func__ if isinstance(kernel_fn, MethodType) else kernel_fn
        if not isinstance(kernel, Kernel):
            raise TaichiRuntimeTypeError(f"add_kernel takes a ti.kernel or a ti.program, not {kernel_fn!r}")
        if isinstance(kernel_fn, MethodType):
            given[next(iter(kernel._parameters))] = kernel_fn.__self__
        specifics = {}
        for parameter, annotation in kernel._parameters.items():
            if isinstance(annotation, NdarrayType):
                specifics[parameter] = _kind(annotation, given.pop(parameter, None), parameter)
            elif is_template(annotation) and parameter not in given:
                raise TaichiRuntimeError(f"template_args needs a value for {parameter}")
            elif is_template(annotation):
                specifics[parameter] = given.pop(parameter)
        if given:
            raise TaichiRuntimeError(f"{', '.join(given)} in template_args is no template or array of the kernel's")
        name = name or kernel._function.__name__
        self._claim(name)
        self._kernels.append((name, kernel, specifics))

    def text(self) -> str:
        names, fields = self._names.copy(), dict(self._fields)

        # Every name is used once in the module, so that no local hides a field that is met later.
        def name_place(place: SNode, hint: str = "field") -> str:
            if place not in fields:
                fields[place] = names.fresh(hint)
            return fields[place]

        def name_field(field: Any, hint: str) -> str:
            if isinstance(field, Mask):
                return name_place(field._node, hint)
            if not isinstance(field, PlacedField):
                raise TaichiRuntimeTypeError("a saved kernel can have an ndarray only as an argument")
            return name_place(field.snode, hint)

        kernels = [
            kernel._translate(specifics, _FileWriter(names, name_field), name).text
            for name, kernel, specifics in self._kernels
        ]
        tops = dict.fromkeys(place._top() for place in list(fields))
        return "\n".join(
            [f"version {_FORMAT_VERSION}\n", "".join(top._declaration(name_place) + "\n" for top in tops), *kernels]
        )

    def save(self, filepath: str | os.PathLike[str]) -> None:
        Path(filepath).write_text(self.text(), encoding="utf-8")


def _kind(annotation: NdarrayType, example: Any, name: str) -> ArrayKind:
    if example is not None:
        kind = example._kind if isinstance(example, Ndarray) else kind_of(as_array(example, name), annotation, name)
        annotation.check(kind, name)
        return kind
    if annotation.dtype is None or annotation.ndim is None or None in (annotation.element or ()):
        raise TaichiRuntimeError(f"{name} needs a dtype and an ndim in its annotation, or an example in template_args")
    return ArrayKind(cook(annotation.dtype), annotation.element, annotation.ndim)  # type: ignore[arg-type]
