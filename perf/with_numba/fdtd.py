"""The fdtd workload, with both magnetic components updated in one pass."""

import math

import numpy as np
from numba import njit, prange

COURANT = np.float32(0.5)


@njit(parallel=True)
def update_h(ez, hx, hy):
    n = len(ez)
    for i in prange(n):
        row, x = ez[i], hx[i]
        for j in range(n - 1):
            x[j] -= COURANT * (row[j + 1] - row[j])
        if i < n - 1:
            below, y = ez[np.int64(i) + 1], hy[i]
            for j in range(n):
                y[j] += COURANT * (below[j] - row[j])


@njit(parallel=True)
def update_e(ez, hx, hy):
    n = len(ez)
    for i in prange(n - 2):
        here = np.int64(i) + 1
        row, x, y, above = ez[here], hx[here], hy[here], hy[i]
        for j in range(n - 2):
            row[j + 1] += COURANT * (y[j + 1] - above[j + 1] - x[j + 1] + x[j])


def build(n):
    ez = 0.01 * np.random.default_rng(3).random((n, n), dtype=np.float32)
    hx, hy = (np.zeros((n, n), np.float32) for _ in range(2))
    ticks = [0]

    def step():
        for _ in range(16):
            ticks[0] += 1
            update_h(ez, hx, hy)
            update_e(ez, hx, hy)
            ez[n // 3, n // 2] += np.float32(math.sin(0.2 * ticks[0]))

    return step, ez.copy
