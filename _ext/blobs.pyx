"""Find blobs: the maxima, over position and scale, of the determinant of the Hessian."""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memchr

import numpy as np


cdef struct Rows:
    # The responses of one level on three consecutive rows.
    float *above
    float *middle
    float *below


cdef enum:
    MAX_LEVELS = 8


cdef void respond(
    const int16_t *row, Py_ssize_t width, float gain, float saddle, float *responses
) noexcept nogil:
    cdef const int16_t *up = row - width
    cdef const int16_t *down = row + width
    cdef Py_ssize_t x
    cdef float xx, yy, xy, d
    for x in range(1, width - 1):
        xx = row[x - 1] + row[x + 1] - 2 * row[x]
        yy = up[x] + down[x] - 2 * row[x]
        xy = up[x - 1] + down[x + 1] - up[x + 1] - down[x - 1]
        d = gain * (xx * yy - <float>0.0625 * xy * xy)
        responses[x] = max(d, -saddle * d)


cdef void column_maxima(Rows rows, Py_ssize_t width, float *maxima) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        maxima[x] = max(rows.above[x], rows.middle[x], rows.below[x])


cdef void flag_maxima(
    const float *responses, const float *finer, const float *same, const float *coarser,
    Py_ssize_t width, float floor, float slack, float *around, uint8_t *flags,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        around[x] = max(slack * max(finer[x], coarser[x]), same[x], floor)
    for x in range(2, width - 2):
        flags[x] = responses[x] >= max(around[x - 1], around[x], around[x + 1])


cdef inline bint refine(
    Rows rows, float finer, float coarser, Py_ssize_t x, float *blob
) noexcept nogil:
    cdef const float *up = rows.above + x
    cdef const float *at = rows.middle + x
    cdef const float *down = rows.below + x
    if at[0] == max(up[-1], up[0], up[1], at[-1]):
        return False
    cdef float half = 0.5
    cdef float dx = half * (at[1] - at[-1]), xx = 2 * at[0] - at[1] - at[-1]
    cdef float dy = half * (down[0] - up[0]), yy = 2 * at[0] - down[0] - up[0]
    cdef float ds = half * (coarser - finer), ss = max(2 * at[0] - coarser - finer, <float>1e-9)
    cdef float xy = half * half * (up[1] + down[-1] - up[-1] - down[1])
    cdef float determinant = xx * yy - xy * xy
    if determinant <= 0:
        return False
    blob[0] = min(max((yy * dx - xy * dy) / determinant, -1), 1)
    blob[1] = min(max((xx * dy - xy * dx) / determinant, -1), 1)
    blob[2] = min(max(ds / ss, -half), half)
    blob[3] = sqrtf(at[0] + half * (dx * blob[0] + dy * blob[1] + ds * blob[2]))
    return True


def find(const int16_t[:, :, ::1] octave, const float[::1] gains, float floor, float saddle,
         float slack, int first):
    cdef Py_ssize_t levels = octave.shape[0], height = octave.shape[1], width = octave.shape[2]
    cdef Py_ssize_t level, x, y, count = 0, finer
    found = np.empty((levels * (height // 2) * (width // 2), 4), np.float32)
    cdef float[:, ::1] blobs = found
    cdef float[:, :, ::1] responses = np.zeros((levels, 3, width), np.float32)
    cdef float[:, ::1] maxima = np.empty((levels + 1, width), np.float32)
    cdef uint8_t[::1] flags = np.zeros(width, np.uint8)
    cdef Rows rows[MAX_LEVELS]
    cdef uint8_t *flag
    with nogil:
        for y in range(1, height - 1):
            for level in range(levels):
                rows[level].above = &responses[level, (y + 1) % 3, 0]
                rows[level].middle = &responses[level, (y + 2) % 3, 0]
                rows[level].below = &responses[level, y % 3, 0]
                respond(&octave[level, y, 0], width, gains[level], saddle, rows[level].below)
                column_maxima(rows[level], width, &maxima[level, 0])
            if y < 3:
                continue
            for level in range(first, levels - 1):
                finer = level - 1 if level else 1
                flag_maxima(
                    rows[level].middle, &maxima[finer, 0], &maxima[level, 0],
                    &maxima[level + 1, 0], width, floor, slack, &maxima[levels, 0], &flags[0],
                )
                x = 0
                while True:
                    flag = <uint8_t *>memchr(&flags[x + 1], 1, width - x - 1)
                    if flag == NULL:
                        break
                    x = flag - &flags[0]
                    if refine(
                        rows[level], rows[finer].middle[x], rows[level + 1].middle[x], x,
                        &blobs[count, 0],
                    ):
                        blobs[count, 0] += x
                        blobs[count, 1] += y - 1
                        blobs[count, 2] += level
                        count += 1
    return found[:count]
