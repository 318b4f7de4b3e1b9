"""The user's own global descriptors of photos."""

import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import real_array, require_finite
from fastclust.errors import UsageError
from fastclust.features.vocabulary import to_bytes
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Row
from fastclust.io.state import State
from fastclust.io.tables import read_embeddings

EmbeddingSource: TypeAlias = PathLike | Mapping[Any, ArrayLike]


class Embeddings:
    """The direction of each photo's vector, in bytes."""

    def __init__(self, source: EmbeddingSource) -> None:
        items: Iterable[tuple[Any, Any]]
        if isinstance(source, str | os.PathLike):
            items = zip(*read_embeddings(Path(source)), strict=True)
        elif isinstance(source, Mapping):
            items = source.items()
        else:
            raise UsageError(
                f"embeddings must be a file or a mapping from path to vector; got {type(source)}"
            )
        self._by_path = {_key(path): _direction(vector, path) for path, vector in items}
        self._by_photo: dict[int, NDArray[np.int8]] = {}
        widths = sorted({len(row) for row in self._by_path.values()})
        if len(widths) != 1:
            raise UsageError(f"embeddings must hold vectors of one length; got lengths {widths}")
        self.width = widths[0]

    def attach(self, state: State, rows: Iterable[Row]) -> set[int]:
        """Find each photo's vector, and return the photos that had another in the last run."""
        photos = {row.name: row.record for row in rows if row.record and not row.reason}
        for name, photo in photos.items():
            if (found := self._by_path.get(_key(name))) is not None:
                # Copies of one file are one photo, whose vector must not depend on their names.
                known = self._by_photo.get(photo, found)
                self._by_photo[photo] = min(found, known, key=np.ndarray.tobytes)
        if missing := [name for name, photo in photos.items() if photo not in self._by_photo]:
            raise UsageError(
                f"the embeddings lack {len(missing):,} of {len(photos):,} photos, "
                f"such as {missing[0]}"
            )
        earlier = dict(state.setting("embedded") or [])
        checksums = {photo: zlib.crc32(row.data) for photo, row in self._by_photo.items()}
        state.set_setting("embedded", list(checksums.items()))
        return {photo for photo, checksum in checksums.items() if earlier.get(photo) != checksum}

    def row(self, photo: int) -> NDArray[np.int8]:
        """Return the global descriptor of an attached photo."""
        return self._by_photo[photo]

    def of_path(self, path: str) -> NDArray[np.int8]:
        """Return the global descriptor of a photo that need not be attached."""
        if (found := self._by_path.get(_key(path))) is None:
            raise UsageError(f"the embeddings lack {path}")
        return found


def _key(path: PathLike) -> str:
    return os.path.realpath(path)


def _direction(values: ArrayLike, path: object) -> NDArray[np.int8]:
    name = f"the embedding of {path}"
    vector = real_array(values, name, 1).astype(np.float64)
    require_finite(vector, name)
    if not len(vector):
        raise UsageError(f"{name} is empty")
    return to_bytes(vector)
