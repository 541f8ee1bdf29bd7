"""The singular value and polar decompositions."""

from __future__ import annotations

from typing import Any

from .. import ops
from ..matrix import Matrix, Vector
from .parts import PAIRS, axes_like, converge, direction, exchanged_if, jacobi, like, negated_if, scaled, square, turned


def _polar2(matrix: Matrix) -> tuple[Matrix, Matrix]:
    a, b, c, d = matrix.entries
    mirrors = a * d < b * c
    cos, sin = direction(a + negated_if(mirrors, d), c - negated_if(mirrors, b))
    right, low = negated_if(mirrors, -sin), negated_if(mirrors, cos)
    off_diagonal = cos * b + sin * d
    return (
        Matrix([[cos, right], [sin, low]]),
        Matrix([[cos * a + sin * c, off_diagonal], [off_diagonal, right * b + low * d]]),
    )


def _svd2(matrix: Matrix) -> tuple[Matrix, list[Any], Matrix]:
    orthogonal, stretch = _polar2(matrix)
    p, q, _, r = stretch.entries
    c, s, tangent = jacobi(p, q, r)
    first, second = p + tangent * q, r - tangent * q
    swaps = first < second
    first, second = exchanged_if(swaps, first, second)
    c, s = ops.select(swaps, s, c), ops.select(swaps, -c, s)
    v = Matrix([[c, -s], [s, c]])
    return orthogonal @ v, [first, abs(second)], v


def _orthogonalise(state: list[Any]) -> list[Any]:
    """One sweep of Hestenes's method on the columns of A V and of V. It never forms A^T A, which would lose digits."""
    b, v = state[:3], state[3:]
    for i, j in PAIRS:
        c, s, _ = jacobi(b[i].norm_sqr(), b[i].dot(b[j]), b[j].norm_sqr())
        b[i], b[j] = turned(c, s, b[i], b[j])
        v[i], v[j] = turned(c, s, v[i], v[j])
    return b + v


def _svd3(matrix: Matrix) -> tuple[Matrix, list[Any], Matrix]:
    axes = axes_like(matrix[0, 0])
    state = converge(_orthogonalise, [*map(Vector, matrix.transpose()), *axes])
    b, v = state[:3], state[3:]
    sizes = [column.norm_sqr() for column in b]
    # With each exchange one column is negated, so that V stays a rotation.
    for (i, j), negated in zip(PAIRS, (1, 0, 2)):
        swaps = sizes[i] < sizes[j]
        sizes[i], sizes[j] = exchanged_if(swaps, sizes[i], sizes[j])
        for columns in (b, v):
            columns[i], columns[j] = exchanged_if(swaps, columns[i], columns[j])
            columns[negated] = negated_if(swaps, columns[negated])
    # Givens rotations give a whole U even where columns of A V are zero.
    rows, u = [Vector(row) for row in Matrix.cols(b)], axes
    for i, j in PAIRS:
        c, s = direction(rows[i][i], rows[j][i])
        rows[i], rows[j] = turned(c, s, rows[i], rows[j])
        u[i], u[j] = turned(c, s, u[i], u[j])
    # Rounding must not upset the order of equal values.
    first, second, third = rows[0][0], abs(rows[1][1]), rows[2][2]
    second = ops.select(second > first, first, second)
    third = ops.select(abs(third) > second, negated_if(third < 0, second), third)
    return Matrix.cols(u), [first, second, third], Matrix.cols(v)


def svd(A: Any, dt: Any = None) -> tuple[Matrix, Matrix, Matrix]:
    """U, S and V with A = U @ S @ V.transpose(), where S is diagonal and falls in magnitude.

    V is a rotation. For a negative determinant, a 2x2 U mirrors, but a 3x3 U is a rotation and S[2, 2] is negative.
    """
    matrix, power = scaled(square("svd", A, dt))
    u, values, v = (_svd2 if matrix.n == 2 else _svd3)(matrix)
    zero, indices = like(power, 0), range(matrix.n)
    return u, Matrix([[values[i] * power if i == j else zero for j in indices] for i in indices]), v


def polar_decompose(A: Any, dt: Any = None) -> tuple[Matrix, Matrix]:
    """R and S with A = R @ S, where S is symmetric.

    For a negative determinant, a 2x2 R mirrors, but a 3x3 R is a rotation and S has a negative eigenvalue.
    """
    matrix, power = scaled(square("polar_decompose", A, dt))
    if matrix.n == 2:
        orthogonal, stretch = _polar2(matrix)
        return orthogonal, stretch * power
    u, values, v = _svd3(matrix)
    rows = [Vector(row) for row in v]
    upper = {(i, j): (rows[i] * Vector(values)).dot(rows[j]) * power for i in range(3) for j in range(i, 3)}
    return u @ v.transpose(), Matrix([[upper[min(i, j), max(i, j)] for j in range(3)] for i in range(3)])
