"""ti.Module: what it saves is loaded and run by a C program."""

import re

import numpy as np
import pytest
import thalweg as ti
from processes import ROOT, compile_c, environment, run

pytestmark = pytest.mark.usefixtures("reference")

# Takes a module's text, and the kernels to launch.
RUNNER = r"""
#include <stdio.h>
#include <thalweg.h>
int main(int count, char **words) {
  tw_context *context;
  tw_module *module;
  tw_kernel *kernel;
  tw_status failed = tw_context_create(NULL, &context) || tw_module_load(context, "saved.tw", words[1], &module);
  for (int k = 2; k < count && !failed; k++)
    failed = tw_module_kernel(module, words[k], &kernel) || tw_launch_async(kernel, NULL, 0, NULL);
  return failed || tw_sync(context) ? fputs(tw_last_error(), stderr), 1 : 0;
}
"""


@pytest.fixture(scope="module")
def in_c(tmp_path_factory):
    """`in_c(module, "a", "b")` launches those kernels from a C program."""
    runner = tmp_path_factory.mktemp("saving") / "runner"
    compile_c("-xc", "-", "-o", runner, input=RUNNER)
    env = environment(THALWEG_BACKEND="reference")
    return lambda module, *kernels, status=0: run(runner, module.text(), *kernels, env=env, status=status)


def test_layouts_and_templates_are_saved(in_c):
    x, v, spare = ti.field(ti.i32), ti.Vector.field(2, ti.i32), ti.field(ti.f32)
    ti.root.dense(ti.i, 2).dense(ti.i, 3).place(x, spare, v, offset=-2)
    total = ti.field(ti.i32, shape=())

    @ti.kernel
    def fill(out: ti.template(), scale: ti.template()):
        for i in out:
            out[i] = scale * i

    @ti.kernel
    def show():
        for i in x:
            total[None] += x[i] + v[i].sum()
        print(total[None], x[-2], v[3])

    module = ti.Module()
    module.add_field("x", x)
    module.add_kernel(fill, {"out": x, "scale": 10}, name="fill_x")
    module.add_kernel(fill, {"out": v, "scale": 1}, name="fill_v")
    module.add_kernel(show)
    assert in_c(module, "fill_x", "fill_v", "show").stdout == "36 -20 [3, 3]\n"


def test_the_version_that_is_saved_has_a_released_file():
    number = re.match(r"version (\d+)\n", ti.Module().text())[1]
    assert (ROOT / f"tests/released/version{number}.tw").read_text().startswith(f"version {number}\n")


def test_methods_and_struct_fields_are_saved(in_c):
    @ti.data_oriented
    class Counter:
        def __init__(self):
            self.cells = ti.Struct.field({"count": ti.i32, "mass": ti.f32}, shape=4)

        @ti.kernel
        def bump(self):
            self.cells[1].count += 2
            print(self.cells[1].count)

    counter, module = Counter(), ti.Module()
    module.add_field("cells", counter.cells)
    module.add_kernel(counter.bump)
    assert {"cells_count", "cells_mass"} <= set(re.findall(r"\w+", module.text()))
    assert in_c(module, "bump", "bump").stdout == "2\n4\n"


def test_a_program_is_saved_with_what_it_calls(in_c):
    x = ti.field(ti.i32, shape=4)

    @ti.kernel
    def grow(out: ti.template(), by: ti.i32) -> ti.i32:
        total = 0
        for i in out:
            out[i] += by * i
            total += out[i]
        return total

    @ti.program
    def twice(by: ti.i32) -> ti.i32:
        grow(x, by)
        return grow(x, by)

    @ti.program
    def main():
        trips = 1
        while twice(trips) < 100:
            trips += 1
        print(trips, x[3])

    module = ti.Module()
    module.add_kernel(main)
    module.add_kernel(main, name="again")
    module.add_kernel(grow, {"out": x})
    assert in_c(module, "main", "again").stdout == "4 60\n1 66\n"


def test_arrays_and_scalars_stay_parameters(in_c):
    @ti.kernel
    def scale(a: ti.types.ndarray(ti.f32, 1), b: ti.types.ndarray(), by: ti.f32):
        for i in a:
            a[i] = by * b[i, 0]

    module = ti.Module()
    module.add_kernel(scale, {"b": np.zeros((1, 1), np.int32)})
    assert "kernel scale(a: f32[], b: i32[,], by: f32)" in module.text()
    assert "3 arguments" in in_c(module, "scale", status=1).stderr


def test_a_fault_names_the_python_line_but_no_folder(in_c, tmp_path):
    x = ti.field(ti.f32, shape=4)

    def stray():
        print(x[4 + int(ti.math.length(ti.Vector([x[0], 0])))])

    module = ti.Module()
    module.add_kernel(ti.kernel(stray))
    module.save(tmp_path / "saved.tw")
    files = re.findall(r'@ "(.*)"', (tmp_path / "saved.tw").read_text())
    assert files and not any("/" in file for file in files)
    line = stray.__code__.co_firstlineno + 1
    assert in_c(module, "stray", status=1).stderr.startswith(f"test_saving.py:{line}:")


def test_mistakes_are_named():
    x, y = ti.field(ti.f32, shape=4), ti.field(ti.f32, shape=4)

    @ti.kernel
    def copy(out: ti.template(), source: ti.types.ndarray()):
        for i in out:
            out[i] = source[i]

    module, example = ti.Module(), np.zeros(4, np.float32)
    module.add_field("x", x)
    for message, mistake in {
        "'x' is taken": lambda: module.add_field("x", y),
        "'while' is taken, reserved": lambda: module.add_field("while", y),
        "added already, as x": lambda: module.add_field("again", x),
        "takes a field": lambda: module.add_field("y", example),
        "takes a ti.kernel": lambda: module.add_kernel(print),
        "needs a value for out": lambda: module.add_kernel(copy),
        "source needs a dtype": lambda: module.add_kernel(copy, {"out": x}),
        "other in template_args": lambda: module.add_kernel(copy, {"out": x, "source": example, "other": 1}),
    }.items():
        with pytest.raises((ti.TaichiRuntimeError, ti.TaichiRuntimeTypeError), match=message):
            mistake()
