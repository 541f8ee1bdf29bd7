"""The Python examples of the documentation, at small sizes."""

import re
import runpy

import numpy as np
import pytest
from PIL import Image
from processes import ROOT, compile_c, python, run

EXAMPLES = ROOT / "docs" / "examples"


def picture(name, folder):
    output = python(EXAMPLES / f"{name}.py", folder / "out.png", "48", timeout=60).stdout
    pixels = np.asarray(Image.open(folder / "out.png"))
    assert pixels.shape == (48, 48, 3)
    return pixels, output


def test_newton_has_a_colour_around_each_root(tmp_path):
    pixels, _ = picture("newton", tmp_path)
    assert [pixels[place].argmax() for place in ((24, 40), (10, 16), (37, 16))] == [0, 1, 2]


def test_coral_grows_and_fuses(tmp_path):
    pixels, output = picture("coral", tmp_path)
    seeded = 3 * 8 * 8
    assert seeded < (pixels[..., 0] > 128).sum() < 0.9 * 48 * 48
    launches, tasks = map(int, re.findall(r"\d+", output))
    assert tasks < launches


def test_c_runs_what_python_saved(tmp_path, start):
    python(EXAMPLES / "orbits.py", cwd=tmp_path)
    compile_c(EXAMPLES / "orbits.c", "-o", tmp_path / "orbits")
    _, energy, _, x, y = run(tmp_path / "orbits", cwd=tmp_path, timeout=60).stdout.split()

    orbits = runpy.run_path(str(EXAMPLES / "orbits.py"))
    orbits["seed"]()
    for _ in range(1000):
        orbits["advance"](0.01)
    assert np.float32([energy, x, y]).tolist() == [orbits["energy"](), *orbits["position"][0]]
    assert float(energy) == pytest.approx(-np.log(2) / 2, rel=1e-3)


def test_multigrid_cg_solves_its_equation(start, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["mgpcg.py", "64"])
    solved = runpy.run_path(str(EXAMPLES / "mgpcg.py"))
    assert 2 < int(capsys.readouterr().out.split()[0]) < 20
    x, source = solved["x"].to_numpy(), solved["source"]
    image = 4 * x - sum(np.roll(x, by, axis) for by in (-1, 1) for axis in (0, 1))
    assert 1000 < np.count_nonzero(x) == np.count_nonzero(source) < 64 * 64
    assert np.linalg.norm((image - source)[source != 0]) < 2e-8 * np.linalg.norm(source)


def test_comets_come_back():
    *reports, steps, distance = python(EXAMPLES / "comet.py", "16", timeout=60).stdout.splitlines()
    taken, rejected = map(int, re.findall(r"\d+", steps))
    assert len(reports) == taken // 200 > 0 and 0 < rejected < taken / 10
    assert float(distance.split()[-1]) < 1e-3
