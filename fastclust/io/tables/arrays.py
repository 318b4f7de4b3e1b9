"""Read vectors from NumPy's ``.npy`` and ``.npz`` files, never through pickle."""

import os
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.io.tables.cells import TableError

_DAMAGE = (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)


def holds_arrays(path: Path) -> bool:
    """Tell a NumPy file by its name or its first bytes."""
    if path.suffix.lower() in (".npy", ".npz"):
        return True
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def read_arrays(path: Path) -> tuple[list[str], NDArray[np.floating]]:
    """Return the ids, if the file has any, and the vectors.

    An archive holds `vectors` and perhaps `paths` or `ids`, or one array of any name.
    """
    arrays = _load(path)
    if "vectors" not in arrays and len(arrays) != 1:
        raise TableError(f"expected an array called 'vectors'; found {sorted(arrays)}")
    vectors = _as_vectors(arrays["vectors"] if "vectors" in arrays else arrays.popitem()[1])
    names = arrays.get("paths", arrays.get("ids"))
    if names is None:
        return [], vectors
    if names.shape != (len(vectors),):
        raise TableError(f"there are {len(vectors):,} vectors, but names of shape {names.shape}")
    return list(map(os.fsdecode if names.dtype.kind == "S" else str, names.tolist())), vectors


def _load(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"vectors": loaded}
            return {name: np.asarray(array) for name, array in loaded.items()}
    except _DAMAGE as error:
        if "pickle" in str(error):  # NumPy's own message advises turning pickle on.
            raise TableError(
                "this is not a plain NumPy array, and pickled objects are never loaded: "
                "save numbers as floats and names as strings"
            ) from error
        raise TableError(f"cannot load the array: {error}") from error


def _as_vectors(array: NDArray[Any]) -> NDArray[np.floating]:
    if array.dtype.kind not in "buif":
        raise TableError(f"expected real numbers; the array holds {array.dtype}")
    if array.ndim not in (1, 2) or not array.size:
        raise TableError(f"expected one vector a row; the array has shape {array.shape}")
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    vectors: NDArray[np.floating] = array.reshape(len(array), -1).astype(dtype, copy=False)
    if not np.isfinite([vectors.min(), vectors.max()]).all():
        row, column = np.unravel_index(np.isfinite(vectors).argmin(), vectors.shape)
        raise TableError(
            f"row {row}, column {column} (counted from 0) holds {vectors[row, column]}, "
            "which is not a finite number"
        )
    return vectors
