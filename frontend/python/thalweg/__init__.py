"""Thalweg from Python: `import thalweg as ti` runs Taichi programs on an asynchronous runtime."""

# ruff: noqa: F401

from typing import Any as _Any

from . import _core, algorithms, math, profiler, simt, tools, types
from ._core import Future
from .arrays import MatrixNdarray, Ndarray, ScalarNdarray, VectorNdarray, ndarray
from .colors import hex_to_rgb, rgb_to_hex
from .compound import Struct, dataclass
from .config import (
    _TAICHI_VERSION,
    CRITICAL,
    DEBUG,
    ERROR,
    INFO,
    TRACE,
    WARN,
    amdgpu,
    arm64,
    cpu,
    cuda,
    dx11,
    dx12,
    gles,
    gpu,
    init,
    metal,
    opengl,
    vulkan,
    x64,
    x86_64,
)
from .dlpack import from_dlpack, stream_wait, wait_for_stream
from .dtypes import (
    f16,
    f32,
    f64,
    float16,
    float32,
    float64,
    i8,
    i16,
    i32,
    i64,
    int8,
    int16,
    int32,
    int64,
    u1,
    u8,
    u16,
    u32,
    u64,
    uint1,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .errors import (
    CancelledError,
    MissingNameError,
    TaichiAssertionError,
    TaichiCompilationError,
    TaichiIndexError,
    TaichiNameError,
    TaichiRuntimeError,
    TaichiRuntimeTypeError,
    TaichiSyntaxError,
    TaichiTypeError,
    UnsupportedError,
)
from .errors import lacks as _lacks
from .fields import Field, Layout, MatrixField, ScalarField, StructField, field
from .floats import frexp, randn
from .functions import func, pyfunc, real_func
from .gui import GUI
from .host_tasks import host_task, reads, reduces, updates, writes
from .kernels import data_oriented, kernel
from .linear import eig, polar_decompose, solve, svd, sym_eig
from .loops import assume_in_range, grouped, loop_config, ndrange, static, static_assert, static_print
from .loops import hint as _hint
from .matrix import Matrix, Vector
from .ops import (
    abs,
    acos,
    asin,
    atan2,
    atomic_add,
    atomic_and,
    atomic_max,
    atomic_min,
    atomic_mul,
    atomic_or,
    atomic_sub,
    atomic_xor,
    bit_cast,
    bit_shr,
    cast,
    ceil,
    cos,
    exp,
    floor,
    log,
    max,
    min,
    one,
    pow,
    random,
    raw_div,
    raw_mod,
    round,
    rsqrt,
    select,
    sin,
    sqrt,
    tan,
    tanh,
    zero,
)
from .programs import program
from .runtime import explain, flush, reset, stats, sync
from .saving import Module
from .simt.block import global_thread_idx
from .snode import FieldsBuilder, SNode, axes, get_addr, root
from .sparse import activate, append, deactivate, deactivate_all_snodes, is_active, length, rescale_index
from .timing import timeit
from .types import ref, template

# Programs compare it with Taichi's releases. Thalweg's own is in the package's metadata.
__version__ = _TAICHI_VERSION

i, j, k, l = axes(0), axes(1), axes(2), axes(3)
ij, ik, il, jk, jl, kl = axes(0, 1), axes(0, 2), axes(0, 3), axes(1, 2), axes(1, 3), axes(2, 3)
ijk, ijl, ikl, jkl, ijkl = axes(0, 1, 2), axes(0, 1, 3), axes(0, 2, 3), axes(1, 2, 3), axes(0, 1, 2, 3)
block_local = cache_read_only = no_activate = _hint

_MISSING = {
    "automatic differentiation": "ad stop_grad",
    "sparse matrices": "linalg sparse sparse_matrix_builder",
    "GGUI windows": "ui",
    "textures": "Texture Format",
    "meshes": "Mesh MeshInstance mesh_local mesh_patch_idx",
    "quantised types": "BitpackedFields",
    "argument packs": "ArgPack argpack",
    "compute graphs and AOT modules": "aot graph DeviceCapability",
    "internals": "cfg lang experimental extension is_logging_effective set_logging_level",
}


def __getattr__(name: str) -> _Any:
    for feature, names in _MISSING.items():
        if name in names.split():
            raise MissingNameError(_lacks(f"{feature} (ti.{name})"))
    raise AttributeError(f"module 'thalweg' has no attribute {name!r}")
