"""The images and videos of ti.tools."""

import json
import shutil
import types

import IPython
import IPython.display
import numpy as np
import pytest
import thalweg as ti
from PIL import Image, ImageSequence
from processes import run

NOISE = np.random.default_rng(0).integers(0, 256, (6, 4, 4), np.uint8)


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "channels"), [("a.png", 1), ("a.png", 3), ("a.PNG", 4), ("a.bmp", 3)])
def test_a_file_keeps_its_image_with_y_upwards(name, channels):
    image = NOISE[..., :channels]
    ti.tools.imwrite(image, name)
    assert np.array_equal(np.atleast_3d(Image.open(name)), image.swapaxes(0, 1)[::-1])
    read = ti.tools.imread(name)
    assert np.array_equal(read, image) and read.dtype == np.uint8 and read.flags.writeable


def test_a_jpeg_drops_alpha_and_stays_close():
    ti.tools.imwrite(NOISE, "a.jpg")
    assert abs(ti.tools.imread("a.jpg").astype(int) - NOISE[..., :3]).mean() < 8


@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        (ti.f32, [-1, 0.5, 1, 7, np.nan], [0, 127, 255, 255, 0]),
        (ti.f64, [-np.inf, 0.999, np.inf], [0, 254, 255]),
        (ti.u16, [255, 256, 65535], [0, 1, 255]),
        (ti.u32, [2**31, 2**32 - 1], [128, 255]),
    ],
)
def test_a_field_becomes_bytes(reference, dtype, values, expected):
    field = ti.field(dtype, (len(values), 1))
    for i, value in enumerate(values):
        field[i, 0] = value
    ti.tools.imwrite(field, "a.png")
    assert ti.tools.imread("a.png").ravel().tolist() == expected


def test_files_of_other_kinds_are_read_as_bytes():
    red = Image.new("RGB", (1, 1), (255, 0, 0))
    kinds = [
        (red.convert("P"), 0, [255, 0, 0]),
        (red, 4, [255, 0, 0, 255]),
        (red, 1, [76]),
        (Image.new("1", (1, 1), 1), 0, [255]),
        (Image.new("LA", (1, 1), (9, 5)), 0, [9, 5]),
        (Image.new("I;16", (1, 1), 0x4000), 3, [64] * 3),
    ]
    for image, channels, expected in kinds:
        image.save("a.png")
        assert ti.tools.imread("a.png", channels).tolist() == [[expected]]


def test_resizing_repeats_or_skips_pixels():
    assert np.array_equal(ti.tools.imresize(NOISE, 12, 2), NOISE.repeat(2, 0)[:, ::2])
    assert ti.tools.imresize(np.array([[1, -2], [3, 4]]), 3).tolist() == [[1, 1, -2], [1, 1, -2], [3, 3, 4]]


def test_a_notebook_shows_an_image_in_its_cell(monkeypatch):
    shown = []
    monkeypatch.setattr(IPython, "get_ipython", lambda: types.SimpleNamespace(kernel=None))
    monkeypatch.setattr(IPython.display, "display", shown.append)
    ti.tools.imshow(NOISE)
    assert np.array_equal(*shown, NOISE[..., :3].swapaxes(0, 1)[::-1])


def greys(*levels, size=(6, 4)):
    return [np.full(size, level, np.uint8) for level in levels]


def test_a_number_in_a_videos_name_is_no_extension(tmp_path):
    assert ti.tools.VideoManager(tmp_path, "run_0.5").get_output_filename(".gif") == str(tmp_path / "run_0.5.gif")


def test_frames_become_a_gif(tmp_path):
    negative = types.SimpleNamespace(process=lambda image: 255 - image)
    video = ti.tools.VideoManager(tmp_path / "out", "film.avi", 12, 8, negative, framerate=10, automatic_build=False)
    video.write_frames(greys(0, 50, 100, 150))
    frames = tmp_path / video.get_frame_directory()
    assert sorted(path.name for path in (tmp_path / "out/frames").iterdir()) == [f"00000{i}.png" for i in range(4)]
    video.make_video(mp4=False)
    assert video.get_output_filename(".gif") == str(tmp_path / "out/film.gif")
    gif = Image.open("out/film.gif")
    assert (gif.size, gif.info["duration"]) == ((12, 8), 100)
    assert [each.convert("L").getpixel((0, 0)) for each in ImageSequence.Iterator(gif)] == [255, 205, 155, 105]
    (frames / "other.png").touch()
    video.clean_frames()
    assert [path.name for path in frames.iterdir()] == ["other.png"]


def test_a_video_is_built_at_the_fourth_frame_and_needs_ffmpeg(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    video = ti.tools.VideoManager("out")
    video.write_frames(greys(0, 1, 2))
    with pytest.raises(RuntimeError, match="needs the program ffmpeg"):
        video.write_frames(greys(3))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_frames_become_an_mp4(tmp_path):
    """The folder has an awkward name, and holds the frames of a longer run."""
    folder = "-a: 100% 'odd' name"
    for count in (9, 5):
        video = ti.tools.VideoManager(folder, framerate=10, automatic_build=False)
        video.write_frames(greys(*range(count), size=(33, 17)))
        video.make_video(gif=False)
    probe = run("ffprobe", "-show_streams", "-of", "json", tmp_path / video.get_output_filename(".mp4"), timeout=60)
    (stream,) = json.loads(probe.stdout)["streams"]
    assert [stream[key] for key in ("width", "height", "nb_frames", "r_frame_rate")] == [32, 16, "5", "10/1"]
    shutil.rmtree(video.get_frame_directory())
    with pytest.raises(RuntimeError, match="ffmpeg could not"):
        video.make_video(gif=False)


MISTAKES = [
    ("imwrite(NOISE, 'a')", ValueError, "ends in its format"),
    ("imwrite(NOISE, 'a.xyz')", ValueError, "xyz"),
    ("imwrite(NOISE, 'absent/a.png')", FileNotFoundError, "absent"),
    ("imwrite(NOISE[..., :2], 'a.png')", ValueError, "not 2"),
    ("imwrite(NOISE.astype(int), 'a.png')", ValueError, "not int64"),
    ("imwrite(NOISE[:0], 'a.png')", ValueError, r"shape \(0, 4, 4\)"),
    ("imread('absent.png')", FileNotFoundError, "absent.png"),
    ("imread(__file__)", OSError, "test_tools.py"),
    ("imread('a.png', 5)", ValueError, "channels"),
    ("imresize(NOISE, 2.5)", ValueError, "whole number"),
    ("imresize(NOISE.ravel(), 2)", ValueError, "a width and a height"),
    ("VideoManager('out', width=4)", ValueError, "width and height"),
    ("VideoManager('out', framerate=0)", ValueError, "framerate"),
    ("VideoManager('out').make_video()", RuntimeError, "write_frame"),
]


@pytest.mark.parametrize(("call", "kind", "message"), MISTAKES)
def test_a_mistake_is_named(call, kind, message):
    with pytest.raises(kind, match=message):
        eval(f"ti.tools.{call}")
