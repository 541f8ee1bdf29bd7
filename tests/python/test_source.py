"""Kernels wherever Python code can be written."""

import code
import functools
import importlib.util
import os
import pty
import select
import subprocess
import sys

import pytest
import thalweg as ti
from processes import PATIENCE, environment, python, script

# The second kernel has the name and the first line number of the first, when each is typed at a prompt.
PROGRAM = """\
import thalweg as ti
x = ti.field(ti.i32, 4)
@ti.func
def square(v):
    return v * v

@ti.kernel
def answer() -> ti.i32:
    # a comment
    for i in x:
        x[i] = square(i)
    return x[3]

first = answer
@ti.kernel
def answer() -> ti.i32:
    # a comment
    for i in x:
        x[i] = square(i + 1)
        x[i] += 1
        x[i] += 1
    return x[3]

class Box:
    @ti.kernel
    def get(self) -> ti.i32:
        return x[1]

print("result", first(), answer(), Box().get())
"""
RESULT = "result 9 18 6"


def test_a_script(tmp_path):
    assert RESULT in python(script(tmp_path, PROGRAM, name="скрипт 脚本.py")).stdout


def test_a_command():
    assert RESULT in python("-c", PROGRAM).stdout


def test_exec(reference, capsys):
    exec(PROGRAM, {})  # noqa: S102
    assert RESULT in capsys.readouterr().out


def test_exec_of_a_file(tmp_path):
    assert RESULT in python("-c", f"exec(open({str(script(tmp_path, PROGRAM))!r}).read())").stdout


def test_a_console(reference, capsys):
    console = code.InteractiveConsole()
    for line in PROGRAM.splitlines():
        console.push(line)
    assert RESULT in capsys.readouterr().out


@pytest.mark.parametrize("flag", ["-", "-i"])
def test_a_file_as_input(tmp_path, flag):
    with script(tmp_path, PROGRAM).open() as file:
        assert RESULT in python(flag, stdin=file).stdout


@pytest.mark.parametrize("flag", ["-", "-i"])
def test_a_pipe_as_input_works_or_is_named(flag):
    """Only the prompt of Python 3.13 and later keeps what it has read from a pipe."""
    done = python(flag, input=PROGRAM, status=None)
    assert RESULT in done.stdout or "from a pipe" in done.stderr


@pytest.mark.skipif(not importlib.util.find_spec("readline"), reason="this Python keeps no history")
def test_the_prompt(tmp_path):
    ours, theirs = pty.openpty()
    env = environment(HOME=str(tmp_path), TERM="dumb", PYTHON_BASIC_REPL="1")
    with subprocess.Popen([sys.executable, "-q"], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        shown = ""
        try:
            for number, line in enumerate([*PROGRAM.splitlines(), "exit()"]):
                while shown.count(">>> ") + shown.count("... ") <= number:
                    assert select.select([ours], [], [], PATIENCE)[0], shown
                    shown += os.read(ours, 4096).decode()
                os.write(ours, line.encode() + b"\n")
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert RESULT in shown


def test_ipython(tmp_path):
    pytest.importorskip("IPython")
    driver = script(
        tmp_path,
        f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance(colors="nocolor")
        shell.run_cell({PROGRAM!r}, store_history=True)
        shell.run_cell("%time pass\\n@ti.kernel\\ndef say():\\n    print('said', square(5))\\nsay()", store_history=True)
        shell.run_cell("@ti.kernel\\ndef wrong():\\n    x[0] = nowhere\\nwrong()", store_history=True)
        """,
    )
    shown = python(driver, env=environment(IPYTHONDIR=str(tmp_path))).stdout
    assert RESULT in shown
    assert "said 25" in shown
    assert "x[0] = nowhere" in shown


def test_a_file_that_changes_is_not_mistranslated(tmp_path):
    path = script(
        tmp_path,
        """
        import pathlib, thalweg as ti
        def make():
            @ti.kernel
            def answer() -> ti.i32:
                return 41
            return answer
        before = make()
        path = pathlib.Path(__file__)
        path.write_text(path.read_text().replace("41", "4242"))
        print(before(), make()())
        """,
    )
    assert python(path).stdout == "41 41\n"


# The kernel's name has a micro sign, which Python reads as a Greek letter.
ACCENTED = """\
import thalweg as ti
@ti.kernel
def  \u00b5m(température: ti.i32):
    print("été", température * 2)
@ti.kernel
def wrong():
    été = nowhere
\u00b5m(21)
wrong()
"""
SAVED = {
    "utf-8": ACCENTED.encode(),
    "bom-crlf": ACCENTED.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": ACCENTED.replace("    ", "\t").encode(),
    "cp1252": ("# coding: cp1252\n" + ACCENTED).encode("cp1252"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("way", [["a.py"], ["-m", "thalweg", "a.py"], ["-c", "exec(open('a.py', 'rb').read())"]])
def test_files_as_editors_save_them(tmp_path, saved, way):
    (tmp_path / "a.py").write_bytes(SAVED[saved])
    done = python(*way, cwd=tmp_path, env=environment(THALWEG_BACKEND="reference"), status=1)
    assert done.stdout == "été 42\n"
    assert "    été = nowhere\n          ^^^^^^^\n" in done.stderr


def test_an_undeclared_encoding_is_named(tmp_path):
    """An import lets such a comment pass."""
    (tmp_path / "a.py").write_bytes(ACCENTED.encode() + "# café".encode("cp1252"))
    assert "utf-8" in python("-c", "import a", cwd=tmp_path, status=1).stderr.lower()


def test_a_decorator_under_ours_is_skipped_with_a_warning(reference, recwarn):
    def logged(function):
        return functools.wraps(function)(lambda *args: function(*args))

    @ti.func
    @logged
    def twice(a):
        return 2 * a

    @ti.kernel
    @logged
    def k(a: int) -> int:
        return twice(a) + 1

    assert [(each.filename, "not applied" in str(each.message)) for each in recwarn] == [(__file__, True)] * 2
    assert k(3) == 7
