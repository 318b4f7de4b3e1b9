"""The union of a sparse matrix with its transpose."""

from libc.stdint cimport int32_t

from basics cimport *

import numpy as np


cdef enum:
    LOOK_AHEAD = 16  # Entries, whose places are fetched while this one is written.

cdef struct Edge:
    int32_t column
    double value


cdef inline void insert_edge(Edge *edges, intp count, Edge edge) noexcept nogil:
    while count and edges[count - 1].column > edge.column:
        edges[count] = edges[count - 1]
        count -= 1
    edges[count] = edge


def symmetrize(const intp[::1] starts, const int32_t[::1] columns, const double[::1] values):
    """Return ``maximum(A, A.T)`` with sorted rows, from and to the three arrays of a CSR matrix.

    A.T, whose rows come out sorted, is written to the back half of the result. Merging each of
    its rows with that of A then fills the result from the front, and never overtakes what is
    still to be read. The rows of A are sorted by insertion, so long ones should be in order.
    """
    cdef intp count = len(starts) - 1, size = len(columns), last = size - 1, work = 0
    cdef intp[::1] bounds = np.zeros(count + 1, np.intp), ends = np.empty(count, np.intp)
    cdef int32_t[::1] joined = np.empty(2 * size, np.int32)
    cdef double[::1] weights = np.empty(2 * size)
    cdef list arena = []
    cdef Edge *edges = <Edge *>allocate(arena, np.diff(starts).max() * sizeof(Edge))
    cdef intp row, at, place, ahead, own, owned, filled = 0
    cdef int32_t first, second
    with nogil:
        for at in range(size):
            bounds[columns[at] + 1] += 1
        bounds[0] = size
        for row in range(count):
            ends[row] = bounds[row]
            bounds[row + 1] += bounds[row]
        for row in range(count):
            poll(&work, starts[row + 1] - starts[row])
            for at in range(starts[row], starts[row + 1]):
                prefetch(&ends[columns[min(at + 2 * LOOK_AHEAD, last)]])
                ahead = ends[columns[min(at + LOOK_AHEAD, last)]]
                prefetch(&joined[0] + ahead)
                prefetch(&weights[0] + ahead)
                place = ends[columns[at]]
                ends[columns[at]] += 1
                joined[place], weights[place] = row, values[at]

        for row in range(count):
            owned = starts[row + 1] - starts[row]
            poll(&work, 8 * owned)
            for at in range(starts[row], starts[row + 1]):
                insert_edge(edges, at - starts[row], Edge(columns[at], values[at]))
            own, at, bounds[row] = 0, bounds[row], filled
            while own < owned and at < ends[row]:
                first, second = edges[own].column, joined[at]
                weights[filled] = max(
                    edges[own].value * (first <= second), weights[at] * (second <= first)
                )
                joined[filled] = min(first, second)
                own, at, filled = own + (first <= second), at + (second <= first), filled + 1
            for own in range(own, owned):
                joined[filled], weights[filled] = edges[own].column, edges[own].value
                filled += 1
            for at in range(at, ends[row]):
                joined[filled], weights[filled] = joined[at], weights[at]
                filled += 1
        bounds[count] = filled
    return bounds.base, joined.base[:filled], weights.base[:filled]
