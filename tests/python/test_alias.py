"""python -m thalweg, and `taichi` as a name for Thalweg."""

import signal

import pytest
import thalweg as ti
from processes import environment, python, script

SURROUNDINGS = """
import sys, pickle, beside, __main__
class Kept: ...
print(sys.argv, sys.path[0], __name__, __file__, __spec__, __package__, __doc__, type(__loader__), type(__builtins__))
print(vars(__main__) is globals(), type(pickle.loads(pickle.dumps(Kept()))))
"""
SCRIPTS = {
    "surroundings": (SURROUNDINGS, 0),
    "status": ("import sys; sys.exit(7)", 7),
    "message": ("raise SystemExit('enough')", 1),
    "exception": ("def inner(): 1 / 0\ntry: inner()\nexcept Exception as e: raise KeyError(1) from e", 1),
    "syntax": ("x = (", 1),
    "interrupt": ("raise KeyboardInterrupt", -signal.SIGINT),
    "hook": ("import sys\nsys.excepthook = lambda kind, error, at: print(at.tb_frame.f_code.co_filename)\n1 / 0", 1),
    "exit handler": ("import atexit\nx = 3\natexit.register(lambda: print(x, __name__))", 0),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_as_under_python(tmp_path, name):
    text, status = SCRIPTS[name]
    (tmp_path / "inside").mkdir()
    script(tmp_path / "inside", text)
    script(tmp_path / "inside", "", name="beside.py")
    command = ["inside/script.py", "--help", "two words"]
    plain, ours = (python(*start, *command, cwd=tmp_path, status=status) for start in ([], ["-m", "thalweg"]))
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)


def test_the_command_line(tmp_path):
    assert "usage" in python("-m", "thalweg", status=2).stderr
    assert python("-m", "thalweg", "--version").stdout == f"thalweg {ti._core.VERSION}\n"
    assert "No such file" in python("-m", "thalweg", tmp_path / "absent.py", status=2).stderr


def test_taichi_is_thalweg(tmp_path):
    path = script(
        tmp_path,
        """
        import multiprocessing
        import taichi as ti, taichi.math as tm, thalweg, thalweg.math
        from taichi.types import vector

        @ti.kernel
        def length(v: vector(2, ti.f32)) -> ti.f32:
            return tm.length(v)

        def work():
            return ti.__name__, length(tm.vec2(3, 4))

        if __name__ == "__main__":
            assert ti is thalweg and tm is thalweg.math and tm.__spec__.name == "thalweg.math"
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(*work(), *pool.apply(work))
        """,
    )
    assert python("-m", "thalweg", path).stdout == "thalweg 5.0 thalweg 5.0\n"


@pytest.mark.parametrize(
    "line",
    ["import taichi.ui", "from taichi import ad", "import taichi.lang.impl", "from taichi.tools import PLYWriter"],
)
def test_what_is_missing_is_named(tmp_path, line):
    path = script(tmp_path, f"try: {line}\nexcept ImportError as error: print(error)")
    assert "Thalweg does not have Taichi's" in python("-m", "thalweg", path).stdout


def test_examples_come_from_the_wheel_which_is_not_imported(tmp_path):
    (tmp_path / "wheel/taichi/examples/group").mkdir(parents=True)
    script(tmp_path / "wheel/taichi", "raise SystemExit('imported')", name="__init__.py")
    script(tmp_path / "wheel/taichi/examples/group", "import taichi as ti", name="one.py")
    path = script(
        tmp_path, "from taichi import examples\nfrom taichi.examples.group import one\nprint(one.ti.__name__)"
    )
    env = environment()
    env["PYTHONPATH"] += f":{tmp_path}/wheel"
    assert python("-m", "thalweg", path, env=env).stdout == "thalweg\n"


def test_an_imported_taichi_is_not_replaced(tmp_path):
    script(tmp_path, "", name="taichi.py")
    path = script(tmp_path, "import taichi, thalweg.alias\nthalweg.alias.install()")
    assert "imported already" in python(path, status=1).stderr
