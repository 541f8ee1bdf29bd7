"""Annotations that are text."""

from __future__ import annotations

from . import gives


@gives([5, [2.0, 4.0]], extension=True)
def local_types(ti):
    vec = ti.types.vector(2, ti.f32)

    @ti.dataclass
    class Body:
        v: vec

        @ti.func
        def plus(self, other: Body) -> Body:
            return Body(self.v + other.v)

    @ti.data_oriented
    class World:
        @ti.kernel
        def k(self, v: vec, n: ti.template()) -> tuple[ti.i32, vec]:
            a: int = 2.5
            return a + n, Body(v).plus(Body(v)).v

    return World().k(vec(1, 2), 3)
