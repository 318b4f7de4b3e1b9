"""Sums of packed bits by group."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)

Octet = v.Vector(types.float32, 8)


def count_bits(
    codes: NDArray[np.uint8], groups: NDArray[np.intp], count: int
) -> NDArray[np.float32]:
    """Return how many codes of each of `count` groups have each bit set. Nothing is checked.

    >>> count_bits(np.uint8([[0b11000000], [0b00000001], [0b10000001]]), np.array([0, 1, 0]), 2)
    array([[2., 1., 0., 0., 0., 0., 0., 1.],
           [0., 0., 0., 0., 0., 0., 0., 1.]], dtype=float32)
    """
    sums = np.zeros((count, 8 * codes.shape[1]), np.float32)
    _add(v.readable(codes), groups, _BITS_OF_BYTE, sums)
    return sums


@v.loop
def _add(
    codes: NDArray[np.uint8],
    groups: NDArray[np.intp],
    bits: NDArray[np.float32],
    sums: NDArray[np.float32],
) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            at = groups[row], 8 * column
            v.store(
                v.load(Octet, sums, at) + v.load(Octet, bits, (codes[row, column], 0)), sums, at
            )
