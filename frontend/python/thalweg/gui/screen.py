"""The class `ti.GUI`: its frames, from opening to closing."""

from __future__ import annotations

import os
from typing import Any

from ..errors import TaichiRuntimeError
from . import arguments, destination
from .drawing import Drawing
from .events import EType, Event, Events
from .pictures import as_bytes
from .widgets import Button, Label, Panel, Slider

_GRACE = 5  # frames that a program may still show after it was asked to stop


class GUI(Drawing, Events):
    """Draw a frame, then `show` it."""

    def __init__(
        self,
        name: str = "Taichi",
        res: Any = 512,
        background_color: int = 0,
        show_gui: bool = True,
        fullscreen: bool = False,
        fast_gui: bool = False,
    ) -> None:
        Drawing.__init__(self, res, background_color, destination.switch("TI_GUI_FAST", fast_gui))
        Events.__init__(self)
        self.name = name
        self.frame = 0
        self.running = True
        self._fps_limit: float | None = 60
        self._frames_since_stop = 0
        self._is_closed = False
        self._panel = Panel(self.res)
        self._window, self._prefix, self._limit = destination.choose(
            str(name),
            self.res,
            destination.switch("TI_GUI_SHOW", show_gui),
            destination.switch("TI_GUI_FULLSCREEN", fullscreen),
        )

    def __enter__(self) -> GUI:  # noqa: PYI034
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window, self._is_closed, self.running = None, True, False

    @property
    def fps_limit(self) -> float | None:
        """The most frames a second in a window, or None."""
        return self._fps_limit

    @fps_limit.setter
    def fps_limit(self, value: float | None) -> None:
        self._fps_limit = None if value is None else arguments.positive("fps_limit", value)

    # ---- Frames ----

    def show(self, file: str | os.PathLike[str] | None = None) -> None:
        """Shows the frame, saves it if `file` is given, gathers events, and starts the next frame."""
        self._check_may_show()
        if file:
            self._save(file)
        if self._window or self._prefix:
            self._panel.draw(self._canvas, self._cursor)
        if self._window:
            self._window.show(as_bytes(self._canvas.rgb()), self._fps_limit)
            self._receive(self._window.events(wait=False))
        elif self._prefix and not 0 < self._limit <= self.frame:
            self._save(f"{self._prefix}{self.frame:06}.png")
        self.frame += 1
        if self.frame == self._limit:
            self._receive([Event(EType.Press, self.EXIT, self._cursor)])
        self._start_frame()

    def _save(self, file: str | os.PathLike[str]) -> None:
        from . import files

        files.write(as_bytes(self._canvas.rgb()), file)

    def _check_may_show(self) -> None:
        """Many programs loop for ever, and leave it to the GUI to end them."""
        if self._is_closed:
            raise TaichiRuntimeError("the GUI cannot show a frame after its close()")
        if self._limit and self.frame >= self._limit + _GRACE:
            destination.tell(self.name, f"closed after frame {self._limit}, so the program ends here.")
            raise SystemExit(0 if destination.is_limit_asked_for() else 1)
        self._frames_since_stop = 0 if self.running else self._frames_since_stop + 1
        if self._frames_since_stop > _GRACE:
            raise TaichiRuntimeError("the window was closed; to end without this error, loop `while gui.running`")

    # ---- Events ----

    def _receive(self, events: list[Event]) -> None:
        for event in events:
            self._cursor = event.pos
            self._queue.extend([event, *self._panel.respond(event)])
            if event.key == self.EXIT:
                self.running = False

    def get_key_event(self) -> Event:
        """Takes the next event of any kind, and waits if there is none."""
        while not self._queue:
            if not self._window:
                raise TaichiRuntimeError("get_key_event would wait for ever, since the GUI has no window")
            self._receive(self._window.events(wait=True))
        return self._take()

    # ---- Widgets ----

    def label(self, text: str) -> Label:
        self._panel.widgets.append(label := Label(text))
        return label

    def slider(self, text: str, minimum: float, maximum: float, step: float = 1) -> Slider:
        """Its `value` starts at the minimum. As in Taichi, it slides smoothly, whatever the step."""
        self._panel.widgets.append(slider := Slider(text, minimum, maximum))
        return slider

    def button(self, text: str, event_name: str | None = None) -> str:
        """Gives the key of the events that a click makes."""
        self._panel.widgets.append(button := Button(text, event_name or f"WidgetButton_{text}"))
        return button.key
