"""A call that is like an earlier one takes a shortcut in C. It must do what the long way would."""

import gc
import math
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
import thalweg as ti

pytestmark = pytest.mark.usefixtures("reference")


@ti.kernel
def put(x: ti.template(), value: ti.f32):
    x[0] = value


def test_a_repeated_call_runs_no_python():
    x, calls = ti.field(ti.f32, 1), []
    put(x, 1.0)
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame))
    put(x, 2)
    sys.setprofile(None)
    assert (calls, x[0]) == ([], 2)


def test_equal_templates_of_other_types_or_signs_differ():
    seen = []

    @ti.kernel
    def which(value: ti.template()) -> ti.i32:
        return ti.static(seen.index(repr(value)))

    values = [1, 1.0, True, 0, 0.0, -0.0, False, None, "1", 2**70, math.nan, np.float64(1), (1, 2), (1.0, 2), [1, 2]]
    seen += map(repr, values)
    assert [which(each) for each in values * 3] == [*range(len(values))] * 3


def test_a_list_that_changes_is_another_template():
    @ti.kernel
    def last(values: ti.template()) -> ti.i32:
        return ti.static(values[-1])

    values = [1]
    assert last(values) == 1
    values.append(2)
    assert last(values) == 2


def test_a_new_object_at_an_old_address_is_another_template():
    class Box:
        @ti.kernel
        def get(self) -> ti.i32:
            return self.value

    addresses = set()
    for value in range(50):
        box = Box()
        box.value = value
        assert box.get() == box.get() == value
        addresses.add(id(box))
        del box
    assert len(addresses) < 50


def test_more_fields_than_shortcuts():
    fields = [ti.field(ti.f32, 1) for _ in range(150)]
    for turn in range(3):
        for k, x in enumerate(fields):
            put(x, turn + k)
        assert [x[0] for x in fields] == [*range(turn, turn + 150)]


def test_arrays_of_other_kinds_differ():
    @ti.kernel
    def half(a: ti.types.ndarray()) -> ti.f64:
        found = ti.f64(0)
        for cell in ti.grouped(a):
            found += a[cell] / 2
        return found

    arrays = [ti.ndarray(ti.f32, 2), ti.ndarray(ti.i32, 4), ti.ndarray(ti.f32, (2, 3)), ti.ndarray(ti.f32, 8)]
    for each in arrays:
        each.fill(1)
    assert [half(each) for each in [*arrays, np.ones(10)] * 2] == [1, 2, 3, 4, 5] * 2


def test_scalars_are_converted_and_checked_the_same_each_time():
    @ti.kernel
    def mix(a: ti.i8, b: ti.f64 = 0.5) -> ti.f64:
        return a + b

    for _ in range(2):
        assert [mix(1, 2), mix(True, np.float32(2)), mix(np.int64(1), 2.0), mix(b=2, a=1), mix(257, 2)] == [3] * 5
        assert (mix(-1, -1.0), mix(1)) == (-2, 1.5)
        for wrong in (1.0, 2), (1, "2"), (1, None):
            with pytest.raises(ti.TaichiRuntimeTypeError):
                mix(*wrong)
        for wrong in (), (1, 2, 3):
            with pytest.raises(ti.TaichiSyntaxError):
                mix(*wrong)


def test_more_arguments_than_a_shortcut_holds():
    names = [f"a{k}" for k in range(40)]
    parameters = ", ".join(f"{name}: ti.i32" for name in names)
    text, scope = f"@ti.kernel\ndef wide({parameters}) -> ti.i32: return {' + '.join(names)}", {"ti": ti}
    exec(text, scope)  # noqa: S102
    assert scope["wide"](*range(40)) == scope["wide"](*range(40)) == 780


def test_a_kernel_that_has_run_still_cannot_be_called_by_another():
    x = ti.field(ti.f32, 1)

    @ti.kernel
    def outer():
        put(x, 2.0)

    put(x, 1.0)
    with pytest.raises(ti.TaichiSyntaxError, match="another kernel cannot call"):
        outer()
    assert x[0] == 1


def test_a_new_program_has_new_translations(start):
    @ti.kernel
    def same(value: float) -> float:
        return value

    assert same(0.1) == same(0.1) != 0.1
    start("reference", default_fp=ti.f64)
    assert same(0.1) == 0.1


def test_a_kernel_keeps_no_argument_alive_and_can_be_collected():
    @ti.kernel
    def copy(x: ti.template(), a: ti.types.ndarray()):
        x[0] = a[0]

    x, own, lent = ti.field(ti.f32, 1), ti.ndarray(ti.f32, 1), np.zeros(1 << 16)
    copy(x, own), copy(x, own), copy(x, lent)
    handle, held = x._handle, [weakref.ref(each) for each in (x, own, lent)]
    del x, own, lent
    gc.collect()
    assert [each() for each in held] == [None] * 3
    assert sys.getrefcount(handle) == 2
    kernel = weakref.ref(copy)
    del copy
    gc.collect()
    assert kernel() is None


def test_launches_leak_nothing():
    @ti.kernel
    def busy(x: ti.template(), tag: ti.template(), a: ti.types.ndarray(), v: ti.f32) -> ti.types.vector(2, ti.f32):
        return ti.Vector([x[0], a[0] + v])

    fields = [ti.field(ti.f32, 1) for _ in range(70)]
    own, lent, tag, value = ti.ndarray(ti.f32, 1), np.zeros(1), "a tag" * len(fields), 1e9 + len(fields)

    def measure():
        for x in fields * 10:
            busy(x, tag, own, value), busy(x, tag, own, value), busy(x, tag, lent, v=value), x[0]
            with pytest.raises(ti.TaichiRuntimeTypeError):
                busy(x, tag, own, tag)
        gc.collect()
        watched = fields[0], own, own._handle, own._kind, lent, tag, value
        return [sys.getrefcount(each) for each in watched], tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (counts, size), (later_counts, later_size) = measure(), measure()
    finally:
        tracemalloc.stop()
    assert later_counts == counts
    assert later_size - size < 700 * 16
