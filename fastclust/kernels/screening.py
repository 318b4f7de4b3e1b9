"""A quick look at many photos, to find the few that are worth matching in full.

A code of 256 bits is read as 16 keys, and two codes are compared only if they share the low bits
of one. That finds most close matches in a sixtieth of the comparisons.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust.kernels import _vectors as v
from fastclust.kernels.geometry import MOTION_ROWS, Floats, Indices, count_support

Bits = NDArray[np.uint8]

CODE_BYTES = 32
KEYS = CODE_BYTES // 2
KEY_MASK = 2**11 - 1
PLACE_BITS = 16  # A distance and a row share one integer, so that one minimum finds both.
PLACE_MASK = 2**PLACE_BITS - 1
LIMIT = 78  # Codes that differ in so many bits do not match.
NO_MATCH = LIMIT << PLACE_BITS
MAX_MATCHES = 192  # Enough to tell; counting their support takes quadratic time.

Words = v.Vector(types.int64, CODE_BYTES // 8)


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
    joined: Any = b"".join(other_codes)  # type: ignore[arg-type]
    points = np.frombuffer(b"".join(other_keypoints), np.float32)  # type: ignore[arg-type]
    own = codes.tobytes()
    found = np.zeros((len(other_codes), len(codes)), np.uint8)
    if len(codes):
        _screen(
            *_keys_and_words(own),
            v.readable(keypoints),
            *_keys_and_words(joined),
            points.reshape(-1, 4),
            np.array([len(other) for other in other_codes], np.intp),
            np.zeros((min(n_keys, KEYS), KEY_MASK + 1), np.uint16),
            np.empty(len(codes), np.int32),
            np.empty((MAX_MATCHES, 2), np.int32),
            np.empty((MOTION_ROWS, MAX_MATCHES), np.float32),
            np.empty(MAX_MATCHES, np.int32),
            found,
        )
    return found


def _keys_and_words(codes: bytes) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    keys = np.frombuffer(codes, np.uint16).reshape(-1, KEYS)
    return keys, keys.view(np.int64)


@v.loop
def _screen(
    keys: NDArray[np.uint16],
    words: NDArray[np.int64],
    keypoints: Floats,
    other_keys: NDArray[np.uint16],
    other_words: NDArray[np.int64],
    other_keypoints: Floats,
    lengths: NDArray[np.intp],
    table: NDArray[np.uint16],
    closest: Indices,
    pairs: Indices,
    motions: Floats,
    support: Indices,
    found: Bits,
) -> None:
    """Fill `found`. A slot of `table` holds one row, and row 0 if empty: a lookup needs no test."""
    for row in range(len(keys) - 1, -1, -1):
        for key in range(len(table)):
            table[key, keys[row, key] & KEY_MASK] = row
    start = 0
    for other in range(len(lengths)):
        for row in range(len(keys)):
            closest[row] = NO_MATCH
        for place in range(lengths[other]):
            at = np.uintp(start + place)
            code = v.load(Words, other_words, (at, 0))
            for key in range(len(table)):
                row = table[key, other_keys[at, key] & KEY_MASK]
                distance = v.total(v.count_ones(code ^ v.load(Words, words, (row, 0))))
                if distance < LIMIT and distance << PLACE_BITS | place < closest[row]:
                    closest[row] = distance << PLACE_BITS | place
        count = 0
        for row in range(len(keys)):
            pairs[count, 0], pairs[count, 1] = row, start + (closest[row] & PLACE_MASK)
            count += closest[row] < NO_MATCH
            if count == MAX_MATCHES:
                break
        count_support(keypoints, other_keypoints, pairs, count, motions, support)
        for match in range(count):
            found[other, pairs[match, 0]] = support[match]
        start += lengths[other]
