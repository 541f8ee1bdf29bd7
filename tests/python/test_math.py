"""ti.math, ti.frexp, ti.randn and colours."""

import numpy as np
import pytest
import thalweg as ti
import thalweg.math as tm
from evaluating import in_kernel, on_host

X, Y = np.random.default_rng(0).uniform(-3, 3, (2, 50, 3))
SPECIAL = np.array([0, -0.0, 1, -0.75, 8, 1e-42, 3e38, np.inf, -np.inf, np.nan])


@pytest.fixture(params=[in_kernel, on_host])
def evaluate(request, start):
    start("reference", default_fp=ti.f64)
    return request.param


def dot(x, y):
    return (x * y).sum(axis=-1, keepdims=True)


def smooth(t):
    return 3 * t**2 - 2 * t**3


OF_VECTORS = {
    "clamp": (lambda x, y: tm.clamp(x, -1, abs(y)), np.clip(X, -1, abs(Y))),
    "mix": (lambda x, y: tm.mix(x, y, 0.25), 0.75 * X + 0.25 * Y),
    "step": (tm.step, Y >= X),
    "smoothstep": (lambda x, y: tm.smoothstep(-1, 2, x), smooth(np.clip((X + 1) / 3, 0, 1))),
    "sign": (lambda x, y: tm.sign(tm.floor(x)), np.sign(np.floor(X))),
    "fract": (lambda x, y: tm.fract(x), X % 1),
    "mod": (tm.mod, X % Y),
    "log2": (lambda x, y: tm.log2(abs(x)), np.log2(abs(X))),
    "degrees": (lambda x, y: tm.degrees(x), np.degrees(X)),
    "radians": (lambda x, y: tm.radians(x), np.radians(X)),
    "dot": (tm.dot, dot(X, Y)[:, 0]),
    "cross": (tm.cross, np.cross(X, Y)),
    "length": (lambda x, y: tm.length(x), np.linalg.norm(X, axis=1)),
    "distance": (tm.distance, np.linalg.norm(X - Y, axis=1)),
    "normalize": (lambda x, y: tm.normalize(x), X / np.sqrt(dot(X, X))),
    "reflect": (tm.reflect, X - 2 * dot(X, Y) * Y),
    "vdir": (lambda x, y: tm.vdir(x.x), np.stack([np.cos(X[:, 0]), np.sin(X[:, 0])], axis=1)),
    "determinant": (lambda x, y: tm.determinant(tm.mat2(x.xy, y.xy)), np.cross(X, Y)[:, 2]),
    "inverse": (lambda x, y: tm.inverse(tm.mat2(x.xy, y.xy)), np.linalg.inv(np.stack([X, Y], axis=1)[..., :2])),
    "translate": (lambda x, y: (tm.translate(*x) @ tm.vec4(y, 1)).xyz, X + Y),
    "scale": (lambda x, y: (tm.scale(*x) @ tm.vec4(y, 1)).xyz, X * Y),
    "eye": (lambda x, y: tm.eye(3) @ x, X),
}


@pytest.mark.parametrize("name", OF_VECTORS)
def test_functions_of_vectors(evaluate, name):
    function, wanted = OF_VECTORS[name]
    np.testing.assert_allclose(evaluate(function, X, Y)[0], wanted, atol=1e-12)


OF_COMPLEX = {
    "cconj": (lambda z, w: tm.cconj(z), lambda z, w: z.conj()),
    "cmul": (tm.cmul, np.multiply),
    "cdiv": (tm.cdiv, np.divide),
    "cinv": (lambda z, w: tm.cinv(z), lambda z, w: 1 / z),
    "cexp": (lambda z, w: tm.cexp(z), lambda z, w: np.exp(z)),
    "clog": (lambda z, w: tm.clog(z), lambda z, w: np.log(z)),
    "cpow": (lambda z, w: tm.cpow(z, w.x), lambda z, w: z**w.real),
    "csqrt": (lambda z, w: tm.csqrt(z), lambda z, w: np.sqrt(z)),
    "rotation2d": (lambda z, w: tm.rotation2d(w.x) @ z, lambda z, w: z * np.exp(1j * w.real)),
}


@pytest.mark.parametrize("name", OF_COMPLEX)
def test_complex_functions(evaluate, name):
    function, wanted = OF_COMPLEX[name]
    z, w = X[:, :2].copy(), Y[:, :2]
    z[:4] = [-4, 0], [4, 0], [0, -1], [-1, -1e-12]
    np.testing.assert_allclose(evaluate(function, z, w)[0] @ [1, 1j], wanted(z @ [1, 1j], w @ [1, 1j]), atol=1e-13)


def test_roots_and_powers_of_zero(evaluate):
    assert not np.any(evaluate(lambda z: (tm.csqrt(z), tm.cpow(z, 2), tm.cpow(z, 0), tm.cpow(z, -1)), np.zeros((1, 2))))


def test_refraction_follows_snells_law_or_gives_zero(evaluate):
    angles = np.linspace(0, 1.5, 20)
    (got,) = evaluate(lambda a: tm.refract(tm.vec2(tm.sin(a), -tm.cos(a)), tm.vec2(0, 1), 1.5), angles)
    sines = 1.5 * np.sin(angles)
    wanted = np.stack([sines, -np.sqrt(abs(1 - sines**2))], axis=1) * (sines <= 1)[:, None]
    np.testing.assert_allclose(got, wanted, atol=1e-12)


# The upper left 3x3, as Taichi 1.7.4 gives it.
ROTATIONS = [
    (tm.rotation3d, [0.762485, 0.458013, -0.456991, -0.199611, 0.838387, 0.507211, 0.615445, -0.29552, 0.730682]),
    (tm.rot_yaw_pitch_roll, [0.821954, 0.565354, 0.069034, -0.507082, 0.671212, 0.540687, 0.259343, -0.479426, 0.838387]),
    (
        lambda a, b, c: tm.rot_by_axis(tm.vec3(1, 2, 3), a),
        [0.958527, 0.243324, -0.148391, -0.230563, 0.968098, 0.098123, 0.167533, -0.05984, 0.984049],
    ),
]  # fmt: skip


@pytest.mark.parametrize(("function", "entries"), ROTATIONS)
def test_rotations(evaluate, function, entries):
    wanted = np.eye(4)
    wanted[:3, :3] = np.reshape(entries, (3, 3))
    np.testing.assert_allclose(evaluate(function, *np.array([[0.3], [0.5], [0.7]]))[0][0], wanted, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_values_survive_fast_math(mode, dtype):
    x = np.append(SPECIAL, [np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max]).astype(dtype)
    got = in_kernel(lambda each: (tm.isnan(each), tm.isinf(each), *ti.frexp(each)), x)
    np.testing.assert_array_equal(got, [np.isnan(x), np.isinf(x), *np.frexp(x)])


def test_types_follow_the_defaults(start):
    for fp, ip in ((ti.f64, ti.i64), (ti.f32, ti.i32)):
        start("reference", default_fp=fp, default_ip=ip)
        assert [each.field(shape=1).dtype for each in (tm.vec2, tm.mat4, tm.ivec3, tm.uvec4)] == [fp, fp, ip, ti.u32]


def test_a_star_import_gives_every_name_and_no_modules():
    public = {name for name, each in vars(tm).items() if name[0] != "_" and not isinstance(each, type(tm))}
    assert set(tm.__all__) == public


def test_wrong_shapes_are_named():
    with pytest.raises(ti.TaichiTypeError, match="a complex number is a vector of 2, not a vector of 3"):
        tm.cexp(tm.vec3(1))
    with pytest.raises(ti.TaichiTypeError, match="an axis is a vector of 3"):
        tm.rot_by_axis(tm.vec2(1), 0)


@pytest.mark.parametrize("dtype", [ti.f32, ti.f64])
def test_randn_is_standard_normal(async_mode, dtype):
    x = ti.field(dtype, 200_000)

    @ti.kernel
    def draw():
        for i in x:
            x[i] = ti.randn(dtype)

    draw()
    quantiles = np.quantile(x.to_numpy(), [0.02275, 0.15866, 0.5, 0.84134, 0.97725])
    np.testing.assert_allclose(quantiles, [-2, -1, 0, 1, 2], atol=0.03)
    assert np.isfinite(x.to_numpy()).all()


def test_colours(evaluate):
    colours = np.array([[0.1, 0.5, 1.2], [-1, 0.999, 0.002]])
    assert evaluate(ti.rgb_to_hex, colours)[0].tolist() == ti.rgb_to_hex(colours.T).tolist() == [0x197FFF, 0x00FE00]
    channels = evaluate(lambda x: ti.hex_to_rgb(ti.i32(x)), np.array([float(0x123456)]))
    np.testing.assert_allclose(np.ravel(channels) * 255, [0x12, 0x34, 0x56])
