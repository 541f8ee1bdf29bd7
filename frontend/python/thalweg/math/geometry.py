"""GLSL's functions of vectors and matrices."""

from __future__ import annotations

from typing import Any

from .. import ops
from ..matrix import Matrix, Vector, as_matrix


def dot(x: Any, y: Any) -> Any:
    return as_matrix(x).dot(y)


def cross(x: Any, y: Any) -> Any:
    return as_matrix(x).cross(y)


def length(x: Any) -> Any:
    return as_matrix(x).norm()


def distance(x: Any, y: Any) -> Any:
    return length(as_matrix(x) - y)


def normalize(v: Any) -> Any:
    return as_matrix(v).normalized()


def reflect(x: Any, n: Any) -> Any:
    """The direction x after a mirror whose unit normal is n."""
    return as_matrix(x) - 2.0 * dot(x, n) * as_matrix(n)


def refract(x: Any, n: Any, eta: Any) -> Any:
    """The unit direction x after a surface with the ratio of indices eta, or zero if it is all reflected."""
    along = dot(x, n)
    square = 1.0 - eta * eta * (1.0 - along * along)
    return ops.select(square >= 0, eta * as_matrix(x) - (eta * along + ops.sqrt(square)) * as_matrix(n), 0.0)


def vdir(ang: Any) -> Matrix:
    """The unit vector at this angle."""
    return Vector([ops.cos(ang), ops.sin(ang)])


def eye(n: int) -> Matrix:
    return Matrix.identity(float, n)


def determinant(m: Any) -> Any:
    return as_matrix(m).determinant()


def inverse(mat: Any) -> Matrix:
    return as_matrix(mat).inverse()
