"""ti.kernel: checking a call's arguments, and finding the translation that suits them."""

from __future__ import annotations

import linecache
import operator
import re
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _core, borrowing, dlpack, runtime, scalar
from .arrays import Ndarray, NdarrayType
from .compound import MatrixType, Struct, coerce, entries_of, is_value_type, leaf_types, leaves
from .dtypes import DataType, cook, is_scalar_type, u1
from .errors import MissingNameError, TaichiCompilationError, TaichiRuntimeTypeError, TaichiSyntaxError, lacks
from .functions import Definition, is_template
from .matrix import Matrix
from .writer import Writer, active

if TYPE_CHECKING:
    from .translate.entry import Translation

_BY_VALUE = (int, float, bool, str, type(None))
Class = TypeVar("Class", bound=type)


@dataclass
class _Specialisation:
    """It has fields by their handles alone, so that a template can die, which drops it."""

    translation: Translation
    binding: _core.Binding
    watchers: list[Any]  # of the templates that it is keyed on by identity


def template_key(value: Any, objects: list[Any]) -> Any:
    if isinstance(value, (*_BY_VALUE, np.generic, range)):
        return type(value), repr(value)
    if isinstance(value, (tuple, list)):
        return type(value), *(template_key(each, objects) for each in value)
    if isinstance(value, (dict, Struct)):
        return type(value), template_key(list(value.items if isinstance(value, Struct) else value.items()), objects)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Matrix):
        return value.shape, template_key(value.entries, objects)
    if hasattr(value, "__func__") and hasattr(value, "__self__"):
        return template_key((value.__func__, value.__self__), objects)
    objects.append(value)
    return id(value)


def _number(value: Any, dtype: DataType, name: str) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, scalar.NUMBERS) or (isinstance(value, (float, np.floating)) and not dtype.is_float):
        raise TaichiRuntimeTypeError(
            f"{name} must be {'a number' if dtype.is_float else 'an integer'} ({dtype}), not {scalar.describe(value)}"
        )
    return float(value) if dtype.is_float else int(bool(value)) if dtype is u1 else int(value)


class Kernel(_core.Launcher, Definition):
    """A launch's values are its arguments in order, and then the scalars of those that are matrices or structs."""

    def __init__(self, function: Callable[..., Any]) -> None:
        Definition.__init__(self, function)
        self._specialisations: dict[Hashable, _Specialisation] = {}
        self._parameters  # noqa: B018 (a wrong signature is reported where it is written)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        found = {}
        for name, parameter in self._signature.parameters.items():
            annotation = NdarrayType() if self._annotation(name) is NdarrayType else self._annotation(name)
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise self._mistake("a kernel cannot take *args or **kwargs")
            if not (is_template(annotation) or is_value_type(annotation) or isinstance(annotation, NdarrayType)):
                raise self._mistake(
                    f"parameter {name} needs an annotation such as ti.f32, ti.math.vec3, ti.types.ndarray() or ti.template()"
                )
            found[name] = annotation
        return found

    def _forget(self, key: Hashable = None) -> None:
        self._drop_shortcuts()
        if key is None:
            self._specialisations.clear()
        else:
            self._specialisations.pop(key, None)

    def _watch(self, value: Any, key: Hashable) -> Any:
        kernel = weakref.ref(self)

        def forget(_: Any) -> None:
            if alive := kernel():
                alive._forget(key)

        try:
            return weakref.ref(value, forget)
        except TypeError:
            return value

    def _translate(self, specifics: dict[str, Any], writer: Writer | None = None, name: str = "") -> Translation:
        from .translate.entry import translate

        _core.count_translation(True)
        try:
            return translate(self, specifics, runtime.running().rules, writer, name)
        finally:
            _core.count_translation(False)

    def _refusal(self, message: str) -> TaichiCompilationError:
        """What the library said of the translation, at the user's line where it names one."""
        found = re.fullmatch(r"<.*?>:\d+:\d+: (?P<what>.*) \(from (?P<file>.*):(?P<line>\d+):\d+\)", message)
        found = found or re.fullmatch(r"(?P<file>.*?):(?P<line>\d+):\d+: (?P<what>.*)", message)
        line = linecache.getline(found["file"], int(found["line"])).strip() if found else ""
        if not found or not line:
            return self._mistake(f"its translation was refused: {message}")
        place = f'File "{found["file"]}", line {found["line"]}, in {self._function.__name__}'
        return TaichiSyntaxError(f"\n{place}:\n    {line}\n    {'^' * len(line)}\n{found['what']}")

    def _load(self, translation: Translation) -> _core.Kernel:
        return runtime.running().load(translation.name, translation.text)

    def _record(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """A call in a program."""
        from .translate.steps import launch

        return launch(self, self._bind(args, keywords))

    def _specialise(
        self, key: Hashable, specifics: dict[str, Any], objects: list[Any], writer: Writer | None = None
    ) -> _Specialisation:
        """The host and programs share it, so both see the Python values that the first translation saw."""
        if key not in self._specialisations:
            translation = self._translate(specifics, writer)
            for each in translation.parameters:
                each.source = getattr(each.source, "_handle", each.source)
            binding = self._binding(translation)
            runtime.running().kernels.add(self)
            watchers = [self._watch(each, key) for each in objects]
            self._specialisations[key] = _Specialisation(translation, binding, watchers)
        return self._specialisations[key]

    def _binding(self, translation: Translation) -> _core.Binding:
        try:
            loaded = self._load(translation)
        except TaichiCompilationError as error:
            raise self._refusal(str(error)) from None
        recipe = [
            (each.code, each.source) if isinstance(each.source, int) else each.source for each in translation.parameters
        ]
        result = translation.result.described if translation.result else ()
        return _core.Binding(loaded, recipe, translation.prints, *result)

    def _call(self, args: tuple[Any, ...], keywords: dict[str, Any] | None) -> Any:
        if active.writer and active.writer.recording:
            return self._record(args, keywords or {})
        if active.writer:
            raise TaichiSyntaxError(
                f"{self._function.__name__} is a {type(self).__name__.lower()}, which another kernel cannot call; make it a ti.func"
            )
        is_plain = not keywords and len(args) == len(self._parameters)
        values = list(args if is_plain else self._bind(args, keywords or {}).values())
        keys: list[Hashable] = []
        specifics: dict[str, Any] = {}
        objects: list[Any] = []
        loans = []
        imported: dict[int, Ndarray] = {}  # a tensor that is passed twice is one field
        tests = ""
        for position, (name, annotation) in enumerate(self._parameters.items()):
            value, label = values[position], f"argument {name} of {self._function.__name__}"
            if is_template(annotation):
                specifics[name] = value
                keys.append(template_key(value, objects))
                tests += (
                    "o"
                    if keys[-1] == id(value)
                    else "v"
                    if type(value) in _BY_VALUE and (value != 0 or type(value) is not float)
                    else "-"
                )
            elif is_scalar_type(annotation):
                values[position] = _number(value, cook(annotation), label)
                tests += "f" if cook(annotation).is_float else "-" if cook(annotation) is u1 else "i"
            elif isinstance(annotation, NdarrayType):
                if isinstance(value, Ndarray):
                    kind = value._kind
                elif not hasattr(value, "_leaves") and dlpack.is_on_cuda(value):
                    if id(value) not in imported:
                        imported[id(value)] = dlpack.as_argument(value, annotation.element, label)
                    values[position] = imported[id(value)]
                    kind = values[position]._kind
                else:
                    array = borrowing.as_array(value, label)
                    kind = borrowing.kind_of(array, annotation, label)
                    loans.append(borrowing.Loan(label, array, kind, False, [position]))
                annotation.check(kind, label)
                specifics[name] = kind
                keys.append(kind)
                tests += "a" if isinstance(value, Ndarray) else "-"
            else:
                values += self._scalars(value, annotation, label)
                tests += "-"
        key = tuple(keys)
        found = self._specialise(key, specifics, objects)
        if is_plain and "-" not in tests:
            self._add_shortcut(tests, args, found.binding)
        if not loans:
            return found.binding.launch(*values)
        written = [each.source for each in found.translation.parameters if each.is_written]
        for loan in loans:
            loan.is_written = loan.positions[0] in written
        return borrowing.launch_with_loans(runtime.running(), found.binding, values, loans)

    @staticmethod
    def _scalars(value: Any, annotation: Any, label: str) -> list[Any]:
        if scalar.is_scalar(value):
            raise TaichiRuntimeTypeError(
                f"{label} must be a vector, a matrix or a struct, not {scalar.describe(value)}"
            )
        try:
            numbers = leaves(coerce(value, annotation))
            if isinstance(annotation, MatrixType) and not annotation.dtype.is_float:
                for each in entries_of(value):
                    _number(each, annotation.dtype, f"each entry of {label}")
        except TaichiCompilationError as error:
            raise TaichiRuntimeTypeError(f"{label}: {error}") from None
        return [
            each if dtype.is_float else operator.index(each) for each, dtype in zip(numbers, leaf_types(annotation))
        ]

    @property
    def grad(self) -> Any:
        raise MissingNameError(lacks("automatic differentiation (a kernel's .grad)"))


def kernel(fn: Callable[..., Any]) -> Kernel:
    """A function that Python launches. Its outermost loops run in parallel."""
    return Kernel(fn)


def data_oriented(cls: Class) -> Class:
    """Marks a class that has kernels as methods. They work without it too."""
    return cls
