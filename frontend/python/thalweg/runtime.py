"""The runtime: one context of the library, from ti.init to ti.reset."""

from __future__ import annotations

import atexit
import itertools
import os
import sys
import threading
import warnings
import weakref
from typing import Any

from . import _core, dtypes, errors
from .writer import Rules, active

_ERRORS = {
    _core.ERROR_ARGUMENT: errors.TaichiRuntimeError,
    _core.ERROR_SOURCE: errors.TaichiCompilationError,
    _core.ERROR_MEMORY: MemoryError,
    _core.ERROR_COMPILE: errors.TaichiCompilationError,
    _core.ERROR_CANCELLED: errors.CancelledError,
    _core.ERROR_RANGE: errors.TaichiAssertionError,
    _core.ERROR_ASSERT: errors.TaichiAssertionError,
    _core.ERROR_RACE: errors.TaichiAssertionError,
}


class _Failures:
    """What host tasks have raised. The library reports only the first since its last report, and only by its words."""

    KEPT = 64

    def __init__(self) -> None:
        self._kept: list[tuple[str, BaseException]] = []
        self._numbers = itertools.count()

    def keep(self, error: BaseException) -> str:
        words = f"{type(error).__name__}: {error}".encode("ascii", "replace").decode().replace("\0", "?")[:200]
        words += f" (failure {next(self._numbers)})"
        self._kept.append((words, error))
        del self._kept[self.KEPT // 2 : -self.KEPT // 2]
        return words

    def error_for(self, status: int, message: str) -> BaseException:
        for place, (words, error) in enumerate(self._kept if status == _core.ERROR_HOST_TASK else []):
            if message.endswith(words):
                # One of the newest may have come after this report, and so be the next.
                del self._kept[: max(place + 1, len(self._kept) - self.KEPT // 4)]
                return error
        return _ERRORS.get(status, errors.TaichiRuntimeError)(message)


class Runtime:
    def __init__(self, rules: Rules, **options: Any) -> None:
        self.rules = rules
        self.profiles = bool(options.get("profile"))
        self.failures = _Failures()
        self.context = _core.Context(self.failures.error_for, _hear, warns=not rules.raises_out_of_range, **options)
        # Arrays that launches may still use, after a wait was interrupted. They outlast even Python's exit.
        self.borrowed: list[Any] = self.context.borrowed()
        self.plumbing: dict[Any, Any] = {}  # the bindings of fills and copies, and all else that ends with the program
        self.kernels: weakref.WeakSet[Any] = weakref.WeakSet()
        self._loaded: weakref.WeakValueDictionary[str, _core.Kernel] = weakref.WeakValueDictionary()
        self.process = os.getpid()

    def load(self, name: str, text: str) -> _core.Kernel:
        """Translations with the same text share their kernel, and so its code and plans."""
        kernel = self._loaded.get(text)
        if kernel is None:
            kernel = self._loaded[text] = self.context.load_kernel(f"<{name}>", text, name)
        return kernel

    def close(self) -> None:
        try:
            self.context.close()
        finally:
            for kernel in list(self.kernels):
                kernel._forget()


def _hear(text: str, file: str | None, line: int) -> None:
    """Takes what kernels print, and range faults as warnings."""
    if file is not None:
        warnings.warn_explicit(text + "; with ti.init(debug=True) this is an error", RuntimeWarning, file, line)
    elif sys.stdout is not None:
        sys.stdout.write(text)


_running: Runtime | None = None
_starting = threading.Lock()  # for a program that does without ti.init


def start(runtime: Runtime, fp: Any = dtypes.f32, ip: Any = dtypes.i32) -> None:
    global _running
    reset()
    _running = runtime
    dtypes.defaults.fp, dtypes.defaults.ip = fp, ip


def running() -> Runtime:
    if _running is None:
        with _starting:
            if _running is None:
                start(Runtime(Rules()))
    assert _running is not None
    return _running


def reset() -> None:
    """Finishes all work, and frees every field and kernel. Raises the fault of any work that had one."""
    global _running
    if _running is None:
        return
    try:
        _running.close()
    finally:
        if _running.context.is_closed():
            _running = None


def sync() -> None:
    """Waits for all launches. No program needs it to be correct."""
    if _running is not None and not active.writer:
        _running.context.sync()
        _running.borrowed.clear()


def flush() -> None:
    """Starts all queued launches, without waiting."""
    running().context.flush()


def stats() -> dict[str, int]:
    """Totals since ti.init. It does not flush: call ti.sync first, to count all that was launched."""
    return running().context.stats()


class Explanation(dict[str, Any]):
    """A notebook shows it as its `svg`, a picture of the graph before and after the passes."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def explain() -> Explanation:
    """The tasks, edges and plan of the launches that are not yet flushed."""
    import json

    context = running().context
    explained = Explanation(json.loads(context.explain(False)))
    explained.svg = context.explain(True)
    return explained


def _last_words() -> BaseException | None:
    """The exception that ends the process. At a prompt, the last one does not."""
    return None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)


@atexit.register
def _finish() -> None:
    if _running is None or _running.process != os.getpid():
        return
    try:
        if _last_words():
            _running.context.cancel()
        # Whoever pressed Ctrl-C does not want to wait.
        if not isinstance(_last_words(), KeyboardInterrupt):
            sync()
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        _core.fail_at_exit()
        print(f"{type(error).__name__}: {error}".removesuffix(": "), file=sys.stderr)
