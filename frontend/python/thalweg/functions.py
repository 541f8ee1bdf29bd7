"""What kernels and ti.funcs share, and ti.func itself."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any

from .errors import TaichiSyntaxError
from .source import Source
from .types import template
from .writer import active, tracing


def is_template(annotation: Any) -> bool:
    return annotation is template or isinstance(annotation, template)


class Definition:
    """A decorated function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TaichiSyntaxError(
                f"only a plain function can be a kernel or a ti.func, not {function!r}; put @staticmethod and the like above it"
            )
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
        for name, annotation in annotations.items():
            if isinstance(annotation, str):
                annotations[name] = eval(annotation, self._function.__globals__, frame.f_locals)
        return annotations

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    def _annotation(self, name: str) -> Any:
        """A method's first parameter is a template."""
        if name in self._annotations:
            return self._annotations[name]
        owner = self._function.__qualname__.rpartition(".")[0]
        is_method = name == "self" or (name == "cls" and owner and not owner.endswith("<locals>"))
        return template() if is_method and name == next(iter(self._signature.parameters)) else None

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
