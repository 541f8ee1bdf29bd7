"""ti.algorithms, against NumPy."""

import numpy as np
import pytest
import thalweg as ti
from thalweg.algorithms import PrefixSumExecutor, parallel_sort


def filled(array, given):
    array.from_numpy(given)
    return array


def test_sort_of_every_small_length(reference):
    for n in range(1, 70):
        given = np.random.default_rng(n).integers(-20, 20, n)
        keys = filled(ti.ndarray(ti.i32, n), given)
        parallel_sort(keys)
        assert keys.to_numpy().tolist() == sorted(given)


def test_sort_moves_values_with_their_keys(mode):
    given = np.random.default_rng(0).permutation(3001)
    keys = filled(ti.field(ti.f32, 3001, offset=-7), given)
    values = ti.Struct.field({"place": ti.i32, "pair": ti.math.vec2}, shape=3001, offset=5)
    values.from_numpy({"place": np.arange(3001), "pair": np.outer(given, [1, -1])})
    parallel_sort(keys, values)
    assert (keys.to_numpy() == np.arange(3001)).all()
    assert (values.place.to_numpy() == np.argsort(given)).all()
    assert (values.pair.to_numpy() == np.outer(np.arange(3001), [1, -1])).all()


def test_prefix_sums(mode):
    given = np.random.default_rng(0).integers(-100, 100, 20_000)
    x = ti.field(ti.i32, len(given), offset=-3)
    for length in (0, 1, 4096, 4097, 20_000):
        executor = PrefixSumExecutor(length)
        for _ in range(2):
            executor.run(filled(x, given))
            assert (x.to_numpy() == np.append(given[:length].cumsum(), given[length:])).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: parallel_sort(np.zeros(3)), "must be a field or a ti.ndarray"),
        (lambda: parallel_sort(ti.field(int, (2, 2))), "one axis, not 2"),
        (lambda: parallel_sort(ti.math.vec2.field(shape=2)), "must be scalars"),
        (lambda: parallel_sort(ti.field(int, 2), ti.field(int, 3)), "2 keys, but 3 values"),
        (lambda: PrefixSumExecutor(-1), "cannot be -1"),
        (lambda: PrefixSumExecutor(2).run(ti.field(float, 2)), "scalars of ti.i32"),
        (lambda: PrefixSumExecutor(3).run(ti.field(int, 2)), "has 2 cells"),
    ],
)
def test_wrong_arguments_are_named(reference, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
