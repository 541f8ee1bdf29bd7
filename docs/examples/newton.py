"""Colours each point by the cube root of 1 that Newton's method reaches from it: `python newton.py [OUT.png [SIZE]]`."""

import sys

import thalweg as ti

ti.init(arch=ti.cpu)

out = sys.argv[1] if sys.argv[1:] else "newton.png"
n = int(sys.argv[2]) if sys.argv[2:] else 768
pixels = ti.Vector.field(3, ti.f32, shape=(n, n))


@ti.kernel
def paint():
    for i, j in pixels:
        z = 3 * (ti.Vector([i, j]) + 0.5) / n - 1.5
        steps = 0
        while steps < 40:
            square = ti.math.cmul(z, z)
            move = ti.math.cdiv(ti.math.cmul(square, z) - ti.Vector([1, 0]), 3 * square)
            if move.norm() < 1e-3:
                break
            z -= move
            steps += 1
        hue = ti.atan2(z.y, z.x) - ti.Vector([0, 2, 4]) * ti.math.pi / 3
        pixels[i, j] = 0.93**steps * (0.6 + 0.4 * ti.cos(hue))


paint()
ti.tools.imwrite(pixels, out)
