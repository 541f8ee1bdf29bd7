"""A mistake shows the user's own line, and what is missing is named. Nothing is taken to mean something else."""

import importlib.util
import keyword
import re
import textwrap

import pytest
import thalweg as ti

PRELUDE = """\
import math
import numpy as np
import thalweg as ti

x, grid, flag = ti.field(int, 4), ti.field(float, (2, 2)), ti.field(int, ())
vectors = ti.Vector.field(2, float, 4)
Pair = ti.types.struct(a=int, b=float)
number, table, constant, pair = 1, [1, 2], ti.Vector([1, 2]), Pair(1, 2)

@ti.func
def twice(a):
    return 2 * a

@ti.func
def clear(m: ti.template()):
    m[0, 1] = 0

@ti.func
def nothing():
    pass

@ti.kernel
def other():
    pass

"""


@pytest.fixture
def load(reference, tmp_path):
    """Runs source text as a file, and gives its module."""

    def load(text):
        path = tmp_path / "user.py"
        path.write_text(text, encoding="utf-8")
        spec = importlib.util.spec_from_file_location("user", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


def assert_refused(load, tmp_path, text, error, message):
    """The line that ends with `#!` is the mistake."""
    with pytest.raises(error) as caught:
        load(text)
    [(number, line)] = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.endswith("#!")]
    shown = str(caught.value)
    assert re.search(
        rf'File "{re.escape(str(tmp_path))}/user.py", line {number}\b.*\n *{re.escape(line.strip())}', shown
    )
    assert re.search(message, shown.rpartition("^\n")[2]), shown
    assert isinstance(caught.value, ti.TaichiCompilationError)


# A kernel's body, in which n is an int and v a vector of two floats; the exception; and what its message says.
IN_BODIES = [
    ("a = missing", NameError, '"missing" is not defined'),
    ("if n:\n    a = 1\nx[0] = a #!", NameError, "ends with the block"),
    ("if ti.static(True):\n    a = 1\nx[0] = a #!", NameError, "ends with the block"),
    ("n = 2", SyntaxError, "argument"),
    ("for i in x:\n    i += 1 #!", SyntaxError, "index"),
    ("for n in x: pass", SyntaxError, "variable already"),
    ("for i in x:\n    break #!", SyntaxError, "parallel"),
    ("for i in grid: pass", SyntaxError, "2 axes"),
    ("for i in range(0, 4, 2): pass", SyntaxError, "step"),
    ("for i in table: pass", TypeError, "ti.static"),
    ("for i in v: pass", TypeError, "ti.static"),
    ("for i in ti.ndrange(v): pass", TypeError, "vector"),
    ("for i in ti.ndrange(1.5): pass", TypeError, "integers"),
    ("for i in ti.static(range(n)): pass", TypeError, "only when the kernel runs"),
    ("for i in ti.static(x): pass", TypeError, "field"),
    ("for i in ti.static(range(2)):\n    if n:\n        continue #!", SyntaxError, "static"),
    ("for i in x: #!\n    pass\nelse:\n    pass", SyntaxError, "else"),
    ("while n: #!\n    pass\nelse:\n    pass", SyntaxError, "else"),
    ("if ti.static(n > 0): pass", Exception, "ti.static"),
    ("if n:\n    return #!", SyntaxError, "return"),
    ("return 1", SyntaxError, "annotation"),
    ("try: #!\n    pass\nfinally:\n    pass", SyntaxError, "try"),
    ("raise ValueError", SyntaxError, "raise"),
    ("with x: pass", SyntaxError, "with"),
    ("import os", SyntaxError, "import"),
    ("global number", SyntaxError, "global"),
    ("del n", SyntaxError, "del"),
    ("def f(): pass", SyntaxError, "def"),
    ("yield 1", SyntaxError, "yield"),
    ("match n: #!\n    case 1: pass", SyntaxError, "match"),
    ("f = lambda a=1: a", SyntaxError, "lambda"),
    ("x[0, 0] = 1", IndexError, "1 axes"),
    ("x[0.5] = 1", TypeError, "integer"),
    ("x[0:2] = 1", TypeError, "slice"),
    ("x[0] = v", TypeError, "vector of 2"),
    ("x[0] = 'text'", TypeError, "str"),
    ("x[0] = 10000000000", TypeError, "does not fit"),
    ("x[0] += 10000000000", TypeError, "does not fit"),
    ("a = 1 << 40", TypeError, "does not fit"),
    ("a = v[2]", IndexError, "out of range"),
    ("a = v[-1]", IndexError, "out of range"),
    ("a = v.z", Exception, r"no \.z"),
    ("a = n[0]", TypeError, "scalar"),
    ("a = v + ti.Vector([1, 2, 3])", TypeError, "shapes differ"),
    ("a = v @ ti.Matrix([[1, 2]])", TypeError, "multiply"),
    ("a = v.x << 1", TypeError, "integers"),
    ("a, b, c = v", SyntaxError, "unpacked"),
    ("a = nothing()", TypeError, "no value"),
    ("a = twice(1, 2)", SyntaxError, "arguments"),
    ("a = 1\na: float = 2 #!", SyntaxError, "type"),
    ("other()", SyntaxError, "kernel"),
    ("a = ti.field(int, 1)", SyntaxError, "inside a kernel"),
    ("a = x.to_numpy()", Exception, "inside a kernel"),
    ("a = Pair(c=1)", TypeError, "a, b"),
    ("print(f'{n:.2f}')", TypeError, "format"),
    ("print(n, file=None)", TypeError, "file"),
    ("ti.loop_config(serialise=True)", TypeError, "serialise"),
    ("ti.static_assert(False, 'why')", Exception, "why"),
    # Python would give each of these an answer, without the kernel's values.
    ("if flag: pass", TypeError, "index it"),
    ("while flag: pass", TypeError, "index it"),
    ("a = not flag", TypeError, "index it"),
    ("a = flag and n", TypeError, "index it"),
    ("a = flag == 0", TypeError, "index it"),
    ("a = flag + 1", TypeError, "index it"),
    ("flag = 1\nflag[None] = 2 #!", TypeError, "scalar"),
    ("if v: pass", TypeError, "any"),
    ("if Pair(n): pass", TypeError, "struct"),
    ("a = Pair(n) == pair", TypeError, "structs"),
    ("t = (n, n)\na = t == (1, 1) #!", TypeError, "tuples"),
    ("a = f'{n}' == '1'", TypeError, "text"),
    ("a = n == 'text'", TypeError, "str"),
    ("a = n is 1", SyntaxError, "identity"),
    ("a = n in table", SyntaxError, "`in`"),
    ("a = {1: 2}.get(n, 0)", TypeError, "key"),
    ("a = len({n, n + 0})", TypeError, "set"),
    ("a = table[n]", TypeError, "Python list"),
    ("a = np.ones(2)[n]", TypeError, "only when the kernel runs"),
    ("a = math.sin(v.x)", TypeError, "ti.sin"),
    ("a = round(v.x)", SyntaxError, "ti.round"),
    ("a = [i for i in range(2) if n]", TypeError, "branch"),
    ("a = x if n else flag", TypeError, "ti.static"),
    ("a = []\nif n:\n    a.append(1) #!", SyntaxError, "append"),
    ("a = 'one'\nif n:\n    a = 'two' #!", SyntaxError, "assign"),
    ("number += 1", SyntaxError, "Python's"),
    ("table[0] = n", SyntaxError, "Python's"),
    ("constant[0] = n", SyntaxError, "Python's"),
    ("constant.fill(0)", SyntaxError, "Python value"),
    ("pair.a = n", SyntaxError, "Python's"),
    ("m = v.outer_product(v)\nm.transpose()[0, 1] = 0 #!", SyntaxError, "computed"),
    ("ti.atomic_add(n + 1, 1)", SyntaxError, "first argument"),
    ("ti.simt.block.sync()", SyntaxError, "only inside an outermost `for`"),
    ("ti.loop_config(serialize=True)\nfor i in x:\n    ti.simt.block.thread_idx() #!", SyntaxError, "serialised"),
    ("for i in x:\n    s = ti.simt.block.SharedArray(n, int) #!", TypeError, "known only when the kernel runs"),
    ("for i in x:\n    s = ti.simt.block.SharedArray((2, 0), int) #!", TypeError, "at least 1"),
    ("for i in x:\n    if i < 2:\n        ti.simt.block.sync() #!", ti.TaichiCompilationError, "only some threads"),
    ("for i in x:\n    s = ti.simt.block.SharedArray(20000, int) #!", ti.TaichiCompilationError, "only 48 KiB"),
    (
        "ti.loop_config(block_dim=2048)\nfor i in x: #!\n    ti.simt.block.sync()",
        ti.TaichiCompilationError,
        "at most 1024",
    ),
    # What is missing.
    ("a = ti.cast(n, ti.f16)", NotImplementedError, "Taichi's f16"),
    ("a = x.grad[0]", NotImplementedError, "automatic differentiation"),
    ("ti.simt.warp.sync(1)", NotImplementedError, "ti.simt.warp"),
]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(("body", "error", "message"), IN_BODIES, ids=[each[0] for each in IN_BODIES])
def test_a_mistake_in_a_body(load, tmp_path, body, error, message):
    body = textwrap.indent(body if "#!" in body else body + " #!", "    ")
    text = f"{PRELUDE}@ti.kernel\ndef k(n: int, v: ti.math.vec2):\n{body}\nk(1, [1, 2])\n"
    assert_refused(load, tmp_path, text, error, message)


IN_DEFINITIONS = [
    ("def k(a): #!\n    pass", "annotation"),
    ("def k(a: str): #!\n    pass", "annotation"),
    ("def k(*a: int): #!\n    pass", r"\*args"),
    ("def k() -> str: #!\n    return 'a'", "result"),
    ("def k() -> int: #!\n    pass", "no return"),
    ("def k() -> int:\n    return #!", "must return"),
    ("def k() -> tuple[int, int]:\n    return 1, 2, 3 #!", "3 values"),
    ("def k():\n    f(x[0])\n@ti.func\ndef f(a):\n    größe = 'é' + nowhere #!", "nowhere"),
    ("def k():\n    f(x[0])\n@ti.func\ndef f(a):\n    f(a) #!", "recursion"),
    ("def k():\n    f(x[0])\n@ti.func\ndef f(a):\n    if a:\n        return 1\n    return 0.5 #!", "annotate"),
    ("def k():\n    f(x[0])\n@ti.func\ndef f(a):\n    if a:\n        return 1\n    return #!", "some have none"),
    ("def k():\n    f(x[0])\n@ti.func\ndef f(a): #!\n    if a:\n        return 1", "without a return"),
    ("def k():\n    f()\n@ti.func\ndef f():\n    for i in x:\n        return i #!", "parallel"),
    ("def k():\n    f(constant)\n@ti.func\ndef f(v: ti.template()):\n    v.x = 1 #!", "Python's"),
]


@pytest.mark.parametrize(("text", "message"), IN_DEFINITIONS, ids=[each[0] for each in IN_DEFINITIONS])
def test_a_mistake_in_a_definition(load, tmp_path, text, message):
    assert_refused(load, tmp_path, f"{PRELUDE}@ti.kernel\n{text}\nk()\n", ti.TaichiCompilationError, message)


def test_each_call_on_the_way_is_shown_and_kernels_go_on_working(reference):
    @ti.func
    def inner(v):
        return v[5]

    @ti.kernel
    def outer(index: ti.template()) -> int:
        v = ti.Vector([1, 2])
        return inner(v) if ti.static(index == 5) else v[index]

    with pytest.raises(IndexError, match=r"(?s)in outer:\n    return inner\(v\).*\n {11}\^{8}\n.*in inner:.*v\[5\]"):
        outer(5)
    assert outer(1) == 2


ON_THE_HOST = [
    ("ti.ad", ti.UnsupportedError, "automatic differentiation"),
    ("ti.field(float, 1, needs_grad=True)", ti.UnsupportedError, "needs_grad"),
    ("ti.Vector.field(2, float, 1, needs_dual=True)", ti.UnsupportedError, "needs_dual"),
    ("Pair.field(shape=1, needs_grad=True)", ti.UnsupportedError, "needs_grad"),
    ("ti.ndarray(float, 1, needs_grad=True)", ti.UnsupportedError, "needs_grad"),
    ("other.grad()", ti.UnsupportedError, "automatic differentiation"),
    ("ti.root.lazy_grad()", ti.UnsupportedError, "automatic differentiation"),
    ("ti.field(ti.f16, 1)", ti.UnsupportedError, "f16"),
    ("ti.types.quant", ti.UnsupportedError, "quant"),
    ("ti.linalg", ti.UnsupportedError, "sparse matrices"),
    ("ti.ui", ti.UnsupportedError, "ti.ui"),
    ("ti.tools.PLYWriter", ti.UnsupportedError, "ti.tools.PLYWriter"),
    ("ti.tools.no_such_name", AttributeError, "no attribute"),
    ("ti.GUI(res=1, show_gui=False).contour(x)", ti.UnsupportedError, "GUI.contour"),
    ("ti.Texture", ti.UnsupportedError, "textures"),
    ("ti.aot", ti.UnsupportedError, "AOT"),
    ("vectors.get_scalar_field(0)", ti.UnsupportedError, "get_scalar_field"),
    ("x.to_paddle()", ti.UnsupportedError, "Paddle"),
    ("ti.no_such_name", AttributeError, "no attribute"),
    ("ti.field(int, 1, colour=1)", TypeError, "colour"),
    ("ti.Vector.field(2, int, 1, layout='SOA')", TypeError, "layout"),
    ("ti.field(int, (2, 2), order='ik')", SyntaxError, "order"),
    ("ti.field(int, (2, 2), offset=(1,))", SyntaxError, "offsets"),
    ("ti.field(int, offset=1)", SyntaxError, "shape"),
    ("ti.field(np.int32, 1)", TypeError, "scalar type"),
    ("ti.field(int).to_numpy()", RuntimeError, "no shape"),
    ("ti.root.dense(ti.i, 1).place(x)", RuntimeError, "already"),
    ("ti.root.dense(ti.i, 1).place(ti.field(int), shared_exponent=True)", TypeError, "shared_exponent"),
    ("ti.types.ndarray(ti.math.vec2, element_dim=1)", TypeError, "element_dim"),
    ("ti.types.ndarray(element_dim=3)", ValueError, "element_dim"),
    ("ti.ndarray(float, 1).grad", ti.UnsupportedError, "automatic differentiation"),
    ("x.grad", AttributeError, "automatic differentiation"),
    ("ti.cfg", ti.UnsupportedError, "ti.cfg"),
    ("ti.types.ndarray(boundary='wrap')", ValueError, "boundary"),
    ("ti.types.struct(keys=int)", SyntaxError, "keys"),
    ("ti.kernel(inline=True)", TypeError, "inline"),
    ("ti.func(twice._function, inline=False)", TypeError, "inline"),
    ("ti.kernel(lambda: 1)()", SyntaxError, "lambda"),
    ("@ti.kernel\nasync def k(): pass", SyntaxError, "async"),
    ("@ti.dataclass\nclass A:\n    a: int = 1", SyntaxError, "default"),
    ("twice(1)", SyntaxError, "only kernels"),
    ("ti.random()", SyntaxError, "inside a ti.kernel"),
    ("other(1)", SyntaxError, "arguments"),
    ("@ti.kernel\ndef k(n: int): pass\nk(1.5)", TypeError, "argument n of k"),
    ("@ti.kernel\ndef k(v: ti.math.vec2): pass\nk([1, 2, 3])", TypeError, "argument v of k"),
    ("@ti.kernel\ndef k(v: ti.math.ivec2): pass\nk([1.5, 2])", TypeError, "argument v of k"),
    ("@ti.kernel\ndef k(p: Pair): pass\nk(1.5)", TypeError, "argument p of k"),
    ("x.from_numpy(np.zeros(5))", ValueError, "shape"),
    ("x.copy_from(grid)", ValueError, "shape"),
    ("x[0:2]", TypeError, "sliced"),
    ("list(x)", TypeError, "to_numpy"),
    ("vectors[0] = [1, 2, 3]", TypeError, "vector of 3"),
    ("pair.c = 1", AttributeError, "no member c"),
]


@pytest.mark.parametrize(("text", "error", "message"), ON_THE_HOST, ids=[each[0] for each in ON_THE_HOST])
def test_a_mistake_on_the_host(load, text, error, message):
    with pytest.raises(error, match=message):
        load(PRELUDE + text + "\n")


def test_a_special_method_of_a_dataclass_is_not_dropped_silently():
    with pytest.warns(UserWarning, match="__post_init__ of Body"):

        @ti.dataclass
        class Body:
            mass: float

            def __post_init__(self):
                self.mass = 1


NAMES = """
auto case char const default do double enum extern goto inline long register restrict short signed sizeof static struct
switch typedef union unsigned void volatile main NULL int32_t _Bool errno INFINITY
block leave let var parallel true false inf nan kernel func field layout place dense program offset apart
i8 i32 u8 f32 f64 i32x2 bool select extent begin end write format random bitcast atomic_add sqrt min max abs pow fma
t t_1 i result body x_1 __x _ 粒子 Δt größe مقدار दूरी 𝑥 x́
""".split()  # noqa: SIM905


@pytest.mark.parametrize("how", ["reference", "async"])
def test_any_name_can_be_used_for_anything(load, start, how):
    """Each name is a kernel's, a field's, a parameter's, an index's, a variable's and a member's."""
    start(how)
    assert not any(map(keyword.iskeyword, NAMES))
    text = "import thalweg as ti\nout = ti.field(int, 2)\nkernels = []\n"
    uses = "ti.select(ti.u1(a), ti.i32(ti.min(ti.sqrt(a), ti.abs(a) ** a)), 0)"
    for name in NAMES:
        text += textwrap.dedent(f"""
            def make():
                {name} = ti.field(int, 2, name="{name}")
                ti.root.dense(ti.i, 1).place(placed := ti.field(int, name="{name}"), ti.field(int, name="{name}"))
                @ti.func
                def cells(a):
                    {name}[1] = placed[0] + {uses}
                    return {name}[1]
                return cells
            def define(cells):
                @ti.func
                def inner(a):
                    {name} = ti.Struct({name}=a)
                    return {name}.{name}
                @ti.func
                def loop():
                    for {name} in out:
                        out[{name}] += {name}
                @ti.kernel
                def {name}({name}: int):
                    loop()
                    out[0] += cells({name}) + inner({name})
                return {name}
            kernels.append(define(make()))
        """)
    module = load(text)
    for kernel in module.kernels:
        kernel(4)
    assert module.out.to_numpy().tolist() == [6 * len(NAMES), len(NAMES)]


@pytest.mark.parametrize(("given", "shown"), [("", "heat"), ("warmth", "warmth")])
def test_a_range_warning_names_a_placed_field(start, given, shown):
    start("sync")
    warmth, heat = ti.field(int), ti.field(int, name=given)
    ti.root.dense(ti.i, 4).place(warmth, heat)

    @ti.kernel
    def stray():
        warmth[0] = 1
        heat[9] = 1

    with pytest.warns(RuntimeWarning, match=rf"\b{shown}\[9\] is out of range"):
        stray()
