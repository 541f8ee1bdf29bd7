"""A workload of n launches with three arguments, on 16 floats. Each reads what the last wrote, so none is dead."""

SIZE, SMALL = 20_000, 600


def build(ti, n):
    x = ti.field(ti.f32, shape=16)

    @ti.kernel
    def bump(cells: ti.template(), by: ti.f32, times: ti.i32):
        for i in cells:
            cells[i] += by * times

    amounts = [float(k % 3) for k in range(n)]

    def step():
        for amount in amounts:
            bump(x, amount, 2)

    return step, x.to_numpy
