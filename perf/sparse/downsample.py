"""Three levels of downsampling, each of which activates the cells that it writes."""

SIZE, SMALL = 4096, 128


def build(ti, n):
    levels = [ti.field(ti.f32) for _ in range(4)]
    for depth, level in enumerate(levels):
        ti.root.pointer(ti.ij, (n >> depth) // 16).dense(ti.ij, 16).place(level)

    @ti.kernel
    def seed():
        for i, j in ti.ndrange(n, n):
            if i + j < n:
                levels[0][i, j] = (i + 2 * j) / n

    @ti.kernel
    def halve(coarse: ti.template(), fine: ti.template()):
        for i, j in fine:
            if i % 2 == 0 and j % 2 == 0:
                coarse[i // 2, j // 2] = fine[i, j]

    seed()

    def step():
        for depth in range(3):
            halve(levels[depth + 1], levels[depth])

    return step, levels[3].to_numpy
