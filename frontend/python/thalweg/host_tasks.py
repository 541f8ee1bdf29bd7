"""Python callables as tasks in the graph."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import runtime, scalar
from .arrays import ArrayArgument
from .errors import TaichiRuntimeError, TaichiTypeError
from .regions import Box
from .storage import Storage
from .writer import active


class Access(enum.IntEnum):
    """As tw_access."""

    READ = 1
    WRITE = 2
    UPDATE = 3
    ADD = 4
    MUL = 5
    MIN = 6
    MAX = 7


class Region(NamedTuple):
    field: Storage
    access: Access
    box: Box


def _region(field: Any, access: Access, key: Any) -> Region:
    if isinstance(field, ArrayArgument):
        raise TaichiTypeError(
            f"a region needs its shape now, but {field.name} is an array argument; make it a ti.template()"
        )
    if not isinstance(field, Storage):
        raise TaichiTypeError(
            f"a region is of a field, a struct field's member or an ndarray, not a {type(field).__name__}"
        )
    return Region(field, access, field._box(key))


def reads(field: Any, key: Any = ...) -> Region:
    """Cells that a host task only reads. `key` is as for read_region."""
    return _region(field, Access.READ, key)


def writes(field: Any, key: Any = ...) -> Region:
    """Cells that it sets, without seeing what they held: its array starts as zeros."""
    return _region(field, Access.WRITE, key)


def updates(field: Any, key: Any = ...) -> Region:
    """Cells that it may both read and write."""
    return _region(field, Access.UPDATE, key)


def reduces(field: Any, key: Any = ..., op: str = "add") -> Region:
    """Its array starts as the identity of `op`, and is then combined into the cells."""
    if op not in ("add", "mul", "min", "max"):
        raise ValueError(f'op must be "add", "mul", "min" or "max", not {op!r}')
    return _region(field, Access[op.upper()], key)


def _array_for(region: Region, view: memoryview) -> np.ndarray[Any, Any]:
    """A copy, which the function may keep after the library has taken its memory back."""
    shape, dtype = region.box.shape + region.field._element, region.field.dtype.numpy
    if region.access is Access.WRITE:
        return np.zeros(shape, dtype)
    return np.frombuffer(view.tobytes() if region.access is Access.READ else bytearray(view), dtype).reshape(shape)


def _argument_for(given: Any, view: memoryview) -> Any:
    if isinstance(given, Region):
        return _array_for(given, view)
    return given.convert(np.frombuffer(view, given.stored.numpy)[0].item())


def _perform(function: Callable[..., Any], given: tuple[Any, ...], views: tuple[memoryview, ...]) -> None:
    arguments = list(map(_argument_for, given, views))
    function(*arguments)
    for each, view, array in zip(given, views, arguments):
        if isinstance(each, Region) and each.access is not Access.READ and array.size:
            view[:] = array.reshape(-1).view(np.uint8).data


def caller_of(function: Callable[..., Any], given: tuple[Any, ...]) -> Callable[..., str | None]:
    """What the library calls, with a view for each of `given`: a region, or a number's type."""
    failures = runtime.running().failures

    def call(*views: memoryview) -> str | None:
        try:
            _perform(function, given, views)
        except BaseException as error:  # noqa: BLE001
            return failures.keep(error)
        finally:
            for view in views:
                view.release()
        return None

    return call


def host_task(function: Callable[..., Any], *given: Any) -> None:
    """Calls `function` on another thread, in order with the work that conflicts.

    It gets a NumPy array for each region that is given, and each number as it is. With no regions it comes after all
    earlier work. What it raises is raised by the next wait.
    """
    if active.writer and not active.writer.recording:
        raise TaichiRuntimeError("host_task cannot be called inside a kernel")
    if not callable(function):
        raise TaichiTypeError(f"a host task is a callable, not a {type(function).__name__}")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise TaichiTypeError(
            "a host task is a plain function: calling a coroutine or a generator would run none of it"
        )
    for each in given:
        if not isinstance(each, Region) and not scalar.is_scalar(each):
            raise TaichiTypeError(
                "a host task takes numbers, and regions from ti.reads, ti.writes, ti.updates or ti.reduces, "
                f"but this is a {type(each).__name__}"
            )
    if active.writer:
        from .translate.steps import call_host

        call_host(function, given)
        return
    regions = tuple(each for each in given if isinstance(each, Region))

    def with_numbers(*arrays: Any) -> None:
        rest = iter(arrays)
        function(*(next(rest) if isinstance(each, Region) else each for each in given))

    call = caller_of(function if len(regions) == len(given) else with_numbers, regions)
    declared = [(each.field._handle, int(each.access), each.box.begin, each.box.end) for each in regions]
    runtime.running().context.host_task(getattr(function, "__name__", type(function).__name__), call, declared)
