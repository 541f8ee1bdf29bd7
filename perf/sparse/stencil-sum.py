"""A fill of a sparse row, then three rounds of stencil, sum and clear."""

import numpy as np

SIZE, SMALL = 1 << 22, 1 << 11


def build(ti, n):
    a, b = ti.field(ti.f32), ti.field(ti.f32)
    total = ti.field(ti.f64, shape=())
    ti.root.pointer(ti.i, n // 256).dense(ti.i, 256).place(a, b)

    @ti.kernel
    def fill():
        for i in range(256, n - 256):
            a[i] = i / n

    @ti.kernel
    def stencil():
        for i in a:
            b[i] = a[i - 1] + a[i] + a[i + 1]

    @ti.kernel
    def add_up():
        for i in b:
            total[None] += b[i]

    @ti.kernel
    def clear():
        for i in b:
            b[i] = 0

    def step():
        fill()
        for _ in range(3):
            stencil()
            add_up()
            clear()

    return step, lambda: np.array([total[None]])
