"""Other libraries' tensors as ndarrays, and their CUDA streams."""

from __future__ import annotations

import operator
from typing import Any

from . import _core, dtypes, runtime
from .arrays import Ndarray
from .errors import TaichiRuntimeTypeError, TaichiTypeError
from .matrix import Shape

_CUDA, _DEFAULT_STREAM = 2, 1
_BY_CODE = {each.code: each for each in vars(dtypes).values() if isinstance(each, dtypes.DataType) and each.bits > 1}


class SharedNdarray(Ndarray):
    def __init__(self, handle: _core.Field, code: int, shape: Shape, element: Shape) -> None:
        self._describe(_BY_CODE[code], element, shape)
        self._handle = handle


def is_on_cuda(value: Any) -> bool:
    """PyTorch's own word is taken, since it has devices that DLPack lacks."""
    if hasattr(value, "is_cuda"):
        return bool(value.is_cuda)
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == _CUDA


def from_dlpack(tensor: Any, components: int | None = None) -> Ndarray:
    """An ndarray in the tensor's own memory. With `components`, the last axis makes up vectors."""
    if not hasattr(tensor, "__dlpack__"):
        raise TaichiTypeError(f"from_dlpack takes an array that has __dlpack__, not a {type(tensor).__name__}")
    if components is not None and components < 1:
        raise ValueError(f"a cell has at least one component, not {components}")
    options = {"stream": _DEFAULT_STREAM} if is_on_cuda(tensor) else {}
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        capsule = tensor.__dlpack__(**options)
    imported = runtime.running().context.import_field(capsule, components or 0)
    return SharedNdarray(*imported, (components,) if components else ())


def as_argument(tensor: Any, element: tuple[int | None, ...] | None, label: str) -> Ndarray:
    """A CUDA tensor, for one launch."""
    if element and len(element) > 1:
        raise TaichiRuntimeTypeError(
            f"{label} is a CUDA tensor, whose cells can be numbers or vectors, but not matrices"
        )
    plain = tensor.detach() if hasattr(tensor, "detach") else tensor
    return from_dlpack(plain, tensor.shape[-1] if element else None)


def _handle_of(stream: Any) -> int:
    """PyTorch's streams and CuPy's have their handles under different names."""
    return operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))


def wait_for_stream(stream: Any) -> None:
    """Later launches run after all that is now in the CUDA stream."""
    runtime.running().context.join_stream(_handle_of(stream), True)


def stream_wait(stream: Any) -> None:
    """The CUDA stream's later work runs after all earlier launches."""
    runtime.running().context.join_stream(_handle_of(stream), False)
