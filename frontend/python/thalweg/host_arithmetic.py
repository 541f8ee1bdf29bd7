"""The scalar operations on Python's own numbers, by the names that kernels' scalars use."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np


def _library(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's functions give NaN and infinities where those of `math` raise."""

    def compute(*operands: Any) -> float:
        with np.errstate(all="ignore"):
            return float(function(*map(float, operands)))

    return compute


def _choice(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def choose(a: Any, b: Any) -> Any:
        chosen = b if math.isnan(a) else a if math.isnan(b) else function(a, b)
        return float(chosen) if isinstance(a + b, (float, np.floating)) else chosen

    return choose


def _whole(function: Callable[..., Any]) -> Callable[[Any], Any]:
    return lambda a: float(function(a)) if isinstance(a, (float, np.floating)) else a


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "neg": operator.neg,
    "invert": operator.invert,
    "not": operator.not_,
    "abs": abs,
    "min": _choice(min),
    "max": _choice(max),
    "select": lambda condition, a, b: (
        type(a + b)(a if condition else b) if type(a) is not type(b) else a if condition else b
    ),
    "floor": _whole(np.floor),
    "ceil": _whole(np.ceil),
    "round": _whole(np.round),
    "popcount": lambda a: int(a & 0xFFFFFFFF if a < 0 else a).bit_count(),
    "clz": lambda a: 32 - int(a & 0xFFFFFFFF).bit_length(),
    "sqrt": _library(np.sqrt),
    "sin": _library(np.sin),
    "cos": _library(np.cos),
    "tan": _library(np.tan),
    "asin": _library(np.arcsin),
    "acos": _library(np.arccos),
    "atan2": _library(np.arctan2),
    "tanh": _library(np.tanh),
    "exp": _library(np.exp),
    "log": _library(np.log),
}
