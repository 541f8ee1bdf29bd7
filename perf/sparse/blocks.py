"""A seven-point stencil over a cube whose 8 x 8 x 8 blocks a dense loop has activated, or over a dense cube."""

SIZE, SMALL = 256, 16


def build(ti, n, is_dense=False):
    old, new = ti.field(ti.f32), ti.field(ti.f32)
    # The margin keeps the stencil in range.
    margin = (-8, -8, -8)
    if is_dense:
        for each in (old, new):
            ti.root.dense(ti.ijk, n + 16).place(each, offset=margin)
    else:
        ti.root.pointer(ti.ijk, n // 8 + 2).dense(ti.ijk, 8).place(old, new, offset=margin)

    @ti.kernel
    def seed():
        for i, j, k in ti.ndrange(n, n, n):
            old[i, j, k] = ti.sin(0.1 * i + 0.2 * j + 0.3 * k)

    @ti.func
    def update(i, j, k):
        around = old[i - 1, j, k] + old[i + 1, j, k] + old[i, j - 1, k] + old[i, j + 1, k]
        new[i, j, k] = around + old[i, j, k - 1] + old[i, j, k + 1] - 6 * old[i, j, k]

    @ti.kernel
    def over_blocks():
        for i, j, k in old:
            update(i, j, k)

    @ti.kernel
    def over_cube():
        for i, j, k in ti.ndrange(n, n, n):
            update(i, j, k)

    seed()
    return over_cube if is_dense else over_blocks, new.to_numpy
