"""Images in memory, described as the ``scenes`` command describes files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.features.endings import BLANK, describe_endings
from fastclust.features.rectification import Gray, decide_borderline
from fastclust.features.vocabulary import Vocabulary, fit_vocabulary
from fastclust.io.pictures import shrink, to_gray
from fastclust.osom.geometry import FULL_SIDE
from fastclust.osom.network import Network
from fastclust.threads import libraries_on_one_thread, map_threads


def describe_images(
    images: Sequence[NDArray[Any]], vocabulary: Arrays | None, n_jobs: int | None
) -> tuple[list[Any], Arrays]:
    """Return the photos as `OSOM` takes them, and `vocabulary` or else one fitted on them."""
    for index, image in enumerate(images):
        layout = image.ndim == 2 or image.shape[2:] == (3,)
        if image.dtype != np.uint8 or not layout or not image.size:
            raise ValueError(
                f"photo {index} must be a gray or RGB uint8 image, or a tuple of descriptors; "
                f"got {image.dtype} of shape {image.shape}"
            )
    with libraries_on_one_thread():
        records = map_threads(_record, images, n_jobs)
        words = Vocabulary(**vocabulary) if vocabulary else fit_vocabulary(records)
        rows = map_threads(lambda record: words.describe(record["descriptors"]), records, n_jobs)
    photos = [
        (row, record["descriptors"], record["keypoints"], record["size"])
        for row, record in zip(rows, records, strict=True)
    ]
    return photos, words._asdict()


def review(network: Network, images: Sequence[NDArray[Any]], n_jobs: int | None) -> None:
    """Give a closer look to the borderline pairs among `images`, the network's latest photos."""
    first = len(network.homes) - len(images)

    def read(photo: int) -> Gray | None:
        return Gray(_gray(images[photo - first])) if photo >= first else None

    decide_borderline(network, range(len(network.homes)), read, n_jobs)


def _gray(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return shrink(to_gray(np.ascontiguousarray(image)), FULL_SIDE)


def _record(image: NDArray[np.uint8]) -> Arrays:
    try:
        return describe_endings(_gray(image))
    except FeaturelessError:
        return BLANK
