"""Every example in Taichi's wheel that uses ti.GUI or the images of ti.tools, run unchanged by `python -m thalweg`."""

import importlib.util
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from processes import environment, python

WHEEL = importlib.util.find_spec("taichi")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not WHEEL, reason="Taichi is not installed")]
TOP = Path(WHEEL.origin).parent / "examples" if WHEEL else None
USERS = [
    str(path.relative_to(TOP).with_suffix(""))
    for path in sorted(TOP.rglob("*.py") if TOP else ())
    if re.search(r"ti\.GUI\(|ti\.tools\.imshow\(", path.read_text())
]

# What each of these stops at.
REFUSED = {
    "graph/mpm88_graph": "ti.graph",
    "graph/stable_fluid_graph": "ti.graph",
    "real_func/graph/stable_fluid_graph": "ti.graph",
    "simulation/ad_gravity": "automatic differentiation",
    "simulation/fem128": "automatic differentiation",
    "simulation/fem99": "automatic differentiation",
    "simulation/implicit_fem": "taichi._lib",
    "simulation/implicit_mass_spring": "sparse_matrix_builder",
    "simulation/mpm_lagrangian_forces": "automatic differentiation",
}
BLANK = ["simulation/stable_fluid"]  # until the mouse adds dye
TOO_LONG = ["rendering/sdf_renderer"]  # minutes to its end; test_wheel_examples.py runs its first frame


def run(name, folder, status=0):
    env = environment(THALWEG_GUI_OUTPUT="frames", THALWEG_GUI_FRAMES="1")
    return python("-m", "thalweg", TOP / f"{name}.py", env=env, cwd=folder, status=status, timeout=900)


@pytest.mark.parametrize("name", [name for name in USERS if name not in [*REFUSED, *TOO_LONG]])
def test_it_draws_a_frame_and_ends(name, tmp_path):
    text = (TOP / f"{name}.py").read_text()
    if "matplotlib" in text and not hasattr(pytest.importorskip("matplotlib.cm"), "get_cmap") and "get_cmap" in text:
        pytest.skip("it needs Matplotlib before 3.11")
    run(name, tmp_path)
    frame = np.asarray(Image.open(tmp_path / "frames/gui0-000000.png"))
    assert (frame == frame[0, 0]).all() == (name in BLANK)


@pytest.mark.parametrize("name", REFUSED)
def test_what_it_lacks_is_named(name, tmp_path):
    last = run(name, tmp_path, status=1).stderr.splitlines()[-1]
    assert "Thalweg does not have" in last and REFUSED[name] in last


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_videos_are_exported(tmp_path):
    run("features/io/export_videos", tmp_path)
    assert Image.open(tmp_path / "results/video.gif").n_frames == 50
    assert (tmp_path / "results/video.mp4").read_bytes()[4:8] == b"ftyp"
    shutil.rmtree(tmp_path / "results")  # it is large, and pytest keeps its folders
