"""Host tasks, regions and DLPack."""

import gc
import signal
import threading
import time
import weakref

import numpy as np
import pytest
import thalweg as ti
from conftest import BACKEND

on_the_cpu = pytest.mark.skipif(bool(BACKEND), reason="NumPy cannot see a device's memory")


@ti.kernel
def add(x: ti.template(), first: int, end: int, by: int):
    for i in range(first, end):
        x[i] += by


@ti.kernel
def double(x: ti.types.ndarray()):
    for i in ti.grouped(x):
        x[i] *= 2


def test_a_task_gets_an_array_for_each_region(mode):
    grid, v = ti.field(ti.i32, (3, 4), offset=(-1, 0)), ti.Vector.field(2, ti.f32, 5)
    total = ti.field(ti.i64, ())
    grid.from_numpy(np.arange(12).reshape(3, 4))
    total[None] = 100
    kept = []

    def task(column, row, vectors, summed):
        kept.append(column)
        row *= -1
        vectors[:, 1] = column
        summed += column.sum()

    ti.host_task(
        task, ti.reads(grid, np.s_[:, 1]), ti.updates(grid, np.s_[-1, 2:]), ti.writes(v, np.s_[1:4]), ti.reduces(total)
    )
    assert total[None] == 115
    assert grid.to_numpy()[0].tolist() == [0, 1, -2, -3]
    assert v.to_numpy().tolist() == [[0, 0], [0, 1], [0, 5], [0, 9], [0, 0]]
    ti.reset()
    assert kept[0].tolist() == [1, 5, 9] and not kept[0].flags.writeable


def test_a_blocked_task_holds_up_only_its_own_cells(async_mode, capsys):
    x, y, gate = ti.field(ti.i32, 8), ti.field(ti.i32, 8), threading.Event()

    @ti.kernel
    def show():
        print(y[0])

    def blocked(half):
        assert gate.wait(60)
        half += 5

    ti.host_task(blocked, ti.updates(x, np.s_[:4]))
    add(x, 0, 4, 1)
    add(x, 4, 8, 2)
    add(y, 0, 8, 3)
    show()
    assert (y[7], x[7], x.read_region(np.s_[4:]).tolist(), capsys.readouterr().out) == (3, 2, [2] * 4, "3\n")
    gate.set()
    assert x.to_numpy().tolist() == [6] * 4 + [2] * 4


def test_what_a_task_raises_comes_from_the_next_wait(mode):
    x, error = ti.field(ti.i32, 4), OSError("the disk is füll")

    def fail(cells):
        cells += 1
        raise error

    with pytest.raises(OSError) as raised:
        ti.host_task(fail, ti.updates(x))
        ti.sync()
    assert raised.value is error
    assert x.to_numpy().tolist() == [0] * 4
    for call in (x.to_numpy, ti.reset, lambda: add(x, 0, 1, 1)):
        with pytest.raises(ti.TaichiRuntimeError, match="cannot call its own context"):
            ti.host_task(call)
            ti.sync()


def test_the_first_of_many_failures_is_raised_each_time(async_mode):
    x = ti.field(ti.i32, 1)
    for first in (0, 100):
        for k in range(first, first + 100):
            ti.host_task(lambda _, k=k: {}[k], ti.updates(x))
        with pytest.raises(KeyError, match=f"^{first}$"):
            ti.sync()


def test_a_task_blocks_no_signals_of_its_own(async_mode):
    masks = []
    ti.host_task(lambda: masks.append(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
    ti.sync()
    assert masks == [signal.pthread_sigmask(signal.SIG_BLOCK, [])]


@pytest.mark.parametrize("mode", ["async", "sync"], indirect=True)
def test_ctrl_c_ends_the_wait_for_a_task_on_a_shared_field(mode):
    array, gate = np.zeros(4, np.int32), threading.Event()
    x = ti.from_dlpack(array)

    def blocked(cells):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert gate.wait(60)
        cells += 1

    with pytest.raises(KeyboardInterrupt):
        ti.host_task(blocked, ti.updates(x))
    gate.set()
    ti.host_task(lambda cells: (time.sleep(0.12), np.add(cells, 1, out=cells)), ti.updates(x))
    assert array.tolist() == [2] * 4


def test_many_tasks_and_the_fields_that_die_with_them(async_mode):
    x = ti.field(ti.i32, 1)
    for _ in range(700):
        ti.host_task(lambda cell, _: np.add(cell, 1, out=cell), ti.updates(x), ti.reads(ti.ndarray(ti.i32, 1)))
        add(x, 0, 1, 1)
    assert x[0] == 1400


def test_regions_are_read_and_written(mode):
    m = ti.Matrix.field(2, 2, ti.f32, (3, 4), layout=ti.Layout.SOA)
    m.write_region(np.s_[1:, 2], [[1, 2], [3, 4]])
    assert m.read_region(np.s_[..., 2])[:, 1, 0].tolist() == [0, 3, 3]
    assert m.read_region(np.s_[1, 1:1]).shape == (0, 2, 2)
    assert m.to_numpy().sum() == 20
    for key, words in ((np.s_[:5], "0..5 is out of range"), (np.s_[::2], "no step"), (np.s_[0, 0, 0], "2 axes")):
        with pytest.raises(ti.TaichiIndexError, match=words):
            m.read_region(key)
    with pytest.raises(ti.TaichiTypeError, match="regions from ti.reads"):
        ti.host_task(print, m)


def test_an_imported_array_is_always_in_step(mode):
    whole = np.arange(24, dtype=np.float32).reshape(4, 6)
    part = whole[::2, 1:4].T
    alive = weakref.ref(part)
    shared = ti.from_dlpack(part)
    del part
    for round in range(2):
        whole[2, 3] = 10 + round
        double(shared)
        assert whole[2, 3] == 20 + 2 * round
    assert whole[0].tolist() == [0, 4, 8, 12, 4, 5] and shared.shape == (3, 2) and alive() is not None
    shared[0, 1] = -1
    assert whole[2, 1] == -1
    del shared
    gc.collect()
    assert alive() is None
    assert ti.from_dlpack(whole, components=6)[1].to_list() == whole[1].tolist()
    assert ti.from_dlpack(np.zeros((0, 3), np.int8)).to_numpy().shape == (0, 3)


def test_what_cannot_be_shared_is_named(mode):
    for array, words in ((np.zeros(4)[::-1], "runs backwards"), (np.zeros(4, np.float16), "none of i8")):
        with pytest.raises(ti.TaichiRuntimeError, match=words):
            ti.from_dlpack(array)
    with pytest.raises(BufferError, match="read-?only"):
        ti.from_dlpack(np.broadcast_to(np.zeros(1), 4))
    sparse = ti.field(ti.f32)
    ti.root.pointer(ti.i, 4).place(sparse)
    with pytest.raises(BufferError, match="is sparse"):
        np.from_dlpack(sparse)


@on_the_cpu
def test_an_exported_field_is_always_in_step_and_outlives_the_program(mode):
    x, m = ti.field(ti.i32, 4), ti.Matrix.field(2, 3, ti.f32, 2, layout=ti.Layout.SOA)
    add(x, 0, 4, 1)
    m[1] = [[1, 2, 3], [4, 5, 6]]
    seen, matrices = np.from_dlpack(x), np.from_dlpack(m)
    assert seen.tolist() == [1] * 4 and (matrices == m.to_numpy()).all()
    add(x, 1, 3, 5)
    assert seen.tolist() == [1, 6, 6, 1]
    del x
    ti.reset()
    gc.collect()
    assert seen.tolist() == [1, 6, 6, 1]


@on_the_cpu
def test_launches_are_queued_again_once_the_export_has_gone(async_mode):
    x = ti.field(ti.i32, 4)
    np.from_dlpack(x)
    x.__dlpack__()
    add(x, 0, 4, 1)
    assert len(ti.explain()["tasks"]) == 1


@pytest.mark.skipif(BACKEND != "cuda", reason="it needs CUDA")
def test_a_tensor_on_the_device_is_an_argument_with_no_copy(async_mode):
    class Foreign:
        shape, __dlpack_device__ = (4,), lambda _: x.__dlpack_device__()

        def __dlpack__(self, stream):
            return x.__dlpack__(stream=stream)

    x = ti.field(ti.i32, 4)
    add(x, 0, 4, 3)
    double(Foreign())
    ti.stream_wait(1)
    ti.wait_for_stream(1)
    assert ti.stats()["bytes_to_host"] == ti.stats()["bytes_to_device"] == 0
    assert x.to_numpy().tolist() == [6] * 4
