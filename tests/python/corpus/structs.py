"""Struct types and dataclasses."""

import numpy as np

from . import gives


@gives(
    [
        {"centre": [1.0, 2.0], "radius": 3.0, "id": 4},
        {"centre": [11.0, 2.0], "radius": 1.0, "id": 4},
        {"centre": [0.0, 0.0], "radius": 2.0, "id": 0},
    ]
)
def in_kernels(ti):
    vec = ti.types.vector(2, float)
    Ball = ti.types.struct(centre=vec, radius=float, id=int)

    @ti.kernel
    def k() -> tuple[Ball, Ball, Ball]:
        a = Ball(vec(1, 2), 3, 4.5)
        b = a
        b.centre.x += 10
        b.radius = 1
        c = Ball(radius=2)
        return a, b, c

    return k()


@gives(9.5)
def anonymous(ti):
    @ti.kernel
    def k(a: int) -> float:
        s = ti.Struct(n=a, v=ti.Vector([1.5, 2]), inner=ti.Struct({"b": 3}))
        s.n += 1
        s.inner.b *= 2
        return s.n + s.v.x + s.inner.b

    return k(1)


@gives([28.0, {"x": [[1.0, 2.0], [2.0, 2.0]], "mass": [1.0, 2.0]}, 1, 0])
def methods(ti):
    @ti.dataclass
    class Particle:
        x: ti.types.vector(2, float)
        mass: float

        @ti.func
        def move(self, by):
            self.x += by

        @ti.func
        def moment(self):
            return self.x * self.mass

        def heavy(self):
            return self.mass > 1

    particles = Particle.field(shape=2)

    @ti.kernel
    def k() -> float:
        for i in particles:
            particles[i] = Particle([i, 0], i + 1)
            particles[i].move(ti.Vector([1, 2]))
        copy = particles[1]
        copy.move(10)
        return copy.moment().x + particles[1].moment().y

    return k(), particles, particles[1].heavy(), Particle(mass=0.5).heavy()


@gives(
    [
        {"inner": {"a": [3, 5], "m": [[[0, 4], [0, 3]], [[0, 0], [0, 5]]]}, "b": [0.5, 6.5]},
        [3, 5],
        6.5,
        [2],
        ["inner", "b"],
    ]
)
def nested_fields(ti):
    Inner = ti.types.struct(a=int, m=ti.types.matrix(2, 2, int))
    Outer = ti.types.struct(inner=Inner, b=float)
    f = Outer.field(shape=2)
    f[0].inner.a = 3
    f[0].inner.m[0, 1] = 4
    f[1] = Outer(Inner(5), 6)

    @ti.kernel
    def k():
        for i in f:
            f[i].inner.m[1, 1] = f[i].inner.a
            f.b[i] += 0.5

    k()
    return f, f.inner.a, f[1].b, f.shape, f.keys


@gives([{"a": [7, 8], "v": [[9.0, 9.0], [9.0, 9.0]]}, {"a": [1, 2], "v": [[1.0, 1.0], [3.0, 4.0]]}, [7, 8]])
def field_of_members(ti):
    f = ti.Struct.field({"a": int, "v": ti.types.vector(2, float)}, shape=(2,))
    g = ti.Struct.field({"a": int, "v": ti.types.vector(2, float)})
    ti.root.dense(ti.i, 2).place(g)
    f.fill(1)
    f[1] = {"a": 2, "v": [3, 4]}
    g.copy_from(f)
    f.from_numpy({"a": np.array([7, 8], np.int32), "v": np.zeros((2, 2), np.float32)})
    f.v.fill(9)
    return f, g, f.get_member_field("a")


@gives([30, 20])
def functions_of_structs(ti):
    Hit = ti.types.struct(t=float, id=int)

    @ti.func
    def nearer(a: Hit, b: Hit) -> Hit:
        best = a
        if b.t < a.t:
            best = b
        a.id = -1
        return best

    @ti.kernel
    def k(t: float) -> int:
        a = Hit(1, 10)
        return nearer(a, Hit(t, 20)).id + a.id

    return k(0.5), k(2)


@gives([{"v": [9.0, 4.0], "n": 6}, {"v": [3.0, 4.0], "n": 2}, ["v", "n"], 2, {"v": [0.0, 0.0], "n": 0}])
def on_the_host(ti):
    vec = ti.types.vector(2, float)
    Body = ti.types.struct(v=vec, n=int)
    a, b = Body(vec(1, 2), 1), Body(vec(3, 4), 2)
    a.v, b.v = b.v, a.v
    a.n += 5
    a.v.x = 9
    return a, b, a.keys, b["n"], Body()


@gives([7.0, 4.0])
def host_struct_in_a_kernel(ti):
    Light = ti.types.struct(colour=ti.types.vector(2, float), power=float)
    sun = Light([1, 0.5], 4)

    @ti.kernel
    def k() -> float:
        lamp = sun
        lamp.power = 1
        return (sun.colour * sun.power).sum() + lamp.power

    return k(), sun.power


@gives([6, 3, 1, 4, [1]], extension=True)
def awkward_members(ti):
    Odd = ti.types.struct(field=int, x=int, n=int, name=int, shape=int)
    f = Odd.field(shape=1)

    @ti.kernel
    def k() -> Odd:
        f[0] = Odd(1, 2, 3, 4, 5)
        s = f[0]
        s.field += s.x + s.n
        return s

    return k().field, k().n, f[0].field, f[0].name, f.shape


@gives({"mass": 3, "n": 4.5})
def host_members_keep_their_type(ti):
    Body = ti.types.struct(mass=float, n=int)
    b = Body(1, 2)
    b.mass, b.n = 3, 4.5
    return b
