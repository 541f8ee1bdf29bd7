"""What the tests of each device back end share."""

import thalweg as ti


def squares():
    x = ti.field(ti.i32, 5)

    @ti.kernel
    def fill():
        for i in x:
            x[i] = i * i

    fill()
    return x.to_numpy().tolist()


def description():
    return ti.runtime.running().context.describe()
