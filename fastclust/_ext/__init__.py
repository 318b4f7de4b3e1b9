"""The Cython modules, each in the build that suits this processor.

``from fastclust._ext import name`` gives the module compiled from ``_ext/name.pyx``. It is loaded
on first use, and typed by ``name.pyi`` in this folder.
"""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any


@cache
def instruction_sets() -> list[str]:
    """Return the builds that are installed and that this processor can run, slowest first."""
    runnable = _import("baseline", "cpu").instruction_sets()
    return [build for build in runnable if find_spec(f"{__name__}.{build}.cpu")]


def instruction_set() -> str:
    """Return the build in use: the one that ``FASTCLUST_ISA`` names, or else the fastest."""
    usable = instruction_sets()
    name = os.environ.get("FASTCLUST_ISA") or usable[-1]
    if name not in usable:
        raise ValueError(f"FASTCLUST_ISA is {name!r}; the builds for here are {', '.join(usable)}")
    return name


def load(module: str) -> ModuleType:
    """Return the module compiled from ``_ext/<module>.pyx``."""
    return _import(instruction_set(), module)


@cache
def _import(build: str, module: str) -> ModuleType:
    return import_module(f"{__name__}.{build}.{module}")


class _Extension(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_import(instruction_set(), self.__name__), name)


if not TYPE_CHECKING:  # A type checker is to find the stubs, and nothing else.

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_") or not find_spec(f"{__name__}.baseline.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _Extension(name)
