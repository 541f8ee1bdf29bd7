"""ti.simt.block: programs as they are written for Taichi on a GPU."""

import numpy as np
import pytest
import thalweg as ti

block = ti.simt.block


@ti.func
def add_up(values: ti.template(), size: ti.template()):
    t, gap = block.thread_idx(), size // 2
    while gap > 0:
        block.sync()
        if t < gap:
            values[t] += values[t + gap]
        gap //= 2
    block.sync()
    return values[0]


@pytest.mark.parametrize("barriers", ["interchange", "ifsplit", "ifhoist"])
def test_sums_of_blocks_with_a_short_last_one(start, barriers):
    start(barriers=barriers)

    @ti.kernel
    def sums(x: ti.types.ndarray(), out: ti.types.ndarray(), wanted: ti.types.ndarray()):
        ti.loop_config(block_dim=48)
        for i in x:
            values = block.SharedArray((64,), ti.i32)
            values[i % 48] = x[i]
            number = i // 48
            if wanted[number]:
                total = add_up(values, 64)
                if i % 48 == 0:
                    out[number] = total

    x, out = np.arange(200, dtype=np.int32), np.full(5, -1, np.int32)
    sums(x, out, np.array([1, 0, 1, 1, 1], np.int32))
    assert out.tolist() == [x[:48].sum(), -1, x[96:144].sum(), x[144:192].sum(), x[192:].sum()]


def test_a_tiled_product_over_several_axes(mode):
    n = 32
    a, b, c = (ti.field(ti.f32, (n, n)) for _ in range(3))

    @ti.kernel
    def multiply(tiles: int):
        ti.loop_config(block_dim=256)
        for row, column, ty, tx in ti.ndrange(tiles, n // 16, 16, 16):
            left, right = block.SharedArray((16, 16), ti.f32), block.SharedArray((16, 16), float)
            total = 0.0
            for pair in range(n // 16):
                left[ty, tx] = a[16 * row + ty, 16 * pair + tx]
                right[ty, tx] = b[16 * pair + ty, 16 * column + tx]
                block.sync()
                if row + column < 9:
                    for k in ti.static(range(16)):
                        total += left[ty, k] * right[k, tx]
                    block.sync()
            c[16 * row + ty, 16 * column + tx] = total

    first, second = np.random.default_rng(0).integers(0, 9, (2, n, n)).astype(np.float32)
    a.from_numpy(first)
    b.from_numpy(second)
    multiply(n // 16)
    assert np.array_equal(c.to_numpy(), first @ second)


def test_axes_are_flattened_and_blocks_have_128_threads_by_default(mode):
    x, y = ti.Vector.field(2, int, (3, 100), offset=(-1, 5)), np.zeros((2, 3, 50), np.int32)

    @ti.kernel
    def number(y: ti.types.ndarray()):
        for i, j in x:
            x[i, j] = [block.thread_idx(), block.global_thread_idx()]
        ti.loop_config(block_dim=7)
        for index in ti.grouped(y):
            y[index] = block.thread_idx()

    number(y)
    flat = np.arange(300)
    assert np.array_equal(x.to_numpy().reshape(300, 2), np.stack([flat % 128, flat], 1))
    assert np.array_equal(y.ravel(), flat % 7)


def test_shared_vectors_flags_and_votes(mode):
    out, votes = ti.Vector.field(2, float, 8), ti.field(int, (8, 3, 3))

    @ti.kernel
    def run():
        ti.loop_config(block_dim=4)
        for i in range(8):
            t = i % 4
            points, seen = block.SharedArray(4, ti.math.vec2), block.SharedArray([4], ti.u1)
            points[t] = ti.math.vec2(i, -i)
            seen[t] = t < 2
            block.mem_sync()
            out[i] = points[3 - t] * (2 if seen[3 - t] else 1)
            for k in range(3):
                votes[i, k, 0] = block.sync_count_nonzero(i < 3 * k)
                votes[i, k, 1] = block.sync_any_nonzero(i < 3 * k)
                votes[i, k, 2] = block.sync_all_nonzero(i < 3 * k)

    run()
    assert out.to_numpy()[:, 0].tolist() == [3, 2, 2, 0, 7, 6, 10, 8]
    assert votes.to_numpy()[0].tolist() == [[0, 0, 0], [3, 1, 0], [4, 1, 1]]
    assert votes.to_numpy()[7].tolist() == [[0, 0, 0], [0, 0, 0], [2, 1, 0]]


def test_one_thread_still_runs_blocks_and_block_dim_alone_is_a_hint(start):
    start("sync", cpu_max_num_threads=1)
    x = ti.field(int, 4)

    @ti.kernel
    def run():
        ti.loop_config(block_dim=4096)
        for i in x:
            x[i] = i
        for i in x:
            mirrored = x[3 - i]
            block.sync()
            x[i] = mirrored

    run()
    assert x.to_numpy().tolist() == [3, 2, 1, 0]
    with pytest.raises(TypeError, match="'ifhoist', not 'hoist'"):
        start(barriers="hoist")


def test_what_is_the_same_across_a_block_may_decide_a_barrier(mode):
    flags, out = ti.field(int, 8), ti.field(int, (4, 64))
    flags.from_numpy(np.arange(8, dtype=np.int32) % 2)

    @ti.func
    def mirror(row, column, flag, size: ti.template()):
        s = block.SharedArray(size, int)
        s[block.thread_idx()] = column
        if flag:
            block.sync()
            out[row, column] = s[size - 1 - block.thread_idx()]

    @ti.kernel
    def run(a: int):
        start, size = a // 2, 16
        ti.loop_config(block_dim=16)
        for i in range(start, start + 32):
            mirror(0, i, flags[(i - start) // size], 16)
        ti.loop_config(block_dim=16)
        for i, j in ti.ndrange((1, 3), 48):
            mirror(i, j, flags[j // 16], 16)
        ti.loop_config(block_dim=12)
        for i in range(start, start + 24):
            mirror(3, i, flags[block.block_idx()], 12)

    run(6)
    expected = np.zeros((4, 64), int)
    expected[0, 19:35], expected[1:3, 16:32], expected[3, 15:27] = (
        range(34, 18, -1),
        range(31, 15, -1),
        range(26, 14, -1),
    )
    assert np.array_equal(out.to_numpy(), expected)


def test_a_fault_has_the_shared_array_by_its_name(start):
    start(debug=True)
    x = ti.field(int, 9)

    @ti.kernel
    def run():
        for i in range(9):
            tile = block.SharedArray(8, int)
            x[i] = tile[i]

    with pytest.raises(ti.TaichiAssertionError, match=r"tile\[8\] is out of range"):
        run()
        ti.sync()
