"""GLSL's functions of scalars, which apply to each entry of a matrix."""

from __future__ import annotations

import math
from typing import Any

from .. import ops
from ..matrix import operate


def clamp(x: Any, xmin: Any, xmax: Any) -> Any:
    """NaN gives xmin, and bounds that cross give xmax."""
    return ops.min(xmax, ops.max(xmin, x))


def mix(x: Any, y: Any, a: Any) -> Any:
    """x where a is 0, and y where it is 1."""
    return operate("*", x, operate("-", 1.0, a)) + operate("*", y, a)


def step(edge: Any, x: Any) -> Any:
    """0.0 below the edge, and 1.0 from it on."""
    return ops.cast(operate(">=", x, edge), float)


def smoothstep(edge0: Any, edge1: Any, x: Any) -> Any:
    t = clamp(operate("/", operate("-", x, edge0), operate("-", edge1, edge0)), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


def sign(x: Any) -> Any:
    """-1.0, 0.0 or 1.0."""
    return step(0, x) - step(x, 0)


def fract(x: Any) -> Any:
    return operate("-", x, ops.floor(x))


def mod(x: Any, y: Any) -> Any:
    """A float with the sign of y."""
    return operate("-", x, operate("*", y, ops.floor(operate("/", x, y))))


def log2(x: Any) -> Any:
    return ops.log(x) / math.log(2)


def degrees(x: Any) -> Any:
    return operate("*", x, 180.0) / math.pi


def radians(x: Any) -> Any:
    return operate("*", x, math.pi) / 180.0


def isnan(x: Any) -> Any:
    return operate("!=", x, x)


def isinf(x: Any) -> Any:
    return ops.abs(x) == math.inf
