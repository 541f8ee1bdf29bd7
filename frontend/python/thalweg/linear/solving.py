"""Small linear systems."""

from __future__ import annotations

from typing import Any

from ..errors import TaichiTypeError
from ..floats import binade
from ..matrix import Matrix, Vector, as_matrix, describe, operate_on_entries
from .parts import exchanged_if, precision, square


def solve(A: Any, b: Any, dt: Any = None) -> Matrix:
    """The x with A @ x = b, by elimination with scaled partial pivoting. A zero pivot gives infinities or NaNs."""
    matrix, right = square("solve", A, dt), as_matrix(b)
    n = matrix.n
    if (right.n, right.m) != (n, 1):
        raise TaichiTypeError(
            f"ti.solve needs a vector of {n} for {describe(matrix.shape)}, not {describe(right.shape)}"
        )
    rows = [
        Vector([*row, each]) * binade(abs(Vector(row)).max())[1]
        for row, each in zip(matrix, right.cast(precision(matrix[0, 0])).entries)
    ]
    for k in range(n - 1):
        for i in range(k + 1, n):
            rows[k], rows[i] = exchanged_if(abs(rows[i][k]) > abs(rows[k][k]), rows[k], rows[i])
        for i in range(k + 1, n):
            rows[i] = rows[i] - operate_on_entries("/", rows[i][k], rows[k][k]) * rows[k]
    x = [row[n] for row in rows]
    for k in reversed(range(n)):
        for j in range(k + 1, n):
            x[k] = x[k] - rows[k][j] * x[j]
        x[k] = operate_on_entries("/", x[k], rows[k][k])
    return Vector(x)
