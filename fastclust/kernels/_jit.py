"""How every Numba loop is compiled: without the GIL, cached if possible, never in silence."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Loop = TypeVar("Loop", bound=Callable[..., Any])


def jit(loop: Loop) -> Loop:
    """Compile `loop` on its first call."""
    return _compile(loop)


def jit_with(**options: Any) -> Callable[[Loop], Loop]:
    """Like `jit`, with further options for ``numba.njit``."""
    return lambda loop: _compile(loop, **options)


def _compile(loop: Loop, **options: Any) -> Loop:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Loop, numba.njit(loop, cache=True, **options))
    except RuntimeError:  # Numba found no folder that it may write its cache to.
        return cast(Loop, numba.njit(loop, **options))


class _FirstCompilation(event.Listener):
    """Explains the wait, once, when one of our loops is not in the cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("fastclust."):
            self.announced = True
            logging.getLogger("fastclust").warning(
                "Compiling fastclust's kernels for this machine; later runs load them from a cache."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
