"""The limits on unrolling, inlining and matrices, which docs/language.md states."""

import itertools
import resource
import runpy

import pytest
import thalweg as ti
from processes import environment, python, script
from thalweg import writer

TOO_MANY = "more than 100,000 unrolled rounds and inlined calls"
HUGE = """
import thalweg as ti

ti.init(arch=ti.cpu, cpu_max_num_threads=1)
N = 10**9

@ti.kernel
def a_range():
    for i in ti.static(range(N**3)):
        print(i)

@ti.kernel
def axes():
    for index in ti.static(ti.grouped(ti.ndrange(2, N))):
        print(index)

@ti.kernel
def comprehension():
    v = ti.Vector([i for i in range(N)])

@ti.kernel
def nested():
    for i in ti.static(range(1000)):
        for j in ti.static(range(60000)):
            pass

@ti.kernel
def zeros():
    m = ti.Matrix.zero(ti.f32, N, N)

@ti.kernel
def identity():
    m = ti.Matrix.identity(ti.f32, N)

@ti.kernel
def diagonal():
    m = ti.Matrix.diag(N, 1.0)

@ti.kernel
def unit():
    v = ti.Vector.unit(N, 0)

for kernel in (a_range, axes, comprehension, nested, zeros, identity, diagonal, unit):
    try:
        kernel()
    except ti.TaichiCompilationError as error:
        print(str(error).splitlines()[-1])
"""


def set_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def test_huge_sizes_are_refused_under_caps(tmp_path):
    done = python(script(tmp_path, HUGE), preexec_fn=set_caps, env=environment(OPENBLAS_NUM_THREADS="1"))
    refusals = done.stdout.splitlines()
    assert [TOO_MANY in each for each in refusals] == [True] * 4 + [False] * 4
    assert all("at most 1024 entries" in each for each in refusals[4:])


def test_rounds_are_limited(reference):
    @ti.kernel
    def unroll(rounds: ti.template()) -> int:
        for _ in ti.static(range(rounds)):
            pass
        return 7

    assert unroll(100_000) == 7
    with pytest.raises(ti.TaichiCompilationError, match=TOO_MANY):
        unroll(100_001)


@ti.func
def leaves(depth: ti.template()):
    if ti.static(depth == 0):
        return 1
    else:
        return leaves(depth - 1) + leaves(depth - 1)


@ti.kernel
def count_leaves(depth: ti.template()) -> int:
    return leaves(depth)


def test_calls_and_endless_loops_count_as_rounds(reference, monkeypatch):
    monkeypatch.setattr(writer, "MOST_EXPANSIONS", 127)

    @ti.kernel
    def endless():
        for _ in ti.static(itertools.count()):
            pass

    @ti.program
    def two_kernels():
        count_leaves(6)
        count_leaves(0)

    with pytest.raises(ti.TaichiCompilationError, match="more than 127 unrolled rounds"):
        two_kernels()
    assert count_leaves(6) == 64
    for refused in (lambda: count_leaves(40), endless):
        with pytest.raises(ti.TaichiCompilationError, match="more than 127 unrolled rounds"):
            refused()


def test_depth_of_calls_is_limited(reference):
    @ti.func
    def down(n: ti.template()):
        if ti.static(n == 1):
            return 1
        else:
            return 1 + down(n - 1)

    @ti.kernel
    def depth(n: ti.template()) -> int:
        return down(n)

    assert depth(48) == 48
    with pytest.raises(ti.TaichiCompilationError, match="48 deep at most"):
        depth(49)


def test_text_is_limited(reference):
    @ti.kernel
    def shout(words: ti.template()):
        for _ in ti.static(range(50_000)):
            print(words)

    with pytest.raises(ti.TaichiCompilationError, match="more than 8 MiB of kernel text"):
        shout("a" * 100_000)


def test_matrices_are_limited_in_kernels_alone(reference):
    @ti.kernel
    def last(n: ti.template()) -> int:
        v = ti.Vector(list(range(n)))
        return v[n - 1]

    assert last(1024) == 1023
    with pytest.raises(ti.TaichiCompilationError, match="a vector of 1025 is too large"):
        last(1025)
    assert ti.Matrix.identity(ti.i32, 40).sum() == 40


def test_deep_expressions_are_refused_by_name(reference, tmp_path):
    def long_sum(terms):
        text = f"import thalweg as ti\n@ti.kernel\ndef k(a: int) -> int:\n    return {' + '.join('a' * terms)}\n"
        return runpy.run_path(script(tmp_path, text, name=f"sum{terms}.py"))["k"](1)

    assert long_sum(250) == 250
    with pytest.raises(ti.TaichiCompilationError, match="nest too deeply"):
        long_sum(600)
