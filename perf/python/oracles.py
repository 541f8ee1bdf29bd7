"""Workloads in float64 NumPy, for those whose sums Taichi rounds too coarsely to be the reference."""

import numpy as np


def cg(n):
    r = (np.random.default_rng(4).random((n - 2, n - 2), dtype=np.float32) - 0.5).astype(np.float64)
    x, p = np.zeros_like(r), r.copy()
    rr = np.vdot(r, r)
    for _ in range(10):
        q = 4 * p
        q[1:] -= p[:-1]
        q[:-1] -= p[1:]
        q[:, 1:] -= p[:, :-1]
        q[:, :-1] -= p[:, 1:]
        alpha = rr / np.vdot(p, q)
        x += alpha * p
        r -= alpha * q
        rr, previous = np.vdot(r, r), rr
        p = r + rr / previous * p
    return np.pad(x, 1)
