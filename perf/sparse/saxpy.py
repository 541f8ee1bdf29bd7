"""A fill of a quarter of a grid's blocks, then six saxpys between two fields that share them."""

SIZE, SMALL = 4096, 128


def build(ti, n):
    a, b = ti.field(ti.f32), ti.field(ti.f32)
    ti.root.pointer(ti.ij, n // 32).dense(ti.ij, 32).place(a, b)

    @ti.kernel
    def fill():
        for i, j in ti.ndrange(n, n):
            if (i // 32 + j // 32) % 4 == 0:
                a[i, j] = (i - j) / n

    @ti.kernel
    def saxpy(y: ti.template(), scale: ti.f32, x: ti.template()):
        for i, j in x:
            y[i, j] += scale * x[i, j]

    def step():
        fill()
        for scale in (0.5, -0.25, 0.125):
            saxpy(b, scale, a)
            saxpy(a, -scale, b)

    return step, b.to_numpy
