"""The nbody workload, with an array for each component, and a group of bodies in the inner loop so that it vectorises."""

import numpy as np
from numba import njit, prange

GROUP = 256
DT = np.float32(1e-3)


@njit(parallel=True, error_model="numpy")
def attract(pos, vel):
    n = pos.shape[1]
    for group in prange((n + GROUP - 1) // GROUP):
        first = np.int64(group) * GROUP
        count = min(GROUP, n - first)
        x, y, z = pos[0, first:], pos[1, first:], pos[2, first:]
        px, py, pz = np.zeros(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.float32)
        for j in range(n):
            xj, yj, zj = pos[0, j], pos[1, j], pos[2, j]
            for i in range(count):
                dx, dy, dz = xj - x[i], yj - y[i], zj - z[i]
                r2 = dx * dx + dy * dy + dz * dz + np.float32(1e-2)
                weight = np.float32(1) / (r2 * np.sqrt(r2))
                px[i] += dx * weight
                py[i] += dy * weight
                pz[i] += dz * weight
        for i in range(count):
            vel[0, first + i] += DT / np.float32(n) * px[i]
            vel[1, first + i] += DT / np.float32(n) * py[i]
            vel[2, first + i] += DT / np.float32(n) * pz[i]


def build(n):
    pos = np.random.default_rng(6).random((n, 3), dtype=np.float32).T.copy()
    vel = np.zeros((3, n), np.float32)

    def step():
        attract(pos, vel)
        np.add(pos, DT * vel, out=pos)

    return step, vel.T.copy
