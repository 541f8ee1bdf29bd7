"""ti.program: each gives what the same function gives when Python runs it."""

import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import thalweg as ti
from processes import python, script


def both(function, fields, *args):
    """Runs it from Python and as a program, from the same values, and gives the program's result."""
    before = [each.to_numpy() for each in fields]
    expected, values = function(*args), [each.to_numpy() for each in fields]
    for each, old in zip(fields, before):
        each.from_numpy(old)
    result = ti.program(function)(*args).result()
    assert np.array_equal(result, expected)
    for each, value in zip(fields, values):
        assert np.array_equal(each.to_numpy(), value)
    return result


@ti.kernel
def add(x: ti.template(), amount: int):
    for i in x:
        x[i] += amount * (i + 1)


@ti.kernel
def total(x: ti.template()) -> int:
    s = 0
    for i in x:
        s += x[i]
    return s


def test_control_flow_on_results_and_cells(mode):
    x, y, count = ti.field(int, 8), ti.field(int, 8), ti.field(int, ())

    def run(limit: int, target: ti.template()) -> int:
        trips = 0
        while True:
            trips += 1
            add(target, trips)
            if trips % 3 == 0:
                continue
            if total(target) > limit:
                break
            elif trips == 2:
                y.fill(7)
            else:
                y[trips % 8] += target[3] // 2
        count[None] = total(y) % 5
        for k in range(count[None] + 2):
            add(y, k - total(target) % 4)
            if y[0] > 100000:
                return -1
        target.copy_from(y)
        return trips

    assert both(run, [x, y, count], 500, x) == 5


def test_results_and_arguments_of_every_kind(mode):
    pair = ti.types.struct(n=ti.i32, w=ti.f64)

    @ti.kernel
    def measure(a: ti.types.ndarray(), by: ti.math.vec2, on: ti.u1) -> tuple[ti.u1, pair, ti.math.vec2]:
        for i in a:
            a[i] += by.x if on else by.y
        return a[0] > 2, pair(-a.shape[0], a[1]), by * 2

    @ti.kernel
    def max(p: pair) -> ti.f64:
        return p.n * p.w

    @ti.program
    def run(a: ti.types.ndarray(), by: ti.math.vec2) -> tuple[ti.f64, ti.u1]:
        is_large, first, doubled = measure(a, by, True)
        is_larger, second, _ = measure(a, doubled, is_large)
        return ti.max(max(first), max(second)), is_larger

    a = np.zeros(3, np.float32)
    assert run(a, ti.Vector([1, 2])).result() == (-3.0, True)
    assert a.tolist() == [5, 5, 5]


def test_programs_call_programs_and_methods(mode):
    @ti.data_oriented
    class Counter:
        def __init__(self):
            self.x = ti.field(int, 4)

        @ti.program
        def raise_past(self, goal: int) -> int:
            for k in range(100):
                if total(self.x) > goal:
                    return k
                add(self.x, 1)
            return -1

    first, second = Counter(), Counter()

    @ti.program
    def run() -> int:
        return first.raise_past(25) * 100 + second.raise_past(total(first.x) * 2)

    future = run()
    assert isinstance(future, ti.Future) and future.result() == future.result() == 307 and future.done()


def test_host_tasks_get_regions_and_numbers(mode):
    x, sums, seen = ti.field(int, 6), ti.field(int, 2), []

    def note(k, cells, whole, into):
        seen.append((k, cells.tolist(), whole))
        cells += 1
        into += k

    def run():
        for k in range(3):
            add(x, 1)
            ti.host_task(note, k, ti.updates(x, np.s_[2:4]), total(x), ti.reduces(sums))
            ti.sync()

    both(run, [x, sums])
    assert seen == [(0, [3, 4], 21), (1, [7, 9], 44), (2, [11, 14], 67)] * 2
    assert sums.to_numpy().tolist() == [3, 3]


def test_what_a_host_task_raises_stops_the_program(mode):
    x = ti.field(int, 2)

    def check(cells):
        if cells[0] == 3:
            raise ValueError("three")

    @ti.program
    def run():
        while True:
            add(x, 1)
            ti.host_task(check, ti.reads(x))

    with pytest.raises(ValueError, match="three"):
        run().result()
    assert x[0] == 3


def test_sparse_fields_and_prints(mode, capsys):
    x = ti.field(int)
    block = ti.root.pointer(ti.i, 4)
    block.dense(ti.i, 2).place(x)

    @ti.program
    def run():
        for k in range(3):
            block.deactivate_all()
            x[2 * k] = 1
            add(x, 1)
            print(k, total(x))

    run()
    assert capsys.readouterr().out == "0 4\n1 8\n2 12\n"


def test_an_endless_program_holds_up_only_what_conflicts(start):
    start("async")
    x, y, going = ti.field(int, 4), ti.field(int, 4), threading.Event()

    @ti.program
    def endless():
        while True:
            add(x, 1)
            ti.host_task(going.set)

    future = endless()
    assert going.wait(60)
    add(y, 2)
    assert total(y) == 20 and not future.done()
    future.cancel()
    with pytest.raises(ti.CancelledError):
        future.result()
    assert x[3] == 4 * x[0] > 0


ENDLESS = """
import thalweg as ti
x = ti.field(int, 4)

@ti.kernel
def bump():
    for i in x:
        x[i] += 1

@ti.program
def endless():
    while True:
        bump()

future = endless()
try:
    print("waiting", flush=True)
    future.result()
except KeyboardInterrupt:
    print(x[0] == x[3])
"""


def test_ctrl_c_cancels(tmp_path):
    with subprocess.Popen([sys.executable, script(tmp_path, ENDLESS)], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "waiting\n"
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "True\n" and child.returncode == 0


def test_an_exception_at_the_top_cancels(tmp_path):
    text = ENDLESS[: ENDLESS.index("try:")] + "raise ValueError('the end')"
    assert python(script(tmp_path, text), status=1).stderr.endswith("ValueError: the end\n")


@pytest.mark.parametrize("first", ["host", "program"])
def test_a_kernel_sees_the_same_python_values_in_a_program(start, first):
    start()
    x, step = ti.field(int, ()), [1]

    @ti.kernel
    def advance(out: ti.template()):
        out[None] += step[0]

    @ti.program
    def run():
        advance(x)
        x[None] *= 10

    launches = [lambda: advance(x), run][:: 1 if first == "host" else -1]
    launches[0]()
    step[0] = 100
    launches[1]()
    assert x[None] == {"host": 20, "program": 11}[first]


@pytest.mark.parametrize("fault", ["freed field", "shared array"])
def test_a_refused_kernel_is_translated_again(start, fault):
    start()
    x, size = ti.field(int, 8), 1 << 20
    if fault == "freed field":
        x[0], size = 0, 8
        start()

    @ti.kernel
    def mirror():
        ti.loop_config(block_dim=8)
        for i in range(8):
            tile = ti.simt.block.SharedArray((size,), int)
            tile[i] = i
            ti.simt.block.sync()
            x[i] = tile[7 - i]

    @ti.program
    def run():
        mirror()

    for launch in (run, mirror):
        with pytest.raises(Exception, match="freed" if size == 8 else "bytes"):
            launch()
    x, size = ti.field(int, 8), 8
    run()
    assert x[0] == 7


def test_mistakes_are_named(start):
    start()
    x = ti.field(int, 4)

    @ti.program
    def recursive():
        indirect()

    @ti.program
    def indirect():
        recursive()

    @ti.program
    def variable_template():
        add(total(x), 1)

    @ti.program
    def fraction():
        add(x, 0.5)

    @ti.program
    def with_lambda():
        ti.host_task(lambda: None)

    @ti.program
    def no_return() -> int:
        if total(x):
            return 1

    @ti.kernel
    def from_kernel():
        fraction()

    @ti.program
    def with_future():
        total(x).result()

    @ti.program
    def with_region(a: ti.types.ndarray()):
        ti.host_task(print, ti.reads(a))

    @ti.program
    def with_copy(a: ti.types.ndarray()):
        a.copy_from(x)

    for wrong, words in [
        (with_future, "no future"),
        (lambda: with_region(ti.ndarray(int, 4)), "a is an array argument"),
        (lambda: with_copy(ti.ndarray(int, 4)), "copy in a loop"),
        (recursive, "recursive calls itself"),
        (variable_template, "a template must be known"),
        (fraction, "argument amount of add must be an integer"),
        (with_lambda, "made outside the program"),
        (no_return, "can end without returning"),
        (from_kernel, "fraction is a program"),
    ]:
        with pytest.raises(ti.TaichiCompilationError, match=words):
            wrong()
