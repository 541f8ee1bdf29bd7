"""What a program pays once: its imports, and its first step. Every measurement is in a new process."""

import subprocess
import sys
import tempfile

import worker
from results import Result, ratios
from sides import Side, settle, turns
from steady import WORKLOADS

_IMPORT_SECONDS, _COLD_RATIO = 0.1, 1.5

_IMPORT = """
import time, numpy
began = time.perf_counter()
import {package} as ti
ti.init(arch=ti.cpu, cpu_max_num_threads={threads}, offline_cache_file_path={cache!r})
print(time.perf_counter() - began)
"""


def _import_seconds(side, settings):
    package = "taichi" if side == "taichi" else "thalweg"
    text = _IMPORT.format(package=package, threads=settings.threads, cache=str(settings.cache_of(side)))
    output = subprocess.run([sys.executable, "-c", text], stdout=subprocess.PIPE, text=True, check=True).stdout
    return float(output.split()[-1])


def measure_import(name, settings):
    result, sides = Result(name), ("async", *settings.peers)
    for side in () if settings.small else sides:
        _import_seconds(side, settings)  # writes the byte code, and fills the page cache
    for side in turns(sides, settings.rounds):
        result.seconds[side].append(_import_seconds(side, settings))
    result.add_figure("seconds beyond NumPy's import", result.seconds["async"], _IMPORT_SECONDS)
    return result


def _first_step(name, settings, cache):
    """The seconds of mpm's set-up and of its first step, and the counts of both."""
    with Side(name, settings, cache) as side:
        settle([side])
        path = str(WORKLOADS / "mpm.py")
        set_up = side.call(worker.build, path, worker.size_of(path, settings.small))
        step, _ = side.call(worker.take_steps, 1)
        return set_up, step, side.call(worker.counts)


def measure_first_step(name, settings):
    result = Result(name)
    whole = {side: [] for side in ("async", *settings.peers)}
    warm_seconds, warm_compiles = [], []
    for side in turns(whole, settings.rounds):
        with tempfile.TemporaryDirectory(dir=settings.folder) as cache:
            set_up, step, counts = _first_step(side, settings, cache)
            result.seconds[side].append(step)
            whole[side].append(set_up + step)
            if side == "async":
                result.compiles[side] += counts["compiles"]
                _, step, counts = _first_step(side, settings, cache)
                warm_seconds.append(step)
                warm_compiles.append(counts["compiles"])
    if settings.peers:
        result.add_figure("async / taichi, cold", ratios(result.seconds, "async", "taichi"), _COLD_RATIO)
        result.add_figure("the same with the set-up", ratios(whole, "async", "taichi"))
    result.add_figure("seconds, warm", warm_seconds)
    result.check("compiles, warm", max(warm_compiles), 0)
    return result
