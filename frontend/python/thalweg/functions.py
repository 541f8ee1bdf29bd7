"""What kernels and ti.funcs share, and ti.func itself."""

from __future__ import annotations

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any

from .errors import TaichiCompilationError, TaichiSyntaxError
from .source import Source
from .types import template
from .writer import active, tracing


def is_template(annotation: Any) -> bool:
    return annotation is template or isinstance(annotation, template)


class Definition:
    """A decorated function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if isinstance(function, FunctionType) and hasattr(function, "__wrapped__"):
            function = inspect.unwrap(function)
            warnings.warn(
                f"{function.__name__} is translated from its own source, so the decorators under ti's are not applied",
                stacklevel=4,
            )
        if not isinstance(function, FunctionType):
            raise TaichiSyntaxError(
                f"only a plain function can be a kernel or a ti.func, not {function!r}; put @staticmethod and the like above it"
            )
        if inspect.iscoroutinefunction(function):
            raise TaichiSyntaxError(f"{function.__name__} is async, which a kernel or a ti.func cannot be")
        functools.update_wrapper(self, function)  # type: ignore[arg-type]
        self._function = function
        self._source = Source(function)
        self._annotations = self._evaluate_annotations()

    def _evaluate_annotations(self) -> dict[str, Any]:
        """Under `from __future__ import annotations` they are text, which may name the locals around the definition."""
        annotations = dict(self._function.__annotations__)
        frame = sys._getframe()
        while frame.f_back and frame.f_globals is not self._function.__globals__:
            frame = frame.f_back
        texts = {name: each for name, each in annotations.items() if isinstance(each, str)}
        if not texts:
            return annotations
        # The class that is being defined does not exist yet. A value of it is passed as with no annotation.
        names = dict(frame.f_locals) | {self._class_name: None}
        while frame.f_back and "__qualname__" in frame.f_locals:
            frame = frame.f_back
            names = dict(frame.f_locals) | names
        return annotations | {name: eval(text, self._function.__globals__, names) for name, text in texts.items()}

    @property
    def _class_name(self) -> str:
        """Empty, unless it is defined in a class."""
        return self._function.__qualname__.rpartition(".")[0].rpartition(".")[2].removeprefix("<locals>")

    def _is_method(self, first: str) -> bool:
        return first == "self" or bool(self._class_name)

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    def _annotation(self, name: str) -> Any:
        """A method's first parameter is a template."""
        if name in self._annotations:
            return self._annotations[name]
        return template() if name == next(iter(self._signature.parameters), "") and self._is_method(name) else None

    def _mistake(self, message: str) -> TaichiCompilationError:
        return TaichiSyntaxError(
            "\n" + self._source.place(self._source.definition(), self._function.__name__) + message
        )

    def _bind(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        try:
            bound = self._signature.bind(*args, **keywords)
        except TypeError as error:
            raise TaichiSyntaxError(f"wrong arguments for {self._function.__name__}: {error}") from None
        bound.apply_defaults()
        return dict(bound.arguments)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)  # type: ignore[arg-type]


class Func(Definition):
    def __init__(self, function: Callable[..., Any], runs_on_host: bool = False, is_serial: bool = False) -> None:
        super().__init__(function)
        self.runs_on_host = runs_on_host
        self.is_serial = is_serial
        self._is_bound = False

    def __set_name__(self, owner: type, name: str) -> None:
        """Python does not call this for a static method, whose first argument is passed by value."""
        self._is_bound |= owner.__name__ == self._class_name

    def _is_method(self, first: str) -> bool:
        return first == "self" or self._is_bound

    def takes_reference(self, which: int | str) -> bool:
        names = list(self._signature.parameters)
        name = which if isinstance(which, str) else names[which] if which < len(names) else ""
        return is_template(self._annotation(name))

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if self.runs_on_host and not tracing():
            return self._function(*args, **keywords)
        if active.writer is None:
            raise TaichiSyntaxError(
                f"{self._function.__name__} is a ti.func, which only kernels and other ti.funcs can call"
            )
        from .translate.entry import inline

        return inline(self, self._bind(args, keywords))


def func(fn: Callable[..., Any]) -> Func:
    """A function for kernels to call. It is inlined."""
    return Func(fn)


def pyfunc(fn: Callable[..., Any]) -> Func:
    """A ti.func that Python can call too."""
    return Func(fn, runs_on_host=True)


def real_func(fn: Callable[..., Any]) -> Func:
    """A ti.func whose loops are all serial. It is inlined too, so it cannot be recursive."""
    return Func(fn, is_serial=True)
