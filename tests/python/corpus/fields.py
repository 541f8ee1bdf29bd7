"""Fields, their layouts, and the host's access."""

import copy

import numpy as np

from . import gives


@gives([[[0, 3], [4, 5]], 3, 3.0, 3.0, [2, 2], [], 1, "[[0 3]\n [4 5]]"])
def host_indexing(ti):
    x, s = ti.field(int, (2, 2)), ti.field(float, ())
    x[0, 1] = 3
    x[1, 0] = 4
    x[1, 1] += 5
    s[None] = 2
    s[None] *= 1.5
    return x, x[0, 1], s[None], s, x.shape, s.shape, x.dtype == ti.i32, str(x)


@gives([[[1.0, 5.0], [14.0, 9.0]], [1.0, 5.0], 277.0, [[1, 2], [7, 4]], [3, 11], [1.0, 5.0]])
def host_cells_are_live(ti):
    v, m = ti.Vector.field(2, float, 2), ti.Matrix.field(2, 2, int, ())
    v[0] = [1, 2]
    v[1] = ti.Vector([3, 4])
    cell = v[0]
    v[0][1] = 5
    v[1].x += 10
    v[1] += v[0]
    m[None] = [[1, 2], [3, 4]]
    m[None][1, 0] = 7
    return v, cell, v[1].norm_sqr(), m, m[None] @ ti.Vector([1, 1]), v[0].to_numpy()


@gives([["int8", 1], ["uint8", 1], ["uint16", 1], ["int64", 1], ["uint64", 1], ["float64", 1.0], ["bool", 1]])
def element_types(ti):
    results = []
    for dtype in (ti.i8, ti.u8, ti.u16, ti.i64, ti.u64, ti.f64, ti.u1):
        x = ti.field(dtype, 2)
        x[1] = 1
        results.append([str(x.to_numpy().dtype), x[1]])
    return results


@gives([2, [0, 1, 1], [0, 1]])
def boolean_fields(ti):
    x, v = ti.field(bool, 3), ti.Vector.field(2, bool, ())

    @ti.kernel
    def k() -> int:
        count = 0
        for i in x:
            x[i] = i > 0
        for i in x:
            if x[i]:
                count += 1
        v[None][1] = not x[0]
        return count

    return k(), x, v


@gives([[[3, 3], [[1.0, 2.0]], [[[1, 2], [3, 4]]]], [7, 7], [[7.0, 0.5]], [[[0, 0], [0, 0]]]])
def fills(ti):
    x, v, m = ti.field(int, 2), ti.Vector.field(2, float, 1), ti.Matrix.field(2, 2, int, 1)
    x.fill(3)
    v.fill([1, 2])
    m.fill(ti.Matrix([[1, 2], [3, 4]]))
    before = x.to_numpy(), v.to_numpy(), m.to_numpy()

    @ti.kernel
    def k(a: int):
        x.fill(a)
        v.fill(ti.Vector([a, 0.5]))
        m.fill(0)

    k(7)
    return before, x, v, m


@gives([[[0.0, 0.0], [0.0, 0.0]], [[1, 3], [2, 4]], [[1.0, 3.0], [2.0, 4.0]]])
def copies(ti):
    a, b = ti.field(float, (2, 2)), ti.field(int, (2, 2))
    a.from_numpy(np.array([[1.5, 2.5], [3.5, 4.5]]).T)
    b.copy_from(a)
    a.fill(0)
    return a, b, b.to_numpy(dtype=np.float64)


@gives([[[0, 1, 2], [3, 4, 5]], [2, 3, 1], [2, 3], [1, 3], 3, 1, 1, 3])
def numpy_shapes(ti):
    v, c, m = ti.Vector.field(3, int, 2), ti.Matrix.field(3, 1, int, 2), ti.Matrix.field(1, 3, int, ())
    v.from_numpy(np.arange(6).reshape(2, 3))
    return v, v.to_numpy(keep_dims=True).shape, c.to_numpy().shape, m.to_numpy().shape, v.n, v.m, m.n, m.m


@gives([-95, 1, [-3, 1], [2, 3]])
def offsets(ti):
    x = ti.field(int, (2, 3), offset=(-1, 5))
    y = ti.Vector.field(2, int)
    ti.root.dense(ti.i, 2).place(y, offset=-4)

    @ti.kernel
    def k():
        for i, j in x:
            x[i, j] = i * 100 + j
        for i in y:
            y[i] = [i, 1]

    k()
    x[0, 7] = 1
    return x[-1, 5], x[0, 7], y[-3], x.shape


@gives(
    [
        [[0, 1, 2], [10, 11, 12]],
        [[0, -1, -2], [-10, -11, -12]],
        [[0, 1, 2], [0, 1, 2]],
        [3, 3],
        [[0, 1, 2], [0, 1, 2]],
        6,
        [2, 3],
        [2],
        [2, 1],
    ]
)
def trees(ti):
    a, b, c, d, e = (ti.field(int) for _ in range(5))
    ti.root.dense(ti.ij, (2, 1)).dense(ti.ij, (1, 3)).place(a, b)
    ti.root.dense(ti.j, 3).dense(ti.i, 2).place(c)
    rows = ti.root.dense(ti.i, 2)
    rows.place(d)
    rows.dense(ti.j, 3).place(e)
    s = ti.field(int)
    ti.root.place(s)

    @ti.kernel
    def k():
        for i, j in a:
            a[i, j] = i * 10 + j
            b[i, j] = -a[i, j]
            c[i, j] = e[i, j] = j
            d[i] += 1
            s[None] += 1

    k()
    return a, b, c, d, e, s, c.shape, rows.shape, a.snode.parent(2).shape


@gives([[[0, 1, 2], [3, 4, 5]], [[[1, 2]], [[4, 5]]], [[[2, 1]], [[5, 4]]]])
def orders_and_layouts(ti):
    x = ti.field(int, (2, 3), order="ji")
    v = ti.Vector.field(2, int, (2, 1), layout=ti.Layout.SOA)
    w = ti.Vector.field(2, int, (2, 1), order="ji", layout=ti.Layout.SOA)
    x.from_numpy(np.arange(6).reshape(2, 3))

    @ti.kernel
    def k():
        for i, j in v:
            v[i, j] = [x[i, 1], x[i, 2]]
            w[i, j] = v[i, j].yx

    k()
    return x, v, w


@gives([[4, 4]])
def builders(ti):
    builder = ti.FieldsBuilder()
    x = ti.field(int)
    builder.dense(ti.axes(0, 1), (1, 2)).place(x)
    tree = builder.finalize()
    x.fill(4)
    result = x.to_numpy()
    tree.destroy()
    return result


@gives([[[0, 1], [0, 1]], [[[0, 0]]], 1, 1, 1])
def made_after_a_launch(ti):
    x = ti.field(int, 2)
    x.fill(1)
    y = ti.types.vector(2, int).field(shape=[2])
    z = ti.field(dtype=ti.types.matrix(1, 2, int), shape=np.int64(1))

    @ti.kernel
    def k():
        for i in x:
            y[i].y = x[i]

    k()
    return y, z, isinstance(x, ti.Field), isinstance(y, ti.MatrixField), isinstance(x, ti.ScalarField)


@gives([[0, 0], [[0.0, 0.0, 0.0]], [[[0, 7]]], [[[0, 7]]]])
def ndarrays_from_their_classes(ti):
    m = ti.MatrixNdarray(1, 2, ti.i32, (1,))
    m[0][0, 1] = 7
    return ti.ScalarNdarray(ti.i32, (2,)), ti.VectorNdarray(3, ti.f32, (1,)), m, copy.deepcopy(m)


@gives([[[3.0, 3.0], [7.0, 7.0]], [[[1, 3], [2, 4]]]])
def cells_by_element_dim_and_element_shape(ti):
    @ti.kernel
    def k(a: ti.types.ndarray(element_dim=1), b: ti.types.ndarray(element_shape=(2, 2))):
        for i in a:
            a[i] = a[i] + a[i].yx
        for i in b:
            b[i] = b[i].transpose()

    a, b = np.array([[1, 2], [3, 4]], np.float32), np.array([[[1, 2], [3, 4]]], np.int32)
    k(a, b)
    return a, b


@gives([[[1, 2]], [[3, 4]]])
def columns_come_from_numpy_with_or_without_their_last_axis(ti):
    v, m = ti.Vector.field(2, int, 1), ti.Matrix.field(2, 1, int, 1)
    v.from_numpy(np.array([[[1], [2]]], np.int32))
    m.from_numpy(np.array([[3, 4]], np.int32))
    return v, m


@gives(["cells", [2], [3], 1])
def arguments_in_taichis_order(ti):
    cells, x, builder = ti.Struct.field({"a": float}, {}, (2,), "cells"), ti.field(int), ti.FieldsBuilder()
    builder.dense(ti.i, 3).place(x)
    builder.finalize(raise_warning=False)
    return cells.name, cells.shape, x.shape, (1, 7) <= ti.__version__ < (1, 8)
