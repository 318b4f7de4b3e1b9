"""How every Numba loop is compiled: without the GIL, cached if possible, never in silence.

Numba's own cache would lie in the installed package, where pip leaves it behind, and would notice
a change only in a loop's own file. Ours lies in ``NUMBA_CACHE_DIR`` or the user's cache folder, and
is keyed on every module of the package that the loop's module imports, however indirectly.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime.nrt import rtsys

Loop = TypeVar("Loop", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from fastclust([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def jit(loop: Loop) -> Loop:
    """Compile `loop` on its first call."""
    return _compile(loop)


def jit_with(**options: Any) -> Callable[[Loop], Loop]:
    """Like `jit`, with further options for ``numba.njit``."""
    return lambda loop: _compile(loop, **options)


def _compile(loop: Loop, **options: Any) -> Loop:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(loop, **options)
    try:
        compiled._cache = _Cache(loop)  # type: ignore[no-untyped-call]
    except RuntimeError:  # There is no folder that the cache may be written to.
        compiled._cache = _NoCache()
    return cast(Loop, compiled)


@cache
def _imports(module: Path) -> set[Path]:
    """Return the files of the package's modules that `module` imports as it loads."""
    places = set()
    for parents, names in _IMPORT.findall(module.read_bytes()):
        parent = _PACKAGE.joinpath(*parents.decode().split("."))
        places |= {parent, *(parent / name for name in re.findall(r"\w+", names.decode()))}
    files = (file for place in places for file in (place / "__init__.py", Path(f"{place}.py")))
    return set(filter(Path.is_file, files))


@cache
def _fingerprint(module: Path) -> str:
    """Hash all that the loops of `module` are built from. Numba adds its version and the CPU."""
    sources, waiting = set(), {module}
    while waiting:
        sources |= waiting
        waiting = set().union(*map(_imports, waiting)) - sources
    parts = [np.__version__.encode(), *(source.read_bytes() for source in sorted(sources))]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger("fastclust").warning(
        "Compiling fastclust's kernels for this machine; later runs load them from a cache."
    )


class _Fingerprinted:
    _py_file: str

    def get_source_stamp(self) -> str:
        return _fingerprint(Path(self._py_file))


class _ChosenFolder(_Fingerprinted, caching.UserProvidedCacheLocator):
    pass


class _UserFolder(_Fingerprinted, caching.UserWideCacheLocator):
    pass


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_ChosenFolder, _UserFolder]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own first imports all that it can compile, which takes a fifth of a second.
        rtsys.initialize(target_context)
        found = None
        with suppress(OSError):
            found = self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        if found is None:
            _announce()
        return found


class _NoCache(caching.NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce()
