"""Conjugate gradients with a test in every iteration: one function, which Python drives or which is a program."""

import numpy as np

SMALL = 14


def build(ti, n, most_iterations, is_program):
    b, x, r, p, q = (ti.field(ti.f32, shape=(n, n)) for _ in range(5))
    inside = ti.ndrange((1, n - 1), (1, n - 1))

    @ti.kernel
    def laplacian(out: ti.template(), u: ti.template()):
        for i, j in inside:
            out[i, j] = 4 * u[i, j] - u[i - 1, j] - u[i + 1, j] - u[i, j - 1] - u[i, j + 1]

    @ti.kernel
    def dot(u: ti.template(), v: ti.template()) -> ti.f32:
        total = 0.0
        for i, j in inside:
            total += u[i, j] * v[i, j]
        return total

    @ti.kernel
    def add_scaled(out: ti.template(), u: ti.template(), scale: ti.f32, v: ti.template()):
        for i, j in inside:
            out[i, j] = u[i, j] + scale * v[i, j]

    b.from_numpy(np.pad(np.random.default_rng(4).random((n - 2, n - 2), dtype=np.float32) - 0.5, 1))

    def solve():
        x.fill(0)
        r.copy_from(b)
        p.copy_from(b)
        rr = dot(r, r)
        goal = 1e-10 * rr
        for _ in range(most_iterations):
            laplacian(q, p)
            alpha = rr / dot(p, q)
            add_scaled(x, x, alpha, p)
            add_scaled(r, r, -alpha, q)
            rr, previous = dot(r, r), rr
            if rr < goal:
                break
            add_scaled(p, r, rr / previous, p)

    return ti.program(solve) if is_program else solve, x.to_numpy
