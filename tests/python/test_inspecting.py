"""The timeline, the profile, the picture of the graph, and the search for races."""

import itertools
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import thalweg as ti
from conftest import BACKEND
from processes import environment, python, script

on_the_cpu = pytest.mark.skipif(bool(BACKEND), reason="only the CPU does this")

AWKWARD = '"</text><script>&amp;\\ \x01\n%s $(id) é'


@ti.kernel
def ramp(x: ti.template()):
    for i in x:
        x[i] = i


@ti.kernel
def double(x: ti.template()):
    for i in x:
        x[i] *= 2


@ti.kernel
def mirror(y: ti.template(), x: ti.template()):
    for i in y:
        y[i] = x[y.shape[0] - 1 - i]


@ti.program
def twice(x: ti.template()):
    for _ in range(2):
        double(x)


def work(x, y):
    ramp(x), double(x), double(x), mirror(y, x)


def fields(size=256):
    return ti.field(ti.i32, shape=size, name=AWKWARD), ti.field(ti.i32, shape=size, name="y")


# ---- The timeline ----


@pytest.fixture
def traced(start, monkeypatch, tmp_path):
    """Starts a program, and gives its slices so far, each with the name of its track."""

    def slices():
        (path,) = tmp_path.glob("trace*.json")
        events = json.loads(path.read_text(encoding="utf-8"))
        tracks = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
        return [each | {"track": tracks[each["tid"]]} for each in events if each["ph"] == "X"]

    monkeypatch.setenv("THALWEG_TRACE", str(tmp_path / "trace.json"))
    start("async", cpu_max_num_threads=2)
    return slices


def test_the_timeline_has_each_kind_of_work(traced):
    x, y = fields()
    work(x, y)
    ti.host_task(np.sum, ti.reads(y))
    twice(x).result()
    assert x.to_numpy()[1] == 16
    slices = traced()
    names = {kind: [each["name"] for each in slices if each["cat"] == kind] for kind in {s["cat"] for s in slices}}
    assert {"compile", "wait"} < set(names)
    assert "flush 4 launches" in names["flush"] and f"read {AWKWARD}" in names["copy"]
    assert (names["host task"], names["program"]) == (["sum"], ["twice"])
    first, second = (next(each for each in slices if each["name"] == name) for name in ("ramp + double x2", "mirror"))
    assert first["ts"] + first["dur"] <= second["ts"] + 0.001
    assert second["args"]["detail"] == f"{__file__}:{mirror._function.__code__.co_firstlineno + 2}"
    assert second["track"].startswith("device queue") == bool(BACKEND)


def test_the_slices_of_a_track_nest(traced):
    x, y = fields(256 if BACKEND else 1 << 20)
    for _ in range(5):
        work(x, y), ti.sync()
    ordered = sorted(traced(), key=lambda each: (each["tid"], each["ts"], -each["dur"]))
    assert sum(each["name"] == "mirror" for each in ordered) >= 5
    for _, track in itertools.groupby(ordered, lambda each: each["tid"]):
        ends = []
        for each in track:
            begin, end = round(1000 * each["ts"]), round(1000 * each["ts"]) + round(1000 * each["dur"])
            ends = [outer for outer in ends if outer > begin]
            assert begin >= 0 and all(end <= outer for outer in ends)
            ends.append(end)


@on_the_cpu
def test_each_context_has_a_file_that_is_whole_after_a_crash(tmp_path):
    text = """
        import os, thalweg as ti
        for size in 4, 8:
            ti.init()
            ti.field(ti.f32, shape=size, name=f"x{size}").to_numpy()
        os._exit(0)
        """
    python(script(tmp_path, text), env=environment(THALWEG_TRACE="my trace.json"), cwd=tmp_path)
    for name, last in {"my trace.json": "read x4", "my trace.2.json": "read x8"}.items():
        assert json.loads((tmp_path / name).read_text())[-1]["name"] == last


def test_a_trace_that_cannot_be_written_is_refused(start, monkeypatch, tmp_path):
    monkeypatch.setenv("THALWEG_TRACE", str(tmp_path / "absent" / "trace.json"))
    with pytest.raises(ti.TaichiRuntimeError, match=r"the trace cannot be written to .*trace.json: No such file"):
        start("async")


# ---- The profile ----


def test_the_profile_counts_tasks_by_their_kernels(start, capsys):
    start("async", kernel_profiler=True)
    x, y = fields()
    mirror(x, y)
    ti.profiler.clear_kernel_profiler_info()
    for _ in range(3):
        work(x, y), ti.flush()
    ti.profiler.print_kernel_profiler_info()
    rows = re.findall(r"([\d.]+)% +([\d.]+) +(\d+)(?: +[\d.]+){3}  (.*), at", capsys.readouterr().out)
    assert {name: runs for _, _, runs, name in rows} == {"ramp + double x2": "3", "mirror": "3"}
    assert sum(float(row[0]) for row in rows) == pytest.approx(100, abs=0.11) and float(rows[0][0]) >= 50
    times = [ti.profiler.query_kernel_profiler_info(name) for name in ("double", "mirror", "ram")]
    assert [each.counter for each in times] == [3, 3, 0] and 0 < times[0].min <= times[0].avg <= times[0].max
    assert ti.profiler.get_kernel_profiler_total_time() == pytest.approx(3 * (times[0].avg + times[1].avg) / 1000)


def test_a_query_counts_a_kernel_in_each_of_its_forms(start):
    start("async", kernel_profiler=True)
    x, y = fields()

    @ti.kernel
    def length(out: ti.template()):
        out[0] = out[1]

    @ti.program
    def run():
        length(x), mirror(y, x), length(y)

    for _ in range(3):
        ramp(x), ti.sync()
        work(x, y), ti.sync()
    run()
    times = ti.profiler.query_kernel_profiler_info("ramp")
    assert times.counter == 6 and times.min <= times.avg <= times.max
    assert ti.profiler.query_kernel_profiler_info("length").counter == 2


def test_the_profile_must_be_asked_for(async_mode):
    with pytest.warns(UserWarning, match="kernel_profiler=True"):
        assert ti.profiler.get_kernel_profiler_total_time() == 0
    with pytest.raises(ti.UnsupportedError, match="THALWEG_TRACE"):
        ti.profiler.print_kernel_profiler_info("trace")


# ---- The picture ----


def test_a_notebook_shows_the_graph(async_mode):
    x, y = fields()
    ramp(y), work(x, y)
    shown, _ = pytest.importorskip("IPython.core.formatters").DisplayFormatter().format(ti.explain())
    picture = ElementTree.fromstring(shown["image/svg+xml"])
    assert {each.tag.split("}")[1] for each in picture.iter()} == {"svg", "rect", "text", "g", "title", "path"}
    boxes = [(group[1].get("fill"), group[0].text) for group in picture if len(group) == 4]
    assert [fill for fill, _ in boxes] == ["#dfd", "#eef", "#ccc", "#eef", "#eef", "#eef", "#eef"]
    assert "from tasks 1 2 3" in boxes[0][1] and re.sub("[\x01\n]", " ", AWKWARD) in boxes[0][1]
    arcs = [group[0].text for group in picture if len(group) == 3]
    assert len(arcs) == 5 and "WAW y.value" in arcs


# ---- Races ----


def smear(x):
    @ti.kernel
    def smear():
        for i in range(1, x.shape[0]):
            before = x[i - 1]
            x[i] = before + 1

    smear()
    ti.sync()


@on_the_cpu
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_debug_finds_a_race(start, mode):
    start(mode, debug=True)
    read, write = (f"test_inspecting.py:{smear.__code__.co_firstlineno + line}:" for line in (4, 5))
    with pytest.raises(ti.TaichiAssertionError, match=rf"{read}.* a race on x\[1\]: .* another writes it at .*{write}"):
        smear(ti.field(ti.i32, shape=64))


@on_the_cpu
@pytest.mark.parametrize("options", [{"check_races": False}, {"cpu_max_num_threads": 1}])
def test_the_search_can_be_left_out(start, options):
    start("async", debug=True, **options)
    x = ti.field(ti.i32, shape=64)
    smear(x)
    assert x[1] == 1


@pytest.mark.skipif(not BACKEND, reason="it needs a device")
def test_a_device_says_that_it_does_not_search(start):
    with pytest.warns(UserWarning, match="races are looked for only on the CPU"):
        start("async", debug=True)
