"""What to say when a library that is imported on first use is absent."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

PILLOW = "text and image files need Pillow: pip install pillow"
PYGAME = (
    "a window needs pygame-ce: pip install pygame-ce, after uninstalling pygame if you have that. "
    "Or set THALWEG_GUI_OUTPUT to a folder, and the frames go there"
)


@contextmanager
def advising(advice: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(advice, name=error.name) from error
