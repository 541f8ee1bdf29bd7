"""`ti.GUI`: pictures drawn on the host, and shown in a window or written to files."""

from .screen import GUI

__all__ = ["GUI"]
