"""Which pixels shapes cover, and how much, for many shapes at once.

A batch is an array with a column for each shape. Its rows are finite numbers of pixels. A shape is cut into columns of
pixels, and those into fragments, so the work follows the area that is on the canvas.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .pictures import Array

Size = tuple[int, int]
_AT_ONCE = 1 << 15  # columns or fragments: few enough for the cache


class Fragments(NamedTuple):
    """In the order of their shapes."""

    shape: Array
    pixel: Array  # x * height + y
    share: Array

    def where(self, is_kept: Array) -> Fragments:
        (kept,) = np.nonzero(is_kept)
        return Fragments(self.shape[kept], self.pixel[kept], self.share[kept])


Cover = Callable[[Array, Size], Iterator[Fragments]]


def _between(low: Array, high: Array, limit: int) -> Iterator[tuple[Array, Array]]:
    """Each i with each integer from low[i] to high[i] that is in range(limit), in order, a part at a time."""
    first = np.ceil(np.clip(low, 0, limit)).astype(np.intp)
    count = np.maximum(np.floor(np.clip(high, -1, limit - 1)).astype(np.intp) + 1 - first, 0)
    total = np.cumsum(count)
    offset = first + count - total
    start = 0
    while start < len(count):
        stop = int(np.searchsorted(total, total[start] + _AT_ONCE))
        owner = np.repeat(np.arange(start, stop), count[start:stop])
        yield owner, np.arange(total[start] - count[start], total[stop - 1]) + offset[owner]
        start = stop


def _fading(shape: Array, pixel: Array, depth: Array) -> Fragments:
    """A round shape fades over the last pixel inside its edge."""
    return Fragments(shape, pixel, np.clip(depth.astype(np.float32), 0, 1))


def discs(batch: Array, size: Size) -> Iterator[Fragments]:
    """The rows are x, y and the radius. Taichi samples a circle at a pixel's lower left corner."""
    for shape, x in _between(batch[0] - batch[2], batch[0] + batch[2], size[0]):
        centre_x, centre_y, radius = batch.take(shape, 1)
        across = (x - centre_x) ** 2
        reach = np.sqrt(np.maximum(radius**2 - across, 0))
        for column, y in _between(centre_y - reach, centre_y + reach, size[1]):
            distance = np.sqrt(across[column] + (y - centre_y[column]) ** 2)
            yield _fading(shape[column], x[column] * size[1] + y, radius[column] - distance)


def strokes(batch: Array, size: Size) -> Iterator[Fragments]:
    """Lines with round ends. The rows are x and y of one end, of the other, and the radius."""
    ends = batch[0:4:2] - 0.5
    for shape, x in _between(ends.min(0) - batch[4], ends.max(0) + batch[4], size[0]):
        x0, y0, x1, y1, radius = batch.take(shape, 1)
        dx, dy, right, bottom = x1 - x0, y1 - y0, x + 0.5 - x0, y0 - 0.5
        # Only the part of the line that is within a radius of a column can reach it.
        near = np.clip(np.array([right - radius, right + radius]) / np.where(dx == 0, 1e-30, dx), 0, 1) * dy + bottom
        scale = 1 / np.maximum(dx**2 + dy**2, 1e-30)
        table = np.array([right, bottom, dx, dy, scale, radius])
        for column, y in _between(near.min(0) - radius, near.max(0) + radius, size[1]):
            u, v, du, dv, inverse, reach = table.take(column, 1)
            v = y - v
            along = np.clip((u * du + v * dv) * inverse, 0, 1)
            distance = np.sqrt((u - along * du) ** 2 + (v - along * dv) ** 2)
            yield _fading(shape[column], x[column] * size[1] + y, reach - distance).where(distance < reach)


def triangles(batch: Array, size: Size) -> Iterator[Fragments]:
    """The rows are x and y of each corner. A pixel is covered wholly if its centre is, and otherwise not at all."""
    for shape, x in _between(batch[0::2].min(0) - 0.5, batch[0::2].max(0) - 0.5, size[0]):
        corners = batch.take(shape, 1) - 0.5
        xs, ys = corners[0::2], corners[1::2]
        dx, dy = np.roll(xs, 1, 0) - xs, np.roll(ys, 1, 0) - ys
        along = (x - xs) / np.where(dx == 0, 1, dx)
        is_crossed = (dx != 0) & (along >= 0) & (along <= 1)
        heights = ys + along * dy
        low, high = np.where(is_crossed, heights, np.inf).min(0), np.where(is_crossed, heights, -np.inf).max(0)
        for column, y in _between(low, high, size[1]):
            yield Fragments(shape[column], x[column] * size[1] + y, np.ones(len(y), np.float32))
