"""One function being translated: its names, and where in its source a mistake is."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from types import ModuleType
from typing import Any

from .. import errors
from ..functions import Definition
from ..loops import static
from ..variables import read
from ..writer import Writer

Handler = Callable[["Frame", Any], Any]
HANDLERS: dict[type, Handler] = {}

_NAMES = {
    "Try": "try", "TryStar": "try", "Raise": "raise", "With": "with", "Import": "import", "ImportFrom": "import",
    "FunctionDef": "a nested def", "ClassDef": "class", "Global": "global", "Nonlocal": "nonlocal", "Delete": "del",
    "SetComp": "a set comprehension", "AsyncFor": "async", "AsyncWith": "async", "Match": "match", "Yield": "yield", "YieldFrom": "yield", "Await": "await",
}  # fmt: skip
_KINDS = [
    (NameError, errors.TaichiNameError),
    (IndexError, errors.TaichiIndexError),
    (TypeError, errors.TaichiTypeError),
    (SyntaxError, errors.TaichiSyntaxError),
]


def handles(*kinds: type) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


class Jump(BaseException):
    """A break, continue or return that Python can take now."""

    def __init__(self, kind: str, value: Any = None) -> None:
        self.kind = kind
        self.value = value


@dataclass
class Loop:
    kind: str  # "static", "serial" or "parallel"
    depth: int


class Frame:
    def __init__(self, writer: Writer, definition: Definition, on_return: Callable[[Frame, Any], None]) -> None:
        self.writer = writer
        self.definition = definition
        self.on_return = on_return
        self.scopes: list[dict[str, Any]] = [{}]
        self.loops: list[Loop] = []
        function = definition._function
        self._closure = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        parts = function.__qualname__.split(".")
        classes = [name for name, after in pairwise(parts) if "<locals>" not in (name, after)]
        self._owner = classes[-1].lstrip("_") if classes else ""

    def mangled(self, name: str) -> str:
        return f"_{self._owner}{name}" if self._owner and name.startswith("__") and not name.endswith("__") else name

    def scope_of(self, name: str) -> dict[str, Any] | None:
        return next((scope for scope in reversed(self.scopes) if name in scope), None)

    def look_up(self, name: str) -> Any:
        if (scope := self.scope_of(name)) is not None:
            return scope[name]
        function, name = self.definition._function, self.mangled(name)
        if name in self._closure:
            return self._closure[name].cell_contents
        for names in (function.__globals__, vars(builtins)):
            if name in names:
                return names[name]
        hint = "; a variable ends with the block that first assigns it" if name in function.__code__.co_varnames else ""
        raise errors.TaichiNameError(f'Name "{name}" is not defined{hint}')

    @contextmanager
    def scope(self) -> Iterator[dict[str, Any]]:
        self.scopes.append({})
        try:
            yield self.scopes[-1]
        finally:
            self.scopes.pop()

    @contextmanager
    def loop(self, kind: str) -> Iterator[None]:
        self.loops.append(Loop(kind, self.writer.depth))
        try:
            yield
        finally:
            self.loops.pop()

    def locate(self, error: Exception, node: ast.stmt | ast.expr) -> Exception:
        """The error with this place put before its message, once for each function on the way."""
        if getattr(error, "_frame", None) is self:
            return error
        if isinstance(error, errors.TaichiCompilationError):
            kind, message = type(error), str(error).lstrip("\n")
        else:
            kind = next((own for plain, own in _KINDS if isinstance(error, plain)), errors.TaichiCompilationError)
            message = f"{type(error).__name__}: {error}"
        located = kind("\n" + self.definition._source.place(node, self.definition._function.__name__) + message)
        located.__dict__["_frame"] = self
        return located

    def visit(self, node: ast.stmt | ast.expr) -> Any:
        """An expression that names a variable or a cell gives its places."""
        writer, before = self.writer, self.writer.position
        writer.position = (self.definition._source.file, node.lineno, node.col_offset)
        try:
            if type(node) not in HANDLERS:
                raise errors.TaichiSyntaxError(
                    f"a kernel cannot use {_NAMES.get(type(node).__name__, 'this construct')}"
                )
            return HANDLERS[type(node)](self, node)
        except (MemoryError, RecursionError):
            raise
        except Exception as error:  # noqa: BLE001
            raise self.locate(error, node) from None
        finally:
            writer.position = before

    def value(self, node: ast.expr) -> Any:
        return read(self.visit(node))

    def callee_of(self, node: ast.expr) -> Any:
        """What a call of a name or a dotted name calls, where finding that out writes nothing."""
        if not isinstance(node, ast.Call):
            return None
        name = node.func
        while isinstance(name, ast.Attribute):
            name = name.value
        is_plain = isinstance(name, ast.Name) and (name is node.func or isinstance(self.visit(name), ModuleType))
        return self.visit(node.func) if is_plain else None

    def is_static(self, node: ast.expr) -> bool:
        return self.callee_of(node) is static

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def run_block(self, statements: list[ast.stmt]) -> None:
        with self.scope():
            self.run(statements)
