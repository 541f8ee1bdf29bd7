"""A picture of floats, on which shapes are blended in the order in which they are given."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..colors import hex_to_rgb
from .coverage import Cover, Fragments, Size
from .pictures import Array

_FARTHEST = 1e30  # pixels; its square is still a float
_PARTS = 32  # held at once


def _channels(colors: Any) -> Array:
    """Red, green and blue on a first axis."""
    return np.array(hex_to_rgb(colors), np.float32)


def _mix(pixels: Array, touched: Array, kept: Array, added: Array) -> None:
    # An image may hold NaN, which must not show through a shape.
    under = np.nan_to_num(pixels.take(touched, 0), copy=False)
    for channel in range(3):
        pixels[:, channel][touched] = under[:, channel] * kept + added[channel]


def _blend_one_color(pixels: Array, parts: Iterable[Fragments], color: Array) -> None:
    """Order does not matter, only how much of each pixel is left showing."""
    left = np.ones(len(pixels), np.float32)
    for part in parts:
        np.multiply.at(left, part.pixel, 1 - part.share)
    (touched,) = np.nonzero(left < 1)
    _mix(pixels, touched, left[touched], color[:, None] * (1 - left[touched]))


def _paint_opaque(pixels: Array, parts: Iterable[Fragments], colors: Array) -> list[Fragments]:
    """Gives each pixel the colour of the last shape that covers it wholly, and returns the fragments above those."""
    top = np.full(len(pixels), -1)
    edges = []
    for part in parts:
        np.maximum.at(top, part.pixel, np.where(part.share < 1, -1, part.shape))
        edges.append(part.where(part.share < 1))
    (touched,) = np.nonzero(top >= 0)
    for channel in range(3):
        pixels[:, channel][touched] = colors[channel][top[touched]]
    return [edge.where(edge.shape > top[edge.pixel]) for edge in edges]


def _blend_in_order(pixels: Array, part: Fragments, colors: Array) -> None:
    """A fragment shows by its share, times what each later one on its pixel lets through."""
    keys = np.sort(part.pixel << 32 | np.arange(len(part.pixel)))
    pixel, order = keys >> 32, keys & 0xFFFFFFFF
    share = part.share[order]
    is_first = np.diff(pixel, prepend=-1) > 0
    group, touched = np.cumsum(is_first) - 1, pixel[is_first]
    # A running sum of logarithms gives the products over all the pixels at once. exp(-200) is 0 as a float32.
    logarithm = np.log(1 - share, out=np.full_like(share, -200), where=share < 1)
    totals = np.bincount(group, logarithm)
    later = np.cumsum(totals)[group] - np.cumsum(logarithm, dtype=np.float64)
    weight = share * np.exp(later.astype(np.float32))
    added = [np.bincount(group, channel * weight) for channel in colors.take(part.shape[order], 1)]
    _mix(pixels, touched, np.exp(totals.astype(np.float32)), np.array(added, np.float32))


def _blend(pixels: Array, parts: Iterator[Fragments], colors: Array) -> None:
    """The quicker ways visit every pixel of the canvas, which only several parts pay for."""
    while some := list(itertools.islice(parts, _PARTS)):
        if len(some) > 1 and (colors == colors[:, :1]).all():
            _blend_one_color(pixels, itertools.chain(some, parts), colors[:, 0])
            return
        for part in _paint_opaque(pixels, some, colors) if len(some) > 1 else some:
            if len(part.pixel):
                _blend_in_order(pixels, part, colors)


class Canvas:
    def __init__(self, size: Size) -> None:
        self.size = size
        self._waiting: list[tuple[float, ...]] = []
        self._waiting_cover: Cover | None = None
        self.clear(0)

    def clear(self, color: int) -> None:
        self.start_from(np.broadcast_to(np.tile(_channels(color), (self.size[1], 1)), (*self.size, 3)))

    def start_from(self, rgb: Array) -> None:
        """The array is copied only when something is drawn on it."""
        self._rgb, self._is_own = rgb, False
        self._waiting.clear()

    def rgb(self) -> Array:
        """Not to be changed, and good until the next drawing."""
        self._draw_waiting()
        return self._rgb

    def _writable(self) -> Array:
        self._draw_waiting()
        if not self._is_own:
            self._rgb, self._is_own = self._rgb.copy(), True
        return self._rgb

    def draw(self, cover: Cover, batch: Array, colors: Array) -> None:
        """A shape with a number that is not finite is left out."""
        pixels = self._writable().reshape(-1, 3)
        (finite,) = np.nonzero((abs(batch) < _FARTHEST).all(0))
        _blend(pixels, cover(batch.take(finite, 1), self.size), _channels(colors[finite]))

    def draw_one(self, cover: Cover, *numbers: float, color: int) -> None:
        """Shapes of one kind wait, to be drawn as a batch."""
        if cover is not self._waiting_cover:
            self._draw_waiting()
            self._waiting_cover = cover
        self._waiting.append((*numbers, color))

    def _draw_waiting(self) -> None:
        if self._waiting and self._waiting_cover:
            table = np.array(self._waiting, np.float64).T
            self._waiting.clear()
            self.draw(self._waiting_cover, table[:-1], table[-1].astype(np.int64))

    def stamp(self, shares: Array, x: int, y: int, color: int) -> None:
        """Blends a rectangle of coverage, whose lower left pixel is at x and y."""
        left, bottom = max(x, 0), max(y, 0)
        right, top = min(x + shares.shape[0], self.size[0]), min(y + shares.shape[1], self.size[1])
        if left < right and bottom < top:
            under = self._writable()[left:right, bottom:top]
            share = shares[left - x : right - x, bottom - y : top - y, None]
            under[...] = np.nan_to_num(under) * (1 - share) + _channels(color) * share

    def write(self, text: str, x: float, y: float, height: float, color: int) -> None:
        """The upper left corner of the text is at x and y."""
        from .lettering import letters

        if abs(x) + abs(y) < _FARTHEST:
            shares, left, bottom = letters(text, height)
            self.stamp(shares, round(x) + left, round(y) + bottom, color)
