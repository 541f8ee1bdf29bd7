"""The cg workload. Without fastmath a sum is not vectorised, so dot adds whole rows into a row of partial sums."""

import numpy as np
from numba import njit, prange

ROWS_A_SUM = 64


@njit(parallel=True)
def laplacian(out, u):
    n = len(u)
    for i in prange(n - 2):
        here = np.int64(i) + 1
        into, above, row, below = out[here], u[i], u[here], u[here + 1]
        for j in range(n - 2):
            into[j + 1] = np.float32(4) * row[j + 1] - above[j + 1] - below[j + 1] - row[j] - row[j + 2]


@njit(parallel=True)
def dot(u, v):
    n, total = len(u), 0.0
    for band in prange((n + ROWS_A_SUM - 1) // ROWS_A_SUM):
        sums, first = np.zeros(n, np.float32), np.int64(band) * ROWS_A_SUM
        for i in range(first, min(first + ROWS_A_SUM, n)):
            a, b = u[i], v[i]
            for j in range(n):
                sums[j] += a[j] * b[j]
        for j in range(n):
            total += sums[j]
    return total


@njit(parallel=True)
def combine(out, a, b, v):
    """On flat arrays: the borders are zeros, and stay so."""
    for i in prange(out.size):
        out[i] = a * out[i] + b * v[i]


@njit(parallel=True)
def start(x, r, p, b):
    for i in prange(b.size):
        x[i] = 0
        r[i] = p[i] = b[i]


def build(n):
    f32 = np.float32
    b = np.pad(np.random.default_rng(4).random((n - 2, n - 2), dtype=f32) - 0.5, 1)
    x, r, p, q = (np.zeros((n, n), f32) for _ in range(4))

    def step():
        start(x.ravel(), r.ravel(), p.ravel(), b.ravel())
        rr = dot(r, r)
        for _ in range(10):
            laplacian(q, p)
            alpha = rr / dot(p, q)
            combine(x.ravel(), f32(1), f32(alpha), p.ravel())
            combine(r.ravel(), f32(1), f32(-alpha), q.ravel())
            rr, previous = dot(r, r), rr
            combine(p.ravel(), f32(rr / previous), f32(1), r.ravel())

    return step, x.copy
