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
    """If the kernel ran in several forms, as when fused only at times, each run of a task that holds it counts."""
    names_it = re.compile(rf"(^| \+ ){re.escape(name)}[₀-₉]*( |$)")
    rows = [row for row in _rows(_finished()) if names_it.search(row["task"])]
    if not rows:
        return KernelTimes(0, 0, 0, 0)
    runs, least, most, total = ([row[key] for row in rows] for key in ("runs", "min_ns", "max_ns", "total_ns"))
    if len({row["task"].split(" (")[0] for row in rows}) == 1:  # the rows are the parts of each launch
        return KernelTimes(max(runs), sum(least) / 1e6, sum(most) / 1e6, sum(total) / max(runs) / 1e6)
    return KernelTimes(sum(runs), min(least) / 1e6, max(most) / 1e6, sum(total) / sum(runs) / 1e6)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    raise MissingNameError(lacks(f"ti.profiler.{name}"))
