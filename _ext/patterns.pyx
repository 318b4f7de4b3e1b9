"""What each pixel's 3 × 3 neighborhood looks like, for the default image descriptor."""

from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memcpy


cdef extern from "math.h" nogil:
    float fabsf(float value)
    float sqrtf(float value)

cdef enum:
    CHUNK = 256  # Pixels of a row whose patterns are made, by vector code, before they are counted.

cdef enum:
    SLOPE, SADDLE, BRIGHT_BLOB, DARK_BLOB, BRIGHT_LINE, DARK_LINE


cdef inline Py_ssize_t chunks(Py_ssize_t width) noexcept nogil:
    return (width - 2 + CHUNK - 1) // CHUNK


# Neighbor k, clockwise from the right, minus the pixel itself.
cdef inline int16_t rise(const uint8_t* center, Py_ssize_t width, int k) noexcept nogil:
    cdef int down = (1 <= k <= 3) - (k >= 5), right = (k <= 1 or k == 7) - (3 <= k <= 5)
    return center[down * width + right] - center[0]


# The mean absolute difference between a pixel and a neighbor, rounded down.
cdef int16_t mean_rise(const uint8_t* image, Py_ssize_t rows, Py_ssize_t width) noexcept nogil:
    cdef int64_t total = 0
    cdef Py_ssize_t row, i
    cdef int16_t around, difference
    cdef int k
    for row in range(1, rows - 1):
        for i in range(row * width + 1, (row + 1) * width - 1):
            around = 0
            for k in range(8):
                difference = rise(image + i, width, k)
                around += max(difference, <int16_t> -difference)
            total += around
    return total // (8 * (rows - 2) * (width - 2))


def count_patterns(
    const uint8_t[:, ::1] image, int16_t margin, const uint8_t[::1] arcs,
    int64_t[:, ::1] ternary, int64_t[:, ::1] completed,
):
    """Count the patterns of eight neighbors, a bit each, of all pixels off the edge.

    The two rows of `ternary` count the patterns of neighbors that are brighter, and darker, by more
    than `margin`. `completed` pairs the pattern of brighter neighbors with that of neighbors that
    differ by more than the mean, both looked up in `arcs`.
    """
    cdef Py_ssize_t rows = image.shape[0], width = image.shape[1], row, chunk, start, length, i
    cdef uint8_t[CHUNK] brighter, darker, signs, magnitudes
    cdef uint8_t above, below, sign, magnitude
    cdef int16_t mean, difference
    cdef const uint8_t* centers
    cdef int k
    if min(rows, width) < 3:
        return
    with nogil:
        mean = mean_rise(&image[0, 0], rows, width)
        for row in range(1, rows - 1):
            for chunk in range(chunks(width)):
                start = 1 + chunk * CHUNK
                centers, length = &image[row, start], min(width - 1 - start, CHUNK)
                for i in range(length):
                    above = below = sign = magnitude = 0
                    for k in range(8):
                        difference = rise(centers + i, width, k)
                        above |= (difference > margin) << k
                        below |= (difference < <int16_t> -margin) << k
                        sign |= (difference > 0) << k
                        magnitude |= (max(difference, <int16_t> -difference) > mean) << k
                    brighter[i], darker[i], signs[i], magnitudes[i] = above, below, sign, magnitude
                for i in range(length):
                    ternary[0, brighter[i]] += 1
                    ternary[1, darker[i]] += 1
                    completed[arcs[signs[i]], arcs[magnitudes[i]]] += 1


def differentiate(
    const float[:, ::1] padded, float sigma, float[:, :, ::1] responses, uint8_t[:, ::1] shapes
):
    """Write derivatives of an image that was blurred by `sigma` and padded by a pixel.

    The four `responses`, which do not shrink with `sigma`, are the steepness across and down, the
    Laplacian, and the difference of the principal curvatures. `shapes` gets the strongest of
    Crosier and Griffin's basic image features.
    """
    cdef float[CHUNK] across, down, laplacian, twist
    cdef int[CHUNK] shape
    cdef Py_ssize_t row, chunk, start, length, i, width = padded.shape[1]
    cdef float first = sigma / 2, second = sigma * sigma, two = 2, root_half = sqrtf(0.5)
    cdef float xx, yy, xy, slope, blob, line, best
    cdef const float* p
    with nogil:
        for row in range(shapes.shape[0]):
            for chunk in range(chunks(width)):
                start = chunk * CHUNK
                p, length = &padded[row + 1, start + 1], min(width - 2 - start, CHUNK)
                for i in range(length):
                    across[i] = first * fabsf(p[i + 1] - p[i - 1])
                    down[i] = first * fabsf(p[i + width] - p[i - width])
                    xx = p[i + 1] + p[i - 1] - two * p[i]
                    yy = p[i + width] + p[i - width] - two * p[i]
                    xy = (p[i + width + 1] - p[i + width - 1]) - (p[i - width + 1] - p[i - width - 1])
                    xy /= two
                    laplacian[i] = second * (xx + yy)
                    twist[i] = second * sqrtf((xx - yy) * (xx - yy) + xy * xy)
                    slope = two * sqrtf(across[i] * across[i] + down[i] * down[i])
                    blob = fabsf(laplacian[i])
                    line = root_half * (blob + twist[i])
                    best = max(max(slope, twist[i]), max(blob, line))
                    shape[i] = (
                        SLOPE if slope == best
                        else SADDLE if twist[i] == best
                        else (BRIGHT_BLOB if blob == best else BRIGHT_LINE) + (laplacian[i] > 0)
                    )
                for i in range(length):
                    shapes[row, start + i] = shape[i]
                memcpy(&responses[0, row, start], across, length * sizeof(float))
                memcpy(&responses[1, row, start], down, length * sizeof(float))
                memcpy(&responses[2, row, start], laplacian, length * sizeof(float))
                memcpy(&responses[3, row, start], twist, length * sizeof(float))
