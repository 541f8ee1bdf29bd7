"""The Python benchmarks at tiny sizes, for their checks and their command line. Nothing here judges a time."""

import json
import shutil

import pytest
from processes import ROOT, environment, python

MAIN = ROOT / "perf" / "python" / "main.py"


def run_small(folder, *cases, main=MAIN, status=0, **variables):
    (folder / "temporary").mkdir()
    env = environment(TMPDIR=str(folder / "temporary"), **variables)
    done = python(main, "--small", "--json", folder / "out.json", *cases, env=env, status=status, timeout=280)
    assert not list((folder / "temporary").iterdir())
    whole = json.loads((folder / "out.json").read_text())
    return done.stdout, whole, {case["name"]: case for case in whole["cases"]}


def test_each_kind_of_case(tmp_path):
    """The environment sets every side's threads, but cannot put both of Thalweg's sides in one mode."""
    names = ["cg", "program-64", "program-plan", "launch", "import", "first-step"]
    table, whole, cases = run_small(tmp_path, *names, THALWEG_ASYNC="0", THALWEG_THREADS="3")
    assert list(cases) == names and all(f"\n{name} " in table for name in names)
    assert whole["threads"] == 3
    assert cases["cg"]["tasks"]["async"] < cases["cg"]["tasks"]["sync"]
    assert cases["cg"]["checks"]["async - float64"]["holds"]
    assert cases["launch"]["tasks"]["sync"] == cases["launch"]["size"]
    assert ("async - taichi" in cases["launch"]["checks"]) == bool(whole["taichi"])
    assert cases["import"]["figures"]["seconds beyond NumPy's import"]["limit"] == 0.1
    assert cases["first-step"]["compiles"]["async"] > 0
    assert cases["first-step"]["checks"]["compiles, warm"]["value"] == 0


@pytest.mark.slow
def test_every_workload_is_a_case_and_right(tmp_path):
    _, _, cases = run_small(tmp_path)
    for path in (ROOT / "perf" / "workloads").glob("*.py"):
        assert cases[path.stem]["checks"] and cases[path.stem]["correct"]


def test_a_wrong_result_fails_the_run(tmp_path):
    copy = shutil.copytree(MAIN.parent, tmp_path / "perf" / "python")
    (copy.parent / "workloads").mkdir()
    (copy.parent / "workloads" / "heat.py").write_text(
        "import os, numpy\nSMALL = 1\ndef build(ti, n): return int, lambda: numpy.array([os.getpid()])\n"
    )
    table, _, cases = run_small(tmp_path, "heat", main=copy / "main.py", status=1)
    assert "WRONG" in table and not cases["heat"]["correct"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["chian"], "chian is not a case"), (["--rounds", "0"], "number of rounds"), (["--json", "a/b"], "No such file")],
)
def test_mistakes_are_refused(arguments, message, tmp_path):
    assert message in python(MAIN, "--small", *arguments, status=2, cwd=tmp_path).stderr
