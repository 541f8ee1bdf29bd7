"""Where the frames of ti.GUI go with no window, and how they end."""

import re
import sys

import numpy as np
import pytest
import thalweg as ti
from PIL import Image
from processes import environment, python, script


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "THALWEG_GUI_OUTPUT", "THALWEG_GUI_FRAMES", "TI_GUI_SHOW"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


def frames_until_closed(gui):
    while gui.running and gui.frame < 200:
        gui.show()
    return gui.frame


def test_with_no_display_it_says_so_writes_nothing_and_ends(tmp_path, capsys):
    gui = ti.GUI("Lonely", 4)
    assert re.search(
        "'Lonely' has no display.*THALWEG_GUI_OUTPUT.*frame 100.*THALWEG_GUI_FRAMES", capsys.readouterr().err
    )
    assert frames_until_closed(gui) == 100
    assert gui.get_event(gui.EXIT) and gui.event.type == gui.PRESS and not gui.has_key_event()
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variables", "show_gui", "frames", "is_told"),
    [
        ({}, False, 200, False),
        ({"TI_GUI_SHOW": "0"}, True, 200, False),
        ({"THALWEG_GUI_FRAMES": "7"}, False, 7, False),
        ({"THALWEG_GUI_FRAMES": "0"}, True, 200, True),
        ({"THALWEG_GUI_OUTPUT": "out"}, False, 100, True),
    ],
)
def test_the_limit(monkeypatch, capsys, variables, show_gui, frames, is_told):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert frames_until_closed(ti.GUI(res=4, show_gui=show_gui)) == frames
    assert bool(capsys.readouterr().err) == is_told


def test_a_limit_must_be_a_number(monkeypatch):
    monkeypatch.setenv("THALWEG_GUI_FRAMES", "-1")
    with pytest.raises(ValueError, match="THALWEG_GUI_FRAMES must be a whole number, not '-1'"):
        ti.GUI()


def test_a_file_has_the_top_row_first_and_no_widgets(tmp_path):
    gui = ti.GUI(res=(8, 4), background_color=0x112F41, show_gui=False)
    gui.label("unseen")
    gui.circle((7 / 8, 3 / 4), 0xFF8000)
    gui.show(tmp_path / "frame.png")
    expected = np.full((4, 8, 3), [0x11, 0x2F, 0x41])
    expected[0, 7] = 0xFF, 0x80, 0
    assert np.array_equal(Image.open("frame.png"), expected)


def test_a_program_that_ignores_a_close_gets_an_error():
    gui = ti.GUI(res=4, show_gui=False)
    gui.running = False
    with pytest.raises(RuntimeError, match="while gui.running"):
        for _ in range(10):
            gui.show()
    assert gui.frame == 5


def test_an_endless_script_writes_its_frames_and_ends(tmp_path):
    text = """
        import sys, numpy as np, taichi as ti
        print(sorted({"PIL", "pygame"} & set(sys.modules)))
        ti.tools.imshow(np.ones((4, 4)))
        gui = ti.GUI("Endless", 4)
        while True:
            gui.running = True
            gui.clear(gui.frame)
            gui.show()
        """
    env = environment(THALWEG_GUI_OUTPUT="two words/frames", THALWEG_GUI_FRAMES="3")
    done = python("-m", "thalweg", script(tmp_path, text), env=env)
    assert done.stdout == "[]\n"
    assert "two words/frames/gui1-*.png" in done.stderr and "the program ends here" in done.stderr
    blues = {path.stem: Image.open(path).getpixel((0, 0))[2] for path in tmp_path.glob("two words/frames/*")}
    assert blues == {"gui0-000000": 255, "gui1-000000": 0, "gui1-000001": 1, "gui1-000002": 2}
    cut_short = python("-m", "thalweg", script(tmp_path, text), env=environment(THALWEG_GUI_OUTPUT="more"), status=1)
    assert "closed after frame 100" in cut_short.stderr


def test_a_display_that_nobody_sees_is_no_display():
    env = environment(DISPLAY="none", SDL_VIDEODRIVER="offscreen")
    done = python("-c", "import thalweg as ti\nwith ti.GUI(res=4) as gui:\n  while gui.running: gui.show()", env=env)
    assert "has no display" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("library", "module", "line", "advice"),
    [
        ("pygame", "window", "ti.GUI()", "pip install pygame-ce"),
        ("PIL", "files", "ti.tools.imread('a.png')", "pip install pillow"),
        ("PIL", "lettering", "ti.GUI(show_gui=False).text('a', (0, 0))", "pip install pillow"),
    ],
)
def test_an_absent_library_is_named(monkeypatch, library, module, line, advice):
    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"thalweg.gui.{module}", raising=False)
    monkeypatch.delattr(ti.gui, module, raising=False)
    with pytest.raises(ImportError, match=advice):
        eval(line)
