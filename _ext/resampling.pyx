"""Shrink a picture by averaging areas.

OpenCV does this quickly only by whole factors. Here the rows of each strip are blended in one
vector loop, and then each pixel's channels are blended together, as one short vector.
"""

import numpy as np

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy


cdef extern from * nogil:
    """typedef float pixel __attribute__((vector_size(16)));"""
    ctypedef float pixel  # Up to four channels. What lies beyond the last is overwritten later.


cdef class Taps:
    """For each new pixel along one side: the first old one that it covers, and their weights."""

    cdef int32_t[::1] firsts
    cdef float[:, ::1] weights

    def __init__(self, Py_ssize_t old, Py_ssize_t new):
        cdef double step = <double> old / new, covered
        cdef Py_ssize_t count = min((old + new - 1) // new + 1, old), at, tap, first
        self.firsts, self.weights = np.empty(new, np.int32), np.empty((new, count), np.float32)
        for at in range(new):
            self.firsts[at] = first = min(at * old // new, old - count)
            for tap in range(count):
                covered = min((at + 1) * step, first + tap + 1) - max(at * step, first + tap)
                self.weights[at, tap] = max(covered, 0) / step


cdef inline void blend_pixels(
    const float* row, const int32_t* firsts, const float* weights, Py_ssize_t taps,
    Py_ssize_t width, Py_ssize_t channels, float* out,
) noexcept nogil:
    cdef pixel total, old
    cdef Py_ssize_t x, tap
    for x in range(width):
        memcpy(&old, row + firsts[x] * channels, sizeof(pixel))
        total = old * weights[x * taps]
        for tap in range(1, taps):
            memcpy(&old, row + (firsts[x] + tap) * channels, sizeof(pixel))
            total += old * weights[x * taps + tap]
        memcpy(out + x * channels, &total, sizeof(pixel))


def average_areas(const uint8_t[:, :, ::1] image, Py_ssize_t height, Py_ssize_t width):
    """Return a picture of up to four channels at a size that is no larger, and not empty."""
    cdef Py_ssize_t channels = image.shape[2], y, tap, at
    cdef Py_ssize_t old_length = image.shape[1] * channels, length = width * channels
    cdef Taps down = Taps(image.shape[0], height), across = Taps(image.shape[1], width)
    cdef Py_ssize_t taps = across.weights.shape[1]
    shrunk = np.empty((height, width, channels), np.uint8)
    cdef uint8_t[:, :, ::1] out = shrunk
    cdef float[:, ::1] room = np.zeros((2, old_length + 4), np.float32)
    cdef float* strip = &room[0, 0]
    cdef float* blended = &room[1, 0]
    cdef const int32_t* firsts = &across.firsts[0]
    cdef const float* weights = &across.weights[0, 0]
    cdef const uint8_t* source
    cdef uint8_t* target
    cdef float weight
    with nogil:
        for y in range(height):
            for at in range(old_length):
                strip[at] = 0.5  # Makes the cast to bytes round.
            for tap in range(down.weights.shape[1]):
                source, weight = &image[down.firsts[y] + tap, 0, 0], down.weights[y, tap]
                if weight:
                    for at in range(old_length):
                        strip[at] += weight * source[at]
            if taps == 3:  # Any factor up to 2, which is what decoders leave. The loop unrolls.
                blend_pixels(strip, firsts, weights, 3, width, channels, blended)
            else:
                blend_pixels(strip, firsts, weights, taps, width, channels, blended)
            target = &out[y, 0, 0]
            for at in range(length):
                target[at] = <uint8_t> <int32_t> blended[at]
    return shrunk
