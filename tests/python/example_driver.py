"""Runs one of the examples in Taichi's wheel for a few frames, with no window, and saves what it computed.

Usage: example_driver.py taichi|thalweg simulation/mpm99 FRAMES OUT.npz [START.npz]

| Name in OUT | Holds |
| frame.N.CALL.* | The arguments of the drawing calls of frame N |
| start.* | Every field, array and number that the example's variables reach after frame 0 |
| end.* | The same at the end |

With START, the fields take that file's values after frame 0, so that two runs with different random numbers go on from
one state. Matplotlib's colour maps are replaced by grey, and the clock by a counter.
"""

import importlib.util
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

DRAWING = "arrows circle circles clear line lines rect set_image text triangle triangles"
PAINTING = "arc fill_preserve paint set_line_width set_source_rgb set_source_rgba stroke"
KEYS = "BACKSPACE DOWN ESCAPE EXIT LEFT LMB MOTION MOVE PRESS RELEASE RETURN RIGHT RMB SHIFT SPACE UP"

MOST_CELLS = 1 << 25  # of a field that is saved; a sparse one may be too large for any array

saved = {}
run = types.SimpleNamespace(ti=None, frames=0, namespace=None, start=None)


def reached(name, value, depth=0):
    """The names and values of the fields, arrays and numbers in a value."""
    if isinstance(value, (run.ti.Field, run.ti.Ndarray, run.ti.Matrix, np.ndarray, np.number, int, float)):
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
            saved[path] = np.array(array, np.float32 if isinstance(each, run.ti.Matrix) else None)


def variables(frame):
    """The example's globals, and the locals of its functions that are running."""
    found = dict(run.namespace)
    while frame.f_globals is run.namespace:
        found |= frame.f_locals
        frame = frame.f_back
    return found


class Finished(BaseException):
    pass


class GUI:
    """Records what is drawn. The left button is down in the first frames, while the cursor moves."""

    running = True
    event = None

    def __init__(self, name="", res=512, *args, **options):
        self.res = (res, res) if np.isscalar(res) else tuple(res)
        self.frame = 0
        self._calls = Counter()

    def __getattr__(self, name):
        if name not in DRAWING.split():
            raise AttributeError(name)

        def draw(*args, **options):
            self._calls[name] += 1
            save(f"frame.{self.frame}.{name}.{self._calls[name]}", dict(enumerate(args)) | options)

        return draw

    def get_event(self, *kinds):
        return False

    def get_events(self, *kinds):
        return []

    def is_pressed(self, *keys):
        return self.LMB in keys and self.frame < 2

    def get_cursor_pos(self):
        return 0.4 + 0.02 * self.frame, 0.55

    def slider(self, text, minimum, maximum, step=1):
        return types.SimpleNamespace(value=minimum)

    def button(self, text, event_name=None):
        return text

    def show(self, file=None):
        state = variables(sys._getframe(1))
        if self.frame == 0:
            save("start", state)
            for name, each in reached("start", state) if run.start else ():
                if isinstance(each, run.ti.Field):
                    each.from_numpy(run.start[name])
        self.frame += 1
        if self.frame == run.frames:
            raise Finished(state)


for key in KEYS.split():
    setattr(GUI, key, key)


def imresize(image, width, height=None):
    image = image.to_numpy() if hasattr(image, "to_numpy") else image
    rows, columns = (np.arange(new) * old // new for new, old in zip((width, height or width), image.shape))
    return image[np.ix_(rows, columns)]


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


def stub_sparse_solver(ti):
    """implicit_fem builds a solver that only an option of it uses, and asks Taichi's internals about windows."""
    plain = types.SimpleNamespace
    ti.linalg = plain(SparseMatrixBuilder=lambda *_, **__: None, SparseSolver=lambda *_: None)
    ti.types.sparse_matrix_builder = ti.template
    sys.modules["taichi._lib"] = plain(core=plain(GGUI_AVAILABLE=False))


def on_the_cpu(init, arch=None, **options):
    init(run.ti.cpu, **options | {"offline_cache": False, "print_ir": False})


def padded(plain, field, *args, **options):
    """Puts unused memory around a field, for an example whose reads out of range would crash Taichi."""
    return [plain(run.ti.f32, 1 << 14), field(*args, **options), plain(run.ti.f32, 1 << 14)][1]


def without_random(text):
    """oit_renderer draws its one frame from random spheres. Each call becomes another scramble of the sphere's number."""
    factors = itertools.count(37, 14)
    return re.sub(r"ti\.random\(\)", lambda _: f"((i * i + 3) * {next(factors)} % 257 / 257)", text)


def main(implementation, example, frames, out, start=None):
    path = Path(importlib.util.find_spec("taichi").origin).parent / "examples" / f"{example}.py"
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    if implementation == "thalweg":
        from thalweg import alias

        alias.install()
    import taichi as ti

    assert ti.__name__ == implementation
    ti.init = partial(on_the_cpu, ti.init)
    if (implementation, example) == ("taichi", "simulation/eulerfluid2d"):
        ti.field, ti.Vector.field = (partial(padded, ti.field, each) for each in (ti.field, ti.Vector.field))
    ti.GUI, ti.tools = GUI, types.SimpleNamespace(imresize=imresize, imshow=lambda image: save("shown", image))
    if (implementation, example) == ("thalweg", "simulation/implicit_fem"):
        stub_sparse_solver(ti)
    ti.profiler = types.SimpleNamespace(print_kernel_profiler_info=lambda: None)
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
    run.ti, run.frames, run.start = ti, int(frames), start and np.load(start)
    try:
        exec(compile(text, str(path), "exec"), state)  # noqa: S102
    except Finished as finished:
        (state,) = finished.args
    save("end", state)
    np.savez(out, **saved)


if __name__ == "__main__":
    main(*sys.argv[1:])
