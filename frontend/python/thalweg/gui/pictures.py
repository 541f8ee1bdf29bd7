"""Converting pictures. All are indexed [x, y] or [x, y, channel], with y upwards."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def as_array(value: Any) -> Array:
    """Of a field, an ndarray, a tensor or a nested list."""
    return np.asarray(value.to_numpy() if hasattr(value, "to_numpy") else value)


def as_picture(image: Any) -> Array:
    """With an axis of channels."""
    array = as_array(image)
    picture = array[..., None] if array.ndim == 2 else array
    if picture.ndim != 3 or not picture.size or picture.shape[2] > 4:
        given = f"one of shape {array.shape}" if array.ndim else f"a {type(image).__name__}"
        raise ValueError(f"an image is a field or an array of shape (width, height[, 1 to 4 channels]), not {given}")
    if picture.dtype.kind not in "uf":
        raise ValueError(f"an image holds floats from 0 to 1, or unsigned integers, not {picture.dtype}")
    return picture


def as_rgb(picture: Array) -> Array:
    """A new array of floats. One channel is grey, two are red and green, and a fourth is dropped."""
    rgb = np.empty((*picture.shape[:2], 3), np.float32)
    if picture.shape[2] == 2:
        rgb[..., :2], rgb[..., 2] = picture, 0
    else:
        rgb[...] = picture[..., :3]
    if picture.dtype.kind == "u":
        rgb /= float(np.iinfo(picture.dtype).max)
    return rgb


def as_bytes(picture: Array) -> Array:
    """Floats are clamped and rounded down, and NaN is black."""
    if picture.dtype.kind == "u":
        return (picture >> 8 * (picture.itemsize - 1)).astype(np.uint8)
    result = np.empty(picture.shape, np.uint8)
    # A strip's floats stay in the cache.
    for x in range(0, len(picture), 32):
        strip = np.fmax(picture[x : x + 32], np.float32(0))
        result[x : x + 32] = np.minimum(strip, 1, out=strip) * 255
    return result
