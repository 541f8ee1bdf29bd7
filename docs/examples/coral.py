"""Grows coral by Gray-Scott reaction and diffusion: `python coral.py [OUT.png [SIZE]]`."""

import sys

import numpy as np
import thalweg as ti

ti.init(arch=ti.cpu)

out = sys.argv[1] if sys.argv[1:] else "coral.png"
n = int(sys.argv[2]) if sys.argv[2:] else 384
FEED, KILL = 0.055, 0.062
food, coral, food_flow, coral_flow = (ti.field(ti.f32, shape=(n, n)) for _ in range(4))


@ti.func
def at(f: ti.template(), i, j):
    return f[ti.math.clamp(i, 0, n - 1), ti.math.clamp(j, 0, n - 1)]


@ti.kernel
def spread(flow: ti.template(), f: ti.template(), rate: ti.f32):
    for i, j in f:
        flow[i, j] = rate * (at(f, i - 1, j) + at(f, i + 1, j) + at(f, i, j - 1) + at(f, i, j + 1) - 4 * f[i, j])


@ti.kernel
def react():
    for i, j in food:
        eaten = food[i, j] * coral[i, j] ** 2
        food[i, j] += food_flow[i, j] - eaten + FEED * (1 - food[i, j])
        coral[i, j] += coral_flow[i, j] + eaten - (FEED + KILL) * coral[i, j]


seeds = np.zeros((n, n), np.float32)
for i, j in np.random.default_rng(0).integers(0, n, (n // 16, 2)):
    seeds[i : i + 8, j : j + 8] = 0.5
coral.from_numpy(seeds)
food.from_numpy(1 - seeds)

for _ in range(12 * n):
    spread(food_flow, food, 0.2)
    spread(coral_flow, coral, 0.1)
    react()

shade = np.clip(3 * coral.to_numpy(), 0, 1)[..., None]  # waits for the launches
ti.tools.imwrite((1 - shade) * ti.hex_to_rgb(0x082040) + shade * ti.hex_to_rgb(0xFF9678), out)
print("{launches} launches ran as {tasks_run} tasks".format(**ti.stats()))
