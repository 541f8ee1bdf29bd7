"""Runs one of the examples in Taichi's wheel for a few frames, with no window, and saves what it computed.

Usage: python [-m thalweg] example_driver.py EXAMPLE.py FRAMES OUT.npz [START.npz]

| Name in OUT | Holds |
| frame.N.CALL.* | The arguments of the drawing calls of frame N |
| frame.N.picture | What ti.GUI made of them, without the text, whose font differs |
| start.* | Every field, array and number that the example's variables reach after frame 0 |
| end.* | The same at the end |

With START, the fields take that file's values after frame 0, so that two runs with different random numbers go on from
one state. Matplotlib's colour maps are replaced by grey, and the clock by a counter.
"""

import itertools
import linecache
import os
import random
import re
import sys
import time
import types
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import taichi as ti

DRAWING = "arrows circle circles clear line lines rect set_image text triangle triangles"
PAINTING = "arc fill_preserve paint set_line_width set_source_rgb set_source_rgba stroke"

MOST_CELLS = 1 << 25  # of a field that is saved; a sparse one may be too large for any array

saved = {}
run = types.SimpleNamespace(frames=0, namespace=None, start=None)


def reached(name, value, depth=0):
    """The names and values of the fields, arrays and numbers in a value."""
    if isinstance(value, (ti.Field, ti.Ndarray, ti.Matrix, np.ndarray, np.number, int, float)):
        yield name, value
    elif isinstance(value, (dict, list, tuple)) and depth < 4:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if not str(key).startswith("__"):
                yield from reached(f"{name}.{key}", each, depth + 1)
    elif type(value).__module__ == "__main__" and not isinstance(value, GUI) and hasattr(value, "__dict__"):
        yield from reached(name, vars(value), depth)


def save(name, value):
    for path, each in reached(name, value):
        if np.prod(getattr(each, "shape", ()), dtype=float) > MOST_CELLS:
            continue
        array = each.to_numpy() if hasattr(each, "to_numpy") else each
        if isinstance(array, dict):
            save(path, array)
        else:
            # Taichi's host matrices have a type, and Thalweg's hold Python's numbers.
            saved[path] = np.array(array, np.float32 if isinstance(each, ti.Matrix) else None)


def variables(frame):
    """The example's globals, and the locals of its functions that are running."""
    found = dict(run.namespace)
    while frame.f_globals is run.namespace:
        found |= frame.f_locals
        frame = frame.f_back
    return found


class Finished(BaseException):
    pass


class GUI(ti.GUI):
    """Records what is drawn on it. The left button is down in the first frames, while the cursor moves."""

    def __init__(self, *args, **options):
        self.calls = Counter()
        super().__init__(*args, **options)

    def is_pressed(self, *keys):
        return self.LMB in keys and self.frame < 2

    def get_cursor_pos(self):
        return 0.4 + 0.02 * self.frame, 0.55

    def show(self, file=None):
        state = variables(sys._getframe(1))
        if self.frame == 0:
            save("start", state)
            for name, each in reached("start", state) if run.start else ():
                if isinstance(each, ti.Field):
                    each.from_numpy(run.start[name])
        save(f"frame.{self.frame}.picture", self.get_image()[..., :3])
        super().show(file)
        if self.frame == run.frames:
            raise Finished(state)


def recording(name):
    def draw(gui, *args, **options):
        if sys._getframe(1).f_globals is run.namespace:
            gui.calls[name] += 1
            save(f"frame.{gui.frame}.{name}.{gui.calls[name]}", dict(enumerate(args)) | options)
        if name != "text":
            getattr(super(GUI, gui), name)(*args, **options)

    return draw


for method in DRAWING.split():
    setattr(GUI, method, recording(method))


def grey(values):
    return np.stack([values] * 4, axis=-1)


def stub_matplotlib():
    plain = types.SimpleNamespace
    matplotlib = sys.modules["matplotlib"] = types.ModuleType("matplotlib")
    matplotlib.cm = plain(get_cmap=lambda name: grey, plasma=grey, ScalarMappable=lambda **_: plain(to_rgba=grey))
    matplotlib.colors = plain(Normalize=dict, LinearSegmentedColormap=plain(from_list=lambda *_: None))


def stub_imaging():
    """circle_packing_image gets a small picture, a bowl of distances to its edges, and a canvas that draws nothing."""
    plain, nothing = types.SimpleNamespace, lambda *_, **__: None
    picture = np.zeros((120, 160, 3), np.uint8)
    distances = np.hypot(*np.ogrid[-60:60, -80:80]).astype(np.float32) / 3
    cv2 = sys.modules["cv2"] = plain(INTER_AREA=0, INTER_CUBIC=0, COLOR_BGR2RGB=0, DIST_L2=0)
    cv2.imread = cv2.resize = cv2.cvtColor = cv2.Canny = cv2.GaussianBlur = lambda *_, **__: picture
    cv2.distanceTransform = lambda *_: distances
    canvas = plain(**dict.fromkeys(PAINTING.split(), nothing))
    surface = plain(get_data=lambda: bytes(120 * 160 * 4))
    sys.modules["cairo"] = plain(FORMAT_RGB24=0, ImageSurface=lambda *_: surface, Context=lambda _: canvas)
    pyplot = plain(tight_layout=nothing, axis=nothing, imshow=nothing, show=nothing)
    sys.modules["matplotlib.pyplot"] = sys.modules["matplotlib"].pyplot = pyplot


def stub_sparse_solver():
    """implicit_fem builds a solver that only an option of it uses, and asks Taichi's internals about windows."""
    plain = types.SimpleNamespace
    ti.linalg = plain(SparseMatrixBuilder=lambda *_, **__: None, SparseSolver=lambda *_: None)
    ti.types.sparse_matrix_builder = ti.template
    sys.modules["taichi._lib"] = plain(core=plain(GGUI_AVAILABLE=False))


def on_the_cpu(init, arch=None, **options):
    init(ti.cpu, **options | {"offline_cache": False, "print_ir": False})


def padded(plain, field, *args, **options):
    """Puts unused memory around a field, for an example whose reads out of range would crash Taichi."""
    return [plain(ti.f32, 1 << 14), field(*args, **options), plain(ti.f32, 1 << 14)][1]


def without_random(text):
    """oit_renderer draws its one frame from random spheres. Each call becomes another scramble of the sphere's number."""
    factors = itertools.count(37, 14)
    return re.sub(r"ti\.random\(\)", lambda _: f"((i * i + 3) * {next(factors)} % 257 / 257)", text)


def main(file, frames, out, start=None):
    path = Path(file)
    implementation, example = ti.__name__, f"{path.parent.name}/{path.stem}"
    # Under fast_gui, Taichi's get_image writes past its buffer.
    os.environ.update(TI_GUI_SHOW="0", TI_GUI_FAST="0")
    ti.init = partial(on_the_cpu, ti.init)
    if (implementation, example) == ("taichi", "simulation/eulerfluid2d"):
        ti.field, ti.Vector.field = (partial(padded, ti.field, each) for each in (ti.field, ti.Vector.field))
    ti.GUI = GUI
    ti.tools.imshow = lambda image: save("shown", image)  # Taichi's waits for a key
    if (implementation, example) == ("thalweg", "simulation/implicit_fem"):
        stub_sparse_solver()
    stub_matplotlib()
    if "circle_packing" in example:
        stub_imaging()
    time.time_ns = itertools.count(0, 10**7).__next__
    if example in ("algorithm/marching_squares", "algorithm/mgpcg_advanced"):
        time.perf_counter = time.time = lambda: 0.0
    text = without_random(path.read_text()) if "oit_renderer" in example else path.read_text()
    linecache.cache[str(path)] = (
        len(text),
        None,
        text.splitlines(keepends=True),
        str(path),
    )  # kernels are read from it
    random.seed(0)
    np.random.seed(0)
    sys.argv = [str(path)]
    state = run.namespace = {"__name__": "__main__", "__file__": str(path)}
    run.frames, run.start = int(frames), start and np.load(start)
    try:
        exec(compile(text, str(path), "exec"), state)  # noqa: S102
    except Finished as finished:
        (state,) = finished.args
    save("end", state)
    np.savez(out, **saved)


if __name__ == "__main__":
    main(*sys.argv[1:])
