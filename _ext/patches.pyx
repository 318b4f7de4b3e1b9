"""Orient and describe keypoints from small patches that are resampled around them."""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    BATCH = 32
    GRID = 16
    COMPASS_GRID = 11
    CELLS = 4
    TAPS = 8
    BINS = 8
    LENGTH = 128
    HARMONICS = 8

ctypedef float Lanes[BATCH]

cdef struct Batch:
    const int16_t *pixels[BATCH]
    int32_t width[BATCH]
    Lanes x, y, ux, uy, vx, vy, right, bottom


cdef void load(
    Batch *batch, const int16_t[::1] pixels, const int64_t[:, ::1] planes,
    const float[:, ::1] frames, Py_ssize_t start,
) noexcept nogil:
    cdef Py_ssize_t k, i
    for k in range(BATCH):
        i = min(start + k, frames.shape[0] - 1)
        batch.pixels[k] = &pixels[planes[i, 0]]
        batch.width[k] = planes[i, 2]
        batch.bottom[k] = planes[i, 1] - 1
        batch.right[k] = planes[i, 2] - 1
        batch.x[k], batch.y[k] = frames[i, 0], frames[i, 1]
        batch.ux[k], batch.uy[k] = frames[i, 2], frames[i, 3]
        batch.vx[k], batch.vy[k] = frames[i, 4], frames[i, 5]


cdef inline void sample_row(const Batch *batch, int row, int side, Lanes *samples) noexcept nogil:
    cdef int32_t index[GRID + 2][BATCH]
    cdef int16_t upper[GRID + 2][2 * BATCH]
    cdef int16_t lower[GRID + 2][2 * BATCH]
    cdef Lanes across[GRID + 2]
    cdef Lanes down[GRID + 2]
    cdef Py_ssize_t column, k
    cdef int left, top
    cdef float x, y, u, v = row - <float>0.5 * (side - 1), a, b, zero = 0, one = 1
    cdef const int16_t *first
    cdef const int16_t *second
    for column in range(side):
        u = column - <float>0.5 * (side - 1)
        for k in range(BATCH):
            x = min(max(batch.x[k] + u * batch.ux[k] + v * batch.vx[k], zero), batch.right[k])
            y = min(max(batch.y[k] + u * batch.uy[k] + v * batch.vy[k], zero), batch.bottom[k])
            left, top = <int>min(x, batch.right[k] - one), <int>min(y, batch.bottom[k] - one)
            across[column][k], down[column][k] = x - left, y - top
            index[column][k] = top * batch.width[k] + left
    for k in range(BATCH):
        first = batch.pixels[k]
        second = first + batch.width[k]
        for column in range(side):
            memcpy(&upper[column][2 * k], first + index[column][k], 4)
            memcpy(&lower[column][2 * k], second + index[column][k], 4)
    for column in range(side):
        for k in range(BATCH):
            a = upper[column][2 * k] + across[column][k] * (upper[column][2 * k + 1] - upper[column][2 * k])
            b = lower[column][2 * k] + across[column][k] * (lower[column][2 * k + 1] - lower[column][2 * k])
            samples[column][k] = a + down[column][k] * (b - a)


def harmonics(const int16_t[::1] pixels, const int64_t[:, ::1] planes, const float[:, ::1] frames,
              const float[:, ::1] window, float power):
    result = np.empty((frames.shape[0], 2 * HARMONICS + 2), np.float32)
    cdef float[:, ::1] out = result
    cdef Batch batch
    cdef Lanes patch[COMPASS_GRID + 2][COMPASS_GRID + 2]
    cdef Lanes sums[2 * HARMONICS + 2]
    cdef Py_ssize_t start, k, row, column, h, b
    cdef float gx, gy, length, c, s, c0, s0, twice, weight
    with nogil:
        for b in range((frames.shape[0] + BATCH - 1) // BATCH):
            start = b * BATCH
            load(&batch, pixels, planes, frames, start)
            for row in range(COMPASS_GRID + 2):
                sample_row(&batch, row, COMPASS_GRID + 2, patch[row])
            memset(sums, 0, sizeof(sums))
            for row in range(COMPASS_GRID):
                for column in range(COMPASS_GRID):
                    weight = window[row, column]
                    if weight == 0:
                        continue
                    for k in range(BATCH):
                        gx = patch[row + 1][column + 2][k] - patch[row + 1][column][k]
                        gy = patch[row + 2][column + 1][k] - patch[row][column + 1][k]
                        length = sqrtf(gx * gx + gy * gy + <float>1e-6)
                        twice = 2 * gx / length
                        c0, s0, c, s = weight * length, 0, weight * gx, weight * gy
                        sums[0][k] += c0
                        for h in range(1, HARMONICS + 1):
                            sums[2 * h][k] += c
                            sums[2 * h + 1][k] += s
                            c0, c = c, twice * c - c0
                            s0, s = s, twice * s - s0
            for k in range(min(<Py_ssize_t>BATCH, frames.shape[0] - start)):
                for h in range(2 * HARMONICS + 2):
                    out[start + k, h] = sums[h][k]
    return result


def describe(const int16_t[::1] pixels, const int64_t[:, ::1] planes, const float[:, ::1] frames,
             const float[:, ::1] pooling, float clip, bint root):
    result = np.empty((frames.shape[0], LENGTH), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef Batch batch
    cdef Lanes patch[3][GRID + 2]
    cdef Lanes votes[GRID][BINS]
    cdef Lanes strips[GRID][CELLS * BINS]
    cdef Lanes cells[LENGTH]
    cdef Lanes limit, total
    cdef uint8_t codes[LENGTH][BATCH]
    cdef float taps[CELLS][TAPS]
    cdef Py_ssize_t[CELLS] firsts = [0, 2, 6, 8]
    cdef Py_ssize_t start, k, row, column, b, cell, tap, i
    cdef float gx, gy, zero = 0, diagonal = 1.41421356, value
    cdef Lanes *up
    cdef Lanes *at
    cdef Lanes *down
    for cell in range(CELLS):
        for tap in range(TAPS):
            taps[cell][tap] = pooling[cell, firsts[cell] + tap]
    with nogil:
        for b in range((frames.shape[0] + BATCH - 1) // BATCH):
            start = b * BATCH
            load(&batch, pixels, planes, frames, start)
            for row in range(-2, GRID):
                sample_row(&batch, row + 2, GRID + 2, patch[(row + 2) % 3])
                if row < 0:
                    continue
                up, at, down = patch[row % 3], patch[(row + 1) % 3], patch[(row + 2) % 3]
                for column in range(GRID):
                    for k in range(BATCH):
                        gx = at[column + 2][k] - at[column][k]
                        gy = down[column + 1][k] - up[column + 1][k]
                        if root:
                            value = 1 / sqrtf(sqrtf(gx * gx + gy * gy + <float>100))
                            gx *= value
                            gy *= value
                        votes[column][0][k] = max(gx - fabsf(gy), zero)
                        votes[column][1][k] = diagonal * max(min(gx, gy), zero)
                        votes[column][2][k] = max(gy - fabsf(gx), zero)
                        votes[column][3][k] = diagonal * max(min(-gx, gy), zero)
                        votes[column][4][k] = max(-gx - fabsf(gy), zero)
                        votes[column][5][k] = diagonal * max(min(-gx, -gy), zero)
                        votes[column][6][k] = max(-gy - fabsf(gx), zero)
                        votes[column][7][k] = diagonal * max(min(gx, -gy), zero)
                for cell in range(CELLS):
                    for i in range(BINS):
                        for k in range(BATCH):
                            value = 0
                            for tap in range(TAPS):
                                value += taps[cell][tap] * votes[firsts[cell] + tap][i][k]
                            strips[row][cell * BINS + i][k] = value
            for cell in range(CELLS):
                for i in range(CELLS * BINS):
                    for k in range(BATCH):
                        value = 0
                        for tap in range(TAPS):
                            value += taps[cell][tap] * strips[firsts[cell] + tap][i][k]
                        cells[cell * CELLS * BINS + i][k] = value
            for k in range(BATCH):
                limit[k] = 0
                total[k] = 1e-9
            for i in range(LENGTH):
                for k in range(BATCH):
                    limit[k] += cells[i][k] * cells[i][k]
            for k in range(BATCH):
                limit[k] = clip * sqrtf(limit[k])
            for i in range(LENGTH):
                for k in range(BATCH):
                    cells[i][k] = min(cells[i][k], limit[k])
                    total[k] += cells[i][k]
            for k in range(BATCH):
                total[k] = 512 * 512 / total[k]
            for i in range(LENGTH):
                for k in range(BATCH):
                    codes[i][k] = <int>min(sqrtf(cells[i][k] * total[k]) + <float>0.5, <float>255)
            for k in range(min(<Py_ssize_t>BATCH, frames.shape[0] - start)):
                for i in range(LENGTH):
                    out[start + k, i] = codes[i][k]
    return result
