"""ti.program: launches with the control flow around them, which the runtime runs by itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core, runtime
from .host_tasks import caller_of
from .kernels import Kernel
from .writer import Recording, Writer

if TYPE_CHECKING:
    from .translate.entry import Translation


class Program(Kernel):
    def _translate(self, specifics: dict[str, Any], writer: Writer | None = None, name: str = "") -> Translation:
        writer = writer or Writer()
        writer.recording = Recording([self])
        writer.depth = 1  # so that no loop is parallel
        return super()._translate(specifics, writer, name)

    def _load(self, translation: Translation) -> _core.Kernel:
        if not translation.hosts:
            return super()._load(translation)
        # The text does not say which functions they are, so it is not shared.
        loaded = runtime.running().context.load_kernel(f"<{translation.name}>", translation.text, translation.name)
        for name, function, given in translation.hosts:
            loaded.bind(name, caller_of(function, given), len(given))
        return loaded

    def _record(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        from .translate.steps import call_program

        return call_program(self, self._bind(args, keywords))


def program(fn: Callable[..., Any]) -> Program:
    """A function that launches kernels, and is itself launched like one. A call gives a ti.Future at once."""
    return Program(fn)
