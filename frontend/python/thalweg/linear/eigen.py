"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from typing import Any

from .. import ops
from ..matrix import Matrix, Vector
from .parts import PAIRS, axes_like, converge, exchanged_if, jacobi, like, negated_if, scaled, square, turned


def _symmetric2(matrix: Matrix) -> tuple[Matrix, Matrix]:
    p, _, q, r = matrix.entries
    c, s, tangent = jacobi(p, q, r)
    first, second = p + tangent * q, r - tangent * q
    swaps = first < second
    x, y = exchanged_if(swaps, c, abs(s))
    return Vector(exchanged_if(swaps, first, second)), Matrix([[x, -y], [negated_if(q < 0, y), negated_if(q < 0, x)]])


def _diagonalise(state: list[Any]) -> list[Any]:
    """One sweep of Jacobi's method. `across[k]` is the entry that is in neither row k nor column k."""
    diagonal, across, v = list(state[0]), list(state[1]), state[2:]
    for i, j in PAIRS:
        k = 3 - i - j
        c, s, tangent = jacobi(diagonal[i], across[k], diagonal[j])
        shift = tangent * across[k]
        diagonal[i], diagonal[j], across[k] = diagonal[i] + shift, diagonal[j] - shift, like(c, 0)
        across[j], across[i] = turned(c, s, across[j], across[i])
        v[i], v[j] = turned(c, s, v[i], v[j])
    return [Vector(diagonal), Vector(across), *v]


def _symmetric3(m: Matrix) -> tuple[Matrix, Matrix]:
    start = [Vector([m[0, 0], m[1, 1], m[2, 2]]), Vector([m[1, 2], m[0, 2], m[0, 1]]), *axes_like(m[0, 0])]
    diagonal, _, *v = converge(_diagonalise, start)
    values = list(diagonal)
    for i, j in PAIRS:
        swaps = values[i] > values[j]
        values[i], values[j] = exchanged_if(swaps, values[i], values[j])
        v[i], v[j] = exchanged_if(swaps, v[i], v[j])
    first, last = negated_if(v[0].z < 0, v[0]), negated_if(v[2].z < 0, v[2])
    return Vector(values), Matrix.cols([first, last.cross(first), last])


def sym_eig(A: Any, dt: Any = None) -> tuple[Matrix, Matrix]:
    """A symmetric matrix's eigenvalues, and its unit eigenvectors as columns.

    As in Taichi, the values of a 2x2 matrix fall, and those of a 3x3 matrix rise.
    """
    matrix, power = scaled(square("sym_eig", A, dt))
    values, vectors = (_symmetric2 if matrix.n == 2 else _symmetric3)(matrix)
    return values * power, vectors


def _unit(vector: Matrix, otherwise: list[Any]) -> Any:
    vector = scaled(ops.select((vector == 0).all(), Vector(otherwise), vector))[0]
    return vector / vector.norm()


def eig(A: Any, dt: Any = None) -> tuple[Matrix, Matrix]:
    """A 2x2 matrix's eigenvalues as rows (real, imaginary), and its unit eigenvectors as columns of two such pairs.

    The first value has the larger real part, or else the positive imaginary part.
    """
    matrix, power = scaled(square("eig", A, dt, (2,)))
    a, b, c, d = matrix.entries
    mean, half, zero = (a + d) * like(a, 0.5), (a - d) * like(a, 0.5), like(a, 0)
    discriminant = half * half + b * c
    is_real, root = discriminant >= 0, ops.sqrt(abs(discriminant))
    real, imaginary = exchanged_if(is_real, zero, root)
    # Each column of A minus one eigenvalue is an eigenvector of the other. Take the column where nothing cancels.
    first = ops.select(
        is_real & (half < 0),
        negated_if(c < 0, Vector([b, zero, real - half, zero])),
        Vector([half + real, imaginary, c, zero]),
    )
    second = ops.select(
        is_real & (half > 0),
        negated_if(c < 0, Vector([-b, zero, half + real, zero])),
        Vector([half - real, -imaginary, c, zero]),
    )
    return (
        Matrix([[mean + real, imaginary], [mean - real, -imaginary]]) * power,
        Matrix.cols([_unit(first, [1, 0, 0, 0]), _unit(second, [b != 0, 0, b == 0, 0])]),
    )
