"""Applies a function to rows of arrays, in a kernel or on the host."""

import numpy as np
import thalweg as ti

TYPES = {"float32": ti.f32, "float64": ti.f64, "int32": ti.i32}


def _field(dtype, element, count):
    cell = (
        ti.types.matrix(*element, dtype)
        if len(element) == 2
        else ti.types.vector(*element, dtype)
        if element
        else dtype
    )
    return ti.field(cell, count)


def _several(result):
    return result if isinstance(result, tuple) else (result,)


def on_host(function, *arrays):
    """Gives an array for each of the function's results."""
    rows = [_several(function(*(ti.Matrix(x) if x.ndim else x.item() for x in row))) for row in zip(*arrays)]
    return [np.array([np.array(each) for each in column]) for column in zip(*rows)]


def in_kernel(function, *arrays):
    """As on_host. The results have the first array's type."""
    count, dtype = len(arrays[0]), TYPES[arrays[0].dtype.name]
    inputs = [_field(TYPES[each.dtype.name], each.shape[1:], count) for each in arrays]
    outputs = [_field(dtype, each.shape[1:], count) for each in on_host(function, *(each[:1] for each in arrays))]
    for field, array in zip(inputs, arrays):
        field.from_numpy(array)

    @ti.kernel
    def apply():
        for i in range(count):
            results = _several(function(*[field[i] for field in inputs]))
            for k in ti.static(range(len(outputs))):
                outputs[k][i] = results[k]

    apply()
    return [each.to_numpy() for each in outputs]
