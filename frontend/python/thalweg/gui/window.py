"""A window on the desktop, through pygame-ce: it shows pictures of bytes, and gives events under Taichi's names."""

from __future__ import annotations

import os
import weakref

from .coverage import Size
from .events import EType, Event, Events
from .libraries import PYGAME, advising
from .pictures import Array

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Or SDL would turn SIGTERM into an event.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

with advising(PYGAME):
    import pygame
    from pygame import Window as NativeWindow

_KEYS = {
    pygame.K_BACKSPACE: Events.BACKSPACE,
    pygame.K_CAPSLOCK: Events.CAPSLOCK,
    pygame.K_LALT: "Alt_L",
    pygame.K_LCTRL: "Control_L",
    pygame.K_LGUI: "Super_L",
    pygame.K_LSHIFT: "Shift_L",
    pygame.K_PAGEDOWN: "Next",
    pygame.K_PAGEUP: "Prior",
    pygame.K_RALT: "Alt_R",
    pygame.K_RCTRL: "Control_R",
    pygame.K_RGUI: "Super_R",
    pygame.K_RSHIFT: "Shift_R",
}
_BUTTONS = {pygame.BUTTON_LEFT: Events.LMB, pygame.BUTTON_MIDDLE: Events.MMB, pygame.BUTTON_RIGHT: Events.RMB}
_NOTCH = 120

# SDL has one queue of events for all the windows of a process.
_windows: weakref.WeakValueDictionary[NativeWindow, Window] = weakref.WeakValueDictionary()


def reaches_display() -> bool:
    """Where SDL finds none, it picks a driver whose windows nobody can see or close."""
    pygame.display.init()
    return pygame.display.get_driver() not in ("offscreen", "dummy")


def _key_name(code: int) -> str:
    if code in _KEYS:
        return _KEYS[code]
    if code < 0x110000 and chr(code).isprintable():
        return chr(code)
    return pygame.key.name(code, use_compat=False)


class Window:
    def __init__(self, title: str, size: Size, fullscreen: bool) -> None:
        pygame.display.set_allow_screensaver(True)
        self._title = title
        self._native = NativeWindow(title, size, fullscreen_desktop=fullscreen)
        self._picture = pygame.Surface(size, depth=32)
        self._clock = pygame.time.Clock()
        self._titled_at = 0.0  # frames a second
        self._cursor = 0.0, 0.0
        self._inbox: list[Event] = []
        self.close = weakref.finalize(self, self._native.destroy)
        self.close.atexit = False
        _windows[self._native] = self

    def show(self, picture: Array, fps_limit: float | None) -> None:
        """Stretches it over a window of another size. Then waits, if frames come faster than the limit."""
        pygame.surfarray.blit_array(self._picture, picture[:, ::-1])
        surface = self._native.get_surface()
        fits = surface.get_size() == self._picture.get_size()
        surface.blit(self._picture if fits else pygame.transform.smoothscale(self._picture, surface.get_size()))
        self._native.flip()
        self._clock.tick(fps_limit or 0)
        if (rate := self._clock.get_fps()) != self._titled_at:
            self._native.title, self._titled_at = f"{self._title} ({rate:.1f} FPS)", rate

    def events(self, wait: bool) -> list[Event]:
        """Those since the last call. A wait is short, so that Python can handle signals."""
        for native in ([pygame.event.wait(50)] if wait else []) + pygame.event.get():
            source = getattr(native, "window", None)
            if source and (window := _windows.get(source)) and window.close.alive:
                window._receive(native)
        events, self._inbox = self._inbox, []
        return events

    def _receive(self, native: pygame.event.Event) -> None:
        if hasattr(native, "pos"):
            (x, y), (width, height) = native.pos, self._native.size
            self._cursor = x / width, (height - 1 - y) / height
        kind = EType.Release if native.type in (pygame.KEYUP, pygame.MOUSEBUTTONUP) else EType.Press
        match native.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._inbox.append(Event(kind, _key_name(native.key), self._cursor))
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP if native.button in _BUTTONS:
                self._inbox.append(Event(kind, _BUTTONS[native.button], self._cursor))
            case pygame.MOUSEMOTION:
                self._inbox.append(Event(EType.Move, Events.MOVE, self._cursor))
            case pygame.MOUSEWHEEL:
                delta = -_NOTCH * native.x, _NOTCH * native.y
                self._inbox.append(Event(EType.Move, Events.WHEEL, self._cursor, delta))
            case pygame.WINDOWCLOSE:
                self._inbox.append(Event(kind, Events.EXIT, self._cursor))
