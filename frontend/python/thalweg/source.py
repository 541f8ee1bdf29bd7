"""Finding a function's source: in a file, a notebook's cell, a REPL's history or a string that was run."""

from __future__ import annotations

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from .errors import TaichiSyntaxError

_HISTORY_LINES = 2000


class Source:
    """Made when the function is decorated, while its text is still to be had, and parsed when it is first needed."""

    def __init__(self, function: FunctionType) -> None:
        self.code = function.__code__
        self.file = self.code.co_filename
        linecache.checkcache(self.file)
        self.lines = linecache.getlines(self.file, function.__globals__)
        if not self.lines or self.file.startswith("<"):
            self.lines = _typed(self.code, "".join(self.lines)) or self.lines

    def definition(self) -> ast.FunctionDef:
        found = _definitions("".join(self.lines)).get((self.code.co_name, self.code.co_firstlineno))
        if found is None:
            raise TaichiSyntaxError(
                f"the source of {self.code.co_name}, from {self.file}, cannot be found. A kernel is a `def` in a file, "
                "a notebook or a REPL; it cannot be a lambda, or come from a pipe or from a file that has since changed"
            )
        return found

    def place(self, node: ast.stmt | ast.expr, name: str) -> str:
        """As in a traceback, with the node underlined."""
        line = self.lines[node.lineno - 1].rstrip().encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        before, marked = line[: node.col_offset].decode(), line[node.col_offset : end].decode()
        marks = " " * len(before.lstrip()) + "^" * len(marked)
        return f'File "{self.file}", line {node.lineno}, in {name}:\n    {line.decode().lstrip()}\n    {marks}\n'


def _compiled(text: str, flags: int = 0) -> object:
    """None for what is not Python. A notebook's cell may await."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return compile(text, "", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except (SyntaxError, ValueError):
            return None


@lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    tree = _compiled(text, ast.PyCF_ONLY_AST)
    return {
        (node.name, min(each.lineno for each in [node, *node.decorator_list])): node  # type: ignore[attr-defined]
        for node in (ast.walk(tree) if isinstance(tree, ast.AST) else ())
        if isinstance(node, ast.FunctionDef)
    }


def _essence(code: CodeType) -> tuple[object, ...]:
    constants = [_essence(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts]
    return code.co_name, code.co_firstlineno, code.co_code, code.co_names, code.co_varnames, constants


def _holds(outer: object, code: CodeType) -> bool:
    if not isinstance(outer, CodeType):
        return False
    return (outer.co_name == code.co_name and _essence(outer) == _essence(code)) or any(
        _holds(each, code) for each in outer.co_consts
    )


def _candidates() -> Iterator[str]:
    """Texts that may be being run: `python -c`'s, a caller's string as in `exec` and consoles, and the last lines typed."""
    yield from sys.orig_argv
    frame = sys._getframe().f_back
    while frame:
        yield from [
            each for each in list(frame.f_locals.values()) + list(frame.f_code.co_consts) if isinstance(each, str)
        ]
        frame = frame.f_back
    if readline := sys.modules.get("readline"):
        last, text = readline.get_current_history_length(), ""
        for number in range(last, max(last - _HISTORY_LINES, 0), -1):
            text = f"{readline.get_history_item(number)}\n{text}"
            if not text[0].isspace():
                yield text


def _typed(code: CodeType, known: str) -> list[str]:
    """A text counts only if it compiles to the very same code."""
    if known and _holds(_compiled(known), code):
        return []
    for text in _candidates():
        if f"def {code.co_name}" in text and _holds(_compiled(text), code):
            return [line + "\n" for line in text.split("\n")]
    return []
