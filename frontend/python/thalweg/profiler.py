"""ti.profiler: the time that each kernel's tasks have taken, under ti.init(kernel_profiler=True)."""

from __future__ import annotations

import re
import warnings
from typing import Any, NamedTuple

from . import _core, runtime
from .errors import MissingNameError, UnsupportedError, lacks


class KernelTimes(NamedTuple):
    """In milliseconds."""

    counter: int
    min: float
    max: float
    avg: float


def _finished() -> _core.Context | None:
    """As in Taichi, a program goes on without a profile."""
    if not runtime.running().profiles:
        warnings.warn("there is no profile: call ti.init with kernel_profiler=True", stacklevel=3)
        return None
    runtime.sync()
    return runtime.running().context


def _rows(context: _core.Context | None) -> list[dict[str, Any]]:
    import json

    return json.loads(context.profile(True)) if context else []


def print_kernel_profiler_info(mode: str = "count") -> None:
    """Waits for all launches, and prints a row for each task, with the slowest first."""
    if mode != "count":
        raise UnsupportedError(lacks(f"profiler mode {mode!r} (THALWEG_TRACE=trace.json records each task)"))
    if context := _finished():
        print(context.profile(False), end="")


def clear_kernel_profiler_info() -> None:
    if context := _finished():
        context.clear_profile()


def get_kernel_profiler_total_time() -> float:
    """In seconds."""
    return float(sum(row["total_ns"] for row in _rows(_finished()))) / 1e9


def query_kernel_profiler_info(name: str) -> KernelTimes:
    """Adds up the tasks that hold the kernel. One that others were fused into counts whole, and as one run."""
    names_it = re.compile(rf"(^| \+ ){re.escape(name)}( |$)")
    rows = [row for row in _rows(_finished()) if names_it.search(row["task"])]
    runs = max((row["runs"] for row in rows), default=0)
    least, most, total = (sum(row[key] for row in rows) / 1e6 for key in ("min_ns", "max_ns", "total_ns"))
    return KernelTimes(runs, least, most, total / max(runs, 1))


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    raise MissingNameError(lacks(f"ti.profiler.{name}"))
