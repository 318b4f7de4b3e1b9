"""The loops over pixels behind the default image descriptor: patterns, colors and covariance."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from simd cimport FLOAT_LANES, load_float, splat_float, store_float, vfloat


cdef extern from "math.h" nogil:
    float fabsf(float value)
    float sqrtf(float value)

cdef enum:
    SCALES = 3
    MEASURES = 5 + 4 * SCALES  # Of a pixel, in `covariance`.
    BLOCK = 3  # The products of this many measures with as many others fit the registers.
    LINES = MEASURES + 1  # A line of ones gives the sums, and makes a multiple of BLOCK.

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


def chroma(const uint8_t[:, :, ::1] image, const float[::1] logarithms, float half_saturation):
    """Return two planes of opposed colors, given the logarithm to take for each level."""
    cdef Py_ssize_t size = image.shape[0] * image.shape[1], i
    planes = np.empty((2, image.shape[0], image.shape[1]), np.float32)
    cdef float[:, :, ::1] out = planes
    cdef float* ratios = &out[0, 0, 0]
    cdef const uint8_t* pixels = &image[0, 0, 0]
    cdef float red, green
    with nogil:
        for i in range(size):
            red, green = logarithms[pixels[3 * i]], logarithms[pixels[3 * i + 1]]
            ratios[i] = red - green
            ratios[size + i] = (red + green) / 2 - logarithms[pixels[3 * i + 2]]
        for i in range(2 * size):
            ratios[i] /= fabsf(ratios[i]) + half_saturation
    return planes


def count_colors(
    const float[:, :, ::1] chroma, const float[:, ::1] gray, int32_t[:, :, ::1] counts
):
    """Count pixels by `gray`, from 0 to under 256, and by two planes between -1 and 1."""
    cdef Py_ssize_t size = gray.shape[0] * gray.shape[1], i
    cdef int32_t bins = counts.shape[1]
    cdef float per_level = counts.shape[0] / 256.0, half = bins / 2.0
    cdef int32_t[::1] cells = np.empty(size, np.int32)
    cdef const float* levels = &gray[0, 0]
    cdef const float* planes = &chroma[0, 0, 0]
    cdef int32_t* flat = &counts[0, 0, 0]
    with nogil:
        for i in range(size):
            cells[i] = bins * (
                bins * <int32_t> (levels[i] * per_level) + <int32_t> ((planes[i] + 1) * half)
            ) + <int32_t> ((planes[size + i] + 1) * half)
        for i in range(size):
            flat[cells[i]] += 1


# Writes four lines, `stride` apart, for a row of an image blurred by `sigma`: the steepness
# across and down, the Laplacian, and the difference of the principal curvatures. Each is scaled so
# that it does not shrink with `sigma`.
cdef void differentiate(
    const float* here, Py_ssize_t width, float sigma, float* out, Py_ssize_t stride
) noexcept nogil:
    cdef const float* above = here - (width + 2)
    cdef const float* below = here + (width + 2)
    cdef float first = sigma / 2, second = sigma * sigma, half = 0.5, xx, yy, xy
    cdef Py_ssize_t i
    # Two loops, as the compiler vectorizes only those that touch few arrays.
    for i in range(width):
        out[i] = first * fabsf(here[i + 1] - here[i - 1])
        out[stride + i] = first * fabsf(below[i] - above[i])
    for i in range(width):
        xx = (here[i + 1] - here[i]) - (here[i] - here[i - 1])
        yy = (below[i] - here[i]) - (here[i] - above[i])
        xy = half * ((below[i + 1] - below[i - 1]) - (above[i + 1] - above[i - 1]))
        out[2 * stride + i] = second * (xx + yy)
        out[3 * stride + i] = second * sqrtf((xx - yy) * (xx - yy) + xy * xy)


# Adds the products of every two of the `lines` to the lower triangle of `sums`, a vector to each.
cdef void add_products(const float* lines, Py_ssize_t stride, float* sums) noexcept nogil:
    cdef vfloat[BLOCK][BLOCK] block
    cdef vfloat[BLOCK] left
    cdef vfloat right
    cdef Py_ssize_t down, across, top, side, a, b, x
    for down in range(LINES // BLOCK):
        for across in range(down + 1):
            top, side = BLOCK * down, BLOCK * across
            for a in range(BLOCK):
                for b in range(BLOCK):
                    block[a][b] = load_float(sums + ((top + a) * LINES + side + b) * FLOAT_LANES)
            for x in range(stride // FLOAT_LANES):
                for a in range(BLOCK):
                    left[a] = load_float(lines + (top + a) * stride + x * FLOAT_LANES)
                for b in range(BLOCK):
                    right = load_float(lines + (side + b) * stride + x * FLOAT_LANES)
                    for a in range(BLOCK):
                        block[a][b] += left[a] * right
            for a in range(BLOCK):
                for b in range(BLOCK):
                    store_float(sums + ((top + a) * LINES + side + b) * FLOAT_LANES, block[a][b])


def covariance(
    const float[:, :, ::1] blurs, const float[::1] sigmas, const float[:, :, ::1] chroma
):
    """Return the covariance of each pixel's place, gray, two chromas and derivatives.

    `blurs` are the gray image, padded by a pixel, at three `sigmas`. The place is the height
    and the distance from the middle, where the edges are 1 away. Only the lower triangle is valid.
    The measures of one row are made and multiplied while they are in the first cache.
    """
    cdef Py_ssize_t height = chroma.shape[1], width = chroma.shape[2], y, x, scale, plane
    cdef Py_ssize_t stride = (width + FLOAT_LANES - 1) // FLOAT_LANES * FLOAT_LANES
    cdef float[:, ::1] lines = np.zeros((LINES, stride), np.float32)
    cdef float[::1] across = np.empty(width, np.float32)
    products = np.zeros((LINES, LINES, FLOAT_LANES), np.float32)
    cdef float[:, :, ::1] sums = products
    cdef const float* source
    cdef float down, middle
    with nogil:
        for x in range(width):
            across[x], lines[MEASURES, x] = <float> (2 * x + 1 - width) / width, 1
        for y in range(height):
            down = <float> (2 * y + 1 - height) / height
            for x in range(width):
                lines[0, x], lines[1, x] = down, sqrtf(down * down + across[x] * across[x])
            # Measured from one of their own values, the large planes lose less to rounding.
            for plane in range(3):
                source = &chroma[plane - 1, y, 0] if plane else &blurs[0, y + 1, 1]
                middle = chroma[plane - 1, height // 2, 0] if plane else blurs[0, height // 2, 1]
                for x in range(width):
                    lines[2 + plane, x] = source[x] - middle
            for scale in range(SCALES):
                source = &blurs[scale, y + 1, 1]
                differentiate(source, width, sigmas[scale], &lines[5 + 4 * scale, 0], stride)
            add_products(&lines[0, 0], stride, &sums[0, 0, 0])
    moments = products @ np.full(FLOAT_LANES, 1.0 / (height * width))
    means = moments[MEASURES, :MEASURES]
    return moments[:MEASURES, :MEASURES] - means[:, None] * means
