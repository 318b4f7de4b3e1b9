"""What a state knows of its last run's inputs, so that the next cannot lose them by a slip."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.io.permissions import PRIVATE, Permissions
from fastclust.io.state import State

DIGEST = np.dtype("V32")


@dataclass
class Inputs:
    """The files that a run read, and how it came by them.

    Attributes
    ----------
    paths, digests, kinds
        One of each for every file.
    sources, exclude
        The files and folders that were named, and the patterns that were left out.
    mounts
        The folders above the files at which a disk was mounted.
    permissions
        Who might read all the files.
    """

    paths: list[str] = field(default_factory=list)
    digests: list[bytes] = field(default_factory=list)
    kinds: list[Any] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    mounts: list[str] = field(default_factory=list)
    permissions: Permissions = PRIVATE

    @classmethod
    def read(cls, state: State) -> "Inputs":
        """Return the inputs of a state in any format, without writing."""
        if state.version == 1:
            from fastclust.io.migration import first_inputs  # It is built on this module.

            return first_inputs(state)
        if not (arrays := state.arrays("inputs")):
            return cls()
        lists: dict[str, Any] = {name: _split(arrays[name]) for name in _LISTS}
        digests = arrays["digests"].view(DIGEST).tolist()
        permissions = Permissions(*arrays["permissions"].tolist())
        return cls(**lists, digests=digests, permissions=permissions)

    def write(self, state: State) -> None:
        """Replace the inputs of `state`."""
        arrays: dict[str, NDArray[Any]] = {name: _joined(getattr(self, name)) for name in _LISTS}
        arrays["digests"] = np.frombuffer(b"".join(self.digests), np.uint8)
        state.set_arrays("inputs", arrays | {"permissions": np.array(self.permissions, "<i8")})


_LISTS = ("paths", "kinds", "sources", "exclude", "mounts")


def _joined(texts: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer(os.fsencode("\0".join([*texts, ""])), np.uint8)


def _split(joined: NDArray[np.uint8]) -> list[str]:
    return os.fsdecode(joined.tobytes()).split("\0")[:-1]
