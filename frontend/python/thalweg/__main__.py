"""`python -m thalweg script.py [arguments]`: as `python script.py`, with `taichi` as a name for Thalweg."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from . import _core, alias

_USAGE = """usage: python -m thalweg script.py [arguments]
       python -m thalweg --version

Runs a Taichi script unchanged: in it, `import taichi` gives Thalweg."""


def _report_from(start: TracebackType | None) -> None:
    """Leaves the frames that started the script out of the traceback that Python is about to print."""
    hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = hook
        hook(kind, error.with_traceback(start), start)

    sys.excepthook = report


def _run(path: str, text: bytes) -> None:
    script = ModuleType("__main__")
    vars(script).update(
        __file__=path, __cached__=None, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path)
    )
    sys.modules["__main__"] = script
    try:
        exec(compile(text, path, "exec", dont_inherit=True), vars(script))  # noqa: S102
    except SystemExit:
        raise
    except BaseException as error:
        _report_from(error.__traceback__ and error.__traceback__.tb_next)
        raise


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] in (["-h"], ["--help"], ["--version"]):
        print(f"thalweg {_core.VERSION}" if arguments[0] == "--version" else _USAGE)
        return 0
    if not arguments or arguments[0].startswith("-"):
        print(_USAGE, file=sys.stderr)
        return 2
    path = os.path.abspath(arguments[0])
    try:
        with open(path, "rb") as file:
            text = file.read()
    except OSError as error:
        print(f"thalweg: cannot open {arguments[0]}: {error.strerror}", file=sys.stderr)
        return 2
    sys.argv[:] = arguments
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    alias.install()
    _run(path, text)
    return 0


if __name__ == "__main__" and (status := main()):
    sys.exit(status)
