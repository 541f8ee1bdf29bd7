"""The benchmarks from Python: async, sync, Taichi, and Numba.

THALWEG_THREADS sets the threads of every side. A wrong result gives the exit status 1; a missed target does not.
"""

import argparse
import contextlib
import importlib.metadata
import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import chart
import limits
import oracles
import report
from programs import Solver, measure_planning
from results import DEVICES
from startup import measure_first_step, measure_import
from steady import SPARSE, Tenfold, Workload, measure_blocks, measure_launch

# A Workload is the file of its name in perf/workloads, or in another folder.
CASES = {
    "chain": Workload(fused_bytes=5 * 4),
    "heat": Workload(),
    "fdtd": Workload(),
    "cg": Workload(is_exact=False, oracle=oracles.cg),
    "smoke": Workload(),
    "mpm": Workload(is_exact=False),
    "mpm_sparse": Workload(is_exact=False, keeps_lists=False),
    "advect": Workload(),
    "multigrid": Workload(is_exact=False),
    "cloth": Workload(),
    "nbody": Workload(),
    "saxpy": Workload(folder=SPARSE, most_tasks=2),
    "stencil-sum": Workload(is_exact=False, folder=SPARSE, most_tasks=2),
    "downsample": Workload(folder=SPARSE, most_tasks=3),
    "deep": Workload(folder=SPARSE, most_tasks=5),
    "blocks": measure_blocks,
    "chain-tenfold": Tenfold(axes=1),
    "heat-tenfold": Tenfold(axes=2),
    "fdtd-tenfold": Tenfold(axes=2),
    "smoke-tenfold": Tenfold(axes=2),
    "program-64": Solver(64, 1000, limit=0.5),
    "program-4096": Solver(4096, 10, limit=1),
    "program-plan": measure_planning,
    "launch": measure_launch,
    "import": measure_import,
    "first-step": measure_first_step,
}
DEVICE_CASES = [name for name, case in CASES.items() if isinstance(case, Workload)]
_ROUNDS, _SMALL_ROUNDS = 12, 1


@dataclass
class Settings:
    arch: str
    device: str | None
    small: bool
    rounds: int
    threads: int
    peers: tuple[str, ...]
    has_numba: bool
    folder: Path  # temporary
    cache: str | None  # the user's

    def cache_of(self, side):
        return self.folder / "taichi" if side == "taichi" else self.cache or self.folder / "thalweg"


def _parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"all by default: {' '.join(CASES)}")
    parser.add_argument("--arch", choices=("cpu", *DEVICES), default="cpu", help="THALWEG_DEVICE chooses a device")
    parser.add_argument("--small", action="store_true", help="tiny sizes, which only check the results")
    parser.add_argument("--rounds", type=int, metavar="N", help=f"how often each side is timed: {_ROUNDS} by default")
    parser.add_argument("--json", metavar="FILE", help="also write the results, with every round's time, to FILE")
    parser.add_argument("--chart", metavar="FILE", help="also draw the workloads' ratios, as SVG")
    parser.add_argument("--limits", metavar="PROGRAM", help="built from perf/limits, to measure the machine's limits")
    request = parser.parse_args()
    known = CASES if request.arch == "cpu" else DEVICE_CASES
    if unknown := [name for name in request.cases if name not in known]:
        parser.error(f"{unknown[0]} is not a case{' on a device' * (unknown[0] in CASES)}")
    request.cases = request.cases or known
    if request.rounds is None:
        request.rounds = _SMALL_ROUNDS if request.small else _ROUNDS
    if request.rounds < 1:
        parser.error(f"{request.rounds} is not a possible number of rounds")
    for path in filter(None, (request.json, request.chart)):
        try:
            Path(path).touch()  # so that a bad path does not cost a whole run
        except OSError as error:
            parser.error(f"{path}: {error.strerror}")
    return request


def _describe(arch):
    import thalweg as ti  # not at the top, which each side's process runs too

    try:
        ti.init(getattr(ti, arch), enable_fallback=False)
    except ti.TaichiRuntimeError as error:
        sys.exit(str(error))
    machine = ti.runtime.running().context.describe()
    ti.reset()
    return machine


def _choose_threads(machine):
    """What a context would choose by itself. Every side is then given this number."""
    cores = [int(count) for count in re.findall(r"(?:usable cores|cores in the CPU quota): (\d+)", machine)]
    if not cores:
        sys.exit("this back end runs no CPU threads, so there is nothing to compare Taichi with")
    return int(os.environ.get("THALWEG_THREADS") or 0) or min(filter(None, cores))


def _clear_overrides(arch, device_number):
    """These would override the options that set the sides apart, or Taichi's defaults."""
    for name in list(os.environ):
        if name.startswith(("TI_", "NUMBA_")) or name in ("THALWEG_ASYNC", "THALWEG_CACHE", "PYTHONDONTWRITEBYTECODE"):
            del os.environ[name]
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    if arch == "vulkan":
        os.environ["TI_VISIBLE_DEVICE"] = str(device_number)
    elif device_number:  # Taichi takes the first CUDA device, so that is all that any side sees
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[device_number] if visible else str(device_number)
        os.environ["THALWEG_DEVICE"] = "0"


def _version_of(package):
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None


def _sum_up(workloads, request, settings):
    report.print_means(workloads, settings)
    if settings.arch == "cuda":
        report.print_aims(workloads, settings)
    if request.limits:
        measured = limits.measure(request.limits, settings.threads)
        for result in workloads:
            result.shares = limits.shares(result.name, result.size, median(result.seconds["async"]), measured)
        report.print_shares(workloads, measured)
    if request.chart:
        Path(request.chart).write_text(chart.draw(workloads))


def main():
    request = _parse()
    machine, cache, device, number = _describe("cpu"), os.environ.get("THALWEG_CACHE"), None, None
    if request.arch != "cpu":
        machine += _describe(request.arch)
        name, driver = re.findall(r"^(?:device|driver): (.*)", machine, re.MULTILINE)
        if name == "simulated device" and not request.small:
            sys.exit("the simulated CUDA driver says nothing about speed, so it takes only --small")
        device, chosen = f"{name}, under {driver}", os.environ.get("THALWEG_DEVICE", "")
        number = int(chosen if chosen.isdigit() else re.findall(rf"(\d+): {re.escape(name)}", machine)[0])
    versions = {package: _version_of(package) for package in ("taichi", "numba")}
    _clear_overrides(request.arch, number)
    results, threads = [], _choose_threads(machine)
    with tempfile.TemporaryDirectory(prefix="thalweg-perf-") as folder:
        peers = ("taichi",) if versions["taichi"] else ()
        settings = Settings(
            request.arch,
            device,
            request.small,
            request.rounds,
            threads,
            peers,
            bool(versions["numba"]),
            Path(folder),
            cache,
        )
        report.print_heading(settings, versions)
        chosen = dict.fromkeys(request.cases)
        for name in chosen:
            with report.progress(f"[{len(results) + 1}/{len(chosen)}] {name}"):
                results.append(CASES[name](name, settings))
            if settings.device and settings.device.startswith("simulated device"):
                results[-1].seconds.clear()
            report.print_row(results[-1], settings)
    if workloads := [result for result in results if result.name in limits.DEMANDS]:
        _sum_up(workloads, request, settings)
    report.print_figures(results, settings)
    report.print_checks(results)
    if request.json:
        whole = {"machine": machine, **versions}
        whole |= {name: getattr(settings, name) for name in ("arch", "threads", "rounds", "small")}
        whole["cases"] = [result.as_json(request.arch) for result in results]
        Path(request.json).write_text(json.dumps(whole, indent=1) + "\n")
    return 0 if all(result.is_correct for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
