"""Read vectors from NumPy's ``.npy`` and ``.npz`` files, never through pickle."""

import os
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastclust.io.tables.sheets import TableError, starts_with

_DAMAGE = (ValueError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)


def holds_arrays(path: Path, file: BinaryIO) -> bool:
    """Tell a NumPy file by its name or its first bytes."""
    return path.suffix.lower() in (".npy", ".npz") or starts_with(file, np.lib.format.MAGIC_PREFIX)


def read_arrays(file: BinaryIO) -> tuple[list[str], NDArray[np.floating]]:
    """Return the ids, if the file has any, and the vectors.

    An archive holds `vectors` and perhaps `paths` or `ids`, or one array of any name.
    """
    arrays = _load(file)
    if "vectors" not in arrays and len(arrays) != 1:
        raise TableError(f"expected an array called 'vectors'; found {sorted(arrays)}")
    vectors = _as_vectors(arrays["vectors"] if "vectors" in arrays else arrays.popitem()[1])
    names = arrays.get("paths", arrays.get("ids"))
    if names is None:
        return [], vectors
    if names.shape != (len(vectors),):
        raise TableError(f"there are {len(vectors):,} vectors, but names of shape {names.shape}")
    return list(map(os.fsdecode if names.dtype.kind == "S" else str, names.tolist())), vectors


def _load(file: BinaryIO) -> dict[str, NDArray[Any]]:
    try:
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
