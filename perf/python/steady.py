"""Checking a workload's result, and then timing its steps on each side in turn."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import worker
from results import Result
from sides import Side, settle, turns

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
_CHECKED_STEPS, _WARM_UP_STEPS = 2, 4
_TOLERANCE = 1e-4
_SHORTEST_TURN, _LONGEST_TURN = 0.02, 0.5  # seconds
_LAUNCH_MICROSECONDS = 0.5


def _distance(values, reference):
    """As a share of the reference's norm."""
    values, reference = values.astype(np.float64), reference.astype(np.float64)
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))


def _on_all(sides, function, *arguments):
    """All at once, so only for what is not timed."""
    futures = {name: side.ask(function, *arguments) for name, side in sides.items()}
    return {name: future.result() for name, future in futures.items()}


def _steps_a_turn(sides):
    """The same for every side, so that their states stay alike."""
    seconds = [side.call(worker.take_steps, 1)[0] for side in sides.values()]
    return max(1, int(min(_SHORTEST_TURN / min(seconds), _LONGEST_TURN / max(seconds))))


@dataclass
class Workload:
    is_exact: bool = True  # async gives sync's bits: there are no float atomics or reductions
    oracle: Callable | None = None  # gives the result for a size, in Taichi's place
    folder: Path = WORKLOADS

    def _check(self, result, sides, size):
        _on_all(sides, worker.take_steps, _CHECKED_STEPS)
        values = _on_all(sides, worker.result)
        result.check("async - sync", _distance(values["async"], values["sync"]), 0 if self.is_exact else _TOLERANCE)
        if self.oracle:
            exact = self.oracle(size)
            for name, each in values.items():
                result.check(f"{name} - float64", _distance(each, exact), None if name == "taichi" else _TOLERANCE)
        elif "taichi" in values:
            result.check("async - taichi", _distance(values["async"], values["taichi"]), _TOLERANCE)

    def __call__(self, name, settings):
        path = str(self.folder / f"{name}.py")
        result = Result(name, size=worker.load(path)["SMALL" if settings.small else "SIZE"])
        with contextlib.ExitStack() as stack:
            sides = {
                side: stack.enter_context(Side(side, settings.threads, settings.cache_of(side)))
                for side in ("async", "sync", *settings.peers)
            }
            settle(sides.values())
            _on_all(sides, worker.build, path, settings.small)
            self._check(result, sides, result.size)
            _on_all(sides, worker.take_steps, _WARM_UP_STEPS)
            steps = 1 if settings.small else _steps_a_turn(sides)
            for side in turns(sides, settings.rounds):
                settle(sides.values())
                seconds, counts = sides[side].call(worker.take_steps, steps)
                result.seconds[side].append(seconds)
                if counts:
                    result.tasks[side] = counts["tasks_run"] / steps
                    result.compiles[side] += counts["compiles"]
        return result


def measure_launch(name, settings):
    result = Workload(folder=Path(__file__).resolve().parent)(name, settings)
    for side, seconds in sorted(result.seconds.items()):
        limit = _LAUNCH_MICROSECONDS if side == "async" else None
        result.add_figure(f"microseconds a launch, {side}", [1e6 * each / result.size for each in seconds], limit)
    return result
