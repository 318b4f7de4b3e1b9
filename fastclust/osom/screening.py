"""A quick look at many photos, to find the few that are worth matching in full.

A code of 256 bits is read as 16 keys, and two codes are compared only if they share the low bits
of one. That finds most close matches in a sixtieth of the comparisons.

References
----------
Norouzi, Punjani and Fleet, "Fast search in Hamming space with multi-index hashing", CVPR 2012.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust.osom.geometry import MOTION_ROWS, Floats, Indices, count_support
from fastclust.osom.store import View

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

# A match earns by the number of matches that move with it, times a share that falls from 1 to 0
# between these distances. So few are found that even one without support says something.
SUPPORT_CREDIT = (0.1, 0.5, 1.0, 1.5, 2.0)
NEAR_BITS, FAR_BITS = 40, 85
FEW_MATCHES = 10  # Added to a source's count, or one with hardly any would stand out by chance.

GROUP = 4  # Keys that are looked up together.
EACH_FIELD, BORROWED = 0x0001_0001_0001_0001, 0x4000

Words = v.Vector(types.int64, WORDS)


def can_screen(view: View, metric: str) -> bool:
    """Say whether `promise` can read these descriptors."""
    return metric == "hamming" and view.descriptors.shape[1] == CODE_BYTES


def promise(sources: Sequence[View], view: View, keys: int) -> NDArray[np.float64]:
    """Return a quick estimate of each source's response.

    It is the credit of the matches over the root of their number. A descriptor that matches in
    many sources, such as one on a watermark, counts little in each. Fewer `keys` take less time
    and find fewer matches, of which the first `MAX_MATCHES` count. Nothing is checked.
    """
    codes, scores = view.descriptors[:SCREEN_ROWS], np.zeros(len(sources))
    if not len(codes):
        return scores
    if any(len(source.descriptors) > SCREEN_ROWS for source in sources):
        sources = [
            View(s.descriptors[:SCREEN_ROWS], s.keypoints[:SCREEN_ROWS], s.size) for s in sources
        ]
    # Unlike numpy.concatenate, joining does not hand the GIL back and forth for each array.
    join: Any = b"".join
    joined, points = join([s.descriptors for s in sources]), join([s.keypoints for s in sources])
    own = v.aligned_empty(codes.shape, np.uint8)
    own[:] = codes
    lengths = np.array([len(source.descriptors) for source in sources], np.intp)
    rows = np.empty((len(sources), MAX_MATCHES), np.int32)
    credits = np.empty(rows.shape, np.float32)
    _screen(
        *_keys_and_words(v.readable(own)),
        v.readable(view.keypoints),
        *_keys_and_words(joined),
        np.frombuffer(points, np.float32).reshape(-1, 4),
        lengths,
        np.zeros(min(keys + -keys % GROUP, KEYS) * SLOTS, np.uint16),
        np.empty(len(codes), np.int32),
        np.empty((MAX_MATCHES, 2), np.int32),
        np.zeros((MOTION_ROWS, MAX_MATCHES), np.float32),
        rows,
        credits,
        scores,
    )
    return scores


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
    rows: Indices,
    credits: Floats,
    scores: NDArray[np.float64],
) -> None:
    """Fill `scores`, and leave in `lengths` each source's number of matches.

    A slot of `table` holds one row, and row 0 if empty: a lookup needs no test.
    """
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
        count_support(keypoints, other_keypoints, pairs, count, motions, rows[other])
        for match in range(count):
            support, row = min(rows[other, match], len(SUPPORT_CREDIT) - 1), pairs[match, 0]
            nearness = (FAR_BITS - (closest[row] >> PLACE_BITS)) / (FAR_BITS - NEAR_BITS)
            rows[other, match], credits[other, match] = (
                row,
                SUPPORT_CREDIT[support] * min(nearness, 1),
            )
        start, lengths[other] = start + lengths[other], count
    _add_up(rows, credits, lengths, closest, scores)


@v.inner
def _add_up(
    rows: Indices,
    credits: Floats,
    counts: NDArray[np.intp],
    sharing: Indices,
    scores: NDArray[np.float64],
) -> None:
    for row in range(len(sharing)):
        sharing[row] = 0
    for other in range(len(counts)):
        for match in range(counts[other]):
            sharing[rows[other, match]] += 1
    for other in range(len(counts)):
        for match in range(counts[other]):
            scores[other] += credits[other, match] / math.sqrt(sharing[rows[other, match]])
        scores[other] /= math.sqrt(counts[other] + FEW_MATCHES)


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
