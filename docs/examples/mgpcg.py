"""Solves Poisson's equation in a ring, by conjugate gradients with a multigrid V-cycle: `python mgpcg.py [SIZE]`.

The grids are sparse, and the whole solve is one program. Outside the ring the solution is zero.
"""

import sys

import thalweg as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

n = int(sys.argv[1]) if sys.argv[1:] else 512
LEVELS, SWEEPS, BOTTOM_SWEEPS = max(n.bit_length() - 5, 2), 2, 20


def sparse_fields(size, count):
    """With a border of cells that are never active."""
    fields = [ti.field(float) for _ in range(count)]
    cells = ti.root.pointer(ti.ij, size // 4 + 2).bitmasked(ti.ij, 4)
    for each in fields:
        cells.place(each, offset=(-4, -4))
    return fields


x, p, q, *finest = sparse_fields(n, 5)
r, z = zip(finest, *(sparse_fields(n >> level, 2) for level in range(1, LEVELS)))


@ti.kernel
def make_ring(level: ti.template()):
    size = n >> level
    for i, j in ti.ndrange(size, size):
        at = (ti.Vector([i, j]) + 0.5) / size - 0.5
        if 0.2 + 0.5 / size < at.norm() < 0.5 - 0.5 / size:
            r[level][i, j] = ti.sin(20 * at.x) * ti.cos(14 * at.y)


@ti.func
def around(u: ti.template(), i, j):
    return u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]


@ti.kernel
def smooth(level: ti.template(), colour: int):
    for i, j in z[level]:
        if (i + j) % 2 == colour:
            z[level][i, j] = (r[level][i, j] + around(z[level], i, j)) / 4


@ti.kernel
def restrict(level: ti.template()):
    for i, j in r[level + 1]:
        left = 0.0
        for a, b in ti.static(ti.ndrange(2, 2)):
            k, m = 2 * i + a, 2 * j + b
            left += r[level][k, m] - 4 * z[level][k, m] + around(z[level], k, m)
        r[level + 1][i, j] = left


@ti.kernel
def prolong(level: ti.template()):
    for i, j in z[level]:
        z[level][i, j] += z[level + 1][i // 2, j // 2]


@ti.kernel
def laplacian():
    for i, j in p:
        q[i, j] = 4 * p[i, j] - around(p, i, j)


@ti.kernel
def dot(u: ti.template(), v: ti.template()) -> float:
    total = 0.0
    for i, j in u:
        total += u[i, j] * v[i, j]
    return total


@ti.kernel
def add_scaled(out: ti.template(), u: ti.template(), scale: float, v: ti.template()):
    for i, j in out:
        out[i, j] = u[i, j] + scale * v[i, j]


@ti.program
def relax(level: ti.template(), sweeps: int, first_colour: int):
    for half in range(2 * sweeps):
        smooth(level, (first_colour + half) % 2)


@ti.program
def precondition():
    """The way up mirrors the way down, since conjugate gradients need it to be symmetric."""
    for level in ti.static(range(LEVELS)):
        z[level].fill(0)
        relax(level, SWEEPS if level < LEVELS - 1 else BOTTOM_SWEEPS, 0)
        if ti.static(level < LEVELS - 1):
            restrict(level)
    for level in ti.static(range(LEVELS - 1, -1, -1)):
        if ti.static(level < LEVELS - 1):
            prolong(level)
        relax(level, SWEEPS if level < LEVELS - 1 else BOTTOM_SWEEPS, 1)


@ti.program
def solve(tolerance: float) -> int:
    goal, rz = tolerance**2 * dot(r[0], r[0]), 1.0
    for iteration in range(1000):
        precondition()
        rz, previous = dot(r[0], z[0]), rz
        add_scaled(p, z[0], rz / previous, p)
        laplacian()
        alpha = rz / dot(p, q)
        add_scaled(x, x, alpha, p)
        add_scaled(r[0], r[0], -alpha, q)
        if dot(r[0], r[0]) <= goal:
            return iteration + 1
    return -1


for level in range(LEVELS):
    make_ring(level)
source = r[0].to_numpy()
print(solve(1e-8).result(), "iterations")
