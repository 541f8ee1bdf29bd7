"""Five updates that cannot fuse, under eight pointer levels."""

SIZE, SMALL = 1 << 22, 1 << 10


def build(ti, n):
    x = ti.field(ti.f32)
    branches = 4 if n > SMALL else 2
    node = ti.root
    for _ in range(8):
        node = node.pointer(ti.i, branches)
    node.dense(ti.i, n // branches**8).place(x)

    @ti.kernel
    def seed():
        for i in range(n // 4, n // 2):
            x[i] = i / n

    @ti.kernel
    def blend(parity: ti.i32):
        for i in x:
            if i % 2 == parity:
                x[i] = 0.5 * (x[i] + x[i + 1])

    seed()

    def step():
        for k in range(5):
            blend(k % 2)

    return step, x.to_numpy
