"""Reading, writing, resizing and showing images, which are indexed [x, y] from the lower left."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np

from ..gui import GUI, arguments
from ..gui.pictures import Array, as_bytes, as_picture, as_rgb


def imread(filename: str | os.PathLike[str], channels: int = 0) -> Array:
    """Bytes of shape (width, height, channels). With 0 channels, as many as the file has."""
    from ..gui import files

    if channels not in range(5):
        raise ValueError(f"channels must be 1 to 4, or 0 for those of the file, not {channels!r}")
    return files.read(filename, channels)


def imwrite(img: Any, filename: str | os.PathLike[str]) -> None:
    """Saves a grey, RGB or RGBA image, in the format that the name's extension says."""
    from ..gui import files

    picture = as_picture(img)
    if picture.shape[2] == 2:
        raise ValueError("an image file has 1, 3 or 4 channels, not 2")
    files.write(as_bytes(picture), filename)


def imresize(img: Any, w: int, h: int | None = None) -> Array:
    """Each new pixel is the old one under its lower left corner. With no `h`, the result is square."""
    old = arguments.array("img", img)
    if old.ndim < 2 or not old.size:
        raise ValueError(f"img must have a width and a height, not the shape {old.shape}")
    for axis, length in enumerate(arguments.size("the new size", (w, w if h is None else h))):
        old = old.take(np.arange(length) * old.shape[axis] // length, axis)
    return old


def imshow(img: Any, title: str = "imshow") -> None:
    """In a notebook's cell; or in a window, until that is closed or Escape is pressed; or else as one frame."""
    picture = as_picture(img)
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from ..gui import files

        ipython.display.display(files.as_image(as_bytes(as_rgb(picture))))
        return
    with GUI(title, picture.shape[:2], fast_gui=True) as gui:
        gui.set_image(picture)
        gui.show()
        while gui._window and gui.running and not gui.get_event((GUI.PRESS, GUI.ESCAPE)):
            gui.show()
