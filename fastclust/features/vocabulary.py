"""Global descriptors: one short row of bytes for each photo.

This is VLAD on binary codes. Each code goes to its nearest word, and the row lists, word by
word, how the photo's codes differ from the usual ones there.

References
----------
Jégou, Douze, Schmid and Pérez, "Aggregating local descriptors into a compact image
representation", CVPR 2010: VLAD.
Arandjelović and Zisserman, "All about VLAD", CVPR 2013: normalizing each word's part.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.hamming import match_bits
from fastclust.features.aggregation import count_bits
from fastclust.features.descriptor import Arrays
from fastclust.features.projection import principal_axes, unit_rows

Codes = NDArray[np.uint8]

# A row has WORDS * AXES bytes. Longer ones rank weak overlaps higher, and cost time and memory.
WORDS = 64
AXES = 48
# More of these fit steadier words, in time that all threads but one spend waiting.
SAMPLE_PHOTOS = 400
SAMPLE_CODES = 32_000
ROUNDS = 6
WHITENING = 0.25  # The power of its variance that divides each axis. More amplifies noise.
BYTE_DEVIATIONS = 12  # How many standard deviations of a coordinate fit a byte.


class Vocabulary(NamedTuple):
    """Words as codes, the mean bits of each, the main axes of what is left, and the mean row."""

    words: Codes
    means: NDArray[np.float32]
    axes: NDArray[np.float32]
    center: NDArray[np.float32]

    def describe(self, codes: Codes) -> NDArray[np.int8]:
        """Return the global descriptor of a photo with these codes."""
        return to_bytes(self._aggregate(codes) - self.center)

    def _aggregate(self, codes: Codes) -> NDArray[np.float32]:
        counts, sums = _gather(codes, self.words)
        residuals = (sums - counts * self.means) @ self.axes
        # The root keeps a burst of similar codes, as on a brick wall, from ruling the row.
        lengths = np.einsum("ij,ij->i", residuals, residuals)[:, np.newaxis]
        return unit_rows((residuals / (lengths + 1e-9) ** 0.25).ravel())


def fit_vocabulary(records: Sequence[Arrays], seed: int = 0) -> Vocabulary:
    """Fit a vocabulary on a bounded sample of the records that `describe_endings` makes."""
    rng = np.random.default_rng(seed)
    chosen = np.sort(rng.permutation(len(records))[:SAMPLE_PHOTOS])
    photos = [records[index]["descriptors"] for index in chosen]
    if not any(map(len, photos)):
        raise ValueError("a vocabulary needs photos with keypoints; these are blank")
    share = SAMPLE_CODES // len(photos)
    sample = np.concatenate([codes[rng.permutation(len(codes))[:share]] for codes in photos])
    words = sample[rng.permutation(len(sample))[:WORDS]]
    for _ in range(ROUNDS):
        counts, sums = _gather(sample, words)
        words = np.packbits(2 * sums > counts, axis=1)
    counts, sums = _gather(sample, words)
    means = (sums / np.maximum(counts, 1)).astype(np.float32)

    some = sample[:: 1 + len(sample) // (SAMPLE_CODES // 8)]
    residuals = np.unpackbits(some, axis=1) - means[match_bits(some, words).nearest]
    variances, axes = principal_axes(residuals)
    axes = axes[:, :AXES] / np.maximum(variances[:AXES], 1) ** WHITENING
    uncentered = Vocabulary(words, means, axes.astype(np.float32), np.zeros(1, np.float32))
    center = sum(map(uncentered._aggregate, photos), uncentered.center) / len(photos)
    return uncentered._replace(center=center.astype(np.float32))


def to_bytes(vector: NDArray[Any]) -> NDArray[np.int8]:
    """Return the direction of `vector` in bytes, at a length that depends only on its size."""
    length = 127 * max(1, len(vector) ** 0.5 / BYTE_DEVIATIONS)
    return np.rint(unit_rows(vector) * length).clip(-127, 127).astype(np.int8)


def _gather(codes: Codes, words: Codes) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return how many codes are nearest to each word, and how many of those have each bit set."""
    nearest = match_bits(codes, words).nearest.astype(np.intp)
    counts = np.bincount(nearest, minlength=len(words)).astype(np.float32)
    return counts[:, np.newaxis], count_bits(codes, nearest, len(words))
