"""The chain workload, with a parallel loop for each kernel."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def axpby(out, a, u, b, v):
    for i in prange(out.size):
        out[i] = a * u[i] + b * v[i]


@njit(parallel=True)
def add_to(out, a, b, v):
    """An output that is passed as an input too would keep the loop from being vectorised."""
    for i in prange(out.size):
        out[i] = a * out[i] + b * v[i]


@njit(parallel=True)
def shift(out, u, by):
    for i in prange(out.size):
        out[i] = np.float32(0.5) * u[i] + by


@njit(parallel=True)
def square(out, u):
    for i in prange(out.size):
        out[i] = u[i] * u[i]


def build(n):
    f32 = np.float32
    x = np.random.default_rng(1).random(n, dtype=f32)
    y, z, w = (np.zeros(n, f32) for _ in range(3))
    steps = [0]

    def step():
        steps[0] += 1
        shift(y, x, f32(1 + 1 / steps[0]))
        axpby(z, f32(0.25), y, f32(1), x)
        axpby(w, f32(1), z, f32(-1), y)
        square(y, w)
        add_to(z, f32(1), f32(0.1), y)
        add_to(x, f32(0.5), f32(0.01), z)

    return step, x.copy
