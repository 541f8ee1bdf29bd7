"""ti.init: architectures and options."""

from __future__ import annotations

import enum
import operator
import os
import warnings
from collections.abc import Callable
from typing import Any

from . import dtypes, runtime
from .errors import TaichiRuntimeError, TaichiTypeError, UnsupportedError, lacks
from .runtime import Runtime
from .writer import Rules


class Arch(enum.Enum):
    x64 = enum.auto()
    arm64 = enum.auto()
    cuda = enum.auto()
    vulkan = enum.auto()
    metal = enum.auto()
    opengl = enum.auto()
    gles = enum.auto()
    dx11 = enum.auto()
    dx12 = enum.auto()
    amdgpu = enum.auto()


x64 = x86_64 = Arch.x64
arm64, cuda, vulkan, metal, amdgpu = Arch.arm64, Arch.cuda, Arch.vulkan, Arch.metal, Arch.amdgpu
opengl, gles, dx11, dx12 = Arch.opengl, Arch.gles, Arch.dx11, Arch.dx12
cpu = arm64 if os.uname().machine in ("aarch64", "arm64") else x64
gpu = [cuda, metal, vulkan, opengl, dx11, dx12, gles, amdgpu]
_DEVICES = {cuda: "CUDA", vulkan: "Vulkan"}

TRACE, DEBUG, INFO, WARN, ERROR, CRITICAL = "trace", "debug", "info", "warn", "error", "critical"

_TAICHI_VERSION = (1, 7, 4)
_STRATEGIES = (None, "interchange", "ifsplit", "ifhoist")  # in the order of tw_barrier_strategy

# Options that tune Taichi's compiler or its memory, and change no result.
_HINTS = frozenset(
    """ad_stack_size default_ad_stack_size vk_api_version
    advanced_optimization auto_mesh_local cache_loop_invariant_global_vars cfg_optimization constant_folding
    cpu_block_dim_adaptive cuda_stack_limit default_cpu_block_dim default_gpu_block_dim demote_dense_struct_fors
    detect_read_only device_memory_GB device_memory_fraction dynamic_index external_optimization_level flatten_if
    force_scalarize_matrix gpu_max_reg half2_vectorization log_level lower_access make_block_local
    make_cpu_multithreading_loop make_thread_local max_block_dim move_loop_invariant_outside_if num_compile_threads
    offline_cache offline_cache_cleaning_factor offline_cache_cleaning_policy offline_cache_max_size_of_files opt_level
    packed real_matrix_scalarize saturating_grid_dim simplify_after_lower_access simplify_before_lower_access
    unrolling_limit use_unified_memory verbose verbose_kernel_launches""".split()  # noqa: SIM905
)
# Options that only add output, so the program can go on without them.
_REPORTS = frozenset(
    """gdb_trigger print_accessor_ir print_full_traceback print_ir print_ir_dbg_info print_kernel_asm
    print_kernel_llvm_ir print_kernel_llvm_ir_optimized print_preprocessed_ir print_struct_llvm_ir timeline""".split()  # noqa: SIM905
)


def _check_others(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name in _REPORTS and value:
            warnings.warn(lacks(f"{name} option, which has no effect"), stacklevel=3)
        elif name == "short_circuit_operators" and not value:
            raise UnsupportedError(lacks("short_circuit_operators=False"))
        elif name == "require_version":
            if value is not None and not (1,) <= tuple(map(int, value.split(".")[:3])) <= _TAICHI_VERSION:
                raise TaichiRuntimeError(f"the program requires Taichi {value}, but Thalweg stands in for 1.7.4")
        elif name not in _REPORTS | _HINTS | {"short_circuit_operators"}:
            raise KeyError(f"ti.init has no option {name}")


def _wanted(arch: Any) -> list[Arch]:
    if name := os.environ.get("TI_ARCH"):
        if name not in Arch.__members__ and name != "cpu":
            raise TaichiRuntimeError(f"TI_ARCH is {name!r}, but must be cpu or one of {', '.join(Arch.__members__)}")
        arch = cpu if name == "cpu" else Arch[name]
    wanted = [cpu] if arch is None else list(arch) if isinstance(arch, (list, tuple)) else [arch]
    if not wanted or not all(isinstance(each, Arch) for each in wanted):
        raise TaichiTypeError(f"arch must be ti.cpu, ti.gpu, ti.cuda or the like, not {arch!r}")
    return wanted


def _open(wanted: list[Arch], enable_fallback: bool, device: str | None, on: Callable[..., Runtime]) -> Runtime:
    """A software Vulkan device is slower than the CPU, so it serves only a program that asks for nothing else."""
    if os.environ.get("THALWEG_BACKEND"):
        return on(device=device)
    reasons = []
    for each in wanted:
        if each is cpu:
            return on()
        if each in _DEVICES:
            try:
                return on(backend=each.name, device=device or (None if wanted == [each] else "gpu"))
            except TaichiRuntimeError as error:
                reasons.append(f"{_DEVICES[each]} ({error})")
    names = " or ".join(each.name for each in wanted)
    absent = f"Thalweg cannot use {' or '.join(reasons)}" if reasons else f"Thalweg has no back end for {names}"
    if not enable_fallback:
        raise TaichiRuntimeError(f"{absent}, and enable_fallback is False")
    warnings.warn(f"{absent}, so it falls back to the CPU", stacklevel=3)
    return on()


def _setting(name: str, given: Any, default: Any, choices: dict[int, Any] | None = None) -> Any:
    """As in Taichi, an option that is not given may come from the environment."""
    variable = f"TI_{name.upper()}"
    text = os.environ.get(variable)
    if given is not None or not text:
        return default if given is None else given
    try:
        return choices[int(text)] if choices else int(text)
    except (KeyError, ValueError):
        wanted = " or ".join(map(str, choices)) if choices else "an integer"
        raise TaichiRuntimeError(f"{variable} is {text!r}, but must be {wanted}") from None


def init(
    arch: Any = None,
    default_fp: Any = None,
    default_ip: Any = None,
    *,
    async_mode: bool = True,
    enable_fallback: bool = True,
    debug: bool | None = None,
    check_out_of_bound: bool | None = None,
    check_races: bool | None = None,
    kernel_profiler: bool | None = None,
    fast_math: bool | None = None,
    random_seed: int | None = None,
    cpu_max_num_threads: int | None = None,
    offline_cache_file_path: str | os.PathLike[str] | None = None,
    force_passes: bool = False,
    device: str | int | None = None,
    barriers: str | None = None,
    **options: Any,
) -> None:
    """Starts a program, after finishing the last one and freeing its fields."""
    _check_others(options)
    default_fp = _setting("default_fp", default_fp, None, {32: dtypes.f32, 64: dtypes.f64})
    default_ip = _setting("default_ip", default_ip, None, {32: dtypes.i32, 64: dtypes.i64})
    if default_fp not in (None, float, dtypes.f32, dtypes.f64):
        raise TaichiTypeError(f"default_fp must be ti.f32 or ti.f64, not {default_fp!r}")
    if default_ip not in (None, int, dtypes.i32, dtypes.i64):
        raise TaichiTypeError(f"default_ip must be ti.i32 or ti.i64, not {default_ip!r}")
    if barriers not in _STRATEGIES:
        raise TaichiTypeError(f"barriers must be one of {', '.join(map(repr, _STRATEGIES[1:]))}, not {barriers!r}")
    debug = bool(_setting("debug", debug, False))
    check_races = debug if check_races is None else bool(check_races)
    threads = operator.index(_setting("cpu_max_num_threads", cpu_max_num_threads, 0))

    def on(**where: str | None) -> Runtime:
        is_on_cpu = (os.environ.get("THALWEG_BACKEND") or where.get("backend")) not in [each.name for each in _DEVICES]
        opened = Runtime(
            Rules(
                checks_asserts=debug,
                raises_out_of_range=debug or bool(_setting("check_out_of_bound", check_out_of_bound, False)),
                keeps_order=is_on_cpu and threads == 1 and not os.environ.get("THALWEG_THREADS"),
            ),
            sync=not async_mode,
            fast_math=bool(_setting("fast_math", fast_math, True)),
            force_passes=bool(force_passes),
            seed=operator.index(_setting("random_seed", random_seed, 0)),
            threads=threads,
            barriers=_STRATEGIES.index(barriers),
            cache=None if offline_cache_file_path is None else os.fspath(offline_cache_file_path),
            profile=bool(_setting("kernel_profiler", kernel_profiler, False)),
            check_races=check_races,
            **where,
        )
        if check_races and not is_on_cpu:
            warnings.warn("races are looked for only on the CPU: use TI_ARCH=cpu, or check_races=False", stacklevel=4)
        return opened

    runtime.start(
        _open(_wanted(arch), enable_fallback, None if device is None else str(device), on),
        dtypes.f64 if default_fp is dtypes.f64 else dtypes.f32,
        dtypes.i64 if default_ip is dtypes.i64 else dtypes.i32,
    )
