"""What each pixel's 3 × 3 neighborhood looks like, for the default image descriptor."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t


cdef extern from "math.h" nogil:
    float fabsf(float value)
    float sqrtf(float value)

cdef struct Patterns:  # A bit for each neighbor of one pixel.
    uint8_t brighter, darker, signs, magnitudes


# Neighbor k, clockwise from the right.
cdef inline uint8_t neighbor(const uint8_t* center, Py_ssize_t width, int k) noexcept nogil:
    cdef int down = (1 <= k <= 3) - (k >= 5), right = (k <= 1 or k == 7) - (3 <= k <= 5)
    return center[down * width + right]


# By how much a exceeds b, or 0. Staying within bytes puts the most pixels in a vector.
cdef inline uint8_t excess(uint8_t a, uint8_t b) noexcept nogil:
    return max(a, b) - b


# Sums each pixel's absolute differences from its neighbors.
cdef void sum_differences(
    const uint8_t* image, Py_ssize_t size, Py_ssize_t width, uint32_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t total
    cdef uint8_t other
    cdef int k
    for i in range(width + 1, size - width - 1):
        total = 0
        for k in range(8):
            other = neighbor(image + i, width, k)
            total += <uint8_t> (excess(other, image[i]) | excess(image[i], other))
        out[i] = total


cdef void find_patterns(
    const uint8_t* image, Py_ssize_t size, Py_ssize_t width, uint8_t margin, uint8_t mean,
    Patterns* out,
) noexcept nogil:
    cdef uint8_t brighter, darker, signs, magnitudes, rise, fall, bit, none = 0
    cdef Py_ssize_t i
    cdef int k
    for i in range(width + 1, size - width - 1):
        brighter = darker = signs = magnitudes = 0
        for k in range(8):
            bit = 1 << k
            rise = excess(neighbor(image + i, width, k), image[i])
            fall = excess(image[i], neighbor(image + i, width, k))
            brighter |= bit if rise > margin else none
            darker |= bit if fall > margin else none
            signs |= bit if rise else none
            magnitudes |= bit if <uint8_t> (rise | fall) > mean else none
        out[i].brighter, out[i].darker = brighter, darker
        out[i].signs, out[i].magnitudes = signs, magnitudes


def count_patterns(
    const uint8_t[:, ::1] image, uint8_t margin, const uint8_t[::1] arcs,
    int64_t[:, ::1] ternary, int64_t[:, ::1] completed,
):
    """Count the patterns of eight neighbors, a bit each, of all pixels off the edge.

    The two rows of `ternary` count the patterns of neighbors that are brighter, and darker, by more
    than `margin`. `completed` pairs the pattern of brighter neighbors with that of neighbors that
    differ by more than the mean, both looked up in `arcs`.
    """
    cdef Py_ssize_t rows = image.shape[0], width = image.shape[1], row, i
    if min(rows, width) < 3:
        return
    cdef uint32_t[::1] differences = np.empty(rows * width, np.uint32)
    cdef Patterns* found = <Patterns*> &differences[0]  # Takes their place once they are summed.
    cdef Patterns pixel
    cdef int64_t total = 0
    # The vector loops take the image as one run, since the ends of short rows would cost as much as
    # the rest. What they make of the pixels at the edge is passed over here.
    with nogil:
        sum_differences(&image[0, 0], rows * width, width, &differences[0])
        for row in range(1, rows - 1):
            for i in range(row * width + 1, (row + 1) * width - 1):
                total += differences[i]
        total //= 8 * (rows - 2) * (width - 2)
        find_patterns(&image[0, 0], rows * width, width, margin, total, found)
        for row in range(1, rows - 1):
            for i in range(row * width + 1, (row + 1) * width - 1):
                pixel = found[i]
                ternary[0, pixel.brighter] += 1
                ternary[1, pixel.darker] += 1
                completed[arcs[pixel.signs], arcs[pixel.magnitudes]] += 1


def differentiate(const float[:, ::1] padded, float sigma, float[:, :, ::1] out):
    """Write derivatives of an image that was blurred by `sigma` and padded by a pixel.

    They are the steepness across and down, the Laplacian, and the difference of the principal
    curvatures, each scaled so that it does not shrink with `sigma`.
    """
    cdef Py_ssize_t row, i
    cdef float first = sigma / 2, second = sigma * sigma, half = 0.5, xx, yy, xy
    cdef const float* above
    cdef const float* here
    cdef const float* below
    with nogil:
        for row in range(out.shape[1]):
            above, here, below = &padded[row, 1], &padded[row + 1, 1], &padded[row + 2, 1]
            # Two loops, as the compiler vectorizes only those that touch few arrays.
            for i in range(out.shape[2]):
                out[0, row, i] = first * fabsf(here[i + 1] - here[i - 1])
                out[1, row, i] = first * fabsf(below[i] - above[i])
            for i in range(out.shape[2]):
                xx = (here[i + 1] - here[i]) - (here[i] - here[i - 1])
                yy = (below[i] - here[i]) - (here[i] - above[i])
                xy = half * ((below[i + 1] - below[i - 1]) - (above[i + 1] - above[i - 1]))
                out[2, row, i] = second * (xx + yy)
                out[3, row, i] = second * sqrtf((xx - yy) * (xx - yy) + xy * xy)
