"""The corpus's programs give their known results, in each mode and on Taichi."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
import thalweg as ti
from corpus import agree, cases, options_for, plain

CASES = cases()


@pytest.mark.parametrize("how", ["reference", "async", pytest.param("sync", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CASES)
def test_on_thalweg(start, capsys, name, how):
    case = CASES[name]
    start(how, **options_for(ti, case))
    result = plain(case.program(ti))
    ti.sync()
    if case.printed:
        result = capsys.readouterr().out
    assert agree(result, case.expected), f"{result!r} is not {case.expected!r}"


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("taichi"), reason="Taichi is not installed")
def test_on_taichi(tmp_path):
    output = tmp_path / "results.json"
    subprocess.run([sys.executable, "-m", "corpus.on_taichi", output], cwd=Path(__file__).parent, check=True)
    results = json.loads(output.read_text())
    assert results.keys() == {name for name, case in CASES.items() if not case.extension}
    assert {name: result for name, result in results.items() if not agree(result, CASES[name].expected)} == {}
