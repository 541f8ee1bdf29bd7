"""The snippets of the manual run, and its links lead somewhere. language_test.c runs those in the kernel language."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import thalweg as ti
from processes import ROOT, compile_c, environment, python, run, script

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What a page's Python leaves to the reader.
GIVEN = {
    "embedding.md": """
        import numpy as np, thalweg as ti
        picture, u, field = (ti.field(ti.f32, shape=(4, 4)) for _ in range(3))
        tensor, exchange = np.ones(4, np.float32), lambda inner, halo: np.copyto(halo, inner)
        """
}

AROUND_C = """
#include <thalweg.h>
static float result[1 << 20];
int main(void) {{
  tw_context *context; tw_module *module; tw_kernel *axpy; tw_field *x, *y;
  result[7] = 1;
  {}
  return *tw_last_error() || result[7] || tw_context_destroy(context);
}}
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("python")
def test_python_runs(tmp_path, page):
    """A page's blocks make one program, and each `# prints` comment is a line of the output."""
    text = "".join(blocks(page, "python"))
    path = script(tmp_path, GIVEN.get(page.name, ""), text)
    env = environment(DISPLAY="", WAYLAND_DISPLAY="", THALWEG_GUI_FRAMES="3")
    lines = python(path, cwd=tmp_path, env=env, timeout=60).stdout.splitlines()
    promised = re.findall(r"# prints (.*)", text)
    assert [line for line in lines if line in promised] == promised


@pages_with("c")
def test_c_runs(tmp_path, page):
    compile_c("-xc", "-", "-o", tmp_path / "snippet", input=AROUND_C.format(*blocks(page, "c")))
    assert not run(tmp_path / "snippet", timeout=60).stderr


@pytest.fixture(scope="module")
def in_shell(tmp_path_factory):
    """Runs a line in a folder that has the examples, with the library installed."""
    folder, build = tmp_path_factory.mktemp("shell"), Path(ti.__file__).parents[2]
    run(
        "make",
        f"BUILD={build.relative_to(ROOT) if build.is_relative_to(ROOT) else build}",
        "install",
        f"PREFIX={folder}",
        "DESTDIR=",
        cwd=ROOT,
        timeout=240,
    )
    shutil.copytree(ROOT / "docs" / "examples", folder, dirs_exist_ok=True)
    (folder / "docs").symlink_to(ROOT / "docs")
    (folder / "build").symlink_to(build)
    for name in "script.py", "taichi_script.py":
        script(folder, "import taichi as ti\nti.field(ti.f32, 4).to_numpy()", name=name)
    env = environment(PKG_CONFIG_PATH=f"{folder}/lib/pkgconfig", DISPLAY="", WAYLAND_DISPLAY="")
    env["PATH"] = f"{folder}/bin:{Path(sys.executable).parent}:{env['PATH']}"
    return lambda line: run("bash", "-o", "pipefail", "-c", line, cwd=folder, env=env, timeout=120)


@pages_with("sh")
def test_commands_run(in_shell, page):
    """Other tests install and run the suite, so of make's goals it is only asked that they exist."""
    goals = run("make", "help", cwd=ROOT).stdout
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("make "):
            assert f"make {line.split()[1]} " in goals
        elif not line.startswith(("sudo apt-get ", "pip install ")):
            in_shell(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
