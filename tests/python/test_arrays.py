"""ti.ndarray, NumPy arrays and tensors as arguments."""

import copy

import numpy as np
import pytest
import thalweg as ti

Array = ti.types.ndarray
# Small inputs are copied, and large ones are lent.
both_sizes = pytest.mark.parametrize("n", [6, 200])


@ti.kernel
def double(out: Array(), given: Array()):
    for cell in ti.grouped(out):
        out[cell] = 2 * given[cell]


@ti.kernel
def total(given: Array()) -> ti.f64:
    found = ti.f64(0)
    for cell in ti.grouped(given):
        found += given[cell]
    return found


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = {
    "plain": np.copy,
    "strided": lambda array: np.repeat(array, 3, axis=1)[:, ::3],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": np.asfortranarray,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
}


def test_an_ndarray_starts_as_zeros_and_is_indexed_filled_and_copied(mode):
    a = ti.ndarray(ti.i32, (3, 4))
    assert not a.to_numpy().any()
    a.fill(7)
    a[1, 2] = 9
    b = copy.deepcopy(a)
    double(a, b)
    assert (a[0, 0], a[1, 2], b[1, 2], a.shape) == (14, 18, 9, (3, 4))


def test_ndarrays_of_vectors_and_matrices(mode):
    @ti.kernel
    def apply(v: Array(ti.types.vector(2, ti.f32), 1), m: Array(ti.types.matrix(2, 2, ti.f32), 1)):
        for i in v:
            v[i] = m[i] @ v[i]

    v, m = ti.Vector.ndarray(2, ti.f32, 5), ti.Matrix.ndarray(2, 2, ti.f32, 5)
    v.from_numpy(ramp(5, 2))
    m.from_numpy(ramp(5, 2, 2))
    lent = ramp(5, 2)
    apply(v, m)
    apply(lent, ramp(5, 2, 2))
    expected = np.einsum("nij,nj->ni", ramp(5, 2, 2), ramp(5, 2))
    assert np.array_equal(v.to_numpy(), expected)
    assert np.array_equal(lent, expected)


def test_other_extents_compile_nothing(sync_mode):
    def built():
        return ti.stats()["compiles"] + ti.stats()["cache_loads"]

    assert total(ramp(3, 4)) == 66
    before = built()
    assert total(ramp(300, 70)) == 21000 * 20999 / 2
    assert total(ti.ndarray(ti.f32, (5, 6))) == 0
    assert built() == before > 0


def test_a_kernel_sees_shapes_and_clamps(mode):
    @ti.kernel
    def corner(a: Array(boundary="clamp")) -> ti.f32:
        return a[-5, a.shape[1] + 5] + 100 * a.shape[0]

    assert corner(ramp(3, 4)) == 303


@both_sizes
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(mode, layout, n):
    given, out = LAYOUTS[layout](ramp(n, n + 1)), LAYOUTS[layout](-ramp(n, n + 1))
    double(out, given)
    assert np.array_equal(out, 2 * ramp(n, n + 1))
    assert np.array_equal(given, ramp(n, n + 1))


def test_what_a_kernel_does_not_write_stays(mode):
    @ti.kernel
    def poke(a: Array()):
        a[1] = -1

    whole = ramp(8)
    poke(whole[1::2])
    assert whole.tolist() == [0, 1, 2, -1, 4, 5, 6, 7]


@both_sizes
def test_a_read_only_array_is_read_but_not_written(mode, n):
    given = np.broadcast_to(ramp(n), (n, n))
    assert total(given) == given.sum(dtype=float)
    with pytest.raises(ti.TaichiRuntimeError, match="argument out of double is a read-only array"):
        double(given, ramp(n, n))


def test_every_kind_of_write_is_seen(reference):
    @ti.func
    def clear(cell: ti.template()):
        cell = 0  # noqa: F841

    @ti.kernel
    def write(a: Array(ti.types.vector(2, ti.f32)), how: ti.template(), k: ti.i32):
        if ti.static(how == 0):
            a[0] += 1
        if ti.static(how == 1):
            ti.atomic_max(a[0][0], 5)
        if ti.static(how == 2):
            a[0][k] = 5
        if ti.static(how == 3):
            a[0].yx = ti.Vector([5, 6])
        if ti.static(how == 4):
            clear(a[1])
        if ti.static(how == 5):
            a[1].fill(5)

    for how in range(6):
        a = ramp(2, 2)
        write(a, how, 1)
        assert not np.array_equal(a, ramp(2, 2)), how


def test_cells_that_share_memory_are_not_written(reference):
    with pytest.raises(ti.TaichiRuntimeError, match="share memory"):
        double(np.lib.stride_tricks.as_strided(ramp(3), (2, 3), (0, 4)), ramp(2, 3))


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)])
def test_empty_arrays(mode, shape):
    double(ramp(*shape), ramp(*shape))
    assert total(ramp(*shape)) == 0
    assert total(ti.ndarray(ti.f32, shape)) == 0
    assert ti.ndarray(ti.f32, shape).to_numpy().shape == shape


def test_arrays_with_no_axes(mode):
    @ti.kernel
    def add(out: Array(ndim=0), given: Array(ndim=0)):
        out[None] += given[None]

    out, own = np.array(1.5, np.float32), ti.ndarray(ti.f32, ())
    add(out, np.array(2, ">f4"))
    add(own, out)
    assert out == own[None] == 3.5


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"])
def test_every_dtype(reference, dtype):
    given, out = ramp(5, dtype=dtype), np.zeros(5, dtype)
    double(out, given)
    assert out.tobytes() == (given + given).tobytes()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros((2, 2)), "must be an array of f32, not of f64"),
        (np.zeros(2, np.float32), "must have ndim=2, not 1"),
        (np.zeros((2, 2), np.complex64), "complex64"),
        (np.zeros((2, 2), np.float16), "float16"),
        (np.zeros((2, 2), object), "object"),
        (np.ma.zeros((2, 2), np.float32), "masked"),
        ([[1.0]], "not a list"),
    ],
)
def test_a_wrong_array_is_refused_with_the_cause(reference, given, message):
    @ti.kernel
    def typed(a: Array(ti.f32, 2)):
        a[0, 0] = 1

    with pytest.raises(ti.TaichiRuntimeTypeError, match=f"argument a of typed.*{message}"):
        typed(given)


def test_wrong_cells_and_fields_are_refused(reference):
    @ti.kernel
    def typed(a: Array(ti.types.vector(3, ti.f32))):
        a[0] = 1

    with pytest.raises(ti.TaichiRuntimeTypeError, match="each cell"):
        typed(ramp(4, 2))
    with pytest.raises(ti.TaichiRuntimeTypeError, match=r"ti\.template"):
        typed(ti.field(ti.f32, 3))


@pytest.mark.parametrize("make", [lambda: ti.ndarray(ti.i32, 4), lambda: ramp(4), lambda: ramp(8)[::2]])
def test_one_array_passed_twice(mode, make):
    @ti.kernel
    def clash(a: Array(), b: Array()) -> ti.i32:
        a[0] = 1
        b[0] = 2
        return a[0]

    one = make()
    assert (clash(one, make()), clash(one, one), one[0], clash(one, make())) == (1, 2, 2, 1)


@both_sizes
def test_a_view_of_the_whole_is_the_same_array(mode, n):
    a = ramp(n, n)
    double(a[:], a)
    assert np.array_equal(a, 2 * ramp(n, n))


def test_overlap_is_refused_only_where_it_is_real_and_written(mode):
    @ti.kernel
    def dot(a: Array(), b: Array()) -> ti.f32:
        return a[0] * b[0] + a[1] * b[1]

    a = ramp(6)
    with pytest.raises(ti.TaichiRuntimeError, match="overlap"):
        double(a[1:], a[:-1])
    assert dot(a[1:], a[2:]) == 8
    double(a[::2], a[1::2])
    assert a.tolist() == [2, 1, 6, 3, 10, 5]


@both_sizes
def test_a_call_is_done_with_its_arrays(mode, n):
    kept, given = ti.ndarray(ti.f32, (n, n)), ramp(n, n)
    for step in range(1, 4):
        double(kept, given)
        given[...] = -1
        double(given, kept)
        assert np.array_equal(given, 4**step * ramp(n, n))


def test_a_small_input_is_not_waited_for(async_mode):
    kept = ti.ndarray(ti.f32, 4)
    double(kept, ramp(4))
    assert ti.explain()["tasks"][-1]["kernel"] == "double"


def test_a_fault_still_delivers_the_data(start):
    start(debug=True)

    @ti.kernel
    def overrun(a: Array()):
        for i in range(5):
            a[i] = 1

    whole = np.zeros(12, np.int32)
    with pytest.raises(ti.TaichiAssertionError, match="out of range"):
        overrun(whole[:8:2])
    assert whole.tolist() == [1, 0] * 4 + [0] * 4


@both_sizes
def test_tensors(async_mode, n):
    torch = pytest.importorskip("torch")
    given, out = torch.from_numpy(ramp(n, n + 1)).requires_grad_(), torch.zeros(n + 1, n).T
    double(out, given)
    assert torch.equal(out, 2 * given)
    kept = ti.field(ti.f32, (n, n + 1))
    kept.from_torch(out)
    assert torch.equal(kept.to_torch(), out)
    for wrong, message in [(torch.zeros(2, device="meta"), "on meta"), (torch.zeros(2).bfloat16(), "bfloat16")]:
        with pytest.raises(ti.TaichiRuntimeTypeError, match=message):
            total(wrong)
    with pytest.raises(ti.TaichiRuntimeError, match="share memory"):
        double(torch.zeros(1).expand(3), torch.zeros(3))
