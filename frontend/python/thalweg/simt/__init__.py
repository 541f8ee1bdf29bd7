"""`ti.simt`: what the threads of a block do together."""

from typing import Any

from ..errors import MissingNameError, lacks
from . import block

__all__ = ["block"]


def __getattr__(name: str) -> Any:
    if name in ("warp", "subgroup", "grid"):
        raise MissingNameError(lacks(f"functions of warps, subgroups and grids (ti.simt.{name})"))
    raise AttributeError(f"module 'thalweg.simt' has no attribute {name!r}")
