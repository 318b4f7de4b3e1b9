"""A quick look at many photos, to find the few that are worth matching in full.

A code of 256 bits is read as 16 keys, and two codes are compared only if they share the low bits
of one. That finds most close matches in a sixtieth of the comparisons.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust.osom.geometry import MOTION_ROWS, NEIGHBORS, Floats, Indices, count_support
from fastclust.osom.store import View

Bits = NDArray[np.uint8]
Keys = NDArray[np.uint16]

CODE_BYTES = 32
KEYS = CODE_BYTES // 2
WORDS = CODE_BYTES // 8
SLOTS = 2**11  # For each key.
PLACE_BITS = 16  # A distance and a row share one integer, so that one minimum finds both.
PLACE_MASK = 2**PLACE_BITS - 1
LIMIT = 78  # Codes that differ in so many bits do not match.
NO_MATCH = LIMIT << PLACE_BITS
MAX_MATCHES = 192  # Enough to tell; counting their support takes quadratic time.
SCREEN_ROWS = 2000  # The strongest keypoints of a photo.

GROUP = 4  # Keys that are looked up together.
EACH_FIELD, BORROWED = 0x0001_0001_0001_0001, 0x4000

Words = v.Vector(types.int64, WORDS)


def can_screen(view: View, metric: str) -> bool:
    """Say whether `promise` can read these descriptors."""
    return metric == "hamming" and view.descriptors.shape[1] == CODE_BYTES


def promise(sources: Sequence[View], view: View, keys: int) -> NDArray[np.float64]:
    """Return a quick estimate of each source's response.

    A descriptor that finds support in many of them, such as one on a watermark, counts little in
    each. That also favors a source that shows a part of the photo which the others lack.
    """
    support = screen(
        view.descriptors[:SCREEN_ROWS],
        view.keypoints,
        [source.descriptors[:SCREEN_ROWS] for source in sources],
        [source.keypoints[:SCREEN_ROWS] for source in sources],
        keys,
    )
    source, row = np.divmod(np.flatnonzero(support > 1), support.shape[1])
    votes = np.minimum(support[source, row] - 1, NEIGHBORS) / np.sqrt(np.bincount(row)[row])
    return np.bincount(source, votes, len(sources)).astype(np.float64)


def screen(
    codes: Bits,
    keypoints: Floats,
    other_codes: Sequence[Bits],
    other_keypoints: Sequence[Floats],
    n_keys: int = KEYS,
) -> Bits:
    """Return the support of each code's match in each other photo, shape (others, codes).

    Fewer keys take less time and find fewer matches, of which the first `MAX_MATCHES` count. All
    arrays are C-contiguous, with at most 65,536 rows, and nothing is checked.
    """
    # Unlike numpy.concatenate, joining does not hand the GIL back and forth for each array.
    join: Any = b"".join
    joined, points = join(other_codes), np.frombuffer(join(other_keypoints), np.float32)
    own = v.aligned_empty(codes.shape, np.uint8)
    own[:] = codes
    found = np.zeros((len(other_codes), len(codes)), np.uint8)
    if len(codes):
        _screen(
            *_keys_and_words(v.readable(own)),
            v.readable(keypoints),
            *_keys_and_words(joined),
            points.reshape(-1, 4),
            np.array([len(other) for other in other_codes], np.intp),
            np.zeros(min(n_keys + -n_keys % GROUP, KEYS) * SLOTS, np.uint16),
            np.empty(len(codes), np.int32),
            np.empty((MAX_MATCHES, 2), np.int32),
            np.zeros((MOTION_ROWS, MAX_MATCHES), np.float32),
            np.empty(MAX_MATCHES, np.int32),
            found,
        )
    return found


def _keys_and_words(codes: Any) -> tuple[Keys, NDArray[np.int64]]:
    return np.frombuffer(codes, np.uint16), np.frombuffer(codes, np.int64)


@v.loop
def _screen(
    keys: Keys,
    words: NDArray[np.int64],
    keypoints: Floats,
    other_keys: Keys,
    other_words: NDArray[np.int64],
    other_keypoints: Floats,
    lengths: NDArray[np.intp],
    table: Keys,
    closest: Indices,
    pairs: Indices,
    motions: Floats,
    support: Indices,
    found: Bits,
) -> None:
    """Fill `found`. A slot of `table` holds one row, and row 0 if empty: a lookup needs no test."""
    n_keys = len(table) // SLOTS
    for row in range(len(closest) - 1, -1, -1):
        for key in range(n_keys):
            table[key * SLOTS + (keys[row * KEYS + key] & SLOTS - 1)] = row
    start = 0
    for other in range(len(lengths)):
        for row in range(len(closest)):
            closest[row] = NO_MATCH
        theirs = other_words[start * WORDS : (start + lengths[other]) * WORDS]
        for key in range(0, n_keys, GROUP):
            _look_up(table[key * SLOTS :], words, other_keys[start * KEYS + key :], theirs, closest)
        count = 0
        for row in range(len(closest)):
            pairs[count, 0], pairs[count, 1] = row, start + (closest[row] & PLACE_MASK)
            count += closest[row] < NO_MATCH
            if count == MAX_MATCHES:
                break
        count_support(keypoints, other_keypoints, pairs, count, motions, support)
        for match in range(count):
            found[other, pairs[match, 0]] = support[match]
        start += lengths[other]


@v.inner
def _look_up(
    slots: Keys,
    words: NDArray[np.int64],
    their_keys: Keys,
    theirs: NDArray[np.int64],
    closest: Indices,
) -> None:
    """Compare each of `theirs` with the rows that a group of its keys name, and note close ones.

    So few keys keep their slots in the nearest cache. Their distances are summed together, each in
    16 bits of one integer, and one subtraction shows whether any is under the limit.
    """
    for place in range(len(theirs) // WORDS):
        code, counts = v.load(Words, theirs, place * WORDS), v.fill(Words, 0)
        for key in range(GROUP):
            row = _named_row(slots, their_keys, place, key)
            counts += v.count_ones(code ^ v.load(Words, words, row * WORDS)) << 16 * key
        distances = v.total(counts)
        if (distances - LIMIT * EACH_FIELD) & BORROWED * EACH_FIELD:
            for key in range(GROUP):
                row = _named_row(slots, their_keys, place, key)
                closest[row] = min(
                    closest[row], (distances >> 16 * key & 0xFFFF) << PLACE_BITS | place
                )


@v.inner
def _named_row(slots: Keys, their_keys: Keys, place: int, key: int) -> int:
    return slots[np.uintp(key * SLOTS + (their_keys[np.uintp(place * KEYS + key)] & SLOTS - 1))]
