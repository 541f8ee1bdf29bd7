"""ti.init's options, how faults are reported, and when fields are freed."""

import gc
import os
import sys
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest
import thalweg as ti


@pytest.fixture(autouse=True)
def _ends(start):
    """`start` clears the environment, and resets afterwards."""


@ti.kernel
def noise() -> float:
    return ti.random()


@pytest.mark.parametrize("arch", [ti.metal, ti.opengl, [ti.dx12, ti.amdgpu]], ids=["metal", "opengl", "list"])
def test_an_absent_arch_falls_back_with_a_warning(arch):
    with pytest.warns(UserWarning, match="falls back to the CPU") as caught:
        ti.init(arch)
    assert [each.filename for each in caught] == [__file__]
    assert 0 <= noise() < 1


def test_a_refused_init_changes_nothing():
    ti.init(ti.cpu, enable_fallback=False)
    x = ti.field(int, ())
    x[None] = 3
    with pytest.raises(RuntimeError, match="metal.*enable_fallback"):
        ti.init(ti.metal, enable_fallback=False)
    assert x[None] == 3


@pytest.mark.filterwarnings("error")
def test_a_present_arch_and_hints_warn_of_nothing():
    ti.init([ti.metal, ti.cpu], offline_cache=False, device_memory_GB=2, print_ir=False, require_version="1.7.0")
    assert 0 <= noise() < 1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"arch": "cpu"}, TypeError, "arch must be"),
        ({"defualt_fp": ti.f64}, KeyError, "defualt_fp"),
        ({"default_fp": ti.i32}, TypeError, "default_fp"),
        ({"default_fp": ti.f16}, TypeError, "default_fp"),
        ({"default_ip": ti.u32}, TypeError, "default_ip"),
        ({"short_circuit_operators": False}, ti.UnsupportedError, "short_circuit_operators"),
        ({"require_version": "1.8.0"}, RuntimeError, "1.8.0"),
        ({"require_version": "0.9"}, RuntimeError, "0.9"),
        ({"random_seed": 1.5}, TypeError, "integer"),
    ],
)
def test_a_wrong_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        ti.init(**options)


@pytest.mark.parametrize("option", ["timeline", "print_ir"])
def test_a_report_that_is_missing_warns(option):
    with pytest.warns(UserWarning, match=option):
        ti.init(**{option: True})


def test_the_seed_decides_the_numbers(start):
    def first(**options):
        start("reference", **options)
        return noise(), noise()

    assert first() == first(random_seed=0) != first(random_seed=1) == first(random_seed=1)


def test_taichis_environment_gives_defaults(monkeypatch):
    monkeypatch.setenv("TI_DEFAULT_FP", "64")
    monkeypatch.setenv("TI_DEFAULT_IP", "64")
    ti.init(default_ip=ti.i32)
    assert (ti.field(float, 1).dtype, ti.field(int, 1).dtype) == (ti.f64, ti.i32)
    monkeypatch.setenv("TI_DEFAULT_FP", "16")
    with pytest.raises(RuntimeError, match="TI_DEFAULT_FP.*32 or 64"):
        ti.init()


def test_the_environment_overrides_the_arch_and_the_mode(monkeypatch):
    monkeypatch.setenv("TI_ARCH", "x64" if ti.cpu is ti.x64 else "arm64")
    monkeypatch.setenv("THALWEG_ASYNC", "0")
    ti.init(ti.metal, enable_fallback=False, async_mode=True)
    ti.field(int, 4).fill(1)
    assert ti.explain()["tasks"] == []


def test_a_field_of_an_earlier_program_is_refused():
    ti.init()
    x = ti.field(int, 4)

    @ti.kernel
    def k():
        x[0] = 1

    k()
    ti.init()
    for use in (k, x.to_numpy, lambda: x[0], lambda: x.fill(1)):
        with pytest.raises(RuntimeError, match="ti.init|ti.reset"):
            use()


# ---- Faults ----

MODES = ["async", "sync", "reference"]


def line_of(marker):
    return 1 + [line.endswith("# " + marker) for line in Path(__file__).read_text().splitlines()].index(True)


@ti.func
def beyond(x: ti.template(), i):
    return x[i + 100]  # reads


@ti.kernel
def strays(x: ti.template(), y: ti.template()):
    for i in x:
        y[i] = beyond(x, i) + 1
        x[i + 4] = 7  # writes


@pytest.mark.parametrize("how", MODES)
def test_a_range_fault_warns_once_for_each_line(start, how):
    start(how)
    x, y = ti.field(int, 4, name="x"), ti.field(int, 4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(3):
            strays(x, y)
            ti.sync()
    assert sorted((each.filename, each.lineno) for each in caught) == [
        (__file__, line_of("reads")),
        (__file__, line_of("writes")),
    ]
    assert (x.to_numpy().tolist(), y.to_numpy().tolist()) == ([0] * 4, [1] * 4)


@pytest.mark.parametrize("how", MODES)
@pytest.mark.parametrize("option", ["debug", "check_out_of_bound"])
def test_a_range_fault_raises_when_debugging(start, how, option):
    start(how, **{option: True})
    x, y = ti.field(int, 4, name="x"), ti.field(int, 4)
    with pytest.raises(AssertionError, match=rf"test_init.py:({line_of('reads')}|{line_of('writes')})\b"):
        strays(x, y)
        ti.sync()
    assert y.to_numpy().tolist() == [1] * 4


@ti.kernel
def checked(n: int) -> int:
    assert n < 5, f"n is {n}"  # with a message
    assert n != 3
    return n


@pytest.mark.parametrize("how", MODES)
def test_asserts_are_checked_only_when_debugging(start, how):
    start(how, debug=True)
    with pytest.raises(ti.TaichiAssertionError, match=rf"test_init.py:{line_of('with a message')}\b.*n is 7"):
        checked(7)
    with pytest.raises(AssertionError, match="n != 3"):
        checked(3)
    assert checked(1) == 1
    start(how)
    assert checked(7) == 7


def test_division_by_zero_always_raises(mode):
    @ti.kernel
    def k(n: int) -> int:
        return 1 // n  # divides

    with pytest.raises(RuntimeError, match=rf"test_init.py:{line_of('divides')}\b.*zero"):
        k(0)
    assert k(1) == 1


def test_a_local_vector_is_checked_too(start):
    start("reference", debug=True)

    @ti.kernel
    def k(i: int, j: int) -> int:
        m = ti.Matrix([[1, 2], [3, 4]])
        return m[i, j]

    for i, j in [(2, 0), (0, 2), (1, -1)]:
        with pytest.raises(AssertionError):
            k(i, j)
    assert k(1, 0) == 3


@pytest.mark.parametrize("index", [4, -1])
def test_the_host_cannot_index_out_of_range(reference, index):
    x = ti.field(int, 4)
    with pytest.raises(IndexError):
        x[index]
    with pytest.raises(IndexError):
        x[index] = 1


# ---- Freeing ----


@ti.kernel
def touch(x: ti.template()):
    for i in range(x.shape[0] // 1024):
        x[i * 1024] = 1


def plain(n):
    return ti.field(int, n)


def placed(n):
    x = ti.field(int)
    ti.root.dense(ti.i, 4).dense(ti.i, n // 4).place(x)
    return x


def member(n):
    return ti.Struct.field({"a": int}, shape=n).a


def captured(n):
    x = ti.field(int, n)

    @ti.kernel
    def k():
        x[0] = 1

    k()
    return x


def owned(n):
    class Owner:
        @ti.kernel
        def k(self):
            self.x[0] = 1

    owner = Owner()
    owner.x = ti.field(int, n)
    owner.k()
    return owner.x


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("make", [plain, placed, member, captured, owned])
def test_a_field_is_freed_when_nothing_refers_to_it(async_mode, make):
    cells, sizes = 1 << 22, []
    for _ in range(8):
        x = make(cells)
        touch(x)
        assert x[1024] == 1
        watcher = weakref.ref(x)
        del x
        gc.collect()
        ti.sync()
        assert watcher() is None
        sizes.append(resident_bytes())
    assert sizes[-1] - sizes[1] < 2 * cells * np.int32().nbytes


def test_checking_ranges_does_not_check_asserts(start):
    start("reference", check_out_of_bound=True)
    assert checked(7) == 7


@pytest.mark.parametrize("how", ["async", "sync"])
def test_one_thread_runs_loops_in_order(start, monkeypatch, how):
    monkeypatch.delenv("THALWEG_THREADS", raising=False)
    start(how, cpu_max_num_threads=1)
    x, paths = ti.field(int, 1000), ti.field(int, (12, 12))

    @ti.kernel
    def k() -> int:
        total = 0
        for i in range(1, 1000):
            x[i] = x[i - 1] + 1
        for i, j in paths:
            paths[i, j] = paths[i - 1, j] + paths[i, j - 1] if i and j else 1
        for i in x:
            total = total + x[i]
        return total

    assert (k(), x[999], paths[11, 11]) == (499500, 999, 705432)
