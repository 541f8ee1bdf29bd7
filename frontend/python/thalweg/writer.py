"""The text of one kernel or program, as it is being written."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Union

from .errors import TaichiCompilationError, TaichiSyntaxError

_RESERVED = "and assert barrier block break continue else false for if in inf leave let nan not or parallel return shared true var while"
# In a program, a kernel of such a name would hide the builtin.
_BUILTINS = re.compile(
    r"(?:[iuf]\d+|bool)(?:x\d+)?|a?(?:sin|cos|tan)[h2]?|atomic_\w+|assert_\w+|(?:de)?activate(?:_all)?|abs|sqrt|floor|ceil|round|exp|log|"
    r"popcount|clz|pow|fma|min|max|sum|any|all|select|bitcast|begin|end|extent|is_active|length|append|rescale_index|"
    r"random|format|print|write"
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ESCAPES = {code: f"\\x{code:02x}" for code in range(32)} | {10: "\\n", 9: "\\t", 34: '\\"', 92: "\\\\"}

MOST_EXPANSIONS = 100_000
MOST_TEXT_MIB = 8  # which is all that the library takes

# A nested list is a gap, for lines that are known only later.
Lines = list[Union[str, "Lines"]]


def quote(text: str) -> str:
    return '"' + text.translate(_ESCAPES).encode(errors="replace").decode() + '"'


class Names:
    """Gives out names of the kernel language, each once."""

    def __init__(self) -> None:
        self._taken = set(_RESERVED.split())
        self._count = 0

    def fresh(self, hint: str) -> str:
        stem = name = hint[:48] if hint.isidentifier() else "t"
        while name in self._taken or name == "t":
            self._count += 1
            name = f"{stem}_{self._count}"
        self._taken.add(name)
        return name

    def callable(self, hint: str) -> str:
        """For what a program calls. Users see it, so a taken one gets a subscript, which no Python name can have."""
        stem = name = hint[:48] if hint.isidentifier() else "task"
        number = 1
        while name in self._taken or _BUILTINS.fullmatch(name):
            number += 1
            name = stem + str(number).translate(_SUBSCRIPTS)
        self._taken.add(name)
        return name

    def copy(self) -> Names:
        other = Names()
        other._taken |= self._taken
        return other


@dataclass
class Parameter:
    """A parameter of the written kernel. Its `source` is a field or its handle, or the number of one of a launch's values."""

    name: str
    type_text: str
    source: Any
    code: int = 0  # a scalar's tw_type
    is_written: bool = False


class Rules(NamedTuple):
    """The options of ti.init that change what a kernel means."""

    checks_asserts: bool = False
    raises_out_of_range: bool = False
    # One thread is how Taichi programs ask for serial loops, but a thread still runs a parallel loop in vector lanes.
    keeps_order: bool = False


@dataclass
class Blocks:
    """Those that the outermost loop will run in, if its body turns out to need them."""

    size: int
    is_used: bool = False


@dataclass
class Recording:
    """What the text of a program needs beside it."""

    callers: list[Any]  # the programs that are being translated
    declarations: list[str] = field(default_factory=list)
    kernels: dict[Any, Any] = field(default_factory=dict)  # their translations, with the objects that the keys are of
    hosts: list[tuple[str, Callable[..., Any], tuple[Any, ...]]] = field(default_factory=list)


class Budget:
    """What is left for a kernel, or for a program and its kernels."""

    def __init__(self) -> None:
        self.expansions = MOST_EXPANSIONS
        self.characters = MOST_TEXT_MIB << 20

    def require(self, expansions: int) -> None:
        if expansions > self.expansions:
            raise TaichiCompilationError(
                f"this takes more than {MOST_EXPANSIONS:,} unrolled rounds and inlined calls in all; "
                "use a loop that is not static"
            )

    def expand(self) -> None:
        """For one round of a static loop or a comprehension, or one inlined call."""
        self.require(1)
        self.expansions -= 1

    def write(self, line: str) -> None:
        self.characters -= len(line) + 1
        if self.characters < 0:
            raise TaichiCompilationError(
                f"this takes more than {MOST_TEXT_MIB} MiB of kernel text, once loops and matrices are unrolled and "
                "calls are inlined; use loops that are not static, and fields in place of large matrices"
            )


class Writer:
    def __init__(self, names: Names | None = None, name_field: Callable[[Any, str], str] | None = None) -> None:
        """With `name_field`, fields are the module's, under the names that it gives, and not parameters."""
        self.names = names or Names()
        self.parameters: list[Parameter] = []
        self.lines: Lines = []
        self.depth = 0  # of control flow that is decided at run time
        self.static = 0  # of ti.static
        self.inlined = 0
        self.budget = Budget()
        self.prints = False
        self.rules = Rules()
        self.serialises = False  # the next loop
        self.block_dim: int | None = None  # of the next loop
        self.blocks: Blocks | None = None
        self.recording: Recording | None = None  # of a program
        self.target = ""  # the name that the last assignment to begin gives its value
        self.position = ("", 0, 0)
        self._noted = self.position
        self._name_field = name_field
        self._by_field: dict[int, Parameter] = {}

    @property
    def is_for_file(self) -> bool:
        return self._name_field is not None

    def for_kernel(self) -> Writer:
        """For one that the program launches."""
        writer = type(self)(self.names if self.is_for_file else None, self._name_field)
        writer.budget = self.budget
        return writer

    def add_parameter(self, hint: str, type_text: str, source: Any, code: int = 0) -> Parameter:
        self.parameters.append(Parameter(self.names.fresh(hint), type_text, source, code))
        return self.parameters[-1]

    def parameter_for(self, field: Any, hint: str, type_text: str) -> Parameter:
        if self.recording and not self.is_for_file:
            field = getattr(field, "_handle", field)  # which is how its kernels have theirs
        if id(field) not in self._by_field:
            self._by_field[id(field)] = (
                Parameter(self._name_field(field, hint), type_text, field)
                if self._name_field
                else self.add_parameter(hint, type_text, field)
            )
        return self._by_field[id(field)]

    def emit(self, line: str) -> None:
        self.budget.write(line)
        file, row, column = self.position
        if file != self._noted[0]:
            self.lines.append(f"@ {quote(file)}:{row}:{column + 1}")
        elif row != self._noted[1]:
            self.lines.append(f"@ {row}:{column + 1}")
        self._noted = self.position
        self.lines.append(line)

    def gap(self) -> Lines:
        gap: Lines = []
        self.lines.append(gap)
        return gap

    @contextmanager
    def into(self, gap: Lines) -> Iterator[None]:
        before = self.lines, self.position
        self.lines, self.position = gap, self._noted
        yield
        self.lines, self.position = before

    @contextmanager
    def braces(self, header: str) -> Iterator[None]:
        if header == "else":
            self.lines[-1] = "} else {"
        else:
            self.emit(header + " {")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1
            self.lines.append("}")

    def render(self, name: str, result_text: str) -> str:
        parameters = ", ".join(f"{each.name}: {each.type_text}" for each in self.parameters)
        head = "\n".join([*self.recording.declarations, "program"]) if self.recording else "kernel"
        out = [f"{head} {name}({parameters}){result_text and ' -> '}{result_text} {{"]
        depth = 1
        for line in _flatten(self.lines):
            depth -= line[0] == "}"
            out.append("  " * depth + line)
            depth += line[-1] == "{"
        return "\n".join(out) + "\n}\n"


def _flatten(lines: Lines) -> Iterator[str]:
    for line in lines:
        if isinstance(line, str):
            yield line
        else:
            yield from _flatten(line)


class _Active(threading.local):
    writer: Writer | None = None


active = _Active()


def tracing() -> bool:
    """Whether operations are written into a kernel, rather than done."""
    return active.writer is not None and not active.writer.static


def current(what: str = "A kernel's value") -> Writer:
    if active.writer is None:
        raise TaichiSyntaxError(f"{what} can be used only inside a ti.kernel or a ti.func")
    return active.writer
