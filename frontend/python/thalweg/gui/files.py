"""Pictures of bytes in files, through Pillow, whose images are indexed [row, column] from the top."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np

from .libraries import PILLOW, advising
from .pictures import Array

with advising(PILLOW):
    from PIL import Image

Name = str | os.PathLike[str]
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def as_image(picture: Array) -> Image.Image:
    image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
    return image.transpose(Image.Transpose.ROTATE_90)


def write(picture: Array, name: Name) -> None:
    """The name's extension chooses the format."""
    extension = os.path.splitext(name)[1].lower()
    if not extension:
        raise ValueError(f"the name of an image file ends in its format, such as .png, .jpg or .bmp, not {name!r}")
    if extension in (".jpg", ".jpeg"):
        as_image(picture[..., :3]).save(name, quality=95, subsampling=0)
    else:
        as_image(picture).save(name)


def read(name: Name, channels: int) -> Array:
    """With 0 channels, as many as the file has."""
    with Image.open(name) as stored:
        # Pillow would clamp 16 bits, not scale them.
        image = Image.fromarray((np.asarray(stored) >> 8).astype(np.uint8)) if stored.mode == "I;16" else stored
        channels = channels or (1 if Image.getmodebase(image.mode) == "L" else 3) + image.has_transparency_data
        return np.atleast_3d(np.array(image.convert(_MODES[channels]).transpose(Image.Transpose.ROTATE_270)))


def write_gif(frames: Sequence[Name], name: Name, size: tuple[int, int], rate: float) -> None:
    images = (as_image(read(frame, 3)).resize(size) for frame in frames)
    next(images).save(name, save_all=True, append_images=images, duration=1000 / rate, loop=0)
