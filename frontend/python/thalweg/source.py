"""Finding a function's source: in a file, a notebook's cell, a REPL's history or a string that was run."""

from __future__ import annotations

import ast
import itertools
import linecache
import os
import re
import stat
import sys
import unicodedata
import warnings
import weakref
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType

from .errors import TaichiSyntaxError

_HISTORY_LINES = 2000
_LONGEST_WITH_REPEAT = 100

# The lines first seen for a function's code, in case it is decorated again after its file has been edited.
_lines_by_code: dict[int, list[str]] = {}


class Source:
    """Made when the function is decorated, while its text is still to be had, and parsed when it is first needed."""

    def __init__(self, function: FunctionType) -> None:
        self.code = function.__code__
        self.file = self.code.co_filename
        if id(self.code) not in _lines_by_code:
            _lines_by_code[id(self.code)] = _find_lines(function)
            weakref.finalize(self.code, _lines_by_code.pop, id(self.code)).atexit = False
        self.lines = _lines_by_code[id(self.code)]

    def definition(self) -> ast.FunctionDef:
        found = _definitions("".join(self.lines)).get((self.code.co_name, self.code.co_firstlineno))
        if found is None:
            raise TaichiSyntaxError(
                f"the source of {self.code.co_name}, from {self.file}, cannot be found. A kernel is a `def` in a file, "
                "a notebook or a REPL; it cannot be a lambda, or come from a pipe, from a file that has since changed, "
                "or from one that is neither in UTF-8 nor in the encoding that it declares"
            )
        return found

    def place(self, node: ast.stmt | ast.expr, name: str) -> str:
        """As in a traceback, with the node underlined."""
        line = self.lines[node.lineno - 1].rstrip().encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        before, marked = line[: node.col_offset].decode(), line[node.col_offset : end].decode()
        marks = " " * len(before.lstrip()) + "^" * len(marked)
        return f'File "{self.file}", line {node.lineno}, in {name}:\n    {line.decode().lstrip()}\n    {marks}\n'


def _find_lines(function: FunctionType) -> list[str]:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if lines and not code.co_filename.startswith("<"):
        return lines
    # Later Pythons keep what was typed at their prompt by its code.
    if not lines and hasattr(linecache, "_getlines_from_code"):
        lines = linecache._getlines_from_code(code)
    return _typed(code, "".join(lines)) or lines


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


def _read(file: str | int) -> str:
    """All of a regular file, which is left where it was; otherwise nothing."""
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            return ""
        return decode_source(os.pread(file, status.st_size, 0) if isinstance(file, int) else Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ""


def _strings_in_use() -> Iterator[str]:
    """`python -c`'s, and a caller's as in `exec` and consoles. Some name a file that has been read for `exec`."""
    yield from sys.orig_argv
    frame = sys._getframe().f_back
    while frame:
        for each in [*frame.f_locals.values(), *frame.f_code.co_consts, *frame.f_globals.values()]:
            if issubclass(type(each), str):
                yield _read(each) if each.endswith(".py") and "\n" not in each else each
        frame = frame.f_back


def _statements_in_history() -> Iterator[str]:
    """Texts that end with the last line typed."""
    if readline := sys.modules.get("readline"):
        last, lines = readline.get_current_history_length(), list[str]()
        for number in range(last, max(last - _HISTORY_LINES, 0), -1):
            lines.insert(0, readline.get_history_item(number) or "")
            if lines[0][:1].strip():
                yield "\n".join(lines)
                # The history leaves out a line that repeats the one before.
                if len(lines) < _LONGEST_WITH_REPEAT:
                    yield from ("\n".join(lines[: k + 1] + lines[k:]) for k in range(len(lines)))


def _statements_in_input() -> Iterator[str]:
    """Standard input as a whole, and as a prompt would cut it up."""
    text = _read(0)
    yield text
    for paragraph in text.split("\n\n"):
        yield from (paragraph[start.start() :] for start in re.finditer(r"^\S", paragraph, re.MULTILINE))


def _typed(code: CodeType, known: str) -> list[str]:
    """A text counts only if it compiles to the very same code."""
    candidates = [[known], _strings_in_use(), _statements_in_history()]
    if code.co_filename.startswith("<stdin"):
        candidates.append(_statements_in_input())
    for text in itertools.chain(*candidates):
        # Python normalises names, so that the micro sign, say, becomes a Greek letter.
        if "def" in text and code.co_name in unicodedata.normalize("NFKC", text) and _holds(_compiled(text), code):
            return [line + "\n" for line in text.split("\n")]
    return []
