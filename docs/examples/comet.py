"""Follows comets for one orbit, with a step that adapts to the worst of them: `python comet.py [COUNT]`."""

import math
import sys

import thalweg as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

count = int(sys.argv[1]) if sys.argv[1:] else 10_000
state, trial = (ti.Vector.field(4, float, shape=count) for _ in range(2))  # position and velocity


@ti.kernel
def start():
    """All have the period 2 pi."""
    for k in state:
        eccentricity = 0.9 * (k + 1) / count
        state[k] = [1 + eccentricity, 0, 0, ti.sqrt((1 - eccentricity) / (1 + eccentricity))]


@ti.func
def slope(s):
    return ti.Vector([*s.zw, *(-s.xy / s.xy.norm() ** 3)])


@ti.kernel
def attempt(dt: float) -> float:
    """A step of Bogacki and Shampine's method. It gives the largest error."""
    worst = 0.0
    for k in state:
        a = slope(state[k])
        b = slope(state[k] + dt / 2 * a)
        c = slope(state[k] + 3 * dt / 4 * b)
        trial[k] = state[k] + dt * (2 * a + 3 * b + 4 * c) / 9
        ti.atomic_max(worst, (dt * (-5 * a + 6 * b + 8 * c - 9 * slope(trial[k])) / 72).norm())
    return worst


def report(time, steps, last):
    print(f"after {steps} steps, at {time:.3f}, the last comet is {math.hypot(*last[:2]):.3f} from the sun")


@ti.program
def advance(end: float, tolerance: float) -> tuple[int, int]:
    time, dt, taken, rejected = 0.0, 1.0, 0, 0
    while time < end:
        dt = min(dt, end - time)
        error = attempt(dt) / tolerance
        if error <= 1:
            state.copy_from(trial)
            time += dt
            taken += 1
            if taken % 200 == 0:
                ti.host_task(report, time, taken, ti.reads(state, count - 1))
        else:
            rejected += 1
        dt *= min(max(0.9 * error ** (-1 / 3), 0.2), 5)
    return taken, rejected


start()
before = state.to_numpy()
print("{} steps were taken, and {} rejected".format(*advance(2 * math.pi, 1e-7).result()))
print(f"the comets are back to within {abs(state.to_numpy() - before).max():.1e}")
