"""Recognize one picture in several files, whatever their format, size, quality or palette.

Texture descriptors respond to how a file was saved, and many copies of a picture displace its true
neighbors. So copies are found first, by miniatures that show neither, and grouped as one. Two
miniatures must agree in *every part*, so that a shared card, border or mask counts for nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust._ext import resampling
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.projection import unit_rows
from fastclust.kernels import approximate_knn
from fastclust.threads import spans

# Pixels and parts along a miniature. More would tell a thumbnail from its source.
SIDE, PARTS = 32, 4
SURROUND_LEVELS = 12  # Gray levels from the corner's. Compression moves a plain surround less.
BATCH = 256

# A step in gray may differ by this share of itself and these levels more, and a color by
# these. More admits harsher compression, and then other swatches of one smooth material.
DETAIL_SHARE, DETAIL_LEVELS, COLOR_LEVELS = 0.3, 1.0, 8
FAINT = 4  # Gray levels. In the search for candidates, a steeper step counts little more.
CANDIDATE = 0.9  # Of unrelated miniatures, the signatures are about √2 apart.


def with_miniature(descriptor: Descriptor[NDArray[np.uint8]]) -> Descriptor[NDArray[np.uint8]]:
    """Return a descriptor of RGB images whose records also serve `find_originals`."""
    return replace(descriptor, describe=partial(_describe, descriptor.describe))


def find_originals(records: Sequence[Arrays], n_jobs: int = 1) -> NDArray[np.intp]:
    """Return, for each record, the index of the first that shows the same picture."""
    batches = spans(len(records), BATCH)
    signatures = np.vstack([_signatures(_stack(records, range(*span))[0]) for span in batches])
    originals, open_ = np.arange(len(records)), np.arange(len(records))
    # Only originals are compared, so that a slow change, as in a video, does not chain together.
    while len(open_) > 1:
        found = approximate_knn(signatures[open_], 1, random_state=0, n_jobs=n_jobs)
        close = found.distances[:, 0] < CANDIDATE
        pairs = np.unique(np.sort(np.c_[open_, open_[found.indices[:, 0]]][close]), axis=0)
        same = np.zeros(len(pairs), bool)
        for start, stop in spans(len(pairs), BATCH):
            same[start:stop] = _agree(*(_stack(records, side) for side in pairs[start:stop].T))
        if not same.any():
            break
        earlier, later = pairs[same].T
        free = ~np.isin(earlier, later)
        moves = np.arange(len(records))
        np.minimum.at(moves, later[free], earlier[free])
        originals = moves[originals]
        open_ = np.unique(originals[open_[close]])
    return originals


def _describe(describe: Callable[[NDArray[np.uint8]], Arrays], image: NDArray[np.uint8]) -> Arrays:
    gray = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
    miniature, shown = _shrunk(gray, SIDE), image
    left, top, width, height = cv2.boundingRect(
        (np.abs(miniature - np.int16(miniature[0, 0])) > SURROUND_LEVELS).view(np.uint8)
    )
    if 0 < width * height < SIDE**2 / 2:  # A small subject would be lost in its plain surround.
        rows, columns = (
            slice(start * length // SIDE, -(-(start + extent) * length // SIDE))
            for start, extent, length in zip((top, left), (height, width), gray.shape, strict=True)
        )
        miniature, shown = _shrunk(gray[rows, columns], SIDE), image[rows, columns]
    return describe(image) | {"miniature": miniature, "tints": _shrunk(shown, 2)}


def _shrunk(image: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    if min(image.shape[:2]) < side:
        return np.asarray(cv2.resize(image, (side, side)), np.uint8)
    return resampling.average_areas(
        np.ascontiguousarray(np.atleast_3d(image)), side, side
    ).squeeze()


def _stack(records: Sequence[Arrays], indices: Any) -> list[NDArray[np.float32]]:
    chosen = [records[index] for index in indices]
    names = ("miniature", "tints")
    return [np.stack([record[name] for record in chosen], dtype=np.float32) for name in names]


def _steps(miniatures: Any) -> Any:
    """Return the change down and across each 2 × 2 pixels: (miniature, direction, row, column)."""
    a, b, c, d = (miniatures[:, row::2, column::2] for row in (0, 1) for column in (0, 1))
    return np.stack([c + d - a - b, b + d - a - c], axis=1) / 2


def _signatures(miniatures: NDArray[np.float32]) -> NDArray[np.float32]:
    halves = sum(miniatures[:, row::2, column::2] for row in (0, 1) for column in (0, 1)) / 4
    steps = _steps(halves).reshape(len(miniatures), -1)
    return unit_rows(steps / (np.abs(steps) + FAINT))


def _agree(
    first: list[NDArray[np.float32]], second: list[NDArray[np.float32]]
) -> NDArray[np.bool_]:
    """Tell which pairs of miniatures and tints show one picture."""
    (one, tints), (other, other_tints) = first, second
    steps = _steps((one + other) / 2)
    allowed = DETAIL_SHARE * np.hypot(steps[:, :1], steps[:, 1:]) + DETAIL_LEVELS
    side = SIDE // 2 // PARTS
    errors = np.square(_steps(one - other) / allowed).reshape(-1, 2, PARTS, side, PARTS, side)
    same_detail = errors.mean(axis=(1, 3, 5)).max(axis=(1, 2)) <= 1
    return same_detail & (np.abs(tints - other_tints).max(axis=(1, 2, 3)) <= COLOR_LEVELS)
