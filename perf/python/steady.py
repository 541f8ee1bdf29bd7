"""Checking a workload's result, and then timing its steps on each side in turn."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import worker
from results import Result, ratios
from sides import Side, settle, turns

_PERF = Path(__file__).resolve().parents[1]
WORKLOADS, SPARSE, _WITH_NUMBA = _PERF / "workloads", _PERF / "sparse", _PERF / "with_numba"
_COPYING = _PERF / "python" / "copying.py"
_CHECKED_STEPS, _WARM_UP_STEPS = 2, 4
TOLERANCE = 1e-4
_SHORTEST_TURN, _LONGEST_TURN = 0.02, 0.5  # seconds
_LAUNCH_MICROSECONDS, _BLOCKS_RATIO, _TENFOLD_RATIO = 0.5, 2, 1.3


def distance(values, reference):
    """As a share of the reference's norm."""
    values, reference = values.astype(np.float64), reference.astype(np.float64)
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))


def on_all(sides, function, *arguments):
    """All at once, so only for what is not timed."""
    futures = {name: side.ask(function, *arguments) for name, side in sides.items()}
    return {name: future.result() for name, future in futures.items()}


def _steps_a_turn(sides):
    """The same for every side, so that their states stay alike."""
    seconds = [side.call(worker.take_steps, 1)[0] for side in sides.values()]
    return max(1, int(min(_SHORTEST_TURN / min(seconds), _LONGEST_TURN / max(seconds))))


@contextlib.contextmanager
def started(settings, programs):
    """`programs` gives each side's name its implementation, its file, and the arguments of that file's `build`."""
    with contextlib.ExitStack() as stack:
        sides = {name: stack.enter_context(Side(program[0], settings)) for name, program in programs.items()}
        settle(sides.values())
        for future in [sides[name].ask(worker.build, *program[1:]) for name, program in programs.items()]:
            future.result()
        on_all(sides, worker.take_steps, _CHECKED_STEPS)
        yield sides


def _obstacle(side, path, size, settings):
    """Why a peer cannot run a workload, or None. Taichi's Vulkan back end has no sparse fields, and may crash."""
    try:
        with started(settings, {side: (side, path, size)}):
            return None
    except Exception as error:  # noqa: BLE001 - the peer's errors have no common type
        return str(error).strip().splitlines()[-1]


def time_steps(result, sides, settings):
    on_all(sides, worker.take_steps, _WARM_UP_STEPS)
    steps = 1 if settings.small else _steps_a_turn(sides)
    for side in turns(sides, settings.rounds):
        settle(sides.values())
        seconds, counts = sides[side].call(worker.take_steps, steps)
        result.seconds[side].append(seconds)
        if counts:
            result.tasks[side] = counts["tasks_run"] / steps
            result.compiles[side] += counts["compiles"]
            result.lists[side] += counts["listgens_run"]


@dataclass
class Workload:
    is_exact: bool = True  # async gives sync's bits: there are no float atomics or reductions
    oracle: Callable | None = None  # gives the result for a size, in Taichi's place
    folder: Path = WORKLOADS
    keeps_lists: bool = True  # no step after the warm-up rebuilds one
    most_tasks: int | None = None
    fused_bytes: int = 0  # that a step reads and writes for each cell once it is one loop; a copy of as many is a side

    def _check(self, result, values):
        result.check("async - sync", distance(values["async"], values["sync"]), 0 if self.is_exact else TOLERANCE)
        if self.oracle:
            exact = self.oracle(result.size)
            for name, each in values.items():
                result.check(f"{name} - float64", distance(each, exact), None if name == "taichi" else TOLERANCE)
            return
        for peer in ("taichi", "numba", "cpu"):
            if peer in values:
                limit = None if peer == "taichi" and "cpu" in values else TOLERANCE
                result.check(f"async - {peer}", distance(values["async"], values[peer]), limit)

    def __call__(self, name, settings):
        path, for_numba = str(self.folder / f"{name}.py"), _WITH_NUMBA / f"{name}.py"
        result = Result(name, size=worker.size_of(path, settings.small))
        programs = {side: (side, path, result.size) for side in ("async", "sync", *settings.peers)}
        if settings.arch != "cpu":
            programs["cpu"] = ("cpu", path, result.size)
            if settings.arch == "cuda" and self.fused_bytes:
                programs["copy"] = ("copy", str(_COPYING), self.fused_bytes * result.size // 2)
            if "taichi" in programs and (obstacle := _obstacle(*programs["taichi"], settings)):
                result.remarks.append(f"Taichi did not run: {obstacle}")
                del programs["taichi"]
        elif settings.has_numba and for_numba.exists():
            programs["numba"] = ("numba", str(for_numba), result.size)
        with started(settings, programs) as sides:
            self._check(result, on_all(sides, worker.result))
            time_steps(result, sides, settings)
        if self.keeps_lists:
            result.check("lists rebuilt", result.lists["async"], 0)
        if self.most_tasks:
            result.check("tasks", result.tasks["async"], self.most_tasks)
        return result


def measure_blocks(name, settings):
    path = str(SPARSE / "blocks.py")
    result = Result(name, size=worker.size_of(path, settings.small))
    programs = {"async": ("async", path, result.size), "dense": ("async", path, result.size, True)}
    with started(settings, programs) as sides:
        result.check("sparse - dense", distance(*on_all(sides, worker.result).values()), 0)
        time_steps(result, sides, settings)
    result.add_figure("sparse / dense", ratios(result.seconds, "async", "dense"), _BLOCKS_RATIO)
    return result


@dataclass
class Tenfold:
    """A workload beside itself on ten times the cells, where sync gives the result to check against."""

    axes: int

    def __call__(self, name, settings):
        path = str(WORKLOADS / f"{name.removesuffix('-tenfold')}.py")
        size = worker.size_of(path, settings.small)
        result = Result(name, size=round(size * 10 ** (1 / self.axes)))
        with started(settings, {"sync": ("sync", path, result.size)}) as sides:
            expected = sides["sync"].call(worker.result)
        with started(settings, {"async": ("async", path, result.size), "usual": ("async", path, size)}) as sides:
            result.check("async - sync", float(np.mean(sides["async"].call(worker.result) != expected)), 0)
            time_steps(result, sides, settings)
        growth = [each / (result.size / size) ** self.axes for each in ratios(result.seconds, "async", "usual")]
        result.add_figure("a cell's time, large / usual", growth, _TENFOLD_RATIO)
        return result


def measure_launch(name, settings):
    result = Workload(folder=Path(__file__).resolve().parent)(name, settings)
    for side, seconds in sorted(result.seconds.items()):
        limit = _LAUNCH_MICROSECONDS if side == "async" else None
        result.add_figure(f"microseconds a launch, {side}", [1e6 * each / result.size for each in seconds], limit)
    return result
