"""Kernels' and functions' arguments and results."""

import numpy as np

from . import gives


@gives([-56, 200, 200, 200, 200, 200, 200, 200, 200.0, 200.0])
def scalar_results(ti):
    def make(dtype):
        @ti.kernel
        def k(a: dtype) -> dtype:
            return a + a

        return k

    return [make(t)(100) for t in (ti.i8, ti.u8, ti.i16, ti.u16, ti.i32, ti.u32, ti.i64, ti.u64, ti.f32, ti.f64)]


@gives([-2, 3.0, 0, 1, 18446744073709551615])
def results_are_cast(ti):
    @ti.kernel
    def whole(a: float) -> int:
        return a

    @ti.kernel
    def real() -> float:
        return 3

    @ti.kernel
    def truth(a: bool) -> bool:
        return not a

    @ti.kernel
    def big() -> ti.u64:
        return ti.u64(0xFFFFFFFFFFFFFFFF)

    return whole(-2.7), real(), truth(True), truth(False), big()


@gives([[[1.0, 2.0], [3.0, 4.0]], {"a": -3, "v": [1.5, -2.0], "b": 0.25}, 1.5, [-3, 1.5, [3, 3]]])
def compound_results(ti):
    Pair = ti.types.struct(a=ti.i8, v=ti.types.vector(2, ti.f64), b=ti.f32)

    @ti.kernel
    def matrix() -> ti.types.matrix(2, 2, float):
        return ti.Matrix([[1, 2], [3, 4]])

    @ti.kernel
    def pair() -> Pair:
        return Pair(-3, [1.5, -2], 0.25)

    @ti.kernel
    def several(a: int) -> tuple[int, float, ti.types.vector(2, int)]:
        return -a, a / 2, ti.Vector([a, a])

    return matrix(), pair(), pair().v.x, several(3)


@gives([14.0, 14.0])
def compound_arguments(ti):
    vec = ti.types.vector(2, float)
    Ray = ti.types.struct(origin=vec, count=int)

    @ti.kernel
    def k(v: vec, s: float, m: ti.types.matrix(2, 2, int), r: Ray) -> vec:
        return m @ v * s + r.origin * r.count

    return k(vec(1, 2), 2, ti.Matrix([[0, 1], [2, 0]]), Ray(vec(1, 1), 10))


@gives([115125, 111221, 112122])
def keywords_and_defaults(ti):
    @ti.func
    def f(a, b=2, c=3):
        return a * 100 + b * 10 + c

    @ti.kernel
    def k(a: int, b: int) -> int:
        return f(a, c=b) + 1000 * f(*[1, 1], c=b)

    return k(1, 5), k(b=1, a=2), k(np.int64(1), np.int8(2))


@gives([[10, 10, 10], [10, 0]])
def by_value_and_by_reference(ti):
    x = ti.Vector.field(2, int, ())

    @ti.func
    def by_value(a, v):
        a += 1
        v[0] += 1

    @ti.func
    def by_reference(a: ti.template(), v: ti.template()):
        a += 10
        v[0] += 10

    @ti.kernel
    def k() -> ti.types.vector(3, int):
        a, v = 0, ti.Vector([0, 0])
        by_value(a, v)
        by_reference(a, v)
        by_value(x[None][1], x[None])
        by_reference(v.y, v=x[None])
        return ti.Vector([a, v.x, v.y], int)

    return k(), x


@gives([[1, 2], [3, 4]])
def computed_matrices_are_not_references(ti):
    @ti.func
    def clear(m: ti.template()):
        m[0, 1] = 0

    @ti.kernel
    def k() -> ti.types.matrix(2, 2, int):
        m = ti.Matrix([[1, 2], [3, 4]])
        t = m.transpose()
        clear(t)
        return m

    return k()


@gives([5, 0, 0], extension=True)
def reference_keeps_its_index(ti):
    x = ti.field(int, 3)

    @ti.func
    def f(cell: ti.template(), i: ti.template()):
        i += 1
        cell += 5

    @ti.kernel
    def k():
        i = 0
        f(x[i], i)

    k()
    return x


@gives(7.0)
def annotations_cast(ti):
    @ti.func
    def f(a: int, b: float, v: ti.types.vector(2, int)) -> int:
        return a + b / 2 + v.sum()

    @ti.kernel
    def k() -> float:
        return f(2.9, 3, ti.Vector([1.9, 1.9]))

    return k()


@gives(10.0)
def several_results(ti):
    @ti.func
    def f(a):
        return a + 1, ti.Vector([a, a]) * 0.5

    @ti.func
    def g(a):
        return int(a), a

    @ti.kernel
    def k() -> float:
        n, v = f(3)
        both = g(1.5)
        return n + v.x + both[0] + both[1] + f(1)[0]

    return k()


@gives([[-1, 0.5, -1, 1], [4, 1.5, 1, 16], [99, 2.5, 1, 1024]], extension=True)
def early_returns(ti):
    @ti.func
    def find(n):
        if n < 0:
            return -1, 0.5
        for i in range(10):
            if i * i >= n:
                return i, 1.5
        return 99, 2.5

    @ti.func
    def sign(n):
        if n > 0:
            return 1
        elif n < 0:
            return -1
        else:
            return 0

    @ti.func
    def power(n):
        p = 1
        while True:
            if p > n:
                return p
            p *= 2

    @ti.kernel
    def k(n: int) -> tuple[int, float, int, int]:
        ti.loop_config(serialize=True)
        a, b = find(n)
        return a, b, sign(n), power(n)

    return k(-1), k(10), k(1000)


@gives([0, 11, 22, 33])
def loops_in_functions(ti):
    x = ti.field(int, 4)

    @ti.func
    def add(f: ti.template(), n):
        for i in f:
            f[i] += n * i

    @ti.kernel
    def k():
        add(x, 1)
        add(x, 10)

    k()
    return x


@gives([[4, 4], [[1.5, 1.5]], [[3, 3]]])
def template_fields(ti):
    a, b, c = ti.field(int, 2), ti.field(float, (1, 2)), ti.Vector.field(2, int, 1)

    @ti.kernel
    def add(f: ti.template(), n: ti.template()):
        for cell in ti.grouped(f):
            f[cell] += n

    for f, n in ((a, 1), (a, 2), (b, 1), (b, 0.5), (c, 3), (a, 1)):
        add(f, n)
    return a, b, c


@gives([8, -10, -17])
def template_values(ti):
    @ti.func
    def double(a):
        return a * 2

    @ti.func
    def square(a):
        return a * a

    @ti.kernel
    def apply(f: ti.template(), numbers: ti.template(), flag: ti.template()) -> int:
        total = 0
        for n in ti.static(numbers):
            total += f(n)
        return -total if ti.static(flag) else total

    return apply(double, (1, 3), False), apply(square, (1, 3), True), apply(square, (1, 4), True)


@gives([11.0, 11.5])
def template_types_and_tuples_of_fields(ti):
    a, b = ti.field(float, ()), ti.field(float, ())

    @ti.kernel
    def k(fields: ti.template(), dtype: ti.template()):
        fields[0][None] += ti.cast(1.5, dtype)
        fields[1][None] += 10

    k((a, b), ti.i32)
    k((b, a), ti.f32)
    return a, b


@gives([2, 3, 4])
def closures(ti):
    def make(scale):
        x = ti.field(int, ())

        @ti.func
        def f(a):
            return a * scale

        @ti.kernel
        def k(a: int) -> int:
            x[None] += f(a)
            return x[None]

        return k

    two, three = make(2), make(3)
    return two(1), three(1), two(1)


@gives([15, 15])
def python_functions(ti):
    @ti.pyfunc
    def f(v):
        return v.norm_sqr() + ti.max(v.x, 10)

    @ti.kernel
    def k() -> int:
        return f(ti.Vector([1, 2]))

    return k(), f(ti.Vector([1, 2]))


@gives(5.5)
def real_functions(ti):
    @ti.real_func
    def f(n: int) -> int:
        for i in range(n):
            if i * i > n:
                return i
        return 0

    @ti.real_func
    def g(a: ti.ref(ti.f32)):
        a += 1

    @ti.kernel
    def k(n: int) -> float:
        a = 0.5
        g(a)
        return f(n) + a

    return k(10)


@gives(22, extension=True)
def lambdas(ti):
    @ti.func
    def apply(f: ti.template(), a):
        return f(a)

    @ti.kernel
    def k(a: int) -> int:
        return apply(lambda b: a + b, 2) + sum(i * a for i in range(3))

    return k(5)


@gives([6, [26, 26], [3, 3]])
def awkward_names(ti):
    粒子, double, parallel = ti.field(int, 2), ti.field(int, 2, name="a b"), ti.field(int, ())

    @ti.func
    def größe(let, var):
        return let + var

    @ti.kernel
    def void(register: int, Δt: int, inf: int) -> int:
        for block in 粒子:
            leave, true, nan, i32, select, t, t_1, extent = 1, 2, 3, 4, 5, 6, 7, 8
            粒子[block] = größe(register, Δt) + leave + true + nan + i32 + ti.select(t, select, t_1) + extent
            double[block] = inf
        kernel = field = func = const = program = _ = 1
        parallel[None] = kernel + field + func + const + program + _
        return parallel[None]

    return void(1, 2, 3), 粒子, double


@gives([0.0, 1.5, 1.0])
def vector_annotations(ti):
    vec, ivec = ti.types.vector(2, float), ti.types.vector(2, int)

    @ti.func
    def argument(v: vec):
        v[0] = 0.5
        return v[0]

    @ti.func
    def result(v) -> ivec:
        return v

    @ti.func
    def scalar(v: int):
        return v

    @ti.kernel
    def k(v: vec) -> tuple[float, float, float]:
        return argument(ti.Vector([1, 2])), result(v).x, scalar(v).x

    return k(vec(1.5, 2.5))


@gives(6.0)
def matrix_annotations(ti):
    imat = ti.types.matrix(2, 2, int)

    @ti.func
    def f(m: imat) -> imat:
        return m

    @ti.kernel
    def k(a: float) -> float:
        return f(ti.Matrix([[a, a], [a, a]])).sum()

    return k(1.5)


@gives([3, 5], extension=True)
def looser_kernel_signatures(ti):
    @ti.kernel
    def k(m: ti.types.matrix(2, 2, int), b: int = 5) -> ti.types.vector(2, int):
        return [m[1, 0], b]

    return k([[1, 2], [3, 4]])


@gives([0, 1], extension=True)
def cells_from_python_functions(ti):
    x = ti.field(int, 2)
    x[0] = 1

    def both():
        return x[0], x[1]

    @ti.kernel
    def k():
        x[1], x[0] = both()

    k()
    return x


@gives([2, 12, 22], extension=True)
def loops_around_early_returns(ti):
    x = ti.field(int, 3)

    @ti.func
    def add(n):
        for i in x:
            x[i] += 1
        if n == 0:
            return
        for i in x:
            x[i] += n * i

    @ti.kernel
    def k(n: int):
        add(n)

    k(0)
    k(10)
    return x


@gives(0.5, extension=True)
def real_function_annotations(ti):
    vec = ti.types.vector(2, float)

    @ti.real_func
    def f(v: vec) -> float:
        w = v
        w[0] = 0.5
        return w[0]

    @ti.kernel
    def k() -> float:
        return f(ti.Vector([1, 2]))

    return k()


@gives(43.0)
def parameters_keep_their_type(ti):
    @ti.func
    def f(a, v):
        if a > 0:
            a = 2.5
            v = v * 1.5
        return a + v.x

    @ti.kernel
    def k() -> float:
        return f(1, ti.Vector([1, 1])) + 10 * f(1.0, ti.Vector([1.0, 1]))

    return k()
