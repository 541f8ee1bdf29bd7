"""Timing launches. A clock around them alone would measure only their queueing."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from .runtime import sync


def timeit(step: Callable[[], Any], repeat: int = 5, warmup: int = 3) -> float:
    """The median seconds that `step` and its launches take, after `warmup` calls that compile and fuse them."""
    if repeat < 1 or warmup < 0:
        raise ValueError("repeat must be at least 1, and warmup at least 0")
    seconds = []
    for _ in range(warmup + repeat):
        sync()
        start = time.perf_counter()
        step()
        sync()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds[-repeat:])[repeat // 2]
