"""ti.algorithms: sorting and prefix sums of fields and ndarrays with one axis. Both only queue launches."""

from __future__ import annotations

import operator
from typing import Any

from . import _core, runtime
from .arrays import ndarray
from .dtypes import i32
from .errors import TaichiRuntimeTypeError
from .fields import StructField
from .scalar import describe
from .storage import Storage

__all__ = ["PrefixSumExecutor", "parallel_sort"]

# One layer of Batcher's odd-even merge of sorted runs of p keys, which compares keys that are k apart.
_MERGE = """kernel merge({parameters}, p: i32, k: i32) {{
  parallel a in k % p..extent(x0, 0) - k {{
    if (a - k % p) & k == 0 and (a ^ (a + k)) >> 1 < p and x0[begin(x0, 0) + a] > x0[begin(x0, 0) + a + k] {{
      {exchanges}
    }}
  }}
}}"""
_EXCHANGE = "let i{x} = begin({x}, 0) + a; let old{x} = {x}[i{x}]; {x}[i{x}] = {x}[i{x} + k]; {x}[i{x} + k] = old{x}"

_BLOCK = 4096
_SCAN = f"""kernel scan(x: i32[], before: i32[], n: i32) {{
  parallel part in 1..extent(before, 0) {{
    var total = 0
    for i in (part - 1) * {_BLOCK}..part * {_BLOCK} {{ total += x[begin(x, 0) + i] }}
    before[part] = total
  }}
  for part in 1..extent(before, 0) {{ before[part] += before[part - 1] }}
  parallel part in before {{
    var total = before[part]
    let first = begin(x, 0) + part * {_BLOCK}
    for i in first..first + min({_BLOCK}, n - part * {_BLOCK}) {{ total += x[i]; x[i] = total }}
  }}
}}"""


def _launch(name: str, text: str, arrays: list[Storage], *numbers: int) -> None:
    running = runtime.running()
    if text not in running.plumbing:
        codes = [0] * len(arrays) + [i32.code] * len(numbers)
        running.plumbing[text] = _core.Binding(running.load(name, text), [(code, k) for k, code in enumerate(codes)])
    running.plumbing[text].launch(*(each._handle for each in arrays), *numbers)


def _line(given: Any, what: str) -> Storage:
    if not isinstance(given, Storage):
        raise TaichiRuntimeTypeError(f"{what} must be a field or a ti.ndarray, not {describe(given)}")
    if len(given.shape) != 1:
        raise TaichiRuntimeTypeError(f"{what} must have one axis, not {len(given.shape)}")
    given._on_host("ti.algorithms")
    return given


def parallel_sort(keys: Any, values: Any = None) -> None:
    """Sorts the keys in rising order, and moves the values with them. Equal keys may change their order."""
    arrays = [_line(keys, "the keys")]
    if keys._element:
        raise TaichiRuntimeTypeError("the keys must be scalars")
    if values is not None:
        members = values._leaves() if isinstance(values, StructField) else [values]
        arrays += [_line(each, "the values") for each in members if each is not keys]
        if values.shape != keys.shape:
            raise ValueError(f"there are {keys.shape[0]} keys, but {values.shape[0]} values")
    text = _MERGE.format(
        parameters=", ".join(f"x{k}: {each._type_text()}" for k, each in enumerate(arrays)),
        exchanges="; ".join(_EXCHANGE.format(x=f"x{k}") for k in range(len(arrays))),
    )
    for level in range(max(keys.shape[0] - 1, 0).bit_length()):
        for layer in range(level, -1, -1):
            _launch("merge", text, arrays, 1 << level, 1 << layer)


class PrefixSumExecutor:
    """Replaces each of the first `length` cells of an i32 field with the sum up to it, itself included."""

    def __init__(self, length: int) -> None:
        self._length = operator.index(length)
        if self._length < 0:
            raise ValueError(f"a length cannot be {length}")
        self._before = ndarray(i32, max(-(-self._length // _BLOCK), 1))

    def run(self, input_arr: Any) -> None:
        array = _line(input_arr, "the input")
        if array.dtype is not i32 or array._element:
            raise TaichiRuntimeTypeError("the input of a prefix sum must hold scalars of ti.i32")
        if array.shape[0] < self._length:
            raise ValueError(f"the input has {array.shape[0]} cells, but the executor's length is {self._length}")
        _launch("scan", _SCAN, [array, self._before], self._length)
