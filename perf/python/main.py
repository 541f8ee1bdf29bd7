"""The benchmarks from Python: async, sync and Taichi on the CPU.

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

import oracles
import report
from startup import measure_first_step, measure_import
from steady import Workload, measure_launch

# A Workload is the file of its name in perf/workloads.
CASES = {
    "chain": Workload(),
    "heat": Workload(),
    "fdtd": Workload(),
    "cg": Workload(is_exact=False, oracle=oracles.cg),
    "smoke": Workload(),
    "mpm": Workload(is_exact=False),
    "cloth": Workload(),
    "nbody": Workload(),
    "launch": measure_launch,
    "import": measure_import,
    "first-step": measure_first_step,
}
_ROUNDS, _SMALL_ROUNDS = 12, 1


@dataclass
class Settings:
    small: bool
    rounds: int
    threads: int
    peers: tuple[str, ...]
    folder: Path  # temporary
    cache: str | None  # the user's

    def cache_of(self, side):
        return self.folder / "taichi" if side == "taichi" else self.cache or self.folder / "thalweg"


def _parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"all by default: {' '.join(CASES)}")
    parser.add_argument("--small", action="store_true", help="tiny sizes, which only check the results")
    parser.add_argument("--rounds", type=int, metavar="N", help=f"how often each side is timed: {_ROUNDS} by default")
    parser.add_argument("--json", metavar="FILE", help="also write the results, with every round's time, to FILE")
    request = parser.parse_args()
    if unknown := [name for name in request.cases if name not in CASES]:
        parser.error(f"{unknown[0]} is not a case")
    if request.rounds is None:
        request.rounds = _SMALL_ROUNDS if request.small else _ROUNDS
    if request.rounds < 1:
        parser.error(f"{request.rounds} is not a possible number of rounds")
    try:
        if request.json:  # so that a bad path does not cost a whole run
            Path(request.json).touch()
    except OSError as error:
        parser.error(f"{request.json}: {error.strerror}")
    return request


def _describe_machine():
    from thalweg import program  # not at the top, which each side's process runs too

    machine = program.running().context.describe()
    program.reset()
    return machine


def _choose_threads(machine):
    """What a context would choose by itself. Every side is then given this number."""
    cores = [int(count) for count in re.findall(r"(?:usable cores|cores in the CPU quota): (\d+)", machine)]
    if not cores:
        sys.exit("this back end runs no CPU threads, so there is nothing to compare Taichi with")
    return int(os.environ.get("THALWEG_THREADS") or 0) or min(filter(None, cores))


def _clear_overrides():
    """These would override the options that set the sides apart, or Taichi's defaults."""
    for name in list(os.environ):
        if name.startswith("TI_") or name in ("THALWEG_ASYNC", "THALWEG_CACHE", "PYTHONDONTWRITEBYTECODE"):
            del os.environ[name]
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"


def _taichi_version():
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version("taichi")
    return None


def main():
    request = _parse()
    machine, taichi, cache = _describe_machine(), _taichi_version(), os.environ.get("THALWEG_CACHE")
    _clear_overrides()
    results = []
    with tempfile.TemporaryDirectory(prefix="thalweg-perf-") as folder:
        peers = ("taichi",) if taichi else ()
        settings = Settings(request.small, request.rounds, _choose_threads(machine), peers, Path(folder), cache)
        report.print_heading(settings, f"Taichi {taichi}" if taichi else "sync alone, since Taichi is not installed")
        for name in dict.fromkeys(request.cases or CASES):
            results.append(CASES[name](name, settings))
            report.print_row(results[-1])
    report.print_figures(results, settings)
    report.print_checks(results)
    if request.json:
        whole = {"machine": machine, "taichi": taichi}
        whole |= {name: getattr(settings, name) for name in ("threads", "rounds", "small")}
        whole["cases"] = [result.as_json() for result in results]
        Path(request.json).write_text(json.dumps(whole, indent=1) + "\n")
    return 0 if all(result.is_correct for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
