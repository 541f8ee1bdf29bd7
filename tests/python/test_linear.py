"""ti.svd, ti.polar_decompose, ti.sym_eig, ti.eig and ti.solve, against NumPy."""

import itertools
from functools import partial

import numpy as np
import pytest
import thalweg as ti
from evaluating import in_kernel, on_host


def transposed(a):
    return a.swapaxes(-1, -2)


def matrices(n, dtype, count, symmetric=False):
    """Random ones, all with entries from -1 to 1, and those with chosen spectra, at every scale."""
    rng = np.random.default_rng(n)
    whole = np.array(list(itertools.product([0, 1, -1], repeat=n * n))).reshape(-1, n, n)
    left, right = np.linalg.qr(rng.normal(size=(2, count, n, n)))[0]
    spectra = rng.choice([0, 1e-20, 1e-12, 1e-7, 1e-3, 1, 1, -1, 1 + 1e-7, 1 + 1e-4, 2], (count, 1, n))
    found = np.concatenate(
        [
            [np.zeros((n, n)), np.eye(n)],
            rng.normal(size=(count, n, n)),
            rng.permutation(whole)[:count],
            left * spectra @ transposed(left if symmetric else right),
            np.eye(n) + rng.normal(size=(count, n, n)) * 10.0 ** rng.integers(-18, 0, (count, 1, 1)),
            rng.normal(size=(count, n, n)) * 10.0 ** rng.integers(-25, 1, (count, n, n)),
        ]
    )
    if symmetric:
        found = np.tril(found) + transposed(np.tril(found, -1))
    size = abs(found).max(axis=(1, 2), keepdims=True)
    scales = [1e-30, 1e36] if dtype == np.float32 else [1e-290, 1e306]
    extreme = found / np.where(size > 0, size, 1) * rng.choice(scales, size.shape)
    return np.concatenate([found, extreme]).astype(dtype)


class Case:
    def __init__(self, where, dtype):
        self.dtype = dtype
        self.count = 20 if where == "host" else 500
        self._where = where

    def __call__(self, function, *arrays):
        function = partial(function, dt=ti.f32 if self.dtype == np.float32 else ti.f64)
        results = (on_host if self._where == "host" else in_kernel)(function, *arrays)
        return [each.astype(np.float64) for each in results]

    def check(self, got, wanted, of=None):
        """To within rounding, relative to the largest entry of each matrix in `of`."""
        error = abs(got - wanted).reshape(len(got), -1).max(axis=1)
        size = 1 if of is None else abs(of).reshape(len(got), -1).max(axis=1).astype(np.float64)
        assert (error <= 32 * float(np.finfo(self.dtype).eps) * size).all()

    def check_orthogonal(self, q):
        self.check(q @ transposed(q), np.eye(q.shape[1]))


@pytest.fixture(params=["async-f32", "async-f64", "reference-f32", "reference-f64", "host-f64"])
def case(request, start):
    """The default float is the other type, so that a literal of that type would show."""
    where, name = request.param.split("-")
    start("async" if where == "async" else "reference", default_fp=ti.f32 if name == "f64" else ti.f64)
    return Case(where, np.float32 if name == "f32" else np.float64)


@pytest.mark.parametrize("n", [2, 3])
def test_svd(case, n):
    a = matrices(n, case.dtype, case.count)
    u, s, v = case(ti.svd, a)
    values = s.diagonal(axis1=1, axis2=2)
    case.check(u @ s @ transposed(v), a, a)
    case.check(abs(values), np.linalg.svd(a.astype(np.float64))[1], a)
    case.check_orthogonal(u)
    case.check_orthogonal(v)
    assert (s == values[:, None] * np.eye(n)).all()
    assert (np.diff(abs(values)) <= 0).all() and (values[:, :2] >= 0).all()
    assert (np.linalg.det(v) > 0).all() and (n == 2 or (np.linalg.det(u) > 0).all())


@pytest.mark.parametrize("n", [2, 3])
def test_polar_decompose(case, n):
    a = matrices(n, case.dtype, case.count)
    r, s = case(ti.polar_decompose, a)
    case.check(r @ s, a, a)
    case.check_orthogonal(r)
    assert (s == transposed(s)).all()
    case.check(np.minimum(np.linalg.eigvalsh(s)[:, -2:], 0), 0, a)
    assert n == 2 or (np.linalg.det(r) > 0).all()


@pytest.mark.parametrize("n", [2, 3])
def test_sym_eig(case, n):
    a = matrices(n, case.dtype, case.count, symmetric=True)
    values, vectors = case(ti.sym_eig, a)
    rising = values[:, ::-1] if n == 2 else values
    case.check(rising, np.linalg.eigvalsh(a.astype(np.float64)), a)
    case.check(a @ vectors, vectors * values[:, None], a)
    case.check_orthogonal(vectors)
    assert (np.diff(rising) >= 0).all()


def test_eig(case):
    a = matrices(2, case.dtype, case.count)
    values, vectors = case(ti.eig, a)
    values, vectors = values[..., 0] + 1j * values[..., 1], vectors[:, 0::2] + 1j * vectors[:, 1::2]
    case.check(a @ vectors, vectors * values[:, None], a)
    case.check(values.sum(axis=1), np.trace(a, axis1=1, axis2=2), a)
    case.check(np.linalg.norm(vectors, axis=1), 1)
    assert (values[:, 0].real >= values[:, 1].real).all() and (values[:, 0].imag >= 0).all()


@pytest.mark.parametrize("n", [2, 3])
def test_solve_pivots_and_ignores_the_scale_of_rows(case, n):
    rng = np.random.default_rng(0)
    turns = np.linalg.qr(rng.normal(size=(case.count, n, n)))[0]
    exchanges = [np.eye(n)[list(order)] + small for order in itertools.permutations(range(n)) for small in (0, 1e-18)]
    a = np.concatenate([turns, exchanges])
    a = (a * 10.0 ** rng.integers(-18, 30, (len(a), n, 1))).astype(case.dtype)
    x = rng.normal(size=(len(a), n))
    case.check(case(ti.solve, a, (a @ x[..., None])[..., 0].astype(case.dtype))[0], x, x)


@pytest.mark.filterwarnings("ignore:.* encountered in scalar divide")
def test_a_singular_system_has_no_finite_solution(case):
    a = np.array([[[1, 2], [2, 4]], [[0, 0], [0, 0]]], case.dtype)
    assert not np.isfinite(case(ti.solve, a, np.ones((2, 2), case.dtype))[0]).any()


def test_subnormal_matrices_keep_their_singular_values(reference):
    a = np.array([[[0, 3, 0], [4, 0, 0], [0, 0, 1]]], np.float32) * np.float32(2.0**-140)
    assert (in_kernel(ti.svd, a)[1][0].astype(np.float64) * 2.0**140 == np.diag([4, 3, -1])).all()


def test_a_nan_reaches_the_values(reference):
    for n, function, position in itertools.product([2, 3], [ti.svd, ti.polar_decompose], [0, 1]):
        a = np.eye(n, dtype=np.float32)[None]
        a[0, 0, position] = np.nan
        assert np.isnan(in_kernel(function, a)[1]).any()


# As Taichi 1.7.4 gives them.
CONVENTIONS = [
    (ti.svd, [[1, 2], [3, 4]], [[-0.4046, -0.9145, -0.9145, 0.4046], [5.465, 0, 0, 0.366], [-0.576, 0.8174, -0.8174, -0.576]]),
    (ti.svd, [[1, 0], [0, 2]], [[0, 1, -1, 0], [2, 0, 0, 1], [0, 1, -1, 0]]),
    (ti.svd, [[0, 0], [0, 0]], [[1, 0, 0, 1], [0, 0, 0, 0], [1, 0, 0, 1]]),
    (ti.svd, np.diag([-1, 2, 3]), [[0, 0, 1, 0, 1, 0, -1, 0, 0], np.diag([3, 2, -1]), [0, 0, 1, 0, 1, 0, -1, 0, 0]]),
    (ti.polar_decompose, [[1, 2], [3, 4]], [[-0.5145, 0.8575, 0.8575, 0.5145], [2.058, 2.401, 2.401, 3.773]]),
    (ti.polar_decompose, np.diag([-1, 2, 3]), [np.eye(3), np.diag([-1, 2, 3])]),
    (ti.sym_eig, [[3, -1], [-1, 2]], [[3.618, 1.382], [0.8507, -0.5257, -0.5257, -0.8507]]),
    (ti.sym_eig, [[4, 0, 0], [0, 6, 2], [0, 2, 2]], [[1.1716, 4, 6.8284], [0, 1, 0, -0.3827, 0, 0.9239, 0.9239, 0, 0.3827]]),
    (ti.eig, [[1, 2], [3, 4]], [[5.3723, 0, -0.3723, 0], [0.416, -0.8246, 0, 0, 0.9094, 0.5658, 0, 0]]),
    (ti.eig, [[1, -5], [2, 3]], [[2, 3, 2, -3], [-0.2673, -0.2673, 0.8018, -0.8018, 0.5345, 0.5345, 0, 0]]),
]  # fmt: skip


@pytest.mark.parametrize(("function", "a", "wanted"), CONVENTIONS)
def test_signs_and_order(reference, function, a, wanted):
    for got, each in zip(in_kernel(function, np.array([a], np.float32)), wanted, strict=True):
        np.testing.assert_allclose(got.ravel(), np.ravel(each), atol=1e-4)


def test_results_have_the_type_that_is_asked_for(start):
    start("reference", default_fp=ti.f64)
    seen = []

    @ti.kernel
    def run():
        for n in ti.static([2, 3]):
            a = ti.Matrix.identity(int, n)
            for function in ti.static([ti.svd, ti.polar_decompose, ti.sym_eig, ti.eig][: 6 - n]):
                seen.extend([each.dtype for result in function(a, ti.f32) for each in result.entries])
            seen.extend([each.dtype for each in ti.solve(a, a[0, :], ti.f32)])

    run()
    assert set(seen) == {ti.f32}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.svd(ti.math.mat4(1)), "ti.svd takes a 2x2 or 3x3 matrix, not a 4x4 matrix"),
        (lambda: ti.eig(ti.math.mat3(1)), "ti.eig takes a 2x2 matrix, not a 3x3 matrix"),
        (lambda: ti.sym_eig(ti.math.vec2(1)), "not a vector of 2"),
        (lambda: ti.polar_decompose(ti.math.mat2(1), ti.i32), "ti.f32 or ti.f64, not i32"),
        (lambda: ti.solve(ti.math.mat2(1), ti.math.vec3(1)), "needs a vector of 2"),
    ],
)
def test_wrong_inputs_are_named(reference, call, message):
    @ti.kernel
    def run():
        call()

    with pytest.raises(ti.TaichiTypeError, match=message):
        run()
