"""Colours as integers such as 0xFF8000, and as red, green and blue from 0 to 1."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import ops
from .dtypes import i32
from .scalar import Expr


def _byte(channel: Any) -> Any:
    if isinstance(channel, Expr):
        return i32(ops.min(ops.max(channel * 255, 0), 255))
    return np.clip(np.multiply(channel, 255.0), 0, 255).astype(np.int32)


def rgb_to_hex(c: Any) -> Any:
    """Each channel may be an array."""
    return _byte(c[0]) << 16 | _byte(c[1]) << 8 | _byte(c[2])


def hex_to_rgb(color: Any) -> tuple[Any, Any, Any]:
    return (color >> 16 & 255) / 255, (color >> 8 & 255) / 255, (color & 255) / 255
