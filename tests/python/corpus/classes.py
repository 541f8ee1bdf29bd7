"""Classes whose methods are kernels."""

from . import gives


@gives([[1, 2], [2, 4, 6, 8], 20])
def methods_and_properties(ti):
    @ti.data_oriented
    class Grid:
        def __init__(self, n):
            self.n, self.x, self.__step = n, ti.field(int, n), 2

        @property
        def half(self):
            return self.n // 2

        @ti.func
        def value(self, i):
            return i * self.half

        @ti.kernel
        def fill(self, base: int):
            for i in self.x:
                self.x[i] = base + self.value(i)

        @property
        @ti.kernel
        def total(self) -> int:
            s = 0
            for i in self.x:
                s += self.x[i]
            return s

    a, b = Grid(2), Grid(4)
    a.fill(1)
    b.fill(base=2)
    return a.x, b.x, b.total


@gives([4, 6, 6, 5], extension=True)
def static_and_class_methods(ti):
    @ti.data_oriented
    class Tools:
        factor = 3

        @staticmethod
        @ti.func
        def bump(a):
            a += 1
            return a

        @staticmethod
        @ti.kernel
        def double(a: int) -> int:
            return 2 * a

        @classmethod
        @ti.kernel
        def scale(cls, a: int) -> int:
            return cls.factor * a

        @ti.kernel
        def both(self, a: int) -> int:
            b = a
            return self.bump(b) + Tools.bump(b) + b

    return Tools.double(2), Tools().double(3), Tools.scale(2), Tools().both(1)


@gives([1, 11, 111, 11])
def inheritance(ti):
    @ti.data_oriented
    class Base:
        @ti.func
        def value(self):
            return 1

        @ti.kernel
        def get(self) -> int:
            return self.value()

    @ti.data_oriented
    class Child(Base):
        @ti.func
        def value(self):
            return Base.value(self) + 10

    @ti.data_oriented
    class Grandchild(Child):
        @ti.kernel
        def more(self) -> int:
            return self.value() + 100

    return Base().get(), Child().get(), Grandchild().more(), Grandchild().get()


@gives(11, extension=True)
def super_and_private_names(ti):
    class Base:
        @ti.func
        def value(self):
            return 1

    class Child(Base):
        __step = 10

        @ti.func
        def value(self):
            return super().value() + self.__step

        @ti.kernel
        def get(self) -> int:
            return self.value()

    return Child().get()


@gives([7, 14])
def objects_as_templates(ti):
    @ti.data_oriented
    class Buffer:
        def __init__(self):
            self.x = ti.field(int, 2)

        @ti.func
        def at(self, i):
            return self.x[i]

        @ti.func
        def __getitem__(self, i):
            return self.x[i] + 1

    @ti.data_oriented
    class Owner:
        def __init__(self):
            self.old, self.new = Buffer(), Buffer()

        @ti.kernel
        def step(self, new: ti.template(), old: ti.template()):
            for i in new.x:
                new.x[i] = old.at(i) + old[i] + i

    owner = Owner()
    for _ in range(3):
        owner.step(owner.new, owner.old)
        owner.old, owner.new = owner.new, owner.old
    return owner.old.x


@gives(5)
def first_parameter_of_any_name(ti):
    @ti.dataclass
    class Counter:
        n: int

        @ti.func
        def bump(this):
            this.n += 1

    @ti.data_oriented
    class Thing:
        start = 4

        @ti.kernel
        def get(me) -> int:
            c = Counter(me.start)
            c.bump()
            return c.n

    return Thing().get()
