"""Loading a program of n statements, and launching it. It returns at once, so a step is all that is done ahead."""

import numpy as np

SIZE, SMALL = 10_000, 100

_START = """
field a: f32[64]
field b: f32[64]
kernel add(x: f32[], y: f32[], by: f32) { parallel i in x { x[i] += by * y[63 - i] } }
kernel norm(x: f32[]) -> f32 { var s = 0.0; parallel i in x { s += x[i] * x[i] }; return s }
host look(reads x: f32[])
program main(n: i32) -> i32 {
  if n < 0 { return 7 }
  var scale = 1.0
"""
_TEN_STATEMENTS = """
  for k in 0..n {
    add(a, b, scale)
    scale = norm(a) / norm(b)
    if scale < 0.5 { break }
    while b[0] < 1 { add(b, a, 2); if k == 1 { look(b) } }
    look(a)
  }
"""


def build(ti, n):
    text, results = _START + _TEN_STATEMENTS * (n // 10) + "return 0 }", []
    context = ti.runtime.running().context

    def step():
        loaded = context.load_kernel("planned.tw", text, "main")
        loaded.bind("look", print, 1)
        results[:] = [ti._core.Binding(loaded, [(ti.i32.code, 0)], False, ti.i32.code, 1).launch(-1).result()]

    return step, lambda: np.array(results)
