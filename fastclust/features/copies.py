"""Recognize one picture in several files, whatever their format, size, quality or palette.

Texture descriptors feel how a file was saved, and many copies of a picture crowd out its true
neighbors. So copies are found first, by a glance that sees neither, and grouped as one.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.kernels.approximate import approximate_knn
from fastclust.kernels.neighbors import knn
from fastclust.threads import spans

SIDE = 16
# The detail of a glance has length 1. That of copies differs by about 0.1, and that of unrelated
# pictures by 0.7 or more.
SAME_PICTURE = 0.35
COLOR_LEVELS = 50  # A change of this much in a channel's mean counts as a distance of 1.
BATCH = 256


def with_glance(
    describe: Callable[[NDArray[np.uint8]], Arrays], image: NDArray[np.uint8]
) -> Arrays:
    """Return the record of an RGB image, and in it a tiny copy of the image."""
    whole = cv2.resize(image, (8 * SIDE, 8 * SIDE))  # Areas average quickly at whole factors.
    tiny = np.asarray(cv2.resize(whole, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    return describe(image) | {"glance": tiny}


def find_originals(records: Sequence[Arrays], n_jobs: int = 1) -> NDArray[np.intp]:
    """Return, for each record, the index of the first that shows the same picture."""
    originals = np.arange(len(records))
    if len(records) == 1:
        return originals
    signatures = np.stack([_signature(record["glance"]) for record in records])
    nearest = approximate_knn(signatures, 1, random_state=0, n_jobs=n_jobs).distances[:, 0]
    has_detail = signatures[:, :-3].any(axis=1)  # Without any, nothing shows two to be one.
    # Each is held against the originals alone, so that a slow change, as in a video, does not
    # chain everything together.
    waiting = np.flatnonzero((nearest < SAME_PICTURE) & has_detail)
    firsts = waiting[:0]
    for start, stop in spans(len(waiting), BATCH):
        batch = waiting[start:stop]
        if len(firsts):
            known = knn(signatures[firsts], 1, queries=signatures[batch], n_jobs=n_jobs)
            is_copy = known.distances[:, 0] < SAME_PICTURE
            originals[batch[is_copy]] = firsts[known.indices[is_copy, 0]]
            batch = batch[~is_copy]
        while len(batch):
            is_copy = (
                np.linalg.norm(signatures[batch] - signatures[batch[0]], axis=1) < SAME_PICTURE
            )
            originals[batch[is_copy]] = batch[0]
            firsts, batch = np.append(firsts, batch[0]), batch[~is_copy]
    return originals


def _signature(glance: NDArray[np.uint8]) -> NDArray[np.float32]:
    gray = glance.sum(axis=2, dtype=np.float32)
    detail = np.append(gray[1:] - gray[:-1], gray[:, 1:] - gray[:, :-1])
    color = np.array(cv2.mean(glance)[:3], np.float32) / COLOR_LEVELS
    return np.append(detail / (np.linalg.norm(detail) or 1), color)
