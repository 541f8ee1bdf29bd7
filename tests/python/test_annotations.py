"""Scalar annotations on matrices, which Taichi's own examples use."""

import pytest
import thalweg as ti


def test_a_scalar_annotation_casts_each_entry(reference):
    @ti.func
    def as_result(v) -> ti.i32:
        return v

    @ti.func
    def as_argument(v: ti.i32):
        return v

    @ti.kernel
    def run(v: ti.math.vec2) -> ti.types.matrix(3, 2, float):
        variable: ti.i32 = v
        return ti.Matrix.rows([as_result(v), as_argument(v), variable])

    assert run(ti.math.vec2(1.5, -2.5)).to_list() == [[1, -2]] * 3


def test_a_kernel_with_a_scalar_result_cannot_return_a_vector(reference):
    @ti.kernel
    def run() -> ti.f32:
        return ti.math.vec2(1)

    with pytest.raises(ti.TaichiTypeError):
        run()
