"""What ti.GUI draws, against a plain painter that visits every pixel for every shape, and against Taichi."""

import importlib.util

import numpy as np
import pytest
import thalweg as ti
from processes import python, script

RES = (48, 32)
GROUND = 0x112F41
X, Y = np.indices(RES)


@pytest.fixture
def gui():
    return ti.GUI("test", RES, GROUND, show_gui=False)


def picture(gui):
    return gui.get_image()[..., :3]


def drawn(gui):
    return abs(picture(gui) - ti.hex_to_rgb(GROUND)).max(2) > 1e-6


def disc(centre, radius):
    return radius - np.hypot(X - centre[0], Y - centre[1])


def stroke(begin, end, radius):
    offset, along = X + 0.5 + (Y + 0.5) * 1j - complex(*begin), complex(*end - begin)
    return radius - abs(offset - (np.clip((offset / along).real, 0, 1) * along if along else 0))


def triangle(*corners):
    edges = zip(corners, np.roll(corners, 1, 0))
    sides = [np.sign((q[0] - p[0]) * (Y + 0.5 - p[1]) - (q[1] - p[1]) * (X + 0.5 - p[0])) for p, q in edges]
    return abs(sum(sides)) == 3


def painted(shares, colors):
    image = np.zeros((*RES, 3)) + ti.hex_to_rgb(GROUND)
    for share, color in zip(shares, colors):
        image += np.clip(share, 0, 1)[..., None] * (ti.hex_to_rgb(color) - image)
    return image


@pytest.mark.parametrize("is_plain", [True, False], ids=["one colour", "many colours"])
@pytest.mark.parametrize(("count", "scale"), [(12, 8), (2500, 1.5), (800, 60)])
@pytest.mark.parametrize("kind", ["circle", "line", "triangle"])
def test_shapes_blend_in_order(gui, kind, count, scale, is_plain):
    """Some lie partly or wholly outside. One call for all and one for each give the same picture."""
    random = np.random.default_rng(count)
    first = random.uniform(-0.2, 1.2, (count, 2)) * RES
    second, third = first + random.normal(0, scale, (2, count, 2))
    second[0], second[1, 0], second[2, 1] = first[0], first[1, 0], first[2, 1]
    radii = random.uniform(-0.1, 0.8, count) * scale
    colors = np.full(count, 0xFF8040) if is_plain else random.integers(0, 1 << 24, count)
    cover, points, sizes = {
        "circle": (disc, [first], {"radius": radii}),
        "line": (stroke, [first, second], {"radius": radii}),
        "triangle": (triangle, [first, second, third], {}),
    }[kind]
    expected = painted(map(cover, *points, *sizes.values()), colors)
    points = [each / RES for each in points]

    getattr(gui, kind + "s")(*points, color=colors, **sizes)
    assert drawn(gui).any() and abs(picture(gui) - expected).max() < 1e-4
    gui.clear()
    for i in range(count):
        getattr(gui, kind)(*(each[i] for each in points), color=colors[i], **{key: radii[i] for key in sizes})
    assert abs(picture(gui) - expected).max() < 1e-4


def test_calls_of_different_kinds_keep_their_order(gui):
    middle, seen = (0.5, 0.5), []
    calls = [
        lambda color: gui.circle(middle, color, 3),
        lambda color: gui.circles([middle], 3, color),
        lambda color: gui.line((0, 0), (1, 1), 3, color),
        lambda color: gui.triangle((0, 0), (1, 0), (0.5, 1), color),
        lambda color: gui.text("I", (0.2, 2.5), 150, color),
        lambda color: gui.set_image(np.zeros((*RES, 3)) + ti.hex_to_rgb(color)),
        gui.clear,
    ]
    for under in calls:
        for over in calls:
            under(0xFF0000)
            over(0x0000FF)
            seen.append(picture(gui)[24, 16].tolist())
    assert seen == [[0, 0, 1]] * 49


def test_shapes_that_are_nowhere_are_left_out(gui):
    far = np.array([[np.nan, 0.5], [0.5, np.inf], [-1e20, 1e20], [1e300, 0], [3, 3]])
    gui.circles(far, 5)
    gui.circle(far[0], radius=5)
    gui.circle((0.5, 0.5), radius=np.nan)
    gui.lines(far, far + 1, 5)
    gui.arrows(far, far)
    gui.triangles(far, far + 1, far + [1, 0])
    gui.circles(np.zeros((0, 2)), palette=[1], palette_indices=[])
    for pos in far:
        gui.text("far", pos)
    gui.text("", (0.5, 0.5))
    assert not drawn(gui).any()
    gui.line((-1e6, 0.5), (1e6, 0.5))
    assert np.array_equal(drawn(gui), (Y == 15) | (Y == 16))


def test_a_shape_hides_what_is_not_a_number(gui):
    gui.set_image(np.full(RES, np.nan))
    gui.circle((0.5, 0.5), 0x00FF00, 3)
    assert picture(gui)[24, 16].tolist() == [0, 1, 0]


def test_fields_and_a_palette(gui, reference):
    places, kinds = ti.Vector.field(2, ti.f32, 2), ti.field(ti.i32, 2)
    places[0], places[1], kinds[0] = (0.25, 0.75), (0.75, 0.25), 1
    gui.circles(places, 2, palette=[0xFF0000, 0x00FF00], palette_indices=kinds)
    gui.circle(places[0] * 0.5, 0x0000FF, 2)
    assert picture(gui)[[12, 36, 6], [24, 8, 12]].tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]


def test_a_rectangle_and_an_arrow_are_lines(gui):
    gui.rect((6 / 48, 28 / 32), (42 / 48, 4 / 32), 1.5, 0xFF0000)
    gui.arrow((0.25, 0.5), (0.5, 0), 1.5, 0xFF0000, tip_scale=0.5, angle=90)
    ends = (
        [6, 28, 42, 28],
        [42, 28, 42, 4],
        [42, 4, 6, 4],
        [6, 4, 6, 28],
        [12, 16, 36, 16],
        [36, 16, 36, 8],
        [36, 16, 36, 24],
    )
    shares = [stroke(*np.reshape(each, (2, 2)), 1.5) for each in ends]
    assert abs(picture(gui) - painted(shares, [0xFF0000] * 7)).max() < 1e-4


def test_grids_have_a_shape_in_each_cell(gui):
    gui.point_field(np.array([[1, 0], [0, 0], [0, 1]]))
    assert np.argwhere(drawn(gui)).tolist() == [[8, 8], [40, 24]]
    vectors = np.zeros((2, 2, 2))
    vectors[1, 1] = -0.25, 0
    for draw, y, left, right in ((gui.arrow_field, 24, 23, 36), (lambda v: gui.vector_field(v, 1), 16, 18, 24)):
        gui.clear()
        draw(vectors)
        assert np.flatnonzero(drawn(gui)[15:, y]).tolist() == list(range(left - 15, right - 14))


def test_text_hangs_from_its_position_the_right_way_up(gui):
    gui.text("L", (0.25, 1), font_size=30, color=0xFFFFFF)
    ink = picture(gui)[..., 0] > 0.5
    (left, bottom), (right, top) = np.argwhere(ink).min(0), np.argwhere(ink).max(0)
    assert (left, bottom, top) == pytest.approx((15, 8, 26), abs=1)
    assert ink[right, bottom] and ink[left, top] and not ink[right, top]


@pytest.mark.parametrize(
    ("dtype", "cell", "expected"),
    [
        (ti.f32, 0.25, [0.25] * 3),
        (ti.f64, [0.25, 2], [0.25, 2, 0]),
        (ti.u8, [255, 51, 0], [1, 0.2, 0]),
        (ti.u16, [0, 65535, 0, 0], [0, 1, 0]),
        (ti.u32, [2**31], [0.5] * 3),
    ],
)
def test_images_of_each_kind(gui, reference, dtype, cell, expected):
    field = ti.Vector.field(len(cell), dtype, RES) if np.ndim(cell) else ti.field(dtype, RES)
    field[40, 3] = cell
    for image in (field, field.to_numpy()):
        gui.clear()
        gui.set_image(image)
        assert gui.get_image()[40, 3].tolist() == pytest.approx([*expected, 1])
        assert np.count_nonzero(picture(gui).any(2)) == 1


@pytest.mark.parametrize("fast_gui", [False, True])
def test_a_frame_starts_clear_or_from_the_last_image(fast_gui):
    gui = ti.GUI(res=RES, background_color=0xFF0000, show_gui=False, fast_gui=fast_gui)
    image = np.full((*RES, 3), 0.5, np.float32)
    gui.set_image(image)
    image[:] = 0
    gui.circle((0.5, 0.5), radius=5)
    assert picture(gui)[[0, 24], [0, 16], 0].tolist() == [0.5, 1] and not image.any()
    gui.show()
    assert gui.frame == 1 and (picture(gui) == (0.5 if fast_gui else [1, 0, 0])).all()


MISTAKES = [
    ("ti.GUI(res=(4, 0))", ValueError, "res must be"),
    ("ti.GUI(res='big')", ValueError, "res must be"),
    ("ti.GUI(res=(4, 4, 3))", ValueError, "res must be"),
    ("gui.clear((1, 0, 0))", TypeError, "rgb_to_hex"),
    ("gui.circles(three, color=(1, 0, 0))", TypeError, "rgb_to_hex"),
    ("gui.circles(three, color='red')", TypeError, "color must hold numbers"),
    ("gui.circle(0.5)", TypeError, "pos must be a point"),
    ("gui.circle((0, 0), radius=None)", TypeError, "radius must be a number"),
    ("gui.circles(np.zeros((3, 3)))", ValueError, r"pos must have the shape \(n, 2\), not \(3, 3\)"),
    ("gui.circles(three, radius=np.ones(2))", ValueError, "each of the 3 shapes"),
    ("gui.circles(three, palette=[1])", ValueError, "together"),
    ("gui.circles(three, palette=[1], palette_indices=[0, -1, 0])", ValueError, "holds -1"),
    ("gui.lines(three, three[:2])", ValueError, "end has 2 points, but begin has 3"),
    ("gui.arrow_field(three)", ValueError, r"\(n, m, 2\)"),
    ("gui.text('a', (0, 0), font_size=0)", ValueError, "font_size"),
    ("gui.set_image(three)", ValueError, r"\(3, 2\), but the GUI is \(48, 32\)"),
    ("gui.set_image(np.zeros(RES, np.int32))", ValueError, "not int32"),
    ("gui.set_image(np.zeros((*RES, 5)))", ValueError, "1 to 4 channels"),
    ("gui.set_image('a.png')", ValueError, "not a str"),
    ("gui.get_event(27)", TypeError, "not 27"),
    ("gui.get_key_event()", RuntimeError, "no window"),
    ("gui.fps_limit = 0", ValueError, "fps_limit"),
    ("gui.slider('a', 2, 1)", ValueError, "from 2 to 1"),
    ("gui.label('a').value = 'b'", TypeError, "must be a number"),
    ("gui.close(); gui.show()", RuntimeError, "close"),
]


@pytest.mark.parametrize(("line", "kind", "message"), MISTAKES)
def test_a_mistake_is_named(gui, line, kind, message):
    with pytest.raises(kind, match=message):
        exec(line, globals(), {"gui": gui, "three": np.zeros((3, 2))})  # noqa: S102


SCENES = """
import sys, numpy as np, taichi as ti
ti.init(arch=ti.cpu)
random = np.random.default_rng(0)
a, b, c = random.uniform(-0.1, 1.1, (3, 300, 2))
near = a + (b - 0.5) / 8
colors, radii = random.integers(0, 1 << 24, 300), random.uniform(0, 9, 300)
vectors = ti.Vector.field(2, float, (20, 10))
vectors.from_numpy(random.normal(0, 0.05, (20, 10, 2)).astype(np.float32))
gui = ti.GUI("scenes", (320, 200), 0x112F41, show_gui=False)
scenes = [
    lambda: gui.circles(a, radii, colors),
    lambda: gui.circle(a[0], 0xFF8000, 40.5),
    lambda: gui.lines(a, near, radii, colors),
    lambda: gui.line(a[0], b[0], 3, 0xFF8000),
    lambda: gui.triangles(a[:20], b[:20], c[:20], colors[:20]),
    lambda: gui.rect((0.1, 0.9), (0.4, 0.3), 3, 0xFF8000),
    lambda: gui.arrows(a, near - a, 2, colors, angle=20, tip_scale=0.4),
    lambda: gui.arrow_field(vectors.to_numpy(), bound=1),
    lambda: gui.point_field(radii.reshape(20, 15)),
    lambda: gui.vector_field(vectors, 2),
    lambda: gui.set_image(ti.tools.imresize(vectors, 320, 200) + 0.5),
    lambda: gui.text("Hello, world", (0.1, 0.8), 30),
]
pictures = []
for scene in scenes:
    scene()
    gui.show("frame.png")
    pictures.append(ti.tools.imread("frame.png"))
np.save(ti.__name__, pictures)
"""


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("taichi"), reason="Taichi is not installed")
def test_pictures_match_taichi(tmp_path):
    for runner in ([], ["-m", "thalweg"]):
        python(*runner, script(tmp_path, SCENES), cwd=tmp_path, timeout=120)
    ours, theirs = (np.load(tmp_path / f"{name}.npy").astype(int) for name in ("thalweg", "taichi"))
    assert (theirs != theirs[:, :1, :1]).any((1, 2, 3)).all()
    assert (abs(ours - theirs)[:-1] > 4).any(3).sum((1, 2)).max() <= 2
    our_ink, their_ink = (np.argwhere(each[-1, ..., 0] > 128) for each in (ours, theirs))
    assert our_ink.min(0) == pytest.approx(their_ink.min(0), abs=2)
    assert our_ink.max(0) == pytest.approx(their_ink.max(0), abs=2, rel=0.03)
