"""Pointer, bitmasked and dynamic nodes."""

import numpy as np

from . import gives


def visited(ti, space, shape):
    """How often a loop over a field or a node of one axis meets each index."""
    seen = ti.field(int, shape)

    @ti.kernel
    def look():
        for i in space:
            seen[i] += 1

    look()
    return seen


@gives([[0, 0, 0, 0, 0, 7, 0, 0], [0, 0, 0, 0, 1, 1, 0, 0], [0, 0, 1, 0], [0, 1], 0, [0, 0, 0, 0, 1, 1, 0, 0]])
def writes_activate_and_reads_do_not(ti):
    x = ti.field(int)
    top = ti.root.pointer(ti.i, 2)
    middle = top.pointer(ti.i, 2)
    leaves = middle.dense(ti.i, 2)
    leaves.place(x)
    x[5] = 7
    unset = x[0]
    return x, visited(ti, x, 8), visited(ti, middle, 4), visited(ti, top, 2), unset, visited(ti, leaves, 8)


@gives([[0, 1, 0, 1], [0, 0, 1, 0, 0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1], [0, 0, 0, 1]])
def explicit_activation(ti):
    x = ti.field(float)
    blocks = ti.root.pointer(ti.i, 4)
    cells = blocks.bitmasked(ti.i, 2)
    cells.place(x)
    flags = ti.field(int, 4)

    @ti.kernel
    def wake():
        ti.activate(blocks, [1])
        ti.activate(blocks, [3])
        ti.activate(cells, [2])
        ti.activate(cells, 7)

    @ti.kernel
    def ask():
        for b in flags:
            flags[b] = ti.is_active(blocks, [b])

    @ti.kernel
    def rest():
        ti.deactivate(blocks, ti.rescale_index(x, blocks, [7]))

    @ti.kernel
    def swap():
        ti.deactivate(blocks, [1])
        x[7] = 1

    wake()
    ask()
    first = flags.to_numpy(), visited(ti, x, 8)
    rest()
    ask()
    second = flags.to_numpy()
    swap()
    return *first, second, visited(ti, x, 8), visited(ti, blocks, 4)


@gives([[0, 0, 3, 3], [0, 0, 12, 13], [0, 0, 1, 1], [10, 11, 12, 13], [1, 1, 1, 1]])
def fills_and_copies(ti):
    x, dense = ti.field(int), ti.field(int, 4)
    ti.root.pointer(ti.i, 2).dense(ti.i, 2).place(x)
    x[2] = 1
    x.fill(3)
    filled = x.to_numpy()
    x.from_numpy(np.arange(10, 14, dtype=np.int32))
    loaded, active = x.to_numpy(), visited(ti, x, 4)
    dense.from_numpy(np.arange(10, 14, dtype=np.int32))
    x.copy_from(dense)
    return filled, loaded, active, x, visited(ti, x, 4)


@gives([[0, 0], [0, 1], [0] * 4, [0, 1, 0, 0], [0, 0], [0] * 4])
def deactivating_everything(ti):
    x, y = ti.field(int), ti.field(int)
    top = ti.root.pointer(ti.i, 2)
    below = top.pointer(ti.i, 2)
    below.place(x)
    ti.root.dense(ti.i, 2).pointer(ti.i, 2).place(y)
    x[3] = y[1] = 1
    top.deactivate_all()
    emptied = visited(ti, top, 2)
    x[3] = 1
    below.deactivate_all()
    kept = visited(ti, top, 2), x.to_numpy(), y.to_numpy()
    ti.deactivate_all_snodes()
    return emptied, *kept, visited(ti, top, 2), y


@gives([0, 0, 0, 0])
def the_root_deactivates_a_builders_trees_too(ti):
    builder, x = ti.FieldsBuilder(), ti.field(int)
    builder.pointer(ti.i, 4).place(x)
    builder.finalize()
    x[1] = 1
    ti.root.deactivate_all()
    return x


@gives([[0, 1, 2], [[0] * 4, [10, 0, 0, 0], [20, 21, 0, 0]], [0, 1, 3], [0, 0, 2]])
def lists(ti):
    x = ti.field(int)
    rows = ti.root.dense(ti.i, 3).dynamic(ti.j, 4, chunk_size=2)
    rows.place(x)
    sizes, places = ti.field(int, 3), ti.field(int, 3)

    @ti.kernel
    def push():
        for i in sizes:
            for k in range(i):
                places[i] += 1 + ti.append(x.parent(), i, 10 * i + k)
            sizes[i] = ti.length(rows, [i])

    @ti.kernel
    def drop():
        x[1].deactivate()
        for i in sizes:
            sizes[i] = x[i].length()

    push()
    pushed = sizes.to_numpy(), x.to_numpy()
    drop()
    return *pushed, places, sizes


@gives([[[0, 2], [0, 2], [0, 2], [0, 0]], [[3, 0], [3, 0], [0, 0], [0, 0]]])
def a_dynamic_node_on_the_first_axis(ti):
    x = ti.field(int)
    columns = ti.root.pointer(ti.j, 2).dynamic(ti.i, 4, chunk_size=2)
    columns.place(x)
    x[2, 1] = 1
    x.fill(2)
    before = x.to_numpy()
    columns.parent().deactivate_all()
    x[1, 0] = 1
    x.fill(3)
    return before, x


@gives([[[1.0, 2.0], [3.0, 4.0], [0.0, 0.0]], [5, 6, 0], 22, [[7, 8], [9, 9]]])
def lists_of_structs_and_vectors(ti):
    item = ti.types.struct(at=ti.types.vector(2, float), tag=int)
    items, pairs = item.field(), ti.Vector.field(2, int)
    ti.root.dense(ti.i, 1).dynamic(ti.j, 3).place(items)
    ti.root.dynamic(ti.i, 2).place(pairs)

    @ti.kernel
    def push() -> int:
        items[0].append(item(ti.Vector([1.0, 2.0]), 5))
        items[0].append(item(ti.Vector([3.0, 4.0]), 6))
        ti.append(pairs.parent(), [], ti.Vector([7, 8]))
        pairs.append(ti.Vector([9, 9]))
        return items[0].length() + 10 * pairs.length()

    size = push()
    return items.at.to_numpy()[0], items.tag.to_numpy()[0], size, pairs


@gives([[0, 0, 0, 9, 0, 0, 0, 0], -3, [0, 1, 0, 0]])
def offsets(ti):
    x = ti.field(int)
    blocks = ti.root.pointer(ti.i, 4)
    blocks.dense(ti.i, 2).place(x, offset=-4)
    x[-1] = 9

    @ti.kernel
    def total() -> int:
        result = 0
        for i in x:
            result += i
        return result

    return x, total(), visited(ti, blocks, 4)


@gives([[1, 3], [4, 14], [1, 3, 9]])
def rescaling(ti):
    x = ti.field(int)
    blocks = ti.root.pointer(ti.ij, [4])
    blocks.dense(ti.ij, (4, 2)).place(x)
    out, wide = ti.Vector.field(2, int, 2), ti.Vector.field(3, int, ())

    @ti.kernel
    def convert(i: int):
        out[0] = ti.rescale_index(x, blocks, [i, 7])
        out[1] = ti.rescale_index(blocks, x, ti.Vector([1, i + 1]))
        wide[None] = ti.rescale_index(x, blocks, [i, 7, 9])

    convert(6)
    return out[0], out[1], wide[None]


@gives([[0, 0, 2, 1], [0, 0, 1, 1]])
def templates_and_hints(ti):
    x, y = ti.field(int), ti.field(int)
    blocks = ti.root.pointer(ti.i, 2)
    blocks.dense(ti.i, 2).place(x, y)
    x[2] = 1

    @ti.kernel
    def bump(node: ti.template(), f: ti.template()):
        ti.no_activate(node)
        for cell in ti.grouped(f):
            if ti.is_active(node, cell // 2):
                f[cell] += 1

    bump(blocks, x)
    bump(blocks, y)
    return x, y
