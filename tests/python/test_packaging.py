"""Installing as a user would, into a new virtual environment. pip fetches setuptools, NumPy and Pillow from its index."""

import json
import shutil

import pytest
from processes import ROOT, environment, python, run

pytestmark = pytest.mark.slow
PATIENCE = 900

WORKLOAD = """
import numpy, mpm, thalweg as ti
ti.init(arch=ti.cpu)
step, result = mpm.build(ti, mpm.SMALL)
step()
step()
print(numpy.linalg.norm(result()), ti.__file__)
"""


def install_and_run(requirement, folder):
    env = environment(THALWEG_CACHE=str(folder / "cache"))
    del env["PYTHONPATH"]
    python("-m", "venv", folder / "venv", env=env, timeout=PATIENCE)

    def installed(*arguments):
        return run(folder / "venv/bin/python", *arguments, env=env, cwd=folder, timeout=PATIENCE).stdout

    installed("-m", "pip", "install", "--no-cache-dir", requirement)
    shutil.copy(ROOT / "perf/workloads/mpm.py", folder)
    (folder / "main.py").write_text(WORKLOAD)
    (folder / "unchanged.py").write_text(WORKLOAD.replace("thalweg", "taichi"))
    expected = json.loads((ROOT / "perf/workloads/expected.json").read_text())["mpm"]["norm"]
    for command in (["main.py"], ["-m", "thalweg", "unchanged.py"]):
        norm, file = installed(*command).split(maxsplit=1)
        assert float(norm) == pytest.approx(expected, rel=1e-4)
        assert file.startswith(str(folder / "venv"))
    installed("-c", "import thalweg as ti; ti.GUI(show_gui=False).show('frame.png')")
    assert (folder / "frame.png").exists()
    (package,) = folder.glob("venv/lib/*/site-packages/thalweg")
    assert all((package / name).exists() for name in ("py.typed", "_core.pyi", "redirect/taichi.py"))


def test_a_wheel_built_from_the_source_archive(tmp_path):
    """From a copy, since a build leaves files beside its sources."""
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    python("-m", "build", "--outdir", tmp_path / "dist", source, cwd=tmp_path, timeout=PATIENCE)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("dist/thalweg-*-cp310-abi3-*.whl")
    install_and_run(wheel, tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_pip_installs_from_git(tmp_path):
    """It installs the last commit."""
    install_and_run(f"git+{ROOT.as_uri()}", tmp_path)
