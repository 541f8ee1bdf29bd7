"""Checking what a program passes to the drawing functions. An error names the parameter."""

from __future__ import annotations

import numbers
import operator
from typing import Any

import numpy as np

from .pictures import Array, as_array


def size(name: str, value: Any) -> tuple[int, int]:
    """One number stands for a square."""
    sides = as_array(value)
    is_whole = sides.dtype.kind in "iuf" and np.isfinite(sides).all() and (sides % 1 == 0).all()
    if sides.shape not in ((), (2,)) or not is_whole or sides.min() < 1:
        raise ValueError(f"{name} must be a positive whole number of pixels, or a pair of them, not {value!r}")
    width, height = map(int, np.broadcast_to(sides, 2))
    return width, height


def number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number, not {value!r}") from None


def positive(name: str, value: Any) -> float:
    if not 0 < number(name, value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def point(name: str, value: Any) -> tuple[float, float]:
    """As in Taichi, components after the second are ignored."""
    try:
        return float(value[0]), float(value[1])
    except (TypeError, ValueError, IndexError):
        raise TypeError(f"{name} must be a point (x, y), not {value!r}") from None


def color(value: Any) -> int:
    try:
        return operator.index(value) & 0xFFFFFF
    except TypeError:
        raise TypeError(f"a colour is an integer such as 0xFF8000, not {value!r}; see ti.rgb_to_hex") from None


def array(name: str, value: Any) -> Array:
    result = as_array(value)
    if result.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {result.dtype if result.ndim else repr(value)}")
    return result


def points(**arrays: Any) -> Array:
    """The x and y of each array as rows. The arrays must have one length."""
    rows: list[Array] = []
    for name, value in arrays.items():
        given = array(name, value)
        if given.shape[1:] not in ((2,), (2, 1)) and given.shape != (0,):
            raise ValueError(f"{name} must have the shape (n, 2), not {given.shape}")
        if rows and len(given) != len(rows[0]):
            raise ValueError(f"{name} has {len(given)} points, but {next(iter(arrays))} has {len(rows[0])}")
        rows.extend(given.reshape(-1, 2).T)
    return np.array(rows, np.float64)


def each(name: str, value: Any, count: int) -> Array:
    given = array(name, value)
    if given.shape not in ((), (count,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {count} shapes, not of shape {given.shape}"
        )
    return np.broadcast_to(given, count)


def colors(value: Any, count: int) -> Array:
    # A tuple is far more likely to be red, green and blue than the colours of three shapes.
    if isinstance(value, (tuple, numbers.Number)):
        value = color(value)
    with np.errstate(invalid="ignore"):
        return each("color", value, count).astype(np.int64)


def from_palette(palette: Any, indices: Any, count: int) -> Array:
    if palette is None or indices is None:
        raise ValueError("palette and palette_indices must be given together")
    table = np.array([color(entry) for entry in palette], np.int64)
    chosen = each("palette_indices", indices, count)
    is_known = (chosen >= 0) & (chosen < len(table))
    if not is_known.all():
        raise ValueError(f"palette_indices holds {chosen[~is_known][0]}, but the palette has {len(table)} colours")
    return np.asarray(table[chosen.astype(np.intp)])
