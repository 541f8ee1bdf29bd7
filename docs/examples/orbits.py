"""Saves kernels for a C program: `python orbits.py orbits.tw`. orbits.c then runs them with no Python."""

import sys

import thalweg as ti

ti.init(arch=ti.cpu)

COUNT = 4096
position = ti.Vector.field(2, ti.f32, shape=COUNT)
velocity = ti.Vector.field(2, ti.f32, shape=COUNT)


@ti.kernel
def seed():
    for i in position:
        radius, outward = 1 + i / COUNT, ti.Vector([ti.cos(i), ti.sin(i)])
        position[i] = radius * outward
        velocity[i] = ti.Vector([-outward.y, outward.x]) / ti.sqrt(radius)


@ti.kernel
def advance(dt: ti.f32):
    for i in position:
        velocity[i] -= dt * position[i] / position[i].norm() ** 3
        position[i] += dt * velocity[i]


@ti.kernel
def energy() -> ti.f32:
    total = 0.0
    for i in position:
        total += velocity[i].norm_sqr() / 2 - 1 / position[i].norm()
    return total / COUNT


if __name__ == "__main__":
    module = ti.Module()
    module.add_field("position", position)
    for kernel in (seed, advance, energy):
        module.add_kernel(kernel)
    module.save(sys.argv[1] if sys.argv[1:] else "orbits.tw")
