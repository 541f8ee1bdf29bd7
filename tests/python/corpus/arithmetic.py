"""Scalar types, operators and atomics."""

import math

import numpy as np

from . import gives


@gives([[3.5, 3.0, 1.0, 3.0, 1.0], [-3.5, -4.0, 1.0, -3.0, -1.0], [-3.5, -4.0, -1.0, -3.0, 1.0], [-4.0, 0.5]])
def division(ti):
    @ti.kernel
    def k(a: int, b: int) -> ti.types.vector(5, float):
        return ti.Vector([a / b, a // b, a % b, ti.raw_div(a, b), ti.raw_mod(a, b)], float)

    @ti.kernel
    def real(a: float, b: float) -> ti.types.vector(2, float):
        return ti.Vector([a // b, a % b], float)

    return k(7, 2), k(-7, 2), k(7, -2), real(-7.5, 2)


@gives([144, 100, 300, 16, 4294967295, -4, 3392, 0])
def promotion(ti):
    @ti.kernel
    def k(a: ti.u8, b: ti.i8, c: ti.u32, d: ti.i64, e: ti.i16) -> ti.types.vector(8, ti.i64):
        return ti.Vector([a + a, a + b, a + 100, b * b, c - 2, c - d, e * a, c > -1], ti.i64)

    return k(200, -100, 1, 5, 1000)


@gives([253.0, 252.0, 3.0, -4.0, 4.0, 1.5, 0.0, 1.0])
def unary(ti):
    @ti.kernel
    def k(a: ti.u8, b: int, c: float) -> ti.types.vector(8, float):
        return ti.Vector([-a, ~a, ~b, +b, abs(b), abs(c), not b, -(b < 0)], float)

    return k(3, -4, -1.5)


@gives([0, 5, 0, 0, 1, 2, -1])
def booleans(ti):
    @ti.kernel
    def k(a: int) -> ti.types.vector(7, int):
        t = a > 0
        n = 0
        n += t
        return ti.Vector([t + t, t * 5, t & (a > 5), t ^ True, n, int(t) + int(t), t - 2], int)

    return k(1)


@gives([-32, -4, 15, 15, 248, -7, -3, 16])
def bits(ti):
    @ti.kernel
    def k(a: int, b: ti.u32) -> ti.types.vector(8, ti.i64):
        return ti.Vector([a << 2, a >> 1, ti.bit_shr(a, 28), b >> 28, a & 0xFF, a | 1, a ^ 5, b << 4], ti.i64)

    return k(-8, 0xF0000001)


@gives([9.0, 27.0, 16.0, 0.0625, 2.0, 1.732051, 8.0, 64.0, 9.0, -64.0])
def powers(ti):
    @ti.kernel
    def k(a: int, b: float, n: int) -> ti.types.vector(10, float):
        return ti.Vector([a**2, a**n, b**2, b**-2, b**0.5, a**0.5, 2**n, b**n, pow(a, 2), ti.pow(-b, n)], float)

    return k(3, 4, 3)


@gives([1180052131, 144, 64, 8])
def power_types(ti):
    @ti.kernel
    def k(a: int, n: ti.i64, b: ti.u8) -> ti.types.vector(4, ti.i64):
        return ti.Vector([a**n, b**2, b**a, 1 << ti.i64(a)], ti.i64)

    return k(3, 25, 20)


@gives([[2.0, 3.0, 3.0, 2.0, 1.0, 1.5], [-3.0, -2.0, -3.0, -2.0, -2.0, -1.0], [2.0, -2.0, 0.5]])
def rounding(ti):
    @ti.kernel
    def k(a: float) -> ti.types.vector(6, float):
        return ti.Vector(
            [ti.floor(a), ti.ceil(a), ti.round(a), int(a), ti.floor(a, int) // 2, ti.ceil(a, ti.i32) / 2], float
        )

    @ti.kernel
    def known() -> ti.types.vector(3, float):
        return ti.Vector([ti.round(2.5), ti.floor(-1.5), ti.ceil(1.5) / 4], float)

    return k(2.5), k(-2.5), known()


@gives(
    [
        0.4794255,
        0.8775826,
        0.5463025,
        0.5235988,
        1.047198,
        0.4621172,
        1.648721,
        -0.6931472,
        1.414214,
        1.414214,
        2.677945,
        7.389056,
    ]
)
def library(ti):
    @ti.kernel
    def k(a: float, n: int) -> ti.types.vector(12, float):
        return ti.Vector(
            [
                ti.sin(a),
                ti.cos(a),
                ti.tan(a),
                ti.asin(a),
                ti.acos(a),
                ti.tanh(a),
                ti.exp(a),
                ti.log(a),
                ti.sqrt(n),
                ti.rsqrt(a),
                ti.atan2(a, -1.0),
                ti.exp(n),
            ],
            float,
        )

    return k(0.5, 2)


@gives([2.0, 0.4794255, 5, 0.5, 2, 0.7853982, 8])
def library_on_the_host(ti):
    return ti.sqrt(4), ti.sin(0.5), ti.max(1, 5, 3), ti.min(1, 0.5), ti.abs(-2), ti.atan2(1, 1), ti.pow(2, 3)


@gives([3.0, 7.0, 1.0, 4.5, 3.0])
def extremes(ti):
    @ti.kernel
    def k(a: int, b: float) -> ti.types.vector(5, float):
        return ti.Vector(
            [min(a, b), max(a, b, 7), ti.min(a, 1, 2), ti.max(ti.Vector([a, 9]), b)[0], ti.min(a, math.inf)], float
        )

    return k(3, 4.5)


@gives([-2.0, 200.0, -56.0, 57.0, 1.0, 192.0, 65080.0, 2.0])
def casts(ti):
    @ti.kernel
    def k(a: float, n: int) -> ti.types.vector(8, ti.f64):
        return ti.Vector(
            [
                ti.cast(a, ti.i32),
                ti.u8(n),
                ti.i8(n),
                float(n) / 8,
                ti.cast(n, ti.u1),
                ti.bit_cast(a, ti.u32) >> 24,
                ti.cast(-n, ti.u16),
                ti.bit_cast(0x40000000, ti.f32),
            ],
            ti.f64,
        )

    return k(-2.75, 456)


@gives([2.0, 1.5, 3.0, 3.0, 44.0, 0.5, 1.0])
def variables_keep_their_type(ti):
    @ti.kernel
    def k() -> ti.types.vector(7, float):
        a, b, c, d = 1, 1.0, 7, 7
        a = 2.9
        b = 3
        c /= 2
        d *= 0.5
        e: ti.u8 = 200
        e += 100
        f: ti.f32 = 1
        g = 1
        g -= 0.5
        return ti.Vector([a, b / 2, c, d, e, f / 2, g], float)

    return k()


@gives([16, 10, 39, 4, 1, 2197, 104, 1, 1, 15, 14])
def augmented(ti):
    x = ti.field(int, 11)
    x.fill(13)

    @ti.kernel
    def k(n: int):
        x[0] += n
        x[1] -= n
        x[2] *= n
        x[3] //= n
        x[4] %= n
        x[5] **= n
        x[6] <<= n
        x[7] >>= n
        x[8] &= n
        x[9] |= n
        x[10] ^= n

    k(3)
    return x


@gives([[9, 3, 18, 3, 9, 2, 7, 5], [6, 6, 0, 6, 6, 6, 6, 6]])
def atomics(ti):
    x, old = ti.field(int, 8), ti.field(int, 8)
    x.fill(6)

    @ti.kernel
    def k():
        old[0] = ti.atomic_add(x[0], 3)
        old[1] = ti.atomic_sub(x[1], 3)
        x[2] *= 3
        old[3] = ti.atomic_min(x[3], 3)
        old[4] = ti.atomic_max(x[4], 9)
        old[5] = ti.atomic_and(x[5], 3)
        old[6] = ti.atomic_or(x[6], 3)
        old[7] = ti.atomic_xor(x[7], 3)

    k()
    return x, old


@gives([500, [1000.0, 500.0], 250000])
def atomic_counters(ti):
    count, slots, total = ti.field(int, ()), ti.field(int, 500), ti.Vector.field(2, float, ())

    @ti.kernel
    def k():
        for i in range(1000):
            total[None] += [1, 0.5]
            if i % 2:
                slots[ti.atomic_add(count[None], 1)] = i

    k()
    return count, total, int(slots.to_numpy().sum())


@gives([0.0, "float32", "int32"], fast_math=False)
def default_precision(ti):
    @ti.kernel
    def k(a: int) -> ti.f64:
        b = 1.0
        return ((b + 1e-10 * a) - b) * 1e10

    return k(1), str(ti.field(float, 1).to_numpy().dtype), str(ti.field(int, 1).to_numpy().dtype)


@gives([[1.0, 1109511627776, 3.333333], "float64", "int64"], default_fp="f64", default_ip="i64", fast_math=False)
def wide_defaults(ti):
    @ti.kernel
    def k(a: int) -> tuple[float, int, float]:
        b, n = 1.0, 1
        return ((b + 1e-10 * a) - b) * 1e10, (n << 40) + 10000000000, (a / 3 - 0.333333333) * 1e10

    return k(1), str(ti.field(float, 1).to_numpy().dtype), str(ti.Vector.field(2, int, 1).to_numpy().dtype)


@gives([0.0, 1.490116, 1099511627777], fast_math=False)
def typed_literals(ti):
    @ti.kernel
    def k(a: ti.f64) -> tuple[ti.f64, ti.f64, ti.i64]:
        return (ti.f64(0.1) * a - ti.f64(0.1)) * 1e9, (0.1 * a - ti.f64(0.1)) * 1e9, ti.i64(1 << 40) + 1

    return k(1)


@gives(1138815112)
def hashing(ti):
    @ti.kernel
    def k(seed: ti.u32) -> ti.u32:
        s = (seed ^ ti.u32(61)) ^ (seed >> 16)
        s *= ti.u32(2654435761)
        s ^= s >> 4
        return s * 0x27D4EB2D

    return k(12345)


@gives([1, 1, 1, [0, 1, 2, 3]])
def random_numbers(ti):
    x, n = ti.field(float, 4000), ti.field(int, 4000)

    @ti.kernel
    def k():
        for i in x:
            x[i] = ti.random() - ti.random(float)
            n[i] = ti.random(int) % 4

    k()
    first = x.to_numpy()
    k()
    return (
        abs(first.mean()) < 0.05,
        0.38 < first.std() < 0.44,
        (first != x.to_numpy()).mean() > 0.99,
        np.unique(n.to_numpy()),
    )


@gives([1, 1])
def normal_numbers(ti):
    x = ti.field(float, 4000)

    @ti.kernel
    def k():
        for i in x:
            x[i] = ti.randn()

    k()
    return abs(x.to_numpy().mean()) < 0.1, 0.9 < x.to_numpy().std() < 1.1


@gives([[0.75, 4], [-0.8, -3], [0.0, 0]], extension=True)
def fractions_of_floats(ti):
    @ti.kernel
    def k(a: float) -> tuple[float, int]:
        mantissa, exponent = ti.frexp(a)
        return mantissa, exponent

    return k(12), k(-0.1), k(0)


@gives([128, -50, 28, 5, 1333333333, 4294967295, 200])
def narrow_and_unsigned(ti):
    @ti.kernel
    def k(a: ti.u8, b: ti.i8, c: ti.u32) -> ti.types.vector(7, ti.i64):
        return ti.Vector([a << 4, b >> 1, a // 7, b % 7, c // 3, max(c, -1), a if b else c], ti.i64)

    return k(200, -100, 4000000000)


@gives([1.0, 1.0, 3.0, -3.375, -2.25, 3325.257, 4.5, 0.8164966])
def edge_powers(ti):
    @ti.kernel
    def k(a: int, b: float) -> ti.types.vector(8, float):
        return ti.Vector([a**0, b**0, a**1, (-b) ** 3, -(b**2), b**20, a**2.0 / 2, b**-0.5], float)

    return k(3, 1.5)


@gives([3.5, -4.0, 2.0, 0.5, 2.0, -2.0, 2.5, 0.5, 0.0, 1.5])
def constants(ti):
    @ti.kernel
    def k() -> ti.types.vector(10, float):
        return ti.Vector(
            [
                7 / 2,
                -7 // 2,
                -7 % 3,
                2**-1,
                True + True,
                int(-2.5),
                ti.max(1, 2.5),
                ti.cast(2.9, int) / 4,
                1e-50,
                ti.select(1, 3, 0.5) / 2,
            ],
            float,
        )

    return k()


@gives([4.5, 2.25, -5.0, -1.5])
def rounding_integers(ti):
    @ti.kernel
    def k(a: float) -> ti.types.vector(4, float):
        t = ti.floor(a)
        t += 0.5
        u = a // 2
        u += 0.25
        return ti.Vector([t, u, ti.round(-a), a % -2], float)

    return k(4.5)


@gives([8, 6, 4, -1, 7])
def integer_cells_take_floats(ti):
    x = ti.field(int, 5)
    x.fill(7)

    @ti.kernel
    def k(a: float):
        x[0] += a
        x[1] -= a
        x[2] /= a
        x[3] = -a
        ti.atomic_max(x[4], a * 5)

    k(1.5)
    return x


@gives([10, 10])
def integer_times_float(ti):
    x = ti.field(int, ())
    x[None] = 7

    @ti.kernel
    def k(a: float) -> int:
        n = 7
        n *= a
        x[None] *= a
        return n

    return k(1.5), x


@gives([1, 1, 1])
def infinities(ti):
    @ti.kernel
    def k(a: float) -> ti.types.vector(3, int):
        return ti.Vector([a < math.inf, -math.inf < a, a < 1e39], int)

    return k(1)


@gives([1, 4294967295], extension=True)
def literals_take_the_type_of_their_cell(ti):
    x, n = ti.field(ti.f64, ()), ti.field(ti.u32, ())

    @ti.kernel
    def k():
        x[None] = 0.1
        n[None] = 0xFFFFFFFF

    k()
    return x[None] == 0.1, n


@gives([400, 400, 400])
def zero_and_one_widen(ti):
    @ti.kernel
    def k(a: ti.u8) -> tuple[int, int, int]:
        return ti.zero(a) + a + a, ti.one(a) * a + a, ti.Matrix.diag(2, a).trace()

    return k(200)


@gives([3, 3, 3, 3, 3, 2])
def a_python_float_is_rounded_to_default_fp_before_it_is_an_integer(ti):
    cells, x = 0.3 / 0.1, ti.field(int, ())

    @ti.kernel
    def k() -> tuple[int, int, int, int, int, int]:
        x[None] = cells
        rounds = 0
        for _ in range(cells):
            rounds += 1
        v = ti.Vector([cells, cells])
        return x[None], rounds, ti.cast(cells, int), ti.math.ivec2(cells, cells).x, int(v).y, int(cells)

    return k()


@gives([0.0, 0.0, 2.0], fast_math=False)
def clamping_nan_and_between_crossed_bounds(ti):
    @ti.kernel
    def k(nan: float, a: float) -> ti.math.vec3:
        return ti.math.vec3(ti.math.clamp(nan, 0, 1), ti.math.smoothstep(0, 1, nan), ti.math.clamp(a, 4, 2))

    return k(math.nan, 3)
