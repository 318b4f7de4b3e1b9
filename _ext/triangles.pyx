"""The distances between all pairs of items, read a row of the upper triangle at a time."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from basics cimport *
from condensed cimport raise_to, row_offset
from rows cimport *
from simd cimport *
from tiles cimport *

import numpy as np


cdef enum:
    STRIP = 16  # Rows that are computed together, so that each block is loaded once for all.

cdef struct Reader:
    # What one thread needs to read rows.
    double *distances
    double *strip
    intp first, last  # The rows that are in `distances`.
    intp stop  # No row from here on will be asked for.
    double *by_item
    double *by_group
    intp work


cdef class Triangle:
    cdef readonly intp count
    cdef bint squared
    cdef readonly bint partial  # Whether a distance is the larger of what its two rows say.

    cdef Reader new_reader(self, list arena, intp stop):
        raise NotImplementedError

    cdef const double *row(self, intp row, Reader *reader) except NULL nogil:
        """Return a pointer whose element j, for any j above `row`, is the distance to item j."""
        with gil:
            raise NotImplementedError

    def fill(self, double[::1] table, intp start, intp stop):
        """Write some rows to a condensed `table`. If they are `partial`, it must start as zeros."""
        cdef list arena = []
        cdef Reader reader = self.new_reader(arena, stop)
        cdef const double *distances
        cdef double *target
        cdef intp row, other, at
        with nogil:
            for row in range(start, stop):
                distances, target = self.row(row, &reader), &table[0] + row_offset(self.count, row)
                if self.partial:
                    raise_to(target, distances, row + 1, self.count)
                    for other in range(row):
                        at = row_offset(self.count, other) + row
                        table[at] = max(distances[other], table[at])
                else:
                    for other in range(row + 1, self.count):
                        target[other] = sqrt(distances[other]) if self.squared else distances[other]

    def close_pairs(self, double threshold, intp start, intp stop):
        """Return the distances of some rows that are under `threshold`, or NaN.

        They come as the number in each row, their columns and their values.
        """
        cdef list arena = []
        cdef Reader reader = self.new_reader(arena, stop)
        cdef intp[::1] sizes = np.empty(stop - start, np.intp)
        cdef int32_t[::1] columns = np.empty(0, np.int32)
        cdef double[::1] values = np.empty(0)
        cdef double limit = threshold * threshold if self.squared else threshold
        cdef intp row = start, filled = 0, found
        while row < stop:
            columns = np.resize(columns.base[:filled], 2 * (filled + self.count))
            values = np.resize(values.base[:filled], len(columns))
            with nogil:
                while row < stop and filled + self.count <= columns.shape[0]:
                    found = self.gather(
                        self.row(row, &reader), row + 1, limit, threshold,
                        &columns[filled], &values[filled],
                    )
                    sizes[row - start], filled, row = found, filled + found, row + 1
        return sizes.base, columns.base[:filled].copy(), values.base[:filled].copy()

    @cython.final
    cdef intp gather(
        self, const double *distances, intp first, double limit, double threshold,
        int32_t *columns, double *values,
    ) noexcept nogil:
        cdef intp lane, i, found = 0, kept = 0
        cdef uint64_t close
        while first + 64 <= self.count:
            close = ~0ULL
            for lane from 0 <= lane < 64 by DOUBLE_LANES:
                close ^= <uint64_t>at_least_double(
                    load_double(distances + first + lane), splat_double(limit)
                ) << lane
            # Most words hold one or two pairs at most, which are taken without a branch.
            for i in range(2):
                columns[found] = first + lowest_bit(close | 1ULL << 63)
                found += close != 0
                close &= close - 1
            while close:
                columns[found] = first + lowest_bit(close)
                found += 1
                close &= close - 1
            first += 64
        for first in range(first, self.count):
            columns[found] = first
            found += not distances[first] >= limit
        for i in range(found):
            columns[kept] = columns[i]
            values[kept] = sqrt(distances[columns[i]]) if self.squared else distances[columns[i]]
            kept += not values[kept] >= threshold
        return kept


@cython.final
cdef class StoredTriangle(Triangle):
    """A condensed or square matrix in float32 or float64, in C order."""

    cdef readonly object array
    cdef const float *singles
    cdef const double *doubles
    cdef bint condensed

    def __init__(self, array, intp count):
        cdef const float[::1] singles
        cdef const double[::1] doubles
        self.array, self.count, self.condensed = array, count, array.ndim == 1
        if array.itemsize == sizeof(float):
            singles = array.reshape(-1)
            self.singles = &singles[0]
        else:
            doubles = array.reshape(-1)
            self.doubles = &doubles[0]

    cdef Reader new_reader(self, list arena, intp stop):
        cdef double *distances = <double *>allocate(arena, self.count * sizeof(double))
        return Reader(distances, NULL, 0, 0, stop, NULL, NULL, 0)

    cdef const double *row(self, intp row, Reader *reader) except NULL nogil:
        cdef intp item, offset = row_offset(self.count, row) if self.condensed else row * self.count
        if self.doubles != NULL:
            return self.doubles + offset
        for item in range(row + 1, self.count):
            reader.distances[item] = self.singles[offset + item]
        return reader.distances


@cython.final
cdef class ComputedTriangle(Triangle):
    """The distances between the rows that `order` lists, made as they are read."""

    cdef object owner
    cdef RowView rows
    cdef const intp[::1] order
    cdef list arena
    cdef double *blocks
    cdef intp padded, span

    def __init__(self, rows, const intp[::1] order):
        cdef intp item, lane
        self.owner, self.rows, self.arena = rows, view_rows(rows), []
        self.order, self.count = order, len(order)
        self.squared = self.rows.metric == EUCLIDEAN
        self.padded, self.span = round_up(self.count, BLOCK), self.rows.width + 1
        self.blocks = <double *>allocate(self.arena, self.padded * self.span * sizeof(double))
        with nogil:
            for item in range(self.padded):
                lane = item % BLOCK
                unpack_row(
                    &self.rows, order[min(item, self.count - 1)],
                    self.blocks + (item - lane) * self.span + lane, BLOCK,
                )

    cdef Reader new_reader(self, list arena, intp stop):
        cdef double *distances = <double *>allocate(arena, STRIP * self.padded * sizeof(double))
        cdef double *strip = <double *>allocate(arena, STRIP * self.span * sizeof(double))
        return Reader(distances, strip, 0, 0, stop, NULL, NULL, 0)

    cdef const double *row(self, intp row, Reader *reader) except NULL nogil:
        cdef intp r, item, height
        if not reader.first <= row < reader.last:
            reader.first, reader.last = row, min(row + STRIP, reader.stop)
            height = round_up(reader.last - row, TILE_ROWS)
            for r in range(height):
                item = self.order[min(row + r, self.count - 1)]
                unpack_row(&self.rows, item, reader.strip + r * self.span, 1)
            for item from row - row % BLOCK <= item < self.padded by BLOCK:
                for r from 0 <= r < height by TILE_ROWS:
                    exact_tile(
                        &self.rows, reader.strip + r * self.span, self.blocks + item * self.span,
                        reader.distances + r * self.padded + item, self.padded,
                    )
        return reader.distances + (row - reader.first) * self.padded


@cython.final
cdef class FoldedTriangle(Triangle):
    """The farthest distances between groups of the items of another triangle.

    Group g has the items ``members[bounds[g]:bounds[g + 1]]``, in rising order. Its row comes from
    their rows, which only look ahead. So it is `partial`, unless the items are sorted by group.
    """

    cdef Triangle items
    cdef const intp[::1] groups, members, bounds

    def __init__(self, Triangle items, groups, members, bounds, bint partial):
        self.items, self.groups, self.members, self.bounds = items, groups, members, bounds
        self.count, self.squared, self.partial = len(bounds) - 1, items.squared, partial

    cdef Reader new_reader(self, list arena, intp stop):
        cdef Reader reader = self.items.new_reader(arena, self.bounds[stop])
        reader.by_item = <double *>allocate(arena, self.items.count * sizeof(double))
        reader.by_group = <double *>allocate(arena, self.count * sizeof(double))
        return reader

    cdef const double *row(self, intp row, Reader *reader) except NULL nogil:
        cdef intp first = self.members[self.bounds[row]] + 1, count = self.items.count, place, item
        cdef const double *farthest = self.items.row(first - 1, reader)
        cdef const intp *groups = &self.groups[0]
        cdef double *by_group = reader.by_group
        if self.bounds[row + 1] - self.bounds[row] > 1:
            memcpy(reader.by_item + first, farthest + first, (count - first) * sizeof(double))
            farthest = reader.by_item
        for place in range(self.bounds[row] + 1, self.bounds[row + 1]):
            poll(&reader.work, 4 * count)
            item = self.members[place]
            raise_to(reader.by_item, self.items.row(item, reader), item + 1, count)
        memset(by_group, 0, self.count * sizeof(double))
        for item in range(first, count):
            by_group[groups[item]] = max(farthest[item], by_group[groups[item]])
        return by_group
