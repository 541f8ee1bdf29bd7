"""Small programs with known results. Each is a function of `ti`, so that it runs on Thalweg and on Taichi alike."""

import importlib
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Case:
    program: Callable
    expected: object
    options: dict
    printed: bool  # what is expected is the output, not the result
    extension: bool  # Taichi refuses it or gets it wrong, and it means what it does in Python


_CASES = {}


def gives(expected, *, printed=False, extension=False, **options):
    """The options are ti.init's, with types by name."""

    def register(program):
        name = f"{program.__module__.rpartition('.')[2]}.{program.__name__}"
        _CASES[name] = Case(program, expected, options, printed, extension)
        return program

    return register


def cases():
    for module in pkgutil.iter_modules(__path__):
        if module.name != "on_taichi":
            importlib.import_module(f"{__name__}.{module.name}")
    return _CASES


def options_for(ti, case):
    return {name: getattr(ti, value) if isinstance(value, str) else value for name, value in case.options.items()}


def plain(value):
    """As lists, dicts, strings and numbers."""
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    for method in ("to_dict", "to_list", "to_numpy"):
        if hasattr(type(value), method):
            return plain(getattr(value, method)())
    return int(value) if isinstance(value, bool) else value


def agree(a, b):
    """Floats agree to five digits, and never with an integer."""
    if type(a) is not type(b):
        return False
    if isinstance(a, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, dict):
        return agree(list(map(list, a.items())), list(map(list, b.items())))
    return math.isclose(a, b, rel_tol=2e-5, abs_tol=1e-6) if isinstance(a, float) else a == b
