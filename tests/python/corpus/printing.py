"""What kernels print."""

from . import gives


@gives("-1 1.500000 0.100000000000 9223372036854775808 0 -1\ntext 1 2.500000 1\n\n", printed=True)
def scalars(ti):
    @ti.kernel
    def k(a: int, b: float, c: ti.f64, d: ti.u64):
        print(a, b, c, d, a > 0, ti.i8(a))
        print("text", 1, 2.5, True)
        print()

    k(-1, 1.5, 0.1, 2**63)


@gives("[1, 2] [[1.000000, 0.500000], [1.000000, 2.000000]]\n[1, 2] [1, 2.500000]\n", printed=True)
def compounds(ti):
    @ti.kernel
    def k(a: int):
        print(ti.Vector([a, 2]), ti.Matrix([[a, 0.5], [1, 2]]))
        print([a, 2], (a, 2.5))

    k(1)


@gives('1, 2! é"\\\t%d {}\n\n', printed=True)
def separators(ti):
    @ti.kernel
    def k(a: int):
        print(a, 2, sep=", ", end="!")
        print("", 'é"\\\t%d {}', end="\n\n")

    k(1)


@gives("26 1.25    26| 1.250000e+00 [1.2, 1.0] 27\n26 1.2 26\n1.250000 26\n", printed=True)
def formats(ti):
    @ti.kernel
    def k(a: int, b: float):
        print(f"{a} {b:.2f} {a:5d}| {b:e} {ti.Vector([b, 1]):.1f} {a + 1}")
        print("{} {:.1f} {name}".format(a, b, name=a))  # noqa: UP032
        print("{1} {0}".format(a, b))  # noqa: UP030, UP032

    k(26, 1.25)


@gives("026 1.5% x\na is 26 a=26 26  | 26\n", printed=True, extension=True)
def percent_and_str(ti):
    @ti.kernel
    def k(a: int, b: float):
        print("%03d %.1f%% %s" % (a, b, "x"))  # noqa: UP031
        print("a is " + str(a), f"{a=}", f"{a:<4}|", a, sep=None, end=None)

    k(26, 1.5)


@gives("translating 1.5\n0\n2\n0\n", printed=True)
def in_order(ti):
    @ti.kernel
    def k(n: int):
        ti.static_print("translating", 1.5)
        ti.loop_config(serialize=True)
        for i in range(n):
            if i != 1:
                print(i)

    k(3)
    k(1)


@gives(1, debug=True)
def passing_asserts(ti):
    @ti.kernel
    def k(a: int) -> int:
        assert a > 0
        assert 0 < a < 5, f"a is {a}"
        return a

    return k(1)


@gives([1, 1])
def asserts_are_off_by_default(ti):
    x = ti.field(int, ())

    @ti.kernel
    def k(a: int) -> int:
        assert ti.atomic_add(x[None], 1) > 5, "never seen"
        return a

    return k(1), x


@gives("{'a': 1, 'v': [1.000000, 2.000000]}\n", printed=True, extension=True)
def struct_variables(ti):
    Pair = ti.types.struct(a=int, v=ti.types.vector(2, float))

    @ti.kernel
    def k(a: int):
        pair = Pair(a, [1, 2])
        print(pair)

    k(1)


@gives("a is 7\n{'a': 7} 7 007 's' '\\xe9' {} None\n", printed=True, extension=True)
def text_as_a_value(ti):
    @ti.func
    def say(text):
        print(text)

    @ti.kernel
    def k(a: int):
        say(f"a is {a}")
        print({"a": a}, repr(a), format(a, "03d"), "{!r}".format("s"), f"{'é'!a} {{}}", None)

    k(7)
