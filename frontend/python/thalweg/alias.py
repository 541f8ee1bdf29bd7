"""Making `import taichi` give Thalweg, for programs that cannot be edited."""

from __future__ import annotations

import importlib
import operator
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from .errors import MissingNameError, UnsupportedError, lacks

_REDIRECT = os.path.join(os.path.dirname(__file__), "redirect")


class MissingModuleError(UnsupportedError, ImportError):
    """As UnsupportedError, for an import."""


def _examples() -> ModuleSpec:
    """Finding a package does not import it."""
    wheel = PathFinder.find_spec("taichi", [folder for folder in sys.path if folder != _REDIRECT])
    folders = [os.path.join(each, "examples") for each in (wheel and wheel.submodule_search_locations) or ()]
    if not any(map(os.path.isdir, folders)):
        raise ModuleNotFoundError("taichi.examples comes from Taichi's wheel, which is not installed", name="taichi")
    spec = ModuleSpec("taichi.examples", None, is_package=True)
    spec.submodule_search_locations = folders
    return spec


def _check_not_missing(name: str) -> None:
    try:
        operator.attrgetter(name)(sys.modules["thalweg"])
    except MissingNameError as error:
        raise MissingModuleError(str(error)) from None
    except AttributeError:
        pass


class _Finder:
    """Asked first about every import. `from taichi import x` asks about thalweg.x, since that is the package's name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if name == "taichi.examples":
            return _examples()
        if name == "thalweg.examples":
            return self._same_as(name, "taichi.examples")
        if package not in ("taichi", "thalweg") or rest.startswith("examples."):
            return None
        is_present = not rest or PathFinder.find_spec(name, path) is not None
        if not is_present:
            _check_not_missing(rest)
        if package == "thalweg":
            return None
        if not is_present:
            raise MissingModuleError(lacks(f"module {name}"))
        return self._same_as(name, name.replace("taichi", "thalweg", 1))

    def _same_as(self, name: str, other: str) -> ModuleSpec:
        return ModuleSpec(name, self, loader_state=other)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever its module has left in sys.modules."""
        assert module.__spec__
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)


_finder = _Finder()


def install() -> None:
    """Makes `taichi` and its submodules names for Thalweg's, here and in the processes that multiprocessing spawns.

    `taichi.examples` comes from Taichi's wheel, if that is installed. Nothing else of the wheel is imported.
    """
    thalweg = sys.modules["thalweg"]
    if sys.modules.setdefault("taichi", thalweg) is not thalweg:
        raise RuntimeError("Taichi itself has been imported already, so its name cannot be given to Thalweg")
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    if _REDIRECT not in sys.path:
        sys.path.insert(1, _REDIRECT)
