"""What Python decides before the kernel runs."""

import math

import numpy as np

from . import gives


@gives(23642)
def unrolled_loops(ti):
    @ti.kernel
    def k() -> int:
        total = 0
        for i in ti.static(range(10)):
            if ti.static(i == 1):
                continue
            if ti.static(i == 4):
                break
            total = total * 10 + i
        for i in ti.static(range(6, 0, -2)):
            total = total * 10 + i
        return total

    return k()


@gives([1223, 123, 6, 11, 3])
def unrolled_spaces(ti):
    weights = {"a": 1, "b": 2}

    @ti.kernel
    def k() -> ti.types.vector(5, int):
        v = ti.Vector.zero(int, 5)
        for i, j in ti.static(ti.ndrange(2, (1, 3))):
            v[0] = v[0] * 10 + i + j
        for cell in ti.static(ti.grouped(ti.ndrange(2, 2))):
            v[1] = v[1] * 10 + cell.dot(ti.Vector([2, 1]))
        for n, w in ti.static(enumerate([5, 6])):
            v[2] += n * w
        for a, b in ti.static(zip((1, 2), (3, 4))):
            v[3] += a * b
        for key in ti.static(list(weights)):
            v[4] += weights[key]
        return v

    return k()


@gives([[10, 1], [11, 2], [12, 3]])
def loop_over_fields(ti):
    fields = [ti.field(int, 2) for _ in range(3)]

    @ti.kernel
    def k():
        for n in ti.static(range(3)):
            for i in fields[n]:
                fields[n][i] = n + i
        for f in ti.static(fields):
            f[0] += 10

    k()
    return fields


@gives(1221)
def loop_over_variables(ti):
    @ti.kernel
    def k(a: int) -> int:
        b, total = a + 1, 0
        for each in ti.static([a, b]):
            total = total * 10 + each
        for each in ti.static((b, a)):
            total = total * 10 + each
        return total

    return k(1)


@gives([11, 22, 19])
def branches(ti):
    def make(mode):
        @ti.kernel
        def k() -> int:
            r = 0
            if ti.static(mode == "a"):
                r = 1
            elif ti.static(mode in ("b", "c")):
                r = 2
            else:
                r = -1
            return r + (10 if ti.static(mode == "a") else 20)

        return k

    return make("a")(), make("c")(), make(None)()


@gives([[1, 2], [2, 4]])
def aliases(ti):
    x, y = ti.field(int, 2), ti.field(int, 2)

    @ti.func
    def twice(a):
        return 2 * a

    @ti.kernel
    def k():
        a, b, f = ti.static(x, y, twice)
        n = ti.static(len(x.shape) + 1)
        for i in ti.static(range(n)):
            a[i] = i + 1
            b[i] = f(a[i])

    k()
    return x, y


@gives([6, 10, 3, 3])
def comprehensions(ti):
    table = [[1, 2], [3, 4]]

    @ti.kernel
    def k(a: int) -> ti.types.vector(4, int):
        m = ti.Matrix([[a * table[i][j] for j in range(2)] for i in ti.static(range(2))])
        odd = [i * a for i in range(6) if i % 2]
        named = {name: a + n for n, name in enumerate("pq")}
        return ti.Vector([m[1, 0], odd[2], len(odd), named["q"]], int)

    return k(2)


@gives(1306)
def local_lists(ti):
    @ti.kernel
    def k(a: int) -> int:
        items = [a, 2, 3]
        items[1] += a
        copy = items
        copy[0] = 7
        more = []
        for i in ti.static(range(3)):
            more.append(items[i] * 2)
        return items[0] * 1000 + items[1] * 100 + more[-1]

    return k(1)


@gives([7.0, -9.8, 7.141593, 5.0, 4.0, 5.0])
def python_values(ti):
    table = np.array([[1.5, 2.5], [3.5, 4.5]])
    gravity = ti.Vector([0, -9.8])

    def helper(a):
        return a * a + 1

    @ti.kernel
    def k(a: float) -> ti.types.vector(6, float):
        return ti.Vector(
            [table[1, 0] * a, gravity.y, math.sqrt(16) + math.pi, helper(a), np.float32(2) * a, np.int64(3) + a], float
        )

    return k(2)


@gives(4.0)
def array_as_a_variable(ti):
    table = np.array([1.5, 2.5], np.float32)

    @ti.kernel
    def k(i: int) -> float:
        v = ti.Vector(table)
        return v[i] + table[0]

    return k(1)


@gives([2, 2])
def captured_at_first_call(ti):
    box = [1]

    @ti.kernel
    def k() -> int:
        return box[0]

    box[0] = 2
    first = k()
    box[0] = 3
    return first, k()


@gives(465)
def recursion(ti):
    @ti.func
    def total(n: ti.template()):
        if ti.static(n == 0):
            return 0
        else:
            return n + total(n - 1)

    @ti.kernel
    def k() -> int:
        ti.static_assert(True, "never")
        return total(30)

    return k()


@gives([5, 2, 2, 3, 2, 3, 1])
def shapes_and_types(ti):
    x = ti.Matrix.field(2, 3, ti.i16, (4, 5))

    @ti.kernel
    def k() -> ti.types.vector(7, int):
        m = x[0, 0]
        return ti.Vector([x.shape[1], len(x.shape), x.n, x.m, m.n, m.m, ti.static(x.dtype == ti.i16)], int)

    return k()


@gives(2, extension=True)
def sets(ti):
    @ti.kernel
    def k() -> int:
        return len({1, 1 + 0, 2})

    return k()


@gives([12, 1])
def static_return_ends_the_function(ti):
    x = ti.field(int, ())

    @ti.func
    def f(early: ti.template()):
        if ti.static(early):
            return 1
        x[None] += 1
        return 2

    @ti.kernel
    def k() -> int:
        return f(True) * 10 + f(False)

    return k(), x


@gives([1, 2, 1], extension=True)
def one_unrolled_axis(ti):
    x = ti.field(int, 3)

    @ti.kernel
    def k():
        for i in ti.static(ti.ndrange(3)):
            x[i] = 1
        for (i,) in ti.static(ti.ndrange(2)):
            x[i] += i

    k()
    return x


@gives([11, 20], extension=True)
def optional_fields(ti):
    x = ti.field(int, ())

    @ti.kernel
    def k(f: ti.template()) -> int:
        n = 0
        if ti.static(f is not None):
            n = 1
        return n + (10 if ti.static(bool(f)) else 20)

    return k(x), k(None)


@gives(1.5)
def a_static_branch_is_a_scope(ti):
    @ti.kernel
    def k() -> float:
        if ti.static(True):
            t = 1
            i = t
        t = 0.5
        for i in range(2):
            t += i
        return t

    return k()


@gives([3.0, 7.0], extension=True)
def an_array_as_a_template_counts_by_its_contents(ti):
    @ti.kernel
    def k(weights: ti.template()) -> float:
        return weights[0] + weights[1]

    weights = np.array([1.0, 2.0])
    before = k(weights)
    weights[0] = 5
    return before, k(weights)
