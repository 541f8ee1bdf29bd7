"""The drawing methods of `ti.GUI`. A position goes from (0, 0) at the lower left to (1, 1); a radius is in pixels."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np

from ..errors import UnsupportedError, lacks
from . import arguments, coverage
from .canvas import Canvas
from .pictures import Array, as_picture, as_rgb

WHITE = 0xFFFFFF


def _grid(name: str, value: Any, cell: tuple[int, ...]) -> Array:
    grid = arguments.array(name, value)
    if grid.ndim < 2 or grid.shape[2:] != cell or not grid.size:
        raise ValueError(f"{name} must have the shape {'(n, m, 2)' if cell else '(n, m)'}, not {grid.shape}")
    return grid


def _spread(grid: Array, margin: float) -> Array:
    """A point for each cell, evenly over the canvas, and `margin` cells in from its edges."""
    cells = np.array(grid.shape[:2])
    steps = np.indices(grid.shape[:2]).reshape(2, -1).T / np.maximum(cells - 1, 1)
    return np.asarray((margin + steps * (cells - 2 * margin)) / cells)


class Drawing:
    def __init__(self, res: Any, background_color: int, fast_gui: bool) -> None:
        self.res = arguments.size("res", res)
        self.background_color = background_color
        self.fast_gui = fast_gui
        self._canvas = Canvas(self.res)
        self._lasting: Array | None = None
        self.clear()

    # ---- The whole picture ----

    def clear(self, color: int | None = None) -> None:
        self._canvas.clear(arguments.color(self.background_color if color is None else color))

    def _start_frame(self) -> None:
        if self._lasting is None:
            self.clear()
        else:
            self._canvas.start_from(self._lasting)

    def set_image(self, img: Any) -> None:
        """Replaces the picture. Under `fast_gui`, later frames start from this image too."""
        picture = as_picture(img)
        if picture.shape[:2] != self.res:
            raise ValueError(f"the image is {picture.shape[:2]}, but the GUI is {self.res}; see ti.tools.imresize")
        rgb = as_rgb(picture)
        self._canvas.start_from(rgb)
        self._lasting = rgb if self.fast_gui else None

    def get_image(self) -> Array:
        """A copy of the picture so far, as floats of shape (width, height, 4). It is opaque."""
        return np.dstack([self._canvas.rgb(), np.ones(self.res, np.float32)])

    def contour(self, scalar_field: Any, normalize: bool = False) -> None:
        raise UnsupportedError(lacks("GUI.contour; give set_image the result of a colour map"))

    # ---- One shape ----

    def _pixel(self, name: str, value: Any) -> tuple[float, float]:
        x, y = arguments.point(name, value)
        return x * self.res[0], y * self.res[1]

    def circle(self, pos: Any, color: int = WHITE, radius: float = 1) -> None:
        numbers = *self._pixel("pos", pos), arguments.number("radius", radius)
        self._canvas.draw_one(coverage.discs, *numbers, color=arguments.color(color))

    def line(self, begin: Any, end: Any, radius: float = 1, color: int = WHITE) -> None:
        numbers = *self._pixel("begin", begin), *self._pixel("end", end), arguments.number("radius", radius)
        self._canvas.draw_one(coverage.strokes, *numbers, color=arguments.color(color))

    def triangle(self, a: Any, b: Any, c: Any, color: int = WHITE) -> None:
        numbers = *self._pixel("a", a), *self._pixel("b", b), *self._pixel("c", c)
        self._canvas.draw_one(coverage.triangles, *numbers, color=arguments.color(color))

    def rect(self, topleft: Any, bottomright: Any, radius: float = 1, color: int = WHITE) -> None:
        """Its outline."""
        xs, ys = zip(arguments.point("topleft", topleft), arguments.point("bottomright", bottomright))
        for x, y in zip(xs, ys):
            self.line((x, ys[0]), (x, ys[1]), radius, color)
            self.line((xs[0], y), (xs[1], y), radius, color)

    def arrow(self, orig: Any, direction: Any, radius: float = 1, color: int = WHITE, **head: float) -> None:
        self.arrows([arguments.point("orig", orig)], [arguments.point("direction", direction)], radius, color, **head)

    def text(self, content: str, pos: Any, font_size: float = 15, color: int = WHITE) -> None:
        """`pos` is its upper left corner, and `font_size` the height of a line in pixels."""
        height = arguments.positive("font_size", font_size)
        self._canvas.write(str(content), *self._pixel("pos", pos), height, arguments.color(color))

    # ---- Many shapes. A radius or a colour is one for all, or an array with one for each ----

    def _draw(self, cover: coverage.Cover, points: Array, color: Any, *radius: Any) -> None:
        count = points.shape[1]
        pixels = points * np.resize(self.res, (len(points), 1))
        batch = np.vstack([pixels, *(arguments.each("radius", each, count) for each in radius)])
        self._canvas.draw(cover, batch, arguments.colors(color, count))

    def circles(
        self, pos: Any, radius: Any = 1, color: Any = WHITE, palette: Any = None, palette_indices: Any = None
    ) -> None:
        """With a palette, circle i has the colour `palette[palette_indices[i]]`."""
        centres = arguments.points(pos=pos)
        if palette is not None or palette_indices is not None:
            color = arguments.from_palette(palette, palette_indices, centres.shape[1])
        self._draw(coverage.discs, centres, color, radius)

    def lines(self, begin: Any, end: Any, radius: Any = 1, color: Any = WHITE) -> None:
        self._draw(coverage.strokes, arguments.points(begin=begin, end=end), color, radius)

    def triangles(self, a: Any, b: Any, c: Any, color: Any = WHITE) -> None:
        self._draw(coverage.triangles, arguments.points(a=a, b=b, c=c), color)

    def arrows(
        self,
        orig: Any,
        direction: Any,
        radius: Any = 1,
        color: Any = WHITE,
        *,
        tip_scale: float = 0.2,
        angle: float = 45,
    ) -> None:
        """The two barbs are `tip_scale` of the shaft's length, at `angle` degrees to it."""
        given = arguments.points(orig=orig, direction=direction)
        barb = -cmath.rect(arguments.number("tip_scale", tip_scale), math.radians(arguments.number("angle", angle)))
        with np.errstate(invalid="ignore"):
            tail, shaft = given[0::2] + 1j * given[1::2]
            tip = tail + shaft
            others = tail, tip + shaft * barb.conjugate(), tip + shaft * barb
        for other in others:
            self._draw(coverage.strokes, np.array([tip.real, tip.imag, other.real, other.imag]), color, radius)

    # ---- A shape for each cell of a grid ----

    def point_field(self, radius: Any, color: Any = WHITE, bound: float = 0.5) -> None:
        radii = _grid("radius", radius, ())
        self.circles(_spread(radii, bound), radii.ravel(), color)

    def arrow_field(
        self, direction: Any, radius: Any = 1, color: Any = WHITE, bound: float = 0.5, **head: float
    ) -> None:
        shafts = _grid("direction", direction, (2,))
        self.arrows(_spread(shafts, bound), shafts.reshape(-1, 2), radius, color, **head)

    def vector_field(self, vector_field: Any, arrow_spacing: int = 5, color: Any = WHITE) -> None:
        """An arrow every `arrow_spacing` cells. The field's longest vector would be a tenth of the canvas."""
        vectors = _grid("vector_field", vector_field, (2,))
        step = math.ceil(arguments.positive("arrow_spacing", arrow_spacing))
        cells = np.indices(vectors.shape[:2])[:, ::step, ::step].reshape(2, -1)
        longest = float(np.hypot(*vectors.T).max()) or 1
        self.arrows(cells.T / vectors.shape[:2], vectors[cells[0], cells[1]] / (10 * longest), 1, color)
