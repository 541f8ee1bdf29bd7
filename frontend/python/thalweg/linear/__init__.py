"""Decompositions and solving, for 2x2 and 3x3 matrices.

All is arithmetic and `select`, with no branch on the data, so loops that use it can be vectorised. On the host the same
code computes with Python's floats.
"""

from .eigen import eig, sym_eig
from .singular import polar_decompose, svd
from .solving import solve

__all__ = ["eig", "polar_decompose", "solve", "svd", "sym_eig"]
