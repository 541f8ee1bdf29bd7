"""Sparse trees from Python, where Taichi has no answer to compare with: faults, the graph, and saving."""

import gc
import weakref

import pytest
import thalweg as ti
from conftest import BACKEND


def blocked(cells=16, block=4, **options):
    x = ti.field(ti.i32, name="x")
    node = ti.root.pointer(ti.i, cells // block, **options)
    node.dense(ti.i, block).place(x)
    return x, node


@ti.kernel
def bump(f: ti.template()):
    for i in f:
        f[i] += 1


def test_a_full_pool_raises_and_keeps_what_was_stored(mode):
    x, _ = blocked(capacity=2)

    @ti.kernel
    def spread():
        ti.loop_config(serialize=True)
        for k in range(4):
            x[4 * k] = k + 1

    with pytest.raises(ti.TaichiRuntimeError, match=r"test_sparse.py:\d+.*a pool of x is full: its capacity is 2"):
        spread()
        ti.sync()
    assert x.to_numpy()[::4].tolist() == [1, 2, 0, 0]


def test_a_full_list_raises_and_keeps_its_length(mode):
    x = ti.field(ti.i32)
    ti.root.dynamic(ti.i, 10).place(x)

    @ti.kernel
    def push():
        for _ in range(100):
            ti.append(x.parent(), [], 7)

    @ti.kernel
    def size() -> int:
        return ti.length(x.parent(), [])

    with pytest.raises(ti.TaichiRuntimeError, match="is full: its size is 10"):
        push()
        ti.sync()
    assert size() == 10
    assert x.to_numpy().tolist() == [7] * 10


def test_a_bitmasked_cell_reads_zero_once_it_is_deactivated(mode):
    x = ti.field(ti.i32)
    cells = ti.root.bitmasked(ti.i, 64)
    cells.place(x)
    x.copy_from(ones := ti.field(ti.i32, 64))
    bump(x)
    cells.deactivate_all()
    x[10] = 5
    bump(ones)
    assert x.to_numpy().tolist() == [0] * 10 + [5] + [0] * 53


def test_ten_loops_build_one_list(async_mode):
    x, _ = blocked()
    x[5] = 1
    for _ in range(10):
        bump(x)
    assert {"x.value", "x.list"} <= set(ti.explain()["tasks"][-1]["inputs"])
    assert x[5] == 11
    bump(x)
    assert x[4] == 11
    stats = ti.stats()
    assert (stats["listgens_run"], stats["list_tasks_run"], stats["tasks_fused"]) == (1, 1, 9)
    assert stats["tasks_run"] == 2 or BACKEND  # on a device reads are tasks, and a slow one is made again


def test_one_thread_runs_sparse_loops(start):
    start(cpu_max_num_threads=1)
    x, _ = blocked()
    x[5] = 1
    bump(x)
    assert x.to_numpy().sum() == 5


def test_trees_can_be_dropped_and_destroyed(mode):
    x, node = blocked()
    x[0] = 1
    gone = weakref.ref(node)
    del x, node
    gc.collect()
    assert gone() is None

    builder, y = ti.FieldsBuilder(), ti.field(ti.i32)
    builder.pointer(ti.i, 4).place(y)
    y[1] = 1
    builder.finalize().destroy()
    ti.deactivate_all_snodes()
    with pytest.raises(RuntimeError, match="destroyed"):
        y[1]


def test_a_kernel_deactivates_the_trees_that_it_names(mode):
    builder, x = ti.FieldsBuilder(), ti.field(ti.i32)
    node = builder.pointer(ti.i, 4)
    node.place(x)

    @ti.kernel
    def clear(target: ti.template()):
        target.deactivate_all()

    @ti.kernel
    def clear_if(wanted: int):
        if wanted:
            node.deactivate_all()

    clear(builder)
    x[1] = 1
    clear(builder)
    assert x[1] == 0
    with pytest.raises(ti.TaichiSyntaxError, match="cannot deactivate all trees"):
        clear(ti.root)
    with pytest.raises(ti.TaichiSyntaxError, match="inside a loop or a branch"):
        clear_if(1)


def test_a_saved_module_declares_its_nodes(reference):
    x, node = blocked(capacity=3)

    @ti.kernel
    def rest():
        ti.deactivate(node, [1])

    module = ti.Module()
    module.add_field("x", x)
    module.add_kernel(rest)
    assert "pointer node(i: 4) capacity(3)" in module.text()
    assert ti.runtime.running().load("rest", module.text())


def test_misuse_is_named(reference):
    x, node = blocked()

    @ti.kernel
    def nested():
        for _ in range(2):
            for i in x:
                x[i] = 1

    @ti.kernel
    def call(function: ti.template(), target: ti.template(), indices: ti.template()):
        function(target, indices)

    with pytest.raises(ti.TaichiSyntaxError, match="must be outermost"):
        nested()
    with pytest.raises(ti.TaichiTypeError, match="takes an SNode"):
        call(ti.activate, x, (0,))
    with pytest.raises(ti.TaichiTypeError, match="this is a dense node"):
        call(ti.deactivate, x.parent(), (0,))
    with pytest.raises(ti.TaichiTypeError, match="takes a dynamic node"):
        call(ti.length, node, ())
    with pytest.raises(ti.TaichiIndexError, match="takes 1 indices, not 2"):
        call(ti.is_active, node, (0, 1))
    with pytest.raises(ti.TaichiSyntaxError, match="only inside"):
        ti.is_active(node, [0])
    with pytest.raises(ti.TaichiRuntimeError, match="dynamic node needs one axis"):
        ti.root.dense(ti.i, 2).dynamic(ti.i, 4)
    with pytest.raises(ti.TaichiRuntimeError, match="must be positive"):
        ti.root.pointer(ti.i, 2, capacity=0)


def test_misuse_of_lists_is_named(reference):
    rows, columns, pairs = ti.field(ti.i32), ti.field(ti.i32), ti.field(ti.i32)
    ti.root.dense(ti.i, 2).dynamic(ti.j, 4).place(rows)
    ti.root.dense(ti.j, 2).dynamic(ti.i, 4).place(columns)
    ti.root.dense(ti.i, 2).dynamic(ti.j, 4).dense(ti.k, 2).place(pairs)

    @ti.kernel
    def store():
        rows[0] = 1

    @ti.kernel
    def push(node: ti.template()):
        ti.append(node, 0, 1)

    with pytest.raises(ti.TaichiIndexError, match="rows has 2 axes, but is indexed with 1"):
        store()
    with pytest.raises(ti.TaichiTypeError, match="axis to come after"):
        push(columns.parent())
    with pytest.raises(ti.TaichiTypeError, match="no node below it"):
        push(pairs.parent(2))
