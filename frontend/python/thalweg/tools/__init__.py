"""`ti.tools`: images and videos."""

from typing import Any

from ..errors import MissingNameError, lacks
from .image import imread, imresize, imshow, imwrite
from .video import VideoManager

__all__ = ["VideoManager", "imread", "imresize", "imshow", "imwrite"]

_MISSING = {"mesh and volume files": "PLYWriter np2ply vtk write_vtk", "report on the machine": "diagnose"}


def __getattr__(name: str) -> Any:
    for feature, names in _MISSING.items():
        if name in names.split():
            raise MissingNameError(lacks(f"{feature} (ti.tools.{name})"))
    raise AttributeError(f"module 'thalweg.tools' has no attribute {name!r}")
