"""The machine's limits, and what each workload asks of them."""

import os
import subprocess
from dataclasses import dataclass


@dataclass
class Limits:
    """In a second."""

    bytes: float
    operations: float


def measure(program, threads):
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return Limits(*map(float, subprocess.check_output([program], env=environment).split()))


def _ring(n):
    """The cells of advect's ring, between squared diameters of a fifth and a third."""
    return 3.1416 / 4 * (1 / 3 - 1 / 5) * n * n


def _levels(n):
    """The active cells of multigrid's three upper levels, and of its lowest."""
    return (n / 2) ** 3 * (1 + 1 / 8 + 1 / 64), (n / 16) ** 3


# For a size, a step's f32s moved and its floating-point operations, counted from the source. A launch moves each cell
# that it reads once, and each that it writes once. So this is the traffic of running launch by launch from memory.
DEMANDS = {
    "chain": lambda n: (16 * n, 15 * n),
    "heat": lambda n: (32 * 2 * n**2, 32 * 7 * n**2),
    "fdtd": lambda n: (16 * 10 * n**2, 16 * 11 * n**2),
    "cg": lambda n: ((6 + 10 * 14) * n**2, (2 + 10 * 15) * n**2),
    "smoke": lambda n: ((4 + 4 + 5 + 3 + 40 * 3 + 5) * n**2, (26 + 17 + 2 + 4 + 40 * 5 + 6) * n**2),
    "mpm": lambda n: (10 * (29 * (n / 2) ** 2 + 13 * n**2), 10 * (420 * (n / 2) ** 2 + n**2)),
    "mpm_sparse": lambda n: (10 * (29 + 13 / 4) * (n / 2) ** 2, 10 * 420 * (n / 2) ** 2),
    "advect": lambda n: (12 * 8 * _ring(n), 12 * 45 * _ring(n)),
    "multigrid": lambda n: (
        2 * (28 * _levels(n)[0] + 180 * _levels(n)[1]),
        2 * (40 * _levels(n)[0] + 210 * _levels(n)[1]),
    ),
    "cloth": lambda n: (100 * 33 * n**2, 100 * 90 * n**2),
    "nbody": lambda n: (18 * n, 17 * n**2),
}


def shares(name, size, seconds, limits):
    """Of the memory's limit, and of the arithmetic's."""
    cells, operations = DEMANDS[name](size)
    return {"memory": 4 * cells / seconds / limits.bytes, "arithmetic": operations / seconds / limits.operations}
