"""Find blobs: the maxima, over position and scale, of the determinant of the Hessian.

An octave is read once, a row at a time, and only three rows of responses are kept for each level,
so the work stays in the first cache. The loops over a row are plain enough for the compiler to
vectorise; scalar code sees only the maxima.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memchr

import numpy as np


cdef enum:
    LEVELS = 5  # Blobs are sought on the inner three.


cdef struct Blob:
    float x, y, level, response


cdef struct Rows:
    # The responses of one level on three consecutive rows, and the largest of each column.
    float *above
    float *middle
    float *below
    float *highest


cdef void advance(Rows *rows, const int16_t *row, Py_ssize_t width, float gain) noexcept nogil:
    """Move `rows` down by one, so that the lowest holds the responses of `row`."""
    rows.above, rows.middle, rows.below = rows.middle, rows.below, rows.above
    cdef const int16_t *up = row - width
    cdef const int16_t *down = row + width
    cdef Py_ssize_t x
    cdef float xx, yy, xy
    for x in range(1, width - 1):
        xx = row[x - 1] + row[x + 1] - 2 * row[x]
        yy = up[x] + down[x] - 2 * row[x]
        xy = <float>0.25 * (up[x - 1] + down[x + 1] - up[x + 1] - down[x - 1])
        rows.below[x] = gain * (xx * yy - xy * xy)
    for x in range(width):
        rows.highest[x] = max(rows.above[x], rows.middle[x], rows.below[x])


cdef void flag_maxima(
    const Rows *levels, Py_ssize_t width, float floor, float *around, uint8_t *flags
) noexcept nogil:
    """Flag the responses of ``levels[1]`` that reach `floor` and their 26 neighbours."""
    cdef const float *responses = levels[1].middle
    cdef Py_ssize_t x
    for x in range(width):
        around[x] = max(levels[0].highest[x], levels[1].highest[x], levels[2].highest[x], floor)
    for x in range(2, width - 2):
        flags[x] = responses[x] >= max(around[x - 1], around[x], around[x + 1])


cdef inline bint refine(
    const Rows *levels, Py_ssize_t x, Py_ssize_t y, Py_ssize_t level, Blob *blob
) noexcept nogil:
    """Place `blob` at the top of a quadratic through a maximum, unless it has no single top."""
    cdef const float *up = levels[1].above
    cdef const float *at = levels[1].middle
    cdef const float *down = levels[1].below
    cdef float finer = levels[0].middle[x], coarser = levels[2].middle[x], half = 0.5
    if at[x] == max(up[x - 1], up[x], up[x + 1], at[x - 1], finer):
        return False  # Of equal neighbours, the first is the blob.

    # Slopes, and curvatures with their sign turned.
    cdef float dx = half * (at[x + 1] - at[x - 1]), xx = 2 * at[x] - at[x + 1] - at[x - 1]
    cdef float dy = half * (down[x] - up[x]), yy = 2 * at[x] - down[x] - up[x]
    cdef float ds = half * (coarser - finer), ss = (at[x] - coarser) + (at[x] - finer)
    cdef float xy = half * half * (up[x + 1] + down[x - 1] - up[x - 1] - down[x + 1])
    cdef float determinant = xx * yy - xy * xy
    if determinant <= 0:
        return False
    cdef float across = min(max((yy * dx - xy * dy) / determinant, -1), 1)
    cdef float along = min(max((xx * dy - xy * dx) / determinant, -1), 1)
    blob.x, blob.y, blob.level = x + across, y + along, level + ds / ss
    blob.response = sqrtf(at[x] + half * (dx * across + dy * along + ds * ds / ss))
    return True


def find(const int16_t[:, :, ::1] octave, const float[::1] gains, float floor):
    """Return x, y, level and response of each blob of an octave with a response of `floor` or more.

    A response is the square root of the determinant times its level's gain.
    """
    cdef Py_ssize_t height = octave.shape[1], width = octave.shape[2], level, x, y, count = 0
    # Maxima of one level never touch, which leaves room for a quarter of its pixels.
    found = np.empty(((LEVELS - 2) * (height // 2) * (width // 2), 4), np.float32)
    cdef float[:, ::1] blobs = found
    cdef float[:, :, ::1] responses = np.zeros((LEVELS, 4, width), np.float32)
    cdef float[::1] around = np.empty(width, np.float32)
    cdef uint8_t[::1] flags = np.zeros(width, np.uint8)
    cdef Rows rows[LEVELS]
    cdef uint8_t *flag
    with nogil:
        for level in range(LEVELS):
            rows[level].above = &responses[level, 0, 0]
            rows[level].middle = &responses[level, 1, 0]
            rows[level].below = &responses[level, 2, 0]
            rows[level].highest = &responses[level, 3, 0]
        for y in range(height - 2):
            for level in range(LEVELS):
                advance(&rows[level], &octave[level, y + 1, 0], width, gains[level])
            if y < 2:
                continue
            for level in range(1, LEVELS - 1):
                flag_maxima(&rows[level - 1], width, floor * floor, &around[0], &flags[0])
                flag = <uint8_t *>memchr(&flags[0], True, width)
                while flag != NULL:
                    x = flag - &flags[0]
                    count += refine(&rows[level - 1], x, y, level, <Blob *>&blobs[count, 0])
                    flag = <uint8_t *>memchr(flag + 1, True, width - x - 1)
    return found[:count]
