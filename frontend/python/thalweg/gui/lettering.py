"""Text as the share of each pixel that it covers, in the font that comes with Pillow."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from .libraries import PILLOW, advising
from .pictures import Array

with advising(PILLOW):
    from PIL import Image, ImageDraw, ImageFont

# As shares of a line's height. With these, text takes the place that it does in Taichi.
_EM, _BASELINE = 0.88, 0.8

_font = lru_cache(32)(ImageFont.load_default)


@lru_cache(512)
def letters(text: str, height: float) -> tuple[Array, int, int]:
    """The coverage, and the x and y of its lower left corner from the upper left corner of the first line."""
    font = _font(max(1, _EM * height))
    box = ImageDraw.Draw(Image.new("L", (0, 0))).textbbox((0, 0), text, font, anchor="ls")
    left, top, right, bottom = map(round, box)
    image = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(image).text((-left, -top), text, 255, font, anchor="ls")
    return np.asarray(image)[::-1].T / np.float32(255), left, -bottom - round(_BASELINE * height)
