"""Vectors and matrices, in kernels and on the host."""

import numpy as np

from . import gives


@gives(
    [
        [
            [1.5, 5.0],
            [0.0, 2.0],
            [2.0, 6.0],
            [2.0, 1.5],
            [0.0, 1.0],
            [1.0, 1.0],
            [1.0, 9.0],
            [-1.0, -3.0],
            [6.0, 2.0],
            [1.0, 3.0],
        ],
        [[1.5, 5.0], [0, 2], [2, 6], [2.0, 1.5], [0, 1], [1, 1], [1, 9], [-1, -3], [6.0, 2.0], [1, 3]],
    ]
)
def arithmetic(ti):
    def f(a, b):
        return a + b, a - 1, 2 * a, a / b, a // 2, a % 2, a**2, -a, 6 / a, abs(-a)

    @ti.kernel
    def k(a: ti.types.vector(2, int), b: ti.types.vector(2, float)) -> ti.types.matrix(10, 2, float):
        return ti.Matrix.rows([each * 1.0 for each in f(a, b)])

    a, b = ti.Vector([1, 3]), ti.Vector([0.5, 2])
    return k(a, b), f(a, b)


@gives(
    [
        [28.0, 3.0, 3.162278, 9.0, 0.3333333, 5.0, 1.0, 2.0, 0.3333333, 0.25, 1.0, -3.0, 7.0],
        [28.0, 3.0, 3.162278, 9.0, 0.3333333, 5.0, 1.0, 2.0, 0.3333333, 0.25, 1.0, -3.0, 7.0],
    ]
)
def vector_methods(ti):
    @ti.pyfunc
    def f(a, b):
        return ti.Vector(
            [
                a.dot(b),
                a.norm(),
                a.norm(1.0),
                a.norm_sqr(),
                a.norm_inv(),
                a.sum(),
                a.min(),
                a.max(),
                a.normalized()[0],
                a.normalized(1.0)[0],
                a.cross(b)[1],
                a.xy.cross(b.xy),
                a.outer_product(b)[0, 2],
            ]
        )

    @ti.kernel
    def k() -> ti.types.vector(13, float):
        return f(ti.Vector([1.0, 2, 2]), ti.Vector([4.0, 5, 7]))

    return k(), f(ti.Vector([1.0, 2, 2]), ti.Vector([4.0, 5, 7]))


@gives(
    [
        [2.0, 2.0, 0.5, 2.0, 4.0, 2.0],
        [9.0, 8.0, -0.1111111, 3.0, 78.0, 7.071068],
        [12.0, 10.0, -1.833333, 1.0, 181.0, 8.888194],
        [-98.0, 15.0, 0.4489796, 4.0, 414.0, 12.20656],
    ]
)
def matrix_methods(ti):
    def make(n):
        @ti.kernel
        def k(m: ti.types.matrix(n, n, float)) -> ti.types.vector(6, float):
            return ti.Vector(
                [m.determinant(), m.trace(), m.inverse()[0, n - 1], m.transpose()[0, n - 1], (m @ m).sum(), m.norm()],
                float,
            )

        return k(ti.Matrix([[(i * 3 + j * j) % 5 + 2.0 * (i == j) for j in range(n)] for i in range(n)]))

    return [make(n) for n in (1, 2, 3, 4)]


@gives([[[7, 16], [5, 7, 9], [[32, 14], [77, 32]]], [7, 16], [[14, 32], [32, 77]], [[1, 4, 9], [16, 25, 36]]])
def products(ti):
    m, v = ti.Matrix([[1, 2, 3], [4, 5, 6]]), ti.Vector([1, 0, 2])

    @ti.kernel
    def k() -> tuple[ti.types.vector(2, int), ti.types.vector(3, int), ti.types.matrix(2, 2, int)]:
        square = m @ m.transpose()
        square = square @ ti.Matrix([[0, 1], [1, 0]])
        return m @ v, ti.Vector([1, 1]) @ m, square

    return k(), m @ v, m @ m.transpose(), m * m


@gives(
    [
        [[1.0, 0.0], [0.0, 1.0]],
        [[1.0, 1.0], [1.0, 1.0]],
        [[3.0, 0.0], [0.0, 3.0]],
        [[3.0, 6.0], [1.0, 2.0]],
        [[1.0, 2.0], [3.0, 4.0]],
        [[3.0, 3.0], [3.0, 3.0]],
        [[3.0, 1.0], [3.0, 1.0]],
        [[1.0, 1.0], [1.0, 1.0]],
    ]
)
def makers(ti):
    mat = ti.types.matrix(2, 2, float)

    @ti.kernel
    def k(a: float) -> tuple[mat, mat, mat, mat, mat, mat, mat, mat]:
        v = ti.Vector([a, 1])
        return (
            ti.Matrix.identity(float, 2),
            ti.Matrix.one(float, 2, 2),
            ti.Matrix.diag(2, a),
            ti.Matrix.cols([v, 2 * v]),
            ti.Matrix.rows([[1, 2], [3, 4]]),
            mat(a),
            mat(v, v),
            ti.one(mat(1, 2, 3, 4)) + ti.zero(a),
        )

    return k(3)


@gives(
    [
        [[1.5, 2.0, 3.0, 4.0], [0.0, 2.0, 1.5, 1.0], [1.0, 1.0], [1.0, 1.0], [0.25, 0.5]],
        [1.0, 2.0, 3.0, 4.0],
        [7.0, 7.0],
        [1.0, 2.0],
        [1, 2],
    ]
)
def typed_constructors(ti):
    vec2, vec4, ivec2 = ti.types.vector(2, float), ti.types.vector(4, float), ti.types.vector(2, int)

    @ti.kernel
    def k(a: float) -> tuple[vec4, vec4, vec2, vec2, vec2]:
        v = vec2(a, 2)
        return vec4(v, 3, 4), vec4(0, v.yx, 1), ivec2(a, a), ti.Vector([a, a], ti.i32), ti.Vector([1, 2], dt=float) / 4

    return k(1.5), vec4(vec2(1, 2), 3, 4), vec2(7), vec2([1, 2]), ivec2(1.5, 2.5)


@gives([[1.0, -2.0], [1.0, -2.0], [1.0, -2.0], [0.5, -1.0], [1.0, -3.0]])
def casts(ti):
    @ti.kernel
    def k(v: ti.types.vector(2, float)) -> ti.types.matrix(5, 2, float):
        return ti.Matrix.rows(
            [v.cast(int) * 1.0, int(v) * 1.0, ti.cast(v, ti.i8) * 1.0, float(int(v)) / 2, ti.floor(v)]
        )

    return k([1.5, -2.5])


@gives([[[4, 1, 13, 24], [17, 5, 8]], [8, 3, 7], [7, 7, 3, 8]])
def swizzles(ti):
    @ti.kernel
    def k() -> tuple[ti.types.vector(4, int), ti.types.vector(3, int)]:
        v = ti.Vector([1, 2, 3, 4])
        v.xy = v.yx
        v.zw += ti.Vector([10, 20])
        v.r *= 2
        return v, v.bgr + v.sss

    v = ti.Vector([1, 2, 3])
    v.zx = ti.Vector([7, 8])
    v.y += 1
    return k(), v, v.zzyx


@gives([[[[3, 6, 9], [14, 15, 6], [27, 28, 9]], [3, 14, 27], [1, 3]], [4, 5, 6], [2, 3]])
def slices(ti):
    @ti.kernel
    def k() -> tuple[ti.types.matrix(3, 3, int), ti.types.vector(3, int), ti.types.vector(2, int)]:
        m = ti.Matrix([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
        m[0, :] = m[:, 2]
        m[1:, :2] += ti.Matrix([[10, 10], [20, 20]])
        v = ti.Vector([1, 2, 3])
        return m, m[:, 0], v[::2]

    m = ti.Matrix([[1, 2, 3], [4, 5, 6]])
    return k(), m[1, :], ti.Vector([1, 2, 3])[1:]


@gives([[[1, 2, 20], [[0, 0, 0], [0, 0, 4]], 51], [[[0, 9], [8, 0]]]])
def run_time_indices(ti):
    f = ti.Matrix.field(2, 2, int, 1)
    table = ti.Vector([5, 6, 7])

    @ti.kernel
    def k(i: int, j: int) -> tuple[ti.types.vector(3, int), ti.types.matrix(2, 3, int), int]:
        v, m = ti.Vector([1, 2, 3]), ti.Matrix.zero(int, 2, 3)
        v[j] = v[i] * 10
        m[i, j] += 4
        f[0][i, 0] = 8
        f[0][0, i] += f[0][i, 0] + 1
        return v, m, (v * 2)[j] + ti.Vector([5, 6, 7])[i] + table[0]

    return k(1, 2), f


@gives([[20, 40], [3, 4]], extension=True)
def run_time_rows(ti):
    @ti.kernel
    def k(i: int) -> ti.types.matrix(2, 2, int):
        m = ti.Matrix([[1, 2], [3, 4]])
        m[1 - i, :] = m[:, i] * 10
        return m

    return k(1)


@gives([0, 1, 1, 3, 4])
def sorting_a_local_array(ti):
    @ti.kernel
    def k() -> ti.types.vector(5, int):
        v = ti.Vector([3, 1, 4, 1, 0])
        ti.loop_config(serialize=True)
        for i in range(5):
            for j in range(4 - i):
                if v[j] > v[j + 1]:
                    v[j], v[j + 1] = v[j + 1], v[j]
        return v

    return k()


@gives([[[-1, 2, 3], [1, 0, 1, 0, 1, 1, 1]], [0, 1, 1], 1, 1])
def comparisons(ti):
    @ti.kernel
    def k(v: ti.types.vector(3, int)) -> tuple[ti.types.vector(3, int), ti.types.vector(7, int)]:
        flags = ti.Vector(
            [
                (v > 1).any(),
                (v > 1).all(),
                all(v < 9),
                any(v == 7),
                (0 < v < 4).all(),
                v.any(),
                ((v > 1) & (v < 3)).any(),
            ]
        )
        return ti.select(v > 1, v, -v), flags

    v = ti.Vector([1, 2, 3])
    return k(v), v > 1, (v == v * 1).all(), (v != 2).any()


@gives([0, 2])
def counting_with_comparisons(ti):
    @ti.kernel
    def k(v: ti.types.vector(3, int)) -> tuple[int, int]:
        return (v > 1).sum(), int(v > 1).sum()

    return k([1, 2, 3])


@gives([[0, 1, 0], [1, 0, 1], [1, 0, 0]])
def logic_on_vectors(ti):
    ivec = ti.types.vector(3, int)

    @ti.kernel
    def k(v: ivec) -> tuple[ivec, ivec, ivec]:
        return v > 1 and v < 3, v < 2 or v > 2, not v - 1

    return k([1, 2, 3])


@gives([[2.0, 1.0], [3.0, 4.0], [5.0, 5.0], [3.0, 3.0]])
def whole_assignments(ti):
    x = ti.Vector.field(2, float, 4)

    @ti.kernel
    def k():
        v = ti.Vector([1.0, 2.0])
        v = ti.Vector([v[1], v[0]])
        x[0] = v
        x[1] = 3, 4
        x[2].fill(5)
        v.fill(6)
        v /= 4
        x[3] = v
        x[3] *= 2

    k()
    return x


@gives([3.0, 3.0])
def scalar_fills_a_vector(ti):
    x = ti.Vector.field(2, float, ())

    @ti.kernel
    def k():
        x[None] = 3

    k()
    return x


@gives([11, 5, 2])
def column_matrices(ti):
    @ti.kernel
    def k() -> ti.types.vector(3, int):
        c = ti.Matrix([[1], [2]])
        m = ti.Matrix([[1, 2], [3, 4]])
        return ti.Vector([(m @ c)[1, 0], (c.transpose() @ c)[0, 0], len(c)], int)

    return k()


@gives(
    [
        [5, 2, 3],
        3,
        3,
        [5, 2, 3],
        10,
        2,
        2,
        3,
        1,
        [[1.0, 2.0], [7.0, 4.0]],
        [[1.0, 2.0], [7.0, 4.0]],
        [5, 2, 3],
        "[5 2 3]",
        [[1.0, 7.0], [2.0, 4.0]],
    ]
)
def host_access(ti):
    v, m = ti.Vector([1, 2, 3]), ti.Matrix([[1.0, 2], [3, 4]])
    v[0] = 5
    m[1, 0] = 7
    x, y, z = v
    return (
        v,
        v[-1],
        len(v),
        list(v),
        x + y + z,
        m.n,
        m.m,
        v.n,
        v.m,
        m.to_numpy(),
        m.to_list(),
        np.array(v),
        str(v),
        m.transpose(),
    )


@gives([[2, 2], [3.0, 2.0]])
def host_entries_keep_their_type(ti):
    v, w = ti.Vector([1, 2]), ti.Vector([1.0, 2.0])
    v[0] = 2.5
    w.x = 3
    return v, w


@gives([[1.0, 2.0], [2.0, 4.0], [0.0, 1.0], [2.0, 6.0], [1, 2], [[1.0, 0.0], [0.0, 1.0]], [2.0, 8.0]])
def host_functions(ti):
    v = ti.Vector([1.0, 4.0])
    return (
        ti.sqrt(v),
        ti.max(v, 2),
        ti.floor(v / 3),
        v + [1, 2],
        ti.Vector(np.array([1, 2])),
        ti.Matrix(np.eye(2)),
        v * np.float32(2),
    )


@gives(
    [[[1.0, 0.0], [0.0, 1.0]], [0, 0], [0, 1], [[-2.0, 1.0], [1.5, -0.5]], -2.0, [[0, 1], [1, 2]], [[2.0], [4.0]], 3],
    extension=True,
)
def host_makers(ti):
    m = ti.Matrix([[1.0, 2], [3, 4]])
    return (
        ti.Matrix.identity(float, 2),
        ti.Vector.zero(int, 2),
        ti.Vector.unit(2, 1),
        m.inverse(),
        m.determinant(),
        (m * 0.5).cast(int),
        m[:, 1:],
        (m > 1).sum(),
    )


@gives(3.0, extension=True)
def a_type_casts_a_whole_vector(ti):
    @ti.kernel
    def k(v: ti.types.vector(2, float)) -> float:
        return ti.types.vector(2, int)(v).sum()

    return k([1.5, 2.5])


@gives([[-2, 2], [[6, 14], [13, 29]]])
def operands_are_read_before_the_store(ti):
    m = ti.Matrix.field(2, 2, int, ())
    m[None] = [[1, 2], [3, 4]]

    @ti.kernel
    def k() -> ti.types.vector(2, int):
        m[None] = m[None].transpose()
        m[None] += m[None].transpose() @ m[None]
        v = ti.Vector([2, 3])
        v *= v[0]
        v -= v.yx
        return v

    return k(), m


@gives([5.0, 0.6, 0.3333333, 1.5, 2.0])
def integer_vectors(ti):
    @ti.kernel
    def k(v: ti.types.vector(2, int)) -> ti.types.vector(5, float):
        m = ti.Matrix([[v.x, 1], [0, v.y]])
        return ti.Vector([v.norm(), v.normalized().x, m.inverse()[0, 0], (v / 2).x, ti.sqrt(v).y], float)

    return k([3, 4])


@gives([[1.5, 2.5], [1, 2], [0.5, 2.0]])
def host_arithmetic_in_place(ti):
    v = ti.Vector([1, 2])
    same = v
    v += ti.Vector([0.5, 0.5])
    w = ti.Vector([1, 2], dt=ti.f32)
    w[0] = 0.5
    return v, same, w


@gives([0.5, 400])
def host_vectors_in_kernels(ti):
    whole, wide = ti.Vector([1, 2], dt=ti.f32), ti.types.vector(2, ti.u8)(200, 100)

    @ti.kernel
    def k() -> tuple[float, int]:
        v = whole
        v[0] = 0.5
        return v[0], (wide + wide)[0]

    return k()


@gives([[[1.0, 3.0], [3.0, 5.0], [5.0, 7.0]], [[1, 4], [3, 8]], [0.5, 1.0]])
def numpy_broadcasts_on_the_host(ti):
    v = ti.Vector([1.0, 2.0])
    return np.arange(6).reshape(3, 2) + v, ti.Matrix([[1, 2], [3, 4]]) * np.array([1, 2]), v / np.array(2.0)
