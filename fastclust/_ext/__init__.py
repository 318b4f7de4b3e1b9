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

_chosen: list[str] = []
_extensions: dict[str, ModuleType] = {}


@cache
def instruction_sets() -> list[str]:
    """Return the builds that are installed and that this processor can run, slowest first."""
    runnable = import_module(f"{__name__}.baseline.cpu").instruction_sets()
    return [build for build in runnable if find_spec(f"{__name__}.{build}.cpu")]


def instruction_set() -> str:
    """Return the build in use: at first the one that ``FASTCLUST_ISA`` names, or the fastest."""
    if not _chosen:
        use(os.environ.get("FASTCLUST_ISA") or instruction_sets()[-1])
    return _chosen[0]


def use(build: str) -> None:
    """Switch every module to another build. No kernel may be running."""
    if build not in (usable := instruction_sets()):
        raise ValueError(f"FASTCLUST_ISA is {build!r}; the builds for here are {', '.join(usable)}")
    _chosen[:] = [build]
    for extension in list(_extensions.values()):
        for name in [name for name in vars(extension) if not name.startswith("_")]:
            delattr(extension, name)


def load(module: str) -> ModuleType:
    """Return the module compiled from ``_ext/<module>.pyx``."""
    return import_module(f"{__name__}.{instruction_set()}.{module}")


class _Extension(ModuleType):
    """Stands for a module in whichever build is in use."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, value := getattr(load(self.__name__), name))
        return value


if not TYPE_CHECKING:  # A type checker is to find the stubs, and nothing else.

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_") or not find_spec(f"{__name__}.{instruction_sets()[-1]}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _extensions.setdefault(name, _Extension(name))
