"""The events of `ti.GUI`: their names, their queue, and which keys they leave pressed."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_MOST_QUEUED = 4096  # for a program that never reads them


class EType(enum.Enum):
    Move = 0
    Press = 1
    Release = 2


@dataclass
class Event:
    type: EType
    key: str
    pos: tuple[float, float]  # of the cursor
    delta: tuple[int, int] = (0, 0)  # of the wheel: 120 for a notch to the left, or up
    modifier: list[str] = field(default_factory=list)


def _wanted(each: Any) -> Any:
    if isinstance(each, (EType, str)):
        return each
    if isinstance(each, (tuple, list)) and len(each) == 2 and isinstance(each[0], EType) and isinstance(each[1], str):
        return tuple(each)
    raise TypeError(f"events are chosen by a type such as ti.GUI.PRESS, a key, or a pair (type, key), not {each!r}")


class Events:
    MOTION, PRESS, RELEASE = EType.Move, EType.Press, EType.Release

    # Any other key is named by its character, unshifted, or by a word such as "F1" or "Home".
    ALT, CTRL, SHIFT, CAPSLOCK = "Alt", "Control", "Shift", "Caps_Lock"
    BACKSPACE, ESCAPE, RETURN, SPACE, TAB = "BackSpace", "Escape", "Return", " ", "Tab"
    DOWN, LEFT, RIGHT, UP = "Down", "Left", "Right", "Up"
    LMB, MMB, RMB, MOVE, WHEEL = "LMB", "MMB", "RMB", "Motion", "Wheel"
    EXIT = "WMClose"

    def __init__(self) -> None:
        self.event: Event | None = None
        self.key_pressed: set[str] = set()
        self._queue: deque[Event] = deque(maxlen=_MOST_QUEUED)
        self._cursor = 0.0, 0.0

    def _take(self) -> Event:
        event = self._queue.popleft()
        event.modifier = [key for key in (self.SHIFT, self.ALT, self.CTRL) if self.is_pressed(key)]
        if event.type is EType.Press:
            self.key_pressed.add(event.key)
        elif event.type is EType.Release:
            self.key_pressed.discard(event.key)
        return event

    def has_key_event(self) -> bool:
        return bool(self._queue)

    def get_events(self, *e_filter: Any) -> Iterator[Event]:
        """Takes the queued events, and gives those that have one of the types, keys or pairs; with none, all."""
        wanted = set(map(_wanted, e_filter))
        while self._queue:
            event = self._take()
            if not wanted or wanted & {event.type, event.key, (event.type, event.key)}:
                yield event

    def get_event(self, *e_filter: Any) -> bool:
        """Takes events until one matches, and leaves that in `event`."""
        found = next(self.get_events(*e_filter), None)
        self.event = found or self.event
        return found is not None

    def is_pressed(self, *keys: str) -> bool:
        """Whether any is down, by the events taken so far. A modifier means the one on either side."""
        return any(f"{key}{side}" in self.key_pressed for key in keys for side in ("", "_L", "_R"))

    def get_cursor_pos(self) -> tuple[float, float]:
        return self._cursor

    Event = Event  # last, so that the annotations above mean the class
