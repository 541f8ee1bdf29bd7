"""ti.GUI in a real window, on an X server of the test's own, with a keyboard and a mouse worked from outside."""

import ast
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from processes import PATIENCE, environment
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")

# It evaluates each line of its input, and prints the value.
OBEDIENT = """
import sys, numpy as np, thalweg as ti

def events(gui, count, *wanted):
    found = []
    while len(found) < count:
        gui.show()
        found += gui.get_events(*wanted)
    return [(event.type.name, event.key, event.pos, event.delta, event.modifier) for event in found]

for line in sys.stdin:
    print(repr(eval(line)), flush=True)
"""


@pytest.fixture(scope="module")
def display():
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(writer)
            with open(reader) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield Display(f":{number}")
        finally:
            server.terminate()


def eventually(look):
    """The server and the program go at their own pace. The deadline only guards against hanging."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class User:
    def __init__(self, display, program):
        self.display, self.program = display, program

    def tell(self, expression):
        print(expression, file=self.program.stdin, flush=True)

    def answer(self):
        os.set_blocking(self.program.stdout.fileno(), False)
        return ast.literal_eval(eventually(self.program.stdout.readline))

    def ask(self, expression):
        self.tell(expression)
        return self.answer()

    def windows(self):
        return [each for each in self.display.screen().root.query_tree().children if each.get_attributes().map_state]

    def open(self, name, arguments):
        before = self.windows()
        self.ask(f"({name} := ti.GUI({arguments})).show()")
        (window,) = eventually(lambda: [each for each in self.windows() if each not in before])
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self.display.sync()
        return window

    def sees(self, window, x, y):
        """The colour, at a place counted from the upper left."""
        return int(np.frombuffer(window.get_image(x, y, 1, 1, X.ZPixmap, 0xFFFFFF).data, np.uint32)[0]) & 0xFFFFFF

    def does(self, kind, *details, **place):
        for detail in details or [0]:
            code = self.display.keysym_to_keycode(XK.string_to_keysym(detail)) if isinstance(detail, str) else detail
            xtest.fake_input(self.display, kind, code, **place)
        self.display.sync()

    def points(self, window, x, y):
        corner = window.get_geometry()
        self.does(X.MotionNotify, x=corner.x + x, y=corner.y + y)

    def clicks(self, button):
        self.does(X.ButtonPress, button)
        self.does(X.ButtonRelease, button)

    def closes(self, window):
        """As a window manager does."""
        protocols, delete = map(self.display.intern_atom, ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
        window.send_event(ClientMessage(window=window, client_type=protocols, data=(32, [delete, 0, 0, 0, 0])))
        self.display.sync()


@pytest.fixture
def user(display):
    env = environment(DISPLAY=display.get_display_name(), SDL_VIDEODRIVER="x11", SDL_FRAMEBUFFER_ACCELERATION="0")
    env = {name: value for name, value in env.items() if not name.startswith(("THALWEG_GUI_", "TI_GUI_"))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OBEDIENT], env=env, **pipes) as program:
        yield User(display, program)
        program.kill()


def test_pixels_keys_and_the_mouse(user):
    window = user.open("gui", "'Näher', (256, 128), 0x112F41")
    assert window.get_full_text_property(user.display.intern_atom("_NET_WM_NAME")).startswith("Näher")
    assert (window.get_geometry().width, window.get_geometry().height) == (256, 128)
    user.ask("gui.circle((0.25, 0.75), 0xFF8000, 10), gui.show()")
    eventually(lambda: user.sees(window, 64, 32) == 0xFF8000)
    assert [user.sees(window, *place) for place in ((64, 96), (192, 32), (76, 32))] == [0x112F41] * 3

    user.points(window, 64, 31)
    here, still = (0.25, 0.75), (0, 0)
    eventually(lambda: user.ask("events(gui, 1)")[-1] == ("Move", "Motion", here, still, []))
    assert user.ask("gui.get_cursor_pos()") == here
    user.does(X.KeyPress, "Shift_L", "a")
    assert user.ask("events(gui, 2)") == [("Press", "Shift_L", here, still, []), ("Press", "a", here, still, ["Shift"])]
    assert user.ask("[gui.is_pressed(*keys) for keys in ([gui.SHIFT], 'ba', 'b', [gui.CTRL])]") == [
        True,
        True,
        False,
        False,
    ]
    user.does(X.KeyRelease, "a", "Shift_L")
    assert [event[1] for event in user.ask("events(gui, 2, gui.RELEASE)")] == ["a", "Shift_L"]
    assert not user.ask("gui.is_pressed('a', gui.SHIFT)")

    keys = {"ESCAPE": "Escape", "RETURN": "Return", "TAB": "Tab", "BACKSPACE": "BackSpace", "SPACE": "space"}
    keys |= {name: name.title() for name in ("UP", "DOWN", "LEFT", "RIGHT")}
    user.does(X.KeyPress, *keys.values())
    user.does(X.KeyRelease, *keys.values())
    for button in (1, 2, 3):
        user.clicks(button)
    expected = user.ask(f"[getattr(ti.GUI, name) for name in {[*keys, 'LMB', 'MMB', 'RMB']}]")
    assert [event[1] for event in user.ask("events(gui, 12, gui.RELEASE)")] == expected
    for button in (1, 4, 5, 6, 3):
        user.clicks(button)
    wanted = user.ask("events(gui, 4, gui.WHEEL, (gui.RELEASE, gui.RMB))")
    assert [event[3] for event in wanted] == [(0, 120), (0, -120), (120, 0), still]
    user.tell("gui.get_key_event().key")
    user.does(X.KeyPress, "F1")
    user.does(X.KeyRelease, "F1")
    assert user.answer() == "F1"


def test_widgets(user):
    window = user.open("gui", "'Widgets', (400, 200), 0xFF0000")
    assert user.ask("(slider := gui.slider('s', 10, 20)).value, gui.label('l').value") == (10, 0)
    key = user.ask("gui.button('OK')")
    user.points(window, 220, 30)
    user.does(X.ButtonPress, 1)
    user.points(window, 300, 150)
    user.does(X.ButtonRelease, 1)
    user.points(window, 380, 100)
    user.clicks(1)
    assert [event[:2] for event in user.ask(f"events(gui, 2, {key!r})")] == [("Press", key), ("Release", key)]
    assert user.ask("gui.show(), slider.value") == (None, 15)
    eventually(lambda: user.sees(window, 300, 27) == 0xFFFFFF)
    assert user.sees(window, 380, 60) != user.sees(window, 380, 130) == 0xFF0000


def test_each_window_closes_by_itself(user):
    first, second = user.open("a", "'a', 64"), user.open("b", "'b', 64")
    user.closes(first)
    user.ask("b.show()")
    assert user.ask("events(a, 1, a.EXIT)[0][0], a.running, b.get_event(b.EXIT), b.running") == (
        "Press",
        False,
        False,
        True,
    )
    user.ask("a.close()")
    eventually(lambda: user.windows() == [second])
    user.ask("(b := None)")
    eventually(lambda: not user.windows())

    user.tell("ti.tools.imshow(np.ones((32, 16)))")
    (shown,) = eventually(user.windows)
    eventually(lambda: user.sees(shown, 31, 15) == 0xFFFFFF)
    shown.set_input_focus(X.RevertToParent, X.CurrentTime)
    user.does(X.KeyPress, "Escape")
    user.does(X.KeyRelease, "Escape")
    assert user.answer() is None
    eventually(lambda: not user.windows())

    user.program.terminate()
    assert user.program.wait(PATIENCE) == -signal.SIGTERM


def test_the_picture_and_the_cursor_follow_a_window_of_another_size(user):
    """A window manager gives it one, for the full screen or for its tiles."""
    window = user.open("gui", "'Stretched', 64")
    window.configure(x=0, y=0, width=256, height=128)
    user.display.sync()
    frame = "gui.circle((0.75, 0.25), 0xFF8000, 5), gui.show()"
    eventually(lambda: user.ask(frame) and user.sees(window, 192, 96) >> 16 > 0xF0)
    user.points(window, 192, 95)
    eventually(lambda: user.ask("gui.show(), gui.get_cursor_pos()")[1] == (0.75, 0.25))
    assert user.sees(window, 48, 48) == 0
