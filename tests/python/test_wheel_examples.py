"""The simulation, rendering, algorithm and sparse examples in Taichi's wheel, run from there on Taichi and on Thalweg.

Their fields, their drawing calls and their pictures are compared. One that starts from random numbers goes on from
Taichi's state after the first frame, and is compared from there. test_gui_examples.py runs them with no driver.
"""

import importlib.util
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from processes import python

WHEEL = importlib.util.find_spec("taichi")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not WHEEL, reason="Taichi is not installed")]
DRIVER = Path(__file__).with_name("example_driver.py")


@dataclass
class Example:
    is_random: bool = False
    tolerance: float = 2e-4  # as a share of an array's largest value
    outliers: float = 0  # the share of an array's values that may be further off
    noise: str = ""  # variables that hold only rounding errors
    unordered: str = ""  # variables whose order is that of an atomic counter
    stale: str = ""  # variables that keep whatever an earlier frame left in such an order


# A few pixels lie on an edge, where the last bit decides.
ON_EDGES = Example(outliers=1e-4)

RUN = {
    "algorithm/circle-packing/circle_packing_image": Example(),
    "algorithm/laplace": Example(),
    # Its noise multiplies a sine by 262144, so the last bit moves the curves.
    "algorithm/marching_squares": Example(tolerance=2e-2, outliers=2e-2, unordered="edges"),
    "algorithm/mciso_advanced": Example(unordered="r ret triangles lines", stale="r"),
    "algorithm/mgpcg": Example(),
    "algorithm/mgpcg_advanced": Example(tolerance=5e-3),  # its last residual is near rounding
    "algorithm/print_offset": Example(),
    "features/sparse/taichi_bitmasked": Example(),
    "features/sparse/taichi_dynamic": Example(),
    "features/sparse/taichi_sparse": ON_EDGES,
    "features/sparse/tutorial": Example(),
    "rendering/oit_renderer": Example(outliers=1e-3, unordered="spheres"),
    "rendering/rasterizer": Example(),
    "rendering/simple_uv": Example(),
    "rendering/taichi_logo": ON_EDGES,
    "simulation/euler": Example(),
    "simulation/eulerfluid2d": ON_EDGES,
    "simulation/fractal": Example(outliers=2e-4),
    "simulation/game_of_life": Example(is_random=True),
    "simulation/implicit_fem": Example(noise="F_mul_ans F_p0 F_r0", unordered="indices"),
    "simulation/initial_value_problem": Example(),
    "simulation/karman_vortex_street": Example(),
    "simulation/laplace_equation": Example(),
    "simulation/mandelbrot_zoom": Example(outliers=5e-3),
    "simulation/mass_spring_game": Example(),
    # Its snow is rebuilt from an SVD in every substep, and Taichi's drops a small shear.
    "simulation/mpm128": Example(is_random=True, tolerance=1e-2, outliers=2e-2),
    # These fall freely at first, so their velocity's gradient is zero.
    "simulation/mpm3d": Example(is_random=True, noise="F_C"),
    "simulation/mpm88": Example(is_random=True, noise="C"),
    "simulation/mpm99": Example(is_random=True, noise="C"),
    "simulation/nbody": Example(is_random=True),
    "simulation/odop_solar": Example(is_random=True),
    "simulation/pbf2d": Example(is_random=True, unordered="grid2particles particle_neighbors"),
    "simulation/physarum": Example(is_random=True),
    # It takes the angle of the gradient at the centre, which is only rounding. Taichi moves as far with fast_math off.
    "simulation/snow_phaseField": Example(outliers=1e-4),
    "simulation/stable_fluid": Example(),
    "simulation/two_stream_instability": Example(is_random=True),
    "simulation/vortex_rings": Example(is_random=True),
    "simulation/waterwave": Example(),
}
PATH_TRACER, COMET, PRINTER = "rendering/sdf_renderer", "simulation/comet", "features/sparse/explicit_activation"
LEFT = {
    "algorithm/poisson_disk_sampling": "ti.ui",
    "rendering/cornell_box": "ti.ui",
    "rendering/simple_texture": "texture",
    "rendering/taichi_ngp": "ti.ui",
    "simulation/ad_gravity": "autodiff",
    "simulation/fem128": "autodiff",
    "simulation/fem99": "autodiff",
    "simulation/implicit_mass_spring": "sparse solver",
    "simulation/mpm_lagrangian_forces": "autodiff",
}


def drive(implementation, name, *arguments, **options):
    runner = ["-m", "thalweg"] if implementation == "thalweg" else []
    return python(*runner, DRIVER, Path(WHEEL.origin).parent / "examples" / f"{name}.py", *arguments, **options)


def run(implementation, name, frames, folder, *start):
    out = folder / f"{implementation}.npz"
    drive(implementation, name, str(frames), out, *start, cwd=folder, timeout=600)
    with np.load(out) as saved:
        arrays = dict(saved)
    if implementation == "thalweg":  # they are large, and pytest keeps its folders
        for path in folder.glob("*.npz"):
            path.unlink()
    return arrays


def compare(key, ours, theirs, example):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), key
    assert np.isfinite(ours).all(), key
    if example.is_random and key.startswith(("start.", "frame.0.")):
        return
    if key.endswith(".picture"):
        # Taichi draws NaN around a line of no length, and that is never off.
        is_off = (abs(ours.clip(0, 1) - theirs.clip(0, 1)) > 0.03).any(2)
        assert is_off.mean() <= max(example.outliers, 2e-4), key
        return
    variable = key.partition(".")[2]
    if key.startswith("end.") and key.rpartition(".")[2] in example.stale.split():
        return
    if set(key.split(".")) & set(example.unordered.split()):
        ours, theirs = np.sort(ours, None), np.sort(theirs, None)
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    if variable in example.noise.split():
        assert max(abs(ours).max(), abs(theirs).max()) < 1e-2, key
    elif ours.size:
        is_off = abs(ours - theirs) > example.tolerance * abs(theirs).max()
        assert is_off.mean() <= example.outliers, key


def test_every_example_is_run_or_has_a_reason():
    top = Path(WHEEL.origin).parent / "examples"
    paths = [
        path
        for folder in ("simulation", "rendering", "algorithm", "features/sparse")
        for path in (top / folder).rglob("*.py")
    ]
    assert sorted(str(path.relative_to(top).with_suffix("")) for path in paths) == sorted(
        [*RUN, PATH_TRACER, COMET, PRINTER, *LEFT]
    )


@pytest.mark.parametrize("name", RUN)
def test_two_frames_match_taichi(name, tmp_path):
    example = RUN[name]
    theirs = run("taichi", name, 2, tmp_path)
    ours = run("thalweg", name, 2, tmp_path, *[tmp_path / "taichi.npz"] * example.is_random)
    assert ours.keys() == theirs.keys()
    assert any(key.startswith("end.") and array.size > 1 and array.any() for key, array in theirs.items())
    for key in theirs:
        compare(key, ours[key], theirs[key], example)


def test_the_path_tracer_matches_taichi_on_average(tmp_path):
    """It draws random numbers in every frame, so only the means of blocks of pixels can agree."""
    theirs, ours = (
        run(each, PATH_TRACER, 1, tmp_path)["end.color_buffer"].reshape(16, 80, 9, 80, 3).mean((1, 3))
        for each in ("taichi", "thalweg")
    )
    assert np.linalg.norm(ours - theirs) < 0.02 * np.linalg.norm(theirs)


def test_the_comet_flies_as_in_taichi(tmp_path):
    """Its tail is random, but not the head or the number of particles."""
    theirs, ours = (run(each, COMET, 20, tmp_path) for each in ("taichi", "thalweg"))
    assert ours["end.x"][0] == pytest.approx(theirs["end.x"][0], rel=1e-4)
    assert ours["end.count"] == theirs["end.count"] > 0
    assert ours["end.color"].sum() == pytest.approx(theirs["end.color"].sum(), rel=1e-3)


def test_explicit_activation_prints_what_taichi_does(tmp_path):
    theirs, ours = (
        drive(each, PRINTER, "0", tmp_path / "out.npz").stdout.splitlines() for each in ("taichi", "thalweg")
    )
    assert sorted(ours) == sorted(line for line in theirs if not line.startswith("[Taichi]"))
