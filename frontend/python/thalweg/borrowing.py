"""NumPy arrays and tensors as a launch's arguments. The call is done with them when it returns."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core, dtypes
from .arrays import ArrayKind, NdarrayType
from .errors import TaichiRuntimeError, TaichiRuntimeTypeError
from .runtime import Runtime
from .storage import address

# An input up to this size is copied, so that its launch need not be waited for.
_COPIED_BYTES = 1 << 15


def as_array(value: Any, name: str) -> np.ndarray[Any, Any]:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.device.type != "cpu":
            raise TaichiRuntimeTypeError(
                f"{name} is a tensor on {value.device}, but kernels take those on the CPU or on CUDA"
            )
        try:
            value = value.detach().numpy()
        except (TypeError, RuntimeError) as error:
            raise TaichiRuntimeTypeError(
                f"{name} is a tensor of {value.dtype} that kernels cannot take: {error}"
            ) from None
    if not isinstance(value, np.ndarray):
        hint = "; a field's annotation is ti.template()" if hasattr(value, "_leaves") else ""
        raise TaichiRuntimeTypeError(
            f"{name} must be a ti.ndarray, a NumPy array or a tensor, not a {type(value).__name__}{hint}"
        )
    if hasattr(value, "mask"):
        raise TaichiRuntimeTypeError(f"{name} is a masked array, whose mask a kernel would not see")
    return value


def kind_of(array: np.ndarray[Any, Any], annotation: NdarrayType, name: str) -> ArrayKind:
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is None:
        raise TaichiRuntimeTypeError(f"{name} is an array of {array.dtype}, which kernels do not have")
    axes = max(array.ndim - len(annotation.element or ()), 0)
    return ArrayKind(dtype, array.shape[axes:], axes)


@dataclass
class Loan:
    name: str
    array: np.ndarray[Any, Any]
    kind: ArrayKind
    is_written: bool
    positions: list[int]  # among the launch's values


def _overlaps_itself(array: np.ndarray[Any, Any]) -> bool:
    """As a broadcast or a sliding window does."""
    if array.flags.forc:
        return False
    span = array.itemsize
    for stride, extent in sorted(zip(map(abs, array.strides), array.shape)):
        if extent > 1 and stride < span:
            return True
        span += stride * (extent - 1)
    return False


def _merge(loans: list[Loan]) -> list[Loan]:
    """One array that is passed twice becomes one field, which the kernel is then specialised on."""
    merged: list[Loan] = []
    for loan in loans:
        if loan.is_written and not loan.array.flags.writeable:
            raise TaichiRuntimeError(f"{loan.name} is a read-only array, but the kernel writes to it")
        if loan.is_written and _overlaps_itself(loan.array):
            raise TaichiRuntimeError(f"the cells of {loan.name} share memory, but the kernel writes to it; pass a copy")
        for other in merged:
            if (
                np.may_share_memory(loan.array, other.array)
                and loan.kind == other.kind
                and loan.array.__array_interface__ == other.array.__array_interface__
            ):
                other.is_written |= loan.is_written
                other.positions += loan.positions
                break
        else:
            merged.append(loan)
    for k, loan in enumerate(merged):
        for other in merged[:k]:
            if (loan.is_written or other.is_written) and np.shares_memory(loan.array, other.array):
                raise TaichiRuntimeError(
                    f"{other.name} and {loan.name} overlap in memory without being the same array, and the kernel writes to one; pass a copy"
                )
    return merged


def launch_with_loans(runtime: Runtime, binding: _core.Binding, values: list[Any], loans: list[Loan]) -> Any:
    lent = []
    for loan in _merge(loans):
        dtype, element, axes = loan.kind
        plain = np.require(loan.array, dtype.numpy, ["C", "A"])
        is_copied = not plain.size or (not loan.is_written and plain.nbytes <= _COPIED_BYTES)
        handle = runtime.context.create_field(
            None,
            dtype.code,
            math.prod(element),
            plain.shape[:axes],
            (),
            False,
            True,
            0 if is_copied else address(plain),
        )
        if is_copied:
            handle.write(address(plain), plain.nbytes)
        else:
            lent.append((loan, plain, handle))
        for position in loan.positions:
            values[position] = handle
    faults: list[Exception] = []
    try:
        try:
            result = binding.launch(*values)
        except Exception as error:  # noqa: BLE001
            faults.append(error)
        for loan, plain, handle in lent:
            try:
                handle.wait()
            except Exception as error:  # noqa: BLE001
                faults.append(error)
                # A signal's handler may have raised before the wait was over.
                handle.wait()
            if loan.is_written and plain is not loan.array:
                loan.array[...] = plain
    except BaseException:
        runtime.borrowed += [plain for _, plain, _ in lent]
        raise
    if faults:
        raise faults[0]
    return result
