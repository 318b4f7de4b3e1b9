"""Passes over a table of rows: its size, its distances, its codes and its copies.

Here as in every module, arguments are trusted: fastclust.kernels checks them.
"""

from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t

from basics cimport *
from codes cimport *
from rows cimport *

import numpy as np


def magnitude(rows):
    """Return the sum of all absolute values, which is not finite if any of them is not."""
    cdef RowView view = view_rows(rows)
    cdef intp i, run = view.count if view.places == NULL else 1  # Rows that lie end to end.
    cdef double total = 0
    with nogil:
        for i from 0 <= i < view.count by run:
            if view.single:
                total += sum_magnitudes(<const float *>row_start(&view, i), run * view.width)
            else:
                total += sum_magnitudes(<const double *>row_start(&view, i), run * view.width)
    return total


def squares(rows):
    """Return each row's squared norm."""
    cdef RowView view = view_rows(rows)
    cdef double[::1] found = np.empty(view.count)
    cdef intp i
    with nogil:
        for i in range(view.count):
            found[i] = sum_pair(COSINE, &view, i, &view, i)
    return found.base


def paired(rows, const intp[::1] first, others, const intp[::1] second):
    """Return the distance from each row in `first` to its row of `others` in `second`."""
    cdef RowView ours = view_rows(rows), theirs = view_rows(others)
    cdef double[::1] found = np.empty(len(first))
    cdef intp i
    with nogil:
        for i in range(first.shape[0]):
            found[i] = row_distance(&ours, first[i], &theirs, second[i])
    return found.base


def sum_points(rows, const intp[::1] groups, intp count):
    """Return the sum of the points of each of `count` groups."""
    cdef RowView view = view_rows(rows)
    cdef double[:, ::1] sums = np.zeros((count, view.width))
    cdef double factor
    cdef intp i, k
    with nogil:
        for i in range(view.count):
            factor = point_factor(&view, i)
            for k in range(view.width):
                sums[groups[i], k] += factor * read_value(&view, i, k)
    return sums.base


def median_point(rows, intp size, members=None):
    """Return the median, in each column, of `size` points spread over `members`, or all rows."""
    cdef RowView view = view_rows(rows)
    cdef const intp *chosen = <intp *>address(members)
    cdef intp total = view.count if members is None else len(members), count = min(size, total)
    cdef intp i, k, row, place
    points = np.empty((count, view.width))
    cdef double *ordered = <double *>address(points)
    cdef double *lower
    cdef double *upper
    cdef double factor
    with nogil:
        for i in range(count):
            row = i * total // count if chosen == NULL else chosen[i * total // count]
            factor = point_factor(&view, row)
            for k in range(view.width):
                ordered[i * view.width + k] = factor * read_value(&view, row, k)
            # An insertion sort of all columns at once.
            for place in range(i, 0, -1):
                lower, upper = ordered + (place - 1) * view.width, ordered + place * view.width
                for k in range(view.width):
                    lower[k], upper[k] = min(lower[k], upper[k]), max(lower[k], upper[k])
    return points[count // 2]


def extents(rows, const intp[::1] chosen, const double[::1] center):
    """Return the radius that a grid around `center` needs for each chosen row."""
    cdef RowView view = view_rows(rows)
    cdef double[::1] point = np.empty(view.width), found = np.empty(len(chosen))
    cdef intp i
    with nogil:
        for i in range(chosen.shape[0]):
            found[i] = center_point(&view, chosen[i], &center[0], &point[0])
    return found.base


def sample_extents(tables, intp size, center):
    """Return the extents of `size` rows spread over each of several tables, in rising order."""
    cdef const double *middle = <double *>address(center)
    cdef list arena = [], found = []
    cdef double *point = <double *>allocate(arena, len(center) * sizeof(double))
    cdef RowView view
    cdef intp i, count
    for rows in tables:
        view = view_rows(rows)
        count = min(size, view.count)
        for i in range(count):
            found.append(center_point(&view, i * view.count // count, middle, point))
    found.sort()
    return found


def encode(codes, intp start, intp stop):
    """Fill a range of codes from their rows. Return the places of those that are off the grid."""
    cdef RowView rows = view_rows(codes.rows)
    cdef CodeView view = view_codes(codes)
    cdef double[::1] point = np.empty(rows.width)
    cdef intp[::1] outside = np.empty(stop - start, np.intp)
    cdef intp i, missed = 0
    with nogil:
        for i in range(start, stop):
            if not encode_row(&rows, view.sources[i], &view, i, &point[0]):
                outside[missed], missed = i, missed + 1
    return outside.base[:missed]


def fill_norms(codes):
    """Compute the norms of codes that were made from others."""
    cdef CodeView view = view_codes(codes)
    cdef intp i
    for i in range(view.count):
        view.norms[i] = code_norm(&view, i)


def sum_codes(const int16_t[:, ::1] values, const intp[::1] groups, intp count):
    """Return the sum of the codes of each of `count` groups."""
    cdef double[:, ::1] sums = np.zeros((count, values.shape[1]))
    cdef intp i, k
    with nogil:
        for i in range(values.shape[0]):
            for k in range(values.shape[1]):
                sums[groups[i], k] += values[i, k]
    return sums.base


def paired_codes(codes, const intp[:] first, others, const intp[:] second):
    """Return the code distance from each code in `first` to its code of `others` in `second`."""
    cdef CodeView ours = view_codes(codes), theirs = view_codes(others)
    cdef double[::1] found = np.empty(len(first))
    cdef intp i
    with nogil:
        for i in range(first.shape[0]):
            found[i] = code_distance(&ours, first[i], &theirs, second[i])
    return found.base


def copies_of_rows(rows):
    """Return the first row with the same bits as each row, or None if all differ."""
    cdef RowView view = view_rows(rows)
    return first_copies(&view, 0, 0xFFFFFFFF)


def copies_of_codes(codes, int bits):
    """Likewise for codes, once their lowest `bits` are rounded off."""
    cdef CodeView view = view_codes(codes)
    cdef RowView words
    words.data, words.places = <const char *>view.data, NULL
    words.count, words.stride = view.count, view.pairs * sizeof(int32_t)
    cdef uint32_t half = 1 << (bits - 1), kept = 0x10000 - 2 * half
    return first_copies(&words, half * PAIR_OF_ONES, kept * PAIR_OF_ONES)


cdef first_copies(const RowView *rows, uint32_t bias, uint32_t mask):
    """Hash the words ``(word + bias) & mask`` by random products, and probe a table linearly."""
    cdef intp count = rows.count, width = rows.stride // 4, i, k, slot, other, copies = 0
    cdef int bits = 1 + <int>(<object>count).bit_length()
    cdef list arena = []
    cdef uint32_t *factors = <uint32_t *>allocate(arena, width * sizeof(uint32_t))
    cdef uint64_t *hashes = <uint64_t *>allocate(arena, count * sizeof(uint64_t))
    cdef uint32_t[::1] slots = np.zeros(<intp>1 << bits, np.uint32)  # A row plus 1, or 0.
    cdef intp[::1] firsts = np.empty(count, np.intp)
    cdef uint64_t total, random = 1
    cdef const uint32_t *ours
    cdef const uint32_t *theirs
    cdef uint32_t word
    with nogil:
        for k in range(width):
            random = random * 6364136223846793005ULL + 1442695040888963407ULL
            factors[k] = random >> 32
        for i in range(count):
            ours, total = <const uint32_t *>row_start(rows, i), 0
            for k in range(width):
                word = (ours[k] + bias) & mask
                total += <uint64_t>(word ^ word >> 16) * factors[k]
            hashes[i] = (total ^ total >> 29) * 0x9E3779B97F4A7C15ULL
        for i in range(count):
            prefetch(&slots[hashes[min(i + 16, count - 1)] >> (64 - bits)])
            slot, firsts[i] = hashes[i] >> (64 - bits), i
            while slots[slot]:
                other = slots[slot] - 1
                if hashes[other] == hashes[i]:
                    ours, word = <const uint32_t *>row_start(rows, i), 0
                    theirs = <const uint32_t *>row_start(rows, other)
                    for k in range(width):
                        word |= (ours[k] + bias) ^ (theirs[k] + bias)
                    if not word & mask:
                        firsts[i], copies = other, copies + 1
                        break
                slot = (slot + 1) & (slots.shape[0] - 1)
            else:
                slots[slot] = i + 1
    return firsts.base if copies else None
