"""Scopes, branches, loops and lazy operators."""

import numpy as np

from . import gives


@gives([103, 107])
def block_scopes(ti):
    @ti.kernel
    def k(n: int) -> int:
        total = 0
        if n > 0:
            a = 1.5
            total += int(a * 2)
        else:
            a = 7
            total += a
        a = 100
        return total + a

    return k(1), k(0)


@gives([10, 5])
def local_hides_outer_name(ti):
    a = 5

    @ti.kernel
    def k() -> int:
        b = a
        for i in range(1):
            c = b + a
            b = c
        return b

    return k(), a


@gives([4, 7, 5, 4, 5, 4])
def swaps_and_chains(ti):
    @ti.kernel
    def k(n: int) -> ti.types.vector(6, int):
        a, b = n, n + 1
        a, b = b, a + b
        c = d = a
        c += 1
        e, f = ti.Vector([c, d])
        return ti.Vector([a, b, c, d, e, f])

    return k(3)


@gives([[3, 2, 1], [[4, 3], [1, 2]]])
def swap_cells(ti):
    x = ti.field(int, 3)
    v = ti.Vector.field(2, int, 2)
    x.from_numpy(np.array([1, 2, 3], np.int32))
    v.from_numpy(np.array([[1, 2], [3, 4]], np.int32))

    @ti.kernel
    def k():
        x[0], x[2] = x[2], x[0]
        v[0], v[1] = v[1], v[0]
        v[0].x, v[0].y = v[0].y, v[0].x

    k()
    return x, v


@gives([[11, 0, 1, 0], [5, 6]])
def reads_are_copies(ti):
    x = ti.field(int, ())
    v = ti.Vector.field(2, int, ())

    @ti.kernel
    def k() -> ti.types.vector(4, int):
        x[None] = 1
        a, w = x[None], v[None]
        pair = (a, w)
        x[None] = 2
        v[None] = [5, 6]
        a += 10
        w[1] = 9
        return ti.Vector([a, w[0], pair[0], pair[1][1]], int)

    return k(), v


@gives([128, 128])
def while_with_jumps(ti):
    @ti.kernel
    def k(n: int) -> int:
        total, i = 0, 0
        while i < n:
            i += 1
            if i % 2 == 0:
                continue
            elif i > 7:
                break
            total += i
        while True:
            total *= 2
            if total > 100:
                break
        return total

    return k(4), k(20)


@gives([0, 1, 0, 6, 10, 15])
def inner_break_and_outer_continue(ti):
    x = ti.field(int, 6)

    @ti.kernel
    def k():
        for i in x:
            if i == 2:
                continue
            for j in range(10):
                if j > i:
                    break
                x[i] += j

    k()
    return x


@gives([1, 2, 4, 8, 16, 32, 1, 1])
def serialised_loop(ti):
    x = ti.field(int, 8)

    @ti.kernel
    def k():
        ti.loop_config(serialize=True)
        for i in range(1, 8):
            x[i] = x[i - 1] * 2 + 1
            if i == 5:
                break
        ti.loop_config(parallelize=2, block_dim=4)
        for i in x:
            x[i] += 1

    k()
    return x


@gives(26)
def loop_under_if_is_serial(ti):
    @ti.kernel
    def k(n: int) -> int:
        last = 0
        if True:
            for i in range(n):
                last = last * 2 + i
                if i == 4:
                    break
        return last

    return k(10)


@gives([7, 0, 5])
def ranges(ti):
    @ti.kernel
    def k(a: int, b: int) -> ti.types.vector(3, int):
        s, t, u = 0, 0, 0
        for i in range(a, b):
            s += i
        for _ in range(b, a):
            t += 1
        for _ in range(1):
            n = b
            for _j in range(n):
                n += 1
                u += 1
        return ti.Vector([s, t, u], int)

    return k(-2, 5)


@gives([1216, [[0, 0, 0, 0], [10, 11, 12, 0], [20, 21, 22, 0]]])
def ndranges(ti):
    x = ti.field(int, (3, 4))

    @ti.kernel
    def k(n: int) -> int:
        for i, j in ti.ndrange((1, n), 3):
            x[i, j] = 10 * i + j
        count = 0
        for i in ti.ndrange(5):
            count += i
        for i, j in ti.ndrange(*x.shape):
            count += 100
        for i, j in ti.ndrange((3, 1), (4, 2)):
            count += 10000
        for i, j in ti.ndrange([0, 2], (1, 3)):
            count += j
        return count

    return k(3), x


@gives(4)
def inner_ndrange_break(ti):
    @ti.kernel
    def k() -> int:
        count = 0
        for _ in range(1):
            for i, j in ti.ndrange(3, 3):
                if i == 1 and j == 1:
                    break
                count += 1
        return count

    return k()


@gives([[[0, 1, 2], [11, 12, 13]], [[0, 0], [0, 11], [1, 12]], 7])
def grouped_loops(ti):
    x, y, z = ti.field(int, (2, 3)), ti.field(int, (3, 2)), ti.field(int, ())

    @ti.kernel
    def k():
        for cell in ti.grouped(x):
            x[cell] = cell.sum() + cell[0] * 10
        for cell in ti.grouped(ti.ndrange(2, (1, 3))):
            y[cell.yx] = x[cell - ti.Vector.unit(2, 1)]
        for cell in ti.grouped(z):
            z[cell] = 7

    k()
    return x, y, z


@gives([[0, 1], [0, 2]])
def grouped_with_extra_index(ti):
    x, y = ti.field(int, 2), ti.field(int, (2, 2))

    @ti.kernel
    def k():
        for cell in ti.grouped(x):
            y[cell, 1] = cell[0] + 1

    k()
    return y


@gives([0, 1, 2, 3])
def loop_over_node(ti):
    x = ti.field(int)
    node = ti.root.dense(ti.i, 4)
    node.place(x)

    @ti.kernel
    def k():
        for i in node:
            x[i] = i

    k()
    return x


@gives([11, 11, 11, 10, 10, 10])
def loop_over_inner_node(ti):
    x = ti.field(int)
    blocks = ti.root.dense(ti.i, 3)
    blocks.dense(ti.i, 2).place(x)

    @ti.kernel
    def k():
        for i in blocks:
            x[i] += 1
        for i in x.parent():
            x[i] += 10

    k()
    return x


@gives([200, 1346, 111, 1235], extension=True)
def lazy_operators(ti):
    calls = ti.field(int, ())

    @ti.func
    def note(digit, result):
        calls[None] = calls[None] * 10 + digit
        return result

    @ti.kernel
    def k(a: int) -> int:
        calls[None] = 0
        p = note(1, a) and note(2, 1)
        q = note(3, a) or note(4, 0)
        r = note(5, 1) if a else note(6, 2)
        return p + 10 * q + 100 * r

    return k(0), calls[None], k(1), calls[None]


@gives([[3, 2, 0, 7, 2], [0, 3, 1, 0, 3], [0, 2, 0, 0, 2]])
def logical_values(ti):
    @ti.kernel
    def k(a: int, b: int) -> ti.types.vector(5, int):
        return ti.Vector([a and b, a or b, not a, a and b and 7, 0 or a or b], int)

    return k(2, 3), k(0, 3), k(2, 0)


@gives([[1, 0, 0], [1, 0, 1], [0, 1, 1]])
def comparison_chains(ti):
    @ti.kernel
    def k(a: int) -> ti.types.vector(3, int):
        return ti.Vector([0 <= a < 3, 1 < a != 2 < a, (a > 0) == (a > 1)], int)

    return k(1), k(2), k(3)


@gives([[2.5, 3.5, 2.5], [1.0, 1.0, 1.0]])
def conditional_types(ti):
    @ti.kernel
    def k(c: int) -> ti.types.vector(3, float):
        v = ti.Vector([1, 2]) if c else ti.Vector([3.5, 4.5])
        return ti.Vector([1 if c else 2.5, v.x, ti.select(c, 1, 2.5)], float)

    return k(0), k(1)


@gives([2, 8])
def walrus(ti):
    @ti.kernel
    def k(n: int) -> int:
        total = 0
        if (m := n * 2) > 3:
            total = m
        return total + m

    return k(1), k(2)


@gives([2, 221, 10], extension=True)
def operands_left_to_right(ti):
    @ti.func
    def bump(a: ti.template()):
        a += 1
        return a

    @ti.kernel
    def k() -> ti.types.vector(3, int):
        a = 1
        b = a + bump(a) * 10 + a * 100
        c = 100
        c //= bump(c) - 91
        return ti.Vector([a, b, c], int)

    return k()


@gives(53)
def while_condition_has_effects(ti):
    @ti.func
    def step(a: ti.template()):
        a += 1
        return a < 5

    @ti.kernel
    def k() -> int:
        a, rounds = 0, 0
        while step(a):
            if a == 2:
                continue
            rounds += 1
        return a * 10 + rounds

    return k()


@gives([2.0, [-1.5, -0.5, 0.5, 1.5]])
def locals_cross_loops(ti):
    x = ti.field(float, 4)

    @ti.kernel
    def k() -> float:
        total = 0.0
        low = ti.Vector([9.0, 9.0])
        for i in x:
            total += i
            ti.atomic_min(low, ti.Vector([i, 5 - i]))
        mean = total / 4
        for i in x:
            x[i] = i - mean
        return low.sum()

    return k(), x


@gives([[2, 2, 2], [2, 0, 0]], extension=True)
def fill_inside_control_flow(ti):
    x, y = ti.field(int, 3), ti.field(int, 3)

    @ti.kernel
    def k(n: int):
        if n > 0:
            x.fill(n)
        for i in range(1):
            y[i] = x[2]

    k(2)
    k(0)
    return x, y


@gives(111)
def variables_start_again_each_round(ti):
    @ti.kernel
    def k() -> int:
        total = 0
        for _ in range(1):
            for i in range(3):
                v = ti.Vector.zero(int, 3)
                v[i] += 1
                total = total * 10 + v.sum()
        return total

    return k()


@gives([[0, 1], [10, 11]])
def indices_that_can_be_assigned(ti):
    x = ti.field(int, (2, 2))

    @ti.kernel
    def k():
        for i, j in ti.ndrange(2, 1):
            j += 1
            x[i, j] += 1
        for cell in ti.grouped(ti.ndrange(1, 2)):
            cell[0] += 1
            x[cell] += 10

    k()
    return x


@gives(412)
def bounds_of_other_types(ti):
    @ti.kernel
    def k(a: float, b: ti.u8, c: ti.i64) -> int:
        total = 0
        for _ in range(a):
            total += 1
        for i in range(b):
            total += 10 * (i - 1 < 0)
        for i in range(-c, c):
            total += 100
        return total

    return k(2.5, 3, 2)


@gives([3, [5, 3, 0]])
def targets_are_assigned_in_order(ti):
    x = ti.field(int, 3)

    @ti.kernel
    def k() -> int:
        i = 0
        x[i], i = 5, 2
        j = x[1] = i + 1
        return j

    return k(), x


@gives([[{"t": 3.0, "id": 4}, 39.0], [{"t": 1.0, "id": 2}, 12.5]], extension=True)
def choosing_structs_and_tuples(ti):
    Hit = ti.types.struct(t=float, id=int)

    @ti.kernel
    def k(c: int) -> tuple[Hit, float]:
        a, b = (1, 2.5) if c else (3.5, 4)
        return Hit(1, 2) if c else Hit(3, 4), a * 10 + b

    return k(0), k(1)
