"""Load the build of a Cython module that suits this processor."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def instruction_sets() -> list[str]:
    """Return the builds that this processor can run, slowest first."""
    return import_module(f"{__name__}.baseline.cpu").instruction_sets()


def instruction_set() -> str:
    """Return the build in use: the one that ``FASTCLUST_ISA`` names, or else the fastest."""
    runnable = instruction_sets()
    name = os.environ.get("FASTCLUST_ISA") or runnable[-1]
    if name not in runnable:
        raise ValueError(f"FASTCLUST_ISA is {name!r}; this processor runs {', '.join(runnable)}")
    return name


def load(module: str) -> ModuleType:
    """Return the module compiled from ``_ext/<module>.pyx``."""
    return _import(instruction_set(), module)


@cache
def _import(build: str, module: str) -> ModuleType:
    return import_module(f"{__name__}.{build}.{module}")
