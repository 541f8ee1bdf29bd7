"""Running Python programs in processes of their own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import thalweg

ROOT = Path(__file__).resolve().parents[2]
# Only a guard against hanging.
PATIENCE = 15


def environment(**variables):
    """It imports the same thalweg as the tests do, and has none of the variables that override ti.init."""
    overrides = ("THALWEG_BACKEND", "THALWEG_ASYNC", "THALWEG_THREADS", "TI_ARCH", "TI_DEBUG", "PYTHONSTARTUP")
    kept = {name: value for name, value in os.environ.items() if name not in overrides}
    return kept | {"PYTHONPATH": str(Path(thalweg.__file__).parents[1])} | variables


def run(*command, status=0, env=None, timeout=PATIENCE, **options):
    """With a `status` of None, any will do."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    env = env or environment()
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=timeout, check=False, **options)
    assert status in (None, done.returncode), f"status {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def compile_c(*arguments, **options):
    """With the library that the package was built beside."""
    build = Path(thalweg.__file__).parents[2]
    run("cc", f"-I{ROOT / 'include'}", *arguments, f"-L{build}", f"-Wl,-rpath,{build}", "-lthalweg", "-lm", **options)


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def script(folder, *texts, name="script.py"):
    path = folder / name
    path.write_text("".join(map(textwrap.dedent, texts)), encoding="utf-8")
    return path
