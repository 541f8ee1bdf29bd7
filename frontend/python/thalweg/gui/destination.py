"""Where a GUI's frames go and how many there are, as the environment decides."""

from __future__ import annotations

import itertools
import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from .coverage import Size

if TYPE_CHECKING:
    from .window import Window

_UNWATCHED_FRAMES = 100
_serial_numbers = itertools.count()


class Destination(NamedTuple):
    window: Window | None
    prefix: str  # of the frames' files, if they are written
    limit: int  # of frames, or 0


def _count(variable: str, default: int) -> int:
    text = os.environ.get(variable, "")
    if text and not text.isdecimal():
        raise ValueError(f"{variable} must be a whole number, not {text!r}")
    return int(text) if text else default


def switch(variable: str, default: bool) -> bool:
    return bool(_count(variable, bool(default)))


def is_limit_asked_for() -> bool:
    return bool(_count("THALWEG_GUI_FRAMES", 0))


def tell(title: str, news: str) -> None:
    print(f"thalweg: GUI {title!r} {news}", file=sys.stderr)


def _window(title: str, size: Size, fullscreen: bool) -> Window | None:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return None
    from . import window

    return window.Window(title, size, fullscreen) if window.reaches_display() else None


def choose(title: str, size: Size, wants_window: bool, fullscreen: bool) -> Destination:
    """Nobody can close a window that is not there, so what stands in for one has a limit."""
    folder = os.environ.get("THALWEG_GUI_OUTPUT", "")
    asked = _count("THALWEG_GUI_FRAMES", 0)
    window = _window(title, size, fullscreen) if wants_window and not folder else None
    if not folder and (window or not wants_window):
        return Destination(window, "", asked)
    limit = _count("THALWEG_GUI_FRAMES", _UNWATCHED_FRAMES)
    end = f"It closes after frame {limit}" if limit else "It never closes"
    end += " (THALWEG_GUI_FRAMES; 0 is no limit)."
    if not folder:
        tell(title, f"has no display. To keep its frames, set THALWEG_GUI_OUTPUT to a folder. {end}")
        return Destination(None, "", limit)
    os.makedirs(folder, exist_ok=True)
    prefix = os.path.join(os.path.abspath(folder), f"gui{next(_serial_numbers)}-")
    tell(title, f"writes its frames to {prefix}*.png. {end}")
    return Destination(None, prefix, limit)
