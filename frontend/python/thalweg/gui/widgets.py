"""Labels, sliders and buttons, in a column down the upper right corner of a window."""

from __future__ import annotations

import numpy as np

from . import arguments
from .canvas import Canvas
from .coverage import Size
from .events import EType, Event, Events

_WIDTH, _HEIGHT, _MARGIN, _LETTERS = 200, 40, 8, 15  # pixels
_PLAIN, _POINTED_AT, _INK, _TRACK = 0x202830, 0x384858, 0xFFFFFF, 0x8090A0


def _fill(canvas: Canvas, x: int, y: int, width: int, height: int, color: int, opacity: float = 1) -> None:
    canvas.stamp(np.full((width, height), opacity, np.float32), x, y, color)


class Widget:
    def __init__(self, text: str) -> None:
        self._text = str(text)

    def _draw(self, canvas: Canvas, left: int, top: int) -> None:
        canvas.write(self._text, left + _MARGIN, top - 5, _LETTERS, _INK)


class Button(Widget):
    def __init__(self, text: str, key: str) -> None:
        super().__init__(text)
        self.key = key


class Label(Widget):
    """Shows its `value`."""

    _value = 0.0

    @property
    def value(self) -> float:
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        self._value = arguments.number("a widget's value", value)

    def _draw(self, canvas: Canvas, left: int, top: int) -> None:
        canvas.write(f"{self._text}: {self._value:g}", left + _MARGIN, top - 5, _LETTERS, _INK)


class Slider(Label):
    def __init__(self, text: str, minimum: float, maximum: float) -> None:
        super().__init__(text)
        self._value = self._minimum = arguments.number("minimum", minimum)
        self._span = arguments.number("maximum", maximum) - self._minimum
        if not 0 <= self._span < np.inf:
            raise ValueError(f"a slider goes from a minimum up to a maximum, not from {minimum} to {maximum}")

    def _slide(self, x: float) -> None:
        self._value = self._minimum + self._span * min(max((x - _MARGIN) / (_WIDTH - 2 * _MARGIN), 0), 1)

    def _draw(self, canvas: Canvas, left: int, top: int) -> None:
        super()._draw(canvas, left, top)
        length = _WIDTH - 2 * _MARGIN
        along = min(1, max(0, (self._value - self._minimum) / (self._span or 1)))
        _fill(canvas, left + _MARGIN, top - 31, length, 2, _TRACK)
        _fill(canvas, left + _MARGIN + round(along * length) - 3, top - 36, 6, 12, _INK)


class Panel:
    def __init__(self, size: Size) -> None:
        self.widgets: list[Widget] = []
        self._size = size
        self._left = max(size[0] - _WIDTH, 0)
        self._held: Widget | None = None

    def _at(self, pos: tuple[float, float]) -> Widget | None:
        row = (self._size[1] - 0.5 - pos[1] * self._size[1]) // _HEIGHT
        is_inside = self._left <= pos[0] * self._size[0] + 0.5 < self._left + _WIDTH and 0 <= row < len(self.widgets)
        return self.widgets[int(row)] if is_inside else None

    def respond(self, event: Event) -> list[Event]:
        """Moves a slider that is held. A button that is clicked gives a press and a release of its own key."""
        is_left = event.key == Events.LMB
        if is_left and event.type is EType.Press:
            self._held = self._at(event.pos)
        held = self._held
        if isinstance(held, Slider):
            held._slide(event.pos[0] * self._size[0] - self._left)
        if is_left and event.type is EType.Release:
            self._held = None
            if isinstance(held, Button) and held is self._at(event.pos):
                return [Event(kind, held.key, event.pos) for kind in (EType.Press, EType.Release)]
        return []

    def draw(self, canvas: Canvas, cursor: tuple[float, float]) -> None:
        for row, widget in enumerate(self.widgets):
            top = self._size[1] - row * _HEIGHT
            color = _POINTED_AT if widget is self._at(cursor) else _PLAIN
            _fill(canvas, self._left, top - _HEIGHT + 1, _WIDTH, _HEIGHT - 1, color, 0.85)
            widget._draw(canvas, self._left, top)
