"""The cases of recorded programs."""

from dataclasses import dataclass
from pathlib import Path

import worker
from results import Result, ratios
from steady import TOLERANCE, distance, on_all, started, time_steps

_SOLVER, _PLANNING = (str(Path(__file__).resolve().with_name(name)) for name in ("solver.py", "planning.py"))
_PLANNING_RATIO = 15


@dataclass
class Solver:
    size: int
    most_iterations: int
    limit: float  # of the program's time over Python's

    def __call__(self, name, settings):
        result = Result(name, size=worker.size_of(_SOLVER, True) if settings.small else self.size)
        kinds = {"async": True, "driven": False}
        programs = {side: ("async", _SOLVER, result.size, self.most_iterations, kind) for side, kind in kinds.items()}
        with started(settings, programs) as sides:
            result.check("program - driven", distance(*on_all(sides, worker.result).values()), TOLERANCE)
            time_steps(result, sides, settings)
        result.add_figure("program / driven from Python", ratios(result.seconds, "async", "driven"), self.limit)
        return result


def measure_planning(name, settings):
    result = Result(name, size=worker.size_of(_PLANNING, settings.small))
    programs = {"async": ("async", _PLANNING, result.size), "tenth": ("async", _PLANNING, result.size // 10)}
    with started(settings, programs) as sides:
        result.check("result - 7", float(max(abs(each[0] - 7) for each in on_all(sides, worker.result).values())), 0)
        time_steps(result, sides, settings)
    result.add_figure("10x the statements / 1x", ratios(result.seconds, "async", "tenth"), _PLANNING_RATIO)
    return result
