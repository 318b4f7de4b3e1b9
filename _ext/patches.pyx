"""Orient and describe keypoints from small patches that are resampled around them.

Keypoints go through in batches, and the innermost loop of every step runs across the batch. Each
lane then does the same arithmetic on a patch of its own, so the compiler vectorises all but the
fetching of pixels. For that, no step scatters into a histogram or calls a trigonometric function.

Both entry points take a scale space as its `pixels` and a table of `planes` (start, height, width
and spacing of each), and rows of x, y, scale and angle with the plane to read for each.
"""

from libc.math cimport M_PI, M_SQRT2, NAN, cos, cosf, exp, fabs, fabsf, sin, sinf, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np


cdef enum:
    BATCH = 32
    DISC = 11  # Gradients across the patch that gives the angle.
    HARMONICS = 8
    ANGLES = 48  # Places where the density of directions is evaluated.
    GRID = 16  # Gradients across the patch that is described.
    WIDEST = GRID + 2  # Samples across it: a gradient takes one on either side.
    CELLS = 4
    TAPS = 2 * GRID // CELLS  # Gradients across one cell, which overlaps its neighbours by half.
    BINS = 8
    LENGTH = CELLS * CELLS * BINS

cdef float DISC_STEP = 0.8  # The distance between samples, in units of the keypoint's scale.
cdef float GRID_STEP = 0.85
cdef float DISC_SIGMA = 2.2  # Of the Gaussian weight on a patch, in samples.
cdef float GRID_SIGMA = 8
cdef float HARMONIC_SIGMA = 3.5  # Smooths the density of directions by about 16 degrees.
cdef float RIVAL_SHARE = 0.8  # A second peak this high, against the first, gives a second angle.
cdef float CLIP = 0.25  # The most that one bin keeps of the histogram's Euclidean length.
cdef float NORM = 512  # The Euclidean length of a descriptor.
cdef float TINY = 1e-6

ctypedef float Lanes[BATCH]


cdef struct Batch:
    # In the pixels of each keypoint's plane: its centre, one step along its own x axis, and the
    # last column and row.
    Lanes x, y, step_x, step_y, right, bottom
    const int16_t *pixels[BATCH]
    int32_t width[BATCH]


cdef Py_ssize_t load(
    Batch *batch, const int16_t[::1] pixels, const Py_ssize_t[:, ::1] planes,
    const float[:, ::1] points, const Py_ssize_t[::1] chosen, Py_ssize_t start, float step,
) noexcept nogil:
    """Fill `batch` from keypoint `start` on and return its size. Spare lanes repeat the last."""
    cdef Py_ssize_t size = min(points.shape[0] - start, <Py_ssize_t>BATCH), k
    cdef const Py_ssize_t *plane
    cdef const float *point
    cdef float shrink
    for k in range(BATCH):
        point = &points[start + min(k, size - 1), 0]
        plane = &planes[chosen[start + min(k, size - 1)], 0]
        shrink = <float>1 / plane[3]
        batch.pixels[k], batch.width[k] = &pixels[plane[0]], plane[2]
        batch.bottom[k], batch.right[k] = plane[1] - 1, plane[2] - 1
        batch.x[k], batch.y[k] = shrink * point[0], shrink * point[1]
        batch.step_x[k] = shrink * step * point[2] * cosf(point[3])
        batch.step_y[k] = shrink * step * point[2] * sinf(point[3])
    return size


cdef inline float blend(float start, float end, float share) noexcept nogil:
    return start + share * (end - start)


cdef inline void sample_row(const Batch *batch, int row, int side, Lanes *samples) noexcept nogil:
    """Interpolate one row of each square patch. Beyond a plane's edge, the edge repeats.

    Pixels are fetched in a loop of their own, two neighbours with one 32-bit load.
    """
    cdef int32_t index[WIDEST][BATCH]
    cdef int16_t upper[WIDEST][2 * BATCH]
    cdef int16_t lower[WIDEST][2 * BATCH]
    cdef Lanes across[WIDEST]
    cdef Lanes down[WIDEST]
    cdef const int16_t *top_row
    cdef const int16_t *next_row
    cdef Py_ssize_t column, k
    cdef int32_t left, top
    cdef float middle = 0.5 * (side - 1), u, v = row - middle, x, y
    for column in range(side):
        u = column - middle
        for k in range(BATCH):
            x = batch.x[k] + u * batch.step_x[k] - v * batch.step_y[k]
            y = batch.y[k] + u * batch.step_y[k] + v * batch.step_x[k]
            x, y = min(max(x, 0), batch.right[k]), min(max(y, 0), batch.bottom[k])
            left, top = <int32_t>min(x, batch.right[k] - 1), <int32_t>min(y, batch.bottom[k] - 1)
            across[column][k], down[column][k] = x - left, y - top
            index[column][k] = top * batch.width[k] + left
    for k in range(BATCH):
        top_row, next_row = batch.pixels[k], batch.pixels[k] + batch.width[k]
        for column in range(side):
            memcpy(&upper[column][2 * k], top_row + index[column][k], 2 * sizeof(int16_t))
            memcpy(&lower[column][2 * k], next_row + index[column][k], 2 * sizeof(int16_t))
    for column in range(side):
        for k in range(BATCH):
            samples[column][k] = blend(
                blend(upper[column][2 * k], upper[column][2 * k + 1], across[column][k]),
                blend(lower[column][2 * k], lower[column][2 * k + 1], across[column][k]),
                down[column][k],
            )


# Orientation

cdef float disc_weights[DISC][DISC]
cdef float waves[ANGLES][2 * HARMONICS + 1]  # The smoothed Fourier basis: 1, cos, sin, cos, ...


cdef void tabulate_orientation() noexcept:
    cdef int row, column, angle, harmonic
    cdef double squared, gain
    for row in range(DISC):
        for column in range(DISC):
            squared = (row - DISC // 2) ** 2 + (column - DISC // 2) ** 2
            if 4 * squared < DISC * DISC:
                disc_weights[row][column] = exp(-0.5 * squared / DISC_SIGMA**2)
    for angle in range(ANGLES):
        waves[angle][0] = 1
        for harmonic in range(1, HARMONICS + 1):
            gain = 2 * exp(-0.5 * (harmonic / HARMONIC_SIGMA) ** 2)
            waves[angle][2 * harmonic - 1] = gain * cos(2 * M_PI * harmonic * angle / ANGLES)
            waves[angle][2 * harmonic] = gain * sin(2 * M_PI * harmonic * angle / ANGLES)


cdef void direction_density(const Batch *batch, Lanes *density) noexcept nogil:
    """Find how much gradient points each way, at `ANGLES` angles and the two that wrap around.

    The density is summed as a Fourier series. Each harmonic of a gradient's direction follows from
    the two before it by Chebyshev's recurrence.
    """
    cdef Lanes patch[DISC + 2][DISC + 2]
    cdef Lanes series[2 * HARMONICS + 1]
    cdef Py_ssize_t row, column, k, term, angle
    cdef float weight, gx, gy, length, twice_cosine, real, imaginary, last_real, last_imaginary
    for row in range(DISC + 2):
        sample_row(batch, row, DISC + 2, patch[row])
    memset(series, 0, sizeof(series))
    for row in range(DISC):
        for column in range(DISC):
            weight = disc_weights[row][column]
            if weight == 0:
                continue
            for k in range(BATCH):
                gx = patch[row + 1][column + 2][k] - patch[row + 1][column][k]
                gy = patch[row + 2][column + 1][k] - patch[row][column + 1][k]
                length = sqrtf(gx * gx + gy * gy + TINY)
                twice_cosine = 2 * gx / length
                last_real, last_imaginary = weight * length, 0
                real, imaginary = weight * gx, weight * gy
                series[0][k] += last_real
                for term in range(HARMONICS):
                    series[2 * term + 1][k] += real
                    series[2 * term + 2][k] += imaginary
                    last_real, real = real, twice_cosine * real - last_real
                    last_imaginary, imaginary = imaginary, twice_cosine * imaginary - last_imaginary
    memset(density, 0, (ANGLES + 2) * sizeof(Lanes))
    for angle in range(ANGLES + 2):
        for term in range(2 * HARMONICS + 1):
            weight = waves[(angle + ANGLES - 1) % ANGLES][term]
            for k in range(BATCH):
                density[angle][k] += weight * series[term][k]


cdef void peak_angles(const Lanes *density, float *first, float *second) noexcept nogil:
    """Find the angles of the highest peak and of a rival, or NaN, each refined by a parabola."""
    cdef Lanes best, rival, best_angle, rival_angle
    cdef Py_ssize_t k
    cdef int place
    cdef float rise, fall, height, angle, turn = 2 * M_PI
    for k in range(BATCH):
        best[k] = rival[k] = best_angle[k] = rival_angle[k] = 0
    for place in range(ANGLES):
        for k in range(BATCH):
            height = density[place + 1][k]
            rise, fall = height - density[place][k], height - density[place + 2][k]
            height = height if (rise > 0) & (fall >= 0) else 0
            angle = (place + (rise - fall) / (2 * (rise + fall))) * (turn / <int>ANGLES)
            angle = angle + turn if angle < 0 else angle
            rival_angle[k] = angle if height > rival[k] else rival_angle[k]
            rival_angle[k] = best_angle[k] if height > best[k] else rival_angle[k]
            best_angle[k] = angle if height > best[k] else best_angle[k]
            rival[k], best[k] = max(rival[k], min(best[k], height)), max(best[k], height)
    for k in range(BATCH):
        first[k] = best_angle[k]
        second[k] = rival_angle[k] if rival[k] > RIVAL_SHARE * best[k] else NAN


def orient(
    const int16_t[::1] pixels, const Py_ssize_t[:, ::1] planes,
    const float[:, ::1] points, const Py_ssize_t[::1] chosen,
):
    """Return two angles for each point, from its present one; the second is often NaN."""
    result = np.empty((points.shape[0], 2), np.float32)
    cdef float[:, ::1] angles = result
    cdef Batch batch
    cdef Lanes density[ANGLES + 2]
    cdef Lanes first, second
    cdef Py_ssize_t start = 0, size, k
    with nogil:
        while start < points.shape[0]:
            size = load(&batch, pixels, planes, points, chosen, start, DISC_STEP)
            direction_density(&batch, density)
            peak_angles(density, first, second)
            for k in range(size):
                angles[start + k, 0], angles[start + k, 1] = first[k], second[k]
            start += size
    return result


# Description

cdef Py_ssize_t first_taps[CELLS]
cdef float tap_weights[CELLS][TAPS]  # A tent around the cell's centre, under the patch's Gaussian.


cdef void tabulate_cells() noexcept:
    cdef int cell, tap
    cdef double center, offset, tent
    for cell in range(CELLS):
        first_taps[cell] = min(max((2 * cell - 1) * TAPS // 4, 0), GRID - TAPS)
        center = (cell - 0.5 * (CELLS - 1)) * (TAPS // 2)
        for tap in range(TAPS):
            offset = first_taps[cell] + tap - 0.5 * (GRID - 1)
            tent = max(1 - fabs(offset - center) / (TAPS // 2), 0)
            tap_weights[cell][tap] = tent * exp(-0.5 * (offset / GRID_SIGMA) ** 2)


cdef inline void vote(
    const Lanes *above, const Lanes *middle, const Lanes *below, Lanes *votes
) noexcept nogil:
    """Write each gradient of a row as a sum of the two nearest of eight unit directions."""
    cdef Py_ssize_t column, k
    cdef float gx, gy, diagonal = M_SQRT2
    for column in range(GRID):
        for k in range(BATCH):
            gx = middle[column + 2][k] - middle[column][k]
            gy = below[column + 1][k] - above[column + 1][k]
            votes[0][k] = max(gx - fabsf(gy), 0)
            votes[1][k] = max(min(gx, gy), 0) * diagonal
            votes[2][k] = max(gy - fabsf(gx), 0)
            votes[3][k] = max(min(-gx, gy), 0) * diagonal
            votes[4][k] = max(-gx - fabsf(gy), 0)
            votes[5][k] = max(min(-gx, -gy), 0) * diagonal
            votes[6][k] = max(-gy - fabsf(gx), 0)
            votes[7][k] = max(min(gx, -gy), 0) * diagonal
        votes += BINS


cdef inline void pool(const float *source, Py_ssize_t size, float *cells) noexcept nogil:
    """Reduce `GRID` runs of `size` numbers to `CELLS` runs: one axis of the spatial histogram."""
    cdef Py_ssize_t cell, i, tap
    cdef float total
    for cell in range(CELLS):
        for i in range(size):
            total = 0
            for tap in range(TAPS):
                total += tap_weights[cell][tap] * source[(first_taps[cell] + tap) * size + i]
            cells[cell * size + i] = total


cdef void histograms(const Batch *batch, Lanes *bins) noexcept nogil:
    """Sum the gradients of each patch by row of cells, column of cells and direction."""
    cdef Lanes ring[3][WIDEST]
    cdef Lanes votes[GRID * BINS]
    cdef Lanes strips[GRID][CELLS * BINS]
    cdef int row
    for row in range(WIDEST):
        sample_row(batch, row, WIDEST, ring[row % 3])
        if row >= 2:
            vote(ring[(row - 2) % 3], ring[(row - 1) % 3], ring[row % 3], votes)
            pool(<float *>votes, BINS * BATCH, <float *>strips[row - 2])
    pool(<float *>strips, CELLS * BINS * BATCH, <float *>bins)


cdef void encode(Lanes *bins, Py_ssize_t size, uint8_t *descriptors) noexcept nogil:
    """Clip each histogram, and write the square roots of its shares as bytes."""
    cdef uint8_t codes[LENGTH][BATCH]
    cdef Lanes limit, total
    cdef Py_ssize_t i, k
    for k in range(BATCH):
        limit[k], total[k] = 0, TINY
    for i in range(LENGTH):
        for k in range(BATCH):
            limit[k] += bins[i][k] * bins[i][k]
    for k in range(BATCH):
        limit[k] = CLIP * sqrtf(limit[k])
    for i in range(LENGTH):
        for k in range(BATCH):
            bins[i][k] = min(bins[i][k], limit[k])
            total[k] += bins[i][k]
    for k in range(BATCH):
        total[k] = NORM * NORM / total[k]
    for i in range(LENGTH):
        for k in range(BATCH):
            codes[i][k] = <int32_t>min(sqrtf(bins[i][k] * total[k]) + <float>0.5, 255)
    for k in range(size):
        for i in range(LENGTH):
            descriptors[k * LENGTH + i] = codes[i][k]


def describe(
    const int16_t[::1] pixels, const Py_ssize_t[:, ::1] planes,
    const float[:, ::1] points, const Py_ssize_t[::1] chosen,
):
    """Return the descriptor of each point."""
    result = np.empty((points.shape[0], LENGTH), np.uint8)
    cdef uint8_t[:, ::1] descriptors = result
    cdef Batch batch
    cdef Lanes bins[LENGTH]
    cdef Py_ssize_t start = 0, size
    with nogil:
        while start < points.shape[0]:
            size = load(&batch, pixels, planes, points, chosen, start, GRID_STEP)
            histograms(&batch, bins)
            encode(bins, size, &descriptors[start, 0])
            start += size
    return result


tabulate_orientation()
tabulate_cells()
