"""The heat workload, with the walls taken out of each row's loop."""

import numpy as np
from numba import njit, prange


@njit(inline="always")
def diffused(centre, above, below, left, right, rate):
    return centre + rate * (above + below + left + right - np.float32(4) * centre)


@njit(parallel=True)
def diffuse(new, old, rate):
    n = len(old)
    for each in prange(n):
        i = np.int64(each)
        out, above, row, below = new[i], old[max(i - 1, 0)], old[i], old[min(i + 1, n - 1)]
        out[0] = diffused(row[0], above[0], below[0], row[0], row[1], rate)
        for j in range(n - 2):
            out[j + 1] = diffused(row[j + 1], above[j + 1], below[j + 1], row[j], row[j + 2], rate)
        out[-1] = diffused(row[-1], above[-1], below[-1], row[-2], row[-1], rate)


def build(n):
    a = np.random.default_rng(2).random((n, n), dtype=np.float32)
    b, rate = np.zeros((n, n), np.float32), np.float32(0.05)

    def step():
        for _ in range(16):
            diffuse(b, a, rate)
            diffuse(a, b, rate)

    return step, a.copy
