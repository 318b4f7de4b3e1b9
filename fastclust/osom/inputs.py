"""A caller's photos, checked and converted for the network."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import real_array, require_finite
from fastclust.osom.geometry import to_full_side
from fastclust.osom.network import Network
from fastclust.osom.settings import Settings
from fastclust.osom.store import View


class Dimensions(NamedTuple):
    """What all photos share: the length and type of global descriptors, and that of local ones."""

    length: int
    dtype: np.dtype[Any]
    local_length: int

    @staticmethod
    def of(network: Network) -> "Dimensions | None":
        """Return the dimensions of a network's photos, if it has any."""
        if not network.neurons:
            return None
        weights, view = network.competition.weights, network.store.view(next(iter(network.neurons)))
        return Dimensions(weights.shape[1], weights.dtype, view.descriptors.shape[1])


def read_photos(
    photos: Iterable[Sequence[ArrayLike]], settings: Settings, dimensions: Dimensions | None
) -> tuple[NDArray[Any], list[View]]:
    """Return copies of the global descriptors, as rows of int8 or float32, and of the views."""
    rows, views = [], []
    for index, photo in enumerate(photos):
        name, least = f"photo {index}", 3 if settings.geometry else 2
        if not isinstance(photo, tuple | list) or not least <= len(photo) <= 4:
            raise ValueError(
                f"{name} must be (global descriptor, local descriptors, keypoints), unless all are "
                f"uint8 images; got {type(photo).__name__}. For files, use cluster_scenes"
            )
        row = _finite(photo[0], f"the global descriptor of {name}", 1)
        view = _view(name, settings.metric, *photo[1:])
        dtype = np.dtype(np.int8 if row.dtype == np.int8 else np.float32)
        lengths = len(row), view.descriptors.shape[1]
        dimensions = dimensions or Dimensions(lengths[0], dtype, lengths[1])
        if 0 in lengths:
            raise ValueError(f"{name} has descriptors of length 0")
        if lengths != (expected := (dimensions.length, dimensions.local_length)):
            raise ValueError(f"{name} has descriptors of lengths {lengths}, not {expected}")
        if dimensions.dtype == np.int8 != dtype:
            raise ValueError(f"the global descriptor of {name} is {row.dtype}, not int8 as before")
        rows.append(row)
        views.append(view)
    return np.array(rows, dimensions and dimensions.dtype), views


def _view(
    name: str,
    metric: str,
    local: ArrayLike,
    keypoints: ArrayLike | None = None,
    size: ArrayLike | None = None,
) -> View:
    descriptors = _finite(local, f"the local descriptors of {name}", 2)
    if metric == "hamming" and descriptors.dtype != np.uint8:
        raise ValueError(
            f"the local descriptors of {name} are {descriptors.dtype}, not bits packed into uint8; "
            'pass metric="euclidean"'
        )
    shape = len(descriptors), 4
    points = _finite(np.ones(shape) if keypoints is None else keypoints, f"keypoints of {name}", 2)
    if points.shape != shape:
        raise ValueError(f"the keypoints of {name} must have shape {shape}; got {points.shape}")
    if (points[:, 2] <= 0).any():
        raise ValueError(f"{name} has a keypoint of scale {points[:, 2].min()}, not above 0")
    extent = points[:, :2].max(axis=0, initial=0) + 1.0 if size is None else size
    extent = _finite(extent, f"the size of {name}", 1)
    if len(extent) != 2 or extent.min() <= 0:
        raise ValueError(f"the size of {name} must be its width and height; got {extent}")
    return View(
        np.array(descriptors, np.uint8 if metric == "hamming" else np.float32, order="C"),
        *to_full_side(np.ascontiguousarray(points, np.float32), extent),
    )


def _finite(values: ArrayLike, name: str, ndim: int) -> NDArray[Any]:
    array = real_array(values, name, ndim)
    require_finite(array, name)
    return array
